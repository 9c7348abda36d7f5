/* engine/statements/source_columns.h: the shape of a new source. */
#pragma once

#include "engine/statements/options.h"

/* Gives `source` its formats, its columns with what fills each, and its layout. */
MUST_USE bool source_define_columns(Command *command, Object *source, Error *err);

/* Appends a column that takes a field of each record's value. */
MUST_USE bool source_add_field(Object *source, const ColumnDef *column, Error *err);
bool source_takes_whole_values(const Object *source); /* One column does, not a field each. */
