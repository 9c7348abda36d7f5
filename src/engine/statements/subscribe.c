/* engine/statements/subscribe.c: SUBSCRIBE, which turns a Subscription's updates into rows. */
#include "engine/session_state.h"
#include "engine/subscription.h"
#include "values/numeric.h"

static bool read_options(const Subscribe *subscribe, SubscriptionOptions *out, Error *err) {
    *out = (SubscriptionOptions){.snapshot = true};
    for (size_t i = 0; i < subscribe->with.len; i++) {
        const Option *option = &subscribe->with.items[i];
        OptionValue value;
        bool ok;
        if (option_named(option, "snapshot", &value))
            ok = option_bool("SNAPSHOT", &value, &out->snapshot, err);
        else if (option_named(option, "progress", &value))
            ok = option_bool("PROGRESS", &value, &out->progress, err);
        else
            ok = error_set(err, SQLSTATE_SYNTAX_ERROR, "unrecognized SUBSCRIBE option \"%s\"",
                           option->name);
        if (!ok) return error_position(err, option->offset), false;
    }
    return true;
}

static bool check_supported(const Subscribe *subscribe, Error *err) {
    const char *clause = subscribe->envelope != ENVELOPE_TYPE_NONE ? "ENVELOPE"
                         : subscribe->order.len                    ? "WITHIN TIMESTAMP ORDER BY"
                         : subscribe->as_of                        ? "AS OF"
                         : subscribe->up_to                        ? "UP TO"
                                                                   : NULL;
    if (!clause) return true;
    error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "SUBSCRIBE with %s is not supported", clause);
    error_hint(err, "A subscription starts now, has no end, and gives each change with mz_diff.");
    return false;
}

static bool subscribe_plan(Session *session, const Planner *planner, const Statement *statement,
                           Planned *out, Error *err) {
    const Subscribe *subscribe = &statement->subscribe;
    SubscriptionOptions options;
    if (!check_supported(subscribe, err) || !read_options(subscribe, &options, err)) return false;
    if (subscribe->query) {
        if (!plan_query(planner, subscribe->query, PLAN_USE_SUBSCRIBE, &out->query, err))
            return false;
    } else {
        const Object *relation = plan_find_relation(planner, &statement->name, err);
        if (!relation || !plan_relation(planner, relation, PLAN_USE_SUBSCRIBE, &out->query, err))
            return false;
    }
    planned_add_column(out, "mz_timestamp", TYPE_NUMERIC);
    if (options.progress) planned_add_column(out, "mz_progressed", TYPE_BOOL);
    planned_add_column(out, "mz_diff", TYPE_INT8);
    for (size_t i = 0; i < out->query.columns.len; i++) {
        const ResultColumn *column = &out->query.columns.items[i];
        list_push(&out->arena, &out->shape.columns, (ResultColumn){column->name, column->type});
    }
    return true;
}

typedef struct UpdateRows {
    Rows rows;
    Subscription *subscription;
    const ResultColumnList *columns;
    bool progress;
    Arena scratch;
} UpdateRows;

static Batch update_to_rows(UpdateRows *rows, const Update *update) {
    Arena *arena = &rows->scratch;
    bool is_progress = update->kind == UPDATE_PROGRESS;
    size_t len = is_progress ? 1 : update->rows.len, width = rows->columns->len, c = 0;
    Batch batch = batch_new(arena, NULL, 0, len);
    batch = (Batch){len, width, ARENA_ARRAY(arena, Vec, width), batch.weights};
    Datum timestamp = {.numeric = numeric_from_int64(update->timestamp)};
    batch.columns[c++] = vec_repeat(arena, type_of(TYPE_NUMERIC), &timestamp, len);
    if (rows->progress)
        batch.columns[c++] = vec_repeat(arena, type_of(TYPE_BOOL), &(Datum){.i = is_progress}, len);
    if (is_progress) {
        for (; c < width; c++)
            batch.columns[c] = vec_repeat(arena, rows->columns->items[c].type, NULL, len);
        return batch;
    }
    Vec diff = batch.columns[c++] = vec_new(arena, type_of(TYPE_INT8), len);
    for (size_t i = 0; i < len; i++) diff.values[i].i = update->rows.weights[i];
    for (size_t i = 0; c < width; i++) batch.columns[c++] = update->rows.columns[i];
    return batch;
}

static PortalStatus next_update(Rows *base, int64_t deadline_ns, Batch *out, Error *err) {
    UpdateRows *rows = (UpdateRows *)base;
    Update update;
    if (!subscription_next(rows->subscription, deadline_ns, &update, err)) return PORTAL_FAILED;
    if (update.kind == UPDATE_NONE) return PORTAL_WAITING;
    arena_reset(&rows->scratch);
    base->timestamp = update.timestamp;
    *out = update_to_rows(rows, &update);
    return PORTAL_ROWS;
}

static void close_subscription(void *data) {
    UpdateRows *rows = data;
    subscription_close(rows->subscription);
    arena_release(&rows->scratch);
}

static void advise_psql(Command *command) {
    if (command->nested ||
        !settings_is(&command->session->settings, SETTING_APPLICATION_NAME, "psql"))
        return;
    Error notice;
    error_fill(&notice, SQLSTATE_SUCCESSFUL_COMPLETION,
               "psql shows no rows until a result ends, and a subscription does not end");
    error_hint(&notice, "Press Ctrl-C, then run COPY (SUBSCRIBE ...) TO STDOUT.");
    session_report(command->session, "NOTICE", &notice);
}

static bool subscribe_run(Command *command, Error *err) {
    const Planned *planned = command->planned;
    SubscriptionOptions options;
    if (!read_options(&command->statement->subscribe, &options, err) ||
        !command_catch_up(command, &planned->query.depends_on, err))
        return false;
    UpdateRows *rows = ARENA_NEW(command->arena, UpdateRows);
    *rows = (UpdateRows){{next_update}, NULL, &planned->shape.columns, options.progress};
    rows->subscription =
        subscription_open(command->txn, planned->query.compiled.plan, &command->env, options, err);
    if (!rows->subscription) return false;
    arena_defer(command->arena, close_subscription, rows);
    command->rows = &rows->rows;
    command->counts = true;
    advise_psql(command);
    return true;
}

const StatementClass subscribe_class = {"SELECT", ACCESS_READS, subscribe_plan, subscribe_run};
