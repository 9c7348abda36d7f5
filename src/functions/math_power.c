/* functions/math_power.c: roots, powers and logarithms of numerics.
 * Each estimates its result's size as PostgreSQL 15 does, since that decides the scale; works in
 * binary floating point with bits to spare; and rounds once. */
#include "functions/numbers.h"

enum { SPARE_BITS = 128, EXP_ARGUMENT_MAX = 6000, EXACT_POWER_DIGITS_MAX = 2000 };

/* With PostgreSQL's own 15 digits, on which a scale can turn. */
static const double log10_of_e = 0.434294481903252;

static mp_bitcnt_t bits_for(int digits) {
    return (mp_bitcnt_t)MAX(digits, 0) * 10 / 3 + SPARE_BITS;
}

/* Initialises `out` with at least `bits`, and enough more that `n - 1` keeps them. */
static void real_init(mpf_t out, Numeric n, mp_bitcnt_t bits) {
    Decimal d = decimal_of(n);
    bits += MIN(mpz_sizeinbase(d.coefficient, 2), bits_for(d.scale));
    mpf_t unit;
    mpf_init2(out, bits);
    mpf_init2(unit, bits);
    mpf_set_ui(unit, 10);
    mpf_pow_ui(unit, unit, (unsigned)d.scale);
    mpf_set_z(out, d.coefficient);
    mpf_div(out, out, unit);
    mpf_clear(unit);
    decimal_free(&d);
}

/* Rounds and frees `x`. Rounding first to a few more digits lets an exact tie show itself. */
static bool real_finish(mpf_t x, int scale, Call *call, Datum *out) {
    Decimal d = {.scale = scale + 20};
    mpz_init_set_ui(d.coefficient, 1);
    bigint_shift(d.coefficient, d.scale);
    mpf_t unit;
    mpf_init2(unit, mpf_get_prec(x));
    mpf_set_z(unit, d.coefficient);
    mpf_mul(x, x, unit);
    mpz_set_f(d.coefficient, x);
    mpf_clears(x, unit, NULL);
    decimal_rescale(&d, d.scale - 1, ROUND_NEAREST);
    decimal_rescale(&d, scale, ROUND_NEAREST);
    return decimal_finish(&d, call->arena, &out->numeric, call->err);
}

static long binary_exponent(const mpf_t x) {
    long exponent;
    mpf_get_d_2exp(&exponent, x);
    return exponent;
}

static bool is_negligible(const mpf_t term, const mpf_t sum) {
    return !mpf_sgn(term) || binary_exponent(sum) - binary_exponent(term) > (long)mpf_get_prec(sum);
}

/* Halves the argument until Taylor's series is quick, then squares the result as often. */
static void real_exp(mpf_t x) {
    mp_bitcnt_t halvings = (mp_bitcnt_t)MAX(binary_exponent(x) + 8, 0);
    mpf_t term, sum;
    mpf_init2(term, mpf_get_prec(x));
    mpf_init2(sum, mpf_get_prec(x));
    mpf_div_2exp(x, x, halvings);
    mpf_set_ui(term, 1);
    for (unsigned k = 1; !is_negligible(term, sum); k++) {
        mpf_add(sum, sum, term);
        mpf_mul(term, term, x);
        mpf_div_ui(term, term, k);
    }
    while (halvings--) mpf_mul(sum, sum, sum);
    mpf_set(x, sum);
    mpf_clears(term, sum, NULL);
}

