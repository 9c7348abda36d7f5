/* dataflow/time/expire.h: for operators whose state op_expire does not fit. */
#pragma once

#include "dataflow/op.h"
#include "dataflow/time/timing.h"

/* What it may forget of an input. That has no floor if the flow keeps everything. */
Expiry op_expiry(const Op *op, int input);

/* In `open`: after each step, `spine` forgets the entries whose value at `position`, a time in
 * ascending order, is below `floor`. That may be NULL. */
void op_expire_at(Op *op, const Floor *floor, Type type, size_t position, Spine *spine);

/* The same for entries that begin with a session's start, which also go once that has closed. */
void op_expire_starts(Op *op, const Floor *floor, Type type, Spine *spine);
