/* Builders, cursors and spines, against an array of weights. */
#include "arrangements/builder.h"
#include "arrangements/cursor.h"
#include "arrangements/journal.h"
#include "arrangements/run_writer.h"
#include "arrangements/spine.h"
#include "unit.h"

#include <sched.h>

const char *const unit_name = "spine";

enum { KEYS = 96, VALUES = 24, UNIVERSE = KEYS * VALUES };

/* Every entry that a test may use, in order, and the weight that each should have. */
static Entry universe[UNIVERSE];
typedef struct Model {
    int64_t weights[UNIVERSE];
} Model;

static Arena arena;
static Error err;
static Store *store;

static void pad(Buf *buf, uint8_t byte, size_t len) {
    memset(buf_reserve(buf, len), byte, len);
    buf->len += len;
}

/* Keys may share a long prefix. A key's first value is empty and is a prefix of the next ones,
 * which end in zeroes; a few values are larger than a block. */
static void make_universe(uint64_t *seed) {
    static const size_t prefixes[] = {0, 6, 7, 150};
    size_t prefix = prefixes[unit_below(seed, COUNT_OF(prefixes))];
    for (size_t i = 0; i < UNIVERSE; i++) {
        Buf key = {.arena = &arena}, value = {.arena = &arena};
        size_t v = i % VALUES;
        pad(&key, 'k', prefix);
        buf_put_be(&key, i / VALUES * 37, 2);
        if (v >= 10) buf_byte(&value, (uint8_t)(v * 11));
        pad(&value, 0, v < 10 ? v : unit_below(seed, 100) ? unit_below(seed, 300) : 20 * KB);
        universe[i] = entry_new(&arena, buf_bytes(&key), buf_bytes(&value), 0);
    }
}

static void open_store(void) {
    store = store_open(arena_printf(&arena, "%s/blocks", unit_folder()), &err);
    ck_assert_msg(store, "%s", err.message);
}

/* Inserts and retracts at random, within a random range of the universe. */
static RunList *random_change(uint64_t *seed, Model *model, size_t count) {
    Builder builder = {0};
    size_t low = unit_below(seed, 2) ? 0 : unit_below(seed, UNIVERSE);
    size_t span = low ? 1 + unit_below(seed, UNIVERSE - low) : UNIVERSE;
    for (size_t n = 0; n < count; n++) {
        size_t i = low + unit_below(seed, span);
        bool retracts = model->weights[i] && unit_below(seed, 2);
        int64_t weight = retracts ? -model->weights[i] : 1 + (int64_t)unit_below(seed, 200);
        model->weights[i] += weight;
        builder_add(&builder, &universe[i], weight);
    }
    RunList *runs = builder_finish(&builder);
    builder_release(&builder);
    return runs;
}

/* The cursor yields the model's entries from `at` on, towards `end`, for at most `limit` of them.
 */
static void check_walk(Cursor *cursor, const Model *model, int at, int end, size_t limit) {
    Entry entry;
    for (int step = cursor->backward ? -1 : 1; at != end && limit; at += step) {
        if (!model->weights[at]) continue;
        unit_check(cursor_next(cursor, &entry));
        unit_check(bytes_equal(entry_bytes(&entry), entry_bytes(&universe[at])));
        unit_check(entry.key_len == universe[at].key_len && entry.weight == model->weights[at]);
        limit--;
    }
    unit_check(!limit || !cursor_next(cursor, &entry));
}

static void check_random_seek(uint64_t *seed, Cursor *cursor, const Model *model, int at) {
    int first = at - at % VALUES;
    size_t limit = unit_below(seed, 60);
    Bytes key = entry_key(&universe[at]), bound = entry_bytes(&universe[at]);
    if (unit_below(seed, 2)) { /* Between two entries. */
        bound = bytes_of(arena_str(&arena, bound), bound.len + 1);
        at++;
    }
    switch (unit_below(seed, 6)) {
    case 0:
        cursor_scan(cursor, bound);
        check_walk(cursor, model, at, UNIVERSE, limit);
        break;
    case 1:
        cursor_scan_back(cursor, bound);
        check_walk(cursor, model, at - 1, -1, limit);
        break;
    case 2:
        cursor_find(cursor, key);
        check_walk(cursor, model, first, first + VALUES, limit);
        break;
    case 3:
        cursor_find_from(cursor, key, bound);
        check_walk(cursor, model, at, first + VALUES, limit);
        break;
    case 4:
        cursor_find_back(cursor, key, bound);
        check_walk(cursor, model, at - 1, first - 1, limit);
        break;
    default:
        cursor_find_back(cursor, key, bytes_after_prefix(&arena, key));
        check_walk(cursor, model, first + VALUES - 1, first - 1, limit);
    }
}

