/* engine/subscription.h: a maintained plan's changes, tick by tick, on the caller's thread.
 * Contract:  changes are consolidated within a timestamp, and timestamps only grow. A subscriber
 *            that falls too far behind gets an error; it never slows a tick.
 * Ownership: the plan, the Env and the options' lists must outlive it. An update is valid until
 *            the next call. */
#pragma once

#include "engine/shared_rows.h"
#include "engine/txn.h"

typedef struct Subscription Subscription;

/* How a tick's changes are given. With neither list, removals come first. */
typedef struct Presentation {
    /* If set, one row of weight 1 for each changed key: its state as text, the key's columns, and
     * the other columns as they are now; after those as they were, if `shows_before`. */
    SortKeyList key;
    bool shows_before;
    SortKeyList order; /* Over the columns, and then the weight. */
} Presentation;

typedef struct SubscriptionOptions {
    bool snapshot, progress;
    int64_t as_of; /* The timestamp to start at; 0 for now. */
    int64_t up_to; /* The timestamp to end before; 0 for never. */
    Presentation presentation;
    Bytes params; /* The Env's, in any form that tells different ones apart. */
} SubscriptionOptions;

typedef enum UpdateKind {
    UPDATE_ROWS,     /* Some of the changes at `timestamp`; never empty. */
    UPDATE_PROGRESS, /* Nothing more will come below `timestamp`. */
    UPDATE_NONE,     /* The deadline passed. */
    UPDATE_END,      /* It has reached `up_to`. */
} UpdateKind;

typedef struct Update {
    UpdateKind kind;
    int64_t timestamp; /* Milliseconds since 1970. */
    Batch rows;
    SharedRows *shared; /* If subscribers with the same plan and options get these very rows. */
} Update;

/* Sees only what is committed. */
MUST_USE Subscription *subscription_open(Txn *txn, const Plan *plan, const Env *env,
                                         SubscriptionOptions options, Error *err);

/* Waits until `deadline_ns` at most; 0 gives only what is ready. Fails when cancelled, or when
 * something that it reads is dropped or in error. */
MUST_USE bool subscription_next(Subscription *subscription, int64_t deadline_ns, Update *out,
                                Error *err);
void subscription_close(Subscription *subscription); /* Accepts NULL. */
