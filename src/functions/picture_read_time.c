/* functions/picture_read_time.c: to_date and to_timestamp. */
#include "functions/datetime.h"
#include "functions/picture.h"
#include "functions/tables.h"
#include "values/numeric.h"

#include <ctype.h>
#include <strings.h>

typedef struct Reading {
    Bytes input;
    const char *at;
    Error *err;
    const PictureItem *item, *end;
    bool is_fixed;    /* After FX, blanks and separators count exactly. */
    int spare_blanks; /* Skipped ahead of the template, which may yet account for them. */
    int calendar;
    int64_t fields[DATE_FIELD_COUNT]; /* Zero also stands for "not given". */
    int year_digits, precision, offset_sign;
    bool is_12_hour;
} Reading;

#define malformed(r, ...) error_set((r)->err, SQLSTATE_INVALID_DATETIME_FORMAT, __VA_ARGS__)

static bool invalid_value(Reading *r, size_t len) {
    const char *end = picture_skip(r->at, (int)len);
    return malformed(r, "invalid value \"%.*s\" for \"%s\"", (int)(end - r->at), r->at,
                     r->item->pattern->name);
}

static bool store(Reading *r, DateField field, int64_t value) {
    if (r->fields[field] && r->fields[field] != value)
        return malformed(r, "conflicting values for \"%s\" field in formatting string",
                         r->item->pattern->name);
    r->fields[field] = value;
    return true;
}

/* Only then does a number have to keep to its width. */
static bool digits_follow(const Reading *r) {
    const PictureItem *next = r->item + 1;
    if (r->item->fill_mode || r->item->is_ordinal || next == r->end) return false;
    if (!next->pattern) return isdigit(next->text.ptr[0]);
    return next->pattern->field >= DATE_FIELD_OFFSET_MINUTE;
}

static bool read_integer(Reading *r, int64_t *value) {
    size_t width = (size_t)r->item->pattern->width;
    char field[8] = {0}, *end;
    while (isspace((unsigned char)*r->at)) r->at++;
    const char *digits = r->at;
    if (digits_follow(r)) {
        if (strnlen(r->at, width) < width)
            return malformed(r, "source string too short for \"%s\" formatting field",
                             r->item->pattern->name);
        digits = memcpy(field, r->at, width);
    }
    *value = strtoll(digits, &end, 10);
    if (end == digits || (digits == field && *end)) return invalid_value(r, width);
    r->at += end - digits;
    return *value == (int32_t)*value ||
           error_set(r->err, SQLSTATE_DATETIME_FIELD_OVERFLOW,
                     "value for \"%s\" in source string is out of range", r->item->pattern->name);
}

/* Stores `base` plus the index of the longest name that the input starts with. */
static bool read_name(Reading *r, const char *const *names, int count, DateField field, int base) {
    size_t best_len = 0;
    int best = 0;
    for (int i = 0; i < count; i++) {
        size_t len = strnlen(names[i], (size_t)r->item->pattern->width);
        if (len <= best_len || strncasecmp(r->at, names[i], len) != 0) continue;
        best_len = len;
        best = i;
    }
    if (!best_len) return invalid_value(r, strcspn(r->at, " "));
    r->at += best_len;
    return store(r, field, base + best);
}

static bool read_comma_year(Reading *r) {
    char *end, rest[4] = {0};
    int64_t thousands = strtoll(r->at, &end, 10);
    if (end == r->at || *end != ',' || !isdigit((unsigned char)end[1]) ||
        thousands != (int32_t)thousands)
        return invalid_value(r, 5);
    size_t len = MIN(strspn(end + 1, "0123456789"), 3);
    r->at = end + 1 + len;
    r->year_digits = 4;
    return store(r, DATE_FIELD_YEAR,
                 thousands * 1000 + strtol(memcpy(rest, end + 1, len), NULL, 10));
}

/* The year nearest to 2020 that ends with these digits. */
static int64_t complete_year(int64_t year) {
    if (year < 100) return year + (year < 70 ? 2000 : 1900);
    return year + (year < 520 ? 2000 : 1000);
}

