/* The audit of LMDB's pages: it passes whatever the store writes, and no damage that it passes can
 * crash the store or change what a block reads as. */
#include "arrangements/store.h"
#include "arrangements/store_audit.h"
#include "base/file.h"
#include "unit.h"

#include <fcntl.h>
#include <unistd.h>

const char *const unit_name = "store_audit";

static Arena arena;
static Error err;
static Store *store;
static LIST(StoreWrite) live;
static uint8_t noise[80 * KB];

static const char *path_of(const char *name) {
    return arena_printf(&arena, "%s/%s", unit_folder(), name);
}

static void open_store(const char *name) {
    store = store_open(path_of(name), &err);
    ck_assert_msg(store, "%s", err.message);
}

static void write_run(uint64_t *seed, uint32_t blocks, size_t largest) {
    uint64_t run = store_new_run(store);
    for (uint32_t i = 0; i < blocks; i++) {
        size_t len = 1 + unit_below(seed, i % 8 ? 200 : largest);
        list_push(&arena, &live, (StoreWrite){{run, i}, {noise + unit_below(seed, KB), len}});
    }
    unit_check(store_write(store, live.items + live.len - blocks, blocks, &err));
}

static void drop_run(uint64_t *seed) {
    uint64_t run = live.items[unit_below(seed, live.len)].id.run;
    size_t kept = 0;
    for (size_t i = 0; i < live.len; i++)
        if (live.items[i].id.run != run) live.items[kept++] = live.items[i];
    live.len = kept;
    store_discard(store, run);
    unit_check(store_collect(store, &err));
}

static void begin(uint64_t *seed) {
    live.len = 0;
    for (size_t i = 0; i < sizeof noise; i++) noise[i] = (uint8_t)unit_random(seed);
    open_store("blocks");
}

START_TEST(whatever_the_store_writes_passes) {
    uint64_t seed = (uint64_t)_i;
    begin(&seed);
    for (int step = 0; step < 40; step++) {
        ck_assert_msg(store_audit(path_of("blocks"), AUDIT_VALUES, &err), "%s", err.message);
        if (live.len && unit_below(&seed, 2))
            drop_run(&seed);
        else
            write_run(&seed, 1 + (uint32_t)unit_below(&seed, step % 4 ? 20 : 700), 70 * KB);
        if (step % 5 == 0)
            unit_check(store_write_manifest(store, bytes_of(noise, unit_below(&seed, 9000)), &err));
    }
    store_close(store);
}

static void check_blocks_are_right_or_refused(void) {
    for (size_t i = 0; i < live.len; i++) {
        const uint8_t *block = store_read(store, live.items[i].id, &err);
        unit_check(block ? bytes_equal(store_block_bytes(block), live.items[i].bytes)
                         : error_is(&err, SQLSTATE_DATA_CORRUPTED));
        store_forget(store, block);
    }
}

/* Most of a page's structure is at its two ends. */
static size_t choose_byte(uint64_t *seed, size_t file_size) {
    size_t page = unit_below(seed, file_size / 4096) * 4096, at = unit_below(seed, 160);
    return page + (unit_below(seed, 2) ? at : 4095 - at);
}

START_TEST(no_damage_that_passes_is_served) {
    uint64_t seed = (uint64_t)_i;
    begin(&seed);
    for (int i = 0; i < 4; i++) write_run(&seed, 24, 9000);
    drop_run(&seed);
    store_close(store);
    Buf file = {.arena = &arena};
    const char *path = path_of("blocks");
    ck_assert(file_read(path, &file, &err));
    int fd = open(path, O_WRONLY), refused = 0;
    for (int trial = 0; trial < 1500; trial++) {
        size_t at = choose_byte(&seed, file.len);
        uint8_t flipped = file.data[at] ^ (uint8_t)(1U << unit_below(&seed, 8));
        unit_check(pwrite(fd, &flipped, 1, (off_t)at) == 1);
        if (store_audit(path, AUDIT_TREES, &err)) {
            unit_check(store = store_open_to_read(path, &err));
            check_blocks_are_right_or_refused();
            store_close(store);
        } else {
            unit_check(error_is(&err, SQLSTATE_DATA_CORRUPTED) && strstr(err.message, "at page"));
            refused++;
        }
        unit_check(pwrite(fd, file.data + at, 1, (off_t)at) == 1);
    }
    ck_assert_int_gt(refused, 0);
    ck_assert(!ftruncate(fd, 3 * 4096L) && !store_audit(path, AUDIT_TREES, &err));
    close(fd);
}

void unit_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, whatever_the_store_writes_passes, 1, 3);
    tcase_add_loop_test(tests, no_damage_that_passes_is_served, 1, 3);
}
