/* The JSON decoder, held against Jansson for syntax and against the types' parsers for values. */
#include "formats/decoder.h"
#include "unit.h"
#include "values/json_scan.h"
#include "values/utf8.h"

#include <jansson.h>
#include <stdio.h>

const char *const unit_name = "json_decoder";

static Arena arena;
static Error err;
static const TextStyle utc;

#define NUMERIC(precision, scale)                                                                  \
    { TYPE_NUMERIC, ((precision) << 16 | (scale)) + 4 }
#define PICK(seed, choices) (choices)[unit_random(seed) % COUNT_OF(choices)]

static void release(void) { arena_release(&arena); }

/* One column for each character of `names`. */
static Decoder *open_decoder(const char *names, const Type *types, DecoderSpec spec) {
    for (int i = 0; names[i]; i++)
        list_push(
            &arena, &spec.columns,
            (DecoderColumn){arena_str(&arena, bytes_of(names + i, 1)), types[i], spec.is_key, i});
    return json_format.open(&spec, &arena, &err);
}

/* The row as text, or NULL. The record gets memory of just its size, for the sanitizer. */
static const char *decode(Decoder *decoder, const Type *types, size_t width, Bytes record) {
    uint8_t *copy = mem_alloc(MAX(record.len, 1));
    if (record.len) memcpy(copy, record.ptr, record.len);
    Batch batch = batch_new(&arena, types, width, 1);
    Buf text = {.arena = &arena};
    bool ok = decoder->decode(decoder, bytes_of(copy, record.len), batch.columns, 0, &arena, &err);
    if (ok) batch_print_row(&batch, 0, &utc, &text);
    free(copy);
    return ok ? buf_cstr(&text) : NULL;
}

static const char *decode_one(Type type, DecoderSpec spec, const char *record) {
    return decode(open_decoder("x", &type, spec), &type, 1, bytes_of_str(record));
}

static const char *decode_value(Type type, const char *json) {
    return decode_one(type, (DecoderSpec){0}, arena_printf(&arena, "{\"x\":%s}", json));
}

