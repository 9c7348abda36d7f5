/* dataflow/loop/stamp.c: adds the current round as a column, for a join to keep with the row. */
#include "dataflow/loop/loop.h"

typedef struct Stamp {
    Op op;
    const Batch *pending;
} Stamp;

static void stamp_push(Op *op, int input, const Batch *batch) { ((Stamp *)op)->pending = batch; }

static OpStatus stamp_pull(Op *op, Batch *out, Error *err) {
    Stamp *self = (Stamp *)op;
    if (!self->pending) return OP_DRAINED;
    *out = batch_stamped(&op->scratch, self->pending, op->loop->round);
    self->pending = NULL;
    return OP_BATCH;
}

const OpClass stamp_class = {.size = sizeof(Stamp), .push = stamp_push, .pull = stamp_pull};
