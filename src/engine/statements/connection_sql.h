/* engine/statements/connection_sql.h: a connection's stored options, as SQL. */
#pragma once

#include "catalog/catalog.h"

/* The CREATE CONNECTION that would make it as it is now. Secrets appear by name. */
const char *connection_sql(const Catalog *catalog, const Object *connection, Arena *arena);