static const struct {
    Type type;
    const char *json, *expected; /* NULL for an error. */
} conversions[] = {
    {{TYPE_INT4, -1}, "\" 12 \"", "12"},
    {{TYPE_INT4, -1}, "1.0e3", "1000"},
    {{TYPE_INT4, -1}, "1.5", NULL},
    {{TYPE_INT4, -1}, "2147483648", NULL},
    {{TYPE_INT4, -1}, "\"\"", NULL},
    {{TYPE_INT4, -1}, "true", NULL},
    {{TYPE_INT4, -1}, "[1]", NULL},
    {{TYPE_INT4, -1}, "null", "null"},
    {{TYPE_INT8, -1}, "-9223372036854775808", "-9223372036854775808"},
    {{TYPE_INT8, -1}, "18446744073709551617", NULL},
    {NUMERIC(5, 2), "1.005", "1.01"},
    {NUMERIC(5, 2), "\"-7\"", "-7.00"},
    {NUMERIC(5, 2), "999.995", NULL},
    {{TYPE_FLOAT8, -1}, "\"NaN\"", "NaN"},
    {{TYPE_FLOAT8, -1}, "1e999", NULL},
    {{TYPE_BOOL, -1}, "false", "f"},
    {{TYPE_BOOL, -1}, "\"yes\"", "t"},
    {{TYPE_BOOL, -1}, "1", "t"},
    {{TYPE_BOOL, -1}, "2", NULL},
    {{TYPE_TEXT, -1}, "\"a\\n\\u00e9\\ud83d\\ude00\\/\"", "a\n\u00e9\U0001F600/"},
    {{TYPE_TEXT, -1}, "\"\\u0000\"", NULL},
    {{TYPE_TEXT, -1}, "1.50", "1.50"},
    {{TYPE_VARCHAR, 2 + 4}, "\"abc\"", NULL},
    {{TYPE_TIMESTAMPTZ, -1}, "\"2023-11-15T00:13:20.5+02:00\"", "2023-11-14 22:13:20.5+00"},
    {{TYPE_TIMESTAMPTZ, -1}, "\"Nov 14 2023 14:13:20 PST\"", "2023-11-14 22:13:20+00"},
    {{TYPE_TIMESTAMPTZ, -1}, "\"2023-11-14t22:13:20z\"", "2023-11-14 22:13:20+00"},
    {{TYPE_TIMESTAMPTZ, -1}, "\"2023-11-14T22:13:20.123456789Z\"", "2023-11-14 22:13:20.123457+00"},
    {{TYPE_TIMESTAMPTZ, -1}, "\"2016-12-31T23:59:60Z\"", "2017-01-01 00:00:00+00"},
    {{TYPE_TIMESTAMPTZ, -1}, "\"2023-11-14T17:13:20.000-0500\"", "2023-11-14 22:13:20+00"},
    {{TYPE_TIMESTAMPTZ, -1}, "\"2023-11-15 03:43:20+05:30\"", "2023-11-14 22:13:20+00"},
    {{TYPE_TIMESTAMP, -1}, "\"2023-11-15T00:13:20+02:00\"", "2023-11-15 00:13:20"},
    {{TYPE_TIMESTAMPTZ, -1}, "1.7e12", "2023-11-14 22:13:20+00"},
    {{TYPE_TIMESTAMPTZ, -1}, "1700000000", "2023-11-14 22:13:20+00"},
    {{TYPE_TIMESTAMPTZ, -1}, "1700000000.25", "2023-11-14 22:13:20.25+00"},
    {{TYPE_TIMESTAMPTZ, -1}, "\"1700000000123\"", "2023-11-14 22:13:20.123+00"},
    {{TYPE_TIMESTAMPTZ, -1}, "1700000000123456", "2023-11-14 22:13:20.123456+00"},
    {{TYPE_TIMESTAMPTZ, -1}, "1700000000123456789", "2023-11-14 22:13:20.123457+00"},
    {{TYPE_TIMESTAMPTZ, -1}, "-1", "1969-12-31 23:59:59+00"},
    {{TYPE_TIMESTAMPTZ, -1}, "1e30", NULL},
    {{TYPE_TIMESTAMPTZ, -1}, "\"20240131\"", "2024-01-31 00:00:00+00"},
    {{TYPE_TIMESTAMPTZ, -1}, "\"2023-02-29T00:00:00Z\"", NULL},
    {{TYPE_TIMESTAMPTZ, -1}, "\"now\"", NULL},
    {{TYPE_TIMESTAMP, 0}, "1700000000600", "2023-11-14 22:13:21"},
    {{TYPE_DATE, -1}, "\"2024-02-29\"", "2024-02-29"},
    {{TYPE_DATE, -1}, "19000", NULL},
    {{TYPE_DATE, -1}, "\"Mon 04/03/2024\"", NULL},
    {{TYPE_TIMESTAMP, -1}, "\"10:00 04/03/2024\"", NULL},
    {{TYPE_TIMESTAMP, -1}, "\"Jan 4 24 10:00\"", "2024-01-04 10:00:00"},
    {{TYPE_TIMESTAMP, -1}, "\"0\"", "1970-01-01 00:00:00"},
    {{TYPE_TIMESTAMP, -1}, "\"-86400\"", "1969-12-31 00:00:00"},
    {{TYPE_JSON, -1}, "\"\\ud83d\"", "\"\\ud83d\""},
    {{TYPE_JSONB, -1}, "\"\\ud83d\"", NULL},
    {{TYPE_TEXT, -1}, "\"\\ud83d\"", NULL},
    {{TYPE_INTERVAL, -1}, "\"PT90M\"", "01:30:00"},
    {{TYPE_JSONB, -1}, "{\"b\":1, \"a\":[null]}", "{\"a\": [null], \"b\": 1}"},
    {{TYPE_JSON, -1}, " {\"b\":1,  \"a\":2} ", "{\"b\":1,  \"a\":2}"},
    {{TYPE_INT4_ARRAY, -1}, "[1, null, \"3\"]", "{1,NULL,3}"},
    {{TYPE_INT4_ARRAY, -1}, "[[1,2],[3,4]]", "{{1,2},{3,4}}"},
    {{TYPE_INT4_ARRAY, -1}, "[]", "{}"},
    {{TYPE_INT4_ARRAY, -1}, "\"{5}\"", "{5}"},
    {{TYPE_INT4_ARRAY, -1}, "[[1,2],[3]]", NULL},
    {{TYPE_INT4_ARRAY, -1}, "[1,[2]]", NULL},
    {{TYPE_INT4_ARRAY, -1}, "[1,[]]", NULL},
    {{TYPE_INT4_ARRAY, -1}, "[[],1]", NULL},
    {{TYPE_INT4_ARRAY, -1}, "[[[[[[[1]]]]]]]", NULL},
};

