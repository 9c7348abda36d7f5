/* Dates, times and intervals as values. Expected text is PostgreSQL 15's, in New York's zone. */
#include "unit.h"
#include "values/datetime.h"

#include <time.h>

#define FIELDS(fields) ((fields) << 16 | INTERVAL_ANY_PRECISION)

static Arena arena;
static TextStyle style;
static Error err;

static void set_up(void) {
    style = (TextStyle){timezone_find("America/New_York", &err)};
    ck_assert_ptr_nonnull(style.zone);
}
static void tear_down(void) { arena_release(&arena); }

static Datum value_of(TypeId type, const char *text) {
    Datum value;
    ck_assert_msg(datum_parse(type_of(type), bytes_of_str(text), &style, &arena, &value, &err),
                  "%s", err.message);
    return value;
}

static const char *text_of(Type type, Datum value) {
    Buf out = {.arena = &arena};
    datum_print(type, value, &style, &out);
    return buf_cstr(&out);
}

static const char *reprint(Type type, const char *text) {
    Datum value;
    if (datum_parse(type, bytes_of_str(text), &style, &arena, &value, &err))
        return text_of(type, value);
    return arena_printf(&arena, "error %s", err.sqlstate);
}

typedef struct Case {
    TypeId type;
    const char *text, *expected;
} Case;

static const Case inputs[] = {
    {TYPE_DATE, "January 8, 1999", "1999-01-08"},
    {TYPE_DATE, "1/8/99", "1999-01-08"},
    {TYPE_DATE, "08-Jan-99", "1999-01-08"},
    {TYPE_DATE, "19990108", "1999-01-08"},
    {TYPE_DATE, "1999.008", "1999-01-08"},
    {TYPE_DATE, "J2451187", "1999-01-08"},
    {TYPE_DATE, "January 8, 99 BC", "0099-01-08 BC"},
    {TYPE_DATE, "epoch", "1970-01-01"},
    {TYPE_DATE, "-infinity", "-infinity"},
    {TYPE_DATE, "2021-02-29", "error 22008"},
    {TYPE_DATE, "18/1/1999", "error 22008"},
    {TYPE_DATE, "0000-01-01", "error 22008"},
    {TYPE_DATE, "5874897-12-31", "5874897-12-31"},
    {TYPE_DATE, "5874898-01-01", "error 22008"},
    {TYPE_DATE, "2020-01", "error 22007"},
    {TYPE_DATE, "", "error 22007"},
    {TYPE_TIME, "04:05 PM", "16:05:00"},
    {TYPE_TIME, "040506.5", "04:05:06.5"},
    {TYPE_TIME, "allballs", "00:00:00"},
    {TYPE_TIME, "24:00", "24:00:00"},
    {TYPE_TIME, "24:00:01", "error 22008"},
    {TYPE_TIME, "23:59:60", "24:00:00"},
    {TYPE_TIME, "04:05 PST", "04:05:00"},
    {TYPE_TIME, "04:05 Europe/Paris", "error 22007"},
    {TYPE_TIME, "13:00 pm", "error 22008"},
    {TYPE_TIMESTAMP, "2024-03-01T08:30:00.1234567+02", "2024-03-01 08:30:00.123457"},
    {TYPE_TIMESTAMP, "2024-03-01 24:00", "2024-03-02 00:00:00"},
    {TYPE_TIMESTAMP, "20240301T083000", "2024-03-01 08:30:00"},
    {TYPE_TIMESTAMP, "Fri Mar 1 08:30:00 2024", "2024-03-01 08:30:00"},
    {TYPE_TIMESTAMP, "294276-12-31 23:59:59.999999", "294276-12-31 23:59:59.999999"},
    {TYPE_TIMESTAMP, "294277-01-01", "error 22008"},
    {TYPE_TIMESTAMP, "4714-11-24 BC", "4714-11-24 00:00:00 BC"},
    {TYPE_TIMESTAMP, "4714-11-23 BC", "error 22008"},
    {TYPE_TIMESTAMPTZ, "2021-03-14 02:30", "2021-03-14 03:30:00-04"},
    {TYPE_TIMESTAMPTZ, "2021-11-07 01:30", "2021-11-07 01:30:00-05"},
    {TYPE_TIMESTAMPTZ, "1880-01-01 12:00", "1880-01-01 12:00:00-04:56:02"},
    {TYPE_TIMESTAMPTZ, "2100-07-01 12:00Z", "2100-07-01 08:00:00-04"},
    {TYPE_TIMESTAMPTZ, "2024-07-01 12:00 CET", "2024-07-01 07:00:00-04"},
    {TYPE_TIMESTAMPTZ, "2024-07-01 12:00 europe/paris", "2024-07-01 06:00:00-04"},
    {TYPE_TIMESTAMPTZ, "2024-07-01 12:00 UTC+3", "2024-07-01 11:00:00-04"},
    {TYPE_TIMESTAMPTZ, "2012-07-01 12:00 MSK", "2012-07-01 04:00:00-04"},
    {TYPE_TIMESTAMPTZ, "2024-07-01 12:00+05:30:15", "2024-07-01 02:29:45-04"},
    {TYPE_TIMESTAMPTZ, "2024-07-01 12:00+16", "error 22009"},
    {TYPE_TIMESTAMPTZ, "2024-07-01 12:00 Mars/Base", "error 22023"},
    {TYPE_TIMESTAMPTZ, "2024-07-01 12:00 America/../UTC", "error 22023"},
    {TYPE_INTERVAL, "1 year 2 mons 3 days 04:05:06.5", "1 year 2 mons 3 days 04:05:06.5"},
    {TYPE_INTERVAL, "-1-2 +3 -4:05", "-1 years -2 mons +3 days -04:05:00"},
    {TYPE_INTERVAL, "@ 1.5 weeks ago", "-10 days -12:00:00"},
    {TYPE_INTERVAL, "1.75 months", "1 mon 22 days 12:00:00"},
    {TYPE_INTERVAL, "1.04 years", "1 year"},
    {TYPE_INTERVAL, "90", "00:01:30"},
    {TYPE_INTERVAL, "1h30m", "01:30:00"},
    {TYPE_INTERVAL, "P1Y2M3DT4H5M6S", "1 year 2 mons 3 days 04:05:06"},
    {TYPE_INTERVAL, "P0001-02-03T04:05:06", "1 year 2 mons 3 days 04:05:06"},
    {TYPE_INTERVAL, "P1.5W", "10 days 12:00:00"},
    {TYPE_INTERVAL, "0", "00:00:00"},
    {TYPE_INTERVAL, "-1 day 1 hour", "-1 days +01:00:00"},
    {TYPE_INTERVAL, "2147483648 days", "error 22015"},
    {TYPE_INTERVAL, "178956971 years", "error 22008"},
    {TYPE_INTERVAL, "1 day 1 day", "error 22007"},
    {TYPE_INTERVAL, "1 quarter", "error 22007"},
    {TYPE_INTERVAL, "-9223372036854775808 us", "-2562047788:00:54.775808"},
};

