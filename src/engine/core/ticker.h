/* engine/core/ticker.h: the thread that turns waiting commits and source input into ticks.
 * Contract: a tick starts when there is input or a relation asks, at most once a millisecond. It is
 *           published, and its commits return, only when its record is synced.
 * Threads:  any thread may call these. */
#pragma once

#include "engine/core/commit.h"
#include "engine/core/inbox.h"
#include "engine/core/room.h"

typedef struct Ticker {
    Graph *graph;
    Mutex mutex;
    Cond work, progress;
    Cond pace; /* Never woken, so that input does not disturb the wait for the next millisecond. */
    CommitList commits;
    ParcelList parcels;
    size_t inbox_bytes; /* What a source may queue. A tick takes twice that. */
    Room room;
    bool busy; /* With a tick, or paused. */
    int pausing;
    bool stopping;
    Thread thread;
    Pool *pair; /* Syncs the log beside the operators. NULL until the thread starts. */
} Ticker;

MUST_USE bool ticker_start(Engine *engine, Error *err);
void ticker_stop(Ticker *ticker); /* When nobody has input for it; it need not have started. */

/* Returns when the commit's tick is published, or when it has been refused. */
MUST_USE bool ticker_commit(Ticker *ticker, Commit *commit, Error *err);

/* Makes a tick happen, unless the disk is so full that time must stand still. */
bool ticker_advance(Ticker *ticker);

/* Takes the parcel, and waits while its inbox is full. False if the inbox is closed. */
bool ticker_deliver(Ticker *ticker, Parcel *parcel);

/* Returns when all that the inbox has been given is published. Without `waits_for_room` it fails
 * while writes are stopped; the parcels stay queued. */
MUST_USE bool ticker_flush(Ticker *ticker, const Inbox *inbox, bool waits_for_room,
                           const Cancel *cancel, Error *err);

Bytes ticker_durable_position(Ticker *ticker, const Inbox *inbox, Arena *arena);

/* Drops what is queued, and returns when no tick uses the inbox. */
void ticker_close_inbox(Ticker *ticker, Inbox *inbox);

/* Between these two no tick runs, and the caller may change the graph and use the log. */
void ticker_pause(Ticker *ticker);
void ticker_resume(Ticker *ticker);

/* Sources may be waiting for a checkpoint or a backfill. `failure` is NULL after a success. */
void ticker_note_checkpoint(Ticker *ticker, const Error *failure);
void ticker_wake(Ticker *ticker);
