/* dataflow/loop/loop.h: what the operators of a loop share. README.md describes the scheme. */
#pragma once

#include "dataflow/op.h"

#define NO_ROUND INT64_MAX

/* One per PLAN_RECURSIVE or PLAN_MUTUAL. A run is all its rounds for one change to its inputs. */
struct Loop {
    const PlanNode *node;
    int64_t round;  /* 0 between runs. */
    int64_t wake;   /* The least later round for which an operator of the body has work. */
    RunList *feed;  /* The variables' change in this round, in feed_layout. */
    Arena run;      /* Reset at the end of a run. */
    Builder faults; /* In a one-off query, those that a later round may yet retract. */
};

extern const OpClass recursive_class, mutual_class, variable_class, stamp_class, defer_class,
    replay_class;

/* True if the node, in the body of a PLAN_MUTUAL, cannot work on changes alone. */
bool needs_replay(const Plan *plan, const PlanNode *node);

static inline void loop_wake_at(Loop *loop, int64_t round) { loop->wake = MIN(loop->wake, round); }
void loop_end_run(Loop *loop);
void loop_close(Loop *loop); /* Before the operators are closed. */

/* With one more int8 column. */
TypeList types_stamped(Arena *arena, TypeList types);
Batch batch_stamped(Arena *arena, const Batch *batch, int64_t value);

/* Of rows whose last column is a round: sorted by `key`, and then by that. */
Layout history_layout(Arena *arena, TypeList stamped, SortKeyList key);
int64_t history_round(const Entry *entry);

/* Of a variable's rows, stamped with a round and then the variable's number: those are the key. */
Layout feed_layout(Arena *arena, TypeList types);
Bytes feed_round_prefix(Arena *arena, int64_t round);

/* Reads one variable's part of the loop's feed. Zeroed but for its layout, it has no rows. */
typedef struct FeedReader {
    Layout layout;
    Cursor cursor;
    Buf key;
    bool reading;
} FeedReader;

void feed_reader_start(FeedReader *reader, Op *op, int variable);
OpStatus feed_reader_pull(FeedReader *reader, Op *op, Batch *out);
void feed_reader_close(FeedReader *reader);
