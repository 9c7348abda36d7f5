/* arrangements/builder.h: sorts and consolidates entries, in any order, into runs.
 * A zeroed Builder is ready, and is ready again after builder_finish.
 * Threads: one user at a time. */
#pragma once

#include "arrangements/run.h"
#include "arrangements/sort.h"
#include "arrangements/spill_quota.h"
#include "base/pool.h"

typedef struct Builder {
    Store *spill;      /* If set, input beyond some tens of megabytes goes there, not to memory. */
    Pool *pool;        /* If set, it helps with large runs in memory. */
    SpillQuota *quota; /* If set, it bounds what goes to `spill`. */
    Arena arena;
    LIST(SortItem) items;
    RunList *runs;
    Error *refusal; /* Why a spill failed, and stayed in memory. */
} Builder;

/* Both copy their input. */
void builder_add(Builder *builder, const Entry *entry, int64_t weight);
void builder_add_batch(Builder *builder, const Layout *layout, const Batch *batch);

void builder_spill(Builder *builder); /* Sends what it holds in memory to `spill` now. */

/* Fails if a spill has failed or was refused. Whoever can give up should, before memory runs out.
 */
MUST_USE bool builder_check_spills(const Builder *builder, Error *err);

/* The caller owns the list, whose runs may overlap. */
RunList *builder_finish(Builder *builder);
void builder_release(Builder *builder);
