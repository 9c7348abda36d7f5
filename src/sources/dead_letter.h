/* sources/dead_letter.h: makes rows of freshet_catalog.dead_letters. */
#pragma once

#include "sources/records.h"

#define REASON_DECODE "decode"
#define REASON_LATE "late"
#define REASON_FUTURE "future"

typedef struct DeadLetter {
    const Record *record; /* A negative partition means that it has no partition or offset. */
    const char *reason, *error;
} DeadLetter;

typedef LIST(DeadLetter) DeadLetterList;

/* `source` may be a table. The rows borrow the letters' bytes. */
Batch dead_letter_rows(const Object *source, const DeadLetter *letters, size_t count,
                       int64_t received_at, Arena *arena);
