/* engine/core/vitals.h: what the engine counts about itself, for engine/statistics.h.
 * Threads: any. */
#pragma once

#include "engine/statistics.h"

enum { CHECKPOINTS_KEPT = 100 };

typedef struct Vitals {
    char *data_dir;
    int64_t started_us, started_ns;
    _Atomic int64_t ticks, subscribers;

    Mutex mutex;
    CheckpointStats checkpoints[CHECKPOINTS_KEPT]; /* By number, modulo that. */
    int64_t checkpoint_count, failed_checkpoints, checkpoint_ns, checkpoint_pause_ns;
} Vitals;

void vitals_start(Vitals *vitals, const char *data_dir);
void vitals_release(Vitals *vitals);
void vitals_add_checkpoint(Vitals *vitals, CheckpointStats stats); /* Numbers and copies it. */

/* Leaves out the pages of files, which the kernel takes back when it needs them. -1 if unknown. */
int64_t vitals_resident_bytes(void);
