/* planner/bind/aggregate.c: calls of aggregates and of GROUPING().
 * A call belongs to the innermost level whose columns it reads, which may be an outer one. */
#include "planner/bind/bind.h"

bool bind_check_aggregate_syntax(Binder *b, const Ast *ast, const Func *func) {
    const AstCall *call = ast->call;
    const char *name = func->name;
    if (func->within_group && !call->within_group)
        return FAIL(b, ast->offset, WRONG_OBJECT_TYPE,
                    "WITHIN GROUP is required for ordered-set aggregate %s", name);
    if (!func->within_group && call->within_group)
        return FAIL(b, ast->offset, WRONG_OBJECT_TYPE,
                    "%s is not an ordered-set aggregate, so it cannot have WITHIN GROUP", name);
    if (func->within_group && call->over)
        return FAIL(b, ast->offset, FEATURE_NOT_SUPPORTED,
                    "OVER is not supported for ordered-set aggregate %s", name);
    if (func->within_group && ast->args.len != (size_t)func->direct_args)
        return FAIL(b, ast->offset, UNDEFINED_FUNCTION,
                    "ordered-set aggregate %s requires %d direct arguments, not %zu", name,
                    func->direct_args, ast->args.len);
    if (!func_arg_count(func) && !call->star)
        return FAIL(b, ast->offset, WRONG_OBJECT_TYPE,
                    "%s(*) must be used to call a parameterless aggregate function", name);
    return true;
}

const Expr *bind_aggregate_filter(Binder *b, const Ast *ast) {
    return bind_condition(b, ast->call->filter, (Clause){"FILTER"}, "FILTER");
}

const Expr *bind_filtered(Binder *b, const Expr *filter, const Expr *arg) {
    bool may_fail = expr_can_fail(arg) ||
                    bind_find_column(b, (ExprList){&arg, 1, 1}, bind_is_unattached_column);
    return filter && may_fail ? bind_only_if(b, filter, arg) : arg;
}

bool bind_check_no_sets(Binder *b, ExprList args, const char *caller) {
    const Expr *set = bind_find_column(b, args, bind_is_set_column);
    if (!set) return true;
    return FAIL_HINT(b, bind_offset_of(b, set), FEATURE_NOT_SUPPORTED,
                     "You might be able to move the set-returning function into a LATERAL FROM "
                     "item.",
                     "%s function calls cannot contain set-returning function calls", caller);
}

/* Adds `key` unless it repeats an input. */
static int find_input(Binder *b, ExprList *inputs, const Expr *key) {
    for (size_t i = 0; i < inputs->len; i++)
        if (bind_same(b, inputs->items[i], key)) return (int)i;
    list_push(b->arena, inputs, key);
    return (int)inputs->len - 1;
}

static bool bind_input_order(Binder *b, const Ast *ast, BoundAggregate *aggregate) {
    const AstCall *call = ast->call;
    ExprList *inputs = &aggregate->inputs;
    for (size_t i = 0; i < call->order.len; i++) {
        const AstSort *sort = &call->order.items[i];
        int at = aggregate->func->direct_args + (int)i;
        if (!call->within_group) {
            const Expr *key = bind_typed(b, bind_expr(b, sort->expr));
            if (!key) return false;
            at = find_input(b, inputs, key);
        }
        if (call->distinct && (size_t)at >= aggregate->arg_count)
            return FAIL(b, bind_start_of(sort->expr), INVALID_COLUMN_REFERENCE,
                        "in an aggregate with DISTINCT, ORDER BY expressions must appear in "
                        "argument list");
        if (!bind_check_comparable(b, inputs->items[at], true)) return false;
        list_push(b->arena, &aggregate->order, bind_sort_key(sort, at));
    }
    for (size_t i = 0; call->distinct && i < aggregate->arg_count; i++) {
        if (!bind_check_comparable(b, inputs->items[i], false)) return false;
        bind_add_keys(b, &aggregate->order, (SortKeyList){&(SortKey){(int)i}, 1, 1});
    }
    return true;
}

static bool is_read_from_level(const Binder *b, const ColumnInfo *info) {
    return bind_is_input_column(b, info) || bind_is_aggregate_column(b, info);
}

/* Makes the level that owns a call over `reads` the current one. */
static void enter_owner(Binder *b, ExprList reads) {
    Level *own = b->level;
    while (b->level && !bind_find_column(b, reads, is_read_from_level)) b->level = b->level->parent;
    if (!b->level) b->level = own;
}

