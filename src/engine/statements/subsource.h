/* engine/statements/subsource.h: the tables of a source that reads several.
 * Each is an OBJECT_SOURCE whose `parent` is that source, which has no columns itself. They share
 * its schema, owner, position and status, and are dropped with it. One can be renamed, so a
 * connector knows it by SUBSOURCE_TABLE. */
#pragma once

#include "engine/ddl.h"

/* A subsource called `name` for the upstream `table`. The caller adds its columns, says how it is
 * stored (`append_only` and `layout.chunked`, or a key) and puts it. NULL if the name is taken. */
MUST_USE Object *subsource_new(Command *command, const Object *source, const char *name,
                               const char *table, Error *err);

/* Fails if `object` is a subsource. `action` is a verb: "drop". */
MUST_USE bool subsource_refuse(Command *command, const Object *object, const char *action,
                               Error *err);
