/* cli/apply/remote.h: the connection to the server that is applied to, dumped or backed up.
 * Threads: the one that takes SIGINT and SIGTERM. */
#pragma once

#include "cli/sql_client.h"
#include "cli/subcommand.h"

extern const Flag url_flag;

typedef struct Remote {
    PGconn *connection;
    void (*notice)(const char *text); /* May be NULL. */
    bool only_warnings;
    bool secret_unchanged; /* The last statement was an ALTER SECRET that changed nothing. */
    bool lost;
} Remote;

/* From now on SIGINT and SIGTERM cancel the statement that is running and fail all later ones. */
void interrupts_catch(void);
bool interrupted(void);

MUST_USE bool remote_open(Remote *remote, const char *url, Error *err);
void remote_close(Remote *remote);

/* `rows` may be NULL. An error's position is in `sql`. */
MUST_USE bool remote_run(Remote *remote, const char *sql, Arena *arena, Reply *rows, Error *err);

void remote_rollback(Remote *remote, Arena *arena); /* If a transaction is open. */
