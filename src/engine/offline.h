/* engine/offline.h: work on a data directory that no server is running. Each call locks it.
 * Threads: one user at a time. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

typedef struct Findings {
    void (*report)(const Error *damage); /* Told of each. */
    size_t damage;
    size_t objects, blocks, block_bytes, records;
    size_t torn_bytes;   /* Of an unfinished last record, which is no damage. */
    bool lacks_last_ddl; /* The catalog has a version that the log never puts in force. */
} Findings;

/* Reads all that a start would need, and changes nothing. Fails if it cannot begin. */
MUST_USE bool offline_check(const char *path, Findings *findings, Error *err);

typedef struct Shrinkage {
    size_t before, after; /* In bytes. */
} Shrinkage;

/* Rewrites the block store without its free pages. A crash leaves the old one or the new. */
MUST_USE bool offline_compact(const char *path, Findings *findings, Shrinkage *sizes, Error *err);

/* Makes a directory, which must be missing or empty, from a backup's stream (backup.h). */
typedef struct Restore Restore;
MUST_USE Restore *restore_open(const char *path, Error *err);
MUST_USE bool restore_write(Restore *restore, Bytes piece, Error *err);

/* Checks what was written. Only then will a server start in it. */
MUST_USE bool restore_finish(Restore *restore, Findings *findings, Error *err);

void restore_close(Restore *restore); /* Removes what it wrote, unless it finished. Accepts NULL. */
