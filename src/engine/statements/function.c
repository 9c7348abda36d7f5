/* engine/statements/function.c: CREATE FUNCTION. The planner inlines the body at each call. */
#include "engine/statements/function.h"
#include "engine/statements/replace.h"

static bool same_types(const ColumnList *a, const ColumnList *b) {
    for (size_t i = 0; a->len == b->len && i < a->len; i++)
        if (a->items[i].type.id != b->items[i].type.id) return false;
    return a->len == b->len;
}

const Object *function_find_overload(const Catalog *catalog, const Object *function) {
    const Object *other;
    for (size_t i = 0;
         (other = catalog_find_function(catalog, function->schema, function->name, i)); i++)
        if (same_types(&other->columns, &function->columns)) return other;
    return NULL;
}

static bool read_param_types(Command *command, const FunctionParamList *params, ColumnList *types,
                             Buf *text, Error *err) {
    for (size_t i = 0; i < params->len; i++) {
        Type type;
        if (!plan_type(params->items[i].type, &type, err)) return false;
        list_push(command->arena, types, (Column){.type = type});
        buf_printf(text, "%s%s", i ? ", " : "", type_display(command->arena, type_of(type.id)));
    }
    return true;
}

bool function_lookup(Command *command, const DropTarget *target, bool missing_ok,
                     const Object **out, Error *err) {
    const AstName *name = &target->name;
    ColumnList types = {0};
    Buf params = {.arena = command->arena};
    if (!ddl_check_qualifier(command, name, err) ||
        !read_param_types(command, &target->params, &types, &params, err))
        return false;
    IdList schemas = name->schema ? (IdList){0} : command->search_path;
    const Object *found =
        name->schema ? catalog_find_schema(command->catalog, &command->search_path, name->schema)
                     : NULL;
    if (found) list_push(command->arena, &schemas, found->id);
    *out = NULL;
    for (size_t s = 0; s < schemas.len; s++) {
        for (size_t i = 0;
             (found = catalog_find_function(command->catalog, schemas.items[s], name->name, i));
             i++) {
            if (target->has_params && !same_types(&found->columns, &types)) continue;
            if (!*out) *out = found;
            if (same_types(&found->columns, &(*out)->columns)) continue;
            error_fill(err, SQLSTATE_AMBIGUOUS_FUNCTION, "function name \"%s\" is not unique",
                       name->name);
            error_hint(err, "Specify the argument list to select the function unambiguously.");
            return false;
        }
    }
    if (*out) return true;
    const char *call = arena_printf(command->arena, "%s(%s)", name->name, buf_cstr(&params));
    if (missing_ok) session_notice(command->session, "function %s does not exist, skipping", call);
    if (target->has_params)
        error_fill(err, SQLSTATE_UNDEFINED_FUNCTION, "function %s does not exist", call);
    else
        error_fill(err, SQLSTATE_UNDEFINED_FUNCTION, "could not find a function named \"%s\"",
                   name->name);
    return missing_ok;
}

/* Stored SQL that calls the function must still mean something. */
static bool check_same_signature(const Object *old, const Object *function, Error *err) {
    const char *state = SQLSTATE_INVALID_FUNCTION_DEFINITION;
    bool same =
        old->returns_set == function->returns_set && same_types(&old->results, &function->results);
    for (size_t i = 0; same && i < old->results.len; i++) {
        const char *before = old->results.items[i].name, *after = function->results.items[i].name;
        same = before && after ? !strcmp(before, after) : before == after;
    }
    if (!same) return error_set(err, state, "cannot change return type of existing function");
    for (size_t i = 0; i < old->columns.len; i++) {
        const Column *before = &old->columns.items[i], *after = &function->columns.items[i];
        if (before->name && (!after->name || strcmp(before->name, after->name) != 0))
            return error_set(err, state, "cannot change name of input parameter \"%s\"",
                             before->name);
        if (before->default_value.text && !after->default_value.text)
            return error_set(err, state, "cannot remove parameter defaults from existing function");
    }
    return true;
}

static bool create_function(Command *command, Error *err) {
    const Statement *statement = command->statement;
    const Object *schema = ddl_target_schema(command, &statement->name, false, err);
    if (!schema) return false;
    Object *function = ddl_new(command, OBJECT_FUNCTION, schema->id, statement->name.name);
    function->create_sql = ddl_statement_text(command, &function->arena);
    Planner planner = command_planner(command);
    planner.params = NULL;
    if (!plan_function(&planner, &statement->function, function, err)) return false;
    const Object *old = function_find_overload(command->catalog, function);
    if (!old) return ddl_put(command, function), true;
    if (!statement->or_replace)
        return error_set(err, SQLSTATE_DUPLICATE_FUNCTION,
                         "function \"%s\" already exists with same argument types", old->name);
    if (check_same_signature(old, function, err))
        return ddl_replace(command, old, function, err) && replace_users_of(command, function, err);
    error_hint(err, "Drop %s first.", ddl_describe(command, old));
    return false;
}

const StatementClass create_function_class = {"CREATE FUNCTION", ACCESS_DDL,
                                              .run = create_function};
