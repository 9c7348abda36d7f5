/* dataflow/time/clock.c: compares a column with a bound that follows the clock.
 * Rows are kept in the column's order, and the bound has *passed* those that come first. A changed
 * row is tested against the new bound, and of the others only those between the old bound and the
 * new one are read. A row that the bound can never come back to is not kept. */
#include "dataflow/time/clock.h"

#include "dataflow/op.h"
#include "values/datetime.h"

enum { SLOT_ROWS, SLOT_TIME };

#define FURTHEST_WAKE_MS (INT64_C(1) << 44) /* Over 500 years. */

/* The bound at some time. An entry is passed if its bytes are below `edge`. */
typedef struct Bound {
    Datum value;
    Bytes edge; /* Empty if the bound is NULL. */
} Bound;

typedef struct Clock {
    Op op;
    const ClockPlan *plan;
    Layout layout;
    Spine *rows;
    KeyTable *time; /* Of the last step. */
    Builder builder;
    Cursor cursor;
    Buf awaited; /* The value that `wake_at` was found for. */

    /* For the step. */
    Arena arena;
    bool begun, sealed;
    Bound bound, lowest; /* `lowest` is what it will never be below. */
    const Batch *pending;
    RunList *before;
    Bytes crossed_up_to;
    bool is_rising;
} Clock;

bool clock_bound(const ClockPlan *plan, const Env *env, int64_t tick, Arena *arena, Datum *value,
                 bool *is_null, Error *err) {
    Env then = *env;
    then.tick = tick;
    then.style.now = then.statement_start = timestamp_from_unix_us(tick * US_PER_MS);
    then.style.has_now = true;
    return expr_eval_one(plan->bound, &then, arena, value, is_null, err);
}

static bool passes_equal(const ClockPlan *plan) { return plan->greater != plan->or_equal; }

static bool bound_at(Clock *clock, int64_t tick, Bound *out, Error *err) {
    Buf key = {.arena = &clock->arena};
    bool is_null;
    *out = (Bound){0};
    if (!clock_bound(clock->plan, clock->op.flow->host.env, tick, key.arena, &out->value, &is_null,
                     err))
        return false;
    if (is_null) return true;
    key_put(&key, clock->plan->bound->type, (SortKey){0}, &out->value);
    out->edge = buf_bytes(&key);
    if (passes_equal(clock->plan)) out->edge = bytes_after_prefix(key.arena, out->edge);
    return true;
}

static bool find_bounds(Clock *clock, int64_t tick, Error *err) {
    if (!bound_at(clock, tick, &clock->bound, err)) return false;
    clock->lowest = clock->bound;
    return !clock->plan->slack_ms ||
           bound_at(clock, tick - clock->plan->slack_ms, &clock->lowest, err);
}

/* A bound that fails counts, so that the step which reports it happens. */
static bool has_passed_at(Clock *clock, int64_t tick, Bytes value) {
    Bound bound;
    Error ignored;
    return !bound_at(clock, tick, &bound, &ignored) || bytes_compare(value, bound.edge) < 0;
}

/* The first tick after `now` and before `end` in which `value` is passed; else `end`. */
static int64_t find_passing(Clock *clock, Bytes value, int64_t now, int64_t end) {
    int64_t low = now, high = now + 1;
    while (high < end && !has_passed_at(clock, high, value)) {
        low = high;
        high = MIN(now + 4 * (high - now), end);
    }
    while (high - low > 1) {
        int64_t middle = low + (high - low) / 2;
        *(has_passed_at(clock, middle, value) ? &high : &low) = middle;
    }
    return high;
}

/* The column's key bytes in the first row from `edge` on; empty if there is none. */
static Bytes first_value(Clock *clock, Bytes edge) {
    Entry row;
    cursor_scan(&clock->cursor, edge);
    if (!cursor_next(&clock->cursor, &row)) return (Bytes){0};
    return bytes_of(row.ptr, layout_order_len(&clock->layout, &row));
}

static void set_alarm(Clock *clock, int64_t now) {
    Op *op = &clock->op;
    int64_t period = clock->plan->period_ms;
    int64_t end = period ? (now / period + 1) * period : now + FURTHEST_WAKE_MS;
    RunList *rows = spine_snapshot(clock->rows);
    cursor_open(&clock->cursor, rows, NULL, &op->flow->damage);
    Bytes next = first_value(clock, clock->bound.edge);
    if (!next.len)
        op->wake_at = period && first_value(clock, clock->lowest.edge).len ? end : NO_WAKE;
    else if (op->wake_at <= now || !bytes_equal(next, buf_bytes(&clock->awaited)))
        op->wake_at = find_passing(clock, next, now, end);
    clock->awaited.len = 0;
    if (next.len) buf_add(&clock->awaited, next);
    run_list_release(rows);
}

static bool clock_open(Op *op, Error *err) {
    Clock *clock = (Clock *)op;
    clock->plan = &op->node->clock;
    clock->layout.types = op_input(op, 0)->types;
    list_push(&op->flow->arena, &clock->layout.order, (SortKey){clock->plan->column});
    clock->rows = op_spine(op, SLOT_ROWS);
    clock->time = op_register(op, SLOT_TIME);
    clock->builder = op_builder(op);
    int64_t last = *register_value(clock->time);
    if (last && !find_bounds(clock, last, err)) return false;
    if (last) set_alarm(clock, last);
    return true;
}

static bool begin_step(Clock *clock, Error *err) {
    if (clock->begun) return true;
    clock->begun = true;
    arena_reset(&clock->arena);
    return find_bounds(clock, clock->op.flow->host.env->tick, err);
}

static void clock_push(Op *op, int input, const Batch *batch) { ((Clock *)op)->pending = batch; }

