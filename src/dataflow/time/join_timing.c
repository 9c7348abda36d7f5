/* dataflow/time/join_timing.c: a join's floors. A row of one side is emitted again when it changes
 * itself, or when a change to the other side reaches it. How far back that can be is its reach. */
#include "dataflow/join_sides.h"
#include "dataflow/time/timing.h"

static const PlanNode *side_node(const Timing *timing, size_t id, int side) {
    const PlanNode *nodes = timing->plan->nodes.items;
    return &nodes[nodes[id].inputs.items[side]];
}

static int key_column(JoinKey key, int side) { return side == LEFT ? key.left : key.right; }

/* How much later than its partner's a row's banded column is, at least. */
static int64_t band_gap(const JoinBand *band, int side) {
    return side == RIGHT ? band->right_gap : band->left_gap;
}

static const Floor **reach_of(Timing *timing, size_t id, const JoinPlan *join, int side) {
    Formulas *formulas = &timing->formulas;
    const NodeTiming *other = timing_input(timing, id, !side);
    size_t width = side_node(timing, id, side)->types.len;
    const Floor **reach = ARENA_ARRAY(formulas->arena, const Floor *, width + 1);
    const Floor *end = other->is_constant ? floor_new(formulas, (Floor){FLOOR_END}) : NULL;
    for (size_t c = 0; c < width; c++)
        if (type_is_time(side_node(timing, id, side)->types.items[c])) reach[c] = end;
    for (size_t k = 0; k < join->keys.len; k++) {
        const Floor **own = &reach[key_column(join->keys.items[k], side)];
        *own =
            floor_greatest(formulas, *own, other->floors[key_column(join->keys.items[k], !side)]);
    }
    const JoinBand *band = &join->band;
    if (band->is_set && band_gap(band, side) != NO_GAP) {
        const Floor **own = &reach[band->columns[side]];
        *own = floor_greatest(
            formulas, *own,
            floor_shift(formulas, other->floors[band->columns[!side]], band_gap(band, side), 0));
    }
    timing_spread(timing, reach, &timing_input(timing, id, side)->gaps, width);
    return reach;
}

static void add_side_gaps(Timing *timing, size_t id, int side, GapList *gaps) {
    const GapList *own = &timing_input(timing, id, side)->gaps;
    int offset = side == RIGHT ? (int)side_node(timing, id, LEFT)->types.len : 0;
    for (size_t i = 0; i < own->len; i++) {
        Gap gap = own->items[i];
        list_push(timing->formulas.arena, gaps,
                  (Gap){gap.later + offset, gap.earlier + offset, gap.least});
    }
}

GapList gaps_of_pairs(Timing *timing, size_t id, const JoinPlan *join) {
    Arena *arena = timing->formulas.arena;
    const TypeList *types = &side_node(timing, id, LEFT)->types;
    GapList gaps = {0};
    add_side_gaps(timing, id, LEFT, &gaps);
    add_side_gaps(timing, id, RIGHT, &gaps);
    for (size_t k = 0; k < join->keys.len; k++) {
        JoinKey key = join->keys.items[k];
        if (type_is_time(types->items[key.left]))
            gaps_add_equal(arena, &gaps, key.left, key.right + (int)types->len);
    }
    if (!join->band.is_set) return gaps;
    int left = join->band.columns[LEFT], right = join->band.columns[RIGHT] + (int)types->len;
    gaps_add(arena, &gaps, (Gap){left, right, join->band.left_gap});
    gaps_add(arena, &gaps, (Gap){right, left, join->band.right_gap});
    return gaps;
}

static void derive_side(Timing *timing, size_t id, const JoinPlan *join, int side) {
    const NodeTiming *input = timing_input(timing, id, side);
    NodeTiming *out = &timing->nodes[id];
    size_t width = side_node(timing, id, side)->types.len;
    const Floor **reach = reach_of(timing, id, join, side);
    const Floor **floors = ARENA_ARRAY(timing->formulas.arena, const Floor *, width + 1);
    for (size_t c = 0; c < width; c++)
        floors[c] = input->is_constant ? reach[c]
                                       : floor_least(&timing->formulas, input->floors[c], reach[c]);

    /* The other kinds also look at a side's own rows when it changes. */
    const Floor **needed = join->kind == JOIN_INNER ? reach : floors;
    for (size_t k = 0; k < join->keys.len; k++) {
        int column = key_column(join->keys.items[k], side);
        expiry_consider(&out->expiries[side], column, needed[column]);
    }
    if (join->band.is_set)
        expiry_consider(&out->expiries[side], join->band.columns[side],
                        needed[join->band.columns[side]]);

    size_t offset = side == RIGHT ? side_node(timing, id, LEFT)->types.len : 0;
    bool is_padded =
        join->kind == JOIN_FULL || join->kind == (side == LEFT ? JOIN_RIGHT : JOIN_LEFT);
    if (side == RIGHT && (join->kind == JOIN_SEMI || join->kind == JOIN_ANTI)) return;
    if (join->kind != JOIN_INNER) add_side_gaps(timing, id, side, &out->gaps);
    for (size_t c = 0; c < width; c++) {
        out->floors[offset + c] = floors[c];
        out->may_be_null[offset + c] = is_padded || input->may_be_null[c];
    }
}

void derive_join(Timing *timing, size_t id, const JoinPlan *join) {
    derive_side(timing, id, join, LEFT);
    derive_side(timing, id, join, RIGHT);
    if (join->kind == JOIN_INNER) timing->nodes[id].gaps = gaps_of_pairs(timing, id, join);
}

/* A right change reaches the left rows from its own time on. One that looks for a later right row
 * waits for it however long that takes, so nothing bounds it. */
void derive_asof(Timing *timing, size_t id, const ThresholdPlan *asof) {
    NodeTiming *out = &timing->nodes[id];
    const NodeTiming *right = timing_input(timing, id, RIGHT);
    timing_inherit(timing, id, right->is_constant);
    if (!asof->greater || !type_is_time(side_node(timing, id, LEFT)->types.items[asof->left]))
        return;
    const Floor *reach = right->is_constant ? floor_new(&timing->formulas, (Floor){FLOOR_END})
                                            : right->floors[asof->right];
    const Floor *both =
        floor_least(&timing->formulas, timing_input(timing, id, LEFT)->floors[asof->left], reach);
    out->floors[asof->left] = both;
    out->expiries[LEFT] = (Expiry){asof->left, reach};
    if (!right->is_constant)
        out->expiries[RIGHT] = (Expiry){asof->right, both, .spares_latest = true};
}