START_TEST(converts_values) {
    const char *row = decode_value(conversions[_i].type, conversions[_i].json);
    ck_assert_pstr_eq(row, conversions[_i].expected);
    if (!row) ck_assert_ptr_nonnull(strstr(err.message, "field \"x\""));
}

START_TEST(epoch_unit_overrides_the_size_rule) {
    ck_assert_pstr_eq(
        decode_one(type_of(TYPE_TIMESTAMP), (DecoderSpec){.epoch_unit_us = 1000}, "{\"x\":1500}"),
        "1970-01-01 00:00:01.5");
}

START_TEST(matches_names) {
    static const char *const cases[][2] = {{"{\"a\":1,\"b\":2}", "1, 2"},
                                           {"{\"b\":1,\"a\":2}", "2, 1"},
                                           {"{\"B\":3}", "null, 3"},
                                           {"{\"A\":\"bad\",\"a\":4}", "4, null"},
                                           {"{\"a\":4,\"A\":5}", "4, null"},
                                           {"{\"a\":1,\"a\":null}", "null, null"},
                                           {"{\"a\":1,\"a\":2,\"a\":3,\"A\":4}", "3, null"},
                                           {"{\"a\":1,\"c\":\"\\ud83d\"}", "1, null"},
                                           {"{\"\\u0061\":6,\"ab\":7}", "6, null"},
                                           {"\xef\xbb\xbf {}\n", "null, null"},
                                           {"{\"c\":{\"a\":1}}", "null, null"},
                                           {"[1]", NULL},
                                           {"{\"a\":1}{}", NULL},
                                           {"", NULL}};
    Type types[] = {type_of(TYPE_INT4), type_of(TYPE_INT4)};
    Decoder *decoder = open_decoder("ab", types, (DecoderSpec){0});
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) /* The second time, its guesses are right. */
        ck_assert_pstr_eq(decode(decoder, types, 2, bytes_of_str(cases[i / 2][0])),
                          cases[i / 2][1]);
}

START_TEST(reads_keys_and_whole_records) {
    const DecoderSpec key = {.is_key = true}, whole = {.whole = true};
    ck_assert_pstr_eq(decode_one(type_of(TYPE_INT4), key, "7"), "7");
    ck_assert_pstr_eq(decode_one(type_of(TYPE_INT4), key, "{\"x\": 7}"), "7");
    ck_assert_pstr_eq(decode_one(type_of(TYPE_TEXT), key, "\"north\""), "north");
    ck_assert_pstr_eq(decode_one(type_of(TYPE_TEXT), key, "north"), "north");
    ck_assert_ptr_null(decode_one(type_of(TYPE_TEXT), key, "null"));
    ck_assert_ptr_null(decode_one(type_of(TYPE_INT4), key, "{\"y\": 7}"));
    ck_assert(error_is(&err, SQLSTATE_NOT_NULL_VIOLATION));
    ck_assert_pstr_eq(decode_one(type_of(TYPE_JSONB), whole, " [1,2] "), "[1, 2]");
    ck_assert_ptr_null(decode_one(type_of(TYPE_JSONB), whole, "1 2"));
}

