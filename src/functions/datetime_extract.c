/* functions/datetime_extract.c: extract, which gives a numeric, and date_part, a float8. */
#include "functions/datetime.h"
#include "functions/tables.h"
#include "values/numeric.h"

#include <math.h>

static bool wants_float(const Call *call) { return call->out.type.id == TYPE_FLOAT8; }

static bool give_whole(Call *call, int64_t value, Datum *out) {
    if (wants_float(call))
        out->f = (double)value;
    else
        out->numeric = numeric_from_int64(value);
    return true;
}

/* The float is given apart because its rounding depends on the order of operations. */
static bool give_fraction(Call *call, Int128 coefficient, int scale, double approximate,
                          Datum *out) {
    if (wants_float(call))
        out->f = approximate;
    else
        out->numeric = numeric_small(coefficient, scale);
    return true;
}

static bool is_clock_unit(TimeUnit unit) { return unit >= UNIT_MICROSECOND && unit <= UNIT_HOUR; }
static bool is_zone_unit(TimeUnit unit) {
    return unit >= UNIT_TIMEZONE && unit <= UNIT_TIMEZONE_MINUTE;
}

static bool give_clock_field(Call *call, TimeUnit unit, int64_t time, Datum *out) {
    int64_t micros = time % US_PER_MINUTE, whole = micros / US_PER_SECOND;
    double seconds = (double)whole, rest = (double)(micros % US_PER_SECOND);
    switch (unit) {
    case UNIT_MICROSECOND: return give_whole(call, micros, out);
    case UNIT_MILLISECOND: return give_fraction(call, micros, 3, seconds * 1e3 + rest / 1e3, out);
    case UNIT_SECOND: return give_fraction(call, micros, 6, seconds + rest / 1e6, out);
    case UNIT_MINUTE: return give_whole(call, time / US_PER_MINUTE % 60, out);
    default: return give_whole(call, time / US_PER_HOUR, out);
    }
}

/* Years, centuries and millennia are counted from 1 in both directions. */
static int64_t ordinal(int year, int years) {
    int64_t index = floor_div(year - 1, years);
    return index + (index >= 0);
}

static int64_t calendar_field(TimeUnit unit, int64_t date) {
    Civil civil = civil_from_date(date);
    switch (unit) {
    case UNIT_DAY: return civil.day;
    case UNIT_WEEK: return iso_week_from_date(date).week;
    case UNIT_MONTH: return civil.month;
    case UNIT_QUARTER: return (civil.month + 2) / 3;
    case UNIT_YEAR: return ordinal(civil.year, 1);
    case UNIT_DECADE: return floor_div(civil.year, 10);
    case UNIT_CENTURY: return ordinal(civil.year, 100);
    case UNIT_MILLENNIUM: return ordinal(civil.year, 1000);
    case UNIT_DOW: return date_weekday(date);
    case UNIT_DOY: return date - date_from_civil(civil.year, 1, 0);
    case UNIT_ISODOW: return iso_week_from_date(date).day;
    case UNIT_ISOYEAR: return ordinal(iso_week_from_date(date).year, 1);
    case UNIT_JULIAN: return date + EPOCH_JULIAN_DAYS;
    default: return date * SECONDS_PER_DAY + EPOCH_UNIX_SECONDS;
    }
}

/* A field that only grows is infinite too; one that cycles has no value. */
static bool give_infinite(Call *call, TimeUnit unit, int64_t sign, Datum *out) {
    bool grows = (unit >= UNIT_YEAR && unit <= UNIT_MILLENNIUM) || unit == UNIT_EPOCH ||
                 unit == UNIT_ISOYEAR || unit == UNIT_JULIAN;
    if (!grows) return call_return_null(call);
    if (wants_float(call))
        out->f = sign < 0 ? -INFINITY : INFINITY;
    else
        out->numeric = numeric_infinity(sign < 0 ? -1 : 1);
    return true;
}

