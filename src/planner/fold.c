/* planner/fold.c: computes the constant parts of an expression, and tidies its logic. */
#include "planner/optimizer.h"

static bool is_null_constant(const Expr *expr) { return expr->kind == EXPR_CONST && expr->is_null; }

static const Expr *with_type(Optimizer *opt, const Expr *expr, Type type) {
    if (expr->type.id == type.id && expr->type.mod == type.mod) return expr;
    if (expr->kind != EXPR_CONST) return expr->type.id == type.id ? expr : NULL;
    return expr_const(opt->arena, type, expr->is_null ? NULL : &expr->value);
}

/* (a AND b) OR (a AND c) is a AND (b OR c), and then `a` can be a join key or move down. */
static const Expr *factor_or(Optimizer *opt, ExprList arms) {
    ExprList *parts = ARENA_ARRAY(opt->arena, ExprList, arms.len), common = {0}, rests = {0};
    for (size_t i = 0; i < arms.len; i++) add_conjuncts(opt, &parts[i], arms.items[i]);
    for (size_t c = 0; c < parts[0].len; c++) {
        const Expr *part = parts[0].items[c];
        size_t arm = 1;
        while (arm < arms.len && exprs_seen(parts[arm], part)) arm++;
        if (arm == arms.len && !expr_is_volatile(part)) list_push(opt->arena, &common, part);
    }
    if (!common.len) return make_connective(opt, EXPR_OR, arms);
    for (size_t i = 0; i < arms.len; i++) {
        ExprList rest = {0};
        for (size_t c = 0; c < parts[i].len; c++)
            if (!exprs_contain(common, parts[i].items[c]))
                list_push(opt->arena, &rest, parts[i].items[c]);
        if (!rest.len) return make_connective(opt, EXPR_AND, common);
        list_push(opt->arena, &rests, make_connective(opt, EXPR_AND, rest));
    }
    list_push(opt->arena, &common, make_connective(opt, EXPR_OR, rests));
    return make_connective(opt, EXPR_AND, common);
}

static const Expr *fold_connective(Optimizer *opt, const Expr *expr) {
    bool decisive = expr->kind == EXPR_OR;
    ExprList args = {0};
    for (size_t i = 0; i < expr->args.len; i++) {
        const Expr *arg = expr->args.items[i];
        if (expr_is_bool(arg, decisive)) return arg;
        if (arg->kind == expr->kind) {
            for (size_t a = 0; a < arg->args.len; a++)
                list_push(opt->arena, &args, arg->args.items[a]);
        } else if (!expr_is_bool(arg, !decisive)) {
            list_push(opt->arena, &args, arg);
        }
    }
    if (expr->kind == EXPR_OR && args.len > 1) return factor_or(opt, args);
    return make_connective(opt, expr->kind, args);
}

static const Expr *choice_of(Optimizer *opt, const Expr *expr, ExprList args) {
    const Expr *only = args.len == 1 ? with_type(opt, args.items[0], expr->type) : NULL;
    return only ? only : expr_new(opt->arena, expr->kind, expr->type, args.items, args.len);
}

static const Expr *fold_case(Optimizer *opt, const Expr *expr) {
    ExprList args = {0};
    const Expr *otherwise = expr->args.items[expr->args.len - 1];
    for (size_t i = 0; i + 1 < expr->args.len; i += 2) {
        const Expr *condition = expr->args.items[i], *result = expr->args.items[i + 1];
        if (expr_is_bool(condition, true)) {
            otherwise = result;
            break;
        }
        if (condition->kind == EXPR_CONST) continue;
        list_push(opt->arena, &args, condition);
        list_push(opt->arena, &args, result);
    }
    list_push(opt->arena, &args, otherwise);
    return choice_of(opt, expr, args);
}

static const Expr *fold_coalesce(Optimizer *opt, const Expr *expr) {
    ExprList args = {0};
    for (size_t i = 0; i < expr->args.len; i++) {
        const Expr *arg = expr->args.items[i];
        if (is_null_constant(arg) && i + 1 < expr->args.len) continue;
        list_push(opt->arena, &args, arg);
        if (arg->kind == EXPR_CONST) break;
    }
    return choice_of(opt, expr, args);
}

/* One that fails stays as it is, to fail only if a row reaches it. */
static const Expr *evaluate(Optimizer *opt, const Expr *expr) {
    if (expr->kind == EXPR_CALL && expr->func->kind != FUNC_SCALAR) return expr;
    bool constant = true, has_null = false;
    for (size_t i = 0; i < expr->args.len; i++) {
        constant &= expr->args.items[i]->kind == EXPR_CONST;
        has_null |= is_null_constant(expr->args.items[i]);
    }
    if (has_null && expr->kind == EXPR_CALL && !expr->func->takes_nulls)
        return expr_const(opt->arena, expr->type, NULL);
    if (!constant || expr_volatility(expr) > FUNC_ZONED) return expr;
    Datum value;
    bool is_null;
    Error ignored;
    /* A plan may run again later, so text such as 'now' is not read here. */
    Env env = opt->input->env ? *opt->input->env : (Env){0};
    env.style.has_now = false;
    if (!expr_eval_one(expr, &env, opt->arena, &value, &is_null, &ignored)) return expr;
    return expr_const(opt->arena, expr->type, is_null ? NULL : &value);
}

/* `<> ALL` reaches here as NOT (a <> b), which as an equality can be a join key. */
static const Expr *fold_not(Optimizer *opt, const Expr *expr) {
    const Expr *arg = expr->args.items[0];
    Comparison test;
    if (arg->kind == EXPR_NOT) return arg->args.items[0];
    if (!as_comparison(arg, &test) || test.op != COMPARE_NE) return evaluate(opt, expr);
    const Func *equal = func_find("=", arg->func->args, 2);
    return equal ? expr_call(opt->arena, equal, arg->type, arg->args.items, 2) : expr;
}

const Expr *fold(Optimizer *opt, const Expr *expr) {
    if (!expr || expr_is_trivial(expr) || expr->kind == EXPR_FAULT || !can_descend(opt))
        return expr;
    Expr *copy = NULL;
    for (size_t i = 0; i < expr->args.len; i++) {
        const Expr *arg = fold(opt, expr->args.items[i]);
        if (arg == expr->args.items[i]) continue;
        if (!copy) copy = expr_copy(opt->arena, expr);
        copy->args.items[i] = arg;
    }
    if (copy) expr = copy;
    switch (expr->kind) {
    case EXPR_AND:
    case EXPR_OR: return fold_connective(opt, expr);
    case EXPR_CASE: return fold_case(opt, expr);
    case EXPR_COALESCE: return fold_coalesce(opt, expr);
    case EXPR_NOT: return fold_not(opt, expr);
    default: return evaluate(opt, expr);
    }
}
