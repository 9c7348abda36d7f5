/* Every accumulator, under retraction and across save and load, against one that only ever saw the
 * rows that remain; and aggregates against answers that are known. */
#include "functions/func.h"
#include "unit.h"

const char *const unit_name = "aggregate";

enum { POOL = 8, STEPS = 60 };

static Arena arena;
static const Env env;
static Error err;

static void release_arena(void) { arena_release(&arena); }

static Vec vec_of(TypeId type, const char *const *texts, size_t len) {
    Vec vec = vec_new(&arena, type_of(type), len);
    for (size_t i = 0; i < len; i++)
        ck_assert(datum_parse(vec.type, bytes_of_str(texts[i]), &env.style, &arena, &vec.values[i],
                              &err));
    return vec;
}

static Call call_of(const Vec *args, size_t count, TypeId result) {
    return (Call){.env = &env,
                  .arena = &arena,
                  .args = args,
                  .arg_count = count,
                  .out = vec_new(&arena, type_of(result), 1),
                  .err = &err};
}

static const char *outcome(const Call *call, bool ok) {
    if (!ok) return arena_strdup(&arena, err.sqlstate);
    if (call->out.nulls[0]) return "NULL";
    Buf text = {.arena = &arena};
    datum_print(call->out.type, call->out.values[0], &env.style, &text);
    return buf_cstr(&text);
}

/* An accumulator over rows drawn from `args`. */
typedef struct Group {
    const Func *func;
    const Vec *args;
    uint8_t *state;
} Group;

static Group group_new(const Func *func, const Vec *args) {
    return (Group){func, args, arena_zalloc(&arena, func->accumulator->size)};
}

static void group_free(Group *group) {
    if (group->func->accumulator->release) group->func->accumulator->release(group->state);
}

static void group_add(Group *group, size_t row, int64_t weight) {
    uint8_t *states[POOL];
    int64_t weights[POOL] = {0};
    for (size_t i = 0; i < POOL; i++) states[i] = group->state;
    weights[row] = weight;
    group->func->accumulator->add(states, 0, group->args, weights, row + 1);
}

static const char *group_result(const Group *group) {
    Call call = call_of(group->args, func_arg_count(group->func), group->func->result);
    return outcome(&call, group->func->accumulator->result(&call, group->state, call.out.values));
}

static void group_reload(Group *group) {
    Buf saved = {.arena = &arena};
    group->func->accumulator->save(group->state, &saved);
    group_free(group);
    *group = group_new(group->func, group->args);
    Reader in = reader_of(buf_bytes(&saved));
    group->func->accumulator->load(group->state, &in);
    ck_assert(!in.failed && !in.left);
}

static const char *random_text(TypeId type, uint64_t *seed) {
    static const char *const oddities[] = {"NaN", "Infinity", "-Infinity", "-0"};
    int64_t word = (int64_t)unit_random(seed), small = word >> 48;
    int pick = (int)(unit_random(seed) % 32);
    switch (type) {
    case TYPE_BOOL: return pick % 2 ? "t" : "f";
    case TYPE_INT8: return arena_printf(&arena, "%lld", (long long)word);
    case TYPE_INTERVAL:
        return arena_printf(&arena, "%d months %d days %d seconds", pick, pick - 9, (int)small);
    case TYPE_FLOAT4:
    case TYPE_FLOAT8:
    case TYPE_NUMERIC:
        if (pick < 4) return oddities[pick];
        if (pick < 20) return arena_printf(&arena, "%de-2", (int)small);
        return arena_printf(&arena, "%llde%d", (long long)word,
                            pick < 26 ? 17 : (int)(small % 20) - 20);
    default: return arena_printf(&arena, "%d", (int)small);
    }
}

static void check_against_recomputation(const Func *func, uint64_t seed) {
    Vec args[FUNC_MAX_ARGS];
    for (size_t a = 0; a < func_arg_count(func); a++) {
        const char *texts[POOL];
        TypeId type = func->args[a] == TYPE_ANY ? TYPE_INT4 : func->args[a];
        for (size_t i = 0; i < POOL; i++) texts[i] = random_text(type, &seed);
        args[a] = vec_of(type, texts, POOL);
    }
    int64_t counts[POOL] = {0};
    Group group = group_new(func, args);
    for (int step = 0; step < STEPS; step++) {
        size_t row = unit_random(&seed) % POOL;
        int64_t count = unit_random(&seed) % 2 ? 0 : INT64_C(1) << unit_random(&seed) % 3 * 20;
        group_add(&group, row, -counts[row] - 1); /* Passes below zero. */
        if (step % 7 == 0) group_reload(&group);
        group_add(&group, row, (counts[row] = count) + 1);
        Group fresh = group_new(func, args);
        for (size_t i = 0; i < POOL; i++) group_add(&fresh, i, counts[i]);
        const char *got = group_result(&group), *want = group_result(&fresh);
        ck_assert_msg(!strcmp(got, want), "%s of type %d: %s, not %s", func->name, func->args[0],
                      got, want);
        group_free(&fresh);
    }
    group_free(&group);
}

