/* values/datetime.c: calendar arithmetic and the fast ISO 8601 parser. */
#include "values/datetime.h"

const char *const month_names[12] = {"January",   "February", "March",    "April",
                                     "May",       "June",     "July",     "August",
                                     "September", "October",  "November", "December"};
const char *const weekday_names[7] = {"Sunday",   "Monday", "Tuesday", "Wednesday",
                                      "Thursday", "Friday", "Saturday"};

Civil civil_from_date(int64_t date) {
    int64_t from_march = date + 730425, era = floor_div(from_march, 146097);
    uint32_t days = (uint32_t)(from_march - era * 146097);
    uint32_t years = (days - days / 1460 + days / 36524 - days / 146096) / 365;
    days -= years * 365 + years / 4 - years / 100;
    uint32_t months = (5 * days + 2) / 153;
    return (Civil){.year = (int)(era * 400 + years + (months >= 10)),
                   .month = (int)(months + 2) % 12 + 1,
                   .day = (int)(days - (153 * months + 2) / 5 + 1)};
}

Civil civil_from_timestamp(int64_t at) {
    Civil civil = civil_from_date(floor_div(at, US_PER_DAY));
    civil.time = floor_mod(at, US_PER_DAY);
    return civil;
}

bool timestamp_from_civil(Civil civil, const TimeZone *zone, int64_t *out) {
    Int128 local =
        (Int128)date_from_civil(civil.year, civil.month, civil.day) * US_PER_DAY + civil.time;
    /* No offset reaches a week, so nothing further out can come into range. */
    if (local < TIMESTAMP_MIN - 7 * US_PER_DAY || local > TIMESTAMP_END + US_PER_DAY) return false;
    *out = timestamp_from_local((int64_t)local, zone);
    return timestamp_in_range(*out);
}

/* A week belongs to the year that has its Thursday. */
IsoWeek iso_week_from_date(int64_t date) {
    int day = (date_weekday(date) + 6) % 7 + 1;
    int64_t thursday = date + 4 - day;
    int year = civil_from_date(thursday).year;
    return (IsoWeek){year, (int)(thursday - date_from_civil(year, 1, 1)) / 7 + 1, day};
}

int64_t date_from_iso_week(IsoWeek week) {
    int64_t fourth = date_from_civil(week.year, 1, 4);
    int64_t monday = fourth - (date_weekday(fourth) + 6) % 7;
    return monday + ((int64_t)week.week - 1) * 7 + week.day - 1;
}

/* 10,000 or more unless both bytes are digits. */
static inline uint32_t two_digits(const uint8_t *at) {
    uint32_t tens = at[0] - (uint32_t)'0', ones = at[1] - (uint32_t)'0';
    return tens > 9 || ones > 9 ? 10000 : tens * 10 + ones;
}

static inline bool parse_iso_date(const uint8_t *at, int64_t *date) {
    uint32_t year = two_digits(at) * 100 + two_digits(at + 2);
    uint32_t month = two_digits(at + 5), day = two_digits(at + 8);
    if (at[4] != '-' || at[7] != '-' || year - 1 >= 9999 || month - 1 >= 12) return false;
    if (day - 1 >= 28 && day - 1 >= (uint32_t)days_in_month(year, (int)month)) return false;
    *date = date_from_civil(year, (int)month, day);
    return true;
}

/* From the first digit. NULL for none, and for a tie, which the full parser rounds as a float. */
static inline const uint8_t *parse_iso_fraction(const uint8_t *at, const uint8_t *end,
                                                int64_t *time) {
    static const uint32_t to_nanos[] = {0,     100000000, 10000000, 1000000, 100000,
                                        10000, 1000,      100,      10,      1};
    uint32_t nanos = 0, count = 0;
    for (; at < end && count < 9 && *at - (uint32_t)'0' <= 9; at++, count++)
        nanos = nanos * 10 + (*at - (uint32_t)'0');
    nanos *= to_nanos[count];
    *time += (nanos + 500) / 1000;
    return count && nanos % 1000 != 500 ? at : NULL;
}

static inline bool parse_iso_offset(const uint8_t *at, size_t len, int64_t *offset) {
    if (len == 1) return (*at | 0x20) == 'z';
    if (*at != '+' && *at != '-') return false;
    if (len != 3 && len != 5 && !(len == 6 && at[3] == ':')) return false;
    uint32_t hours = two_digits(at + 1), minutes = len == 3 ? 0 : two_digits(at + len - 2);
    *offset = (hours * 60 + minutes) * (*at == '-' ? -US_PER_MINUTE : US_PER_MINUTE);
    return hours <= 15 && minutes < 60;
}

bool datetime_parse_iso(TypeId type, Bytes text, const TimeZone *zone, int64_t *out) {
    int64_t date, time = 0, offset = 0;
    if (text.len < 10 || !parse_iso_date(text.ptr, &date)) return false;
    const uint8_t *at = text.ptr + 10, *end = text.ptr + text.len;
    if (at < end) {
        if (text.len < 19 || (*at != 'T' && *at != ' ') || at[3] != ':' || at[6] != ':')
            return false;
        uint32_t hour = two_digits(at + 1), minute = two_digits(at + 4),
                 second = two_digits(at + 7);
        if (hour >= 24 || minute >= 60 || second >= 60) return false;
        time = (hour * 3600 + minute * 60 + second) * US_PER_SECOND;
        at += 9;
        if (at < end && *at == '.' && !(at = parse_iso_fraction(at + 1, end, &time))) return false;
        if (at < end && !parse_iso_offset(at, (size_t)(end - at), &offset)) return false;
    }
    int64_t local = date * US_PER_DAY + time;
    if (type == TYPE_TIMESTAMPTZ)
        *out = at < end ? local - offset : timestamp_from_local(local, zone);
    else
        *out = type == TYPE_DATE ? date : local;
    return true;
}

bool date_range_error(Error *err) {
    return error_set(err, SQLSTATE_DATETIME_FIELD_OVERFLOW, "date out of range");
}

bool timestamp_range_error(Error *err) {
    return error_set(err, SQLSTATE_DATETIME_FIELD_OVERFLOW, "timestamp out of range");
}

bool interval_range_error(Error *err) {
    return error_set(err, SQLSTATE_DATETIME_FIELD_OVERFLOW, "interval out of range");
}
