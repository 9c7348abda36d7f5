/* server.h: an engine in a temporary folder, for the targets that need one. */
#pragma once

#include "engine/login.h"
#include "engine/session.h"
#include "fuzz.h"

/* Inputs run as this role. It cannot make a connection, so they reach no network and no file. */
#define GUEST "guest"

enum { STATEMENT_MS = 100 };

static Engine *engine;

static inline bool run_portal(Portal *portal, Error *err) {
    Batch rows;
    PortalStatus status;
    do status = portal_next(portal, 0, &rows, err);
    while (status == PORTAL_ROWS);
    return status == PORTAL_DONE;
}

static inline void must_run(Session *session, const char *sql) {
    Error err = {0};
    size_t count;
    bool ok = session_parse(session, sql, &count, &err);
    for (size_t i = 0; ok && i < count; i++) {
        Portal *portal = session_start(session, i, &err);
        ok = portal && run_portal(portal, &err);
    }
    fuzz_require(ok, sql, err.message);
    session_ready(session);
}

static inline Session *must_connect(const char *user) {
    Error err = {0};
    Session *session = session_open(engine, &(SessionConfig){.user = user}, &err);
    fuzz_require(session, "no session", err.message);
    return session;
}

static inline void close_engine(void) { engine_close(engine, false); }

/* Only the first call does anything. `sql` is run by the superuser. */
static inline void open_engine(const char *sql) {
    Error err = {0};
    if (engine) return;
    budget_set_limit(768 * MB);
    engine = engine_open(&(EngineConfig){fuzz_folder(), .workers = 1, .memory = 64 * MB}, &err);
    fuzz_require(engine && login_set_password(engine, "never guessed", &err), "no engine",
                 err.message);
    atexit(close_engine);
    Session *session = must_connect(SUPERUSER_NAME);
    must_run(session, "CREATE USER " GUEST);
    must_run(session, sql);
    session_close(session);
}
