/* sources/postgres_slot.h: the upstream server's identity, and the source's replication slot. */
#pragma once

#include "sources/postgres_tables.h"

/* A session for a source: no time-outs, no row security, and only pg_catalog on the path. */
MUST_USE PostgresClient *postgres_source_connect(const PostgresConfig *config, PostgresMode mode,
                                                 const Cancel *cancel, Error *err);

const char *lsn_text(Lsn lsn, Arena *arena);

typedef struct PostgresSystem {
    char identifier[24];
    uint64_t timeline;
    Lsn end; /* Of its log. */
} PostgresSystem;

/* These two need a replication session. The second fails unless it can feed a source. */
MUST_USE bool postgres_identify(PostgresClient *client, PostgresSystem *out, Error *err);
MUST_USE bool postgres_check_server(PostgresClient *client, Error *err);

/* Opens a transaction that sees the database just as it is at `*start`, where the slot begins. */
MUST_USE bool postgres_slot_create(PostgresClient *client, const char *slot, Lsn *start,
                                   Error *err);

/* Gives the server a moment to notice that the slot's last session has gone. */
MUST_USE bool postgres_slot_await(PostgresClient *client, const char *slot, Error *err);

/* Ends the session that holds it, or if `is_shared` with another server fails instead. A missing
 * slot is no error. */
MUST_USE bool postgres_slot_drop(PostgresClient *client, const char *slot, bool is_shared,
                                 Error *err);

/* Fails unless the slot still has all that follows `position`. */
MUST_USE bool postgres_slot_check(PostgresClient *client, const char *slot, Lsn position,
                                  Error *err);

/* Positions that the stream will reach. All that has committed precedes the second. */
MUST_USE bool postgres_flushed_end(PostgresClient *client, Lsn *out, Error *err);
MUST_USE bool postgres_committed_end(PostgresClient *client, Lsn *out, Error *err);
