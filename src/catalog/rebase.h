/* catalog/rebase.h: carries one transaction's DDL over to a catalog that others have changed.
 * Ownership: the caller releases the result. */
#pragma once

#include "catalog/catalog.h"

/* Both `mine` and `theirs` were made from `base`. Returns a catalog with the changes of both; or
 * NULL, with 40001, if they touch one object, take one name, or one side has changed or dropped
 * what the other's changes build on. */
MUST_USE Catalog *catalog_rebase(const Catalog *base, const Catalog *mine, const Catalog *theirs,
                                 Error *err);
