/* The shared state, reporting, and the failing of allocations. */
#include "simulation.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

World *world;
bool is_verbose;

void *shared_alloc(size_t size) {
    void *memory =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert(memory != MAP_FAILED);
    return memory;
}

void trace(const char *format, ...) {
    if (!is_verbose) return;
    char line[240];
    va_list args;
    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);
    fprintf(stderr, "%s\n", line);
}

void violation(const char *format, ...) {
    va_list args;
    va_start(args, format);
    vsnprintf(world->violation, sizeof world->violation, format, args);
    va_end(args);
    _exit(EXIT_VIOLATED);
}

static bool has_memory(void) {
    if (!world || !strikes(&world->fate.fail_allocation)) return true;
    world->tally.failed_allocations++;
    return false;
}

WRAP(malloc);
void *__wrap_malloc(size_t size) { return has_memory() ? __real_malloc(size) : NULL; }

WRAP(calloc);
void *__wrap_calloc(size_t count, size_t size) {
    return has_memory() ? __real_calloc(count, size) : NULL;
}

WRAP(realloc);
void *__wrap_realloc(void *memory, size_t size) {
    return has_memory() ? __real_realloc(memory, size) : NULL;
}