/* For each row, whether the bound has passed it. Unspecified for a NULL. */
static bool *find_passed(Clock *clock, const Batch *batch, const Bound *bound) {
    const Vec *column = &batch->columns[clock->plan->column];
    const Datum *values = column->values;
    bool *passed = ARENA_ARRAY(&clock->op.scratch, bool, batch->len);
    bool equal = passes_equal(clock->plan);
    if (type_info(column->type.id)->repr == REPR_INT) {
        for (size_t i = 0; i < batch->len; i++)
            passed[i] = values[i].i < bound->value.i || (equal && values[i].i == bound->value.i);
        return passed;
    }
    for (size_t i = 0; bound->edge.len && i < batch->len; i++)
        passed[i] =
            !column->nulls[i] && datum_compare(column->type, values[i], bound->value) < equal;
    return passed;
}

/* The rows that have a value, and whose `passed` is as wanted. */
static Batch select_rows(Clock *clock, const Batch *batch, const bool *passed, bool wanted) {
    const bool *nulls = batch->columns[clock->plan->column].nulls;
    uint32_t *rows = ARENA_ARRAY(&clock->op.scratch, uint32_t, batch->len);
    size_t len = 0;
    for (uint32_t i = 0; clock->bound.edge.len && i < batch->len; i++) {
        rows[len] = i;
        len += !nulls[i] && passed[i] == wanted;
    }
    return len == batch->len ? *batch : batch_gather(&clock->op.scratch, batch, rows, len);
}

static Batch with_flags(Clock *clock, Batch batch, const bool *passed) {
    Vec flags = vec_new(&clock->op.scratch, type_of(TYPE_BOOL), batch.len);
    for (size_t i = 0; i < batch.len; i++) {
        flags.nulls[i] = batch.columns[clock->plan->column].nulls[i] || !clock->bound.edge.len;
        flags.values[i].i = passed[i] != clock->plan->greater;
    }
    batch_add_columns(&clock->op.scratch, &batch, &(Batch){batch.len, 1, &flags});
    return batch;
}

static Batch test_changes(Clock *clock, const Batch *batch) {
    const bool *passed = find_passed(clock, batch, &clock->bound);
    const bool *settled =
        clock->plan->slack_ms ? find_passed(clock, batch, &clock->lowest) : passed;
    Batch kept = select_rows(clock, batch, settled, false);
    if (kept.len) builder_add_batch(&clock->builder, &clock->layout, &kept);
    return clock->plan->flags ? with_flags(clock, *batch, passed)
                              : select_rows(clock, batch, passed, !clock->plan->greater);
}

static bool clock_seal(Op *op, Error *err) {
    Clock *clock = (Clock *)op;
    if (!begin_step(clock, err)) return false;
    int64_t *time = register_value(clock->time);
    Bound old = clock->bound;
    if (*time && !bound_at(clock, *time, &old, err)) return false;
    *time = op->flow->host.env->tick;
    clock->is_rising = bytes_compare(clock->bound.edge, old.edge) > 0;
    clock->crossed_up_to = clock->is_rising ? clock->bound.edge : old.edge;
    clock->before = spine_snapshot(clock->rows);
    cursor_open(&clock->cursor, clock->before, NULL, &op->flow->damage);
    cursor_scan(&clock->cursor, clock->is_rising ? old.edge : clock->bound.edge);
    clock->sealed = true;
    return true;
}

/* With flags, a row goes with its old one and comes back with its new one. */
static bool take_crossed(Clock *clock, Batch *out) {
    Entry rows[BATCH_ROWS], row;
    bool passed[BATCH_ROWS];
    size_t len = 0;
    while (len + 1 < BATCH_ROWS && cursor_next(&clock->cursor, &row) &&
           bytes_compare(entry_bytes(&row), clock->crossed_up_to) < 0) {
        for (int is_new = 0; is_new < 2; is_new++) {
            passed[len] = is_new == clock->is_rising;
            rows[len] = row;
            rows[len].weight = is_new ? row.weight : -row.weight;
            len += clock->plan->flags || passed[len] != clock->plan->greater;
        }
    }
    if (!len) return false;
    *out =
        layout_decode(&clock->layout, rows, len, NULL, clock->layout.types.len, &clock->op.scratch);
    if (clock->plan->flags) *out = with_flags(clock, *out, passed);
    return true;
}

static void end_step(Clock *clock) {
    op_keep_built(&clock->op, clock->rows, &clock->builder);
    run_list_release(clock->before);
    clock->before = NULL;
    clock->begun = clock->sealed = false;
    if (clock->lowest.edge.len) spine_forget(clock->rows, &(Horizon){.bound = clock->lowest.edge});
    set_alarm(clock, clock->op.flow->host.env->tick);
}

static OpStatus clock_pull(Op *op, Batch *out, Error *err) {
    Clock *clock = (Clock *)op;
    if (clock->pending) {
        if (!begin_step(clock, err)) return OP_FAILED;
        *out = test_changes(clock, clock->pending);
        clock->pending = NULL;
        return OP_BATCH;
    }
    if (!clock->sealed) return OP_DRAINED;
    if (take_crossed(clock, out)) return OP_BATCH;
    end_step(clock);
    return OP_DRAINED;
}

static void clock_close(Op *op) {
    Clock *clock = (Clock *)op;
    run_list_release(clock->before);
    builder_release(&clock->builder);
    cursor_close(&clock->cursor);
    buf_free(&clock->awaited);
    arena_release(&clock->arena);
}

const OpClass clock_class = {sizeof(Clock), clock_open, clock_push,
                             clock_seal,    clock_pull, clock_close};
