/* engine/statements/replace.h: gives a materialized view, index or sink a new plan. The commit
 * fills the new version beside the old, and its readers get the difference (core/succession.h). */
#pragma once

#include "engine/ddl.h"

/* Puts `object` in place of `old`. Fails, naming it, if that would break a dependant. A view that
 * has none, and whose stored form must change, is made anew with another id. */
MUST_USE bool replace_maintained(Command *command, const Object *old, Object *object, Error *err);

/* Plans these again from their SQL. */
MUST_USE bool replace_plans(Command *command, const IdList *ids, Error *err);

/* Plans again all that has a plain view or a function, which has just been replaced, built in. */
MUST_USE bool replace_users_of(Command *command, const Object *replaced, Error *err);
