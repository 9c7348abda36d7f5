/* The number types' forms, functions and casts on edge values. Each expected text is what
 * PostgreSQL 15 gives, or the SQLSTATE of its error. */
#include "functions/expr.h"
#include "unit.h"
#include "values/number.h"

const char *const unit_name = "number";

static Arena arena;
static const Env env;
static Error err;

static void release(void) { arena_release(&arena); }

static const char *print(Type type, Datum value) {
    Buf text = {.arena = &arena};
    datum_print(type, value, &env.style, &text);
    return buf_cstr(&text);
}

static const char *reprint(Type type, const char *text, Datum *value) {
    return datum_parse(type, bytes_of_str(text), &env.style, &arena, value, &err)
               ? print(type, *value)
               : err.sqlstate;
}

static const Expr *constant(TypeId type, const char *text) {
    Datum value;
    ck_assert(datum_parse(type_of(type), bytes_of_str(text), &env.style, &arena, &value, &err));
    return expr_const(&arena, type_of(type), &value);
}

static const char *evaluate(const Expr *expr) {
    Datum value;
    bool is_null;
    return expr_eval_one(expr, &env, &arena, &value, &is_null, &err) ? print(expr->type, value)
                                                                     : err.sqlstate;
}

START_TEST(types_are_found_by_oid_and_name) {
    for (size_t i = 0; i < type_count; i++) {
        const TypeInfo *info = &type_table[i];
        ck_assert_ptr_eq(type_info(info->id), info);
        ck_assert_ptr_eq(type_by_name(info->name), info);
        if (info->array) ck_assert_int_eq(type_info(info->array)->element, info->id);
    }
    ck_assert_ptr_null(type_info(TYPE_NONE));
    ck_assert_ptr_null(type_info((TypeId)UINT32_MAX));
}
END_TEST

static const char *display(TypeId id, const int *args, size_t count) {
    Type type = {id};
    return type_modifier(id, args, count, &type.mod, &err) ? type_display(&arena, type)
                                                           : err.sqlstate;
}

START_TEST(modifiers_are_checked_and_shown) {
    ck_assert_str_eq(display(type_info(TYPE_NUMERIC)->array, (int[]){12, -2}, 2),
                     "numeric(12,-2)[]");
    ck_assert_str_eq(display(TYPE_VARCHAR, (int[]){5}, 1), "character varying(5)");
    ck_assert_str_eq(display(TYPE_TIMESTAMPTZ, (int[]){9}, 1), "timestamp(6) with time zone");
    ck_assert_str_eq(display(TYPE_INTERVAL, (int[]){0x7fff, 3}, 2), "interval(3)");
    ck_assert_str_eq(display(TYPE_NUMERIC, (int[]){1001}, 1), "22023");
    ck_assert_str_eq(display(TYPE_INT4, (int[]){4}, 1), "42601");
}
END_TEST

