/* functions/sums_float.c: sums of floats in fixed point. Terms of like size meet in a 128-bit
 * window; when one does not fit, the window is emptied into a GMP integer. */
#include "functions/sums.h"

#include <float.h>

enum { FRACTION_BITS = DBL_MANT_DIG - 1, LEAST_EXPONENT = DBL_MIN_EXP - DBL_MANT_DIG };

/* A finite float as an odd integer, or zero, times 2^exponent. */
static int64_t split(double value, int *exponent) {
    uint64_t bits, one = UINT64_C(1) << FRACTION_BITS;
    memcpy(&bits, &value, sizeof bits);
    int biased = (int)(bits >> FRACTION_BITS & 0x7ff);
    uint64_t mantissa = (bits & (one - 1)) | (biased ? one : 0);
    int zeroes = __builtin_ctzll(mantissa | one);
    *exponent = LEAST_EXPONENT + MAX(biased - 1, 0) + zeroes;
    return (int64_t)(mantissa >> zeroes) * (value < 0 ? -1 : 1);
}

static Dyadic dyadic_of(Int128 mantissa, int exponent) {
    Dyadic d = {.exponent = exponent};
    mpz_init(d.mantissa);
    bigint_set(d.mantissa, mantissa);
    return d;
}

/* Adds `term` and frees it. */
static void dyadic_absorb(Dyadic *sum, Dyadic *term) {
    Dyadic *coarser = sum->exponent > term->exponent ? sum : term;
    mpz_mul_2exp(coarser->mantissa, coarser->mantissa,
                 (unsigned)abs(sum->exponent - term->exponent));
    sum->exponent = MIN(sum->exponent, term->exponent);
    mpz_add(sum->mantissa, sum->mantissa, term->mantissa);
    mpz_clear(term->mantissa);
}

/* Rounds to the nearest, ties to even, and frees `d`. */
static double dyadic_round(Dyadic *d, TypeId type) {
    int bits = type == TYPE_FLOAT4 ? FLT_MANT_DIG : DBL_MANT_DIG, sign = mpz_sgn(d->mantissa);
    int least = type == TYPE_FLOAT4 ? FLT_MIN_EXP - FLT_MANT_DIG : LEAST_EXPONENT;
    int excess = (int)mpz_sizeinbase(d->mantissa, 2) - bits;
    unsigned drop = (unsigned)MAX(MAX(excess, least - d->exponent), 0);
    mpz_abs(d->mantissa, d->mantissa);
    bool up = drop && mpz_tstbit(d->mantissa, drop - 1) &&
              (mpz_tstbit(d->mantissa, drop) || mpz_scan1(d->mantissa, 0) < drop - 1);
    mpz_tdiv_q_2exp(d->mantissa, d->mantissa, drop);
    double value = sign * ldexp(mpz_get_d(d->mantissa) + up, d->exponent + (int)drop);
    mpz_clear(d->mantissa);
    return type == TYPE_FLOAT4 ? (float)value : value;
}

/* Takes `term`. */
static void add_to_rest(BinarySum *sum, Dyadic term, int64_t weight) {
    mpz_mul_si(term.mantissa, term.mantissa, weight);
    if (sum->rest) {
        dyadic_absorb(sum->rest, &term);
    } else {
        sum->rest = mem_alloc(sizeof term);
        *sum->rest = term;
    }
    if (!mpz_sgn(sum->rest->mantissa)) binary_sum_free(sum);
}

static void spill(BinarySum *sum, Int128 mantissa, int exponent, int64_t weight) {
    add_to_rest(sum, dyadic_of(mantissa, exponent), weight);
}

static ALWAYS_INLINE bool shift_left(Int128 value, int bits, Int128 *out) {
    if (bits > 126) return false;
    *out = (Int128)((Uint128)value << bits);
    return *out >> bits == value;
}

