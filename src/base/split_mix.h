/* base/split_mix.h: SplitMix64, which gives well-spread words from any state. Not for secrets. */
#pragma once

#include <stdint.h>

static inline uint64_t split_mix(uint64_t *state) {
    uint64_t word = *state += UINT64_C(0x9e3779b97f4a7c15);
    word = (word ^ word >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    word = (word ^ word >> 27) * UINT64_C(0x94d049bb133111eb);
    return word ^ word >> 31;
}
