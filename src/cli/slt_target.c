#include "cli/slt_target.h"

#include "base/clock.h"

#include <inttypes.h>
#include <stdio.h>

static bool run_on_postgres(SltTarget *target, const char *verb, const char *options, Error *err) {
    Arena arena = {0};
    const char *sql = arena_printf(&arena, "%s DATABASE %s %s", verb, target->scratch, options);
    Reply reply = sql_run(target->postgres, sql, NULL, target->timeout_seconds, &arena);
    arena_release(&arena);
    if (reply.failed) *err = reply.error;
    return !reply.failed;
}

bool slt_target_open(SltTarget *target, Error *err) {
    if (!target->url) return throwaway_start(&target->server, target->timeout_seconds, err);
    PGconn *connection = sql_connect(target->url, NULL, err);
    if (!connection) return false;
    if (PQparameterStatus(connection, "freshet_version")) {
        PQfinish(connection);
        return true;
    }
    target->postgres = connection;
    snprintf(target->scratch, sizeof target->scratch, "freshet_test_%d_%" PRId64,
             PQbackendPID(connection), clock_wall_us());
    if (run_on_postgres(target, "CREATE", "TEMPLATE template0 ENCODING 'UTF8' LOCALE 'C.UTF-8'",
                        err))
        return run_on_postgres(target, "ALTER", "SET timezone = 'UTC'", err);
    *target->scratch = '\0';
    return false;
}

static PGconn *find_connection(SltTarget *target, const char *name, Error *err) {
    for (size_t i = 0; i < target->connections.len; i++)
        if (!strcmp(target->connections.items[i].name, name))
            return target->connections.items[i].connection;
    PGconn *connection = sql_connect(target->url ? target->url : target->server.url,
                                     target->postgres ? target->scratch : NULL, err);
    if (connection) list_push(NULL, &target->connections, {name, connection});
    return connection;
}

/* PostgreSQL maintains no materialized view, but its plain views give the same answers. */
static const char *with_plain_views(const char *sql, Arena *arena) {
    char *copy = arena_strdup(arena, sql);
    for (char *at = copy; (at = strcasestr(at, "MATERIALIZED VIEW"));)
        memset(at, ' ', strlen("MATERIALIZED"));
    return copy;
}

Reply slt_target_run(SltTarget *target, const char *connection, const char *sql,
                     const StringList *copy_data, Arena *arena) {
    Reply refused = {.failed = true, .lost = true};
    PGconn *found = find_connection(target, connection, &refused.error);
    if (!found) return refused;
    if (target->postgres) sql = with_plain_views(sql, arena);
    return sql_run(found, sql, copy_data, target->timeout_seconds, arena);
}

/* The server goes first, so that a crash finds open transactions open. */
static bool stop(SltTarget *target, bool crash, Error *err) {
    bool ok = throwaway_stop(&target->server, crash, target->timeout_seconds, err);
    for (size_t i = 0; i < target->connections.len; i++)
        PQfinish(target->connections.items[i].connection);
    list_free(&target->connections);
    return ok;
}

bool slt_target_restart(SltTarget *target, bool crash, Error *err) {
    return stop(target, crash, err) &&
           (target->url || throwaway_start(&target->server, target->timeout_seconds, err));
}

bool slt_target_close(SltTarget *target, Buf *log, Error *err) {
    bool ok = stop(target, false, err);
    throwaway_read_log(&target->server, log);
    throwaway_remove(&target->server);
    if (*target->scratch) ok = run_on_postgres(target, "DROP", "WITH (FORCE)", err);
    PQfinish(target->postgres);
    return ok;
}
