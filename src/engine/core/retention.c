#include "engine/core/retention.h"

#include "arrangements/journal.h"

/* An idle relation wakes to forget at most once in this part of its retention, or once a second. */
enum { WAKES_PER_RETENTION = 8, WAKE_INTERVAL_MAX_MS = 1000 };

static bool is_sink(const Relation *relation) { return relation->object->kind == OBJECT_SINK; }

static bool keeps_history(const Relation *relation) {
    return relation->born_at && (relation->history.retention_ms || is_sink(relation));
}

static bool has_index(const Relation *relation) {
    for (size_t i = 0; i < relation->consumers.len; i++)
        if (is_plain_index(relation->consumers.items[i]->object)) return true;
    return false;
}

/* A consumer whose suspension is not in the log runs again in recovery. One that is not yet born
 * may read columns that the source has yet to get. */
const bool *retention_logged_columns(const Relation *source, Arena *arena) {
    const Object *object = source->object;
    if (!object->layout.chunked || source->retain_rows_ms || source->history.retention_ms)
        return NULL;
    bool *is_read = ARENA_ARRAY(arena, bool, object->layout.types.len);
    for (size_t i = 0; i < source->consumers.len; i++) {
        const Relation *consumer = source->consumers.items[i];
        if (!consumer->flow || !consumer->born_at) return NULL;
        flow_mark_read(consumer->flow, object->id, is_read);
    }
    return is_read;
}

RunList *retention_expiring(const Relation *owner, const Delta *delta, Error *damage) {
    if (delta->expires_below <= delta->expires_from) return NULL;
    Builder builder = {merger_store(owner->state.storage->merger)};
    Arena arena = {0};
    Cursor cursor = {0};
    cursor_open(&cursor, delta->before, delta->change, damage);
    cursor_scan(&cursor, tick_key(&arena, delta->expires_from));
    for (Entry chunk; cursor_next(&cursor, &chunk) && journal_tick(&chunk) < delta->expires_below;)
        builder_add(&builder, &chunk, -chunk.weight);
    RunList *chunks = builder_finish(&builder);
    cursor_close(&cursor);
    builder_release(&builder);
    arena_release(&arena);
    return chunks;
}

static RunList *expiring_chunks(Relation *relation, Error *damage) {
    Delta delta = {spine_snapshot(relation->rows), relation->change,
                   .expires_from = relation->since, .expires_below = relation->next_since};
    RunList *chunks = retention_expiring(relation, &delta, damage);
    run_list_release(delta.before);
    return chunks;
}

static bool loses_rows(const Relation *relation, int64_t tick) {
    return (relation->change && tick < relation->next_since) ||
           journal_first_tick(relation->rows, relation->since) < relation->next_since;
}

void retention_step(Relation *relation, int64_t tick) {
    Error damage = {0};
    relation->next_since = relation->since;
    if (relation->retain_rows_ms != RETAIN_FOR_EVER) {
        relation->next_since = MAX(relation->since, tick - relation->retain_rows_ms + 1);
        if (loses_rows(relation, tick)) relation->expired_at = tick;
        if (has_index(relation)) relation->expired = expiring_chunks(relation, &damage);
    }
    if (relation->change && keeps_history(relation) && tick > relation->born_at)
        history_pack(&relation->history, tick, relation->change, relation->builder.spill, &damage);
    if (is_damaged(&damage)) relation_suspend(relation, &damage);
}

void retention_publish(Relation *relation, int64_t tick) {
    History *history = &relation->history;
    const Error *failure = relation->blame ? relation->blame->failure : NULL;
    relation->since = MAX(relation->since, relation->next_since);
    if (keeps_history(relation)) {
        history_record(history, tick, failure);
        if (!is_sink(relation)) history->from = MAX(history->from, tick - history->retention_ms);
    } else if (relation->born_at && (relation->change || !failure != !history->failure)) {
        history->from = tick;
        free(history->failure);
        history->failure = failure ? error_copy(failure) : NULL;
    }
}

void retention_end_step(Relation *relation) {
    History *history = &relation->history;
    run_list_release(relation->expired);
    relation->expired = NULL;
    if (relation->since) journal_forget(relation->rows, relation->since);
    if (!is_sink(relation) && spine_totals(history->spine).entries)
        journal_forget(history->spine, history->from + 1);
    if (keeps_history(relation)) spine_tidy(history->spine);
}

int64_t retention_grain(int64_t retention_ms) {
    return MIN(retention_ms / WAKES_PER_RETENTION + 1, (int64_t)WAKE_INTERVAL_MAX_MS);
}

int64_t retention_due(int64_t arrived_ms, int64_t retention_ms) {
    int64_t grain = retention_grain(retention_ms);
    return (arrived_ms + retention_ms + grain - 1) / grain * grain;
}

static int64_t expiry_of(Spine *journal, int64_t from, int64_t retention_ms) {
    int64_t oldest = journal_first_tick(journal, from);
    return oldest == NO_TICK ? NO_WAKE : retention_due(oldest, retention_ms);
}

int64_t retention_wake_at(const Relation *relation) {
    const History *history = &relation->history;
    int64_t rows = NO_WAKE, changes = NO_WAKE;
    if (relation->retain_rows_ms != RETAIN_FOR_EVER)
        rows = expiry_of(relation->rows, relation->since, relation->retain_rows_ms);
    if (history->retention_ms)
        changes = expiry_of(history->spine, history->from + 1, history->retention_ms);
    return MIN(rows, changes);
}
