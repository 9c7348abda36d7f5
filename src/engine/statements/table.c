/* engine/statements/table.c: CREATE TABLE, CREATE TABLE AS and ALTER TABLE ADD COLUMN. */
#include "engine/statements/index.h"
#include "engine/statements/table_definition.h"
#include "engine/statements/writer.h"

static bool create_table(Command *command, Error *err) {
    Object *table;
    return ddl_create(command, OBJECT_TABLE, &table, err) &&
           (!table || table_define(command, table, &command->statement->table, err));
}

static bool describe_table_as(Session *session, const Planner *planner, const Statement *statement,
                              Planned *out, Error *err) {
    return !planner->params ||
           plan_query(planner, statement->view.query, PLAN_USE_DESCRIBE, &out->query, err);
}

static bool create_table_as(Command *command, Error *err) {
    const CreateView *definition = &command->statement->view;
    Object *table;
    if (!ddl_create(command, OBJECT_TABLE, &table, err)) return false;
    if (!table) return true;
    Planner planner = command_planner(command);
    QueryPlan query;
    if (!plan_query(&planner, definition->query, PLAN_USE_ONCE, &query, err) ||
        !ddl_add_query_columns(table, &query.columns, &definition->columns, err) ||
        !table_define(command, table, &(TableDef){0}, err))
        return false;
    if (definition->no_data) return true;
    command->tag = "SELECT";
    Writer *writer = writer_new(command, &(WritePlan){table});
    return command_catch_up(command, &query.depends_on, err) &&
           command_lock(command, table, LOCK_EXCLUSIVE, err) &&
           writer_run(writer, query.compiled.plan, NULL, writer_insert, err) &&
           writer_finish(writer, err);
}

static void widen_indexes(Command *command, const Object *table) {
    for (size_t i = 0; i < catalog_count(command->catalog); i++) {
        const Object *old = catalog_at(command->catalog, i);
        if (old->kind != OBJECT_INDEX || old->parent != table->id ||
            old->columns.len == table->columns.len)
            continue;
        Object *index = ddl_edit(command, old);
        index_attach(index, table);
        ddl_put(command, index);
    }
}

/* Each copy of a row becomes a row of its own, since a volatile default differs between them. */
static Batch separate_copies(Arena *arena, const Batch *rows) {
    LIST(uint32_t) positions = {0};
    for (size_t i = 0; i < rows->len; i++)
        for (int64_t copy = 0; copy < rows->weights[i]; copy++)
            list_push(arena, &positions, (uint32_t)i);
    Batch separate = batch_gather(arena, rows, positions.items, positions.len);
    for (size_t i = 0; i < separate.len; i++) separate.weights[i] = 1;
    return separate;
}

/* Updates the new column from NULL, which is what the stored rows now read as, to its default. */
static bool fill_batch(Writer *writer, const Batch *old_rows, const Expr *value, Error *err) {
    Arena *arena = &writer->scratch;
    const Object *table = writer->plan.table;
    Type type = table->columns.items[table->columns.len - 1].type;
    Batch rows = separate_copies(arena, old_rows), narrow = rows;
    Vec nulls = vec_repeat(arena, type, NULL, rows.len), values;
    if (!writer_evaluate(writer, value, &rows, &values, err)) return false;
    if (table->columns.items[table->columns.len - 1].not_null &&
        memchr(values.nulls, true, rows.len))
        return error_set(err, SQLSTATE_NOT_NULL_VIOLATION,
                         "column \"%s\" of relation \"%s\" contains null values",
                         table->columns.items[table->columns.len - 1].name, table->name);
    batch_add_columns(arena, &rows, &(Batch){rows.len, 1, &nulls});
    batch_add_columns(arena, &rows, &narrow);
    batch_add_columns(arena, &rows, &(Batch){rows.len, 1, &values});
    return writer_update(writer, &rows, err);
}

static bool fill_column(Command *command, const Object *table, const BatchList *rows, Error *err) {
    Planner planner = command_planner(command);
    WritePlan plan = {table};
    const Expr *value =
        plan_column_default(&planner, &table->columns.items[table->columns.len - 1], err);
    if (!value || !plan_checks(&planner, table, &plan.checks, err)) return false;
    Writer *writer = writer_new(command, &plan);
    for (size_t i = 0; i < rows->len; i++) {
        arena_reset(&writer->scratch);
        if (!fill_batch(writer, &rows->items[i], value, err)) return false;
    }
    return txn_finish_write(command->txn, err);
}

static bool column_exists(Command *command, const Object *table, const char *name, Error *err) {
    bool skips = command->statement->if_not_exists;
    error_fill(err, SQLSTATE_DUPLICATE_COLUMN, "column \"%s\" of relation \"%s\" already exists%s",
               name, table->name, skips ? ", skipping" : "");
    if (skips) session_report(command->session, "NOTICE", err);
    return skips;
}

/* A plain nullable column touches no row. */
static bool add_column(Command *command, Error *err) {
    const Statement *statement = command->statement;
    const ColumnDef *definition = statement->table.columns.items;
    const Object *old;
    if (!ddl_lookup(command, &statement->name, OBJECT_TABLE, statement->if_exists, &old, err))
        return false;
    if (!old) return true;
    if (object_find_column(old, definition->name) >= 0)
        return column_exists(command, old, definition->name, err);
    Planner planner = command_planner(command);
    QueryPlan scan;
    Object *table = ddl_edit(command, old);
    ddl_record_alter(command, table);
    if (!command_lock(command, old, LOCK_EXCLUSIVE, err) ||
        !plan_relation(&planner, old, PLAN_USE_ONCE, &scan, err) ||
        !table_define(command, table, &statement->table, err))
        return false;
    widen_indexes(command, table);
    const Column *column = &table->columns.items[table->columns.len - 1];
    if (!column->not_null && !column->default_value.text && !statement->table.constraints.len)
        return true;
    BatchList rows;
    return command_collect(command, scan.compiled.plan, NULL, &rows, err) &&
           fill_column(command, table, &rows, err);
}

const StatementClass create_table_class = {"CREATE TABLE", ACCESS_DDL, .run = create_table};
const StatementClass create_table_as_class = {"CREATE TABLE AS", ACCESS_DDL, describe_table_as,
                                              create_table_as};
const StatementClass add_column_class = {"ALTER TABLE", ACCESS_DDL, .run = add_column};
