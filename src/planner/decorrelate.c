/* planner/decorrelate.c: turns each REL_APPLY into joins, from the outside in. */
#include "planner/optimizer.h"

/* A subquery without correlation, and how its rows belong to the left ones. */
typedef struct Unnested {
    Rel *left, *right;
    JoinKeyList keys;
} Unnested;

static Unnested unnest_right(Optimizer *opt, Rel *left, Rel *right, const Expr *guard,
                             bool guarded) {
    const Facts *facts = facts_of(opt, right);
    Domain domain = {.columns = facts->outer, .outer = left};
    domain.guarded = (guard || guarded) && facts->can_fail;
    if (domain.guarded) domain.guard = guard;
    if (!domain.columns.len && !domain.guarded) return (Unnested){left, decorrelate(opt, right)};
    right = unnest(opt, right, &domain, false);
    IntList copies = columns_copy(opt, domain.columns);
    return (Unnested){domain.outer, make_renamed(opt, right, domain.columns, copies),
                      identity_keys(opt, domain.columns, copies)};
}

static Rel *join_back(Optimizer *opt, JoinKind kind, Unnested sides, ExprList conditions) {
    Rel *join = make_join(opt, kind, sides.left, sides.right, conditions);
    join->keys = sides.keys;
    join->lazy = true;
    return join;
}

/* Groups the join's right input by its keys, so that a left row matches at most one row. */
static Rel *group_right_side(Optimizer *opt, Rel *join) {
    Rel *groups = rel_new(opt->space, REL_AGGREGATE, join->inputs.items[1], NULL);
    JoinKeyList keys = {0};
    for (size_t i = 0; i < join->keys.len; i++) {
        JoinKey key = join->keys.items[i];
        list_push(opt->arena, &groups->aggregate.group,
                  (SortKey){.column = key.right, .exact = key.exact});
        key.right = column_copy(opt, key.right);
        list_push(opt->arena, &groups->defines, key.right);
        list_push(opt->arena, &keys, key);
    }
    join->keys = keys;
    join->inputs.items[1] = groups;
    return groups;
}

/* Extends `sides->left`, and returns what is then true of the rows that have a match. */
static const Expr *mark_matches(Optimizer *opt, Unnested *sides, ExprList conditions) {
    Rel *join = rel_copy(opt, equijoin(opt, join_back(opt, JOIN_SEMI, *sides, conditions)));
    group_right_side(opt, join);
    int found = add_computed(opt, &join->inputs.items[1], expr_bool(opt->arena, true), "found");
    join->join = JOIN_LEFT;
    sides->left = join;
    return make_not_null(opt, column_ref(opt, found));
}

static const Expr *only_if(Optimizer *opt, const Expr *guard, const Expr *value) {
    if (!guard || !expr_can_fail(value)) return value;
    const Expr *args[] = {guard, value, expr_const(opt->arena, value->type, NULL)};
    return expr_new(opt->arena, EXPR_CASE, value->type, args, COUNT_OF(args));
}

static bool is_connective(const Expr *expr) {
    return expr->kind == EXPR_AND || expr->kind == EXPR_OR || expr->kind == EXPR_NOT;
}

/* Computes the operands of ANY's test that are volatile or can fail on their own sides, once, and
 * only where the guard allows. */
static const Expr *compute_operands(Optimizer *opt, const Expr *test, const Expr *guard,
                                    Unnested *sides) {
    if (!expr_can_fail(test) && !expr_is_volatile(test)) return test;
    Comparison comparison;
    if (is_connective(test) || as_comparison(test, &comparison)) {
        Expr *copy = expr_copy(opt->arena, test);
        for (size_t i = 0; i < test->args.len; i++)
            copy->args.items[i] = compute_operands(opt, test->args.items[i], guard, sides);
        return copy;
    }
    if (!expr_reads(test, offered(opt, sides->right)))
        return column_ref(opt,
                          add_computed(opt, &sides->left, only_if(opt, guard, test), "operand"));
    if (!expr_reads(test, offered(opt, sides->left)))
        return column_ref(opt, add_computed(opt, &sides->right, test, "operand"));
    return only_if(opt, guard, test);
}

