#include "dataflow/join_sweep.h"

#include "dataflow/join_sides.h"

/* Rows for one batch. */
typedef struct Pairs {
    Entry entries[2][BATCH_ROWS];
    int64_t weights[BATCH_ROWS];
    size_t len;
} Pairs;

void sweeper_begin(Sweeper *self, const SweptSide *sides, Sweep sweep) {
    const SweptSide *side = &sides[sweep.side], *other = &sides[!sweep.side];
    Error *damage = self->lane.damage;
    cursor_open(&self->partners, other->before, sweep.new_partners ? other->change : NULL, damage);
    if (sweep.kind == SWEEP_FLIPS) {
        cursor_open(&self->old_rows, side->before, NULL, damage);
        cursor_open(&self->new_rows, side->before, side->change, damage);
    }
    self->sides = sides;
    self->sweep = sweep;
    self->paired = self->pair_end = 0;
    self->finding = false;
}

/* Takes the next changes that share a key, up to `max`. */
static void take_group(Sweeper *self, size_t max) {
    Lane *lane = &self->lane;
    self->group.len = self->paired = self->pair_end = 0;
    do {
        list_push(NULL, &self->group, lane->ahead);
        lane_advance(lane);
    } while (lane->ahead.ptr && self->group.len < max &&
             entries_share_key(&lane->ahead, self->group.items));
}

static bool has_rows(Cursor *cursor, Bytes key) {
    Entry entry;
    cursor_find(cursor, key);
    return cursor_next(cursor, &entry);
}

/* Goes to the first partner of the first change that has not been passed. */
static bool seek_band(Sweeper *self) {
    if (self->passed == self->ranges.len) return false;
    Bytes key = entry_key(self->group.items);
    band_bound(key, self->ranges.items[self->passed].first, &self->bound);
    cursor_find_from(&self->partners, key, buf_bytes(&self->bound));
    return true;
}

/* Takes the next changes that have the same key, and starts on their partners. */
static bool find_partners(Sweeper *self, int side) {
    const JoinPlan *plan = &self->lane.op->node->join;
    take_group(self, BATCH_ROWS);
    Bytes key = entry_key(self->group.items);
    if (!join_key_can_match(plan, key)) return false;
    if (!plan->band.is_set) return cursor_find(&self->partners, key), true;
    self->ranges.len = self->passed = 0;
    int64_t time;
    for (size_t i = 0; i < self->group.len && band_time(&self->group.items[i], &time); i++)
        list_push(NULL, &self->ranges, band_range(self->lane.op, side, time));
    return seek_band(self);
}

/* Both sides are in order of time, so the changes that a partner meets are a sliding window. */
static bool meet_in_band(Sweeper *self) {
    const BandRange *ranges = self->ranges.items;
    int64_t time;
    if (!band_time(&self->partner, &time)) return false;
    while (self->passed < self->ranges.len && ranges[self->passed].last < time) self->passed++;
    self->paired = self->passed;
    self->pair_end = MAX(self->pair_end, self->passed);
    while (self->pair_end < self->ranges.len && ranges[self->pair_end].first <= time)
        self->pair_end++;
    return self->paired < self->pair_end || seek_band(self);
}

static bool next_partner(Sweeper *self) {
    if (!cursor_next(&self->partners, &self->partner)) return false;
    if (self->lane.op->node->join.band.is_set) return meet_in_band(self);
    self->paired = 0;
    self->pair_end = self->group.len;
    return true;
}

static bool fill_pairs(Sweeper *self, int side, Pairs *pairs) {
    while (pairs->len < BATCH_ROWS) {
        if (self->paired < self->pair_end) {
            const Entry *change = &self->group.items[self->paired++];
            pairs->entries[side][pairs->len] = *change;
            pairs->entries[!side][pairs->len] = self->partner;
            pairs->weights[pairs->len] = change->weight;
            if (self->partner.weight != 1 &&
                !weight_multiply(change->weight, self->partner.weight, &pairs->weights[pairs->len],
                                 self->lane.damage))
                return false;
            pairs->len++;
        } else if (self->finding) {
            self->finding = next_partner(self);
        } else if (self->lane.ahead.ptr) {
            self->finding = find_partners(self, side);
        } else {
            break;
        }
    }
    return true;
}

