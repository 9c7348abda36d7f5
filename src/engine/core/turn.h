/* engine/core/turn.h: one tick, from the input that the ticker has taken to its publication.
 * Threads: the tick thread's. */
#pragma once

#include "engine/core/ticker.h"
#include "engine/core/timing.h"

/* What the thread keeps from tick to tick. */
typedef struct Turn {
    Engine *engine;
    CommitList commits;
    ParcelList parcels;
    Tick tick;
    Arena arena;
    Buf record;
    int64_t run_ns;
    TickTimes times;
    bool clock_is_behind;
} Turn;

/* Uses up the commits and parcels. Returns when the next tick may start, on the monotonic clock. */
int64_t turn_run(Turn *turn);
void turn_release(Turn *turn);
