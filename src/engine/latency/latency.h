/* engine/latency/latency.h: how long records took to reach an object, by stage. docs/latency.md
 * says what the stages mean.
 * Threads: any. */
#pragma once

#include "engine/engine.h"

/* Those before STAGE_TOTAL follow one another. A sink's total is the sum of them all. Any other
 * object's ends with STAGE_PUBLISH, so that no client can spoil it; there STAGE_DELIVER and
 * STAGE_SUBSCRIBER_TOTAL count a record once for each subscriber. */
typedef enum Stage {
    STAGE_RECEIVE,
    STAGE_DECODE,
    STAGE_QUEUE,
    STAGE_COMPUTE,
    STAGE_SYNC,
    STAGE_PUBLISH,
    STAGE_DELIVER,
    STAGE_TOTAL,
    STAGE_SUBSCRIBER_TOTAL,
    STAGE_COUNT
} Stage;

extern const char *const stage_names[STAGE_COUNT];

/* The upper bounds of the buckets for Prometheus. A time very near one may fall on either side. */
enum { LATENCY_BOUNDS = 19 };
extern const int64_t latency_bounds_us[LATENCY_BOUNDS];

/* Since the server started. */
typedef struct StageTotals {
    int64_t records;
    double sum_us;
    int64_t buckets[LATENCY_BOUNDS + 1]; /* Not cumulative. The last has no bound. */
    int64_t breaches; /* Those in which this stage took most; for STAGE_TOTAL, all. */
} StageTotals;

typedef struct StageReport {
    /* Over the last 50 to 60 seconds. The times are 0 if there are no records. */
    int64_t records;
    int64_t p50_us, p95_us, p99_us, max_us;
    double mean_us;
    StageTotals lifetime;
} StageReport;

typedef struct LatencyReport {
    size_t stage_count; /* How many of `stages` apply to this kind of object. */
    StageReport stages[STAGE_COUNT];
    int64_t budget_ms; /* 0 for none. */
    /* The name of the stage that took most in the most breaches of that minute, or else in the last
     * breach. NULL if there has been none. */
    const char *breach_stage;
} LatencyReport;

/* True for a source, a table, a materialized view, a sink, and an index that maintains a view. */
bool latency_is_measured(const Object *object);

/* False unless it is measured. One that no record has reached has a report of zeroes. */
bool engine_latency(Engine *engine, const Object *object, LatencyReport *out);
