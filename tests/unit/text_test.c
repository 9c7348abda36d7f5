/* Expected values are PostgreSQL 15's: a text form, or an error's SQLSTATE. */
#include "functions/expr.h"
#include "unit.h"
#include "values/encoding.h"
#include "values/utf8.h"

#include <utf8proc.h>

const char *const unit_name = "text";

static Arena arena;
static const Env env;
static Error err;

static void release(void) { arena_release(&arena); }

static const char *printed(Type type, Datum value) {
    Buf out = {.arena = &arena};
    datum_print(type, value, &env.style, &out);
    return buf_cstr(&out);
}

static Datum parsed(TypeId type, const char *text) {
    Datum value;
    ck_assert(datum_parse(type_of(type), bytes_of_str(text), &env.style, &arena, &value, &err));
    return value;
}

static const struct {
    const char *type;
    int32_t mod;
    const char *input, *expected;
} forms[] = {
    {"name", -1, "éééééééééééééééééééééééééééééééé", "ééééééééééééééééééééééééééééééé"},
    {"varchar", 6, "éa  ", "éa"},
    {"varchar", 6, "abc", "22001"},
    {"bpchar", 7, "é", "é  "},
    {"bpchar", 5, "ab", "22001"},
    {"char", -1, "é", "\\303"},
    {"char", -1, "\\101", "A"},
    {"char", -1, "", ""},
    {"bytea", -1, "\\xDE ad", "\\xdead"},
    {"bytea", -1, "\\xd", "22023"},
    {"bytea", -1, "a\\\\\\001", "\\x615c01"},
    {"bytea", -1, "\\400", "22P02"},
    {"uuid", -1, "{A0EEBC99-9c0b4ef8-bb6d-6bb9-bd380a11}", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
    {"uuid", -1, "a0-eebc999c0b4ef8bb6d6bb9bd380a11", "22P02"},
    {"_text", -1, " { a b , \"\", NULL,\"null\",\\\"x } ",
     "{\"a b\",\"\",NULL,\"null\",\"\\\"x\"}"},
    {"_text", -1, "{a,}", "22P02"},
    {"_text", -1, "{\"a\"b}", "22P02"},
    {"_int4", -1, "{}", "{}"},
    {"_int4", -1, "[0:1][2:2]={{1},{2}}", "[0:1][2:2]={{1},{2}}"},
    {"_int4", -1, "{{1},{2,3}}", "22P02"},
    {"_int4", -1, "{1,{2}}", "22P02"},
    {"_int4", -1, "[1:3]={1}", "22P02"},
    {"_int4", -1, "{{{{{{{1}}}}}}}", "54000"},
    {"_bpchar", 6, "{a,NULL}", "{\"a \",NULL}"},
};

START_TEST(forms_read_and_write) {
    Type type = {type_by_name(forms[_i].type)->id, forms[_i].mod};
    Datum value, received;
    bool ok = datum_parse(type, bytes_of_str(forms[_i].input), &env.style, &arena, &value, &err);
    ck_assert_str_eq(ok ? printed(type, value) : err.sqlstate, forms[_i].expected);
    if (!ok) return;
    Buf sent = {.arena = &arena};
    datum_send(type, value, &sent);
    ck_assert(datum_receive(type, buf_bytes(&sent), &arena, &received, &err));
    ck_assert(bytes_equal(received.bytes, value.bytes));
}

START_TEST(an_array_is_sent_as_postgres_sends_it) {
    Type type = type_of(TYPE_INT4_ARRAY);
    Buf sent = {.arena = &arena};
    datum_send(type, parsed(type.id, "[0:1]={7,NULL}"), &sent);
    ck_assert_str_eq(printed(type_of(TYPE_BYTEA), (Datum){.bytes = buf_bytes(&sent)}),
                     "\\x00000001000000010000001700000002000000000000000400000007ffffffff");
    Datum value;
    for (size_t len = 0; len < sent.len; len++)
        ck_assert(!datum_receive(type, bytes_of(sent.data, len), &arena, &value, &err));
}

START_TEST(arrays_and_padded_text_have_their_order) {
    static const char *const sorted[] = {"{}",      "{1}",      "[0:1]={1,2}", "{1,2}",
                                         "{{1,2}}", "{1,NULL}", "{2}",         "{NULL}"};
    for (size_t i = 1; i < COUNT_OF(sorted); i++)
        ck_assert_int_lt(datum_compare(type_of(TYPE_INT4_ARRAY),
                                       parsed(TYPE_INT4_ARRAY, sorted[i - 1]),
                                       parsed(TYPE_INT4_ARRAY, sorted[i])),
                         0);
    ck_assert_int_eq(
        datum_compare(type_of(TYPE_BPCHAR), parsed(TYPE_BPCHAR, "a  "), parsed(TYPE_BPCHAR, "a")),
        0);
}

START_TEST(validation_agrees_with_utf8proc) {
    static const uint8_t edges[] = {0,    0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf,
                                    0xc1, 0xc2, 0xe0, 0xed, 0xf0, 0xf4, 0xf5};
    uint64_t seed = (uint64_t)_i;
    for (int round = 0; round < 5000; round++) {
        uint8_t text[20];
        memset(text, 'a', sizeof text);
        for (size_t at = unit_random(&seed) % 17, end = at + 1 + unit_random(&seed) % 4; at < end;
             at++)
            text[at] = edges[unit_random(&seed) % COUNT_OF(edges)];
        size_t valid = 0, chars = 0;
        for (int32_t code; valid < sizeof text; chars++) {
            utf8proc_ssize_t len =
                utf8proc_iterate(text + valid, (utf8proc_ssize_t)(sizeof text - valid), &code);
            if (len < 0 || !code) break;
            valid += (size_t)len;
        }
        ck_assert_uint_eq(utf8_valid_prefix(bytes_of(text, sizeof text)), valid);
        ck_assert_uint_eq(utf8_length(bytes_of(text, valid)), chars);
    }
    ck_assert(!utf8_validate(bytes_of_str("a\xe2\x82"), &err));
    ck_assert_str_eq(err.message, "invalid byte sequence for encoding \"UTF8\": 0xe2 0x82");
}

/* Calls a function whose arguments are all text, and end at NULL. */
static const char *call(const char *name, const char *const *texts) {
    const Expr *args[4];
    size_t count = 0;
    for (; texts[count]; count++)
        args[count] =
            expr_const(&arena, type_of(TYPE_TEXT), &(Datum){.bytes = bytes_of_str(texts[count])});
    const Func *func =
        func_find(name, (TypeId[]){TYPE_TEXT, TYPE_TEXT, TYPE_TEXT, TYPE_TEXT}, count);
    const Expr *expr = expr_call(&arena, func, type_of(func->result), args, count);
    Datum value;
    bool is_null;
    if (!expr_eval_one(expr, &env, &arena, &value, &is_null, &err)) return err.sqlstate;
    return is_null ? "NULL" : printed(expr->type, value);
}

static const struct {
    const char *name, *args[5], *expected;
} calls[] = {
    {"regexp_match", {"abc", "a|ab|abc"}, "{abc}"},
    {"regexp_match", {"abcd", "(a|ab)(c|bcd)(d*)"}, "{ab,c,d}"},
    {"regexp_match", {"ab123x", "(.*?)(\\d+)(.*)"}, "{ab,1,\"\"}"},
    {"regexp_match", {"aab", "a?(ab)?(b*?)"}, "{ab,\"\"}"},
    {"regexp_match", {"aabaa", "(a|aa)(b?)\\1"}, "{aa,b}"},
    {"regexp_match", {"cbcb", "c*([^a]+)+"}, "{b}"},
    {"regexp_match", {"b", "(a)|b"}, "{NULL}"},
    {"regexp_match", {"a\n", "a$"}, "NULL"},
    {"regexp_match", {"a\nb", "^.$", "n"}, "{a}"},
    {"regexp_match", {"x été", "\\m[[:alpha:]]{2,}\\M"}, "{été}"},
    {"regexp_match", {"a b", "a \\  b # c", "x"}, "{\"a b\"}"},
    {"regexp_match", {"a.", "***=."}, "{.}"},
    {"regexp_match", {"a", "a++"}, "2201B"},
    {"regexp_match", {"a", "(*ACCEPT)"}, "2201B"},
    {"regexp_match", {"a", "a", "g"}, "22023"},
    {"regexp_like", {"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaacb", "^(a|aa)+b"}, "f"},
    {"regexp_replace", {"aéc", "x*", "-", "g"}, "-a-é-c-"},
    {"regexp_split_to_array", {"a b", "\\s*"}, "{a,b}"},
    {"substring", {"foobar", "%#\"o+#\"%", "#"}, "oo"},
    {"~~", {"aéb_", "%é%\\_"}, "t"},
    {"~~", {"aab", "%a_b%b"}, "f"},
    {"~~", {"ab", "a\\"}, "22025"},
    {"~~*", {"ÉTÉ", "é_é"}, "t"},
    {"upper", {"ßÿ"}, "ßŸ"},
    {"translate", {"aéc", "éc", "€"}, "a€"},
    {"decode", {"YQ= =", "base64"}, "\\x61"},
    {"unistr", {"\\d83d\\de00"}, "😀"},
    {"quote_ident", {"select"}, "\"select\""},
    {"quote_literal", {"a\\'"}, "E'a\\\\'''"},
};

START_TEST(functions_answer_as_postgres_does) {
    ck_assert_str_eq(call(calls[_i].name, calls[_i].args), calls[_i].expected);
}

START_TEST(what_pcre2_cannot_do_is_refused) {
    ck_assert_str_eq(call("regexp_like", (const char *[]){"ab", "(?<=a+)b", NULL}), "0A000");
    ck_assert_str_eq(call("regexp_like", (const char *[]){"ab", "a", "b", NULL}), "0A000");
    const char *many = arena_printf(&arena, "%060dcb", 0);
    ck_assert_str_eq(call("regexp_like", (const char *[]){many, "^(0|00)+\\1b", NULL}), "54000");
}

static void *match_many_patterns(void *matched) {
    for (int i = 0; i < 200; i++) {
        const char *pattern = arena_printf(&arena, "^%d$", i % 50);
        *(int *)matched += !strcmp(call("~", (const char *[]){"7", pattern, NULL}), "t");
    }
    return NULL;
}

/* The leak checker also sees whether the thread's cache is freed. */
START_TEST(more_patterns_than_the_cache_holds) {
    Thread thread;
    int matched = 0;
    ck_assert(thread_start(&thread, "regex", match_many_patterns, &matched, &err));
    thread_join(thread);
    ck_assert_int_eq(matched, 4);
}

START_TEST(string_agg_counts_weights_and_skips_nulls) {
    Datum values[] = {parsed(TYPE_TEXT, "x"), parsed(TYPE_TEXT, "a"), parsed(TYPE_TEXT, "y"),
                      parsed(TYPE_TEXT, "b")};
    Datum comma = parsed(TYPE_TEXT, ",");
    Type text = type_of(TYPE_TEXT);
    Vec args[] = {{text, values, (bool[]){true, false, false, false}},
                  vec_repeat(&arena, text, &comma, 4)};
    args[1].nulls[3] = true;
    Call rows = {.env = &env,
                 .arena = &arena,
                 .args = args,
                 .arg_count = 2,
                 .len = 4,
                 .out = vec_new(&arena, text, 1),
                 .err = &err};
    Fold *fold = func_find("string_agg", (TypeId[]){TYPE_TEXT, TYPE_TEXT}, 2)->fold;
    ck_assert(fold(&rows, (int64_t[]){1, 3, 0, 2}, rows.out.values));
    ck_assert_str_eq(printed(text, rows.out.values[0]), "a,a,abb");
    ck_assert(fold(&rows, (int64_t[]){1, 0, 0, 0}, rows.out.values) && rows.out.nulls[0]);
}

void unit_add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, NULL, release);
    tcase_add_loop_test(tests, forms_read_and_write, 0, COUNT_OF(forms));
    tcase_add_test(tests, an_array_is_sent_as_postgres_sends_it);
    tcase_add_test(tests, arrays_and_padded_text_have_their_order);
    tcase_add_loop_test(tests, validation_agrees_with_utf8proc, 0, 4);
    tcase_add_loop_test(tests, functions_answer_as_postgres_does, 0, COUNT_OF(calls));
    tcase_add_test(tests, what_pcre2_cannot_do_is_refused);
    tcase_add_test(tests, more_patterns_than_the_cache_holds);
    tcase_add_test(tests, string_agg_counts_weights_and_skips_nulls);
}
