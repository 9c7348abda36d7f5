/* engine/core/share_group.h: subscribers that get the same rows, and the last few ticks of those.
 * The first member to reach a tick fills it. One that lags behind what is kept works alone, so the
 * others never wait for it.
 * Threads: any. */
#pragma once

#include "base/thread.h"
#include "engine/shared_rows.h"
#include "values/batch.h"

typedef struct ShareGroup ShareGroup;

typedef struct ShareGroups {
    Mutex mutex;
    LIST(ShareGroup *) all;
} ShareGroups;

typedef struct SharedTick SharedTick;

typedef struct Encoding {
    Bytes form, bytes;
} Encoding;

struct SharedRows {
    Batch batch;
    SharedTick *tick;
    LIST(Encoding) encodings;
};

struct SharedTick {
    _Atomic int references;
    int64_t stamp;
    size_t bytes; /* Roughly. */
    LIST(SharedRows) batches;
    Mutex mutex; /* For the encodings, and so for the arena. */
    Arena arena;
};

ShareGroup *share_group_join(ShareGroups *groups, Bytes key);
void share_group_leave(ShareGroup *group); /* Accepts NULL. */

/* Adds the tick's rows and sets its `bytes`. False if they are not to be shared. */
typedef bool TickFiller(void *context, SharedTick *tick);

/* The caller releases it. NULL if the caller must make its own rows, whether or not `fill` ran. */
SharedTick *share_group_tick(ShareGroup *group, int64_t stamp, TickFiller *fill, void *context);

void shared_tick_add(SharedTick *tick, const Batch *batch); /* Copies it. */
void shared_tick_release(SharedTick *tick);                 /* Accepts NULL. */
