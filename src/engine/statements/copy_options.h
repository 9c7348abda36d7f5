/* engine/statements/copy_options.h: reads and checks the options of COPY. */
#pragma once

#include "engine/command.h"

/* Completes `spec`, whose columns are already there. It borrows from `copy`. */
MUST_USE bool copy_read_options(const Copy *copy, CopySpec *spec, Error *err);
