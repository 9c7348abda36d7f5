/* Threads and time. One thread runs at once, and the dice say which, so a seed repeats exactly.
 * Time passes a little with each reading, and leaps to the next deadline when all threads wait. */
#pragma once

#include "simulation.h"

void scheduler_start(void); /* In a new process, which then has only this thread. */
void scheduler_yield(void);
void scheduler_sleep(int64_t ns);

/* From now on it is a violation if that much time passes before the next call. */
void scheduler_expect_progress(int64_t within_ns);
