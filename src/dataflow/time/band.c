#include "dataflow/time/band.h"

#include "dataflow/time/gaps.h"
#include "values/datetime.h"
#include "values/encoding_int.h"

bool band_time(const Entry *entry, int64_t *time) {
    const uint8_t *at = entry_value(entry).ptr;
    if (key_is_null(at)) return false;
    int_read(at, true, time);
    return true;
}

BandRange band_range(const Op *op, int side, int64_t time) {
    const JoinBand *band = &op->node->join.band;
    Type own = op_input(op, side)->types.items[band->columns[side]];
    Type other = op_input(op, !side)->types.items[band->columns[!side]];
    int64_t after = side ? band->left_gap : band->right_gap;
    int64_t before = side ? band->right_gap : band->left_gap;
    time = time_of(own, (Datum){.i = time});
    /* Dates go on after the last timestamp, where times no longer tell them apart. */
    int64_t first = after == NO_GAP ? INT64_MIN : time_shift(MIN(time, TIMESTAMP_END), after);
    int64_t last = before == NO_GAP ? INT64_MAX : time_shift(time, -before);
    BandRange range = {time_ceiling(other, first).i, INT64_MAX};
    if (last < TIMESTAMP_END)
        range.last = time_ceiling(other, time_shift(last, 1)).i - (last != INT64_MIN);
    return range;
}

void band_bound(Bytes key, int64_t time, Buf *out) {
    out->len = 0;
    buf_add(out, key);
    uint8_t *end = int_write(buf_reserve(out, INT_FORM_MAX + ENCODING_SLACK), time);
    out->len = (size_t)(end - out->data);
}
