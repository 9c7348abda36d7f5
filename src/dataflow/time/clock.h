/* dataflow/time/clock.h: a temporal filter's bound. */
#pragma once

#include "dataflow/plan.h"

/* Its value when the clock shows `tick`. */
MUST_USE bool clock_bound(const ClockPlan *plan, const Env *env, int64_t tick, Arena *arena,
                          Datum *value, bool *is_null, Error *err);
