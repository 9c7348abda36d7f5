/* engine/command.c: the table of statements, and what running any of them involves. */
#include "engine/ddl.h"
#include "engine/query.h"
#include "engine/sequence.h"
#include "engine/session_state.h"
#include "engine/system.h"

static const StatementClass *const classes[] = {
    [STATEMENT_SELECT] = &select_class,
    [STATEMENT_INSERT] = &insert_class,
    [STATEMENT_UPDATE] = &update_class,
    [STATEMENT_DELETE] = &delete_class,
    [STATEMENT_TRUNCATE] = &truncate_class,
    [STATEMENT_LOCK] = &lock_class,
    [STATEMENT_MAINTAIN] = &maintain_class,
    [STATEMENT_COPY] = &copy_class,
    [STATEMENT_SUBSCRIBE] = &subscribe_class,
    [STATEMENT_CREATE_SCHEMA] = &create_schema_class,
    [STATEMENT_CREATE_SECRET] = &create_secret_class,
    [STATEMENT_CREATE_CONNECTION] = &create_connection_class,
    [STATEMENT_CREATE_SOURCE] = &create_source_class,
    [STATEMENT_CREATE_SINK] = &create_sink_class,
    [STATEMENT_ALTER_SINK] = &alter_sink_class,
    [STATEMENT_CREATE_TABLE] = &create_table_class,
    [STATEMENT_CREATE_TABLE_AS] = &create_table_as_class,
    [STATEMENT_CREATE_VIEW] = &create_view_class,
    [STATEMENT_CREATE_MATERIALIZED_VIEW] = &create_materialized_view_class,
    [STATEMENT_CREATE_INDEX] = &create_index_class,
    [STATEMENT_CREATE_FUNCTION] = &create_function_class,
    [STATEMENT_CREATE_SEQUENCE] = &create_sequence_class,
    [STATEMENT_RESTART_SEQUENCE] = &restart_sequence_class,
    [STATEMENT_ALTER_TABLE] = &alter_table_class,
    [STATEMENT_ALTER_MATERIALIZED_VIEW] = &alter_materialized_view_class,
    [STATEMENT_ALTER_SECRET] = &alter_secret_class,
    [STATEMENT_ALTER_CONNECTION] = &alter_connection_class,
    [STATEMENT_SET_SINK_RELATION] = &set_sink_relation_class,
    [STATEMENT_SET_SOURCE_OPTIONS] = &set_source_options_class,
    [STATEMENT_ALTER_SOURCE] = &alter_source_class,
    [STATEMENT_ADD_SOURCE_COLUMN] = &add_source_column_class,
    [STATEMENT_RETRY_DEAD_LETTERS] = &retry_dead_letters_class,
    [STATEMENT_DROP] = &drop_class,
    [STATEMENT_CREATE_ROLE] = &create_role_class,
    [STATEMENT_ALTER_ROLE] = &alter_role_class,
    [STATEMENT_DROP_ROLE] = &drop_role_class,
    [STATEMENT_GRANT] = &grant_class,
    [STATEMENT_GRANT_ROLE] = &grant_role_class,
    [STATEMENT_ALTER_OWNER] = &alter_owner_class,
    [STATEMENT_RENAME] = &rename_class,
    [STATEMENT_COMMENT] = &comment_class,
    [STATEMENT_UNLISTEN] = &unlisten_class,
    [STATEMENT_REFRESH] = &refresh_class,
    [STATEMENT_SUSPEND] = &suspend_class,
    [STATEMENT_VERIFY] = &verify_class,
    [STATEMENT_EXPLAIN] = &explain_class,
    [STATEMENT_SHOW_OBJECTS] = &show_objects_class,
    [STATEMENT_SHOW_COLUMNS] = &show_columns_class,
    [STATEMENT_SHOW_CREATE] = &show_create_class,
    [STATEMENT_SHOW] = &show_class,
    [STATEMENT_SET] = &set_class,
    [STATEMENT_RESET] = &reset_class,
    [STATEMENT_DISCARD] = &discard_class,
    [STATEMENT_BEGIN] = &begin_class,
    [STATEMENT_SET_TRANSACTION] = &set_transaction_class,
    [STATEMENT_COMMIT] = &commit_class,
    [STATEMENT_ROLLBACK] = &rollback_class,
    [STATEMENT_SAVEPOINT] = &savepoint_class,
    [STATEMENT_RELEASE] = &release_class,
    [STATEMENT_ROLLBACK_TO] = &rollback_to_class,
    [STATEMENT_DECLARE] = &declare_class,
    [STATEMENT_FETCH] = &fetch_class,
    [STATEMENT_MOVE] = &move_class,
    [STATEMENT_CLOSE] = &close_class,
    [STATEMENT_PREPARE] = &prepare_class,
    [STATEMENT_EXECUTE] = &execute_class,
    [STATEMENT_DEALLOCATE] = &deallocate_class,
    [STATEMENT_CHECKPOINT] = &checkpoint_class,
    [STATEMENT_BACKUP] = &backup_class,
};

