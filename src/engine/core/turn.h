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
    int64_t next_ns; /* When the next tick may start, on the monotonic clock, */
    bool may_hurry;  /* unless it has a source's input and this is set. */
} Turn;

void turn_run(Turn *turn); /* Uses up the commits and parcels. */
void turn_release(Turn *turn);
