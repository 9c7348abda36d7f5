#include "base/memory.h"

#include "base/log.h"

#include <malloc.h>

static void *checked(void *memory, size_t size) {
    if (UNLIKELY(!memory)) log_fatal("out of memory allocating %zu bytes", size);
    return memory;
}

void *mem_alloc(size_t size) { return checked(malloc(size ? size : 1), size); }

void *mem_zalloc(size_t size) { return checked(calloc(1, size ? size : 1), size); }

void *mem_resize(void *memory, size_t size) {
    return checked(realloc(memory, size ? size : 1), size);
}

char *mem_strdup(const char *text) { return checked(strdup(text), strlen(text)); }

void mem_keep_freed(void) {
    mallopt(M_MMAP_THRESHOLD, 16 * MB);
    mallopt(M_TRIM_THRESHOLD, 128 * MB);
}

void mem_trim(void) { malloc_trim(0); }
