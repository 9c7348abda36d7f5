/* dataflow/loop/brake.h: stops a loop at its limits, in a way that a later change can undo.
 * It records what the loop produced in each round, and lets that into the variables unless the
 * round is the cut: the first that passes a limit. The variables then stop changing, so no later
 * round produces anything. While there is a cut the loop has one fault.
 * A run calls brake_begin, then brake_admit for ascending rounds, then brake_end. */
#pragma once

#include "dataflow/loop/loop.h"

enum { BRAKE_SLOTS = 3 }; /* The first ones of the loop's operator. */

typedef struct Brake {
    Op *op;
    Spine *history; /* In feed_layout, the cut included. */
    Spine *sizes;   /* A round's weight is the bytes of its history. */
    Spine *cuts;    /* The cut, if there is one. */

    /* For the run: */
    bool running;
    int64_t old_cut, cut;
    RunList *old_history, *old_sizes;
    Cursor rows, rounds;
    Entry ahead; /* The first of `old_sizes` that is not in `old_bytes`; weight 0 at their end. */
    int64_t old_bytes, old_total, growth;
    Builder round_changes;
} Brake;

void brake_open(Brake *brake, Op *op);
void brake_close(Brake *brake);
void brake_begin(Brake *brake); /* Does nothing during a run. */

/* A round after `round` that must be admitted even if it has no change, or NO_ROUND. */
static inline int64_t brake_next(const Brake *brake, int64_t round) {
    return brake->old_cut > round ? brake->old_cut : NO_ROUND;
}

/* Moves the loop on to `round` and sets its feed. Takes `change`, which is in feed_layout. */
void brake_admit(Brake *brake, int64_t round, RunList *change);
MUST_USE bool brake_end(Brake *brake, Error *err);
