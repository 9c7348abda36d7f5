/* engine/transaction_block.c: PostgreSQL's transaction states, and the statements that move
 * between them. Every statement runs in a block: an implicit one unless BEGIN made it explicit. */
#include "engine/session_state.h"

static void begin_implicit(Session *session) {
    TransactionBlock *block = &session->block;
    block->state = BLOCK_IMPLICIT;
    block->txn = txn_begin(session->engine, &session->cancel);
    txn_limit_spills(block->txn, &session->settings.temp_file_bytes);
    block->start = session->statement_start;
    block->has_read = false;
    block->portals = session->portals_made;
    settings_begin(&session->settings);
}

bool block_enter(Session *session, const Statement *statement, Error *err) {
    if (session->block.state == BLOCK_NONE) begin_implicit(session);
    if (session->block.state != BLOCK_FAILED || !statement ||
        statement_class(statement->kind)->access == ACCESS_ENDS)
        return true;
    return error_set(
        err, SQLSTATE_IN_FAILED_SQL_TRANSACTION,
        "current transaction is aborted, commands ignored until end of transaction block");
}

void block_start_reading(Session *session) {
    if (session->block.has_read) return;
    session->block.has_read = true;
    if (settings_is(&session->settings, SETTING_ISOLATION, "serializable"))
        txn_set_isolation(session->block.txn, SERIALIZABLE);
    else if (settings_is(&session->settings, SETTING_ISOLATION, "repeatable read"))
        txn_set_isolation(session->block.txn, REPEATABLE_READ);
}

static void keep_savepoints(TransactionBlock *block, size_t count) {
    while (block->savepoints.len > count)
        free(block->savepoints.items[--block->savepoints.len].name);
}

static void end_block(Session *session) {
    portal_close_unheld(session);
    keep_savepoints(&session->block, 0);
    txn_end(session->block.txn);
    session->block.txn = NULL;
    session->block.state = BLOCK_NONE;
}

void block_rollback(Session *session) {
    if (session->block.state == BLOCK_NONE) return;
    portal_close_later(session, session->block.portals);
    settings_undo(&session->settings, 0);
    end_block(session);
}

static void report_progress(void *session, const char *line) {
    session_notice(session, "%s", line);
}

static bool commit_block(Session *session, Error *err) {
    portal_close_unheld(session);
    txn_set_reporter(session->block.txn, (TxnReporter){report_progress, session});
    if (!txn_commit(session->block.txn, err)) {
        access_redact(session, err);
        block_rollback(session);
        return false;
    }
    const Warnings *warnings = txn_warnings(session->block.txn);
    for (size_t i = 0; i < warnings->len; i++)
        session_report(session, "WARNING", &warnings->items[i]);
    settings_commit(&session->settings);
    end_block(session);
    return true;
}

bool session_sync(Session *session, Error *err) {
    if (session->block.state != BLOCK_IMPLICIT) return true;
    session_start_work(session);
    return commit_block(session, err);
}

/* What AND CHAIN carries over to the next transaction. */
typedef struct Modes {
    const char *isolation, *read_only;
} Modes;

static Modes current_modes(const Session *session, Arena *arena) {
    return (Modes){arena_strdup(arena, settings_get(&session->settings, SETTING_ISOLATION)),
                   arena_strdup(arena, settings_get(&session->settings, SETTING_READ_ONLY))};
}

static void begin_again(Session *session, BlockState state, Modes modes) {
    Error unused; /* The values have been accepted before. */
    begin_implicit(session);
    session->block.state = state;
    if (!settings_set(&session->settings, SETTING_ISOLATION, modes.isolation, SCOPE_LOCAL,
                      &unused) ||
        !settings_set(&session->settings, SETTING_READ_ONLY, modes.read_only, SCOPE_LOCAL, &unused))
        assert(false);
}

static void undo_to(Session *session, const Savepoint *savepoint) {
    portal_close_later(session, savepoint->portals);
    settings_undo(&session->settings, savepoint->settings);
    txn_rollback_to(session->block.txn, savepoint->number);
}

