/* dataflow/lanes.h: splits a walk over a sorted change into ranges of keys, one for each worker.
 * A small change has one lane, which runs inline. Which lane gets a key must not show in state. */
#pragma once

#include "dataflow/op.h"

enum { LANES_MAX = 16 };

/* The start of an operator's own struct, which begins zeroed and is kept from step to step. */
typedef struct Lane {
    Op *op;
    Cursor changes;
    Entry ahead; /* The next change, which has no `ptr` at the end of the range. */
    Bytes below;
    Error *damage; /* For its cursors, and any other failure. It fails the step. */
    Arena arena;   /* In place of the operator's scratch. */
} Lane;

typedef struct Lanes {
    Op *op;
    size_t lane_size;
    LIST(Lane *) made;
    size_t count; /* In use. */
} Lanes;

/* Puts each lane at its first change. It borrows both lists. */
void lanes_start(Lanes *lanes, const RunList *older, const RunList *newer);
bool lanes_have_more(const Lanes *lanes);

/* Calls `task` for each lane, side by side. It may read the operator, and write only its lane. */
void lanes_run(Lanes *lanes, void (*task)(Lane *lane));
void lanes_close(Lanes *lanes, void (*close)(Lane *lane));

static inline void lane_advance(Lane *lane) {
    if (!cursor_next(&lane->changes, &lane->ahead) ||
        (lane->below.ptr && bytes_compare(entry_key(&lane->ahead), lane->below) >= 0))
        lane->ahead.ptr = NULL;
}

/* Returns the next change, and skips the others with its key. */
static inline Entry lane_take_key(Lane *lane) {
    Entry first = lane->ahead;
    do lane_advance(lane);
    while (lane->ahead.ptr && entries_share_key(&lane->ahead, &first));
    return first;
}
