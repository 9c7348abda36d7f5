/* planner/bind/function.c: SQL functions, which are checked when created and inlined when called.
 * A body that is one plain expression becomes part of the caller's; any other becomes a subquery.
 */
#include "parser/parser.h"
#include "planner/bind/bind.h"

static const AstQuery *parse_body(Binder *b, const char *text, int offset) {
    StatementList statements;
    if (!parse_statements(b->arena, text, &statements, b->err)) return bind_failed(b, offset);
    if (statements.len == 1 && statements.items[0]->kind == STATEMENT_SELECT &&
        !statements.items[0]->as_of)
        return statements.items[0]->select;
    return FAIL_HINT(b, offset, FEATURE_NOT_SUPPORTED, "Write the body as a single SELECT.",
                     "a function body must be one query");
}

static bool mismatch(Binder *b, const Object *function, const char *detail) {
    ColumnList results = function->results;
    bind_error(b, -1, SQLSTATE_INVALID_FUNCTION_DEFINITION,
               "return type mismatch in function declared to return %s",
               bind_type_name(b, results.len == 1 ? results.items[0].type.id : TYPE_RECORD));
    error_detail(b->err, "%s", detail);
    return false;
}

static bool check_results(Binder *b, const Object *function, OutputList outputs) {
    ColumnList results = function->results;
    if (outputs.len != results.len)
        return mismatch(b, function,
                        results.len == 1 ? "Final statement must return exactly one column."
                        : outputs.len > results.len ? "Final statement returns too many columns."
                                                    : "Final statement returns too few columns.");
    for (size_t i = 0; i < results.len; i++) {
        TypeId actual = outputs.items[i].expr->type.id, wanted = results.items[i].type.id;
        if (bind_can_coerce(actual, wanted, CAST_ASSIGNMENT)) continue;
        const char *name = bind_type_name(b, actual);
        return mismatch(
            b, function,
            results.len == 1
                ? arena_printf(b->arena, "Actual return type is %s.", name)
                : arena_printf(b->arena, "Final statement returns %s instead of %s at column %zu.",
                               name, bind_type_name(b, wanted), i + 1));
    }
    return true;
}

static bool bind_body(Binder *b, const AstQuery *ast, BoundQuery *query, IntList *columns) {
    const Object *function = b->text->object;
    if (!bind_query(b, ast, query) || !check_results(b, function, query->outputs)) return false;
    Type *types = ARENA_ARRAY(b->arena, Type, function->results.len);
    for (size_t i = 0; i < function->results.len; i++) {
        const Column *result = &function->results.items[i];
        types[i] = result->type;
        query->outputs.items[i].name = result->name ? result->name : function->name;
    }
    return bind_settle(b, query, types, columns);
}

/* Columns that stand for the arguments. They belong to a level that stays open. */
static ExprList placeholders(Binder *b, const Object *function) {
    ExprList columns = {0};
    Level *caller = b->level;
    bind_open_level(b);
    for (size_t i = 0; i < function->columns.len; i++)
        list_push(b->arena, &columns,
                  bind_ref(b, bind_new_column(b, function->columns.items[i].type, "argument")));
    b->level = caller;
    return columns;
}

static bool is_one_expression(const AstQuery *ast) {
    return ast->kind == AST_QUERY_SELECT && ast->targets.len == 1 && !ast->from.len &&
           !ast->where && !ast->group_by.len && !ast->having && !ast->with && !ast->order.len &&
           !ast->limit && !ast->skip && ast->targets.items[0].expr->kind != AST_STAR;
}

typedef struct Substitution {
    ExprList from, to;
} Substitution;

static const Expr *substitute_argument(Walk *walk, const Expr *expr) {
    const Substitution *substitution = walk->context;
    for (size_t i = 0; expr->kind == EXPR_COLUMN && i < substitution->from.len; i++)
        if (substitution->from.items[i]->index == expr->index) return substitution->to.items[i];
    return NULL;
}

static const Expr *none_is_null(Binder *b, ExprList args) {
    ExprList tests = {0};
    for (size_t i = 0; i < args.len; i++)
        list_push(b->arena, &tests, bind_not(b, bind_is_null(b, args.items[i])));
    return bind_logic(b, EXPR_AND, tests.items, tests.len);
}

