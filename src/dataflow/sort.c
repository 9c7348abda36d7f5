/* dataflow/sort.c: emits its input consolidated and in order, once it has all of it. That also
 * serves for a PLAN_SETTLE, so that nothing after a loop sees what a later round took back. */
#include "dataflow/outbox.h"

typedef struct Sort {
    Op op;
    Layout layout;
    Outbox outbox;
} Sort;

static bool sort_open(Op *op, Error *err) {
    Sort *sort = (Sort *)op;
    sort->layout.types = op->node->types;
    if (op->node->kind == PLAN_SORT) sort->layout.order = op->node->sort.order;
    sort->outbox.builder = op_builder(op);
    return true;
}

static void sort_push(Op *op, int input, const Batch *batch) {
    Sort *sort = (Sort *)op;
    builder_add_batch(&sort->outbox.builder, &sort->layout, batch);
}

static bool sort_seal(Op *op, Error *err) {
    outbox_seal(&((Sort *)op)->outbox, op);
    return true;
}

static OpStatus sort_pull(Op *op, Batch *out, Error *err) {
    Sort *sort = (Sort *)op;
    return outbox_pull(&sort->outbox, op, &sort->layout, out);
}

static void sort_close(Op *op) { outbox_close(&((Sort *)op)->outbox); }

const OpClass sort_class = {sizeof(Sort), sort_open, sort_push, sort_seal, sort_pull, sort_close};
