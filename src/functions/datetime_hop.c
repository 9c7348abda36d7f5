/* functions/datetime_hop.c: hop_starts(time, slide, size), which HOP expands each row with.
 * It gives the starts of the windows that hold the time, in order. The binder checks the lengths.
 */
#include "functions/datetime.h"
#include "functions/tables.h"

typedef struct Hop {
    int64_t next, slide, left;
} Hop;

static bool hop_start(Call *call, const Datum *args, void *state) {
    Hop *hop = state;
    int64_t at = args[0].i, slide = args[1].interval.micros, size = args[2].interval.micros;
    if (!timestamp_is_finite(at)) return true;
    int64_t into = floor_mod(at, slide) - floor_mod(-EPOCH_UNIX_US, slide);
    if (into < 0) into += slide;
    if (into >= size) return true;
    int64_t earlier = (size - into - 1) / slide;
    Int128 first = (Int128)at - into - (Int128)earlier * slide;
    *hop = (Hop){(int64_t)first, slide, earlier + 1};
    return first >= TIMESTAMP_MIN || timestamp_range_error(call->err);
}

static size_t hop_fill(void *state, Datum *values, size_t max) {
    Hop *hop = state;
    int64_t len = MIN(hop->left, (int64_t)max);
    for (int64_t i = 0; i < len; i++) values[i] = (Datum){.i = hop->next + i * hop->slide};
    hop->left -= len;
    if (hop->left) hop->next += len * hop->slide;
    return (size_t)len;
}

static RowStatus hop_next(Call *call, void *state, Datum *values, bool *nulls) {
    return hop_fill(state, values, 1) ? ROW_READY : ROW_DONE;
}

static const Generator hop_starts = {sizeof(Hop), hop_start, hop_next, .fill = hop_fill};

#define HOP_STARTS(type)                                                                           \
    SIG("hop_starts", type, type, TYPE_INTERVAL, TYPE_INTERVAL), .kind = FUNC_SET,                 \
                                                                 .generator = &hop_starts

static const Func rows[] = {{HOP_STARTS(TYPE_TIMESTAMP)}, {HOP_STARTS(TYPE_TIMESTAMPTZ)}};

FUNC_TABLE(datetime_hop_funcs, rows);
