/* arrangements/merger.h: the threads that run large merges, and the store that they write to. */
#pragma once

#include "arrangements/store.h"

typedef struct Merger Merger;

/* Called exactly once. It should give up soon after `*stop` becomes true. */
typedef void MergeTask(void *arg, const _Atomic bool *stop);

MUST_USE Merger *merger_open(Store *store, Error *err);
void merger_close(Merger *merger);         /* Abandons the merges under way. Accepts NULL. */
Store *merger_store(const Merger *merger); /* NULL for a NULL merger. */

/* Smaller tasks go first. */
void merger_submit(Merger *merger, size_t bytes, MergeTask *task, void *arg);
