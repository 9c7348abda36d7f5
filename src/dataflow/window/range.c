#include "dataflow/window/range.h"

#include "functions/datetime.h"
#include "values/numeric.h"

#include <math.h>

bool distance_is_valid(const Distance *distance) {
    Datum offset = distance->offset;
    switch (distance->order) {
    case TYPE_FLOAT4:
    case TYPE_FLOAT8: return offset.f >= 0;
    case TYPE_NUMERIC: return !numeric_is_nan(offset.numeric) && numeric_sign(offset.numeric) >= 0;
    case TYPE_TIME: return offset.interval.micros >= 0; /* Its days and months do not count. */
    case TYPE_DATE:
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ:
    case TYPE_INTERVAL: return interval_span(offset.interval) >= 0;
    default: return offset.i >= 0;
    }
}

static bool float_limit(const Distance *distance, double base, RangeLimit *out) {
    out->f = distance->subtracts ? base - distance->offset.f : base + distance->offset.f;
    out->is_anywhere = isnan(out->f) && !isnan(base);
    return true;
}

static bool numeric_limit(const Distance *distance, Numeric base, Arena *arena, RangeLimit *out,
                          Error *err) {
    Numeric offset = distance->offset.numeric;
    if (distance->subtracts) offset = numeric_negate(offset, arena);
    if (!numeric_add(base, offset, arena, &out->numeric, err)) return false;
    out->is_anywhere = numeric_is_nan(out->numeric) && !numeric_is_nan(base);
    return true;
}

static bool timestamp_limit(const Distance *distance, int64_t base, RangeLimit *out, Error *err) {
    Interval offset = distance->offset.interval;
    int64_t limit;
    if ((distance->order == TYPE_DATE && !date_to_timestamp(base, NULL, &base, err)) ||
        (distance->subtracts && !interval_negate(offset, &offset, err)) ||
        !timestamp_add(base, offset, distance->zone, &limit, err))
        return false;
    out->i = limit;
    return true;
}

bool range_limit(const Distance *distance, Datum base, Arena *arena, RangeLimit *out, Error *err) {
    Int128 sign = distance->subtracts ? -1 : 1;
    out->is_anywhere = false;
    switch (distance->order) {
    case TYPE_FLOAT4:
    case TYPE_FLOAT8: return float_limit(distance, base.f, out);
    case TYPE_NUMERIC: return numeric_limit(distance, base.numeric, arena, out, err);
    case TYPE_DATE:
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ: return timestamp_limit(distance, base.i, out, err);
    case TYPE_TIME: out->i = base.i + sign * distance->offset.interval.micros; return true;
    case TYPE_INTERVAL:
        out->i = interval_span(base.interval) + sign * interval_span(distance->offset.interval);
        return true;
    default: out->i = base.i + sign * distance->offset.i; return true;
    }
}

static int compare_wide(Int128 a, Int128 b) { return (a > b) - (a < b); }

static int compare_floats(double value, const RangeLimit *limit) {
    if (limit->is_anywhere) return !!isnan(value);
    if (isnan(value) || isnan(limit->f)) return !!isnan(value) - !!isnan(limit->f);
    return (value > limit->f) - (value < limit->f);
}

static Int128 date_as_timestamp(int64_t date) {
    if (date_is_finite(date)) return interval_span((Interval){.days = (int32_t)date});
    return date > 0 ? TIMESTAMP_INFINITY : TIMESTAMP_MINUS_INFINITY;
}

int range_compare(const Distance *distance, Datum value, const RangeLimit *limit) {
    switch (distance->order) {
    case TYPE_FLOAT4:
    case TYPE_FLOAT8: return compare_floats(value.f, limit);
    case TYPE_NUMERIC:
        return limit->is_anywhere ? numeric_is_nan(value.numeric)
                                  : numeric_compare(value.numeric, limit->numeric);
    case TYPE_DATE: return compare_wide(date_as_timestamp(value.i), limit->i);
    case TYPE_INTERVAL: return compare_wide(interval_span(value.interval), limit->i);
    default: return compare_wide(value.i, limit->i);
    }
}
