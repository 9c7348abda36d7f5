/* cli/slt_target.h: the database that one test file runs in, and its named connections.
 * That is a throwaway server; or, given a URL, a Freshet as it is or a scratch database of
 * PostgreSQL. */
#pragma once

#include "cli/sql_client.h"
#include "cli/throwaway.h"

typedef struct NamedConnection {
    const char *name;
    PGconn *connection;
} NamedConnection;

/* Zero it, set the first two fields and open it. */
typedef struct SltTarget {
    const char *url; /* NULL for a throwaway server. */
    int timeout_seconds;
    Throwaway server;
    PGconn *postgres; /* If the URL is PostgreSQL's: the connection that made `scratch`. */
    char scratch[64];
    LIST(NamedConnection) connections;
} SltTarget;

MUST_USE bool slt_target_open(SltTarget *target, Error *err);

/* Connects at the first use of `connection`, a name that must outlive the target. */
Reply slt_target_run(SltTarget *target, const char *connection, const char *sql,
                     const StringList *copy_data, Arena *arena);

/* Closes the connections and, if the server is ours, restarts it. */
MUST_USE bool slt_target_restart(SltTarget *target, bool crash, Error *err);

/* Call it after a failed open too. Fails if our server does not stop as it should. Either way it
 * appends that server's log to `log`. */
MUST_USE bool slt_target_close(SltTarget *target, Buf *log, Error *err);
