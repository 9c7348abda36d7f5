/* engine/statements/verify.c: VERIFY MATERIALIZED VIEW. It returns the rows on which the view and a
 * recomputation differ, after `mz_diff`: how many more copies the view has. */
#include "catalog/time_options.h"
#include "engine/query.h"
#include "engine/statements/materialized_view.h"
#include "planner/recomputable.h"

static bool verify_plan(Session *session, const Planner *planner, const Statement *statement,
                        Planned *out, Error *err) {
    const Object *view = plan_find_relation(planner, &statement->name, err);
    if (!view) return false;
    if (view->kind != OBJECT_MATERIALIZED_VIEW)
        return error_set(err, SQLSTATE_WRONG_OBJECT_TYPE, "\"%s\" is not a materialized view",
                         view->name);
    planned_add_column(out, "mz_diff", TYPE_INT8);
    for (size_t i = 0; i < view->columns.len; i++)
        list_push(&out->arena, &out->shape.columns,
                  (ResultColumn){view->columns.items[i].name, view->columns.items[i].type});
    return true;
}

static Batch show_weights(Arena *arena, const Batch *rows) {
    Batch shown = batch_new(arena, &(Type){TYPE_INT8, -1}, 1, rows->len);
    shown.len = rows->len;
    for (size_t i = 0; i < rows->len; i++) shown.columns[0].values[i].i = rows->weights[i];
    batch_add_columns(arena, &shown, rows);
    return shown;
}

/* Only its own plan knows which of a view's windows have closed. */
static const Plan *plan_again(const Planner *planner, const Object *view, Error *err) {
    QueryPlan query;
    if (object_option(view, OPTION_EMIT_ON_CLOSE))
        return plan_load(view->plan, planner->arena, err);
    return plan_definition(planner, view, PLAN_USE_ONCE, &query, err) ? query.compiled.plan : NULL;
}

static bool verify_run(Command *command, Error *err) {
    const Object *view =
        ddl_find(command, &command->statement->name, OBJECT_MATERIALIZED_VIEW, err);
    Planner planner;
    const Plan *plan;
    BatchList differences = {0};
    if (!view || !access_require_owner(command, view, err) ||
        !view_require_recomputable(command->catalog, view, "verify the view", err) ||
        !view_planner(command, view, &planner, err) || !(plan = plan_again(&planner, view, err)) ||
        !command_catch_up(command, &view->depends_on, err) ||
        !query_verify(command->txn, view->id, plan, planner.env, command->arena, &differences, err))
        return false;
    for (size_t i = 0; i < differences.len; i++)
        differences.items[i] = show_weights(command->arena, &differences.items[i]);
    command_return(command, differences);
    command->counts = true;
    return true;
}

const StatementClass verify_class = {"SELECT", ACCESS_READS, verify_plan, verify_run};
