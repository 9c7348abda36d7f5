#include "dataflow/reducer.h"

#include "dataflow/held.h"
#include "dataflow/time/expire.h"

/* No live value is better than `value`. Unless `unsure`, it is itself live, or empty for none. So
 * finding the next best starts there, past everything retracted earlier. */
typedef struct Best {
    Held value;
    bool unsure;
} Best;

static void keep_column(Reducer *reducer, int column) {
    Arena *arena = &reducer->op->flow->arena;
    list_push(arena, &reducer->columns, column);
    list_push(arena, &reducer->layout.types, op_input(reducer->op, 0)->types.items[column]);
}

static void keep_sorted(Reducer *reducer, SortKeyList *list, SortKey key) {
    size_t at = 0;
    while (at < reducer->columns.len && reducer->columns.items[at] != key.column) at++;
    if (at == reducer->columns.len) keep_column(reducer, key.column);
    key.column = (int)at;
    list_push(&reducer->op->flow->arena, list, key);
}

/* The group is only needed to find stored values. */
static void make_layout(Reducer *reducer) {
    const AggregateCall *call = reducer->call;
    const SortKeyList *group = &reducer->op->node->aggregate.group;
    Layout *layout = &reducer->layout;
    for (size_t a = 0; a < call->args.len; a++) keep_column(reducer, call->args.items[a]);
    for (size_t k = 0; call->func->fold && k < call->order.len; k++)
        keep_sorted(reducer, &layout->order, call->order.items[k]);
    for (size_t a = 0; (call->distinct || call->func->extreme) && a < call->args.len; a++)
        keep_sorted(
            reducer, &layout->order,
            (SortKey){call->args.items[a], .descending = call->func->extreme == EXTREME_MAX});
    for (size_t k = 0; reducer->values && k < group->len; k++)
        keep_sorted(reducer, &layout->key, group->items[k]);
}

size_t reducer_open(Reducer *reducer, Op *op, size_t call, size_t offset, uint32_t slot) {
    const AggregatePlan *plan = &op->node->aggregate;
    *reducer = (Reducer){op, &plan->calls.items[call],
                         op->node->types.items[plan->group.len + call], offset};
    const Func *func = reducer->call->func;
    if (func->accumulator) return func->accumulator->size;
    reducer->incoming = op_builder(op);
    if (func->fold || (op->repeats && !op_input(op, 0)->append_only))
        reducer->values = op_spine(op, slot);
    make_layout(reducer);
    if (reducer->values) op_expire(op, 0, plan->group, reducer->values, NULL);
    return func->fold ? 0 : sizeof(Best);
}

void reducer_close(Reducer *reducer) {
    builder_release(&reducer->incoming);
    cursor_close(&reducer->cursor);
}

static const Type *input_types(const Reducer *reducer) {
    return op_input(reducer->op, 0)->types.items;
}

/* The batch's weights, with 0 for the rows that the call does not take. */
static int64_t *taken_weights(const Reducer *reducer, const Batch *batch) {
    const AggregateCall *call = reducer->call;
    size_t len = batch->len;
    int64_t *weights = arena_memdup(&reducer->op->scratch, batch->weights, len * sizeof *weights);
    for (size_t a = (size_t)call->func->direct_args; !call->func->takes_nulls && a < call->args.len;
         a++) {
        const bool *nulls = batch->columns[call->args.items[a]].nulls;
        for (size_t i = 0; i < len; i++) weights[i] = nulls[i] ? 0 : weights[i];
    }
    if (call->filter == NO_COLUMN) return weights;
    const Vec *filter = &batch->columns[call->filter];
    for (size_t i = 0; i < len; i++)
        weights[i] = filter->nulls[i] || !filter->values[i].i ? 0 : weights[i];
    return weights;
}

static void offer(Best *best, const Entry *entry) {
    Bytes value = entry_value(entry);
    int order = best->value.len ? bytes_compare(value, held_bytes(&best->value)) : -1;
    if (order < 0) held_set(&best->value, value);
    best->unsure |= order <= 0 && entry->weight < 0;
}

void reducer_add(Reducer *reducer, const Batch *batch, uint8_t *const *states) {
    const AggregateCall *call = reducer->call;
    Arena *arena = &reducer->op->scratch;
    int64_t *weights = taken_weights(reducer, batch);
    if (call->func->accumulator) {
        Batch args = batch_project(arena, batch, call->args.items, call->args.len);
        call->func->accumulator->add(states, reducer->offset, args.columns, weights, batch->len);
        return;
    }
    Batch kept = batch_project(arena, batch, reducer->columns.items, reducer->columns.len);
    kept.weights = weights;
    const Entry *entries = layout_encode(&reducer->layout, &kept, arena);
    for (size_t i = 0; i < batch->len; i++) {
        if (!weights[i]) continue;
        if (call->func->extreme) offer((Best *)(states[i] + reducer->offset), &entries[i]);
        if (reducer->values) builder_add(&reducer->incoming, &entries[i], weights[i]);
    }
}

void reducer_settle(Reducer *reducer) {
    op_add_built(reducer->op, reducer->values, &reducer->incoming);
}

static void find_best(Reducer *reducer, Bytes key, Best *best) {
    Entry from = entry_new(&reducer->op->scratch, key, held_bytes(&best->value), 0), found;
    cursor_find_from(&reducer->cursor, key, entry_bytes(&from));
    held_set(&best->value,
             cursor_next(&reducer->cursor, &found) ? entry_value(&found) : (Bytes){0});
    best->unsure = false;
}

