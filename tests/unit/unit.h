/* Each NAME_test.c is a program: it defines these two and main.c runs them under Check. */
#pragma once

#include <check.h>
#include <stdint.h>

extern const char *const unit_name;
void unit_add_tests(TCase *tests);

/* SplitMix64. Property tests seed it with Check's loop index, so a failure names its seed. */
static inline uint64_t unit_random(uint64_t *seed) {
    uint64_t z = *seed += 0x9e3779b97f4a7c15ULL;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9ULL;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebULL;
    return z ^ (z >> 31);
}
