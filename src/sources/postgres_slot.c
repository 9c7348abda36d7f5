#include "sources/postgres_slot.h"

#include <inttypes.h>
#include <stdio.h>

enum { OLDEST_VERSION = 150000, RELEASE_POLLS = 60 };

PostgresClient *postgres_source_connect(const PostgresConfig *config, PostgresMode mode,
                                        const Cancel *cancel, Error *err) {
    static const char settings[] =
        "SET search_path = ''; SET row_security = off; SET statement_timeout = 0; "
        "SET lock_timeout = 0; SET idle_in_transaction_session_timeout = 0; SET jit = off";
    PostgresClient *client = postgres_open(config, mode, cancel, err);
    if (client && postgres_exec(client, settings, err)) return client;
    postgres_close(client);
    return NULL;
}

static Lsn lsn_parse(const char *text) {
    char *rest;
    Lsn high = strtoull(text, &rest, 16);
    return *rest == '/' ? high << 32 | strtoull(rest + 1, NULL, 16) : 0;
}

const char *lsn_text(Lsn lsn, Arena *arena) {
    return arena_printf(arena, "%" PRIX32 "/%" PRIX32, (uint32_t)(lsn >> 32), (uint32_t)lsn);
}

static const PGresult *query_row(PostgresClient *client, const char *sql, int width, Error *err) {
    const PGresult *result = postgres_exec(client, sql, err);
    if (!result || (PQntuples(result) == 1 && PQnfields(result) >= width)) return result;
    error_fill(err, SQLSTATE_PROTOCOL_VIOLATION, "PostgreSQL gave an unexpected answer to %s", sql);
    return NULL;
}

static bool is_true(const PGresult *result, int column) {
    return *PQgetvalue(result, 0, column) == 't';
}

bool postgres_identify(PostgresClient *client, PostgresSystem *out, Error *err) {
    const PGresult *result = query_row(client, "IDENTIFY_SYSTEM", 3, err);
    if (!result) return false;
    snprintf(out->identifier, sizeof out->identifier, "%s", PQgetvalue(result, 0, 0));
    out->timeline = strtoull(PQgetvalue(result, 0, 1), NULL, 10);
    out->end = lsn_parse(PQgetvalue(result, 0, 2));
    return true;
}

bool postgres_check_server(PostgresClient *client, Error *err) {
    if (PQserverVersion(postgres_handle(client)) < OLDEST_VERSION)
        return error_set(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                         "a source needs PostgreSQL 15 or later");
    const PGresult *result = query_row(
        client, "SELECT current_setting('wal_level') = 'logical', pg_is_in_recovery()", 2, err);
    if (!result) return false;
    if (is_true(result, 1))
        return error_set(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                         "a source needs a primary server, and this is a standby");
    if (is_true(result, 0)) return true;
    error_fill(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE, "wal_level upstream is not logical");
    error_hint(err, "Run ALTER SYSTEM SET wal_level = logical there, and restart that server.");
    return false;
}

bool postgres_slot_create(PostgresClient *client, const char *slot, Lsn *start, Error *err) {
    char sql[256];
    snprintf(sql, sizeof sql, "CREATE_REPLICATION_SLOT %s LOGICAL pgoutput (SNAPSHOT 'use')", slot);
    if (!postgres_exec(client, "BEGIN READ ONLY ISOLATION LEVEL REPEATABLE READ", err))
        return false;
    const PGresult *result = query_row(client, sql, 2, err);
    if (result) *start = lsn_parse(PQgetvalue(result, 0, 1));
    return result;
}

/* `columns` of the slot's row in pg_replication_slots, if it has one. */
static const PGresult *query_slot(PostgresClient *client, const char *slot, const char *columns,
                                  Error *err) {
    char sql[384];
    snprintf(sql, sizeof sql, "SELECT %s FROM pg_replication_slots WHERE slot_name = '%s'", columns,
             slot);
    return postgres_exec(client, sql, err);
}

bool postgres_slot_await(PostgresClient *client, const char *slot, Error *err) {
    for (int i = 0; i < RELEASE_POLLS; i++) {
        const PGresult *result =
            query_slot(client, slot, "active, CASE WHEN active THEN pg_sleep(0.05) END", err);
        if (!result) return false;
        if (!PQntuples(result) || !is_true(result, 0)) break;
    }
    return true;
}

bool postgres_slot_drop(PostgresClient *client, const char *slot, bool is_shared, Error *err) {
    return (is_shared || query_slot(client, slot, "pg_terminate_backend(active_pid)", err)) &&
           postgres_slot_await(client, slot, err) &&
           query_slot(client, slot, "pg_drop_replication_slot(slot_name)", err);
}

bool postgres_slot_check(PostgresClient *client, const char *slot, Lsn position, Error *err) {
    const PGresult *result =
        query_slot(client, slot, "wal_status = 'lost', confirmed_flush_lsn", err);
    if (!result) return false;
    if (!PQntuples(result))
        return postgres_broken(err, "replication slot \"%s\" was dropped upstream", slot);
    if (is_true(result, 0))
        return postgres_broken(
            err, "replication slot \"%s\" lost changes to max_slot_wal_keep_size", slot);
    return lsn_parse(PQgetvalue(result, 0, 1)) <= position ||
           postgres_broken(err, "replication slot \"%s\" has moved past what the source has read",
                           slot);
}

static bool query_lsn(PostgresClient *client, const char *sql, Lsn *out, Error *err) {
    const PGresult *result = query_row(client, sql, 1, err);
    if (result) *out = lsn_parse(PQgetvalue(result, 0, 0));
    return result;
}

bool postgres_flushed_end(PostgresClient *client, Lsn *out, Error *err) {
    return query_lsn(client, "SELECT pg_current_wal_flush_lsn()", out, err);
}

/* With synchronous_commit off, a commit is visible before it is flushed, and only what is flushed
 * is sent. Taking a transaction id puts a commit of our own after it, which is soon flushed. */
bool postgres_committed_end(PostgresClient *client, Lsn *out, Error *err) {
    return query_lsn(
        client,
        "SELECT lsn, CASE WHEN pg_current_wal_flush_lsn() < lsn THEN pg_current_xact_id() END "
        "FROM pg_current_wal_insert_lsn() lsn",
        out, err);
}
