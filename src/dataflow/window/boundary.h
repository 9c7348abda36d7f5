/* dataflow/window/boundary.h: one end of a frame, found for each row of a sweep in turn. */
#pragma once

#include "dataflow/window/range.h"
#include "dataflow/window/sweep.h"

typedef enum BoundaryKind {
    BOUNDARY_FIXED,
    BOUNDARY_ROWS,
    BOUNDARY_GROUPS,
    BOUNDARY_RANGE
} BoundaryKind;

typedef struct Boundary {
    Sweep *sweep;
    BoundaryKind kind;
    bool is_end;
    int64_t offset; /* In rows or groups after the current one. */
    Track *track;   /* For groups and ranges. */
    Distance distance;
    size_t order_slot;
} Boundary;

/* Evaluates and checks the offset. */
MUST_USE bool boundary_open(Boundary *boundary, Sweep *sweep, FrameUnit unit, FrameBound bound,
                            bool is_end, Error *err);
Boundary boundary_of_peers(Sweep *sweep, bool is_end);

/* The index of the frame's first row, or of the one after its last. It never goes back, and it may
 * lie outside the partition. Only a range can fail. */
MUST_USE bool boundary_find(Boundary *boundary, Arena *scratch, int64_t *index, Error *err);
int64_t boundary_find_group(Boundary *boundary); /* The same, for one that counts groups. */
