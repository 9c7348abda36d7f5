#include "functions/cast.h"
#include "functions/expr.h"
#include "unit.h"

const char *const unit_name = "expr";

static Arena arena;
static const Env env;

static void release(void) { arena_release(&arena); }

#define ARGS(...) (const Expr *[]){__VA_ARGS__}, COUNT_OF(((const Expr *[]){__VA_ARGS__}))
#define NODE(kind, type, ...) expr_new(&arena, kind, type_of(type), ARGS(__VA_ARGS__))

static Datum parse(Type type, const char *text) {
    Datum value;
    Error err;
    ck_assert_msg(datum_parse(type, bytes_of_str(text), &env.style, &arena, &value, &err), "%s",
                  err.message);
    return value;
}

static const Expr *constant(TypeId type, const char *text) {
    Datum value = text ? parse(type_of(type), text) : (Datum){0};
    return expr_const(&arena, type_of(type), text ? &value : NULL);
}

static const Expr *number(int64_t value) { return expr_int(&arena, TYPE_INT4, value); }
static const Expr *column(int index) { return expr_column(&arena, type_of(TYPE_INT4), index); }

static const Expr *binary(const char *name, const Expr *a, const Expr *b) {
    const Func *func = func_find(name, (TypeId[]){a->type.id, b->type.id}, 2);
    ck_assert_ptr_nonnull(func);
    return expr_call(&arena, func, type_of(func->result), ARGS(a, b));
}

static const Expr *quantified(ExprKind kind, const char *name, const Expr *left,
                              const char *array) {
    Expr *expr = NODE(kind, TYPE_BOOL, left, constant(TYPE_INT4_ARRAY, array));
    expr->func = func_find(name, (TypeId[]){TYPE_INT4, TYPE_INT4}, 2);
    return expr;
}

/* Two columns that pair each of 0, 1 and NULL with each: (0,0), (0,1), (0,NULL), (1,0)... */
static Batch pairs(void) {
    Batch batch = batch_new(&arena, (Type[]){type_of(TYPE_INT4), type_of(TYPE_INT4)}, 2, 9);
    for (batch.len = 0; batch.len < 9; batch.len++) {
        size_t row = batch.len, codes[] = {row / 3, row % 3};
        for (size_t c = 0; c < 2; c++) {
            batch.columns[c].values[row].i = (int64_t)codes[c];
            batch.columns[c].nulls[row] = codes[c] == 2;
        }
    }
    return batch;
}

/* One word a row: its value, `-` for NULL, or its fault's SQLSTATE. */
static const char *show(const Expr *expr, const Batch *batch) {
    Eval eval = eval_begin(&env, batch, &arena);
    Vec result = expr_eval(&eval, expr, NULL);
    Buf out = {.arena = &arena};
    bool any_fault = false;
    for (size_t i = 0; i < batch->len; i++) {
        if (i) buf_byte(&out, ' ');
        any_fault |= eval.faults[i] != NULL;
        if (eval.faults[i])
            buf_str(&out, eval.faults[i]->sqlstate);
        else if (result.nulls[i])
            buf_byte(&out, '-');
        else
            datum_print(result.type, result.values[i], &env.style, &out);
    }
    ck_assert(eval.has_faults == any_fault);
    return buf_cstr(&out);
}

static const char *over_pairs(const Expr *expr) {
    Batch batch = pairs();
    return show(expr, &batch);
}

static const char *once(const Expr *expr) { return show(expr, &(Batch){.len = 1}); }
static const Expr *is_one(const Expr *expr) { return binary("=", expr, number(1)); }
static const Expr *quotient(void) { return binary("/", column(0), column(1)); }

START_TEST(logic_has_three_values) {
    const Expr *a = is_one(column(0)), *b = is_one(column(1));
    ck_assert_str_eq(over_pairs(NODE(EXPR_AND, TYPE_BOOL, a, b)), "f f f f t - f - -");
    ck_assert_str_eq(over_pairs(NODE(EXPR_OR, TYPE_BOOL, a, b)), "f t - t t t - t -");
    ck_assert_str_eq(over_pairs(NODE(EXPR_NOT, TYPE_BOOL, b)), "t f - t f - t f -");
    ck_assert_str_eq(over_pairs(NODE(EXPR_IS_NULL, TYPE_BOOL, b)), "f f t f f t f f t");
    const Func *same =
        func_find("is_not_distinct", (TypeId[]){TYPE_ANYELEMENT, TYPE_ANYELEMENT}, 2);
    ck_assert_str_eq(over_pairs(expr_call(&arena, same, type_of(TYPE_BOOL), ARGS(a, b))),
                     "t f f f t f f f t");
}

START_TEST(a_fault_stays_with_its_row) {
    const char *expected = "22012 0 - 22012 1 - - - -";
    ck_assert_str_eq(over_pairs(quotient()), expected);
    ck_assert_str_eq(over_pairs(NODE(EXPR_COALESCE, TYPE_INT4, quotient(), number(7))),
                     "22012 0 7 22012 1 7 7 7 7");
    const Expr *later = expr_fault(&arena, type_of(TYPE_INT4), "21000", "later");
    ck_assert_str_eq(over_pairs(NODE(EXPR_COALESCE, TYPE_INT4, quotient(), later)),
                     "22012 0 21000 22012 1 21000 21000 21000 21000");
}

