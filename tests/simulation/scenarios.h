/* Scripted lives, for what has one right answer: clock jumps, a merge on a full disk, and views
 * that cannot be loaded. */
#pragma once

#include "simulation.h"

_Noreturn void scenario_clock(const char *data_dir);
_Noreturn void scenario_failed_merge(const char *data_dir);
_Noreturn void scenario_unloadable_views(const char *data_dir);
