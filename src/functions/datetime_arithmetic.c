/* functions/datetime_arithmetic.c: operators on dates, times and timestamps; age and overlaps. */
#include "functions/datetime.h"
#include "functions/tables.h"

static bool add_on_calendar(int64_t *at, int32_t months, int32_t days, const TimeZone *zone) {
    Civil civil = civil_from_timestamp(timestamp_to_local(*at, zone));
    int64_t month = (int64_t)civil.year * 12 + civil.month - 1 + months;
    civil.year = (int)floor_div(month, 12);
    civil.month = (int)floor_mod(month, 12) + 1;
    civil.day = MIN(civil.day, days_in_month(civil.year, civil.month));
    if (__builtin_add_overflow(civil.day, days, &civil.day)) return false;
    return timestamp_from_civil(civil, zone, at);
}

static inline bool add_micros(int64_t *at, Int128 micros) {
    Int128 sum = *at + micros;
    *at = (int64_t)sum;
    return sum >= TIMESTAMP_MIN && sum < TIMESTAMP_END;
}

bool timestamp_add(int64_t at, Interval interval, const TimeZone *zone, int64_t *out, Error *err) {
    *out = at;
    if (!timestamp_is_finite(at)) return true;
    bool ok = !interval.months || add_on_calendar(out, interval.months, 0, zone);
    if (ok && interval.days)
        ok = zone ? add_on_calendar(out, 0, interval.days, zone)
                  : add_micros(out, (Int128)interval.days * US_PER_DAY);
    return (ok && add_micros(out, interval.micros)) || timestamp_range_error(err);
}

/* Wraps at midnight. */
static int64_t time_add(int64_t time, int64_t micros) {
    return floor_mod(time + micros % US_PER_DAY, US_PER_DAY);
}

/* For a date, time, timestamp or timestamptz. A date gives a timestamp. */
static inline bool shift(Call *call, size_t arg, int64_t value, Interval interval, int64_t *out) {
    TypeId type = call->args[arg].type.id;
    if (type == TYPE_TIME) {
        *out = time_add(value, interval.micros);
        return true;
    }
    if (type == TYPE_DATE && !date_to_timestamp(value, NULL, &value, call->err)) return false;
    return timestamp_add(value, interval, call_zone_of(call, arg), out, call->err);
}

static bool plus_interval(Call *call, const Datum *args, Datum *out) {
    return shift(call, 0, args[0].i, args[1].interval, &out->i);
}

static bool interval_plus(Call *call, const Datum *args, Datum *out) {
    return shift(call, 1, args[1].i, args[0].interval, &out->i);
}

static bool minus_interval(Call *call, const Datum *args, Datum *out) {
    TypeId type = call->args[0].type.id;
    /* What the shift ignores need not have a negative. */
    Interval interval = args[1].interval;
    if (type == TYPE_TIME) interval = (Interval){.micros = interval.micros % US_PER_DAY};
    if (!(type == TYPE_DATE ? date_is_finite(args[0].i) : timestamp_is_finite(args[0].i)))
        interval = (Interval){0};
    return interval_negate(interval, &interval, call->err) &&
           shift(call, 0, args[0].i, interval, &out->i);
}

static inline bool add_days(Call *call, int64_t date, int64_t days, Datum *out) {
    out->i = date_is_finite(date) ? date + days : date;
    return !date_is_finite(date) || date_in_range(out->i) || date_range_error(call->err);
}

static bool date_plus_days(Call *call, const Datum *args, Datum *out) {
    return add_days(call, args[0].i, args[1].i, out);
}
static bool days_plus_date(Call *call, const Datum *args, Datum *out) {
    return add_days(call, args[1].i, args[0].i, out);
}
static bool date_minus_days(Call *call, const Datum *args, Datum *out) {
    return add_days(call, args[0].i, -args[1].i, out);
}

static bool date_plus_time(Call *call, const Datum *args, Datum *out) {
    return shift(call, 0, args[0].i, (Interval){.micros = args[1].i}, &out->i);
}

static bool time_plus_date(Call *call, const Datum *args, Datum *out) {
    return shift(call, 1, args[1].i, (Interval){.micros = args[0].i}, &out->i);
}

