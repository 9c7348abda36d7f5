#include "values/decimal.h"

/* A wide value's bytes, a stored format: 1 if it is negative, its scale, then its magnitude with no
 * leading zero byte. Both numbers are little-endian. */
enum { WIDE_SIGN = 0, WIDE_SCALE = 1, WIDE_MAGNITUDE = 3 };

bool numeric_overflow_error(Error *err) {
    return error_set(err, SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE, "value overflows numeric format");
}

bool division_by_zero_error(Error *err) {
    return error_set(err, SQLSTATE_DIVISION_BY_ZERO, "division by zero");
}

int numeric_scale(Numeric n) {
    if (numeric_is_wide(n)) return n.wide[WIDE_SCALE] | n.wide[WIDE_SCALE + 1] << 8;
    return numeric_is_small(n) ? numeric_tag(n) : 0;
}

int numeric_sign(Numeric n) {
    switch (numeric_tag(n)) {
    case NUMERIC_TAG_NAN: return 0;
    case NUMERIC_TAG_INFINITY: return 1;
    case NUMERIC_TAG_MINUS_INFINITY: return -1;
    case NUMERIC_TAG_WIDE: return n.wide[WIDE_SIGN] ? -1 : n.low >> 8 > WIDE_MAGNITUDE;
    default: return n.high < 0 ? -1 : numeric_coefficient(n) != 0;
    }
}

void bigint_set(mpz_t out, Int128 value) {
    Uint128 magnitude = value < 0 ? -(Uint128)value : (Uint128)value;
    mpz_import(out, 2, -1, sizeof(uint64_t), 0, 0, &magnitude);
    if (value < 0) mpz_neg(out, out);
}

void bigint_shift(mpz_t value, int digits) {
    if (!digits) return;
    mpz_t power;
    mpz_init(power);
    mpz_ui_pow_ui(power, 10, (unsigned)digits);
    mpz_mul(value, value, power);
    mpz_clear(power);
}

Decimal decimal_of(Numeric n) {
    assert(numeric_is_finite(n));
    Decimal d = {.scale = numeric_scale(n)};
    mpz_init(d.coefficient);
    if (numeric_is_small(n)) {
        bigint_set(d.coefficient, numeric_coefficient(n));
    } else {
        mpz_import(d.coefficient, (n.low >> 8) - WIDE_MAGNITUDE, -1, 1, 0, 0,
                   n.wide + WIDE_MAGNITUDE);
        if (n.wide[WIDE_SIGN]) mpz_neg(d.coefficient, d.coefficient);
    }
    return d;
}

Numeric decimal_pack(Decimal *d, Arena *arena) {
    if (d->scale < 0) decimal_rescale(d, 0, ROUND_NEAREST);
    size_t bits = mpz_sizeinbase(d->coefficient, 2), len;
    bool negative = mpz_sgn(d->coefficient) < 0;
    Numeric n;
    if (bits <= NUMERIC_SMALL_BITS && d->scale <= NUMERIC_SMALL_SCALE_MAX) {
        Int128 magnitude = 0;
        mpz_export(&magnitude, NULL, -1, sizeof(uint64_t), 0, 0, d->coefficient);
        n = numeric_small(negative ? -magnitude : magnitude, d->scale);
    } else {
        uint8_t *wide = arena_alloc(arena, WIDE_MAGNITUDE + bits / 8 + 1);
        wide[WIDE_SIGN] = negative;
        wide[WIDE_SCALE] = (uint8_t)d->scale;
        wide[WIDE_SCALE + 1] = (uint8_t)(d->scale >> 8);
        mpz_export(wide + WIDE_MAGNITUDE, &len, -1, 1, 0, 0, d->coefficient);
        n = (Numeric){.low = (WIDE_MAGNITUDE + len) << 8 | NUMERIC_TAG_WIDE, .wide = wide};
    }
    decimal_free(d);
    return n;
}

