#include "define.h"

#include "cli/files.h"
#include "engine/session.h"

static bool run_statement(Session *session, size_t index, Error *err) {
    Batch rows;
    Portal *portal = session_start(session, index, err);
    return portal && portal_next(portal, NO_DEADLINE, &rows, err) == PORTAL_DONE;
}

static bool run_sql(Engine *engine, const char *sql, Error *err) {
    size_t count;
    Session *session = session_open(engine, &(SessionConfig){SUPERUSER_NAME, DATABASE_NAME}, err);
    bool ok = session && session_parse(session, sql, &count, err);
    for (size_t i = 0; ok && i < count; i++) ok = run_statement(session, i, err);
    session_close(session);
    return ok;
}

const Catalog *define(const char *sql, Error *err) {
    char *directory = temp_dir_make(err);
    if (!directory) return NULL;
    Engine *engine = engine_open(&(EngineConfig){directory, .workers = 1, .memory = 64 * MB}, err);
    const Catalog *catalog = engine && run_sql(engine, sql, err) ? engine_catalog(engine) : NULL;
    engine_close(engine, false);
    temp_dir_remove(directory);
    free(directory);
    return catalog;
}
