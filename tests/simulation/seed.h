/* One seed: an empty disk, then a series of lives, each in a child process. */
#pragma once

#include "simulation.h"

void seeds_prepare(const char *root); /* Once, with an empty directory. */

/* These return false after a violation, which `world` then describes. */
bool seed_run(uint64_t seed);
bool seed_run_scenarios(uint64_t seed);

/* Crashes the seed's first life before its sync of that number, counted from 1, and recovers. If
 * it has fewer, `*has_sync` becomes false. */
bool seed_crash_at(uint64_t seed, int sync, bool *has_sync);
