/* One list holds every request, granted or waiting. A request waits for the earlier ones that
 * conflict with it, so only a new request can close a cycle. */
#include "engine/core/locks.h"

#include "base/clock.h"

struct LockRequest {
    const Txn *owner;
    ObjectId id;
    LockMode mode;
};

static bool conflict(const LockRequest *a, const LockRequest *b) {
    return a->id == b->id && a->owner != b->owner &&
           (a->mode == LOCK_EXCLUSIVE || b->mode == LOCK_EXCLUSIVE);
}

/* The only request that the owner can be waiting for. */
static size_t last_request(const Locks *locks, const Txn *owner) {
    size_t at = locks->requests.len - 1;
    while (locks->requests.items[at].owner != owner) at--;
    return at;
}

static bool is_waiting(const Locks *locks, const Txn *owner) {
    size_t last = last_request(locks, owner);
    for (size_t i = 0; i < last; i++)
        if (conflict(&locks->requests.items[i], &locks->requests.items[last])) return true;
    return false;
}

static bool waits_for(const Locks *locks, const Txn *waiter, const Txn *target, bool *visited) {
    const LockRequest *requests = locks->requests.items;
    size_t last = last_request(locks, waiter);
    if (visited[last]) return false;
    visited[last] = true;
    for (size_t i = 0; i < last; i++)
        if (conflict(&requests[i], &requests[last]) &&
            (requests[i].owner == target || waits_for(locks, requests[i].owner, target, visited)))
            return true;
    return false;
}

static bool check_deadlock(const Locks *locks, const Txn *owner, Error *err) {
    bool *visited = mem_zalloc(locks->requests.len);
    bool deadlock = waits_for(locks, owner, owner, visited);
    free(visited);
    if (!deadlock) return true;
    error_set(err, SQLSTATE_DEADLOCK_DETECTED, "deadlock detected");
    error_detail(err, "Each of two or more transactions waits for a table that another changed.");
    error_hint(err, "Retry the transaction. Changing tables in the same order avoids this.");
    return false;
}

static bool is_held(const Locks *locks, const LockRequest *wanted) {
    for (size_t i = 0; i < locks->requests.len; i++) {
        const LockRequest *held = &locks->requests.items[i];
        if (held->owner == wanted->owner && held->id == wanted->id && held->mode >= wanted->mode)
            return true;
    }
    return false;
}

static void remove_at(Locks *locks, size_t at) {
    LockRequest *request = &locks->requests.items[at];
    memmove(request, request + 1, (--locks->requests.len - at) * sizeof *request);
    cond_wake(&locks->released);
}

static bool wait_for_turn(Locks *locks, const Txn *owner, const Cancel *cancel, Error *err) {
    int64_t timeout = cancel ? cancel->lock_timeout_ns : 0, start = clock_monotonic_ns();
    while (is_waiting(locks, owner)) {
        if (timeout && clock_monotonic_ns() - start >= timeout)
            return error_set(err, SQLSTATE_LOCK_NOT_AVAILABLE,
                             "canceling statement due to lock timeout");
        if (!cancel_wait(cancel, &locks->released, &locks->mutex, err)) return false;
    }
    return true;
}

bool locks_acquire(Locks *locks, const Txn *owner, ObjectId id, LockMode mode, const Cancel *cancel,
                   Error *err) {
    LockRequest request = {owner, id, mode};
    bool ok = true;
    mutex_lock(&locks->mutex);
    if (!is_held(locks, &request)) {
        list_push(NULL, &locks->requests, request);
        ok = !is_waiting(locks, owner) ||
             (check_deadlock(locks, owner, err) && wait_for_turn(locks, owner, cancel, err));
        if (!ok) remove_at(locks, last_request(locks, owner));
    }
    mutex_unlock(&locks->mutex);
    return ok;
}

static void release(Locks *locks, const Txn *owner, const ObjectId *only) {
    mutex_lock(&locks->mutex);
    for (size_t i = locks->requests.len; i--;) {
        const LockRequest *request = &locks->requests.items[i];
        if (request->owner == owner && (!only || request->id == *only)) remove_at(locks, i);
    }
    mutex_unlock(&locks->mutex);
}

void locks_release(Locks *locks, const Txn *owner, ObjectId id) { release(locks, owner, &id); }

void locks_release_all(Locks *locks, const Txn *owner) { release(locks, owner, NULL); }

void locks_free(Locks *locks) { list_free(&locks->requests); }
