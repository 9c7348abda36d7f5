/* planner/bind/expr.c: expressions by kind, and the names of result columns. */
#include "planner/bind/bind.h"

bool bind_exprs(Binder *b, AstList asts, ExprList *out) {
    for (size_t i = 0; i < asts.len; i++) {
        const Expr *expr = bind_expr(b, asts.items[i]);
        if (!expr) return false;
        list_push(b->arena, out, expr);
    }
    return true;
}

const Expr *bind_in_clause(Binder *b, const Ast *ast, Clause clause) {
    Level *level = b->level;
    Clause outer = level->clause;
    level->clause = clause;
    const Expr *expr = bind_expr(b, ast);
    level->clause = outer;
    return expr;
}

const Expr *bind_condition(Binder *b, const Ast *ast, Clause clause, const char *construct) {
    return bind_argument(b, bind_in_clause(b, ast, clause), TYPE_BOOL, construct);
}

static const Expr *number(Binder *b, const Ast *ast) {
    if (ast->kind == AST_INTEGER) {
        bool narrow = ast->integer >= INT32_MIN && ast->integer <= INT32_MAX;
        return expr_int(b->arena, narrow ? TYPE_INT4 : TYPE_INT8, ast->integer);
    }
    const Expr *literal = bind_note_origin(b, bind_untyped(b, ast->text), ast);
    return bind_coerce(b, literal, type_of(TYPE_NUMERIC));
}

static const Expr *parameter(Binder *b, const Ast *ast) {
    const SqlText *text = b->text;
    const TypeList *params = b->planner->params;
    uint64_t index = (uint64_t)ast->integer - 1;
    if (index < text->arguments.len) {
        b->oldest_reference = 0;
        return bind_ref(b, text->arguments.items[index]->index);
    }
    bool is_stored = text->foreign || text->recording || b->use == PLAN_USE_MAINTAINED;
    if (is_stored || !params || index >= params->len)
        return FAIL(b, ast->offset, UNDEFINED_PARAMETER, "there is no parameter $%lld",
                    (long long)ast->integer);
    return expr_param(b->arena, params->items[index], (int)index);
}

static const Expr *boolean(Binder *b, const Ast *ast, const char *construct) {
    return bind_argument(b, bind_expr(b, ast), TYPE_BOOL, construct);
}

static const Expr *connective(Binder *b, const Ast *ast) {
    ExprList args = {0};
    for (size_t i = 0; i < ast->args.len; i++)
        list_push(b->arena, &args,
                  boolean(b, ast->args.items[i], ast->kind == AST_AND ? "AND" : "OR"));
    return bind_logic(b, ast->kind == AST_AND ? EXPR_AND : EXPR_OR, args.items, args.len);
}

static const Expr *boolean_test(Binder *b, const Ast *ast) {
    const char *word = ast->kind == AST_IS_TRUE    ? "TRUE"
                       : ast->kind == AST_IS_FALSE ? "FALSE"
                                                   : "UNKNOWN";
    const char *construct = arena_printf(b->arena, "IS %s%s", ast->negated ? "NOT " : "", word);
    const Expr *arg = boolean(b, ast->args.items[0], construct);
    if (ast->kind == AST_IS_FALSE) arg = bind_not(b, arg);
    const Expr *test = ast->kind == AST_IS_UNKNOWN ? bind_is_null(b, arg) : bind_is_true(b, arg);
    return ast->negated ? bind_not(b, test) : test;
}

static bool check_no_sets(Binder *b, size_t before, const char *construct, int offset) {
    if (b->level->set_calls == before) return true;
    return FAIL_HINT(b, offset, FEATURE_NOT_SUPPORTED,
                     "You might be able to move the set-returning function into a LATERAL FROM "
                     "item.",
                     "set-returning functions are not allowed in %s", construct);
}

static const Expr *case_test(Binder *b, const Expr *operand, const Ast *when) {
    const Expr *test = bind_expr(b, when);
    if (operand) test = bind_compare(b, "=", operand, test, bind_start_of(when));
    return bind_argument(b, test, TYPE_BOOL, "CASE/WHEN");
}

static const Expr *case_expr(Binder *b, const Ast *ast) {
    size_t set_calls = b->level->set_calls, arms = ast->args.len / 2;
    const Expr *operand = NULL;
    if (ast->operand) operand = bind_shared(b, bind_typed(b, bind_expr(b, ast->operand)));
    const Expr **args = ARENA_ARRAY(b->arena, const Expr *, 2 * arms + 1);
    /* ELSE comes first, since it has the most say in the result's type. */
    const Expr **results = ARENA_ARRAY(b->arena, const Expr *, arms + 1);
    for (size_t i = 0; i < arms; i++) {
        args[2 * i] = case_test(b, operand, ast->args.items[2 * i]);
        results[i + 1] = bind_expr(b, ast->args.items[2 * i + 1]);
    }
    results[0] = ast->otherwise ? bind_expr(b, ast->otherwise) : bind_untyped(b, NULL);
    Type type;
    if (b->failed || !bind_unify(b, results, arms + 1, "CASE", &type)) return NULL;
    if (!check_no_sets(b, set_calls, "CASE", ast->offset)) return NULL;
    for (size_t i = 0; i < arms; i++) args[2 * i + 1] = results[i + 1];
    args[2 * arms] = results[0];
    return bind_node(b, EXPR_CASE, type, args, 2 * arms + 1);
}

