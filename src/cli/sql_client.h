/* cli/sql_client.h: runs SQL on a server through libpq, with a time limit, and keeps the reply.
 * Ownership: a Reply lives in the arena that is given.
 * Threads:   a connection has one user at a time. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <libpq-fe.h>

typedef struct Cell {
    const char *text; /* NULL for SQL NULL. */
    Oid type;
} Cell;

/* What the last statement gave. Each line of COPY TO STDOUT is a row of one column. */
typedef struct Reply {
    bool failed;
    bool lost; /* It failed, and the connection cannot be used again. */
    Error error;
    bool copied_in;
    const char *count; /* From the command tag; "" if that has none. */
    size_t width;
    LIST(Cell) cells; /* Row after row. */
} Reply;

/* `database` replaces the URL's, unless it is NULL. Notices are dropped. Close with PQfinish. */
MUST_USE PGconn *sql_connect(const char *url, const char *database, Error *err);

/* `copy_data` holds the lines for COPY FROM STDIN, and may be NULL. */
Reply sql_run(PGconn *connection, const char *sql, const StringList *copy_data, int timeout_seconds,
              Arena *arena);

/* With no time limit. The statement is cancelled once `wants_cancel` returns true. */
Reply sql_run_cancellable(PGconn *connection, const char *sql, bool (*wants_cancel)(void),
                          Arena *arena);

/* Passes each value of a result of one column to `take`, in binary, as it arrives. It gives up once
 * `wants_stop` returns true. After a failure the connection can only be closed. */
typedef bool ValueTaker(void *context, Bytes value, Error *err);
MUST_USE bool sql_stream(PGconn *connection, const char *sql, bool (*wants_stop)(void),
                         ValueTaker *take, void *context, Error *err);