bool decimal_finish(Decimal *d, Arena *arena, Numeric *out, Error *err) {
    bool may_overflow =
        (int64_t)mpz_sizeinbase(d->coefficient, 10) - d->scale > NUMERIC_WHOLE_DIGITS_MAX;
    if (d->scale > NUMERIC_SCALE_MAX ||
        (may_overflow && decimal_whole_digits(d) > NUMERIC_WHOLE_DIGITS_MAX)) {
        decimal_free(d);
        return numeric_overflow_error(err);
    }
    *out = decimal_pack(d, arena);
    return true;
}

static void divide_rounding(mpz_t value, const mpz_t divisor, Rounding rounding) {
    switch (rounding) {
    case ROUND_TO_ZERO: mpz_tdiv_q(value, value, divisor); break;
    case ROUND_FLOOR: mpz_fdiv_q(value, value, divisor); break;
    case ROUND_CEILING: mpz_cdiv_q(value, value, divisor); break;
    case ROUND_NEAREST:
        /* In halves, an odd quotient is one that rounds away from zero. */
        mpz_mul_2exp(value, value, 1);
        mpz_tdiv_q(value, value, divisor);
        if (mpz_sgn(value) < 0)
            mpz_fdiv_q_2exp(value, value, 1);
        else
            mpz_cdiv_q_2exp(value, value, 1);
    }
}

void decimal_rescale(Decimal *d, int scale, Rounding rounding) {
    if (scale >= d->scale) {
        bigint_shift(d->coefficient, scale - d->scale);
    } else {
        mpz_t power;
        mpz_init(power);
        mpz_ui_pow_ui(power, 10, (unsigned)(d->scale - scale));
        divide_rounding(d->coefficient, power, rounding);
        mpz_clear(power);
    }
    d->scale = scale;
}

void decimal_align(Decimal *a, Decimal *b) {
    if (a->scale < b->scale)
        decimal_rescale(a, b->scale, ROUND_NEAREST);
    else
        decimal_rescale(b, a->scale, ROUND_NEAREST);
}

void decimal_divide(Decimal *d, const Decimal *divisor, int scale, Rounding rounding) {
    int shift = scale + divisor->scale - d->scale;
    mpz_t bottom;
    mpz_init_set(bottom, divisor->coefficient);
    bigint_shift(shift < 0 ? bottom : d->coefficient, abs(shift));
    divide_rounding(d->coefficient, bottom, rounding);
    d->scale = scale;
    mpz_clear(bottom);
}

void decimal_sqrt(Decimal *d, int scale) {
    decimal_rescale(d, 2 * (scale + 1), ROUND_TO_ZERO);
    mpz_sqrt(d->coefficient, d->coefficient);
    d->scale = scale + 1;
    decimal_rescale(d, scale, ROUND_NEAREST);
}

int decimal_whole_digits(const Decimal *d) {
    if (!mpz_sgn(d->coefficient)) return 0;
    size_t digits = mpz_sizeinbase(d->coefficient, 10); /* Exact, or one too many. */
    mpz_t least;
    mpz_init(least);
    mpz_ui_pow_ui(least, 10, digits - 1);
    digits -= mpz_cmpabs(d->coefficient, least) < 0;
    mpz_clear(least);
    return (int)digits - d->scale;
}

Leading decimal_leading(const Decimal *d) {
    if (!mpz_sgn(d->coefficient)) return (Leading){0};
    int weight = group_of_digit(decimal_whole_digits(d) - 1);
    Decimal top = {.scale = d->scale};
    mpz_init_set(top.coefficient, d->coefficient);
    decimal_rescale(&top, (1 - weight) * GROUP_DIGITS, ROUND_TO_ZERO);
    int both = (int)mpz_get_ui(top.coefficient);
    decimal_free(&top);
    return (Leading){weight, both / GROUP_BASE, both % GROUP_BASE};
}

int quotient_scale(Leading dividend, Leading divisor, int least) {
    int weight = dividend.weight - divisor.weight - (dividend.first <= divisor.first);
    return inexact_scale(weight * GROUP_DIGITS, least);
}
