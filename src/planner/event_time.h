/* planner/event_time.h: the changes to a finished, maintained plan that rest on its timing. */
#pragma once

#include "catalog/catalog.h"
#include "dataflow/plan.h"

/* Gives a band to each inner join whose filter bounds how far apart its two sides' times are. */
void plan_add_bands(Plan *plan, const Env *env, Arena *arena);

/* The plan for EMIT ON WINDOW CLOSE. NULL if no watermark makes its rows final. */
MUST_USE const Plan *plan_emit_on_close(const Plan *plan, const Env *env, Arena *arena, Error *err);

/* For each result column, whether it has a floor and is never NULL. */
const bool *plan_timed_columns(const Plan *plan, const Env *env, Arena *arena);

/* Marks the columns that have floors. A view's are told apart as they are inside it. */
void scan_add_floors(ScanPlan *scan, const Object *object, Arena *arena);
