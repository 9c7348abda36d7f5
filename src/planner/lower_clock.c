/* planner/lower_clock.c: takes the comparisons with the clock out of what would be one map, and
 * makes each a PLAN_CLOCK: a filter if the map requires it, else a column for the map to read. */
#include "planner/clock_test.h"
#include "planner/lower.h"

/* The map, over ids of its own, and the stream that has those. */
typedef struct Split {
    Lowering *lowering;
    Stream stream;
    ExprList filters, outputs; /* Yet to be applied. */
    IntList flags;
} Split;

typedef LIST(ClockTest) ClockTestList;

static ClockTest with_op(ClockTest test, Comparator op) {
    test.op = op;
    return test;
}

static bool lets_in(const ClockTest *test) {
    return test->op == COMPARE_LT || test->op == COMPARE_LE;
}

/* Gives the stream a column with the test's value. */
static ClockTest with_column(Split *split, ClockTest test) {
    Lowering *lowering = split->lowering;
    if (test.value->kind == EXPR_COLUMN) return test;
    int column = rel_new_column(lowering->opt->space, test.value->type, "compared");
    stream_compute(lowering, &split->stream, ints_one(lowering->arena, column),
                   exprs_one(lowering->opt, test.value));
    test.value = column_ref(lowering->opt, column);
    return test;
}

/* The operator stores what the map and the `later` expressions read. Returns the flag, if any. */
static const Expr *add_clock(Split *split, ClockTest test, ExprList later, bool flags) {
    Lowering *lowering = split->lowering;
    Optimizer *opt = lowering->opt;
    later = exprs_concat(opt, later, exprs_concat(opt, split->filters, split->outputs));
    list_push(opt->arena, &later, test.value);
    IntList columns = columns_union(opt->arena, exprs_columns(opt, later), split->flags);
    PlanNode node = {.kind = PLAN_CLOCK};
    node.inputs = ints_one(opt->arena, stream_emit(lowering, split->stream, columns, NULL));
    node.clock = (ClockPlan){.column = ints_find(columns, test.value->index),
                             .bound = test.bound,
                             .greater = !lets_in(&test),
                             .or_equal = test.op == COMPARE_LE || test.op == COMPARE_GE,
                             .flags = flags,
                             .slack_ms = test.slack_ms,
                             .period_ms = test.period_ms};
    int flag = flags ? rel_new_column(opt->space, type_of(TYPE_BOOL), "holds") : NO_COLUMN;
    if (flags) {
        split->flags = ints_concat(opt->arena, split->flags, ints_one(opt->arena, flag));
        columns = ints_concat(opt->arena, columns, ints_one(opt->arena, flag));
    }
    split->stream = add_operator(lowering, node, columns);
    return flags ? column_ref(opt, flag) : NULL;
}

/* False if the condition is not one that filters can apply. */
static bool take_tests(Optimizer *opt, const Expr *condition, ClockTestList *tests) {
    ClockTest test;
    bool negated = condition->kind == EXPR_NOT;
    if (!as_clock_test(opt, negated ? condition->args.items[0] : condition, &test)) return false;
    if (negated) test.op = comparator_negated(test.op);
    if (test.op == COMPARE_NE) return false;
    if (test.op == COMPARE_EQ) list_push(opt->arena, tests, with_op(test, COMPARE_LE));
    list_push(opt->arena, tests, test.op == COMPARE_EQ ? with_op(test, COMPARE_GE) : test);
    return true;
}

/* Other conditions come first, so that less is stored. One that can fail comes last, so that its
 * error expires with the row, unless it may be there to keep bad rows from a test. */
static void apply_plain_filters(Split *split, bool tests_can_fail) {
    Lowering *lowering = split->lowering;
    ExprList early = {0}, late = {0};
    for (size_t i = 0; i < split->filters.len; i++) {
        const Expr *filter = split->filters.items[i];
        bool waits = expr_reads_clock(filter) || (expr_can_fail(filter) && !tests_can_fail);
        list_push(lowering->arena, waits ? &late : &early, filter);
    }
    stream_filter(lowering, &split->stream, early);
    split->filters = late;
}

