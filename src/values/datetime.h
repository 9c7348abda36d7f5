/* values/datetime.h: the proleptic Gregorian calendar, and dates and times as a Datum holds them.
 * A date counts days from 2000-01-01, a timestamp microseconds from its midnight (in UTC for a
 * timestamptz), a time microseconds from midnight. Years are astronomical: 1 BC is year 0.
 * Threads: everything here is safe on any thread. */
#pragma once

#include "values/timezone.h"

#define US_PER_MS INT64_C(1000)
#define US_PER_SECOND INT64_C(1000000)
#define US_PER_MINUTE (60 * US_PER_SECOND)
#define US_PER_HOUR (60 * US_PER_MINUTE)
#define US_PER_DAY (24 * US_PER_HOUR)
#define SECONDS_PER_DAY INT64_C(86400)

/* 2000-01-01 on other scales. */
#define EPOCH_UNIX_DAYS INT64_C(10957)
#define EPOCH_UNIX_SECONDS (EPOCH_UNIX_DAYS * SECONDS_PER_DAY)
#define EPOCH_UNIX_US (EPOCH_UNIX_DAYS * US_PER_DAY)
#define EPOCH_JULIAN_DAYS INT64_C(2451545)

/* Finite values lie in [MIN, END): from 4714-11-24 BC to the years 5874897 and 294276. */
#define DATE_MIN (-EPOCH_JULIAN_DAYS)
#define DATE_END INT64_C(2145031949)
#define TIMESTAMP_MIN (DATE_MIN * US_PER_DAY)
#define TIMESTAMP_END (INT64_C(106751983) * US_PER_DAY)

#define DATE_INFINITY ((int64_t)INT32_MAX)
#define DATE_MINUS_INFINITY ((int64_t)INT32_MIN)
#define TIMESTAMP_INFINITY INT64_MAX
#define TIMESTAMP_MINUS_INFINITY INT64_MIN

/* An interval's modifier is `fields << 16 | precision`. */
enum {
    INTERVAL_MONTH = 1 << 1,
    INTERVAL_YEAR = 1 << 2,
    INTERVAL_DAY = 1 << 3,
    INTERVAL_HOUR = 1 << 10,
    INTERVAL_MINUTE = 1 << 11,
    INTERVAL_SECOND = 1 << 12,
    INTERVAL_ALL_FIELDS = 0x7fff,
    INTERVAL_ANY_PRECISION = 0xffff,
};

static inline bool date_in_range(int64_t date) { return date >= DATE_MIN && date < DATE_END; }
static inline bool date_is_finite(int64_t date) {
    return date != DATE_INFINITY && date != DATE_MINUS_INFINITY;
}
static inline bool timestamp_in_range(int64_t at) {
    return at >= TIMESTAMP_MIN && at < TIMESTAMP_END;
}
static inline bool timestamp_is_finite(int64_t at) {
    return at != TIMESTAMP_INFINITY && at != TIMESTAMP_MINUS_INFINITY;
}

/* For a positive divisor. */
static inline int64_t floor_div(int64_t a, int64_t b) { return a / b - (a % b < 0); }
static inline int64_t floor_mod(int64_t a, int64_t b) { return a % b + (a % b < 0 ? b : 0); }

/* For clock readings. Input goes through timestamp_from_epoch, which checks the range. */
static inline int64_t timestamp_from_unix_us(int64_t micros) { return micros - EPOCH_UNIX_US; }
static inline int64_t timestamp_to_unix_ms(int64_t at) {
    return floor_div(at, US_PER_MS) + EPOCH_UNIX_US / US_PER_MS;
}

/* `count` units of `unit_us` microseconds since 1970. False if that is out of range. */
static inline bool timestamp_from_epoch(int64_t count, int64_t unit_us, int64_t *out) {
    Int128 at = (Int128)count * unit_us - EPOCH_UNIX_US;
    *out = (int64_t)at;
    return at >= TIMESTAMP_MIN && at < TIMESTAMP_END;
}

/* The length by which intervals compare: a month counts 30 days and a day 24 hours. */
static inline Int128 interval_span(Interval interval) {
    return ((Int128)interval.months * 30 + interval.days) * US_PER_DAY + interval.micros;
}

static inline bool year_is_leap(int64_t year) {
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

static inline int days_in_month(int64_t year, int month) {
    return month == 2 ? 28 + year_is_leap(year) : 30 + ((month + (month >> 3)) & 1);
}

/* `month` is 1 to 12; `day` may run past the month. Counts from March, so leap days come last. */
static inline int64_t date_from_civil(int64_t year, int month, int64_t day) {
    year -= month <= 2;
    int64_t era = floor_div(year, 400);
    uint32_t years = (uint32_t)(year - era * 400), months = (uint32_t)(month + 9) % 12;
    return era * 146097 + (years * 365 + years / 4 - years / 100 + (153 * months + 2) / 5) + day -
           730426;
}

/* What a calendar and a clock on the wall show. */
typedef struct Civil {
    int year, month, day;
    int64_t time; /* Microseconds since midnight. */
} Civil;

Civil civil_from_date(int64_t date);
Civil civil_from_timestamp(int64_t at);
/* The instant at which `zone` shows `civil`. False if that is out of range. */
MUST_USE bool timestamp_from_civil(Civil civil, const TimeZone *zone, int64_t *out);

static inline int date_weekday(int64_t date) { return (int)floor_mod(date + 6, 7); } /* Sunday: 0 */

typedef struct IsoWeek {
    int year, week, day; /* Monday is day 1. */
} IsoWeek;

IsoWeek iso_week_from_date(int64_t date);
int64_t date_from_iso_week(IsoWeek week);

extern const char *const month_names[12];
extern const char *const weekday_names[7];

/* Between a finite instant and its wall-clock reading in `zone`. Neither checks the range. */
static inline int64_t timestamp_to_local(int64_t at, const TimeZone *zone) {
    return zone ? at + timezone_at(zone, at).offset * US_PER_SECOND : at;
}
static inline int64_t timestamp_from_local(int64_t local, const TimeZone *zone) {
    return zone ? local - timezone_local_offset(zone, local) * US_PER_SECOND : local;
}

/* The fast path for a date, timestamp or timestamptz: all of `text` is
 * `YYYY-MM-DD[{T| }HH:MM:SS[.f][Z|{+|-}HH[[:]MM]]]`. `zone` stands in for a missing offset.
 * False means only that datum_parse has to decide. */
MUST_USE bool datetime_parse_iso(TypeId type, Bytes text, const TimeZone *zone, int64_t *out);

/* A date, time, timestamp or timestamptz as to_json writes it, without the quotes. */
void datetime_print_iso(TypeId type, int64_t value, const TimeZone *zone, Buf *out);

/* Each sets 22008 and returns false. */
bool date_range_error(Error *err);
bool timestamp_range_error(Error *err);
bool interval_range_error(Error *err);
