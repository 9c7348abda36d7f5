/* dataflow/window/sweep.h: computes a window's calls for a partition's rows, in order.
 * A sweep reads rows only through tracks, so what it does next depends only on its state and on the
 * rows from its hindmost track on, and its state only on the rows up to its foremost. */
#pragma once

#include "dataflow/op.h"
#include "dataflow/window/track.h"

typedef struct Sweep Sweep;
typedef struct Follower Follower;

/* One call's values for a batch of rows. */
typedef struct Results {
    Arena *arena;
    Vec vec;
    Entry *sources; /* Where one is set, the row's value is still to be decoded from it. */
} Results;

/* A sweep's state between two rows. */
typedef struct SweepState {
    Buf identity; /* If equal, two sweeps compute the same from the same rows, tracks onward. */
    Buf derived;  /* What follows from the identity and the rows between the tracks. */
} SweepState;

/* How one kind of call follows a sweep. All but `open` and `compute` are optional. */
typedef struct FollowerClass {
    size_t size; /* Of a struct that starts with a Follower, and starts zeroed. */
    bool (*open)(Follower *follower, Error *err);
    void (*reset)(Follower *follower); /* To its state before a partition's first row. */
    /* For the sweep's current row. A failure is that row's fault, and the sweep goes on. */
    bool (*compute)(Follower *follower, Results *out, size_t row, Error *err);
    void (*save)(const Follower *follower, SweepState *out);
    /* After a reset, and with the tracks in place. */
    void (*load)(Follower *follower, Reader *identity, Reader *derived);
    void (*close)(Follower *follower); /* Also after a failed open. */
} FollowerClass;

struct Follower {
    const FollowerClass *class;
    Sweep *sweep;
    const WindowCall *call;
    Type result;
    const Layout *source_layout; /* How to read Results.sources. */
    int source_column;
};

extern const FollowerClass ranking_class, pick_class, extreme_class, summary_class;

struct Sweep {
    Op *op;
    Arena *arena; /* The flow's. */
    const Layout *layout;
    Track *current;
    LIST(Track *) tracks;
    LIST(Follower *) followers;
    bool numbers_rows, numbers_groups; /* A call needs `current`'s counts to be from the start. */
};

MUST_USE bool sweep_open(Sweep *sweep, Op *op, const Layout *layout, Error *err);
void sweep_close(Sweep *sweep);
void sweep_read(Sweep *sweep, const RunList *older, const RunList *newer);

/* For followers, while they open: a new track, and the slot of a column in `current`'s values. */
Track *sweep_add_track(Sweep *sweep, IntList columns);
size_t sweep_add_column(Sweep *sweep, int column);

void sweep_start(Sweep *sweep, Bytes partition);

/* Computes the current row into `row` of each call's results, then moves to the next. Returns the
 * row's first fault, if it has one. */
const Fault *sweep_next(Sweep *sweep, Results *results, size_t row);

/* Decodes the values that are in `sources`. */
void sweep_finish_results(const Sweep *sweep, Results *results, size_t len);

/* The last row that it has seen; no row if it has seen the partition's end. */
Place sweep_horizon(const Sweep *sweep);

/* True if it will never again depend on whether `entry`, of its partition, is there. */
bool sweep_is_past(const Sweep *sweep, const Entry *entry);

/* Loading borrows the bytes, which need ENCODING_SLACK after them. */
void sweep_save(const Sweep *sweep, SweepState *out);
void sweep_load(Sweep *sweep, Bytes partition, Bytes identity, Bytes derived);

/* The first row that a sweep with that state reads. No row if it reads them all. */
Place sweep_first_read(const Sweep *sweep, Bytes partition, Bytes identity);

static inline bool results_set_null(Results *out, size_t row) { return out->vec.nulls[row] = true; }