static ALWAYS_INLINE void add_term(BinarySum *sum, Int128 mantissa, int exponent, int64_t weight) {
    Int128 term, old, shifted, total;
    if (!mantissa) return;
    if (UNLIKELY(__builtin_mul_overflow(mantissa, weight, &term))) {
        spill(sum, mantissa, exponent, weight);
        return;
    }
    int finer = MIN(exponent, sum->exponent);
    if (sum->window && shift_left(sum->window, sum->exponent - finer, &old) &&
        shift_left(term, exponent - finer, &shifted) &&
        !__builtin_add_overflow(old, shifted, &total)) {
        sum->window = total;
        sum->exponent = finer;
        return;
    }
    if (sum->window) spill(sum, sum->window, sum->exponent, 1);
    sum->window = term;
    sum->exponent = exponent;
}

static void binary_sum_add(BinarySum *sum, double value, int64_t weight) {
    int exponent;
    int64_t mantissa = split(value, &exponent);
    add_term(sum, mantissa, exponent, weight);
}

void binary_sum_add_product(BinarySum *sum, double a, double b, int64_t weight) {
    int a_exponent, b_exponent;
    Int128 product = (Int128)split(a, &a_exponent) * split(b, &b_exponent);
    add_term(sum, product, a_exponent + b_exponent, weight);
}

static Dyadic total_of(const BinarySum *sum) {
    Dyadic total = dyadic_of(sum->window, sum->exponent);
    if (sum->rest) {
        Dyadic rest = {.exponent = sum->rest->exponent};
        mpz_init_set(rest.mantissa, sum->rest->mantissa);
        dyadic_absorb(&total, &rest);
    }
    return total;
}

/* To float4 or float8; may be infinite. */
static double binary_sum_round(const BinarySum *sum, TypeId type) {
    /* Converting rounds; scaling is then exact, since a subnormal sum has no bits to lose. */
    if (!sum->rest && type == TYPE_FLOAT8) return ldexp((double)sum->window, sum->exponent);
    Dyadic total = total_of(sum);
    return dyadic_round(&total, type);
}

double binary_sum_center(const BinarySum *products, const BinarySum *a, const BinarySum *b,
                         int64_t count) {
    enum { QUOTIENT_BITS = 128 };
    Dyadic total = total_of(products), cross = total_of(a), other = total_of(b);
    mpz_mul(cross.mantissa, cross.mantissa, other.mantissa);
    mpz_neg(cross.mantissa, cross.mantissa);
    cross.exponent += other.exponent;
    mpz_clear(other.mantissa);
    mpz_mul_si(total.mantissa, total.mantissa, count);
    dyadic_absorb(&total, &cross);
    mpz_mul_2exp(total.mantissa, total.mantissa, QUOTIENT_BITS);
    total.exponent -= QUOTIENT_BITS;
    /* A last bit for the remainder keeps an inexact quotient from looking like a tie. */
    if (mpz_fdiv_q_ui(total.mantissa, total.mantissa, (uint64_t)count))
        mpz_setbit(total.mantissa, 0);
    return dyadic_round(&total, TYPE_FLOAT8);
}

static void save_window(Int128 window, int exponent, bool has_rest, Buf *out) {
    for (; window && !(window & 1); window /= 2) exponent++;
    int128_save(window, out);
    buf_put_int(out, window ? exponent : 0);
    buf_byte(out, has_rest);
}

/* Equal sums give equal bytes, since a pane's is a value in a row: an odd mantissa, which is in
 * the window if it has at most WINDOW_BITS. */
void binary_sum_save(const BinarySum *sum, Buf *out) {
    enum { WINDOW_BITS = 126 };
    Int128 limit = (Int128)1 << WINDOW_BITS;
    if (!sum->rest && sum->window > -limit && sum->window < limit) {
        save_window(sum->window, sum->exponent, false, out);
        return;
    }
    Dyadic total = total_of(sum);
    int sign = mpz_sgn(total.mantissa), zeroes = sign ? (int)mpz_scan1(total.mantissa, 0) : 0;
    mpz_tdiv_q_2exp(total.mantissa, total.mantissa, (unsigned)zeroes);
    if (mpz_sizeinbase(total.mantissa, 2) <= WINDOW_BITS) {
        Uint128 size =
            (Uint128)mpz_getlimbn(total.mantissa, 1) << 64 | mpz_getlimbn(total.mantissa, 0);
        save_window(sign * (Int128)size, total.exponent + zeroes, false, out);
    } else {
        save_window(0, 0, true, out);
        buf_put_int(out, total.exponent + zeroes);
        bigint_save(total.mantissa, out);
    }
    mpz_clear(total.mantissa);
}

