/* engine/statements/explain.c: EXPLAIN, which shows a statement's or a view's physical plan. */
#include "planner/explain.h"
#include "engine/row_builder.h"
#include "engine/session_state.h"
#include "engine/statements/options.h"
#include "engine/statistics.h"

#include <inttypes.h>

/* Accepted, since clients send them, though they change nothing. */
static bool is_inert_option(const char *name) {
    static const char *const names[] = {"verbose", "costs",  "settings", "buffers",
                                        "wal",     "timing", "summary"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!strcmp(names[i], name)) return true;
    return false;
}

static bool read_option(const Option *option, bool *analyze, Error *err) {
    if (!strcmp(option->name, "analyze") || !strcmp(option->name, "analyse"))
        return option_bool(option->name, &option->value, analyze, err);
    if (is_inert_option(option->name))
        return option_bool(option->name, &option->value, &(bool){false}, err);
    if (strcmp(option->name, "format") != 0)
        return error_set(err, SQLSTATE_SYNTAX_ERROR, "unrecognized EXPLAIN option \"%s\"",
                         option->name);
    if (option_choice(&option->value, (const char *const[]){"text", NULL}) == 0) return true;
    error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "this EXPLAIN format is not supported");
    error_hint(err, "Use FORMAT TEXT.");
    return false;
}

static bool describe_explain(Session *session, const Planner *planner, const Statement *statement,
                             Planned *out, Error *err) {
    planned_add_column(out, "QUERY PLAN", TYPE_TEXT);
    return !statement->explain.statement ||
           planned_describe(session, planner, statement->explain.statement, err);
}

static void add_line(RowBuilder *lines, const char *text) {
    row_builder_add(lines, (Param[]){cell_text(text)});
}

static void add_plan(Command *command, RowBuilder *lines, const Plan *plan, bool maintained,
                     const char *const *notes) {
    StringList text = explain_plan(plan, maintained, notes, command->catalog, command->arena);
    for (size_t i = 0; i < text.len; i++) add_line(lines, text.items[i]);
}

/* NULL unless the view is running. */
static const char *const *operator_notes(Command *command, const Object *view) {
    Arena *arena = command->arena;
    if (!view->plan.len) return NULL;
    OperatorStatsList operators = engine_operator_stats(txn_engine(command->txn), view, arena);
    StringList notes = {0};
    for (size_t i = 0; i < operators.len; i++) {
        const OperatorStats *op = &operators.items[i];
        list_push(arena, &notes,
                  arena_printf(arena,
                               "  (rows in=%" PRId64 " out=%" PRId64 " time=%.3f ms state=%" PRId64
                               " bytes)",
                               op->rows_in, op->rows_out, op->busy_seconds * 1000,
                               op->state_bytes));
    }
    return notes.items;
}

static bool explain_view(Command *command, bool analyze, RowBuilder *lines, Error *err) {
    Arena *arena = command->arena;
    Planner planner = command_planner(command);
    const Object *view = plan_find_relation(&planner, &command->statement->name, err);
    if (!view || !access_require(command, view, PRIVILEGE_SELECT, err)) return false;
    if (!view->body.text)
        return error_set(err, SQLSTATE_WRONG_OBJECT_TYPE, "\"%s\" is not a view", view->name);
    QueryPlan query = {.compiled.plan = view->plan.len ? plan_load(view->plan, arena, err) : NULL};
    if (view->plan.len ? !query.compiled.plan
                       : !plan_definition(&planner, view, PLAN_USE_ONCE, &query, err))
        return false;
    add_plan(command, lines, query.compiled.plan, view->plan.len,
             analyze ? operator_notes(command, view) : NULL);
    RelationStats stats;
    if (!analyze || !engine_relation_stats(txn_engine(command->txn), view->id, &stats)) return true;
    add_line(lines, arena_printf(arena, "Rows: %" PRId64, stats.rows));
    add_line(lines, arena_printf(arena, "State: %" PRId64 " bytes", stats.state_bytes));
    add_line(lines, arena_printf(arena, "CPU Time: %.3f ms", stats.cpu_seconds * 1000));
    return true;
}

static bool run_and_measure(Command *command, Portal *portal, RowBuilder *lines, Error *err) {
    int64_t start = clock_monotonic_ns();
    if (!portal_start(portal, err)) return false;
    Batch ignored;
    PortalStatus status;
    do status = portal_pull(portal, BATCH_ROWS, NO_DEADLINE, &ignored, err);
    while (status == PORTAL_ROWS);
    if (status != PORTAL_DONE) return false;
    double milliseconds = (double)(clock_monotonic_ns() - start) / NS_PER_MS;
    add_line(lines, arena_printf(command->arena, "Result: %s", portal_tag(portal)));
    add_line(lines, arena_printf(command->arena, "Execution Time: %.3f ms", milliseconds));
    return true;
}

static bool explain_statement(Command *command, bool analyze, RowBuilder *lines, Error *err) {
    const Statement *statement = command->statement->explain.statement;
    Portal *portal = portal_new_nested(command, statement, "", err);
    if (!portal) return false;
    portal_keep(portal, command->arena);
    const Prepared *prepared =
        statement->kind == STATEMENT_EXECUTE
            ? session_find_prepared(command->session, statement->name.name, err)
            : portal->command.prepared;
    if (!prepared) return false;
    const Planned *planned = prepared->planned;
    const Plan *plan = !planned               ? NULL
                       : planned->write.table ? planned->write.rows
                                              : planned->query.compiled.plan;
    if (!plan)
        return error_set(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "this statement has no plan to show");
    if (analyze && prepared->statement->kind == STATEMENT_SUBSCRIBE)
        return error_set(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                         "cannot analyze a subscription, which does not end");
    add_plan(command, lines, plan, prepared->statement->kind == STATEMENT_SUBSCRIBE, NULL);
    return !analyze || run_and_measure(command, portal, lines, err);
}

static bool explain_run(Command *command, Error *err) {
    const Explain *explain = &command->statement->explain;
    bool analyze = false;
    for (size_t i = 0; i < explain->options.len; i++)
        if (!read_option(&explain->options.items[i], &analyze, err))
            return error_position(err, explain->options.items[i].offset), false;
    RowBuilder lines = row_builder_for(command->arena, &command->planned->shape.columns);
    if (!(explain->statement ? explain_statement : explain_view)(command, analyze, &lines, err))
        return false;
    command_return(command, lines.batches);
    return true;
}

const StatementClass explain_class = {"EXPLAIN", ACCESS_READS, describe_explain, explain_run};
