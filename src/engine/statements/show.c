/* engine/statements/show.c: SHOW TABLES and its kin, SHOW COLUMNS and SHOW CREATE. */
#include "connections/kafka.h"
#include "engine/row_builder.h"
#include "engine/statements/function.h"
#include "engine/statements/subsource.h"
#include "engine/system/definitions.h"
#include "sinks/sink.h"
#include "sources/options.h"

/* Adds a row unless its first cell fails the statement's LIKE. */
static bool add_if_like(Command *command, RowBuilder *rows, const Param *cells, Error *err) {
    Arena *arena = command->arena;
    const char *pattern = command->statement->show.like;
    Datum matches = {.i = true};
    if (pattern) {
        Type text = type_of(TYPE_TEXT);
        const Expr *args[] = {expr_const(arena, text, &cells[0].value),
                              expr_const(arena, text, &(Datum){.bytes = bytes_of_str(pattern)})};
        const Func *like = func_find("~~", (TypeId[]){TYPE_TEXT, TYPE_TEXT}, 2);
        if (!expr_eval_one(expr_call(arena, like, type_of(TYPE_BOOL), args, 2), &command->env,
                           arena, &matches, &(bool){false}, err))
            return false;
    }
    if (matches.i) row_builder_add(rows, cells);
    return true;
}

static bool objects_plan(Session *session, const Planner *planner, const Statement *statement,
                         Planned *out, Error *err) {
    ObjectKind kind = ddl_object_kind(statement->show.type);
    planned_add_column(out, "name", TYPE_TEXT);
    if (kind == OBJECT_SOURCE || kind == OBJECT_SINK || kind == OBJECT_CONNECTION)
        planned_add_column(out, "type", TYPE_TEXT);
    if (kind == OBJECT_INDEX) {
        planned_add_column(out, "on", TYPE_TEXT);
        planned_add_column(out, "key", TYPE_TEXT);
    }
    return true;
}

static bool add_object(Command *command, RowBuilder *rows, const Object *object, Error *err) {
    Param cells[3] = {cell_text(object->name)};
    if (object->kind == OBJECT_SOURCE)
        cells[1] = cell_text(object_option(object, SOURCE_CONNECTOR)->value);
    if (object->kind == OBJECT_SINK)
        cells[1] = cell_text(object_option(object, SINK_CONNECTOR)->value);
    if (object->kind == OBJECT_CONNECTION)
        cells[1] = cell_text(object_option(object, CONNECTION_OPTION_TYPE)->value);
    if (object->kind == OBJECT_INDEX) {
        IndexInfo index = {.relation = catalog_get(command->catalog, object->parent),
                           .keyed = object};
        cells[1] = cell_text(index.relation->name);
        cells[2] = cell_text(index_key_text(command->arena, &index));
    }
    return add_if_like(command, rows, cells, err);
}

/* The relation or schema that the statement names; NULL if it names none. */
static bool find_scope(Command *command, const Object **scope, Error *err) {
    const Show *show = &command->statement->show;
    Planner planner = command_planner(command);
    *scope = show->relation.name ? plan_find_relation(&planner, &show->relation, err)
             : show->schema.name ? ddl_find(command, &show->schema, OBJECT_SCHEMA, err)
                                 : NULL;
    return *scope || (!show->relation.name && !show->schema.name);
}

/* With no scope, what an unqualified name can reach. */
static bool is_in_scope(Command *command, const Object *object, const Object *scope) {
    if (scope) return object->schema == scope->id || object->parent == scope->id;
    if (object->kind == OBJECT_SCHEMA) return !catalog_is_temporary(command->catalog, object);
    return id_list_has(&command->search_path, object->schema);
}

static int compare_names(const void *a, const void *b) {
    return strcmp((*(const Object *const *)a)->name, (*(const Object *const *)b)->name);
}

static bool objects_run(Command *command, Error *err) {
    ObjectKind kind = ddl_object_kind(command->statement->show.type);
    const Object *scope;
    if (!find_scope(command, &scope, err)) return false;
    ObjectList objects = {0};
    for (size_t i = 0; i < catalog_count(command->catalog); i++) {
        const Object *object = catalog_at(command->catalog, i);
        bool listed = object->kind == kind ||
                      (scope && kind == OBJECT_TABLE && object->kind == OBJECT_SYSTEM);
        if (listed && is_in_scope(command, object, scope) &&
            role_can_see(command->catalog, command->role, object))
            list_push(command->arena, &objects, object);
    }
    if (objects.len) qsort(objects.items, objects.len, sizeof *objects.items, compare_names);
    RowBuilder rows = row_builder_for(command->arena, &command->planned->shape.columns);
    for (size_t i = 0; i < objects.len; i++)
        if (!add_object(command, &rows, objects.items[i], err)) return false;
    command_return(command, rows.batches);
    return true;
}

static bool columns_plan(Session *session, const Planner *planner, const Statement *statement,
                         Planned *out, Error *err) {
    planned_add_column(out, "name", TYPE_TEXT);
    planned_add_column(out, "nullable", TYPE_BOOL);
    planned_add_column(out, "type", TYPE_TEXT);
    return true;
}

static bool columns_run(Command *command, Error *err) {
    Planner planner = command_planner(command);
    const Object *relation = plan_find_relation(&planner, &command->statement->name, err);
    if (!relation) return false;
    RowBuilder rows = row_builder_for(command->arena, &command->planned->shape.columns);
    for (size_t i = 0; i < relation->columns.len; i++) {
        const Column *column = &relation->columns.items[i];
        Param cells[] = {cell_text(column->name), cell_int(!column->not_null),
                         cell_text(type_display(command->arena, column->type))};
        if (!add_if_like(command, &rows, cells, err)) return false;
    }
    command_return(command, rows.batches);
    return true;
}

static bool create_plan(Session *session, const Planner *planner, const Statement *statement,
                        Planned *out, Error *err) {
    planned_add_column(out, "name", TYPE_TEXT);
    planned_add_column(out, "create_sql", TYPE_TEXT);
    return true;
}

static bool create_run(Command *command, Error *err) {
    const Statement *statement = command->statement;
    ObjectKind kind = ddl_object_kind(statement->show.type);
    const Object *object;
    if (kind == OBJECT_FUNCTION
            ? !function_lookup(command, &(DropTarget){statement->name}, false, &object, err)
            : !ddl_lookup(command, &statement->name, kind, false, &object, err))
        return false;
    if (!role_can_see(command->catalog, command->role, object))
        return error_permission_denied(object, err);
    if (!subsource_refuse(command, object, "show the statement of", err)) return false;
    if (!object->create_sql)
        return error_set(err, SQLSTATE_WRONG_OBJECT_TYPE,
                         "%s was not created by a statement of its own",
                         ddl_describe(command, object));
    RowBuilder rows = row_builder_for(command->arena, &command->planned->shape.columns);
    row_builder_add(&rows, (Param[]){cell_text(object->name), cell_text(object->create_sql)});
    command_return(command, rows.batches);
    return true;
}

const StatementClass show_objects_class = {"SHOW", ACCESS_SESSION, objects_plan, objects_run};
const StatementClass show_columns_class = {"SHOW", ACCESS_SESSION, columns_plan, columns_run};
const StatementClass show_create_class = {"SHOW", ACCESS_SESSION, create_plan, create_run};
