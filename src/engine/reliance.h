/* engine/reliance.h: what the stored plans downstream of a relation take for granted about it.
 * Each call looks at every distance, and passes over the relation's own readers in `fresh`, which
 * may be NULL. The first two give an object that would go wrong, or NULL. */
#pragma once

#include "catalog/catalog.h"

const Object *reliant_on_append_only(const Catalog *catalog, ObjectId id, const IdList *fresh);

/* With `only_forgetting`, one that merely passes the floors on does not count. */
const Object *reliant_on_floors(const Catalog *catalog, ObjectId id, const IdList *fresh,
                                bool only_forgetting);

/* Corrects what is downstream of a relation that has ceased to be append-only. Nothing may rely on
 * it. */
void forget_append_only(Catalog *catalog, ObjectId id);

/* Fails with 2BP01, saying that `dependant` relies on `what` of `object`. */
bool error_reliant(const Catalog *catalog, const Object *object, const Object *dependant,
                   const char *what, Error *err);

/* Fails with 55000, saying that replacing `object` would lose what it has absorbed. */
bool error_partial_history(const Object *object, Error *err);
