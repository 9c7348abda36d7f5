#include "client.h"

#include <stdarg.h>
#include <stdio.h>

Client client_open(Engine *engine) {
    Client client = {engine};
    client.session = session_open(engine, &(SessionConfig){"freshet", DATABASE_NAME}, &client.err);
    if (!client.session) violation("could not open a session: %s", client.err.message);
    return client;
}

void client_close(Client *client) {
    session_close(client->session);
    arena_release(&client->arena);
}

static bool run_portal(Client *client, Portal *portal) {
    PortalStatus status;
    TextStyle style = session_style(client->session);
    for (Batch rows;
         (status = portal_next(portal, NO_DEADLINE, &rows, &client->err)) == PORTAL_ROWS;) {
        for (size_t i = 0; i < rows.len; i++) {
            Buf row = {.arena = &client->arena};
            batch_print_row(&rows, i, &style, &row);
            list_push(&client->arena, &client->rows, buf_cstr(&row));
        }
    }
    return status == PORTAL_DONE;
}

static bool run(Client *client, const char *sql) {
    size_t count = 0;
    arena_reset(&client->arena);
    client->rows = (StringList){0};
    bool ok = session_parse(client->session, sql, &count, &client->err);
    for (size_t i = 0; ok && i < count; i++) {
        Portal *portal = session_start(client->session, i, &client->err);
        ok = portal && run_portal(client, portal);
    }
    ok = ok && session_sync(client->session, &client->err);
    if (!ok) session_abort(client->session);
    session_ready(client->session);
    session_rest(client->session);
    return ok;
}

void expect_disk_fault(const Error *err, const char *action) {
    bool is_explained = error_is(err, SQLSTATE_DISK_FULL) && world->fate.fills_disk;
    is_explained |= error_is(err, SQLSTATE_IO_ERROR) && world->was_struck;
    if (!is_explained) violation("%s: %s %s", action, err->sqlstate, err->message);
}

#define FORMAT_SQL(sql)                                                                            \
    char sql[1024];                                                                                \
    va_list args;                                                                                  \
    va_start(args, format);                                                                        \
    vsnprintf(sql, sizeof sql, format, args);                                                      \
    va_end(args)

bool client_try(Client *client, const char *excuse, const char *format, ...) {
    FORMAT_SQL(sql);
    trace("begin: %s", sql);
    bool ok = run(client, sql);
    trace("%s: %s", ok ? "done" : client->err.message, sql);
    if (!ok && !(excuse && error_is(&client->err, excuse))) expect_disk_fault(&client->err, sql);
    return ok;
}

void client_read(Client *client, const char *format, ...) {
    FORMAT_SQL(sql);
    if (!run(client, sql)) violation("%s: %s %s", sql, client->err.sqlstate, client->err.message);
}
