/* dataflow/join_sides.h: which of its inputs a join must keep. */
#pragma once

#include "dataflow/plan.h"

/* False for a side that only a VALUES list could look at, since that comes in the first step. */
bool join_keeps_side(const Plan *plan, size_t join, int side);
