/* planner/push_down.c: moves each condition as near to the data as is sound.
 * A volatile condition never moves. One that can fail moves into a join's input only before
 * decorrelation: there PostgreSQL does the same, but it never would across a subquery's edge. */
#include "planner/clock_test.h"
#include "planner/optimizer.h"

/* The most nodes that a condition may have after a computed column is replaced in it. */
enum { MOST_INLINED_NODES = 32 };

static Rel *push(Optimizer *opt, Rel *rel, ExprList conditions);

static Rel *with_input(Optimizer *opt, const Rel *rel, Rel *input) {
    Rel *copy = rel_copy(opt, rel);
    copy->inputs.items[0] = input;
    return copy;
}

static void add_unique(Optimizer *opt, ExprList *list, const Expr *condition) {
    if (!exprs_seen(*list, condition)) add_conjuncts(opt, list, condition);
}

static Rel *push_filter(Optimizer *opt, Rel *rel, ExprList conditions) {
    ExprList moving = {0}, staying = {0};
    for (size_t i = 0; i < rel->exprs.len; i++) {
        const Expr *condition = rel->exprs.items[i];
        add_conjuncts(opt, expr_is_volatile(condition) ? &staying : &moving, condition);
    }
    Rel *input = push(opt, rel->inputs.items[0], exprs_concat(opt, moving, conditions));
    return make_filter(opt, input, staying);
}

/* Columns that the remaining conditions do not read are computed only for the rows that pass. */
static Rel *filter_within_compute(Optimizer *opt, const Rel *rel, Rel *input, ExprList staying) {
    ColumnSet read = exprs_columns(opt, staying);
    IntList columns[2] = {0};
    ExprList values[2] = {0};
    for (size_t i = 0; i < rel->defines.len; i++) {
        bool later = !columns_has(read, rel->defines.items[i]);
        list_push(opt->arena, &columns[later], rel->defines.items[i]);
        list_push(opt->arena, &values[later], rel->exprs.items[i]);
    }
    input = make_filter(opt, make_compute(opt, input, columns[0], values[0]), staying);
    return make_compute(opt, input, columns[1], values[1]);
}

static Rel *push_compute(Optimizer *opt, Rel *rel, ExprList conditions) {
    Rel *input = rel->inputs.items[0];
    const Rel *below = input->kind == REL_FILTER ? input->inputs.items[0] : input;
    ColumnMap values = {0};
    ColumnSet costly = {0};
    for (size_t i = 0; i < rel->defines.len && conditions.len; i++) {
        column_map_put(opt->arena, &values, rel->defines.items[i], rel->exprs.items[i]);
        if (!expr_is_trivial(rel->exprs.items[i]))
            columns_add(opt->arena, &costly, rel->defines.items[i]);
    }
    ExprList moving = {0}, staying = {0};
    for (size_t i = 0; i < conditions.len; i++) {
        const Expr *condition = conditions.items[i], *inlined = substitute(opt, condition, &values);
        int budget = MOST_INLINED_NODES;
        /* Just above the data, computing a value twice would gain nothing. But a view can only
         * follow the clock within a comparison. */
        bool gains = below->inputs.len || (opt->input->maintained && expr_reads_clock(inlined));
        bool moves = !expr_reads(condition, costly) ||
                     (gains && expr_fits(inlined, &budget) && !expr_is_volatile(inlined));
        add_conjuncts(opt, moves ? &moving : &staying, moves ? inlined : condition);
    }
    return filter_within_compute(opt, rel, push(opt, input, moving), staying);
}

/* True if the condition reads only the `grouped` ones of `columns`, and treats a group as one. */
static bool decides_groups(Optimizer *opt, const Expr *condition, ColumnSet columns,
                           ColumnSet grouped) {
    ColumnSet read = {0};
    add_expr_columns(opt, &read, condition);
    read = columns_common(opt->arena, read, columns);
    if (!columns_within(read, grouped)) return false;
    for (size_t i = 0; i < read.len; i++)
        if (!type_has_one_spelling(column_type(opt, read.items[i])))
            return compared_column(condition) != NO_COLUMN;
    return true;
}

static IntList key_columns(Optimizer *opt, SortKeyList keys) {
    IntList columns = {0};
    for (size_t i = 0; i < keys.len; i++) list_push(opt->arena, &columns, keys.items[i].column);
    return columns;
}

