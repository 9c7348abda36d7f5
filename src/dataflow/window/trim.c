#include "dataflow/window/trim.h"

void trim_open(Trim *trim, const Sweep *sweep, Spine *rows, Spine *marks, uint32_t slot) {
    Op *op = sweep->op;
    Expiry expiry = op_expiry(op, 0);
    if (!expiry.floor || !expiry.spares_latest) return;
    *trim = (Trim){.sweep = sweep, rows, marks};
    trim->dropped_rows = trim->dropped_marks = op_builder(op);
    shelf_open(&trim->shelf, op, slot, sweep->layout->types.items[expiry.column], expiry.floor);
}

void trim_close(Trim *trim) {
    shelf_close(&trim->shelf);
    cursor_close(&trim->row_cursor);
    cursor_close(&trim->mark_cursor);
    builder_release(&trim->dropped_rows);
    builder_release(&trim->dropped_marks);
}

static void shelve(Trim *trim, const RunList *changed_marks) {
    Buf name = {0};
    cursor_open(&trim->mark_cursor, changed_marks, NULL, &trim->sweep->op->flow->damage);
    cursor_scan(&trim->mark_cursor, (Bytes){0});
    for (Entry entry; cursor_next(&trim->mark_cursor, &entry); name.len = 0) {
        Bookmark mark = bookmark_of(&entry);
        const uint8_t *time = entry_value(&mark.horizon.entry).ptr;
        buf_put_uint(&name, entry.key_len);
        buf_put_bytes(&name, mark.prefix);
        shelf_add(&trim->shelf, bytes_of(time, (size_t)(key_skip(time) - time)), buf_bytes(&name),
                  entry.weight);
    }
    buf_free(&name);
}

/* The least bytes that a sweep from the bookmark reads. */
static Bytes first_read(const Trim *trim, const Entry *mark) {
    Place first = sweep_first_read(trim->sweep, entry_key(mark), bookmark_of(mark).identity);
    return first.entry.ptr ? entry_bytes(&first.entry) : entry_key(mark);
}

/* Each bookmark comes due once, and in order, so the stretches of rows never overlap. */
static void drop_before(Trim *trim, const Entry *due) {
    Reader name = reader_of(entry_value(due));
    size_t key_len = reader_uint(&name);
    Bytes prefix = reader_bytes(&name), partition = bytes_of(prefix.ptr, key_len);
    Entry mark, entry;
    cursor_find_back(&trim->mark_cursor, partition,
                     bytes_after_prefix(&trim->sweep->op->scratch, prefix));
    if (!cursor_next(&trim->mark_cursor, &mark)) return;
    Bytes from = partition, below = first_read(trim, &mark);
    if (cursor_next(&trim->mark_cursor, &entry)) {
        from = first_read(trim, &entry);
        builder_add(&trim->dropped_marks, &entry, -1);
    }
    cursor_find_from(&trim->row_cursor, partition, from);
    while (cursor_next(&trim->row_cursor, &entry) && bytes_compare(entry_bytes(&entry), below) < 0)
        builder_add(&trim->dropped_rows, &entry, -entry.weight);
}

void trim_step(Trim *trim, const RunList *changed_marks) {
    if (!trim->sweep) return;
    Op *op = trim->sweep->op;
    shelve(trim, changed_marks);
    shelf_advance(&trim->shelf);
    RunList *rows = spine_snapshot(trim->rows), *marks = spine_snapshot(trim->marks);
    cursor_open(&trim->row_cursor, rows, NULL, &op->flow->damage);
    cursor_open(&trim->mark_cursor, marks, NULL, &op->flow->damage);
    for (Entry due; shelf_take(&trim->shelf, &due, 1); arena_reset(&op->scratch))
        drop_before(trim, &due);
    op_keep_built(op, trim->rows, &trim->dropped_rows);
    op_keep_built(op, trim->marks, &trim->dropped_marks);
    run_list_release(rows);
    run_list_release(marks);
}
