/* engine/system/restate.h: an object as the SQL that would make it as it now is, whatever was
 * altered or renamed since. The viewer's search path must be `public` alone. */
#pragma once

#include "engine/system/viewer.h"
#include "parser/pieces.h"

#define PUBLIC_SCHEMA_COMMENT "standard public schema"

enum { DEFINITIONS_ID = 15040 }; /* freshet_catalog.definitions */

/* Its CREATE; for a source that gained columns, also their ADD COLUMN. NULL for an object that is
 * built in, or that another's statement makes. A secret or password is written as :'NAME'. */
const char *restate_object(const Viewer *viewer, const Object *object);

/* Its comments, owner, grants and memberships, as statements that each end with ";\n". */
const char *restate_properties(const Viewer *viewer, const Object *object);

/* The rest is shared by the restate*.c files. */
bool restate_is_public(const Object *schema); /* By its name, since schemas can be swapped. */
const char *restate_name(const Viewer *viewer, const Object *object); /* Omits `public`. */
const char *restate_kind(Arena *arena, ObjectKind kind);              /* "MATERIALIZED VIEW" */
const char *restate_table(const Viewer *viewer, const Object *table, const StatementList *history);

/* " WITH (…)" or "", from the CREATE's list before offset `end` and the statements after it. */
const char *restate_options(Arena *arena, const Object *object, const StatementList *history,
                            int end);
