/* engine/core/directory.h: claims a data directory, and checks that this program can read it.
 * A claim lasts until `*lock`, which is -1 on failure, is closed. */
#pragma once

#include "base/error.h"

#define FORMAT_FILE "format"
#define STORE_FILE "blocks.lmdb"
#define CATALOG_FILE "catalog.sqlite"
#define LOG_FOLDER "log"

/* What FORMAT_FILE holds. It covers all that docs/storage.md describes. */
#define FORMAT_LABEL "freshet 1\n"

/* Creates it if need be. */
MUST_USE bool directory_claim(const char *path, int *lock, Error *err);

/* One that a server has written. This changes nothing. */
MUST_USE bool directory_claim_stopped(const char *path, int *lock, Error *err);

/* One that is missing or empty. Nothing else can claim it until it is finished, even after a crash.
 */
MUST_USE bool directory_begin_copy(const char *path, int *lock, Error *err);
MUST_USE bool directory_finish_copy(const char *path, int lock, Error *err);

/* Fails if the catalog file's newest version shows that the log, which ends with `in_force`, has
 * lost records. */
MUST_USE bool directory_check_versions(uint64_t in_force, uint64_t newest, Error *err);