static const struct {
    TypeId type;
    const char *input, *text, *hex;
} forms[] = {
    {TYPE_BOOL, " TR ", "t", "01"},
    {TYPE_BOOL, "of", "f", "00"},
    {TYPE_BOOL, "o", "22P02"},
    {TYPE_BOOL, "", "22P02"},
    {TYPE_INT2, "-32768", "-32768", "8000"},
    {TYPE_INT2, "32768", "22003"},
    {TYPE_INT2, " +7 ", "7", "0007"},
    {TYPE_INT2, "1 2", "22P02"},
    {TYPE_INT4, "2147483648", "22003"},
    {TYPE_INT4, "-", "22P02"},
    {TYPE_INT8, "-9223372036854775808", "-9223372036854775808", "8000000000000000"},
    {TYPE_INT8, "9223372036854775808", "22003"},
    {TYPE_INT8, "99999999999999999999", "22003"},
    {TYPE_OID, "-1", "4294967295", "ffffffff"},
    {TYPE_OID, "4294967296", "22003"},
    {TYPE_FLOAT4, "1e6", "1e+06", "49742400"},
    {TYPE_FLOAT4, "123456", "123456", "47f12000"},
    {TYPE_FLOAT4, "16777217", "1.6777216e+07", "4b800000"},
    {TYPE_FLOAT4, "1e-45", "1e-45", "00000001"},
    {TYPE_FLOAT4, "1e39", "22003"},
    {TYPE_FLOAT4, "-0", "-0", "80000000"},
    {TYPE_FLOAT8, "1e23", "9.999999999999999e+22", "44b52d02c7e14af6"},
    {TYPE_FLOAT8, "5e-324", "5e-324", "0000000000000001"},
    {TYPE_FLOAT8, "1e15", "1e+15", "430c6bf526340000"},
    {TYPE_FLOAT8, "123456789012345", "123456789012345", "42dc12218377de40"},
    {TYPE_FLOAT8, "0.0001", "0.0001", "3f1a36e2eb1c432d"},
    {TYPE_FLOAT8, "0.00001", "1e-05", "3ee4f8b588e368f1"},
    {TYPE_FLOAT8, "2.2250738585072014e-308", "2.2250738585072014e-308", "0010000000000000"},
    {TYPE_FLOAT8, "1e-400", "22003"},
    {TYPE_FLOAT8, "-inf", "-Infinity", "fff0000000000000"},
    {TYPE_FLOAT8, "nan", "NaN", "7ff8000000000000"},
    {TYPE_FLOAT8, "1e", "22P02"},
    {TYPE_NUMERIC, "-0.00", "0.00", "0000000000000002"},
    {TYPE_NUMERIC, ".5", "0.5", "0001ffff000000011388"},
    {TYPE_NUMERIC, "1.5e3", "1500", "000100000000000005dc"},
    {TYPE_NUMERIC, "15e-3", "0.015", "0001ffff000000030096"},
    {TYPE_NUMERIC, "-inf", "-Infinity", "00000000f0000020"},
    {TYPE_NUMERIC, "+nan", "22P02"},
    {TYPE_NUMERIC, "1.2.3", "22P02"},
    {TYPE_NUMERIC, "1e131072", "22003"},
    {TYPE_NUMERIC, "1e-16384", "22003"},
    {TYPE_NUMERIC, "664613997892457936451903530140172288", "664613997892457936451903530140172288",
     "000900080000000019f605771ed411e30e3d076f14b50fb108f0"},
    {TYPE_NUMERIC, "-10000.00010", "-10000.00010", "0003000140000005000100000001"},
    {TYPE_REGTYPE, "INT", "integer", "00000017"},
    {TYPE_REGTYPE, "varchar(5)[]", "character varying[]", "000003f7"},
    {TYPE_REGTYPE, "timestamp(3) with time zone", "timestamp with time zone", "000004a0"},
    {TYPE_REGTYPE, "nope", "42704"},
};

START_TEST(text_and_binary_forms) {
    Type type = type_of(forms[_i].type);
    Datum value;
    ck_assert_str_eq(reprint(type, forms[_i].input, &value), forms[_i].text);
    if (!forms[_i].hex) return;
    Buf binary = {.arena = &arena}, hex = {.arena = &arena};
    datum_send(type, value, &binary);
    for (size_t i = 0; i < binary.len; i++) buf_printf(&hex, "%02x", binary.data[i]);
    ck_assert_str_eq(buf_cstr(&hex), forms[_i].hex);
    ck_assert(datum_receive(type, buf_bytes(&binary), &arena, &value, &err));
    ck_assert_str_eq(print(type, value), forms[_i].text);
    ck_assert(!datum_receive(type, bytes_of(binary.data, binary.len - 1), &arena, &value, &err));
}
END_TEST

START_TEST(floats_survive_text) {
    uint64_t seed = (uint64_t)_i;
    for (int round = 0; round < 2000; round++) {
        double value = ldexp((double)unit_random(&seed), (int)(unit_random(&seed) % 2000) - 1100);
        ck_assert(strtod(print(type_of(TYPE_FLOAT8), (Datum){.f = value}), NULL) == value);
        float narrow = ldexpf((float)unit_random(&seed), (int)(unit_random(&seed) % 270) - 210);
        ck_assert(strtof(print(type_of(TYPE_FLOAT4), (Datum){.f = narrow}), NULL) == narrow);
    }
}
END_TEST