/* NULL with no error if the expression needs nodes of its own. */
static const Expr *as_expression(Binder *b, const Overload *call, const Ast *ast, int offset) {
    const Object *function = call->function;
    int oldest = b->oldest_reference;
    Surroundings outer = bind_enter_text(b, function, &function->body, offset);
    Substitution arguments = {b->text->arguments = placeholders(b, function)};
    Level *level = bind_open_level(b);
    level->clause = (Clause){"SELECT", .aggregates = true, .windows = true, .sets = true};
    const Expr *value = bind_coerce(b, bind_expr(b, ast), function->results.items[0].type);
    bind_close_level(b);
    bind_leave_text(b, outer);
    b->oldest_reference = oldest;
    if (!value || level->unattached || level->aggregates.len) return NULL;
    if (function->strict) value = bind_only_if(b, none_is_null(b, arguments.from), value);
    for (size_t i = 0; i < call->args.len; i++)
        list_push(b->arena, &arguments.to, bind_shared(b, call->args.items[i]));
    Walk walk = bind_walk(b, substitute_argument, &arguments);
    return b->failed ? NULL : bind_walk_expr(&walk, value);
}

static bool as_query(Binder *b, const Object *function, const AstQuery *ast, ExprList args,
                     int offset, BoundQuery *query, IntList *columns) {
    int oldest = b->oldest_reference;
    Surroundings outer = bind_enter_text(b, function, &function->body, offset);
    b->text->arguments = args;
    bool ok = bind_body(b, ast, query, columns);
    bind_leave_text(b, outer);
    b->oldest_reference = oldest;
    if (!ok) return false;
    if (function->strict) {
        query->rel = rel_new(&b->space, REL_FILTER, query->rel, NULL);
        list_push(b->arena, &query->rel->exprs, none_is_null(b, args));
    }
    return true;
}

static Pending *rows_of(Binder *b, const BoundQuery *query, IntList columns, ExprList args) {
    Pending *set = bind_new_pending(b, PENDING_SET);
    set->rel = query->rel;
    set->results = columns;
    set->args = args;
    set->order = bind_natural_order(b, &query->order);
    for (size_t i = 0; i < columns.len; i++)
        bind_pending_column(b, set, bind_type_of(b, columns.items[i]),
                            query->outputs.items[i].name);
    return set;
}

static const Expr *first_row_of(Binder *b, BoundQuery *query, ExprList args) {
    query->rel =
        bind_first_row(b, query->rel, (SortKeyList){0}, bind_natural_order(b, &query->order));
    ExprList values = bind_single_row(b, query, &args);
    if (values.len == 1) return values.items[0];
    for (size_t i = 0; i < values.len; i++) query->outputs.items[i].expr = values.items[i];
    return bind_record(b, query->outputs);
}

const Expr *bind_inline(Binder *b, const Overload *overload, int offset, Pending **set) {
    const Object *function = overload->function;
    for (const SqlText *text = b->text; text; text = text->parent)
        if (text->object && text->object->id == function->id)
            return FAIL_HINT(b, offset, FEATURE_NOT_SUPPORTED, "Use WITH RECURSIVE.",
                             "function %s cannot call itself", function->name);
    const AstQuery *ast = parse_body(b, function->body.text, offset);
    if (!ast) return NULL;
    if (!function->returns_set && is_one_expression(ast)) {
        const Expr *value = as_expression(b, overload, ast->targets.items[0].expr, offset);
        if (value || b->failed) return value;
    }
    if (b->level->clause.standalone && !function->returns_set)
        return FAIL_HINT(
            b, offset, FEATURE_NOT_SUPPORTED, "Use a function whose body is one expression.",
            "cannot use a function that runs a query in %s", b->level->clause.standalone);
    ExprList args = {0};
    for (size_t i = 0; i < overload->args.len; i++)
        list_push(b->arena, &args, bind_once(b, overload->args.items[i]));
    BoundQuery query;
    IntList columns;
    if (!as_query(b, function, ast, args, offset, &query, &columns)) return NULL;
    if (!function->returns_set) return first_row_of(b, &query, args);
    *set = rows_of(b, &query, columns, args);
    return NULL;
}

