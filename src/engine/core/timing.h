/* engine/core/timing.h: tells the latency recorder which records a tick took to which relations.
 * Threads: the tick thread's. */
#pragma once

#include "base/instrumentation.h"
#include "engine/core/relation.h"
#include "engine/core/ticker.h"
#include "engine/latency/recorder.h"

/* The sources or tables that a wave came to: a subsource's is also its parent's. */
typedef struct Origin {
    Relation *relation, *parent;
} Origin;

/* A zeroed one is ready. */
typedef struct TickTimes {
    int64_t started_ns, computed_ns, synced_ns, published_ns; /* The ticker sets these. */

    /* Scratch, whose memory is kept from tick to tick. */
    TickTrace trace;
    LIST(Origin) origins; /* One for each wave. */
    LIST(Relation *) reached;
} TickTimes;

static inline int64_t timing_now(void) { return INSTRUMENTED ? clock_monotonic_ns() : 0; }

/* After graph_publish and before graph_end_tick. `arena` is for scratch. */
void timing_count_tick(Engine *engine, const Tick *tick, TickTimes *times,
                       const CommitList *commits, const ParcelList *parcels, Arena *arena);
void timing_release(TickTimes *times);
