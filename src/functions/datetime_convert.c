/* functions/datetime_convert.c: casts among dates and times, AT TIME ZONE, and constructors. */
#include "functions/cast.h"
#include "functions/datetime.h"
#include "functions/tables.h"
#include "values/datetime_input.h"

#include <ctype.h>
#include <math.h>

bool date_to_timestamp(int64_t date, const TimeZone *zone, int64_t *out, Error *err) {
    if (!date_is_finite(date)) {
        *out = date < 0 ? TIMESTAMP_MINUS_INFINITY : TIMESTAMP_INFINITY;
        return true;
    }
    if (date < TIMESTAMP_END / US_PER_DAY) {
        *out = timestamp_from_local(date * US_PER_DAY, zone);
        if (timestamp_in_range(*out)) return true;
    }
    return error_set(err, SQLSTATE_DATETIME_FIELD_OVERFLOW, "date out of range for timestamp");
}

static const TimeZone *result_zone(const Call *call) {
    return call->out.type.id == TYPE_TIMESTAMPTZ ? call->env->style.zone : NULL;
}

static bool from_date(Call *call, const Datum *args, Datum *out) {
    return date_to_timestamp(args[0].i, result_zone(call), &out->i, call->err);
}

static bool date_part_of(Call *call, const Datum *args, Datum *out) {
    if (!timestamp_is_finite(args[0].i)) {
        out->i = args[0].i < 0 ? DATE_MINUS_INFINITY : DATE_INFINITY;
        return true;
    }
    out->i = floor_div(timestamp_to_local(args[0].i, call_zone_of(call, 0)), US_PER_DAY);
    return date_in_range(out->i) || date_range_error(call->err);
}

static bool time_part_of(Call *call, const Datum *args, Datum *out) {
    if (!timestamp_is_finite(args[0].i)) return call_return_null(call);
    out->i = floor_mod(timestamp_to_local(args[0].i, call_zone_of(call, 0)), US_PER_DAY);
    return true;
}

/* To a timestamptz from a timestamp, or the other way. */
static bool cross_zone(Call *call, int64_t at, const TimeZone *zone, Datum *out) {
    out->i = at;
    if (!timestamp_is_finite(at)) return true;
    out->i = call->out.type.id == TYPE_TIMESTAMPTZ ? timestamp_from_local(at, zone)
                                                   : timestamp_to_local(at, zone);
    return timestamp_in_range(out->i) || timestamp_range_error(call->err);
}

static bool at_session_zone(Call *call, const Datum *args, Datum *out) {
    return cross_zone(call, args[0].i, call->env->style.zone, out);
}

static bool time_to_interval(Call *call, const Datum *args, Datum *out) {
    out->interval = (Interval){.micros = args[0].i};
    return true;
}

static bool interval_to_time(Call *call, const Datum *args, Datum *out) {
    out->i = floor_mod(args[0].interval.micros, US_PER_DAY);
    return true;
}

KERNEL(from_date, 1)
KERNEL(date_part_of, 1)

static const Cast casts[] = {
    {TYPE_DATE, TYPE_TIMESTAMP, CAST_IMPLICIT, .kernel = from_date_kernel},
    {TYPE_DATE, TYPE_TIMESTAMPTZ, CAST_IMPLICIT, .kernel = from_date_kernel,
     .volatility = FUNC_ZONED},
    {TYPE_TIME, TYPE_INTERVAL, CAST_IMPLICIT, time_to_interval, .never_fails = true},
    {TYPE_TIMESTAMP, TYPE_DATE, CAST_ASSIGNMENT, .kernel = date_part_of_kernel,
     .never_fails = true},
    {TYPE_TIMESTAMP, TYPE_TIME, CAST_ASSIGNMENT, time_part_of, .never_fails = true},
    {TYPE_TIMESTAMP, TYPE_TIMESTAMPTZ, CAST_IMPLICIT, at_session_zone, .volatility = FUNC_ZONED},
    {TYPE_TIMESTAMPTZ, TYPE_DATE, CAST_ASSIGNMENT, .kernel = date_part_of_kernel,
     .volatility = FUNC_ZONED},
    {TYPE_TIMESTAMPTZ, TYPE_TIME, CAST_ASSIGNMENT, time_part_of, .volatility = FUNC_ZONED,
     .never_fails = true},
    {TYPE_TIMESTAMPTZ, TYPE_TIMESTAMP, CAST_ASSIGNMENT, at_session_zone, .volatility = FUNC_ZONED},
    {TYPE_INTERVAL, TYPE_TIME, CAST_ASSIGNMENT, interval_to_time, .never_fails = true},
};

