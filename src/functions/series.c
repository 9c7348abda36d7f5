/* functions/series.c: generate_series over integers and numerics. */
#include "functions/tables.h"
#include "values/numeric.h"

static bool zero_step(Call *call) { return bad_parameter(call, "step size cannot equal zero"); }

typedef struct IntSeries {
    int64_t next, stop, step;
    bool overflowed;
} IntSeries;

static bool int_start(Call *call, const Datum *args, void *state) {
    IntSeries *series = state;
    *series = (IntSeries){args[0].i, args[1].i, call->arg_count == 3 ? args[2].i : 1};
    return series->step || zero_step(call);
}

static RowStatus int_next(Call *call, void *state, Datum *values, bool *nulls) {
    IntSeries *series = state;
    bool passed = series->step > 0 ? series->next > series->stop : series->next < series->stop;
    if (passed || series->overflowed) return ROW_DONE;
    values[0].i = series->next;
    nulls[0] = false;
    series->overflowed = __builtin_add_overflow(series->next, series->step, &series->next);
    return ROW_READY;
}

/* Each value is `start + step * index`, since a running sum could not outlive the arena. */
typedef struct NumericSeries {
    Numeric start, stop, step;
    int64_t index;
} NumericSeries;

static bool numeric_start(Call *call, const Datum *args, void *state) {
    static const char *const names[] = {"start value", "stop value", "step size"};
    for (size_t a = 0; a < call->arg_count; a++)
        if (!numeric_is_finite(args[a].numeric))
            return bad_parameter(call, "%s cannot be %s", names[a],
                                 numeric_is_nan(args[a].numeric) ? "NaN" : "infinity");
    NumericSeries *series = state;
    *series = (NumericSeries){args[0].numeric, args[1].numeric,
                              call->arg_count == 3 ? args[2].numeric : numeric_from_int64(1)};
    return numeric_sign(series->step) || zero_step(call);
}

static RowStatus numeric_next(Call *call, void *state, Datum *values, bool *nulls) {
    NumericSeries *series = state;
    Numeric value = series->start, offset;
    if (series->index && !(numeric_multiply(series->step, numeric_from_int64(series->index),
                                            call->arena, &offset, call->err) &&
                           numeric_add(series->start, offset, call->arena, &value, call->err)))
        return ROW_FAILED;
    int order = numeric_compare(value, series->stop);
    if (numeric_sign(series->step) > 0 ? order > 0 : order < 0) return ROW_DONE;
    series->index++;
    values[0].numeric = value;
    nulls[0] = false;
    return ROW_READY;
}

static const Generator int_series = {sizeof(IntSeries), int_start, int_next};
static const Generator numeric_series = {sizeof(NumericSeries), numeric_start, numeric_next};

#define SERIES(type, name, series)                                                                 \
    {SIG("generate_series", type, type, type), .kind = FUNC_SET, .generator = &(series),           \
     DOC("The values from start to stop, in steps of 1.",                                          \
         "(SELECT count(*) FROM generate_series(1::" name ", 4))", "4")},                          \
    {                                                                                              \
        SIG("generate_series", type, type, type, type),                                            \
            .kind = FUNC_SET, .generator = &(series),                                              \
            DOC("The values from start to stop, in the given steps.",                              \
                "(SELECT min(x) FROM generate_series(9::" name ", 0, -4) x)", "1")                 \
    }

static const Func rows[] = {
    SERIES(TYPE_INT4, "int4", int_series),
    SERIES(TYPE_INT8, "int8", int_series),
    SERIES(TYPE_NUMERIC, "numeric", numeric_series),
};

FUNC_TABLE(series_funcs, rows);
