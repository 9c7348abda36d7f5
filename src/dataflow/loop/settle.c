/* dataflow/loop/settle.c: adds up a definition's changes over all of a mutual loop's rounds, so
 * that what follows the loop sees no value that a later round took back. */
#include "dataflow/loop/loop.h"

typedef struct Settle {
    Op op;
    Layout layout;
    Outbox outbox;
} Settle;

static bool settle_open(Op *op, Error *err) {
    Settle *self = (Settle *)op;
    self->layout.types = op->node->types;
    self->outbox.builder = op_builder(op);
    return true;
}

static void settle_push(Op *op, int input, const Batch *batch) {
    Settle *self = (Settle *)op;
    builder_add_batch(&self->outbox.builder, &self->layout, batch);
}

static bool settle_seal(Op *op, Error *err) {
    outbox_seal(&((Settle *)op)->outbox, op);
    return true;
}

static OpStatus settle_pull(Op *op, Batch *out, Error *err) {
    Settle *self = (Settle *)op;
    return outbox_pull(&self->outbox, op, &self->layout, out);
}

static void settle_close(Op *op) { outbox_close(&((Settle *)op)->outbox); }

const OpClass settle_class = {sizeof(Settle), settle_open, settle_push,
                              settle_seal,    settle_pull, settle_close};
