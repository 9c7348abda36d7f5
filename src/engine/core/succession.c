#include "engine/core/succession.h"

#include "engine/core/retention.h"
#include "sinks/sink.h"

/* Walks both in step, so that rows that they share are never copied. */
static RunList *subtract(RunList *plus, RunList *minus, Builder *out, Error *damage) {
    Cursor cursors[2] = {0};
    Entry a, b;
    cursor_open(&cursors[0], plus, NULL, damage);
    cursor_open(&cursors[1], minus, NULL, damage);
    for (size_t i = 0; i < 2; i++) cursor_scan(&cursors[i], (Bytes){0});
    bool has_a = cursor_next(&cursors[0], &a), has_b = cursor_next(&cursors[1], &b);
    while ((has_a || has_b) && spill_quota_check(out->quota, damage)) {
        int order = !has_b ? -1 : !has_a ? 1 : entry_compare(&a, &b);
        int64_t weight = (order <= 0 ? a.weight : 0) - (order >= 0 ? b.weight : 0);
        if (weight) builder_add(out, order <= 0 ? &a : &b, weight);
        if (order <= 0) has_a = cursor_next(&cursors[0], &a);
        if (order >= 0) has_b = cursor_next(&cursors[1], &b);
    }
    for (size_t i = 0; i < 2; i++) cursor_close(&cursors[i]);
    return builder_finish(out);
}

static bool is_wider(const Relation *successor, const Object *old) {
    return successor->object->layout.types.len > old->layout.types.len;
}

static RunList *change_in_old_columns(Relation *successor, const Object *old, Error *damage) {
    if (!is_wider(successor, old)) return run_list_retain(successor->change);
    Arena arena = {0};
    Cursor cursor = {0};
    Entry entries[BATCH_ROWS];
    cursor_open(&cursor, successor->change, NULL, damage);
    cursor_scan(&cursor, (Bytes){0});
    for (size_t len; (len = cursor_take(&cursor, entries, BATCH_ROWS)); arena_reset(&arena)) {
        Batch rows = layout_decode(&successor->object->layout, entries, len, NULL,
                                   old->layout.types.len, &arena);
        builder_add_batch(&successor->builder, &old->layout, &rows);
        if (!spill_quota_check(&successor->quota, damage)) break;
    }
    cursor_close(&cursor);
    arena_release(&arena);
    return builder_finish(&successor->builder);
}

static void add_to_difference(Relation *successor, const Object *old, RunList *old_change) {
    if (!successor->change && !old_change) return;
    Error damage = {0};
    RunList *new_change = change_in_old_columns(successor, old, &damage);
    RunList *change = subtract(new_change, old_change, &successor->builder, &damage);
    Spine *difference = relation_difference(successor);
    spine_push(difference, change);
    spine_tidy(difference);
    run_list_release(change);
    run_list_release(new_change);
    if (is_damaged(&damage)) relation_suspend(successor, &damage);
}

void succession_follow(Relation *successor, const Object *old, RunList *old_change) {
    if (!object_option(successor->object, SINK_CUTS_OVER))
        add_to_difference(successor, old, old_change);
}

static bool passes_on_history(const Relation *old) {
    if (old->object->kind == OBJECT_SINK) return true;
    return old->history.retention_ms && old->successor->history.retention_ms &&
           !relation_is_damaged(old);
}

/* The past is read by undoing changes to the new rows, so it needs all their columns. */
static RunList *change_for_history(Relation *old) {
    Relation *successor = old->successor;
    if (!is_wider(successor, old->object)) return spine_snapshot(relation_difference(successor));
    Error damage = {0};
    RunList *before = spine_snapshot(old->rows), *after = spine_snapshot(successor->rows);
    run_list_append(&after, run_list_retain(successor->change));
    RunList *change = subtract(after, before, &successor->builder, &damage);
    run_list_release(before);
    run_list_release(after);
    if (is_damaged(&damage)) relation_suspend(successor, &damage);
    return change;
}

void succession_last_step(Relation *old, int64_t tick) {
    Relation *successor = old->successor;
    add_to_difference(successor, old->object, NULL);
    old->change = passes_on_history(old) ? change_for_history(old) : NULL;
    retention_step(old, tick);
    run_list_release(old->change);
    old->change = spine_snapshot(relation_difference(successor));
    for (size_t c = 0; c < MIN(old->floor_count, successor->floor_count); c++)
        relation_raise_floor(old, c, successor->next_floors[c]);
}

void succession_hand_over(Relation *old, int64_t tick) {
    Relation *successor = old->successor;
    bool has_history = passes_on_history(old);
    for (size_t i = 0; i < old->consumers.len; i++)
        relation_list_add(&successor->consumers, old->consumers.items[i]);
    relation_inherit(successor, old);
    if (!has_history) successor->history.from = tick;
    successor->changed_at = tick;
    spine_clear(relation_difference(successor));
}