static Rel *push_aggregate(Optimizer *opt, Rel *rel, ExprList conditions) {
    IntList group = key_columns(opt, rel->aggregate.group);
    IntList copies = {rel->defines.items, group.len, group.len};
    ColumnMap originals = column_renaming(opt, copies, group);
    ColumnSet late = late_window_columns(opt, rel->inputs.items[0]);
    ExprList moving = {0}, staying = {0};
    for (size_t i = 0; i < conditions.len; i++) {
        const Expr *condition = conditions.items[i];
        if (!rel->aggregate.scalar &&
            decides_groups(opt, condition, offered(opt, rel), originals.columns) &&
            !expr_reads(substitute(opt, condition, &originals), late))
            list_push(opt->arena, &moving, substitute(opt, condition, &originals));
        else
            list_push(opt->arena, &staying, condition);
    }
    return make_filter(opt, with_input(opt, rel, push(opt, rel->inputs.items[0], moving)), staying);
}

static Rel *push_set(Optimizer *opt, Rel *rel, ExprList conditions) {
    ColumnSet columns = offered(opt, rel);
    ExprList moving = {0}, staying = {0};
    for (size_t i = 0; i < conditions.len; i++) {
        const Expr *condition = conditions.items[i];
        bool moves =
            rel->set == SET_UNION
                ? rel->all || decides_groups(opt, condition, columns, columns)
                : !expr_can_fail(condition) && decides_groups(opt, condition, columns, columns);
        list_push(opt->arena, moves ? &moving : &staying, condition);
    }
    Rel *copy = rel_copy(opt, rel);
    for (size_t i = 0; i < rel->inputs.len; i++) {
        ColumnMap originals = {0};
        if (moving.len) originals = column_renaming(opt, rel->defines, rel->branches.items[i]);
        ExprList renamed = {0};
        for (size_t c = 0; c < moving.len; c++)
            list_push(opt->arena, &renamed, substitute(opt, moving.items[c], &originals));
        copy->inputs.items[i] = push(opt, rel->inputs.items[i], renamed);
    }
    return make_filter(opt, copy, staying);
}

/* The top-k that `rank <= k` or `rank = k` stands for, if every call of the window is that ranking;
 * or NULL. What it leaves of the condition is added to `rest`. */
static Rel *ranking_as_topk(Optimizer *opt, const Rel *rel, const Expr *condition, Rel *input,
                            ExprList *rest) {
    if (rel->kind != REL_WINDOW) return NULL;
    const Func *func = rel->window.calls.items[0].func;
    bool with_ties = func->window == WINDOW_RANK;
    if (with_ties ? !rel->window.order.len : func->window != WINDOW_ROW_NUMBER) return NULL;
    for (size_t i = 0; i < rel->window.calls.len; i++)
        if (rel->window.calls.items[i].func != func) return NULL;
    Comparison test;
    if (!as_comparison_on(condition, columns_of(opt->arena, rel->defines), &test) ||
        test.left->kind != EXPR_COLUMN || test.right->kind != EXPR_CONST || test.right->is_null ||
        (test.op != COMPARE_LT && test.op != COMPARE_LE && test.op != COMPARE_EQ))
        return NULL;
    int64_t bound = MAX(test.right->value.i, 0);
    if (test.op == COMPARE_LT) bound = MAX(bound - 1, 0);
    if (test.op == COMPARE_EQ && bound > 1) {
        const Expr *args[] = {test.left, expr_int(opt->arena, TYPE_INT8, bound)};
        const Func *at_least = func_find(">=", (TypeId[]){TYPE_INT8, TYPE_INT8}, 2);
        list_push(opt->arena, rest, expr_call(opt->arena, at_least, type_of(TYPE_BOOL), args, 2));
    }
    Rel *topk = rel_new(opt->space, REL_TOPK, input, NULL);
    topk->topk = (TopKPlan){rel->window.partition, rel->window.order,
                            expr_int(opt->arena, TYPE_INT8, bound), NULL, with_ties};
    return topk;
}

