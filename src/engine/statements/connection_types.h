/* engine/statements/connection_types.h: the options of each type of connection. */
#pragma once

#include "engine/statements/options.h"

typedef struct ConnectionType {
    const char *name, *kind; /* The second is for messages. */
    const OptionRule *rules;
    size_t rule_count;
    /* Fills in the defaults, and checks that the options agree. */
    bool (*check)(Object *connection, Error *err);
    /* Connects, unless it has CONNECTION_OPTION_UNVALIDATED. */
    bool (*attempt)(Command *command, const Object *connection, Error *err);
} ConnectionType;

MUST_USE const ConnectionType *connection_type_find(const char *name, Error *err); /* Or NULL. */
