#include "base/memory.h"

#include "base/log.h"

#undef free

_Thread_local int64_t mem_growth;

void *mem_adopt(void *memory) {
    mem_growth += (int64_t)malloc_usable_size(memory);
    return memory;
}

static void *checked(void *memory, size_t size) {
    if (UNLIKELY(!memory)) log_fatal("out of memory allocating %zu bytes", size);
    return mem_adopt(memory);
}

void *mem_alloc(size_t size) { return checked(malloc(size ? size : 1), size); }

void *mem_zalloc(size_t size) { return checked(calloc(1, size ? size : 1), size); }

void *mem_resize(void *memory, size_t size) {
    mem_growth -= (int64_t)malloc_usable_size(memory);
    return checked(realloc(memory, size ? size : 1), size);
}

char *mem_strdup(const char *text) { return checked(strdup(text), strlen(text)); }

void mem_free(void *memory) {
    if (!memory) return;
    mem_growth -= (int64_t)malloc_usable_size(memory);
    free(memory);
}

#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
size_t sanitizer_allocated_bytes(void) __asm__("__sanitizer_get_current_allocated_bytes");

size_t mem_in_use(void) { return sanitizer_allocated_bytes(); }
#else
size_t mem_in_use(void) {
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}
#endif

void mem_keep_freed(void) {
    mallopt(M_MMAP_THRESHOLD, 16 * MB);
    mallopt(M_TRIM_THRESHOLD, 128 * MB);
}

void mem_trim(void) { malloc_trim(0); }
