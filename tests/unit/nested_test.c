/* The forms of json, jsonb and records. Expected text and orders are PostgreSQL's. */
#include "unit.h"
#include "values/json_scan.h"
#include "values/jsonb.h"
#include "values/record.h"

const char *const unit_name = "nested";

static const Type json = {TYPE_JSON, -1}, jsonb = {TYPE_JSONB, -1}, record = {TYPE_RECORD, -1};
static const TextStyle style;
static Arena arena;

static void release_arena(void) { arena_release(&arena); }

static Datum parse(Type type, const char *text) {
    Datum value;
    Error err;
    if (!datum_parse(type, bytes_of_str(text), &style, &arena, &value, &err))
        ck_abort_msg("%.200s: %s", text, err.message);
    return value;
}

static const char *print(Type type, Datum value) {
    Buf text = {.arena = &arena};
    datum_print(type, value, &style, &text);
    return buf_cstr(&text);
}

/* The value as it prints, or the SQLSTATE that refuses it. */
static const char *read_back(Type type, const char *text) {
    Datum value;
    Error err;
    bool ok = datum_parse(type, bytes_of_str(text), &style, &arena, &value, &err);
    return ok ? print(type, value) : arena_strdup(&arena, err.sqlstate);
}

START_TEST(jsonb_is_normalised_and_json_is_kept) {
    static const char *const cases[][2] = {
        {" {\"bb\":1,\"c\":2,\"a\":3,\"c\":4,\"\":[]} ",
         "{\"\": [], \"a\": 3, \"c\": 4, \"bb\": 1}"},
        {"[1.50,-0,-0.0,1e2,1.5E-3,12345678901234567890123456789012345678901]",
         "[1.50, 0, 0.0, 100, 0.0015, 12345678901234567890123456789012345678901]"},
        {"\"\\u00e9\\ud83d\\ude00\\/\\u0001\\n\\\"\"", "\"é😀/\\u0001\\n\\\"\""},
        {"[true,false,null,{},[[]],\"\"]", "[true, false, null, {}, [[]], \"\"]"},
        {"\"\\u0000\"", "22P05"},
        {"{\"\\u0000\":1}", "22P05"},
        {"\"\\ud800\"", "22P02"},
        {"1e1000000", "22003"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ck_assert_str_eq(read_back(jsonb, cases[i][0]), cases[i][1]);
        ck_assert_str_eq(read_back(json, cases[i][0]), cases[i][0]);
    }
}
END_TEST

START_TEST(malformed_text_is_refused) {
    static const char *const texts[] = {"",      " ",       "[1,]",      "{\"a\"}", "{\"a\":1,}",
                                        "{a:1}", "01",      "1.",        ".5",      "+1",
                                        "NaN",   "tru",     "truex",     "1 2",     "[1}",
                                        "\"a",   "\"\\x\"", "\"\\u12\"", "\"\n\"",  "'a'"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        ck_assert_str_eq(read_back(json, texts[i]), "22P02");
        ck_assert_str_eq(read_back(jsonb, texts[i]), "22P02");
    }
}
END_TEST

START_TEST(jsonb_sorts_as_in_postgres) {
    static const char *const ascending[] = {"[]",
                                            "null",
                                            "\"\"",
                                            "\"a\"",
                                            "\"ab\"",
                                            "\"b\"",
                                            "-2",
                                            "1.5",
                                            "10",
                                            "false",
                                            "true",
                                            "[null]",
                                            "[9]",
                                            "[[]]",
                                            "[{}]",
                                            "[1,2]",
                                            "[1,3]",
                                            "{}",
                                            "{\"aa\":1}",
                                            "{\"b\":1}",
                                            "{\"b\":2}",
                                            "{\"b\":1,\"d\":1}",
                                            "{\"aa\":1,\"c\":1}"};
    for (size_t i = 1; i < COUNT_OF(ascending); i++)
        ck_assert_msg(
            datum_compare(jsonb, parse(jsonb, ascending[i - 1]), parse(jsonb, ascending[i])) < 0,
            "%s", ascending[i]);
    ck_assert_int_eq(
        datum_compare(jsonb, parse(jsonb, "{\"a\":[1.0]}"), parse(jsonb, "{\"a\":[1]}")), 0);
}
END_TEST

START_TEST(deep_text_is_refused_and_deep_values_print) {
    enum { DEPTH = 200000 };
    JsonbBuilder builder = jsonb_builder(&arena);
    for (int i = 0; i < DEPTH; i++) jsonb_open(&builder, JSON_KIND_ARRAY);
    for (int i = 0; i < DEPTH; i++) jsonb_close(&builder);
    Datum value;
    ck_assert(jsonb_finish(&builder, &value, &(Error){0}));
    ck_assert_int_eq(datum_compare(jsonb, value, value), 0);
    const char *text = print(jsonb, value);
    ck_assert_uint_eq(strspn(text, "["), DEPTH);
    ck_assert_uint_eq(strspn(text + DEPTH, "]"), DEPTH);
    ck_assert_str_eq(read_back(json, text), "54001");
    ck_assert_str_eq(read_back(jsonb, text), "54001");
}
END_TEST

/* One random document, written twice: as jsonb prints it, and with each object's members
 * backwards, after a duplicate key. Long strings bring in the wider offsets. */
typedef struct Document {
    const char *canonical, *scrambled;
} Document;

static const char *random_scalar(uint64_t *seed) {
    static const char *const fixed[] = {
        "null", "true", "false", "\"é\\n\"", "0.10", "-123456789012345678901234567890123456789.5"};
    size_t pick = unit_below(seed, 10), longest = unit_below(seed, 10) ? 300 : 70000;
    if (pick < COUNT_OF(fixed)) return fixed[pick];
    if (pick < 8)
        return arena_printf(&arena, "%lld", (long long)unit_random(seed) >> unit_below(seed, 64));
    return arena_printf(&arena, "\"%*s\"", (int)unit_below(seed, longest), "");
}

static Document random_document(uint64_t *seed, int depth) {
    static const char *const keys[] = {"", "b", "z", "aa", "é", "aaa"};
    if (!unit_below(seed, (size_t)depth + 1)) {
        const char *scalar = random_scalar(seed);
        return (Document){scalar, scalar};
    }
    bool is_object = unit_below(seed, 2);
    const char *canonical = "", *scrambled = "";
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (unit_below(seed, 2)) continue;
        Document item = random_document(seed, depth - 1);
        const char *comma = *canonical ? ", " : "",
                   *key = is_object ? arena_printf(&arena, "\"%s\": ", keys[i]) : "";
        canonical = arena_printf(&arena, "%s%s%s%s", canonical, comma, key, item.canonical);
        scrambled = is_object ? arena_printf(&arena, "%s[7],\n%s%s%s%s", key, key, item.scrambled,
                                             comma, scrambled)
                              : arena_printf(&arena, "%s%s\t%s", scrambled, comma, item.scrambled);
    }
    return (Document){arena_printf(&arena, is_object ? "{%s}" : "[%s]", canonical),
                      arena_printf(&arena, is_object ? "{%s}" : "[%s]", scrambled)};
}

