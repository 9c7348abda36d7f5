/* engine/core/history.h: a relation's changes by tick, for AS OF, resumed subscriptions and sinks.
 * It is a journal. A tick's entries are packed, in order, from place 1 on. Place 0 is there only if
 * the relation cannot be read before or after the tick, and holds both errors.
 * Threads: the tick thread records; any may read a snapshot of the spine. */
#pragma once

#include "arrangements/builder.h"
#include "arrangements/cursor.h"
#include "arrangements/spine.h"
#include "base/thread.h"

#define NO_TICK INT64_MAX

typedef struct History {
    Spine *spine;
    int64_t retention_ms; /* 0 for none. A sink's is kept until it is confirmed. */
    RunList *packed;      /* The step in progress. */

    /* Guarded by the graph's mutex. */
    int64_t from;   /* It has every change after this tick. */
    int64_t last;   /* The newest tick that has been recorded since the start. */
    Error *failure; /* As of the last record. */
    Cond *reader;   /* If set, woken by each record. */
} History;

void history_pack(History *history, int64_t tick, RunList *change, Store *spill, Error *damage);

/* Records what was packed, if anything, and `failure`, which may be NULL, if it came or went. */
void history_record(History *history, int64_t tick, const Error *failure);
void history_release(History *history);

/* Reads ticks in order. A zeroed one can be opened, any number of times, and must then be closed.
 */
typedef struct HistoryReader {
    RunList *runs;
    Cursor cursor;
    Entry next;
    int64_t tick; /* The next one; NO_TICK at the end. */
    Error damage;
} HistoryReader;

void history_open(HistoryReader *reader, RunList *runs, int64_t from_tick); /* Takes `runs`. */
void history_close(HistoryReader *reader);

/* True, with `failure` set, if the relation could not be read before the next tick, or after it. */
bool history_fails_before(const HistoryReader *reader, Error *failure);
bool history_fails_after(const HistoryReader *reader, Error *failure);

/* Adds the next tick's change, multiplied by `sign`, and moves on. */
void history_take(HistoryReader *reader, int sign, Builder *into);
