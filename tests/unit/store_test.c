/* The block store: what stays where it is, what is freed, and how damage shows. */
#include "arrangements/builder.h"
#include "arrangements/cursor.h"
#include "arrangements/run_writer.h"
#include "base/file.h"
#include "unit.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

const char *const unit_name = "store";

static Arena arena;
static Error err;
static Store *store;

/* On either side of where LMDB gives a value its own pages, and of where we stop copying. */
static const size_t sizes[] = {1, 100, 2000, 2040, 4079, 4080, 4081, STORE_BLOCK_BYTES, 70 * KB};

static const char *store_path(void) { return arena_printf(&arena, "%s/blocks", unit_folder()); }

static void reopen(void) {
    store_close(store);
    store = store_open(store_path(), &err);
    ck_assert_msg(store, "%s", err.message);
}

static void close_store(void) {
    store_close(store);
    store = NULL;
    arena_release(&arena);
}

static Bytes contents(BlockId id) {
    uint64_t seed = id.run * 1000 + id.number;
    uint64_t *words = arena_alloc(&arena, sizes[id.number]);
    for (size_t i = 0; i * 8 < sizes[id.number]; i++) words[i] = unit_random(&seed);
    return bytes_of(words, sizes[id.number]);
}

/* A run with one block of each size. */
static uint64_t write_run(void) {
    uint64_t run = store_new_run(store);
    StoreWrite writes[COUNT_OF(sizes)];
    for (uint32_t n = 0; n < COUNT_OF(sizes); n++)
        writes[n] = (StoreWrite){{run, n}, contents((BlockId){run, n})};
    ck_assert_msg(store_write(store, writes, COUNT_OF(sizes), &err), "%s", err.message);
    return run;
}

static bool is_readable(BlockId id) {
    const uint8_t *block = store_read(store, id, &err);
    ck_assert(block ? bytes_equal(bytes_of(block, sizes[id.number]), contents(id))
                    : error_is(&err, SQLSTATE_DATA_CORRUPTED));
    store_forget(store, block);
    return block;
}

START_TEST(a_block_stays_put_while_others_come_and_go) {
    uint64_t seed = 1, others[8];
    const uint8_t *held[COUNT_OF(sizes)];
    for (size_t i = 0; i < 4; i++) others[i] = write_run();
    uint64_t kept = write_run();
    for (size_t i = 4; i < COUNT_OF(others); i++) others[i] = write_run();
    for (uint32_t n = 0; n < COUNT_OF(sizes); n++) {
        held[n] = store_read(store, (BlockId){kept, n}, &err);
        ck_assert(held[n] && (uintptr_t)held[n] % 8 == 0);
    }
    for (int round = 0; round < 80; round++) {
        uint64_t *other = &others[unit_below(&seed, COUNT_OF(others))];
        store_discard(store, *other);
        ck_assert(store_collect(store, &err));
        *other = write_run();
    }
    for (uint32_t n = 0; n < COUNT_OF(sizes); n++) {
        const uint8_t *again = store_read(store, (BlockId){kept, n}, &err);
        ck_assert(bytes_equal(bytes_of(held[n], sizes[n]), contents((BlockId){kept, n})));
        ck_assert(again == held[n] || sizes[n] < (size_t)getpagesize());
        store_forget(store, again);
        store_forget(store, held[n]);
    }
    struct stat file;
    ck_assert(!stat(store_path(), &file));
    ck_assert_msg((size_t)file.st_size < 4 * MB, "10 MB were written, and freed pages not reused");
}

START_TEST(recovery_frees_the_runs_that_the_manifest_does_not_name) {
    Buf manifest = {.arena = &arena};
    ck_assert(store_read_manifest(store, &manifest, &err) && !manifest.len);
    uint64_t runs[] = {write_run(), write_run(), write_run(), write_run()};
    Bytes large = contents((BlockId){0, COUNT_OF(sizes) - 1});
    ck_assert(store_write_manifest(store, bytes_of_str("old"), &err));
    ck_assert(store_write_manifest(store, large, &err));
    reopen();
    ck_assert_uint_gt(store_new_run(store), runs[3]);
    ck_assert(store_discard_others(store, (uint64_t[]){runs[2], runs[0]}, 2, &err));
    ck_assert(is_readable((BlockId){runs[1], 0}));
    ck_assert(store_collect(store, &err));
    for (size_t r = 0; r < COUNT_OF(runs); r++)
        for (uint32_t n = 0; n < COUNT_OF(sizes); n++)
            ck_assert(is_readable((BlockId){runs[r], n}) == (r % 2 == 0));
    ck_assert(store_read_manifest(store, &manifest, &err));
    ck_assert(bytes_equal(buf_bytes(&manifest), large));
}

