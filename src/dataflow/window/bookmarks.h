/* dataflow/window/bookmarks.h: a sweep's stored state at some of the rows, from which a later sweep
 * can start. Which rows have one depends on those rows alone, so a change moves no other's. */
#pragma once

#include "dataflow/window/sweep.h"

typedef struct Bookmarks {
    Op *op;
    Spine *spine;
    RunList *stored; /* As the step found them. */
    Cursor cursor;
    Builder changes;
    Buf bytes;
} Bookmarks;

typedef struct Bookmark {
    Bytes prefix; /* Names it. */
    Place horizon;
    Bytes identity, derived;
} Bookmark;

Bookmark bookmark_of(const Entry *entry); /* Borrows from it. */

bool place_is_marked(const Place *place);

void bookmarks_open(Bookmarks *bookmarks, Op *op, uint32_t slot);
void bookmarks_close(Bookmarks *bookmarks);
void bookmarks_begin_step(Bookmarks *bookmarks);
/* Only now do additions and removals show. The caller owns the list of them. */
RunList *bookmarks_end_step(Bookmarks *bookmarks);

/* For the sweep's current row. One that has seen the partition's end is of no use, and left out. */
void bookmarks_add(Bookmarks *bookmarks, const Sweep *sweep, const SweepState *state);
void bookmarks_remove(Bookmarks *bookmarks, const Place *place);

/* The last bookmark that had seen nothing from `change` on, if it is for a row after `after`. That
 * may be NULL. It is valid until the step ends. */
bool bookmarks_find(Bookmarks *bookmarks, const Place *after, const Place *change, Bookmark *out);