static bool read_number(Reading *r) {
    const Pattern *pattern = r->item->pattern;
    const char *start = r->at;
    DateField field = pattern->field;
    int64_t value;
    if (!read_integer(r, &value)) return false;
    int digits = (int)(r->at - start);
    switch (field) {
    case DATE_FIELD_QUARTER: return true;
    case DATE_FIELD_YEAR:
        r->year_digits = pattern->width;
        if (pattern->width < 4 && digits < 4) value = complete_year(value);
        break;
    case DATE_FIELD_WEEKDAY:
        if (pattern->calendar == CALENDAR_ISO) value = value >= 7 ? 1 : value + 1;
        break;
    case DATE_FIELD_HOUR12:
        r->is_12_hour = true;
        field = DATE_FIELD_HOUR24;
        break;
    case DATE_FIELD_MILLISECOND:
    case DATE_FIELD_MICROSECOND:
        value *= (int64_t)powers_of_ten[MAX(pattern->width - digits, 0)];
        break;
    case DATE_FIELD_FRACTION:
        r->precision = pattern->width;
        value *= (int64_t)powers_of_ten[MAX(6 - digits, 0)];
        field = DATE_FIELD_MICROSECOND;
        break;
    case DATE_FIELD_OFFSET_MINUTE:
        if (!r->offset_sign) r->offset_sign = 1;
        break;
    default: break;
    }
    return store(r, field, value);
}

static bool read_offset_hour(Reading *r) {
    /* A minus may have been taken for a separator. */
    if (*r->at && strchr("+- ", *r->at))
        r->offset_sign = *r->at++ == '-' ? -1 : 1;
    else
        r->offset_sign = r->spare_blanks > 0 && r->at[-1] == '-' ? -1 : 1;
    return read_number(r);
}

static bool read_field(Reading *r) {
    const Pattern *pattern = r->item->pattern;
    if (pattern->calendar && r->calendar && pattern->calendar != r->calendar) {
        error_fill(r->err, SQLSTATE_INVALID_DATETIME_FORMAT,
                   "invalid combination of date conventions");
        error_hint(r->err, "Use either Gregorian or ISO week patterns in one template.");
        return false;
    }
    if (pattern->calendar) r->calendar = pattern->calendar;
    switch (pattern->field) {
    case DATE_FIELD_FIXED_FORMAT: r->is_fixed = true; return true;
    case DATE_FIELD_MERIDIEM:
        r->is_12_hour = true;
        return read_name(r, meridiems[pattern->width == 4], 2, DATE_FIELD_MERIDIEM, 0);
    case DATE_FIELD_ERA: return read_name(r, eras[pattern->width == 4], 2, DATE_FIELD_ERA, 0);
    case DATE_FIELD_ROMAN_MONTH: return read_name(r, roman_months, 12, DATE_FIELD_MONTH, 1);
    case DATE_FIELD_MONTH_NAME: return read_name(r, month_names, 12, DATE_FIELD_MONTH, 1);
    case DATE_FIELD_DAY_NAME: return read_name(r, weekday_names, 7, DATE_FIELD_WEEKDAY, 1);
    case DATE_FIELD_ZONE_NAME:
    case DATE_FIELD_OFFSET:
        return error_set(r->err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                         "formatting field \"%s\" is only supported in to_char", pattern->name);
    case DATE_FIELD_OFFSET_HOUR: return read_offset_hour(r);
    default:
        if (!(pattern->field == DATE_FIELD_COMMA_YEAR ? read_comma_year(r) : read_number(r)))
            return false;
        if (r->item->is_ordinal && pattern->field != DATE_FIELD_OFFSET_MINUTE)
            r->at = picture_skip(r->at, 2);
        return true;
    }
}

static void skip_blanks(Reading *r) {
    for (; !r->is_fixed && isspace((unsigned char)*r->at); r->at++) r->spare_blanks++;
}

static bool is_separator(uint8_t c) { return isspace(c) || ispunct(c); }

/* A separator in the template takes one from the input if it is there; other text takes anything.
 */
