/* engine/query.h: a one-off plan running over one tick's snapshot, on the caller's thread.
 * Contract:  later commits, and the transaction's later writes, do not change its rows. It holds no
 *            lock, so it may be left suspended, and it may outlive the transaction.
 * Ownership: the plan and the Env must outlive it. A batch is valid until the next call. */
#pragma once

#include "engine/txn.h"

typedef struct Query Query;

/* Fails if a view that it reads is in error. `given` feeds PLAN_GIVEN_ROWS and may be NULL. */
MUST_USE Query *query_open(Txn *txn, const Plan *plan, const Env *env, const BatchList *given,
                           Error *err);

/* Reads the committed relations as they were at `tick`. Fails if one's history does not have it. */
MUST_USE Query *query_open_as_of(Txn *txn, const Plan *plan, const Env *env, int64_t tick,
                                 Error *err);

/* A batch is never empty, and each weight is a positive number of copies. */
MUST_USE RowStatus query_next(Query *query, Batch *out, Error *err);
void query_close(Query *query); /* Accepts NULL. */

/* Runs `recomputed`, a one-off plan of the view's definition, and compares it with the stored rows
 * of the same tick. `differences` gets stored minus recomputed, as signed weights, in `arena`. */
MUST_USE bool query_verify(Txn *txn, ObjectId view, const Plan *recomputed, const Env *env,
                           Arena *arena, BatchList *differences, Error *err);

/* A view's own failing rows right now: (sqlstate text, error text, input text), in `arena`. */
MUST_USE bool query_view_errors(Txn *txn, ObjectId view, Arena *arena, BatchList *out, Error *err);
