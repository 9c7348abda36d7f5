/* sources/replica_log.h: an upstream table's changes, as runs that a tick applies (replica.c).
 * Sorting them by key, and spilling them, keeps a transaction of any size in bounded memory.
 *
 * An entry's key starts with its *epoch*, which each truncation makes greater. Then:
 *   with a key     the row's key; and the value is an encoded ReplicaEvent
 *   without one    nothing; the value is the row, and the weight adds or removes copies
 * One row of `replica_header_types` goes with the runs. Runs that have none are plain rows.
 * All of this is stored, in the log. */
#pragma once

#include "arrangements/builder.h"
#include "sources/source.h"

enum { REPLICA_NUMBER_BYTES = 8 }; /* Of an epoch, and of a sequence number. */
enum { REPLICA_EPOCH, REPLICA_TRUNCATES, REPLICA_HEADER_WIDTH };
extern const Type replica_header_types[REPLICA_HEADER_WIDTH];

/* A change of key is a DELETE and a MOVE with one sequence number. */
typedef enum ReplicaAction {
    REPLICA_INSERT = 1,
    REPLICA_UPDATE = 2,
    REPLICA_DELETE = 3,
    REPLICA_MOVE = 4,
} ReplicaAction;

typedef struct ReplicaEvent {
    uint64_t sequence;
    ReplicaAction action;
    Bytes from;      /* For a MOVE, the key that the row had. */
    Bytes unchanged; /* A byte for each column, set if it keeps its value; or empty. */
    Bytes value;     /* Of the row's entry. */
} ReplicaEvent;

ReplicaEvent replica_event_decode(const Entry *entry); /* Borrows from it. */

/* The epoch and a row's key, and then `sequence` unless it is 0. */
Bytes replica_prefix(uint64_t epoch, Bytes key, uint64_t sequence, Arena *arena);

/* A zeroed one is ready once it has `table` and `builder.spill`. Sequence numbers start again, so
 * all that an earlier log for the table delivered must have been applied. */
typedef struct ReplicaLog {
    const Object *table;
    Builder builder;
    uint64_t sequence, epoch;
    bool has_changes, truncates;
} ReplicaLog;

/* `old` is NULL for an insert and `new` for a delete. With a key, only `old`'s key matters. */
void replica_log_change(ReplicaLog *log, const Entry *old, const Entry *new, Bytes unchanged,
                        Arena *scratch);
void replica_log_truncate(ReplicaLog *log);

/* Moves any changes to the delivery. */
void replica_log_finish(ReplicaLog *log, Delivery *delivery);