const StatementClass *statement_class(StatementKind kind) {
    assert(kind < COUNT_OF(classes) && classes[kind]);
    return classes[kind];
}

/* NULL unless `name` is that of a part of an address that the session has. */
static const char *read_address(const SessionConfig *config, const char *name, Arena *arena) {
    if (!*config->client.host) return NULL;
    if (!strcmp(name, "inet_client_addr")) return config->client.host;
    if (!strcmp(name, "inet_server_addr")) return config->server.host;
    if (!strcmp(name, "inet_client_port")) return arena_printf(arena, "%d", config->client.port);
    if (!strcmp(name, "inet_server_port")) return arena_printf(arena, "%d", config->server.port);
    return NULL;
}

static const char *read_setting(void *context, const char *name, Arena *arena) {
    const Command *command = context;
    Session *session = command->session;
    if (!strcmp(name, "current_database")) return DATABASE_NAME;
    if (!strcmp(name, "backend_pid")) return arena_printf(arena, "%d", session->config.backend_pid);
    if (!strcmp(name, "current_schema")) {
        const Object *schema = session_current_schema(session, command->catalog);
        return schema ? arena_strdup(arena, schema->name) : NULL;
    }
    if (!strcmp(name, "current_user")) return role_name(command->catalog, session_role(session));
    size_t setting;
    Error missing;
    if (!settings_find(&session->settings, name, false, &setting, &missing))
        return read_address(&session->config, name, arena);
    return arena_strdup(arena, settings_get(&session->settings, setting));
}

static bool write_setting(void *context, const char *name, const char *value, bool local,
                          Error *err) {
    Session *session = ((const Command *)context)->session;
    size_t setting;
    return settings_find(&session->settings, name, true, &setting, err) &&
           block_set(session, setting, value, local, err);
}

static void release_catalog(void *catalog) { catalog_release(catalog); }
static void release_planned(void *planned) { planned_release(planned); }

static void use_catalog(Command *command, const Catalog *catalog) {
    if (catalog == command->catalog) return;
    command->catalog = catalog_retain(catalog);
    arena_defer(command->arena, release_catalog, (void *)catalog);
    command->search_path = session_search_path(command->session, catalog, command->arena);
}

bool command_replan(Command *command, Error *err) {
    if (!prepared_plan(command->prepared, err)) return false;
    command->txn = command->session->block.txn;
    command->role = session_role(command->session);
    Planned *planned = command->prepared->planned;
    if (planned != command->planned) {
        if (command->planned && !planned_check_shape(command->planned, planned, err)) return false;
        command->planned = planned;
        planned->references++;
        arena_defer(command->arena, release_planned, planned);
    }
    use_catalog(command, planned ? planned->catalog : txn_catalog(command->txn));
    return true;
}

bool command_replan_after_drop(Command *command, Error *err) {
    return error_is(err, SQLSTATE_UNDEFINED_TABLE) &&
           txn_catalog(command->txn) != command->catalog && command_replan(command, err);
}

bool command_edit_catalog(Command *command, Error *err) {
    if (command->edit) return true;
    command->edit = txn_edit_catalog(command->txn, err);
    if (!command->edit) return false;
    use_catalog(command, command->edit);
    command->before = catalog_copy(command->edit);
    arena_defer(command->arena, release_catalog, (void *)command->before);
    return access_check_snapshot(command, err);
}

/* Planning a query twice over could find that a view has gained columns since it was described. */
static bool keeps_plan(const Command *command) {
    return command->is_just_planned && command->statement->kind == STATEMENT_SELECT &&
           txn_planned_catalog(command->txn) == command->catalog;
}

bool command_run(Command *command, Error *err) {
    Session *session = command->session;
    const StatementClass *class = statement_class(command->statement->kind);
    if (!(keeps_plan(command) || command_replan(command, err)) || !access_recheck(command, err))
        return false;
    if (class->access != ACCESS_DDL && class->access != ACCESS_ENDS) txn_rest(command->txn);
    command->search_path = session_search_path(session, command->catalog, command->arena);
    command->calls =
        (SessionCalls){command, read_setting, sequence_use, write_setting, system_answer};
    command->env.style = session_style(session);
    command->env.calls = &command->calls;
    command->env.cancel = &session->cancel;
    command->env.statement_start = session->statement_start;
    if (class->access >= ACCESS_READS) block_start_reading(session);
    if (class->access == ACCESS_DDL &&
        !(block_require_writable(session, class->tag, err) && command_edit_catalog(command, err)))
        return false;
    /* DDL plans stored SQL again, and may take a cancelled attempt for SQL that does not apply. */
    return class->run(command, err) && access_audit(command, err) &&
           (class->access != ACCESS_DDL || cancel_check(&session->cancel, err));
}

static double estimate_rows(void *txn, ObjectId relation) {
    return txn_estimate_rows(txn, relation);
}
static bool is_stale(void *txn, ObjectId relation) { return txn_is_stale(txn, relation); }

