/* planner/plan_builder.c: collects physical nodes, sharing equal ones and fusing maps. */
#include "planner/event_time.h"
#include "planner/lower.h"

static bool is_volatile(const PlanNode *node) {
    if (node->kind == PLAN_MAP)
        return exprs_are_volatile(node->map.filters) || exprs_are_volatile(node->map.outputs);
    if (node->kind == PLAN_TOPK)
        return (node->topk.limit && expr_is_volatile(node->topk.limit)) ||
               (node->topk.offset && expr_is_volatile(node->topk.offset));
    return node->kind == PLAN_EXPAND && exprs_are_volatile(node->expand.calls);
}

/* Whether the node retracts nothing when its inputs do not. */
static bool keeps_append_only(const PlanNode *node) {
    switch (node->kind) {
    case PLAN_SCAN: return node->append_only;
    case PLAN_JOIN: return node->join.kind == JOIN_INNER || node->join.kind == JOIN_SEMI;
    case PLAN_THRESHOLD: return node->threshold.join.kind == JOIN_SEMI;
    case PLAN_CLOCK: return !node->clock.greater && !node->clock.flags && !node->clock.slack_ms;
    case PLAN_AGGREGATE:
        /* A group shows its least spelling, which a new row can change. */
        for (size_t i = 0; i < node->aggregate.group.len; i++)
            if (!node->aggregate.group.items[i].exact &&
                !type_has_one_spelling(node->types.items[i]))
                return false;
        return !node->aggregate.calls.len;
    case PLAN_SESSIONS:
    case PLAN_ASOF:
    case PLAN_TOPK:
    case PLAN_RECURSIVE:
    case PLAN_MUTUAL:
    case PLAN_WINDOW: return false;
    default: return true;
    }
}

static bool is_append_only(const Lowering *lowering, const PlanNode *node) {
    if (!lowering->opt->input->maintained) return true;
    if (node->kind == PLAN_LOOKUP) return node_at(lowering, node->inputs.items[0])->append_only;
    for (size_t i = 0; i < node->inputs.len; i++)
        if (!node_at(lowering, node->inputs.items[i])->append_only) return false;
    return keeps_append_only(node);
}

static Bytes saved_form(Lowering *lowering, BuiltNode *built) {
    if (!built->saved.len) {
        Buf out = {.arena = lowering->arena};
        plan_save_node(&built->node, &out);
        built->saved = buf_bytes(&out);
    }
    return built->saved;
}

static IntList *possible_twins(Lowering *lowering, const PlanNode *node) {
    if (node->kind == PLAN_SCAN) return &lowering->scans;
    if (!node->inputs.len || is_volatile(node)) return NULL;
    return &lowering->nodes.items[node->inputs.items[0]].consumers;
}

int add_node(Lowering *lowering, PlanNode node) {
    BuiltNode built = {.node = node};
    built.node.append_only = is_append_only(lowering, &node);
    IntList *twins = lowering->opt->failed ? NULL : possible_twins(lowering, &node);
    for (size_t i = 0; twins && i < twins->len; i++) {
        BuiltNode *twin = &lowering->nodes.items[twins->items[i]];
        if (twin->node.kind != node.kind ||
            (node.kind == PLAN_SCAN && twin->node.scan.relation != node.scan.relation))
            continue;
        if (bytes_equal(saved_form(lowering, twin), saved_form(lowering, &built)))
            return twins->items[i];
    }
    if (twins) list_push(lowering->arena, twins, (int)lowering->nodes.len);
    list_push(lowering->arena, &lowering->nodes, built);
    add_to_loop_bodies(lowering, (int)lowering->nodes.len - 1);
    return (int)lowering->nodes.len - 1;
}

static bool is_arranged(const PlanNode *node) {
    return node->kind == PLAN_SCAN && node->scan.arranged;
}

/* Gives each join its own arranged scans, which were shared only so that equal joins are found. */
const Plan *finish_plan(Lowering *lowering) {
    Plan *plan = ARENA_NEW(lowering->arena, Plan);
    int *positions = ARENA_ARRAY(lowering->arena, int, lowering->nodes.len);
    for (size_t i = 0; i < lowering->nodes.len; i++) {
        PlanNode node = *node_at(lowering, (int)i);
        if (is_arranged(&node)) continue;
        for (size_t n = 0; n < node.inputs.len; n++) {
            int *input = &node.inputs.items[n];
            if (is_arranged(node_at(lowering, *input))) {
                positions[*input] = (int)plan->nodes.len;
                list_push(lowering->arena, &plan->nodes, *node_at(lowering, *input));
            }
            *input = positions[*input];
        }
        for (size_t n = 0; plan_is_loop(&node) && n < node.loop.body.len; n++)
            node.loop.body.items[n] = positions[node.loop.body.items[n]];
        positions[i] = (int)plan->nodes.len;
        list_push(lowering->arena, &plan->nodes, node);
    }
    if (lowering->opt->input->maintained)
        plan_add_bands(plan, lowering->opt->input->env, lowering->arena);
    return plan;
}

Stream add_operator(Lowering *lowering, PlanNode node, IntList columns) {
    for (size_t i = 0; i < columns.len; i++)
        list_push(lowering->arena, &node.types, column_type(lowering->opt, columns.items[i]));
    return stream_of(lowering, add_node(lowering, node), columns);
}

