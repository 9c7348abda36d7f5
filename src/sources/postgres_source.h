/* sources/postgres_source.h: what the parts of the PostgreSQL connector share.
 * Threads: one thread reads upstream, in sessions that each start from the durable position. */
#pragma once

#include "sources/connector.h"
#include "sources/postgres_slot.h"

/* Beyond this, changes and snapshots go to the store. */
#define POSTGRES_MEMORY_BYTES (32 * MB)

typedef struct PostgresPosition {
    Lsn lsn; /* 0 until the snapshot has landed. */
    uint64_t timeline;
    uint64_t messages; /* Rows of the snapshot, and changes since. */
    bool has_gap;      /* The publication was seen to leave out changes that follow. */
} PostgresPosition;

typedef struct PostgresSource {
    Source base;
    const Object *object;
    SourceHost host;
    Arena arena;
    PostgresConfig config;
    const char *publication, *slot;
    PostgresTableList tables;
    Cancel stop;
    Thread thread;
    bool has_thread;

    /* The thread's own. */
    Lsn careful_until; /* Up to here, each transaction is a delivery. */

    Mutex mutex;
    Cond changed;
    PostgresPosition reached; /* All before it has been delivered. */
    bool is_running, is_stalled;
    int64_t stalls;
    bool is_final; /* The stall is at something that it would only read again. */
    Error stall;
    /* Catching up asks a question, which the thread answers with a stall or with `target`. */
    _Atomic uint64_t asked;
    uint64_t answered;
    Lsn target;
} PostgresSource;

typedef struct PostgresSession {
    PostgresSource *source;
    PostgresClient *replication;
    PostgresPosition position; /* Of the last delivery. */
    bool is_final;             /* Its failure is. */
    bool dropped_commits;      /* It failed with whole transactions not yet delivered. */
} PostgresSession;

PostgresPosition postgres_durable_position(PostgresSource *source);

/* Delivers it with the session's position. */
MUST_USE bool postgres_deliver(PostgresSession *session, Delivery *delivery, Error *err);

void postgres_source_reach(PostgresSource *source, PostgresPosition position);

/* Says that upstream was in order, and had committed up to `target`, after `question` was asked. */
void postgres_source_answer(PostgresSource *source, uint64_t question, Lsn target);

/* Makes the slot anew, and delivers every table as it is where the slot begins. */
MUST_USE bool postgres_snapshot(PostgresSession *session, Error *err);

/* Delivers changes until it fails or the source stops. */
void postgres_stream(PostgresSession *session, Error *err);
