/* planner/bind/same.c: whether an expression repeats another, as one in GROUP BY or ORDER BY
 * may. Each mention of a subquery is bound to columns of its own, so those are matched by
 * position. */
#include "planner/bind/bind.h"
#include "planner/columns.h"

typedef struct Match {
    Binder *b;
    IntList left, right; /* Columns that are known to correspond. */
    IntList left_loops, right_loops;
} Match;

static bool same_expr(Match *match, const Expr *x, const Expr *y);

static bool pair_columns(Match *match, IntList x, IntList y) {
    for (size_t i = 0; i < x.len && x.len == y.len; i++) {
        list_push(match->b->arena, &match->left, x.items[i]);
        list_push(match->b->arena, &match->right, y.items[i]);
    }
    return x.len == y.len;
}

static bool same_column(const Match *match, int x, int y) {
    int at = ints_find(match->left, x);
    return x == y || (at >= 0 && match->right.items[at] == y);
}

static bool same_columns(const Match *match, IntList x, IntList y) {
    for (size_t i = 0; i < x.len && i < y.len; i++)
        if (!same_column(match, x.items[i], y.items[i])) return false;
    return x.len == y.len;
}

static bool same_keys(const Match *match, SortKeyList x, SortKeyList y) {
    for (size_t i = 0; i < x.len && i < y.len; i++) {
        SortKey p = x.items[i], q = y.items[i];
        if (!same_column(match, p.column, q.column) || p.descending != q.descending ||
            p.nulls_first != q.nulls_first)
            return false;
    }
    return x.len == y.len;
}

static bool same_exprs(Match *match, ExprList x, ExprList y) {
    for (size_t i = 0; i < x.len && i < y.len; i++)
        if (!same_expr(match, x.items[i], y.items[i])) return false;
    return x.len == y.len;
}

static bool same_aggregation(const Match *match, const AggregatePlan *x, const AggregatePlan *y) {
    for (size_t i = 0; i < x->calls.len && i < y->calls.len; i++) {
        const AggregateCall *p = &x->calls.items[i], *q = &y->calls.items[i];
        if (p->func != q->func || p->distinct != q->distinct ||
            !same_columns(match, p->args, q->args) || !same_column(match, p->filter, q->filter) ||
            !same_keys(match, p->order, q->order))
            return false;
    }
    return x->calls.len == y->calls.len && x->scalar == y->scalar &&
           same_keys(match, x->group, y->group);
}

static bool same_topk(Match *match, const TopKPlan *x, const TopKPlan *y) {
    return x->with_ties == y->with_ties && same_keys(match, x->group, y->group) &&
           same_keys(match, x->order, y->order) && same_expr(match, x->limit, y->limit) &&
           same_expr(match, x->offset, y->offset);
}

static bool same_window(const Match *match, const WindowPlan *x, const WindowPlan *y) {
    for (size_t i = 0; i < x->calls.len && i < y->calls.len; i++) {
        const WindowCall *p = &x->calls.items[i], *q = &y->calls.items[i];
        if (p->func != q->func || !same_columns(match, p->args, q->args) ||
            !same_column(match, p->filter, q->filter) || !bind_same_frame(&p->frame, &q->frame))
            return false;
    }
    return x->calls.len == y->calls.len && same_keys(match, x->partition, y->partition) &&
           same_keys(match, x->order, y->order);
}

static bool same_asof(const Match *match, const Rel *x, const Rel *y) {
    for (size_t i = 0; i < x->keys.len && i < y->keys.len; i++) {
        JoinKey p = x->keys.items[i], q = y->keys.items[i];
        if (!same_column(match, p.left, q.left) || !same_column(match, p.right, q.right))
            return false;
    }
    return x->keys.len == y->keys.len && x->asof.greater == y->asof.greater &&
           x->asof.or_equal == y->asof.or_equal && same_column(match, x->asof.left, y->asof.left) &&
           same_column(match, x->asof.right, y->asof.right);
}

/* Pairs two loops, which are met before the variables that name them. */
static bool same_loop(Match *match, const Rel *x, const Rel *y) {
    if (x->variable != y->variable || x->round_limit != y->round_limit ||
        x->return_at_limit != y->return_at_limit)
        return false;
    if (x->loop == y->loop) return true;
    int at = ints_find(match->left_loops, x->loop);
    if (x->kind == REL_VARIABLE) return at >= 0 && match->right_loops.items[at] == y->loop;
    list_push(match->b->arena, &match->left_loops, x->loop);
    list_push(match->b->arena, &match->right_loops, y->loop);
    return true;
}

static bool same_rel(Match *match, const Rel *x, const Rel *y);

static bool same_shared(Match *match, const RelShared *x, const RelShared *y) {
    if (x == y || (x->columns.len && same_columns(match, x->columns, y->columns))) return true;
    return same_rel(match, x->rel, y->rel) && same_columns(match, x->columns, y->columns);
}

static bool same_rel(Match *match, const Rel *x, const Rel *y) {
    if (!bind_may_descend(match->b)) return false;
    if (x->kind != y->kind || x->inputs.len != y->inputs.len || x->object != y->object ||
        x->rows != y->rows || x->join != y->join || x->apply != y->apply || x->set != y->set ||
        x->all != y->all || x->gap != y->gap)
        return false;
    if (!same_loop(match, x, y) || !same_shared(match, x->shared, y->shared)) return false;
    for (size_t i = 0; i < x->inputs.len; i++)
        if (!same_rel(match, x->inputs.items[i], y->inputs.items[i])) return false;
    for (size_t i = 0; i < x->branches.len; i++)
        if (!same_columns(match, x->branches.items[i], y->branches.items[i])) return false;
    if (x->kind == REL_ASOF && !same_asof(match, x, y)) return false;
    return same_exprs(match, x->exprs, y->exprs) && same_expr(match, x->guard, y->guard) &&
           same_aggregation(match, &x->aggregate, &y->aggregate) &&
           same_window(match, &x->window, &y->window) && same_topk(match, &x->topk, &y->topk) &&
           pair_columns(match, x->defines, y->defines);
}

/* A function's body reads its `args`, where the test of ANY reads the subquery's columns. */
static bool same_pending(Match *match, const Pending *x, const Pending *y) {
    if (!x || !y || x == y || x->kind != y->kind || x->apply != y->apply) return false;
    if (x->kind != PENDING_VALUE && x->kind != PENDING_SUBQUERY) return false;
    return (!x->rel || same_rel(match, x->rel, y->rel)) && same_exprs(match, x->args, y->args) &&
           pair_columns(match, x->columns, y->columns);
}

static bool same_expr(Match *match, const Expr *x, const Expr *y) {
    if (!x || !y || x == y) return x == y;
    if (x->kind != y->kind || x->type.id != y->type.id || x->type.mod != y->type.mod) return false;
    if (x->kind == EXPR_COLUMN) {
        if (same_column(match, x->index, y->index)) return true;
        const ColumnInfo *p = bind_info(match->b, x->index), *q = bind_info(match->b, y->index);
        return !p->item && !q->item && same_pending(match, p->pending, q->pending);
    }
    if (!x->args.len) return expr_equal(x, y);
    return x->func == y->func && x->is_explicit == y->is_explicit &&
           same_exprs(match, x->args, y->args);
}

bool bind_same(Binder *b, const Expr *x, const Expr *y) { return same_expr(&(Match){b}, x, y); }
