/* engine/core/sampler.h: follows a plan that reads statistics, which no tick changes. It runs the
 * plan afresh once a second, on its caller's thread, and gives the difference. It causes no tick.
 * Ownership: the plan, the Env and the layout must outlive it. */
#pragma once

#include "engine/core/relation.h"
#include "engine/txn.h"

typedef struct Sampler Sampler;

/* `relation` is opened on the plan, and gives the inputs and the result's layout. */
Sampler *sampler_open(Engine *engine, const Relation *relation, const Plan *plan, const Env *env);
void sampler_close(Sampler *sampler); /* Accepts NULL. */

/* Takes the next sample if it is due by `deadline_ns`, and otherwise gives ROW_DONE. The first is
 * due at once. `*stamp` only grows. `*change`, which the caller releases, is NULL for none. */
MUST_USE RowStatus sampler_next(Sampler *sampler, int64_t deadline_ns, int64_t *stamp,
                                RunList **change, Error *err);

/* query.c: all the rows of a maintained plan, as if its first step were at `tick`. */
MUST_USE bool query_first_step(Txn *txn, const Plan *plan, const Env *env, int64_t tick,
                               const Layout *layout, RunList **rows, Error *err);
