/* engine/core/txn_commit.c: takes a transaction to its tick. DDL first saves the next catalog
 * version and fills its relations, so that the one log record makes everything true at once. */
#include "engine/core/backfill.h"
#include "engine/core/txn_state.h"
#include "planner/recomputable.h"

/* A quicker backfill is not worth a checkpoint: recovery does it again. */
#define CHEAP_BACKFILL_NS (100 * NS_PER_MS)

static bool changes_catalog(const Txn *txn) {
    if (!txn->edit.catalog) return false;
    if (catalog_count(txn->edit.catalog) != catalog_count(txn->edit.base)) return true;
    for (size_t i = 0; i < catalog_count(txn->edit.catalog); i++)
        if (catalog_at(txn->edit.catalog, i) != catalog_at(txn->edit.base, i)) return true;
    return false;
}

/* What the overlay holds, less what is empty or belongs to a table that it dropped. */
static WriteList final_writes(const Txn *txn) {
    WriteList all = overlay_save(&txn->overlay), kept = {0};
    for (size_t i = 0; i < all.len; i++) {
        Write *write = &all.items[i];
        if (!write->runs ||
            (txn->edit.catalog && !catalog_get(txn->edit.catalog, write->object->id)))
            continue;
        list_push(NULL, &kept, *write);
        *write = (Write){0};
    }
    write_list_release(&all);
    return kept;
}

static bool lock_written_tables(Txn *txn, Error *err) {
    WriteList writes = final_writes(txn);
    bool ok = true;
    for (size_t i = 0; ok && i < writes.len; i++)
        ok = writes.items[i].object->kind != OBJECT_TABLE ||
             txn_acquire(txn, writes.items[i].object->id, LOCK_SHARED, err);
    write_list_release(&writes);
    return ok;
}

/* Once the tables are locked, no unique index on them can appear. */
static bool send(Txn *txn, Commit *commit, Error *err) {
    const Catalog *newest = txn_newest_catalog(txn);
    bool ok = overlay_complete(&txn->overlay, newest, err);
    catalog_release(newest);
    commit->writes = final_writes(txn);
    if (commit->writes.len) commit->reads = txn->reads;
    commit->read_at = txn->kept ? txn->kept->tick : 0;
    if (ok && (commit->writes.len || commit->catalog || txn->has_marks))
        ok = ticker_commit(&txn->engine->ticker, commit, err);
    write_list_release(&commit->writes);
    return ok;
}

/* Recovery would fill such a view at a later tick, and so with other rows. */
static bool creates_unrecomputable_view(Txn *txn) {
    const Catalog *catalog = txn->edit.catalog;
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        const Object *object = catalog_at(catalog, i);
        if (txn_created(txn, object->id) && !view_is_recomputable(catalog, object)) return true;
    }
    return false;
}

void txn_set_reporter(Txn *txn, TxnReporter reporter) { txn->reporter = reporter; }

bool txn_require_history(Txn *txn, const Object *view, Error *err) {
    if (!guard_history(&txn->engine->graph, view, err)) return false;
    id_list_add(&txn->arena, &txn->whole, view->id);
    return true;
}

static bool check_histories(Txn *txn, Error *err) {
    for (size_t i = 0; i < txn->whole.len; i++) {
        const Object *old = catalog_get(txn->edit.base, txn->whole.items[i]);
        if (old && !catalog_has_version(txn->edit.catalog, old) &&
            !guard_history(&txn->engine->graph, old, err))
            return false;
    }
    return true;
}

static bool fill(Txn *txn, Commit *commit, Progress *progress, Error *err) {
    commit->replay_ns = backfill(txn->engine, txn->edit.catalog, txn->cancel, progress);
    if (!cancel_check(txn->cancel, err) || !check_histories(txn, err)) return false;
    if (commit->replay_ns <= CHEAP_BACKFILL_NS && !creates_unrecomputable_view(txn)) return true;
    commit->replay_ns = 0;
    progress_storing(progress);
    return checkpointer_await(&txn->engine->checkpointer, txn->cancel, err);
}

static bool prepare_catalog(Txn *txn, Commit *commit, Error *err) {
    Engine *engine = txn->engine;
    commit->catalog = txn->edit.catalog;
    commit->guards = guards_between(txn->edit.base, txn->edit.catalog, &txn->arena);
    Progress *progress = progress_start(txn->reporter);
    bool filled = fill(txn, commit, progress, err);
    progress_stop(progress);
    return filled && catalog_file_save(engine->catalog_file, engine->graph.catalog_version + 1,
                                       txn->edit.base, txn->edit.catalog, err);
}

const Warnings *txn_warnings(const Txn *txn) { return &txn->warnings; }

bool txn_commit(Txn *txn, Error *err) {
    Engine *engine = txn->engine;
    Commit commit = {0};
    if (!changes_catalog(txn))
        return (!txn->overlay.parts.len && !txn->has_marks) ||
               (lock_written_tables(txn, err) && send(txn, &commit, err));
    /* The tables first: waiting for one should not hold up everybody's DDL. */
    if (!lock_written_tables(txn, err) || !txn_acquire(txn, CATALOG_LOCK, LOCK_EXCLUSIVE, err) ||
        !txn_rebase(txn, err))
        return false;
    bool ok = prepare_catalog(txn, &commit, err);
    intakes_expect_change(&engine->intakes);
    ok = ok && send(txn, &commit, err);
    if (!ok) {
        ticker_pause(&engine->ticker);
        graph_drop_hidden(&engine->graph);
        ticker_resume(&engine->ticker);
    }
    intakes_follow_catalog(engine, &txn->warnings);
    outlets_follow_catalog(engine);
    graph_free_retired(&engine->graph);
    return ok;
}
