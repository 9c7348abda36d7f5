/* dataflow/join.c: every kind of equi-join, over two arrangements.
 * With S the side that changed less and B the other, the change of the inner join is
 *     change(S) x new(B) + change(B) x old(S).
 * An outer, semi or anti join also emits the changed rows that have no partner (or have one), and
 * the unchanged rows of each key whose other side became, or ceased to be, empty. Each of those
 * terms is a sweep (join_sweep.h). */
#include "dataflow/join_sides.h"
#include "dataflow/join_sweep.h"
#include "dataflow/time/expire.h"

enum { MAX_SWEEPS = 6, BATCHES_PER_TURN = 8 };

typedef struct Side {
    const ScanPlan *shared; /* Set if it is a relation's own arrangement. */
    Layout own_layout;
    Spine *spine;
    bool is_kept;
    Builder builder;
} Side;

typedef struct Join {
    Op op;
    Side sides[2];
    Lanes lanes;
    /* For the step: */
    SweptSide swept[2];
    Sweep sweeps[MAX_SWEEPS];
    size_t sweep_count, next_sweep;
    bool sealed, sweeping;
    BatchList ready; /* What the lanes made in their last turn. */
    size_t emitted;
} Join;

/* A banded side is in order of time within each key. */
static void arrange_side(Op *op, int s, Side *side) {
    const JoinPlan *plan = &op->node->join;
    Layout *layout = &side->own_layout;
    *layout = op_keyed_layout(op, s);
    side->spine = op_spine(op, (uint32_t)s);
    side->is_kept = join_keeps_side(op->flow->plan, op->id, s);
    side->builder = op_builder(op);
    SortKeyList start = operator_key(op->node, s, &op->flow->arena);
    if (plan->band.is_set) {
        list_push(&op->flow->arena, &layout->order, (SortKey){plan->band.columns[s]});
        list_push(&op->flow->arena, &start, layout->order.items[0]);
    }
    op_expire(op, s, start, side->spine, NULL);
}

static bool join_open(Op *op, Error *err) {
    Join *join = (Join *)op;
    join->lanes = (Lanes){op, sizeof(Sweeper)};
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

static SweptSide seal_side(const Op *op, Side *side) {
    if (!side->shared)
        return (SweptSide){&side->own_layout, NULL, spine_snapshot(side->spine),
                           builder_finish(&side->builder)};
    FlowInput input = op->flow->host.input(op->flow->host.context, side->shared->relation);
    bool has_seen_change = op->flow->is_resealing;
    side->spine = input.spine;
    return (SweptSide){input.layout, side->shared->columns.items,
                       run_list_concat(input.before, has_seen_change ? input.change : NULL),
                       has_seen_change ? NULL : run_list_retain(input.change)};
}

static void add_sweep(Join *join, SweepKind kind, int side, bool new_partners) {
    const SweptSide *other = &join->swept[!side];
    bool has_partners = other->before || (new_partners && other->change);
    bool needs_partners = kind != SWEEP_ALONE || join->op.node->join.kind == JOIN_SEMI;
    if (join->swept[side].change && (has_partners || !needs_partners))
        join->sweeps[join->sweep_count++] = (Sweep){kind, side, new_partners};
}

static bool join_seal(Op *op, Error *err) {
    Join *join = (Join *)op;
    JoinKind kind = op->node->join.kind;
    for (int s = LEFT; s <= RIGHT; s++) join->swept[s] = seal_side(op, &join->sides[s]);
    int small = run_list_totals(join->swept[RIGHT].change).entries <
                run_list_totals(join->swept[LEFT].change).entries;
    for (int s = LEFT; s <= RIGHT; s++)
        if (join->sides[s].spine)
            spine_count_probes(join->sides[s].spine, run_list_totals(join->swept[!s].change).keys);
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

static Sweeper *sweeper_at(const Join *join, size_t number) {
    return (Sweeper *)join->lanes.made.items[number];
}

static void begin_sweep(Join *join, Sweep sweep) {
    lanes_start(&join->lanes, join->swept[sweep.side].change, NULL);
    for (size_t i = 0; i < join->lanes.count; i++)
        sweeper_begin(sweeper_at(join, i), join->swept, sweep);
    join->sweeping = true;
}

static void sweep_some(Lane *lane) {
    Sweeper *sweeper = (Sweeper *)lane;
    Batch batch;
    arena_reset(&lane->arena);
    sweeper->output = (BatchList){0};
    while (sweeper->output.len < BATCHES_PER_TURN && sweeper_next(sweeper, &lane->arena, &batch))
        list_push(&lane->arena, &sweeper->output, batch);
}

static bool next_batch(Join *join, Batch *out) {
    if (join->lanes.count == 1) return sweeper_next(sweeper_at(join, 0), &join->op.scratch, out);
    if (join->emitted == join->ready.len) {
        lanes_run(&join->lanes, sweep_some);
        join->emitted = join->ready.len = 0;
        for (size_t i = 0; i < join->lanes.count; i++) {
            const BatchList *output = &sweeper_at(join, i)->output;
            for (size_t b = 0; b < output->len; b++)
                list_push(NULL, &join->ready, output->items[b]);
        }
    }
    if (!join->ready.len) return false;
    *out = join->ready.items[join->emitted++];
    return true;
}

static void release_step(SweptSide *side) {
    run_list_release(side->before);
    run_list_release(side->change);
    side->before = side->change = NULL;
}

static OpStatus join_pull(Op *op, Batch *out, Error *err) {
    Join *join = (Join *)op;
    if (!join->sealed) return OP_DRAINED;
    for (; join->next_sweep < join->sweep_count; join->next_sweep++, join->sweeping = false) {
        if (!join->sweeping) begin_sweep(join, join->sweeps[join->next_sweep]);
        if (next_batch(join, out)) return OP_BATCH;
    }
    for (int s = LEFT; s <= RIGHT; s++) {
        if (join->sides[s].is_kept) op_keep(op, join->sides[s].spine, join->swept[s].change);
        release_step(&join->swept[s]);
    }
    join->sealed = false;
    return OP_DRAINED;
}

static void join_close(Op *op) {
    Join *join = (Join *)op;
    for (int s = LEFT; s <= RIGHT; s++) {
        release_step(&join->swept[s]);
        builder_release(&join->sides[s].builder);
    }
    lanes_close(&join->lanes, sweeper_close);
    list_free(&join->ready);
}

const OpClass join_class = {sizeof(Join), join_open, join_push, join_seal, join_pull, join_close};
