/* functions/math_bucket.c: width_bucket, for histograms. */
#include "functions/numbers.h"
#include "values/array.h"

static bool check_buckets(Call *call, int64_t count, bool has_nan, bool bounds_are_finite,
                          int direction) {
    const char *problem = count <= 0 ? "count must be greater than zero"
                          : has_nan  ? "operand, lower bound, and upper bound cannot be NaN"
                          : !bounds_are_finite ? "lower and upper bounds must be finite"
                          : !direction         ? "lower bound cannot equal upper bound"
                                               : NULL;
    return !problem ||
           error_set(call->err, SQLSTATE_INVALID_ARGUMENT_FOR_WIDTH_BUCKET_FUNCTION, "%s", problem);
}

static bool bucket_after(int64_t before, Call *call, Datum *out) {
    return before < INT32_MAX ? return_int(before + 1, out) : int_range_error(TYPE_INT4, call->err);
}

static bool float_bucket(Call *call, const Datum *args, Datum *out) {
    double x = args[0].f, from = args[1].f, to = args[2].f;
    int64_t count = args[3].i;
    int direction = (to > from) - (to < from);
    if (!check_buckets(call, count, isnan(x) || isnan(from) || isnan(to),
                       isfinite(from) && isfinite(to), direction))
        return false;
    if (x * direction < from * direction) return return_int(0, out);
    if (x * direction >= to * direction) return bucket_after(count, call, out);
    double before = (double)count * (x - from) / (to - from);
    if (!isfinite(before) || isinf(to - from))
        before = (double)count * ((x / 2 - from / 2) / (to / 2 - from / 2));
    return bucket_after((int64_t)(before + 1) - 1, call, out);
}

static bool numeric_bucket(Call *call, const Datum *args, Datum *out) {
    Numeric x = args[0].numeric, from = args[1].numeric, to = args[2].numeric, span;
    int64_t count = args[3].i, before;
    int direction = numeric_compare(to, from);
    bool has_nan = numeric_is_nan(x) || numeric_is_nan(from) || numeric_is_nan(to);
    if (!check_buckets(call, count, has_nan, numeric_is_finite(from) && numeric_is_finite(to),
                       direction))
        return false;
    if (numeric_compare(x, from) * direction < 0) return return_int(0, out);
    if (numeric_compare(x, to) * direction >= 0) return bucket_after(count, call, out);
    return numeric_subtract(to, from, call->arena, &span, call->err) &&
           numeric_subtract(x, from, call->arena, &x, call->err) &&
           numeric_multiply(x, numeric_from_int64(count), call->arena, &x, call->err) &&
           numeric_divide(x, span, call->arena, &x, call->err) &&
           numeric_round(x, 0, ROUND_FLOOR, call->arena, &x, call->err) &&
           (numeric_to_int64(x, &before) || int_range_error(TYPE_INT4, call->err)) &&
           bucket_after(before, call, out);
}

static bool array_bucket(Call *call, const Datum *args, Datum *out) {
    if (array_shape(args[1]).dims > 1)
        return error_set(call->err, SQLSTATE_ARRAY_SUBSCRIPT_ERROR,
                         "thresholds must be one-dimensional array");
    const TypeInfo *type = type_info(call->args[0].type.id);
    if (type->unordered)
        return error_set(call->err, SQLSTATE_UNDEFINED_FUNCTION,
                         "could not identify a comparison function for type %s", type->sql_name);
    size_t low = 0, high;
    Vec bounds = array_elements(call->arena, call->args[1].type, args[1], &high);
    if (high && memchr(bounds.nulls, true, high))
        return error_set(call->err, SQLSTATE_NULL_VALUE_NOT_ALLOWED,
                         "thresholds array must not contain NULLs");
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (datum_compare(bounds.type, args[0], bounds.values[middle]) < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return return_int((int64_t)low, out);
}

#define EQUAL_BUCKETS                                                                              \
    "Which of a number of equal buckets between two bounds holds the value, from 1."

static const Func rows[] = {
    {SIG("width_bucket", TYPE_INT4, TYPE_FLOAT8, TYPE_FLOAT8, TYPE_FLOAT8, TYPE_INT4),
     .scalar = float_bucket, DOC(EQUAL_BUCKETS, "width_bucket(35::float8, 0, 100, 10)", "4")},
    {SIG("width_bucket", TYPE_INT4, TYPE_NUMERIC, TYPE_NUMERIC, TYPE_NUMERIC, TYPE_INT4),
     .scalar = numeric_bucket, DOC(EQUAL_BUCKETS, "width_bucket(3.5, 10.0, 0.0, 10)", "7")},
    {SIG("width_bucket", TYPE_INT4, TYPE_ANYCOMPATIBLE, TYPE_ANYCOMPATIBLEARRAY),
     .scalar = array_bucket,
     DOC("How many of the sorted thresholds the value has reached.",
         "width_bucket(35, ARRAY[10, 20, 50])", "2")},
};

FUNC_TABLE(math_bucket_funcs, rows);
