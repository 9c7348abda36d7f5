#include "dataflow/time/band.h"

#include "dataflow/time/gaps.h"

/* A NULL `time` gives the place of the NULLs, which is after every time. */
static void put_bound(Buf *out, Bytes key, Type type, const Datum *time) {
    out->len = 0;
    buf_add(out, key);
    key_put(out, type, (SortKey){0}, time);
    buf_reserve(out, ENCODING_SLACK);
}

bool band_range(const Op *op, int side, const Entry *entry, BandRange *range) {
    const JoinBand *band = &op->node->join.band;
    Type own = op_input(op, side)->types.items[band->columns[side]];
    Type other = op_input(op, !side)->types.items[band->columns[!side]];
    int64_t after = side ? band->left_gap : band->right_gap;
    int64_t before = side ? band->right_gap : band->left_gap;
    const uint8_t *at = entry->ptr + entry->key_len;
    Datum value;
    bool is_null;
    key_read(&at, 1, (SortKey){0}, NULL, &(Vec){own, &value, &is_null});
    if (is_null) return false;
    int64_t time = time_of(own, value);
    int64_t last = before == NO_GAP ? INT64_MAX : time_shift(time, -before);
    Datum from = time_ceiling(other, after == NO_GAP ? INT64_MIN : time_shift(time, after));
    Datum below = time_ceiling(other, time_shift(last, 1));
    if (last == INT64_MIN) below.i++;
    put_bound(&range->from, entry_key(entry), other, &from);
    put_bound(&range->below, entry_key(entry), other, last == INT64_MAX ? NULL : &below);
    return true;
}
