/* dataflow/loop/variable.c: emits what the loop feeds back to one variable in this round. */
#include "dataflow/loop/loop.h"

typedef struct Variable {
    Op op;
    FeedReader reader;
} Variable;

static bool variable_open(Op *op, Error *err) {
    ((Variable *)op)->reader.layout = feed_layout(&op->flow->arena, op->node->types);
    return true;
}

static bool variable_seal(Op *op, Error *err) {
    feed_reader_start(&((Variable *)op)->reader, op, op->node->variable);
    return true;
}

static OpStatus variable_pull(Op *op, Batch *out, Error *err) {
    return feed_reader_pull(&((Variable *)op)->reader, op, out);
}

static void variable_close(Op *op) { feed_reader_close(&((Variable *)op)->reader); }

const OpClass variable_class = {.size = sizeof(Variable),
                                .open = variable_open,
                                .seal = variable_seal,
                                .pull = variable_pull,
                                .close = variable_close};
