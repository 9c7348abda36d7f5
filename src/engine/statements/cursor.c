/* engine/statements/cursor.c: DECLARE, FETCH, MOVE and CLOSE. A cursor is a named portal. */
#include "engine/session_state.h"

#include "values/datetime.h"

static bool declare_plan(Session *session, const Planner *planner, const Statement *statement,
                         Planned *out, Error *err) {
    return planned_describe(session, planner, statement->declare.statement, err);
}

static bool declare_run(Command *command, Error *err) {
    const Declare *declare = &command->statement->declare;
    if (!declare->hold && !block_require_open(command->session, "DECLARE CURSOR", err))
        return false;
    Portal *cursor =
        portal_new_nested(command, declare->statement, command->statement->name.name, err);
    if (!cursor || !portal_add(cursor, err)) return false;
    cursor->hold = declare->hold;
    cursor->binary_cursor = declare->binary;
    return portal_start(cursor, err);
}

static Portal *find_cursor(Session *session, const char *name, Error *err) {
    Portal *cursor = session_find_portal(session, name, err);
    if (!cursor)
        error_fill(err, SQLSTATE_INVALID_CURSOR_NAME, "cursor \"%s\" does not exist", name);
    return cursor;
}

/* A missing cursor is an error only when the FETCH runs. */
static bool fetch_plan(Session *session, const Planner *planner, const Statement *statement,
                       Planned *out, Error *err) {
    const Portal *cursor = find_cursor(session, statement->name.name, err);
    out->single_use = true;
    if (cursor && statement->kind == STATEMENT_FETCH) planned_copy_shape(out, portal_shape(cursor));
    return true;
}

/* From a subscription it waits until `until_ns`, and then takes what is ready. Without a time-out
 * that moment is the first row. Changes stamped later than it are not "ready", or a busy
 * subscription would keep one FETCH going for ever. */
typedef struct FetchRows {
    Rows rows;
    Command *command;
    Portal *cursor;
    uint64_t left;
    int64_t until_ns;
    int64_t last_stamp; /* 0 until the waiting is over and there has been a row. */
    bool has_timeout;
    Arena kept;
} FetchRows;

static void release_kept(void *fetch) { arena_release(&((FetchRows *)fetch)->kept); }

/* If Execute's limit will suspend it within these rows, others may move the cursor on meanwhile. */
static void keep_if_suspended(FetchRows *fetch, Batch *rows) {
    const Portal *executing = fetch->command->session->current;
    if (rows->len <= executing->rows_left) return;
    if (!fetch->kept.size) arena_defer(fetch->command->arena, release_kept, fetch);
    arena_reset(&fetch->kept);
    *rows = batch_copy(&fetch->kept, rows);
}

static PortalStatus next_fetched(Rows *rows, int64_t deadline_ns, Batch *out, Error *err) {
    FetchRows *fetch = (FetchRows *)rows;
    if (!fetch->left) return PORTAL_DONE;
    Portal *cursor = fetch->cursor;
    PortalStatus status =
        portal_pull(cursor, fetch->left, MIN(deadline_ns, fetch->until_ns), out, err);
    if (status == PORTAL_ROWS && !fetch->has_timeout) fetch->until_ns = 0;
    bool waited = clock_monotonic_ns() >= fetch->until_ns;
    if (status != PORTAL_ROWS) return status == PORTAL_WAITING && waited ? PORTAL_DONE : status;
    keep_if_suspended(fetch, out);
    fetch->left -= out->len;
    int64_t stamp = cursor->command.rows->timestamp;
    if (waited && !fetch->last_stamp) fetch->last_stamp = MAX(stamp, clock_wall_us() / US_PER_MS);
    if (waited && stamp > fetch->last_stamp) fetch->left = 0;
    return PORTAL_ROWS;
}

static PortalStatus next_moved(Rows *rows, int64_t deadline_ns, Batch *out, Error *err) {
    PortalStatus status;
    while ((status = next_fetched(rows, deadline_ns, out, err)) == PORTAL_ROWS)
        ((FetchRows *)rows)->command->count += out->len;
    return status;
}

static bool read_timeout(Command *command, const Option *option, FetchRows *fetch, Error *err) {
    OptionValue value;
    Datum timeout;
    if (!option_named(option, "timeout", &value) ||
        (value.kind != OPTION_STRING && value.kind != OPTION_NUMBER)) {
        error_fill(err, SQLSTATE_SYNTAX_ERROR, "the only option of FETCH is TIMEOUT = 'interval'");
        error_position(err, option->offset);
        return false;
    }
    if (!datum_parse(type_of(TYPE_INTERVAL), bytes_of_str(value.text), &command->env.style,
                     command->arena, &timeout, err))
        return false;
    Int128 span = interval_span(timeout.interval);
    if (span < 0)
        return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE, "TIMEOUT must not be negative");
    fetch->has_timeout = true;
    Int128 until = clock_monotonic_ns() + span * 1000;
    fetch->until_ns = (int64_t)MIN(until, NO_DEADLINE);
    return true;
}

static bool fetch_run(Command *command, Error *err) {
    const Statement *statement = command->statement;
    Portal *cursor = find_cursor(command->session, statement->name.name, err);
    if (!cursor) return false;
    StatementKind kind =
        cursor->command.statement ? cursor->command.statement->kind : STATEMENT_SET;
    if (!portal_shape(cursor)->has_rows || kind == STATEMENT_FETCH)
        return error_set(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                         "portal \"%s\" cannot be run", cursor->name);
    if (!statement->fetch.all && statement->fetch.count == 0 &&
        statement->kind == STATEMENT_FETCH && cursor->command.count > 0 &&
        cursor->state != PORTAL_STATE_DONE)
        return error_set(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                         "cursor can only scan forward");
    cursor->references++;
    portal_keep(cursor, command->arena);
    FetchRows *fetch = ARENA_NEW(command->arena, FetchRows);
    *fetch =
        (FetchRows){.rows.next = statement->kind == STATEMENT_MOVE ? next_moved : next_fetched,
                    .command = command,
                    .cursor = cursor,
                    .left = statement->fetch.all ? UINT64_MAX : (uint64_t)statement->fetch.count,
                    .until_ns = NO_DEADLINE};
    for (size_t i = 0; i < statement->fetch.with.len; i++)
        if (!read_timeout(command, &statement->fetch.with.items[i], fetch, err)) return false;
    command->rows = &fetch->rows;
    command->counts = true;
    return cursor->state != PORTAL_STATE_BOUND || portal_start(cursor, err);
}

static bool close_run(Command *command, Error *err) {
    const char *name = command->statement->name.name;
    if (!name) {
        command->tag = "CLOSE CURSOR ALL";
        portal_close_later(command->session, 0);
        return true;
    }
    if (!find_cursor(command->session, name, err)) return false;
    session_close_portal(command->session, name);
    return true;
}

const StatementClass declare_class = {"DECLARE CURSOR", ACCESS_SESSION, declare_plan, declare_run};
const StatementClass fetch_class = {"FETCH", ACCESS_SESSION, fetch_plan, fetch_run};
const StatementClass move_class = {"MOVE", ACCESS_SESSION, fetch_plan, fetch_run};
const StatementClass close_class = {"CLOSE CURSOR", ACCESS_SESSION, .run = close_run};
