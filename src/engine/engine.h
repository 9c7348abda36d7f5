/* engine/engine.h: one data directory, recovered and running.
 * Threads: any thread may call anything here between open and close. */
#pragma once

#include "dataflow/plan.h"
#include "sinks/sink.h"
#include "sources/source.h"

typedef struct Engine Engine;

typedef struct TraceConfig {
    const char *endpoint; /* The URL of an OTLP/HTTP collector, or NULL for no traces. */
    double ratio;         /* Of the records with no `traceparent`, the share that is traced. */
} TraceConfig;

typedef struct EngineConfig {
    const char *data_dir; /* Created if missing. */
    int workers;
    size_t memory;
    const char *suspend_view; /* "[schema.]name" of a view to stop for good, or NULL. */
    TraceConfig traces;
    int view_timeout_seconds; /* A view that takes longer over one tick is suspended; 0 for never.
                               */
} EngineConfig;

/* Locks the directory, recovers it and starts the ticks and the sources. */
MUST_USE Engine *engine_open(const EngineConfig *config, Error *err);

/* Call it before waiting for transactions to end. If a view then holds up a tick for some seconds,
 * that tick is left uncommitted and the process exits. Accepts NULL. */
void engine_expect_close(Engine *engine);

/* Every transaction must have ended. Without `checkpoint` the directory is left as a crash would
 * leave it. Accepts NULL. */
void engine_close(Engine *engine, bool checkpoint);

/* Returns when everything committed before the call is in a checkpoint. */
MUST_USE bool engine_checkpoint(Engine *engine, Error *err);

size_t engine_disk_bytes(Engine *engine); /* SIZE_MAX if its file system does not say. */

/* Fails, with the reason, while writes are stopped: 53100 if the disk is full. */
MUST_USE bool engine_check_writable(Engine *engine, Error *err);

/* Stops maintaining a view for good, even in the middle of a tick. Returns when that is logged. */
MUST_USE bool engine_suspend(Engine *engine, const Object *view, Error *err);

/* For tests: stops the wall clock there, and returns when a tick with that stamp is published. */
MUST_USE bool engine_set_clock(Engine *engine, int64_t wall_ms, Error *err);

const Catalog *engine_catalog(Engine *engine); /* The newest that is committed, retained. */

typedef struct RelationStats {
    int64_t rows;
    int64_t state_bytes;
    double cpu_seconds;
    double busy_seconds; /* In the running tick, if it is at its step now. */
    int64_t changes;     /* Published since the server started. */
    int64_t error_rows;  /* Its own. */
    bool failing, suspended;
    bool unfilled; /* It is failing only until a source's snapshot lands. */
    bool is_being_replaced;
    int64_t watermark; /* Of a source or a table; otherwise NO_EVENT_TIME. */
    Error failure;     /* What reading it reports, if it is failing: its own error or an input's. */
} RelationStats;

/* Each is false if the object is not running, as before its transaction commits. */
bool engine_relation_stats(Engine *engine, ObjectId relation, RelationStats *out);
bool engine_source_status(Engine *engine, ObjectId source, Arena *arena, SourceStatus *out);
bool engine_sink_status(Engine *engine, ObjectId sink, Arena *arena, SinkStatus *out);

bool engine_is_followed(Engine *engine, ObjectId relation); /* By a subscription, right now. */

/* The materialized views that are being filled, retained until `arena` is reset. */
typedef LIST(const Object *) ObjectList;
ObjectList engine_backfilling(Engine *engine, Arena *arena);

bool engine_awaits_snapshots(Engine *engine); /* Cheap. False if no relation is `unfilled`. */

/* Returns when reads will see all that the source's upstream holds right now. */
MUST_USE bool engine_catch_up(Engine *engine, ObjectId source, const Cancel *cancel, Error *err);
