/* planner/lower.c: turns a reduced logical plan into operators, and column ids into positions. */
#include "planner/lower.h"

/* An operator's input: a node, and the id that each of its positions holds. */
typedef struct Operand {
    int node;
    IntList columns;
} Operand;

static Operand operand_of(Lowering *lowering, Stream stream) {
    return (Operand){stream_emit(lowering, stream, stream.columns.columns, NULL),
                     stream.columns.columns};
}

static Operand lower_operand(Lowering *lowering, Rel *rel, ColumnSet needed) {
    return operand_of(lowering, lower(lowering, rel, (Request){.needed = needed}));
}

static int position_of(Operand input, int column) {
    return column == NO_COLUMN ? NO_COLUMN : ints_find(input.columns, column);
}

static IntList positions_of(Lowering *lowering, Operand input, IntList columns) {
    IntList positions = {0};
    for (size_t i = 0; i < columns.len; i++)
        list_push(lowering->arena, &positions, position_of(input, columns.items[i]));
    return positions;
}

static SortKeyList keys_at(Lowering *lowering, Operand input, SortKeyList keys) {
    SortKeyList result = group_keys(lowering->opt, keys, (IntList){0}, false);
    for (size_t i = 0; i < keys.len; i++)
        result.items[i].column = position_of(input, keys.items[i].column);
    return result;
}

static ColumnSet with_key_columns(Lowering *lowering, ColumnSet set, SortKeyList keys) {
    ColumnSet more = {0};
    for (size_t i = 0; i < keys.len; i++) columns_add(lowering->arena, &more, keys.items[i].column);
    return columns_union(lowering->arena, set, more);
}

static Stream add_unary(Lowering *lowering, PlanNode node, Operand input, IntList columns) {
    node.inputs = ints_one(lowering->arena, input.node);
    return add_operator(lowering, node, columns);
}

static Stream lower_values(Lowering *lowering, const Rel *rel) {
    return add_operator(
        lowering, (PlanNode){.kind = PLAN_VALUES, .values = {rel->rows, rel->exprs}}, rel->defines);
}

static Stream lower_union(Lowering *lowering, const Rel *rel) {
    PlanNode node = {.kind = PLAN_UNION};
    for (size_t i = 0; i < rel->inputs.len; i++) {
        IntList branch = rel->branches.items[i];
        Stream input = lower(lowering, rel->inputs.items[i],
                             (Request){.needed = columns_of(lowering->arena, branch)});
        if (rel->inputs.len == 1) return stream_select(lowering, &input, branch, rel->defines);
        list_push(lowering->arena, &node.inputs, stream_emit(lowering, input, branch, NULL));
    }
    return add_operator(lowering, node, rel->defines);
}

/* Whether an operator may count on never seeing a retraction in any step. */
static bool only_grows(Lowering *lowering, const Rel *rel, Operand input) {
    return lowering->opt->input->maintained && node_at(lowering, input.node)->append_only &&
           !facts_of(lowering->opt, rel->inputs.items[0])->loops.len;
}

static bool keys_have_one_spelling(Lowering *lowering, SortKeyList keys) {
    for (size_t k = 0; k < keys.len; k++)
        if (!type_has_one_spelling(column_type(lowering->opt, keys.items[k].column))) return false;
    return true;
}

static Stream lower_aggregate(Lowering *lowering, const Rel *rel) {
    Operand input = lower_operand(lowering, rel->inputs.items[0], rel_uses(lowering->opt, rel));
    PlanNode node = {.kind = PLAN_AGGREGATE};
    node.aggregate.group = keys_at(lowering, input, rel->aggregate.group);
    node.aggregate.scalar = rel->aggregate.scalar;
    node.aggregate.keeps_keys = !rel->aggregate.calls.len && !rel->aggregate.scalar &&
                                only_grows(lowering, rel, input) &&
                                keys_have_one_spelling(lowering, rel->aggregate.group);
    for (size_t i = 0; i < rel->aggregate.calls.len; i++) {
        AggregateCall call = rel->aggregate.calls.items[i];
        call.args = positions_of(lowering, input, call.args);
        call.filter = position_of(input, call.filter);
        call.order = keys_at(lowering, input, call.order);
        list_push(lowering->arena, &node.aggregate.calls, call);
    }
    return add_unary(lowering, node, input, rel->defines);
}

static PlanNode topk_node(Lowering *lowering, const Rel *rel, Operand input) {
    TopKPlan topk = rel->topk;
    const Expr *limit = topk.limit;
    topk.group = keys_at(lowering, input, topk.group);
    topk.order = keys_at(lowering, input, topk.order);
    topk.keeps_leaders = only_grows(lowering, rel, input) && !topk.offset && !topk.with_ties &&
                         limit && limit->kind == EXPR_CONST && !limit->is_null &&
                         limit->value.i >= 1 && limit->value.i <= LEADERS_MAX;
    return (PlanNode){.kind = PLAN_TOPK, .topk = topk};
}

