/* planner/bind/compare.c: comparisons, of values and of rows, in terms of operators and logic. */
#include "planner/bind/bind.h"

/* One side of a comparison: a value, or the fields of a row constructor. */
typedef struct Operand {
    const Ast *ast;
    bool is_row;
    OutputList fields;
    const Expr *value;
} Operand;

static bool bind_operand(Binder *b, const Ast *ast, Operand *out) {
    *out = (Operand){.ast = ast, .is_row = ast->kind == AST_ROW};
    if (out->is_row) return bind_row_fields(b, ast, &out->fields);
    return (out->value = bind_expr(b, ast));
}

/* A parameter's first use may have given it a type. */
static const Expr *current(Binder *b, const Expr *expr) {
    if (!expr || expr->kind != EXPR_PARAM) return expr;
    return bind_coerce(b, expr, b->planner->params->items[expr->index]);
}

static const Expr *value_of(Binder *b, const Operand *operand) {
    return operand->is_row ? bind_record(b, operand->fields) : current(b, operand->value);
}

static bool share_operand(Binder *b, Operand *operand) {
    if (!operand->is_row) operand->value = bind_shared(b, operand->value);
    for (size_t i = 0; i < operand->fields.len; i++)
        operand->fields.items[i].expr = bind_shared(b, operand->fields.items[i].expr);
    return !b->failed;
}

const Expr *bind_compare(Binder *b, const char *symbol, const Expr *left, const Expr *right,
                         int offset) {
    return bind_operator(b, &(AstName){.name = symbol}, left, right, offset);
}

/* The first pair that is not equal decides, and gives NULL if it has one. */
static const Expr *order_rows(Binder *b, const char *symbol, ExprList left, ExprList right,
                              int offset) {
    const char *strict = symbol[0] == '<' ? "<" : ">";
    size_t last = left.len - 1;
    ExprList arms = {0};
    for (size_t i = 0; i < last && !b->failed; i++) {
        const Expr *x = bind_shared(b, left.items[i]), *y = bind_shared(b, right.items[i]);
        const Expr *decided = bind_compare(b, strict, x, y, offset);
        const Expr *equal = bind_compare(b, "=", current(b, x), current(b, y), offset);
        list_push(b->arena, &arms, bind_not(b, bind_is_true(b, equal)));
        list_push(b->arena, &arms, decided);
    }
    list_push(b->arena, &arms,
              bind_compare(b, symbol, left.items[last], right.items[last], offset));
    return last ? bind_node(b, EXPR_CASE, type_of(TYPE_BOOL), arms.items, arms.len) : arms.items[0];
}

static bool is_ordering(const char *symbol) {
    return (symbol[0] == '<' || symbol[0] == '>') && (!symbol[1] || !strcmp(symbol + 1, "="));
}

static bool check_same_width(Binder *b, size_t left, size_t right, int offset) {
    if (left == right) return true;
    return FAIL(b, offset, SYNTAX_ERROR, "unequal number of entries in row expressions");
}

const Expr *bind_compare_rows(Binder *b, const AstName *name, ExprList left, ExprList right,
                              int offset) {
    const char *symbol = name->name;
    if (!check_same_width(b, left.len, right.len, offset)) return NULL;
    if (!left.len)
        return FAIL(b, offset, FEATURE_NOT_SUPPORTED, "cannot compare rows of zero length");
    if (is_ordering(symbol)) return order_rows(b, symbol, left, right, offset);
    ExprList tests = {0};
    for (size_t i = 0; i < left.len; i++) {
        const Expr *test = bind_operator(b, name, left.items[i], right.items[i], offset);
        if (!test) return NULL;
        if (test->type.id != TYPE_BOOL)
            return FAIL(b, offset, DATATYPE_MISMATCH,
                        "row comparison operator must yield type boolean, not type %s",
                        bind_type_name(b, test->type.id));
        list_push(b->arena, &tests, test);
    }
    if (tests.len > 1 && strcmp(symbol, "=") != 0 && strcmp(symbol, "<>") != 0)
        return FAIL_HINT(b, offset, FEATURE_NOT_SUPPORTED,
                         "Row comparison operators must be associated with btree operator "
                         "families.",
                         "could not determine interpretation of row comparison operator %s",
                         symbol);
    return bind_logic(b, symbol[0] == '=' ? EXPR_AND : EXPR_OR, tests.items, tests.len);
}

static const Expr *compare(Binder *b, const AstName *name, const Operand *left,
                           const Operand *right, int offset) {
    if (left->is_row && right->is_row)
        return bind_compare_rows(b, name, bind_output_exprs(b, left->fields),
                                 bind_output_exprs(b, right->fields), offset);
    return bind_operator(b, name, value_of(b, left), value_of(b, right), offset);
}