/* Takes roots until x is near 1, where ln x = 2 atanh((x - 1) / (x + 1)) converges quickly. */
static void real_ln(mpf_t x) {
    mp_bitcnt_t doublings = 1;
    for (; mpf_cmp_d(x, 1.01) > 0 || mpf_cmp_d(x, 0.99) < 0; doublings++) mpf_sqrt(x, x);
    mpf_t power, square, term;
    mpf_init2(power, mpf_get_prec(x));
    mpf_init2(square, mpf_get_prec(x));
    mpf_init2(term, mpf_get_prec(x));
    mpf_add_ui(term, x, 1);
    mpf_sub_ui(x, x, 1);
    mpf_div(x, x, term);
    mpf_set(power, x);
    mpf_mul(square, x, x);
    for (unsigned k = 3; mpf_sgn(x); k += 2) {
        mpf_mul(power, power, square);
        mpf_div_ui(term, power, k);
        if (is_negligible(term, x)) break;
        mpf_add(x, x, term);
    }
    mpf_mul_2exp(x, x, doublings);
    mpf_clears(power, square, term, NULL);
}

/* Roughly the power of ten of ln(n), for a positive n. */
static int ln_magnitude(Numeric n) {
    Decimal d = decimal_of(n), one = decimal_of(numeric_from_int64(1));
    int magnitude;
    if (numeric_compare(n, numeric_small(9, 1)) >= 0 &&
        numeric_compare(n, numeric_small(11, 1)) <= 0) {
        decimal_align(&d, &one);
        mpz_sub(d.coefficient, d.coefficient, one.coefficient);
        magnitude = mpz_sgn(d.coefficient) ? decimal_whole_digits(&d) - 1 : 0;
    } else {
        Leading top = decimal_leading(&d);
        double ln =
            log(top.first * GROUP_BASE + top.second) + (top.weight - 1) * GROUP_DIGITS * M_LN10;
        magnitude = (int)log10(fabs(ln));
    }
    decimal_free(&d);
    decimal_free(&one);
    return magnitude;
}

static bool square_root(Call *call, const Datum *args, Datum *out) {
    Numeric n = args[0].numeric;
    if (!check_root(call, numeric_sign(n))) return false;
    if (!numeric_is_finite(n)) return return_numeric(n, out);
    Decimal d = decimal_of(n);
    decimal_sqrt(&d, inexact_scale(2 * decimal_leading(&d).weight + 1, d.scale));
    return decimal_finish(&d, call->arena, &out->numeric, call->err);
}

static bool return_zero(int scale, Call *call, Datum *out) {
    return return_numeric(numeric_make(0, scale, call->arena), out);
}

static bool beyond_exp(double argument, Call *call, Datum *out) {
    return argument > 0 ? numeric_overflow_error(call->err)
                        : return_zero(NUMERIC_PRECISION_MAX, call, out);
}

static bool exponential(Call *call, const Datum *args, Datum *out) {
    Numeric n = args[0].numeric;
    if (!numeric_is_finite(n))
        return numeric_sign(n) < 0 ? return_zero(0, call, out) : return_numeric(n, out);
    double estimate = numeric_to_double(n);
    if (fabs(estimate) >= EXP_ARGUMENT_MAX) return beyond_exp(estimate, call, out);
    int magnitude = (int)(estimate * log10_of_e),
        scale = inexact_scale(magnitude, numeric_scale(n));
    mpf_t x;
    real_init(x, n, bits_for(magnitude + scale));
    real_exp(x);
    return real_finish(x, scale, call, out);
}

static bool natural_log(Call *call, const Datum *args, Datum *out) {
    Numeric n = args[0].numeric;
    if (!numeric_is_nan(n) && !check_logarithm(call, numeric_sign(n))) return false;
    if (!numeric_is_finite(n)) return return_numeric(n, out);
    int scale = inexact_scale(ln_magnitude(n), numeric_scale(n));
    mpf_t x;
    real_init(x, n, bits_for(scale));
    real_ln(x);
    return real_finish(x, scale, call, out);
}

