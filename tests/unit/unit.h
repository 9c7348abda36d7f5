/* Each NAME_test.c is a program: it defines these two and main.c runs them under Check. */
#pragma once

#include <check.h>
#include <stddef.h>
#include <stdint.h>

extern const char *const unit_name;
void unit_add_tests(TCase *tests);

/* The same empty folder for all of one test, and a new one for the next. */
const char *unit_folder(void);

/* SplitMix64. Property tests seed it with Check's loop index, so a failure names its seed. */
static inline uint64_t unit_random(uint64_t *seed) {
    uint64_t z = *seed += 0x9e3779b97f4a7c15ULL;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9ULL;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebULL;
    return z ^ (z >> 31);
}

static inline size_t unit_below(uint64_t *seed, size_t limit) { return unit_random(seed) % limit; }

/* For inner loops: ck_assert writes to a file even when it passes. */
#define unit_check(condition) ((condition) ? (void)0 : ck_abort_msg("failed: %s", #condition))
