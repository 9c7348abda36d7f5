#include "base/clock.h"

#include <time.h>

static int64_t read_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

int64_t clock_wall_us(void) { return read_ns(CLOCK_REALTIME) / 1000; }

int64_t clock_monotonic_ns(void) { return read_ns(CLOCK_MONOTONIC); }

int64_t clock_thread_cpu_ns(void) { return read_ns(CLOCK_THREAD_CPUTIME_ID); }