/* Whether the window only numbers the rows that a top-k below it has ranked in the same way. */
static bool numbers_topk(const Lowering *lowering, const Rel *rel) {
    const Rel *below = rel->inputs.items[0];
    return lowering->opt->input->maintained && below->kind == REL_TOPK &&
           rel->window.calls.len == 1 &&
           rel->window.calls.items->func->window == WINDOW_ROW_NUMBER &&
           sort_keys_equal(rel->window.partition, below->topk.group) &&
           sort_keys_equal(rel->window.order, below->topk.order);
}

static Stream add_window(Lowering *lowering, const Rel *rel, Operand input) {
    PlanNode node = {.kind = PLAN_WINDOW};
    node.window.partition = keys_at(lowering, input, rel->window.partition);
    node.window.order = keys_at(lowering, input, rel->window.order);
    for (size_t i = 0; i < rel->window.calls.len; i++) {
        WindowCall call = rel->window.calls.items[i];
        call.args = positions_of(lowering, input, call.args);
        call.filter = position_of(input, call.filter);
        list_push(lowering->arena, &node.window.calls, call);
    }
    return add_unary(lowering, node, input,
                     ints_concat(lowering->arena, input.columns, rel->defines));
}

static Stream lower_window(Lowering *lowering, const Rel *rel, ColumnSet needed) {
    Rel *below = rel->inputs.items[0];
    if (!numbers_topk(lowering, rel))
        return add_window(lowering, rel, lower_operand(lowering, below, needed));
    Operand input = lower_operand(lowering, below->inputs.items[0], needed);
    PlanNode node = topk_node(lowering, below, input);
    node.topk.is_numbered = node.topk.keeps_leaders;
    if (node.topk.is_numbered)
        return add_unary(lowering, node, input,
                         ints_concat(lowering->arena, input.columns, rel->defines));
    return add_window(lowering, rel,
                      operand_of(lowering, add_unary(lowering, node, input, input.columns)));
}

static Stream lower_expand(Lowering *lowering, const Rel *rel, ColumnSet needed) {
    Operand input = lower_operand(lowering, rel->inputs.items[0], needed);
    Stream columns = stream_of(lowering, input.node, input.columns);
    PlanNode node = {.kind = PLAN_EXPAND, .expand.ordinality = rel->ordinality};
    for (size_t i = 0; i < rel->exprs.len; i++)
        list_push(lowering->arena, &node.expand.calls,
                  substitute(lowering->opt, rel->exprs.items[i], &columns.columns));
    return add_unary(lowering, node, input,
                     ints_concat(lowering->arena, input.columns, rel->defines));
}

static Stream add_sort(Lowering *lowering, Stream stream, SortKeyList order) {
    Operand input = operand_of(lowering, stream);
    PlanNode node = {.kind = PLAN_SORT, .sort.order = keys_at(lowering, input, order)};
    stream = add_unary(lowering, node, input, input.columns);
    stream.ordered = true;
    return stream;
}

/* A query's last top-k emits its rows in order. If they arrive so, or any will do, it only has to
 * count them. */
static Stream lower_topk(Lowering *lowering, const Rel *rel, Request request) {
    TopKPlan topk = rel->topk;
    bool is_last =
        request.is_last && !topk.group.len && sort_keys_start_with(topk.order, request.order);
    const CompileInput *query = lowering->opt->input;
    bool takes_any = !query->maintained && !topk.group.len && !topk.order.len &&
                     !facts_of(lowering->opt, rel->inputs.items[0])->loops.len;
    bool may_count = (is_last || takes_any) && !topk.with_ties && !query->repeatable;
    Request below = {.needed = request.needed, .order = may_count ? topk.order : (SortKeyList){0}};
    Stream stream = lower(lowering, rel->inputs.items[0], below);
    Operand input = operand_of(lowering, stream);
    if (may_count && (stream.ordered || !topk.order.len)) {
        PlanNode node = {.kind = PLAN_LIMIT, .limit = {topk.limit, topk.offset}};
        stream = add_unary(lowering, node, input, input.columns);
        stream.ordered = is_last;
        return stream;
    }
    stream = add_unary(lowering, topk_node(lowering, rel, input), input, input.columns);
    return is_last && topk.order.len ? add_sort(lowering, stream, rel->topk.order) : stream;
}

/* Volatile values, such as a sequence's, are drawn in the order that the rows are wanted in. */
static Stream lower_compute(Lowering *lowering, const Rel *rel, Request request) {
    request.order = group_keys(lowering->opt, request.order, (IntList){0}, false);
    bool sorts = request.order.len && request.is_last && exprs_are_volatile(rel->exprs);
    for (size_t i = 0; i < request.order.len; i++) {
        int at = ints_find(rel->defines, request.order.items[i].column);
        if (at >= 0 && rel->exprs.items[at]->kind == EXPR_COLUMN)
            request.order.items[i].column = rel->exprs.items[at]->index;
        sorts &= columns_has(offered(lowering->opt, rel->inputs.items[0]),
                             request.order.items[i].column);
    }
    Stream stream = lower(lowering, rel->inputs.items[0], request);
    if (sorts && !stream.ordered) stream = add_sort(lowering, stream, request.order);
    stream_compute(lowering, &stream, rel->defines, rel->exprs);
    /* A stream computes only what is read from it, but a volatile call runs for its effect. */
    bool all_read = columns_within(columns_of(lowering->arena, rel->defines), request.needed);
    return all_read || !exprs_are_volatile(rel->exprs) ? stream : stream_settle(lowering, stream);
}

