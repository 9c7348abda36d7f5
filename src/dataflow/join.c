/* dataflow/join.c: every kind of equi-join, over two arrangements.
 * With S the side that changed less and B the other, the change of the inner join is
 *     change(S) x new(B) + change(B) x old(S).
 * An outer, semi or anti join also emits the changed rows that have no partner (or have one), and
 * the unchanged rows of each key whose other side became, or ceased to be, empty. Each of those
 * terms is a sweep over one side's change in key order, so the probes walk forward. */
#include "dataflow/join_sides.h"
#include "dataflow/time/band.h"

enum { LEFT, RIGHT, MAX_SWEEPS = 6 };

typedef struct Side {
    const ScanPlan *shared; /* Set if it is a relation's own arrangement. */
    Layout own_layout;
    Spine *spine;
    bool is_kept;
    Builder builder;
    /* For the step: */
    const Layout *layout;
    RunList *before, *change;
} Side;

typedef enum SweepKind {
    SWEEP_PAIRS, /* The changed rows with each of their partners. */
    SWEEP_ALONE, /* The changed rows by themselves, if they qualify. */
    SWEEP_FLIPS, /* The partners by themselves, where the change altered whether they qualify. */
} SweepKind;

typedef struct Sweep {
    SweepKind kind;
    int side;          /* Whose change drives it. */
    bool new_partners; /* It sees the other side after the step, not before. */
} Sweep;

/* Rows for one batch. */
typedef struct Pairs {
    Entry entries[2][BATCH_ROWS];
    int64_t weights[BATCH_ROWS];
    size_t len;
} Pairs;

typedef struct Join {
    Op op;
    Side sides[2];
    Sweep sweeps[MAX_SWEEPS];
    size_t sweep_count, next_sweep;
    bool sealed, sweeping;
    Cursor changes, partners, old_rows, new_rows;
    Entry ahead; /* The next change. */
    bool has_ahead;
    LIST(Entry) group; /* Changes with one key, a batch at most. */
    Entry partner;     /* Is being paired with `group`, from `paired` up to `pair_end`. */
    size_t paired, pair_end;
    bool finding;           /* `partners` has more for the group. */
    int64_t flip;           /* The sign for a SWEEP_FLIPS. */
    LIST(BandRange) ranges; /* Beside `group`, with a band. */
    size_t passed;          /* How many of those the partners have left behind. */
    Buf bound;
} Join;

Layout op_join_layout(Op *op, int input, const JoinPlan *join) {
    Layout layout = {.types = op_input(op, input)->types};
    for (size_t k = 0; k < join->keys.len; k++) {
        JoinKey key = join->keys.items[k];
        list_push(&op->flow->arena, &layout.key,
                  (SortKey){.column = input == LEFT ? key.left : key.right, .exact = key.exact});
    }
    return layout;
}

/* A banded side is in order of time within each key. */
static void arrange_side(Op *op, int s, Side *side) {
    const JoinPlan *plan = &op->node->join;
    Layout *layout = &side->own_layout;
    *layout = op_join_layout(op, s, plan);
    side->spine = op_spine(op, (uint32_t)s);
    side->is_kept = join_keeps_side(op->flow->plan, op->id, s);
    side->builder = op_builder(op);
    SortKeyList start = op_join_layout(op, s, plan).key;
    if (plan->band.is_set) {
        list_push(&op->flow->arena, &layout->order, (SortKey){plan->band.columns[s]});
        list_push(&op->flow->arena, &start, layout->order.items[0]);
    }
    op_expire(op, s, start, side->spine, NULL);
}

static bool join_open(Op *op, Error *err) {
    Join *join = (Join *)op;
    for (int s = LEFT; s <= RIGHT; s++) {
        Side *side = &join->sides[s];
        const PlanNode *input = op_input(op, s);
        if (input->kind == PLAN_SCAN && input->scan.arranged)
            side->shared = &input->scan;
        else
            arrange_side(op, s, side);
    }
    return true;
}

