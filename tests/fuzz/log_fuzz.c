/* The log's readers: a segment that has been damaged, and a record whose checksum is right. */
#include "arrangements/builder.h"
#include "arrangements/wal.h"
#include "base/file.h"
#include "engine/core/tick.h"
#include "fuzz.h"

#include <stdio.h>

static const char *const payloads[] = {"first", "", "a third, which is longer", "last"};

static void add_record_seeds(Arena *arena) {
    Tick tick = {1700000000000, 3, .last_id = 20000};
    Builder builder = {0};
    Buf record = {.arena = arena};
    builder_add(&builder, &(Entry){(const uint8_t *)"keyvalue", 3, 8}, -2);
    list_push(NULL, &tick.changes, (Change){17000, builder_finish(&builder)});
    list_push(NULL, &tick.changes, (Change){17001, .chunk = RAW("chunk"), .has_watermark = true});
    list_push(NULL, &tick.marks, (Mark){17001, RAW("position")});
    list_push(NULL, &tick.suspensions, (Suspension){17002, 0, {"53200", .message = "why"}});
    tick_encode(&tick, &record);
    fuzz_add_seed(RAW("\1"), buf_bytes(&record));
    record.len = 0;
    tick_encode_amendment(&tick, &record);
    fuzz_add_seed(RAW("\1"), buf_bytes(&record));
    builder_release(&builder);
    tick_release(&tick);
}

static const char *log_path(const char *file, Arena *arena) {
    return arena_printf(arena, "%s/log%s", fuzz_folder(), file);
}

#define SEGMENT "/000000000001.log"

static Bytes sound_segment(Arena *arena) {
    static Buf segment;
    if (segment.len) return buf_bytes(&segment);
    Buf record = {.arena = arena};
    Error err = {0};
    Wal *wal = wal_open(log_path("", arena), 1, arena, &(RecordList){0}, &err);
    fuzz_require(wal && wal_reserve(wal, KB, 0, &err), "no log", err.message);
    for (size_t i = 0; i < COUNT_OF(payloads); i++) {
        wal_begin_record(&record);
        buf_add(&record, bytes_of_str(payloads[i]));
        wal_commit(wal, &record);
    }
    wal_close(wal);
    fuzz_require(file_read(log_path(SEGMENT, arena), &segment, &err), "no log", err.message);
    return buf_bytes(&segment);
}

void fuzz_make_seeds(Arena *arena) {
    add_record_seeds(arena);
    fuzz_add_seed(RAW("\0"), sound_segment(arena));
}

/* Whatever is read was written, and nothing is dropped unless it and all after it are damaged. */
static void read_segment(Bytes segment, Arena *arena) {
    Bytes sound = sound_segment(arena);
    RecordList records = {0};
    Error err = {0};
    FILE *file = fopen(log_path(SEGMENT, arena), "w");
    fuzz_require(file && fwrite(segment.ptr, 1, segment.len, file) == segment.len && !fclose(file),
                 "cannot write", SEGMENT);
    if (!wal_read(log_path("", arena), 1, arena, &records, &(size_t){0}, &err)) {
        fuzz_require(error_is(&err, SQLSTATE_DATA_CORRUPTED), "the wrong error", err.message);
        return;
    }
    Buf record = {.arena = arena};
    wal_begin_record(&record);
    fuzz_require(records.len <= COUNT_OF(payloads), "too many records", "");
    for (size_t i = 0, at = 0, size; i < COUNT_OF(payloads); i++, at += size) {
        size = record.len + strlen(payloads[i]);
        bool is_intact =
            at + size <= segment.len && !memcmp(segment.ptr + at, sound.ptr + at, size);
        fuzz_require(i < records.len ? bytes_equal(records.items[i], bytes_of_str(payloads[i]))
                                     : !is_intact,
                     "a record is changed or lost", payloads[i]);
    }
}

/* Its entries and chunks are opaque here: their decoders trust the checksum. */
static void read_record(Bytes record, Arena *arena) {
    static Store *store;
    Error err = {0};
    if (!store) store = store_open(arena_printf(arena, "%s/blocks", fuzz_folder()), &err);
    fuzz_require(store, "no store", err.message);
    RunIds runs = {0};
    Tick tick = {0};
    uint64_t version = tick_peek(record, &runs);
    bool is_amendment = tick_is_amendment(record);
    if (tick_decode(record, store, &tick, &err))
        fuzz_require(version == tick.catalog_version && !runs.len &&
                         (!is_amendment || tick_needs_amendment(&tick)),
                     "a glance at a record differs from reading it", "");
    else
        fuzz_require(error_is(&err, SQLSTATE_DATA_CORRUPTED), "the wrong error", err.message);
    list_free(&runs);
    tick_release(&tick);
}

void fuzz_one(Reader *input, Arena *arena) {
    bool is_record = fuzz_choose(input, 2);
    (is_record ? read_record : read_segment)(reader_take(input, input->left), arena);
}
