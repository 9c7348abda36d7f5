/* engine/statements/materialized_view.h: what the statements about maintained views share. */
#pragma once

#include "engine/ddl.h"

/* Its Env is what a maintained view computes in: its own time zone, no clock and no session. */
MUST_USE bool view_planner(Command *command, const Object *view, Planner *out, Error *err);

/* Gives a view that is being edited a maintained plan of its `body`, and the key that it proves. */
MUST_USE bool view_replan(Command *command, Object *view, Error *err);

/* Makes a view or a sink maintained by `query`. Its key is left alone. */
void view_store_plan(Object *view, const QueryPlan *query);
