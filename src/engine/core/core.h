/* engine/core/core.h: the parts of a running engine. Only this folder sees them. */
#pragma once

#include "arrangements/wal.h"
#include "catalog/catalog_file.h"
#include "engine/activity.h"
#include "engine/core/checkpoint.h"
#include "engine/core/graph.h"
#include "engine/core/intake.h"
#include "engine/core/locks.h"
#include "engine/core/outlet.h"
#include "engine/core/share_group.h"
#include "engine/core/ticker.h"
#include "engine/core/vitals.h"
#include "engine/latency/recorder.h"

/* The lock that DDL holds, while it runs and while it commits. */
#define CATALOG_LOCK NO_OBJECT

struct Engine {
    int directory_lock;
    size_t memory;
    Store *store;
    CatalogFile *catalog_file;
    Wal *wal;
    Pool *pool;
    bool must_checkpoint; /* Before any tick, to keep what recovery has decided. */

    Graph graph;
    Marks marks;
    _Atomic ObjectId last_id;
    const Catalog *filling; /* What is being backfilled, if anything; under the graph's mutex. */
    _Atomic size_t backfill_bytes; /* Of the changes that it has yet to catch up with. */

    Registry registry;
    Locks locks;
    Ticker ticker;
    Intakes intakes;
    Outlets outlets;
    ShareGroups share_groups;
    Checkpointer checkpointer;
    Vitals vitals;
    Recorder recorder;
};

/* Opens the log, and brings the graph and the marks to its last tick.
 * `view`, unless it is NULL, is suspended before any tick reaches it. */
MUST_USE bool engine_recover(Engine *engine, const char *log_dir, const char *view, Error *err);