/* A function's types have no modifiers. */
static bool declare(Binder *b, Object *function, ColumnList *list, const char *name,
                    const AstType *type) {
    Column column = {name ? arena_strdup(&function->arena, name) : NULL};
    if (!bind_type(b, type, &column.type)) return false;
    column.type.mod = -1;
    for (size_t i = 0; name && i < list->len; i++)
        if (list->items[i].name && !strcmp(list->items[i].name, name))
            return FAIL(b, -1, INVALID_FUNCTION_DEFINITION,
                        "parameter name \"%s\" used more than once", name);
    list_push(&function->arena, list, column);
    return true;
}

static bool declare_parameters(Binder *b, FunctionParamList params, Object *function) {
    if (params.len > BIND_MAX_ARGS)
        return FAIL(b, -1, TOO_MANY_ARGUMENTS, "functions cannot have more than %d arguments",
                    BIND_MAX_ARGS);
    for (size_t i = 0; i < params.len; i++) {
        const FunctionParam *param = &params.items[i];
        if (!declare(b, function, &function->columns, param->name, param->type)) return false;
        if (i && params.items[i - 1].default_value.expr && !param->default_value.expr)
            return FAIL(b, -1, INVALID_FUNCTION_DEFINITION,
                        "input parameters after one with a default value must also have defaults");
        if (!param->default_value.expr) continue;
        Column *column = &function->columns.items[i];
        Column named = {column->name ? column->name : "parameter", column->type};
        BoundSql sql;
        if (!plan_default(b->planner, &param->default_value, &named, &sql, &b->depends_on, b->err))
            return false;
        column->default_value = object_copy_sql(function, &sql);
    }
    return true;
}

/* The table or view that a type's name stands for, if it is no type. */
static const Object *row_type(const Binder *b, const AstType *type) {
    const Planner *planner = b->planner;
    if (type->array || (!type->name.schema && type_by_name(type->name.name))) return NULL;
    const Object *object =
        catalog_resolve(planner->catalog, planner->search_path, type->name.schema, type->name.name);
    return object && object_is_relation(object) ? object : NULL;
}

static void declare_row(Binder *b, const Object *relation, Object *function) {
    id_list_add(b->arena, &b->depends_on, relation->id);
    for (size_t i = 0; i < relation->columns.len; i++) {
        const Column *column = &relation->columns.items[i];
        list_push(&function->arena, &function->results,
                  (Column){arena_strdup(&function->arena, column->name), column->type});
    }
}

static bool declare_results(Binder *b, const CreateFunction *definition, Object *function) {
    AstColumnList columns = definition->returns_columns;
    for (size_t i = 0; i < columns.len; i++)
        if (!declare(b, function, &function->results, columns.items[i].name, columns.items[i].type))
            return false;
    if (columns.len) return true;
    const Object *relation = definition->returns ? row_type(b, definition->returns) : NULL;
    if (relation) return declare_row(b, relation, function), true;
    if (definition->returns)
        return declare(b, function, &function->results, NULL, definition->returns);
    return FAIL(b, -1, INVALID_FUNCTION_DEFINITION, "function result type must be specified");
}

bool plan_function(const Planner *planner, const CreateFunction *definition, Object *function,
                   Error *err) {
    Binder *b = binder_new(planner, PLAN_USE_VIEW, err);
    function->returns_set = definition->returns_set;
    function->strict = definition->strict;
    if (!declare_parameters(b, definition->params, function) ||
        !declare_results(b, definition, function))
        return false;
    BoundSql body = {definition->body};
    if (!body.text) {
        body.text =
            arena_printf(b->arena, "SELECT %s",
                         text_range_copy(b->arena, planner->text, definition->result.range));
        /* As in PostgreSQL, only a quoted body's literals are read at each call. */
        body.zone = bind_zone_name(b);
    }
    *b->text = (SqlText){.object = function,
                         .recording = &body,
                         .foreign = true,
                         .reference = -1,
                         .style = b->text->style,
                         .arguments = placeholders(b, function)};
    const AstQuery *ast = parse_body(b, body.text, -1);
    BoundQuery query;
    IntList columns;
    if (!ast || !bind_body(b, ast, &query, &columns)) return false;
    function->body = object_copy_sql(function, &body);
    object_add_dependencies(function, &b->depends_on);
    return true;
}