static void check_runs(uint64_t *seed, const RunList *older, const RunList *newer,
                       const Model *model, int seeks) {
    Cursor cursor = {0};
    Error damage = {0};
    cursor_open(&cursor, older, newer, &damage);
    cursor_scan_back(&cursor, (Bytes){0});
    check_walk(&cursor, model, UNIVERSE - 1, -1, SIZE_MAX);
    cursor_scan(&cursor, (Bytes){0});
    check_walk(&cursor, model, 0, UNIVERSE, SIZE_MAX);
    for (size_t at = 0; seeks--;) {
        at = (at + unit_below(seed, unit_below(seed, 2) ? 30 : UNIVERSE)) % UNIVERSE;
        check_random_seek(seed, &cursor, model, (int)at);
    }
    cursor_close(&cursor);
    ck_assert(!is_damaged(&damage));
}

START_TEST(cursors_read_overlapping_runs_as_one_in_both_directions) {
    uint64_t seed = (uint64_t)_i;
    Model model = {0};
    RunList *lists[2] = {0};
    make_universe(&seed);
    for (size_t n = 0, count = unit_below(&seed, 9); n < count; n++) {
        size_t size = unit_below(&seed, unit_below(&seed, 2) ? 30 : 4000);
        run_list_append(&lists[n % 2], random_change(&seed, &model, size));
    }
    check_runs(&seed, lists[0], lists[1], &model, 1500);
    run_list_release(lists[0]);
    run_list_release(lists[1]);
    ck_assert_uint_eq(run_memory_bytes(), 0);
}

START_TEST(workers_build_one_run_together) {
    uint64_t seed = (uint64_t)_i;
    Model model = {0};
    Builder builder = {.pool = pool_open(2 + _i % 7, &err)};
    make_universe(&seed);
    /* Few entries, or ones that cancel, leave some workers with nothing to write. */
    size_t span = _i % 4 ? UNIVERSE : 1 + unit_below(&seed, 3),
           cancelled = unit_below(&seed, 3) * span / 2;
    for (int n = 0; n < 30000; n++) {
        size_t i = unit_below(&seed, span);
        builder_add(&builder, &universe[i], 1);
        if (i < cancelled)
            builder_add(&builder, &universe[i], -1);
        else
            model.weights[i]++;
    }
    RunList *runs = builder_finish(&builder);
    ck_assert_uint_eq(run_list_len(runs), cancelled < span);
    uint64_t keys = 0;
    for (size_t i = 0, last = SIZE_MAX; i < UNIVERSE; i++) {
        keys += model.weights[i] && i / VALUES != last;
        if (model.weights[i]) last = i / VALUES;
    }
    ck_assert_uint_eq(run_list_totals(runs).keys, keys);
    RunList *other = random_change(&seed, &model, 5); /* So that seeks use the filters. */
    check_runs(&seed, runs, other, &model, 1500);
    run_list_release(runs);
    run_list_release(other);
    builder_release(&builder);
    pool_close(builder.pool);
    ck_assert_uint_eq(run_memory_bytes(), 0);
}

/* A seek starts from where the last one ended, which may be off either end of a block. */
START_TEST(any_seek_may_follow_any_other) {
    uint64_t seed = (uint64_t)_i;
    Model model = {0};
    Builder builder = {0};
    Cursor cursor = {0};
    Error damage = {0};
    make_universe(&seed);
    for (int at = 1; at <= _i; at++) builder_add(&builder, &universe[at], model.weights[at] = 1);
    RunList *runs = builder_finish(&builder);
    cursor_open(&cursor, runs, NULL, &damage);
    for (int first = 0; first <= _i + 1; first++) {
        for (int second = 0; second <= _i + 1; second++) {
            (second % 2 ? cursor_scan : cursor_scan_back)(&cursor, entry_bytes(&universe[first]));
            cursor_scan(&cursor, entry_bytes(&universe[second]));
            check_walk(&cursor, &model, second, UNIVERSE, 2);
        }
    }
    cursor_close(&cursor);
    run_list_release(runs);
    builder_release(&builder);
}

