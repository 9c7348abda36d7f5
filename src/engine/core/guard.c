#include "engine/core/guard.h"

#include "dataflow/time/gaps.h"
#include "engine/reliance.h"
#include "planner/recomputable.h"
#include "sinks/sink.h"

static const Object *first_reader(const Catalog *catalog, ObjectId id, const IdList *fresh) {
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        const Object *other = catalog_at(catalog, i);
        if (other->stored && id_list_has(&other->depends_on, id) && !id_list_has(fresh, other->id))
            return other;
    }
    return NULL;
}

GuardList guards_between(const Catalog *before, const Catalog *after, Arena *arena) {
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
                  (Guard){object, first_reader(after, object->id, &fresh),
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
    return check_undamaged(&damage, err) && ok;
}

bool guard_check(const Graph *graph, const Catalog *after, const Guard *guard, Error *err) {
    const Relation *old = graph_find(graph, guard->object->id), *successor = old->successor;
    const Relation *blame = successor->blame;
    /* A new source cannot take its snapshot before the commit. */
    if (blame && !blame->successor && !blame->is_unfilled && !old->blame) {
        *err = *blame->failure;
        error_hint(err, "The new definition of \"%s\" fails on this row, so the old one stays.",
                   guard->object->name);
        return false;
    }
    if (guard->needs_old_rows && relation_is_damaged(old))
        return error_reliant(after, guard->object, guard->needs_old_rows, "its damaged rows", err);
    for (size_t c = 0; guard->needs_floors && c < old->floor_count; c++)
        if (old->floors[c] > (c < successor->floor_count ? successor->floors[c] : NO_FLOOR))
            return error_reliant(after, guard->object, guard->needs_floors,
                                 "its watermark never going back", err);
    return (!guard->needs_no_retraction && !guard->needs_no_late_row) ||
           check_difference(old, after, guard, err);
}

/* It asks the stored plan, since a view that is suspended may have no inputs open. */
static bool has_outlived_input(Graph *graph, const Object *view) {
    bool found = false;
    mutex_lock(&graph->mutex);
    const Relation *running = graph_find(graph, view->id);
    for (size_t i = 0; running && !found && i < graph->relations.len; i++) {
        const Relation *input = graph->relations.items[i];
        found = input->expired_at > running->filled_at && view_scans(view, input->object->id);
    }
    mutex_unlock(&graph->mutex);
    return found;
}

bool guard_history(Graph *graph, const Object *view, Error *err) {
    if (!view_looks_up(view) && !has_outlived_input(graph, view)) return true;
    return error_partial_history(view, err);
}
