/* dataflow/time/band.h: which of its key's rows a row of a banded join can pair with. */
#pragma once

#include "dataflow/op.h"

/* The entries from `from` and below `below`. */
typedef struct BandRange {
    Buf from, below;
} BandRange;

/* For an entry of side `side` of the join `op`. False if it has no partners. */
bool band_range(const Op *op, int side, const Entry *entry, BandRange *range);
