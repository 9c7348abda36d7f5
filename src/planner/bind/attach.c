/* planner/bind/attach.c: puts the nodes that expressions are waiting for below their users.
 * A subquery or set-returning call is bound to columns that nothing defines yet. That lets
 * grouping rewrite it first, and lets its place in the finished expression decide its guard. */
#include "planner/bind/bind.h"

enum { MAX_REPEATED_NODES = 256 };

/* Evaluation gets here unless `skip` is true, or is true for a parent. */
typedef struct Guard {
    const struct Guard *parent;
    const Expr *skip;
    int depth;
} Guard;

Pending *bind_new_pending(Binder *b, PendingKind kind) {
    Pending *pending = ARENA_NEW(b->arena, Pending);
    pending->kind = kind;
    pending->level = b->level;
    b->level->unattached++;
    return pending;
}

const Expr *bind_pending_column(Binder *b, Pending *pending, Type type, const char *name) {
    int id = bind_new_column(b, type, name);
    bind_info(b, id)->pending = pending;
    list_push(b->arena, &pending->columns, id);
    return bind_ref(b, id);
}

const Expr *bind_once(Binder *b, const Expr *expr) {
    Pending *pending = bind_new_pending(b, PENDING_VALUE);
    list_push(b->arena, &pending->args, expr);
    const Expr *column = bind_pending_column(b, pending, expr->type, "value");
    bind_info(b, column->index)->record = bind_record_shape(b, expr);
    return column;
}

const Expr *bind_shared(Binder *b, const Expr *expr) {
    if (!expr) return NULL;
    int budget = MAX_REPEATED_NODES;
    bool is_small = expr_fits(expr, &budget);
    if (is_small && !expr_is_volatile(expr)) return expr;
    if (!b->level->clause.standalone) return bind_once(b, expr);
    if (!is_small)
        return FAIL(b, bind_offset_of(b, expr), STATEMENT_TOO_COMPLEX, "expression is too complex");
    return FAIL_HINT(b, bind_offset_of(b, expr), FEATURE_NOT_SUPPORTED,
                     "Rewrite the expression so that the function's result is used once.",
                     "cannot reuse the result of a volatile function in %s",
                     b->level->clause.standalone);
}

static Pending *waiting(const Binder *b, const Expr *expr) {
    Pending *pending = expr->kind == EXPR_COLUMN ? bind_info(b, expr->index)->pending : NULL;
    return pending && !pending->attached && pending->level == b->level ? pending : NULL;
}

static void mark_attached(Pending *pending) {
    pending->attached = true;
    pending->level->unattached--;
}

static const Guard *narrow(Binder *b, const Guard *parent, const Expr *skip) {
    if (expr_is_volatile(skip)) return parent; /* It could differ a second time. */
    Guard *guard = ARENA_NEW(b->arena, Guard);
    *guard = (Guard){parent, skip, parent ? parent->depth + 1 : 1};
    return guard;
}

static const Guard *common_guard(const Guard *a, const Guard *b) {
    while (a && b && a != b) {
        if (a->depth >= b->depth)
            a = a->parent;
        else
            b = b->parent;
    }
    return a == b ? a : NULL;
}

static const Expr *guard_expr(Binder *b, const Guard *guard) {
    if (!guard) return NULL;
    size_t count = 2 * (size_t)guard->depth + 1;
    const Expr **args = ARENA_ARRAY(b->arena, const Expr *, count);
    args[count - 1] = expr_bool(b->arena, true);
    for (; guard; guard = guard->parent) {
        args[2 * guard->depth - 2] = guard->skip;
        args[2 * guard->depth - 1] = expr_bool(b->arena, false);
    }
    return bind_node(b, EXPR_CASE, type_of(TYPE_BOOL), args, count);
}

static void collect(Binder *b, const Expr *expr, const Guard *guard, PendingList *out);

/* The CASE that orders two rows for ANY reads the subquery's columns, so it can guard nothing that
 * is computed before the subquery. */
static ExprList prerequisites(const Pending *pending) {
    if (pending->kind != PENDING_SUBQUERY || pending->apply != APPLY_ANY) return pending->args;
    const Expr *test = pending->args.items[0];
    if (test->kind == EXPR_NOT) test = test->args.items[0];
    return test->kind == EXPR_CASE ? test->args : pending->args;
}

static void collect_pending(Binder *b, Pending *pending, const Guard *guard, PendingList *out) {
    bool is_new = pending->collected != b->stamp;
    if (!is_new) guard = common_guard(guard, pending->guard);
    if (!is_new && guard == pending->guard) return;
    pending->collected = b->stamp;
    pending->guard = guard;
    ExprList args = prerequisites(pending);
    for (size_t i = 0; i < args.len; i++) collect(b, args.items[i], guard, out);
    if (is_new) list_push(b->arena, out, pending);
}

