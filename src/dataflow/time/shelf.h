/* dataflow/time/shelf.h: entries that wait for a floor to pass their time, and then come out once.
 * An entry's key is its time, in ascending order. None may be added that is already past.
 * Ownership: a zeroed one can be closed. Entries last until shelf_take returns none. */
#pragma once

#include "dataflow/time/expire.h"

typedef struct Shelf {
    Op *op;
    const Floor *floor; /* NULL until it is opened. */
    Type type;
    Spine *spine;
    KeyTable *passed; /* What is below this has come out. */
    Builder incoming;
    RunList *held; /* While entries come out. */
    Cursor cursor;
    Buf from, below, bytes;
} Shelf;

/* It takes `slot` and the next. */
void shelf_open(Shelf *shelf, Op *op, uint32_t slot, Type type, const Floor *floor);
void shelf_close(Shelf *shelf);

void shelf_add(Shelf *shelf, Bytes time, Bytes value, int64_t weight); /* Or add to `incoming`. */

/* Once in every step, after the last addition. Then take all that is due, in order. */
void shelf_advance(Shelf *shelf);
size_t shelf_take(Shelf *shelf, Entry *entries, size_t max);
