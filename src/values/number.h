/* values/number.h: what integers and floats share with the code that computes or decodes them. */
#pragma once

#include "values/type.h"

#include <math.h>

static inline bool type_is_integer(TypeId type) {
    return type == TYPE_INT2 || type == TYPE_INT4 || type == TYPE_INT8;
}

/* `type` is one of those. */
static inline bool int_fits(TypeId type, int64_t value) {
    return type == TYPE_INT8 ||
           (type == TYPE_INT4 ? value == (int32_t)value : value == (int16_t)value);
}

/* "integer out of range". Returns false. */
bool int_range_error(TypeId type, Error *err);

static inline uint64_t common_divisor(uint64_t a, uint64_t b) { /* The greatest. */
    return b ? common_divisor(b, a % b) : a;
}

void int_print(int64_t value, Buf *out);

/* Writes the decimal digits so that they end at `end`, and returns where they start. */
char *digits_before(char *end, uint64_t value);

/* The one spelling of NaN that a Datum may hold. */
static inline double float_canonical(double value) { return isnan(value) ? (double)NAN : value; }
