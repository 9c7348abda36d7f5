/* engine/core/graph.h: all the running relations, at the newest published tick.
 * Contract: a relation whose id and version are not in `catalog` is hidden: it follows the ticks,
 *           and waits for the commit that names it.
 * Threads:  one thread at a time changes the graph, in a tick or with the ticks paused. Any other
 *           holds `mutex` to read `tick`, `catalog` and `relations`, and a relation's object,
 *           spines, `changed_at` and `blame`. */
#pragma once

#include "engine/core/lineage.h"
#include "engine/core/relation.h"
#include "engine/core/tick.h"

typedef struct Feed Feed;

typedef struct Graph {
    Storage storage;
    Lineage lineage; /* It does not change after recovery. */
    Mutex mutex;
    int64_t tick;
    const Catalog *catalog;
    uint64_t catalog_version;
    RelationList relations;
    RelationList order;    /* The same, by depth. */
    RelationList replaced; /* Those that have a successor. */
    RelationList retired;  /* Dropped or replaced, and not yet freed. */
    LIST(Feed *) feeds;
    RelationList sleepers;     /* Those that have a `wake_at`, */
    _Atomic int64_t wake_at;   /* and the least of those. */
    _Atomic bool has_unfilled; /* Some relation may be. */
    bool has_unopened;         /* Some plan could not be loaded, so what it reads is unknown. */

    /* See interrupt.h. */
    int64_t step_timeout_ns; /* 0 for none. */
    _Atomic bool has_requests, is_stopping, is_abandoned;

    /* The tick in progress. */
    RelationList touched; /* By depth. */
    Arena scratch;
} Graph;

static inline Relation *graph_find(const Graph *graph, ObjectId id) {
    return relation_list_find(&graph->relations, id);
}

const Catalog *graph_catalog(Graph *graph); /* From any thread. The caller releases it. */
int64_t graph_tick(Graph *graph);           /* From any thread. */

/* Takes relations that are up to date with the published tick. */
void graph_add(Graph *graph, const RelationList *relations);
void graph_drop_hidden(Graph *graph);
void graph_free_retired(Graph *graph); /* From any thread, so that no tick waits for it. */
void graph_suspend(Graph *graph, Relation *relation, const Error *reason); /* Between ticks. */

/* Computes every change. The graph must already have the relations that the tick's catalog adds. */
void graph_run(Graph *graph, const Tick *tick);

/* Shows the tick to readers and feeds, once it is durable. */
void graph_publish(Graph *graph, const Tick *tick);

/* Merges and frees, after those who wait for the tick have been told. */
void graph_end_tick(Graph *graph);

void graph_release(Graph *graph);
