#include "cli/sql_client.h"

#include "base/clock.h"
#include "values/type.h"
#include "values/utf8.h"

#include <poll.h>
#include <stdio.h>

enum { CANCEL_INTERVAL_MS = 200 };

typedef struct Exchange {
    PGconn *connection;
    const char *sql;
    int timeout_seconds;
    int64_t deadline_ns;
    Arena *arena;
    Reply reply;
    bool (*wants_cancel)(void); /* If set, there is no deadline. */
} Exchange;

static void fill_libpq_error(const PGconn *connection, Error *err) {
    const char *message = PQerrorMessage(connection);
    error_fill(err, SQLSTATE_CONNECTION_FAILURE, "%.*s", (int)strcspn(message, "\n"), message);
}

static void drop_notice(void *context, const char *message) {}

PGconn *sql_connect(const char *url, const char *database, Error *err) {
    /* The first dbname is expanded; keys before it are defaults and keys after it override. */
    const char *keys[] = {"connect_timeout", "dbname", "client_encoding", "dbname", NULL};
    const char *values[] = {"30", url, "UTF8", database, NULL};
    PGconn *connection = PQconnectdbParams(keys, values, true);
    if (PQstatus(connection) == CONNECTION_OK) {
        PQsetNoticeProcessor(connection, drop_notice, NULL);
        return connection;
    }
    fill_libpq_error(connection, err);
    PQfinish(connection);
    return NULL;
}

static bool lose(Exchange *exchange) {
    if (!exchange->reply.failed) fill_libpq_error(exchange->connection, &exchange->reply.error);
    exchange->reply.failed = exchange->reply.lost = true;
    return false;
}

/* A request that overtakes its statement is lost, so it is repeated. */
static bool receive_or_cancel(Exchange *exchange) {
    struct pollfd wanted = {PQsocket(exchange->connection), POLLIN};
    while (poll(&wanted, 1, CANCEL_INTERVAL_MS) <= 0) {
        char ignored[256];
        PGcancel *cancel = exchange->wants_cancel() ? PQgetCancel(exchange->connection) : NULL;
        if (cancel) PQcancel(cancel, ignored, sizeof ignored);
        PQfreeCancel(cancel);
    }
    return PQconsumeInput(exchange->connection) || lose(exchange);
}

static bool receive_more(Exchange *exchange) {
    if (exchange->wants_cancel) return receive_or_cancel(exchange);
    struct pollfd wanted = {PQsocket(exchange->connection), POLLIN};
    int64_t left_ms = (exchange->deadline_ns - clock_monotonic_ns()) / NS_PER_MS;
    if (left_ms <= 0 || !poll(&wanted, 1, (int)left_ms)) {
        exchange->reply.failed = true;
        error_fill(&exchange->reply.error, SQLSTATE_QUERY_CANCELED, "no answer within %d s",
                   exchange->timeout_seconds);
        return lose(exchange);
    }
    return PQconsumeInput(exchange->connection) || lose(exchange);
}

static bool receive_copy(Exchange *exchange) {
    Reply *reply = &exchange->reply;
    *reply = (Reply){.width = 1, .count = ""};
    for (;;) {
        char *line;
        int len = PQgetCopyData(exchange->connection, &line, true);
        if (len < 0) return len == -1 || lose(exchange);
        if (!len && !receive_more(exchange)) return false;
        if (!len) continue;
        Bytes text = bytes_of(line, (size_t)len - (line[len - 1] == '\n'));
        list_push(exchange->arena, &reply->cells, {arena_str(exchange->arena, text), TYPE_TEXT});
        PQfreemem(line);
    }
}

static bool send_copy(Exchange *exchange, const StringList *lines) {
    exchange->reply.copied_in = true;
    for (size_t i = 0; lines && i < lines->len; i++) {
        const char *line = arena_printf(exchange->arena, "%s\n", lines->items[i]);
        if (PQputCopyData(exchange->connection, line, (int)strlen(line)) < 0) return lose(exchange);
    }
    return PQputCopyEnd(exchange->connection, NULL) > 0 || lose(exchange);
}

static void keep_rows(Exchange *exchange, const PGresult *result) {
    Reply *reply = &exchange->reply;
    reply->width = (size_t)PQnfields(result);
    reply->cells.len = 0;
    for (int row = 0; row < PQntuples(result); row++)
        for (int c = 0; c < PQnfields(result); c++) {
            const char *text = PQgetisnull(result, row, c)
                                   ? NULL
                                   : arena_strdup(exchange->arena, PQgetvalue(result, row, c));
            list_push(exchange->arena, &reply->cells, {text, PQftype(result, c)});
        }
}

