/* dataflow/time/gate.c: EMIT ON WINDOW CLOSE. It holds each row until one of its columns is below
 * that column's floor, when no change can reach it any more, and then emits it. */
#include "dataflow/op.h"
#include "dataflow/time/timing.h"

enum { ROWS_SLOT, PASSED_SLOT };

typedef struct Gate {
    Op op;
    Layout layout;
    Spine *rows;
    KeyTable *passed; /* What is below this has been emitted. */
    Builder incoming;
    RunList *held; /* While it emits. */
    Cursor cursor;
    Buf from, below;
} Gate;

static bool gate_open(Op *op, Error *err) {
    Gate *gate = (Gate *)op;
    gate->layout.types = op->node->types;
    list_push(&op->flow->arena, &gate->layout.key, (SortKey){op->node->gate});
    gate->rows = op_spine(op, ROWS_SLOT);
    gate->passed = op_register(op, PASSED_SLOT);
    gate->incoming = op_builder(op);
    op_expire(op, 0, gate->layout.key, gate->rows, NULL);
    return true;
}

static void gate_push(Op *op, int input, const Batch *batch) {
    Gate *gate = (Gate *)op;
    builder_add_batch(&gate->incoming, &gate->layout, batch);
}

static void put_bound(const Gate *gate, int64_t time, Buf *out) {
    Type type = gate->layout.types.items[gate->op.node->gate];
    Datum value = time_ceiling(type, time);
    out->len = 0;
    key_put(out, type, (SortKey){0}, &value);
    buf_reserve(out, ENCODING_SLACK);
}

static bool gate_seal(Op *op, Error *err) {
    Gate *gate = (Gate *)op;
    RunList *change = builder_finish(&gate->incoming);
    spine_push(gate->rows, change);
    if (change && op->repeats) spine_tidy(gate->rows);
    run_list_release(change);
    int64_t *passed = register_value(gate->passed), floor = op_floor(op, 0, op->node->gate);
    if (op->flow->is_first_step) *passed = NO_FLOOR;
    if (floor <= *passed) return true;
    put_bound(gate, *passed, &gate->from);
    put_bound(gate, *passed = floor, &gate->below);
    gate->held = spine_snapshot(gate->rows);
    cursor_open(&gate->cursor, gate->held, NULL, &op->flow->damage);
    cursor_scan(&gate->cursor, buf_bytes(&gate->from));
    return true;
}

static OpStatus gate_pull(Op *op, Batch *out, Error *err) {
    Gate *gate = (Gate *)op;
    Entry entries[BATCH_ROWS];
    size_t len = 0;
    while (gate->held && len < BATCH_ROWS && cursor_next(&gate->cursor, &entries[len]) &&
           bytes_compare(entry_key(&entries[len]), buf_bytes(&gate->below)) < 0)
        len++;
    if (len) {
        *out = layout_decode(&gate->layout, entries, len, NULL, op->node->types.len, &op->scratch);
        return OP_BATCH;
    }
    run_list_release(gate->held);
    gate->held = NULL;
    return OP_DRAINED;
}

static void gate_close(Op *op) {
    Gate *gate = (Gate *)op;
    builder_release(&gate->incoming);
    run_list_release(gate->held);
    cursor_close(&gate->cursor);
    buf_free(&gate->from);
    buf_free(&gate->below);
}

const OpClass gate_class = {sizeof(Gate), gate_open, gate_push, gate_seal, gate_pull, gate_close};