START_TEST(results_depend_only_on_the_rows_that_remain) {
    size_t count;
    const Func *const *funcs = func_all(&count);
    for (size_t i = 0; i < count; i++)
        if (funcs[i]->accumulator) check_against_recomputation(funcs[i], (uint64_t)_i * count + i);
}
END_TEST

/* Each step adds one of the values or, as minus its place from 1, takes it away. */
static const struct {
    const char *name;
    TypeId type;
    const char *values[3];
    int steps[5];
    const char *expect[5];
} histories[] = {
    {"sum",
     TYPE_FLOAT8,
     {"1e-12", "1e40", "NaN"},
     {1, 2, -2, 3, -3},
     {"1e-12", "1e+40", "1e-12", "NaN", "1e-12"}},
    {"sum",
     TYPE_FLOAT8,
     {"1e308", "5e-324", "-0"},
     {1, 1, 2, -1, -1},
     {"1e+308", "22003", "22003", "1e+308", "5e-324"}},
    /* 2^24 + 1 is a tie, which goes to the even side until the least excess tips it. */
    {"sum",
     TYPE_FLOAT4,
     {"16777216", "1", "1e-40"},
     {1, 2, 3},
     {"1.6777216e+07", "1.6777216e+07", "1.6777218e+07"}},
    {"sum",
     TYPE_NUMERIC,
     {"1.5", "2.25", "Infinity"},
     {1, 2, -2, 3, -3},
     {"1.5", "3.75", "1.5", "Infinity", "1.5"}},
    {"sum",
     TYPE_INT8,
     {"9223372036854775807", "0", "0"},
     {1, 1, -1, -1},
     {"9223372036854775807", "18446744073709551614", "9223372036854775807", "NULL"}},
    {"sum_weights", TYPE_INT8, {"5", "0", "0"}, {1, -1}, {"5", "0"}},
    {"var_samp",
     TYPE_FLOAT8,
     {"1000000001", "1000000003", "1e100"},
     {3, 1, -3, 2},
     {"NULL", "5e+199", "NULL", "2"}},
    {"bit_and", TYPE_INT2, {"-1", "-4", "6"}, {1, 2, 3, -2}, {"-1", "-4", "4", "6"}},
};

START_TEST(known_histories) {
    Vec values = vec_of(histories[_i].type, histories[_i].values, 3);
    Group group = group_new(func_find(histories[_i].name, &values.type.id, 1), &values);
    for (size_t i = 0; i < COUNT_OF(histories[_i].steps) && histories[_i].steps[i]; i++) {
        int step = histories[_i].steps[i];
        group_add(&group, (size_t)abs(step) - 1, step < 0 ? -1 : 1);
        ck_assert_str_eq(group_result(&group), histories[_i].expect[i]);
    }
    group_free(&group);
}
END_TEST

/* Over 1, 2, 6, 6. */
static const char *fold(const char *name, TypeId direct_type, const char *direct, TypeId result) {
    Vec args[] = {vec_of(direct_type, (const char *[]){direct, direct, direct}, 3),
                  vec_of(TYPE_FLOAT8, (const char *[]){"1", "2", "6"}, 3)};
    size_t count;
    const Func *func = func_overloads(name, &count)[0];
    Call call = call_of(&args[!func->direct_args], func_arg_count(func), result);
    call.len = 3;
    return outcome(&call, func->fold(&call, (int64_t[]){1, 1, 2}, call.out.values));
}

START_TEST(ordered_aggregates_count_weights) {
    ck_assert_str_eq(fold("percentile_cont", TYPE_FLOAT8, "0.5", TYPE_FLOAT8), "4");
    ck_assert_str_eq(fold("percentile_cont", TYPE_FLOAT8, "1.5", TYPE_FLOAT8), "22003");
    ck_assert_str_eq(
        fold("percentile_disc", TYPE_FLOAT8_ARRAY, "{0,0.5,NULL,0.51,1}", TYPE_FLOAT8_ARRAY),
        "{1,2,NULL,6,6}");
    ck_assert_str_eq(fold("mode", TYPE_FLOAT8, "0", TYPE_FLOAT8), "6");
}
END_TEST

void unit_add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, NULL, release_arena);
    tcase_add_loop_test(tests, results_depend_only_on_the_rows_that_remain, 0, 6);
    tcase_add_loop_test(tests, known_histories, 0, COUNT_OF(histories));
    tcase_add_test(tests, ordered_aggregates_count_weights);
}
