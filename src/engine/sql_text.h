/* engine/sql_text.h: pieces of SQL that are written from the catalog. Each is in `arena`. */
#pragma once

#include "catalog/catalog.h"

const char *sql_capitals(Arena *arena, const char *words);
/* "schema.name", each part quoted if it needs that. */
const char *sql_full_name(Arena *arena, const Catalog *catalog, ObjectId schema, const char *name);
const char *sql_column_list(Arena *arena, const Object *relation, size_t count); /* "(a, b)" */
