/* engine/core/txn_write.c: a transaction's locks, writes and key look-ups. */
#include "arrangements/cursor.h"
#include "engine/core/conflicts.h"
#include "engine/core/txn_state.h"

bool txn_check_tables(const Txn *txn, const Catalog *base, const Catalog *newest, Error *err) {
    WriteList writes = overlay_save(&txn->overlay);
    bool ok = true;
    for (size_t i = 0; ok && i < writes.len; i++) {
        const Object *table = writes.items[i].object;
        if (base) table = catalog_get(base, table->id);
        ok = !table || table->kind != OBJECT_TABLE ||
             check_same_table(table, catalog_get(newest, table->id), err);
    }
    write_list_release(&writes);
    return ok;
}

/* Rows that depend on nothing in the table take their turn when they commit. So an open INSERT
 * blocks nobody, and two transactions that insert and then update cannot deadlock. */
bool txn_lock(Txn *txn, ObjectId table, LockMode mode, Error *err) {
    if (mode == LOCK_SHARED) return true;
    if (!txn_acquire(txn, table, mode, err) || !txn_check_edit(txn, err)) return false;
    const Catalog *newest = txn_newest_catalog(txn);
    bool ok = catalog_get(newest, table) || error_dropped(txn_object(txn, table), err);
    catalog_release(newest);
    return ok;
}

bool txn_check_unchanged(Txn *txn, ObjectId table, Error *err) {
    if (!txn->kept) return true;
    Snapshot *newest = snapshot_take(&txn->engine->graph, &table, 1);
    bool changed = newest->count && newest->contents[0].changed_at > txn->kept->tick;
    snapshot_release(newest);
    return !changed || error_concurrent_update(err);
}

bool txn_write(Txn *txn, ObjectId table, const Batch *rows, Error *err) {
    return !rows->len || overlay_write(&txn->overlay, txn_object(txn, table), rows, err);
}

bool txn_update_mark(Txn *txn, ObjectId id, MarkUpdate *update, void *context) {
    txn->has_marks = true;
    return marks_update(&txn->engine->marks, id, update, context);
}

bool txn_finish_write(Txn *txn, Error *err) {
    const Catalog *newest = txn_newest_catalog(txn);
    bool ok =
        (txn->edit.catalog ? txn_check_edit(txn, err) : txn_check_tables(txn, NULL, newest, err)) &&
        overlay_finish(&txn->overlay, newest, txn->kept ? txn->kept->tick : INT64_MAX, err);
    catalog_release(newest);
    return ok;
}

bool txn_check_new_index(Txn *txn, ObjectId id, Error *err) {
    const Object *index = txn_object(txn, id);
    RunList *rows = NULL;
    bool ok = txn_lock(txn, index->parent, LOCK_EXCLUSIVE, err) &&
              overlay_add_index(&txn->overlay, txn_object(txn, index->parent), index, &rows, err) &&
              check_new_unique_index(txn_catalog(txn), index, rows, err);
    run_list_release(rows);
    return ok;
}

/* A copy of the row with `key`; its `ptr` is NULL if there is none. */
static Entry find_row(const Snapshot *snapshot, ObjectId relation, RunList *pending, Bytes key,
                      Arena *arena, Error *damage) {
    const Contents *contents = snapshot_find(snapshot, relation);
    Cursor cursor = {0};
    Entry row, found = {0};
    cursor_open(&cursor, contents ? contents->rows : NULL, pending, damage);
    cursor_find(&cursor, key);
    while (!found.ptr && cursor_next(&cursor, &row))
        if (row.weight > 0) found = entry_new(arena, entry_key(&row), entry_value(&row), 1);
    cursor_close(&cursor);
    return found;
}

static bool key_has_null(const Layout *layout, const Batch *rows, size_t row) {
    for (size_t k = 0; k < layout->key.len; k++)
        if (rows->columns[layout->key.items[k].column].nulls[row]) return true;
    return false;
}

bool txn_find(Txn *txn, ObjectId relation, const Batch *rows, size_t row, Arena *arena,
              Batch *found, Error *err) {
    const Object *object = txn_object(txn, relation);
    const Layout *layout = &object->layout;
    RunList *pending;
    Error damage = {0};
    *found = batch_new(arena, layout->types.items, layout->types.len, 0);
    if (key_has_null(layout, rows, row)) return true;
    if (!overlay_read(&txn->overlay, object, &pending, err)) return false;

    Batch one = batch_slice(arena, rows, row, 1);
    Bytes key = entry_key(layout_encode(layout, &one, arena));
    Snapshot *newest = snapshot_take(&txn->engine->graph, &relation, 1);
    Entry now = find_row(newest, relation, pending, key, arena, &damage);
    Entry seen = txn->kept ? find_row(txn->kept, relation, pending, key, arena, &damage) : now;
    snapshot_release(newest);
    run_list_release(pending);
    if (!check_undamaged(&damage, err)) return false;
    if (!bytes_equal(entry_bytes(&now), entry_bytes(&seen))) return error_concurrent_update(err);
    if (now.ptr) *found = layout_decode(layout, &now, 1, NULL, layout->types.len, arena);
    return true;
}
