/* dataflow/join_sides.h: what every kind of join knows about its two inputs. */
#pragma once

#include "dataflow/plan.h"

enum { LEFT, RIGHT };

/* False for a side that only a VALUES list could look at, since that comes in the first step. */
bool join_keeps_side(const Plan *plan, size_t join, int side);
/* False if a NULL in the key bytes of a row bars it from any match. */
bool join_key_can_match(const JoinPlan *join, Bytes key);
