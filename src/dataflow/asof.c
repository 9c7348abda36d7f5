/* dataflow/asof.c: joins each left row to the nearest right row of its key.
 * Both sides are kept by key and time, in the direction that makes the match the last right row
 * before the left one. The changed left rows look up their new match. Each changed right time
 * starts a stretch that ends at the next right time, and only the left rows in it change theirs.
 * No pair is emitted only to be taken back, since it could lie below a floor of the result. */
#include "dataflow/join_sides.h"
#include "dataflow/ordered_side.h"
#include "dataflow/pairs.h"
#include "dataflow/time/shelf.h"

enum { SHELF_SLOT = RIGHT + 1 }; /* After the sides'. */

typedef struct Asof {
    Op op;
    OrderedSide sides[2];
    bool sealed;
    Cursor old_rights, new_rights, old_lefts, lost_lefts;
    /* A missing entry has no `ptr`. */
    Entry probe, match; /* The last changed left row that was looked up, and what it found. */
    Bytes match_end;    /* The right time at which that ceases to be the match. */
    Entry moved;        /* The next right change. */
    Entry lost, gained; /* The old and new match of the stretch that `old_lefts` is in. */
    Bytes stretch_end;
    bool in_stretch;
    bool loses_lefts;
    Shelf right_times; /* Each with its key. Once one is past, the rows before it are not needed. */
} Asof;

static bool asof_open(Op *op, Error *err) {
    const ThresholdPlan *plan = &op->node->threshold;
    for (int s = LEFT; s <= RIGHT; s++) {
        SortKey time = {s == LEFT ? plan->left : plan->right, .descending = !plan->greater};
        ordered_side_open(&((Asof *)op)->sides[s], op, s, time);
    }
    Expiry expiry = op_expiry(op, RIGHT);
    if (expiry.floor && expiry.spares_latest)
        shelf_open(&((Asof *)op)->right_times, op, SHELF_SLOT,
                   op_input(op, RIGHT)->types.items[plan->right], expiry.floor);
    return true;
}

static void asof_push(Op *op, int input, const Batch *batch) {
    OrderedSide *side = &((Asof *)op)->sides[input];
    builder_add_batch(&side->builder, &side->layout, batch);
}

static Entry next_entry(Cursor *cursor) {
    Entry entry;
    return cursor_next(cursor, &entry) ? entry : (Entry){0};
}

static bool asof_seal(Op *op, Error *err) {
    Asof *asof = (Asof *)op;
    OrderedSide *left = &asof->sides[LEFT], *right = &asof->sides[RIGHT];
    Error *damage = &op->flow->damage;
    ordered_side_seal(left, op);
    ordered_side_seal(right, op);
    spine_count_probes(left->spine, run_list_totals(right->change).keys);
    spine_count_probes(right->spine, run_list_totals(left->change).keys);
    cursor_open(&asof->old_rights, right->before, NULL, damage);
    cursor_open(&asof->new_rights, right->before, right->change, damage);
    cursor_open(&asof->old_lefts, left->before, NULL, damage);
    cursor_open(&asof->lost_lefts, left->change, NULL, damage);
    asof->loses_lefts = run_list_totals(left->change).negatives;
    asof->probe = (Entry){0};
    asof->moved = left->before ? next_entry(&right->changes) : (Entry){0};
    asof->sealed = true;
    return true;
}

static bool has_null_time(const Entry *entry) { return key_is_null(entry_value(entry).ptr); }

static bool can_match(const Asof *asof, const Entry *entry) {
    return !has_null_time(entry) &&
           join_key_can_match(&asof->op.node->threshold.join, entry_key(entry));
}

/* The bytes of its key and time; none for a missing entry. */
static Bytes key_and_time(const Entry *entry) {
    if (!entry->ptr) return (Bytes){0};
    return bytes_of(entry->ptr, (size_t)(key_skip(entry_value(entry).ptr) - entry->ptr));
}