static void keep_place(const char *sql, const PGresult *result, Error *err) {
    const char *position = PQresultErrorField(result, PG_DIAG_STATEMENT_POSITION);
    const char *schema = PQresultErrorField(result, PG_DIAG_SCHEMA_NAME);
    const char *table = PQresultErrorField(result, PG_DIAG_TABLE_NAME);
    if (position && utf8_is_valid(bytes_of_str(sql)))
        error_position(err, (int)utf8_offset(bytes_of_str(sql), strtoul(position, NULL, 10) - 1));
    if (schema) snprintf(err->subject.schema, sizeof err->subject.schema, "%s", schema);
    if (table) snprintf(err->subject.table, sizeof err->subject.table, "%s", table);
}

static bool keep_error(Exchange *exchange, const PGresult *result) {
    const char *sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    const char *detail = PQresultErrorField(result, PG_DIAG_MESSAGE_DETAIL);
    const char *hint = PQresultErrorField(result, PG_DIAG_MESSAGE_HINT);
    if (!sqlstate || strlen(sqlstate) != 5 || !message) return lose(exchange);
    exchange->reply.failed = true;
    error_fill(&exchange->reply.error, sqlstate, "%s", message);
    if (detail) error_detail(&exchange->reply.error, "%s", detail);
    if (hint) error_hint(&exchange->reply.error, "%s", hint);
    keep_place(exchange->sql, result, &exchange->reply.error);
    return true;
}

static bool take_result(Exchange *exchange, PGresult *result, const StringList *copy_data) {
    switch (PQresultStatus(result)) {
    case PGRES_COPY_OUT: return receive_copy(exchange);
    case PGRES_COPY_IN: return send_copy(exchange, copy_data);
    case PGRES_TUPLES_OK:
    case PGRES_COMMAND_OK:
        if (strncmp(PQcmdStatus(result), "COPY", 4) != 0) keep_rows(exchange, result);
        exchange->reply.count = arena_strdup(exchange->arena, PQcmdTuples(result));
        return true;
    case PGRES_EMPTY_QUERY: return true;
    default: return keep_error(exchange, result);
    }
}

static Reply exchange_run(Exchange *exchange, const StringList *copy_data) {
    PGconn *connection = exchange->connection;
    bool going = PQsendQuery(connection, exchange->sql) || lose(exchange);
    while (going) {
        if (PQisBusy(connection)) {
            going = receive_more(exchange);
            continue;
        }
        PGresult *result = PQgetResult(connection);
        going = result && take_result(exchange, result, copy_data);
        PQclear(result);
    }
    return exchange->reply;
}

Reply sql_run(PGconn *connection, const char *sql, const StringList *copy_data, int timeout_seconds,
              Arena *arena) {
    int64_t deadline_ns = clock_monotonic_ns() + timeout_seconds * NS_PER_SECOND;
    Exchange exchange = {connection, sql, timeout_seconds, deadline_ns, arena, {.count = ""}};
    return exchange_run(&exchange, copy_data);
}

Reply sql_run_cancellable(PGconn *connection, const char *sql, bool (*wants_cancel)(void),
                          Arena *arena) {
    Exchange exchange = {connection, sql, .arena = arena, {.count = ""}, wants_cancel};
    return exchange_run(&exchange, NULL);
}

static bool await_result(Exchange *exchange) {
    struct pollfd wanted = {PQsocket(exchange->connection), POLLIN};
    while (!exchange->wants_cancel()) {
        if (!PQisBusy(exchange->connection)) return true;
        if (poll(&wanted, 1, CANCEL_INTERVAL_MS) > 0 && !PQconsumeInput(exchange->connection))
            return lose(exchange);
    }
    return error_set(&exchange->reply.error, SQLSTATE_QUERY_CANCELED, "interrupted");
}

bool sql_stream(PGconn *connection, const char *sql, bool (*wants_stop)(void), ValueTaker *take,
                void *context, Error *err) {
    Exchange exchange = {connection, sql, .wants_cancel = wants_stop};
    bool ok = (PQsendQueryParams(connection, sql, 0, NULL, NULL, NULL, NULL, true) &&
               PQsetSingleRowMode(connection)) ||
              lose(&exchange);
    for (PGresult *result;
         ok && (ok = await_result(&exchange)) && (result = PQgetResult(connection));) {
        if (PQresultStatus(result) == PGRES_SINGLE_TUPLE) {
            Bytes value = bytes_of(PQgetvalue(result, 0, 0), (size_t)PQgetlength(result, 0, 0));
            ok = take(context, value, &exchange.reply.error);
        } else if (PQresultStatus(result) != PGRES_TUPLES_OK) {
            keep_error(&exchange, result);
            ok = false;
        }
        PQclear(result);
    }
    if (!ok) *err = exchange.reply.error;
    return ok;
}
