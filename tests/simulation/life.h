/* One life of the engine: it recovers, is audited, and serves clients until its fate ends it. */
#pragma once

#include "simulation.h"

_Noreturn void life_run(const char *data_dir); /* In a process of its own. */
