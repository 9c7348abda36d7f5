/* engine/core/timing.h: tells the latency recorder which records a tick took to which relations.
 * Threads: the tick thread's. */
#pragma once

#include "base/instrumentation.h"
#include "engine/core/ticker.h"

/* When a tick began, and when each of its stages ended. */
typedef struct TickTimes {
    int64_t started_ns, computed_ns, synced_ns, published_ns;
} TickTimes;

static inline int64_t timing_now(void) { return INSTRUMENTED ? clock_monotonic_ns() : 0; }

/* After graph_publish and before graph_end_tick. `arena` is for scratch. */
void timing_count_tick(Engine *engine, const Tick *tick, const TickTimes *times,
                       const CommitList *commits, const ParcelList *parcels, Arena *arena);
