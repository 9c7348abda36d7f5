#include "dataflow/time/shelf.h"

void shelf_open(Shelf *shelf, Op *op, uint32_t slot, Type type, const Floor *floor) {
    *shelf =
        (Shelf){op, floor, type, op_spine(op, slot), op_register(op, slot + 1), op_builder(op)};
    op_expire_at(op, floor, type, 0, shelf->spine);
}

void shelf_close(Shelf *shelf) {
    builder_release(&shelf->incoming);
    run_list_release(shelf->held);
    cursor_close(&shelf->cursor);
    buf_free(&shelf->from);
    buf_free(&shelf->below);
    buf_free(&shelf->bytes);
}

void shelf_add(Shelf *shelf, Bytes time, Bytes value, int64_t weight) {
    Buf *bytes = &shelf->bytes;
    bytes->len = 0;
    buf_add(bytes, time);
    buf_add(bytes, value);
    builder_add(&shelf->incoming, &(Entry){bytes->data, (uint32_t)time.len, (uint32_t)bytes->len},
                weight);
}

static void put_bound(const Shelf *shelf, int64_t time, Buf *out) {
    Datum value = time_ceiling(shelf->type, time);
    out->len = 0;
    key_put(out, shelf->type, (SortKey){0}, &value);
    buf_reserve(out, ENCODING_SLACK);
}

void shelf_advance(Shelf *shelf) {
    Op *op = shelf->op;
    op_add_built(op, shelf->spine, &shelf->incoming);
    int64_t *passed = register_value(shelf->passed), floor = floor_value(shelf->floor);
    if (op->flow->is_first_step) *passed = NO_FLOOR;
    if (floor <= *passed) return;
    put_bound(shelf, *passed, &shelf->from);
    put_bound(shelf, *passed = floor, &shelf->below);
    shelf->held = spine_snapshot(shelf->spine);
    cursor_open(&shelf->cursor, shelf->held, NULL, &op->flow->damage);
    cursor_scan(&shelf->cursor, buf_bytes(&shelf->from));
}

size_t shelf_take(Shelf *shelf, Entry *entries, size_t max) {
    size_t len = 0;
    while (shelf->held && len < max && cursor_next(&shelf->cursor, &entries[len]) &&
           bytes_compare(entry_key(&entries[len]), buf_bytes(&shelf->below)) < 0)
        len++;
    if (len) return len;
    run_list_release(shelf->held);
    shelf->held = NULL;
    return 0;
}
