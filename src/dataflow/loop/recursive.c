/* dataflow/loop/recursive.c: WITH RECURSIVE. The anchor and the step offer rows, each for a round.
 * Rounds are settled in ascending order, so by the time one is reached, whatever only a deleted row
 * supported has been withdrawn from it. UNION takes a row at the least round that offers it. */
#include "dataflow/lanes.h"
#include "dataflow/loop/agenda.h"
#include "dataflow/loop/brake.h"

enum { OFFERS_SLOT = BRAKE_SLOTS, OFFERS_PER_TURN = 8 * BATCH_ROWS };

typedef struct Recursive {
    Op op;
    Brake brake;
    Agenda offered; /* For UNION in `layout`, and for UNION ALL as they will be fed. */
    FeedReader output;
    int64_t settled; /* The latest round of this run, or -1. */
    bool sealed;

    /* For UNION: */
    Layout layout;
    Spine *offers;
    RunList *old_offers; /* As they were before this run, */
    Spine *new_offers;   /* and what it has added so far. */
    Agenda revisits;     /* The keys of rows that a round may have gained or lost. */
    Lanes lanes;
    Builder change;
} Recursive;

/* Finds how a round changes the first offers of one lane's rows. */
typedef struct Judge {
    Lane lane;
    int64_t round;
    Cursor before, added;
    /* In this turn: */
    LIST(Entry) taken;
    LIST(Entry) later; /* Those that are first, or were, in a later round. */
} Judge;

static bool recursive_open(Op *op, Error *err) {
    Recursive *self = (Recursive *)op;
    brake_open(&self->brake, op);
    self->output.layout = feed_layout(&op->flow->arena, op->node->types);
    self->settled = -1;
    if (!op->node->loop.distinct) return true;
    self->layout = history_layout(&op->flow->arena, op->node->types, op->node->loop.key);
    self->offers = op_spine(op, OFFERS_SLOT);
    self->change = op_builder(op);
    self->lanes = (Lanes){op, sizeof(Judge)};
    return true;
}

static Batch as_feed(Arena *arena, const Batch *rows) {
    Batch stamped = *rows;
    batch_add_columns(arena, &stamped, &(Batch){rows->len, 1, &rows->columns[rows->width - 1]});
    return batch_stamped(arena, &stamped, 0);
}

static void recursive_push(Op *op, int input, const Batch *batch) {
    Recursive *self = (Recursive *)op;
    bool distinct = op->node->loop.distinct;
    Batch rows = distinct ? *batch : as_feed(&op->scratch, batch);
    const Entry *entries =
        layout_encode(distinct ? &self->layout : &self->output.layout, &rows, &op->scratch);
    const Datum *rounds = batch->columns[batch->width - 1].values;
    /* Offers for a settled round come only in pairs that cancel, which they can do in the next. */
    for (size_t i = 0; i < batch->len; i++)
        agenda_add(&self->offered, op, MAX(rounds[i].i, self->settled + 1), &entries[i]);
}

static void add_taken(Recursive *self, const Entry *taken, size_t len) {
    Arena *arena = &self->op.scratch;
    Batch rows = layout_decode(&self->layout, taken, len, NULL, self->layout.types.len, arena);
    rows = as_feed(arena, &rows);
    builder_add_batch(&self->change, &self->output.layout, &rows);
    arena_reset(arena);
}

static void collect(Recursive *self, const Judge *judge) {
    for (size_t at = 0; at < judge->taken.len; at += BATCH_ROWS)
        add_taken(self, judge->taken.items + at, MIN(judge->taken.len - at, (size_t)BATCH_ROWS));
    for (size_t i = 0; i < judge->later.len; i++) {
        const Entry *offer = &judge->later.items[i];
        agenda_add(&self->revisits, &self->op, history_round(offer),
                   &(Entry){offer->ptr, offer->key_len, offer->key_len, 1});
    }
}

/* Weight 0 for none. */
static Entry next_offer(Cursor *offers) {
    Entry offer;
    return cursor_next(offers, &offer) ? offer : (Entry){0};
}

/* A row's first offer has its least round, and in that its least spelling. `old` is the first of
 * the old ones, which stands unless an added one comes before it or cancels it. */
static Entry first_offer_now(Judge *self, Bytes key, Entry old) {
    cursor_find(&self->added, key);
    for (Entry added; (added = next_offer(&self->added)).weight; old = next_offer(&self->before)) {
        int order = old.weight ? entry_compare(&old, &added) : 1;
        if (order) return order < 0 ? old : added;
        if (weight_add(old.weight, added.weight)) break;
    }
    return old;
}

