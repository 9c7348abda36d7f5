/* engine/statements/alter_table.c: ALTER TABLE. Its changes apply in turn, each to the table that
 * the last one left in the catalog. */
#include "engine/sequence.h"
#include "engine/statements/index.h"
#include "engine/statements/table_definition.h"
#include "engine/statements/writer.h"

/* Fails with `err`, or under IF EXISTS and IF NOT EXISTS reports it and succeeds. */
static bool skip(Command *command, const TableChange *change, const char *sqlstate, Error *err) {
    if (!change->optional) return false;
    session_tell(command->session, "NOTICE", sqlstate, "%s, skipping", err->message);
    return true;
}

static bool add_column(Command *command, const Object *old, const TableChange *change, Error *err) {
    const char *name = change->added.columns.items[0].name;
    if (object_find_column(old, name) < 0)
        return table_add_column(command, old, &change->added, err);
    error_fill(err, SQLSTATE_DUPLICATE_COLUMN, "column \"%s\" of relation \"%s\" already exists",
               name, old->name);
    return skip(command, change, SQLSTATE_DUPLICATE_COLUMN, err);
}

/* The rows already passed every constraint but the new one, so a failure is about that. */
static bool check_rows(Command *command, const Object *table, Error *err) {
    Planner planner = command_planner(command);
    WritePlan plan = {table};
    QueryPlan scan;
    return plan_checks(&planner, table, &plan.checks, err) &&
           plan_relation(&planner, table, PLAN_USE_ONCE, &scan, err) &&
           writer_run(writer_new(command, &plan), scan.compiled.plan, NULL, writer_check, err);
}

static bool add_constraint(Command *command, const Object *old, const TableChange *change,
                           Error *err) {
    Object *table = ddl_edit(command, old);
    size_t count = catalog_count(command->catalog);
    if (!table_define(command, table, &change->added, err)) return false;
    if (catalog_count(command->catalog) > count)
        return txn_check_new_index(command->txn, catalog_at(command->catalog, count)->id, err);
    if (table->checks.len == old->checks.len || check_rows(command, table, err)) return true;
    if (!error_is(err, SQLSTATE_CHECK_VIOLATION)) return false;
    return error_set(err, SQLSTATE_CHECK_VIOLATION,
                     "check constraint \"%s\" of relation \"%s\" is violated by some row",
                     table->checks.items[table->checks.len - 1].name, table->name);
}

static void add_names(Object *table, const BoundSql *sql) {
    for (size_t i = 0; i < sql->names.len; i++)
        id_list_add(&table->arena, &table->depends_on, sql->names.items[i].object);
}

/* A table depends on just what its defaults and checks name. */
static bool put_with_dependencies(Command *command, Object *table) {
    table->depends_on.len = 0;
    for (size_t i = 0; i < table->columns.len; i++)
        add_names(table, &table->columns.items[i].default_value);
    for (size_t i = 0; i < table->checks.len; i++)
        add_names(table, &table->checks.items[i].condition);
    ddl_put(command, table);
    return true;
}

static bool drop_check(Command *command, const Object *old, const char *name, Error *err) {
    Object *table = ddl_edit(command, old);
    size_t kept = 0;
    for (size_t i = 0; i < table->checks.len; i++)
        if (strcmp(table->checks.items[i].name, name) != 0)
            table->checks.items[kept++] = table->checks.items[i];
    table->checks.len = kept;
    if (kept < old->checks.len) return put_with_dependencies(command, table);
    error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "cannot drop a table's primary key");
    error_hint(err, "Copy the rows to a new table.");
    return false;
}

static bool drop_constraint(Command *command, const Object *old, const TableChange *change,
                            Error *err) {
    if (ddl_has_constraint(old, change->name)) return drop_check(command, old, change->name, err);
    const Object *index = ddl_find_unique(command, old, change->name);
    if (index) {
        if (!ddl_check_unmaintained(command, index, "drop", err)) return false;
        ddl_remove(command, index->id);
        return true;
    }
    error_fill(err, SQLSTATE_UNDEFINED_OBJECT,
               "constraint \"%s\" of relation \"%s\" does not exist", change->name, old->name);
    return skip(command, change, SQLSTATE_SUCCESSFUL_COMPLETION, err);
}

static bool check_not_identity(const Object *table, const Column *column, Error *err) {
    return !column->identity || error_set(err, SQLSTATE_SYNTAX_ERROR,
                                          "column \"%s\" of relation \"%s\" is an identity column",
                                          column->name, table->name);
}

