/* Date, time and formatting functions at their edges. Expected text is PostgreSQL 15's, in New
 * York's zone. */
#include "functions/expr.h"
#include "unit.h"
#include "values/datetime.h"

static Arena arena;
static Env env;
static Error err;

static void set_up(void) { env = (Env){.style.zone = timezone_find("America/New_York", &err)}; }
static void tear_down(void) { arena_release(&arena); }

/* A type's name, a blank, and the value's text. */
static const Expr *literal(const char *text) {
    size_t len = strcspn(text, " ");
    Type type = type_of(type_by_name(arena_str(&arena, bytes_of(text, len)))->id);
    Datum value;
    if (!strcmp(text + len, " NULL")) return expr_const(&arena, type, NULL);
    ck_assert(datum_parse(type, bytes_of_str(text + len + 1), &env.style, &arena, &value, &err));
    return expr_const(&arena, type, &value);
}

static const Expr *call_of(const char *name, const Expr *const *args, size_t count) {
    TypeId types[FUNC_MAX_ARGS];
    for (size_t i = 0; i < count; i++) types[i] = args[i]->type.id;
    const Func *func = func_find(name, types, count);
    ck_assert_ptr_nonnull(func);
    return expr_call(&arena, func, type_of(func->result), args, count);
}

static const char *text_of(Type type, Datum value) {
    Buf out = {.arena = &arena};
    datum_print(type, value, &env.style, &out);
    return buf_cstr(&out);
}

static const char *result_of(const Expr *expr) {
    Datum value;
    bool is_null;
    if (!expr_eval_one(expr, &env, &arena, &value, &is_null, &err))
        return arena_printf(&arena, "error %s", err.sqlstate);
    return is_null ? "NULL" : text_of(expr->type, value);
}