void session_abort(Session *session) {
    TransactionBlock *block = &session->block;
    portal_release(session->current);
    session->current = NULL;
    session->busy = false;
    if (block->state == BLOCK_IMPLICIT) block_rollback(session);
    if (block->state != BLOCK_EXPLICIT) return;
    /* Undoing now, and not at ROLLBACK, frees the locks for others. */
    if (block->savepoints.len) {
        undo_to(session, &block->savepoints.items[block->savepoints.len - 1]);
        block->state = BLOCK_FAILED;
        return;
    }
    Arena arena = {0};
    Modes modes = current_modes(session, &arena);
    block_rollback(session);
    begin_again(session, BLOCK_FAILED, modes);
    arena_release(&arena);
}

static bool is_explicit(const Session *session) {
    return session->block.state == BLOCK_EXPLICIT || session->block.state == BLOCK_FAILED;
}

bool block_is_open(const Session *session) {
    return is_explicit(session) || (session->script && session->script->statements.len > 1);
}

static bool outside_block(const char *what, Error *err) {
    return error_set(err, SQLSTATE_NO_ACTIVE_SQL_TRANSACTION,
                     "%s can only be used in transaction blocks", what);
}

bool block_require_open(const Session *session, const char *what, Error *err) {
    return block_is_open(session) || outside_block(what, err);
}

void block_warn_unless_open(Session *session, const char *what) {
    Error warning;
    if (!block_require_open(session, what, &warning)) session_report(session, "WARNING", &warning);
}

bool block_require_writable(const Session *session, const char *what, Error *err) {
    return settings_is(&session->settings, SETTING_READ_ONLY, "off") ||
           error_set(err, SQLSTATE_READ_ONLY_SQL_TRANSACTION,
                     "cannot execute %s in a read-only transaction", what);
}

/* Why the setting cannot take the value that it has just been given, or NULL if it can. */
static const char *too_late(const Session *session, size_t setting) {
    bool has_read = session->block.has_read, nested = session->block.savepoints.len > 0;
    if (setting == SETTING_ISOLATION)
        return has_read ? "SET TRANSACTION ISOLATION LEVEL must be called before any query"
               : nested ? "SET TRANSACTION ISOLATION LEVEL must not be called in a subtransaction"
                        : NULL;
    if (settings_is(&session->settings, SETTING_READ_ONLY, "on")) return NULL;
    return nested     ? "cannot set transaction read-write mode inside a read-only transaction"
           : has_read ? "transaction read-write mode must be set before any query"
                      : NULL;
}

bool block_set(Session *session, size_t setting, const char *value, bool local, Error *err) {
    Settings *settings = &session->settings;
    if (setting != SETTING_ISOLATION && setting != SETTING_READ_ONLY)
        return settings_set(settings, setting, value, local ? SCOPE_LOCAL : SCOPE_SESSION, err);
    char *before = mem_strdup(settings_get(settings, setting));
    bool ok = settings_set(settings, setting, value, SCOPE_LOCAL, err);
    const char *reason =
        ok && !settings_is(settings, setting, before) ? too_late(session, setting) : NULL;
    free(before);
    return reason ? error_set(err, SQLSTATE_ACTIVE_SQL_TRANSACTION, "%s", reason) : ok;
}

static bool set_modes(Session *session, const TransactionControl *control, Error *err) {
    static const char *const levels[] = {
        [ISOLATION_MODE_READ_UNCOMMITTED] = "read uncommitted",
        [ISOLATION_MODE_READ_COMMITTED] = "read committed",
        [ISOLATION_MODE_REPEATABLE_READ] = "repeatable read",
        [ISOLATION_MODE_SERIALIZABLE] = "serializable",
    };
    size_t isolation = control->session ? SETTING_DEFAULT_ISOLATION : SETTING_ISOLATION;
    size_t read_only = control->session ? SETTING_DEFAULT_READ_ONLY : SETTING_READ_ONLY;
    if (control->isolation &&
        !block_set(session, isolation, levels[control->isolation], false, err))
        return false;
    const char *value = control->access == ACCESS_MODE_READ_ONLY ? "on" : "off";
    return !control->access || block_set(session, read_only, value, false, err);
}

