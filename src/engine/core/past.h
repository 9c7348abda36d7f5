/* engine/core/past.h: a snapshot's relations at an earlier tick, and each tick from there to it.
 * Threads: one user at a time. */
#pragma once

#include "engine/core/snapshot.h"

typedef struct Past Past;

/* Rewinds the snapshot, which it takes, and fails as that does. */
MUST_USE Past *past_open(Snapshot *snapshot, int64_t tick, Merger *merger, Error *err);
void past_close(Past *past); /* Accepts NULL. */

int64_t past_next_tick(const Past *past); /* The next in which anything changed, or NO_TICK. */
const Snapshot *past_start(const Past *past);

/* Fills a delta for each relation, in the snapshot's order, for a step at `tick`, which is at most
 * the next. Fails if a relation cannot be read after it. */
MUST_USE bool past_step(Past *past, int64_t tick, Delta *deltas, Error *err);