CAST_TABLE(datetime_casts, casts);

static bool at_named_zone(Call *call, const Datum *args, Datum *out) {
    const TimeZone *zone = NULL;
    if (timestamp_is_finite(args[1].i) && !(zone = call_zone(call, args[0].bytes))) return false;
    return cross_zone(call, args[1].i, zone, out);
}

static bool at_offset(Call *call, const Datum *args, Datum *out) {
    Interval offset = args[0].interval;
    if (timestamp_is_finite(args[1].i) && (offset.months || offset.days)) {
        Buf text = {.arena = call->arena};
        datum_print(type_of(TYPE_INTERVAL), args[0], &call->env->style, &text);
        return bad_parameter(call, "interval time zone \"%s\" must not include months or days",
                             buf_cstr(&text));
    }
    offset.micros -= offset.micros % US_PER_SECOND;
    if (call->out.type.id == TYPE_TIMESTAMPTZ) offset.micros = -offset.micros;
    return timestamp_add(args[1].i, offset, NULL, &out->i, call->err);
}

/* A negative year is BC. */
static bool read_date_fields(Call *call, const Datum *args, Civil *civil) {
    int year = (int)args[0].i, month = (int)args[1].i, day = (int)args[2].i;
    *civil = (Civil){year + (year < 0), month, day};
    if (year && month >= 1 && month <= 12 && day >= 1 && day <= days_in_month(civil->year, month))
        return true;
    return error_set(call->err, SQLSTATE_DATETIME_FIELD_OVERFLOW,
                     "date field value out of range: %d-%02d-%02d", year, month, day);
}

static bool make_date(Call *call, const Datum *args, Datum *out) {
    Civil civil;
    if (!read_date_fields(call, args, &civil)) return false;
    out->i = date_from_civil(civil.year, civil.month, civil.day);
    return date_in_range(out->i) || date_range_error(call->err);
}

static bool make_time(Call *call, const Datum *args, Datum *out) {
    int hour = (int)args[0].i, minute = (int)args[1].i;
    double micros = rint(args[2].f * US_PER_SECOND);
    if (hour >= 0 && hour <= 24 && minute >= 0 && minute < 60 && micros >= 0 &&
        micros <= US_PER_MINUTE) {
        out->i = hour * US_PER_HOUR + minute * US_PER_MINUTE + (int64_t)micros;
        if (out->i <= US_PER_DAY) return true;
    }
    return error_set(call->err, SQLSTATE_DATETIME_FIELD_OVERFLOW,
                     "time field value out of range: %d:%02d:%02g", hour, minute, args[2].f);
}

static bool make_in_zone(Call *call, const Datum *args, const TimeZone *zone, int32_t offset,
                         Datum *out) {
    Civil civil;
    if (!read_date_fields(call, args, &civil) || !make_time(call, args + 3, out)) return false;
    civil.time = out->i - offset * US_PER_SECOND;
    return timestamp_from_civil(civil, zone, &out->i) || timestamp_range_error(call->err);
}

static bool make_timestamp(Call *call, const Datum *args, Datum *out) {
    return make_in_zone(call, args, result_zone(call), 0, out);
}

/* Unlike AT TIME ZONE, this reads `+02` as ISO 8601 does: east. */
static bool make_timestamp_at(Call *call, const Datum *args, Datum *out) {
    if (!make_in_zone(call, args, NULL, 0, out)) return false; /* Bad fields are reported first. */
    char *name = arena_str(call->arena, args[6].bytes);
    int32_t offset;
    InputStatus status = utc_offset_parse(name, &offset);
    if (status == INPUT_OK) return make_in_zone(call, args, NULL, offset, out);
    if (status == INPUT_OFFSET_RANGE || isdigit((unsigned char)*name)) {
        error_fill(call->err, SQLSTATE_INVALID_PARAMETER_VALUE, "invalid numeric time zone \"%s\"",
                   name);
        error_hint(call->err, "Write a sign and an offset below 16 hours, as in \"+05:30\".");
        return false;
    }
    const TimeZone *zone = call_zone(call, args[6].bytes);
    return zone && make_in_zone(call, args, zone, 0, out);
}

