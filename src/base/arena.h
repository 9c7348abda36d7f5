/* base/arena.h: memory that is freed all at once, and lists that grow in it.
 * Contract: a zeroed Arena is ready to use and may be moved. Allocation cannot fail (memory.h).
 * Threads:  one user at a time. */
#pragma once

#include "base/bytes.h"
#include "base/memory.h"

typedef struct ArenaChunk ArenaChunk;
typedef struct ArenaCleanup ArenaCleanup;

typedef struct Arena {
    uint8_t *next;
    size_t left;
    size_t size; /* Bytes held from the heap. */
    ArenaChunk *chunks;
    ArenaCleanup *cleanups;
} Arena;

RETURNS_MEMORY void *arena_alloc(Arena *arena, size_t size); /* 16-byte aligned, not zeroed. */
RETURNS_MEMORY void *arena_zalloc(Arena *arena, size_t size);
RETURNS_MEMORY void *arena_memdup(Arena *arena, const void *memory, size_t size);
RETURNS_MEMORY char *arena_strdup(Arena *arena, const char *text);
RETURNS_MEMORY char *arena_str(Arena *arena, Bytes text); /* Adds the NUL. */
RETURNS_MEMORY PRINTF_LIKE(2) char *arena_printf(Arena *arena, const char *format, ...);
Bytes arena_bytes(Arena *arena, Bytes bytes);

/* Calls `cleanup(data)` at the next reset or release, newest first. */
void arena_defer(Arena *arena, void (*cleanup)(void *), void *data);

void arena_reset(Arena *arena);   /* Frees the contents and keeps some memory for reuse. */
void arena_release(Arena *arena); /* Frees everything; the arena can be used again. */

#define ARENA_NEW(arena, T) ((T *)arena_zalloc(arena, sizeof(T)))
#define ARENA_ARRAY(arena, T, count) ((T *)arena_zalloc(arena, sizeof(T) * (size_t)(count)))

/* A growable array; zeroed is empty. With a NULL arena it lives on the heap until list_free. */
#define LIST(T)                                                                                    \
    struct {                                                                                       \
        T *items;                                                                                  \
        size_t len, cap;                                                                           \
    }

#define list_push(arena, list, ...)                                                                \
    do {                                                                                           \
        __typeof__(*(list)->items) pushed_ = __VA_ARGS__;                                          \
        if ((list)->len >= (list)->cap)                                                            \
            (list)->items =                                                                        \
                list_grow(arena, (list)->items, (list)->len, &(list)->cap, sizeof pushed_);        \
        (list)->items[(list)->len++] = pushed_;                                                    \
    } while (0)

#define list_free(list) (free((list)->items), (list)->items = NULL, (list)->len = (list)->cap = 0)

RETURNS_MEMORY void *list_grow(Arena *arena, void *items, size_t len, size_t *cap,
                               size_t item_size);

typedef LIST(int) IntList;
typedef LIST(const char *) StringList;
