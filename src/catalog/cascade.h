/* catalog/cascade.h: what dropping some objects takes along.
 * Contract: an object goes silently with its parent, and as a casualty with its schema or anything
 *           that it depends on. A table is the exception: a function or sequence takes only the
 *           defaults and checks that name it.
 * Threads:  whoever is editing the catalog. */
#pragma once

#include "catalog/catalog.h"

typedef struct Casualty {
    const Object *object, *cause;
    bool only_expressions;
} Casualty;

/* Set the first two fields, and put the objects to drop in `doomed`. */
typedef struct Cascade {
    Arena *arena;
    Catalog *catalog;
    IdList doomed;
    LIST(Casualty) casualties; /* What needs CASCADE. */
} Cascade;

void cascade_extend(Cascade *cascade); /* To all that goes with `doomed`. */
void cascade_apply(Cascade *cascade);  /* This may free the objects that `casualties` points to. */

/* Both drop a schema's objects and all that depends on them. The second keeps the schema. */
void cascade_drop_schema(Catalog *catalog, ObjectId schema);
void cascade_empty_schema(Catalog *catalog, ObjectId schema);
