/* functions/aggregate_sum.c: count, sum and avg. */
#include "functions/datetime.h"
#include "functions/sums.h"

static ALWAYS_INLINE void count_row(int64_t *count, const Vec *args, size_t row, int64_t weight) {
    count_add(count, weight);
}
ADD_ROWS(count_row)

static bool count_result(Call *call, const void *state, Datum *out) {
    return return_int(*(const int64_t *)state, out);
}
static void count_save(const void *state, Buf *out) { buf_put_int(out, *(const int64_t *)state); }
static void count_load(void *state, Reader *in) { *(int64_t *)state = reader_int(in); }

static const Accumulator row_count = {sizeof(int64_t), count_row_rows, count_result, count_save,
                                      count_load};

typedef struct IntSum {
    Int128 total;
    int64_t count;
} IntSum;

static ALWAYS_INLINE void int_add(IntSum *sum, const Vec *args, size_t row, int64_t weight) {
    total_add(&sum->total, args[0].values[row].i, weight);
    count_add(&sum->count, weight);
}
ADD_ROWS(int_add)

static bool int_total(Call *call, const void *state, Datum *out) {
    const IntSum *sum = state;
    out->i = (int64_t)sum->total;
    return out->i == sum->total || int_range_error(TYPE_INT8, call->err);
}

static bool int_sum_result(Call *call, const void *state, Datum *out) {
    return ((const IntSum *)state)->count ? int_total(call, state, out) : call_return_null(call);
}

static bool int8_sum_result(Call *call, const void *state, Datum *out) {
    const IntSum *sum = state;
    return sum->count ? return_numeric(numeric_make(sum->total, 0, call->arena), out)
                      : call_return_null(call);
}

/* Turns the sum in `out` into a mean. */
static bool divide_by_count(int64_t count, Call *call, Datum *out) {
    return !count || numeric_divide(out->numeric, numeric_from_int64(count), call->arena,
                                    &out->numeric, call->err);
}

static bool int_avg_result(Call *call, const void *state, Datum *out) {
    return int8_sum_result(call, state, out) &&
           divide_by_count(((const IntSum *)state)->count, call, out);
}

static void int_save(const void *state, Buf *out) {
    const IntSum *sum = state;
    buf_put_int(out, sum->count);
    int128_save(sum->total, out);
}

static void int_load(void *state, Reader *in) {
    IntSum *sum = state;
    sum->count = reader_int(in);
    sum->total = int128_load(in);
}

#define INT_ACCUMULATOR(result)                                                                    \
    { sizeof(IntSum), int_add_rows, result, int_save, int_load }
static const Accumulator int_sum = INT_ACCUMULATOR(int_sum_result);
static const Accumulator int8_sum = INT_ACCUMULATOR(int8_sum_result);
static const Accumulator int_avg = INT_ACCUMULATOR(int_avg_result);
static const Accumulator weight_sum = INT_ACCUMULATOR(int_total);

/* While the terms share a scale and their total is small, it is in `total`. Otherwise every term
 * is in `mixed`, until that empties. */
typedef struct NumericSum {
    Numeric total;
    int64_t count;
    ScaleSums *mixed;
} NumericSum;

static void numeric_add_mixed(NumericSum *sum, Numeric value, int64_t weight) {
    if (!sum->mixed) scale_sums_add(&sum->mixed, sum->total, 1, sum->count, false);
    sum->total = numeric_from_int64(0);
    scale_sums_add(&sum->mixed, value, weight, weight, false);
}

static ALWAYS_INLINE bool numeric_add_alike(NumericSum *sum, Numeric value, int64_t weight) {
    Int128 total = numeric_coefficient(sum->total), term = numeric_coefficient(value);
    int scale = numeric_tag(value);
    if (sum->mixed || (scale != numeric_tag(sum->total) && (sum->count || total))) return false;
    if (weight != 1 && __builtin_mul_overflow(term, weight, &term)) return false;
    if (__builtin_add_overflow(total, term, &total) || !numeric_fits_small(total, scale))
        return false;
    sum->total = numeric_small(total, scale);
    return true;
}

static ALWAYS_INLINE void numeric_add_row(NumericSum *sum, const Vec *args, size_t row,
                                          int64_t weight) {
    Numeric value = args[0].values[row].numeric;
    if (UNLIKELY(!numeric_add_alike(sum, value, weight))) numeric_add_mixed(sum, value, weight);
    count_add(&sum->count, weight);
}
ADD_ROWS(numeric_add_row)

