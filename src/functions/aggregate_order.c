/* functions/aggregate_order.c: the aggregates that go by the values' order. */
#include "functions/datetime.h"
#include "functions/sums.h"
#include "values/array.h"

/* The values that are not NULL, in order. */
typedef struct Ranked {
    const Vec *vec;
    int64_t *ends; /* For each row, how many values there are up to its last copy. */
    size_t len;
    int64_t count;
} Ranked;

static Ranked rank_values(Call *call, const int64_t *weights) {
    Ranked ranked = {&call->args[call->arg_count - 1], ARENA_ARRAY(call->arena, int64_t, call->len),
                     call->len};
    for (size_t i = 0; i < call->len; i++) {
        if (!ranked.vec->nulls[i]) count_add(&ranked.count, weights[i]);
        ranked.ends[i] = ranked.count;
    }
    return ranked;
}

/* `place` is whole, and counts from 0. */
static Datum value_at(const Ranked *ranked, double place) {
    int64_t rank = place >= (double)ranked->count ? ranked->count - 1 : (int64_t)MAX(place, 0);
    size_t low = 0, high = ranked->len - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (ranked->ends[middle] > rank)
            high = middle;
        else
            low = middle + 1;
    }
    return ranked->vec->values[low];
}

typedef bool Percentile(Call *call, const Ranked *ranked, double fraction, Datum *out);

static bool discrete(Call *call, const Ranked *ranked, double fraction, Datum *out) {
    *out = value_at(ranked, ceil(fraction * (double)ranked->count) - 1);
    return true;
}

static bool interpolate(Interval a, Interval b, double share, Interval *out, Error *err) {
    Interval step;
    return interval_make((Int128)b.months - a.months, (Int128)b.days - a.days,
                         (Int128)b.micros - a.micros, &step, err) &&
           interval_multiply(step, share, &step, err) &&
           interval_make((Int128)a.months + step.months, (Int128)a.days + step.days,
                         (Int128)a.micros + step.micros, out, err);
}

static bool continuous(Call *call, const Ranked *ranked, double fraction, Datum *out) {
    double place = fraction * (double)(ranked->count - 1), share = place - floor(place);
    Datum low = value_at(ranked, floor(place)), high = value_at(ranked, ceil(place));
    *out = low;
    if (share == 0) return true;
    if (ranked->vec->type.id == TYPE_FLOAT8)
        return return_float(low.f + share * (high.f - low.f), out);
    return interpolate(low.interval, high.interval, share, &out->interval, call->err);
}

static bool check_fraction(Call *call, double fraction) {
    return (fraction >= 0 && fraction <= 1) ||
           error_set(call->err, SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE,
                     "percentile value %g is not between 0 and 1", fraction);
}

static bool each_percentile(Percentile *percentile, Call *call, const Ranked *ranked,
                            Datum fractions, Datum *out) {
    ArrayShape shape = array_shape(fractions);
    ArrayIter iter = array_iter(call->args[0].type, fractions);
    ArrayBuilder builder = array_builder(call->arena, ranked->vec->type.id);
    Datum fraction, value;
    bool is_null;
    while (array_next(&iter, &fraction, &is_null)) {
        if (!is_null &&
            !(check_fraction(call, fraction.f) && percentile(call, ranked, fraction.f, &value)))
            return false;
        array_add(&builder, is_null ? NULL : &value);
    }
    return array_finish(&builder, &shape, out, call->err);
}

static bool fold_percentile(Percentile *percentile, Call *call, const int64_t *weights,
                            Datum *out) {
    if (!call->len || call->args[0].nulls[0]) return call_return_null(call);
    Datum fraction = call->args[0].values[0];
    Ranked ranked = rank_values(call, weights);
    if (ranked.count <= 0) return call_return_null(call);
    if (call->args[0].type.id != TYPE_FLOAT8)
        return each_percentile(percentile, call, &ranked, fraction, out);
    return check_fraction(call, fraction.f) && percentile(call, &ranked, fraction.f, out);
}

static bool percentile_disc(Call *call, const int64_t *weights, Datum *out) {
    return fold_percentile(discrete, call, weights, out);
}
static bool percentile_cont(Call *call, const int64_t *weights, Datum *out) {
    return fold_percentile(continuous, call, weights, out);
}

static bool mode(Call *call, const int64_t *weights, Datum *out) {
    const Vec *vec = &call->args[0];
    Datum current = {0};
    int64_t run = 0, longest = 0;
    for (size_t i = 0; i < call->len; i++) {
        if (vec->nulls[i] || weights[i] <= 0) continue;
        if (!run || datum_compare(vec->type, current, vec->values[i])) {
            current = vec->values[i];
            run = 0;
        }
        count_add(&run, weights[i]);
        if (run <= longest) continue;
        longest = run;
        *out = current;
    }
    return longest || call_return_null(call);
}

