/* planner/bind/group.c: rewrites what a grouped query computes, from its input's columns to its
 * groups' keys, and reports columns that have no single value in a group. */
#include "planner/bind/bind.h"
#include "planner/columns.h"

typedef struct Regrouping {
    Grouping *grouping;
    IntList columns; /* What each key becomes. */
    bool check_only;
} Regrouping;

static int find_key(Binder *b, const Grouping *grouping, const Expr *expr) {
    for (size_t i = 0; i < grouping->keys.len; i++)
        if (bind_same(b, grouping->keys.items[i], expr)) return (int)i;
    return -1;
}

static void add_key_column(Binder *b, IntList *columns, const Expr *key) {
    int id = bind_column_for(b, key, NULL);
    bind_info(b, id)->is_aggregate = true;
    list_push(b->arena, columns, id);
}

static bool groups_by_primary_key(Binder *b, const Grouping *grouping, const Item *item) {
    const Object *table = item->object;
    if (!table || (table->kind != OBJECT_TABLE && table->kind != OBJECT_SOURCE)) return false;
    if (!table->unique || !table->layout.key.len) return false;
    for (size_t i = 0; i < table->layout.key.len; i++) {
        size_t column = (size_t)table->layout.key.items[i].column;
        if (column >= item->columns.len) return false;
        int key = find_key(b, grouping, bind_ref(b, item->columns.items[column].id));
        for (size_t s = 0; s < grouping->sets.len; s++)
            if (!columns_has(grouping->sets.items[s], key)) return false;
    }
    return true;
}

/* The primary key decides the column, so grouping by it too changes no group. */
static int add_dependent_key(Binder *b, Regrouping *regrouping, const Expr *column) {
    Grouping *grouping = regrouping->grouping;
    int key = (int)grouping->keys.len;
    list_push(b->arena, &grouping->keys, column);
    add_key_column(b, &regrouping->columns, column);
    for (size_t s = 0; s < grouping->sets.len; s++)
        grouping->sets.items[s] =
            columns_union(b->arena, grouping->sets.items[s], ints_one(b->arena, key));
    return key;
}

static void report_ungrouped(Walk *walk, const Expr *column, const Item *item) {
    Binder *b = walk->b;
    const Regrouping *regrouping = walk->context;
    const char *table = item->name ? item->name : "unnamed_subquery";
    const char *name = b->space.columns.items[column->index].name;
    if (walk->subquery_depth)
        bind_error(b, bind_offset_of(b, column), SQLSTATE_GROUPING_ERROR,
                   "subquery uses ungrouped column \"%s.%s\" from outer query", table, name);
    else
        bind_error(b, bind_offset_of(b, column), SQLSTATE_GROUPING_ERROR,
                   "column \"%s.%s\" must appear in the GROUP BY clause or be used in an aggregate "
                   "function",
                   table, name);
    if (regrouping->check_only)
        error_detail(b->err, "Direct arguments of an ordered-set aggregate must use only grouped "
                             "columns.");
}

static const Expr *regroup(Walk *walk, const Expr *expr) {
    Binder *b = walk->b;
    Regrouping *regrouping = walk->context;
    if (walk->subquery_depth && expr->kind != EXPR_COLUMN) return NULL;
    int key = find_key(b, regrouping->grouping, expr);
    /* A constant elsewhere in the query is not the key, though it looks the same. */
    if (key >= 0 && expr->kind == EXPR_CONST && regrouping->grouping->keys.items[key] != expr)
        return expr;
    if (key < 0) {
        if (expr->kind != EXPR_COLUMN || !bind_is_input_column(b, bind_info(b, expr->index)))
            return NULL;
        const Item *item = bind_info(b, expr->index)->item;
        if (item->is_join && bind_info(b, expr->index)->merged) {
            const Expr *merged = bind_walk_expr(walk, bind_info(b, expr->index)->merged);
            return regrouping->check_only ? expr : merged;
        }
        if (!groups_by_primary_key(b, regrouping->grouping, item)) {
            report_ungrouped(walk, expr, item);
            return expr;
        }
        key = add_dependent_key(b, regrouping, expr);
    }
    return regrouping->check_only ? expr : bind_ref(b, regrouping->columns.items[key]);
}

static void check_calls(Binder *b, Regrouping *regrouping) {
    regrouping->check_only = true;
    Walk walk = bind_walk(b, regroup, regrouping);
    for (size_t i = 0; i < b->level->aggregates.len; i++) {
        const BoundAggregate *call = &b->level->aggregates.items[i];
        for (int a = 0; call->func && a < call->func->direct_args; a++)
            bind_walk_expr(&walk, call->inputs.items[a]);
        for (size_t a = 0; !call->func && a < call->inputs.len; a++)
            if (find_key(b, regrouping->grouping, call->inputs.items[a]) < 0)
                bind_error(b, bind_offset_of(b, call->inputs.items[a]), SQLSTATE_GROUPING_ERROR,
                           "arguments to GROUPING must be grouping expressions of the associated "
                           "query level");
    }
    regrouping->check_only = false;
}

bool bind_grouped(Binder *b, Rel **rel, Grouping *grouping, Targets *targets, const Expr **having) {
    Level *level = b->level;
    Regrouping regrouping = {grouping};
    bind_attach(b, rel, grouping->keys);
    for (size_t i = 0; i < grouping->keys.len; i++)
        add_key_column(b, &regrouping.columns, grouping->keys.items[i]);
    check_calls(b, &regrouping);
    Walk walk = bind_walk(b, regroup, &regrouping);
    for (size_t i = 0; i < targets->outputs.len; i++)
        targets->outputs.items[i].expr = bind_walk_expr(&walk, targets->outputs.items[i].expr);
    for (size_t i = 0; i < level->windows.len; i++)
        bind_walk_expr(&walk, bind_ref(b, level->windows.items[i]->columns.items[0]));
    *having = bind_walk_expr(&walk, *having);
    if (b->failed) return false;
    *rel = bind_aggregation(b, *rel, grouping, regrouping.columns);
    level->order = (Ordering){0};
    return !b->failed;
}
