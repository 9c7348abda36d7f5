/* dataflow/map.c: filters rows and computes columns. Outputs are evaluated for the rows that pass,
 * and only the results are compacted. A batch that takes long is sliced over the workers. */
#include "dataflow/op.h"
#include "functions/twins.h"

/* Several times what waking a worker costs. */
#define SLICE_NS (100 * INT64_C(1000))

enum { SLICES_MAX = 16, TIMED_ROWS = 64 };

/* Some input rows, evaluated. */
typedef struct Slice {
    Arena own; /* Unless it is the only one. */
    Batch input, output;
    Eval eval;
    const bool *live;
    Vec repeat;
    int64_t cpu_ns;
} Slice;

typedef struct Map {
    Op op;
    const Batch *pending;
    bool is_volatile;   /* Then each copy of a row is evaluated on its own. */
    size_t row;         /* The next pending row, */
    int64_t copies;     /* and how many copies of it are done. */
    Pool *pool;         /* NULL if it needs its session's thread. */
    int64_t row_ns;     /* What the last rows cost. */
    const Twins *twins; /* Looked for once a batch is large enough to pay for that. */
    Slice *slices;
    size_t slice_count, next_slice;
} Map;

static Volatility greatest_volatility(const ExprList *exprs) {
    Volatility greatest = FUNC_IMMUTABLE;
    for (size_t i = 0; i < exprs->len; i++)
        greatest = MAX(greatest, expr_volatility(exprs->items[i]));
    return greatest;
}

static bool map_open(Op *op, Error *err) {
    Map *map = (Map *)op;
    const MapPlan *plan = &op->node->map;
    Volatility volatility =
        MAX(greatest_volatility(&plan->filters), greatest_volatility(&plan->outputs));
    map->is_volatile = volatility == FUNC_VOLATILE;
    if (volatility <= FUNC_ZONED) map->pool = op_pool(op);
    if (pool_workers(map->pool) == 1) map->pool = NULL;
    return true;
}

static void map_push(Op *op, int input, const Batch *batch) { ((Map *)op)->pending = batch; }

/* Which rows pass. Each filter also sees the rows on which an earlier one failed, and may excuse
 * them, so the order of the filters cannot make an error. */
static bool *apply_filters(const Op *op, Eval *all) {
    const ExprList *filters = &op->node->map.filters;
    size_t len = all->batch->len;
    bool *live = memset(arena_alloc(all->arena, len), true, len);
    for (size_t f = 0; f < filters->len; f++) {
        Eval eval = eval_without_faults(all);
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

static void evaluate(const Op *op, Slice *slice, Arena *arena) {
    const MapPlan *plan = &op->node->map;
    Batch *out = &slice->output;
    slice->eval = eval_begin(op->flow->host.env, &slice->input, arena);
    eval_share(&slice->eval, ((const Map *)op)->twins);
    slice->live = plan->filters.len ? apply_filters(op, &slice->eval) : NULL;
    *out = (Batch){slice->input.len, plan->outputs.len, ARENA_ARRAY(arena, Vec, plan->outputs.len),
                   slice->input.weights};
    for (size_t c = 0; c < out->width; c++) {
        out->columns[c] = expr_eval(&slice->eval, plan->outputs.items[c], slice->live);
        out->columns[c].type = op->node->types.items[c];
    }
    if (plan->repeat) slice->repeat = expr_eval(&slice->eval, plan->repeat, slice->live);
}

static OpStatus emit(Op *op, const Slice *slice, Batch *out, Error *err) {
    const Vec *repeat = op->node->map.repeat ? &slice->repeat : NULL;
    *out = slice->output;
    if (!slice->live && !repeat && !slice->eval.has_faults) return OP_BATCH;
    return keep_rows(op, &slice->eval, slice->live, repeat, out, err) ? OP_BATCH : OP_FAILED;
}

static void evaluate_slice(void *context, size_t number) {
    const Map *map = context;
    Slice *slice = &map->slices[number];
    int64_t start = clock_thread_cpu_ns();
    evaluate(&map->op, slice, &slice->own);
    slice->cpu_ns = clock_thread_cpu_ns() - start;
}

static void evaluate_slices(Map *map, const Batch *input, size_t count) {
    if (!map->slices) map->slices = ARENA_ARRAY(&map->op.flow->arena, Slice, SLICES_MAX);
    for (size_t i = 0; i < count; i++) {
        Slice *slice = &map->slices[i];
        size_t start = input->len * i / count, end = input->len * (i + 1) / count;
        arena_reset(&slice->own);
        slice->input = batch_slice(&slice->own, input, start, end - start);
    }
    pool_run(map->pool, count, evaluate_slice, map);
    int64_t total_ns = 0;
    for (size_t i = 0; i < count; i++) total_ns += map->slices[i].cpu_ns;
    map->row_ns = total_ns / (int64_t)input->len;
    map->slice_count = count;
    map->next_slice = 0;
}

static size_t slices_for(const Map *map, size_t rows) {
    size_t most = MIN(MIN((size_t)pool_workers(map->pool), rows), (size_t)SLICES_MAX);
    return MIN((size_t)(map->row_ns * (int64_t)rows / SLICE_NS), most);
}

static OpStatus map_pull(Op *op, Batch *out, Error *err) {
    Map *map = (Map *)op;
    if (map->next_slice < map->slice_count)
        return emit(op, &map->slices[map->next_slice++], out, err);
    const Batch *input = next_input(map);
    if (!input) return OP_DRAINED;
    const MapPlan *plan = &op->node->map;
    if (!map->twins && input->len >= TIMED_ROWS)
        map->twins = twins_of((ExprList[]){plan->filters, plan->outputs}, 2, &op->flow->arena);
    size_t count = slices_for(map, input->len);
    if (count > 1) {
        evaluate_slices(map, input, count);
        return emit(op, &map->slices[map->next_slice++], out, err);
    }
    bool is_timed = map->pool && input->len >= TIMED_ROWS;
    int64_t start = is_timed ? clock_monotonic_ns() : 0;
    Slice whole = {.input = *input};
    evaluate(op, &whole, &op->scratch);
    if (is_timed) map->row_ns = (clock_monotonic_ns() - start) / (int64_t)input->len;
    return emit(op, &whole, out, err);
}

static void map_close(Op *op) {
    Map *map = (Map *)op;
    for (size_t i = 0; map->slices && i < SLICES_MAX; i++) arena_release(&map->slices[i].own);
}

const OpClass map_class = {
    .size = sizeof(Map), .open = map_open, .push = map_push, .pull = map_pull, .close = map_close};
