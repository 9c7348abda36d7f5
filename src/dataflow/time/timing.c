#include "dataflow/time/timing.h"

#include "dataflow/window/reach.h"
#include "values/datetime.h"

const NodeTiming *timing_input(const Timing *timing, size_t node, int input) {
    return &timing->nodes[timing->plan->nodes.items[node].inputs.items[input]];
}

/* Gives each column without a floor what its gaps to those with one imply. */
void timing_spread(Timing *timing, const Floor **floors, const GapList *gaps, size_t width) {
    Formulas *formulas = &timing->formulas;
    const Floor **own = arena_memdup(formulas->arena, floors, width * sizeof(Floor *));
    for (size_t i = 0; i < gaps->len; i++) {
        Gap gap = gaps->items[i];
        if (own[gap.later] || !own[gap.earlier]) continue;
        int64_t back = gap_between(gaps, gap.earlier, gap.later);
        int64_t blur = back == NO_GAP ? INT64_MAX / 1024 : MAX(-back - gap.least, 0);
        floors[gap.later] = floor_greatest(
            formulas, floors[gap.later], floor_shift(formulas, own[gap.earlier], gap.least, blur));
    }
}

void expiry_consider(Expiry *expiry, int column, const Floor *floor) {
    if (floor && (!expiry->floor || floor->coarseness < expiry->floor->coarseness))
        *expiry = (Expiry){column, floor};
}

static void derive_scan(Timing *timing, const ScanPlan *scan, NodeTiming *out) {
    for (size_t i = 0; i < scan->timed.len; i++) {
        int at = scan->timed.items[i];
        ViewFloor inside = i < scan->view_floors.len ? scan->view_floors.items[i] : (ViewFloor){0};
        out->floors[at] = floor_new(
            &timing->formulas,
            (Floor){FLOOR_INPUT, .relation = scan->relation, .column = scan->columns.items[at],
                    .coarseness = inside.coarseness, .empties = inside.empties});
    }
}

static bool may_be_null(const Expr *expr, const NodeTiming *input) {
    TimeStep step = {expr};
    while (as_time_step(step.arg, false, &step)) expr = step.arg;
    return expr->kind != EXPR_COLUMN || input->may_be_null[expr->index];
}

static GapList copy_gaps(Arena *arena, const GapList *gaps) {
    GapList copy = {0};
    for (size_t i = 0; i < gaps->len; i++) list_push(arena, &copy, gaps->items[i]);
    return copy;
}

static void derive_map(Timing *timing, size_t id, NodeTiming *out) {
    const PlanNode *node = &timing->plan->nodes.items[id];
    const NodeTiming *input = timing_input(timing, id, 0);
    Arena *arena = timing->formulas.arena;
    size_t width = timing->plan->nodes.items[node->inputs.items[0]].types.len;
    GapList gaps = copy_gaps(arena, &input->gaps);
    const Floor **floors = arena_memdup(arena, input->floors, width * sizeof(Floor *));
    gaps_add_filters(arena, &gaps, &node->map.filters, timing->is_zoned);
    timing_spread(timing, floors, &gaps, width);
    out->gaps = gaps_of_outputs(arena, &gaps, &node->map.outputs, timing->is_zoned);
    for (size_t c = 0; c < node->types.len; c++) {
        const Expr *output = node->map.outputs.items[c];
        out->floors[c] = floor_of_expr(&timing->formulas, output, floors, timing->is_zoned);
        out->may_be_null[c] = may_be_null(output, input);
    }
}

static void keep_shared_gaps(GapList *gaps, const GapList *other) {
    size_t kept = 0;
    for (size_t i = 0; i < gaps->len; i++) {
        Gap gap = gaps->items[i];
        gap.least = MIN(gap.least, gap_between(other, gap.later, gap.earlier));
        if (gap.least != NO_GAP) gaps->items[kept++] = gap;
    }
    gaps->len = kept;
}

static void derive_union(Timing *timing, size_t id, NodeTiming *out) {
    const PlanNode *node = &timing->plan->nodes.items[id];
    bool is_first = true;
    for (size_t i = 0; i < node->inputs.len; i++) {
        const NodeTiming *input = timing_input(timing, id, (int)i);
        if (!i) out->gaps = copy_gaps(timing->formulas.arena, &input->gaps);
        keep_shared_gaps(&out->gaps, &input->gaps);
        for (size_t c = 0; c < node->types.len; c++) {
            out->may_be_null[c] |= input->may_be_null[c];
            if (input->is_constant) continue;
            out->floors[c] = is_first
                                 ? input->floors[c]
                                 : floor_least(&timing->formulas, out->floors[c], input->floors[c]);
        }
        is_first &= input->is_constant;
    }
}

