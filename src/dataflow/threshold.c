/* dataflow/threshold.c: semi and anti joins on equal keys and one inequality.
 * A key's left rows are kept in the inequality's order, so those that match come first, up to a
 * bound: the last of its right rows. The changed left rows are tested against the new bound, and of
 * the others only those between the old bound and the new one are read. */
#include "dataflow/join_sides.h"
#include "dataflow/ordered_side.h"

typedef struct Threshold {
    Op op;
    OrderedSide sides[2];
    bool sealed;
    Cursor old_bounds, new_bounds, old_rows;
    Bytes tested_key, tested_bound; /* Of the last changed left row. */
    Bytes moved_key;                /* The last whose bound was looked at for a move. */
    Bytes crossed_up_to;            /* The further of its two bounds. */
    int64_t crossing;               /* The sign of the rows that `old_rows` is at, or 0. */
} Threshold;

static bool threshold_open(Op *op, Error *err) {
    const ThresholdPlan *plan = &op->node->threshold;
    for (int s = LEFT; s <= RIGHT; s++) {
        /* A NULL is beyond every bound, and is a bound only for want of another. */
        SortKey order = {s == LEFT ? plan->left : plan->right, plan->greater, s == RIGHT};
        ordered_side_open(&((Threshold *)op)->sides[s], op, s, order);
    }
    return true;
}

static void threshold_push(Op *op, int input, const Batch *batch) {
    OrderedSide *side = &((Threshold *)op)->sides[input];
    builder_add_batch(&side->builder, &side->layout, batch);
}

static bool threshold_seal(Op *op, Error *err) {
    Threshold *threshold = (Threshold *)op;
    OrderedSide *left = &threshold->sides[LEFT], *right = &threshold->sides[RIGHT];
    Error *damage = &op->flow->damage;
    ordered_side_seal(left, op);
    ordered_side_seal(right, op);
    cursor_open(&threshold->old_bounds, right->before, NULL, damage);
    cursor_open(&threshold->new_bounds, right->before, right->change, damage);
    cursor_open(&threshold->old_rows, left->before, NULL, damage);
    threshold->tested_key = threshold->moved_key = (Bytes){0};
    threshold->sealed = true;
    return true;
}

/* The key and order bytes of the key's last right row. Empty if no left row can match. */
static Bytes find_bound(Threshold *threshold, Cursor *bounds, Bytes key) {
    Entry last;
    if (!join_key_can_match(&threshold->op.node->threshold.join, key)) return (Bytes){0};
    cursor_find_back(bounds, key, bytes_after_prefix(&threshold->op.scratch, key));
    if (!cursor_next(bounds, &last) || key_is_null(entry_value(&last).ptr)) return (Bytes){0};
    return bytes_of(last.ptr, layout_order_len(&threshold->sides[RIGHT].layout, &last));
}

static bool is_within(const Threshold *threshold, const Entry *row, Bytes bound) {
    if (!bound.len) return false;
    int order = memcmp(row->ptr, bound.ptr, MIN(row->len, bound.len));
    return order < 0 || (!order && threshold->op.node->threshold.or_equal);
}

static bool is_anti(const Threshold *threshold) {
    return threshold->op.node->threshold.join.kind == JOIN_ANTI;
}

/* False if the entry has the key that `last` already holds. */
static bool enters_key(Bytes *last, const Entry *entry) {
    if (last->ptr && bytes_equal(*last, entry_key(entry))) return false;
    *last = entry_key(entry);
    return true;
}

static bool next_changed_row(Threshold *threshold, Entry *row) {
    while (cursor_next(&threshold->sides[LEFT].changes, row)) {
        if (enters_key(&threshold->tested_key, row))
            threshold->tested_bound = find_bound(threshold, &threshold->new_bounds, entry_key(row));
        if (is_within(threshold, row, threshold->tested_bound) != is_anti(threshold)) return true;
    }
    return false;
}

/* If the key's bound has moved, goes to the first left row that is not within both. */
static void begin_crossing(Threshold *threshold, Bytes key) {
    Bytes old = find_bound(threshold, &threshold->old_bounds, key);
    Bytes new = find_bound(threshold, &threshold->new_bounds, key);
    int order = bytes_compare(new, old);
    if (!order) return;
    Bytes from = order > 0 ? old : new;
    if (from.len && threshold->op.node->threshold.or_equal)
        from = bytes_after_prefix(&threshold->op.scratch, from);
    cursor_find_from(&threshold->old_rows, key, from.len ? from : key);
    threshold->crossed_up_to = order > 0 ? new : old;
    threshold->crossing = (order > 0) == is_anti(threshold) ? -1 : 1;
}

static bool next_crossed_row(Threshold *threshold, Entry *row) {
    while (!threshold->crossing || !cursor_next(&threshold->old_rows, row) ||
           !is_within(threshold, row, threshold->crossed_up_to)) {
        Entry change;
        threshold->crossing = 0;
        if (!threshold->sides[LEFT].before ||
            !cursor_next(&threshold->sides[RIGHT].changes, &change))
            return false;
        if (enters_key(&threshold->moved_key, &change))
            begin_crossing(threshold, entry_key(&change));
    }
    row->weight *= threshold->crossing;
    return true;
}

static OpStatus threshold_pull(Op *op, Batch *out, Error *err) {
    Threshold *threshold = (Threshold *)op;
    Entry rows[BATCH_ROWS];
    size_t len = 0;
    if (!threshold->sealed) return OP_DRAINED;
    while (len < BATCH_ROWS && next_changed_row(threshold, &rows[len])) len++;
    while (len < BATCH_ROWS && next_crossed_row(threshold, &rows[len])) len++;
    if (len) {
        const Layout *layout = &threshold->sides[LEFT].layout;
        *out = layout_decode(layout, rows, len, NULL, layout->types.len, &op->scratch);
        return OP_BATCH;
    }
    for (int s = LEFT; s <= RIGHT; s++) ordered_side_end_step(&threshold->sides[s], op);
    threshold->sealed = false;
    return OP_DRAINED;
}

static void threshold_close(Op *op) {
    Threshold *threshold = (Threshold *)op;
    for (int s = LEFT; s <= RIGHT; s++) ordered_side_close(&threshold->sides[s]);
    cursor_close(&threshold->old_bounds);
    cursor_close(&threshold->new_bounds);
    cursor_close(&threshold->old_rows);
}

const OpClass threshold_class = {sizeof(Threshold), threshold_open, threshold_push,
                                 threshold_seal,    threshold_pull, threshold_close};
