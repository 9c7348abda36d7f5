/* The letters are stored by owner and then by arrival. A search starts at the owner's oldest, and
 * so passes neither those that are kept nor those that are retracted and not yet merged away. */
#include "engine/core/dead_letters.h"

#include "arrangements/cursor.h"
#include "engine/core/retention.h"
#include "sources/source.h"
#include "values/datetime.h"

#define USUAL_RETENTION_MS (7 * US_PER_DAY / US_PER_MS)

static Relation *letters_of(const Graph *graph) { return graph_find(graph, DEAD_LETTERS_ID); }

static int64_t retention_of(const Relation *owner) {
    return object_duration_ms(owner->object, OPTION_RETAIN_DEAD_LETTERS, USUAL_RETENTION_MS);
}

static int64_t arrival_of(const Entry *letter, SortKey order) {
    const uint8_t *at = letter->ptr + letter->key_len;
    Datum arrival;
    bool is_null;
    key_read(&at, 1, order, NULL, &(Vec){type_of(TYPE_TIMESTAMPTZ), &arrival, &is_null});
    return arrival.i;
}

/* Retracts the owner's letters that arrived before `below`, those of this tick too. */
static void retract_before(Relation *letters, Relation *owner, int64_t below) {
    const Layout *layout = &letters->object->layout;
    Error damage = {0}; /* What cannot be read stays, and its readers report it. */
    Cursor cursor = {0};
    Buf from = {0};
    key_put(&from, type_of(TYPE_INT8), layout->key.items[0], &(Datum){.i = owner->object->id});
    size_t key_len = from.len;
    key_put(&from, type_of(TYPE_TIMESTAMPTZ), layout->order.items[0],
            &(Datum){.i = owner->oldest_letter});
    buf_reserve(&from, ENCODING_SLACK);
    RunList *rows = spine_snapshot(letters->rows);
    cursor_open(&cursor, rows, letters->change, &damage);
    cursor_find_from(&cursor, bytes_of(from.data, key_len), buf_bytes(&from));
    owner->oldest_letter = NO_LETTER;
    for (Entry letter; owner->oldest_letter == NO_LETTER && cursor_next(&cursor, &letter);) {
        int64_t arrival = arrival_of(&letter, layout->order.items[0]);
        if (arrival < below)
            builder_add(&letters->builder, &letter, -letter.weight);
        else
            owner->oldest_letter = arrival;
    }
    cursor_close(&cursor);
    run_list_release(rows);
    buf_free(&from);
}

void dead_letters_find_oldest(const Graph *graph, Relation *owner) {
    owner->oldest_letter = TIMESTAMP_MINUS_INFINITY;
    retract_before(letters_of(graph), owner, TIMESTAMP_MINUS_INFINITY);
}

static void note_arrivals(const Graph *graph, const Batch *letters) {
    for (size_t i = 0; i < letters->len; i++) {
        ObjectId id = (ObjectId)letters->columns[DEAD_LETTER_SOURCE_ID].values[i].i;
        int64_t arrival = letters->columns[DEAD_LETTER_RECEIVED_AT].values[i].i;
        Relation *owner = graph_find(graph, id);
        if (owner) owner->oldest_letter = MIN(owner->oldest_letter, arrival);
    }
}

void dead_letters_forget(const Graph *graph, Relation *owner) {
    if (owner->oldest_letter != NO_LETTER)
        retract_before(letters_of(graph), owner, TIMESTAMP_INFINITY);
}

/* Letters go in batches. */
static int64_t expiry_of(const Relation *owner) {
    if (owner->oldest_letter == NO_LETTER) return NO_WAKE;
    return retention_due(timestamp_to_unix_ms(owner->oldest_letter), retention_of(owner));
}

void dead_letters_expire(const Graph *graph, int64_t tick) {
    Relation *letters = letters_of(graph);
    for (size_t i = 0; i < letters->batches.len; i++)
        note_arrivals(graph, &letters->batches.items[i]);
    for (size_t i = 0; i < graph->relations.len; i++) {
        Relation *owner = graph->relations.items[i];
        if (expiry_of(owner) > tick) continue;
        int64_t retention = retention_of(owner), grain = retention_grain(retention);
        int64_t last_ms = tick / grain * grain - retention;
        retract_before(letters, owner, timestamp_from_unix_us((last_ms + 1) * US_PER_MS));
    }
    run_list_append(&letters->change, builder_finish(&letters->builder));
}

int64_t dead_letters_wake_at(const Graph *graph) {
    int64_t first = NO_WAKE;
    for (size_t i = 0; i < graph->relations.len; i++)
        first = MIN(first, expiry_of(graph->relations.items[i]));
    return first;
}
