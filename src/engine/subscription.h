/* engine/subscription.h: a maintained plan's changes, tick by tick, on the caller's thread.
 * Contract:  changes are consolidated within a timestamp, and timestamps only grow. A subscriber
 *            that falls too far behind gets an error; it never slows a tick.
 * Ownership: the plan and the Env must outlive it. An update is valid until the next call. */
#pragma once

#include "engine/txn.h"

typedef struct Subscription Subscription;

typedef struct SubscriptionOptions {
    bool snapshot, progress;
    int64_t as_of; /* The timestamp to start at; 0 for now. */
} SubscriptionOptions;

typedef enum UpdateKind {
    UPDATE_ROWS,     /* Some of the changes at `timestamp`; never empty. */
    UPDATE_PROGRESS, /* Nothing more will come below `timestamp`. */
    UPDATE_NONE,     /* The deadline passed. */
} UpdateKind;

typedef struct Update {
    UpdateKind kind;
    int64_t timestamp; /* Milliseconds since 1970. */
    Batch rows;
} Update;

/* Sees only what is committed. */
MUST_USE Subscription *subscription_open(Txn *txn, const Plan *plan, const Env *env,
                                         SubscriptionOptions options, Error *err);

/* Waits until `deadline_ns` at most; 0 gives only what is ready. Fails when cancelled, or when
 * something that it reads is dropped or in error. */
MUST_USE bool subscription_next(Subscription *subscription, int64_t deadline_ns, Update *out,
                                Error *err);
void subscription_close(Subscription *subscription); /* Accepts NULL. */
