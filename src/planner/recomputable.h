/* planner/recomputable.h: whether running a view's query again would give the rows that it has.
 * Only the view's own plan counts: another view that it reads is an input like any other. */
#pragma once

#include "catalog/catalog.h"

bool view_is_recomputable(const Catalog *catalog, const Object *view);
bool view_looks_up(const Object *view);                 /* It has a look-up join, so it never is. */
bool view_scans(const Object *view, ObjectId relation); /* In its own plan. */

/* Fails with 0A000, saying that it cannot do `action`. */
MUST_USE bool view_require_recomputable(const Catalog *catalog, const Object *view,
                                        const char *action, Error *err);
