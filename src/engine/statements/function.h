/* engine/statements/function.h: finds a function that a statement names. */
#pragma once

#include "engine/ddl.h"

/* Like ddl_lookup. Without a list of parameters, the name must not be overloaded. */
MUST_USE bool function_lookup(Command *command, const DropTarget *target, bool missing_ok,
                              const Object **out, Error *err);

/* The one with that schema, name and argument types; or NULL. */
const Object *function_find_overload(const Catalog *catalog, const Object *function);
