/* dataflow/topk.c: per group, the first rows in an order.
 * A group's state is a cut: the last of its first k rows, and how many lie up to it. A change moves
 * the cut by as many rows as enter or leave, so the work does not depend on k or the group's size.
 * OFFSET is a second cut, whose rows are subtracted. */
#include "dataflow/held.h"
#include "dataflow/op.h"

enum { CUTS_SLOT, ROWS_SLOT };
enum { END, START, CUT_COUNT };

/* Input that is never retracted is cut down whenever this much has come. */
enum { PRUNE_ROWS = 1 << 16, GROUPS_AT_ONCE = 128 };

typedef struct Cut {
    Held last;      /* An entry's bytes; with ties, up to the end of its order. */
    int64_t inside; /* The weight up to and including `last`, which may exceed k. */
} Cut;

typedef struct TopK {
    Op op;
    Layout layout;
    int64_t counts[CUT_COUNT];
    bool prunes; /* Keeps only the rows inside the cut. */
    KeyTable *cuts;
    Spine *rows;
    Builder incoming, kept;
    size_t incoming_rows, probes;
    Cursor changes, current;
    LIST(Entry) unit;
    Outbox outbox;
} TopK;

/* One cut of one group, being moved. */
typedef struct Move {
    TopK *topk;
    Cut *cut;
    Bytes key;
    int64_t count, sign;
    bool ties;
} Move;

static bool save_cuts(void *context, const uint8_t *state, Buf *out) {
    const Cut *cuts = (const Cut *)state;
    for (int c = 0; c < CUT_COUNT; c++) {
        buf_put_int(out, cuts[c].inside);
        buf_put_bytes(out, held_bytes(&cuts[c].last));
    }
    return cuts[END].inside;
}

static void load_cuts(void *context, uint8_t *state, Reader *in) {
    Cut *cuts = (Cut *)state;
    for (int c = 0; c < CUT_COUNT; c++) {
        cuts[c].inside = reader_int(in);
        held_set(&cuts[c].last, reader_bytes(in));
    }
}

static void release_cuts(void *context, uint8_t *state) {
    for (int c = 0; c < CUT_COUNT; c++) held_clear(&((Cut *)state)[c].last);
}

static bool topk_open(Op *op, Error *err) {
    TopK *topk = (TopK *)op;
    const TopKPlan *plan = &op->node->topk;
    int64_t limit = INT64_MAX, offset = 0;
    if (!op_row_count(op, plan->offset, "OFFSET", &offset, err) ||
        !op_row_count(op, plan->limit, "LIMIT", &limit, err))
        return false;
    topk->counts[START] = limit ? offset : 0;
    topk->counts[END] = limit > INT64_MAX - offset ? INT64_MAX : topk->counts[START] + limit;
    topk->layout = (Layout){op->node->types, plan->group, plan->order};
    topk->prunes = op_input(op, 0)->append_only || !op->repeats;
    topk->cuts = op_key_table(
        op, CUTS_SLOT,
        (KeyStateClass){CUT_COUNT * sizeof(Cut), NULL, save_cuts, load_cuts, release_cuts});
    topk->rows = op_spine(op, ROWS_SLOT);
    op_expire(op, 0, plan->group, topk->rows, NULL);
    op_expire(op, 0, plan->group, NULL, topk->cuts);
    topk->incoming = topk->outbox.builder = op_builder(op);
    return true;
}

/* Rows enter and leave in units: one entry, or with ties all that share an order. */
static Bytes unit_of(const Move *move, const Entry *entry) {
    return bytes_of(entry->ptr,
                    move->ties ? layout_order_len(&move->topk->layout, entry) : entry->len);
}

static void take(const Move *move, const Entry *entry, int64_t weight) {
    TopK *topk = move->topk;
    move->cut->inside += weight;
    builder_add(&topk->outbox.builder, entry, weight * move->sign);
    if (topk->prunes && move->sign > 0) builder_add(&topk->kept, entry, weight);
}

/* Without ties, the copies of the last row that are beyond k are not in the result. */
static void emit_excess(const Move *move, int64_t inside, int64_t sign) {
    if (move->ties || inside <= move->count) return;
    Bytes last = held_bytes(&move->cut->last);
    Entry entry = {last.ptr, (uint32_t)move->key.len, (uint32_t)last.len};
    builder_add(&move->topk->outbox.builder, &entry, (inside - move->count) * sign * move->sign);
}

/* The least bytes beyond the cut; a NULL `ptr` if there are none. */
static Bytes beyond_cut(const Move *move) {
    Arena *arena = &move->topk->op.scratch;
    Bytes last = held_bytes(&move->cut->last);
    return move->ties ? bytes_after_prefix(arena, last)
                      : bytes_of(arena_str(arena, last), last.len + 1);
}

static void move_forward(const Move *move, bool from_start) {
    Cursor *cursor = &move->topk->current;
    Bytes from = from_start ? move->key : beyond_cut(move), last = {0};
    if (!from.ptr) return;
    cursor_find_from(cursor, move->key, from);
    for (Entry entry; cursor_next(cursor, &entry);) {
        Bytes unit = unit_of(move, &entry);
        if (move->cut->inside >= move->count && !bytes_equal(unit, last)) break;
        take(move, &entry, entry.weight);
        last = unit;
    }
    if (last.ptr) held_set(&move->cut->last, last);
}