/* Collects, for each side, tests of which one holds whenever `test` is NULL. False if it cannot. */
static bool find_null_causes(Optimizer *opt, const Expr *test, const Unnested *sides,
                             ExprList causes[2]) {
    Comparison comparison;
    if (is_connective(test)) {
        for (size_t i = 0; i < test->args.len; i++)
            if (!find_null_causes(opt, test->args.items[i], sides, causes)) return false;
        return true;
    }
    if (!as_comparison(test, &comparison)) return false;
    for (size_t i = 0; i < 2; i++) {
        const Expr *operand = i ? comparison.right : comparison.left;
        bool on_right = expr_reads(operand, offered(opt, sides->right));
        if (on_right && expr_reads(operand, offered(opt, sides->left))) return false;
        ColumnSet not_null = facts_of(opt, on_right ? sides->right : sides->left)->not_null;
        if (operand->kind == EXPR_COLUMN && columns_has(not_null, operand->index)) continue;
        if (operand->kind == EXPR_CONST && !operand->is_null) continue;
        list_push(opt->arena, &causes[on_right], make_unary(opt, EXPR_IS_NULL, operand));
    }
    return true;
}

/* Join conditions that together match the pairs for which `test` is NULL. Where it is a single
 * comparison each reads one side only, so no pairs are ever formed. */
static size_t unknown_cases(Optimizer *opt, const Expr *test, const Unnested *sides,
                            ExprList cases[2]) {
    ExprList causes[2] = {0};
    const Expr *unknown = make_unary(opt, EXPR_IS_NULL, test);
    if (!find_null_causes(opt, test, sides, causes)) {
        cases[0] = exprs_one(opt, unknown);
        return 1;
    }
    size_t count = 0;
    bool single = !is_connective(test->kind == EXPR_NOT ? test->args.items[0] : test);
    for (size_t side = 0; side < 2; side++) {
        if (!causes[side].len) continue;
        cases[count] = exprs_one(opt, make_connective(opt, EXPR_OR, causes[side]));
        if (!single) list_push(opt->arena, &cases[count], unknown);
        count++;
    }
    return count;
}

static Rel *join_three_valued(Optimizer *opt, const Rel *apply, Unnested sides, const Expr *test) {
    ExprList cases[3] = {0}, marks = {0};
    add_conjuncts(opt, &cases[0], test);
    size_t count = 1 + unknown_cases(opt, test, &sides, cases + 1);
    RelShared *right = count > 1 ? make_shared(opt, sides.right) : NULL;
    for (size_t i = 0; i < count; i++) {
        if (right) sides.right = make_use(opt, right);
        if (apply->apply == APPLY_NOT_ANY)
            sides.left = join_back(opt, JOIN_ANTI, sides, cases[i]);
        else
            list_push(opt->arena, &marks, mark_matches(opt, &sides, cases[i]));
    }
    if (apply->apply == APPLY_NOT_ANY) return sides.left;
    const Expr *null = expr_const(opt->arena, type_of(TYPE_BOOL), NULL);
    for (size_t i = 1; i < count; i++)
        marks.items[i] = make_connective(opt, EXPR_AND,
                                         (ExprList){(const Expr *[]){marks.items[i], null}, 2, 2});
    return make_define(opt, sides.left, apply->defines.items[0],
                       make_connective(opt, EXPR_OR, marks));
}

/* A subquery that only compares its rows with the outer one needs no domain, whose join would form
 * every pair. NULL for any other. */
static Rel *join_by_threshold(Optimizer *opt, const Rel *apply, Rel *left) {
    Rel *filter = apply->inputs.items[1];
    if ((apply->apply != APPLY_SEMI && apply->apply != APPLY_ANTI) || filter->kind != REL_FILTER)
        return NULL;
    Rel *rows = filter->inputs.items[0];
    ExprList conditions = exprs_concat(opt, filter->exprs, apply->exprs);
    if (facts_of(opt, rows)->outer.len || facts_of(opt, rows)->can_fail ||
        exprs_can_fail(conditions) || exprs_are_volatile(conditions))
        return NULL;
    JoinKind kind = apply->apply == APPLY_SEMI ? JOIN_SEMI : JOIN_ANTI;
    if (!is_threshold(opt, with_join_keys(opt, make_join(opt, kind, left, rows, conditions))))
        return NULL;
    return make_join(opt, kind, left, decorrelate(opt, rows), conditions);
}