static bool logarithm(Call *call, const Datum *args, Datum *out) {
    Numeric base = args[0].numeric, n = args[1].numeric;
    if (numeric_is_nan(base) || numeric_is_nan(n)) return return_numeric(numeric_nan(), out);
    if (!numeric_is_finite(base) || !numeric_is_finite(n)) {
        if (!check_logarithm(call, MIN(numeric_sign(base), numeric_sign(n)))) return false;
        if (numeric_is_finite(n)) return return_zero(0, call, out);
        return return_numeric(numeric_is_finite(base) ? n : numeric_nan(), out);
    }
    if (!check_logarithm(call, numeric_sign(base)) || !check_logarithm(call, numeric_sign(n)))
        return false;
    if (!numeric_compare(base, numeric_from_int64(1))) return division_by_zero_error(call->err);
    int magnitude = ln_magnitude(n) - ln_magnitude(base);
    int scale = inexact_scale(magnitude, MAX(numeric_scale(base), numeric_scale(n)));
    mpf_t x, divisor;
    real_init(x, n, bits_for(magnitude + scale));
    real_init(divisor, base, bits_for(magnitude + scale));
    real_ln(x);
    real_ln(divisor);
    mpf_div(x, x, divisor);
    mpf_clear(divisor);
    return real_finish(x, scale, call, out);
}

static bool common_log(Call *call, const Datum *args, Datum *out) {
    return logarithm(call, (Datum[]){{.numeric = numeric_from_int64(10)}, args[0]}, out);
}

/* Initialises `out` to exponent * ln(base), for a positive base. */
static void power_log_init(mpf_t out, Numeric base, Numeric exponent, mp_bitcnt_t bits) {
    mpf_t factor;
    real_init(out, base, bits);
    real_init(factor, exponent, bits);
    real_ln(out);
    mpf_mul(out, out, factor);
    mpf_clear(factor);
}

/* exponent * ln(base), held within a million either way. */
static double estimate_power_log(Numeric base, Numeric exponent) {
    mpf_t x;
    power_log_init(x, base, exponent, bits_for(0));
    double estimate = binary_exponent(x) > 20 ? mpf_sgn(x) * 1e6 : mpf_get_d(x);
    mpf_clear(x);
    return estimate;
}

static bool power_by_logarithm(Numeric base, Numeric exponent, int digits, int scale, Call *call,
                               Datum *out) {
    mpf_t x;
    power_log_init(x, base, exponent, bits_for(digits));
    real_exp(x);
    return real_finish(x, scale, call, out);
}

/* These two take a base that is not negative. */
static bool whole_power(Numeric base, int32_t exponent, Call *call, Datum *out) {
    int scale = inexact_scale(0, numeric_scale(base));
    uint32_t times = exponent < 0 ? -(uint32_t)exponent : (uint32_t)exponent;
    if (exponent && !numeric_sign(base)) return return_zero(scale, call, out);
    Decimal d = decimal_of(base);
    if ((mpz_sizeinbase(d.coefficient, 10) + (size_t)d.scale) * times <= EXACT_POWER_DIGITS_MAX) {
        mpz_pow_ui(d.coefficient, d.coefficient, times);
        d.scale *= (int)times;
        Decimal one = decimal_of(numeric_from_int64(1));
        Decimal *top = exponent < 0 ? &one : &d, *bottom = exponent < 0 ? &d : &one;
        decimal_divide(top, bottom, scale, ROUND_NEAREST);
        decimal_free(bottom);
        return decimal_finish(top, call->arena, &out->numeric, call->err);
    }
    decimal_free(&d);
    int magnitude = (int)(estimate_power_log(base, numeric_from_int64(exponent)) * log10_of_e);
    if (magnitude > NUMERIC_WHOLE_DIGITS_MAX) return numeric_overflow_error(call->err);
    if (magnitude < -scale - 1) return return_zero(scale, call, out);
    mpf_t x;
    real_init(x, base, bits_for(magnitude + scale));
    mpf_pow_ui(x, x, times);
    if (exponent < 0) mpf_ui_div(x, 1, x);
    return real_finish(x, scale, call, out);
}