static bool date_minus_date(Call *call, const Datum *args, Datum *out) {
    out->i = args[0].i - args[1].i;
    return (date_is_finite(args[0].i) && date_is_finite(args[1].i)) ||
           error_set(call->err, SQLSTATE_DATETIME_FIELD_OVERFLOW, "cannot subtract infinite dates");
}

static bool time_minus_time(Call *call, const Datum *args, Datum *out) {
    out->interval = (Interval){.micros = args[0].i - args[1].i};
    return true;
}

static bool timestamp_minus(Call *call, const Datum *args, Datum *out) {
    int64_t micros;
    if (!timestamp_is_finite(args[0].i) || !timestamp_is_finite(args[1].i))
        return error_set(call->err, SQLSTATE_DATETIME_FIELD_OVERFLOW,
                         "cannot subtract infinite timestamps");
    if (__builtin_sub_overflow(args[0].i, args[1].i, &micros))
        return interval_range_error(call->err);
    out->interval =
        (Interval){.micros = micros % US_PER_DAY, .days = (int32_t)(micros / US_PER_DAY)};
    return true;
}

KERNEL(plus_interval, 2)
KERNEL(minus_interval, 2)
KERNEL(date_plus_days, 2)
KERNEL(date_minus_days, 2)
KERNEL(date_minus_date, 2)
KERNEL(timestamp_minus, 2)

/* Field by field. Days are borrowed from the month of the earlier one. */
static bool age_between(Call *call, const Datum *args, Datum *out) {
    if (!timestamp_is_finite(args[0].i) || !timestamp_is_finite(args[1].i))
        return timestamp_range_error(call->err);
    const TimeZone *zone = call_zone_of(call, 0);
    bool is_negative = args[0].i < args[1].i;
    Civil late = civil_from_timestamp(timestamp_to_local(args[is_negative].i, zone));
    Civil early = civil_from_timestamp(timestamp_to_local(args[!is_negative].i, zone));
    int64_t micros = late.time - early.time;
    Interval age = {floor_mod(micros, US_PER_DAY), late.day - early.day - (micros < 0),
                    (late.year - early.year) * 12 + late.month - early.month};
    for (; age.days < 0; age.months--) age.days += days_in_month(early.year, early.month);
    out->interval = age;
    return !is_negative || interval_negate(age, &out->interval, call->err);
}

static bool age_today(Call *call, const Datum *args, Datum *out) {
    Datum pair[2] = {{0}, args[0]};
    int64_t now;
    if (!call_now(call, &now)) return false;
    int64_t today = floor_div(timestamp_to_local(now, call->env->style.zone), US_PER_DAY);
    return date_to_timestamp(today, call_zone_of(call, 0), &pair[0].i, call->err) &&
           age_between(call, pair, out);
}

/* With one end NULL, the other is the start. */
typedef struct Period {
    int64_t start, end;
    int known_ends;
} Period;

static bool read_period(Call *call, const Datum *args, size_t first, Period *period) {
    bool has_a = !call_arg_is_null(call, first), has_b = !call_arg_is_null(call, first + 1);
    int64_t a = has_a ? args[first].i : 0, b = has_b ? args[first + 1].i : 0;
    if (call->args[first + 1].type.id == TYPE_INTERVAL) {
        has_b = has_b && has_a;
        if (has_b && !shift(call, first, a, args[first + 1].interval, &b)) return false;
    }
    if (!has_a) a = b;
    if (!has_b) b = a;
    *period = (Period){MIN(a, b), MAX(a, b), has_a + has_b};
    return true;
}

static bool overlaps(Call *call, const Datum *args, Datum *out) {
    Period a, b;
    if (!read_period(call, args, 0, &a) || !read_period(call, args, 2, &b)) return false;
    if (!a.known_ends || !b.known_ends) return call_return_null(call);
    bool starts_inside = a.start < b.start ? b.start < a.end : b.start < a.start && a.start < b.end;
    out->i = starts_inside || a.start == b.start;
    return starts_inside || a.known_ends + b.known_ends == 4 || call_return_null(call);
}