START_TEST(a_deciding_argument_hides_a_fault_in_either_order) {
    const Expr *risky = is_one(quotient()), *guard = is_one(column(0));
    const char *both = "f f f 22012 t - - - -", *either = "22012 f - t t t - - -";
    ck_assert_str_eq(over_pairs(NODE(EXPR_AND, TYPE_BOOL, risky, guard)), both);
    ck_assert_str_eq(over_pairs(NODE(EXPR_AND, TYPE_BOOL, guard, risky)), both);
    ck_assert_str_eq(over_pairs(NODE(EXPR_OR, TYPE_BOOL, risky, guard)), either);
    ck_assert_str_eq(over_pairs(NODE(EXPR_OR, TYPE_BOOL, guard, risky)), either);
    const Expr *is_null = NODE(EXPR_IS_NULL, TYPE_BOOL, quotient());
    ck_assert_str_eq(over_pairs(NODE(EXPR_OR, TYPE_BOOL, is_null, guard)), "22012 f t t t t t t t");
}

START_TEST(a_later_evaluation_keeps_earlier_faults) {
    Batch batch = pairs();
    Eval eval = eval_begin(&env, &batch, &arena);
    expr_eval(&eval, quotient(), (bool[9]){true, true});
    expr_eval(&eval, NODE(EXPR_AND, TYPE_BOOL, is_one(quotient()), expr_bool(&arena, false)), NULL);
    ck_assert(eval.has_faults);
    for (size_t i = 0; i < batch.len; i++) ck_assert((eval.faults[i] != NULL) == (i == 0));
}

START_TEST(case_skips_untaken_arms) {
    const Expr *zero = binary("=", column(1), number(0));
    ck_assert_str_eq(over_pairs(NODE(EXPR_CASE, TYPE_INT4, zero, number(9), quotient())),
                     "9 0 - 9 1 - 9 - -");
    ck_assert_str_eq(
        over_pairs(NODE(EXPR_CASE, TYPE_INT4, is_one(quotient()), number(9), number(8))),
        "22012 8 8 22012 9 8 8 8 8");
}

/* Nine rows take the sorted search; one row at a time takes the scan. */
START_TEST(any_and_all) {
    static const struct {
        ExprKind kind;
        const char *op, *array, *expected;
    } cases[] = {
        {EXPR_ANY, "=", "{5,1,3}", "f t -"}, {EXPR_ANY, "=", "{NULL,1}", "- t -"},
        {EXPR_ANY, "=", "{}", "f f f"},      {EXPR_ANY, "=", NULL, "- - -"},
        {EXPR_ALL, "<>", "{5,1}", "t f -"},  {EXPR_ALL, "<>", "{1,NULL}", "- f -"},
        {EXPR_ALL, "<>", "{}", "t t t"},     {EXPR_ALL, "<", "{{1},{2}}", "t f -"},
    };
    Batch all = pairs(), three = batch_slice(&arena, &all, 0, 3);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Expr *expr = quantified(cases[i].kind, cases[i].op, column(1), cases[i].array);
        const char *want = cases[i].expected;
        ck_assert_str_eq(show(expr, &three), want);
        ck_assert_str_eq(show(expr, &all), arena_printf(&arena, "%s %s %s", want, want, want));
    }
}

static const char *cast(TypeId from, const char *text, Type to, bool is_explicit) {
    return once(expr_cast(&arena, constant(from, text), to, is_explicit));
}

START_TEST(casts) {
    Type varchar2 = {TYPE_VARCHAR, 6}, varchar2_array = {type_info(TYPE_VARCHAR)->array, 6};
    ck_assert_str_eq(cast(TYPE_INT4, "123", varchar2, true), "12");
    ck_assert_str_eq(cast(TYPE_INT4, "123", varchar2, false), "22001");
    ck_assert_str_eq(cast(TYPE_BOOL, "t", type_of(TYPE_TEXT), true), "true");
    ck_assert_str_eq(cast(TYPE_TEXT, " 12 ", type_of(TYPE_INT4), true), "12");
    ck_assert_str_eq(cast(TYPE_TEXT, "x", type_of(TYPE_INT4), true), "22P02");
    ck_assert_str_eq(cast(TYPE_INT4_ARRAY, "[0:1]={123,NULL}", varchar2_array, true),
                     "[0:1]={12,NULL}");
    ck_assert_str_eq(cast(TYPE_TEXT_ARRAY, "{1,x}", type_of(TYPE_INT4_ARRAY), true), "22P02");
    ck_assert_int_eq(cast_context(TYPE_INT4, TYPE_TEXT), CAST_ASSIGNMENT);
    ck_assert_int_eq(cast_context(TYPE_TEXT_ARRAY, TYPE_INT4_ARRAY), CAST_EXPLICIT);
    ck_assert_int_eq(cast_context(TYPE_INT4_ARRAY, TYPE_FLOAT8_ARRAY), CAST_IMPLICIT);
    ck_assert_int_eq(cast_context(TYPE_UUID, TYPE_INT4), CAST_NEVER);
    const Expr *instant = expr_column(&arena, type_of(TYPE_TIMESTAMPTZ), 0);
    const Expr *printed = expr_cast(&arena, instant, type_of(TYPE_TEXT), true);
    ck_assert_int_eq(expr_volatility(printed), FUNC_ZONED);
    ck_assert(!expr_can_fail(printed));
    ck_assert(expr_can_fail(expr_cast(&arena, printed, varchar2, false)));
}

