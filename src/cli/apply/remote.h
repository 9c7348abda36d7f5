/* cli/apply/remote.h: the connection to the server that is applied to, dumped or backed up.
 * Contract: an interrupt cancels the statement that is running, and fails all later ones.
 * Threads:  the one that takes interrupts. */
#pragma once

#include "cli/interrupts.h"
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

MUST_USE bool remote_open(Remote *remote, const char *url, Error *err);
void remote_close(Remote *remote);

/* `rows` may be NULL. An error's position is in `sql`. */
MUST_USE bool remote_run(Remote *remote, const char *sql, Arena *arena, Reply *rows, Error *err);

void remote_rollback(Remote *remote, Arena *arena); /* If a transaction is open. */