/* EXISTS and ANY, in all their forms. */
static Rel *unnest_test(Optimizer *opt, const Rel *apply, Rel *left, bool guarded) {
    Unnested sides = {left, apply->inputs.items[1]};
    const Expr *test = make_connective(opt, EXPR_AND, apply->exprs);
    test = compute_operands(opt, test, apply->guard, &sides);
    sides = unnest_right(opt, sides.left, sides.right, apply->guard, guarded);
    if (apply->apply == APPLY_ANY || apply->apply == APPLY_NOT_ANY)
        return join_three_valued(opt, apply, sides, test);
    ExprList conditions = {0};
    add_conjuncts(opt, &conditions, test);
    if (apply->apply != APPLY_EXISTS)
        return join_back(opt, apply->apply == APPLY_SEMI ? JOIN_SEMI : JOIN_ANTI, sides,
                         conditions);
    const Expr *found = mark_matches(opt, &sides, conditions);
    return make_define(opt, sides.left, apply->defines.items[0], found);
}

/* Takes one row of a scalar subquery, and counts them all to know if there were more. */
static Rel *join_first_row(Optimizer *opt, Unnested sides, int more) {
    RelShared *rows = make_shared(opt, sides.right);
    const Expr *one = expr_int(opt->arena, TYPE_INT8, 1);
    sides.right = make_use(opt, rows);
    Rel *counted = join_back(opt, JOIN_LEFT, sides, (ExprList){0});
    Rel *counts = group_right_side(opt, counted);
    int count = rel_new_column(opt->space, type_of(TYPE_INT8), "count");
    list_push(opt->arena, &counts->aggregate.calls, count_rows_call());
    list_push(opt->arena, &counts->defines, count);
    Rel *several = make_filter(
        opt, counts, exprs_one(opt, make_int8_operator(opt, ">", column_ref(opt, count), one)));
    counted->inputs.items[1] = several;

    Rel *first = rel_new(opt->space, REL_TOPK, make_use(opt, rows), NULL);
    first->topk = (TopKPlan){.group = counts->aggregate.group, .limit = one};
    Rel *joined = join_back(opt, JOIN_LEFT, (Unnested){counted, first, sides.keys}, (ExprList){0});
    return make_define(opt, joined, more, make_not_null(opt, column_ref(opt, count)));
}

static bool has_exactly_one_row(const Rel *rel) {
    while (rel->kind == REL_COMPUTE) rel = rel->inputs.items[0];
    return rel->kind == REL_VALUES ? rel->rows == 1 : rel->aggregate.scalar;
}

static bool is_named(const Func *func, const char *name) { return !strcmp(func->name, name); }

/* The same aggregate with no row for no input, and in `defaults` what turns the NULLs of a left
 * join into its results. NULL unless those are known. */
static Rel *without_empty_row(Optimizer *opt, const Rel *rel, ColumnMap *defaults) {
    Rel *copy = rel_copy(opt, rel);
    copy->aggregate.scalar = false;
    copy->defines = ints_concat(opt->arena, rel->defines, (IntList){0});
    for (size_t i = 0; i < rel->aggregate.calls.len; i++) {
        const Func *func = rel->aggregate.calls.items[i].func;
        if (func->extreme || is_named(func, "sum") || is_named(func, "avg")) continue;
        if (!is_named(func, "count")) return NULL;
        copy->defines.items[i] = column_copy(opt, rel->defines.items[i]);
        column_map_put(opt->arena, defaults, rel->defines.items[i],
                       make_coalesce(opt, column_ref(opt, copy->defines.items[i]),
                                     expr_int(opt->arena, TYPE_INT8, 0)));
    }
    return copy;
}

static Rel *compute_guarded(Optimizer *opt, Rel *input, const Rel *rel, const Expr *guard) {
    ExprList values = {0};
    for (size_t i = 0; i < rel->exprs.len; i++)
        list_push(opt->arena, &values, only_if(opt, guard, rel->exprs.items[i]));
    return make_compute(opt, input, rel->defines, values);
}