/* Through a top-k or a window, whose partitions do not affect each other. */
static Rel *push_partitioned(Optimizer *opt, Rel *rel, ExprList conditions, SortKeyList partition) {
    ColumnSet grouped = columns_of(opt->arena, key_columns(opt, partition));
    ExprList moving = {0}, staying = {0};
    Rel *input = rel->inputs.items[0];
    for (size_t i = 0; i < conditions.len; i++) {
        const Expr *condition = conditions.items[i];
        Rel *topk = ranking_as_topk(opt, rel, condition, input, &staying);
        if (topk)
            input = topk;
        else if (!expr_can_fail(condition) &&
                 decides_groups(opt, condition, offered(opt, rel), grouped))
            list_push(opt->arena, &moving, condition);
        else
            list_push(opt->arena, &staying, condition);
    }
    return make_filter(opt, with_input(opt, rel, push(opt, input, moving)), staying);
}

static Rel *push_expand(Optimizer *opt, Rel *rel, ExprList conditions) {
    ColumnSet defined = columns_of(opt->arena, rel->defines);
    ExprList moving = {0}, staying = {0};
    for (size_t i = 0; i < conditions.len; i++)
        list_push(opt->arena, expr_reads(conditions.items[i], defined) ? &staying : &moving,
                  conditions.items[i]);
    return make_filter(opt, with_input(opt, rel, push(opt, rel->inputs.items[0], moving)), staying);
}

/* Where the conditions of a join, and those from above it, end up. */
typedef struct Placement {
    ColumnSet columns[2];
    ExprList side[2], on, above;
} Placement;

/* What (a1 AND b1) OR (a2 AND b2) says of one side alone: a1 OR a2. NULL if nothing. */
static const Expr *implied_for_side(Optimizer *opt, const Expr *condition, ColumnSet other) {
    if (condition->kind != EXPR_OR || opt->decorrelated) return NULL;
    ExprList arms = {0};
    for (size_t i = 0; i < condition->args.len; i++) {
        ExprList parts = {0}, own = {0};
        add_conjuncts(opt, &parts, condition->args.items[i]);
        for (size_t p = 0; p < parts.len; p++)
            if (!expr_reads(parts.items[p], other) && !expr_can_fail(parts.items[p]))
                list_push(opt->arena, &own, parts.items[p]);
        if (!own.len) return NULL;
        list_push(opt->arena, &arms, make_connective(opt, EXPR_AND, own));
    }
    return make_connective(opt, EXPR_OR, arms);
}

static void place(Optimizer *opt, Placement *placement, ExprList conditions, bool to_left,
                  bool to_right, ExprList *otherwise) {
    const bool allowed[2] = {to_left, to_right};
    for (size_t i = 0; i < conditions.len; i++) {
        const Expr *condition = conditions.items[i];
        bool movable =
            !expr_is_volatile(condition) && !(opt->decorrelated && expr_can_fail(condition));
        ExprList *target = otherwise;
        for (size_t side = 0; side < 2 && movable && target == otherwise; side++)
            if (allowed[side] && !expr_reads(condition, placement->columns[!side]))
                target = &placement->side[side];
        list_push(opt->arena, target, condition);
        for (size_t side = 0; side < 2 && movable && target == otherwise; side++) {
            const Expr *implied =
                allowed[side] ? implied_for_side(opt, condition, placement->columns[!side]) : NULL;
            if (implied) add_unique(opt, &placement->side[side], implied);
        }
    }
}

static void copy_bounds(Optimizer *opt, Placement *placement, int left, int right) {
    if (column_type(opt, left).id != column_type(opt, right).id) return;
    for (size_t i = 0; i < placement->side[0].len; i++) {
        const Expr *condition = placement->side[0].items[i];
        if (compared_column(condition) != left || expr_can_fail(condition)) continue;
        ColumnMap map =
            column_renaming(opt, ints_one(opt->arena, left), ints_one(opt->arena, right));
        add_unique(opt, &placement->side[1], substitute(opt, condition, &map));
    }
}

