/* connections/postgres.h: libpq clients, configured from a connection object and nothing else.
 * Contract:  a session speaks UTF-8 and writes values as ISO text in UTC, floats in full. An error
 *            has the server's SQLSTATE, or 08006 if the connection failed. A call that is cancelled
 *            cuts the connection, which rolls back an open transaction; later calls then fail.
 * Threads:   a client has one user at a time. */
#pragma once

#include "base/thread.h"
#include "connections/connection.h"

#include <libpq-fe.h>

#define POSTGRES_CONNECTION_TYPE "postgres"
#define POSTGRES_OPTION_HOST "host"
#define POSTGRES_OPTION_PORT "port"
#define POSTGRES_OPTION_USER "user"
#define POSTGRES_OPTION_PASSWORD "password"
#define POSTGRES_OPTION_DATABASE "database"
#define POSTGRES_OPTION_SSL_MODE "ssl mode"

typedef struct PostgresConfig {
    const char *host, *port, *user, *database, *ssl_mode;
    const char *password, *authority, *certificate, *key; /* Each may be NULL. */
} PostgresConfig;

/* Copies all that it needs, secrets included, into `arena`. */
PostgresConfig postgres_config(const Catalog *catalog, const Object *connection, Arena *arena);

/* Unsets the PG* variables, which libpq would obey. Call it before starting threads. */
void postgres_clear_environment(void);

typedef struct PostgresClient PostgresClient;

/* A replication session takes SQL without parameters, and the commands of logical replication. */
typedef enum PostgresMode { POSTGRES_SQL, POSTGRES_REPLICATION } PostgresMode;

/* Gives up after 10 seconds. `cancel`, which may be NULL, ends this call and every later one early,
 * and must outlive the client. A peer that vanishes is noticed within about 30 seconds. */
MUST_USE PostgresClient *postgres_open(const PostgresConfig *config, PostgresMode mode,
                                       const Cancel *cancel, Error *err);
void postgres_close(PostgresClient *client); /* Accepts NULL. */
PGconn *postgres_handle(const PostgresClient *client);

/* Runs one statement with text parameters, where NULL is NULL, or several with none. The result is
 * the last statement's, and lasts until the client's next query. It may be the start of a COPY. */
MUST_USE const PGresult *postgres_query(PostgresClient *client, const char *sql,
                                        const char *const *params, int param_count, Error *err);
MUST_USE static inline const PGresult *postgres_exec(PostgresClient *client, const char *sql,
                                                     Error *err) {
    return postgres_query(client, sql, NULL, 0, err);
}

/* Sends a message during replication. */
MUST_USE bool postgres_copy_write(PostgresClient *client, Bytes data, Error *err);

typedef enum PostgresRead {
    POSTGRES_DATA,
    POSTGRES_IDLE, /* Nothing came within `wait_ms`. */
    POSTGRES_DONE,
    POSTGRES_FAILED
} PostgresRead;

/* The next row of COPY TO STDOUT, or message of replication. It lasts until the next read. */
PostgresRead postgres_copy_read(PostgresClient *client, int wait_ms, Bytes *out, Error *err);

/* Always quoted, so that they hold whatever words the server reserves. */
const char *postgres_identifier(Arena *arena, const char *name);
const char *postgres_literal(Arena *arena, const char *text);
