/* engine/offline/survey.h: what recovery would read in a directory, found without changing it.
 * The caller holds the directory's claim. */
#pragma once

#include "engine/core/manifest.h"
#include "engine/offline.h"

typedef struct NeededRun {
    uint64_t id;
    ObjectId owner; /* NO_OBJECT for one that the log names. */
} NeededRun;

typedef struct Survey {
    const char *path;
    Findings *findings;
    Arena arena;
    Store *store; /* NULL if it is too damaged to read. */
    Manifest manifest;
    Catalog *catalog; /* The last version, or as much as could be read. */
    LIST(NeededRun) runs;
} Survey;

/* Goes as far as damage lets it, and reports that to `findings`. */
Survey survey_open(const char *path, Findings *findings);
void survey_close(Survey *survey);

/* Passes each of a run's blocks to `visit`, which may be NULL, and counts it. */
typedef bool BlockVisitor(void *context, BlockId id, Bytes block, Error *err);
MUST_USE bool survey_read_run(Survey *survey, NeededRun run, BlockVisitor *visit, void *context,
                              Error *err);

/* Reports any damage in the directory. */
void survey_verify(const char *path, Findings *findings);
