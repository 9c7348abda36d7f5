/* functions/aggregate_stats.c: variance, correlation and regression, from exact sums of the values
 * and of their products. */
#include "functions/sums.h"

typedef struct ExactMoments {
    int64_t count;
    ScaleSums *sums;
} ExactMoments;

static void exact_add(ExactMoments *moments, const Vec *args, size_t row, int64_t weight) {
    Datum value = args[0].values[row];
    Numeric n = args[0].type.id == TYPE_NUMERIC ? value.numeric : numeric_from_int64(value.i);
    scale_sums_add(&moments->sums, n, weight, weight, true);
    count_add(&moments->count, weight);
}
ADD_ROWS(exact_add)

static bool exact_spread(const ExactMoments *moments, bool of_sample, bool is_root, Call *call,
                         Datum *out) {
    Numeric special;
    if (moments->count <= of_sample) return call_return_null(call);
    if (!scale_sums_are_finite(moments->sums, &special)) return return_numeric(numeric_nan(), out);
    Decimal sum = scale_sums_total(moments->sums, false),
            spread = scale_sums_total(moments->sums, true);
    Decimal divisor = decimal_of(numeric_from_int64(moments->count));
    mpz_mul(spread.coefficient, spread.coefficient, divisor.coefficient);
    mpz_submul(spread.coefficient, sum.coefficient, sum.coefficient);
    mpz_mul_si(divisor.coefficient, divisor.coefficient, moments->count - of_sample);
    if (mpz_sgn(spread.coefficient) > 0) {
        int scale =
            quotient_scale(decimal_leading(&spread), decimal_leading(&divisor), spread.scale);
        decimal_divide(&spread, &divisor, scale, ROUND_NEAREST);
        if (is_root) decimal_sqrt(&spread, scale);
    } else {
        spread.scale = 0;
    }
    decimal_free(&sum);
    decimal_free(&divisor);
    return decimal_finish(&spread, call->arena, &out->numeric, call->err);
}

static void exact_save(const void *state, Buf *out) {
    const ExactMoments *moments = state;
    buf_put_int(out, moments->count);
    scale_sums_save(moments->sums, out);
}

static void exact_load(void *state, Reader *in) {
    ExactMoments *moments = state;
    moments->count = reader_int(in);
    moments->sums = scale_sums_load(in);
}

static void exact_release(void *state) { scale_sums_free(((ExactMoments *)state)->sums); }

typedef struct FloatMoments {
    FloatSum values;
    BinarySum squares;
} FloatMoments;

static void float_add(FloatMoments *moments, const Vec *arg, size_t row, int64_t weight) {
    double value = arg->values[row].f;
    float_sum_add(&moments->values, value, weight);
    if (isfinite(value)) binary_sum_add_product(&moments->squares, value, value, weight);
}
ADD_ROWS(float_add)

/* The sum of the products of the deviations of `a` and `b` from their means. */
static bool center(const BinarySum *products, const FloatSum *a, const FloatSum *b, Call *call,
                   double *out) {
    bool finite = float_sum_is_finite(a) && float_sum_is_finite(b);
    *out = finite ? binary_sum_center(products, &a->finite, &b->finite, a->count) : NAN;
    return !isinf(*out) || float_overflow(call);
}

static bool center_squares(const FloatMoments *moments, Call *call, double *out) {
    return center(&moments->squares, &moments->values, &moments->values, call, out);
}

static bool float_spread(const FloatMoments *moments, bool of_sample, bool is_root, Call *call,
                         Datum *out) {
    double squares;
    if (moments->values.count <= of_sample) return call_return_null(call);
    if (!center_squares(moments, call, &squares)) return false;
    double variance = squares / (double)(moments->values.count - of_sample);
    return return_float(is_root ? sqrt(variance) : variance, out);
}

static void float_save(const void *state, Buf *out) {
    const FloatMoments *moments = state;
    float_sum_save(&moments->values, out);
    binary_sum_save(&moments->squares, out);
}

static void float_load(void *state, Reader *in) {
    FloatMoments *moments = state;
    float_sum_load(&moments->values, in);
    binary_sum_load(&moments->squares, in);
}

