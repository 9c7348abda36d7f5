/* engine/statements/on_conflict.c: INSERT ... ON CONFLICT. txn_find sees the table as the statement
 * found it, so the keys that the statement itself has changed are kept here. Neighbouring rows with
 * the same fate are written together, which keeps RETURNING in the order given. */
#include "engine/statements/writer.h"

#include "base/log.h"

#include <search.h>

typedef enum KeyState {
    KEY_UNTOUCHED,
    KEY_UPDATING, /* Its row is among `updates`. */
    KEY_VACATED,
    KEY_WRITTEN,
} KeyState;

typedef struct Key {
    Bytes bytes; /* The arbiter's position, then its key's bytes. */
    KeyState state;
} Key;

struct OnConflictState {
    void *keys; /* A tsearch tree. */
    Arena scratch;
    LIST(uint32_t) inserts; /* Positions in the batch in hand. */
    BatchList updates;      /* Each an existing row followed by the proposed one. */
};

static int compare_keys(const void *a, const void *b) {
    return bytes_compare(((const Key *)a)->bytes, ((const Key *)b)->bytes);
}

static void keep_key(void *key) {}

static void release_conflicts(void *data) {
    OnConflictState *conflicts = data;
    tdestroy(conflicts->keys, keep_key);
    arena_release(&conflicts->scratch);
}

/* Of the row whose columns start at `first`. NULL if it holds a NULL, and so equals no other. */
static Key *key_of(Writer *writer, size_t arbiter, const Batch *rows, size_t first, size_t row) {
    Command *command = writer->command;
    OnConflictState *conflicts = writer->conflicts;
    SortKeyList parts =
        catalog_get(command->catalog, writer->plan.arbiters.items[arbiter])->layout.key;
    Buf bytes = {.arena = &conflicts->scratch};
    buf_put_uint(&bytes, arbiter);
    for (size_t i = 0; i < parts.len; i++) {
        const Vec *vec = &rows->columns[first + (size_t)parts.items[i].column];
        if (vec->nulls[row]) return NULL;
        key_put(&bytes, vec->type, parts.items[i], &vec->values[row]);
    }
    Key **known = tfind(&(Key){buf_bytes(&bytes)}, &conflicts->keys, compare_keys);
    if (known) return *known;
    Key *key = ARENA_NEW(command->arena, Key);
    key->bytes = arena_bytes(command->arena, buf_bytes(&bytes));
    if (!tsearch(key, &conflicts->keys, compare_keys)) log_fatal("out of memory");
    return key;
}

static void mark(Writer *writer, const Batch *rows, size_t first, size_t row, KeyState state) {
    for (size_t arbiter = 0; arbiter < writer->plan.arbiters.len; arbiter++) {
        Key *key = key_of(writer, arbiter, rows, first, row);
        if (key && key->state != KEY_WRITTEN) key->state = state;
    }
}

static bool flush_inserts(Writer *writer, const Batch *rows, Error *err) {
    OnConflictState *conflicts = writer->conflicts;
    if (!conflicts->inserts.len) return true;
    Batch chosen =
        batch_gather(&conflicts->scratch, rows, conflicts->inserts.items, conflicts->inserts.len);
    for (size_t i = 0; i < chosen.len; i++) chosen.weights[i] = 1;
    conflicts->inserts.len = 0;
    return writer_insert(writer, &chosen, err);
}

static bool write_updates(Writer *writer, const Batch *rows, Error *err) {
    for (size_t i = 0; i < rows->len; i++) {
        mark(writer, rows, 0, i, KEY_VACATED);
        mark(writer, rows, writer->plan.table->columns.len, i, KEY_WRITTEN);
    }
    return writer_update(writer, rows, err);
}

static bool flush_updates(Writer *writer, Error *err) {
    BatchList updates = writer->conflicts->updates;
    writer->conflicts->updates = (BatchList){0};
    /* Those that the WHERE rejects stay so. */
    for (size_t i = 0; i < updates.len; i++) mark(writer, &updates.items[i], 0, 0, KEY_UNTOUCHED);
    return !updates.len ||
           writer_run(writer, writer->plan.conflict_update, &updates, write_updates, err);
}

static bool conflict_within_statement(Writer *writer, Error *err) {
    if (!writer->plan.conflict_update) return true;
    error_fill(err, SQLSTATE_CARDINALITY_VIOLATION,
               "ON CONFLICT DO UPDATE command cannot affect row a second time");
    error_hint(err, "Ensure that no rows proposed for insertion within the same command have "
                    "duplicate constrained values.");
    return false;
}

static bool conflict_with(Writer *writer, Batch existing, const Batch *rows, size_t row,
                          Error *err) {
    if (!writer->plan.conflict_update) return true;
    Arena *scratch = &writer->conflicts->scratch;
    Batch proposed = batch_slice(scratch, rows, row, 1);
    batch_add_columns(scratch, &existing, &proposed);
    mark(writer, &existing, 0, 0, KEY_UPDATING);
    list_push(scratch, &writer->conflicts->updates, existing);
    return flush_inserts(writer, rows, err);
}

static bool propose(Writer *writer, const Batch *rows, size_t row, Error *err) {
    OnConflictState *conflicts = writer->conflicts;
    for (size_t arbiter = 0; arbiter < writer->plan.arbiters.len; arbiter++) {
        const Key *key = key_of(writer, arbiter, rows, 0, row);
        if (key && key->state == KEY_UPDATING && !flush_updates(writer, err)) return false;
        if (!key || key->state == KEY_VACATED) continue;
        if (key->state == KEY_WRITTEN) return conflict_within_statement(writer, err);
        Batch existing;
        if (!txn_find(writer->command->txn, writer->plan.arbiters.items[arbiter], rows, row,
                      &conflicts->scratch, &existing, err))
            return false;
        if (existing.len) return conflict_with(writer, existing, rows, row, err);
    }
    mark(writer, rows, 0, row, KEY_WRITTEN);
    list_push(&conflicts->scratch, &conflicts->inserts, (uint32_t)row);
    return flush_updates(writer, err);
}

bool writer_insert_on_conflict(Writer *writer, const Batch *rows, Error *err) {
    if (!writer->conflicts) {
        writer->conflicts = ARENA_NEW(writer->command->arena, OnConflictState);
        arena_defer(writer->command->arena, release_conflicts, writer->conflicts);
    }
    OnConflictState *conflicts = writer->conflicts;
    arena_reset(&conflicts->scratch);
    memset(&conflicts->inserts, 0, sizeof conflicts->inserts);
    if (!writer_check(writer, rows, err)) return false;
    for (size_t i = 0; i < rows->len; i++)
        for (int64_t copy = 0; copy < rows->weights[i]; copy++)
            if (!propose(writer, rows, i, err)) return false;
    return flush_inserts(writer, rows, err) && flush_updates(writer, err);
}
