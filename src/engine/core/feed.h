/* engine/core/feed.h: some relations' contents at one tick, then their changes in every later one,
 * queued for a flow that runs on another thread. It never makes a tick wait.
 * Threads: one reader. */
#pragma once

#include "engine/core/graph.h"

typedef struct FeedOptions {
    size_t byte_limit;     /* It ends when it holds more than this; 0 for no limit. */
    bool ends_on_errors;   /* It ends when a relation cannot be read, or loses a guarantee. */
    _Atomic size_t *gauge; /* If set, kept equal to the bytes that it holds. */
    int64_t as_of;         /* If set, it starts at that earlier tick. */
    int64_t up_to;         /* If set, the reader takes no step from this tick on. */
} FeedOptions;

/* The first step, which is ready at once, has the contents as its change. Fails only if there is
 * no history for `as_of`. */
Feed *feed_open(Graph *graph, const Object *const *relations, size_t count, FeedOptions options,
                Error *err);
void feed_close(Feed *feed); /* Accepts NULL. */

/* Moves to the next step, waiting for one until `deadline_ns`. ROW_DONE means that there is none
 * yet. Either way, `*tick` is the newest that is now accounted for. There is a step at `wake_at`
 * even if nothing changed then, once the ticks have passed it. */
MUST_USE RowStatus feed_next(Feed *feed, int64_t deadline_ns, int64_t wake_at, int64_t *tick,
                             Error *err);

DeltaSource feed_delta; /* Of the current step; the context is the feed. */

typedef struct Backlog {
    size_t steps, bytes;
} Backlog;

Backlog feed_backlog(Feed *feed);
bool feed_reads(const Feed *feed, ObjectId relation);

/* For graph_publish, which holds the mutex: before and after the relations are published. */
void feed_add_tick(Feed *feed);
void feed_check_inputs(Feed *feed);
