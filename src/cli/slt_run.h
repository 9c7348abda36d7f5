/* cli/slt_run.h: runs one sqllogictest file. Any number of threads may do so at once. */
#pragma once

#include "base/buf.h"

typedef struct SltOptions {
    const char *url; /* NULL for a throwaway server. */
    int timeout_seconds;
    bool update; /* Wrong rows and counts are rewritten, unless something else fails. */
} SltOptions;

/* Appends each failure, and then the file's verdict, to `report`. True if the file passed. */
bool slt_run_file(const char *path, const SltOptions *options, Buf *report);
