#include "base/clock.h"

#include <time.h>

#define RUNNING INT64_MIN

static _Atomic int64_t stopped_at = RUNNING;

static int64_t read_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

int64_t clock_wall_us(void) {
    int64_t stopped = stopped_at;
    return stopped != RUNNING ? stopped : read_ns(CLOCK_REALTIME) / 1000;
}

void clock_stop_at(int64_t wall_us) { stopped_at = wall_us; }

bool clock_is_stopped(void) { return stopped_at != RUNNING; }

int64_t clock_monotonic_ns(void) { return read_ns(CLOCK_MONOTONIC); }

int64_t clock_thread_cpu_ns(void) { return read_ns(CLOCK_THREAD_CPUTIME_ID); }
