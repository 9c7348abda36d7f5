/* dataflow/limit.c: a one-off query's OFFSET and LIMIT, over rows in the order that they come. */
#include "dataflow/op.h"

typedef struct Limit {
    Op op;
    int64_t skip, left;
    const Batch *pending;
} Limit;

static bool limit_open(Op *op, Error *err) {
    Limit *limit = (Limit *)op;
    limit->left = INT64_MAX;
    return op_row_count(op, op->node->limit.offset, "OFFSET", &limit->skip, err) &&
           op_row_count(op, op->node->limit.limit, "LIMIT", &limit->left, err);
}

static void limit_push(Op *op, int input, const Batch *batch) { ((Limit *)op)->pending = batch; }

static OpStatus limit_pull(Op *op, Batch *out, Error *err) {
    Limit *limit = (Limit *)op;
    const Batch *input = limit->pending;
    if (!limit->left) return OP_FINISHED;
    if (!input) return OP_DRAINED;
    limit->pending = NULL;
    size_t start = 0;
    while (start < input->len && input->weights[start] <= limit->skip)
        limit->skip -= input->weights[start++];
    *out = batch_slice(&op->scratch, input, start, 0);
    out->weights = arena_alloc(&op->scratch, input->len * sizeof(int64_t));
    for (size_t i = start; i < input->len && limit->left; i++) {
        int64_t copies = MIN(input->weights[i] - limit->skip, limit->left);
        out->weights[out->len++] = copies;
        limit->left -= copies;
        limit->skip = 0;
    }
    return OP_BATCH;
}

const OpClass limit_class = {
    .size = sizeof(Limit), .open = limit_open, .push = limit_push, .pull = limit_pull};
