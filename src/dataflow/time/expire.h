/* dataflow/time/expire.h: how operators forget the state that time has passed. */
#pragma once

#include "dataflow/op.h"
#include "dataflow/time/timing.h"

/* In `open`, for a spine or else a key table whose entries start with the columns `start` of an
 * input: after each step, it forgets those that the plan's timing says cannot matter again. */
void op_expire(Op *op, int input, SortKeyList start, Spine *spine, KeyTable *table);

/* After a step, forgets what the operators asked for. */
void flow_expire(FlowContext *flow);

/* What an operator may forget of an input. That has no floor if the flow keeps everything. */
Expiry op_expiry(const Op *op, int input);

/* In `open`: after each step, `spine` forgets the entries whose value at `position`, a time in
 * ascending order, is below `floor`. That may be NULL. */
void op_expire_at(Op *op, const Floor *floor, Type type, size_t position, Spine *spine);

/* The same for entries that begin with a session's start, which also go once that has closed. */
void op_expire_starts(Op *op, const Floor *floor, Type type, Spine *spine);
