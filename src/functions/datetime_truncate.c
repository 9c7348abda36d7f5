/* functions/datetime_truncate.c: date_trunc and date_bin. */
#include "functions/datetime.h"
#include "functions/tables.h"

static const int64_t unit_micros[] = {[UNIT_MICROSECOND] = 1,
                                      [UNIT_MILLISECOND] = US_PER_MS,
                                      [UNIT_SECOND] = US_PER_SECOND,
                                      [UNIT_MINUTE] = US_PER_MINUTE,
                                      [UNIT_HOUR] = US_PER_HOUR};
static const int unit_months[] = {
    [UNIT_MONTH] = 1,    [UNIT_QUARTER] = 3,    [UNIT_YEAR] = 12,
    [UNIT_DECADE] = 120, [UNIT_CENTURY] = 1200, [UNIT_MILLENNIUM] = 12000};

static bool read_unit(Call *call, Bytes name, TimeUnit *unit) {
    TypeId type = call->out.type.id;
    *unit = call_unit(call, name);
    if (*unit && *unit <= UNIT_MILLENNIUM && (*unit != UNIT_WEEK || type != TYPE_INTERVAL))
        return true;
    return unit_error(call, name, *unit && *unit < UNIT_EPOCH, type);
}

static int64_t truncate_date(TimeUnit unit, int64_t date) {
    if (unit == UNIT_DAY) return date;
    if (unit == UNIT_WEEK) return date - (date_weekday(date) + 6) % 7;
    Civil civil = civil_from_date(date);
    int64_t month = (int64_t)civil.year * 12 + civil.month - 1;
    /* Centuries and millennia begin in a year that ends with 1. */
    month -= floor_mod(month - (unit >= UNIT_CENTURY ? 12 : 0), unit_months[unit]);
    return date_from_civil(floor_div(month, 12), (int)floor_mod(month, 12) + 1, 1);
}

/* Below a day the offset is kept, so that the two halves of a repeated hour stay apart. */
static inline bool truncate_in(Call *call, const Datum *args, const TimeZone *zone, Datum *out) {
    TimeUnit unit;
    out->i = args[1].i;
    if (!timestamp_is_finite(out->i)) return true;
    if (!read_unit(call, args[0].bytes, &unit)) return false;
    int64_t local = timestamp_to_local(out->i, zone);
    if (unit <= UNIT_HOUR)
        out->i -= floor_mod(local, unit_micros[unit]);
    else
        out->i = timestamp_from_local(
            truncate_date(unit, floor_div(local, US_PER_DAY)) * US_PER_DAY, zone);
    return timestamp_in_range(out->i) || timestamp_range_error(call->err);
}

static bool truncate_timestamp(Call *call, const Datum *args, Datum *out) {
    return truncate_in(call, args, call_zone_of(call, 1), out);
}

static bool truncate_at_zone(Call *call, const Datum *args, Datum *out) {
    const TimeZone *zone = NULL;
    if (timestamp_is_finite(args[1].i) && !(zone = call_zone(call, args[2].bytes))) return false;
    return truncate_in(call, args, zone, out);
}

static bool truncate_interval(Call *call, const Datum *args, Datum *out) {
    TimeUnit unit;
    Interval interval = args[1].interval;
    if (!read_unit(call, args[0].bytes, &unit)) return false;
    interval.micros -= unit <= UNIT_HOUR ? interval.micros % unit_micros[unit] : interval.micros;
    if (unit >= UNIT_MONTH)
        interval = (Interval){.months = interval.months - interval.months % unit_months[unit]};
    out->interval = interval;
    return true;
}

static bool date_bin(Call *call, const Datum *args, Datum *out) {
    int64_t at = out->i = args[1].i, origin = args[2].i, distance;
    Int128 stride = interval_span(args[0].interval);
    if (!timestamp_is_finite(at)) return true;
    if (!timestamp_is_finite(origin))
        return error_set(call->err, SQLSTATE_DATETIME_FIELD_OVERFLOW, "origin out of range");
    if (args[0].interval.months)
        return error_set(call->err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                         "timestamps cannot be binned into intervals containing months or years");
    if (stride <= 0)
        return error_set(call->err, SQLSTATE_DATETIME_FIELD_OVERFLOW,
                         "stride must be greater than zero");
    if (stride > INT64_MAX || __builtin_sub_overflow(at, origin, &distance))
        return interval_range_error(call->err);
    return (!__builtin_sub_overflow(at, floor_mod(distance, (int64_t)stride), &out->i) &&
            timestamp_in_range(out->i)) ||
           timestamp_range_error(call->err);
}

KERNEL(truncate_timestamp, 2)
KERNEL(date_bin, 3)

static const Func rows[] = {
    {SIG("date_trunc", TYPE_TIMESTAMP, TYPE_TEXT, TYPE_TIMESTAMP),
     .kernel = truncate_timestamp_kernel,
     DOC("Rounds down to a whole unit.", "date_trunc('week', timestamp '2024-03-01 08:30')",
         "2024-02-26 00:00:00")},
    {SIG("date_trunc", TYPE_TIMESTAMPTZ, TYPE_TEXT, TYPE_TIMESTAMPTZ),
     .kernel = truncate_timestamp_kernel, .volatility = FUNC_ZONED,
     DOC("Rounds down to a whole unit in the current time zone.",
         "date_trunc('hour', timestamptz '2024-03-01 08:30Z')", "2024-03-01 08:00:00+00")},
    {SIG("date_trunc", TYPE_TIMESTAMPTZ, TYPE_TEXT, TYPE_TIMESTAMPTZ, TYPE_TEXT),
     .scalar = truncate_at_zone,
     DOC("Rounds down to a whole unit in a time zone.",
         "date_trunc('day', timestamptz '2024-03-01 08:30Z', 'Asia/Tokyo')",
         "2024-02-29 15:00:00+00")},
    {SIG("date_trunc", TYPE_INTERVAL, TYPE_TEXT, TYPE_INTERVAL), .scalar = truncate_interval,
     DOC("Drops the fields below a unit.", "date_trunc('hour', interval '3 days 08:30')",
         "3 days 08:00:00")},
    {SIG("date_bin", TYPE_TIMESTAMP, TYPE_INTERVAL, TYPE_TIMESTAMP, TYPE_TIMESTAMP),
     .kernel = date_bin_kernel,
     DOC("Rounds down to a whole number of strides from an origin.",
         "date_bin('10 minutes', timestamp '2024-03-01 08:37', timestamp '2000-01-01')",
         "2024-03-01 08:30:00")},
    {SIG("date_bin", TYPE_TIMESTAMPTZ, TYPE_INTERVAL, TYPE_TIMESTAMPTZ, TYPE_TIMESTAMPTZ),
     .kernel = date_bin_kernel,
     DOC("Rounds down to a whole number of strides from an origin.",
         "date_bin('10 minutes', timestamptz '2024-03-01 08:37Z', timestamptz '2000-01-01 00:05Z')",
         "2024-03-01 08:35:00+00")},
};

FUNC_TABLE(datetime_truncate_funcs, rows);