void binary_sum_load(BinarySum *sum, Reader *in) {
    *sum = (BinarySum){.window = int128_load(in)};
    sum->exponent = (int)reader_int(in);
    if (!reader_be(in, 1)) return;
    sum->rest = mem_alloc(sizeof *sum->rest);
    *sum->rest = dyadic_of(0, (int)reader_int(in));
    bigint_load(sum->rest->mantissa, in);
}

void binary_sum_free(BinarySum *sum) {
    if (!sum->rest) return;
    mpz_clear(sum->rest->mantissa);
    free(sum->rest);
    sum->rest = NULL;
}

void float_sum_add(FloatSum *sum, double value, int64_t weight) {
    count_add(&sum->count, weight);
    if (isfinite(value) && value != 0)
        binary_sum_add(&sum->finite, value, weight);
    else if (isnan(value))
        count_add(&sum->nans, weight);
    else if (isinf(value))
        count_add(value > 0 ? &sum->infinities : &sum->minus_infinities, weight);
    else if (signbit(value))
        count_add(&sum->minus_zeroes, weight);
}

static void count_add_many(int64_t *count, int64_t more, int64_t weight) {
    count_add(count, (int64_t)((uint64_t)more * (uint64_t)weight));
}

static void binary_sum_merge(BinarySum *sum, const BinarySum *more, int64_t weight) {
    add_term(sum, more->window, more->exponent, weight);
    if (!more->rest) return;
    Dyadic term = {.exponent = more->rest->exponent};
    mpz_init_set(term.mantissa, more->rest->mantissa);
    add_to_rest(sum, term, weight);
}

void float_sum_merge(FloatSum *sum, const FloatSum *more, int64_t weight) {
    binary_sum_merge(&sum->finite, &more->finite, weight);
    count_add_many(&sum->count, more->count, weight);
    count_add_many(&sum->nans, more->nans, weight);
    count_add_many(&sum->infinities, more->infinities, weight);
    count_add_many(&sum->minus_infinities, more->minus_infinities, weight);
    count_add_many(&sum->minus_zeroes, more->minus_zeroes, weight);
}

bool float_sum_round(const FloatSum *sum, TypeId type, Call *call, Datum *out) {
    if (float_sum_is_finite(sum))
        return return_checked(call, binary_sum_round(&sum->finite, type), false, true, out);
    if (sum->nans || (sum->infinities && sum->minus_infinities)) return return_float(NAN, out);
    return return_float(sum->infinities ? INFINITY : -INFINITY, out);
}

bool float_sum_mean(const FloatSum *sum, Call *call, Datum *out) {
    if (!sum->count) return call_return_null(call);
    return float_sum_round(sum, TYPE_FLOAT8, call, out) &&
           return_float(out->f / (double)sum->count, out);
}

void float_sum_save(const FloatSum *sum, Buf *out) {
    buf_put_int(out, sum->count);
    binary_sum_save(&sum->finite, out);
    bool has_oddities = !float_sum_is_finite(sum) || sum->minus_zeroes;
    buf_byte(out, has_oddities);
    if (!has_oddities) return;
    buf_put_int(out, sum->nans);
    buf_put_int(out, sum->infinities);
    buf_put_int(out, sum->minus_infinities);
    buf_put_int(out, sum->minus_zeroes);
}

void float_sum_load(FloatSum *sum, Reader *in) {
    *sum = (FloatSum){.count = reader_int(in)};
    binary_sum_load(&sum->finite, in);
    if (!reader_be(in, 1)) return;
    sum->nans = reader_int(in);
    sum->infinities = reader_int(in);
    sum->minus_infinities = reader_int(in);
    sum->minus_zeroes = reader_int(in);
}