static Stream lower_filter(Lowering *lowering, const Rel *rel, Request request) {
    Stream stream = lower(lowering, rel->inputs.items[0], request);
    stream_filter(lowering, &stream, rel->exprs);
    return stream;
}

static Stream lower_repeat(Lowering *lowering, const Rel *rel, ColumnSet needed) {
    Stream stream = lower(lowering, rel->inputs.items[0], (Request){.needed = needed});
    IntList columns = stream.columns.columns;
    return stream_of(lowering, stream_emit(lowering, stream, columns, rel->exprs.items[0]),
                     columns);
}

static const Stream *lower_shared(Lowering *lowering, const RelShared *shared) {
    if (!lowering->shared[shared->slot]) {
        Request request = {.needed = columns_of(lowering->arena, shared->columns)};
        Stream stream = stream_settle(lowering, lower(lowering, shared->rel, request));
        lowering->shared[shared->slot] = arena_memdup(lowering->arena, &stream, sizeof stream);
    }
    return lowering->shared[shared->slot];
}

static Stream lower_node(Lowering *lowering, Rel *rel, Request request) {
    Optimizer *opt = lowering->opt;
    FilteredScan read;
    if (as_filtered_scan(opt, rel, &read)) return lower_scan(lowering, read, request);
    if (rel->kind == REL_FILTER) rel = filter_as_threshold(opt, rel, request.needed) ?: rel;
    if (rel->kind == REL_JOIN && rel->exprs.len)
        return lower_threshold(lowering, rel, request.needed);
    if (rel->kind == REL_JOIN) return lower_join(lowering, rel, request.needed);
    if (rel->kind == REL_LOOKUP) return lower_lookup(lowering, rel, request.needed);
    if (rel->kind == REL_SET) return lower_union(lowering, rel);
    request.needed = columns_union(opt->arena, request.needed, rel_uses(opt, rel));
    switch (rel->kind) {
    case REL_VALUES: return lower_values(lowering, rel);
    case REL_FILTER: return lower_filter(lowering, rel, request);
    case REL_COMPUTE: return lower_compute(lowering, rel, request);
    case REL_AGGREGATE: return lower_aggregate(lowering, rel);
    case REL_TOPK: return lower_topk(lowering, rel, request);
    case REL_EXPAND: return lower_expand(lowering, rel, request.needed);
    case REL_WINDOW: return lower_window(lowering, rel, request.needed);
    case REL_ASOF: return lower_asof(lowering, rel, request.needed);
    case REL_SESSIONS: return lower_sessions(lowering, rel);
    case REL_REPEAT: return lower_repeat(lowering, rel, request.needed);
    case REL_RECURSIVE: return lower_recursive(lowering, rel);
    case REL_MUTUAL: return lower_mutual(lowering, rel);
    case REL_VARIABLE: return lower_variable(lowering, rel);
    default:
        assert(rel->kind == REL_SHARED);
        return stream_select(lowering, lower_shared(lowering, rel->shared), rel->shared->columns,
                             rel->defines);
    }
}

/* The result has just the needed columns that `rel` offers. */
Stream lower(Lowering *lowering, Rel *rel, Request request) {
    Optimizer *opt = lowering->opt;
    request.needed = columns_common(opt->arena, request.needed, offered(opt, rel));
    if (!can_descend(opt)) return lower_values(lowering, make_empty(opt, request.needed));
    Stream stream = lower_node(lowering, rel, request);
    return stream_select(lowering, &stream, request.needed, request.needed);
}

const Plan *lower_plan(Optimizer *opt, Rel *root, SortKeyList order) {
    SharedList bodies = shared_bodies(opt, root);
    if (opt->failed) return NULL;
    Lowering lowering = {.opt = opt, .arena = opt->arena};
    lowering.shared = ARENA_ARRAY(opt->arena, const Stream *, bodies.len + 1);
    /* One that reads a variable has to wait for its loop. */
    for (size_t i = 0; i < bodies.len; i++)
        if (!facts_of(opt, bodies.items[i]->rel)->loops.len)
            lower_shared(&lowering, bodies.items[i]);
    IntList outputs = opt->input->outputs;
    ColumnSet needed = with_key_columns(&lowering, columns_of(opt->arena, outputs), order);
    Stream stream = lower(&lowering, root, (Request){needed, order, !opt->input->maintained});
    if (order.len && !stream.ordered) stream = add_sort(&lowering, stream, order);
    stream_emit(&lowering, stream, outputs, NULL);
    check_clock_uses(&lowering);
    return opt->failed ? NULL : finish_plan(&lowering);
}
