/* engine/statements/modify.c: INSERT, UPDATE and DELETE. */
#include "engine/statements/writer.h"

static bool modify_plan(Session *session, const Planner *planner, const Statement *statement,
                        Planned *out, Error *err) {
    if (!plan_write(planner, statement, PLAN_USE_ONCE, &out->write, err)) return false;
    out->shape = (ResultShape){out->write.returning != NULL, out->write.columns};
    return true;
}

static LockMode lock_mode(const Command *command) {
    const WritePlan *plan = &command->planned->write;
    bool blind = command->statement->kind == STATEMENT_INSERT && !plan->reads_relations &&
                 !plan->on_conflict;
    return blind ? LOCK_SHARED : LOCK_EXCLUSIVE;
}

/* The transaction that held the lock may have changed what the statement means. */
static bool lock_and_replan(Command *command, Error *err) {
    for (;;) {
        const Planned *locked = command->planned;
        if (!command_lock(command, locked->write.table, lock_mode(command), err) ||
            !command_lock_reads(command, &locked->write.locks, err) ||
            !command_replan(command, err))
            return false;
        if (command->planned->write.table->id == locked->write.table->id) return true;
    }
}

static bool catch_up(Command *command, const Plan *plan, Error *err) {
    IdList scanned = {0};
    for (size_t i = 0; i < plan->nodes.len; i++)
        if (plan->nodes.items[i].kind == PLAN_SCAN)
            id_list_add(command->arena, &scanned, plan->nodes.items[i].scan.relation);
    return command_catch_up(command, &scanned, err);
}

static bool modify(Command *command, WriteRows *write, Error *err) {
    do {
        if (!catch_up(command, command->planned->write.rows, err) || !lock_and_replan(command, err))
            continue;
        Writer *writer = writer_new(command, &command->planned->write);
        if (writer_run(writer, writer->plan.rows, NULL, write, err))
            return writer_finish(writer, err);
        if (writer->count) return false;
    } while (command_replan_after_drop(command, err));
    return false;
}

static bool insert_run(Command *command, Error *err) {
    command->tag = "INSERT 0";
    bool on_conflict = command->planned->write.on_conflict;
    return modify(command, on_conflict ? writer_insert_on_conflict : writer_insert, err);
}

static bool update_run(Command *command, Error *err) { return modify(command, writer_update, err); }
static bool delete_run(Command *command, Error *err) { return modify(command, writer_delete, err); }

const StatementClass insert_class = {"INSERT", ACCESS_WRITES, modify_plan, insert_run};
const StatementClass update_class = {"UPDATE", ACCESS_WRITES, modify_plan, update_run};
const StatementClass delete_class = {"DELETE", ACCESS_WRITES, modify_plan, delete_run};