START_TEST(reads_and_writes_text) {
    ck_assert_str_eq(reprint(type_of(inputs[_i].type), inputs[_i].text), inputs[_i].expected);
}
END_TEST

static const struct {
    Type type;
    const char *text, *expected;
} modified[] = {
    {{TYPE_TIMESTAMP, 0}, "2024-12-31 23:59:59.5", "2025-01-01 00:00:00"},
    {{TYPE_TIMESTAMP, 0}, "1999-01-01 00:00:00.5", "1999-01-01 00:00:00"},
    {{TYPE_TIME, 2}, "23:59:59.996", "24:00:00"},
    {{TYPE_INTERVAL, FIELDS(INTERVAL_DAY)}, "90", "90 days"},
    {{TYPE_INTERVAL, FIELDS(INTERVAL_YEAR)}, "30 months", "2 years"},
    {{TYPE_INTERVAL, FIELDS(INTERVAL_HOUR)}, "1 day 2:59", "1 day 02:00:00"},
    {{TYPE_INTERVAL, FIELDS(INTERVAL_MINUTE | INTERVAL_SECOND)}, "1:02", "00:01:02"},
    {{TYPE_INTERVAL, INTERVAL_SECOND << 16 | 1}, "-1.25", "-00:00:01.3"},
};

START_TEST(applies_modifiers) {
    ck_assert_str_eq(reprint(modified[_i].type, modified[_i].text), modified[_i].expected);
}
END_TEST

static const Case as_json[] = {
    {TYPE_TIMESTAMPTZ, "2024-07-01 12:00:00.5Z", "2024-07-01T08:00:00.5-04:00"},
    {TYPE_TIMESTAMPTZ, "1880-01-01", "1880-01-01T00:00:00-04:56:02"},
    {TYPE_TIMESTAMP, "0044-03-15 12:00 BC", "0044-03-15T12:00:00 BC"},
    {TYPE_DATE, "infinity", "infinity"},
};