/* A bound on a left column holds for the right rows that it matches. */
static void bound_right_side(Optimizer *opt, const Rel *rel, Placement *placement) {
    for (size_t i = 0; i < rel->keys.len; i++)
        copy_bounds(opt, placement, rel->keys.items[i].left, rel->keys.items[i].right);
    for (size_t i = 0; i < placement->on.len; i++) {
        Comparison test;
        if (as_comparison_on(placement->on.items[i], placement->columns[1], &test) &&
            test.op == COMPARE_EQ && test.left->kind == EXPR_COLUMN &&
            test.right->kind == EXPR_COLUMN)
            copy_bounds(opt, placement, test.right->index, test.left->index);
    }
}

/* An outer join whose padded rows cannot pass the conditions above it need not make them. */
static Rel *without_rejected_padding(Optimizer *opt, const Rel *original, ExprList conditions) {
    Rel *rel = rel_copy(opt, original), *left = rel->inputs.items[0], *right = rel->inputs.items[1];
    if (rel->join != JOIN_LEFT && rel->join != JOIN_FULL) return rel;
    ColumnSet rejected = rejected_nulls(opt, conditions);
    bool pads_right = !columns_common(opt->arena, rejected, offered(opt, right)).len;
    bool pads_left =
        rel->join == JOIN_FULL && !columns_common(opt->arena, rejected, offered(opt, left)).len;
    if (pads_left && !pads_right) {
        if (rel->keys.len) return rel;
        rel->inputs.items[0] = right;
        rel->inputs.items[1] = left;
    }
    rel->join = pads_left && pads_right   ? JOIN_FULL
                : pads_left || pads_right ? JOIN_LEFT
                                          : JOIN_INNER;
    return rel;
}

/* An inner join's conditions also reject the NULLs of outer joins below it. */
static Rel *with_nulls_rejected(Optimizer *opt, Rel *rel, ExprList conditions) {
    if (rel->kind != REL_JOIN || (rel->join != JOIN_LEFT && rel->join != JOIN_FULL) ||
        !can_descend(opt))
        return rel;
    rel = without_rejected_padding(opt, rel, conditions);
    if (rel->join != JOIN_FULL)
        rel->inputs.items[0] = with_nulls_rejected(opt, rel->inputs.items[0], conditions);
    return rel;
}

static Rel *push_join(Optimizer *opt, const Rel *original, ExprList conditions) {
    Rel *rel = without_rejected_padding(opt, original, conditions), **inputs = rel->inputs.items;
    Placement placement = {.columns = {offered(opt, inputs[0]), offered(opt, inputs[1])}};
    bool inner = rel->join == JOIN_INNER, full = rel->join == JOIN_FULL;
    place(opt, &placement, rel->exprs, inner, !full, &placement.on);
    place(opt, &placement, conditions, !full, inner, inner ? &placement.on : &placement.above);
    if (!full && (!inner || opt->decorrelated)) bound_right_side(opt, rel, &placement);
    rel->exprs = placement.on;
    for (size_t side = 0; side < 2; side++) {
        if (inner) inputs[side] = with_nulls_rejected(opt, inputs[side], placement.on);
        inputs[side] = push(opt, inputs[side], placement.side[side]);
    }
    return make_filter(opt, rel, placement.above);
}

/* Leaving out a right row would make another the nearest, unless its whole key goes. */
static Rel *push_asof(Optimizer *opt, const Rel *original, ExprList conditions) {
    Rel *rel = without_rejected_padding(opt, original, conditions), **inputs = rel->inputs.items;
    Placement placement = {.columns = {offered(opt, inputs[0]), offered(opt, inputs[1])}};
    place(opt, &placement, conditions, true, false, &placement.above);
    bound_right_side(opt, rel, &placement);
    for (size_t side = 0; side < 2; side++)
        inputs[side] = push(opt, inputs[side], placement.side[side]);
    return make_filter(opt, rel, placement.above);
}

/* A condition on the clock goes on changing after the row has been joined, so it stays above. */
static Rel *push_lookup(Optimizer *opt, const Rel *rel, ExprList conditions) {
    ExprList moving = {0}, staying = {0};
    for (size_t i = 0; i < conditions.len; i++)
        list_push(opt->arena,
                  expr_volatility(conditions.items[i]) > FUNC_ZONED ? &staying : &moving,
                  conditions.items[i]);
    return make_filter(opt, push_join(opt, rel, moving), staying);
}

