/* base/histogram.h: counts of values from 0 up, in 32 buckets for each power of two.
 * Contract: a zeroed one is empty. It holds 256 bytes for each power of two from its least value to
 *           its greatest. A quantile is within 1/64 of the true one.
 * Threads:  one user at a time. */
#pragma once

#include "base/common.h"

typedef struct Histogram {
    int64_t count, min, max;
    uint64_t width; /* How many values there are from `min` to `max`; 0 while it is empty. */
    Uint128 sum;
    uint32_t first, len; /* The buckets that `counts` covers. */
    int64_t *counts;
} Histogram;

enum { HISTOGRAM_BITS = 5, HISTOGRAM_ROW = 1 << HISTOGRAM_BITS };

static inline uint32_t histogram_bucket(int64_t value) {
    int shift = 63 - HISTOGRAM_BITS - __builtin_clzll((uint64_t)value | HISTOGRAM_ROW);
    return (uint32_t)shift * HISTOGRAM_ROW + (uint32_t)(value >> shift);
}

int64_t histogram_middle(uint32_t bucket); /* The value that stands for all in it. */

void histogram_widen(Histogram *histogram, int64_t value); /* For histogram_add. */

/* `count` is positive. */
static ALWAYS_INLINE void histogram_add(Histogram *histogram, int64_t value, int64_t count) {
    if (UNLIKELY((uint64_t)(value - histogram->min) >= histogram->width))
        histogram_widen(histogram, value);
    histogram->counts[histogram_bucket(value) - histogram->first] += count;
    histogram->count += count;
    histogram->sum += (Uint128)(uint64_t)value * (uint64_t)count;
}

void histogram_merge(Histogram *into, const Histogram *from);

/* The least value that `fraction` of the values do not exceed. 0 if there are none. */
int64_t histogram_quantile(const Histogram *histogram, double fraction);

void histogram_release(Histogram *histogram); /* Leaves it empty. */
