/* engine/core/overlay.h: a transaction's uncommitted changes to tables, as each table and each of
 * its indexes would hold them. An index's are worked out when they are first needed.
 * A zeroed Overlay, with `graph` set, is empty. */
#pragma once

#include "engine/core/commit.h"

typedef struct Pending Pending;

typedef struct Overlay {
    Graph *graph;
    LIST(Pending *) parts;
} Overlay;

MUST_USE bool overlay_write(Overlay *overlay, const Object *table, const Batch *rows, Error *err);

/* Checks what has been written since the last call, against the newest tick, and makes it
 * readable. `catalog` is the newest, or the transaction's own. Rows that were read at an older
 * tick, `read_at`, may since have gone. */
MUST_USE bool overlay_finish(Overlay *overlay, const Catalog *catalog, int64_t read_at, Error *err);

bool overlay_has(const Overlay *overlay, ObjectId relation);
int64_t overlay_weight(const Overlay *overlay,
                       ObjectId table); /* Rows added, less those removed. */

/* The change to any stored relation; NULL for none. The caller releases it. */
MUST_USE bool overlay_read(Overlay *overlay, const Object *relation, RunList **out, Error *err);

/* Starts an index that the transaction has made. Its change is all of the table's rows. */
MUST_USE bool overlay_add_index(Overlay *overlay, const Object *table, const Object *index,
                                RunList **rows, Error *err);

/* Makes sure that every unique index in `catalog` on a changed table has its change. */
MUST_USE bool overlay_complete(Overlay *overlay, const Catalog *catalog, Error *err);

/* All the changes, retained, in a heap list; and the way back to them. */
WriteList overlay_save(const Overlay *overlay);
void overlay_restore(Overlay *overlay, const WriteList *saved);
void write_list_release(WriteList *writes);

void overlay_release(Overlay *overlay);
