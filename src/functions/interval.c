/* functions/interval.c: arithmetic on intervals, and building and tidying them. */
#include "functions/datetime.h"
#include "functions/tables.h"
#include "values/decimal.h"

#include <math.h>

#define US_PER_MONTH (30 * US_PER_DAY)

bool interval_make(Int128 months, Int128 days, Int128 micros, Interval *out, Error *err) {
    *out = (Interval){(int64_t)micros, (int32_t)days, (int32_t)months};
    return (out->micros == micros && out->days == days && out->months == months) ||
           interval_range_error(err);
}

bool interval_negate(Interval interval, Interval *out, Error *err) {
    return interval_make(-(Int128)interval.months, -(Int128)interval.days, -(Int128)interval.micros,
                         out, err);
}

static double round_to_millionths(double value) { return rint(value * 1e6) / 1e6; }

/* Fractions of months become days, and fractions of days become time. Nothing carries upwards,
 * except whole days that the two fractions make together. */
static bool from_fractions(double months, double days, double micros, Interval *out, Error *err) {
    if (!(fabs(months) < 0x1p32 && fabs(days) < 0x1p32)) return interval_range_error(err);
    double month_days = round_to_millionths((months - trunc(months)) * 30);
    double seconds = round_to_millionths((days - trunc(days) + month_days - trunc(month_days)) *
                                         SECONDS_PER_DAY);
    double carried = trunc(seconds / SECONDS_PER_DAY);
    micros = rint(micros + (seconds - carried * SECONDS_PER_DAY) * US_PER_SECOND);
    if (!(fabs(micros) < 0x1p64)) return interval_range_error(err);
    return interval_make((int64_t)months, (int64_t)(trunc(days) + trunc(month_days) + carried),
                         (Int128)micros, out, err);
}

bool interval_divide(Interval interval, double divisor, Interval *out, Error *err) {
    if (divisor == 0) return division_by_zero_error(err);
    return from_fractions(interval.months / divisor, interval.days / divisor,
                          (double)interval.micros / divisor, out, err);
}

bool interval_multiply(Interval interval, double factor, Interval *out, Error *err) {
    return from_fractions(interval.months * factor, interval.days * factor,
                          (double)interval.micros * factor, out, err);
}

static bool multiply(Call *call, const Datum *args, Datum *out) {
    return interval_multiply(args[0].interval, args[1].f, &out->interval, call->err);
}

static bool multiply_commuted(Call *call, const Datum *args, Datum *out) {
    return multiply(call, (Datum[]){args[1], args[0]}, out);
}

static bool divide(Call *call, const Datum *args, Datum *out) {
    return interval_divide(args[0].interval, args[1].f, &out->interval, call->err);
}

static bool combine(Call *call, Interval a, Int128 sign, Interval b, Datum *out) {
    return interval_make(a.months + sign * b.months, a.days + sign * b.days,
                         a.micros + sign * b.micros, &out->interval, call->err);
}

static bool add(Call *call, const Datum *args, Datum *out) {
    return combine(call, args[0].interval, 1, args[1].interval, out);
}
static bool subtract(Call *call, const Datum *args, Datum *out) {
    return combine(call, args[0].interval, -1, args[1].interval, out);
}
static bool negate(Call *call, const Datum *args, Datum *out) {
    return interval_negate(args[0].interval, &out->interval, call->err);
}

static bool justify_days(Call *call, const Datum *args, Datum *out) {
    Interval a = args[0].interval;
    int64_t days = (int64_t)a.months * 30 + a.days;
    return interval_make(days / 30, days % 30, a.micros, &out->interval, call->err);
}

static bool justify_hours(Call *call, const Datum *args, Datum *out) {
    Interval a = args[0].interval;
    Int128 micros = (Int128)a.days * US_PER_DAY + a.micros;
    return interval_make(a.months, micros / US_PER_DAY, micros % US_PER_DAY, &out->interval,
                         call->err);
}

static bool justify_interval(Call *call, const Datum *args, Datum *out) {
    Int128 span = interval_span(args[0].interval);
    return interval_make(span / US_PER_MONTH, span % US_PER_MONTH / US_PER_DAY, span % US_PER_DAY,
                         &out->interval, call->err);
}

static bool make_interval(Call *call, const Datum *args, Datum *out) {
    double micros = rint(args[6].f * US_PER_SECOND);
    if (!(fabs(micros) < 0x1p64)) return interval_range_error(call->err);
    return interval_make(args[0].i * 12 + args[1].i, args[2].i * 7 + args[3].i,
                         (Int128)(args[4].i * 60 + args[5].i) * US_PER_MINUTE + (Int128)micros,
                         &out->interval, call->err);
}

static const Func rows[] = {
    {SIG("+", TYPE_INTERVAL, TYPE_INTERVAL, TYPE_INTERVAL), .scalar = add,
     DOC("Adds intervals, field by field.", "interval '1 day' + interval '30 hours'",
         "1 day 30:00:00")},
    {SIG("-", TYPE_INTERVAL, TYPE_INTERVAL, TYPE_INTERVAL), .scalar = subtract,
     DOC("Subtracts intervals, field by field.", "interval '1 day' - interval '2 hours'",
         "1 day -02:00:00")},
    {SIG("-", TYPE_INTERVAL, TYPE_INTERVAL), .scalar = negate,
     DOC("Negates an interval.", "- interval '1 day 2 hours'", "-1 days -02:00:00")},
    {SIG("*", TYPE_INTERVAL, TYPE_INTERVAL, TYPE_FLOAT8), .scalar = multiply,
     DOC("Scales an interval; fractions spill into smaller fields.",
         "interval '1 month' * 1.25::float8", "1 mon 7 days 12:00:00")},
    {SIG("*", TYPE_INTERVAL, TYPE_FLOAT8, TYPE_INTERVAL), .scalar = multiply_commuted,
     DOC("Scales an interval; fractions spill into smaller fields.",
         "90::float8 * interval '1 second'", "00:01:30")},
    {SIG("/", TYPE_INTERVAL, TYPE_INTERVAL, TYPE_FLOAT8), .scalar = divide,
     DOC("Divides an interval; fractions spill into smaller fields.",
         "interval '1 day' / 5::float8", "04:48:00")},
    {SIG("justify_days", TYPE_INTERVAL, TYPE_INTERVAL), .scalar = justify_days,
     DOC("Turns each 30 days into a month.", "justify_days(interval '70 days')", "2 mons 10 days")},
    {SIG("justify_hours", TYPE_INTERVAL, TYPE_INTERVAL), .scalar = justify_hours,
     DOC("Turns each 24 hours into a day.", "justify_hours(interval '50 hours')",
         "2 days 02:00:00")},
    {SIG("justify_interval", TYPE_INTERVAL, TYPE_INTERVAL), .scalar = justify_interval,
     DOC("Justifies days and hours, and gives all fields one sign.",
         "justify_interval(interval '2 months -3 hours')", "1 mon 29 days 21:00:00")},
    {SIG("make_interval", TYPE_INTERVAL, TYPE_INT4, TYPE_INT4, TYPE_INT4, TYPE_INT4, TYPE_INT4,
         TYPE_INT4, TYPE_FLOAT8),
     .scalar = make_interval, .arg_names = "years,months,weeks,days,hours,mins,secs",
     .defaults = "0,0,0,0,0,0,0",
     DOC("An interval from its fields.", "make_interval(weeks => 2, mins => 5)",
         "14 days 00:05:00")},
};

FUNC_TABLE(interval_funcs, rows);
