/* engine/core/interrupt.h: stopping a view in the middle of a tick, for its memory, for its time or
 * on request. Running the tick again would not repeat that, so the tick notes it for the log.
 * Threads: any, except where a function says that it is the tick's. */
#pragma once

#include "engine/core/graph.h"

/* Suspends the view in the tick that is running, or else in the next. False if that version of it
 * is not there. */
bool interrupt_request(Graph *graph, ObjectId view, ObjectId version, const Error *reason);

/* Requests it for each view that `next` lacks, if its step has already taken long. */
void interrupt_dropped(Graph *graph, const Catalog *next);

/* From now on a long step suspends nothing, and sets `is_abandoned` instead. */
void interrupt_for_shutdown(Graph *graph);

/* The tick's. The first two go around a step; the last moves the tick's interruptions to it. */
void interrupt_arm(const Graph *graph, Relation *relation);
void interrupt_disarm(Graph *graph, Relation *relation);
void interrupt_collect(Graph *graph, Tick *tick);