static bool numeric_sum_result(Call *call, const void *state, Datum *out) {
    const NumericSum *sum = state;
    if (!sum->count) return call_return_null(call);
    if (!sum->mixed) return return_numeric(sum->total, out);
    if (!scale_sums_are_finite(sum->mixed, &out->numeric)) return true;
    Decimal total = scale_sums_total(sum->mixed, false);
    return decimal_finish(&total, call->arena, &out->numeric, call->err);
}

static bool numeric_avg_result(Call *call, const void *state, Datum *out) {
    return numeric_sum_result(call, state, out) &&
           divide_by_count(((const NumericSum *)state)->count, call, out);
}

static void numeric_save(const void *state, Buf *out) {
    const NumericSum *sum = state;
    buf_put_int(out, sum->count);
    buf_byte(out, (uint8_t)(sum->mixed ? NUMERIC_TAG_WIDE : numeric_tag(sum->total)));
    if (sum->mixed)
        scale_sums_save(sum->mixed, out);
    else
        int128_save(numeric_coefficient(sum->total), out);
}

static void numeric_load(void *state, Reader *in) {
    NumericSum *sum = state;
    *sum = (NumericSum){.count = reader_int(in)};
    int tag = (int)reader_be(in, 1);
    if (tag > NUMERIC_SMALL_SCALE_MAX)
        sum->mixed = scale_sums_load(in);
    else
        sum->total = numeric_small(int128_load(in), tag);
}

static void numeric_release(void *state) { scale_sums_free(((NumericSum *)state)->mixed); }

#define NUMERIC_ACCUMULATOR(result)                                                                \
    {                                                                                              \
        sizeof(NumericSum), numeric_add_row_rows, result, numeric_save, numeric_load,              \
            numeric_release                                                                        \
    }
static const Accumulator numeric_sum = NUMERIC_ACCUMULATOR(numeric_sum_result);
static const Accumulator numeric_avg = NUMERIC_ACCUMULATOR(numeric_avg_result);

static ALWAYS_INLINE void float_add(FloatSum *sum, const Vec *args, size_t row, int64_t weight) {
    float_sum_add(sum, args[0].values[row].f, weight);
}
ADD_ROWS(float_add)

static bool float_sum_result(Call *call, const void *state, Datum *out) {
    const FloatSum *sum = state;
    if (!sum->count) return call_return_null(call);
    if (sum->count == sum->minus_zeroes) return return_float(-0.0, out);
    return float_sum_round(sum, call->out.type.id, call, out);
}

static bool float_avg_result(Call *call, const void *state, Datum *out) {
    return float_sum_mean(state, call, out);
}
static void float_save(const void *state, Buf *out) { float_sum_save(state, out); }
static void float_load(void *state, Reader *in) { float_sum_load(state, in); }
static void float_release(void *state) { binary_sum_free(&((FloatSum *)state)->finite); }

#define FLOAT_ACCUMULATOR(result)                                                                  \
    { sizeof(FloatSum), float_add_rows, result, float_save, float_load, float_release }
static const Accumulator float_sum = FLOAT_ACCUMULATOR(float_sum_result);
static const Accumulator float_avg = FLOAT_ACCUMULATOR(float_avg_result);

/* A part is a sum that has not been rounded, so that the planner can add in two steps. */
static bool float_part_result(Call *call, const void *state, Datum *out) {
    Buf part = {.arena = call->arena};
    float_sum_save(state, &part);
    out->bytes = buf_bytes(&part);
    return true;
}
static const Accumulator float_part = FLOAT_ACCUMULATOR(float_part_result);

static void part_add(FloatSum *sum, const Vec *args, size_t row, int64_t weight) {
    Reader in = reader_of(args[0].values[row].bytes);
    FloatSum part;
    float_sum_load(&part, &in);
    float_sum_merge(sum, &part, weight);
    float_release(&part);
}
ADD_ROWS(part_add)

#define PARTS_ACCUMULATOR(result)                                                                  \
    { sizeof(FloatSum), part_add_rows, result, float_save, float_load, float_release }
static const Accumulator parts_sum = PARTS_ACCUMULATOR(float_sum_result);
static const Accumulator parts_avg = PARTS_ACCUMULATOR(float_avg_result);

typedef struct IntervalSum {
    Int128 micros, days, months;
    int64_t count;
} IntervalSum;

static void interval_add_row(IntervalSum *sum, const Vec *args, size_t row, int64_t weight) {
    Interval value = args[0].values[row].interval;
    total_add(&sum->micros, value.micros, weight);
    total_add(&sum->days, value.days, weight);
    total_add(&sum->months, value.months, weight);
    count_add(&sum->count, weight);
}
ADD_ROWS(interval_add_row)