const Expr *bind_binary(Binder *b, const Ast *ast) {
    Operand left, right;
    const Ast *second = ast->args.items[1];
    if (!bind_operand(b, ast->args.items[0], &left)) return NULL;
    if (left.is_row && second->kind == AST_SUBQUERY) {
        ExprList row;
        if (!bind_row_subquery(b, second, &row)) return NULL;
        if (row.len != left.fields.len)
            return FAIL(b, ast->offset, SYNTAX_ERROR, "subquery has too %s columns",
                        row.len > left.fields.len ? "many" : "few");
        return bind_compare_rows(b, &ast->name, bind_output_exprs(b, left.fields), row,
                                 ast->offset);
    }
    if (!bind_operand(b, second, &right)) return NULL;
    return compare(b, &ast->name, &left, &right, ast->offset);
}

static const Expr *null_test(Binder *b, const Expr *value, bool negated) {
    const Expr *test = bind_is_null(b, value->kind == EXPR_CONST ? bind_typed(b, value) : value);
    return negated ? bind_not(b, test) : test;
}

const Expr *bind_null_test(Binder *b, const Ast *ast) {
    Operand arg;
    if (!bind_operand(b, ast->args.items[0], &arg)) return NULL;
    if (arg.is_row) {
        ExprList tests = {0};
        for (size_t i = 0; i < arg.fields.len; i++)
            list_push(b->arena, &tests, null_test(b, arg.fields.items[i].expr, ast->negated));
        return bind_logic(b, EXPR_AND, tests.items, tests.len);
    }
    if (arg.value->type.id != TYPE_RECORD) return null_test(b, arg.value, ast->negated);
    const char *name = ast->negated ? "record_is_not_null" : "record_is_null";
    const Expr *test = bind_internal(b, name, type_of(TYPE_BOOL), &arg.value, 1);
    const Expr *args[] = {test, expr_bool(b->arena, !ast->negated)};
    return bind_node(b, EXPR_COALESCE, type_of(TYPE_BOOL), args, COUNT_OF(args));
}

static bool is_null_literal(const Expr *expr) {
    return expr->kind == EXPR_CONST && expr->is_null && expr->type.id == TYPE_UNKNOWN;
}

static const Expr *not_distinct(Binder *b, const Expr *left, const Expr *right, int offset) {
    if (!left || !right) return NULL;
    if (is_null_literal(left)) return null_test(b, right, false);
    if (is_null_literal(right)) return null_test(b, left, false);
    const Expr *equal = bind_compare(b, "=", left, right, offset);
    if (!equal) return NULL;
    const Expr *args[] = {equal->args.items[0], equal->args.items[1]};
    Type type;
    if (!bind_unify(b, args, 2, "IS DISTINCT FROM", &type)) return NULL;
    return bind_internal(b, "is_not_distinct", type_of(TYPE_BOOL), args, 2);
}

const Expr *bind_is_distinct(Binder *b, const Ast *ast) {
    Operand left, right;
    if (!bind_operand(b, ast->args.items[0], &left) || !bind_operand(b, ast->args.items[1], &right))
        return NULL;
    ExprList tests = {0};
    if (!left.is_row || !right.is_row)
        list_push(b->arena, &tests,
                  not_distinct(b, value_of(b, &left), value_of(b, &right), ast->offset));
    else if (check_same_width(b, left.fields.len, right.fields.len, ast->offset))
        for (size_t i = 0; i < left.fields.len; i++)
            list_push(b->arena, &tests,
                      not_distinct(b, left.fields.items[i].expr, right.fields.items[i].expr,
                                   ast->offset));
    const Expr *same = bind_logic(b, EXPR_AND, tests.items, tests.len);
    return ast->negated ? same : bind_not(b, same);
}

static const Expr *in_range(Binder *b, const Ast *ast, const Operand *value, const Operand *low,
                            const Operand *high) {
    const Expr *tests[2];
    tests[0] = compare(b, &(AstName){.name = ast->negated ? "<" : ">="}, value, low, ast->offset);
    tests[1] = compare(b, &(AstName){.name = ast->negated ? ">" : "<="}, value, high, ast->offset);
    return bind_logic(b, ast->negated ? EXPR_OR : EXPR_AND, tests, 2);
}

const Expr *bind_between(Binder *b, const Ast *ast) {
    Operand args[3];
    for (size_t i = 0; i < 3; i++) {
        if (!bind_operand(b, ast->args.items[i], &args[i])) return NULL;
        if ((!i || ast->symmetric) && !share_operand(b, &args[i])) return NULL;
    }
    const Expr *test = in_range(b, ast, &args[0], &args[1], &args[2]);
    if (!ast->symmetric) return test;
    const Expr *tests[] = {test, in_range(b, ast, &args[0], &args[2], &args[1])};
    return bind_logic(b, ast->negated ? EXPR_AND : EXPR_OR, tests, 2);
}

static const Expr *note_local_column(Walk *walk, const Expr *expr) {
    if (expr->kind != EXPR_COLUMN) return NULL;
    const ColumnInfo *info = bind_info(walk->b, expr->index);
    if (info->level == walk->b->level && !info->pending) *(bool *)walk->context = true;
    return NULL;
}

