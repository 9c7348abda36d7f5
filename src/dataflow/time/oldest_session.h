/* dataflow/time/oldest_session.h: publishes the floor of sessions' first times, which is where the
 * oldest open session starts. When a long session holds that far back, it also lists the open
 * ones, so that the others can be swept away. It does nothing for times that have no floor. */
#pragma once

#include "dataflow/time/expire.h"

typedef struct OldestSession {
    Op *op;
    const Floor *firsts, *lasts;
    Type type;
    Spine *spans;    /* Every session's first and last time, without its key. */
    KeyTable *start; /* What was last published. */
    Builder changes;
    Buf bytes;
    OpenStarts starts;
    uint64_t notes, surveyed; /* Changes since the last survey, and the sessions that it read. */
} OldestSession;

void oldest_session_open(OldestSession *self, Op *op, uint32_t slot); /* And the next slot. */
void oldest_session_close(OldestSession *self);

void oldest_session_note(OldestSession *self, int64_t first, int64_t last, int64_t weight);
void oldest_session_publish(OldestSession *self); /* Once in every step, after the notes. */
