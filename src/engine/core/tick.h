/* engine/core/tick.h: one tick's input, and its form in the log. Running the same ticks from the
 * same checkpoint gives the same relations, which is all that recovery does.
 * Ownership: a Tick owns its run lists and its catalog, and borrows its chunks, rows and marks. */
#pragma once

#include "arrangements/run.h"
#include "arrangements/wal.h"
#include "catalog/catalog.h"
#include "engine/core/marks.h"

/* A table's entries in `runs`; or else a chunk of a source's rows or of dead letters. */
typedef struct Change {
    ObjectId relation;
    RunList *runs;
    Bytes chunk;
    const Batch *rows;  /* The chunk decoded, if that is at hand. */
    bool has_watermark; /* It raises the relation's to this. */
    int64_t watermark;
    const bool *logged; /* Which of the chunk's columns the log needs; NULL for all. */
} Change;

typedef struct Suspension {
    ObjectId view, version;
    Error reason;
} Suspension;

typedef struct Tick {
    int64_t stamp;            /* Milliseconds since 1970. */
    uint64_t catalog_version; /* What it puts in force; 0 for no change. */
    const Catalog *catalog;
    ObjectId last_id; /* The greatest handed out so far. */
    LIST(Change) changes;
    MarkList marks;

    /* Known only once it has run (interrupt.h), so these go in a second record: its amendment. */
    LIST(Suspension) suspensions;
    bool is_abandoned; /* It was never published, and recovery leaves it out. */
} Tick;

void tick_clear(Tick *tick); /* Empties it, and keeps its memory. */
void tick_release(Tick *tick);

/* Appends the record. A run that is already stored is only named, so it must be kept until a
 * checkpoint covers the tick. */
void tick_encode(const Tick *tick, Buf *record);

size_t change_log_bytes(const Change *change); /* What it adds to a record, at most. */

static inline bool tick_needs_amendment(const Tick *tick) {
    return tick->suspensions.len || tick->is_abandoned;
}
void tick_encode_amendment(const Tick *tick, Buf *record);
bool tick_is_amendment(Bytes record);
void tick_leave_out_abandoned(RecordList *records); /* And their amendments. */

/* Fills an empty tick, all but its `catalog`. */
MUST_USE bool tick_decode(Bytes record, Store *store, Tick *tick, Error *err);

/* Adds the stored runs that a record names to a heap list, and returns its catalog version. */
typedef LIST(uint64_t) RunIds;
uint64_t tick_peek(Bytes record, RunIds *stored);
