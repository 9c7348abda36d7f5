/* bench/engine/mix.h: SplitMix64. Mixing the multiples of MIX_STEP gives its random numbers. */
#pragma once

#include <stdint.h>

#define MIX_STEP UINT64_C(0x9e3779b97f4a7c15)

static inline uint64_t mix(uint64_t x) {
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}
