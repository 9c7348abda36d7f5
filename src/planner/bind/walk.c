/* planner/bind/walk.c: visits and rewrites bound expressions.
 * The binder mentions an outer column only inside an expression, never as a key or an argument
 * list, so rewriting a subquery's expressions rewrites all of its outer references. */
#include "planner/bind/bind.h"

Walk bind_walk(Binder *b, const Expr *(*visit)(Walk *, const Expr *), void *context) {
    return (Walk){.b = b, .visit = visit, .context = context, .stamp = ++b->stamp};
}

static void walk_pending(Walk *walk, Pending *pending) {
    if (!pending || pending->attached || pending->walked == walk->stamp) return;
    pending->walked = walk->stamp;
    bind_walk_list(walk, &pending->args);
    if (!pending->rel) return;
    walk->subquery_depth++;
    bind_walk_rel(walk, pending->rel);
    walk->subquery_depth--;
}

const Expr *bind_walk_expr(Walk *walk, const Expr *expr) {
    Binder *b = walk->b;
    if (!expr || !bind_may_descend(b)) return expr;
    const Expr *replacement = walk->visit(walk, expr);
    if (replacement) return replacement;
    if (expr->kind == EXPR_COLUMN) walk_pending(walk, bind_info(b, expr->index)->pending);
    Expr *copy = NULL;
    for (size_t i = 0; i < expr->args.len; i++) {
        const Expr *arg = bind_walk_expr(walk, expr->args.items[i]);
        if (arg == expr->args.items[i]) continue;
        if (!copy) copy = expr_copy(b->arena, expr);
        copy->args.items[i] = arg;
    }
    return copy ? copy : expr;
}

void bind_walk_list(Walk *walk, ExprList *exprs) {
    for (size_t i = 0; i < exprs->len; i++) exprs->items[i] = bind_walk_expr(walk, exprs->items[i]);
}

void bind_walk_rel(Walk *walk, Rel *rel) {
    if (!bind_may_descend(walk->b)) return;
    for (size_t i = 0; i < rel->inputs.len; i++) bind_walk_rel(walk, rel->inputs.items[i]);
    bind_walk_list(walk, &rel->exprs);
    rel->guard = bind_walk_expr(walk, rel->guard);
}

bool bind_has_use_of(const NodeList *nodes, const RelShared *shared) {
    for (size_t i = 0; i < nodes->len; i++)
        if (nodes->items[i]->shared == shared) return true;
    return false;
}

void bind_list_nodes(Binder *b, Rel *rel, NodeList *out) {
    if (!bind_may_descend(b)) return;
    if (rel->shared && !bind_has_use_of(out, rel->shared))
        bind_list_nodes(b, rel->shared->rel, out);
    list_push(b->arena, out, rel);
    for (size_t i = 0; i < rel->inputs.len; i++) bind_list_nodes(b, rel->inputs.items[i], out);
}

static const Expr *search_volatile(Walk *walk, const Expr *expr) {
    bool *found = walk->context;
    *found |= expr->func && expr->func->volatility == FUNC_VOLATILE;
    return *found ? expr : NULL;
}

bool bind_are_volatile(Binder *b, ExprList exprs) {
    bool found = false;
    Walk walk = bind_walk(b, search_volatile, &found);
    if (b->volatile_calls) bind_walk_list(&walk, &exprs);
    return found;
}

typedef struct Search {
    ColumnTest *test;
    const Expr *found;
} Search;

static const Expr *search_column(Walk *walk, const Expr *expr) {
    Search *search = walk->context;
    if (!search->found && expr->kind == EXPR_COLUMN &&
        search->test(walk->b, bind_info(walk->b, expr->index)))
        search->found = expr;
    return search->found ? expr : NULL;
}

const Expr *bind_find_column(Binder *b, ExprList exprs, ColumnTest *test) {
    Search search = {test};
    Walk walk = bind_walk(b, search_column, &search);
    bind_walk_list(&walk, &exprs);
    return search.found;
}

bool bind_is_any_column(const Binder *b, const ColumnInfo *info) { return true; }

bool bind_is_unattached_column(const Binder *b, const ColumnInfo *info) {
    return info->pending && !info->pending->attached;
}

bool bind_is_input_column(const Binder *b, const ColumnInfo *info) {
    return info->level == b->level && info->item;
}

bool bind_is_aggregate_column(const Binder *b, const ColumnInfo *info) {
    return info->level == b->level && info->is_aggregate;
}

static bool is_waiting_for(const Binder *b, const ColumnInfo *info, PendingKind kind) {
    const Pending *pending = info->pending;
    return pending && pending->kind == kind && pending->level == b->level && !pending->attached;
}

bool bind_is_window_column(const Binder *b, const ColumnInfo *info) {
    return is_waiting_for(b, info, PENDING_WINDOW);
}

bool bind_is_set_column(const Binder *b, const ColumnInfo *info) {
    return is_waiting_for(b, info, PENDING_SET);
}
