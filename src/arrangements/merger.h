/* arrangements/merger.h: the threads that run large merges, and the store that they write to. */
#pragma once

#include "arrangements/store.h"

typedef struct Merger Merger;

/* Called exactly once. It should give up soon after `*stop` becomes true. */
typedef void MergeTask(void *arg, const _Atomic bool *stop);

/* Memory is short while runs hold more than `memory_limit` of it. */
MUST_USE Merger *merger_open(Store *store, size_t memory_limit, Error *err);
void merger_close(Merger *merger);         /* Abandons the merges under way. Accepts NULL. */
Store *merger_store(const Merger *merger); /* NULL for a NULL merger. */
bool merger_is_short_of_memory(const Merger *merger);  /* False for a NULL one. */
size_t merger_largest_in_memory(const Merger *merger); /* A larger merge goes to the store. */

/* Smaller tasks go first. */
void merger_submit(Merger *merger, size_t bytes, MergeTask *task, void *arg);
