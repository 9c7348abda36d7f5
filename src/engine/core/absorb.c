#include "engine/core/absorb.h"

#include "arrangements/cursor.h"
#include "arrangements/journal.h"
#include "engine/core/capture.h"
#include "engine/core/replica.h"
#include "values/chunk.h"

/* A chunk's key is its tick and its place there, so chunks come in order and need no sorting. */
static void add_chunk(Relation *relation, Bytes chunk, int64_t stamp, Arena *arena) {
    if (!relation->has_chunks) relation->chunks = run_writer_begin(0, NULL, NULL);
    relation->has_chunks = true;
    run_writer_add_pair(&relation->chunks,
                        journal_key(arena, stamp, (uint32_t)relation->batches.len), chunk,
                        (int64_t)chunk_rows(chunk));
}

static void finish_chunks(Relation *relation) {
    if (!relation->has_chunks) return;
    Run *run = run_writer_finish_in_memory(&relation->chunks);
    run_list_append(&relation->change, run_list_new(&run, 1));
    run_release(run);
    relation->has_chunks = false;
}

static void sample_keys(Relation *relation, Batch rows, int64_t stamp) {
    if (relation->positions) rows.columns++; /* Past Debezium's event. */
    hot_keys_add(relation->hot_keys, &rows, relation->object->layout.key, stamp);
}

void absorb_change(Relation *relation, const Change *change, int64_t stamp, Arena *arena) {
    const Layout *layout = &relation->object->layout;
    for (size_t c = 0; change->has_watermark && c < relation->floor_count; c++)
        if (relation->object->columns.items[c].has_floor)
            relation_raise_floor(relation, c, change->watermark);
    if (!change->chunk.len) {
        run_list_append(&relation->change, run_list_retain(change->runs));
        return;
    }
    if (relation->is_replica) {
        replica_add_header(relation, change->chunk, arena);
        return;
    }
    Batch rows = change->rows          ? *change->rows
                 : relation->positions ? capture_decode(relation, change->chunk, arena)
                                       : chunk_decode(change->chunk, layout->types.items, NULL,
                                                      layout->types.len, arena);
    if (layout->chunked)
        add_chunk(relation, change->chunk, stamp, arena);
    else if (!relation->object->upsert)
        builder_add_batch(&relation->builder, layout, &rows);
    if (relation->hot_keys) sample_keys(relation, rows, stamp);
    list_push(NULL, &relation->batches, rows);
}

/* An open-addressed set of keys, with room for all that will be added. */
typedef struct KeySet {
    const Entry **slots;
    size_t mask;
} KeySet;

static KeySet key_set_new(size_t keys, Arena *arena) {
    size_t size = 2;
    while (size < 2 * keys) size *= 2;
    return (KeySet){ARENA_ARRAY(arena, const Entry *, size), size - 1};
}

static bool key_set_add(KeySet *set, const Entry *entry) {
    size_t at = bytes_hash(entry_key(entry)) & set->mask;
    for (; set->slots[at]; at = (at + 1) & set->mask)
        if (bytes_equal(entry_key(set->slots[at]), entry_key(entry))) return false;
    set->slots[at] = entry;
    return true;
}

/* Each key's last message of the tick, in key order. */
static RunList *last_per_key(Relation *relation, Arena *arena) {
    const BatchList *batches = &relation->batches;
    size_t rows = 0;
    for (size_t b = 0; b < batches->len; b++) rows += batches->items[b].len;
    KeySet seen = key_set_new(rows, arena);
    for (size_t b = batches->len; b--;) {
        const Entry *entries = layout_encode(&relation->object->layout, &batches->items[b], arena);
        for (size_t i = batches->items[b].len; i--;)
            if (key_set_add(&seen, &entries[i]))
                builder_add(&relation->builder, &entries[i], entries[i].weight);
    }
    return builder_finish(&relation->builder);
}

static void retract_key(Relation *relation, Cursor *rows, Bytes key) {
    cursor_find(rows, key);
    for (Entry old; cursor_next(rows, &old);) builder_add(&relation->builder, &old, -old.weight);
}

static void upsert(Relation *relation, Arena *arena) {
    Error damage = {0};
    Cursor messages = {0}, rows = {0};
    RunList *latest = last_per_key(relation, arena), *before = spine_snapshot(relation->rows);
    cursor_open(&messages, latest, NULL, &damage);
    cursor_open(&rows, before, NULL, &damage);
    cursor_scan(&messages, (Bytes){0});
    for (Entry message; cursor_next(&messages, &message);) {
        retract_key(relation, &rows, entry_key(&message));
        if (message.weight > 0) builder_add(&relation->builder, &message, 1);
    }
    cursor_close(&messages);
    cursor_close(&rows);
    run_list_release(latest);
    run_list_release(before);
    if (is_damaged(&damage)) relation_suspend(relation, &damage);
}

void absorb_finish(Relation *relation, Arena *arena) {
    if (relation->is_replica)
        replica_apply(relation);
    else if (relation->object->upsert && !relation->suspension)
        (relation->positions ? capture_apply : upsert)(relation, arena);
    finish_chunks(relation);
    run_list_append(&relation->change, builder_finish(&relation->builder));
}