static Vec extreme_results(Reducer *reducer, const Entry *groups, uint8_t *const *states,
                           size_t len) {
    Arena *arena = &reducer->op->scratch;
    Entry *entries = arena_alloc(arena, len * sizeof *entries);
    uint32_t *rows = arena_alloc(arena, len * sizeof *rows);
    size_t found = 0;
    for (uint32_t i = 0; i < len; i++) {
        Best *best = (Best *)(states[i] + reducer->offset);
        if (best->unsure) find_best(reducer, entry_key(&groups[i]), best);
        if (!best->value.len) continue;
        Bytes key = reducer->values ? entry_key(&groups[i]) : (Bytes){0};
        entries[found] = entry_new(arena, key, held_bytes(&best->value), 1);
        rows[found++] = i;
    }
    Batch values = layout_decode(&reducer->layout, entries, found, NULL, 1, arena);
    Vec out = vec_repeat(arena, reducer->result, NULL, len);
    for (size_t i = 0; i < found; i++) {
        out.values[rows[i]] = values.columns[0].values[i];
        out.nulls[rows[i]] = false;
    }
    return out;
}

/* The arguments of the group's rows, in order. */
static bool fold_input(Reducer *reducer, Bytes key, Arena *arena, Batch *out, Error *err) {
    const Cancel *cancel = reducer->op->flow->host.env->cancel;
    const Layout *layout = &reducer->layout;
    LIST(Entry) entries = {0};
    Bytes previous = {0};
    cursor_find(&reducer->cursor, key);
    for (Entry entry; cursor_next(&reducer->cursor, &entry);) {
        if (reducer->call->distinct) {
            Bytes value = bytes_of(entry.ptr, layout_order_len(layout, &entry));
            if (bytes_equal(value, previous)) continue;
            previous = value;
            entry.weight = 1;
        }
        if (entries.len % BATCH_ROWS == 0 && !cancel_check(cancel, err)) return false;
        list_push(arena, &entries, entry);
    }
    *out = layout_decode(layout, entries.items, entries.len, NULL, reducer->call->args.len, arena);
    return true;
}

static bool fold_result(Reducer *reducer, Bytes key, Call *call) {
    Arena arena = {0}, *kept = call->arena;
    Batch input = {0};
    bool ok = fold_input(reducer, key, &arena, &input, call->err);
    Call whole = {.env = call->env,
                  .arena = &arena,
                  .args = input.columns,
                  .arg_count = input.width,
                  .len = input.len,
                  .out = call->out,
                  .err = call->err};
    ok = ok && reducer->call->func->fold(&whole, input.weights, call->out.values);
    if (ok && !*call->out.nulls)
        *call->out.values = datum_copy(kept, reducer->result, *call->out.values);
    arena_release(&arena);
    return ok;
}

static Vec computed_results(Reducer *reducer, const Entry *groups, uint8_t *const *states,
                            size_t len, const Fault **faults) {
    const AggregateCall *plan = reducer->call;
    const Accumulator *accumulator = plan->func->accumulator;
    Arena *arena = &reducer->op->scratch;
    Error err;
    Vec out = vec_new(arena, reducer->result, len), *args = ARENA_ARRAY(arena, Vec, plan->args.len);
    for (size_t a = 0; a < plan->args.len; a++)
        args[a].type = input_types(reducer)[plan->args.items[a]];
    Call call = {.env = reducer->op->flow->host.env,
                 .arena = arena,
                 .args = args,
                 .arg_count = plan->args.len,
                 .len = 1,
                 .err = &err};
    for (size_t i = 0; i < len; i++) {
        call.out = (Vec){out.type, &out.values[i], &out.nulls[i]};
        if (accumulator ? accumulator->result(&call, states[i] + reducer->offset, &out.values[i])
                        : fold_result(reducer, entry_key(&groups[i]), &call))
            continue;
        out.nulls[i] = true;
        if (!faults[i]) faults[i] = fault_from_error(arena, &err);
    }
    return out;
}

Vec reducer_results(Reducer *reducer, const Entry *groups, uint8_t *const *states, size_t len,
                    const Fault **faults) {
    RunList *values = reducer->values ? spine_snapshot(reducer->values) : NULL;
    cursor_open(&reducer->cursor, values, NULL, &reducer->op->flow->damage);
    Vec out = reducer->call->func->extreme ? extreme_results(reducer, groups, states, len)
                                           : computed_results(reducer, groups, states, len, faults);
    run_list_release(values);
    return out;
}

void reducer_save(const Reducer *reducer, const uint8_t *state, Buf *out) {
    const Func *func = reducer->call->func;
    state += reducer->offset;
    if (func->accumulator) func->accumulator->save(state, out);
    if (func->extreme) buf_put_bytes(out, held_bytes(&((const Best *)state)->value));
}

void reducer_load(const Reducer *reducer, uint8_t *state, Reader *in) {
    const Func *func = reducer->call->func;
    state += reducer->offset;
    if (func->accumulator) func->accumulator->load(state, in);
    if (func->extreme) held_set(&((Best *)state)->value, reader_bytes(in));
}

void reducer_release(const Reducer *reducer, uint8_t *state) {
    const Func *func = reducer->call->func;
    state += reducer->offset;
    if (func->accumulator && func->accumulator->release) func->accumulator->release(state);
    if (func->extreme) held_clear(&((Best *)state)->value);
}