static void take_offer(Judge *self, Entry offer, int64_t sign) {
    if (!offer.weight) return;
    offer.weight = sign;
    int64_t due = history_round(&offer);
    if (due == self->round) list_push(NULL, &self->taken, offer);
    if (due > self->round) list_push(NULL, &self->later, offer);
}

static void judge_some(Lane *lane) {
    Judge *self = (Judge *)lane;
    self->taken.len = self->later.len = 0;
    while (lane->ahead.ptr && self->taken.len + self->later.len < OFFERS_PER_TURN) {
        Entry touched = lane_take_key(lane);
        cursor_find(&self->before, entry_key(&touched));
        Entry was = next_offer(&self->before), is = first_offer_now(self, entry_key(&touched), was);
        if (was.weight && is.weight && !entry_compare(&was, &is)) continue;
        take_offer(self, was, -1);
        take_offer(self, is, 1);
    }
}

static void compare_first_offers(Recursive *self, int64_t round, const RunList *added) {
    Lanes *lanes = &self->lanes;
    for (size_t i = 0; i < lanes->count; i++) {
        Judge *judge = (Judge *)lanes->made.items[i];
        judge->round = round;
        cursor_open(&judge->before, self->old_offers, NULL, judge->lane.damage);
        cursor_open(&judge->added, added, NULL, judge->lane.damage);
    }
    while (lanes_have_more(lanes)) {
        lanes_run(lanes, judge_some);
        for (size_t i = 0; i < lanes->count; i++) collect(self, (Judge *)lanes->made.items[i]);
    }
}

/* The change to the rows that UNION takes in the round. */
static RunList *distinct_change(Recursive *self, int64_t round) {
    RunList *offered = agenda_take(&self->offered, round);
    RunList *revisits = agenda_take(&self->revisits, round);
    if (self->settled < 0) {
        self->old_offers = spine_snapshot(self->offers);
        self->new_offers = spine_new(SPINE_WEIGHTED, self->op.flow->host.state->storage->merger);
    }
    spine_push(self->new_offers, offered);
    spine_tidy(self->new_offers);
    RunList *added = spine_snapshot(self->new_offers);
    lanes_start(&self->lanes, revisits, offered);
    compare_first_offers(self, round, added);
    run_list_release(added);
    run_list_release(revisits);
    run_list_release(offered);
    return builder_finish(&self->change);
}

static int64_t next_round(const Recursive *self) {
    int64_t round = MIN(agenda_next(&self->offered), agenda_next(&self->revisits));
    return MIN(round, brake_next(&self->brake, self->settled));
}

static void release_offers(Recursive *self) {
    run_list_release(self->old_offers);
    spine_release(self->new_offers);
    self->old_offers = NULL;
    self->new_offers = NULL;
}

static bool end_run(Recursive *self, Error *err) {
    RunList *added = self->new_offers ? spine_snapshot(self->new_offers) : NULL;
    release_offers(self);
    op_keep(&self->op, self->offers, added);
    run_list_release(added);
    self->settled = -1;
    loop_end_run(self->op.loop);
    return brake_end(&self->brake, err);
}

/* Goes on to the next round that changes the working table, if there is one. */
static bool recursive_seal(Op *op, Error *err) {
    Recursive *self = (Recursive *)op;
    if (self->settled < 0 && agenda_next(&self->offered) == NO_ROUND) return true;
    brake_begin(&self->brake);
    for (int64_t round; (round = next_round(self)) != NO_ROUND;) {
        brake_admit(&self->brake, round,
                    op->node->loop.distinct ? distinct_change(self, round)
                                            : agenda_take(&self->offered, round));
        self->settled = round;
        if (!op->loop->feed) continue;
        feed_reader_start(&self->output, op, 0);
        self->sealed = true;
        return true;
    }
    return end_run(self, err);
}

static OpStatus recursive_pull(Op *op, Batch *out, Error *err) {
    Recursive *self = (Recursive *)op;
    if (!self->sealed) return OP_DRAINED;
    if (feed_reader_pull(&self->output, op, out) == OP_BATCH) return OP_BATCH;
    self->sealed = false;
    return OP_AGAIN;
}

static void close_judge(Lane *lane) {
    Judge *judge = (Judge *)lane;
    cursor_close(&judge->before);
    cursor_close(&judge->added);
    list_free(&judge->taken);
    list_free(&judge->later);
}

static void recursive_close(Op *op) {
    Recursive *self = (Recursive *)op;
    brake_close(&self->brake);
    agenda_release(&self->offered);
    agenda_release(&self->revisits);
    feed_reader_close(&self->output);
    release_offers(self);
    lanes_close(&self->lanes, close_judge);
    builder_release(&self->change);
}

const OpClass recursive_class = {sizeof(Recursive), recursive_open, recursive_push,
                                 recursive_seal,    recursive_pull, recursive_close};