Planner command_planner(Command *command) {
    TypeList *params = &command->prepared->params;
    return (Planner){.arena = command->arena,
                     .catalog = command->catalog,
                     .search_path = &command->search_path,
                     .text = command->text,
                     .env = &command->env,
                     .data = {command->txn, estimate_rows, is_stale},
                     .params = params->len ? params : NULL,
                     .role = command->role};
}

bool command_lock(Command *command, const Object *table, LockMode mode, Error *err) {
    StatementKind kind = command->statement->kind;
    const char *what = kind == STATEMENT_COPY ? "COPY FROM" : statement_class(kind)->tag;
    if (!catalog_is_temporary(command->catalog, table) &&
        !block_require_writable(command->session, what, err))
        return false;
    return ddl_check_reachable(command, table, err) && txn_lock(command->txn, table->id, mode, err);
}

bool command_lock_reads(Command *command, const IdList *tables, Error *err) {
    for (size_t i = 0; i < tables->len; i++) {
        const Object *table = catalog_get(command->catalog, tables->items[i]);
        if (!command_lock(command, table, LOCK_EXCLUSIVE, err) ||
            !txn_check_unchanged(command->txn, table->id, err))
            return false;
    }
    return true;
}

const Object *command_lock_named(Command *command, const AstName *name, Privilege privilege,
                                 LockMode mode, Error *err) {
    for (ObjectId locked = NO_OBJECT;;) {
        const Object *table = ddl_find(command, name, OBJECT_TABLE, err);
        if (!table || !access_require(command, table, privilege, err)) return NULL;
        if (table->id == locked) return table;
        if (!command_lock(command, table, mode, err) || !command_replan(command, err)) return NULL;
        locked = table->id;
    }
}

static bool is_unfilled(Engine *engine, const Object *source) {
    RelationStats stats;
    return engine_relation_stats(engine, source->id, &stats) && stats.unfilled;
}

/* What goes wrong upstream once the snapshot has landed is no reason not to read it. */
static bool await_snapshot(Session *session, const Object *source, Error *err) {
    if (!is_unfilled(session->engine, source)) return true;
    session_notice(session, "waiting for the snapshot of source \"%s\"", source->name);
    if (engine_catch_up(session->engine, source->id, &session->cancel, err)) return true;
    return !is_unfilled(session->engine, source) && cancel_check(&session->cancel, err);
}

static bool await_upstream(Session *session, const Object *source, Error *err) {
    if (engine_catch_up(session->engine, source->id, &session->cancel, err)) return true;
    if (error_is(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE) && !*err->detail &&
        !is_unfilled(session->engine, source))
        error_detail(err, "With real_time_recency off, a statement reads what the source has.");
    return false;
}

bool command_catch_up(Command *command, const IdList *relations, Error *err) {
    Session *session = command->session;
    bool is_recent = !settings_is(&session->settings, SETTING_REAL_TIME_RECENCY, "off");
    if (!is_recent && !engine_awaits_snapshots(session->engine)) return true;
    IdList upstream = {0};
    for (size_t i = 0; i < relations->len; i++)
        catalog_upstream(command->catalog, relations->items[i], command->arena, &upstream);
    /* Every source feeds the dead letters. */
    bool all = is_recent && id_list_has(&upstream, DEAD_LETTERS_ID);
    for (size_t i = 0; i < (all ? catalog_count(command->catalog) : upstream.len); i++) {
        const Object *object = all ? catalog_at(command->catalog, i)
                                   : catalog_get(command->catalog, upstream.items[i]);
        if (!object || object->kind != OBJECT_SOURCE) continue;
        if (!(is_recent ? await_upstream : await_snapshot)(session, object, err)) return false;
    }
    return true;
}

bool command_collect(Command *command, const Plan *plan, const BatchList *given, BatchList *out,
                     Error *err) {
    Query *query = query_open(command->txn, plan, &command->env, given, err);
    if (!query) return false;
    *out = (BatchList){0};
    Batch batch;
    RowStatus status;
    while ((status = query_next(query, &batch, err)) == ROW_READY)
        list_push(command->arena, out, batch_copy(command->arena, &batch));
    query_close(query);
    return status == ROW_DONE;
}

typedef struct ListedRows {
    Rows rows;
    BatchList batches;
    size_t next;
} ListedRows;

static PortalStatus next_listed(Rows *rows, int64_t deadline_ns, Batch *out, Error *err) {
    ListedRows *listed = (ListedRows *)rows;
    if (listed->next == listed->batches.len) return PORTAL_DONE;
    *out = listed->batches.items[listed->next++];
    return PORTAL_ROWS;
}

void command_return(Command *command, BatchList batches) {
    ListedRows *listed = ARENA_NEW(command->arena, ListedRows);
    *listed = (ListedRows){{next_listed}, batches};
    command->rows = &listed->rows;
}
