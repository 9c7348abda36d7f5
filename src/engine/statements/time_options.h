/* engine/statements/time_options.h: what follows from the options in catalog/time_options.h. */
#pragma once

#include "catalog/time_options.h"
#include "engine/ddl.h"

/* Both come before the object is put. The first follows options_apply: it checks the options, and
 * hands them on to the source's subsources and indexes. The second reads a table's options. */
MUST_USE bool source_settle_time_options(Command *command, const Object *source, Error *err);
MUST_USE bool table_set_options(Command *command, Object *table, const OptionList *options,
                                Error *err);
