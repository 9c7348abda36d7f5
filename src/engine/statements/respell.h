/* engine/statements/respell.h: keeps stored SQL true when something that it names is renamed. */
#pragma once

#include "engine/ddl.h"

typedef struct Renaming {
    const Object *old; /* A schema, relation or index, as it was. */
    const char *name;  /* Its name now. */
    int column;        /* Or, unless this is -1, the position of the column that got `name`. */
} Renaming;

/* Call it once the object is renamed in the command's catalog. */
MUST_USE bool respell_all(Command *command, const Renaming *renaming, Error *err);
