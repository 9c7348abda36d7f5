/* base/pool.h: the worker pool, for splitting one large piece of work.
 * Threads: any number of threads may call pool_run at once, also from inside a task. */
#pragma once

#include "base/error.h"

typedef struct Pool Pool;

/* The caller of pool_run counts as one of the `workers`. */
MUST_USE Pool *pool_open(int workers, Error *err);
void pool_close(Pool *pool); /* Accepts NULL. */
int pool_workers(const Pool *pool);

/* Calls `task(arg, i)` for each i below `count` and returns when all are done. The caller works
 * too, so a busy pool only makes it slower. With a NULL pool everything runs inline. */
void pool_run(Pool *pool, size_t count, void (*task)(void *arg, size_t index), void *arg);

/* The CPU time of this thread, and of the tasks that workers have run for it. A system call. */
int64_t pool_cpu_ns(void);
