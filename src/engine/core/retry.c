#include "engine/retry.h"

#include "arrangements/cursor.h"
#include "engine/core/core.h"
#include "engine/core/snapshot.h"
#include "sources/dead_letter.h"
#include "values/chunk.h"

#define ROUND_BYTES (8 * MB)

typedef struct Retry {
    Engine *engine;
    const Layout *layout; /* Of the dead letters. */
    RecordDecoder *decoder;
    RetryCounts *counts;
} Retry;

static Bytes bytes_at(const Batch *letters, int column, size_t row) {
    const Vec *vec = &letters->columns[column];
    if (vec->nulls[row]) return (Bytes){0};
    return vec->values[row].bytes.len ? vec->values[row].bytes : bytes_of_str("");
}

static Record record_at(const Batch *letters, size_t row) {
    return (Record){bytes_at(letters, DEAD_LETTER_KEY, row),
                    bytes_at(letters, DEAD_LETTER_VALUE, row),
                    letters->columns[DEAD_LETTER_OFFSET].values[row].i, -1,
                    (int32_t)letters->columns[DEAD_LETTER_PARTITION].values[row].i};
}

/* A key or value of the greatest length may have been cut, and must not pass for the record. */
static Batch retryable(const Batch *letters, Arena *arena) {
    LIST(uint32_t) rows = {0};
    for (size_t i = 0; i < letters->len; i++) {
        Record record = record_at(letters, i);
        if (bytes_equal(bytes_at(letters, DEAD_LETTER_REASON, i), bytes_of_str(REASON_DECODE)) &&
            MAX(record.key.len, record.value.len) < VALUE_MAX_BYTES)
            for (int64_t copy = 0; copy < letters->weights[i]; copy++)
                list_push(arena, &rows, (uint32_t)i);
    }
    return batch_gather(arena, letters, rows.items, rows.len);
}

static void add_rows(Commit *commit, ObjectId relation, const Batch *rows, Arena *arena) {
    list_push(arena, &commit->input, (Change){relation, .chunk = chunk_encode(rows, true, arena)});
}

/* Makes the new letters, which are in the order of the old, differ from those only in their error.
 * Most then cancel out. */
static void keep_arrivals(const Batch *old, const BatchList *again) {
    size_t row = 0;
    for (size_t b = 0; b < again->len; b++) {
        const Batch *fresh = &again->items[b];
        for (size_t i = 0; i < fresh->len; i++, row++) {
            Record failed = record_at(fresh, i);
            while (record_at(old, row).offset != failed.offset ||
                   record_at(old, row).partition != failed.partition)
                row++;
            fresh->columns[DEAD_LETTER_SOURCE].values[i] =
                old->columns[DEAD_LETTER_SOURCE].values[row];
            fresh->columns[DEAD_LETTER_RECEIVED_AT].values[i] =
                old->columns[DEAD_LETTER_RECEIVED_AT].values[row];
        }
    }
}

static bool retry_round(Retry *retry, const Entry *entries, size_t count, Delivery *delivery,
                        Error *err) {
    Arena *arena = &delivery->arena;
    Batch stored = layout_decode(retry->layout, entries, count, NULL, DEAD_LETTER_WIDTH, arena);
    Batch letters = retryable(&stored, arena);
    if (!letters.len) return true;
    Record *records = ARENA_ARRAY(arena, Record, letters.len);
    for (size_t i = 0; i < letters.len; i++) {
        records[i] = record_at(&letters, i);
        letters.weights[i] = -1;
    }
    if (records_prepare(retry->decoder, records, letters.len, err) < letters.len ||
        records_decode(retry->decoder, records, letters.len, delivery, err) < letters.len)
        return false;
    keep_arrivals(&letters, &delivery->dead_letters);
    Commit commit = {0};
    add_rows(&commit, DEAD_LETTERS_ID, &letters, arena);
    for (size_t i = 0; i < delivery->dead_letters.len; i++) {
        add_rows(&commit, DEAD_LETTERS_ID, &delivery->dead_letters.items[i], arena);
        retry->counts->failed += (int64_t)delivery->dead_letters.items[i].len;
    }
    for (size_t i = 0; i < delivery->parts.len; i++) {
        const DeliveryPart *part = &delivery->parts.items[i];
        add_rows(&commit, part->relation, &part->rows, arena);
        retry->counts->decoded += (int64_t)part->rows.len;
    }
    return ticker_commit(&retry->engine->ticker, &commit, err);
}

static size_t take_round(Cursor *cursor, Entry *entries) {
    size_t count = 0, bytes = 0;
    while (count < BATCH_ROWS && bytes < ROUND_BYTES && cursor_next(cursor, &entries[count]))
        bytes += entries[count++].len;
    return count;
}

static bool retry_all(Retry *retry, const RunList *letters, Bytes key, const Cancel *cancel,
                      Error *err) {
    Error damage = {0};
    Cursor cursor = {0};
    Entry entries[BATCH_ROWS];
    bool ok = true;
    cursor_open(&cursor, letters, NULL, &damage);
    cursor_find(&cursor, key);
    for (size_t count; ok && (count = take_round(&cursor, entries)) && !is_damaged(&damage);) {
        Delivery *delivery = delivery_new();
        ok = cancel_check(cancel, err) && retry_round(retry, entries, count, delivery, err);
        delivery->release(delivery);
    }
    cursor_close(&cursor);
    return check_undamaged(&damage, err) && ok;
}

static bool check_ready(const Snapshot *snapshot, const Object *source, Error *err) {
    const Object *committed = catalog_get(snapshot->catalog, source->id);
    if (!committed || !object_same_definition(source, committed))
        return error_set(err, SQLSTATE_ACTIVE_SQL_TRANSACTION,
                         "commit the changes to source \"%s\" before retrying its dead letters",
                         source->name);
    for (size_t i = 0; i < snapshot->count; i++) {
        if (!snapshot->contents[i].suspended) continue;
        *err = *snapshot->contents[i].failure;
        return false;
    }
    return true;
}

bool engine_retry_dead_letters(Engine *engine, const Object *source, const Cancel *cancel,
                               RetryCounts *counts, Error *err) {
    Snapshot *snapshot =
        snapshot_take(&engine->graph, (ObjectId[]){DEAD_LETTERS_ID, source->id}, 2);
    Retry retry = {engine, &catalog_get(snapshot->catalog, DEAD_LETTERS_ID)->layout, NULL, counts};
    Object *lenient = object_clone(source);
    object_remove_option(lenient, SOURCE_STOP_ON_ERROR);
    Arena arena = {0};
    Buf key = {.arena = &arena};
    key_put(&key, type_of(TYPE_INT8), retry.layout->key.items[0], &(Datum){.i = source->id});
    *counts = (RetryCounts){0};
    if (check_ready(snapshot, source, err))
        retry.decoder = records_open(snapshot->catalog, lenient, NULL, cancel, &arena, err);
    bool ok = retry.decoder && retry_all(&retry, snapshot_find(snapshot, DEAD_LETTERS_ID)->rows,
                                         buf_bytes(&key), cancel, err);
    arena_release(&arena);
    object_release(lenient);
    snapshot_release(snapshot);
    return ok;
}
