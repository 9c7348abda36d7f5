/* A key table of counters, against an array, under flushes, eviction and reopening. */
#include "arrangements/key_table.h"
#include "unit.h"

const char *const unit_name = "key_table";

enum { KEYS = 3000, BATCH_MAX = 200 };

static bool save_counter(void *context, const uint8_t *state, Buf *out) {
    buf_put_int(out, *(const int64_t *)state);
    return *(const int64_t *)state;
}

static void load_counter(void *context, uint8_t *state, Reader *in) {
    *(int64_t *)state = reader_int(in);
}

static void count_release(void *context, uint8_t *state) { ++*(size_t *)context; }

static Entry keys[KEYS];
static int64_t model[KEYS];
static Arena arena;

static void make_keys(void) {
    for (int64_t k = 0; k < KEYS; k++) {
        Buf key = {.arena = &arena};
        key_put(&key, type_of(TYPE_INT8), (SortKey){0}, &(Datum){.i = k * k});
        keys[k] = entry_new(&arena, buf_bytes(&key), (Bytes){0}, 1);
        model[k] = 0;
    }
}

/* Checks a random batch of keys, some of them twice, and changes or deletes each. */
static void change_some(uint64_t *seed, KeyTable *table) {
    size_t len = unit_below(seed, BATCH_MAX), span = unit_below(seed, 2) ? KEYS : 50;
    size_t picked[BATCH_MAX];
    Entry entries[BATCH_MAX];
    uint8_t *states[BATCH_MAX];
    for (size_t i = 0; i < len; i++) {
        picked[i] = unit_below(seed, span);
        entries[i] = keys[picked[i]];
    }
    key_table_get(table, entries, len, states);
    for (size_t i = 0; i < len; i++) {
        int64_t *counter = (int64_t *)states[i];
        unit_check((uintptr_t)counter % 16 == 0 && *counter == model[picked[i]]);
        unit_check(bytes_equal(key_table_key(table, states[i]), entry_key(&entries[i])));
        *counter = model[picked[i]] = unit_below(seed, 4) ? (int64_t)unit_below(seed, 1000) : 0;
    }
}

START_TEST(states_outlast_flushes_eviction_and_reopening) {
    uint64_t seed = (uint64_t)_i;
    size_t released = 0;
    KeyStateClass class = {sizeof(int64_t), &released, save_counter, load_counter, count_release};
    Storage storage = {.cache_limit = _i % 2 ? 32 * KB : 0};
    Spine *spine = spine_new(SPINE_LATEST, NULL);
    Error damage = {0};
    KeyTable *table = key_table_open(class, spine, &storage, &damage);
    make_keys();
    for (int step = 1; step <= 400; step++) {
        change_some(&seed, table);
        key_table_trim(table);
        if (storage.cache_limit) unit_check(key_table_bytes(table) <= 2 * storage.cache_limit);
        if (!unit_below(&seed, 10) || step % 100 == 0) key_table_flush(table);
        if (step % 100) continue;
        key_table_close(table);
        ck_assert_uint_eq(storage.cache_bytes, 0);
        table = key_table_open(class, spine, &storage, &damage);
    }
    ck_assert_uint_gt(released, KEYS);
    key_table_close(table);
    spine_release(spine);
}

START_TEST(deleted_keys_leave_nothing_behind) {
    size_t released = 0;
    KeyStateClass class = {sizeof(int64_t), &released, save_counter, load_counter, count_release};
    Storage storage = {0};
    Spine *spine = spine_new(SPINE_LATEST, NULL);
    Error damage = {0};
    KeyTable *table = key_table_open(class, spine, &storage, &damage);
    uint8_t *states[KEYS];
    make_keys();
    for (int64_t value = 1; value >= 0; value--) {
        key_table_get(table, keys, KEYS, states);
        for (size_t k = 0; k < KEYS; k++) *(int64_t *)states[k] = value;
        key_table_flush(table);
    }
    ck_assert_uint_eq(released, KEYS);
    ck_assert_ptr_null(spine_snapshot(spine));
    key_table_close(table);
    spine_release(spine);
}

enum { STREAM_BATCH = 1000, BATCHES_PER_FLUSH = 50, STREAM_FLUSHES = 12 };

/* Counts a stream of keys, checking each. They come round again after `period`. Returns how many
 * bytes the table has at the end. */
static size_t count_stream(int64_t period) {
    KeyStateClass class = {sizeof(int64_t), NULL, save_counter, load_counter};
    Storage storage = {0};
    Spine *spine = spine_new(SPINE_LATEST, NULL);
    Error damage = {0};
    KeyTable *table = key_table_open(class, spine, &storage, &damage);
    Layout layout = {{&(Type){TYPE_INT8, -1}, 1}, {&(SortKey){0}, 1}};
    for (int64_t at = 0, batches = 1; batches <= (int64_t)STREAM_FLUSHES * BATCHES_PER_FLUSH;
         batches++) {
        Arena scratch = {0};
        Batch batch = batch_new(&scratch, layout.types.items, 1, STREAM_BATCH);
        uint8_t *states[STREAM_BATCH];
        for (; batch.len < STREAM_BATCH; batch.len++)
            batch.columns->values[batch.len].i = (at + (int64_t)batch.len) % period;
        key_table_get(table, layout_encode(&layout, &batch, &scratch), STREAM_BATCH, states);
        for (size_t i = 0; i < STREAM_BATCH; i++, at++)
            unit_check((*(int64_t *)states[i])++ == at / period);
        if (batches % BATCHES_PER_FLUSH == 0) key_table_flush(table);
        key_table_trim(table);
        arena_release(&scratch);
    }
    size_t bytes = key_table_bytes(table);
    key_table_close(table);
    spine_release(spine);
    return bytes;
}

START_TEST(idle_keys_are_shed_unless_they_come_back) {
    enum { EPOCH_KEYS = STREAM_BATCH * BATCHES_PER_FLUSH, LEAST_KEY_BYTES = 32 };
    ck_assert_uint_lt(count_stream(INT64_MAX), (size_t)4 * EPOCH_KEYS * LEAST_KEY_BYTES);
    ck_assert_uint_gt(count_stream((int64_t)5 * EPOCH_KEYS),
                      (size_t)5 * EPOCH_KEYS * LEAST_KEY_BYTES);
}

void unit_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, states_outlast_flushes_eviction_and_reopening, 0, 6);
    tcase_add_test(tests, idle_keys_are_shed_unless_they_come_back);
    tcase_add_test(tests, deleted_keys_leave_nothing_behind);
}
