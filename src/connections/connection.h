/* connections/connection.h: the stored options of secrets, and those that connections of every type
 * have. Where an option's `object` is set, it names a secret. */
#pragma once

#include "catalog/catalog.h"

#define SECRET_OPTION_VALUE "value"
#define CONNECTION_OPTION_TYPE "type"
#define CONNECTION_OPTION_AUTHORITY "ssl certificate authority"
#define CONNECTION_OPTION_CERTIFICATE "ssl certificate"
#define CONNECTION_OPTION_KEY "ssl key"
#define CONNECTION_OPTION_UNVALIDATED "unvalidated"

/* A copy of the option's text, or of its secret's. NULL if it was not given. */
static inline const char *connection_text(const Catalog *catalog, const Object *connection,
                                          const char *name, Arena *arena) {
    const ObjectOption *option = object_option(connection, name);
    if (option && option->object)
        option = object_option(catalog_get(catalog, option->object), SECRET_OPTION_VALUE);
    return option ? arena_strdup(arena, option->value) : NULL;
}
