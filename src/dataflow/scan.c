/* dataflow/scan.c: emits a relation's change, or for a one-off query a range of its keys. */
#include "arrangements/journal.h"
#include "dataflow/op.h"
#include "values/chunk.h"

typedef struct Scan {
    Op op;
    FlowInput input;
    size_t next_batch;
    Cursor cursor;
    /* The entries from `from` and below `below`; a NULL `ptr` leaves that end open. */
    Bytes from, below;
    size_t rows_wanted; /* Grows, so that a small LIMIT decodes little. */
    bool done;
} Scan;

static bool eval_bound(Op *op, const Expr *expr, SortKey key, Buf *bytes, bool *is_null,
                       Error *err) {
    Datum value;
    if (!expr_eval_one(expr, op->flow->host.env, &op->scratch, &value, is_null, err)) return false;
    if (!*is_null) key_put(bytes, expr->type, key, &value);
    return true;
}

/* Sets the end of the range that `bound` gives: the start if `is_start`, in the key's own order. A
 * missing bound still leaves out NULLs. */
static bool set_end(Scan *scan, Bytes prefix, SortKey key, ScanBound bound, bool is_start,
                    Error *err) {
    Arena *arena = &scan->op.flow->arena;
    Buf bytes = {.arena = arena};
    bool is_null = false;
    buf_add(&bytes, prefix);
    if (bound.value && !eval_bound(&scan->op, bound.value, key, &bytes, &is_null, err))
        return false;
    if (!bound.value) key_put(&bytes, type_of(TYPE_INT8), (SortKey){.nulls_first = is_start}, NULL);
    bool after = is_start != (bound.value && bound.inclusive);
    Bytes end = after ? bytes_after_prefix(arena, buf_bytes(&bytes)) : buf_bytes(&bytes);
    *(is_start ? &scan->from : &scan->below) = end;
    scan->done |= is_null;
    return true;
}

static bool set_range(Scan *scan, Error *err) {
    const ScanPlan *plan = &scan->op.node->scan;
    const SortKey *keys = scan->input.layout->key.items;
    Buf prefix = {.arena = &scan->op.flow->arena};
    for (size_t k = 0; k < plan->equal.len && !scan->done; k++)
        if (!eval_bound(&scan->op, plan->equal.items[k], keys[k], &prefix, &scan->done, err))
            return false;
    if (scan->done) return true;
    if (!plan->lower.value && !plan->upper.value) {
        scan->from = buf_bytes(&prefix);
        scan->below = bytes_after_prefix(prefix.arena, scan->from);
        return true;
    }
    SortKey key = keys[plan->equal.len];
    return set_end(scan, buf_bytes(&prefix), key, plan->lower, !key.descending, err) &&
           set_end(scan, buf_bytes(&prefix), key, plan->upper, key.descending, err);
}

static uint64_t entries_to_scan(const FlowContext *flow) {
    uint64_t entries = 0;
    for (size_t n = 0; n < flow->plan->nodes.len; n++) {
        const PlanNode *node = &flow->plan->nodes.items[n];
        if (node->kind != PLAN_SCAN || node->scan.arranged) continue;
        entries += run_list_totals(flow->host.input(flow->host.context, node->scan.relation).change)
                       .entries;
    }
    return entries;
}

static void count_read(const Scan *scan, size_t entries, size_t rows) {
    ScanGauge *gauge = scan->op.flow->gauge;
    if (!gauge) return;
    gauge->done += entries;
    gauge->rows += rows;
}

static bool scan_seal(Op *op, Error *err) {
    Scan *scan = (Scan *)op;
    const ScanPlan *plan = &op->node->scan;
    scan->input = op->flow->host.input(op->flow->host.context, plan->relation);
    ScanGauge *gauge = op->flow->gauge;
    if (gauge && !gauge->total) gauge->total = entries_to_scan(op->flow);
    scan->next_batch = 0;
    scan->rows_wanted = op->flow->host.maintained ? BATCH_ROWS : BATCH_ROWS / 16;
    scan->done = plan->arranged || (!scan->input.change && !scan->input.batches);
    if (scan->done || scan->input.batches) return true;
    if (!set_range(scan, err)) return false;
    if (scan->input.since) scan->from = tick_key(&op->scratch, scan->input.since);
    cursor_open(&scan->cursor, scan->input.change, NULL, &op->flow->damage);
    if (plan->backward)
        cursor_scan_back(&scan->cursor, scan->below);
    else if (plan->equal.len && plan->equal.len == scan->input.layout->key.len)
        cursor_find(&scan->cursor, scan->from);
    else
        cursor_scan(&scan->cursor, scan->from);
    return true;
}

static bool in_range(const Scan *scan, const Entry *entry) {
    if (scan->cursor.backward)
        return !scan->from.ptr || bytes_compare(entry_bytes(entry), scan->from) >= 0;
    return !scan->below.ptr || bytes_compare(entry_bytes(entry), scan->below) < 0;
}

static OpStatus read_rows(Scan *scan, const IntList *columns, Batch *out) {
    Entry entries[BATCH_ROWS];
    size_t len = 0;
    while (len < scan->rows_wanted && cursor_next(&scan->cursor, &entries[len]) &&
           in_range(scan, &entries[len]))
        len++;
    count_read(scan, len, len);
    scan->done = len < scan->rows_wanted;
    scan->rows_wanted = MIN(scan->rows_wanted * 4, (size_t)BATCH_ROWS);
    *out = layout_decode(scan->input.layout, entries, len, columns->items, columns->len,
                         &scan->op.scratch);
    return OP_BATCH;
}

static OpStatus scan_pull(Op *op, Batch *out, Error *err) {
    Scan *scan = (Scan *)op;
    const IntList *columns = &op->node->scan.columns;
    const BatchList *batches = scan->input.batches;
    Entry chunk;
    if (scan->done) return OP_DRAINED;
    if (batches) {
        if (scan->next_batch == batches->len) return OP_DRAINED;
        *out = batch_project(&op->scratch, &batches->items[scan->next_batch++], columns->items,
                             columns->len);
        return OP_BATCH;
    }
    if (!scan->input.layout->chunked) return read_rows(scan, columns, out);
    if (!cursor_next(&scan->cursor, &chunk)) return OP_DRAINED;
    *out = chunk_decode(entry_value(&chunk), scan->input.layout->types.items, columns->items,
                        columns->len, &op->scratch);
    count_read(scan, 1, out->len);
    for (size_t i = 0; chunk.weight < 0 && i < out->len; i++) out->weights[i] = -out->weights[i];
    return OP_BATCH;
}

static void scan_close(Op *op) { cursor_close(&((Scan *)op)->cursor); }

const OpClass scan_class = {
    .size = sizeof(Scan), .seal = scan_seal, .pull = scan_pull, .close = scan_close};