static const struct {
    const char *input;
    int args[2];
    const char *expect;
} fits[] = {
    {"99.995", {4, 2}, "22003"},
    {"99.994", {4, 2}, "99.99"},
    {"-1250", {2, -2}, "-1300"},
    {"9950", {2, -2}, "22003"},
    {"0.001235", {3, 5}, "0.00124"},
    {"0.01", {3, 5}, "22003"},
    {"NaN", {1, 0}, "NaN"},
    {"Infinity", {9, 0}, "22003"},
    {"1", {50, 40}, "1.0000000000000000000000000000000000000000"},
};

START_TEST(numerics_fit_their_modifier) {
    Type type = {TYPE_NUMERIC};
    Datum value;
    ck_assert(type_modifier(type.id, fits[_i].args, 2, &type.mod, &err));
    ck_assert_str_eq(reprint(type, fits[_i].input, &value), fits[_i].expect);
}
END_TEST

static const struct {
    const char *name;
    TypeId type;
    const char *args[2], *expect;
} calls[] = {
    {"+", TYPE_INT2, {"32767", "1"}, "22003"},
    {"*", TYPE_INT4, {"65536", "32768"}, "22003"},
    {"/", TYPE_INT8, {"-9223372036854775808", "-1"}, "22003"},
    {"%", TYPE_INT8, {"-9223372036854775808", "-1"}, "0"},
    {"/", TYPE_INT4, {"1", "0"}, "22012"},
    {"abs", TYPE_INT4, {"-2147483648"}, "22003"},
    {"<<", TYPE_INT4, {"1", "31"}, "-2147483648"},
    {"gcd", TYPE_INT4, {"-2147483648", "0"}, "22003"},
    {"lcm", TYPE_INT8, {"9223372036854775807", "2"}, "22003"},
    {"+", TYPE_FLOAT4, {"3e38", "3e38"}, "22003"},
    {"*", TYPE_FLOAT8, {"1e-200", "1e-200"}, "22003"},
    {"/", TYPE_FLOAT8, {"NaN", "0"}, "NaN"},
    {"power", TYPE_FLOAT8, {"-8", "0.5"}, "2201F"},
    {"power", TYPE_FLOAT8, {"0", "-1"}, "2201F"},
    {"ln", TYPE_FLOAT8, {"0"}, "2201E"},
    {"sqrt", TYPE_FLOAT8, {"-1"}, "2201F"},
    {"sin", TYPE_FLOAT8, {"Infinity"}, "22003"},
    {"tand", TYPE_FLOAT8, {"90"}, "Infinity"},
    {"asin", TYPE_FLOAT8, {"2"}, "22003"},
    {"+", TYPE_NUMERIC, {"Infinity", "-Infinity"}, "NaN"},
    {"*", TYPE_NUMERIC, {"Infinity", "0"}, "NaN"},
    {"/", TYPE_NUMERIC, {"1", "3"}, "0.33333333333333333333"},
    {"/", TYPE_NUMERIC, {"100000", "3.000"}, "33333.333333333333"},
    {"/", TYPE_NUMERIC, {"0.0001", "9999"}, "0.000000010001000100010001"},
    {"/", TYPE_NUMERIC, {"1", "Infinity"}, "0"},
    {"/", TYPE_NUMERIC, {"NaN", "0"}, "NaN"},
    {"%", TYPE_NUMERIC, {"5.5", "Infinity"}, "5.5"},
    {"sqrt", TYPE_NUMERIC, {"1e40"}, "100000000000000000000"},
    {"sqrt", TYPE_NUMERIC, {"0.0002"}, "0.01414213562373095"},
    {"exp", TYPE_NUMERIC, {"-30"}, "0.00000000000009357622968840175"},
    {"exp", TYPE_NUMERIC, {"50.5"}, "8548134287298057692257.9"},
    {"exp", TYPE_NUMERIC, {"6000"}, "22003"},
    {"ln", TYPE_NUMERIC, {"1.000001"}, "0.0000009999995000003333"},
    {"ln", TYPE_NUMERIC, {"1e100"}, "230.25850929940457"},
    {"log", TYPE_NUMERIC, {"1", "5"}, "22012"},
    {"log", TYPE_NUMERIC, {"1.001", "12345.678"}, "9425.7710672563302"},
    {"power", TYPE_NUMERIC, {"1.0001", "100000"}, "22015.4560485521986457"},
    {"power", TYPE_NUMERIC, {"-2", "-3"}, "-0.1250000000000000"},
    {"power", TYPE_NUMERIC, {"0.001", "2.5"}, "0.00000003162277660168379"},
    {"power", TYPE_NUMERIC, {"10", "131072"}, "22003"},
    {"power", TYPE_NUMERIC, {"-Infinity", "3"}, "-Infinity"},
    {"power", TYPE_NUMERIC, {"NaN", "0"}, "1"},
};

