/* engine/core/lineage.h: what a directory that began as a backup knows of the servers before it.
 * They may have gone on after the copy, and told others of changes that this one never had.
 * A zeroed Lineage is that of an original. */
#pragma once

#include "catalog/catalog.h"

/* From the backup's tick to the copy's first start, in milliseconds since 1970. */
typedef struct LostTime {
    int64_t from, to; /* `to` is 0 until that start. */
} LostTime;

typedef struct Lineage {
    ObjectId last_inherited;
    LIST(LostTime) gaps;
} Lineage;

/* That of a backup made at `tick`, in `arena`. */
Lineage lineage_branch(const Lineage *original, ObjectId last_id, int64_t tick, Arena *arena);

/* Copies `saved` to the heap. True if this is a copy's first start, which must then be stored. */
bool lineage_resume(const Lineage *saved, Lineage *out);

static inline bool lineage_inherits(const Lineage *lineage, ObjectId id) {
    return id <= lineage->last_inherited;
}

/* Fails for a time that only an earlier server saw. */
MUST_USE bool lineage_check_time(const Lineage *lineage, int64_t tick, Error *err);

void lineage_put(Buf *out, const Lineage *lineage);
void lineage_read(Reader *in, Arena *arena, Lineage *out);