void timing_inherit(Timing *timing, size_t id, bool with_floors) {
    NodeTiming *out = &timing->nodes[id];
    const NodeTiming *input = timing_input(timing, id, 0);
    const PlanNode *nodes = timing->plan->nodes.items;
    size_t width = nodes[nodes[id].inputs.items[0]].types.len;
    out->gaps = copy_gaps(timing->formulas.arena, &input->gaps);
    for (size_t c = 0; c < width; c++) {
        out->may_be_null[c] = input->may_be_null[c];
        if (with_floors) out->floors[c] = input->floors[c];
    }
}

/* A hopping window starts less than its size before each of its rows. */
static void derive_expand(Timing *timing, size_t id, NodeTiming *out) {
    const PlanNode *node = &timing->plan->nodes.items[id];
    const Expr *call = node->expand.calls.items[0];
    timing_inherit(timing, id, true);
    if (node->expand.calls.len > 1 || strcmp(call->func->name, "hop_starts") != 0) return;
    const Expr *time = call->args.items[0], *size = call->args.items[2];
    if (time->kind != EXPR_COLUMN || size->kind != EXPR_CONST || size->is_null) return;
    int start = (int)node->types.len - 1 - node->expand.ordinality;
    int64_t span = (int64_t)MIN(interval_span(size->value.interval), (Int128)INT64_MAX);
    gaps_add(timing->formulas.arena, &out->gaps, (Gap){start, time->index, 1 - span});
    gaps_add(timing->formulas.arena, &out->gaps, (Gap){time->index, start, 0});
}

/* The input column that the aggregate's column `at` is a value of: a key's, or an extreme's. */
static int source_of(const AggregatePlan *plan, size_t at) {
    if (at < plan->group.len) return plan->group.items[at].column;
    const AggregateCall *call = &plan->calls.items[at - plan->group.len];
    return call->func->extreme && call->filter == NO_COLUMN ? call->args.items[0] : NO_COLUMN;
}

static void derive_aggregate(Timing *timing, size_t id, NodeTiming *out) {
    const PlanNode *node = &timing->plan->nodes.items[id];
    const NodeTiming *input = timing_input(timing, id, 0);
    Arena *arena = timing->formulas.arena;
    for (size_t k = 0; k < node->aggregate.group.len; k++) {
        int key = source_of(&node->aggregate, k);
        if (!type_is_time(node->types.items[k])) continue;
        out->floors[k] = input->floors[key];
        expiry_consider(out->expiries, key, input->floors[key]);
        for (size_t c = 0; c < node->types.len; c++) {
            int other = source_of(&node->aggregate, c);
            if (other == NO_COLUMN) continue;
            out->may_be_null[c] = input->may_be_null[other];
            gaps_add(arena, &out->gaps,
                     (Gap){(int)c, (int)k, gap_between(&input->gaps, other, key)});
            gaps_add(arena, &out->gaps,
                     (Gap){(int)k, (int)c, gap_between(&input->gaps, key, other)});
        }
    }
}

/* The time that rows are in order of, if it has a floor and every change lies from there on. */
static const Floor *floor_of_order(const NodeTiming *input, SortKeyList order) {
    if (!order.len || order.items[0].descending || input->may_be_null[order.items[0].column])
        return NULL;
    return input->floors[order.items[0].column];
}

/* A change reaches only its own group; and if `looks_back`, only the rows from its own on. */
static void derive_ordered(Timing *timing, size_t id, SortKeyList group, SortKeyList order,
                           bool looks_back) {
    const NodeTiming *input = timing_input(timing, id, 0);
    NodeTiming *out = &timing->nodes[id];
    timing_inherit(timing, id, false);
    for (size_t k = 0; k < group.len; k++) {
        int column = group.items[k].column;
        out->floors[column] = input->floors[column];
        expiry_consider(out->expiries, column, input->floors[column]);
    }
    const Floor *floor = floor_of_order(input, order);
    if (looks_back && floor) out->floors[order.items[0].column] = floor;
}

static void derive_window(Timing *timing, size_t id, const WindowPlan *window) {
    WindowReach reach = window_reach(timing->plan, &timing->plan->nodes.items[id]);
    derive_ordered(timing, id, window->partition, window->order, !reach.looks_ahead);
    const Floor *floor = floor_of_order(timing_input(timing, id, 0), window->order);
    Expiry *expiry = timing->nodes[id].expiries;
    if (floor && !expiry->floor && !reach.reads_all)
        *expiry = (Expiry){window->order.items[0].column, floor, .spares_latest = true};
}

static void derive_gate(Timing *timing, size_t id, int column) {
    NodeTiming *out = &timing->nodes[id];
    timing_inherit(timing, id, false);
    out->floors[column] = timing_input(timing, id, 0)->floors[column];
    expiry_consider(out->expiries, column, out->floors[column]);
}