static bool is_finite(Call *call, const Datum *args, Datum *out) {
    TypeId type = call->args[0].type.id;
    out->i = type == TYPE_INTERVAL ||
             (type == TYPE_DATE ? date_is_finite(args[0].i) : timestamp_is_finite(args[0].i));
    return true;
}

typedef struct Series {
    int64_t at, stop;
    Interval step;
    const TimeZone *zone;
    bool has_begun;
} Series;

static bool series_start(Call *call, const Datum *args, void *state) {
    *(Series *)state = (Series){args[0].i, args[1].i, args[2].interval, call_zone_of(call, 0)};
    return interval_span(args[2].interval) != 0 ||
           bad_parameter(call, "step size cannot equal zero");
}

static RowStatus series_next(Call *call, void *state, Datum *values, bool *nulls) {
    Series *series = state;
    if (series->has_begun &&
        !timestamp_add(series->at, series->step, series->zone, &series->at, call->err))
        return ROW_FAILED;
    series->has_begun = true;
    if (interval_span(series->step) > 0 ? series->at > series->stop : series->at < series->stop)
        return ROW_DONE;
    values[0].i = series->at;
    nulls[0] = false;
    return ROW_READY;
}

static const Generator series = {sizeof(Series), series_start, series_next};

/* `a`, `b` and `c` are literals in order, and `length` the interval between neighbours. */
#define OVERLAPS_ROW(type, zoned, second, fourth, example)                                         \
    {                                                                                              \
        SIG("overlaps", TYPE_BOOL, type, second, type, fourth),                                    \
            .scalar = overlaps, .takes_nulls = true, .volatility = (zoned),                        \
            DOC("Whether two half-open periods share a moment.", example, "t")                     \
    }
#define OVERLAPS_ROWS(type, zoned, a, b, c, length)                                                \
    OVERLAPS_ROW(type, FUNC_IMMUTABLE, type, type, "(" a ", " c ") OVERLAPS (" b ", " c ")"),      \
        OVERLAPS_ROW(type, zoned, type, TYPE_INTERVAL,                                             \
                     "(" a ", " c ") OVERLAPS (" b ", " length ")"),                               \
        OVERLAPS_ROW(type, zoned, TYPE_INTERVAL, type,                                             \
                     "(" b ", " length ") OVERLAPS (" a ", " c ")"),                               \
        OVERLAPS_ROW(type, zoned, TYPE_INTERVAL, TYPE_INTERVAL,                                    \
                     "(" b ", " length ") OVERLAPS (" b ", " length ")")