static void skip_text(Reading *r) {
    bool takes = r->is_fixed;
    if (!takes && !r->item->is_quoted && is_separator(r->item->text.ptr[0]))
        takes = is_separator((uint8_t)*r->at);
    else if (!takes)
        takes = r->spare_blanks <= 0;
    if (takes)
        r->at = picture_skip(r->at, 1);
    else
        r->spare_blanks--;
}

static bool read_fields(Reading *r) {
    for (const PictureItem *first = r->item; r->item != r->end && *r->at; r->item++) {
        const Pattern *pattern = r->item->pattern;
        if (pattern ? pattern->field != DATE_FIELD_FIXED_FORMAT : r->item == first) skip_blanks(r);
        if (!pattern) {
            skip_text(r);
            continue;
        }
        if (!read_field(r)) return false;
        r->spare_blanks = 0;
        skip_blanks(r);
    }
    return true;
}

static bool out_of_range(const Reading *r) {
    return error_set(r->err, SQLSTATE_DATETIME_FIELD_OVERFLOW,
                     "date/time field value out of range: \"%.*s\"", BYTES_ARG(r->input));
}

static int64_t year_of(const Reading *r) {
    int64_t sign = r->fields[DATE_FIELD_ERA] ? -1 : 1;
    int64_t year = r->fields[DATE_FIELD_YEAR], century = r->fields[DATE_FIELD_CENTURY] * sign;
    if (year && (!century || r->year_digits > 2)) return year * sign + (year * sign < 0);
    if (!century) return 0;
    if (!year) return century * 100 + (century > 0 ? -99 : 1);
    year = year % 100 ? year % 100 : 100;
    return century > 0 ? (century - 1) * 100 + year : (century + 1) * 100 - year + 1;
}

/* The day of the year fills in whichever of month and day is still 1. */
static bool apply_day_of_year(const Reading *r, int64_t day, Civil *civil) {
    if (!civil->year && !r->fields[DATE_FIELD_ERA])
        return malformed(r, "cannot calculate day of year without year information");
    if (r->calendar == CALENDAR_ISO) {
        *civil = civil_from_date(date_from_iso_week((IsoWeek){civil->year, 1, 1}) + day - 1);
        return true;
    }
    Civil found = civil_from_date(date_from_civil(civil->year, 1, day));
    if (civil->month <= 1) civil->month = found.month;
    if (civil->day <= 1) civil->day = found.day;
    return found.year == civil->year || out_of_range(r);
}

static bool settle_date(const Reading *r, Civil *civil) {
    const int64_t *f = r->fields;
    int64_t year = year_of(r), week = f[DATE_FIELD_WEEK], day_of_year = f[DATE_FIELD_DAY_OF_YEAR];
    int64_t day =
        f[DATE_FIELD_WEEK_OF_MONTH] ? f[DATE_FIELD_WEEK_OF_MONTH] * 7 - 6 : f[DATE_FIELD_DAY];
    if (llabs(year) > INT32_MAX / 2 || day < 0 || day > 31) return out_of_range(r);
    *civil = (Civil){(int)year, 1, 1};
    if (f[DATE_FIELD_JULIAN]) *civil = civil_from_date(f[DATE_FIELD_JULIAN] - EPOCH_JULIAN_DAYS);
    if (week && r->calendar == CALENDAR_ISO) {
        int64_t weekday = f[DATE_FIELD_WEEKDAY]; /* From Sunday. */
        IsoWeek iso = {civil->year, (int)week, !weekday ? 1 : weekday > 1 ? (int)weekday - 1 : 7};
        *civil = civil_from_date(date_from_iso_week(iso));
    } else if (week) {
        day_of_year = week * 7 - 6;
    }
    if (day) civil->day = (int)day;
    if (f[DATE_FIELD_MONTH]) civil->month = (int)f[DATE_FIELD_MONTH];
    if (day_of_year && (civil->month <= 1 || civil->day <= 1) &&
        !apply_day_of_year(r, day_of_year, civil))
        return false;
    if (civil->month < 1 || civil->month > 12) return out_of_range(r);
    return civil->day <= days_in_month(civil->year, civil->month) || out_of_range(r);
}