/* Lists what `expr` is waiting for, each after what it needs, and works out the guards. */
static void collect(Binder *b, const Expr *expr, const Guard *guard, PendingList *out) {
    if (!bind_may_descend(b)) return;
    Pending *pending = waiting(b, expr);
    if (pending) collect_pending(b, pending, guard, out);
    for (size_t i = 0; i < expr->args.len; i++) {
        const Expr *arg = expr->args.items[i];
        if (expr->kind == EXPR_CASE && i % 2) {
            const Expr *test = expr->args.items[i - 1];
            collect(b, arg, narrow(b, guard, bind_not(b, bind_is_true(b, test))), out);
            guard = narrow(b, guard, test);
            continue;
        }
        collect(b, arg, guard, out);
        if (expr->kind == EXPR_COALESCE && i + 1 < expr->args.len)
            guard = narrow(b, guard, bind_not(b, bind_is_null(b, arg)));
    }
}

static PendingList collect_all(Binder *b, ExprList exprs) {
    PendingList found = {0};
    if (!b->level->unattached) return found;
    b->stamp++;
    for (size_t i = 0; i < exprs.len; i++) collect(b, exprs.items[i], NULL, &found);
    return found;
}

static void attach_one(Binder *b, Rel **rel, Pending *pending) {
    const Expr *guard = guard_expr(b, pending->guard);
    if (pending->kind == PENDING_VALUE) {
        const Expr *value = pending->args.items[0];
        *rel = rel_new(&b->space, REL_COMPUTE, *rel, NULL);
        list_push(b->arena, &(*rel)->exprs, guard ? bind_only_if(b, guard, value) : value);
    } else {
        assert(pending->kind == PENDING_SUBQUERY);
        *rel = rel_new(&b->space, REL_APPLY, *rel, pending->rel);
        (*rel)->apply = pending->apply;
        (*rel)->guard = guard;
        (*rel)->per_row = pending->per_row;
        if (pending->apply == APPLY_ANY) (*rel)->exprs = pending->args;
    }
    (*rel)->defines = pending->columns;
    mark_attached(pending);
}

static Rel *expand_function(Binder *b, Rel *input, Pending *call) {
    Rel *apply = rel_new(&b->space, REL_APPLY, input, call->rel);
    apply->apply = APPLY_INNER;
    apply->per_row = true;
    Rel *rel = rel_new(&b->space, REL_COMPUTE, apply, NULL);
    rel->defines = call->columns;
    for (size_t i = 0; i < call->results.len; i++)
        list_push(b->arena, &rel->exprs, bind_ref(b, call->results.items[i]));
    return rel;
}

/* The calls advance together. */
Rel *bind_expand(Binder *b, Rel *input, PendingList calls) {
    for (size_t i = 0; i < calls.len; i++) bind_attach(b, &input, calls.items[i]->args);
    Rel *rel = rel_new(&b->space, REL_EXPAND, input, NULL);
    for (size_t i = 0; i < calls.len; i++) {
        Pending *call = calls.items[i];
        mark_attached(call);
        if (call->rel && calls.len == 1) return expand_function(b, input, call);
        if (call->rel) {
            bind_error(b, -1, SQLSTATE_FEATURE_NOT_SUPPORTED,
                       "a set-returning SQL function cannot advance together with another");
            bind_hint(b, "Call the function on its own in FROM.");
            continue;
        }
        list_push(b->arena, &rel->exprs, call->args.items[0]);
        for (size_t c = 0; c < call->columns.len; c++)
            list_push(b->arena, &rel->defines, call->columns.items[c]);
    }
    return rel;
}

static bool waits_for_set(Binder *b, ExprList exprs) {
    PendingList found = collect_all(b, exprs);
    for (size_t i = 0; i < found.len; i++)
        if (found.items[i]->kind == PENDING_SET) return true;
    return false;
}

/* Expands the innermost set-returning calls; false if there are none. */
static bool attach_sets(Binder *b, Rel **rel, PendingList found) {
    PendingList ready = {0};
    for (size_t i = 0; i < found.len; i++) {
        Pending *call = found.items[i];
        if (call->kind == PENDING_SET && !waits_for_set(b, call->args))
            list_push(b->arena, &ready, call);
    }
    if (!ready.len) return false;
    *rel = bind_expand(b, *rel, ready);
    Ordering *order = &b->level->order;
    if ((*rel)->kind == REL_EXPAND) list_push(b->arena, &order->sources, *rel);
    if (!order->keys.len) order->keys = ready.items[0]->order;
    return true;
}

void bind_attach(Binder *b, Rel **rel, ExprList exprs) {
    PendingList found = collect_all(b, exprs);
    while (attach_sets(b, rel, found)) found = collect_all(b, exprs);
    for (size_t i = 0; i < found.len && !b->failed; i++) attach_one(b, rel, found.items[i]);
}

static bool is_reusable(const Binder *b, const Expr *expr, IntList taken) {
    if (expr->kind != EXPR_COLUMN) return false;
    const Level *owner = bind_info(b, expr->index)->level;
    if (owner && owner->open && owner != b->level) return false;
    for (size_t i = 0; i < taken.len; i++)
        if (taken.items[i] == expr->index) return false;
    return true;
}

