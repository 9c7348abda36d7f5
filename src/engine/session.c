/* engine/session.c: a session's life, and what it tells its client. */
#include "engine/session_state.h"

#include "engine/system.h"
#include "values/datetime.h"

#include <stdarg.h>
#include <stdio.h>

static bool apply_startup_settings(Session *session, const SessionConfig *config, Error *err) {
    for (size_t i = 0; i < config->setting_count; i++) {
        const StartupSetting *given = &config->settings[i];
        size_t setting;
        if (!settings_find(&session->settings, given->name, true, &setting, err) ||
            !settings_set(&session->settings, setting, given->value, SCOPE_STARTUP, err))
            return false;
    }
    return true;
}

Session *session_open(Engine *engine, const SessionConfig *config, Error *err) {
    if (config->database && strcmp(config->database, DATABASE_NAME) != 0) {
        error_fill(err, SQLSTATE_INVALID_CATALOG_NAME, "database \"%s\" does not exist",
                   config->database);
        error_hint(err, "The one database is called \"%s\".", DATABASE_NAME);
        return NULL;
    }
    Session *session = mem_zalloc(sizeof *session);
    session->engine = engine;
    session->cancel.budget = &session->budget;
    session->names = system_names(session);
    session->config = (SessionConfig){.backend_pid = config->backend_pid,
                                      .client = config->client,
                                      .server = config->server,
                                      .context = config->context,
                                      .notice = config->notice,
                                      .parameter = config->parameter,
                                      .hang_up = config->hang_up};
    if (identity_open(session, config->user, err) && apply_startup_settings(session, config, err)) {
        activity_open(session, config);
        return session;
    }
    session_close(session);
    return NULL;
}

static void finish_work(Session *session) {
    portal_release(session->current);
    script_release(session->script);
    session->current = NULL;
    session->script = NULL;
    session->busy = false;
    budget_end(&session->budget);
}

void session_close(Session *session) {
    if (!session) return;
    activity_close(session);
    finish_work(session);
    portal_close_later(session, 0);
    block_rollback(session);
    prepared_close_all(session, true);
    temporary_close(session);
    identity_close(session);
    settings_free(&session->settings);
    list_free(&session->block.savepoints);
    list_free(&session->prepared);
    list_free(&session->portals);
    list_free(&session->sequences);
    free(session);
}

void session_interrupt(Session *session, CancelReason reason) {
    CancelReason none = CANCEL_NONE;
    if (reason == CANCEL_SHUTDOWN)
        session->cancel.reason = reason;
    else
        atomic_compare_exchange_strong(&session->cancel.reason, &none, reason);
}

void session_start_work(Session *session) {
    CancelReason request = CANCEL_REQUEST;
    if (!session->busy) {
        atomic_compare_exchange_strong(&session->cancel.reason, &request, CANCEL_NONE);
        session->statement_start = timestamp_from_unix_us(clock_wall_us());
    }
    session->busy = true;
    budget_begin(&session->budget);
    int64_t timeout = session->settings.statement_timeout_ns;
    session->cancel.deadline_ns = timeout ? clock_monotonic_ns() + timeout : 0;
    session->cancel.lock_timeout_ns = session->settings.lock_timeout_ns;
}

static void report_parameters(Session *session) {
    if (session->settings.all_reported) return;
    session->settings.all_reported = true;
    for (size_t i = 0; session->config.parameter && i < setting_count; i++) {
        Setting *setting = &session->settings.all.items[i];
        const char *value = settings_get(&session->settings, i);
        if (!setting_table[i].reported || (setting->reported && !strcmp(setting->reported, value)))
            continue;
        free(setting->reported);
        setting->reported = mem_strdup(value);
        session->config.parameter(session->config.context, setting->name, value);
    }
}

static SessionStatus status_of(const Session *session) {
    switch (session->block.state) {
    case BLOCK_EXPLICIT: return SESSION_IN_TRANSACTION;
    case BLOCK_FAILED: return SESSION_FAILED;
    default: return SESSION_IDLE;
    }
}

void session_rest(Session *session) {
    if (session->block.txn) txn_rest(session->block.txn);
}

SessionStatus session_ready(Session *session) {
    finish_work(session);
    session_rest(session);
    report_parameters(session);
    activity_rest(session, status_of(session));
    return status_of(session);
}

int64_t session_idle_deadline(const Session *session) {
    int64_t timeout = session->settings.idle_timeout_ns;
    return timeout && status_of(session) != SESSION_IDLE ? clock_monotonic_ns() + timeout : 0;
}

TextStyle session_style(const Session *session) {
    TextStyle style = session->settings.style;
    style.has_now = session->block.state != BLOCK_NONE;
    style.now = session->block.start;
    style.names = &session->names;
    return style;
}

static const Object *named_schema(const Session *session, const Catalog *catalog, size_t position) {
    const char *name = session->settings.search_path.items[position];
    if (!strcmp(name, "pg_temp")) return catalog_get(catalog, session->temporary_schema);
    ObjectId role = session_role(session);
    if (!strcmp(name, "$user")) name = role_name(catalog, role);
    const Object *schema = name ? catalog_find(catalog, NO_OBJECT, name) : NULL;
    return schema && role_privileges(catalog, role, schema) & PRIVILEGE_USAGE ? schema : NULL;
}

IdList session_named_schemas(const Session *session, const Catalog *catalog, Arena *arena) {
    IdList named = {0};
    for (size_t i = 0; i < session->settings.search_path.len; i++) {
        const Object *schema = named_schema(session, catalog, i);
        if (schema) id_list_add(arena, &named, schema->id);
    }
    return named;
}

IdList session_search_path(const Session *session, const Catalog *catalog, Arena *arena) {
    IdList named = session_named_schemas(session, catalog, arena), path = {0};
    ObjectId implied[] = {session->temporary_schema, PG_CATALOG_ID};
    for (size_t i = 0; i < COUNT_OF(implied); i++)
        if (catalog_get(catalog, implied[i]) && !id_list_has(&named, implied[i]))
            list_push(arena, &path, implied[i]);
    for (size_t i = 0; i < named.len; i++) list_push(arena, &path, named.items[i]);
    return path;
}

const Object *session_current_schema(const Session *session, const Catalog *catalog) {
    const Object *schema = NULL;
    for (size_t i = 0; !schema && i < session->settings.search_path.len; i++)
        schema = named_schema(session, catalog, i);
    return schema;
}

void session_report(Session *session, const char *severity, const Error *notice) {
    const Settings *settings = &session->settings;
    if (!session->config.notice || settings_is(settings, SETTING_CLIENT_MIN_MESSAGES, "error"))
        return;
    if (settings_is(settings, SETTING_CLIENT_MIN_MESSAGES, "warning") &&
        strcmp(severity, "WARNING") != 0)
        return;
    session->config.notice(session->config.context, severity, notice);
}

void session_tell(Session *session, const char *severity, const char *sqlstate, const char *format,
                  ...) {
    Error notice;
    char message[2 * sizeof notice.message]; /* So that error_fill cuts it, between characters. */
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    error_fill(&notice, sqlstate, "%s", message);
    session_report(session, severity, &notice);
}
