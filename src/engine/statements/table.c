/* engine/statements/table.c: CREATE TABLE and CREATE TABLE AS. */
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
    /* Any role can do this, and the query may be slow. Nobody else can want the name. */
    if (catalog_is_temporary(command->catalog, table)) txn_rest(command->txn);
    Writer *writer = writer_new(command, &(WritePlan){table});
    return command_catch_up(command, &query.depends_on, err) &&
           command_lock(command, table, LOCK_EXCLUSIVE, err) &&
           writer_run(writer, query.compiled.plan, NULL, writer_insert, err) &&
           writer_finish(writer, err);
}

const StatementClass create_table_class = {"CREATE TABLE", ACCESS_DDL, .run = create_table};
const StatementClass create_table_as_class = {"CREATE TABLE AS", ACCESS_DDL, describe_table_as,
                                              create_table_as};
