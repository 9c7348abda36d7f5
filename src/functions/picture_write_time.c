/* functions/picture_write_time.c: to_char for timestamps and intervals. */
#include "functions/datetime.h"
#include "functions/picture.h"
#include "functions/tables.h"
#include "values/numeric.h"

/* An interval's fields may be zero or negative, and its time may pass a day. */
typedef struct Moment {
    bool is_interval;
    Civil civil;
    int64_t date, day_of_year;
    ZoneState zone;
} Moment;

static int shown_year(const Moment *m, bool is_iso) {
    int year = is_iso ? iso_week_from_date(m->date).year : m->civil.year;
    return m->is_interval || year > 0 ? year : 1 - year;
}

static int64_t iso_number(const Moment *m, DateField field) {
    IsoWeek iso = iso_week_from_date(m->date);
    return field == DATE_FIELD_WEEK      ? iso.week
           : field == DATE_FIELD_WEEKDAY ? iso.day
                                         : (iso.week - 1) * 7 + iso.day;
}

static int64_t number_of(const Moment *m, const Pattern *pattern) {
    Civil civil = m->civil;
    bool is_iso = pattern->calendar == CALENDAR_ISO;
    int64_t hours = civil.time / US_PER_HOUR;
    if (pattern->field == DATE_FIELD_YEAR)
        return pattern->width == 4 ? shown_year(m, is_iso)
                                   : shown_year(m, is_iso) % (int)powers_of_ten[pattern->width];
    if (is_iso) return iso_number(m, pattern->field);
    switch (pattern->field) {
    case DATE_FIELD_OFFSET_MINUTE: return abs(m->zone.offset) / 60 % 60;
    case DATE_FIELD_WEEKDAY: return date_weekday(m->date) + 1;
    case DATE_FIELD_JULIAN: return m->date + EPOCH_JULIAN_DAYS;
    case DATE_FIELD_CENTURY:
        if (m->is_interval) return civil.year / 100;
        return civil.year > 0 ? (civil.year + 99) / 100 : civil.year / 100 - 1;
    case DATE_FIELD_QUARTER: return (civil.month - 1) / 3 + 1;
    case DATE_FIELD_MONTH: return civil.month;
    case DATE_FIELD_WEEK: return (m->day_of_year - 1) / 7 + 1;
    case DATE_FIELD_WEEK_OF_MONTH: return ((int64_t)civil.day - 1) / 7 + 1;
    case DATE_FIELD_DAY_OF_YEAR: return m->day_of_year;
    case DATE_FIELD_DAY: return civil.day;
    case DATE_FIELD_HOUR12: return hours % 12 ? hours % 12 : 12;
    case DATE_FIELD_HOUR24: return hours;
    case DATE_FIELD_MINUTE: return civil.time / US_PER_MINUTE % 60;
    case DATE_FIELD_SECOND: return civil.time / US_PER_SECOND % 60;
    case DATE_FIELD_SECOND_OF_DAY: return civil.time / US_PER_SECOND;
    default: return civil.time % US_PER_SECOND / (int64_t)powers_of_ten[6 - pattern->width];
    }
}

/* Includes the sign, which takes a place of its own in some fields and a digit's in others. */
static int width_of(const Moment *m, const PictureItem *item, int64_t number) {
    int width = item->pattern->width;
    switch (item->pattern->field) {
    case DATE_FIELD_SECOND_OF_DAY: return 0;
    case DATE_FIELD_OFFSET_MINUTE:
    case DATE_FIELD_MILLISECOND:
    case DATE_FIELD_MICROSECOND:
    case DATE_FIELD_FRACTION: return width;
    case DATE_FIELD_YEAR: width += width > 1 && shown_year(m, false) < 0; break;
    case DATE_FIELD_HOUR12: width += m->civil.time <= -US_PER_HOUR; break;
    case DATE_FIELD_CENTURY:
    case DATE_FIELD_MONTH:
    case DATE_FIELD_HOUR24:
    case DATE_FIELD_MINUTE:
    case DATE_FIELD_SECOND: width += number < 0; break;
    default: break;
    }
    return item->fill_mode ? 0 : width;
}

/* As printf's "%0*d", at a tenth of its cost. */
static void put_padded(int64_t number, int width, Buf *out) {
    uint8_t text[24], *end = text + sizeof text, *at = end;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do *--at = (uint8_t)('0' + rest % 10);
    while ((rest /= 10) || end - at + (number < 0) < width);
    if (number < 0) *--at = '-';
    uint8_t *to = buf_reserve(out, (size_t)(end - at));
    out->len += (size_t)(end - at);
    while (at < end) *to++ = *at++;
}

static void put_number(const Moment *m, const PictureItem *item, Buf *out) {
    size_t start = out->len;
    DateField field = item->pattern->field;
    if (field == DATE_FIELD_QUARTER && !m->civil.month) return;
    if (field == DATE_FIELD_COMMA_YEAR) {
        buf_printf(out, "%d,%03d", shown_year(m, false) / 1000, shown_year(m, false) % 1000);
    } else {
        int64_t number = number_of(m, item->pattern);
        put_padded(number, width_of(m, item, number), out);
    }
    if (!item->is_ordinal || field == DATE_FIELD_OFFSET_MINUTE) return;
    buf_reserve(out, 2); /* So that the digits stay where they are. */
    picture_put_ordinal(out, bytes_of(out->data + start, out->len - start), item->ordinal_case);
}

