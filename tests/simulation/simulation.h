/* What the parts of the simulation share. README.md says how they fit together. */
#pragma once

#include "base/buf.h"
#include "base/clock.h"
#include "base/split_mix.h"

/* The linker sends the product's calls of `name` to __wrap_name. The Makefile reads these lines. */
#define WRAP(name) extern __typeof__(name) __real_##name, __wrap_##name

/* How a life's process ends, besides 0 after a shutdown and the product's own 1. */
enum { EXIT_CRASHED = 70, EXIT_VIOLATED = 71 };

/* What is in store for one life. Zeroed is no fault. Each count is of the calls until it strikes.
 */
typedef struct Fate {
    int crash_at_sync, crash_at_change;
    int fail_sync, fail_write, fail_allocation;
    const char *ailing_file; /* If set, `fail_sync` counts only files with this in their name. */
    bool crash_after_failed_sync;
    int operations; /* For each client. */
    bool crash_at_end, fills_disk, moves_clock;
    bool cannot_reserve; /* The file system has no fallocate. */
} Fate;

typedef struct Tally {
    int64_t lives, power_cuts, kills, crashes_at_syncs, shutdowns;
    int64_t failed_syncs, failed_writes, failed_allocations, full_disks, clock_jumps;
    int64_t acknowledged, refused, in_doubt, reads, views_verified, checkpoints, spills,
        large_merges;
} Tally;

/* It is in shared memory, and so outlasts the lives. */
typedef struct World {
    uint64_t dice;
    Fate fate;
    bool was_struck; /* By a fault, in this life. */
    int64_t monotonic_ns, wall_offset_ns;
    int64_t newest_tick; /* That a reader has seen. */
    uint64_t history;    /* A hash of all that has happened to the disk. */
    Tally tally;
    char violation[1024];
} World;

extern World *world;
extern bool is_verbose;

void *shared_alloc(size_t size); /* Zeroed. */

/* Both are for a life's process, which the second ends. */
PRINTF_LIKE(1) void trace(const char *format, ...);
PRINTF_LIKE(1) _Noreturn void violation(const char *format, ...);

static inline int roll(int sides) { return (int)(split_mix(&world->dice) % (uint64_t)sides); }
static inline bool one_in(int sides) { return !roll(sides); }

/* Counts a call against one of a Fate's counts. */
static inline bool strikes(int *count) {
    if (!*count || --*count) return false;
    return world->was_struck = true;
}
