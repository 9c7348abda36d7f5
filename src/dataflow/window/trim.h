/* dataflow/window/trim.h: drops the rows and bookmarks that no later sweep can need.
 * Once the floor of the order has passed a bookmark's horizon, no change can come before it, and so
 * no sweep starts earlier. The bookmark before it goes, with the rows that only that one reads.
 * Ownership: a zeroed one does nothing, and can be closed. */
#pragma once

#include "dataflow/time/shelf.h"
#include "dataflow/window/bookmarks.h"

typedef struct Trim {
    Shelf shelf; /* The bookmarks' names, by their horizons' times. */
    const Sweep *sweep;
    Spine *rows, *marks;
    Cursor row_cursor, mark_cursor;
    Builder dropped_rows, dropped_marks;
} Trim;

/* Leaves it zeroed if the plan's timing does not allow it. It takes `slot` and the next. */
void trim_open(Trim *trim, const Sweep *sweep, Spine *rows, Spine *marks, uint32_t slot);
void trim_close(Trim *trim);

/* At the end of every step, when the spines have its changes. */
void trim_step(Trim *trim, const RunList *changed_marks);
