/* dataflow/topk.c: per group, the first rows in an order.
 * A group's state is a cut: the last of its first k rows, and how many lie up to it. A change moves
 * the cut by as many rows as enter or leave, so the work does not depend on k or the group's size.
 * OFFSET is a second cut, whose rows are subtracted. */
#include "dataflow/held.h"
#include "dataflow/lanes.h"
#include "dataflow/outbox.h"
#include "dataflow/time/expire.h"

enum { CUTS_SLOT, ROWS_SLOT };
enum { END, START, CUT_COUNT };

/* Input that is never retracted is cut down whenever this much has come. */
enum { PRUNE_ROWS = 1 << 16, GROUPS_PER_TURN = 2048 };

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
    Builder incoming;
    size_t incoming_rows;
    Lanes lanes;
    Outbox outbox;
} TopK;

typedef struct Mover {
    Lane lane;
    LIST(Entry) firsts; /* The first change of each group of this turn, */
    uint8_t **states;   /* and its cuts, if they may move. */
    Cursor changes, current;
    LIST(Entry) unit;
    Builder output, kept;
} Mover;

/* One cut of one group, being moved. */
typedef struct Move {
    const TopK *topk;
    Mover *mover;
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
    topk->incoming = op_builder(op);
    topk->lanes = (Lanes){op, sizeof(Mover)};
    return true;
}

/* Rows enter and leave in units: one entry, or with ties all that share an order. */
static Bytes unit_of(const Move *move, const Entry *entry) {
    return bytes_of(entry->ptr,
                    move->ties ? layout_order_len(&move->topk->layout, entry) : entry->len);
}

static void take(const Move *move, const Entry *entry, int64_t weight) {
    move->cut->inside += weight;
    builder_add(&move->mover->output, entry, weight * move->sign);
    if (move->topk->prunes && move->sign > 0) builder_add(&move->mover->kept, entry, weight);
}

/* Without ties, the copies of the last row that are beyond k are not in the result. */
static void emit_excess(const Move *move, int64_t inside, int64_t sign) {
    if (move->ties || inside <= move->count) return;
    Bytes last = held_bytes(&move->cut->last);
    Entry entry = {last.ptr, (uint32_t)move->key.len, (uint32_t)last.len};
    builder_add(&move->mover->output, &entry, (inside - move->count) * sign * move->sign);
}

/* The least bytes beyond the cut; a NULL `ptr` if there are none. */
static Bytes beyond_cut(const Move *move) {
    Arena *arena = &move->mover->lane.arena;
    Bytes last = held_bytes(&move->cut->last);
    return move->ties ? bytes_after_prefix(arena, last)
                      : bytes_of(arena_str(arena, last), last.len + 1);
}

static void move_forward(const Move *move, bool from_start) {
    Cursor *cursor = &move->mover->current;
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
    Mover *mover = move->mover;
    Entry entry;
    cursor_find_back(&mover->current, move->key, beyond_cut(move));
    for (bool more = cursor_next(&mover->current, &entry); more;) {
        Bytes unit = unit_of(move, &entry);
        int64_t rest = move->cut->inside;
        /* Stops reading a large tie as soon as it is known to stay. */
        for (mover->unit.len = 0;
             more && rest >= move->count && bytes_equal(unit_of(move, &entry), unit);
             more = cursor_next(&mover->current, &entry)) {
            list_push(NULL, &mover->unit, entry);
            rest -= entry.weight;
        }
        if (rest < move->count) {
            held_set(&move->cut->last, unit);
            return;
        }
        for (size_t i = 0; i < mover->unit.len; i++)
            take(move, &mover->unit.items[i], -mover->unit.items[i].weight);
    }
}

/* Applies the group's changes up to the cut; false if there are none. */
static bool take_changes(const Move *move) {
    Cursor *changes = &move->mover->changes;
    bool any = false;
    cursor_find(changes, move->key);
    for (Entry entry; cursor_next(changes, &entry); any = true) {
        if (bytes_compare(unit_of(move, &entry), held_bytes(&move->cut->last)) > 0) break;
        take(move, &entry, entry.weight);
    }
    return any;
}

static void move_cut(const Move *move) {
    int64_t was_inside = move->cut->inside;
    if (!move->count) return;
    if (!(was_inside && take_changes(move)) && was_inside >= move->count) return;
    emit_excess(move, was_inside, 1);
    if (move->cut->inside < move->count)
        move_forward(move, !was_inside);
    else
        move_back(move);
    emit_excess(move, move->cut->inside, -1);
}

