/* engine/statements/truncate.c: TRUNCATE, which is a DELETE: views must see each row leave. */
#include "engine/sequence.h"
#include "engine/statements/writer.h"

static void restart_identity(Command *command, const Object *table) {
    for (size_t i = 0; i < table->columns.len; i++) {
        const Object *sequence = sequence_of_column(command->catalog, table, i);
        if (sequence) sequence_restart(command, sequence);
    }
}

static bool truncate_table(Command *command, const AstName *name, Error *err) {
    const Object *table =
        command_lock_named(command, name, PRIVILEGE_TRUNCATE, LOCK_EXCLUSIVE, err);
    Planner planner = command_planner(command);
    planner.role = SUPERUSER_ID; /* Finding the rows to remove needs no SELECT. */
    QueryPlan scan;
    if (!table || !check_rows_may_change(table, err) ||
        !txn_check_unchanged(command->txn, table->id, err) ||
        !plan_relation(&planner, table, PLAN_USE_ONCE, &scan, err))
        return false;
    Writer *writer = writer_new(command, &(WritePlan){table});
    if (!writer_run(writer, scan.compiled.plan, NULL, writer_delete, err) ||
        !txn_finish_write(command->txn, err))
        return false;
    if (command->statement->truncate.restart_identity) restart_identity(command, table);
    return true;
}

static bool truncate_run(Command *command, Error *err) {
    const Truncate *truncate = &command->statement->truncate;
    if (truncate->restart_identity && !command_edit_catalog(command, err)) return false;
    for (size_t i = 0; i < truncate->tables.len; i++)
        if (!truncate_table(command, &truncate->tables.items[i], err)) return false;
    return true;
}

const StatementClass truncate_class = {"TRUNCATE TABLE", ACCESS_WRITES, .run = truncate_run};
