/* engine/statistics.h: how the operators and the server as a whole are doing.
 * Threads: any. */
#pragma once

#include "dataflow/hot_keys.h"
#include "engine/engine.h"

typedef struct OperatorStats {
    int64_t rows_in, rows_out, state_bytes;
    double busy_seconds;
    HotKeyList hot_keys;
} OperatorStats;

typedef LIST(OperatorStats) OperatorStatsList;

/* One for each node of the object's plan, in `arena`. Empty unless that plan is the one running. */
OperatorStatsList engine_operator_stats(Engine *engine, const Object *object, Arena *arena);

/* Of an upsert source's messages or a plain index's changes. */
HotKeyList engine_hot_keys(Engine *engine, ObjectId relation, Arena *arena);

typedef struct CheckpointStats {
    int64_t number;     /* From 1, since the server started. */
    int64_t started_us; /* On the wall clock. */
    int64_t duration_ns, pause_ns;
    int64_t written_bytes, state_bytes, log_bytes;
    const char *error; /* NULL if it succeeded. */
} CheckpointStats;

typedef LIST(CheckpointStats) CheckpointStatsList;

CheckpointStatsList engine_checkpoints(Engine *engine, Arena *arena); /* The last 100 at most. */

/* What cannot be found out is -1. */
typedef struct ServerStats {
    int64_t started_us, uptime_ns, cpu_ns;
    int64_t ticks;
    int64_t log_bytes, data_bytes, disk_free_bytes, disk_bytes;
    int64_t resident_bytes, memory_budget_bytes;
    int64_t connections, subscribers;
    int64_t checkpoints, failed_checkpoints, checkpoint_ns, checkpoint_pause_ns;
} ServerStats;

ServerStats engine_server_stats(Engine *engine);