static Move move_of(Mover *mover, size_t group, int cut) {
    const TopK *topk = (const TopK *)mover->lane.op;
    return (Move){topk,
                  mover,
                  (Cut *)mover->states[group] + cut,
                  entry_key(&mover->firsts.items[group]),
                  topk->counts[cut],
                  cut == END ? 1 : -1,
                  cut == END && topk->op.node->topk.with_ties};
}

static void take_groups(Lane *lane) {
    Mover *mover = (Mover *)lane;
    arena_reset(&lane->arena);
    for (mover->firsts.len = 0; lane->ahead.ptr && mover->firsts.len < GROUPS_PER_TURN;)
        list_push(NULL, &mover->firsts, lane_take_key(lane));
}

/* Leaves out the groups whose changes all lie beyond a full cut. */
static void find_cuts(TopK *topk, Mover *mover) {
    size_t len = 0;
    mover->states = arena_alloc(&mover->lane.arena, mover->firsts.len * sizeof(uint8_t *));
    key_table_find(topk->cuts, mover->firsts.items, mover->firsts.len, mover->states);
    for (size_t i = 0; i < mover->firsts.len; i++) {
        Move end = move_of(mover, i, END);
        if (end.cut->inside >= end.count &&
            bytes_compare(unit_of(&end, &mover->firsts.items[i]), held_bytes(&end.cut->last)) > 0)
            continue;
        key_table_change(topk->cuts, mover->states[i]);
        mover->firsts.items[len] = mover->firsts.items[i];
        mover->states[len++] = mover->states[i];
    }
    mover->firsts.len = len;
}

static void move_groups(Lane *lane) {
    Mover *mover = (Mover *)lane;
    for (size_t i = 0; i < mover->firsts.len; i++) {
        for (int cut = END; cut <= START; cut++) {
            Move move = move_of(mover, i, cut);
            move_cut(&move);
        }
    }
}

static Mover *mover_at(const TopK *topk, size_t number) {
    return (Mover *)topk->lanes.made.items[number];
}

/* The key table has one user, so the lanes take turns with it. Returns how many groups moved. */
static size_t move_some_cuts(TopK *topk) {
    size_t moved = 0;
    lanes_run(&topk->lanes, take_groups);
    for (size_t m = 0; m < topk->lanes.count; m++) find_cuts(topk, mover_at(topk, m));
    lanes_run(&topk->lanes, move_groups);
    for (size_t m = 0; m < topk->lanes.count; m++) {
        const Mover *mover = mover_at(topk, m);
        for (size_t i = 0; i < mover->firsts.len; i++, moved++) {
            const Cut *cuts = (const Cut *)mover->states[i];
            key_table_note_heap(topk->cuts, mover->states[i],
                                cuts[END].last.len + cuts[START].last.len);
        }
    }
    key_table_trim(topk->cuts);
    return moved;
}

static void settle(TopK *topk) {
    RunList *change = builder_finish(&topk->incoming), *kept = NULL;
    topk->incoming_rows = 0;
    if (!change) return;
    RunList *before = spine_snapshot(topk->rows);
    lanes_start(&topk->lanes, change, NULL);
    for (size_t m = 0; m < topk->lanes.count; m++) {
        Mover *mover = mover_at(topk, m);
        mover->output.spill = topk->incoming.spill;
        mover->output.quota = topk->incoming.quota;
        cursor_open(&mover->changes, change, NULL, mover->lane.damage);
        cursor_open(&mover->current, before, change, mover->lane.damage);
    }
    size_t moved = 0;
    while (lanes_have_more(&topk->lanes)) moved += move_some_cuts(topk);
    for (size_t m = 0; m < topk->lanes.count; m++)
        run_list_append(&kept, builder_finish(&mover_at(topk, m)->kept));
    spine_count_probes(topk->rows, moved);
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
    RunList *output = NULL;
    for (size_t m = 0; m < topk->lanes.made.len; m++)
        run_list_append(&output, builder_finish(&mover_at(topk, m)->output));
    outbox_start(&topk->outbox, op, output);
    return true;
}

static OpStatus topk_pull(Op *op, Batch *out, Error *err) {
    TopK *topk = (TopK *)op;
    return outbox_pull(&topk->outbox, op, &topk->layout, out);
}

static void close_mover(Lane *lane) {
    Mover *mover = (Mover *)lane;
    builder_release(&mover->output);
    builder_release(&mover->kept);
    cursor_close(&mover->changes);
    cursor_close(&mover->current);
    list_free(&mover->firsts);
    list_free(&mover->unit);
}

static void topk_close(Op *op) {
    TopK *topk = (TopK *)op;
    builder_release(&topk->incoming);
    lanes_close(&topk->lanes, close_mover);
    outbox_close(&topk->outbox);
}

const OpClass topk_class = {sizeof(TopK), topk_open, topk_push, topk_seal, topk_pull, topk_close};
