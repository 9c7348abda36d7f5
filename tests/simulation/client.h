/* A session of the engine, driven as a protocol would drive it. */
#pragma once

#include "engine/session.h"
#include "simulation.h"

typedef struct Client {
    Engine *engine;
    Session *session;
    Arena arena;     /* Reset by each statement. */
    StringList rows; /* The last one's, with ", " between the columns. */
    Error err;
} Client;

Client client_open(Engine *engine);
void client_close(Client *client);

/* Runs statements as one transaction. It is a violation to fail, unless a disk fault explains it
 * or `excuse`, which may be NULL, is the SQLSTATE. */
PRINTF_LIKE(3) bool client_try(Client *client, const char *excuse, const char *format, ...);

/* A query that must succeed, whatever ails the disk. */
PRINTF_LIKE(2) void client_read(Client *client, const char *format, ...);

void expect_disk_fault(const Error *err, const char *action);