START_TEST(a_run_counts_what_it_holds) {
    uint64_t seed = (uint64_t)_i;
    Model model = {0};
    make_universe(&seed);
    run_list_release(random_change(&seed, &model, 500));
    Model before = model;
    RunList *runs = random_change(&seed, &model, 2000);
    RunIndex expected = {0}, got = run_list_totals(runs);
    for (size_t i = 0, last_key = SIZE_MAX; i < UNIVERSE; i++) {
        int64_t weight = model.weights[i] - before.weights[i];
        if (!weight) continue;
        expected.entries++;
        expected.keys += i / VALUES != last_key;
        expected.negatives += weight < 0;
        expected.weight += weight;
        last_key = i / VALUES;
    }
    ck_assert(got.entries == expected.entries && got.keys == expected.keys);
    ck_assert(got.negatives == expected.negatives && got.weight == expected.weight);
    run_list_release(runs);
}

/* What a checkpoint does. */
static void store_spine(Spine *spine) {
    RunList *runs = spine_snapshot(spine);
    for (size_t i = 0; i < run_list_len(runs); i++) {
        Run *twin;
        if (runs->runs[i]->store) continue;
        ck_assert_msg(runs_store(store, &runs->runs[i], 1, &twin, &err), "%s", err.message);
        spine_adopt(spine, twin);
        run_release(twin);
    }
    run_list_release(runs);
    ck_assert_msg(store_collect(store, &err), "%s", err.message);
}

static void push(Spine *spine, RunList *change) {
    spine_push(spine, change);
    spine_tidy(spine);
    run_list_release(change);
}

START_TEST(merges_and_checkpoints_change_neither_contents_nor_snapshots) {
    uint64_t seed = (uint64_t)_i;
    Model model = {0}, held_model = {0};
    make_universe(&seed);
    open_store();
    Merger *merger = _i % 2 ? merger_open(store, SIZE_MAX, &err) : NULL;
    Spine *spine = spine_new(SPINE_WEIGHTED, merger);
    RunList *held = NULL;
    for (int step = 0; step < 100; step++) {
        push(spine, random_change(&seed, &model, unit_below(&seed, step % 3 ? 20 : 1500)));
        if (!unit_below(&seed, 25)) store_spine(spine);
        if (step % 10 != 9) continue;
        check_runs(&seed, held, NULL, &held_model, 20);
        run_list_release(held);
        held = spine_snapshot(spine);
        held_model = model;
        check_runs(&seed, held, NULL, &model, 50);
    }
    run_list_release(held);
    spine_release(spine);
    merger_close(merger);
    store_close(store);
    ck_assert_uint_eq(run_memory_bytes(), 0);
}

START_TEST(a_spine_stays_short_whatever_the_sizes_of_its_runs) {
    static uint8_t bytes[2 * MB];
    bool is_erratic = _i;
    Builder builder = {0};
    Spine *spine = spine_new(SPINE_WEIGHTED, NULL);
    for (uint32_t n = 1; n < 64; n++) {
        /* Like the marks on a ruler: every stretch has one run that dwarfs the others. */
        uint32_t size = is_erratic ? 1000U << 2 * __builtin_ctz(n) : 1000;
        builder_add(&builder, &(Entry){bytes, 0, size + n}, 1);
        push(spine, builder_finish(&builder));
        RunList *runs = spine_snapshot(spine);
        ck_assert_uint_le(runs->len, is_erratic ? 32 : 12);
        run_list_release(runs);
    }
    builder_release(&builder);
    spine_release(spine);
}

START_TEST(removals_that_cancel_nothing_are_not_merged_again_and_again) {
    Builder builder = {0};
    Spine *spine = spine_new(SPINE_WEIGHTED, NULL);
    int whole_merges = 0;
    for (uint64_t n = 0; n < 1000; n++) {
        builder_add(&builder, &(Entry){(const uint8_t *)&n, 0, sizeof n}, -1);
        push(spine, builder_finish(&builder));
        RunList *runs = spine_snapshot(spine);
        whole_merges += runs->len == 1;
        run_list_release(runs);
    }
    ck_assert_int_le(whole_merges, 30); /* Each makes the run a third larger. */
    builder_release(&builder);
    spine_release(spine);
}