static void fill_alone(Sweeper *self, int side, Pairs *pairs) {
    bool wants_partner = self->lane.op->node->join.kind == JOIN_SEMI;
    while (pairs->len < BATCH_ROWS && self->lane.ahead.ptr) {
        take_group(self, BATCH_ROWS - pairs->len);
        Bytes key = entry_key(self->group.items);
        if ((join_key_can_match(&self->lane.op->node->join, key) &&
             has_rows(&self->partners, key)) != wants_partner)
            continue;
        for (size_t i = 0; i < self->group.len; i++) {
            pairs->entries[side][pairs->len] = self->group.items[i];
            pairs->weights[pairs->len++] = self->group.items[i].weight;
        }
    }
}

static void fill_flips(Sweeper *self, int side, Pairs *pairs) {
    while (pairs->len < BATCH_ROWS && (self->finding || self->lane.ahead.ptr)) {
        if (self->finding) {
            Entry *partner = &pairs->entries[!side][pairs->len];
            self->finding = cursor_next(&self->partners, partner);
            if (self->finding) pairs->weights[pairs->len++] = self->flip * partner->weight;
            continue;
        }
        Entry change = lane_take_key(&self->lane);
        Bytes key = entry_key(&change);
        if (!join_key_can_match(&self->lane.op->node->join, key)) continue;
        self->flip = has_rows(&self->new_rows, key) - has_rows(&self->old_rows, key);
        if (self->lane.op->node->join.kind != JOIN_SEMI) self->flip = -self->flip;
        self->finding = self->flip;
        if (self->finding) cursor_find(&self->partners, key);
    }
}

static Batch side_columns(const Sweeper *self, int s, const Pairs *pairs, Arena *arena) {
    const SweptSide *side = &self->sides[s];
    const TypeList *types = &op_input(self->lane.op, s)->types;
    Sweep sweep = self->sweep;
    if (sweep.kind == SWEEP_PAIRS || (sweep.kind == SWEEP_ALONE) == (sweep.side == s))
        return layout_decode(side->layout, pairs->entries[s], pairs->len, side->columns, types->len,
                             arena);
    Batch nulls = {pairs->len, types->len, ARENA_ARRAY(arena, Vec, types->len)};
    for (size_t c = 0; c < types->len; c++)
        nulls.columns[c] = vec_repeat(arena, types->items[c], NULL, pairs->len);
    return nulls;
}

bool sweeper_next(Sweeper *self, Arena *arena, Batch *out) {
    Sweep sweep = self->sweep;
    Pairs pairs;
    pairs.len = 0;
    if (sweep.kind == SWEEP_ALONE) fill_alone(self, sweep.side, &pairs);
    if (sweep.kind == SWEEP_FLIPS) fill_flips(self, sweep.side, &pairs);
    if (sweep.kind == SWEEP_PAIRS && !fill_pairs(self, sweep.side, &pairs)) return false;
    if (!pairs.len) return false;
    JoinKind kind = self->lane.op->node->join.kind;
    *out = side_columns(self, LEFT, &pairs, arena);
    out->weights = arena_memdup(arena, pairs.weights, pairs.len * sizeof(int64_t));
    if (kind == JOIN_SEMI || kind == JOIN_ANTI) return true;
    Batch right = side_columns(self, RIGHT, &pairs, arena);
    batch_add_columns(arena, out, &right);
    return true;
}

void sweeper_close(Lane *lane) {
    Sweeper *self = (Sweeper *)lane;
    cursor_close(&self->partners);
    cursor_close(&self->old_rows);
    cursor_close(&self->new_rows);
    list_free(&self->group);
    list_free(&self->ranges);
    buf_free(&self->bound);
}
