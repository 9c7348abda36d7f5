/* planner/predicates.c: reading and making scalar expressions over column ids. */
#include "planner/optimizer.h"

enum { MOST_COMPARED = 100 };

ExprList exprs_one(Optimizer *opt, const Expr *expr) {
    return (ExprList){arena_memdup(opt->arena, &expr, sizeof(const Expr *)), 1, 1};
}

ExprList exprs_concat(Optimizer *opt, ExprList a, ExprList b) {
    ExprList list = {0};
    for (size_t i = 0; i < a.len; i++) list_push(opt->arena, &list, a.items[i]);
    for (size_t i = 0; i < b.len; i++) list_push(opt->arena, &list, b.items[i]);
    return list;
}

bool exprs_contain(ExprList list, const Expr *expr) {
    for (size_t i = 0; i < list.len; i++)
        if (expr_equal(list.items[i], expr)) return true;
    return false;
}

bool exprs_seen(ExprList list, const Expr *expr) {
    list.len = MIN(list.len, (size_t)MOST_COMPARED);
    return exprs_contain(list, expr);
}

bool exprs_can_fail(ExprList list) {
    for (size_t i = 0; i < list.len; i++)
        if (expr_can_fail(list.items[i])) return true;
    return false;
}

bool exprs_are_volatile(ExprList list) {
    for (size_t i = 0; i < list.len; i++)
        if (expr_is_volatile(list.items[i])) return true;
    return false;
}

bool expr_is_bool(const Expr *expr, bool value) {
    return expr->kind == EXPR_CONST && !expr->is_null && expr->value.i == value;
}

bool expr_is_trivial(const Expr *expr) {
    return expr->kind == EXPR_COLUMN || expr->kind == EXPR_CONST || expr->kind == EXPR_PARAM;
}

void add_conjuncts(Optimizer *opt, ExprList *list, const Expr *expr) {
    if (expr->kind == EXPR_AND) {
        for (size_t i = 0; i < expr->args.len; i++) add_conjuncts(opt, list, expr->args.items[i]);
    } else if (!expr_is_bool(expr, true)) {
        list_push(opt->arena, list, expr);
    }
}

void add_expr_columns(Optimizer *opt, ColumnSet *set, const Expr *expr) {
    if (!expr) return;
    if (expr->kind == EXPR_COLUMN) columns_add(opt->arena, set, expr->index);
    for (size_t i = 0; i < expr->args.len; i++) add_expr_columns(opt, set, expr->args.items[i]);
}

ColumnSet exprs_columns(Optimizer *opt, ExprList list) {
    ColumnSet set = {0};
    for (size_t i = 0; i < list.len; i++) add_expr_columns(opt, &set, list.items[i]);
    return set;
}

bool expr_reads(const Expr *expr, ColumnSet columns) {
    if (expr->kind == EXPR_COLUMN) return columns_has(columns, expr->index);
    for (size_t i = 0; i < expr->args.len; i++)
        if (expr_reads(expr->args.items[i], columns)) return true;
    return false;
}

bool expr_has_columns(const Expr *expr) {
    for (size_t i = 0; i < expr->args.len; i++)
        if (expr_has_columns(expr->args.items[i])) return true;
    return expr->kind == EXPR_COLUMN;
}

static const Expr *replace_columns(Optimizer *opt, const Expr *expr, const ColumnMap *map,
                                   bool *has_new_constant) {
    if (expr->kind == EXPR_COLUMN) {
        const Expr *value = column_map_get(map, expr->index);
        if (value && value->kind == EXPR_CONST) *has_new_constant = true;
        return value ? value : expr;
    }
    if (!expr->args.len || !can_descend(opt)) return expr;
    Expr *copy = expr_copy(opt->arena, expr);
    for (size_t i = 0; i < expr->args.len; i++)
        copy->args.items[i] = replace_columns(opt, expr->args.items[i], map, has_new_constant);
    return copy;
}

const Expr *substitute(Optimizer *opt, const Expr *expr, const ColumnMap *map) {
    bool has_new_constant = false;
    expr = replace_columns(opt, expr, map, &has_new_constant);
    return has_new_constant ? fold(opt, expr) : expr;
}

/* Adds the columns whose being NULL makes `expr` NULL. */
static void add_strict_columns(Optimizer *opt, ColumnSet *set, const Expr *expr) {
    if (expr->kind == EXPR_COLUMN) columns_add(opt->arena, set, expr->index);
    bool strict = expr->kind == EXPR_CAST || expr->kind == EXPR_NOT ||
                  (expr->kind == EXPR_CALL && !expr->func->takes_nulls);
    for (size_t i = 0; strict && i < expr->args.len; i++)
        add_strict_columns(opt, set, expr->args.items[i]);
}

static ColumnSet rejected_by(Optimizer *opt, const Expr *expr) {
    ColumnSet set = {0};
    if (expr->kind == EXPR_AND) return rejected_nulls(opt, expr->args);
    if (expr->kind == EXPR_OR) {
        for (size_t i = 0; i < expr->args.len && (!i || set.len); i++) {
            ColumnSet arm = rejected_by(opt, expr->args.items[i]);
            set = i ? columns_common(opt->arena, set, arm) : arm;
        }
        return set;
    }
    if (expr->kind == EXPR_NOT && expr->args.items[0]->kind == EXPR_IS_NULL)
        expr = expr->args.items[0]->args.items[0];
    else if (expr->kind == EXPR_ANY && !expr->func->takes_nulls)
        expr = expr->args.items[0];
    add_strict_columns(opt, &set, expr);
    return set;
}

