/* Spines and key tables under a moving horizon, against an array: what it has not passed is exact,
 * and what it has passed goes. An entry's key is a name and then a time. */
#include "arrangements/builder.h"
#include "arrangements/cursor.h"
#include "arrangements/key_table.h"
#include "unit.h"

const char *const unit_name = "forget";

/* Changes fall within SPAN of the horizon, which moves one time a step. The last time is NULL. */
enum { NAMES = 8, SPAN = 12, STEPS = 500, TIMES = STEPS + SPAN + 1, NULL_TIME = TIMES - 1 };

static Entry keys[NAMES][TIMES];
static int64_t model[NAMES][TIMES];
static Arena arena;

static void put_time(Buf *out, int64_t time, bool descending) {
    key_put(out, type_of(TYPE_TIMESTAMP), (SortKey){.descending = descending},
            time == NULL_TIME ? NULL : &(Datum){.i = (time - STEPS / 2) * 1000});
}

static void make_keys(bool descending) {
    memset(model, 0, sizeof model);
    for (size_t n = 0; n < NAMES; n++) {
        for (int64_t time = 0; time < TIMES; time++) {
            Buf key = {.arena = &arena};
            key_put(&key, type_of(TYPE_TEXT), (SortKey){0},
                    &(Datum){.bytes = bytes_of("abcdefgh", n)});
            put_time(&key, time, descending);
            keys[n][time] = entry_new(&arena, buf_bytes(&key), (Bytes){0}, 1);
        }
    }
}

static Horizon horizon_at(int64_t time, bool descending) {
    Buf bound = {.arena = &arena};
    put_time(&bound, time, descending);
    return (Horizon){1, descending, buf_bytes(&bound)};
}

/* The times that still matter at `step` are numbered from 0 to SPAN. */
static size_t live_time(size_t step, size_t number) {
    return number == SPAN ? NULL_TIME : step + number;
}

static void change_spine(uint64_t *seed, Spine *spine, size_t step) {
    Builder builder = {0};
    for (size_t count = unit_below(seed, 40); count; count--) {
        size_t n = unit_below(seed, NAMES), time = live_time(step, unit_below(seed, SPAN + 1));
        int64_t weight = model[n][time] && !unit_below(seed, 4) ? -model[n][time] : 1;
        model[n][time] += weight;
        builder_add(&builder, &keys[n][time], weight);
    }
    RunList *runs = builder_finish(&builder);
    spine_push(spine, runs);
    spine_tidy(spine);
    run_list_release(runs);
    builder_release(&builder);
}

static void check_runs(const RunList *runs, size_t step) {
    Error damage = {0};
    Cursor cursor = {0};
    Entry entry;
    cursor_open(&cursor, runs, NULL, &damage);
    for (size_t n = 0; n < NAMES; n++) {
        for (size_t number = 0; number <= SPAN; number++) {
            size_t time = live_time(step, number);
            cursor_find(&cursor, entry_key(&keys[n][time]));
            unit_check((cursor_next(&cursor, &entry) ? entry.weight : 0) == model[n][time]);
        }
    }
    cursor_close(&cursor);
}

START_TEST(a_spine_forgets_only_what_is_passed) {
    uint64_t seed = (uint64_t)_i;
    bool descending = _i % 2;
    Spine *spine = spine_new(SPINE_WEIGHTED, NULL);
    make_keys(descending);
    for (size_t step = 0; step < STEPS; step++) {
        change_spine(&seed, spine, step);
        RunList *before = spine_snapshot(spine);
        Horizon horizon = horizon_at((int64_t)step + 1, descending);
        if (unit_below(&seed, 3)) spine_forget(spine, &horizon);
        RunList *after = spine_snapshot(spine);
        check_runs(before, step);
        check_runs(after, step + 1);
        unit_check(run_list_totals(after).entries <= (uint64_t)4 * NAMES * SPAN);
        run_list_release(before);
        run_list_release(after);
    }
    Horizon end = horizon_at(NULL_TIME - 1, descending);
    spine_forget(spine, &end);
    ck_assert_uint_le(spine_totals(spine).entries, NAMES);
    spine_release(spine);
}

static bool save_counter(void *context, const uint8_t *state, Buf *out) {
    buf_put_int(out, *(const int64_t *)state);
    return *(const int64_t *)state;
}

static void load_counter(void *context, uint8_t *state, Reader *in) {
    *(int64_t *)state = reader_int(in);
}

static void release_counter(void *context, uint8_t *state) {}

static void change_table(uint64_t *seed, KeyTable *table, size_t step) {
    for (size_t count = unit_below(seed, 60); count; count--) {
        size_t n = unit_below(seed, NAMES), time = live_time(step, unit_below(seed, SPAN + 1));
        uint8_t *state;
        key_table_get(table, &keys[n][time], 1, &state);
        unit_check(*(int64_t *)state == model[n][time]);
        *(int64_t *)state = model[n][time] = (int64_t)unit_below(seed, 5);
    }
}

START_TEST(a_key_table_forgets_only_what_is_passed) {
    uint64_t seed = (uint64_t)_i;
    bool descending = _i % 2;
    KeyStateClass class = {sizeof(int64_t), NULL, save_counter, load_counter, release_counter};
    Storage storage = {.cache_limit = _i % 3 ? 0 : 4 * KB};
    Spine *spine = spine_new(SPINE_LATEST, NULL);
    Error damage = {0};
    KeyTable *table = key_table_open(class, spine, &storage, &damage);
    make_keys(descending);
    for (size_t step = 0; step < STEPS; step++) {
        change_table(&seed, table, step);
        key_table_trim(table);
        Horizon horizon = horizon_at((int64_t)step + 1, descending);
        key_table_forget(table, &horizon);
        unit_check(key_table_bytes(table) <= 32 * KB);
        unit_check(spine_totals(spine).entries <= (uint64_t)4 * NAMES * SPAN);
        if (!unit_below(&seed, 8) || step % 200 == 199) key_table_flush(table);
        if (step % 200 != 199) continue;
        key_table_close(table);
        table = key_table_open(class, spine, &storage, &damage);
    }
    key_table_close(table);
    ck_assert_uint_eq(storage.cache_bytes, 0);
    spine_release(spine);
}

void unit_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_spine_forgets_only_what_is_passed, 0, 6);
    tcase_add_loop_test(tests, a_key_table_forgets_only_what_is_passed, 0, 6);
}