static const Expr *adopt_pending(Walk *walk, const Expr *expr) {
    Pending *pending = expr->kind == EXPR_COLUMN ? bind_info(walk->b, expr->index)->pending : NULL;
    if (!pending || pending->attached || pending->level != walk->context) return NULL;
    pending->level->unattached--;
    pending->level = walk->b->level;
    pending->level->unattached++;
    return NULL;
}

static bool same_call(Binder *b, const BoundAggregate *x, const BoundAggregate *y) {
    if (x->func != y->func || x->distinct != y->distinct || x->inputs.len != y->inputs.len ||
        x->order.len != y->order.len || !x->filter != !y->filter)
        return false;
    for (size_t i = 0; i < x->inputs.len; i++)
        if (!bind_same(b, x->inputs.items[i], y->inputs.items[i])) return false;
    for (size_t i = 0; i < x->order.len; i++) {
        SortKey p = x->order.items[i], q = y->order.items[i];
        if (p.column != q.column || p.descending != q.descending || p.nulls_first != q.nulls_first)
            return false;
    }
    return !x->filter || bind_same(b, x->filter, y->filter);
}

static const Expr *add_to_level(Binder *b, BoundAggregate aggregate, ExprList reads, Type type) {
    Level *level = b->level;
    if (!level->clause.aggregates)
        return FAIL(b, aggregate.offset, GROUPING_ERROR, "%s are not allowed in %s",
                    aggregate.func ? "aggregate functions" : "grouping operations",
                    level->clause.name);
    const Expr *nested = bind_find_column(b, reads, bind_is_aggregate_column);
    if (nested)
        return FAIL(b, bind_offset_of(b, nested), GROUPING_ERROR,
                    "aggregate function calls cannot be nested");
    bool is_volatile = bind_are_volatile(b, reads);
    for (size_t i = 0; i < level->aggregates.len && !is_volatile; i++)
        if (same_call(b, &level->aggregates.items[i], &aggregate))
            return bind_ref(b, level->aggregates.items[i].column);
    aggregate.column = bind_new_column(b, type, aggregate.func ? aggregate.func->name : "grouping");
    bind_info(b, aggregate.column)->is_aggregate = true;
    if (aggregate.func)
        bind_info(b, aggregate.column)->record =
            bind_record_shape(b, expr_call(b->arena, aggregate.func, type, aggregate.inputs.items,
                                           aggregate.arg_count));
    list_push(b->arena, &level->aggregates, aggregate);
    return bind_ref(b, aggregate.column);
}

static const Expr *add_call(Binder *b, BoundAggregate aggregate, Type type) {
    ExprList reads = {0};
    for (size_t i = 0; i < aggregate.inputs.len; i++)
        list_push(b->arena, &reads, aggregate.inputs.items[i]);
    if (aggregate.filter) list_push(b->arena, &reads, aggregate.filter);
    if (!bind_check_no_sets(b, reads, "aggregate")) return NULL;
    const Expr *window = bind_find_column(b, reads, bind_is_window_column);
    if (window)
        return FAIL(b, bind_offset_of(b, window), GROUPING_ERROR,
                    "aggregate function calls cannot contain window function calls");
    Level *written_in = b->level;
    enter_owner(b, reads);
    Walk walk = bind_walk(b, adopt_pending, written_in);
    if (b->level != written_in) bind_walk_list(&walk, &reads);
    const Expr *result = add_to_level(b, aggregate, reads, type);
    b->level = written_in;
    return result;
}

const Expr *bind_aggregate(Binder *b, const Ast *ast, const Overload *overload) {
    if (!bind_check_aggregate_syntax(b, ast, overload->func)) return NULL;
    BoundAggregate aggregate = {overload->func, overload->args, overload->args.len,
                                .distinct = ast->call->distinct, .offset = ast->offset};
    aggregate.filter = bind_aggregate_filter(b, ast);
    if (b->failed || !bind_input_order(b, ast, &aggregate)) return NULL;
    return add_call(b, aggregate, overload->result);
}

const Expr *bind_grouping_call(Binder *b, const Ast *ast) {
    if (ast->args.len > 31)
        return FAIL(b, ast->offset, TOO_MANY_ARGUMENTS,
                    "GROUPING must have fewer than 32 arguments");
    BoundAggregate grouping = {.arg_count = ast->args.len, .offset = ast->offset};
    if (!bind_exprs(b, ast->args, &grouping.inputs)) return NULL;
    return add_call(b, grouping, type_of(TYPE_INT4));
}
