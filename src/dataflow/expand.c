/* dataflow/expand.c: repeats each row for every row that its set-returning calls yield. */
#include "dataflow/op.h"

#define BATCH_BYTES (4 * MB)

typedef struct Producer {
    const Generator *generator;
    size_t first_column, width; /* Among the generated columns. */
    Call call;
    void *state; /* NULL once it is done with the row. */
} Producer;

typedef struct Expand {
    Op op;
    Producer *producers;
    size_t count, width;
    const Batch *pending;
    Arena batch_arena, row_arena;
    Eval eval;
    size_t row;
    bool started;
    int64_t ordinal;
} Expand;

static bool expand_open(Op *op, Error *err) {
    Expand *expand = (Expand *)op;
    const ExprList *calls = &op->node->expand.calls;
    expand->count = calls->len;
    expand->producers = ARENA_ARRAY(&op->flow->arena, Producer, calls->len);
    for (size_t p = 0; p < calls->len; p++) {
        const Generator *generator = calls->items[p]->func->generator;
        size_t width = 1;
        while (width < COUNT_OF(generator->column_types) && generator->column_types[width]) width++;
        expand->producers[p] = (Producer){generator, expand->width, width};
        expand->width += width;
    }
    return true;
}

static void expand_push(Op *op, int input, const Batch *batch) {
    Expand *expand = (Expand *)op;
    Arena *arena = &expand->batch_arena;
    arena_reset(arena);
    expand->pending = batch;
    expand->row = 0;
    expand->eval = eval_begin(op->flow->host.env, batch, arena);
    for (size_t p = 0; p < expand->count; p++) {
        const Expr *expr = op->node->expand.calls.items[p];
        Vec *args = ARENA_ARRAY(arena, Vec, expr->args.len);
        for (size_t a = 0; a < expr->args.len; a++)
            args[a] = expr_eval(&expand->eval, expr->args.items[a], NULL);
        expand->producers[p].call = (Call){.env = op->flow->host.env,
                                           .args = args,
                                           .arg_count = expr->args.len,
                                           .len = batch->len,
                                           .out.type = expr->type};
    }
}

static bool start_row(Expand *expand, Error *err) {
    arena_reset(&expand->row_arena);
    expand->ordinal = 0;
    for (size_t p = 0; p < expand->count; p++) {
        Producer *producer = &expand->producers[p];
        Call *call = &producer->call;
        call->row = expand->row;
        call->arena = &expand->row_arena;
        call->cache = NULL;
        call->err = err;
        Datum *args = ARENA_ARRAY(call->arena, Datum, call->arg_count);
        bool has_null = false;
        for (size_t a = 0; a < call->arg_count; a++) {
            has_null |= call_arg_is_null(call, a);
            args[a] = call->args[a].values[call->row];
        }
        bool is_empty = has_null && !expand->op.node->expand.calls.items[p]->func->takes_nulls;
        producer->state =
            is_empty ? NULL : arena_zalloc(call->arena, producer->generator->state_size);
        if (producer->state && !producer->generator->start(call, args, producer->state))
            return false;
    }
    return true;
}

/* Fills the generated columns of the next row of `made`. */
static RowStatus generate(Expand *expand, Batch *made, Error *err) {
    RowStatus any = ROW_DONE;
    for (size_t p = 0; p < expand->count; p++) {
        Producer *producer = &expand->producers[p];
        Datum values[COUNT_OF(producer->generator->column_types)] = {0};
        bool nulls[COUNT_OF(values)] = {0};
        producer->call.arena = &expand->op.scratch;
        producer->call.err = err;
        RowStatus status =
            producer->state
                ? producer->generator->next(&producer->call, producer->state, values, nulls)
                : ROW_DONE;
        if (status == ROW_FAILED) return status;
        if (status == ROW_READY)
            any = status;
        else
            producer->state = NULL;
        for (size_t c = 0; c < producer->width; c++) {
            Vec *vec = &made->columns[producer->first_column + c];
            vec->nulls[made->len] = status == ROW_DONE || nulls[c];
            /* The value may point into the row's arena, which goes before the batch does. */
            if (!vec->nulls[made->len])
                vec->values[made->len] = datum_copy(&expand->op.scratch, vec->type, values[c]);
        }
    }
    return any;
}

/* Adds as many rows as fit, for a single call that can make them at once. */
static RowStatus fill(Expand *expand, Batch *made, uint32_t *origins) {
    const Producer *producer = expand->producers;
    Datum *values = made->columns[0].values + made->len;
    size_t len = producer->state
                     ? producer->generator->fill(producer->state, values, BATCH_ROWS - made->len)
                     : 0;
    while (len--) origins[made->len++] = (uint32_t)expand->row;
    return made->len == BATCH_ROWS ? ROW_READY : ROW_DONE;
}

static RowStatus add_rows(Expand *expand, Batch *made, uint32_t *origins, Error *err) {
    bool ordinality = expand->op.node->expand.ordinality;
    if (expand->count == 1 && expand->producers->generator->fill && !ordinality)
        return fill(expand, made, origins);
    RowStatus status = generate(expand, made, err);
    if (status != ROW_READY) return status;
    if (ordinality) made->columns[expand->width].values[made->len].i = ++expand->ordinal;
    origins[made->len++] = (uint32_t)expand->row;
    return status;
}

/* Adds rows to `made`, and moves on when the input row is done or has failed. */
static bool advance(Expand *expand, Batch *made, uint32_t *origins, Error *err) {
    Op *op = &expand->op;
    const Fault *fault = expand->eval.has_faults ? expand->eval.faults[expand->row] : NULL;
    RowStatus status = !fault && (expand->started || start_row(expand, err))
                           ? add_rows(expand, made, origins, err)
                           : ROW_FAILED;
    expand->started = status == ROW_READY;
    if (expand->started) return true;
    size_t row = expand->row++;
    return status == ROW_DONE || op_fault(op, fault ? fault : fault_from_error(&op->scratch, err),
                                          expand->pending, row, err);
}

static OpStatus expand_pull(Op *op, Batch *out, Error *err) {
    Expand *expand = (Expand *)op;
    const Batch *input = expand->pending;
    if (!input || expand->row == input->len) {
        expand->pending = NULL;
        return OP_DRAINED;
    }
    const TypeList *types = &op->node->types;
    Batch made =
        batch_new(&op->scratch, types->items + input->width, types->len - input->width, BATCH_ROWS);
    uint32_t origins[BATCH_ROWS];
    size_t full = op->scratch.size + BATCH_BYTES;
    while (made.len < BATCH_ROWS && expand->row < input->len && op->scratch.size < full)
        if (!advance(expand, &made, origins, err)) return OP_FAILED;
    *out = batch_gather(&op->scratch, input, origins, made.len);
    batch_add_columns(&op->scratch, out, &made);
    return OP_BATCH;
}

static void expand_close(Op *op) {
    arena_release(&((Expand *)op)->batch_arena);
    arena_release(&((Expand *)op)->row_arena);
}

const OpClass expand_class = {.size = sizeof(Expand),
                              .open = expand_open,
                              .push = expand_push,
                              .pull = expand_pull,
                              .close = expand_close};
