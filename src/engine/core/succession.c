#include "engine/core/succession.h"

#include "dataflow/time/gaps.h"
#include "engine/reliance.h"
#include "sinks/sink.h"

/* Walks both in step, so that rows that they share are never copied. */
static RunList *subtract(RunList *plus, RunList *minus, Builder *out, Error *damage) {
    Cursor cursors[2] = {0};
    Entry a, b;
    cursor_open(&cursors[0], plus, NULL, damage);
    cursor_open(&cursors[1], minus, NULL, damage);
    for (size_t i = 0; i < 2; i++) cursor_scan(&cursors[i], (Bytes){0});
    bool has_a = cursor_next(&cursors[0], &a), has_b = cursor_next(&cursors[1], &b);
    while (has_a || has_b) {
        int order = !has_b ? -1 : !has_a ? 1 : entry_compare(&a, &b);
        int64_t weight = (order <= 0 ? a.weight : 0) - (order >= 0 ? b.weight : 0);
        if (weight) builder_add(out, order <= 0 ? &a : &b, weight);
        if (order <= 0) has_a = cursor_next(&cursors[0], &a);
        if (order >= 0) has_b = cursor_next(&cursors[1], &b);
    }
    for (size_t i = 0; i < 2; i++) cursor_close(&cursors[i]);
    return builder_finish(out);
}

void succession_follow(Relation *successor, RunList *old_change) {
    Error damage = {0};
    if ((!successor->change && !old_change) || object_option(successor->object, SINK_CUTS_OVER))
        return;
    RunList *change = subtract(successor->change, old_change, &successor->builder, &damage);
    Spine *difference = relation_difference(successor);
    spine_push(difference, change);
    spine_tidy(difference);
    run_list_release(change);
    if (is_damaged(&damage)) relation_suspend(successor, &damage);
}

void succession_last_step(Relation *old) {
    Relation *successor = old->successor;
    old->change = spine_snapshot(relation_difference(successor));
    run_list_append(&old->change, run_list_retain(successor->change));
    for (size_t c = 0; c < MIN(old->floor_count, successor->floor_count); c++)
        relation_raise_floor(old, c, successor->next_floors[c]);
}

void succession_hand_over(Relation *old, int64_t tick) {
    Relation *successor = old->successor;
    bool had_history = old->history.retention_ms || old->object->kind == OBJECT_SINK;
    for (size_t i = 0; i < old->consumers.len; i++)
        relation_list_add(&successor->consumers, old->consumers.items[i]);
    relation_inherit(successor, old);
    if (!had_history) successor->history.from = tick;
    successor->changed_at = tick;
    spine_clear(relation_difference(successor));
}

GuardList succession_guards(const Catalog *before, const Catalog *after, Arena *arena) {
    IdList fresh = {0};
    GuardList guards = {0};
    for (size_t i = 0; i < catalog_count(after); i++) {
        const Object *object = catalog_at(after, i);
        if (!catalog_has_version(before, object)) list_push(arena, &fresh, object->id);
    }
    for (size_t i = 0; i < fresh.len; i++) {
        const Object *object = catalog_get(after, fresh.items[i]);
        if (!catalog_get(before, object->id)) continue;
        list_push(arena, &guards,
                  (Guard){object,
                          object_option(object, SINK_ADDS_ONLY)
                              ? object
                              : reliant_on_append_only(after, object->id, &fresh),
                          reliant_on_floors(after, object->id, &fresh, true),
                          reliant_on_floors(after, object->id, &fresh, false)});
    }
    return guards;
}

static bool has_late_row(const Relation *old, const Batch *rows) {
    for (size_t c = 0; c < old->floor_count; c++) {
        const Vec *column = &rows->columns[c];
        for (size_t i = 0; old->object->columns.items[c].has_floor && i < rows->len; i++)
            if (!column->nulls[i] && time_of(column->type, column->values[i]) < old->floors[c])
                return true;
    }
    return false;
}

static bool has_retraction(const Batch *rows) {
    for (size_t i = 0; i < rows->len; i++)
        if (rows->weights[i] < 0) return true;
    return false;
}

static bool check_rows(const Relation *old, const Batch *rows, const Catalog *after,
                       const Guard *guard, Error *err) {
    if (guard->needs_no_retraction && has_retraction(rows))
        return error_reliant(after, guard->object, guard->needs_no_retraction,
                             "its rows never being removed", err);
    return !guard->needs_no_late_row || !has_late_row(old, rows) ||
           error_reliant(after, guard->object, guard->needs_no_late_row,
                         "its rows before the watermark never changing", err);
}

static bool check_difference(const Relation *old, const Catalog *after, const Guard *guard,
                             Error *err) {
    Arena arena = {0};
    Cursor cursor = {0};
    Error damage = {0};
    Entry entries[BATCH_ROWS];
    bool ok = true;
    RunList *difference = spine_snapshot(relation_difference(old->successor));
    cursor_open(&cursor, difference, NULL, &damage);
    cursor_scan(&cursor, (Bytes){0});
    for (size_t len; ok && (len = cursor_take(&cursor, entries, BATCH_ROWS)); arena_reset(&arena)) {
        Batch rows =
            layout_decode(&old->object->layout, entries, len, NULL, old->floor_count, &arena);
        ok = check_rows(old, &rows, after, guard, err);
    }
    cursor_close(&cursor);
    run_list_release(difference);
    arena_release(&arena);
    if (is_damaged(&damage)) *err = damage;
    return ok && !is_damaged(&damage);
}

bool succession_check(const Graph *graph, const Catalog *after, const Guard *guard, Error *err) {
    const Relation *old = graph_find(graph, guard->object->id), *successor = old->successor;
    if (successor->failure && !old->blame) {
        *err = *successor->failure;
        error_hint(err, "The new definition of \"%s\" fails on this row, so the old one stays.",
                   guard->object->name);
        return false;
    }
    for (size_t c = 0; guard->needs_floors && c < old->floor_count; c++)
        if (old->floors[c] > (c < successor->floor_count ? successor->floors[c] : NO_FLOOR))
            return error_reliant(after, guard->object, guard->needs_floors,
                                 "its watermark never going back", err);
    return (!guard->needs_no_retraction && !guard->needs_no_late_row) ||
           check_difference(old, after, guard, err);
}