static bool from_epoch(Call *call, const Datum *args, Datum *out) {
    double micros = rint((args[0].f - EPOCH_UNIX_SECONDS) * US_PER_SECOND);
    if (isnan(micros))
        return error_set(call->err, SQLSTATE_DATETIME_FIELD_OVERFLOW, "timestamp cannot be NaN");
    if (isinf(args[0].f)) {
        out->i = micros < 0 ? TIMESTAMP_MINUS_INFINITY : TIMESTAMP_INFINITY;
        return true;
    }
    if (micros < (double)TIMESTAMP_MIN || micros >= (double)TIMESTAMP_END)
        return error_set(call->err, SQLSTATE_DATETIME_FIELD_OVERFLOW,
                         "timestamp out of range: \"%g\"", args[0].f);
    out->i = (int64_t)micros;
    return true;
}

#define TIMESTAMP_FIELDS TYPE_INT4, TYPE_INT4, TYPE_INT4, TYPE_INT4, TYPE_INT4, TYPE_FLOAT8

static const Func rows[] = {
    {SIG("timezone", TYPE_TIMESTAMP, TYPE_TEXT, TYPE_TIMESTAMPTZ), .scalar = at_named_zone,
     DOC("What clocks in a zone show at an instant.",
         "timestamptz '2024-07-01 12:00Z' AT TIME ZONE 'Europe/Paris'", "2024-07-01 14:00:00")},
    {SIG("timezone", TYPE_TIMESTAMPTZ, TYPE_TEXT, TYPE_TIMESTAMP), .scalar = at_named_zone,
     DOC("The instant at which clocks in a zone show a timestamp.",
         "timestamp '2024-07-01 12:00' AT TIME ZONE 'Europe/Paris'", "2024-07-01 10:00:00+00")},
    {SIG("timezone", TYPE_TIMESTAMP, TYPE_INTERVAL, TYPE_TIMESTAMPTZ), .scalar = at_offset,
     DOC("What clocks at an offset east of UTC show at an instant.",
         "timestamptz '2024-07-01 12:00Z' AT TIME ZONE interval '05:30'", "2024-07-01 17:30:00")},
    {SIG("timezone", TYPE_TIMESTAMPTZ, TYPE_INTERVAL, TYPE_TIMESTAMP), .scalar = at_offset,
     DOC("The instant at which clocks at an offset east of UTC show a timestamp.",
         "timestamp '2024-07-01 12:00' AT TIME ZONE interval '05:30'", "2024-07-01 06:30:00+00")},
    {SIG("make_date", TYPE_DATE, TYPE_INT4, TYPE_INT4, TYPE_INT4), .scalar = make_date,
     .arg_names = "year,month,day",
     DOC("A date from its fields. A negative year is BC.", "make_date(2024, 2, 29)", "2024-02-29")},
    {SIG("make_time", TYPE_TIME, TYPE_INT4, TYPE_INT4, TYPE_FLOAT8), .scalar = make_time,
     .arg_names = "hour,min,sec",
     DOC("A time from its fields.", "make_time(8, 30, 1.5)", "08:30:01.5")},
    {SIG("make_timestamp", TYPE_TIMESTAMP, TIMESTAMP_FIELDS), .scalar = make_timestamp,
     .arg_names = "year,month,mday,hour,min,sec",
     DOC("A timestamp from its fields.", "make_timestamp(2024, 2, 29, 8, 30, 1.5)",
         "2024-02-29 08:30:01.5")},
    {SIG("make_timestamptz", TYPE_TIMESTAMPTZ, TIMESTAMP_FIELDS), .scalar = make_timestamp,
     .volatility = FUNC_ZONED, .arg_names = "year,month,mday,hour,min,sec",
     DOC("An instant from its fields in the current time zone.",
         "make_timestamptz(2024, 2, 29, 8, 30, 0)", "2024-02-29 08:30:00+00")},
    {SIG("make_timestamptz", TYPE_TIMESTAMPTZ, TIMESTAMP_FIELDS, TYPE_TEXT),
     .scalar = make_timestamp_at, .arg_names = "year,month,mday,hour,min,sec,timezone",
     DOC("An instant from its fields in a time zone.",
         "make_timestamptz(2024, 2, 29, 8, 30, 0, 'Asia/Tokyo')", "2024-02-28 23:30:00+00")},
    {SIG("to_timestamp", TYPE_TIMESTAMPTZ, TYPE_FLOAT8), .scalar = from_epoch,
     DOC("The instant that many seconds after the start of 1970 in UTC.",
         "to_timestamp(1700000000.5)", "2023-11-14 22:13:20.5+00")},
};

FUNC_TABLE(datetime_convert_funcs, rows);