Stream stream_of(Lowering *lowering, int node, IntList columns) {
    Stream stream = {.node = node};
    for (size_t i = 0; i < columns.len; i++) {
        const Expr *value =
            expr_column(lowering->arena, column_type(lowering->opt, columns.items[i]), (int)i);
        column_map_put(lowering->arena, &stream.columns, columns.items[i], value);
    }
    return stream;
}

const Expr *stream_value(Lowering *lowering, const Stream *stream, int column) {
    const Expr *value = column_map_get(&stream->columns, column);
    assert(value || lowering->opt->failed);
    return value ? value : expr_bool(lowering->arena, false);
}

static Stream flush(Lowering *lowering, Stream stream) {
    Stream flushed =
        stream_of(lowering, stream_emit(lowering, stream, stream.columns.columns, NULL),
                  stream.columns.columns);
    flushed.ordered = stream.ordered;
    return flushed;
}

Stream stream_select(Lowering *lowering, const Stream *stream, IntList from, IntList to) {
    ColumnSet computed = {0};
    Stream selected = {stream->node, stream->filters, .ordered = stream->ordered};
    for (size_t i = 0; i < from.len; i++) {
        const Expr *value = stream_value(lowering, stream, from.items[i]);
        if (columns_has(computed, from.items[i])) {
            Stream flushed = flush(lowering, *stream);
            return stream_select(lowering, &flushed, from, to);
        }
        if (!expr_is_trivial(value)) columns_add(lowering->arena, &computed, from.items[i]);
        column_map_put(lowering->arena, &selected.columns, to.items[i], value);
    }
    return selected;
}

static bool reads_computed(const Stream *stream, const Expr *expr) {
    if (expr->kind == EXPR_COLUMN) {
        const Expr *value = column_map_get(&stream->columns, expr->index);
        return value && !expr_is_trivial(value);
    }
    for (size_t i = 0; i < expr->args.len; i++)
        if (reads_computed(stream, expr->args.items[i])) return true;
    return false;
}

/* The expressions over the node's positions. Flushes the stream first if they would repeat work. */
static ExprList over_positions(Lowering *lowering, Stream *stream, ExprList exprs) {
    for (size_t i = 0; i < exprs.len; i++)
        if (reads_computed(stream, exprs.items[i])) *stream = flush(lowering, *stream);
    ExprList result = {0};
    for (size_t i = 0; i < exprs.len; i++)
        list_push(lowering->arena, &result,
                  substitute(lowering->opt, exprs.items[i], &stream->columns));
    return result;
}

void stream_filter(Lowering *lowering, Stream *stream, ExprList conditions) {
    if (!conditions.len) return;
    /* A map's filters have no order, so a volatile one would see rows that it should not. */
    if (stream->filters.len &&
        (exprs_are_volatile(conditions) || exprs_are_volatile(stream->filters)))
        *stream = flush(lowering, *stream);
    ExprList more = over_positions(lowering, stream, conditions);
    stream->filters.cap = stream->filters.len;
    bool is_volatile = exprs_are_volatile(more);
    for (size_t i = 0; i < more.len; i++)
        if (is_volatile || !exprs_seen(stream->filters, more.items[i]))
            add_conjuncts(lowering->opt, &stream->filters, more.items[i]);
}

void stream_compute(Lowering *lowering, Stream *stream, IntList columns, ExprList values) {
    values = over_positions(lowering, stream, values);
    for (size_t i = 0; i < columns.len; i++)
        column_map_put(lowering->arena, &stream->columns, columns.items[i], values.items[i]);
}

static bool is_identity(const Lowering *lowering, int input, const MapPlan *map) {
    if (map->filters.len || map->repeat || map->outputs.len != node_at(lowering, input)->types.len)
        return false;
    for (size_t i = 0; i < map->outputs.len; i++)
        if (map->outputs.items[i]->kind != EXPR_COLUMN || map->outputs.items[i]->index != (int)i)
            return false;
    return true;
}

int stream_emit(Lowering *lowering, Stream stream, IntList columns, const Expr *repeat) {
    PlanNode node = {.kind = PLAN_MAP};
    stream = lower_clock(lowering, stream, columns);
    if (repeat)
        node.map.repeat =
            over_positions(lowering, &stream, exprs_one(lowering->opt, repeat)).items[0];
    IntList positions = {0};
    for (size_t i = 0; i < columns.len; i++) list_push(lowering->arena, &positions, (int)i);
    stream = stream_select(lowering, &stream, columns, positions);
    node.inputs = ints_one(lowering->arena, stream.node);
    node.map.filters = stream.filters;
    node.map.outputs = stream.columns.values;
    if (is_identity(lowering, stream.node, &node.map)) return stream.node;
    for (size_t i = 0; i < columns.len; i++)
        list_push(lowering->arena, &node.types, column_type(lowering->opt, columns.items[i]));
    return add_node(lowering, node);
}

Stream stream_settle(Lowering *lowering, Stream stream) {
    bool settled = !stream.filters.len;
    for (size_t i = 0; i < stream.columns.values.len; i++)
        settled &= stream.columns.values.items[i]->kind == EXPR_COLUMN;
    return settled ? stream : flush(lowering, stream);
}