/* An inner lateral join. What works a row at a time is simply done after the join. */
static Rel *join_lateral(Optimizer *opt, Rel *left, Rel *right, const Expr *guard, bool guarded) {
    if (!can_descend(opt)) return left;
    bool correlated = facts_of(opt, right)->outer.len > 0;
    if (right->kind == REL_VALUES && right->rows == 1 &&
        (correlated || !exprs_are_volatile(right->exprs)))
        return compute_guarded(opt, left, right, guard);
    if (right->kind == REL_COMPUTE &&
        (correlated || (has_exactly_one_row(right) && !exprs_are_volatile(right->exprs))))
        return compute_guarded(opt, join_lateral(opt, left, right->inputs.items[0], guard, guarded),
                               right, guard);
    if ((right->kind == REL_FILTER || right->kind == REL_EXPAND) && correlated && !guard) {
        Rel *copy = rel_copy(opt, right);
        copy->inputs.items[0] = join_lateral(opt, left, right->inputs.items[0], NULL, guarded);
        return copy;
    }
    ColumnMap defaults = {0};
    Rel *sparse =
        right->aggregate.scalar && correlated ? without_empty_row(opt, right, &defaults) : NULL;
    Unnested sides = unnest_right(opt, left, sparse ? sparse : right, guard, guarded);
    /* Rows that the guard leaves out of the domain have no match, and must stay. */
    Rel *join = join_back(opt, sparse || guard ? JOIN_LEFT : JOIN_INNER, sides, (ExprList){0});
    return sparse ? make_compute(opt, join, defaults.columns, defaults.values) : join;
}

static Rel *unnest_scalar(Optimizer *opt, const Rel *apply, Rel *left, bool guarded) {
    Rel *right = apply->inputs.items[1], *joined;
    int more = apply->defines.items[0];
    if (has_exactly_one_row(right)) {
        joined = join_lateral(opt, left, right, apply->guard, guarded);
    } else {
        Unnested sides = unnest_right(opt, left, right, apply->guard, guarded);
        if (!at_most_one_row(opt, right)) return join_first_row(opt, sides, more);
        joined = join_back(opt, JOIN_LEFT, sides, (ExprList){0});
    }
    return make_define(opt, joined, more, expr_bool(opt->arena, false));
}

/* Makes the volatile nodes correlated on `row`. */
static Rel *vary_with(Optimizer *opt, Rel *rel, int row) {
    if (!can_descend(opt) || !facts_of(opt, rel)->is_volatile) return rel;
    Rel *copy = rel_copy(opt, rel);
    if (exprs_are_volatile(rel->exprs))
        copy->carried = ints_concat(opt->arena, rel->carried, ints_one(opt->arena, row));
    for (size_t i = 0; i < rel->inputs.len; i++)
        copy->inputs.items[i] = vary_with(opt, rel->inputs.items[i], row);
    return copy;
}

Rel *unnest_apply(Optimizer *opt, const Rel *apply, Rel *left, bool guarded) {
    if (!can_descend(opt)) return left;
    if (apply->per_row) {
        Rel *copy = rel_copy(opt, apply);
        copy->inputs.items[1] =
            vary_with(opt, apply->inputs.items[1], add_row_identity(opt, &left));
        apply = copy;
    }
    Rel *right = apply->inputs.items[1];
    if (apply->apply == APPLY_SCALAR) return unnest_scalar(opt, apply, left, guarded);
    if (apply->apply != APPLY_INNER && apply->apply != APPLY_LEFT)
        return join_by_threshold(opt, apply, left) ?: unnest_test(opt, apply, left, guarded);
    bool inner = apply->apply == APPLY_INNER || (!apply->exprs.len && has_exactly_one_row(right));
    if (inner && !apply->guard)
        return make_filter(opt, join_lateral(opt, left, right, NULL, guarded), apply->exprs);
    Unnested sides = unnest_right(opt, left, right, apply->guard, guarded);
    return join_back(opt, apply->apply == APPLY_INNER ? JOIN_INNER : JOIN_LEFT, sides,
                     apply->exprs);
}

Rel *decorrelate(Optimizer *opt, Rel *rel) {
    if (rel_is_loop(rel)) return unnest_loop(opt, rel, NULL);
    if (rel->kind != REL_APPLY) return rel_map_inputs(opt, rel, decorrelate);
    if (!can_descend(opt)) return rel;
    return unnest_apply(opt, rel, decorrelate(opt, rel->inputs.items[0]), false);
}