static void join_push(Op *op, int input, const Batch *batch) {
    Side *side = &((Join *)op)->sides[input];
    builder_add_batch(&side->builder, &side->own_layout, batch);
}

static void seal_side(const Op *op, Side *side) {
    if (side->shared) {
        FlowInput input = op->flow->host.input(op->flow->host.context, side->shared->relation);
        side->layout = input.layout;
        side->spine = input.spine;
        bool has_seen_change = op->flow->is_resealing;
        side->before = run_list_concat(input.before, has_seen_change ? input.change : NULL);
        side->change = has_seen_change ? NULL : run_list_retain(input.change);
    } else {
        side->layout = &side->own_layout;
        side->before = spine_snapshot(side->spine);
        side->change = builder_finish(&side->builder);
    }
}

static void add_sweep(Join *join, SweepKind kind, int side, bool new_partners) {
    const Side *other = &join->sides[!side];
    bool has_partners = other->before || (new_partners && other->change);
    bool needs_partners = kind != SWEEP_ALONE || join->op.node->join.kind == JOIN_SEMI;
    if (join->sides[side].change && (has_partners || !needs_partners))
        join->sweeps[join->sweep_count++] = (Sweep){kind, side, new_partners};
}

static bool join_seal(Op *op, Error *err) {
    Join *join = (Join *)op;
    JoinKind kind = op->node->join.kind;
    seal_side(op, &join->sides[LEFT]);
    seal_side(op, &join->sides[RIGHT]);
    int small = run_list_totals(join->sides[RIGHT].change).entries <
                run_list_totals(join->sides[LEFT].change).entries;
    for (int s = LEFT; s <= RIGHT; s++)
        if (join->sides[s].spine)
            spine_count_probes(join->sides[s].spine, run_list_totals(join->sides[!s].change).keys);
    join->sealed = true;
    join->sweep_count = join->next_sweep = 0;
    if (kind == JOIN_SEMI) {
        add_sweep(join, SWEEP_ALONE, LEFT, small == LEFT);
        add_sweep(join, SWEEP_FLIPS, RIGHT, small == RIGHT);
        return true;
    }
    if (kind != JOIN_ANTI) {
        add_sweep(join, SWEEP_PAIRS, small, true);
        add_sweep(join, SWEEP_PAIRS, !small, false);
    }
    for (int s = LEFT; s <= RIGHT; s++) {
        if (kind == JOIN_INNER || (kind != JOIN_FULL && (kind == JOIN_RIGHT) != (s == RIGHT)))
            continue;
        add_sweep(join, SWEEP_ALONE, s, true);
        add_sweep(join, SWEEP_FLIPS, !s, false);
    }
    return true;
}

static void begin_sweep(Join *join, Sweep sweep) {
    const Side *side = &join->sides[sweep.side], *other = &join->sides[!sweep.side];
    Error *damage = &join->op.flow->damage;
    cursor_open(&join->changes, side->change, NULL, damage);
    cursor_open(&join->partners, other->before, sweep.new_partners ? other->change : NULL, damage);
    if (sweep.kind == SWEEP_FLIPS) {
        cursor_open(&join->old_rows, side->before, NULL, damage);
        cursor_open(&join->new_rows, side->before, side->change, damage);
    }
    cursor_scan(&join->changes, (Bytes){0});
    join->has_ahead = cursor_next(&join->changes, &join->ahead);
    join->group.len = join->paired = join->pair_end = 0;
    join->finding = false;
    join->sweeping = true;
}

/* Takes the next changes that share a key, up to `max`; the rest are skipped if `skip_rest`. */
static void take_group(Join *join, size_t max, bool skip_rest) {
    Entry first = join->ahead;
    join->group.len = 0;
    do {
        if (join->group.len < max) list_push(NULL, &join->group, join->ahead);
        join->has_ahead = cursor_next(&join->changes, &join->ahead);
    } while (join->has_ahead && (skip_rest || join->group.len < max) &&
             entries_share_key(&join->ahead, &first));
    join->paired = join->pair_end = 0;
}

