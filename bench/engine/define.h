/* bench/engine/define.h: turns SQL into a catalog, with its views planned as a server would. */
#pragma once

#include "catalog/catalog.h"

MUST_USE const Catalog *define(const char *sql, Error *err); /* The caller releases it. */