IntList bind_compute(Binder *b, Rel **rel, ExprList exprs) {
    bind_attach(b, rel, exprs);
    Rel *compute = rel_new(&b->space, REL_COMPUTE, *rel, NULL);
    IntList columns = {0};
    for (size_t i = 0; i < exprs.len; i++) {
        const Expr *expr = exprs.items[i];
        int id = expr->index;
        if (!is_reusable(b, expr, columns)) {
            id = bind_column_for(b, expr, NULL);
            list_push(b->arena, &compute->exprs, expr);
            list_push(b->arena, &compute->defines, id);
        }
        list_push(b->arena, &columns, id);
    }
    if (compute->exprs.len) *rel = compute;
    return columns;
}

const Expr *bind_computed(Binder *b, Rel **rel, const Expr *expr) {
    return bind_ref(b, bind_compute(b, rel, (ExprList){&expr, 1, 1}).items[0]);
}

int bind_intern(Binder *b, ExprList *pool, const Expr *expr) {
    for (size_t i = 0; i < pool->len; i++)
        if (expr_equal(pool->items[i], expr) && !expr_is_volatile(expr)) return (int)i;
    list_push(b->arena, pool, expr);
    return (int)pool->len - 1;
}

void bind_conjuncts(Binder *b, const Expr *condition, ExprList *out) {
    if (condition->kind != EXPR_AND) list_push(b->arena, out, condition);
    for (size_t i = 0; condition->kind == EXPR_AND && i < condition->args.len; i++)
        bind_conjuncts(b, condition->args.items[i], out);
}

static void add_filter(Binder *b, Rel **rel, ExprList conditions) {
    if (!conditions.len) return;
    *rel = rel_new(&b->space, REL_FILTER, *rel, NULL);
    (*rel)->exprs = conditions;
}

/* Plain conditions go first, so that subqueries see only the rows that pass them. */
void bind_filter(Binder *b, Rel **rel, const Expr *condition) {
    if (!condition) return;
    ExprList all = {0}, plain = {0}, rest = {0};
    bind_conjuncts(b, condition, &all);
    for (size_t i = 0; i < all.len; i++) {
        ExprList *list = collect_all(b, (ExprList){&all.items[i], 1, 1}).len ? &rest : &plain;
        list_push(b->arena, list, all.items[i]);
    }
    add_filter(b, rel, plain);
    for (size_t i = 0; i < rest.len; i++) {
        ExprList one = {&rest.items[i], 1, 1};
        bind_attach(b, rel, one);
        add_filter(b, rel, one);
    }
}

typedef struct Sides {
    int left_start, right_start;
    bool left, right;
} Sides;

static const Expr *note_side(Walk *walk, const Expr *expr) {
    Sides *sides = walk->context;
    if (expr->kind != EXPR_COLUMN) return NULL;
    const ColumnInfo *info = bind_info(walk->b, expr->index);
    if (info->level != walk->b->level || expr->index < sides->left_start) return NULL;
    if (info->pending && !info->pending->attached) {
        sides->left = sides->right = true;
    } else if (expr->index < sides->right_start) {
        sides->left = true;
    } else {
        bool in_condition = info->pending && !info->item;
        *(in_condition && !info->pending->on_right ? &sides->left : &sides->right) = true;
    }
    return expr;
}

bool bind_attach_sides(Binder *b, Rel *join, int left_start, int right_start, const Expr *on) {
    PendingList found = collect_all(b, (ExprList){&on, 1, 1});
    bool complete = true;
    for (size_t i = 0; i < found.len && !b->failed; i++) {
        Pending *pending = found.items[i];
        Sides sides = {left_start, right_start};
        Walk walk = bind_walk(b, note_side, &sides);
        bind_walk_list(&walk, &pending->args);
        bind_walk_expr(&walk, guard_expr(b, pending->guard));
        if (pending->rel) bind_walk_rel(&walk, pending->rel);
        if (sides.left && sides.right) {
            complete = false;
            continue;
        }
        pending->on_right = sides.right;
        attach_one(b, &join->inputs.items[sides.right], pending);
    }
    return complete;
}

static void number_values(Binder *b, Rel *values) {
    size_t width = values->defines.len;
    ExprList cells = {0};
    for (size_t row = 0; row < values->rows; row++) {
        for (size_t c = 0; c < width; c++)
            list_push(b->arena, &cells, values->exprs.items[row * width + c]);
        list_push(b->arena, &cells, expr_int(b->arena, TYPE_INT8, (int64_t)row + 1));
    }
    values->exprs = cells;
}

SortKeyList bind_natural_order(Binder *b, const Ordering *order) {
    SortKeyList keys = {0};
    bind_add_keys(b, &keys, order->keys);
    bind_add_keys(b, &keys, order->numbers);
    for (size_t i = 0; i < order->sources.len; i++) {
        Rel *source = order->sources.items[i];
        if (!source->ordinality) {
            if (source->kind == REL_VALUES) number_values(b, source);
            source->ordinality = true;
            int id = bind_new_column(b, type_of(TYPE_INT8), "ordinality");
            list_push(b->arena, &source->defines, bind_unowned(b, id));
        }
        SortKey number = {source->defines.items[source->defines.len - 1]};
        bind_add_keys(b, &keys, (SortKeyList){&number, 1, 1});
    }
    return keys;
}