#define EXTREME(name, which, doc, type, spelling, low, high, expect)                               \
    AGGREGATE(name, type, type),                                                                   \
        .extreme = (which), .never_fails = true,                                                   \
        DOC(doc, OVER_VALUES(name "(x)", "('" low "'::" spelling "), ('" high "')"), expect)

// clang-format off
#define EXTREMES(type, spelling, low, high) \
    {EXTREME("min", EXTREME_MIN, "The least value.", type, spelling, low, high, low)}, \
    {EXTREME("max", EXTREME_MAX, "The greatest value.", type, spelling, low, high, high)}
// clang-format on

#define ORDERED(name, direct, result, ...)                                                         \
    AGGREGATE(#name, result, __VA_ARGS__), .within_group = true, .direct_args = (direct),          \
                                           .fold = (name)
#define IN_ORDER(call, values) OVER_VALUES(call " WITHIN GROUP (ORDER BY x)", values)
#define NUMBERS "(1), (2), (6), (6)"
#define DURATIONS "('1 hour'::interval), ('2 hours')"
#define BETWEEN_ROWS "The value at a fraction of the way through the order, interpolated."
#define AT_A_ROW "The first value at or past a fraction of the way through the order."
#define FOR_EACH "The same, for each fraction in an array."

static const Func rows[] = {
    EXTREMES(TYPE_INT2, "int2", "1", "2"),
    EXTREMES(TYPE_INT4, "int4", "1", "2"),
    EXTREMES(TYPE_INT8, "int8", "1", "2"),
    EXTREMES(TYPE_OID, "oid", "1", "2"),
    EXTREMES(TYPE_FLOAT4, "float4", "1.5", "2"),
    EXTREMES(TYPE_FLOAT8, "float8", "1.5", "NaN"),
    EXTREMES(TYPE_NUMERIC, "numeric", "1.50", "2"),
    EXTREMES(TYPE_TEXT, "text", "B", "a"),
    EXTREMES(TYPE_BPCHAR, "bpchar", "a", "b"),
    EXTREMES(TYPE_DATE, "date", "2024-01-31", "2024-02-01"),
    EXTREMES(TYPE_TIME, "time", "09:00:00", "17:30:00"),
    EXTREMES(TYPE_TIMESTAMP, "timestamp", "2024-01-31 09:00:00", "infinity"),
    EXTREMES(TYPE_TIMESTAMPTZ, "timestamptz", "2024-01-31 09:00:00+00", "infinity"),
    EXTREMES(TYPE_INTERVAL, "interval", "29 days", "1 mon"),
    EXTREMES(TYPE_ANYARRAY, "int4[]", "{1,9}", "{2}"),
    {ORDERED(percentile_cont, 1, TYPE_FLOAT8, TYPE_FLOAT8, TYPE_FLOAT8),
     DOC(BETWEEN_ROWS, IN_ORDER("percentile_cont(0.5)", NUMBERS), "4")},
    {ORDERED(percentile_cont, 1, TYPE_INTERVAL, TYPE_FLOAT8, TYPE_INTERVAL),
     DOC(BETWEEN_ROWS, IN_ORDER("percentile_cont(0.5)", DURATIONS), "01:30:00")},
    {ORDERED(percentile_cont, 1, TYPE_FLOAT8_ARRAY, TYPE_FLOAT8_ARRAY, TYPE_FLOAT8),
     DOC(FOR_EACH, IN_ORDER("percentile_cont(ARRAY[0.25, 0.5])", NUMBERS), "{1.75,4}")},
    {ORDERED(percentile_cont, 1, TYPE_INTERVAL_ARRAY, TYPE_FLOAT8_ARRAY, TYPE_INTERVAL),
     DOC(FOR_EACH, IN_ORDER("percentile_cont(ARRAY[0.25, 0.5])", DURATIONS),
         "{01:15:00,01:30:00}")},
    {ORDERED(percentile_disc, 1, TYPE_ANYELEMENT, TYPE_FLOAT8, TYPE_ANYELEMENT),
     DOC(AT_A_ROW, IN_ORDER("percentile_disc(0.5)", NUMBERS), "2")},
    {ORDERED(percentile_disc, 1, TYPE_ANYARRAY, TYPE_FLOAT8_ARRAY, TYPE_ANYELEMENT),
     DOC(FOR_EACH, IN_ORDER("percentile_disc(ARRAY[0.25, 0.6])", NUMBERS), "{1,6}")},
    {ORDERED(mode, 0, TYPE_ANYELEMENT, TYPE_ANYELEMENT),
     DOC("The most frequent value; of several, the first.", IN_ORDER("mode()", NUMBERS), "6")},
};

FUNC_TABLE(aggregate_order_funcs, rows);
