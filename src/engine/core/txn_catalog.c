/* engine/core/txn_catalog.c: the catalog that a transaction sees and edits.
 * It holds the catalog's lock while it runs DDL and while it commits, so a statement that commits
 * at once never conflicts. It gives the lock up while its client thinks or runs a query, and then
 * carries its edits over to whatever was committed meanwhile. */
#include "catalog/rebase.h"
#include "engine/core/txn_state.h"

static void replace(const Catalog **place, const Catalog *catalog) {
    catalog_release(*place);
    *place = catalog;
}

void txn_set_edit(Txn *txn, Edit edit) {
    replace(&txn->edit.base, edit.base);
    replace(&txn->edit.catalog, edit.catalog);
}

Edit edit_retain(Edit edit) {
    return edit.catalog ? (Edit){catalog_retain(edit.base), catalog_retain(edit.catalog)} : edit;
}

void edit_release(Edit edit) {
    catalog_release(edit.base);
    catalog_release(edit.catalog);
}

/* Its edits, on top of the newest committed catalog. The caller owns `*out`. */
static bool rebase(const Txn *txn, Edit *out, Error *err) {
    const Edit *edit = &txn->edit;
    const Catalog *newest = graph_catalog(&txn->engine->graph), *catalog = NULL;
    if (newest == edit->base)
        catalog = catalog_retain(edit->catalog);
    else if (txn_check_tables(txn, edit->base, newest, err))
        catalog = catalog_rebase(edit->base, edit->catalog, newest, err);
    if (!catalog) catalog_release(newest);
    *out = (Edit){catalog ? newest : NULL, catalog};
    return catalog;
}

bool txn_rebase(Txn *txn, Error *err) {
    Edit rebased;
    if (!rebase(txn, &rebased, err)) return false;
    txn_set_edit(txn, rebased);
    return true;
}

bool txn_check_edit(const Txn *txn, Error *err) {
    Edit rebased = {0};
    bool ok = !txn->edit.catalog || rebase(txn, &rebased, err);
    edit_release(rebased);
    return ok;
}

/* A conflict is passed over here and in txn_catalog: the next read, edit or commit reports it. */
const Catalog *txn_newest_catalog(Txn *txn) {
    Edit rebased;
    Error conflict;
    if (!txn->edit.catalog || !rebase(txn, &rebased, &conflict))
        return graph_catalog(&txn->engine->graph);
    catalog_release(rebased.base);
    return rebased.catalog;
}

/* What it sees without DDL of its own. */
static const Catalog *committed_catalog(Txn *txn) {
    return txn->kept ? catalog_retain(txn->kept->catalog) : graph_catalog(&txn->engine->graph);
}

const Catalog *txn_catalog(Txn *txn) {
    Edit rebased;
    Error conflict;
    if (txn->edit.catalog && !txn->kept && rebase(txn, &rebased, &conflict))
        txn_set_edit(txn, rebased);
    replace(&txn->catalog,
            txn->edit.catalog ? catalog_retain(txn->edit.catalog) : committed_catalog(txn));
    return txn->catalog;
}

const Catalog *txn_planned_catalog(Txn *txn) {
    return txn->catalog ? txn->catalog : txn_catalog(txn);
}

const Object *txn_object(Txn *txn, ObjectId id) {
    return catalog_get(txn_planned_catalog(txn), id);
}

bool txn_created(const Txn *txn, ObjectId id) {
    if (!txn->edit.catalog) return false;
    const Object *object = catalog_get(txn->edit.catalog, id);
    return object ? !catalog_has_version(txn->edit.base, object) : !catalog_get(txn->edit.base, id);
}

static bool begin_edit(Txn *txn, Error *err) {
    const Catalog *base = committed_catalog(txn);
    bool ok = txn_check_tables(txn, NULL, base, err);
    if (ok) txn_set_edit(txn, edit_retain((Edit){base, base}));
    catalog_release(base);
    return ok;
}

Catalog *txn_edit_catalog(Txn *txn, Error *err) {
    if (!txn_acquire(txn, CATALOG_LOCK, LOCK_EXCLUSIVE, err)) return NULL;
    if (!txn->edit.catalog && !begin_edit(txn, err)) return NULL;
    if (txn->kept ? !txn_check_edit(txn, err) : !txn_rebase(txn, err)) return NULL;
    /* A copy each time, because earlier statements and savepoints hold the last one. */
    Catalog *catalog = catalog_copy(txn->edit.catalog);
    replace(&txn->edit.catalog, catalog);
    txn_catalog(txn);
    return catalog;
}

void txn_rest(Txn *txn) {
    if (txn->has_locks) locks_release(&txn->engine->locks, txn, CATALOG_LOCK);
}

ObjectId txn_new_id(Txn *txn) { return ++txn->engine->last_id; }
