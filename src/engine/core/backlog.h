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
    const Cancel *stop;
    Spine *snapshot, *history;
    int64_t born_at;
    Cond grown;

    bool merges_ticks;
    SinkProgress progress; /* Of the next batch. */
    HistoryReader reader;

    /* The ticks that are handed out as one. */
    SinkProgress start;
    int64_t gathered_from, gathered_to; /* From 0 for none, and up to. */
    bool is_failing;                    /* After those. */
    Spine *net;                         /* Their changes, but for the latest, */
    Builder latest;                     /* which are here. */
    bool is_whole;                      /* No more join them, and the rest is in use. */
    RunList *rows;
    Cursor cursor;
    Entry next;
    bool has_next;
    LIST(Entry) entries;
    Arena batch;
} SinkBacklog;

/* The sink must be in the published catalog. The backlog outlives its being dropped. */
void backlog_open(SinkBacklog *backlog, Graph *graph, const Object *sink, const Cancel *stop);
void backlog_close(SinkBacklog *backlog);

/* Fails unless the changes from `confirmed` on lead to `progress`, which is from the target. */
MUST_USE bool backlog_seek(SinkBacklog *backlog, SinkProgress progress, SinkProgress confirmed,
                           bool merges_ticks, Error *err);

/* ROW_DONE if nothing is ready. A tick with no rows gives an empty batch. */
MUST_USE RowStatus backlog_next(SinkBacklog *backlog, SinkBatch *out, Error *err);

/* After ROW_DONE: returns when there may be more, or `stop` is set and backlog_interrupt called. */
void backlog_wait(SinkBacklog *backlog);
void backlog_pause(SinkBacklog *backlog, int64_t until_ns); /* Ends early only for the latter. */
void backlog_interrupt(SinkBacklog *backlog);

/* These two may be called from any thread. */
void backlog_forget(SinkBacklog *backlog, SinkProgress confirmed);
void backlog_measure(const SinkBacklog *backlog, SinkProgress confirmed, SinkStatus *status);
