/* engine/statements/add_column.c: ALTER TABLE ADD COLUMN. */
#include "engine/statements/index.h"
#include "engine/statements/table_definition.h"
#include "engine/statements/writer.h"

static const Column *last_column(const Object *table) {
    return &table->columns.items[table->columns.len - 1];
}

static bool has_default(const Column *column) {
    return column->default_value.text || column->sequence;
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
    const Column *column = last_column(table);
    Batch rows = separate_copies(arena, old_rows), narrow = rows;
    Vec nulls = vec_repeat(arena, column->type, NULL, rows.len), values;
    if (!writer_evaluate(writer, value, &rows, &values, err)) return false;
    if (column->not_null && memchr(values.nulls, true, rows.len))
        return error_set(err, SQLSTATE_NOT_NULL_VIOLATION,
                         "column \"%s\" of relation \"%s\" contains null values", column->name,
                         table->name);
    batch_add_columns(arena, &rows, &(Batch){rows.len, 1, &nulls});
    batch_add_columns(arena, &rows, &narrow);
    batch_add_columns(arena, &rows, &(Batch){rows.len, 1, &values});
    return writer_update(writer, &rows, err);
}

static bool fill_column(Command *command, const Object *table, const BatchList *rows, Error *err) {
    const Column *column = last_column(table);
    if (rows->len && has_default(column) && !check_rows_may_change(table, err)) {
        error_hint(err, "Add the column without a default, and then SET DEFAULT for new rows.");
        return false;
    }
    Planner planner = command_planner(command);
    WritePlan plan = {table};
    const Expr *value = plan_column_default(&planner, column, err);
    if (!value || !plan_checks(&planner, table, &plan.checks, err)) return false;
    Writer *writer = writer_new(command, &plan);
    for (size_t i = 0; i < rows->len; i++) {
        arena_reset(&writer->scratch);
        if (!fill_batch(writer, &rows->items[i], value, err)) return false;
    }
    return txn_finish_write(command->txn, err);
}

/* A plain nullable column touches no row. */
bool table_add_column(Command *command, const Object *old, const TableDef *definition, Error *err) {
    Planner planner = command_planner(command);
    QueryPlan scan;
    Object *table = ddl_edit(command, old);
    if (!plan_relation(&planner, old, PLAN_USE_ONCE, &scan, err) ||
        !table_define(command, table, definition, err))
        return false;
    index_widen_all(command, table);
    const Column *column = last_column(table);
    if (!column->not_null && !has_default(column) && !definition->constraints.len) return true;
    BatchList rows;
    return command_collect(command, scan.compiled.plan, NULL, &rows, err) &&
           fill_column(command, table, &rows, err);
}