START_TEST(limits_depth) {
    for (int depth = JSON_SCAN_DEPTH_MAX; depth <= JSON_SCAN_DEPTH_MAX + 1; depth++) {
        Buf text = {.arena = &arena};
        for (int i = 0; i < 2 * (depth - 1); i++) buf_byte(&text, i < depth - 1 ? '[' : ']');
        ck_assert_int_eq(!decode_value(type_of(TYPE_TEXT), buf_cstr(&text)),
                         depth > JSON_SCAN_DEPTH_MAX);
    }
}

START_TEST(refuses_unclear_dates_in_an_array) {
    Type dates = type_of(type_info(TYPE_DATE)->array);
    ck_assert_ptr_null(decode_value(dates, "\"{2024-03-04,04/03/2024}\""));
    ck_assert_pstr_eq(decode_value(dates, "\"{2024-03-04, 2024-04-03}\""),
                      "{2024-03-04,2024-04-03}");
}

/* Each of these numbers would take 400 bytes. */
START_TEST(a_repeated_name_takes_no_memory) {
    Buf record = {.arena = &arena};
    for (int i = 0; i < 20000; i++) buf_printf(&record, "%c\"x\":1e1000", i ? ',' : '{');
    buf_str(&record, ",\"x\":7}");
    ck_assert_pstr_eq(decode_one(type_of(TYPE_NUMERIC), (DecoderSpec){0}, buf_cstr(&record)), "7");
    ck_assert_uint_lt(arena.size, 4 * MB);
}

START_TEST(both_scanners_stop_at_every_special_byte) {
    uint8_t text[40];
    for (int byte = 0; byte < 256; byte++)
        for (size_t at = 0; at < sizeof text; at++) {
            memset(text, 'a', sizeof text);
            text[at] = (uint8_t)byte;
            bool special = byte < ' ' || byte > 127 || byte == '"' || byte == '\\';
            const uint8_t *end = text + sizeof text, *expected = special ? text + at : end;
            if (json_plain_end(text, end) != expected ||
                json_plain_end_portable(text, end) != expected)
                ck_abort_msg("byte %d at %zu", byte, at);
        }
}

static const char *random_number(uint64_t *seed, bool with_fraction) {
    Buf text = {.arena = &arena};
    if (unit_random(seed) % 2) buf_byte(&text, '-');
    uint64_t whole = unit_random(seed);
    buf_printf(&text, "%llu", (unsigned long long)(whole >> unit_random(seed) % 64));
    for (uint64_t i = 0, n = with_fraction ? unit_random(seed) % 14 : 0; i < n; i++)
        buf_printf(&text, "%s%d", i ? "" : ".", (int)(unit_random(seed) % 10));
    return buf_cstr(&text);
}

START_TEST(fast_numbers_equal_parsed_ones) {
    static const Type types[] = {{TYPE_INT2, -1},   {TYPE_INT4, -1},   {TYPE_INT8, -1},
                                 {TYPE_FLOAT4, -1}, {TYPE_FLOAT8, -1}, {TYPE_NUMERIC, -1},
                                 NUMERIC(12, 2),    NUMERIC(38, 18),   NUMERIC(6, 9)};
    uint64_t seed = (uint64_t)_i;
    for (int i = 0; i < 2000; i++, arena_reset(&arena)) {
        Type type = PICK(&seed, types);
        const char *number = random_number(&seed, type_info(type.id)->repr != REPR_INT);
        Datum value;
        Buf expected = {.arena = &arena};
        if (datum_parse(type, bytes_of_str(number), &utc, &arena, &value, &err))
            datum_print(type, value, &utc, &expected);
        ck_assert_pstr_eq(decode_value(type, number), expected.len ? buf_cstr(&expected) : NULL);
    }
}

static json_t *random_json(uint64_t *seed, int depth) {
    static const char *const pieces[] = {
        "", "a", "\"", "\\", "\n", "\1", "\u00e9", "\u20ac", "\U0001F600", "a longer run of text"};
    static const char *const names[] = {"a", "b", "c", "other", "\u00e9"};
    uint64_t kind = depth ? unit_random(seed) % (depth < 3 ? 8 : 6) : 7, n = unit_random(seed) % 5;
    if (kind == 0) return n < 2 ? json_boolean(n) : json_null();
    if (kind == 1) return json_integer((int32_t)unit_random(seed));
    if (kind == 2) return json_real((int16_t)unit_random(seed) / 4096e3);
    Buf text = {.arena = &arena};
    json_t *container = kind == 6 ? json_array() : kind == 7 ? json_object() : NULL;
    while (n--) {
        if (kind == 6) json_array_append_new(container, random_json(seed, depth + 1));
        const char *name = PICK(seed, names);
        if (kind == 7) json_object_set_new(container, name, random_json(seed, depth + 1));
        buf_str(&text, PICK(seed, pieces));
    }
    return container ? container : json_string(buf_cstr(&text));
}