static bool interval_sum_result(Call *call, const void *state, Datum *out) {
    const IntervalSum *sum = state;
    if (!sum->count) return call_return_null(call);
    return interval_make(sum->months, sum->days, sum->micros, &out->interval, call->err);
}

static bool interval_avg_result(Call *call, const void *state, Datum *out) {
    int64_t count = ((const IntervalSum *)state)->count;
    if (!interval_sum_result(call, state, out)) return false;
    return !count || interval_divide(out->interval, (double)count, &out->interval, call->err);
}

static void interval_save(const void *state, Buf *out) {
    const IntervalSum *sum = state;
    buf_put_int(out, sum->count);
    int128_save(sum->micros, out);
    int128_save(sum->days, out);
    int128_save(sum->months, out);
}

static void interval_load(void *state, Reader *in) {
    IntervalSum *sum = state;
    sum->count = reader_int(in);
    sum->micros = int128_load(in);
    sum->days = int128_load(in);
    sum->months = int128_load(in);
}

#define INTERVAL_ACCUMULATOR(result)                                                               \
    { sizeof(IntervalSum), interval_add_row_rows, result, interval_save, interval_load }
static const Accumulator interval_sum = INTERVAL_ACCUMULATOR(interval_sum_result);
static const Accumulator interval_avg = INTERVAL_ACCUMULATOR(interval_avg_result);

#define SUM(t, result, state)                                                                      \
    AGGREGATE("sum", result, TYPE_OF(t)), .accumulator = &(state),                                 \
                                          DOC("The sum of the values.", OVER_1_2_6("sum", t), "9")
#define AVG(t, result, state, expect)                                                              \
    AGGREGATE("avg", result, TYPE_OF(t)),                                                          \
        .accumulator = &(state), DOC("The mean of the values.", OVER_1_2_6("avg", t), expect)
#define DURATIONS "('1 day'::interval), ('2 hours')"

static const Func rows[] = {
    {AGGREGATE("count", TYPE_INT8, TYPE_NONE), .accumulator = &row_count, .never_fails = true,
     DOC("The number of rows, written count(*).", OVER_VALUES("count(*)", "(1), (NULL)"), "2")},
    {AGGREGATE("count", TYPE_INT8, TYPE_ANY), .accumulator = &row_count, .never_fails = true,
     DOC("The number of values that are not NULL.", OVER_VALUES("count(x)", "(1), (NULL)"), "1")},
    {SUM(int2, TYPE_INT8, int_sum)},
    {SUM(int4, TYPE_INT8, int_sum)},
    {SUM(int8, TYPE_NUMERIC, int8_sum)},
    {SUM(numeric, TYPE_NUMERIC, numeric_sum)},
    {SUM(float4, TYPE_FLOAT4, float_sum)},
    {SUM(float8, TYPE_FLOAT8, float_sum)},
    {AGGREGATE("sum", TYPE_INTERVAL, TYPE_INTERVAL), .accumulator = &interval_sum,
     DOC("The sum of the values.", OVER_VALUES("sum(x)", DURATIONS), "1 day 02:00:00")},
    {AVG(int2, TYPE_NUMERIC, int_avg, "3.0000000000000000")},
    {AVG(int4, TYPE_NUMERIC, int_avg, "3.0000000000000000")},
    {AVG(int8, TYPE_NUMERIC, int_avg, "3.0000000000000000")},
    {AVG(numeric, TYPE_NUMERIC, numeric_avg, "3.0000000000000000")},
    {AVG(float4, TYPE_FLOAT8, float_avg, "3")},
    {AVG(float8, TYPE_FLOAT8, float_avg, "3")},
    {AGGREGATE("avg", TYPE_INTERVAL, TYPE_INTERVAL), .accumulator = &interval_avg,
     DOC("The mean of the values.", OVER_VALUES("avg(x)", DURATIONS), "13:00:00")},
    /* For the planner: 0 rather than NULL when there are no rows. */
    {AGGREGATE("sum_weights", TYPE_INT8, TYPE_INT8), .accumulator = &weight_sum},
    {AGGREGATE("float_part", TYPE_BYTEA, TYPE_FLOAT4), .accumulator = &float_part},
    {AGGREGATE("float_part", TYPE_BYTEA, TYPE_FLOAT8), .accumulator = &float_part},
    {AGGREGATE("sum_float4_parts", TYPE_FLOAT4, TYPE_BYTEA), .accumulator = &parts_sum},
    {AGGREGATE("sum_float8_parts", TYPE_FLOAT8, TYPE_BYTEA), .accumulator = &parts_sum},
    {AGGREGATE("avg_float_parts", TYPE_FLOAT8, TYPE_BYTEA), .accumulator = &parts_avg},
};

FUNC_TABLE(aggregate_sum_funcs, rows);
