/* dataflow/join_sweep.h: one term of an equi-join's change, for one lane's keys. It walks one
 * side's change in key order, so the probes of the other walk forward. */
#pragma once

#include "dataflow/lanes.h"
#include "dataflow/time/band.h"

/* One input, as a step sees it. */
typedef struct SweptSide {
    const Layout *layout;
    const int *columns; /* Those of the layout that the join reads; NULL for all. */
    RunList *before, *change;
} SweptSide;

typedef enum SweepKind {
    SWEEP_PAIRS, /* The changed rows with each of their partners. */
    SWEEP_ALONE, /* The changed rows by themselves, if they qualify. */
    SWEEP_FLIPS, /* The partners by themselves, where the change altered whether they qualify. */
} SweepKind;

typedef struct Sweep {
    SweepKind kind;
    int side;          /* Whose change drives it. */
    bool new_partners; /* It sees the other side after the step, not before. */
} Sweep;

typedef struct Sweeper {
    Lane lane;
    const SweptSide *sides;
    Sweep sweep;
    Cursor partners, old_rows, new_rows;
    LIST(Entry) group; /* Changes with one key, a batch at most. */
    Entry partner;     /* Is being paired with `group`, from `paired` up to `pair_end`. */
    size_t paired, pair_end;
    bool finding;           /* `partners` has more for the group. */
    int64_t flip;           /* The sign for a SWEEP_FLIPS. */
    LIST(BandRange) ranges; /* Beside `group`, with a band. */
    size_t passed;          /* How many of those the partners have left behind. */
    Buf bound;
    BatchList output; /* For the join, in the lane's arena. */
} Sweeper;

/* The lane must be at the start of the driving side's change. Borrows both sides. */
void sweeper_begin(Sweeper *sweeper, const SweptSide *sides, Sweep sweep);

/* False at the end, and on a failure, which is the lane's damage. */
bool sweeper_next(Sweeper *sweeper, Arena *arena, Batch *out);
void sweeper_close(Lane *lane);
