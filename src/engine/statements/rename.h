/* engine/statements/rename.h: what RENAME and SET SCHEMA share. */
#pragma once

#include "engine/ddl.h"

/* Fails if something else in its schema has the name of `object`, which is not put yet. */
MUST_USE bool rename_check_is_free(Command *command, const Object *object, Error *err);

/* ALTER … SET SCHEMA, for an object that the role may change. */
MUST_USE bool set_schema(Command *command, const Object *old, const char *schema, Error *err);