static const Expr *every_kind(void) {
    const Expr *wide = constant(TYPE_NUMERIC, "123456789012345678901234567890123456789012345.6");
    const Expr *test =
        NODE(EXPR_OR, TYPE_BOOL, quantified(EXPR_ANY, "=", column(0), "{1,2}"),
             NODE(EXPR_AND, TYPE_BOOL,
                  quantified(EXPR_ALL, "<", expr_param(&arena, type_of(TYPE_INT4), 0), NULL),
                  NODE(EXPR_NOT, TYPE_BOOL,
                       NODE(EXPR_IS_NULL, TYPE_BOOL, constant(TYPE_INTERVAL, "1 day")))));
    const Expr *rest = NODE(EXPR_COALESCE, TYPE_NUMERIC, wide,
                            expr_fault(&arena, wide->type, "21000", "it's two"));
    return NODE(EXPR_CASE, TYPE_NUMERIC, test, expr_cast(&arena, quotient(), wide->type, true),
                rest);
}

START_TEST(prints_as_sql) {
    Buf out = {.arena = &arena};
    expr_print(every_kind(), (const char *[]){"a", "b"}, &out);
    ck_assert_str_eq(
        buf_cstr(&out),
        "CASE WHEN (a = ANY ('{1,2}'::integer[])) OR (($1 < ALL (NULL)) AND (NOT ('1 "
        "day'::interval IS NULL))) "
        "THEN (a / b)::numeric ELSE COALESCE(123456789012345678901234567890123456789012345.6, "
        "error('it''s two')) END");
}

START_TEST(saves_and_loads) {
    Buf saved = {.arena = &arena};
    Error err;
    expr_save(every_kind(), &saved);
    Reader in = reader_of(buf_bytes(&saved));
    ck_assert(expr_equal(expr_load(&in, &arena, &err), every_kind()));
    ck_assert_uint_eq(in.left, 0);
    for (size_t len = 0; len < saved.len; len++) {
        in = reader_of(bytes_of(saved.data, len));
        ck_assert_ptr_null(expr_load(&in, &arena, &err));
        ck_assert_str_eq(err.sqlstate, "XX001");
    }
    ck_assert(!expr_equal(constant(TYPE_NUMERIC, "2.5"), constant(TYPE_NUMERIC, "2.50")));
}

START_TEST(the_stored_format_is_fixed) {
    uint8_t stored[] = {4, 16, 1, 1, '=', 2, 23, 23, 2, 2, 23, 1, 0, 0, 1, 23, 1, 0, 2, 0};
    Error err;
    Reader in = reader_of(bytes_of(stored, sizeof stored));
    ck_assert(expr_equal(expr_load(&in, &arena, &err), is_one(column(0))));
    stored[4] = '$';
    in = reader_of(bytes_of(stored, sizeof stored));
    ck_assert_ptr_null(expr_load(&in, &arena, &err));
    ck_assert_str_eq(err.sqlstate, "42883");
}

START_TEST(every_row_is_unique_and_complete) {
    size_t count;
    const Func *const *funcs = func_all(&count);
    for (size_t i = 0; i < count; i++) {
        const Func *func = funcs[i];
        ck_assert_msg(func_find(func->name, func->args, func_arg_count(func)) == func,
                      "%s is listed twice", func->name);
        ck_assert_msg(!func->doc || (func->example && func->expect), "%s has no example",
                      func->name);
    }
    const Cast *const *all = cast_all(&count);
    for (size_t i = 0; i < count; i++)
        ck_assert_msg(cast_find(all[i]->from, all[i]->to) == all[i], "%d to %d is listed twice",
                      all[i]->from, all[i]->to);
}

void unit_add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, NULL, release);
    tcase_add_test(tests, logic_has_three_values);
    tcase_add_test(tests, a_fault_stays_with_its_row);
    tcase_add_test(tests, a_deciding_argument_hides_a_fault_in_either_order);
    tcase_add_test(tests, a_later_evaluation_keeps_earlier_faults);
    tcase_add_test(tests, case_skips_untaken_arms);
    tcase_add_test(tests, any_and_all);
    tcase_add_test(tests, casts);
    tcase_add_test(tests, prints_as_sql);
    tcase_add_test(tests, saves_and_loads);
    tcase_add_test(tests, the_stored_format_is_fixed);
    tcase_add_test(tests, every_row_is_unique_and_complete);
}
