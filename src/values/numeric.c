/* values/numeric.c: arithmetic. Each operation tries 128 bits and falls back on a Decimal. */
#include "values/decimal.h"

#define TEN_FROM(n)                                                                                \
    (n), (n)*10, (n)*100, (n)*1000, (n)*10000, (n)*100000, (n)*1000000, (n)*10000000, (n)*100000000
#define BILLION ((Int128)1000000000)
#define BILLION_SQUARED (BILLION * BILLION)

const Int128 powers_of_ten[POWER_OF_TEN_MAX + 1] = {
    TEN_FROM((Int128)1),
    TEN_FROM(BILLION),
    TEN_FROM(BILLION_SQUARED),
    TEN_FROM((BILLION_SQUARED * BILLION)),
    (BILLION_SQUARED * BILLION_SQUARED),
    (BILLION_SQUARED * BILLION_SQUARED * 10),
    (BILLION_SQUARED * BILLION_SQUARED * 100),
};

static Int128 magnitude_of(Int128 value) { return value < 0 ? -value : value; }
static bool both_small(Numeric a, Numeric b) { return numeric_is_small(a) && numeric_is_small(b); }
static bool both_finite(Numeric a, Numeric b) {
    return numeric_is_finite(a) && numeric_is_finite(b);
}
static bool either_nan(Numeric a, Numeric b) { return numeric_is_nan(a) || numeric_is_nan(b); }

static bool give(Numeric value, Numeric *out) {
    *out = value;
    return true;
}

static Numeric make_wide(Int128 coefficient, int scale, Arena *arena) {
    Decimal d = {.scale = scale};
    mpz_init(d.coefficient);
    bigint_set(d.coefficient, coefficient);
    return decimal_pack(&d, arena);
}

Numeric numeric_make(Int128 coefficient, int scale, Arena *arena) {
    if (UNLIKELY(!numeric_fits_small(coefficient, scale)))
        return make_wide(coefficient, scale, arena);
    return numeric_small(coefficient, scale);
}

/* Appends `digits` zeroes. False if that overflows. */
static ALWAYS_INLINE bool shift_up(Int128 *value, int digits) {
    return !digits || (digits <= POWER_OF_TEN_MAX &&
                       !__builtin_mul_overflow(*value, powers_of_ten[digits], value));
}

/* Two small values' coefficients at one scale. */
typedef struct Aligned {
    Int128 a, b;
    int scale;
} Aligned;

static ALWAYS_INLINE bool align(Numeric a, Numeric b, Aligned *out) {
    if (!both_small(a, b)) return false;
    *out = (Aligned){numeric_coefficient(a), numeric_coefficient(b),
                     MAX(numeric_tag(a), numeric_tag(b))};
    return shift_up(&out->a, out->scale - numeric_tag(a)) &&
           shift_up(&out->b, out->scale - numeric_tag(b));
}

typedef void BigOperation(mpz_ptr result, mpz_srcptr a, mpz_srcptr b);

static Decimal apply_aligned(BigOperation *operation, Numeric a, Numeric b) {
    Decimal x = decimal_of(a), y = decimal_of(b);
    decimal_align(&x, &y);
    operation(x.coefficient, x.coefficient, y.coefficient);
    decimal_free(&y);
    return x;
}

static int special_rank(Numeric n) {
    return numeric_is_finite(n) ? 0 : numeric_is_nan(n) ? 2 : numeric_sign(n);
}

int numeric_compare(Numeric a, Numeric b) {
    Aligned pair;
    if (align(a, b, &pair)) return (pair.a > pair.b) - (pair.a < pair.b);
    if (!both_finite(a, b)) return special_rank(a) - special_rank(b);
    Decimal difference = apply_aligned(mpz_sub, a, b);
    int order = mpz_sgn(difference.coefficient);
    decimal_free(&difference);
    return order;
}

Numeric numeric_negate(Numeric n, Arena *arena) {
    if (numeric_is_small(n)) return numeric_small(-numeric_coefficient(n), numeric_tag(n));
    if (!numeric_is_finite(n)) return numeric_is_nan(n) ? n : numeric_infinity(-numeric_sign(n));
    Decimal d = decimal_of(n);
    mpz_neg(d.coefficient, d.coefficient);
    return decimal_pack(&d, arena);
}