static void float_release(void *state) {
    FloatMoments *moments = state;
    binary_sum_free(&moments->values.finite);
    binary_sum_free(&moments->squares);
}

#define SPREAD(family, State, name, of_sample, is_root)                                            \
    static bool family##_##name##_result(Call *call, const void *state, Datum *out) {              \
        return family##_spread(state, of_sample, is_root, call, out);                              \
    }                                                                                              \
    static const Accumulator family##_##name = {                                                   \
        sizeof(State), family##_add_rows, family##_##name##_result,                                \
        family##_save, family##_load,     family##_release};
#define SPREADS(...)                                                                               \
    SPREAD(exact, ExactMoments, __VA_ARGS__) SPREAD(float, FloatMoments, __VA_ARGS__)

SPREADS(var_pop, false, false)
SPREADS(var_samp, true, false)
SPREADS(stddev_pop, false, true)
SPREADS(stddev_samp, true, true)

typedef struct Pairs {
    FloatMoments y, x;
    BinarySum products;
} Pairs;

static void pairs_add(Pairs *pairs, const Vec *args, size_t row, int64_t weight) {
    double y = args[0].values[row].f, x = args[1].values[row].f;
    float_add(&pairs->y, &args[0], row, weight);
    float_add(&pairs->x, &args[1], row, weight);
    if (isfinite(y) && isfinite(x)) binary_sum_add_product(&pairs->products, y, x, weight);
}
ADD_ROWS(pairs_add)

static void pairs_save(const void *state, Buf *out) {
    const Pairs *pairs = state;
    float_save(&pairs->y, out);
    float_save(&pairs->x, out);
    binary_sum_save(&pairs->products, out);
}

static void pairs_load(void *state, Reader *in) {
    Pairs *pairs = state;
    float_load(&pairs->y, in);
    float_load(&pairs->x, in);
    binary_sum_load(&pairs->products, in);
}

static void pairs_release(void *state) {
    Pairs *pairs = state;
    float_release(&pairs->y);
    float_release(&pairs->x);
    binary_sum_free(&pairs->products);
}

/* The sums of the values, then those of their deviations' products. */
typedef struct Summary {
    double n, y, x, yy, xx, xy;
} Summary;

static bool summarize(const Pairs *pairs, Call *call, Summary *s) {
    Datum y, x;
    if (!float_sum_round(&pairs->y.values, TYPE_FLOAT8, call, &y) ||
        !float_sum_round(&pairs->x.values, TYPE_FLOAT8, call, &x))
        return false;
    *s = (Summary){(double)pairs->x.values.count, y.f, x.f};
    return !pairs->x.values.count ||
           (center_squares(&pairs->y, call, &s->yy) && center_squares(&pairs->x, call, &s->xx) &&
            center(&pairs->products, &pairs->y.values, &pairs->x.values, call, &s->xy));
}

#define PAIRS_ACCUMULATOR(name)                                                                    \
    static const Accumulator name = {sizeof(Pairs), pairs_add_rows, name##_result,                 \
                                     pairs_save,    pairs_load,     pairs_release};

/* The result is `formula` where `is_defined`, else NULL. Both are written in terms of `s`. */
#define STATISTIC(name, is_defined, formula)                                                       \
    static bool name##_result(Call *call, const void *state, Datum *out) {                         \
        Summary s;                                                                                 \
        if (!summarize(state, call, &s)) return false;                                             \
        return (is_defined) ? return_float(formula, out) : call_return_null(call);                 \
    }                                                                                              \
    PAIRS_ACCUMULATOR(name)

STATISTIC(regr_avgx, s.n > 0, s.x / s.n)
STATISTIC(regr_avgy, s.n > 0, s.y / s.n)
STATISTIC(regr_sxx, s.n > 0, s.xx)
STATISTIC(regr_syy, s.n > 0, s.yy)
STATISTIC(regr_sxy, s.n > 0, s.xy)
STATISTIC(covar_pop, s.n > 0, s.xy / s.n)
STATISTIC(covar_samp, s.n > 1, s.xy / (s.n - 1))
STATISTIC(corr, s.xx != 0 && s.yy != 0, s.xy / sqrt(s.xx * s.yy))
STATISTIC(regr_r2, s.xx != 0, s.yy == 0 ? 1 : s.xy * s.xy / (s.xx * s.yy))
STATISTIC(regr_slope, s.xx != 0, s.xy / s.xx)
STATISTIC(regr_intercept, s.xx != 0, (s.y - s.x * s.xy / s.xx) / s.n)