ColumnSet rejected_nulls(Optimizer *opt, ExprList conditions) {
    ColumnSet set = {0};
    for (size_t i = 0; i < conditions.len; i++) {
        ColumnSet more = rejected_by(opt, conditions.items[i]);
        for (size_t c = 0; c < more.len; c++) columns_add(opt->arena, &set, more.items[c]);
    }
    return set;
}

/* The widest type with the same key bytes. */
static TypeId key_family(TypeId id) {
    switch (id) {
    case TYPE_INT2:
    case TYPE_INT4: return TYPE_INT8;
    case TYPE_FLOAT4: return TYPE_FLOAT8;
    case TYPE_VARCHAR:
    case TYPE_NAME: return TYPE_TEXT;
    default: return id;
    }
}

static const Expr *without_widening(const Expr *expr) {
    while (expr->kind == EXPR_CAST && expr->type.mod < 0) {
        TypeId from = expr->args.items[0]->type.id, to = expr->type.id;
        if (to != from && to != key_family(from) && !(from == TYPE_INT2 && to == TYPE_INT4)) break;
        expr = expr->args.items[0];
    }
    return expr;
}

bool as_comparison(const Expr *expr, Comparison *out) {
    static const char *const names[] = {
        [COMPARE_EQ] = "=",  [COMPARE_NE] = "<>", [COMPARE_LT] = "<",
        [COMPARE_LE] = "<=", [COMPARE_GT] = ">",  [COMPARE_GE] = ">="};
    if (expr->kind != EXPR_CALL || expr->args.len != 2) return false;
    const Expr *left = expr->args.items[0], *right = expr->args.items[1];
    if (key_family(left->type.id) != key_family(right->type.id)) return false;
    for (size_t op = 0; op < COUNT_OF(names); op++) {
        if (strcmp(expr->func->name, names[op]) != 0) continue;
        *out = (Comparison){(Comparator)op, without_widening(left), without_widening(right)};
        return true;
    }
    return false;
}

Comparator comparator_mirrored(Comparator op) {
    static const Comparator mirrored[] = {
        [COMPARE_EQ] = COMPARE_EQ, [COMPARE_NE] = COMPARE_NE, [COMPARE_LT] = COMPARE_GT,
        [COMPARE_LE] = COMPARE_GE, [COMPARE_GT] = COMPARE_LT, [COMPARE_GE] = COMPARE_LE};
    return mirrored[op];
}

Comparator comparator_negated(Comparator op) {
    static const Comparator opposites[] = {
        [COMPARE_EQ] = COMPARE_NE, [COMPARE_NE] = COMPARE_EQ, [COMPARE_LT] = COMPARE_GE,
        [COMPARE_LE] = COMPARE_GT, [COMPARE_GT] = COMPARE_LE, [COMPARE_GE] = COMPARE_LT};
    return opposites[op];
}

bool as_comparison_on(const Expr *expr, ColumnSet columns, Comparison *out) {
    if (!as_comparison(expr, out) || expr_is_volatile(expr)) return false;
    bool on_left = expr_reads(out->left, columns), on_right = expr_reads(out->right, columns);
    if (on_right) *out = (Comparison){comparator_mirrored(out->op), out->right, out->left};
    return on_left != on_right;
}

int compared_column(const Expr *expr) {
    Comparison test;
    if (!as_comparison(expr, &test) || expr_is_volatile(expr)) return NO_COLUMN;
    if (test.left->kind == EXPR_COLUMN && !expr_has_columns(test.right)) return test.left->index;
    if (test.right->kind == EXPR_COLUMN && !expr_has_columns(test.left)) return test.right->index;
    return NO_COLUMN;
}

const Expr *make_unary(Optimizer *opt, ExprKind kind, const Expr *arg) {
    return expr_new(opt->arena, kind, type_of(TYPE_BOOL), &arg, 1);
}

const Expr *make_not_null(Optimizer *opt, const Expr *arg) {
    return make_unary(opt, EXPR_NOT, make_unary(opt, EXPR_IS_NULL, arg));
}

const Expr *make_connective(Optimizer *opt, ExprKind kind, ExprList args) {
    if (!args.len) return expr_bool(opt->arena, kind == EXPR_AND);
    if (args.len == 1) return args.items[0];
    return expr_new(opt->arena, kind, type_of(TYPE_BOOL), args.items, args.len);
}

const Expr *make_coalesce(Optimizer *opt, const Expr *first, const Expr *second) {
    return expr_new(opt->arena, EXPR_COALESCE, first->type, (const Expr *[]){first, second}, 2);
}

const Expr *make_int8_operator(Optimizer *opt, const char *name, const Expr *a, const Expr *b) {
    const Func *func = func_find(name, (TypeId[]){TYPE_INT8, TYPE_INT8}, 2);
    assert(func);
    return expr_call(opt->arena, func, type_of(func->result), (const Expr *[]){a, b}, 2);
}
