/* engine/core/txn.c: a transaction's life, its savepoints, and the tick that it reads. */
#include "engine/core/txn_state.h"

Txn *txn_begin(Engine *engine, const Cancel *cancel) {
    Txn *txn = mem_alloc(sizeof *txn);
    *txn = (Txn){engine, cancel, .overlay.graph = &engine->graph};
    return txn;
}

Engine *txn_engine(const Txn *txn) { return txn->engine; }

void txn_set_isolation(Txn *txn, Isolation isolation) { txn->isolation = isolation; }

static void keep_savepoints(Txn *txn, size_t count) {
    while (txn->savepoints.len > count) {
        TxnSavepoint *savepoint = &txn->savepoints.items[--txn->savepoints.len];
        write_list_release(&savepoint->writes);
        edit_release(savepoint->edit);
    }
}

void txn_end(Txn *txn) {
    if (!txn) return;
    if (txn->has_locks) locks_release_all(&txn->engine->locks, txn);
    keep_savepoints(txn, 0);
    overlay_release(&txn->overlay);
    snapshot_release(txn->kept);
    catalog_release(txn->catalog);
    edit_release(txn->edit);
    list_free(&txn->warnings);
    arena_release(&txn->arena);
    free(txn);
}

size_t txn_savepoint(Txn *txn) {
    list_push(&txn->arena, &txn->savepoints,
              (TxnSavepoint){overlay_save(&txn->overlay), edit_retain(txn->edit)});
    return txn->savepoints.len - 1;
}

void txn_rollback_to(Txn *txn, size_t savepoint) {
    keep_savepoints(txn, savepoint + 1);
    const TxnSavepoint *saved = &txn->savepoints.items[savepoint];
    overlay_restore(&txn->overlay, &saved->writes);
    txn_set_edit(txn, edit_retain(saved->edit));
    catalog_release(txn->catalog);
    txn->catalog = NULL;
}

bool txn_acquire(Txn *txn, ObjectId id, LockMode mode, Error *err) {
    txn->has_locks = true;
    return locks_acquire(&txn->engine->locks, txn, id, mode, txn->cancel, err);
}

Snapshot *txn_snapshot(Txn *txn, const ObjectId *ids, size_t count) {
    Graph *graph = &txn->engine->graph;
    if (txn->isolation == READ_COMMITTED) return snapshot_take(graph, ids, count);
    if (!txn->kept) txn->kept = snapshot_take_all(graph);
    for (size_t i = 0; txn->isolation == SERIALIZABLE && i < count; i++)
        if (snapshot_find(txn->kept, ids[i])) id_list_add(&txn->arena, &txn->reads, ids[i]);
    txn->kept->references++;
    return txn->kept;
}

static bool is_changed(const Txn *txn, ObjectId id) {
    return overlay_has(&txn->overlay, id) ||
           (txn_created(txn, id) && catalog_get(txn->edit.base, id));
}

static bool reads_changed(Txn *txn, ObjectId relation) {
    Arena arena = {0};
    IdList upstream = {0};
    bool found = false;
    catalog_upstream(txn->catalog, relation, &arena, &upstream);
    for (size_t i = 0; !found && i < upstream.len; i++) found = is_changed(txn, upstream.items[i]);
    arena_release(&arena);
    return found;
}

bool txn_is_stale(Txn *txn, ObjectId relation) {
    if (!txn->edit.catalog && !txn->overlay.parts.len) return false;
    const Object *object = txn_object(txn, relation);
    if (!object || !object_is_maintained(object)) return false;
    if (txn_created(txn, relation)) return true;
    return is_plain_index(object) ? txn_is_stale(txn, object->parent)
                                  : reads_changed(txn, relation);
}

double txn_estimate_rows(Txn *txn, ObjectId relation) {
    Snapshot *newest = snapshot_take(&txn->engine->graph, &relation, 1);
    int64_t rows = newest->count ? run_list_totals(newest->contents[0].rows).weight : 0;
    snapshot_release(newest);
    return (double)(rows + overlay_weight(&txn->overlay, relation));
}

void txn_limit_spills(Txn *txn, const int64_t *bytes) { txn->spill_limit = bytes; }