Numeric numeric_trim(Numeric n, Arena *arena) {
    if (!numeric_is_finite(n)) return n;
    Decimal d = decimal_of(n);
    for (; d.scale && mpz_divisible_ui_p(d.coefficient, 10); d.scale--)
        mpz_divexact_ui(d.coefficient, d.coefficient, 10);
    return decimal_pack(&d, arena);
}

bool numeric_add(Numeric a, Numeric b, Arena *arena, Numeric *out, Error *err) {
    Aligned pair;
    Int128 sum;
    if (align(a, b, &pair) && !__builtin_add_overflow(pair.a, pair.b, &sum))
        return give(numeric_make(sum, pair.scale, arena), out);
    if (!both_finite(a, b)) {
        int direction = special_rank(a) + special_rank(b);
        return give(either_nan(a, b) || !direction ? numeric_nan() : numeric_infinity(direction),
                    out);
    }
    Decimal d = apply_aligned(mpz_add, a, b);
    return decimal_finish(&d, arena, out, err);
}

bool numeric_subtract(Numeric a, Numeric b, Arena *arena, Numeric *out, Error *err) {
    return numeric_add(a, numeric_negate(b, arena), arena, out, err);
}

bool numeric_multiply(Numeric a, Numeric b, Arena *arena, Numeric *out, Error *err) {
    Int128 product;
    if (both_small(a, b) &&
        !__builtin_mul_overflow(numeric_coefficient(a), numeric_coefficient(b), &product))
        return give(numeric_make(product, numeric_tag(a) + numeric_tag(b), arena), out);
    if (!both_finite(a, b)) {
        int sign = numeric_sign(a) * numeric_sign(b);
        return give(sign ? numeric_infinity(sign) : numeric_nan(), out);
    }
    Decimal x = decimal_of(a), y = decimal_of(b);
    mpz_mul(x.coefficient, x.coefficient, y.coefficient);
    x.scale += y.scale;
    decimal_free(&y);
    if (x.scale > NUMERIC_SCALE_MAX) decimal_rescale(&x, NUMERIC_SCALE_MAX, ROUND_NEAREST);
    return decimal_finish(&x, arena, out, err);
}

static Int128 divide_rounding(Int128 a, Int128 b, Rounding rounding) {
    Int128 quotient = a / b, rest = magnitude_of(a - quotient * b);
    int away = (a < 0) == (b < 0) ? 1 : -1;
    switch (rounding) {
    case ROUND_NEAREST: return rest >= magnitude_of(b) - rest ? quotient + away : quotient;
    case ROUND_FLOOR: return quotient - (rest && away < 0);
    case ROUND_CEILING: return quotient + (rest && away > 0);
    default: return quotient;
    }
}

/* Leaves out the second digit, which division does not look at. */
static Leading leading_of(Numeric n) {
    if (numeric_is_wide(n)) {
        Decimal d = decimal_of(n);
        Leading leading = decimal_leading(&d);
        decimal_free(&d);
        return leading;
    }
    Int128 magnitude = magnitude_of(numeric_coefficient(n));
    if (!magnitude) return (Leading){0};
    int top = 0;
    while (magnitude >= powers_of_ten[top + 1]) top++;
    int weight = group_of_digit(top - numeric_tag(n)),
        below = weight * GROUP_DIGITS + numeric_tag(n);
    return (Leading){weight, (int)(below < 0 ? magnitude * powers_of_ten[-below]
                                             : magnitude / powers_of_ten[below])};
}

static bool divide_to(Numeric a, Numeric b, int scale, Rounding rounding, Arena *arena,
                      Numeric *out, Error *err) {
    if (either_nan(a, b)) return give(numeric_nan(), out);
    if (!numeric_sign(b)) return division_by_zero_error(err);
    if (numeric_is_infinite(b))
        return give(numeric_is_finite(a) ? numeric_from_int64(0) : numeric_nan(), out);
    if (numeric_is_infinite(a))
        return give(numeric_infinity(numeric_sign(a) * numeric_sign(b)), out);
    if (both_small(a, b)) {
        Int128 top = numeric_coefficient(a), bottom = numeric_coefficient(b);
        int shift = scale + numeric_tag(b) - numeric_tag(a);
        if (shift_up(shift < 0 ? &bottom : &top, abs(shift)))
            return give(numeric_make(divide_rounding(top, bottom, rounding), scale, arena), out);
    }
    Decimal x = decimal_of(a), y = decimal_of(b);
    decimal_divide(&x, &y, scale, rounding);
    decimal_free(&y);
    return decimal_finish(&x, arena, out, err);
}