static bool settle_time(const Reading *r, int64_t *time) {
    const int64_t *f = r->fields;
    int64_t total = f[DATE_FIELD_SECOND_OF_DAY];
    int64_t hour = f[DATE_FIELD_HOUR24] ? f[DATE_FIELD_HOUR24] : total / 3600;
    int64_t minute = f[DATE_FIELD_MINUTE] ? f[DATE_FIELD_MINUTE] : total / 60 % 60;
    int64_t second = f[DATE_FIELD_SECOND] ? f[DATE_FIELD_SECOND] : total % 60;
    int64_t micros = f[DATE_FIELD_MILLISECOND] * US_PER_MS + f[DATE_FIELD_MICROSECOND];
    if (r->is_12_hour) {
        if (hour < 1 || hour > 12)
            return malformed(r, "hour \"%d\" is invalid for the 12-hour clock", (int)hour);
        hour = hour % 12 + f[DATE_FIELD_MERIDIEM] * 12;
    }
    if ((uint64_t)hour >= 24 || (uint64_t)minute >= 60 || (uint64_t)second >= 60 ||
        (uint64_t)micros >= US_PER_SECOND)
        return out_of_range(r);
    *time = ((hour * 60 + minute) * 60 + second) * US_PER_SECOND + micros;
    return ((uint64_t)f[DATE_FIELD_OFFSET_HOUR] <= 15 &&
            (uint64_t)f[DATE_FIELD_OFFSET_MINUTE] < 60) ||
           error_set(r->err, SQLSTATE_INVALID_TIME_ZONE_DISPLACEMENT_VALUE,
                     "time zone displacement out of range: \"%.*s\"", BYTES_ARG(r->input));
}

static bool read_civil(Call *call, const Datum *args, Reading *r, Civil *civil) {
    const Picture *picture = call_picture(call, args[1].bytes, date_patterns, true);
    if (!picture) return false;
    *r = (Reading){args[0].bytes, arena_str(call->arena, args[0].bytes), call->err, picture->items,
                   picture->len ? picture->items + picture->len : picture->items};
    int64_t time;
    if (!read_fields(r) || !settle_time(r, &time) || !settle_date(r, civil)) return false;
    civil->time = time;
    return true;
}

static bool to_date(Call *call, const Datum *args, Datum *out) {
    Reading r;
    Civil civil;
    if (!read_civil(call, args, &r, &civil)) return false;
    out->i = date_from_civil(civil.year, civil.month, civil.day);
    return date_in_range(out->i) || date_range_error(call->err);
}

static bool to_timestamp(Call *call, const Datum *args, Datum *out) {
    Reading r;
    Civil civil;
    if (!read_civil(call, args, &r, &civil)) return false;
    civil.time -= r.offset_sign *
                  (r.fields[DATE_FIELD_OFFSET_HOUR] * 60 + r.fields[DATE_FIELD_OFFSET_MINUTE]) *
                  US_PER_MINUTE;
    if (!timestamp_from_civil(civil, r.offset_sign ? NULL : call->env->style.zone, &out->i))
        return timestamp_range_error(call->err);
    return !r.precision ||
           datum_fit((Type){TYPE_TIMESTAMPTZ, r.precision}, true, call->arena, out, call->err);
}

static const Func rows[] = {
    {SIG("to_date", TYPE_DATE, TYPE_TEXT, TYPE_TEXT), .scalar = to_date,
     DOC("Reads a date by a template.", "to_date('01 Mar 2024', 'DD Mon YYYY')", "2024-03-01")},
    {SIG("to_timestamp", TYPE_TIMESTAMPTZ, TYPE_TEXT, TYPE_TEXT), .scalar = to_timestamp,
     .volatility = FUNC_ZONED,
     DOC("Reads an instant by a template, by default in the current time zone.",
         "to_timestamp('01/03/2024 5:05 pm', 'DD/MM/YYYY HH12:MI am')", "2024-03-01 17:05:00+00")},
};

FUNC_TABLE(picture_read_time_funcs, rows);