static bool regr_count_result(Call *call, const void *state, Datum *out) {
    return return_int(((const Pairs *)state)->x.values.count, out);
}
PAIRS_ACCUMULATOR(regr_count)

#define SPREAD_ROW(name, t, result, state, doc, expect)                                            \
    AGGREGATE(name, result, TYPE_OF(t)), .accumulator = &(state),                                  \
                                         DOC(doc, OVER_1_2_6(name, t), expect)

// clang-format off
#define SPREAD_ROWS(name, kind, doc, exact_expect, float_expect) \
    {SPREAD_ROW(name, int2, TYPE_NUMERIC, exact_##kind, doc, exact_expect)}, \
    {SPREAD_ROW(name, int4, TYPE_NUMERIC, exact_##kind, doc, exact_expect)}, \
    {SPREAD_ROW(name, int8, TYPE_NUMERIC, exact_##kind, doc, exact_expect)}, \
    {SPREAD_ROW(name, numeric, TYPE_NUMERIC, exact_##kind, doc, exact_expect)}, \
    {SPREAD_ROW(name, float4, TYPE_FLOAT8, float_##kind, doc, float_expect)}, \
    {SPREAD_ROW(name, float8, TYPE_FLOAT8, float_##kind, doc, float_expect)}
// clang-format on

#define PAIRS_ROW(name, result, doc, expect)                                                       \
    AGGREGATE(#name, result, TYPE_FLOAT8, TYPE_FLOAT8),                                            \
        .accumulator = &(name),                                                                    \
        DOC(doc, "(SELECT " #name "(y, x) FROM (VALUES (3, 1), (7, 3)) AS t (y, x))", expect)

static const Func rows[] = {
    SPREAD_ROWS("var_pop", var_pop, "Population variance.", "4.6666666666666667",
                "4.666666666666667"),
    SPREAD_ROWS("var_samp", var_samp, "Sample variance.", "7.0000000000000000", "7"),
    SPREAD_ROWS("variance", var_samp, "Sample variance.", "7.0000000000000000", "7"),
    SPREAD_ROWS("stddev_pop", stddev_pop, "Population standard deviation.", "2.1602468994692868",
                "2.160246899469287"),
    SPREAD_ROWS("stddev_samp", stddev_samp, "Sample standard deviation.", "2.6457513110645906",
                "2.6457513110645907"),
    SPREAD_ROWS("stddev", stddev_samp, "Sample standard deviation.", "2.6457513110645906",
                "2.6457513110645907"),
    {PAIRS_ROW(corr, TYPE_FLOAT8, "Correlation coefficient.", "1")},
    {PAIRS_ROW(covar_pop, TYPE_FLOAT8, "Population covariance.", "2")},
    {PAIRS_ROW(covar_samp, TYPE_FLOAT8, "Sample covariance.", "4")},
    {PAIRS_ROW(regr_count, TYPE_INT8, "The number of pairs without a NULL.", "2")},
    {PAIRS_ROW(regr_avgx, TYPE_FLOAT8, "The mean of x.", "2")},
    {PAIRS_ROW(regr_avgy, TYPE_FLOAT8, "The mean of y.", "5")},
    {PAIRS_ROW(regr_sxx, TYPE_FLOAT8, "The sum of the squared deviations of x.", "2")},
    {PAIRS_ROW(regr_syy, TYPE_FLOAT8, "The sum of the squared deviations of y.", "8")},
    {PAIRS_ROW(regr_sxy, TYPE_FLOAT8, "The sum of the products of the deviations.", "4")},
    {PAIRS_ROW(regr_r2, TYPE_FLOAT8, "The square of the correlation coefficient.", "1")},
    {PAIRS_ROW(regr_slope, TYPE_FLOAT8, "The slope of the least-squares line.", "2")},
    {PAIRS_ROW(regr_intercept, TYPE_FLOAT8, "Where the least-squares line meets x = 0.", "1")},
};

FUNC_TABLE(aggregate_stats_funcs, rows);