static void move_back(const Move *move) {
    TopK *topk = move->topk;
    Entry entry;
    cursor_find_back(&topk->current, move->key, beyond_cut(move));
    for (bool more = cursor_next(&topk->current, &entry); more;) {
        Bytes unit = unit_of(move, &entry);
        int64_t rest = move->cut->inside;
        /* Stops reading a large tie as soon as it is known to stay. */
        for (topk->unit.len = 0;
             more && rest >= move->count && bytes_equal(unit_of(move, &entry), unit);
             more = cursor_next(&topk->current, &entry)) {
            list_push(NULL, &topk->unit, entry);
            rest -= entry.weight;
        }
        if (rest < move->count) {
            held_set(&move->cut->last, unit);
            return;
        }
        for (size_t i = 0; i < topk->unit.len; i++)
            take(move, &topk->unit.items[i], -topk->unit.items[i].weight);
    }
}

/* Applies the group's changes up to the cut; false if there are none. */
static bool take_changes(const Move *move, Cursor *changes) {
    bool any = false;
    cursor_find(changes, move->key);
    for (Entry entry; cursor_next(changes, &entry); any = true) {
        if (bytes_compare(unit_of(move, &entry), held_bytes(&move->cut->last)) > 0) break;
        take(move, &entry, entry.weight);
    }
    return any;
}

static void move_cut(const Move *move, Cursor *changes) {
    int64_t was_inside = move->cut->inside;
    if (!move->count) return;
    if (!(was_inside && take_changes(move, changes)) && was_inside >= move->count) return;
    emit_excess(move, was_inside, 1);
    if (move->cut->inside < move->count)
        move_forward(move, !was_inside);
    else
        move_back(move);
    emit_excess(move, move->cut->inside, -1);
}

/* The first change of each of the next groups. */
static size_t take_groups(Cursor *groups, Entry *ahead, Entry *firsts) {
    size_t len = 0;
    while (ahead->ptr && len < GROUPS_AT_ONCE) {
        firsts[len] = *ahead;
        do
            if (!cursor_next(groups, ahead)) *ahead = (Entry){0};
        while (ahead->ptr && entries_share_key(ahead, &firsts[len]));
        len++;
    }
    return len;
}

static void move_group(TopK *topk, const Entry *first, Cut *cuts) {
    Bytes key = entry_key(first);
    Move end = {topk, &cuts[END], key, topk->counts[END], 1, topk->op.node->topk.with_ties};
    if (cuts[END].inside >= end.count &&
        bytes_compare(unit_of(&end, first), held_bytes(&cuts[END].last)) > 0)
        return;
    topk->probes++;
    key_table_change(topk->cuts, (uint8_t *)cuts);
    move_cut(&end, &topk->changes);
    move_cut(&(Move){topk, &cuts[START], key, topk->counts[START], -1, false}, &topk->changes);
    key_table_note_heap(topk->cuts, (uint8_t *)cuts, cuts[END].last.len + cuts[START].last.len);
}

static void move_cuts(TopK *topk, RunList *change) {
    Cursor groups = {0};
    Entry ahead, firsts[GROUPS_AT_ONCE];
    uint8_t *states[GROUPS_AT_ONCE];
    cursor_open(&groups, change, NULL, &topk->op.flow->damage);
    cursor_scan(&groups, (Bytes){0});
    if (!cursor_next(&groups, &ahead)) ahead = (Entry){0};
    for (size_t len; (len = take_groups(&groups, &ahead, firsts));) {
        key_table_find(topk->cuts, firsts, len, states);
        for (size_t i = 0; i < len; i++) move_group(topk, &firsts[i], (Cut *)states[i]);
        arena_reset(&topk->op.scratch);
        key_table_trim(topk->cuts);
    }
    cursor_close(&groups);
}

static void settle(TopK *topk) {
    RunList *change = builder_finish(&topk->incoming);
    topk->incoming_rows = 0;
    if (!change) return;
    RunList *before = spine_snapshot(topk->rows);
    cursor_open(&topk->changes, change, NULL, &topk->op.flow->damage);
    cursor_open(&topk->current, before, change, &topk->op.flow->damage);
    topk->probes = 0;
    move_cuts(topk, change);
    spine_count_probes(topk->rows, topk->probes);
    RunList *kept = builder_finish(&topk->kept);
    spine_push(topk->rows, topk->prunes ? kept : change);
    spine_tidy(topk->rows);
    run_list_release(kept);
    run_list_release(before);
    run_list_release(change);
}

static void topk_push(Op *op, int input, const Batch *batch) {
    TopK *topk = (TopK *)op;
    builder_add_batch(&topk->incoming, &topk->layout, batch);
    topk->incoming_rows += batch->len;
    if (topk->prunes && topk->incoming_rows >= PRUNE_ROWS) settle(topk);
}

static bool topk_seal(Op *op, Error *err) {
    TopK *topk = (TopK *)op;
    settle(topk);
    outbox_seal(&topk->outbox, op);
    return true;
}

static OpStatus topk_pull(Op *op, Batch *out, Error *err) {
    TopK *topk = (TopK *)op;
    return outbox_pull(&topk->outbox, op, &topk->layout, out);
}

static void topk_close(Op *op) {
    TopK *topk = (TopK *)op;
    builder_release(&topk->incoming);
    builder_release(&topk->kept);
    cursor_close(&topk->changes);
    cursor_close(&topk->current);
    list_free(&topk->unit);
    outbox_close(&topk->outbox);
}

const OpClass topk_class = {sizeof(TopK), topk_open, topk_push, topk_seal, topk_pull, topk_close};
