/* dataflow/values.c: emits constant rows in the first step. */
#include "dataflow/op.h"

typedef struct Values {
    Op op;
    size_t next_row;
} Values;

/* Returns the row's fault, if any. */
static const Fault *eval_row(Op *op, const Batch *unit, const Expr *const *cells, Batch *out) {
    for (size_t c = 0; c < out->width; c++) {
        Datum value = cells[c]->value;
        bool is_null = cells[c]->is_null;
        if (cells[c]->kind != EXPR_CONST) {
            Eval eval = eval_begin(op->flow->host.env, unit, &op->scratch);
            Vec vec = expr_eval(&eval, cells[c], NULL);
            if (eval.has_faults) return eval.faults[0];
            value = vec.values[0];
            is_null = vec.nulls[0];
        }
        out->columns[c].values[out->len] = value;
        out->columns[c].nulls[out->len] = is_null;
    }
    return NULL;
}

static OpStatus values_pull(Op *op, Batch *out, Error *err) {
    Values *values = (Values *)op;
    const ValuesPlan *plan = &op->node->values;
    if (!op->flow->is_first_step || values->next_row == plan->rows) return OP_DRAINED;
    size_t width = op->node->types.len,
           count = MIN(plan->rows - values->next_row, (size_t)BATCH_ROWS);
    int64_t one = 1;
    Batch unit = {.len = 1, .weights = &one};
    *out = batch_new(&op->scratch, op->node->types.items, width, count);
    for (size_t i = 0; i < count; i++, values->next_row++) {
        const Fault *fault =
            width ? eval_row(op, &unit, plan->cells.items + values->next_row * width, out) : NULL;
        if (fault && !op_fault(op, fault, &unit, 0, err)) return OP_FAILED;
        out->len += !fault;
    }
    return OP_BATCH;
}

const OpClass values_class = {.size = sizeof(Values), .pull = values_pull};