/* Rows enter first: most do so at once, and are then stored only by the test that they leave by. */
static void apply_tests(Split *split) {
    Optimizer *opt = split->lowering->opt;
    ClockTestList found = {0}, tests = {0};
    ExprList others = {0}, values = {0};
    for (size_t i = 0; i < split->filters.len; i++)
        if (!take_tests(opt, split->filters.items[i], &found))
            list_push(opt->arena, &others, split->filters.items[i]);
    for (int enters = 1; enters >= 0; enters--)
        for (size_t i = 0; i < found.len; i++)
            if (lets_in(&found.items[i]) == enters) list_push(opt->arena, &tests, found.items[i]);
    for (size_t i = 0; i < tests.len; i++) list_push(opt->arena, &values, tests.items[i].value);
    split->filters = others;
    apply_plain_filters(split, exprs_can_fail(values) || exprs_read_clock(others));
    for (size_t i = 0; i < tests.len; i++)
        add_clock(split, with_column(split, tests.items[i]),
                  (ExprList){values.items + i + 1, values.len - i - 1}, false);
}

/* What makes the parent's result not depend on argument `at`, going by its argument `other`. */
static const Expr *skip_condition(Optimizer *opt, const Expr *parent, size_t at, size_t other) {
    const Expr *arg = parent->args.items[other];
    if (other == at || expr_reads_clock(arg)) return NULL;
    if (parent->kind == EXPR_COALESCE) return other < at ? make_not_null(opt, arg) : NULL;
    if (parent->kind == EXPR_CASE) {
        if (other > at || other % 2) return NULL;
        if (other + 1 < at) return arg;
        return make_unary(opt, EXPR_NOT, make_coalesce(opt, arg, expr_bool(opt->arena, false)));
    }
    if (expr_can_fail(arg)) return NULL;
    if (parent->kind == EXPR_AND) return make_unary(opt, EXPR_NOT, arg);
    return parent->kind == EXPR_OR ? arg : NULL;
}

/* NULL where one of `skips` is true, so that an untaken arm raises no error. */
static const Expr *guarded(Optimizer *opt, const Expr *value, ExprList skips) {
    if (!skips.len || !expr_can_fail(value)) return value;
    ExprList args = {0};
    for (size_t i = 0; i < skips.len; i++) {
        list_push(opt->arena, &args, skips.items[i]);
        list_push(opt->arena, &args, expr_const(opt->arena, value->type, NULL));
    }
    list_push(opt->arena, &args, value);
    return expr_new(opt->arena, EXPR_CASE, value->type, args.items, args.len);
}

static const Expr *flag_of(Split *split, ClockTest test) {
    Optimizer *opt = split->lowering->opt;
    ExprList none = {0};
    if (test.op != COMPARE_EQ && test.op != COMPARE_NE) return add_clock(split, test, none, true);
    ExprList both = exprs_one(opt, add_clock(split, with_op(test, COMPARE_LE), none, true));
    const Expr *second = add_clock(split, with_op(test, COMPARE_GE), none, true);
    list_push(opt->arena, &both, second);
    const Expr *equal = make_connective(opt, EXPR_AND, both);
    return test.op == COMPARE_EQ ? equal : make_unary(opt, EXPR_NOT, equal);
}

static void refuse_clock(Optimizer *opt) {
    refuse_plan(opt, "cannot maintain this use of the current time",
                "Compare it with a value of the row, as in ts > now() - INTERVAL '5 minutes' or "
                "ts + ttl > now(). For anything else, call it in the query that reads the view.");
}