START_TEST(writes_iso_8601) {
    Buf out = {.arena = &arena};
    datetime_print_iso(as_json[_i].type, value_of(as_json[_i].type, as_json[_i].text).i, style.zone,
                       &out);
    ck_assert_str_eq(buf_cstr(&out), as_json[_i].expected);
}
END_TEST

static const Case as_binary[] = {
    {TYPE_DATE, "1999-12-31", "ffffffff"},
    {TYPE_DATE, "infinity", "7fffffff"},
    {TYPE_TIME, "04:05:06.5", "000000036c9361a0"},
    {TYPE_TIMESTAMP, "-infinity", "8000000000000000"},
    {TYPE_TIMESTAMPTZ, "2024-07-01 12:00:00-04", "0002bf307541c000"},
    {TYPE_INTERVAL, "1 mon -2 days +00:00:03", "00000000002dc6c0fffffffe00000001"},
};

START_TEST(sends_and_receives) {
    Type type = type_of(as_binary[_i].type);
    Buf sent = {.arena = &arena}, hex = {.arena = &arena};
    Datum back;
    datum_send(type, value_of(type.id, as_binary[_i].text), &sent);
    for (size_t i = 0; i < sent.len; i++) buf_printf(&hex, "%02x", sent.data[i]);
    ck_assert_str_eq(buf_cstr(&hex), as_binary[_i].expected);
    ck_assert(datum_receive(type, buf_bytes(&sent), &arena, &back, &err));
    ck_assert_str_eq(text_of(type, back), as_binary[_i].text);
    ck_assert(!datum_receive(type, bytes_of(sent.data, sent.len - 1), &arena, &back, &err));
}
END_TEST

START_TEST(refuses_binary_values_out_of_range) {
    static const uint8_t almost_infinite[8] = {0x7f, 0xff, 0xff, 0xf0};
    Datum value;
    ck_assert(
        !datum_receive(type_of(TYPE_DATE), bytes_of(almost_infinite, 4), &arena, &value, &err));
    ck_assert(
        !datum_receive(type_of(TYPE_TIME), bytes_of(almost_infinite, 8), &arena, &value, &err));
    ck_assert(!datum_receive(type_of(TYPE_TIMESTAMP), bytes_of(almost_infinite, 8), &arena, &value,
                             &err));
    ck_assert_str_eq(err.sqlstate, SQLSTATE_DATETIME_FIELD_OVERFLOW);
}
END_TEST

START_TEST(relative_words_need_a_clock) {
    ck_assert_str_eq(reprint(type_of(TYPE_DATE), "today"), "error 0A000");
    style.now = value_of(TYPE_TIMESTAMPTZ, "2024-03-01 02:00Z").i;
    style.has_now = true;
    ck_assert_str_eq(reprint(type_of(TYPE_DATE), "today"), "2024-02-29");
    ck_assert_str_eq(reprint(type_of(TYPE_TIMESTAMP), "tomorrow 08:00"), "2024-03-01 08:00:00");
    ck_assert_str_eq(reprint(type_of(TYPE_TIMESTAMPTZ), "now"), "2024-02-29 21:00:00-05");
}
END_TEST

static Bytes sort_bytes_of(const char *text) {
    Buf out = {.arena = &arena};
    type_info(TYPE_INTERVAL)
        ->forms->sort_bytes(type_of(TYPE_INTERVAL), value_of(TYPE_INTERVAL, text), &out);
    return buf_bytes(&out);
}

START_TEST(intervals_sort_by_span) {
    static const char *const rising[] = {
        "-2147483648 months", "-1 day",           "-1 us", "0", "29 days", "1 month",
        "721 hours",          "2147483647 months"};
    for (size_t i = 1; i < COUNT_OF(rising); i++)
        ck_assert_int_lt(bytes_compare(sort_bytes_of(rising[i - 1]), sort_bytes_of(rising[i])), 0);
    ck_assert(bytes_equal(sort_bytes_of("1 month"), sort_bytes_of("720 hours")));
}
END_TEST

