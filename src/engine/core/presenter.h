/* engine/core/presenter.h: gives one tick's change as a Presentation says, a batch at a time.
 * Sorting is done in runs, which spill, so a large change takes little memory. */
#pragma once

#include "arrangements/builder.h"
#include "arrangements/cursor.h"
#include "engine/subscription.h"

/* Set the first three fields. */
typedef struct Presenter {
    const Presentation *presentation;
    const Layout *layout; /* Of the changes. Its key is the presentation's. */
    Store *spill;

    RunList *runs;
    Cursor cursor;
    bool at_removals;
    Entry next; /* With a key: the first entry of the next one; of weight 0 at the end. */
    Layout sorted;
    Arena arena;
    Error damage; /* Or a refused spill. Check it before trusting a batch, or their end. */
} Presenter;

void presenter_begin(Presenter *presenter, RunList *change); /* Retains it. */

/* False, until the next begin, once there are no more rows. */
bool presenter_next(Presenter *presenter, Arena *arena, Batch *out);
void presenter_close(Presenter *presenter);