/* Whether a left row is too early for the right rows at `time`, of which there may be none. */
static bool falls_short(const Asof *asof, const Entry *row, Bytes time) {
    if (!time.len) return true;
    int order = memcmp(row->ptr, time.ptr, MIN(row->len, time.len));
    return order < 0 || (!order && !asof->op.node->threshold.or_equal);
}

static Entry last_below(Cursor *rights, Bytes key, Bytes bound) {
    cursor_find_back(rights, key, bound);
    return next_entry(rights);
}

static Entry first_from(Cursor *rights, Bytes key, Bytes bound) {
    cursor_find_from(rights, key, bound);
    return next_entry(rights);
}

static const Entry *find_match(Asof *asof, const Entry *row, bool more_follow) {
    if (!can_match(asof, row)) return NULL;
    Bytes key = entry_key(row), bound = key_and_time(row);
    bool is_gone = row->weight < 0;
    if (is_gone || !asof->probe.ptr || !bytes_equal(key, entry_key(&asof->probe)) ||
        !falls_short(asof, row, asof->match_end)) {
        if (asof->op.node->threshold.or_equal) bound = bytes_after_prefix(&asof->op.scratch, bound);
        asof->match = last_below(is_gone ? &asof->old_rights : &asof->new_rights, key, bound);
        more_follow &= !is_gone;
        asof->probe = more_follow ? *row : (Entry){0};
        Entry next = more_follow ? first_from(&asof->new_rights, key, bound) : (Entry){0};
        asof->match_end = key_and_time(&next);
    }
    return asof->match.ptr ? &asof->match : NULL;
}

static void add_pair(const Asof *asof, RowPairs *pairs, const Entry *row, const Entry *match,
                     int64_t weight) {
    if (match || asof->op.node->threshold.join.kind == JOIN_LEFT)
        pairs_add(pairs, row, match, weight);
}

/* False once there are no more. */
static bool join_changed_rows(Asof *asof, RowPairs *pairs) {
    Entry rows[BATCH_ROWS];
    size_t len = cursor_take(&asof->sides[LEFT].changes, rows, BATCH_ROWS);
    for (size_t i = 0; i < len; i++) {
        bool more_follow = i + 1 < len && bytes_equal(entry_key(&rows[i]), entry_key(&rows[i + 1]));
        add_pair(asof, pairs, &rows[i], find_match(asof, &rows[i], more_follow), rows[i].weight);
    }
    return len;
}

/* Takes the right changes at the next time and, if they alter the match, goes to their stretch. */
static bool begin_stretch(Asof *asof) {
    Entry change = asof->moved;
    Bytes key = entry_key(&change), time = key_and_time(&change);
    do asof->moved = next_entry(&asof->sides[RIGHT].changes);
    while (asof->moved.ptr && bytes_equal(key_and_time(&asof->moved), time));
    if (!can_match(asof, &change)) return false;

    Bytes after = bytes_after_prefix(&asof->op.scratch, time);
    asof->lost = last_below(&asof->old_rights, key, after);
    asof->gained = last_below(&asof->new_rights, key, after);
    if (bytes_equal(entry_bytes(&asof->lost), entry_bytes(&asof->gained))) return false;
    Entry end = first_from(&asof->new_rights, key, after);
    if (asof->moved.ptr && bytes_equal(entry_key(&asof->moved), key) &&
        (!end.ptr || entry_compare(&asof->moved, &end) < 0))
        end = asof->moved;
    asof->stretch_end = key_and_time(&end);
    cursor_find_from(&asof->old_lefts, key, asof->op.node->threshold.or_equal ? time : after);
    return true;
}

/* How many copies of an old left row outlast the step. */
static int64_t copies_kept(Asof *asof, const Entry *row) {
    if (!asof->loses_lefts) return row->weight;
    Entry change = first_from(&asof->lost_lefts, entry_key(row), entry_bytes(row));
    return row->weight + (change.ptr && !entry_compare(&change, row) ? MIN(change.weight, 0) : 0);
}

