/* planner/lower_threshold.c: finds the joins that only test one side's rows against a bound from
 * the other, as `x > (SELECT avg(y) ...)` does, and lowers them to PLAN_THRESHOLD. */
#include "planner/lower.h"

/* Whether `condition` is one inequality between the sides. `test->left` is over the first. */
static bool as_inequality(Optimizer *opt, const Rel *join, ExprList condition, Comparison *test) {
    const Facts *left = facts_of(opt, join->inputs.items[0]);
    const Facts *right = facts_of(opt, join->inputs.items[1]);
    if (condition.len != 1 || left->loops.len || right->loops.len) return false;
    const Expr *expr = condition.items[0];
    bool negated = expr->kind == EXPR_NOT; /* As ALL is. */
    if (!as_comparison_on(negated ? expr->args.items[0] : expr, left->columns, test) ||
        test->op == COMPARE_EQ || test->op == COMPARE_NE)
        return false;
    if (negated) test->op = comparator_negated(test->op);
    return !expr_reads(test->left, right->columns) && expr_reads(test->right, right->columns);
}

bool is_threshold(Optimizer *opt, const Rel *join) {
    Comparison test;
    /* Once only, looking the keys up may be far cheaper than sorting both sides. */
    return (join->join == JOIN_SEMI || join->join == JOIN_ANTI) &&
           (opt->input->maintained || !join->keys.len) &&
           as_inequality(opt, join, join->exprs, &test) &&
           (join->join == JOIN_SEMI || !expr_can_fail(test.left));
}

static IntList key_columns(Optimizer *opt, JoinKeyList keys, bool right) {
    ColumnSet columns = {0};
    for (size_t i = 0; i < keys.len; i++)
        columns_add(opt->arena, &columns, right ? keys.items[i].right : keys.items[i].left);
    return columns;
}

static bool has_one_row_per_key(Optimizer *opt, const Rel *join, bool right) {
    bool nulls_match = false;
    for (size_t i = 0; i < join->keys.len; i++) nulls_match |= join->keys.items[i].nulls_match;
    UniqueKeyList unique = facts_of(opt, join->inputs.items[right])->keys;
    for (size_t i = 0; i < unique.len; i++)
        if (!(unique.items[i].weak && nulls_match) &&
            columns_within(unique.items[i].columns, key_columns(opt, join->keys, right)))
            return true;
    return false;
}

Rel *filter_as_threshold(Optimizer *opt, const Rel *filter, ColumnSet needed) {
    Rel *inner = filter->inputs.items[0];
    if (!opt->input->maintained || inner->kind != REL_JOIN || inner->join != JOIN_INNER)
        return NULL;
    for (int right = 0; right < 2; right++) {
        Rel *rows = inner->inputs.items[!right], *bounds = inner->inputs.items[right];
        FilteredScan read;
        bool is_shareable = inner->keys.len && as_filtered_scan(opt, bounds, &read);
        if (!columns_within(needed, offered(opt, rows)) || is_shareable ||
            !has_one_row_per_key(opt, inner, right) || has_one_row_per_key(opt, inner, !right))
            continue;
        Rel *semi = make_join(opt, JOIN_SEMI, rows, bounds, filter->exprs);
        semi->keys = right ? inner->keys : mirrored_keys(opt, inner->keys);
        if (is_threshold(opt, semi)) return semi;
    }
    return NULL;
}

static PlanNode pair_up(Lowering *lowering, Stream left, IntList left_columns, Stream right,
                        IntList right_columns) {
    PlanNode node = {0};
    list_push(lowering->arena, &node.inputs, stream_emit(lowering, left, left_columns, NULL));
    list_push(lowering->arena, &node.inputs, stream_emit(lowering, right, right_columns, NULL));
    return node;
}

static Stream rows_with_partners(Lowering *lowering, Stream rows, Stream partners,
                                 JoinKeyList keys) {
    IntList columns = rows.columns.columns, probes = key_columns(lowering->opt, keys, true);
    PlanNode node = pair_up(lowering, rows, columns, partners, probes);
    node.kind = PLAN_JOIN;
    node.join = (JoinPlan){JOIN_SEMI, key_positions(lowering, keys, columns, probes)};
    return add_operator(lowering, node, columns);
}

/* Gives `*rows` the column that holds `value`, which must not fail for a row without a partner. */
static int add_operand(Lowering *lowering, Stream *rows, Stream partners, JoinKeyList keys,
                       const Expr *value) {
    if (value->kind == EXPR_COLUMN) return value->index;
    if (expr_can_fail(value)) *rows = rows_with_partners(lowering, *rows, partners, keys);
    int column = rel_new_column(lowering->opt->space, value->type, "bound");
    stream_compute(lowering, rows, ints_one(lowering->arena, column),
                   exprs_one(lowering->opt, value));
    return column;
}

Stream lower_threshold(Lowering *lowering, const Rel *join, ColumnSet needed) {
    Optimizer *opt = lowering->opt;
    Comparison test;
    if (!as_inequality(opt, join, join->exprs, &test)) abort();
    Request request = {.needed = columns_union(opt->arena, needed, rel_uses(opt, join))};
    const Stream all_left = lower(lowering, join->inputs.items[0], request);
    const Stream all_right = lower(lowering, join->inputs.items[1], request);
    Stream left = all_left, right = all_right;
    int value = add_operand(lowering, &left, all_right, join->keys, test.left);
    int bound = add_operand(lowering, &right, all_left, mirrored_keys(opt, join->keys), test.right);

    ColumnSet columns = key_columns(opt, join->keys, false);
    ColumnSet bounds = key_columns(opt, join->keys, true);
    columns_add(opt->arena, &columns, value);
    columns_add(opt->arena, &bounds, bound);
    columns = columns_union(opt->arena, columns, needed);
    PlanNode node = pair_up(lowering, left, columns, right, bounds);
    node.kind = PLAN_THRESHOLD;
    node.threshold =
        (ThresholdPlan){.join = {join->join, key_positions(lowering, join->keys, columns, bounds)},
                        .left = ints_find(columns, value),
                        .right = ints_find(bounds, bound),
                        .greater = test.op == COMPARE_GT || test.op == COMPARE_GE,
                        .or_equal = test.op == COMPARE_LE || test.op == COMPARE_GE};
    return add_operator(lowering, node, columns);
}