/* Flips a bit in the file, in the first byte of `bytes`. */
static void damage(Bytes bytes) {
    Buf file = {.arena = &arena};
    ck_assert(file_read(store_path(), &file, &err));
    uint8_t *at = memmem(file.data, file.len, bytes.ptr, bytes.len);
    ck_assert_ptr_nonnull(at);
    *at ^= 1;
    int fd = open(store_path(), O_WRONLY);
    ck_assert(file_write_at(fd, store_path(), bytes_of(at, 1), (size_t)(at - file.data), &err));
    close(fd);
}

START_TEST(a_flipped_bit_damages_its_block_alone) {
    uint64_t run = write_run();
    Bytes bytes = contents((BlockId){run, (uint32_t)_i});
    damage(bytes_of(bytes.ptr + bytes.len - 16, 16));
    reopen();
    for (uint32_t n = 0; n < COUNT_OF(sizes); n++)
        ck_assert(is_readable((BlockId){run, n}) == (n != (uint32_t)_i));
}

START_TEST(a_damaged_manifest_is_not_a_missing_one) {
    Bytes manifest = bytes_of_str("the manifest");
    ck_assert(store_write_manifest(store, manifest, &err));
    damage(manifest);
    ck_assert(!store_read_manifest(store, &(Buf){.arena = &arena}, &err));
    ck_assert_str_eq(err.sqlstate, SQLSTATE_DATA_CORRUPTED);
}

START_TEST(a_cursor_reports_a_damaged_block) {
    enum { ROWS = 5000 };
    Builder builder = {0};
    for (int i = 0; i < ROWS; i++) {
        Bytes row = bytes_of_str(arena_printf(&arena, "row %05d of the run", i));
        builder_add(&builder, &(Entry){row.ptr, 9, (uint32_t)row.len}, 1);
    }
    RunList *runs = builder_finish(&builder);
    Run *twin;
    ck_assert(runs_store(store, runs->runs, 1, &twin, &err));
    damage(bytes_of_str("row 02500 of the run"));

    RunList *stored = run_list_new(&twin, 1);
    Cursor cursor = {0};
    Error found = {0};
    cursor_open(&cursor, stored, NULL, &found);
    cursor_scan(&cursor, (Bytes){0});
    ck_assert_uint_le(cursor_take(&cursor, ARENA_ARRAY(&arena, Entry, ROWS), ROWS), 2500);
    ck_assert_str_eq(found.sqlstate, SQLSTATE_DATA_CORRUPTED);
    cursor_close(&cursor);
    run_list_release(stored);
    run_release(twin);
    run_list_release(runs);
    builder_release(&builder);
}

START_TEST(another_kind_of_file_is_refused) {
    const char *path = arena_printf(&arena, "%s/other", unit_folder());
    int fd = open(path, O_WRONLY | O_CREAT, 0600);
    ck_assert(file_write_at(fd, path, contents((BlockId){1, COUNT_OF(sizes) - 1}), 0, &err));
    close(fd);
    ck_assert_ptr_null(store_open(path, &err));
    ck_assert_str_eq(err.sqlstate, SQLSTATE_DATA_CORRUPTED);
}

void unit_add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, reopen, close_store);
    tcase_add_test(tests, a_block_stays_put_while_others_come_and_go);
    tcase_add_test(tests, recovery_frees_the_runs_that_the_manifest_does_not_name);
    tcase_add_loop_test(tests, a_flipped_bit_damages_its_block_alone, 1, COUNT_OF(sizes));
    tcase_add_test(tests, a_damaged_manifest_is_not_a_missing_one);
    tcase_add_test(tests, a_cursor_reports_a_damaged_block);
    tcase_add_test(tests, another_kind_of_file_is_refused);
}