static bool is_fixed(Binder *b, const Operand *operand) {
    bool varies = false;
    Walk walk = bind_walk(b, note_local_column, &varies);
    bind_walk_expr(&walk, operand->value);
    return !operand->is_row && !varies;
}

/* As in PostgreSQL, entries that do not depend on the row first take one type, if they can. */
static bool unify_list(Binder *b, Operand *args, size_t count) {
    LIST(TypeId) types = {0};
    IntList fixed = {0};
    list_push(b->arena, &types, args[0].value->type.id);
    for (size_t i = 1; i < count; i++) {
        if (!is_fixed(b, &args[i])) continue;
        list_push(b->arena, &types, args[i].value->type.id);
        list_push(b->arena, &fixed, (int)i);
    }
    TypeId type = bind_common_type_id(types.items, types.len, NULL, NULL);
    if (fixed.len < 2 || !type) return true;
    for (size_t i = 0; i < types.len; i++)
        if (!bind_can_coerce(types.items[i], type, CAST_IMPLICIT)) return true;
    for (size_t i = 0; i < fixed.len; i++) {
        Operand *entry = &args[fixed.items[i]];
        if (!(entry->value = bind_coerce(b, entry->value, type_of(type)))) return false;
    }
    return true;
}

/* Many comparisons of one value with constants become one search of an array. NULL if not. */
static const Expr *as_array_search(Binder *b, ExprList tests, bool negated) {
    enum { FEWEST_ENTRIES = 9 };
    if (tests.len < FEWEST_ENTRIES) return NULL;
    const Expr *first = tests.items[0];
    ExprList entries = {0};
    for (size_t i = 0; i < tests.len; i++) {
        const Expr *test = tests.items[i];
        if (test->kind != EXPR_CALL || test->func != first->func ||
            !expr_equal(test->args.items[0], first->args.items[0]))
            return NULL;
        const Expr *entry = test->args.items[1];
        if (entry->kind == EXPR_CAST && !expr_can_fail(entry)) entry = entry->args.items[0];
        if (entry->kind != EXPR_CONST && entry->kind != EXPR_PARAM) return NULL;
        list_push(b->arena, &entries, test->args.items[1]);
    }
    const TypeInfo *element = type_info(entries.items[0]->type.id);
    if (element->category == 'A' || element->category == 'P' || !element->array) return NULL;
    const Expr *array =
        bind_internal(b, "make_array", type_of(element->array), entries.items, entries.len);
    Expr *search = expr_new(b->arena, negated ? EXPR_ALL : EXPR_ANY, first->type,
                            EXPRS(first->args.items[0], array));
    search->func = first->func;
    return search;
}

const Expr *bind_in_list(Binder *b, const Ast *ast) {
    size_t count = ast->args.len;
    Operand *args = ARENA_ARRAY(b->arena, Operand, count);
    for (size_t i = 0; i < count; i++)
        if (!bind_operand(b, ast->args.items[i], &args[i])) return NULL;
    if (count > 2 && !share_operand(b, &args[0])) return NULL;
    if (!args[0].is_row && !unify_list(b, args, count)) return NULL;
    AstName name = {.name = ast->negated ? "<>" : "="};
    ExprList tests = {0};
    for (size_t i = 1; i < count && !b->failed; i++)
        list_push(b->arena, &tests, compare(b, &name, &args[0], &args[i], ast->offset));
    if (b->failed) return NULL;
    const Expr *search = as_array_search(b, tests, ast->negated);
    if (search) return search;
    return bind_logic(b, ast->negated ? EXPR_AND : EXPR_OR, tests.items, tests.len);
}

const Expr *bind_array_comparison(Binder *b, const Ast *ast) {
    ExprList args = {0};
    if (!bind_exprs(b, ast->args, &args)) return NULL;
    const Expr *array = args.items[1];
    TypeId element =
        array->type.id == TYPE_UNKNOWN ? TYPE_UNKNOWN : type_info(array->type.id)->element;
    if (!element)
        return FAIL(b, ast->offset, WRONG_OBJECT_TYPE,
                    "op ANY/ALL (array) requires array on right side");
    const Expr *sample = expr_const(b->arena, type_of(element), NULL);
    const Expr *test = bind_operator(b, &ast->name, args.items[0], sample, ast->offset);
    if (!test) return NULL;
    if (test->type.id != TYPE_BOOL)
        return FAIL(b, ast->offset, WRONG_OBJECT_TYPE,
                    "op ANY/ALL (array) requires operator to yield boolean");
    Type type;
    if (!bind_array_of(b, test->args.items[1]->type, ast->offset, &type)) return NULL;
    args.items[0] = test->args.items[0];
    if (!(args.items[1] = bind_coerce(b, array, type))) return NULL;
    if (!bind_check_operands(b, args.items[0], args.items[1], ast->offset)) return NULL;
    ExprKind kind = ast->kind == AST_ANY ? EXPR_ANY : EXPR_ALL;
    Expr *expr = expr_new(b->arena, kind, type_of(TYPE_BOOL), args.items, 2);
    expr->func = test->func;
    return expr;
}