static const Expr *coalesce(Binder *b, const Ast *ast) {
    size_t set_calls = b->level->set_calls;
    ExprList args = {0};
    Type type;
    if (!bind_exprs(b, ast->args, &args) || !bind_unify(b, args.items, args.len, "COALESCE", &type))
        return NULL;
    if (!check_no_sets(b, set_calls, "COALESCE", ast->offset)) return NULL;
    return bind_node(b, EXPR_COALESCE, type, args.items, args.len);
}

static const Expr *extreme(Binder *b, const Ast *ast) {
    bool greatest = ast->kind == AST_GREATEST;
    ExprList args = {0};
    Type type;
    if (!bind_exprs(b, ast->args, &args) ||
        !bind_unify(b, args.items, args.len, greatest ? "GREATEST" : "LEAST", &type))
        return NULL;
    if (type_info(type.id)->unordered)
        return FAIL(b, -1, UNDEFINED_FUNCTION,
                    "could not identify a comparison function for type %s",
                    bind_type_name(b, type.id));
    return bind_internal(b, greatest ? "greatest" : "least", type, args.items, args.len);
}

static const Expr *null_if(Binder *b, const Ast *ast) {
    const Expr *left = bind_shared(b, bind_expr(b, ast->args.items[0]));
    const Expr *equal = bind_compare(b, "=", left, bind_expr(b, ast->args.items[1]), ast->offset);
    if (!equal) return NULL;
    /* PostgreSQL compares these with their kin as they are, so the result keeps their type. */
    bool keeps_type = type_info(left->type.id)->category == 'D' || left->type.id == TYPE_NAME;
    const Expr *value = keeps_type ? left : equal->args.items[0];
    return bind_if(b, equal, expr_const(b->arena, value->type, NULL), value);
}

static const Expr *cast(Binder *b, const Ast *ast) {
    Type type;
    if (!bind_type(b, ast->type, &type)) return NULL;
    const Ast *arg = ast->args.items[0];
    bool typed_array = arg->kind == AST_ARRAY && type_info(type.id)->element;
    return bind_cast(b, typed_array ? bind_array(b, arg, type) : bind_expr(b, arg), type,
                     ast->offset);
}

/* All the collations that we have order by code point, so naming one changes nothing. */
static const Expr *collate(Binder *b, const Ast *ast) {
    static const char *const names[] = {"C", "POSIX", "default", "C.UTF-8", "C.utf8", "ucs_basic"};
    const Expr *arg = bind_expr(b, ast->args.items[0]);
    if (!arg) return NULL;
    const TypeInfo *info = type_info(arg->type.id);
    if (info->element) info = type_info(info->element);
    if (info->category != 'S' && info->id != TYPE_UNKNOWN)
        return FAIL(b, ast->offset, DATATYPE_MISMATCH, "collations are not supported by type %s",
                    bind_type_name(b, arg->type.id));
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!strcmp(names[i], ast->name.name)) return arg;
    return FAIL_HINT(b, ast->offset, UNDEFINED_OBJECT,
                     "Text is ordered by code point, as in the \"C\" collation.",
                     "collation \"%s\" for encoding \"UTF8\" does not exist", ast->name.name);
}

static const Expr *row(Binder *b, const Ast *ast) {
    OutputList fields = {0};
    return bind_row_fields(b, ast, &fields) ? bind_record(b, fields) : NULL;
}

static const Expr *quantified(Binder *b, const Ast *ast) {
    return ast->query ? bind_subquery(b, ast) : bind_array_comparison(b, ast);
}