static void check_part(const JsonbStep *step, void *context) {
    if (step->closes) return;
    unit_check(
        bytes_equal(parse(jsonb, print(jsonb, (Datum){.bytes = step->value})).bytes, step->value));
    JsonbItems items = jsonb_items(step->value);
    for (size_t i = 0, found; items.kind == JSON_KIND_OBJECT && i < items.count; i++)
        unit_check(jsonb_find(&items, jsonb_key_at(&items, i), &found) && found == i &&
                   !jsonb_find(&items, bytes_of_str("c"), &found));
}

START_TEST(a_document_has_one_form) {
    uint64_t seed = (uint64_t)_i;
    Document document = random_document(&seed, 4);
    Datum value = parse(jsonb, document.scrambled), received;
    unit_check(!strcmp(print(jsonb, value), document.canonical));
    jsonb_walk(value.bytes, check_part, NULL);
    Buf wire = {.arena = &arena};
    datum_send(jsonb, value, &wire);
    ck_assert(datum_receive(jsonb, buf_bytes(&wire), &arena, &received, &(Error){0}));
    ck_assert(wire.data[0] == 1 && bytes_equal(received.bytes, value.bytes));
}
END_TEST

static Datum pair(const char *number, const char *text) {
    Buf builder = record_builder(&arena);
    Type types[] = {type_of(TYPE_INT4), type_of(TYPE_TEXT)};
    const char *texts[] = {number, text};
    for (int i = 0; i < 2; i++)
        record_add(&builder,
                   &(RecordField){bytes_of_str("f"), types[i],
                                  texts[i] ? parse(types[i], texts[i]) : (Datum){0}, !texts[i]});
    Datum value;
    ck_assert(record_finish(&builder, &value, &(Error){0}));
    return value;
}

START_TEST(records_print_send_and_sort) {
    ck_assert_str_eq(print(record, pair("1", "a \"b\\")), "(1,\"a \"\"b\\\\\")");
    ck_assert_str_eq(print(record, pair(NULL, "")), "(,\"\")");
    ck_assert_int_lt(datum_compare(record, pair("2", "z"), pair("10", "a")), 0);
    ck_assert_int_lt(datum_compare(record, pair("2", "z"), pair("2", NULL)), 0);
    ck_assert_int_eq(datum_compare(record, pair(NULL, "a"), pair(NULL, "a")), 0);
    static const uint8_t expected[] = {0, 0, 0, 2, 0, 0, 0, 23, 0,   0,   0,   4,
                                       0, 0, 0, 7, 0, 0, 0, 25, 255, 255, 255, 255};
    Buf wire = {.arena = &arena};
    datum_send(record, pair("7", NULL), &wire);
    ck_assert(bytes_equal(buf_bytes(&wire), bytes_of(expected, sizeof expected)));
}
END_TEST

START_TEST(records_do_not_nest_without_end) {
    Datum value = pair("1", "a");
    Error err;
    bool ok = true;
    int depth = 0;
    for (; ok && depth < 100; depth++) {
        Buf builder = record_builder(&arena);
        record_add(&builder, &(RecordField){bytes_of_str("f"), record, value});
        ok = record_finish(&builder, &value, &err);
    }
    ck_assert(!ok && depth > 16);
    ck_assert_str_eq(err.sqlstate, "54001");
}
END_TEST

void unit_add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, NULL, release_arena);
    tcase_add_test(tests, jsonb_is_normalised_and_json_is_kept);
    tcase_add_test(tests, malformed_text_is_refused);
    tcase_add_test(tests, jsonb_sorts_as_in_postgres);
    tcase_add_test(tests, deep_text_is_refused_and_deep_values_print);
    tcase_add_loop_test(tests, a_document_has_one_form, 0, 100);
    tcase_add_test(tests, records_print_send_and_sort);
    tcase_add_test(tests, records_do_not_nest_without_end);
}