/* An EXISTS or ANY whose result must be true, or must be false, only has to select rows. */
static Rel *as_selection(Optimizer *opt, const Rel *rel, ExprList conditions) {
    if (rel->apply != APPLY_EXISTS && rel->apply != APPLY_ANY) return NULL;
    for (size_t i = 0; i < conditions.len; i++) {
        bool negated = conditions.items[i]->kind == EXPR_NOT;
        const Expr *test = negated ? conditions.items[i]->args.items[0] : conditions.items[i];
        if (test->kind != EXPR_COLUMN || test->index != rel->defines.items[0]) continue;
        Rel *selection = rel_copy(opt, rel);
        selection->defines = (IntList){0};
        selection->apply = !negated                  ? APPLY_SEMI
                           : rel->apply == APPLY_ANY ? APPLY_NOT_ANY
                                                     : APPLY_ANTI;
        return make_define(opt, selection, test->index, expr_bool(opt->arena, !negated));
    }
    return NULL;
}

static Rel *push_apply(Optimizer *opt, Rel *original, ExprList conditions) {
    Rel *selection = as_selection(opt, original, conditions);
    if (selection) return push(opt, selection, conditions);
    Rel *rel = rel_copy(opt, original), **inputs = rel->inputs.items;
    ColumnSet left = offered(opt, inputs[0]);
    Placement placement = {
        .columns = {left, columns_minus(opt->arena, offered(opt, original), left)}};
    place(opt, &placement, conditions, true, rel->apply == APPLY_INNER, &placement.above);
    for (size_t side = 0; side < 2; side++)
        inputs[side] = push(opt, inputs[side], placement.side[side]);
    return make_filter(opt, rel, placement.above);
}

/* A condition that cannot fail shows nothing of the rows that it sees. The use gets its own body.
 */
static Rel *push_shielded(Optimizer *opt, Rel *rel, ExprList conditions) {
    if (!rel->shared->is_shield || opt->decorrelated) return make_filter(opt, rel, conditions);
    ColumnMap originals = column_renaming(opt, rel->defines, rel->shared->columns);
    ExprList moving = {0}, staying = {0};
    for (size_t i = 0; i < conditions.len; i++) {
        const Expr *condition = conditions.items[i];
        ColumnSet read = {0};
        add_expr_columns(opt, &read, condition);
        if (!expr_can_fail(condition) && columns_within(read, originals.columns))
            list_push(opt->arena, &moving, substitute(opt, condition, &originals));
        else
            list_push(opt->arena, &staying, condition);
    }
    if (!moving.len) return make_filter(opt, rel, staying);
    Rel *use = rel_copy(opt, rel);
    use->shared = ARENA_NEW(opt->arena, RelShared);
    *use->shared =
        (RelShared){push(opt, rel->shared->rel, moving), rel->shared->columns, .is_shield = true};
    return make_filter(opt, use, staying);
}

static Rel *push(Optimizer *opt, Rel *rel, ExprList conditions) {
    if (!can_descend(opt)) return rel;
    for (size_t i = 0; i < conditions.len; i++)
        if (conditions.items[i]->kind == EXPR_CONST && !expr_is_bool(conditions.items[i], true))
            return make_empty(opt, offered(opt, rel));
    switch (rel->kind) {
    case REL_FILTER: return push_filter(opt, rel, conditions);
    case REL_COMPUTE: return push_compute(opt, rel, conditions);
    case REL_JOIN: return push_join(opt, rel, conditions);
    case REL_APPLY: return push_apply(opt, rel, conditions);
    case REL_AGGREGATE: return push_aggregate(opt, rel, conditions);
    case REL_SET: return push_set(opt, rel, conditions);
    case REL_TOPK: return push_partitioned(opt, rel, conditions, rel->topk.group);
    case REL_ASOF: return push_asof(opt, rel, conditions);
    case REL_LOOKUP: return push_lookup(opt, rel, conditions);
    case REL_SESSION:
    case REL_WINDOW: return push_partitioned(opt, rel, conditions, rel->window.partition);
    case REL_EXPAND: return push_expand(opt, rel, conditions);
    case REL_SHARED: return push_shielded(opt, rel, conditions);
    default: return make_filter(opt, rel_map_inputs(opt, rel, push_down), conditions);
    }
}

Rel *push_down(Optimizer *opt, Rel *rel) { return push(opt, rel, (ExprList){0}); }