/* In a SPINE_LATEST model, a key's one entry has weight 1. */
START_TEST(a_spine_that_is_only_probed_becomes_one_run) {
    uint64_t seed = 1;
    Model model = {0};
    make_universe(&seed);
    Spine *spine = spine_new(SPINE_WEIGHTED, NULL);
    for (int i = 0; i < 3; i++) {
        Builder builder = {0};
        for (int at = i; at < UNIVERSE; at += 3) builder_add(&builder, &universe[at], 1);
        push(spine, builder_finish(&builder));
        builder_release(&builder);
    }
    for (int at = 0; at < UNIVERSE; at++) model.weights[at] = 1;
    spine_count_probes(spine, 1);
    RunList *early = spine_snapshot(spine);
    spine_count_probes(spine, 100 * (uint64_t)UNIVERSE);
    RunList *late = spine_snapshot(spine);
    ck_assert_uint_eq(early->len, 3);
    ck_assert_uint_eq(late->len, 1);
    check_runs(&seed, late, NULL, &model, 20);
    run_list_release(early);
    run_list_release(late);
    spine_release(spine);
}

static RunList *random_upserts(uint64_t *seed, Model *model, size_t one_in) {
    Builder builder = {0};
    for (size_t first = 0; first < UNIVERSE; first += VALUES) {
        if (unit_below(seed, one_in)) continue;
        size_t value = unit_below(seed, 6) ? unit_below(seed, VALUES) : 0;
        memset(&model->weights[first], 0, VALUES * sizeof(int64_t));
        model->weights[first + value] = value > 0;
        builder_add(&builder, &universe[first + value], value ? 1 : -1);
    }
    RunList *runs = builder_finish(&builder);
    builder_release(&builder);
    return runs;
}

START_TEST(the_newest_entry_of_a_key_stands) {
    uint64_t seed = (uint64_t)_i;
    Model model = {0};
    Error damage = {0};
    Cursor cursor = {.latest = true};
    make_universe(&seed);
    Spine *spine = spine_new(SPINE_LATEST, NULL);
    for (int step = 0; step < 150; step++) {
        push(spine, random_upserts(&seed, &model, 1 + unit_below(&seed, step % 7 ? 60 : 2)));
        RunList *runs = spine_snapshot(spine);
        cursor_open(&cursor, runs, NULL, &damage);
        for (size_t first = 0; first < UNIVERSE; first += VALUES) {
            Entry entry;
            cursor_find(&cursor, entry_key(&universe[first]));
            bool is_live = cursor_next(&cursor, &entry) && entry.weight > 0;
            size_t at = first;
            while (at < first + VALUES && !model.weights[at]) at++;
            unit_check(is_live == (at < first + VALUES));
            unit_check(!is_live || !entry_compare(&entry, &universe[at]));
            unit_check(!cursor_next(&cursor, &entry));
        }
        run_list_release(runs);
    }
    cursor_close(&cursor);
    spine_release(spine);
}

enum { WIDE_ROWS = 9000, WIDE_BYTES = 8000 };

/* Some 70 MB, in scattered order: the rows numbered `part` modulo `parts`. */
static RunList *wide_rows(Builder *builder, uint32_t part, uint32_t parts) {
    static uint8_t bytes[WIDE_BYTES];
    for (uint32_t n = part; n < WIDE_ROWS; n += parts) {
        uint32_t key = __builtin_bswap32(n * 7 % WIDE_ROWS);
        memcpy(bytes, &key, sizeof key);
        builder_add(builder, &(Entry){bytes, sizeof key, sizeof bytes}, 1);
    }
    RunList *runs = builder_finish(builder);
    builder_release(builder);
    return runs;
}

static void check_wide_rows(const RunList *runs) {
    Cursor cursor = {0};
    Error damage = {0};
    Entry entry;
    cursor_open(&cursor, runs, NULL, &damage);
    cursor_scan(&cursor, (Bytes){0});
    for (uint32_t n = 0; n < WIDE_ROWS; n++) {
        unit_check(cursor_next(&cursor, &entry) && entry.len == WIDE_BYTES && entry.weight == 1);
        Reader key = reader_of(entry_key(&entry));
        unit_check(reader_be(&key, sizeof n) == n);
    }
    ck_assert(!cursor_next(&cursor, &entry) && !is_damaged(&damage));
    cursor_close(&cursor);
}

START_TEST(a_builder_spills_large_input_to_the_store) {
    open_store();
    RunList *runs = wide_rows(&(Builder){.spill = store}, 0, 1);
    ck_assert_uint_lt(run_memory_bytes(), 16 * MB);
    check_wide_rows(runs);
    run_list_release(runs);
    store_close(store);
}

