/* engine/core/locks.h: shared and exclusive locks on object ids, granted in order of asking.
 * A zeroed Locks is ready.
 * Threads: any; an owner waits for one lock at a time. */
#pragma once

#include "engine/txn.h"

typedef struct LockRequest LockRequest;

typedef struct Locks {
    Mutex mutex;
    Cond released;
    LIST(LockRequest) requests;
} Locks;

/* Fails when cancelled or timed out, or at once if waiting would deadlock. */
MUST_USE bool locks_acquire(Locks *locks, const Txn *owner, ObjectId id, LockMode mode,
                            const Cancel *cancel, Error *err);
void locks_release(Locks *locks, const Txn *owner, ObjectId id); /* If it has it. */
void locks_release_all(Locks *locks, const Txn *owner);
void locks_free(Locks *locks);
