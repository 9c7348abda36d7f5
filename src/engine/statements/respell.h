/* engine/statements/respell.h: keeps stored SQL true when something that it names is renamed or
 * moved. */
#pragma once

#include "engine/ddl.h"

typedef struct Renaming {
    const Object *old; /* As it was. */
    const char *name;  /* Its name now. */
    int column;        /* Or, unless this is -1, the position of the column that got `name`. */
} Renaming;

/* Call it once the object has its new name or schema in the command's catalog. */
MUST_USE bool respell_all(Command *command, const Renaming *renaming, Error *err);
