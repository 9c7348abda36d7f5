/* engine/statements/target.h: the object of a statement that takes any kind: GRANT, COMMENT, and
 * ALTER with OWNER or RENAME. */
#pragma once

#include "engine/ddl.h"

/* As in PostgreSQL, TABLE stands for any relation. */
bool target_is_of_kind(const Object *object, ObjectKind kind);

/* As ddl_lookup, with the statement's IF EXISTS. */
MUST_USE bool target_lookup(Command *command, ObjectKind kind, const DropTarget *target,
                            const Object **out, Error *err);

/* Fails unless the role owns it, and it is neither built in nor another session's. */
MUST_USE bool target_check_changeable(Command *command, const Object *object, Error *err);
