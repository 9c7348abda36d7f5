/* cli/slt_load.h: the `load` record. Creates what definition files define, in one transaction, with
 * tables for sources and without anything that reaches outside or concerns access. */
#pragma once

#include "cli/slt_target.h"

/* Relative `paths` start at the folder of `test_path`. An error names file, line and column. */
MUST_USE bool slt_load(SltTarget *target, const char *connection, const char *test_path,
                       const StringList *paths, Arena *arena, Error *err);