static void rejoin_stretches(Asof *asof, RowPairs *pairs) {
    while (pairs->len + 2 <= BATCH_ROWS && (asof->in_stretch || asof->moved.ptr)) {
        if (!asof->in_stretch && !begin_stretch(asof)) continue;
        Entry row = next_entry(&asof->old_lefts);
        asof->in_stretch =
            row.ptr && !has_null_time(&row) && falls_short(asof, &row, asof->stretch_end);
        int64_t kept = asof->in_stretch ? copies_kept(asof, &row) : 0;
        if (!kept) continue;
        add_pair(asof, pairs, &row, asof->lost.ptr ? &asof->lost : NULL, -kept);
        add_pair(asof, pairs, &row, asof->gained.ptr ? &asof->gained : NULL, kept);
    }
}

static void shelve_right_times(Asof *asof) {
    Cursor *changes = &asof->sides[RIGHT].changes;
    cursor_scan(changes, (Bytes){0});
    for (Entry row; cursor_next(changes, &row);)
        if (!has_null_time(&row))
            shelf_add(&asof->right_times,
                      bytes_of(row.ptr + row.key_len, key_and_time(&row).len - row.key_len),
                      entry_key(&row), row.weight);
}

/* Of the rows at a time that is past, only the last can still be a match. The time before it has
 * been cut down in the same way, so this reads just what it drops. */
static void drop_superseded(Asof *asof, const Entry *due, Builder *dropped) {
    Bytes key = entry_value(due);
    Entry at = entry_new(&asof->op.scratch, key, entry_key(due), 1);
    last_below(&asof->old_rights, key, bytes_after_prefix(&asof->op.scratch, entry_bytes(&at)));
    for (Entry row; cursor_next(&asof->old_rights, &row);) {
        builder_add(dropped, &row, -row.weight);
        if (!bytes_equal(key_and_time(&row), entry_bytes(&at))) break;
    }
}

static void trim_rights(Asof *asof) {
    Op *op = &asof->op;
    Spine *spine = asof->sides[RIGHT].spine;
    RunList *rows = spine_snapshot(spine);
    Builder dropped = op_builder(op);
    cursor_open(&asof->old_rights, rows, NULL, &op->flow->damage);
    shelf_advance(&asof->right_times);
    for (Entry due; shelf_take(&asof->right_times, &due, 1); arena_reset(&op->scratch))
        drop_superseded(asof, &due, &dropped);
    op_keep_built(op, spine, &dropped);
    builder_release(&dropped);
    run_list_release(rows);
}

static OpStatus asof_pull(Op *op, Batch *out, Error *err) {
    Asof *asof = (Asof *)op;
    RowPairs pairs;
    if (!asof->sealed) return OP_DRAINED;
    pairs_clear(&pairs);
    bool has_more = join_changed_rows(asof, &pairs);
    if (!has_more) rejoin_stretches(asof, &pairs);
    if (has_more || pairs.len) {
        *out =
            pairs_decode(&pairs, op, &asof->sides[LEFT].layout, &asof->sides[RIGHT].layout, NULL);
        return OP_BATCH;
    }
    if (asof->right_times.floor) shelve_right_times(asof);
    for (int s = LEFT; s <= RIGHT; s++) ordered_side_end_step(&asof->sides[s], op);
    if (asof->right_times.floor) trim_rights(asof);
    asof->sealed = false;
    return OP_DRAINED;
}

static void asof_close(Op *op) {
    Asof *asof = (Asof *)op;
    for (int s = LEFT; s <= RIGHT; s++) ordered_side_close(&asof->sides[s]);
    cursor_close(&asof->old_rights);
    cursor_close(&asof->new_rights);
    cursor_close(&asof->old_lefts);
    cursor_close(&asof->lost_lefts);
    shelf_close(&asof->right_times);
}

const OpClass asof_class = {sizeof(Asof), asof_open, asof_push, asof_seal, asof_pull, asof_close};
