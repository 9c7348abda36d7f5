/* planner/explain_state.h: what bounds the state of each operator of a maintained plan. */
#pragma once

#include "catalog/catalog.h"
#include "dataflow/plan.h"

/* A phrase for each node, or NULL if it keeps nothing. `names` are each node's columns'. */
const char **explain_state(const Plan *plan, const StringList *names, Arena *arena);
