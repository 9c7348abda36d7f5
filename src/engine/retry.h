/* engine/retry.h: decodes a source's dead letters again.
 * Contract: a letter that now decodes becomes a row in the tick in which it stops being a letter.
 *           That takes a tick for each batch, and a failure keeps the batches before it.
 * Threads:  the caller's transaction holds the catalog's lock. */
#pragma once

#include "engine/engine.h"

typedef struct RetryCounts {
    int64_t decoded, failed;
} RetryCounts;

/* `source` is append-only, and needs nothing of a record that dead letters do not keep. Fails if
 * its definition is not the committed one. */
MUST_USE bool engine_retry_dead_letters(Engine *engine, const Object *source, const Cancel *cancel,
                                        RetryCounts *counts, Error *err);