static bool set_default(Command *command, Object *table, Column *column, const SourceExpr *value,
                        Error *err) {
    Planner planner = command_planner(command);
    if (!check_not_identity(table, column, err)) return false;
    sequence_detach(command, table, column);
    column->default_value = (BoundSql){0};
    return (!value->expr || table_set_default(&planner, table, column, value, err)) &&
           put_with_dependencies(command, table);
}

static bool set_not_null(Command *command, Object *table, Column *column, Error *err) {
    column->not_null = true;
    ddl_put(command, table);
    if (check_rows(command, table, err)) return true;
    if (!error_is(err, SQLSTATE_NOT_NULL_VIOLATION)) return false;
    return error_set(err, SQLSTATE_NOT_NULL_VIOLATION,
                     "column \"%s\" of relation \"%s\" contains null values", column->name,
                     table->name);
}

static bool allow_nulls_in_indexes(Command *command, const Object *table, int column, Error *err) {
    const Object *old;
    for (size_t i = 0; (old = catalog_child(command->catalog, table->id, i)); i++) {
        if (old->kind != OBJECT_INDEX) continue;
        Object *index = ddl_edit(command, old);
        index->columns.items[column].not_null = false;
        if (object_option(old, INDEX_OPTION_NULLS_NOT_DISTINCT) &&
            !index_check_nulls_not_distinct(index, err))
            return false;
        ddl_put(command, index);
    }
    return true;
}

/* A stored plan may rely on the column having no NULL. */
static bool drop_not_null(Command *command, Object *table, int at, Error *err) {
    Column *column = &table->columns.items[at];
    if (!column->not_null) return true;
    if (!check_not_identity(table, column, err)) return false;
    if (column->has_floor) {
        error_fill(err, SQLSTATE_INVALID_TABLE_DEFINITION, "column \"%s\" has a watermark",
                   column->name);
        error_hint(err, "Every row needs an event time. Give the column a default instead.");
        return false;
    }
    if (index_key_has(table, at))
        return error_set(err, SQLSTATE_INVALID_TABLE_DEFINITION,
                         "column \"%s\" is in a primary key", column->name);
    column->not_null = false;
    ddl_put(command, table);
    return ddl_check_unmaintained(command, table, "drop a not-null constraint of", err) &&
           allow_nulls_in_indexes(command, table, at, err);
}

static bool apply(Command *command, const Object *old, const TableChange *change, Error *err) {
    if (change->kind == TABLE_ADD_COLUMN) return add_column(command, old, change, err);
    if (change->kind == TABLE_ADD_CONSTRAINT) return add_constraint(command, old, change, err);
    if (change->kind == TABLE_SET_OPTIONS)
        return table_define(command, ddl_edit(command, old), &change->added, err);
    if (change->kind == TABLE_DROP_CONSTRAINT) return drop_constraint(command, old, change, err);
    int at = object_find_column(old, change->name);
    if (at < 0)
        return error_set(err, SQLSTATE_UNDEFINED_COLUMN,
                         "column \"%s\" of relation \"%s\" does not exist", change->name,
                         old->name);
    Object *table = ddl_edit(command, old);
    Column *column = &table->columns.items[at];
    if (change->kind == TABLE_SET_DEFAULT)
        return set_default(command, table, column, &change->value, err);
    return change->kind == TABLE_SET_NOT_NULL ? set_not_null(command, table, column, err)
                                              : drop_not_null(command, table, at, err);
}

static bool alter_table(Command *command, Error *err) {
    const Statement *statement = command->statement;
    const Object *old;
    if (!ddl_lookup(command, &statement->name, OBJECT_TABLE, statement->if_exists, &old, err))
        return false;
    if (!old) return true;
    ObjectId id = old->id;
    /* The rows that it checks and fills must be the newest. */
    if (!command_lock(command, old, LOCK_EXCLUSIVE, err) ||
        !txn_check_unchanged(command->txn, id, err))
        return false;
    for (size_t i = 0; i < statement->changes.len; i++)
        if (!apply(command, catalog_get(command->catalog, id), &statement->changes.items[i], err))
            return false;
    Object *table = ddl_edit(command, catalog_get(command->catalog, id));
    ddl_record_alter(command, table);
    ddl_put(command, table);
    return true;
}

const StatementClass alter_table_class = {"ALTER TABLE", ACCESS_DDL, .run = alter_table};
