/* engine/core/progress.h: tells a client how a long commit is getting on.
 * Contract: a quick commit says nothing. Lines come from a thread of their own, so they also come
 *           while an operator sorts, and a slow client never holds up the ticks.
 * Threads:  all of these are for the committing thread. They accept NULL. */
#pragma once

#include "catalog/catalog.h"
#include "dataflow/flow.h"
#include "engine/txn.h"

typedef struct Progress Progress;

Progress *progress_start(TxnReporter reporter); /* NULL if nobody listens. */
void progress_stop(Progress *progress);         /* No line comes afterwards. */

/* The `number`th of `count` relations starts to be filled. Its scans should use the result. */
ScanGauge *progress_filling(Progress *progress, const Object *object, size_t number, size_t count);
void progress_catching_up(Progress *progress);
void progress_storing(Progress *progress);
