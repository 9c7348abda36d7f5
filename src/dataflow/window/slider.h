/* dataflow/window/slider.h: a call's frame, as it slides along with a sweep.
 * An exclusion splits the frame into stretches: the rows before those left out, the current row if
 * only its ties are, and the rows after. Rows enter each stretch at its head and leave at its tail,
 * in order. */
#pragma once

#include "dataflow/held.h"
#include "dataflow/window/boundary.h"

typedef struct Queued {
    int64_t index;
    Entry row;
    Held value;
} Queued;

typedef struct Stretch {
    Track *head;
    Track *tail;        /* NULL if no row ever leaves, and none needs to be read again. */
    LIST(Queued) queue; /* What the call keeps of the rows, from `front` on. */
    size_t front;
} Stretch;

static inline size_t queue_len(const Stretch *stretch) {
    return stretch->queue.len - stretch->front;
}
static inline Queued *queue_at(const Stretch *stretch, size_t at) {
    return &stretch->queue.items[stretch->front + at];
}
Queued *queue_push(Stretch *stretch); /* For the row at the head. */
void queue_drop_last(Stretch *stretch);

typedef struct Slider Slider;

/* The row at the stretch's head is entering, or the one at its tail is leaving. */
typedef void Crossing(Slider *slider, Stretch *stretch);

/* The start of a follower that has a frame. */
struct Slider {
    Follower follower;
    /* Set before slider_open: */
    IntList columns;         /* What the heads and tails decode. */
    Crossing *enter, *leave; /* Optional. A row that leaves is also dropped from the queue. */
    bool queues_all;         /* Even in a frame from the partition's start. */

    FrameExclusion exclusion;
    Boundary start, end, peers_start, peers_end;
    Stretch stretches[3];
    size_t stretch_count;
    bool has_moved; /* Set when a row enters or leaves, and by a reset. */
};

MUST_USE bool slider_open(Slider *slider, const Frame *frame, Error *err);
void slider_reset(Follower *follower);
void slider_close(Follower *follower);

/* To the frame of the sweep's current row. */
MUST_USE bool slider_move(Slider *slider, Arena *scratch, Error *err);

/* After a load: makes the rows of each stretch that has a tail enter again. */
void slider_refill(Slider *slider);

/* An aggregate's columns are its arguments, then its filter. It takes the rows that pass that and,
 * if it is strict, have no NULL argument. */
IntList slider_aggregate_columns(const Slider *slider);
bool slider_takes_row(const Slider *slider, Track *track);
