/* engine/statements/subscribe.c: SUBSCRIBE, which turns a Subscription's updates into rows. */
#include "engine/session_state.h"
#include "engine/statements/as_of.h"
#include "engine/statements/options.h"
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

/* The position of the one column called `name`, or NO_COLUMN with `err` set. */
static int find_column(const ResultColumnList *columns, const char *name, int offset, Error *err) {
    int found = NO_COLUMN, count = 0;
    for (size_t i = 0; i < columns->len; i++)
        if (!strcmp(columns->items[i].name, name)) found = (int)i, count++;
    if (count == 1) return found;
    if (count)
        error_fill(err, SQLSTATE_AMBIGUOUS_COLUMN, "column reference \"%s\" is ambiguous", name);
    else
        error_fill(err, SQLSTATE_UNDEFINED_COLUMN, "column \"%s\" does not exist", name);
    error_position(err, offset);
    return NO_COLUMN;
}

static bool has_column(SortKeyList keys, int column) {
    for (size_t i = 0; i < keys.len; i++)
        if (keys.items[i].column == column) return true;
    return false;
}

static bool add_key(const ResultColumnList *columns, SortKey key, int offset, Arena *arena,
                    SortKeyList *keys, Error *err) {
    if (key.column == NO_COLUMN) return false;
    const ResultColumn *column = &columns->items[key.column];
    if (has_column(*keys, key.column))
        error_fill(err, SQLSTATE_DUPLICATE_COLUMN, "column \"%s\" specified more than once",
                   column->name);
    else if (type_info(column->type.id)->unordered)
        error_fill(err, SQLSTATE_UNDEFINED_FUNCTION,
                   "could not identify an ordering operator for type %s",
                   type_display(arena, column->type));
    else {
        list_push(arena, keys, key);
        return true;
    }
    error_position(err, offset);
    return false;
}

static bool read_order(const AstSortList *order, ResultColumnList columns, Arena *arena,
                       SortKeyList *out, Error *err) {
    columns.cap = columns.len;
    list_push(arena, &columns, (ResultColumn){"mz_diff", type_of(TYPE_INT8)});
    for (size_t i = 0; i < order->len; i++) {
        const AstSort *sort = &order->items[i];
        const Ast *value = sort->expr;
        if (value->kind != AST_COLUMN || value->names.len != 1) {
            error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                       "WITHIN TIMESTAMP ORDER BY takes only the names of result columns");
            error_hint(err, "Subscribe to a query that selects the value.");
            error_position(err, value->offset);
            return false;
        }
        SortKey key = {find_column(&columns, value->names.items[0], value->offset, err),
                       sort->descending,
                       sort->nulls ? sort->nulls == AST_NULLS_FIRST : sort->descending};
        if (!add_key(&columns, key, value->offset, arena, out, err)) return false;
    }
    return true;
}

static bool read_presentation(const Subscribe *subscribe, const ResultColumnList *columns,
                              Arena *arena, Presentation *out, Error *err) {
    if (subscribe->key.len && subscribe->order.len) {
        error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                   "SUBSCRIBE cannot have both an ENVELOPE and WITHIN TIMESTAMP ORDER BY");
        error_hint(err, "An envelope gives each timestamp's rows in the order of their keys.");
        return false;
    }
    out->shows_before = subscribe->envelope == ENVELOPE_TYPE_DEBEZIUM;
    for (size_t i = 0; i < subscribe->key.len; i++) {
        const ColumnName *name = &subscribe->key.items[i];
        SortKey key = {find_column(columns, name->name, name->offset, err)};
        if (!add_key(columns, key, name->offset, arena, &out->key, err)) return false;
    }
    return read_order(&subscribe->order, *columns, arena, &out->order, err);
}

static void add_column(Planned *planned, const char *prefix, int position) {
    const ResultColumn *column = &planned->query.columns.items[position];
    const char *name = arena_printf(&planned->arena, "%s%s", prefix, column->name);
    list_push(&planned->arena, &planned->shape.columns, (ResultColumn){name, column->type});
}

static void add_values(Planned *planned, const char *prefix, SortKeyList key) {
    for (int c = 0; (size_t)c < planned->query.columns.len; c++)
        if (!has_column(key, c)) add_column(planned, prefix, c);
}

static void add_columns(Planned *planned, const SubscriptionOptions *options) {
    const Presentation *presentation = &options->presentation;
    SortKeyList key = presentation->key;
    planned_add_column(planned, "mz_timestamp", TYPE_NUMERIC);
    if (options->progress) planned_add_column(planned, "mz_progressed", TYPE_BOOL);
    planned_add_column(planned, key.len ? "mz_state" : "mz_diff", key.len ? TYPE_TEXT : TYPE_INT8);
    for (size_t i = 0; i < key.len; i++) add_column(planned, "", key.items[i].column);
    if (presentation->shows_before) add_values(planned, "before_", key);
    add_values(planned, presentation->shows_before ? "after_" : "", key);
}

