/* engine/system/definitions.h: definitions as SQL. Queries and expressions are as they were
 * written, with any name qualified that would otherwise not find its object.
 * Contract: what a user wrote is NULL to a viewer who may not use its object. */
#pragma once

#include "engine/system/keys.h"
#include "engine/system/routines.h"

const char *shown_sql(const Viewer *viewer, const Object *owner, const BoundSql *sql);
const char *view_definition(const Viewer *viewer, const Object *view); /* NULL for other kinds. */
const char *default_definition(const Viewer *viewer, const Object *relation, const Column *column);
const char *check_condition(const Viewer *viewer, const ConstraintInfo *check);
const char *constraint_definition(const Viewer *viewer, const ConstraintInfo *constraint);

/* With `brief`, the relation has its schema only if it needs it. */
const char *index_definition(const Viewer *viewer, const IndexInfo *index, bool brief);
const char *index_key_text(Arena *arena, const IndexInfo *index); /* "a, b DESC" */

const char *routine_arguments(const Viewer *viewer, const Routine *routine, bool with_defaults);
const char *routine_result_text(const Viewer *viewer, const Routine *routine);
const char *routine_source(const Viewer *viewer, const Routine *routine);
const char *routine_definition(const Viewer *viewer, const Routine *routine); /* Of a user's. */
