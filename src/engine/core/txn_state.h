/* engine/core/txn_state.h: the inside of a transaction, for the files that read, write and commit.
 */
#pragma once

#include "engine/core/core.h"
#include "engine/core/overlay.h"
#include "engine/core/snapshot.h"

/* A transaction's DDL: a committed catalog, and what it has made of it. Zeroed for none. */
typedef struct Edit {
    const Catalog *base, *catalog;
} Edit;

Edit edit_retain(Edit edit);
void edit_release(Edit edit);

typedef struct TxnSavepoint {
    WriteList writes;
    Edit edit;
} TxnSavepoint;

struct Txn {
    Engine *engine;
    const Cancel *cancel;
    const int64_t *spill_limit; /* May be NULL. */
    TxnReporter reporter;
    Isolation isolation;
    Arena arena;

    const Catalog *catalog; /* What txn_catalog last gave, which is what statements planned with. */
    Edit edit;

    Snapshot *kept; /* From its first read on, above READ COMMITTED. */
    IdList reads;   /* Under SERIALIZABLE. */
    IdList whole;   /* See txn_require_history. */
    Overlay overlay;
    bool has_locks, has_marks;
    LIST(TxnSavepoint) savepoints;
    Warnings warnings;
};

const Object *txn_object(Txn *txn, ObjectId id); /* As the statement planned with it. */

/* The committed contents that a statement reads, of `ids` at least. The caller releases it. */
Snapshot *txn_snapshot(Txn *txn, const ObjectId *ids, size_t count);

void txn_set_edit(Txn *txn, Edit edit); /* Takes it. */

/* Both fail if its DDL conflicts with what has been committed since; the second also takes that in.
 */
MUST_USE bool txn_check_edit(const Txn *txn, Error *err);
MUST_USE bool txn_rebase(Txn *txn, Error *err);

/* Fails if `newest` alters or drops a table that it has written: as that is in `base` or, if that
 * is NULL, as it was when written. */
MUST_USE bool txn_check_tables(const Txn *txn, const Catalog *base, const Catalog *newest,
                               Error *err);

MUST_USE bool txn_acquire(Txn *txn, ObjectId id, LockMode mode, Error *err);