static bool any_power(Numeric base, Numeric exponent, Call *call, Datum *out) {
    if (!numeric_sign(base)) return return_zero(inexact_scale(0, 0), call, out);
    double estimate = estimate_power_log(base, exponent);
    if (fabs(estimate) >= EXP_ARGUMENT_MAX) return beyond_exp(estimate, call, out);
    int magnitude = (int)(estimate * log10_of_e);
    int scale = inexact_scale(magnitude, MAX(numeric_scale(base), numeric_scale(exponent)));
    return power_by_logarithm(base, exponent, magnitude + scale, scale, call, out);
}

/* Where an operand is NaN or infinite. The base is not negative. */
static Numeric limit_of_power(Numeric base, Numeric exponent) {
    Numeric one = numeric_from_int64(1);
    int above_one = numeric_compare(base, one);
    if (!above_one || (numeric_is_finite(exponent) && !numeric_sign(exponent))) return one;
    if (numeric_is_nan(base) || numeric_is_nan(exponent)) return numeric_nan();
    return (above_one > 0) == (numeric_sign(exponent) > 0) ? numeric_infinity(1)
                                                           : numeric_from_int64(0);
}

static bool is_odd(Numeric whole) {
    Decimal d = decimal_of(whole);
    bool odd = mpz_odd_p(d.coefficient);
    decimal_free(&d);
    return odd;
}

static bool power(Call *call, const Datum *args, Datum *out) {
    Numeric base = args[0].numeric, exponent = args[1].numeric;
    if (numeric_is_nan(base) || numeric_is_nan(exponent))
        return return_numeric(limit_of_power(base, exponent), out);
    Numeric trimmed = numeric_trim(exponent, call->arena);
    bool is_whole = !numeric_scale(trimmed), negative = numeric_sign(base) < 0;
    if (!check_power(call, numeric_sign(base), numeric_sign(exponent), is_whole)) return false;
    if (negative) base = numeric_negate(base, call->arena);
    int64_t times;
    if (!numeric_is_finite(base) || !numeric_is_finite(exponent)) {
        out->numeric = limit_of_power(base, exponent);
    } else if (is_whole && numeric_to_int64(trimmed, &times) && int_fits(TYPE_INT4, times)) {
        if (!whole_power(base, (int32_t)times, call, out)) return false;
    } else if (!any_power(base, exponent, call, out)) {
        return false;
    }
    if (negative && numeric_is_finite(trimmed) && is_odd(trimmed))
        out->numeric = numeric_negate(out->numeric, call->arena);
    return true;
}

#define UNARY(name) SIG(name, TYPE_NUMERIC, TYPE_NUMERIC)
#define BINARY(name) SIG(name, TYPE_NUMERIC, TYPE_NUMERIC, TYPE_NUMERIC)

static const Func rows[] = {
    {UNARY("sqrt"), .scalar = square_root, DOC("Square root.", "sqrt(2.0)", "1.414213562373095")},
    {UNARY("exp"), .scalar = exponential, DOC("e to a power.", "exp(1.0)", "2.7182818284590452")},
    {UNARY("ln"), .scalar = natural_log,
     DOC("Natural logarithm.", "ln(2.0)", "0.6931471805599453")},
    {UNARY("log"), .scalar = common_log,
     DOC("Logarithm to base 10.", "log(100.0)", "2.0000000000000000")},
    {UNARY("log10"), .scalar = common_log,
     DOC("Logarithm to base 10.", "log10(2.0)", "0.3010299956639812")},
    {BINARY("log"), .scalar = logarithm,
     DOC("Logarithm to the base given first.", "log(2.0, 64.0)", "6.0000000000000000")},
    {BINARY("^"), .scalar = power, DOC("Raises to a power.", "1.5 ^ 2.0", "2.2500000000000000")},
    {BINARY("power"), .scalar = power,
     DOC("Raises to a power.", "power(9.0, 0.5)", "3.0000000000000000")},
    {BINARY("pow"), .scalar = power,
     DOC("Raises to a power.", "pow(2.0, -2.0)", "0.2500000000000000")},
};

FUNC_TABLE(math_power_funcs, rows);
