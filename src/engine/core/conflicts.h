/* engine/core/conflicts.h: checks a change against the rows that it would be added to.
 * In each, `stored` and `pending` together are the rows without the change. */
#pragma once

#include "arrangements/run.h"
#include "catalog/catalog.h"

/* Fails with 23505 if the change gives a key of `relation`, a table or an index, a second row. */
MUST_USE bool check_unique(const Catalog *catalog, const Object *relation, RunList *stored,
                           RunList *pending, RunList *change, Error *err);

/* Likewise for all the rows of an index that is being created. */
MUST_USE bool check_new_unique_index(const Catalog *catalog, const Object *index, RunList *rows,
                                     Error *err);

/* Fails with 40001 if the change removes a row that is no longer there. */
MUST_USE bool check_removals(RunList *stored, RunList *pending, RunList *change, Error *err);

bool error_concurrent_update(Error *err);