START_TEST(the_less_memory_there_is_the_smaller_the_merges_that_go_to_the_store) {
    enum { PARTS = 4, WEIGHT = PARTS * (WIDE_ROWS / 40) }; /* About 7 MB. */
    bool is_small = _i;
    open_store();
    Merger *merger = merger_open(store, is_small ? 32 * MB : SIZE_MAX, &err);
    Spine *spine = spine_new(SPINE_WEIGHTED, merger);
    for (uint32_t part = 0; part < PARTS; part++) push(spine, wide_rows(&(Builder){0}, part, 40));
    RunList *runs;
    while ((runs = spine_snapshot(spine))->len > 1) {
        run_list_release(runs);
        sched_yield();
    }
    ck_assert((runs->runs[0]->store != NULL) == is_small);
    ck_assert_int_eq(run_list_totals(runs).weight, WEIGHT);
    run_list_release(runs);
    merger_close(merger);
    spine_release(spine);
    store_close(store);
}

START_TEST(a_large_merge_runs_in_the_background_into_the_store) {
    open_store();
    Merger *merger = merger_open(store, SIZE_MAX, &err);
    Spine *spine = spine_new(SPINE_WEIGHTED, merger);
    for (uint32_t part = 0; part < 4; part++) push(spine, wide_rows(&(Builder){0}, part, 4));
    bool abandons = _i;
    while (!abandons && run_memory_bytes()) sched_yield();
    merger_close(merger);
    RunList *runs = spine_snapshot(spine);
    ck_assert(abandons || (runs->len == 1 && runs->runs[0]->store));
    check_wide_rows(runs);
    run_list_release(runs);
    spine_release(spine);
    store_close(store);
}

static void keep_busy(void *arg, const _Atomic bool *stop) {
    while (!*stop) sched_yield();
}

START_TEST(a_journal_stays_within_memory_though_no_merge_or_checkpoint_runs) {
    enum { TICKS = 24, MERGE_THREADS = 2 };
    static uint8_t value[MB / 2];
    open_store();
    Merger *merger = merger_open(store, 2 * MB, &err);
    for (int i = 0; i < MERGE_THREADS; i++) merger_submit(merger, 0, keep_busy, NULL);
    Spine *spine = spine_new(SPINE_JOURNAL, merger);
    Builder builder = {0};
    for (int64_t tick = 1; tick <= TICKS; tick++) {
        Entry entry = journal_entry(&arena, tick, 0, bytes_of(value, sizeof value));
        builder_add(&builder, &entry, 1);
        push(spine, builder_finish(&builder));
        ck_assert_uint_le(run_memory_bytes(), 3 * MB);
    }
    for (int64_t tick = 1; tick <= TICKS; tick++)
        ck_assert_int_eq(journal_first_tick(spine, tick), tick);
    builder_release(&builder);
    merger_close(merger);
    spine_release(spine);
    store_close(store);
}

void unit_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, workers_build_one_run_together, 0, 24);
    tcase_add_loop_test(tests, any_seek_may_follow_any_other, 1, 2 * SAMPLE_STRIDE + 3);
    tcase_add_loop_test(tests, cursors_read_overlapping_runs_as_one_in_both_directions, 0, 24);
    tcase_add_loop_test(tests, a_run_counts_what_it_holds, 0, 4);
    tcase_add_loop_test(tests, merges_and_checkpoints_change_neither_contents_nor_snapshots, 0, 6);
    tcase_add_loop_test(tests, a_spine_stays_short_whatever_the_sizes_of_its_runs, 0, 2);
    tcase_add_test(tests, removals_that_cancel_nothing_are_not_merged_again_and_again);
    tcase_add_test(tests, a_spine_that_is_only_probed_becomes_one_run);
    tcase_add_loop_test(tests, the_newest_entry_of_a_key_stands, 0, 6);
    tcase_add_test(tests, a_journal_stays_within_memory_though_no_merge_or_checkpoint_runs);
    tcase_add_test(tests, a_builder_spills_large_input_to_the_store);
    tcase_add_loop_test(tests, the_less_memory_there_is_the_smaller_the_merges_that_go_to_the_store,
                        0, 2);
    tcase_add_loop_test(tests, a_large_merge_runs_in_the_background_into_the_store, 0, 2);
}
