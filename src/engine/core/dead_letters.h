/* engine/core/dead_letters.h: how dead letters leave: with their source or table, or when they have
 * been kept for its RETAIN DEAD LETTERS. Either way they are retracted, since views may read them.
 * Contract: what a tick retracts follows from its stamp alone, so recovery repeats it. */
#pragma once

#include "engine/core/graph.h"

void dead_letters_find_oldest(const Graph *graph, Relation *owner); /* Of one that was loaded. */

void dead_letters_forget(const Graph *graph, Relation *owner); /* Before absorb_finish. */
void dead_letters_expire(const Graph *graph, int64_t tick);    /* After it. */

int64_t dead_letters_wake_at(const Graph *graph); /* NO_WAKE if there are none. */