/* The clock moves only rows from the bound on. A filter that rows leave by passes no others. */
static void derive_clock(Timing *timing, size_t id, const ClockPlan *clock) {
    NodeTiming *out = &timing->nodes[id];
    timing_inherit(timing, id, false);
    if (!type_is_time(clock->bound->type)) return;
    const Floor *input = timing_input(timing, id, 0)->floors[clock->column];
    const Floor *bound =
        floor_new(&timing->formulas,
                  (Floor){FLOOR_CLOCK, .clock = clock, .empties = clock->greater && !clock->flags});
    out->floors[clock->column] =
        clock->greater && !clock->flags ? bound : floor_least(&timing->formulas, input, bound);
    expiry_consider(out->expiries, clock->column, bound);
}

static void apply_rule(Timing *timing, size_t id) {
    const PlanNode *node = &timing->plan->nodes.items[id];
    NodeTiming *out = &timing->nodes[id];
    switch (node->kind) {
    case PLAN_SCAN: derive_scan(timing, &node->scan, out); break;
    case PLAN_VALUES: memset(out->may_be_null, true, node->types.len); break;
    case PLAN_MAP: derive_map(timing, id, out); break;
    case PLAN_UNION: derive_union(timing, id, out); break;
    case PLAN_EXPAND: derive_expand(timing, id, out); break;
    case PLAN_AGGREGATE: derive_aggregate(timing, id, out); break;
    case PLAN_TOPK: derive_ordered(timing, id, node->topk.group, node->topk.order, true); break;
    case PLAN_WINDOW: derive_window(timing, id, &node->window); break;
    case PLAN_JOIN:
        derive_join(timing, id, &node->join);
        derive_session_ends(timing, id);
        break;
    case PLAN_ASOF:
        if (!derive_session_labels(timing, id)) derive_asof(timing, id, &node->threshold);
        break;
    case PLAN_SESSIONS: derive_sessions(timing, id, &node->sessions); break;
    case PLAN_THRESHOLD: derive_join(timing, id, &node->threshold.join); break;
    case PLAN_LOOKUP: timing_inherit(timing, id, true); break;
    case PLAN_CLOCK: derive_clock(timing, id, &node->clock); break;
    case PLAN_GATE: derive_gate(timing, id, node->gate); break;
    default: break;
    }
}

/* Only these are known to be moved by nothing but their inputs. */
static bool keeps_constant(const PlanNode *node) {
    return node->kind == PLAN_VALUES || node->kind == PLAN_MAP || node->kind == PLAN_UNION ||
           node->kind == PLAN_EXPAND || node->kind == PLAN_AGGREGATE || node->kind == PLAN_JOIN;
}

void timing_derive(Timing *timing, size_t id) {
    const PlanNode *node = &timing->plan->nodes.items[id];
    NodeTiming *out = &timing->nodes[id];
    Arena *arena = timing->formulas.arena;
    out->floors = ARENA_ARRAY(arena, const Floor *, node->types.len + 1);
    out->may_be_null = ARENA_ARRAY(arena, bool, node->types.len + 1);
    if (out->is_in_loop) return;
    out->is_constant = keeps_constant(node);
    for (size_t i = 0; i < node->inputs.len; i++)
        out->is_constant &= timing_input(timing, id, (int)i)->is_constant;
    apply_rule(timing, id);
    mark_session_expiries(timing, id);
    timing_spread(timing, out->floors, &out->gaps, node->types.len);
    for (size_t i = 0; i < out->gaps.len; i++)
        out->may_be_null[out->gaps.items[i].later] |= out->may_be_null[out->gaps.items[i].earlier];
}

Timing *timing_begin(const Plan *plan, const Env *env, Arena *arena) {
    Timing *timing = ARENA_NEW(arena, Timing);
    *timing = (Timing){
        plan, env && env->style.zone, {arena}, ARENA_ARRAY(arena, NodeTiming, plan->nodes.len)};
    for (size_t id = 0; id < plan->nodes.len; id++) {
        const PlanNode *node = &plan->nodes.items[id];
        for (size_t i = 0; plan_is_loop(node) && i < node->loop.body.len; i++)
            timing->nodes[node->loop.body.items[i]].is_in_loop = true;
    }
    return timing;
}

static bool makes_floor(const PlanNode *node) {
    return node->kind == PLAN_CLOCK || (node->kind == PLAN_SCAN && node->scan.timed.len);
}

Timing *timing_of(const Plan *plan, const Env *env, Arena *arena) {
    size_t first = 0;
    while (first < plan->nodes.len && !makes_floor(&plan->nodes.items[first])) first++;
    if (first == plan->nodes.len) return NULL;
    Timing *timing = timing_begin(plan, env, arena);
    for (size_t id = 0; id < plan->nodes.len; id++) timing_derive(timing, id);
    return timing;
}
