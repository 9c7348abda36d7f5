/* engine/txn.h: a transaction. Its writes and DDL stay in a private overlay that it alone reads,
 * and land in one tick. Readers take no locks; writers hold theirs to the end.
 * Threads: one user at a time. */
#pragma once

#include "engine/engine.h"

typedef struct Txn Txn;

typedef enum Isolation { READ_COMMITTED, REPEATABLE_READ, SERIALIZABLE } Isolation;

/* Cheap. `cancel` interrupts every wait and query of the transaction, and must outlive it. */
Txn *txn_begin(Engine *engine, const Cancel *cancel);

/* Each later query may spill what `*bytes` is as it opens; if that is negative, any amount. */
void txn_limit_spills(Txn *txn, const int64_t *bytes);
Engine *txn_engine(const Txn *txn);
void txn_set_isolation(Txn *txn, Isolation isolation); /* Before it reads anything. */

/* Gets a line every few seconds of a long commit: on another thread, while txn_commit waits. */
typedef struct TxnReporter {
    void (*notice)(void *context, const char *line);
    void *context;
} TxnReporter;

void txn_set_reporter(Txn *txn, TxnReporter reporter);

bool txn_created(const Txn *txn, ObjectId id); /* Or replaced. */

/* For a committed view that it replaces. Fails, now or at the commit, unless the view's inputs
 * still have all the rows that it absorbed. */
MUST_USE bool txn_require_history(Txn *txn, const Object *view, Error *err);

/* Fills new views, then returns when the tick is durable and visible. A failure changes nothing. */
MUST_USE bool txn_commit(Txn *txn, Error *err);
void txn_end(Txn *txn); /* Rolls back unless committed, and frees it. Accepts NULL. */

typedef LIST(Error) Warnings;
const Warnings *txn_warnings(const Txn *txn); /* What its commit could not clear up elsewhere. */

/* Savepoints are numbered from 0. Rolling back to one keeps it and forgets the later ones. */
size_t txn_savepoint(Txn *txn);
void txn_rollback_to(Txn *txn, size_t savepoint);

/* The newest committed catalog, or the transaction's own if it has run DDL. It stays valid until
 * the next call of this, txn_edit_catalog or txn_rollback_to; retain it to keep it longer. */
const Catalog *txn_catalog(Txn *txn);
const Catalog *txn_planned_catalog(Txn *txn); /* What that last returned. */

/* The newest catalog, even if it keeps an older snapshot, with its own DDL unless that conflicts.
 * So no edit can hide a REVOKE. Retained. */
const Catalog *txn_newest_catalog(Txn *txn);

/* Waits for others' DDL statements and commits to end, and returns the private catalog to change.
 * Call it before resolving the statement's names, once per statement, and make the changes only
 * when nothing more can fail or be prepared to roll back. */
MUST_USE Catalog *txn_edit_catalog(Txn *txn, Error *err);
ObjectId txn_new_id(Txn *txn);

/* Call it before waiting for the client or running its query. Others may then run DDL, and if that
 * conflicts with its own, its next read, write, edit or commit fails with 40001. */
void txn_rest(Txn *txn);

/* Shared is enough for an INSERT that reads nothing. Take it before the query that finds the rows.
 * A shared one is held only during the commit. Fails on a deadlock, or if the table is gone. */
typedef enum LockMode { LOCK_SHARED, LOCK_EXCLUSIVE } LockMode;
MUST_USE bool txn_lock(Txn *txn, ObjectId table, LockMode mode, Error *err);

/* For a statement that has the lock and must see the newest rows: fails if the table has changed
 * since the tick that the transaction keeps reading. */
MUST_USE bool txn_check_unchanged(Txn *txn, ObjectId table, Error *err);

/* Adds rows with all the table's columns to the overlay; a negative weight removes a row that is
 * there. The transaction's reads see them after txn_finish_write, which checks the unique keys. */
MUST_USE bool txn_write(Txn *txn, ObjectId table, const Batch *rows, Error *err);
MUST_USE bool txn_finish_write(Txn *txn, Error *err);

/* Checks a unique index that this transaction made on a table against the rows already there. */
MUST_USE bool txn_check_new_index(Txn *txn, ObjectId index, Error *err);

/* For ON CONFLICT: the row of `relation` (a locked table or a unique index on it) whose key equals
 * that of row `row` of `rows`. `found` gets 0 or 1 rows, in `arena`. */
MUST_USE bool txn_find(Txn *txn, ObjectId relation, const Batch *rows, size_t row, Arena *arena,
                       Batch *found, Error *err);

/* Changes an object's few durable bytes, which start empty. Every session sees that at once, and no
 * rollback undoes it; a commit makes it durable. `update` returns whether it changed them. */
typedef bool MarkUpdate(void *context, Buf *value);
bool txn_update_mark(Txn *txn, ObjectId id, MarkUpdate *update, void *context);

/* For the planner: true if the stored rows of a view or index lack this transaction's changes. A
 * query that scans one has to compute all of it first. */
bool txn_is_stale(Txn *txn, ObjectId relation);
double txn_estimate_rows(Txn *txn, ObjectId relation);
