/* dataflow/window/track.h: a pointer that moves forward through one partition, a row at a time.
 * Ownership: a track borrows its runs. Entries last as long as those; decoded values last until
 *            the track next moves.
 * Errors:    damage, or a cancellation, fills `damage` and ends the partition early. */
#pragma once

#include "arrangements/cursor.h"
#include "base/thread.h"

/* One row: an entry of weight n is n of them. `entry.ptr` is NULL for no row. */
typedef struct Place {
    Entry entry;
    int64_t copy;
} Place;

int place_compare(const Place *a, const Place *b); /* No row comes after every row. */
void place_save(const Place *place, Buf *out);
Place place_load(Reader *in, Bytes partition); /* Borrows from the input. */

typedef struct Track {
    const Layout *layout;
    IntList columns; /* Those that track_values decodes. */
    const Cancel *cancel;
    bool counts_groups;

    Place row, previous;
    /* Rows and groups of peers passed. They count from wherever their sweep began. */
    int64_t index, group;

    /* Entries are read ahead, past the partition's end too, since the next is often wanted. */
    Cursor cursor;
    Bytes partition;
    Entry *entries;
    size_t len, at, read_ahead;
    Arena arena; /* Emptied with the entries, as the next two are. */
    Batch values;
    void *cache; /* For its user. */
} Track;

void track_open(Track *track, const RunList *older, const RunList *newer, Error *damage);
void track_close(Track *track);

/* To the row after `previous`, which must exist, or to the first if that is no row. */
void track_seek(Track *track, Bytes partition, Place previous);

static inline bool track_has_row(const Track *track) { return track->row.entry.ptr; }
void track_step(Track *track); /* It must have a row. */

/* Has `columns`, with the track's row at `at`. */
const Batch *track_values(Track *track);
const Datum *track_value(Track *track, size_t slot); /* Of `columns[slot]`; NULL for SQL's NULL. */
