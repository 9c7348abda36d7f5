/* values/numeric.h: exact decimals, with PostgreSQL's scales, NaN and infinities.
 * Ownership: a wide result is allocated in `arena` or borrowed from an argument.
 * Rounding is half away from zero. What is out of range fails with 22003. */
#pragma once

#include "values/type.h"

enum { NUMERIC_SCALE_MAX = 16383, NUMERIC_WHOLE_DIGITS_MAX = 131072, NUMERIC_PRECISION_MAX = 1000 };

/* A small coefficient is strictly between plus and minus the limit, as any 35 digits are. */
enum { NUMERIC_SMALL_BITS = 119 };
#define NUMERIC_SMALL_LIMIT ((Int128)1 << NUMERIC_SMALL_BITS)

enum { POWER_OF_TEN_MAX = 38 };
extern const Int128 powers_of_ten[POWER_OF_TEN_MAX + 1];

/* The scale of a small value, or else a NUMERIC_TAG_. */
static inline int numeric_tag(Numeric n) { return (int)(n.low & 0xff); }
static inline bool numeric_is_small(Numeric n) { return numeric_tag(n) <= NUMERIC_SMALL_SCALE_MAX; }
static inline bool numeric_is_wide(Numeric n) { return numeric_tag(n) == NUMERIC_TAG_WIDE; }
static inline bool numeric_is_finite(Numeric n) {
    return numeric_is_small(n) || numeric_is_wide(n);
}
static inline bool numeric_is_nan(Numeric n) { return numeric_tag(n) == NUMERIC_TAG_NAN; }
static inline bool numeric_is_infinite(Numeric n) {
    return !numeric_is_finite(n) && !numeric_is_nan(n);
}
static inline Numeric numeric_special(int tag) { return (Numeric){.low = (uint64_t)tag}; }
static inline Numeric numeric_nan(void) { return numeric_special(NUMERIC_TAG_NAN); }
static inline Numeric numeric_infinity(int sign) {
    return numeric_special(sign < 0 ? NUMERIC_TAG_MINUS_INFINITY : NUMERIC_TAG_INFINITY);
}

static inline bool numeric_fits_small(Int128 coefficient, int scale) {
    return coefficient > -NUMERIC_SMALL_LIMIT && coefficient < NUMERIC_SMALL_LIMIT && scale >= 0 &&
           scale <= NUMERIC_SMALL_SCALE_MAX;
}

/* `coefficient / 10^scale`, which must satisfy numeric_fits_small. */
static inline Numeric numeric_small(Int128 coefficient, int scale) {
    Uint128 word = (Uint128)coefficient << 8 | (unsigned)scale;
    return (Numeric){.low = (uint64_t)word, .high = (int64_t)(word >> 64)};
}

/* Of a small value. */
static inline Int128 numeric_coefficient(Numeric n) {
    return (Int128)((Uint128)(uint64_t)n.high << 64 | n.low) >> 8;
}

/* Any coefficient, at a scale from 0 to NUMERIC_SCALE_MAX. */
Numeric numeric_make(Int128 coefficient, int scale, Arena *arena);
static inline Numeric numeric_from_int64(int64_t value) { return numeric_small(value, 0); }

/* Keeps 15 significant digits, or 6 of a float4, as a cast does. */
Numeric numeric_from_double(double value, Arena *arena);
Numeric numeric_from_float(float value, Arena *arena);

/* Rounds. False if the value is out of range or not finite. */
MUST_USE bool numeric_to_int64(Numeric n, int64_t *out);
double numeric_to_double(Numeric n); /* The nearest, which may be infinite or zero. */

MUST_USE bool numeric_parse(Bytes text, Arena *arena, Numeric *out, Error *err);

/* For input that must be cheap to read: the 8 bytes of 1e130000 take a millisecond and 54 kB. */
enum { NUMERIC_BOUNDED_EXPONENT = 1000 };
MUST_USE bool numeric_parse_bounded(Bytes text, Arena *arena, Numeric *out, Error *err);
/* Quick lower bounds: on the bytes that a text would be read into, and on a value's text. */
size_t numeric_least_bytes(Bytes text);
size_t numeric_least_text(Numeric n);
bool numeric_exponent_error(Error *err); /* Returns false. */

void numeric_print(Numeric n, Buf *out);

/* The parts of a type modifier other than -1. */
static inline int numeric_mod_precision(int32_t mod) { return (mod - MOD_BIAS) >> 16 & 0xffff; }
static inline int numeric_mod_scale(int32_t mod) {
    return (((mod - MOD_BIAS) & 0x7ff) ^ 1024) - 1024;
}
MUST_USE bool numeric_fit(Numeric n, int32_t mod, Arena *arena, Numeric *out, Error *err);

int numeric_scale(Numeric n);              /* 0 if it is not finite. */
int numeric_sign(Numeric n);               /* -1, 0 or 1; 0 for NaN. */
int numeric_compare(Numeric a, Numeric b); /* NaN equals itself and is the greatest. */

Numeric numeric_negate(Numeric n, Arena *arena);
Numeric numeric_trim(Numeric n, Arena *arena); /* Without zeroes at the end of the fraction. */

MUST_USE bool numeric_add(Numeric a, Numeric b, Arena *arena, Numeric *out, Error *err);
MUST_USE bool numeric_subtract(Numeric a, Numeric b, Arena *arena, Numeric *out, Error *err);
MUST_USE bool numeric_multiply(Numeric a, Numeric b, Arena *arena, Numeric *out, Error *err);
MUST_USE bool numeric_divide(Numeric a, Numeric b, Arena *arena, Numeric *out, Error *err);
MUST_USE bool numeric_quotient(Numeric a, Numeric b, Arena *arena, Numeric *out,
                               Error *err); /* div() */
MUST_USE bool numeric_modulo(Numeric a, Numeric b, Arena *arena, Numeric *out, Error *err);

typedef enum Rounding { ROUND_NEAREST, ROUND_TO_ZERO, ROUND_FLOOR, ROUND_CEILING } Rounding;

/* To `scale` digits after the point, padding with zeroes; a negative one rounds to tens and so on.
 */
MUST_USE bool numeric_round(Numeric n, int scale, Rounding rounding, Arena *arena, Numeric *out,
                            Error *err);