static Bytes random_record(uint64_t *seed) {
    static const size_t styles[] = {JSON_COMPACT, JSON_ENSURE_ASCII, JSON_INDENT(1)};
    static const char damage[] = "\"\\{}[],:0-.eun \t\x1f\x80\xc3\xed\xff";
    json_t *object = random_json(seed, 0);
    char *text = json_dumps(object, PICK(seed, styles));
    json_decref(object);
    arena_defer(&arena, free, text);
    size_t len = strlen(text), at = unit_random(seed) % len, how = unit_random(seed) % 4;
    if (how == 0) text[at] = damage[unit_random(seed) % (sizeof damage - 1)];
    if (how == 1) memmove(text + at, text + at + 1, --len - at);
    return bytes_of(text, how == 2 && at % 2 ? at : len);
}

static void check_field(const json_t *expected, const Vec *vec) {
    ck_assert_int_eq(vec->nulls[0], !expected || json_is_null(expected));
    if (vec->nulls[0]) return;
    Bytes text = vec->values[0].bytes;
    json_t *got =
        json_is_string(expected)
            ? json_stringn((const char *)text.ptr, text.len)
            : json_loadb((const char *)text.ptr, text.len,
                         JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, NULL);
    ck_assert(json_equal(got, expected));
    json_decref(got);
}

START_TEST(agrees_with_jansson) {
    uint64_t seed = (uint64_t)_i;
    Type types[] = {type_of(TYPE_TEXT), type_of(TYPE_TEXT), type_of(TYPE_TEXT)};
    Decoder *decoder = open_decoder("abc", types, (DecoderSpec){0});
    Batch batch = batch_new(&arena, types, 3, 1);
    for (int i = 0; i < 2000; i++) {
        Bytes record = arena_bytes(&arena, random_record(&seed));
        json_error_t error;
        json_t *expected =
            json_loadb((const char *)record.ptr, record.len, JSON_DECODE_INT_AS_REAL, &error);
        /* We have no limit on a number, and refuse NUL or half of a surrogate pair only where it
         * would be stored. */
        if (!expected && (json_error_code(&error) == json_error_numeric_overflow ||
                          strstr(error.text, "invalid Unicode '") ||
                          memmem(record.ptr, record.len, "\\u0000", 6)))
            continue;
        bool ok = decoder->decode(decoder, record, batch.columns, 0, &arena, &err);
        ck_assert_msg(ok == json_is_object(expected), "%.*s", BYTES_ARG(record));
        ck_assert(ok || utf8_is_valid(bytes_of_str(err.message)));
        for (int c = 0; ok && c < 3; c++)
            check_field(json_object_getn(expected, &"abc"[c], 1), &batch.columns[c]);
        json_decref(expected);
    }
}

void unit_add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, NULL, release);
    tcase_add_loop_test(tests, converts_values, 0, COUNT_OF(conversions));
    tcase_add_test(tests, epoch_unit_overrides_the_size_rule);
    tcase_add_test(tests, matches_names);
    tcase_add_test(tests, reads_keys_and_whole_records);
    tcase_add_test(tests, limits_depth);
    tcase_add_test(tests, refuses_unclear_dates_in_an_array);
    tcase_add_test(tests, a_repeated_name_takes_no_memory);
    tcase_add_test(tests, both_scanners_stop_at_every_special_byte);
    tcase_add_loop_test(tests, fast_numbers_equal_parsed_ones, 0, 5);
    tcase_add_loop_test(tests, agrees_with_jansson, 0, 10);
}