static const Expr *by_kind(Binder *b, const Ast *ast) {
    const Ast *first = ast->args.len ? ast->args.items[0] : NULL;
    switch (ast->kind) {
    case AST_NULL: return bind_untyped(b, NULL);
    case AST_BOOL: return expr_bool(b->arena, ast->integer);
    case AST_INTEGER:
    case AST_NUMBER: return number(b, ast);
    case AST_STRING: return bind_untyped(b, ast->text);
    case AST_PARAM: return parameter(b, ast);
    case AST_COLUMN: return bind_name(b, ast);
    case AST_STAR: return first ? bind_expr(b, first) : bind_name(b, ast);
    case AST_FIELD: return bind_field(b, bind_expr(b, first), ast->text, bind_start_of(ast));
    case AST_SUBSCRIPT: return bind_subscript(b, ast);
    case AST_OPERATOR:
        if (ast->args.len == 2) return bind_binary(b, ast);
        return bind_operator(b, &ast->name, NULL, bind_expr(b, first), ast->offset);
    case AST_AND:
    case AST_OR: return connective(b, ast);
    case AST_NOT: return bind_not(b, boolean(b, first, "NOT"));
    case AST_IS_NULL: return bind_null_test(b, ast);
    case AST_IS_TRUE:
    case AST_IS_FALSE:
    case AST_IS_UNKNOWN: return boolean_test(b, ast);
    case AST_IS_DISTINCT: return bind_is_distinct(b, ast);
    case AST_BETWEEN: return bind_between(b, ast);
    case AST_IN_LIST: return bind_in_list(b, ast);
    case AST_ANY:
    case AST_ALL: return quantified(b, ast);
    case AST_EXISTS:
    case AST_SUBQUERY:
    case AST_ARRAY_QUERY: return bind_subquery(b, ast);
    case AST_ARRAY: return bind_array(b, ast, type_of(TYPE_NONE));
    case AST_ROW: return row(b, ast);
    case AST_CASE: return case_expr(b, ast);
    case AST_CAST: return cast(b, ast);
    case AST_COLLATE: return collate(b, ast);
    case AST_CALL: return bind_call(b, ast, NULL);
    case AST_COALESCE: return coalesce(b, ast);
    case AST_NULLIF: return null_if(b, ast);
    case AST_GREATEST:
    case AST_LEAST: return extreme(b, ast);
    case AST_GROUPING: return bind_grouping_call(b, ast);
    case AST_SQL_VALUE: return bind_sql_value(b, ast);
    case AST_BIT_STRING:
        return FAIL_HINT(b, ast->offset, FEATURE_NOT_SUPPORTED, "Use bytea or an integer type.",
                         "bit strings are not supported");
    case AST_DEFAULT:
        return FAIL(b, ast->offset, SYNTAX_ERROR, "DEFAULT is not allowed in this context");
    case AST_NAMED_ARG:
    case AST_ROLLUP:
    case AST_CUBE:
    case AST_GROUPING_SETS: break;
    }
    return FAIL(b, ast->offset, SYNTAX_ERROR, "this construct is not allowed in an expression");
}

bool bind_check_maintainable(Binder *b, const Expr *expr, int offset) {
    if (!expr || !bind_is_maintained(b) || !type_needs_names(expr->type.id)) return true;
    return FAIL_HINT(b, offset, FEATURE_NOT_SUPPORTED,
                     "Keep the OID, and cast it in the query that reads the view.",
                     "cannot maintain a value of type %s", bind_type_name(b, expr->type.id));
}

const Expr *bind_expr(Binder *b, const Ast *ast) {
    if (!ast || !bind_may_descend(b)) return NULL;
    const Expr *expr = by_kind(b, ast);
    if (!bind_check_maintainable(b, expr, ast->offset)) return NULL;
    return b->failed ? NULL : bind_note_origin(b, expr, ast);
}

/* A scalar subquery's value is the last argument of what bind_single_row made. */
static const char *subquery_name(const Binder *b, const Ast *ast) {
    for (size_t i = b->origins.len; i-- > 0;) {
        if (b->origins.items[i].ast != ast) continue;
        ExprList args = b->origins.items[i].expr->args;
        return b->space.columns.items[args.items[args.len - 1]->index].name;
    }
    return NULL;
}

/* A name that a cast or CASE around the expression does not replace; NULL if it has none. */
static const char *own_name(const Binder *b, const Ast *ast) {
    switch (ast->kind) {
    case AST_STAR:
        if (ast->args.len || !ast->names.len) return NULL;
        return ast->names.items[ast->names.len - 1];
    case AST_COLUMN: return ast->names.items[ast->names.len - 1];
    case AST_FIELD:
    case AST_SQL_VALUE: return ast->text;
    case AST_SUBSCRIPT:
    case AST_COLLATE:
    case AST_CAST: return own_name(b, ast->args.items[0]);
    case AST_CASE: return ast->otherwise ? own_name(b, ast->otherwise) : NULL;
    case AST_CALL: return ast->name.name;
    case AST_SUBQUERY: return subquery_name(b, ast);
    case AST_EXISTS: return "exists";
    case AST_ARRAY:
    case AST_ARRAY_QUERY: return "array";
    case AST_ROW: return "row";
    case AST_COALESCE: return "coalesce";
    case AST_NULLIF: return "nullif";
    case AST_GREATEST: return "greatest";
    case AST_LEAST: return "least";
    case AST_GROUPING: return "grouping";
    default: return NULL;
    }
}

const char *bind_column_name(const Binder *b, const Ast *ast) {
    const char *name = own_name(b, ast);
    if (name) return name;
    while (ast->kind == AST_COLLATE || ast->kind == AST_SUBSCRIPT) ast = ast->args.items[0];
    if (ast->kind == AST_CAST) return ast->type->name.name;
    return ast->kind == AST_CASE ? "case" : "?column?";
}
