/* dataflow/time/band.h: which of its key's rows a row of a banded join can pair with. */
#pragma once

#include "dataflow/op.h"

/* The values of the other side's time column from `first` to `last`. Neither falls as the row's own
 * time rises. */
typedef struct BandRange {
    int64_t first, last;
} BandRange;

/* The time column's value in an entry of either side. False if it is NULL. */
bool band_time(const Entry *entry, int64_t *time);

/* For a row with that value on side `side` of the join `op`. */
BandRange band_range(const Op *op, int side, int64_t time);

/* Sets `out` to the bytes before a key's entries from `time` on. */
void band_bound(Bytes key, int64_t time, Buf *out);
