#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>

#ifdef __SANITIZE_ADDRESS__
#define FIRST_CHUNK 0 /* A chunk per allocation lets the sanitizer see overruns and stale uses. */
#define LARGEST_CHUNK 1
#else
#define FIRST_CHUNK (2 * KB)
#define LARGEST_CHUNK (1 * MB)
#endif

struct ArenaChunk {
    ArenaChunk *older;
    size_t size;
    _Alignas(16) uint8_t data[];
};

struct ArenaCleanup {
    ArenaCleanup *older;
    void (*run)(void *);
    void *data;
};

static void add_chunk(Arena *arena, size_t needed) {
    size_t size = MAX(needed, MIN(FIRST_CHUNK + arena->size, LARGEST_CHUNK));
    ArenaChunk *chunk = mem_alloc(sizeof *chunk + size);
    *chunk = (ArenaChunk){.older = arena->chunks, .size = size};
    arena->chunks = chunk;
    arena->next = chunk->data;
    arena->left = size;
    arena->size += size;
}

void *arena_alloc(Arena *arena, size_t size) {
    size = (size + 15) & ~(size_t)15;
    if (UNLIKELY(size > arena->left || !arena->next)) add_chunk(arena, size);
    void *memory = arena->next;
    arena->next += size;
    arena->left -= size;
    return memory;
}

void *arena_zalloc(Arena *arena, size_t size) { return memset(arena_alloc(arena, size), 0, size); }

void *arena_memdup(Arena *arena, const void *memory, size_t size) {
    void *copy = arena_alloc(arena, size);
    if (size) memcpy(copy, memory, size);
    return copy;
}

char *arena_strdup(Arena *arena, const char *text) { return arena_str(arena, bytes_of_str(text)); }

char *arena_str(Arena *arena, Bytes text) {
    char *copy = arena_alloc(arena, text.len + 1);
    if (text.len) memcpy(copy, text.ptr, text.len);
    copy[text.len] = '\0';
    return copy;
}

char *arena_printf(Arena *arena, const char *format, ...) {
    va_list args;
    va_start(args, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, args) + 1;
    va_end(args);
    char *text = arena_alloc(arena, size);
    va_start(args, format);
    vsnprintf(text, size, format, args);
    va_end(args);
    return text;
}

Bytes arena_bytes(Arena *arena, Bytes bytes) {
    return bytes_of(arena_memdup(arena, bytes.ptr, bytes.len), bytes.len);
}

void arena_defer(Arena *arena, void (*cleanup)(void *), void *data) {
    ArenaCleanup *entry = ARENA_NEW(arena, ArenaCleanup);
    *entry = (ArenaCleanup){.older = arena->cleanups, .run = cleanup, .data = data};
    arena->cleanups = entry;
}

static void free_chunks(Arena *arena, const ArenaChunk *kept) {
    for (ArenaCleanup *entry = arena->cleanups; entry; entry = entry->older)
        entry->run(entry->data);
    for (ArenaChunk *chunk = arena->chunks, *older; chunk; chunk = older) {
        older = chunk->older;
        if (chunk != kept) free(chunk);
    }
    *arena = (Arena){0};
}

void arena_reset(Arena *arena) {
    ArenaChunk *kept =
        arena->chunks && arena->chunks->size < LARGEST_CHUNK + 1 ? arena->chunks : NULL;
    free_chunks(arena, kept);
    if (!kept) return;
    kept->older = NULL;
    *arena = (Arena){.next = kept->data, .left = kept->size, .size = kept->size, .chunks = kept};
}

void arena_release(Arena *arena) { free_chunks(arena, NULL); }

void *list_grow(Arena *arena, void *items, size_t len, size_t *cap, size_t item_size) {
    *cap = MAX(len * 2, 4);
    if (!arena) return mem_resize(items, *cap * item_size);
    void *grown = arena_alloc(arena, *cap * item_size);
    if (len) memcpy(grown, items, len * item_size);
    return grown;
}
