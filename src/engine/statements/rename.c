/* engine/statements/rename.c: ALTER ... RENAME and ALTER SCHEMA ... SWAP WITH. Plans and rows refer
 * to ids and positions, so nothing is filled again. */
#include "engine/statements/rename.h"

#include "engine/statements/function.h"
#include "engine/statements/respell.h"
#include "engine/statements/target.h"
#include "sinks/sink.h"

#define SPARE_SCHEMA_NAME "pg_swap" /* No statement can give it to a schema. */

static bool check_may_name(Command *command, const Object *old, const char *name, Error *err) {
    const Object *schema = catalog_get(command->catalog, old->schema);
    return schema ? catalog_is_temporary(command->catalog, schema) ||
                        access_require(command, schema, PRIVILEGE_CREATE, err)
                  : ddl_check_schema_name(command, name, err);
}

bool rename_check_is_free(Command *command, const Object *object, Error *err) {
    if (object->kind != OBJECT_FUNCTION)
        return ddl_check_name_is_free(command, object->schema, object->name, err);
    return !function_find_overload(command->catalog, object) ||
           error_set(err, SQLSTATE_DUPLICATE_FUNCTION, "%s already exists",
                     ddl_describe(command, object));
}

/* So that what SHOW CREATE gives for the table still leads to it. */
static void record_on_table(Command *command, const Object *old, const char *primary_key) {
    Object *table = ddl_edit(command, old);
    if (primary_key)
        ((ObjectOption *)object_option(table, TABLE_OPTION_PRIMARY_KEY))->value =
            arena_strdup(&table->arena, primary_key);
    ddl_record_alter(command, table);
    ddl_put(command, table);
}

static bool rename_object(Command *command, const Object *old, const char *name, Error *err) {
    Object *object = ddl_edit(command, old);
    object->name = arena_strdup(&object->arena, name);
    const Object *parent = catalog_get(command->catalog, old->parent);
    bool is_constraint = object_option(old, INDEX_OPTION_CONSTRAINT);
    if (!rename_check_is_free(command, object, err) ||
        (is_constraint && !ddl_check_constraint_name(command, parent, name, err)))
        return false;
    ddl_put(command, object);
    if (is_constraint || object_is_subsource(old)) record_on_table(command, parent, NULL);
    return respell_all(command, &(Renaming){old, name, -1}, err);
}

/* No new name appears, so owning both is enough. */
static bool swap_schemas(Command *command, const Object *first, const char *name, Error *err) {
    const Object *second = ddl_find(command, &(AstName){.name = name}, OBJECT_SCHEMA, err);
    if (!second || !target_check_changeable(command, second, err)) return false;
    if (first == second)
        return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE, "cannot swap a schema with itself");
    return rename_object(command, first, SPARE_SCHEMA_NAME, err) &&
           rename_object(command, second, first->name, err) &&
           rename_object(command, catalog_get(command->catalog, first->id), second->name, err);
}

static bool check_column(const Object *relation, const Rename *rename, Error *err) {
    if (relation->kind == OBJECT_SOURCE) {
        error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "cannot rename a column of a source");
        error_hint(err, "Its name selects a field of the records. Rename it in a view.");
        return false;
    }
    if (object_find_column(relation, rename->column) < 0)
        return error_set(err, SQLSTATE_UNDEFINED_COLUMN, "column \"%s\" does not exist",
                         rename->column);
    return object_find_column(relation, rename->to) < 0 ||
           error_set(err, SQLSTATE_DUPLICATE_COLUMN,
                     "column \"%s\" of relation \"%s\" already exists", rename->to, relation->name);
}

/* A sink's target has the old name, which its SHOW CREATE could no longer lead to. */
static bool check_no_sink(Command *command, const Object *relation, Error *err) {
    for (size_t i = 0; i < catalog_count(command->catalog); i++) {
        const Object *sink = catalog_at(command->catalog, i);
        if (sink->kind != OBJECT_SINK || object_option(sink, SINK_RELATION)->object != relation->id)
            continue;
        error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "cannot rename a column that %s writes",
                   ddl_describe(command, sink));
        error_hint(err,
                   "Drop the sink first. One that reads a view of the relation is not affected.");
        return false;
    }
    return true;
}

static Object *with_column_name(Command *command, const Object *old, int column, const char *name) {
    Object *object = ddl_edit(command, old);
    object->columns.items[column].name = arena_strdup(&object->arena, name);
    return object;
}

static bool rename_column(Command *command, const Object *relation, const Rename *rename,
                          Error *err) {
    if (!check_column(relation, rename, err) || !check_no_sink(command, relation, err))
        return false;
    if (relation->kind == OBJECT_TABLE && !command_lock(command, relation, LOCK_EXCLUSIVE, err))
        return false;
    int column = object_find_column(relation, rename->column);
    Object *renamed = with_column_name(command, relation, column, rename->to);
    ddl_record_alter(command, renamed);
    ddl_put(command, renamed);
    const Object *index;
    for (size_t i = 0; (index = catalog_child(command->catalog, relation->id, i)); i++)
        if (index->kind == OBJECT_INDEX && (size_t)column < index->columns.len)
            ddl_put(command, with_column_name(command, index, column, rename->to));
    return respell_all(command, &(Renaming){relation, rename->to, column}, err);
}

/* The table whose primary key, which is not an object, has that name; or NULL. */
static const Object *find_keyed_table(Command *command, const AstName *name) {
    const Object *named =
        name->schema ? catalog_find_schema(command->catalog, &command->search_path, name->schema)
                     : NULL;
    IdList schemas = name->schema ? (IdList){named ? (ObjectId *)&named->id : NULL, named != NULL}
                                  : command->search_path;
    for (size_t i = 0; i < schemas.len; i++) {
        if (catalog_find(command->catalog, schemas.items[i], name->name)) break;
        const Object *table =
            catalog_find_primary_key(command->catalog, schemas.items[i], name->name);
        if (table) return table;
    }
    return NULL;
}

static bool rename_primary_key(Command *command, const Object *table, const Rename *rename,
                               Error *err) {
    if (!target_check_changeable(command, table, err)) return false;
    if (rename->schema) {
        Object index = {
            .kind = OBJECT_INDEX, .name = command->statement->name.name, .parent = table->id};
        return set_schema(command, &index, rename->schema, err); /* Refuses. */
    }
    if (!check_may_name(command, table, rename->to, err) ||
        !ddl_check_name_is_free(command, table->schema, rename->to, err) ||
        !ddl_check_constraint_name(command, table, rename->to, err))
        return false;
    return record_on_table(command, table, rename->to), true;
}

static bool rename_run(Command *command, Error *err) {
    const Statement *statement = command->statement;
    const Rename *rename = &statement->rename;
    ObjectKind kind = ddl_object_kind(rename->type);
    command->tag = ddl_tag(command->arena, "ALTER", kind);
    const Object *old = kind == OBJECT_INDEX ? find_keyed_table(command, &statement->name) : NULL;
    if (old) return rename_primary_key(command, old, rename, err);
    if (!target_lookup(command, kind, &rename->target, &old, err)) return false;
    if (!old) return true;
    if (!target_check_changeable(command, old, err)) return false;
    if (rename->schema) return set_schema(command, old, rename->schema, err);
    if (rename->swap_with) return swap_schemas(command, old, rename->swap_with, err);
    if (rename->column) return rename_column(command, old, rename, err);
    return check_may_name(command, old, rename->to, err) &&
           rename_object(command, old, rename->to, err);
}

const StatementClass rename_class = {"ALTER", ACCESS_DDL, .run = rename_run};
