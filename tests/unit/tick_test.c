/* A tick's record: amendments, and records that are malformed though their checksum is right. */
#include "engine/core/tick.h"
#include "unit.h"

const char *const unit_name = "tick";

static Bytes record_of(const Tick *tick, void (*encode)(const Tick *, Buf *), Arena *arena) {
    Buf record = {.arena = arena};
    encode(tick, &record);
    return buf_bytes(&record);
}

START_TEST(a_key_must_fit_its_entry) {
    /* Stamp, version and last id; entries of object 9: one, with this key and weight 1, of 3 bytes.
     */
    uint8_t record[] = {2, 0, 0, 2, 9, 1, (uint8_t)(3 + _i), 2, 3, 'a', 'b', 'c'};
    Tick tick = {0};
    Error err;
    bool ok = tick_decode(bytes_of(record, sizeof record), NULL, &tick, &err);
    ck_assert_str_eq(ok ? "read" : err.sqlstate, _i ? SQLSTATE_DATA_CORRUPTED : "read");
    tick_release(&tick);
}

START_TEST(an_abandoned_tick_is_left_out_though_the_next_has_its_stamp) {
    Arena arena = {0};
    RecordList records = {0};
    list_push(&arena, &records, record_of(&(Tick){1}, tick_encode, &arena));
    list_push(&arena, &records, record_of(&(Tick){2, .catalog_version = 7}, tick_encode, &arena));
    list_push(&arena, &records,
              record_of(&(Tick){2, .is_abandoned = true}, tick_encode_amendment, &arena));
    list_push(&arena, &records, record_of(&(Tick){2}, tick_encode, &arena));
    Bytes first = records.items[0], last = records.items[3];
    tick_leave_out_abandoned(&records);
    ck_assert_uint_eq(records.len, 2);
    ck_assert(bytes_equal(records.items[0], first) && bytes_equal(records.items[1], last));
    arena_release(&arena);
}

void unit_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_key_must_fit_its_entry, 0, 2);
    tcase_add_test(tests, an_abandoned_tick_is_left_out_though_the_next_has_its_stamp);
}