static const struct {
    const char *name, *args[5], *expected;
} calls[] = {
    {"+", {"timestamptz 2021-03-13 12:00", "interval 1 day"}, "2021-03-14 12:00:00-04"},
    {"+", {"timestamptz 2021-03-13 12:00", "interval 24 hours"}, "2021-03-14 13:00:00-04"},
    {"+", {"timestamp 2024-01-31", "interval 1 month 1 day"}, "2024-03-01 00:00:00"},
    {"+", {"timestamp 294276-12-31", "interval 1 day"}, "error 22008"},
    {"+", {"timestamp infinity", "interval -1 day"}, "infinity"},
    {"+", {"date 5874897-12-31", "int4 1"}, "error 22008"},
    {"-", {"time 01:00", "interval 50 hours"}, "23:00:00"},
    {"-", {"timestamp 2024-01-01", "timestamp 2024-03-01 12:00"}, "-60 days -12:00:00"},
    {"-", {"date infinity", "date 2024-01-01"}, "error 22008"},
    {"*", {"interval 1 month 1 day 1 hour", "float8 0.3"}, "9 days 07:30:00"},
    {"*", {"interval 1 day", "float8 NaN"}, "error 22008"},
    {"/", {"interval 1 month", "float8 7"}, "4 days 06:51:25.6896"},
    {"/", {"interval 1 month", "float8 0"}, "error 22012"},
    {"age", {"timestamp 2024-03-01", "timestamp 2023-01-31 12:00"}, "1 year 1 mon 12:00:00"},
    {"age", {"timestamp 2023-01-31 12:00", "timestamp 2024-03-01"}, "-1 years -1 mons -12:00:00"},
    {"justify_interval", {"interval -1 month 1 hour"}, "-29 days -23:00:00"},
    {"extract", {"text century", "date 0101-01-01 BC"}, "-2"},
    {"extract", {"text isoyear", "date 2021-01-01"}, "2020"},
    {"extract", {"text hour", "date 2021-01-01"}, "error 0A000"},
    {"extract", {"text fortnight", "date 2021-01-01"}, "error 22023"},
    {"extract", {"text julian", "timestamp 2024-03-01 08:00"}, "2460371.33333333333333333333"},
    {"extract", {"text timezone_hour", "timestamptz 2024-07-01"}, "-4"},
    {"extract", {"text year", "timestamp -infinity"}, "-Infinity"},
    {"extract", {"text month", "timestamp infinity"}, "NULL"},
    {"extract", {"text epoch", "interval 13 months 1.5 seconds"}, "34149601.500000"},
    {"date_part", {"text milliseconds", "time 00:00:01.2345"}, "1234.5"},
    {"date_trunc", {"text hour", "timestamptz 2021-11-07 01:30-04"}, "2021-11-07 01:00:00-04"},
    {"date_trunc", {"text day", "timestamptz 2021-11-07 12:00"}, "2021-11-07 00:00:00-04"},
    {"date_trunc", {"text century", "timestamp 2000-12-31"}, "1901-01-01 00:00:00"},
    {"date_trunc", {"text week", "interval 8 days"}, "error 0A000"},
    {"date_bin",
     {"interval 7 minutes", "timestamp 1999-12-31 23:59", "timestamp 2000-01-01"},
     "1999-12-31 23:53:00"},
    {"date_bin",
     {"interval 1 month", "timestamp 2024-01-01", "timestamp 2000-01-01"},
     "error 0A000"},
    {"timezone", {"text PST", "timestamptz 2024-07-01 12:00Z"}, "2024-07-01 04:00:00"},
    {"timezone", {"text +02", "timestamptz 2024-07-01 12:00Z"}, "2024-07-01 10:00:00"},
    {"timezone", {"text Nowhere", "timestamp 2024-07-01"}, "error 22023"},
    {"make_date", {"int4 -44", "int4 3", "int4 15"}, "0044-03-15 BC"},
    {"make_date", {"int4 2023", "int4 2", "int4 29"}, "error 22008"},
    {"to_timestamp", {"float8 1e17"}, "error 22008"},
    {"overlaps", {"time 01:00", "time 02:00", "time 02:00", "time 03:00"}, "f"},
    {"overlaps", {"time 01:00", "time 03:00", "time 02:00", "time NULL"}, "t"},
    {"overlaps", {"time 01:00", "time NULL", "time 02:00", "time 03:00"}, "NULL"},
    {"to_char",
     {"timestamptz 2021-01-03 00:05:06.789", "text Day, FMDDth Mon IYYY-IW HH:MI:SS.MS a.m. TZ OF"},
     "Sunday   , 3rd Jan 2020-53 12:05:06.789 a.m. EST -05"},
    {"to_char",
     {"timestamp 0044-03-15 BC", "text \"Year\" YYYY BC CC RM J"},
     "Year 0044 BC -01 III  1705428"},
    {"to_char", {"timestamp infinity", "text YYYY"}, "NULL"},
    {"to_char", {"interval -14 months -3 minutes", "text YYYY MM MI"}, "-0001 -02 -03"},
    {"to_char", {"interval 1 day", "text Day"}, "error 22007"},
    {"to_timestamp",
     {"text 20240301083015123", "text YYYYMMDDHH24MISSFF3"},
     "2024-03-01 08:30:15.123-05"},
    {"to_timestamp",
     {"text 2024-03-01 08:30 -03", "text YYYY-MM-DD HH24:MI TZH"},
     "2024-03-01 06:30:00-05"},
    {"to_timestamp", {"text 13:00", "text HH:MI"}, "error 22007"},
    {"to_date", {"text 2020 53 7", "text IYYY IW ID"}, "2021-01-03"},
    {"to_date", {"text   69/ dec", "text YY-Mon"}, "2069-12-01"},
    {"to_date", {"text 2023-02-29", "text YYYY-MM-DD"}, "error 22008"},
    {"to_char", {"numeric -0.1", "text 99.99"}, "  -.10"},
    {"to_char", {"numeric 0.004", "text FM9.99"}, "0."},
    {"to_char", {"numeric 12.5", "text FM0999.900S"}, "0012.500+"},
    {"to_char", {"numeric 1000", "text 999.9"}, " ###.#"},
    {"to_char", {"numeric 0.00012345", "text 9.99EEEE"}, " 1.23e-04"},
    {"to_char", {"int4 1994", "text FMRN"}, "MCMXCIV"},
    {"to_char", {"int4 12", "text 99V99"}, " 1200"},
    {"to_char", {"int4 1", "text 9.9.9"}, "error 42601"},
    {"to_char", {"float8 148.5", "text 9G999D99MI"}, "  148.50 "},
    {"to_number", {"text <1,234.567>", "text 9G999D99PR"}, "-1234.56"},
    {"to_number", {"text 1234", "text 99V99"}, "12.3400000000000000"},
    {"to_number", {"text abc", "text 999"}, "error 22P02"},
};

