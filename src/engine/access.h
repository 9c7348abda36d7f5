/* engine/access.h: the checks of privileges that the planner does not make. */
#pragma once

#include "engine/command.h"

ObjectId session_role(const Session *session); /* Whose privileges apply now. */

/* Each fails with 42501. `action` follows "must be superuser to". */
MUST_USE bool access_require(const Command *command, const Object *object, int privileges,
                             Error *err);
MUST_USE bool access_require_owner(const Command *command, const Object *object, Error *err);
MUST_USE bool access_require_superuser(const Command *command, const char *action, Error *err);

/* Checks the plan's needs again, if there is a newer catalog than its own. */
MUST_USE bool access_recheck(const Command *command, Error *err);

/* DDL is judged by the catalog that it edits, which under REPEATABLE READ may be an old one. Fails
 * with 40001 if the role has lost any right since. */
MUST_USE bool access_check_snapshot(const Command *command, Error *err);

/* Fails unless the role may make every change from `before` to `edit`, whatever made it. */
MUST_USE bool access_audit(const Command *command, Error *err);

/* Whether `role` may read `relation` and all that it is computed from. */
bool access_reads_inputs(const Catalog *catalog, ObjectId role, ObjectId relation);

/* Takes out of an error the rows that the session may not read. */
void access_redact(const Session *session, Error *err);
