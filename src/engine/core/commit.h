/* engine/core/commit.h: what a transaction hands to the tick thread, and the last checks on it.
 * Ownership: a Commit borrows all its parts, and its transaction waits until it is finished. */
#pragma once

#include "engine/core/guard.h"

/* A change to a table, or the same change as a unique index on it would hold it. */
typedef struct Write {
    const Object *object;
    RunList *runs;
    int64_t checked_at; /* The tick against which its key was found unique. */
} Write;

typedef LIST(Write) WriteList;

/* A zeroed one changes nothing, and only makes a tick happen. */
typedef struct Commit {
    WriteList writes;
    LIST(Change) input;     /* Chunks for sources and dead letters, which move no position. */
    const Catalog *catalog; /* Saved as the next version, with its new relations hidden. */
    GuardList guards;       /* For those that replace others. */
    int64_t replay_ns;      /* What recovery would spend on filling those. */
    IdList reads;           /* These must not have changed or gone since `read_at`. */
    int64_t read_at;

    int64_t arrived_ns;
    Error *err;
    bool admitted, finished;
} Commit;

typedef LIST(Commit *) CommitList;

/* How many from the head of the queue. DDL has a tick to itself. */
size_t commits_that_share_a_tick(const CommitList *queue);

size_t commit_log_bytes(const Commit *commit); /* At most; 0 if it has no rows. */

/* Adds to the tick each commit that is still valid, and fills the others' errors. */
void commits_admit(const CommitList *commits, Graph *graph, Tick *tick);

/* Fails with 40001 unless `current` is the definition that the rows were written for. */
MUST_USE bool check_same_table(const Object *written, const Object *current, Error *err);
