/* engine/statements/source_columns.h: the shape of a new source. */
#pragma once

#include "engine/statements/options.h"

/* Gives `source` its formats, its columns with what fills each, and its layout. */
MUST_USE bool source_define_columns(Command *command, Object *source, Error *err);
