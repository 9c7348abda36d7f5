/* arrangements/spine_policy.h: a spine's state, and which of its runs to merge when. For spine.c.
 * Threads: the caller holds the spine's mutex. Nothing here changes the spine. */
#pragma once

#include "arrangements/spine.h"
#include "base/thread.h"

#define INLINE_MERGE_BYTES (256 * KB) /* About half a millisecond. */

/* Every merge drops what the horizon has passed. A purge is a merge of all the runs for that
 * purpose. It waits until it will drop half of what the last one kept, or as much is new. */
typedef struct Forgetting {
    Horizon horizon;
    Buf bound;
    bool has_moved; /* Since the last purge. */
    size_t kept_bytes;
    Buf kept_median;
} Forgetting;

struct Spine {
    _Atomic int references;
    SpineKind kind;
    Merger *merger;
    Mutex mutex;
    RunList *runs;
    LIST(uint64_t) merging; /* Identities. */
    int64_t retry_at;

    bool counts_probes;
    uint64_t written, probes;
    uint64_t wasted; /* Probes of runs beyond the first, since the last push. */
    Forgetting forgetting;
};

/* The run's place in `merging`, or NULL. */
uint64_t *spine_find_merging(const Spine *spine, const Run *run);

/* True of a journal with a horizon, which drops whole runs and needs no purge. */
bool spine_forgets_runs(const Spine *spine);

/* The rest need a spine that has runs. */
bool spine_all_are_due(const Spine *spine);
bool spine_purge_is_due(const Spine *spine);
bool spine_is_crowded(const Spine *spine);

/* How many runs to merge next, from position `first` on; 0 if none are due. */
size_t spine_choose_runs(const Spine *spine, size_t *first);
