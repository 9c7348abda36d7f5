/* sources/postgres_changes.h: gathers the stream's changes to a source's tables, for a delivery.
 * Threads: one user at a time. */
#pragma once

#include "sources/postgres_tables.h"
#include "sources/source.h"

typedef struct PostgresChanges PostgresChanges;

/* For one session. `tables` must outlive it. Beyond `memory` bytes, changes go to `spill`. */
PostgresChanges *postgres_changes_open(const PostgresTableList *tables, Store *spill,
                                       size_t memory);
void postgres_changes_close(PostgresChanges *changes);

/* Takes a relation, a change or a truncation, and ignores those of other tables. Adds to `count`
 * the changes that it keeps. */
MUST_USE bool postgres_changes_add(PostgresChanges *changes, const PgoutputMessage *message,
                                   uint64_t *count, Arena *scratch, Error *err);

void postgres_changes_finish(PostgresChanges *changes, Delivery *delivery);
