/* engine/core/backlog.h: what a sink has yet to write, in batches: the rows that it was born with,
 * then its history. The ticks during which it could not be read count as one, with the first one's
 * timestamp, so a target never holds the rows of a view that was in error.
 * Threads: one user at a time. */
#pragma once

#include "engine/core/graph.h"
#include "sinks/sink.h"

typedef struct SinkBacklog {
    Graph *graph;
    const Object *object;
    Spine *snapshot, *history;
    int64_t born_at;
    Cond grown;

    SinkProgress progress; /* Of the next batch. */
    HistoryReader reader;
    Builder gathered;
    int64_t gathered_from, gathered_to; /* The ticks in it, from 0 for none, and up to. */
    bool is_failing;                    /* After those. */
    RunList *rows;                      /* The tick that is being handed out. */
    Cursor cursor;
    Entry next;
    bool has_next;
    LIST(Entry) entries;
    Arena batch;
} SinkBacklog;

/* The sink must be in the published catalog. The backlog outlives its being dropped. */
void backlog_open(SinkBacklog *backlog, Graph *graph, const Object *sink);
void backlog_close(SinkBacklog *backlog);

/* Fails if `progress`, from the target, is no point in the backlog from `confirmed` on. */
MUST_USE bool backlog_seek(SinkBacklog *backlog, SinkProgress progress, SinkProgress confirmed,
                           Error *err);

/* ROW_DONE if nothing is ready. A tick with no rows gives an empty batch. */
MUST_USE RowStatus backlog_next(SinkBacklog *backlog, SinkBatch *out, Error *err);

/* After ROW_DONE: returns when there may be more, or `stop` is set and backlog_interrupt called. */
void backlog_wait(SinkBacklog *backlog, const Cancel *stop);
void backlog_pause(SinkBacklog *backlog, const Cancel *stop,
                   int64_t until_ns); /* Only for those. */
void backlog_interrupt(SinkBacklog *backlog);

/* These two may be called from any thread. */
void backlog_forget(SinkBacklog *backlog, SinkProgress confirmed);
void backlog_measure(const SinkBacklog *backlog, SinkProgress confirmed, SinkStatus *status);
