/* values/decimal.h: a finite numeric unpacked for GMP, with no limit on its size.
 * Ownership: a Decimal holds heap memory until decimal_free or decimal_finish. */
#pragma once

#include "values/numeric.h"

#include <gmp.h>

typedef struct Decimal {
    mpz_t coefficient;
    int scale;
} Decimal;

Decimal decimal_of(Numeric n); /* `n` is finite. */
static inline void decimal_free(Decimal *d) { mpz_clear(d->coefficient); }

/* Each packs `d` and frees it. The first is for a value known to be in range. */
Numeric decimal_pack(Decimal *d, Arena *arena);
MUST_USE bool decimal_finish(Decimal *d, Arena *arena, Numeric *out, Error *err);

void decimal_rescale(Decimal *d, int scale, Rounding rounding);
void decimal_align(Decimal *a, Decimal *b); /* Both get the greater scale. */
void decimal_divide(Decimal *d, const Decimal *divisor, int scale, Rounding rounding);
void decimal_sqrt(Decimal *d, int scale); /* Rounds to the nearest. */

/* How many digits stand before the point: 0 for 0.5 and for zero, -1 for 0.05. */
int decimal_whole_digits(const Decimal *d);

/* PostgreSQL estimates the scale of a result from its operands' first digits in base 10,000. */
typedef struct Leading {
    int weight; /* The power of 10,000 that the first digit stands for. */
    int first, second;
} Leading;

enum { GROUP_DIGITS = 4, GROUP_BASE = 10000 };
static inline int group_of_digit(int exponent) { return exponent >> 2; }

Leading decimal_leading(const Decimal *d);

/* The scale that shows 16 digits of a result near 10^magnitude, and is no less than `least`. */
static inline int inexact_scale(int magnitude, int least) {
    return MIN(MAX(16 - magnitude, least), NUMERIC_PRECISION_MAX);
}

int quotient_scale(Leading dividend, Leading divisor, int least);

void bigint_set(mpz_t out, Int128 value);
void bigint_shift(mpz_t value, int digits); /* Multiplies by 10^digits. */

/* Each fills `err` and returns false. */
bool numeric_overflow_error(Error *err);
bool division_by_zero_error(Error *err);
