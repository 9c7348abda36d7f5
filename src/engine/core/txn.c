/* engine/core/txn.c: a transaction's life, its savepoints, and the catalog and tick that it sees.
 */
#include "engine/core/txn_state.h"

Txn *txn_begin(Engine *engine, const Cancel *cancel) {
    Txn *txn = mem_alloc(sizeof *txn);
    *txn = (Txn){engine, cancel, .overlay.graph = &engine->graph};
    return txn;
}

Engine *txn_engine(const Txn *txn) { return txn->engine; }

void txn_set_isolation(Txn *txn, Isolation isolation) { txn->isolation = isolation; }

static void replace_catalog(const Catalog **place, const Catalog *catalog) {
    catalog_release(*place);
    *place = catalog;
}

static const Catalog *retain_or_null(const Catalog *catalog) {
    return catalog ? catalog_retain(catalog) : NULL;
}

static void keep_savepoints(Txn *txn, size_t count) {
    while (txn->savepoints.len > count) {
        TxnSavepoint *savepoint = &txn->savepoints.items[--txn->savepoints.len];
        write_list_release(&savepoint->writes);
        catalog_release(savepoint->edit);
    }
}

void txn_end(Txn *txn) {
    if (!txn) return;
    if (txn->has_locks) locks_release_all(&txn->engine->locks, txn);
    keep_savepoints(txn, 0);
    overlay_release(&txn->overlay);
    snapshot_release(txn->kept);
    catalog_release(txn->catalog);
    catalog_release(txn->edit);
    catalog_release(txn->base);
    arena_release(&txn->arena);
    free(txn);
}

size_t txn_savepoint(Txn *txn) {
    list_push(&txn->arena, &txn->savepoints,
              (TxnSavepoint){overlay_save(&txn->overlay), retain_or_null(txn->edit)});
    return txn->savepoints.len - 1;
}

void txn_rollback_to(Txn *txn, size_t savepoint) {
    keep_savepoints(txn, savepoint + 1);
    const TxnSavepoint *saved = &txn->savepoints.items[savepoint];
    overlay_restore(&txn->overlay, &saved->writes);
    replace_catalog(&txn->edit, retain_or_null(saved->edit));
    replace_catalog(&txn->catalog, NULL);
}

const Catalog *txn_catalog(Txn *txn) {
    const Catalog *own = txn->edit ? txn->edit : txn->kept ? txn->kept->catalog : NULL;
    replace_catalog(&txn->catalog, own ? catalog_retain(own) : graph_catalog(&txn->engine->graph));
    return txn->catalog;
}

const Catalog *txn_planned_catalog(Txn *txn) {
    return txn->catalog ? txn->catalog : txn_catalog(txn);
}

const Object *txn_object(Txn *txn, ObjectId id) {
    return catalog_get(txn_planned_catalog(txn), id);
}

bool txn_created(const Txn *txn, ObjectId id) { return txn->edit && !catalog_get(txn->base, id); }

bool txn_acquire(Txn *txn, ObjectId id, LockMode mode, Error *err) {
    txn->has_locks = true;
    return locks_acquire(&txn->engine->locks, txn, id, mode, txn->cancel, err);
}

static bool lock_catalog(Txn *txn, Error *err) {
    if (!txn_acquire(txn, CATALOG_LOCK, LOCK_EXCLUSIVE, err)) return false;
    replace_catalog(&txn->base, graph_catalog(&txn->engine->graph));
    if (txn->kept && txn->kept->catalog != txn->base)
        return error_set(err, SQLSTATE_SERIALIZATION_FAILURE,
                         "could not serialize access due to concurrent DDL");
    return txn_check_tables(txn, txn->base, err);
}

Catalog *txn_edit_catalog(Txn *txn, Error *err) {
    if (!txn->edit && !lock_catalog(txn, err)) return NULL;
    /* A copy each time, because earlier statements and savepoints hold the last one. */
    Catalog *catalog = catalog_copy(txn->edit ? txn->edit : txn->base);
    replace_catalog(&txn->edit, catalog);
    txn_catalog(txn);
    return catalog;
}

ObjectId txn_new_id(Txn *txn) { return ++txn->engine->last_id; }

Snapshot *txn_snapshot(Txn *txn, const ObjectId *ids, size_t count) {
    Graph *graph = &txn->engine->graph;
    if (txn->isolation == READ_COMMITTED) return snapshot_take(graph, ids, count);
    if (!txn->kept) txn->kept = snapshot_take_all(graph);
    for (size_t i = 0; txn->isolation == SERIALIZABLE && i < count; i++)
        if (snapshot_find(txn->kept, ids[i])) id_list_add(&txn->arena, &txn->reads, ids[i]);
    txn->kept->references++;
    return txn->kept;
}

static bool reads_written_table(Txn *txn, ObjectId relation) {
    Arena arena = {0};
    IdList upstream = {0};
    bool found = false;
    catalog_upstream(txn->catalog, relation, &arena, &upstream);
    for (size_t i = 0; !found && i < upstream.len; i++)
        found = overlay_has(&txn->overlay, upstream.items[i]);
    arena_release(&arena);
    return found;
}

bool txn_is_stale(Txn *txn, ObjectId relation) {
    if (!txn->edit && !txn->overlay.parts.len) return false;
    const Object *object = txn_object(txn, relation);
    if (!object || !object_is_maintained(object)) return false;
    if (txn_created(txn, relation)) return true;
    return is_plain_index(object) ? txn_is_stale(txn, object->parent)
                                  : reads_written_table(txn, relation);
}

double txn_estimate_rows(Txn *txn, ObjectId relation) {
    Snapshot *newest = snapshot_take(&txn->engine->graph, &relation, 1);
    int64_t rows = newest->count ? run_list_totals(newest->contents[0].rows).weight : 0;
    snapshot_release(newest);
    return (double)(rows + overlay_weight(&txn->overlay, relation));
}
