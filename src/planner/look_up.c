/* planner/look_up.c: in a one-off query, turns `key IN (…)` and `key = ANY (array)` over a scan
 * into a join from the distinct values, which looks each one up instead of reading every row. */
#include "planner/optimizer.h"

static bool is_whole_key(Optimizer *opt, const Rel *scan, int column) {
    ObjectList candidates = arrangements_of(opt, scan->object);
    for (size_t i = 0; i < candidates.len; i++) {
        SortKeyList key = candidates.items[i]->layout.key;
        if (key.len == 1 && scan->defines.items[key.items[0].column] == column) return true;
    }
    return false;
}

static bool is_fixed(const Expr *value) {
    return !expr_has_columns(value) && !expr_can_fail(value) && !expr_is_volatile(value);
}

/* Whether `expr` is `key = something`, for a key of the scan. */
static bool tests_key(Optimizer *opt, Rel *scan, const Expr *expr, Comparison *test) {
    return as_comparison_on(expr, offered(opt, scan), test) && test->op == COMPARE_EQ &&
           test->left->kind == EXPR_COLUMN && is_whole_key(opt, scan, test->left->index);
}

static Rel *listed_values(Optimizer *opt, Rel *scan, ExprList arms, int *key) {
    Rel *values = rel_new(opt->space, REL_VALUES, NULL, NULL);
    for (size_t i = 0; i < arms.len; i++) {
        Comparison test;
        if (!tests_key(opt, scan, arms.items[i], &test) || !is_fixed(test.right)) return NULL;
        if (i &&
            (test.left->index != *key || test.right->type.id != values->exprs.items[0]->type.id))
            return NULL;
        *key = test.left->index;
        list_push(opt->arena, &values->exprs, test.right);
    }
    values->rows = arms.len;
    Type type = type_of(values->exprs.items[0]->type.id);
    values->defines = ints_one(opt->arena, rel_new_column(opt->space, type, "value"));
    return values;
}

static Rel *array_values(Optimizer *opt, Rel *scan, const Expr *any, int *key) {
    const Expr *array = any->args.items[1];
    Type type = type_of(type_info(array->type.id)->element);
    const Expr *sample[] = {any->args.items[0], expr_const(opt->arena, type, NULL)};
    Comparison test;
    if (!is_fixed(array) ||
        !tests_key(opt, scan, expr_call(opt->arena, any->func, any->type, sample, 2), &test))
        return NULL;
    *key = test.left->index;
    Rel *unit = make_empty(opt, (IntList){0});
    unit->rows = 1;
    Rel *values = rel_new(opt->space, REL_EXPAND, unit, NULL);
    const Func *unnest_array = func_find("unnest", (TypeId[]){TYPE_ANYARRAY}, 1);
    values->exprs = exprs_one(opt, expr_call(opt->arena, unnest_array, type, &array, 1));
    values->defines = ints_one(opt->arena, rel_new_column(opt->space, type, "value"));
    return values;
}

static Rel *look_up_filter(Optimizer *opt, Rel *filter) {
    Rel *scan = filter->inputs.items[0], *values = NULL;
    ExprList rest = {0};
    int key = NO_COLUMN;
    for (size_t i = 0; i < filter->exprs.len; i++) {
        const Expr *condition = filter->exprs.items[i];
        Comparison test;
        if (tests_key(opt, scan, condition, &test)) return filter;
        Rel *found = NULL;
        if (!values && condition->kind == EXPR_OR)
            found = listed_values(opt, scan, condition->args, &key);
        if (!values && condition->kind == EXPR_ANY)
            found = array_values(opt, scan, condition, &key);
        if (found)
            values = found;
        else
            list_push(opt->arena, &rest, condition);
    }
    if (!values) return filter;
    Rel *distinct = make_distinct(opt, values, values->defines, false);
    Rel *join = make_join(opt, JOIN_INNER, distinct, scan, (ExprList){0});
    list_push(opt->arena, &join->keys, (JoinKey){values->defines.items[0], key});
    return make_filter(opt, join, rest);
}

Rel *look_up(Optimizer *opt, Rel *rel) {
    if (rel->kind == REL_FILTER && rel->inputs.items[0]->kind == REL_SCAN)
        return look_up_filter(opt, rel);
    return rel_map_inputs(opt, rel, look_up);
}
