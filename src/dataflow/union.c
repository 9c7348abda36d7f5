/* dataflow/union.c: passes on every input's batches. */
#include "dataflow/op.h"

typedef struct Union {
    Op op;
    const Batch *pending;
} Union;

static void union_push(Op *op, int input, const Batch *batch) { ((Union *)op)->pending = batch; }

static OpStatus union_pull(Op *op, Batch *out, Error *err) {
    Union *self = (Union *)op;
    if (!self->pending) return OP_DRAINED;
    *out = *self->pending;
    self->pending = NULL;
    return OP_BATCH;
}

const OpClass union_class = {.size = sizeof(Union), .push = union_push, .pull = union_pull};
