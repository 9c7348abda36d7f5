/* values/datum.h: one SQL value in memory. Every type fits the same 16 bytes, so moving values
 * between vectors never looks at their type. NULL is kept beside a Datum, not in it. */
#pragma once

#include "base/bytes.h"

/* The longest text, bytea, JSON or array value. */
#define VALUE_MAX_BYTES (256 * MB)

typedef struct Interval {
    int64_t micros;
    int32_t days, months;
} Interval;

/* A 128-bit word: `coefficient << 8 | tag`. A tag up to NUMERIC_SMALL_SCALE_MAX is the scale.
 * With NUMERIC_TAG_WIDE, `wide` points to `low >> 8` bytes that hold the value, scale included.
 * A value that fits the small form always uses it, so equal spellings have equal bytes. */
typedef struct Numeric {
    uint64_t low;
    union {
        int64_t high;
        const uint8_t *wide;
    };
} Numeric;

enum {
    NUMERIC_SMALL_SCALE_MAX = 251,
    NUMERIC_TAG_NAN,
    NUMERIC_TAG_INFINITY,
    NUMERIC_TAG_MINUS_INFINITY,
    NUMERIC_TAG_WIDE
};

typedef union Datum {
    int64_t i; /* bool (0 or 1), integers, oid; dates in days and times in microseconds from 2000 */
    double f;  /* float8, and float4 widened; every NaN is stored as one */
    Numeric numeric;
    Interval interval;
    Bytes bytes; /* Borrowed: whoever keeps the value longer than its batch copies it. */
} Datum;
