/* engine/core/snapshot.h: some relations' contents at one published tick.
 * Contract:  later ticks, merges, checkpoints and drops never change it, and it delays none.
 * Threads:   any thread may take one. */
#pragma once

#include "engine/core/graph.h"

typedef struct Contents {
    ObjectId id;
    RunList *rows, *errors;
    Error *failure; /* What reading it reports, or NULL. */
    bool suspended;
    int64_t changed_at;
    bool chunked;
    int64_t since; /* These two are as in FlowInput. */
    int64_t *floors;
    RunList *history;
    int64_t history_from;
} Contents;

typedef struct Snapshot {
    int references; /* Not atomic: a snapshot stays with one session. */
    int64_t tick;
    const Catalog *catalog;
    const Lineage *lineage;
    size_t count;
    Contents contents[];
} Snapshot;

/* Of those of `ids` that exist. */
Snapshot *snapshot_take(Graph *graph, const ObjectId *ids, size_t count);
Snapshot *snapshot_take_locked(Graph *graph, const ObjectId *ids,
                               size_t count); /* With the mutex. */
Snapshot *snapshot_take_all(Graph *graph);
void snapshot_release(Snapshot *snapshot); /* Accepts NULL. */

const Contents *snapshot_find(const Snapshot *snapshot, ObjectId id); /* NULL if it has none. */

/* Takes a snapshot that is not shared back to an earlier tick: its rows and failures, but not its
 * errors. Fails if a relation's history does not reach that far. */
MUST_USE bool snapshot_rewind(Snapshot *snapshot, int64_t tick, Store *spill, Error *err);

/* The error for a relation that a statement planned with and that is no longer there. */
bool error_dropped(const Object *object, Error *err);
