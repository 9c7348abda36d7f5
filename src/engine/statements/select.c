/* engine/statements/select.c: SELECT, whose rows stream from a Query. */
#include "engine/command.h"
#include "engine/query.h"
#include "engine/statements/as_of.h"

typedef struct QueryRows {
    Rows rows;
    Query *query;
} QueryRows;

static void close_query(void *data) {
    QueryRows *rows = data;
    query_close(rows->query);
    rows->query = NULL;
}

static PortalStatus next_from_query(Rows *rows, int64_t deadline_ns, Batch *out, Error *err) {
    RowStatus status = query_next(((QueryRows *)rows)->query, out, err);
    if (status == ROW_READY) return PORTAL_ROWS;
    close_query(rows);
    return status == ROW_DONE ? PORTAL_DONE : PORTAL_FAILED;
}

bool command_stream(Command *command, const QueryPlan *plan, Error *err) {
    const Expr *clause = command->planned ? command->planned->as_of : NULL;
    int64_t as_of;
    if (!command_timestamp(command, clause, "AS OF", &as_of, err) ||
        !command_catch_up(command, &plan->depends_on, err))
        return false;
    QueryRows *rows = ARENA_NEW(command->arena, QueryRows);
    rows->rows.next = next_from_query;
    rows->query =
        as_of ? query_open_as_of(command->txn, plan->compiled.plan, &command->env, as_of, err)
              : query_open(command->txn, plan->compiled.plan, &command->env, NULL, err);
    if (!rows->query) return false;
    arena_defer(command->arena, close_query, rows);
    command->rows = &rows->rows;
    command->counts = true;
    return true;
}

static bool select_plan(Session *session, const Planner *planner, const Statement *statement,
                        Planned *out, Error *err) {
    Planner chosen = planner_as_of(planner, statement->as_of);
    if (!plan_timestamp(planner, statement->as_of, "AS OF", &out->as_of, err) ||
        !plan_query(&chosen, statement->select, PLAN_USE_ONCE, &out->query, err))
        return false;
    if (out->as_of && out->query.locks.len)
        return error_set(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "rows of the past cannot be locked");
    out->shape = (ResultShape){true, out->query.columns};
    return true;
}

static bool lock_and_stream(Command *command, Error *err) {
    const IdList *locks = &command->planned->query.locks;
    if (locks->len && !(command_lock_reads(command, locks, err) && command_replan(command, err)))
        return false;
    return command_stream(command, &command->planned->query, err);
}

static bool select_run(Command *command, Error *err) {
    while (!lock_and_stream(command, err))
        if (!command_replan_after_drop(command, err)) return false;
    return true;
}

const StatementClass select_class = {"SELECT", ACCESS_READS, select_plan, select_run};
