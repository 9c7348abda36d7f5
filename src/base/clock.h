/* base/clock.h: every reading of the time goes through here. */
#pragma once

#include "base/common.h"

#define NS_PER_US INT64_C(1000)
#define NS_PER_MS INT64_C(1000000)
#define NS_PER_SECOND INT64_C(1000000000)
#define NO_DEADLINE INT64_MAX

int64_t clock_wall_us(void);       /* Since 1970. May jump either way. */
int64_t clock_monotonic_ns(void);  /* Deadlines are on this clock. */
int64_t clock_thread_cpu_ns(void); /* A system call: not for use per batch. */

/* For tests: from now on the wall clock shows this. The other clocks go on. */
void clock_stop_at(int64_t wall_us);
bool clock_is_stopped(void);