START_TEST(gives_postgresqls_result) {
    const Expr *args[4];
    size_t count = 0;
    for (; calls[_i].args[count]; count++) args[count] = literal(calls[_i].args[count]);
    ck_assert_str_eq(result_of(call_of(calls[_i].name, args, count)), calls[_i].expected);
}
END_TEST

/* The second row's text is bad for the first two functions. */
static const struct {
    const char *name;
    size_t text_arg;
    const char *texts[3], *first, *third;
} varying[] = {
    {"extract", 0, {"year", "", "month"}, "2024", "3"},
    {"timezone", 0, {"Asia/Tokyo", "", "UTC"}, "2024-03-01 21:00:00", "2024-03-01 12:00:00"},
    {"to_char", 1, {"YYYY", "DD", "MM"}, "2024", "03"},
};

START_TEST(names_may_vary_by_row) {
    Type text = type_of(TYPE_TEXT);
    Batch batch = batch_new(&arena, &text, 1, 3);
    for (; batch.len < 3; batch.len++)
        batch.columns[0].values[batch.len].bytes = bytes_of_str(varying[_i].texts[batch.len]);
    const Expr *args[2];
    args[varying[_i].text_arg] = expr_column(&arena, text, 0);
    args[!varying[_i].text_arg] = literal("timestamptz 2024-03-01 12:00Z");
    Eval eval = eval_begin(&env, &batch, &arena);
    Vec out = expr_eval(&eval, call_of(varying[_i].name, args, 2), NULL);
    ck_assert_str_eq(text_of(out.type, out.values[0]), varying[_i].first);
    ck_assert_str_eq(text_of(out.type, out.values[2]), varying[_i].third);
    ck_assert_int_eq(eval.has_faults, _i < 2);
}
END_TEST

START_TEST(series_steps_by_local_days) {
    const Expr *args[] = {literal("timestamptz 2021-03-15"), literal("timestamptz 2021-03-14"),
                          literal("interval -1 day")};
    const Generator *series = call_of("generate_series", args, 3)->func->generator;
    Vec types[] = {{args[0]->type}, {args[1]->type}, {args[2]->type}};
    Call call = {.env = &env, .arena = &arena, .args = types, .arg_count = 3, .err = &err};
    void *state = arena_zalloc(&arena, series->state_size);
    Datum value;
    bool is_null;
    ck_assert(
        series->start(&call, (Datum[]){args[0]->value, args[1]->value, args[2]->value}, state));
    ck_assert_int_eq(series->next(&call, state, &value, &is_null), ROW_READY);
    ck_assert_str_eq(text_of(args[0]->type, value), "2021-03-15 00:00:00-04");
    ck_assert_int_eq(series->next(&call, state, &value, &is_null), ROW_READY);
    ck_assert_str_eq(text_of(args[0]->type, value), "2021-03-14 00:00:00-05");
    ck_assert_int_eq(series->next(&call, state, &value, &is_null), ROW_DONE);
}
END_TEST

START_TEST(sleep_stops_when_cancelled) {
    const Expr *hour = literal("float8 3600");
    env.cancel = &(Cancel){.deadline_ns = clock_monotonic_ns() + NS_PER_MS};
    ck_assert_str_eq(result_of(call_of("pg_sleep", &hour, 1)), "error 57014");
}
END_TEST

const char *const unit_name = "datetime_functions";

void unit_add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, gives_postgresqls_result, 0, COUNT_OF(calls));
    tcase_add_loop_test(tests, names_may_vary_by_row, 0, COUNT_OF(varying));
    tcase_add_test(tests, series_steps_by_local_days);
    tcase_add_test(tests, sleep_stops_when_cancelled);
}