static const Expr *with_flags(Split *split, const Expr *expr, ExprList skips) {
    Optimizer *opt = split->lowering->opt;
    ClockTest test;
    if (!expr_reads_clock(expr) || !can_descend(opt)) return expr;
    if (as_clock_test(opt, expr, &test)) {
        test.value = guarded(opt, test.value, skips);
        return flag_of(split, with_column(split, test));
    }
    if (!expr->args.len) refuse_clock(opt);
    Expr *copy = expr_copy(opt->arena, expr);
    for (size_t at = 0; at < expr->args.len; at++) {
        if (!expr_reads_clock(expr->args.items[at])) continue;
        ExprList more = exprs_concat(opt, skips, (ExprList){0});
        for (size_t other = 0; other < expr->args.len; other++) {
            const Expr *skip = skip_condition(opt, expr, at, other);
            if (skip) list_push(opt->arena, &more, skip);
        }
        copy->args.items[at] = with_flags(split, expr->args.items[at], more);
    }
    return copy;
}

static void replace_with_flags(Split *split, ExprList *exprs) {
    for (size_t i = 0; i < exprs->len; i++)
        exprs->items[i] = with_flags(split, exprs->items[i], (ExprList){0});
}

static Split split_of(Lowering *lowering, int node, ExprList filters, ExprList outputs) {
    Optimizer *opt = lowering->opt;
    TypeList types = node_at(lowering, node)->types;
    IntList columns = {0};
    ColumnMap ids = {0};
    for (size_t i = 0; i < types.len; i++) {
        list_push(opt->arena, &columns, rel_new_column(opt->space, types.items[i], "input"));
        column_map_put(opt->arena, &ids, (int)i, column_ref(opt, columns.items[i]));
    }
    Split split = {lowering, stream_of(lowering, node, columns)};
    for (size_t i = 0; i < filters.len; i++)
        list_push(opt->arena, &split.filters, substitute(opt, filters.items[i], &ids));
    for (size_t i = 0; i < outputs.len; i++)
        list_push(opt->arena, &split.outputs, substitute(opt, outputs.items[i], &ids));
    return split;
}

Stream lower_clock(Lowering *lowering, Stream stream, IntList columns) {
    Optimizer *opt = lowering->opt;
    if (!opt->input->maintained || opt->failed) return stream;
    ExprList outputs = {0};
    columns = columns_of(opt->arena, columns);
    for (size_t i = 0; i < columns.len; i++)
        list_push(opt->arena, &outputs, stream_value(lowering, &stream, columns.items[i]));
    if (!exprs_read_clock(stream.filters) && !exprs_read_clock(outputs)) return stream;

    Split split = split_of(lowering, stream.node, stream.filters, outputs);
    apply_tests(&split);
    replace_with_flags(&split, &split.filters);
    stream_filter(lowering, &split.stream, split.filters);
    split.filters = (ExprList){0};
    replace_with_flags(&split, &split.outputs);
    stream_compute(lowering, &split.stream, columns, split.outputs);
    return split.stream;
}

static bool node_reads_clock(const PlanNode *node) {
    switch (node->kind) {
    case PLAN_VALUES: return exprs_read_clock(node->values.cells);
    case PLAN_EXPAND: return exprs_read_clock(node->expand.calls);
    case PLAN_LOOKUP: return expr_reads_clock(node->lookup.condition);
    case PLAN_TOPK:
        return expr_reads_clock(node->topk.limit) || expr_reads_clock(node->topk.offset);
    case PLAN_WINDOW:
        for (size_t i = 0; i < node->window.calls.len; i++) {
            const Frame *frame = &node->window.calls.items[i].frame;
            if (expr_reads_clock(frame->start.offset) || expr_reads_clock(frame->end.offset))
                return true;
        }
        return false;
    default: return false;
    }
}

void check_clock_uses(Lowering *lowering) {
    for (size_t id = 0; lowering->opt->input->maintained && id < lowering->nodes.len; id++) {
        const PlanNode *node = node_at(lowering, (int)id);
        if (node_reads_clock(node)) refuse_clock(lowering->opt);
        for (size_t i = 0; plan_is_loop(node) && i < node->loop.body.len; i++)
            if (node_at(lowering, node->loop.body.items[i])->kind == PLAN_CLOCK)
                refuse_plan(lowering->opt,
                            "cannot maintain a comparison with the current time inside a recursion",
                            "Filter the recursion's input, or its result.");
    }
}
