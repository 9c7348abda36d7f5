/* dataflow/window/range.h: where a RANGE frame with an offset starts or ends.
 * Adding the offset never overflows or wraps, unless a timestamp or numeric leaves its type. */
#pragma once

#include "values/type.h"

typedef struct Distance {
    TypeId order; /* The type of the ordering values. */
    Datum offset; /* As for FrameBound; not negative. */
    bool subtracts;
    const TimeZone *zone; /* For a timestamptz. */
} Distance;

typedef struct RangeLimit {
    union {
        Int128 i;
        double f;
        Numeric numeric;
    };
    bool is_anywhere; /* Infinity less infinity: every value but NaN is at the limit. */
} RangeLimit;

bool distance_is_valid(const Distance *distance);

MUST_USE bool range_limit(const Distance *distance, Datum base, Arena *arena, RangeLimit *out,
                          Error *err);

/* Negative, zero or positive as `value` is below, at or above the limit. */
int range_compare(const Distance *distance, Datum value, const RangeLimit *limit);
