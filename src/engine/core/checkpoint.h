/* engine/core/checkpoint.h: stores every run, writes the manifest and forgets the log before it.
 * Ticks pause only while the runs are listed. A thread does it when enough log, replay time or
 * unstored memory has built up; engine_checkpoint does it on request. */
#pragma once

#include "engine/core/manifest.h"
#include "engine/engine.h"

typedef LIST(Run *) PinnedRuns;

typedef struct Checkpointer {
    /* Changed only in a tick or a pause; they cover the ticks since the last runs were listed. */
    size_t log_bytes;
    int64_t replay_ns;
    PinnedRuns logged;
    size_t unlisted_bytes; /* Of runs in memory that were not listed, such as readers hold. */

    _Atomic size_t uncovered_bytes; /* Of log that no manifest covers yet. */
    _Atomic bool is_behind;         /* Sources must wait for a checkpoint. */

    Mutex running;   /* Held for a whole checkpoint. */
    PinnedRuns kept; /* What recovery would read: all that the manifest and older records name. */

    Mutex mutex;
    Cond wake;
    bool wanted, stopping, started;
    Thread thread;
    uint64_t asked, answered; /* Calls of checkpointer_await. */
    Error failure;            /* The last answer; it has no SQLSTATE after a success. */
} Checkpointer;

MUST_USE bool checkpointer_start(Engine *engine, Error *err);
void checkpointer_stop(Checkpointer *checkpointer); /* It need not have started. */

/* Does a checkpoint, and shows it to `reader` before the next can begin. `runs` are those that the
 * manifest names, in its order. */
typedef void CheckpointReader(void *context, const Manifest *manifest, Run *const *runs);
MUST_USE bool checkpoint_for(Engine *engine, CheckpointReader *reader, void *context, Error *err);

void checkpointer_request(Checkpointer *checkpointer); /* Does not wait. */

/* Waits for the thread to do a whole checkpoint, which goes on if the wait is cancelled. One caller
 * at a time. */
MUST_USE bool checkpointer_await(Checkpointer *checkpointer, const Cancel *cancel, Error *err);

/* Frees no blocks, so it leaves the store as the manifest describes it. */
void checkpointer_release(Checkpointer *checkpointer);

/* Accounts for a tick that has been logged or replayed. */
void checkpointer_count(Engine *engine, const Tick *tick, size_t log_bytes, int64_t replay_ns);