START_TEST(calendar_agrees_with_libc) {
    uint64_t seed = 1;
    for (int i = 0; i < 2000; i++) {
        int64_t date =
            DATE_MIN + (int64_t)(unit_random(&seed) % (i % 2 ? 3000000 : DATE_END - DATE_MIN));
        time_t seconds = (date + EPOCH_UNIX_DAYS) * SECONDS_PER_DAY;
        struct tm tm;
        gmtime_r(&seconds, &tm);
        Civil civil = civil_from_date(date);
        ck_assert(civil.year == tm.tm_year + 1900 && civil.month == tm.tm_mon + 1 &&
                  civil.day == tm.tm_mday);
        ck_assert_int_eq(date_weekday(date), tm.tm_wday);
        ck_assert_int_eq(date_from_civil(civil.year, civil.month, civil.day), date);
        ck_assert_int_eq(date_from_iso_week(iso_week_from_date(date)), date);
    }
}
END_TEST

/* A leading blank sends the same text through the full parser. */
START_TEST(fast_parser_agrees_with_the_full_one) {
    static const char *const endings[] = {
        "", "Z", ".5z", ".123456+02", ".1234565-0330", ".999999999+05:45"};
    static const TypeId types[] = {TYPE_DATE, TYPE_TIMESTAMP, TYPE_TIMESTAMPTZ};
    uint64_t seed = 2;
    int accepted = 0;
    for (int i = 0; i < 5000; i++) {
        char *text = arena_printf(&arena, " 2024-02-29T23:59:59%s",
                                  endings[unit_random(&seed) % COUNT_OF(endings)]);
        size_t at = 1 + unit_random(&seed) % (strlen(text) - 1);
        text[at] = "0123456789 :-+."[unit_random(&seed) % 15];
        int64_t fast;
        if (!datetime_parse_iso(types[i % 3], bytes_of_str(text + 1), style.zone, &fast)) continue;
        ck_assert_int_eq(fast, value_of(types[i % 3], text).i);
        accepted++;
    }
    ck_assert_int_gt(accepted, 1000);
}
END_TEST

static const char *const zone_names[] = {"Europe/Dublin", "Australia/Lord_Howe", "America/Nuuk",
                                         "Africa/Casablanca", "Pacific/Apia"};

START_TEST(zones_agree_with_libc) {
    const TimeZone *zone = timezone_find(zone_names[_i], &err);
    uint64_t seed = (uint64_t)_i;
    setenv("TZ", zone_names[_i], 1);
    tzset();
    for (int i = 0; i < 2000; i++) {
        time_t seconds = (time_t)(unit_random(&seed) % 12000000000) - 4000000000;
        struct tm tm;
        localtime_r(&seconds, &tm);
        ZoneState state = timezone_at(zone, timestamp_from_unix_us(seconds * US_PER_SECOND));
        ck_assert_int_eq(state.offset, tm.tm_gmtoff);
        ck_assert_str_eq(state.abbreviation, tm.tm_zone);
    }
}
END_TEST

START_TEST(finds_zones_by_name) {
    static const char *const unknown[] = {
        "", "Europe", "Europe/", "../zoneinfo/UTC", "/usr/share/zoneinfo/UTC", "zone.tab", "A+168"};
    ck_assert_ptr_eq(timezone_find("aMERICA/new_york", &err), style.zone);
    ck_assert_str_eq(timezone_name(timezone_find("europe/paris", &err)), "Europe/Paris");
    ck_assert_int_eq(timezone_at(timezone_find("UTC+3", &err), 0).offset, -10800);
    ck_assert_str_eq(timezone_name(timezone_from_setting("5.5", &err)), "<+05:30>-05:30");
    for (size_t i = 0; i < COUNT_OF(unknown); i++) {
        ck_assert_ptr_null(timezone_find(unknown[i], &err));
        ck_assert_str_eq(err.sqlstate, SQLSTATE_INVALID_PARAMETER_VALUE);
    }
}
END_TEST

const char *const unit_name = "datetime";

void unit_add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, reads_and_writes_text, 0, COUNT_OF(inputs));
    tcase_add_loop_test(tests, applies_modifiers, 0, COUNT_OF(modified));
    tcase_add_loop_test(tests, writes_iso_8601, 0, COUNT_OF(as_json));
    tcase_add_loop_test(tests, sends_and_receives, 0, COUNT_OF(as_binary));
    tcase_add_test(tests, refuses_binary_values_out_of_range);
    tcase_add_test(tests, relative_words_need_a_clock);
    tcase_add_test(tests, intervals_sort_by_span);
    tcase_add_test(tests, calendar_agrees_with_libc);
    tcase_add_test(tests, fast_parser_agrees_with_the_full_one);
    tcase_add_loop_test(tests, zones_agree_with_libc, 0, COUNT_OF(zone_names));
    tcase_add_test(tests, finds_zones_by_name);
}
