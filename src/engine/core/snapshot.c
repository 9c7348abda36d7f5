#include "engine/core/snapshot.h"

#include <inttypes.h>

static Snapshot *begin(const Graph *graph, size_t room) {
    Snapshot *snapshot = mem_alloc(sizeof *snapshot + room * sizeof(Contents));
    *snapshot = (Snapshot){1, graph->tick, catalog_retain(graph->catalog), &graph->lineage};
    return snapshot;
}

static void add(Snapshot *snapshot, const Relation *relation) {
    if (!relation || !catalog_has_version(snapshot->catalog, relation->object)) return;
    snapshot->contents[snapshot->count++] = (Contents){
        .id = relation->object->id,
        .rows = spine_snapshot(relation->rows),
        .errors = spine_snapshot(relation->errors),
        .failure = relation->blame ? error_copy(relation->blame->failure) : NULL,
        .suspended = relation->failure && relation->suspension,
        .changed_at = relation->changed_at,
        .chunked = relation->object->layout.chunked,
        .since = relation->since,
        .floors = relation_copy_floors(relation, relation->floors),
        .history = spine_snapshot(relation->history.spine),
        .history_from = relation->history.from,
    };
}

Snapshot *snapshot_take_locked(Graph *graph, const ObjectId *ids, size_t count) {
    Snapshot *snapshot = begin(graph, count);
    for (size_t i = 0; i < count; i++) add(snapshot, graph_find(graph, ids[i]));
    return snapshot;
}

Snapshot *snapshot_take(Graph *graph, const ObjectId *ids, size_t count) {
    mutex_lock(&graph->mutex);
    Snapshot *snapshot = snapshot_take_locked(graph, ids, count);
    mutex_unlock(&graph->mutex);
    return snapshot;
}

Snapshot *snapshot_take_all(Graph *graph) {
    mutex_lock(&graph->mutex);
    Snapshot *snapshot = begin(graph, graph->relations.len);
    for (size_t i = 0; i < graph->relations.len; i++) add(snapshot, graph->relations.items[i]);
    mutex_unlock(&graph->mutex);
    return snapshot;
}

void snapshot_release(Snapshot *snapshot) {
    if (!snapshot || --snapshot->references) return;
    for (size_t i = 0; i < snapshot->count; i++) {
        run_list_release(snapshot->contents[i].rows);
        run_list_release(snapshot->contents[i].errors);
        run_list_release(snapshot->contents[i].history);
        free(snapshot->contents[i].failure);
        free(snapshot->contents[i].floors);
    }
    catalog_release(snapshot->catalog);
    free(snapshot);
}

const Contents *snapshot_find(const Snapshot *snapshot, ObjectId id) {
    for (size_t i = 0; i < snapshot->count; i++)
        if (snapshot->contents[i].id == id) return &snapshot->contents[i];
    return NULL;
}

static bool error_no_history(const Object *object, int64_t tick, int64_t from, Error *err) {
    error_fill(err, SQLSTATE_SNAPSHOT_TOO_OLD, "%s \"%s\" has no history as of %" PRId64,
               object_kind_name(object->kind), object->name, tick);
    error_detail(err, "The earliest timestamp that can be read is %" PRId64 ".", from);
    error_hint(err, "RETAIN HISTORY FOR sets how long a relation keeps its changes.");
    return false;
}

static bool rewind_contents(Contents *contents, int64_t tick, Store *spill, Error *err) {
    HistoryReader reader = {0};
    Builder undo = {spill};
    history_open(&reader, run_list_retain(contents->history), tick + 1);
    if (reader.tick != NO_TICK && !contents->suspended) {
        free(contents->failure);
        contents->failure = history_fails_before(&reader, err) ? error_copy(err) : NULL;
    }
    while (reader.tick != NO_TICK) history_take(&reader, -1, &undo);
    run_list_append(&contents->rows, builder_finish(&undo));
    builder_release(&undo);
    history_close(&reader);
    return check_undamaged(&reader.damage, err);
}

bool snapshot_rewind(Snapshot *snapshot, int64_t tick, Store *spill, Error *err) {
    if (tick > snapshot->tick) {
        error_fill(err, SQLSTATE_INVALID_PARAMETER_VALUE, "AS OF %" PRId64 " is in the future",
                   tick);
        error_detail(err, "The newest timestamp is %" PRId64 ".", snapshot->tick);
        return false;
    }
    if (!lineage_check_time(snapshot->lineage, tick, err)) return false;
    for (size_t i = 0; i < snapshot->count; i++) {
        Contents *contents = &snapshot->contents[i];
        if (tick < contents->history_from)
            return error_no_history(catalog_get(snapshot->catalog, contents->id), tick,
                                    contents->history_from, err);
        if (!rewind_contents(contents, tick, spill, err)) return false;
    }
    snapshot->tick = tick;
    return true;
}

bool error_dropped(const Object *object, Error *err) {
    return error_set(err, SQLSTATE_UNDEFINED_TABLE, "%s \"%s\" was dropped",
                     object_kind_name(object->kind), object->name);
}
