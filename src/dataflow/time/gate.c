/* dataflow/time/gate.c: EMIT ON WINDOW CLOSE. It holds each row until one of its columns is below
 * that column's floor, when no change can reach it any more, and then emits it. */
#include "dataflow/time/shelf.h"

typedef struct Gate {
    Op op;
    Layout layout;
    Shelf rows;
} Gate;

static bool gate_open(Op *op, Error *err) {
    Gate *gate = (Gate *)op;
    int column = op->node->gate;
    gate->layout.types = op->node->types;
    list_push(&op->flow->arena, &gate->layout.key, (SortKey){column});
    shelf_open(&gate->rows, op, 0, op->node->types.items[column],
               op->flow->timing ? op->flow->timing->nodes[op->id].floors[column] : NULL);
    return true;
}

static void gate_push(Op *op, int input, const Batch *batch) {
    Gate *gate = (Gate *)op;
    builder_add_batch(&gate->rows.incoming, &gate->layout, batch);
}

static bool gate_seal(Op *op, Error *err) {
    shelf_advance(&((Gate *)op)->rows);
    return true;
}

static OpStatus gate_pull(Op *op, Batch *out, Error *err) {
    Gate *gate = (Gate *)op;
    Entry entries[BATCH_ROWS];
    size_t len = shelf_take(&gate->rows, entries, BATCH_ROWS);
    if (!len) return OP_DRAINED;
    *out = layout_decode(&gate->layout, entries, len, NULL, op->node->types.len, &op->scratch);
    return OP_BATCH;
}

static void gate_close(Op *op) { shelf_close(&((Gate *)op)->rows); }

const OpClass gate_class = {sizeof(Gate), gate_open, gate_push, gate_seal, gate_pull, gate_close};
