#include "engine/core/history.h"

#include "arrangements/journal.h"

#include <stdio.h>

enum { FAILURES_PLACE, FIRST_PACK_PLACE };

/* Small enough that several share a block. */
#define PACK_BYTES (4 * KB)

static void add_entry(Builder *builder, int64_t tick, uint32_t place, Buf *value) {
    Arena arena = {0};
    Entry entry = journal_entry(&arena, tick, place, buf_bytes(value));
    builder_add(builder, &entry, 1);
    arena_release(&arena);
    value->len = 0;
}

void history_pack(History *history, int64_t tick, RunList *change, Store *spill, Error *damage) {
    Builder builder = {spill};
    Cursor cursor = {0};
    Buf pack = {0};
    uint32_t place = FIRST_PACK_PLACE;
    cursor_open(&cursor, change, NULL, damage);
    cursor_scan(&cursor, (Bytes){0});
    for (Entry entry; cursor_next(&cursor, &entry);) {
        buf_put_uint(&pack, entry.key_len);
        buf_put_int(&pack, entry.weight);
        buf_put_bytes(&pack, entry_bytes(&entry));
        if (pack.len >= PACK_BYTES) add_entry(&builder, tick, place++, &pack);
    }
    if (pack.len) add_entry(&builder, tick, place, &pack);
    history->packed = builder_finish(&builder);
    cursor_close(&cursor);
    builder_release(&builder);
    buf_free(&pack);
}

static void put_failure(Buf *out, const Error *failure) {
    buf_put_uint(out, failure != NULL);
    if (!failure) return;
    buf_put_bytes(out, bytes_of_str(failure->sqlstate));
    buf_put_bytes(out, bytes_of_str(failure->message));
    buf_put_uint(out, failure->rows_of);
}

static bool read_failure(Reader *in, Error *failure) {
    if (!reader_uint(in)) return false;
    char sqlstate[sizeof failure->sqlstate];
    Bytes code = reader_bytes(in), message = reader_bytes(in);
    snprintf(sqlstate, sizeof sqlstate, "%.*s", BYTES_ARG(code));
    error_fill(failure, sqlstate, "%.*s", BYTES_ARG(message));
    failure->rows_of = (uint32_t)reader_uint(in);
    return true;
}

static void record_failures(History *history, int64_t tick, const Error *failure) {
    Builder builder = {0};
    Buf value = {0};
    put_failure(&value, history->failure);
    put_failure(&value, failure);
    add_entry(&builder, tick, FAILURES_PLACE, &value);
    run_list_append(&history->packed, builder_finish(&builder));
    builder_release(&builder);
    buf_free(&value);
    free(history->failure);
    history->failure = failure ? error_copy(failure) : NULL;
}

void history_record(History *history, int64_t tick, const Error *failure) {
    if (history->packed ? failure || history->failure : !failure != !history->failure)
        record_failures(history, tick, failure);
    if (!history->packed) return;
    spine_push(history->spine, history->packed);
    run_list_release(history->packed);
    history->packed = NULL;
    history->last = tick;
    if (history->reader) cond_wake(history->reader);
}

void history_release(History *history) {
    run_list_release(history->packed);
    free(history->failure);
}

static void advance(HistoryReader *reader) {
    bool more = cursor_next(&reader->cursor, &reader->next) && !is_damaged(&reader->damage);
    reader->tick = more ? journal_tick(&reader->next) : NO_TICK;
}

void history_open(HistoryReader *reader, RunList *runs, int64_t from_tick) {
    Arena arena = {0};
    run_list_release(reader->runs);
    reader->runs = runs;
    cursor_open(&reader->cursor, runs, NULL, &reader->damage);
    cursor_scan(&reader->cursor, tick_key(&arena, from_tick));
    advance(reader);
    arena_release(&arena);
}

void history_close(HistoryReader *reader) {
    cursor_close(&reader->cursor);
    run_list_release(reader->runs);
}

static Reader failures_of(const HistoryReader *reader) {
    bool has_some = reader->tick != NO_TICK && journal_place(&reader->next) == FAILURES_PLACE;
    return reader_of(has_some ? entry_value(&reader->next) : (Bytes){0});
}

bool history_fails_before(const HistoryReader *reader, Error *failure) {
    Reader in = failures_of(reader);
    return read_failure(&in, failure);
}

bool history_fails_after(const HistoryReader *reader, Error *failure) {
    Reader in = failures_of(reader);
    read_failure(&in, failure);
    return read_failure(&in, failure);
}

static void unpack(Bytes pack, int sign, Builder *into) {
    for (Reader in = reader_of(pack); in.left;) {
        uint32_t key_len = (uint32_t)reader_uint(&in);
        int64_t weight = reader_int(&in);
        Bytes bytes = reader_bytes(&in);
        builder_add(into, &(Entry){bytes.ptr, key_len, (uint32_t)bytes.len}, sign * weight);
    }
}

void history_take(HistoryReader *reader, int sign, Builder *into) {
    for (int64_t tick = reader->tick; tick != NO_TICK && reader->tick == tick; advance(reader))
        if (journal_place(&reader->next) != FAILURES_PLACE)
            unpack(entry_value(&reader->next), sign, into);
}
