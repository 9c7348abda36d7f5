/* engine/session.h: one client's settings, transaction, prepared statements and portals.
 *   simple query    session_parse; per statement session_start, then portal_next to the end
 *   extended query  session_prepare, session_bind, portal_execute, portal_next
 *   after either    session_sync, then session_ready
 * Contract:  after any failure, one of the protocol's own too, call session_abort. An error's
 *            position is in the text that was parsed or prepared. All text is valid UTF-8.
 * Ownership: the session owns its prepared statements and portals, whose unnamed one is "". Find
 *            them again for each message: any other call that takes the session may free them.
 * Threads:   one user at a time, except for session_interrupt. */
#pragma once

#include "base/socket.h"
#include "engine/engine.h"
#include "engine/shared_rows.h"
#include "planner/planner.h"

#define DATABASE_NAME "freshet"
#define SESSIONS_MAX 10000

typedef struct Session Session;
typedef struct Prepared Prepared;
typedef struct Portal Portal;

typedef struct StartupSetting {
    const char *name, *value;
} StartupSetting;

typedef struct SessionConfig {
    const char *user, *database;
    int32_t backend_pid;
    SocketPeer client, server;      /* Without a socket, their hosts are empty. */
    const StartupSetting *settings; /* Names in any case. They become what RESET returns to. */
    size_t setting_count;

    /* Called on the session's thread; each may be NULL. `severity` is "NOTICE" or "WARNING". */
    void *context;
    void (*notice)(void *context, const char *severity, const Error *notice);
    void (*parameter)(void *context, const char *name, const char *value);
    void (*hang_up)(void *context); /* Called on any thread, to end the connection. May be NULL. */
} SessionConfig;

/* Copies what it needs of `config`. Fails for an unknown database, a role that cannot log in, or a
 * bad setting. The caller has authenticated the user: see login.h. */
MUST_USE Session *session_open(Engine *engine, const SessionConfig *config, Error *err);
void session_close(Session *session); /* Rolls back. Accepts NULL. */

/* From any thread, while the session is open. CANCEL_REQUEST stops what is running now, if
 * anything is; CANCEL_SHUTDOWN also stops everything later. */
void session_interrupt(Session *session, CancelReason reason);

/* Fails the open transaction, or rolls back an implicit one. Calling it twice is harmless. */
void session_abort(Session *session);

/* Commits the implicit transaction, if there is one. */
MUST_USE bool session_sync(Session *session, Error *err);

/* The values are those of ReadyForQuery. */
typedef enum SessionStatus {
    SESSION_IDLE = 'I',
    SESSION_IN_TRANSACTION = 'T',
    SESSION_FAILED = 'E',
} SessionStatus;

/* Call it before waiting for the client, so that its DDL holds up nobody else's. */
void session_rest(Session *session);

/* Reports the parameters that changed since the last call, or at first all of them. */
SessionStatus session_ready(Session *session);

/* After session_ready: when to end the session if the client has sent nothing; 0 for never. */
int64_t session_idle_deadline(const Session *session);

/* How to print and read values right now. */
TextStyle session_style(const Session *session);

typedef struct ResultShape {
    bool has_rows; /* False for COPY, and for what only gives a tag. There may be no columns. */
    ResultColumnList columns;
} ResultShape;

/* Checks the syntax of a whole simple query and counts its statements, which may be none. */
MUST_USE bool session_parse(Session *session, const char *text, size_t *count, Error *err);

/* Makes statement `index` of that query the unnamed portal, ready for portal_next. The last one
 * commits the implicit transaction before it is PORTAL_DONE. */
MUST_USE Portal *session_start(Session *session, size_t index, Error *err);

/* Prepares one statement, or an empty one. Types that are TYPE_NONE or missing are inferred. */
MUST_USE Prepared *session_prepare(Session *session, const char *name, const char *text,
                                   const TypeId *types, size_t given_count, Error *err);
MUST_USE Prepared *session_find_prepared(Session *session, const char *name, Error *err);
void session_close_prepared(Session *session, const char *name); /* It need not exist. */

const char *prepared_text(const Prepared *prepared);
const TypeList *prepared_params(const Prepared *prepared);
MUST_USE const ResultShape *prepared_shape(Prepared *prepared, Error *err);

typedef struct ParamValue {
    Bytes bytes; /* Copied, and checked to be UTF-8 if not `binary`. */
    bool is_null, binary;
} ParamValue;

/* Takes one value for each of prepared_params. The portal lasts until its transaction ends. */
MUST_USE Portal *session_bind(Session *session, const char *name, Prepared *prepared,
                              const ParamValue *values, Error *err);
MUST_USE Portal *session_find_portal(Session *session, const char *name, Error *err);
void session_close_portal(Session *session, const char *name); /* It need not exist. */

const char *portal_text(const Portal *portal);
const ResultShape *portal_shape(const Portal *portal);

/* One flag per result column, for the protocol to set and read: send it in binary. They start
 * false, except for a FETCH from a BINARY cursor. */
bool *portal_binary(Portal *portal);

/* Starts or resumes a bound portal, for at most `limit` rows, or for all if that is 0. */
void portal_execute(Portal *portal, uint64_t limit);

typedef enum PortalStatus {
    PORTAL_ROWS,      /* `out` has rows until the next call. Each counts once: ignore weights. */
    PORTAL_WAITING,   /* A subscription has nothing yet: flush, check on the client, call again. */
    PORTAL_COPY_OUT,  /* The rows that follow are COPY data: see portal_copy. */
    PORTAL_COPY_IN,   /* Pass the client's data to portal_copy_rows; call again at its end. */
    PORTAL_SUSPENDED, /* The limit was reached. */
    PORTAL_DONE,      /* See portal_tag. */
    PORTAL_FAILED,
} PortalStatus;

/* Waits for a subscription's rows until `deadline_ns` at most; 0 gives only what is ready. Other
 * waits, as for a lock or a commit, end only through session_interrupt or statement_timeout. */
MUST_USE PortalStatus portal_next(Portal *portal, int64_t deadline_ns, Batch *out, Error *err);

/* For what portal_next has just given: if other subscribers get the same rows, where they share
 * their encoding; else NULL. */
SharedRows *session_shared_rows(const Session *session, const Batch *rows);

/* "SELECT 3", "CREATE TABLE"; NULL for an empty statement. */
const char *portal_tag(const Portal *portal);

typedef enum CopyFormat { COPY_TEXT, COPY_CSV, COPY_BINARY, COPY_AVRO } CopyFormat;

typedef struct CopyColumn {
    const char *name;
    Type type;
    bool force_quote, force_not_null, force_null;
} CopyColumn;

/* Checked, and with the format's defaults filled in. */
typedef struct CopySpec {
    CopyFormat format;
    char delimiter, quote, escape;
    const char *null;
    bool header;
    bool header_match; /* On input, the header must name the columns. */
    const char *table; /* For messages; NULL for a query. */
    LIST(CopyColumn) columns;
} CopySpec;

/* After PORTAL_COPY_OUT or PORTAL_COPY_IN. */
const CopySpec *portal_copy(const Portal *portal);

/* Inserts rows of weight 1 with the spec's columns. It keeps no pointer into them. */
MUST_USE bool portal_copy_rows(Portal *portal, const Batch *rows, Error *err);
