/* engine/system.h: the built-in schemas and relations. */
#pragma once

#include "engine/session.h"
#include "engine/txn.h"

/* Adds them to an empty catalog. Dead letters are `stored`, keyed by DEAD_LETTER_SOURCE_ID. */
void system_add_objects(Catalog *catalog);

/* The rows right now of an OBJECT_SYSTEM relation that is not stored, in `arena`. `env` is a
 * Command's. */
MUST_USE bool system_rows(Txn *txn, const Catalog *catalog, const Env *env, ObjectId relation,
                          Arena *arena, BatchList *out, Error *err);

ObjectNames system_names(Session *session);

/* SessionCalls.ask, given a Command. */
MUST_USE bool system_answer(void *command, const Question *question, Arena *arena,
                            const char **answer, Error *err);