static bool give_julian(Call *call, int64_t local, Datum *out) {
    int64_t day = floor_div(local, US_PER_DAY) + EPOCH_JULIAN_DAYS,
            time = floor_mod(local, US_PER_DAY);
    if (wants_float(call)) {
        int64_t seconds = time / US_PER_SECOND;
        out->f = (double)day +
                 ((double)seconds + (double)(time % US_PER_SECOND) / 1e6) / SECONDS_PER_DAY;
        return true;
    }
    Numeric fraction;
    return numeric_divide(numeric_from_int64(time), numeric_from_int64(US_PER_DAY), call->arena,
                          &fraction, call->err) &&
           numeric_add(numeric_from_int64(day), fraction, call->arena, &out->numeric, call->err);
}

static bool give_timestamp_field(Call *call, Bytes name, TypeId type, int64_t at, Datum *out) {
    TimeUnit unit = call_unit(call, name);
    if (!unit) return unit_error(call, name, false, type);
    if (!timestamp_is_finite(at)) return give_infinite(call, unit, at, out);
    if (unit == UNIT_EPOCH) {
        Int128 micros = (Int128)at + EPOCH_UNIX_US;
        return give_fraction(call, micros, 6, (double)micros / 1e6, out);
    }
    int64_t local = timestamp_to_local(at, call_zone_of(call, 1));
    if (is_clock_unit(unit)) return give_clock_field(call, unit, floor_mod(local, US_PER_DAY), out);
    if (unit == UNIT_JULIAN) return give_julian(call, local, out);
    if (!is_zone_unit(unit))
        return give_whole(call, calendar_field(unit, floor_div(local, US_PER_DAY)), out);
    if (type != TYPE_TIMESTAMPTZ) return unit_error(call, name, true, type);
    int64_t offset = (local - at) / US_PER_SECOND;
    return give_whole(call,
                      unit == UNIT_TIMEZONE        ? offset
                      : unit == UNIT_TIMEZONE_HOUR ? offset / 3600
                                                   : offset / 60 % 60,
                      out);
}

static bool of_timestamp(Call *call, const Datum *args, Datum *out) {
    return give_timestamp_field(call, args[0].bytes, call->args[1].type.id, args[1].i, out);
}

static bool of_midnight(Call *call, const Datum *args, Datum *out) {
    int64_t at;
    return date_to_timestamp(args[1].i, NULL, &at, call->err) &&
           give_timestamp_field(call, args[0].bytes, TYPE_TIMESTAMP, at, out);
}

static bool of_date(Call *call, const Datum *args, Datum *out) {
    TimeUnit unit = call_unit(call, args[0].bytes);
    if (!unit || is_clock_unit(unit) || is_zone_unit(unit))
        return unit_error(call, args[0].bytes, unit != UNIT_NONE, TYPE_DATE);
    if (!date_is_finite(args[1].i)) return give_infinite(call, unit, args[1].i, out);
    return give_whole(call, calendar_field(unit, args[1].i), out);
}

static bool of_time(Call *call, const Datum *args, Datum *out) {
    TimeUnit unit = call_unit(call, args[0].bytes);
    if (is_clock_unit(unit)) return give_clock_field(call, unit, args[1].i, out);
    if (unit == UNIT_EPOCH) return give_fraction(call, args[1].i, 6, (double)args[1].i / 1e6, out);
    return unit_error(call, args[0].bytes, unit != UNIT_NONE, TYPE_TIME);
}

/* Here a year has 365.25 days, and the months left over have 30. */
static bool give_interval_epoch(Call *call, Interval interval, Datum *out) {
    int64_t years = interval.months / 12 * (1461 * SECONDS_PER_DAY / 4);
    int64_t months = interval.months % 12 * (30 * SECONDS_PER_DAY),
            days = interval.days * SECONDS_PER_DAY;
    return give_fraction(
        call, (Int128)(years + months + days) * US_PER_SECOND + interval.micros, 6,
        (double)interval.micros / 1e6 + (double)years + (double)months + (double)days, out);
}

