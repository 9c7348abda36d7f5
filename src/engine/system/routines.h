/* engine/system/routines.h: what pg_proc lists: the built-in functions, those that stand for the
 * types' forms, and users' own. The OIDs of the first two kinds may differ between releases. */
#pragma once

#include "engine/system/viewer.h"

typedef struct Routine {
    ObjectId oid, schema;
    const char *name;
    ColumnList params;
    ColumnList results; /* As in Object. */
    bool returns_set;
    const Func *func;       /* If it is a built-in function. */
    const Object *function; /* If it is a user's. */
} Routine;

typedef LIST(Routine) RoutineList;

Routine routine_of(const Object *function);
RoutineList routines_named(const Viewer *viewer, const char *name); /* NULL for all. */
bool routine_by_oid(const Viewer *viewer, ObjectId oid, Routine *out);
TypeId routine_result(const Routine *routine);

typedef enum Form { FORM_INPUT, FORM_OUTPUT, FORM_RECEIVE, FORM_SEND, FORM_COUNT } Form;

ObjectId form_routine_oid(const TypeInfo *type, Form form);