static bool subscribe_plan(Session *session, const Planner *given, const Statement *statement,
                           Planned *out, Error *err) {
    const Subscribe *subscribe = &statement->subscribe;
    SubscriptionOptions options;
    const Planner chosen = planner_as_of(given, subscribe->as_of), *planner = &chosen;
    if (!read_options(subscribe, &options, err) ||
        !plan_timestamp(planner, subscribe->as_of, "AS OF", &out->as_of, err) ||
        !plan_timestamp(planner, subscribe->up_to, "UP TO", &out->up_to, err))
        return false;
    if (subscribe->query) {
        if (!plan_query(planner, subscribe->query, PLAN_USE_SUBSCRIBE, &out->query, err))
            return false;
    } else {
        const Object *relation = plan_find_relation(planner, &statement->name, err);
        if (!relation || !plan_relation(planner, relation, PLAN_USE_SUBSCRIBE, &out->query, err))
            return false;
    }
    if (!read_presentation(subscribe, &out->query.columns, &out->arena, &options.presentation, err))
        return false;
    add_columns(out, &options);
    return true;
}

typedef struct UpdateRows {
    Rows rows;
    Subscription *subscription;
    const ResultColumnList *columns;
    bool progress, has_diff;
    Session *session;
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
    if (rows->has_diff) {
        Vec diff = batch.columns[c++] = vec_new(arena, type_of(TYPE_INT8), len);
        for (size_t i = 0; i < len; i++) diff.values[i].i = update->rows.weights[i];
    }
    for (size_t i = 0; c < width; i++) batch.columns[c++] = update->rows.columns[i];
    return batch;
}

static PortalStatus next_update(Rows *base, int64_t deadline_ns, Batch *out, Error *err) {
    UpdateRows *rows = (UpdateRows *)base;
    Update update;
    rows->session->shared.rows = NULL;
    if (!subscription_next(rows->subscription, deadline_ns, &update, err)) return PORTAL_FAILED;
    if (update.kind == UPDATE_NONE) return PORTAL_WAITING;
    if (update.kind == UPDATE_END) return PORTAL_DONE;
    arena_reset(&rows->scratch);
    base->timestamp = update.timestamp;
    *out = update_to_rows(rows, &update);
    rows->session->shared = (SharedBatch){update.shared, out->columns[0].values, out->len};
    return PORTAL_ROWS;
}

/* Cursors and COPY pass a batch on without copying it, unless they cut it. */
SharedRows *session_shared_rows(const Session *session, const Batch *rows) {
    const SharedBatch *shared = &session->shared;
    bool is_same =
        rows->width && rows->columns[0].values == shared->first_column && rows->len == shared->len;
    return is_same ? shared->rows : NULL;
}

static void close_subscription(void *data) {
    UpdateRows *rows = data;
    rows->session->shared.rows = NULL;
    subscription_close(rows->subscription);
    arena_release(&rows->scratch);
}

static void advise_psql(Command *command) {
    if (command->nested || command->planned->up_to ||
        !settings_is(&command->session->settings, SETTING_APPLICATION_NAME, "psql"))
        return;
    Error notice;
    error_fill(&notice, SQLSTATE_SUCCESSFUL_COMPLETION,
               "psql shows no rows until a result ends, and a subscription does not end");
    error_hint(&notice, "Press Ctrl-C, then run COPY (SUBSCRIBE ...) TO STDOUT.");
    session_report(command->session, "NOTICE", &notice);
}

static Bytes encode_params(const Command *command) {
    const TypeList *types = &command->prepared->params;
    Buf bytes = {.arena = command->arena};
    for (size_t i = 0; i < types->len; i++) {
        const Param *param = &command->env.params[i];
        exact_put(&bytes, types->items[i], param->is_null ? NULL : &param->value);
    }
    return buf_bytes(&bytes);
}

static bool read_range(Command *command, SubscriptionOptions *options, Error *err) {
    if (!command_timestamp(command, command->planned->as_of, "AS OF", &options->as_of, err) ||
        !command_timestamp(command, command->planned->up_to, "UP TO", &options->up_to, err))
        return false;
    return !options->up_to || options->as_of <= options->up_to ||
           error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE, "UP TO must not be before AS OF");
}

static bool subscribe_run(Command *command, Error *err) {
    const Planned *planned = command->planned;
    const Subscribe *subscribe = &command->statement->subscribe;
    SubscriptionOptions options;
    if (!read_options(subscribe, &options, err) || !read_range(command, &options, err) ||
        !read_presentation(subscribe, &planned->query.columns, command->arena,
                           &options.presentation, err) ||
        !command_catch_up(command, &planned->query.depends_on, err))
        return false;
    options.params = encode_params(command);
    UpdateRows *rows = ARENA_NEW(command->arena, UpdateRows);
    *rows = (UpdateRows){{next_update},           NULL,
                         &planned->shape.columns, options.progress,
                         !subscribe->key.len,     command->session};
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
