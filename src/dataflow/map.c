/* dataflow/map.c: filters rows and computes columns. Outputs are evaluated for the rows that pass,
 * and only the results are compacted. */
#include "dataflow/op.h"

typedef struct Map {
    Op op;
    const Batch *pending;
    bool is_volatile; /* Then each copy of a row is evaluated on its own. */
    size_t row;       /* The next pending row, */
    int64_t copies;   /* and how many copies of it are done. */
} Map;

static bool any_volatile(const ExprList *exprs) {
    for (size_t i = 0; i < exprs->len; i++)
        if (expr_volatility(exprs->items[i]) == FUNC_VOLATILE) return true;
    return false;
}

static bool map_open(Op *op, Error *err) {
    const MapPlan *plan = &op->node->map;
    ((Map *)op)->is_volatile = any_volatile(&plan->filters) || any_volatile(&plan->outputs);
    return true;
}

static void map_push(Op *op, int input, const Batch *batch) { ((Map *)op)->pending = batch; }

/* Which rows pass. Each filter also sees the rows on which an earlier one failed, and may excuse
 * them, so the order of the filters cannot make an error. */
static bool *apply_filters(Op *op, Eval *all) {
    const ExprList *filters = &op->node->map.filters;
    size_t len = all->batch->len;
    bool *live = memset(arena_alloc(&op->scratch, len), true, len);
    for (size_t f = 0; f < filters->len; f++) {
        Eval eval = eval_begin(all->env, all->batch, all->arena);
        Vec passed = expr_eval(&eval, filters->items[f], live);
        if (!eval.has_faults && !all->has_faults) {
            for (size_t i = 0; i < len; i++)
                live[i] = live[i] && !passed.nulls[i] && passed.values[i].i;
            continue;
        }
        all->has_faults = true;
        for (size_t i = 0; i < len; i++) {
            if (!live[i]) continue;
            if (eval.faults[i]) {
                if (!all->faults[i]) all->faults[i] = eval.faults[i];
            } else if (passed.nulls[i] || !passed.values[i].i) {
                live[i] = false;
                all->faults[i] = NULL;
            }
        }
    }
    return live;
}

static bool keep_rows(Op *op, const Eval *eval, const bool *live, const Vec *repeat, Batch *out,
                      Error *err) {
    uint32_t *kept = arena_alloc(&op->scratch, out->len * sizeof *kept);
    size_t len = 0;
    for (uint32_t i = 0; i < out->len; i++) {
        if (UNLIKELY(eval->has_faults && eval->faults[i])) {
            if (!op_fault(op, eval->faults[i], eval->batch, i, err)) return false;
            continue;
        }
        kept[len] = i;
        len += (!live || live[i]) && (!repeat || (!repeat->nulls[i] && repeat->values[i].i > 0));
    }
    if (len < out->len || repeat) *out = batch_gather(&op->scratch, out, kept, len);
    for (size_t i = 0; repeat && i < len; i++)
        if (!weight_multiply(out->weights[i], repeat->values[kept[i]].i, &out->weights[i], err))
            return false;
    return true;
}

/* The next pending rows, one copy at a time. */
static Batch next_copies(Map *map) {
    const Batch *input = map->pending;
    uint32_t *rows = ARENA_ARRAY(&map->op.scratch, uint32_t, BATCH_ROWS);
    size_t len = 0;
    while (len < BATCH_ROWS && map->row < input->len) {
        rows[len++] = (uint32_t)map->row;
        if (++map->copies < input->weights[map->row]) continue;
        map->row++;
        map->copies = 0;
    }
    Batch copies = batch_gather(&map->op.scratch, input, rows, len);
    for (size_t i = 0; i < len; i++) copies.weights[i] = MIN(copies.weights[i], 1);
    return copies;
}

static const Batch *next_input(Map *map) {
    const Batch *input = map->pending;
    if (input && map->is_volatile) {
        Batch copies = next_copies(map);
        input = arena_memdup(&map->op.scratch, &copies, sizeof copies);
        if (map->row < map->pending->len) return input;
        map->row = 0;
    }
    map->pending = NULL;
    return input;
}

static OpStatus map_pull(Op *op, Batch *out, Error *err) {
    const MapPlan *plan = &op->node->map;
    const Batch *input = next_input((Map *)op);
    if (!input) return OP_DRAINED;
    Eval eval = eval_begin(op->flow->host.env, input, &op->scratch);
    const bool *live = plan->filters.len ? apply_filters(op, &eval) : NULL;
    *out = (Batch){input->len, plan->outputs.len, ARENA_ARRAY(&op->scratch, Vec, plan->outputs.len),
                   input->weights};
    for (size_t c = 0; c < out->width; c++) {
        out->columns[c] = expr_eval(&eval, plan->outputs.items[c], live);
        out->columns[c].type = op->node->types.items[c];
    }
    if (!live && !plan->repeat && !eval.has_faults) return OP_BATCH;
    Vec repeat = plan->repeat ? expr_eval(&eval, plan->repeat, live) : (Vec){0};
    return keep_rows(op, &eval, live, plan->repeat ? &repeat : NULL, out, err) ? OP_BATCH
                                                                               : OP_FAILED;
}

const OpClass map_class = {
    .size = sizeof(Map), .open = map_open, .push = map_push, .pull = map_pull};