static bool of_interval(Call *call, const Datum *args, Datum *out) {
    TimeUnit unit = call_unit(call, args[0].bytes);
    Interval interval = args[1].interval;
    if (is_clock_unit(unit)) return give_clock_field(call, unit, interval.micros, out);
    switch (unit) {
    case UNIT_DAY: return give_whole(call, interval.days, out);
    case UNIT_MONTH: return give_whole(call, interval.months % 12, out);
    case UNIT_QUARTER: return give_whole(call, interval.months % 12 / 3 + 1, out);
    case UNIT_YEAR: return give_whole(call, interval.months / 12, out);
    case UNIT_DECADE: return give_whole(call, interval.months / 120, out);
    case UNIT_CENTURY: return give_whole(call, interval.months / 1200, out);
    case UNIT_MILLENNIUM: return give_whole(call, interval.months / 12000, out);
    case UNIT_EPOCH: return give_interval_epoch(call, interval, out);
    default: return unit_error(call, args[0].bytes, unit != UNIT_NONE, TYPE_INTERVAL);
    }
}

static const Func rows[] = {
    {SIG("extract", TYPE_NUMERIC, TYPE_TEXT, TYPE_DATE), .scalar = of_date,
     DOC("One field of a date.", "extract(doy FROM date '2024-03-01')", "61")},
    {SIG("extract", TYPE_NUMERIC, TYPE_TEXT, TYPE_TIME), .scalar = of_time,
     DOC("One field of a time.", "extract(second FROM time '08:30:01.5')", "1.500000")},
    {SIG("extract", TYPE_NUMERIC, TYPE_TEXT, TYPE_TIMESTAMP), .scalar = of_timestamp,
     DOC("One field of a timestamp.", "extract(hour FROM timestamp '2024-03-01 08:30')", "8")},
    {SIG("extract", TYPE_NUMERIC, TYPE_TEXT, TYPE_TIMESTAMPTZ), .scalar = of_timestamp,
     .volatility = FUNC_ZONED,
     DOC("One field of an instant, in the current time zone.",
         "extract(epoch FROM timestamptz '2024-03-01 08:30Z')", "1709281800.000000")},
    {SIG("extract", TYPE_NUMERIC, TYPE_TEXT, TYPE_INTERVAL), .scalar = of_interval,
     DOC("One field of an interval.", "extract(month FROM interval '27 months')", "3")},
    {SIG("date_part", TYPE_FLOAT8, TYPE_TEXT, TYPE_DATE), .scalar = of_midnight,
     DOC("One field of a date, as a float.", "date_part('isodow', date '2024-03-03')", "7")},
    {SIG("date_part", TYPE_FLOAT8, TYPE_TEXT, TYPE_TIME), .scalar = of_time,
     DOC("One field of a time, as a float.", "date_part('second', time '08:30:01.5')", "1.5")},
    {SIG("date_part", TYPE_FLOAT8, TYPE_TEXT, TYPE_TIMESTAMP), .scalar = of_timestamp,
     DOC("One field of a timestamp, as a float.", "date_part('week', timestamp '2021-01-01')",
         "53")},
    {SIG("date_part", TYPE_FLOAT8, TYPE_TEXT, TYPE_TIMESTAMPTZ), .scalar = of_timestamp,
     .volatility = FUNC_ZONED,
     DOC("One field of an instant, in the current time zone, as a float.",
         "date_part('hour', timestamptz '2024-03-01 08:30+02')", "6")},
    {SIG("date_part", TYPE_FLOAT8, TYPE_TEXT, TYPE_INTERVAL), .scalar = of_interval,
     DOC("One field of an interval, as a float.", "date_part('epoch', interval '1 day 1 minute')",
         "86460")},
};

FUNC_TABLE(datetime_extract_funcs, rows);
