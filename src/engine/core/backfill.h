/* engine/core/backfill.h: brings a catalog's new relations into the graph, hidden.
 * They are filled from a snapshot on the caller's thread and then catch up, while ticks go on. */
#pragma once

#include "engine/core/progress.h"
#include "engine/engine.h"

/* Adds each stored object of `catalog` that the graph lacks in that version, and returns the CPU
 * time that took. One that fails, or is cancelled, is added suspended. */
int64_t backfill(Engine *engine, const Catalog *catalog, const Cancel *cancel, Progress *progress);
