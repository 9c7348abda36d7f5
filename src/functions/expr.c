/* functions/expr.c: building expressions, and what can be said of one without evaluating it. */
#include "functions/eval.h"
#include "values/encoding.h"

Expr *expr_new(Arena *arena, ExprKind kind, Type type, const Expr *const *args, size_t count) {
    Expr *expr = ARENA_NEW(arena, Expr);
    expr->kind = kind;
    expr->type = type;
    if (count)
        expr->args = (ExprList){arena_memdup(arena, args, count * sizeof *args), count, count};
    return expr;
}

Expr *expr_copy(Arena *arena, const Expr *expr) {
    Expr *copy = expr_new(arena, expr->kind, expr->type, expr->args.items, expr->args.len);
    ExprList args = copy->args;
    *copy = *expr;
    copy->args = args;
    return copy;
}

const Expr *expr_const(Arena *arena, Type type, const Datum *value) {
    Expr *expr = expr_new(arena, EXPR_CONST, type, NULL, 0);
    expr->is_null = !value;
    if (value) expr->value = *value;
    return expr;
}

const Expr *expr_bool(Arena *arena, bool value) { return expr_int(arena, TYPE_BOOL, value); }

const Expr *expr_int(Arena *arena, TypeId type, int64_t value) {
    return expr_const(arena, type_of(type), &(Datum){.i = value});
}

const Expr *expr_column(Arena *arena, Type type, int index) {
    Expr *expr = expr_new(arena, EXPR_COLUMN, type, NULL, 0);
    expr->index = index;
    return expr;
}

const Expr *expr_param(Arena *arena, Type type, int index) {
    Expr *expr = expr_new(arena, EXPR_PARAM, type, NULL, 0);
    expr->index = index;
    return expr;
}

const Expr *expr_call(Arena *arena, const Func *func, Type result, const Expr *const *args,
                      size_t count) {
    Expr *expr = expr_new(arena, EXPR_CALL, result, args, count);
    expr->func = func;
    return expr;
}

const Expr *expr_cast(Arena *arena, const Expr *arg, Type type, bool is_explicit) {
    Expr *expr = expr_new(arena, EXPR_CAST, type, &arg, 1);
    /* It matters only with a modifier; without one, written and implied casts must be equal. */
    expr->is_explicit = is_explicit && type.mod >= 0;
    return expr;
}

const Expr *expr_fault(Arena *arena, Type type, const char *sqlstate, const char *message) {
    Fault *fault = ARENA_NEW(arena, Fault);
    memcpy(fault->sqlstate, sqlstate, sizeof fault->sqlstate - 1);
    fault->message = arena_strdup(arena, message);
    Expr *expr = expr_new(arena, EXPR_FAULT, type, NULL, 0);
    expr->fault = fault;
    return expr;
}

static bool same_spelling(Type type, Datum a, Datum b) {
    Repr repr = type_info(type.id)->repr;
    if (repr == REPR_INT) return a.i == b.i;
    if (repr == REPR_BYTES) return bytes_equal(a.bytes, b.bytes);
    Buf left = {0}, right = {0};
    exact_put(&left, type, &a);
    exact_put(&right, type, &b);
    bool same = bytes_equal(buf_bytes(&left), buf_bytes(&right));
    buf_free(&left);
    buf_free(&right);
    return same;
}

bool expr_equal(const Expr *a, const Expr *b) {
    if (a == b) return true;
    if (!a || !b || a->kind != b->kind || a->type.id != b->type.id || a->type.mod != b->type.mod ||
        a->args.len != b->args.len || a->func != b->func || a->index != b->index ||
        a->is_explicit != b->is_explicit)
        return false;
    if (a->kind == EXPR_CONST)
        return a->is_null == b->is_null &&
               (a->is_null || same_spelling(a->type, a->value, b->value));
    if (a->kind == EXPR_FAULT)
        return !strcmp(a->fault->sqlstate, b->fault->sqlstate) &&
               !strcmp(a->fault->message, b->fault->message);
    for (size_t i = 0; i < a->args.len; i++)
        if (!expr_equal(a->args.items[i], b->args.items[i])) return false;
    return true;
}

Volatility expr_volatility(const Expr *expr) {
    Volatility greatest = expr->func ? expr->func->volatility : FUNC_IMMUTABLE;
    if (expr->kind == EXPR_CAST)
        greatest = cast_volatility(expr->args.items[0]->type.id, expr->type.id);
    for (size_t i = 0; i < expr->args.len; i++) {
        Volatility volatility = expr_volatility(expr->args.items[i]);
        greatest = MAX(greatest, volatility);
    }
    return greatest;
}

bool expr_fits(const Expr *expr, int *budget) {
    if (--*budget < 0) return false;
    for (size_t i = 0; i < expr->args.len; i++)
        if (!expr_fits(expr->args.items[i], budget)) return false;
    return true;
}

bool expr_can_fail(const Expr *expr) {
    if (expr->kind == EXPR_FAULT || (expr->func && !expr->func->never_fails)) return true;
    if (expr->kind == EXPR_CAST &&
        cast_can_fail(expr->args.items[0]->type, expr->type, expr->is_explicit))
        return true;
    for (size_t i = 0; i < expr->args.len; i++)
        if (expr_can_fail(expr->args.items[i])) return true;
    return false;
}

const Fault *fault_from_error(Arena *arena, const Error *err) {
    Fault *fault = ARENA_NEW(arena, Fault);
    memcpy(fault->sqlstate, err->sqlstate, sizeof fault->sqlstate);
    fault->message = arena_strdup(arena, err->message);
    if (err->detail[0]) fault->detail = arena_strdup(arena, err->detail);
    if (err->hint[0]) fault->hint = arena_strdup(arena, err->hint);
    return fault;
}

void fault_to_error(const Fault *fault, Error *err) {
    error_fill(err, fault->sqlstate, "%s", fault->message);
    if (fault->detail) error_detail(err, "%s", fault->detail);
    if (fault->hint) error_hint(err, "%s", fault->hint);
}