bool join_key_can_match(const JoinPlan *join, Bytes key) {
    const uint8_t *at = key.ptr;
    for (size_t k = 0; k < join->keys.len; k++) {
        if (k) at = key_skip(at);
        if (key_is_null(at) && !join->keys.items[k].nulls_match) return false;
    }
    return true;
}

static bool has_rows(Cursor *cursor, Bytes key) {
    Entry entry;
    cursor_find(cursor, key);
    return cursor_next(cursor, &entry);
}

/* Goes to the first partner of the first change that has not been passed. */
static bool seek_band(Join *join) {
    if (join->passed == join->ranges.len) return false;
    Bytes key = entry_key(join->group.items);
    band_bound(key, join->ranges.items[join->passed].first, &join->bound);
    cursor_find_from(&join->partners, key, buf_bytes(&join->bound));
    return true;
}

/* Takes the next changes that have the same key, and starts on their partners. */
static bool find_partners(Join *join, int side) {
    const JoinPlan *plan = &join->op.node->join;
    take_group(join, BATCH_ROWS, false);
    Bytes key = entry_key(join->group.items);
    if (!join_key_can_match(plan, key)) return false;
    if (!plan->band.is_set) return cursor_find(&join->partners, key), true;
    join->ranges.len = join->passed = 0;
    int64_t time;
    for (size_t i = 0; i < join->group.len && band_time(&join->group.items[i], &time); i++)
        list_push(NULL, &join->ranges, band_range(&join->op, side, time));
    return seek_band(join);
}

/* Both sides are in order of time, so the changes that a partner meets are a sliding window. */
static bool meet_in_band(Join *join) {
    const BandRange *ranges = join->ranges.items;
    int64_t time;
    if (!band_time(&join->partner, &time)) return false;
    while (join->passed < join->ranges.len && ranges[join->passed].last < time) join->passed++;
    join->paired = join->passed;
    join->pair_end = MAX(join->pair_end, join->passed);
    while (join->pair_end < join->ranges.len && ranges[join->pair_end].first <= time)
        join->pair_end++;
    return join->paired < join->pair_end || seek_band(join);
}

static bool next_partner(Join *join) {
    if (!cursor_next(&join->partners, &join->partner)) return false;
    if (join->op.node->join.band.is_set) return meet_in_band(join);
    join->paired = 0;
    join->pair_end = join->group.len;
    return true;
}

static bool fill_pairs(Join *join, int side, Pairs *pairs, Error *err) {
    while (pairs->len < BATCH_ROWS) {
        if (join->paired < join->pair_end) {
            const Entry *change = &join->group.items[join->paired++];
            pairs->entries[side][pairs->len] = *change;
            pairs->entries[!side][pairs->len] = join->partner;
            pairs->weights[pairs->len] = change->weight;
            if (join->partner.weight != 1 && !weight_multiply(change->weight, join->partner.weight,
                                                              &pairs->weights[pairs->len], err))
                return false;
            pairs->len++;
        } else if (join->finding) {
            join->finding = next_partner(join);
        } else if (join->has_ahead) {
            join->finding = find_partners(join, side);
        } else {
            break;
        }
    }
    return true;
}

static void fill_alone(Join *join, int side, Pairs *pairs) {
    bool wants_partner = join->op.node->join.kind == JOIN_SEMI;
    while (pairs->len < BATCH_ROWS && join->has_ahead) {
        take_group(join, BATCH_ROWS - pairs->len, false);
        Bytes key = entry_key(join->group.items);
        if ((join_key_can_match(&join->op.node->join, key) && has_rows(&join->partners, key)) !=
            wants_partner)
            continue;
        for (size_t i = 0; i < join->group.len; i++) {
            pairs->entries[side][pairs->len] = join->group.items[i];
            pairs->weights[pairs->len++] = join->group.items[i].weight;
        }
    }
}

