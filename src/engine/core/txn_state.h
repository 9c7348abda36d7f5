/* engine/core/txn_state.h: the inside of a transaction, for the files that read, write and commit.
 */
#pragma once

#include "engine/core/core.h"
#include "engine/core/overlay.h"
#include "engine/core/snapshot.h"

typedef struct TxnSavepoint {
    WriteList writes;
    const Catalog *edit;
} TxnSavepoint;

struct Txn {
    Engine *engine;
    const Cancel *cancel;
    Isolation isolation;
    Arena arena;

    const Catalog *catalog; /* What txn_catalog last gave, which is what statements planned with. */
    const Catalog *edit;    /* With its DDL, if it has run any. */
    const Catalog *base;    /* The committed one, which cannot change while it has the lock. */

    Snapshot *kept; /* From its first read on, above READ COMMITTED. */
    IdList reads;   /* Under SERIALIZABLE. */
    Overlay overlay;
    bool has_locks, has_marks;
    LIST(TxnSavepoint) savepoints;
};

const Object *txn_object(Txn *txn, ObjectId id); /* As the statement planned with it. */

bool txn_created(const Txn *txn, ObjectId id);

/* The committed contents that a statement reads, of `ids` at least. The caller releases it. */
Snapshot *txn_snapshot(Txn *txn, const ObjectId *ids, size_t count);

/* Fails if a table that it has written was altered or dropped in `newest`. */
MUST_USE bool txn_check_tables(const Txn *txn, const Catalog *newest, Error *err);

MUST_USE bool txn_acquire(Txn *txn, ObjectId id, LockMode mode, Error *err);
