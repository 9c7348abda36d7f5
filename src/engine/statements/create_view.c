/* engine/statements/create_view.c: CREATE VIEW. A plain view is stored as SQL, and planned again
 * within each query that reads it. */
#include "engine/statements/replace.h"

static bool check_same_columns(Command *command, const Object *old, const Object *view,
                               Error *err) {
    const char *state = SQLSTATE_INVALID_TABLE_DEFINITION;
    if (view->columns.len < old->columns.len)
        return error_set(err, state, "cannot drop columns from view");
    for (size_t i = 0; i < old->columns.len; i++) {
        const Column *before = &old->columns.items[i], *after = &view->columns.items[i];
        if (strcmp(before->name, after->name) != 0)
            return error_set(err, state, "cannot change name of view column \"%s\" to \"%s\"",
                             before->name, after->name);
        if (before->type.id != after->type.id || before->type.mod != after->type.mod)
            return error_set(err, state,
                             "cannot change data type of view column \"%s\" from %s to %s",
                             before->name, type_display(command->arena, before->type),
                             type_display(command->arena, after->type));
    }
    return true;
}

static bool new_view(Command *command, const Object *schema, const Object **old, Object **view,
                     Error *err) {
    const char *name = command->statement->name.name;
    *old = command->statement->or_replace ? catalog_find(command->catalog, schema->id, name) : NULL;
    if (!*old) return ddl_create_in(command, OBJECT_VIEW, schema->id, name, view, err);
    if ((*old)->kind != OBJECT_VIEW)
        return error_set(err, SQLSTATE_WRONG_OBJECT_TYPE, "\"%s\" is not a view", name);
    *view = ddl_new(command, OBJECT_VIEW, schema->id, name);
    (*view)->create_sql = ddl_statement_text(command, &(*view)->arena);
    return true;
}

static bool create_view(Command *command, Error *err) {
    const Statement *statement = command->statement;
    const CreateView *definition = &statement->view;
    if (definition->with.len) {
        error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "a plain view takes no options");
        error_hint(err, "ON ERROR and TIME ZONE are for materialized views.");
        return error_position(err, definition->with.items->offset), false;
    }
    Planner planner = command_planner(command);
    planner.params = NULL;
    QueryPlan query;
    if (!plan_view(&planner, definition->query, definition->query_range, PLAN_USE_VIEW, &query,
                   err))
        return false;
    bool forced = !statement->temporary && ddl_uses_temporary(command, &query.depends_on);
    if (forced)
        session_notice(command->session, "view \"%s\" will be a temporary view",
                       statement->name.name);
    const Object *old,
        *schema = ddl_target_schema(command, &statement->name, statement->temporary || forced, err);
    Object *view;
    if (!schema || !new_view(command, schema, &old, &view, err)) return false;
    if (!view) return true;
    if (!ddl_add_query_columns(view, &query.columns, &definition->columns, err)) return false;
    view->body = object_copy_sql(view, &query.sql);
    object_add_dependencies(view, &query.depends_on);
    if (old)
        return check_same_columns(command, old, view, err) &&
               ddl_replace(command, old, view, err) && replace_users_of(command, view, err);
    ddl_put(command, view);
    return true;
}

const StatementClass create_view_class = {"CREATE VIEW", ACCESS_DDL, .run = create_view};
