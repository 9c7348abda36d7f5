/* engine/core/manifest.h: what a checkpoint holds, and where the log goes on from it. */
#pragma once

#include "arrangements/spine.h"
#include "engine/core/lineage.h"
#include "engine/core/tick.h"

typedef struct SavedSpine {
    uint32_t owner, slot;
    SpineKind kind;
    RunIds runs;
} SavedSpine;

typedef struct SavedRelation {
    ObjectId id, version;
    const Error *suspension; /* NULL if it is running. */
    LIST(SavedSpine) spines;
    int64_t born_at, since, history_from, expired_at, filled_at;
    LIST(int64_t) floors;
} SavedRelation;

typedef struct Manifest {
    int64_t tick;
    uint64_t catalog_version;
    ObjectId last_id;
    uint64_t log_segment;
    MarkList marks;
    LIST(SavedRelation) relations; /* In order of id; hidden ones too. */
    Lineage lineage;
} Manifest;

void manifest_encode(const Manifest *manifest, Buf *out);
MUST_USE bool manifest_write(const Manifest *manifest, Store *store, Error *err);

/* Into `arena`. A store with none gives that of an empty data directory. */
MUST_USE bool manifest_read(Store *store, Arena *arena, Manifest *out, Error *err);
