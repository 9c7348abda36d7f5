#include "engine/core/snapshot.h"

static Snapshot *begin(const Graph *graph, size_t room) {
    Snapshot *snapshot = mem_alloc(sizeof *snapshot + room * sizeof(Contents));
    *snapshot = (Snapshot){1, graph->tick, catalog_retain(graph->catalog)};
    return snapshot;
}

static void add(Snapshot *snapshot, const Relation *relation) {
    if (!relation || !catalog_get(snapshot->catalog, relation->object->id)) return;
    snapshot->contents[snapshot->count++] = (Contents){
        .id = relation->object->id,
        .rows = spine_snapshot(relation->rows),
        .errors = spine_snapshot(relation->errors),
        .failure = relation->blame ? error_copy(relation->blame->failure) : NULL,
        .suspended = relation->failure && relation->suspension,
        .changed_at = relation->changed_at,
    };
}

Snapshot *snapshot_take(Graph *graph, const ObjectId *ids, size_t count) {
    mutex_lock(&graph->mutex);
    Snapshot *snapshot = begin(graph, count);
    for (size_t i = 0; i < count; i++) add(snapshot, graph_find(graph, ids[i]));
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
        free(snapshot->contents[i].failure);
    }
    catalog_release(snapshot->catalog);
    free(snapshot);
}

const Contents *snapshot_find(const Snapshot *snapshot, ObjectId id) {
    for (size_t i = 0; i < snapshot->count; i++)
        if (snapshot->contents[i].id == id) return &snapshot->contents[i];
    return NULL;
}

bool error_dropped(const Object *object, Error *err) {
    return error_set(err, SQLSTATE_UNDEFINED_TABLE, "%s \"%s\" was dropped",
                     object_kind_name(object->kind), object->name);
}
