/* arrangements/spine.h: an arrangement, as a stack of runs that merges itself.
 * Contract:  only pushing and forgetting change the contents. Merges and checkpoints swap runs for
 *            equivalent ones, and never change a snapshot.
 * Threads:   one thread at a time pushes; any may take snapshots, retain and release. */
#pragma once

#include "arrangements/horizon.h"
#include "arrangements/merger.h"
#include "arrangements/run.h"

typedef struct Spine Spine;

typedef enum SpineKind {
    SPINE_WEIGHTED = 0, /* Equal entries add up. */
    SPINE_LATEST = 1,   /* A key's newest entry stands, and a negative one deletes it. */
    SPINE_JOURNAL = 2,  /* Weighted, and keys start with the tick that pushed them. */
} SpineKind;

/* Without a merger every merge runs inline, in memory. */
Spine *spine_new(SpineKind kind, Merger *merger);
Spine *spine_retain(Spine *spine);
void spine_release(Spine *spine); /* Accepts NULL. */
SpineKind spine_kind(const Spine *spine);

RunList *spine_snapshot(Spine *spine); /* The caller releases it. */
RunIndex spine_totals(Spine *spine);

void spine_push(Spine *spine, RunList *runs); /* O(runs). Retains them. */

/* Follows a push, outside any lock: runs the small merges that are due and hands off large ones.
 * While memory is short it also stores a journal's runs. */
void spine_tidy(Spine *spine);

/* Lets merging follow use. A spine that is seldom probed merges more runs at a time, and one that
 * is only probed merges into a single run. */
void spine_count_probes(Spine *spine, uint64_t probes);

/* Promises that no reader of a later snapshot looks at what `horizon` has passed. Those entries go
 * in their own time, and meanwhile any part of them may show. Any thread may call it. */
void spine_forget(Spine *spine, const Horizon *horizon);
void spine_clear(Spine *spine); /* Forgets everything, at once. Nothing may be pushed after it. */

/* Swaps a run for its stored twin, if it has not been merged away meanwhile. */
void spine_adopt(Spine *spine, Run *twin);
