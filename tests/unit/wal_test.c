/* The log: torn tails, damage, segments and a full disk. */
#include "arrangements/wal.h"
#include "base/file.h"
#include "unit.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

const char *const unit_name = "wal";

static Arena arena;
static Error err;
static Wal *wal;

static void close_log(void) {
    wal_close(wal);
    wal = NULL;
}

/* The records from `segment` on, as "[one][two]", or else the SQLSTATE. */
static const char *reopen(uint64_t segment) {
    RecordList records = {0};
    Buf text = {.arena = &arena};
    close_log();
    wal = wal_open(unit_folder(), segment, &arena, &records, &err);
    if (!wal) return err.sqlstate;
    for (size_t i = 0; i < records.len; i++)
        buf_printf(&text, "[%.*s]", BYTES_ARG(records.items[i]));
    return buf_cstr(&text);
}

static void commit(const char *text) {
    Buf record = {.arena = &arena};
    wal_begin_record(&record);
    buf_str(&record, text);
    wal_commit(wal, &record);
}

static uint64_t next_segment(void) {
    uint64_t segment;
    ck_assert_msg(wal_next_segment(wal, &segment, &err), "%s", err.message);
    return segment;
}

static const char *segment_path(int segment) {
    return arena_printf(&arena, "%s/%012d.log", unit_folder(), segment);
}

static Buf read_segment(int segment) {
    Buf file = {.arena = &arena};
    ck_assert(file_read(segment_path(segment), &file, &err));
    return file;
}

static void write_segment(int segment, const uint8_t *data, size_t len) {
    int fd = open(segment_path(segment), O_WRONLY | O_TRUNC);
    ck_assert(file_write_at(fd, "a segment", bytes_of(data, len), 0, &err));
    close(fd);
}

START_TEST(a_tail_torn_at_any_length_is_cut_off) {
    ck_assert_str_eq(reopen(1), "");
    commit("one");
    commit("");
    size_t whole = read_segment(1).len;
    commit("the last");
    Buf file = read_segment(1);
    ck_assert_str_eq(reopen(1), "[one][][the last]");
    stderr = tmpfile(); /* Each cut is logged. */
    bool size_was_updated = _i;
    for (size_t len = file.len - 1; len >= whole; len--) {
        file.data[len] = 0;
        write_segment(1, file.data, size_was_updated ? file.len : len);
        ck_assert_str_eq(reopen(1), "[one][]");
        commit("x");
        ck_assert_str_eq(reopen(1), "[one][][x]");
    }
}

START_TEST(damage_before_the_last_record_is_reported_and_left_alone) {
    reopen(1);
    commit("one");
    commit("two");
    size_t before_last = read_segment(1).len;
    commit("three");
    Buf file = read_segment(1);
    for (size_t at = 0; at < before_last; at++) {
        file.data[at] ^= 0x10;
        write_segment(1, file.data, file.len);
        ck_assert_str_eq(reopen(1), SQLSTATE_DATA_CORRUPTED);
        ck_assert_uint_eq(read_segment(1).len, file.len);
        file.data[at] ^= 0x10;
    }
}

START_TEST(a_checkpoint_forgets_the_segments_before_its_own) {
    reopen(1);
    commit("one");
    ck_assert_uint_eq(next_segment(), 2);
    commit("two");
    ck_assert_uint_eq(next_segment(), 3);
    ck_assert_str_eq(reopen(1), "[one][two]");
    commit("three");
    ck_assert(wal_forget_before(wal, 2, &err));
    ck_assert(access(segment_path(1), F_OK));
    ck_assert_str_eq(reopen(2), "[two][three]");
    ck_assert_str_eq(reopen(3), "[three]");
    ck_assert(access(segment_path(2), F_OK));
    ck_assert_uint_eq(next_segment(), 4);
}

START_TEST(only_the_last_segment_may_be_torn_and_none_may_be_missing) {
    reopen(1);
    commit("one");
    next_segment();
    commit("two");
    Buf first = read_segment(1), second = read_segment(2);
    write_segment(1, first.data, first.len - 1);
    ck_assert_str_eq(reopen(1), SQLSTATE_DATA_CORRUPTED);
    write_segment(1, second.data, second.len);
    ck_assert_str_eq(reopen(1), SQLSTATE_DATA_CORRUPTED);
    for (int segment = 1; segment <= 2; segment++) {
        ck_assert(!unlink(segment_path(segment)));
        reopen((uint64_t)segment);
        ck_assert(!wal && strstr(err.message, segment_path(segment)));
    }
}

START_TEST(reserving_space_adds_no_records_and_may_be_refused) {
    reopen(1);
    ck_assert(wal_reserve(wal, 64 * KB, KB, &err));
    commit("one");
    ck_assert(!wal_reserve(wal, (size_t)1 << 60, 0, &err));
    ck_assert_str_eq(err.sqlstate, SQLSTATE_DISK_FULL);
    commit("two");
    ck_assert_uint_eq(next_segment(), 2);
    ck_assert_uint_eq(next_segment(), 2);
    ck_assert_str_eq(reopen(1), "[one][two]");
}

static bool hides_second_segment;

/* Stands in for the C library's, as on a disk that fails partway through a directory. */
struct dirent *readdir(DIR *dir) { // NOLINT(readability-inconsistent-declaration-parameter-name)
    struct dirent *(*real)(DIR *) = dlsym(RTLD_NEXT, "readdir");
    struct dirent *entry = real(dir);
    if (!entry || !hides_second_segment || !strstr(entry->d_name, "2.log")) return entry;
    errno = EIO;
    return NULL;
}

START_TEST(a_listing_that_fails_is_not_taken_for_a_shorter_log) {
    reopen(1);
    commit("one");
    next_segment();
    commit("two");
    hides_second_segment = true;
    ck_assert_str_eq(reopen(1), SQLSTATE_IO_ERROR);
    hides_second_segment = false;
    ck_assert_str_eq(reopen(1), "[one][two]");
}

void unit_add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, NULL, close_log);
    tcase_add_loop_test(tests, a_tail_torn_at_any_length_is_cut_off, 0, 2);
    tcase_add_test(tests, damage_before_the_last_record_is_reported_and_left_alone);
    tcase_add_test(tests, a_checkpoint_forgets_the_segments_before_its_own);
    tcase_add_test(tests, only_the_last_segment_may_be_torn_and_none_may_be_missing);
    tcase_add_test(tests, a_listing_that_fails_is_not_taken_for_a_shorter_log);
    tcase_add_test(tests, reserving_space_adds_no_records_and_may_be_refused);
}
