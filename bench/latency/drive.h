/* bench/latency/drive.h: sends the orders on their schedule, and times and checks the results. */
#pragma once

#include "orders.h"

/* Producers flush instead, which does not wait for it, and keeps a burst in one batch. */
#define LINGER_MS "5"

/* Prints "ready" when the engine may be launched, and at the end the figures as JSON. The orders of
 * the warm-up come before the `measured` ones. A wrong or missing result stops the program. */
void drive(const char *broker, const char *input, const char *output, Workload workload,
           int warm_up, int measured);
