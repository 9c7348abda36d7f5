#include "engine/core/replica.h"

#include "arrangements/cursor.h"
#include "sources/replica_log.h"
#include "values/chunk.h"

typedef struct Replica {
    Relation *relation;
    const Layout *layout;
    uint64_t epoch;
    Cursor rows;    /* Those from before the tick that no truncation removed. */
    Cursor history; /* The events, for looking back. */
    Arena scratch;  /* For one key. */
    Error trouble;
} Replica;

void replica_add_header(Relation *relation, Bytes chunk, Arena *arena) {
    list_push(NULL, &relation->batches,
              chunk_decode(chunk, replica_header_types, NULL, REPLICA_HEADER_WIDTH, arena));
}

static void diverge(Replica *replica, const char *how) {
    if (!is_damaged(&replica->trouble))
        error_fill(&replica->trouble, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                   "it no longer matches the upstream table, which %s", how);
}

static void miss_row(Replica *replica) { diverge(replica, "changed a row that it never sent"); }

static Bytes row_key(const Entry *event) {
    return bytes_of(event->ptr + REPLICA_NUMBER_BYTES, event->key_len - REPLICA_NUMBER_BYTES);
}

static bool find_row(Replica *replica, Bytes key, Entry *row) {
    cursor_find(&replica->rows, key);
    return cursor_next(&replica->rows, row);
}

static Batch decode_row(Replica *replica, Bytes key, Bytes value, Arena *arena) {
    Entry row = entry_new(arena, key, value, 1);
    return layout_decode(replica->layout, &row, 1, NULL, replica->layout->types.len, arena);
}

/* Replaces `event` with the one that made the row which it changed, under the key it then had. A
 * row from before the tick counts as an insert. */
static bool step_back(Replica *replica, Bytes *key, ReplicaEvent *event) {
    if (event->action == REPLICA_MOVE) *key = event->from;
    Bytes below = replica_prefix(replica->epoch, *key, event->sequence, &replica->scratch);
    Entry found;
    cursor_find_back(&replica->history, bytes_of(below.ptr, below.len - REPLICA_NUMBER_BYTES),
                     below);
    if (cursor_next(&replica->history, &found))
        *event = replica_event_decode(&found);
    else if (find_row(replica, *key, &found))
        *event = (ReplicaEvent){.action = REPLICA_INSERT, .value = entry_value(&found)};
    else
        return false;
    return event->action != REPLICA_DELETE;
}

/* Each event belongs to one row's life, so a tick looks back at it at most once. */
static Entry complete_row(Replica *replica, Bytes key, ReplicaEvent event) {
    Arena *arena = &replica->scratch;
    if (!event.unchanged.len) return entry_new(arena, key, event.value, 1);
    Batch row = decode_row(replica, key, event.value, arena);
    bool *missing = arena_memdup(arena, event.unchanged.ptr, row.width);
    while (memchr(missing, true, row.width)) {
        if (!step_back(replica, &key, &event)) {
            miss_row(replica);
            break;
        }
        Batch earlier = {0};
        for (size_t c = 0; c < row.width; c++) {
            if (!missing[c] || (event.unchanged.len && event.unchanged.ptr[c])) continue;
            if (!earlier.len) earlier = decode_row(replica, key, event.value, arena);
            row.columns[c] = earlier.columns[c];
            missing[c] = false;
        }
    }
    return *layout_encode(replica->layout, &row, arena);
}

/* Applies `entry` and the events after it that have its key. False if no other follows. */
static bool apply_key(Replica *replica, Cursor *events, Entry *entry) {
    Builder *builder = &replica->relation->builder;
    Bytes key = row_key(entry);
    Entry row;
    bool exists = find_row(replica, key, &row), more;
    if (exists) builder_add(builder, &row, -1);
    ReplicaEvent event;
    do {
        event = replica_event_decode(entry);
        bool arrives = event.action == REPLICA_INSERT || event.action == REPLICA_MOVE;
        if (arrives && exists) diverge(replica, "has two rows with one key");
        if (!arrives && !exists) miss_row(replica);
        exists = event.action != REPLICA_DELETE;
    } while ((more = cursor_next(events, entry)) && bytes_equal(row_key(entry), key));
    if (exists) {
        row = complete_row(replica, key, event);
        builder_add(builder, &row, 1);
    }
    return more;
}

static bool apply_copies(Replica *replica, Cursor *events, Entry *entry) {
    Bytes bytes = entry_value(entry);
    Entry row = {bytes.ptr, 0, (uint32_t)bytes.len}, stored;
    if (entry->weight < 0) {
        cursor_scan(&replica->rows, bytes);
        if (!cursor_next(&replica->rows, &stored) || entry_compare(&stored, &row) ||
            stored.weight + entry->weight < 0)
            miss_row(replica);
    }
    builder_add(&replica->relation->builder, &row, entry->weight);
    return cursor_next(events, entry);
}

static void apply_events(Replica *replica, const RunList *runs) {
    Cursor events = {0};
    Arena arena = {0};
    Entry entry;
    cursor_open(&events, runs, NULL, &replica->trouble);
    cursor_open(&replica->history, runs, NULL, &replica->trouble);
    cursor_scan(&events, replica_prefix(replica->epoch, (Bytes){0}, 0, &arena));
    for (bool more = cursor_next(&events, &entry); more; arena_reset(&replica->scratch))
        more = (replica->layout->key.len ? apply_key : apply_copies)(replica, &events, &entry);
    cursor_close(&events);
    cursor_close(&replica->history);
    arena_release(&arena);
}

static void truncate_rows(Replica *replica) {
    cursor_scan(&replica->rows, (Bytes){0});
    for (Entry row; cursor_next(&replica->rows, &row);)
        builder_add(&replica->relation->builder, &row, -row.weight);
    cursor_open(&replica->rows, NULL, NULL, &replica->trouble);
}

void replica_apply(Relation *relation) {
    if (!relation->batches.len) return;
    Replica replica = {relation, &relation->object->layout};
    bool truncates = false;
    for (size_t i = 0; i < relation->batches.len; i++) {
        const Vec *header = relation->batches.items[i].columns;
        replica.epoch = (uint64_t)header[REPLICA_EPOCH].values->i;
        truncates |= header[REPLICA_TRUNCATES].values->i != 0;
    }
    RunList *events = relation->change, *before = spine_snapshot(relation->rows);
    relation->change = NULL;
    cursor_open(&replica.rows, before, NULL, &replica.trouble);
    if (!relation->suspension) {
        if (truncates) truncate_rows(&replica);
        apply_events(&replica, events);
    }
    cursor_close(&replica.rows);
    run_list_release(before);
    run_list_release(events);
    arena_release(&replica.scratch);
    if (is_damaged(&replica.trouble)) relation_suspend(relation, &replica.trouble);
}