static void fill_flips(Join *join, int side, Pairs *pairs) {
    while (pairs->len < BATCH_ROWS && (join->finding || join->has_ahead)) {
        if (join->finding) {
            Entry *partner = &pairs->entries[!side][pairs->len];
            join->finding = cursor_next(&join->partners, partner);
            if (join->finding) pairs->weights[pairs->len++] = join->flip * partner->weight;
            continue;
        }
        take_group(join, 1, true);
        Bytes key = entry_key(join->group.items);
        if (!join_key_can_match(&join->op.node->join, key)) continue;
        join->flip = has_rows(&join->new_rows, key) - has_rows(&join->old_rows, key);
        if (join->op.node->join.kind != JOIN_SEMI) join->flip = -join->flip;
        join->finding = join->flip;
        if (join->finding) cursor_find(&join->partners, key);
    }
}

static Batch side_columns(Join *join, int s, const Pairs *pairs, bool present) {
    Arena *arena = &join->op.scratch;
    const Side *side = &join->sides[s];
    const TypeList *types = &op_input(&join->op, s)->types;
    if (present)
        return layout_decode(side->layout, pairs->entries[s], pairs->len,
                             side->shared ? side->shared->columns.items : NULL, types->len, arena);
    Batch nulls = {pairs->len, types->len, ARENA_ARRAY(arena, Vec, types->len)};
    for (size_t c = 0; c < types->len; c++)
        nulls.columns[c] = vec_repeat(arena, types->items[c], NULL, pairs->len);
    return nulls;
}

static void make_batch(Join *join, Sweep sweep, const Pairs *pairs, Batch *out) {
    JoinKind kind = join->op.node->join.kind;
    int alone = sweep.kind == SWEEP_ALONE ? sweep.side : !sweep.side;
    *out = side_columns(join, LEFT, pairs, sweep.kind == SWEEP_PAIRS || alone == LEFT);
    out->weights = arena_memdup(&join->op.scratch, pairs->weights, pairs->len * sizeof(int64_t));
    if (kind == JOIN_SEMI || kind == JOIN_ANTI) return;
    Batch right = side_columns(join, RIGHT, pairs, sweep.kind == SWEEP_PAIRS || alone == RIGHT);
    batch_add_columns(&join->op.scratch, out, &right);
}

static void release_step(Side *side) {
    run_list_release(side->before);
    run_list_release(side->change);
    side->before = side->change = NULL;
}

static OpStatus join_pull(Op *op, Batch *out, Error *err) {
    Join *join = (Join *)op;
    Pairs pairs;
    if (!join->sealed) return OP_DRAINED;
    for (; join->next_sweep < join->sweep_count; join->next_sweep++, join->sweeping = false) {
        Sweep sweep = join->sweeps[join->next_sweep];
        if (!join->sweeping) begin_sweep(join, sweep);
        pairs.len = 0;
        if (sweep.kind == SWEEP_ALONE) fill_alone(join, sweep.side, &pairs);
        if (sweep.kind == SWEEP_FLIPS) fill_flips(join, sweep.side, &pairs);
        if (sweep.kind == SWEEP_PAIRS && !fill_pairs(join, sweep.side, &pairs, err))
            return OP_FAILED;
        if (!pairs.len) continue;
        make_batch(join, sweep, &pairs, out);
        return OP_BATCH;
    }
    for (int s = LEFT; s <= RIGHT; s++) {
        if (join->sides[s].is_kept) op_keep(op, join->sides[s].spine, join->sides[s].change);
        release_step(&join->sides[s]);
    }
    join->sealed = false;
    return OP_DRAINED;
}

static void join_close(Op *op) {
    Join *join = (Join *)op;
    for (int s = LEFT; s <= RIGHT; s++) {
        release_step(&join->sides[s]);
        builder_release(&join->sides[s].builder);
    }
    cursor_close(&join->changes);
    cursor_close(&join->partners);
    cursor_close(&join->old_rows);
    cursor_close(&join->new_rows);
    list_free(&join->group);
    list_free(&join->ranges);
    buf_free(&join->bound);
}

const OpClass join_class = {sizeof(Join), join_open, join_push, join_seal, join_pull, join_close};