static const Func rows[] = {
    {SIG("+", TYPE_DATE, TYPE_DATE, TYPE_INT4), .kernel = date_plus_days_kernel,
     DOC("Adds days to a date.", "date '2024-02-25' + 7", "2024-03-03")},
    {SIG("+", TYPE_DATE, TYPE_INT4, TYPE_DATE), .scalar = days_plus_date,
     DOC("Adds days to a date.", "7 + date '2024-02-25'", "2024-03-03")},
    {SIG("-", TYPE_DATE, TYPE_DATE, TYPE_INT4), .kernel = date_minus_days_kernel,
     DOC("Subtracts days from a date.", "date '2024-03-03' - 7", "2024-02-25")},
    {SIG("-", TYPE_INT4, TYPE_DATE, TYPE_DATE), .kernel = date_minus_date_kernel,
     DOC("Days between two dates.", "date '2024-03-03' - date '2024-02-25'", "7")},
    {SIG("+", TYPE_TIMESTAMP, TYPE_DATE, TYPE_TIME), .scalar = date_plus_time,
     DOC("A date at a time of day.", "date '2024-02-25' + time '08:30'", "2024-02-25 08:30:00")},
    {SIG("+", TYPE_TIMESTAMP, TYPE_TIME, TYPE_DATE), .scalar = time_plus_date,
     DOC("A date at a time of day.", "time '08:30' + date '2024-02-25'", "2024-02-25 08:30:00")},
    {SIG("+", TYPE_TIMESTAMP, TYPE_DATE, TYPE_INTERVAL), .kernel = plus_interval_kernel,
     DOC("Adds an interval to a date.", "date '2024-01-31' + interval '1 month'",
         "2024-02-29 00:00:00")},
    {SIG("+", TYPE_TIMESTAMP, TYPE_INTERVAL, TYPE_DATE), .scalar = interval_plus,
     DOC("Adds an interval to a date.", "interval '1 month' + date '2024-01-31'",
         "2024-02-29 00:00:00")},
    {SIG("-", TYPE_TIMESTAMP, TYPE_DATE, TYPE_INTERVAL), .kernel = minus_interval_kernel,
     DOC("Subtracts an interval from a date.", "date '2024-03-01' - interval '1 hour'",
         "2024-02-29 23:00:00")},
    {SIG("+", TYPE_TIME, TYPE_TIME, TYPE_INTERVAL), .kernel = plus_interval_kernel,
     .never_fails = true,
     DOC("Adds an interval to a time, wrapping at midnight.", "time '23:00' + interval '3 hours'",
         "02:00:00")},
    {SIG("+", TYPE_TIME, TYPE_INTERVAL, TYPE_TIME), .scalar = interval_plus, .never_fails = true,
     DOC("Adds an interval to a time, wrapping at midnight.", "interval '3 hours' + time '23:00'",
         "02:00:00")},
    {SIG("-", TYPE_TIME, TYPE_TIME, TYPE_INTERVAL), .kernel = minus_interval_kernel,
     DOC("Subtracts an interval from a time, wrapping at midnight.",
         "time '01:00' - interval '3 hours'", "22:00:00")},
    {SIG("-", TYPE_INTERVAL, TYPE_TIME, TYPE_TIME), .scalar = time_minus_time, .never_fails = true,
     DOC("The interval between two times.", "time '17:00' - time '08:30'", "08:30:00")},
    {SIG("+", TYPE_TIMESTAMP, TYPE_TIMESTAMP, TYPE_INTERVAL), .kernel = plus_interval_kernel,
     DOC("Adds months, then days, then time.",
         "timestamp '2024-01-31 12:00' + interval '1 month 2 hours'", "2024-02-29 14:00:00")},
    {SIG("+", TYPE_TIMESTAMP, TYPE_INTERVAL, TYPE_TIMESTAMP), .scalar = interval_plus,
     DOC("Adds months, then days, then time.", "interval '1 day' + timestamp '2024-01-31 12:00'",
         "2024-02-01 12:00:00")},
    {SIG("-", TYPE_TIMESTAMP, TYPE_TIMESTAMP, TYPE_INTERVAL), .kernel = minus_interval_kernel,
     DOC("Subtracts months, then days, then time.",
         "timestamp '2024-03-31 12:00' - interval '1 month'", "2024-02-29 12:00:00")},
    {SIG("-", TYPE_INTERVAL, TYPE_TIMESTAMP, TYPE_TIMESTAMP), .kernel = timestamp_minus_kernel,
     DOC("The time between two timestamps, with 24 hours as a day.",
         "timestamp '2024-03-01 12:00' - timestamp '2024-01-01'", "60 days 12:00:00")},
    {SIG("+", TYPE_TIMESTAMPTZ, TYPE_TIMESTAMPTZ, TYPE_INTERVAL), .kernel = plus_interval_kernel,
     .volatility = FUNC_ZONED,
     DOC("Adds months and days on the local calendar, then time.",
         "timestamptz '2024-01-31 12:00Z' + interval '1 month'", "2024-02-29 12:00:00+00")},
    {SIG("+", TYPE_TIMESTAMPTZ, TYPE_INTERVAL, TYPE_TIMESTAMPTZ), .scalar = interval_plus,
     .volatility = FUNC_ZONED,
     DOC("Adds months and days on the local calendar, then time.",
         "interval '1 day' + timestamptz '2024-01-31 12:00Z'", "2024-02-01 12:00:00+00")},
    {SIG("-", TYPE_TIMESTAMPTZ, TYPE_TIMESTAMPTZ, TYPE_INTERVAL), .kernel = minus_interval_kernel,
     .volatility = FUNC_ZONED,
     DOC("Subtracts months and days on the local calendar, then time.",
         "timestamptz '2024-03-01 00:00Z' - interval '5 minutes'", "2024-02-29 23:55:00+00")},
    {SIG("-", TYPE_INTERVAL, TYPE_TIMESTAMPTZ, TYPE_TIMESTAMPTZ), .kernel = timestamp_minus_kernel,
     DOC("The time between two instants, with 24 hours as a day.",
         "timestamptz '2024-03-02 12:00+02' - timestamptz '2024-03-01 00:00Z'", "1 day 10:00:00")},
    {SIG("age", TYPE_INTERVAL, TYPE_TIMESTAMP, TYPE_TIMESTAMP), .scalar = age_between,
     DOC("The difference in years, months, days and time.",
         "age(timestamp '2024-03-10', timestamp '1990-07-21')", "33 years 7 mons 20 days")},
    {SIG("age", TYPE_INTERVAL, TYPE_TIMESTAMPTZ, TYPE_TIMESTAMPTZ), .scalar = age_between,
     .volatility = FUNC_ZONED,
     DOC("The difference in years, months, days and time.",
         "age(timestamptz '2024-03-10', timestamptz '1990-07-21')", "33 years 7 mons 20 days")},
    {SIG("age", TYPE_INTERVAL, TYPE_TIMESTAMP), .scalar = age_today, .volatility = FUNC_STABLE,
     DOC("The age at the start of today.", "age(current_date - interval '1 day')", "1 day")},
    {SIG("age", TYPE_INTERVAL, TYPE_TIMESTAMPTZ), .scalar = age_today, .volatility = FUNC_STABLE,
     DOC("The age at the start of today.", "age(date_trunc('day', now()))", "00:00:00")},
    {SIG("isfinite", TYPE_BOOL, TYPE_DATE), .scalar = is_finite, .never_fails = true,
     DOC("False for an infinite date.", "isfinite(date 'infinity')", "f")},
    {SIG("isfinite", TYPE_BOOL, TYPE_TIMESTAMP), .scalar = is_finite, .never_fails = true,
     DOC("False for an infinite timestamp.", "isfinite(timestamp '2024-03-10')", "t")},
    {SIG("isfinite", TYPE_BOOL, TYPE_TIMESTAMPTZ), .scalar = is_finite, .never_fails = true,
     DOC("False for an infinite timestamp.", "isfinite(timestamptz '-infinity')", "f")},
    {SIG("isfinite", TYPE_BOOL, TYPE_INTERVAL), .scalar = is_finite, .never_fails = true,
     DOC("True: every interval is finite.", "isfinite(interval '1 day')", "t")},
    {SIG("generate_series", TYPE_TIMESTAMP, TYPE_TIMESTAMP, TYPE_TIMESTAMP, TYPE_INTERVAL),
     .kind = FUNC_SET, .generator = &series,
     DOC("Timestamps from a start to a stop, a step apart.",
         "ARRAY(SELECT generate_series(timestamp '2024-01-01', '2024-01-02', '1 day'))",
         "{\"2024-01-01 00:00:00\",\"2024-01-02 00:00:00\"}")},
    {SIG("generate_series", TYPE_TIMESTAMPTZ, TYPE_TIMESTAMPTZ, TYPE_TIMESTAMPTZ, TYPE_INTERVAL),
     .kind = FUNC_SET, .generator = &series, .volatility = FUNC_ZONED,
     DOC("Timestamps from a start to a stop, a step apart.",
         "ARRAY(SELECT generate_series(timestamptz '2024-01-01', '2024-01-02', '1 day'))",
         "{\"2024-01-01 00:00:00+00\",\"2024-01-02 00:00:00+00\"}")},
    OVERLAPS_ROWS(TYPE_TIME, FUNC_IMMUTABLE, "time '08:00'", "time '09:00'", "time '10:00'",
                  "interval '1 hour'"),
    OVERLAPS_ROWS(TYPE_TIMESTAMP, FUNC_IMMUTABLE, "timestamp '2024-01-01'",
                  "timestamp '2024-01-02'", "timestamp '2024-01-03'", "interval '1 day'"),
    OVERLAPS_ROWS(TYPE_TIMESTAMPTZ, FUNC_ZONED, "timestamptz '2024-01-01'",
                  "timestamptz '2024-01-02'", "timestamptz '2024-01-03'", "interval '1 day'"),
};

FUNC_TABLE(datetime_arithmetic_funcs, rows);