START_TEST(functions_on_edge_values) {
    TypeId type = calls[_i].type;
    const Expr *args[2];
    size_t count = calls[_i].args[1] ? 2 : 1;
    for (size_t i = 0; i < count; i++) args[i] = constant(type, calls[_i].args[i]);
    const Func *func = func_find(calls[_i].name, (TypeId[]){type, type}, count);
    ck_assert_str_eq(evaluate(expr_call(&arena, func, type_of(func->result), args, count)),
                     calls[_i].expect);
}
END_TEST

static const struct {
    TypeId from, to;
    const char *input, *expect;
} casts[] = {
    {TYPE_FLOAT8, TYPE_INT4, "2.5", "2"},
    {TYPE_FLOAT8, TYPE_INT8, "9223372036854775807", "22003"},
    {TYPE_FLOAT8, TYPE_INT2, "NaN", "22003"},
    {TYPE_FLOAT8, TYPE_FLOAT4, "1e300", "22003"},
    {TYPE_FLOAT8, TYPE_NUMERIC, "0.1", "0.1"},
    {TYPE_FLOAT4, TYPE_NUMERIC, "1234567", "1234570"},
    {TYPE_NUMERIC, TYPE_INT2, "-2.5", "-3"},
    {TYPE_NUMERIC, TYPE_INT4, "NaN", "0A000"},
    {TYPE_NUMERIC, TYPE_FLOAT8, "1e400", "22003"},
    {TYPE_NUMERIC, TYPE_FLOAT4, "0.1", "0.1"},
    {TYPE_INT4, TYPE_OID, "-1", "4294967295"},
    {TYPE_INT8, TYPE_OID, "-1", "22003"},
    {TYPE_INT8, TYPE_INT2, "32768", "22003"},
};

START_TEST(casts_on_edge_values) {
    const Expr *input = constant(casts[_i].from, casts[_i].input);
    ck_assert_str_eq(evaluate(expr_cast(&arena, input, type_of(casts[_i].to), true)),
                     casts[_i].expect);
}
END_TEST

START_TEST(a_seed_gives_postgresqls_sequence) {
    const Expr *seed = constant(TYPE_FLOAT8, "0.5");
    const Func *setseed = func_find("setseed", &seed->type.id, 1),
               *draw = func_find("random", &seed->type.id, 0);
    ck_assert_str_eq(evaluate(expr_call(&arena, setseed, type_of(TYPE_VOID), &seed, 1)), "");
    ck_assert_str_eq(evaluate(expr_call(&arena, draw, seed->type, NULL, 0)), "0.9851677175347999");
}
END_TEST

void unit_add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, NULL, release);
    tcase_add_test(tests, types_are_found_by_oid_and_name);
    tcase_add_test(tests, modifiers_are_checked_and_shown);
    tcase_add_loop_test(tests, text_and_binary_forms, 0, COUNT_OF(forms));
    tcase_add_loop_test(tests, floats_survive_text, 0, 2);
    tcase_add_loop_test(tests, numerics_fit_their_modifier, 0, COUNT_OF(fits));
    tcase_add_loop_test(tests, functions_on_edge_values, 0, COUNT_OF(calls));
    tcase_add_loop_test(tests, casts_on_edge_values, 0, COUNT_OF(casts));
    tcase_add_test(tests, a_seed_gives_postgresqls_sequence);
}