bool numeric_divide(Numeric a, Numeric b, Arena *arena, Numeric *out, Error *err) {
    int scale = MAX(numeric_scale(a), numeric_scale(b));
    if (both_finite(a, b)) scale = quotient_scale(leading_of(a), leading_of(b), scale);
    return divide_to(a, b, scale, ROUND_NEAREST, arena, out, err);
}

bool numeric_quotient(Numeric a, Numeric b, Arena *arena, Numeric *out, Error *err) {
    return divide_to(a, b, 0, ROUND_TO_ZERO, arena, out, err);
}

bool numeric_modulo(Numeric a, Numeric b, Arena *arena, Numeric *out, Error *err) {
    if (either_nan(a, b)) return give(numeric_nan(), out);
    if (!numeric_sign(b)) return division_by_zero_error(err);
    if (!both_finite(a, b)) return give(numeric_is_finite(a) ? a : numeric_nan(), out);
    Aligned pair;
    if (align(a, b, &pair)) return give(numeric_make(pair.a % pair.b, pair.scale, arena), out);
    Decimal d = apply_aligned(mpz_tdiv_r, a, b);
    return decimal_finish(&d, arena, out, err);
}

bool numeric_round(Numeric n, int scale, Rounding rounding, Arena *arena, Numeric *out,
                   Error *err) {
    if (!numeric_is_finite(n)) return give(n, out);
    scale = MIN(MAX(scale, -NUMERIC_WHOLE_DIGITS_MAX - 1), NUMERIC_SCALE_MAX);
    int dropped = numeric_tag(n) - scale;
    if (numeric_is_small(n) && dropped <= POWER_OF_TEN_MAX) {
        Int128 value = numeric_coefficient(n);
        if (dropped > 0) value = divide_rounding(value, powers_of_ten[dropped], rounding);
        if (shift_up(&value, MAX(-dropped, 0) + MAX(-scale, 0)))
            return give(numeric_make(value, MAX(scale, 0), arena), out);
    }
    Decimal d = decimal_of(n);
    decimal_rescale(&d, scale, rounding);
    return decimal_finish(&d, arena, out, err);
}

bool numeric_to_int64(Numeric n, int64_t *out) {
    if (numeric_tag(n) <= POWER_OF_TEN_MAX) {
        Int128 whole =
            divide_rounding(numeric_coefficient(n), powers_of_ten[numeric_tag(n)], ROUND_NEAREST);
        *out = (int64_t)whole;
        return *out == whole;
    }
    if (!numeric_is_finite(n)) return false;
    Decimal d = decimal_of(n);
    decimal_rescale(&d, 0, ROUND_NEAREST);
    bool fits = mpz_fits_slong_p(d.coefficient);
    *out = mpz_get_si(d.coefficient);
    decimal_free(&d);
    return fits;
}

/* True if the coefficient of `n`, which is finite, has at most so many digits. */
static bool has_at_most(Numeric n, int digits) {
    if (numeric_is_small(n))
        return digits > POWER_OF_TEN_MAX ||
               magnitude_of(numeric_coefficient(n)) < powers_of_ten[digits];
    Decimal d = decimal_of(n);
    bool fits = !mpz_sgn(d.coefficient) || decimal_whole_digits(&d) + d.scale <= digits;
    decimal_free(&d);
    return fits;
}

bool numeric_fit(Numeric n, int32_t mod, Arena *arena, Numeric *out, Error *err) {
    if (mod < 0 || numeric_is_nan(n)) return give(n, out);
    int precision = numeric_mod_precision(mod), scale = numeric_mod_scale(mod),
        whole = precision - scale;
    if (numeric_scale(n) != scale && !numeric_round(n, scale, ROUND_NEAREST, arena, &n, err))
        return false;
    if (numeric_is_finite(n) && has_at_most(n, scale < 0 ? whole : precision)) return give(n, out);
    error_fill(err, SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE, "numeric field overflow");
    if (numeric_is_finite(n))
        error_detail(
            err,
            "A field with precision %d, scale %d must round to an absolute value less than %s%d.",
            precision, scale, whole ? "10^" : "", whole ? whole : 1);
    else
        error_detail(err, "A field with precision %d, scale %d cannot hold an infinite value.",
                     precision, scale);
    return false;
}
