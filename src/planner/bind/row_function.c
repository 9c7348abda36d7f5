/* planner/bind/row_function.c: functions in FROM whose columns the query defines, by a column
 * definition list or by naming a relation, as in json_populate_record(NULL::orders, x).
 * Each becomes a call of *_populate_record[set] on a row of NULLs with those columns. */
#include "planner/bind/bind.h"

typedef struct RowFunction {
    const char *defined, *populated; /* Its names without a base row, and with one. */
} RowFunction;

static const RowFunction *find_row_function(const Ast *call) {
    static const RowFunction functions[] = {
        {"json_to_record", "json_populate_record"},
        {"json_to_recordset", "json_populate_recordset"},
        {"jsonb_to_record", "jsonb_populate_record"},
        {"jsonb_to_recordset", "jsonb_populate_recordset"},
    };
    if (call->kind != AST_CALL) return NULL;
    if (call->name.schema && strcmp(call->name.schema, "pg_catalog") != 0) return NULL;
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (!strcmp(call->name.name, functions[i].defined) ||
            !strcmp(call->name.name, functions[i].populated))
            return &functions[i];
    return NULL;
}

/* The type in a first argument of `NULL::type`. */
static const AstName *null_base_type(const Ast *call) {
    const Ast *base = call->args.len == 2 ? call->args.items[0] : NULL;
    if (!base || base->kind != AST_CAST || base->args.items[0]->kind != AST_NULL ||
        base->type->array)
        return NULL;
    return &base->type->name;
}

bool bind_is_row_function(const Ast *call) {
    const RowFunction *function = find_row_function(call);
    return function && (!strcmp(call->name.name, function->defined) || null_base_type(call));
}

static bool listed_columns(Binder *b, const AstFromFunction *entry, ColumnList *out) {
    if (!entry->columns.len)
        return FAIL(b, entry->call->offset, SYNTAX_ERROR,
                    "a column definition list is required for functions returning \"record\"");
    for (size_t i = 0; i < entry->columns.len; i++) {
        const AstColumn *listed = &entry->columns.items[i];
        Column column = {listed->name};
        if (!bind_type(b, listed->type, &column.type)) return false;
        for (size_t j = 0; j < i; j++)
            if (!strcmp(out->items[j].name, column.name))
                return FAIL(b, -1, DUPLICATE_COLUMN, "column name \"%s\" specified more than once",
                            column.name);
        list_push(b->arena, out, column);
    }
    return true;
}

static bool defined_columns(Binder *b, const AstFromFunction *entry, ColumnList *out) {
    const AstName *type = null_base_type(entry->call);
    if (!type || !strcmp(type->name, "record")) return listed_columns(b, entry, out);
    if (entry->columns.len)
        return FAIL(b, entry->columns.items[0].offset, SYNTAX_ERROR,
                    "a column definition list is redundant for a function returning a named "
                    "composite type");
    const Object *relation = bind_find_relation(b, type, &out->len);
    if (relation) out->items = relation->columns.items;
    return relation;
}

/* Binds the function's form without a base row, and then gives it `base`. */
static const Expr *call_with_base(Binder *b, const Ast *ast, const Expr *base, Pending **set) {
    const RowFunction *function = find_row_function(ast);
    Ast *plain = arena_memdup(b->arena, ast, sizeof *ast);
    plain->name =
        (AstName){.schema = "pg_catalog", .name = function->defined, .offset = ast->name.offset};
    if (strcmp(ast->name.name, function->defined) != 0)
        plain->args = (AstList){ast->args.items + 1, 1, 1};
    const Expr *value = bind_call(b, plain, set);
    if (!value || !base) return NULL;
    const Expr *json = (*set ? (*set)->args.items[0] : value)->args.items[0];
    const Func *func = func_find(function->populated, (TypeId[]){TYPE_RECORD, json->type.id}, 2);
    const Expr *call = expr_call(b->arena, func, base->type, EXPRS(base, json));
    if (!*set) return call;
    (*set)->args.items[0] = call;
    bind_info(b, value->index)->record = base;
    return value;
}

bool bind_row_function(Binder *b, const AstFromFunction *entry, Pending **set, OutputList *out) {
    ColumnList columns = {0};
    OutputList nulls = {0};
    if (!defined_columns(b, entry, &columns)) return false;
    for (size_t i = 0; i < columns.len; i++) {
        const Column *column = &columns.items[i];
        list_push(b->arena, &nulls,
                  (Output){column->name, expr_const(b->arena, column->type, NULL)});
    }
    const Expr *row = call_with_base(b, entry->call, bind_record(b, nulls), set);
    return bind_record_fields(b, row, entry->call->offset, out);
}