static void put_name(const char *name, const PictureItem *item, Buf *out) {
    size_t width = (size_t)item->pattern->width, len = MIN(strlen(name), width);
    picture_put_word(out, bytes_of(name, len), item->letter_case);
    if (item->fill_mode || (item->translated && item->pattern->is_word)) return;
    for (; len < width; len++) buf_byte(out, ' ');
}

static void put_roman_month(Civil civil, const PictureItem *item, Buf *out) {
    if (civil.month)
        put_name(roman_months[civil.month > 0 ? civil.month - 1 : civil.month + 12], item, out);
    else if (civil.year)
        put_name(roman_months[civil.year > 0 ? 11 : 0], item, out);
}

static void put_offset(int32_t offset, const PictureItem *item, Buf *out) {
    bool is_whole = item->pattern->field == DATE_FIELD_OFFSET;
    buf_printf(out, "%c%0*d", offset < 0 ? '-' : '+', is_whole && item->fill_mode ? 0 : 2,
               abs(offset) / 3600);
    if (is_whole && offset % 3600) buf_printf(out, ":%02d", abs(offset) / 60 % 60);
}

static void put_field(const Moment *m, const PictureItem *item, Buf *out) {
    bool has_points = item->pattern->width == 4;
    switch (item->pattern->field) {
    case DATE_FIELD_FIXED_FORMAT: break;
    case DATE_FIELD_MERIDIEM:
        put_name(meridiems[has_points][m->civil.time / US_PER_HOUR % 24 >= 12], item, out);
        break;
    case DATE_FIELD_ROMAN_MONTH: put_roman_month(m->civil, item, out); break;
    case DATE_FIELD_ERA: put_name(eras[has_points][m->civil.year <= 0], item, out); break;
    case DATE_FIELD_MONTH_NAME: put_name(month_names[m->civil.month - 1], item, out); break;
    case DATE_FIELD_DAY_NAME: put_name(weekday_names[date_weekday(m->date)], item, out); break;
    case DATE_FIELD_ZONE_NAME:
        picture_put_word(out, bytes_of_str(m->zone.abbreviation), item->letter_case);
        break;
    case DATE_FIELD_OFFSET:
    case DATE_FIELD_OFFSET_HOUR: put_offset(m->zone.offset, item, out); break;
    default: put_number(m, item, out);
    }
}

static bool needs_calendar(const Pattern *pattern) {
    return pattern->calendar == CALENDAR_ISO ||
           (pattern->field >= DATE_FIELD_ERA && pattern->field < DATE_FIELD_CENTURY);
}

static bool write_moment(Call *call, const Moment *m, Bytes format, Datum *out) {
    if (!format.len) return call_return_null(call);
    const Picture *picture = call_picture(call, format, date_patterns, true);
    if (!picture) return false;
    Buf text = {.arena = call->arena};
    for (size_t i = 0; i < picture->len; i++) {
        const PictureItem *item = &picture->items[i];
        if (!item->pattern) {
            buf_add(&text, item->text);
        } else if (m->is_interval && needs_calendar(item->pattern)) {
            error_fill(call->err, SQLSTATE_INVALID_DATETIME_FORMAT,
                       "invalid format specification for an interval value");
            error_hint(call->err, "An interval has no place in the calendar, which \"%s\" needs.",
                       item->pattern->name);
            return false;
        } else {
            put_field(m, item, &text);
        }
    }
    out->bytes = buf_bytes(&text);
    return true;
}

static bool write_timestamp(Call *call, const Datum *args, Datum *out) {
    if (!timestamp_is_finite(args[0].i)) return call_return_null(call);
    Moment m = {.zone.abbreviation = ""};
    if (call->args[0].type.id == TYPE_TIMESTAMPTZ)
        m.zone = timezone_at(call->env->style.zone, args[0].i);
    int64_t local = args[0].i + m.zone.offset * US_PER_SECOND;
    m.civil = civil_from_timestamp(local);
    m.date = floor_div(local, US_PER_DAY);
    m.day_of_year = m.date - date_from_civil(m.civil.year, 1, 0);
    return write_moment(call, &m, args[1].bytes, out);
}

static bool write_interval(Call *call, const Datum *args, Datum *out) {
    Interval interval = args[0].interval;
    Moment m = {
        .is_interval = true,
        .civil = {interval.months / 12, interval.months % 12, interval.days, interval.micros},
        .day_of_year = (int64_t)interval.months * 30 + interval.days};
    return write_moment(call, &m, args[1].bytes, out);
}

static const Func rows[] = {
    {SIG("to_char", TYPE_TEXT, TYPE_TIMESTAMP, TYPE_TEXT), .scalar = write_timestamp,
     DOC("Writes a timestamp by a template.",
         "to_char(timestamp '2024-03-01 17:05', 'Dy FMDDth Mon, HH12:MI am')",
         "Fri 1st Mar, 05:05 pm")},
    {SIG("to_char", TYPE_TEXT, TYPE_TIMESTAMPTZ, TYPE_TEXT), .scalar = write_timestamp,
     .volatility = FUNC_ZONED,
     DOC("Writes an instant by a template, in the current time zone.",
         "to_char(timestamptz '2024-03-01 17:05Z', 'YYYY-MM-DD HH24:MI TZ')",
         "2024-03-01 17:05 UTC")},
    {SIG("to_char", TYPE_TEXT, TYPE_INTERVAL, TYPE_TEXT), .scalar = write_interval,
     DOC("Writes an interval by a template.",
         "to_char(interval '30 hours 5 minutes', 'HH24:MI:SS')", "30:05:00")},
};

FUNC_TABLE(picture_write_time_funcs, rows);
