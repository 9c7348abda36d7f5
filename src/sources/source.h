/* sources/source.h: what the engine asks of a connector, and what it gives it.
 * A source runs on its own threads and delivers decoded rows together with the position that
 * follows them. The engine logs both in one record and hands the last logged position back at the
 * next start, which is all that exactly-once ingestion needs. */
#pragma once

#include "arrangements/run.h"
#include "base/pool.h"
#include "base/thread.h"
#include "catalog/catalog.h"
#include "sources/arrival.h"

/* The columns of freshet_catalog.dead_letters. */
enum {
    DEAD_LETTER_SOURCE,      /* text */
    DEAD_LETTER_RECEIVED_AT, /* timestamptz */
    DEAD_LETTER_PARTITION,   /* int4 */
    DEAD_LETTER_OFFSET,      /* int8 */
    DEAD_LETTER_KEY,         /* bytea */
    DEAD_LETTER_VALUE,       /* bytea */
    DEAD_LETTER_REASON,      /* text */
    DEAD_LETTER_ERROR,       /* text */
    DEAD_LETTER_SOURCE_ID,   /* int8 */
    DEAD_LETTER_WIDTH
};

/* Input for the source itself or for one of its subsources, the sources whose parent it is. */
typedef struct DeliveryPart {
    ObjectId relation;
    /* With all the relation's columns. For an upsert, in arrival order per key: weight 1 sets the
     * key's row and weight -1 deletes it, whatever the other columns hold. Under ENVELOPE
     * DEBEZIUM an encoded ChangeEvent comes first, and says that instead. */
    Batch rows;
    /* Or, for input that may not fit in memory, entries in the relation's layout, which must not be
     * chunked. They are added as they are, so no upsert in the delivery may touch their keys. */
    RunList *runs;
    /* If set, the relation's watermark after these rows, in microseconds since 2000. No later
     * part may have an earlier row, also after a restart. */
    const int64_t *watermark;
} DeliveryPart;

/* It lands in one tick, whole or not at all. */
typedef struct Delivery {
    Arena arena; /* Holds the lists and the position. */
    LIST(DeliveryPart) parts;
    BatchList dead_letters;
    Arrival arrival;
    Bytes position; /* Opaque to the engine; a stored format of the connector's. */
    /* Called once, on any thread and perhaps after the source has stopped, when the engine is done
     * with the rows. It frees the Delivery, and releases its runs. */
    void (*release)(struct Delivery *delivery);
} Delivery;

typedef struct SourceHost {
    void *context;
    Pool *pool;
    Store *spill; /* For the builders of large deliveries. */
    /* Takes the delivery, and blocks while this source's queue is full. False means that the source
     * is being stopped. Deliveries are applied in the order of the calls. */
    bool (*deliver)(void *context, Delivery *delivery);
    /* The position of the last delivery that is synced to disk, or else the one at the start. */
    Bytes (*durable_position)(void *context, Arena *arena);
    /* Waits until each earlier delivery is durable or, if the source is stopping, dropped. */
    bool (*flush)(void *context, const Cancel *cancel, Error *err);
    bool is_tracing;   /* It wants arrival_find_parents. */
    bool is_inherited; /* From a backup: the server that was copied has the same source. */
} SourceHost;

typedef struct PartitionStatus {
    int32_t partition;
    int64_t next_offset, end_offset; /* -1 if not known. */
} PartitionStatus;

typedef struct SourceStatus {
    const char *status; /* starting, running, paused or stalled */
    const char *error;  /* NULL for none. */
    int64_t messages, dead_letters;
    LIST(PartitionStatus) partitions;
    StringList obstacles; /* What it is stalled at, as the options that would let it pass. */
    int64_t late, future; /* Of the dead letters. */
    int64_t stalls;       /* Times that it has become stalled, since it started. */
} SourceStatus;

typedef struct Source Source;

/* Does not wait for upstream: trouble there shows in the status. `position` is empty at first. The
 * source copies or retains what it needs of its arguments. */
MUST_USE Source *source_start(const Catalog *catalog, const Object *object, Bytes position,
                              SourceHost host, Error *err);

/* Asks it to stop, without waiting. Calls in source_catch_up fail promptly. */
void source_interrupt(Source *source);
/* Before closing one that was dropped: removes what it keeps upstream, or says what is left. */
MUST_USE bool source_retire(Source *source, Error *err);
void source_close(Source *source); /* Waits for its threads; no other call may be under way. */

/* These two may be called from any threads at once. */
SourceStatus source_status(Source *source, Arena *arena);
/* Returns when all that is committed upstream right now has been delivered. */
MUST_USE bool source_catch_up(Source *source, const Cancel *cancel, Error *err);