static bool begin_run(Command *command, Error *err) {
    Session *session = command->session;
    if (command->statement->transaction.start) command->tag = "START TRANSACTION";
    if (is_explicit(session))
        session_warn(session, SQLSTATE_ACTIVE_SQL_TRANSACTION,
                     "there is already a transaction in progress");
    if (!set_modes(session, &command->statement->transaction, err)) return false;
    session->block.state = BLOCK_EXPLICIT;
    return true;
}

static bool set_transaction_run(Command *command, Error *err) {
    const TransactionControl *control = &command->statement->transaction;
    if (!control->session) block_warn_unless_open(command->session, "SET TRANSACTION");
    return set_modes(command->session, control, err);
}

/* COMMIT and ROLLBACK. */
static bool end_run(Command *command, Error *err) {
    Session *session = command->session;
    bool commits = command->statement->kind == STATEMENT_COMMIT;
    bool chain = command->statement->transaction.chain;
    if (!is_explicit(session)) {
        if (chain) return outside_block(commits ? "COMMIT AND CHAIN" : "ROLLBACK AND CHAIN", err);
        session_warn(session, SQLSTATE_NO_ACTIVE_SQL_TRANSACTION,
                     "there is no transaction in progress");
    }
    Modes modes = current_modes(session, command->arena);
    if (commits && session->block.state != BLOCK_FAILED) {
        if (!commit_block(session, err)) return false;
    } else {
        command->tag = "ROLLBACK";
        block_rollback(session);
    }
    if (chain) begin_again(session, BLOCK_EXPLICIT, modes);
    return true;
}

static bool savepoint_run(Command *command, Error *err) {
    Session *session = command->session;
    if (!is_explicit(session)) return outside_block("SAVEPOINT", err);
    Savepoint savepoint = {mem_strdup(command->statement->name.name), txn_savepoint(command->txn),
                           session->settings.undo.len, session->portals_made};
    list_push(NULL, &session->block.savepoints, savepoint);
    return true;
}

static bool find_savepoint(const Command *command, const char *what, size_t *position, Error *err) {
    const TransactionBlock *block = &command->session->block;
    const char *name = command->statement->name.name;
    if (!is_explicit(command->session)) return outside_block(what, err);
    for (*position = block->savepoints.len; *position > 0;)
        if (!strcmp(block->savepoints.items[--*position].name, name)) return true;
    return error_set(err, SQLSTATE_INVALID_SAVEPOINT_SPECIFICATION,
                     "savepoint \"%s\" does not exist", name);
}

static bool release_run(Command *command, Error *err) {
    size_t position;
    if (!find_savepoint(command, "RELEASE SAVEPOINT", &position, err)) return false;
    keep_savepoints(&command->session->block, position);
    return true;
}

static bool rollback_to_run(Command *command, Error *err) {
    TransactionBlock *block = &command->session->block;
    size_t position;
    if (!find_savepoint(command, "ROLLBACK TO SAVEPOINT", &position, err)) return false;
    keep_savepoints(block, position + 1);
    undo_to(command->session, &block->savepoints.items[position]);
    block->state = BLOCK_EXPLICIT;
    return true;
}

const StatementClass begin_class = {"BEGIN", ACCESS_SESSION, .run = begin_run};
const StatementClass set_transaction_class = {"SET", ACCESS_SESSION, .run = set_transaction_run};
const StatementClass commit_class = {"COMMIT", ACCESS_ENDS, .run = end_run};
const StatementClass rollback_class = {"ROLLBACK", ACCESS_ENDS, .run = end_run};
const StatementClass savepoint_class = {"SAVEPOINT", ACCESS_SESSION, .run = savepoint_run};
const StatementClass release_class = {"RELEASE", ACCESS_SESSION, .run = release_run};
const StatementClass rollback_to_class = {"ROLLBACK", ACCESS_ENDS, .run = rollback_to_run};
