/* engine/statements/role.h: finds a role that a statement names. */
#pragma once

#include "engine/ddl.h"

MUST_USE const Object *role_lookup(Command *command, const RoleName *name,
                                   Error *err); /* Or NULL. */
