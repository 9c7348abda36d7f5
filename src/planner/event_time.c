#include "planner/event_time.h"

#include "dataflow/time/timing.h"

/* By node: its one consumer, or else -1. */
static int *sole_consumers(const Plan *plan, Arena *arena) {
    int *consumers = ARENA_ARRAY(arena, int, plan->nodes.len);
    for (size_t id = 0; id < plan->nodes.len; id++) {
        const IntList *inputs = &plan->nodes.items[id].inputs;
        for (size_t i = 0; i < inputs->len; i++)
            consumers[inputs->items[i]] = consumers[inputs->items[i]] ? -1 : (int)id;
    }
    for (size_t id = 0; id < plan->nodes.len; id++)
        if (!consumers[id]) consumers[id] = -1;
    return consumers;
}

static bool can_have_band(const Timing *timing, size_t id, int consumer) {
    const PlanNode *nodes = timing->plan->nodes.items, *node = &nodes[id];
    if (node->kind != PLAN_JOIN || node->join.kind != JOIN_INNER || timing->nodes[id].is_in_loop ||
        consumer < 0 || nodes[consumer].kind != PLAN_MAP)
        return false;
    for (size_t i = 0; i < node->inputs.len; i++) {
        const PlanNode *input = &nodes[node->inputs.items[i]];
        if (input->kind == PLAN_SCAN && input->scan.arranged) return false;
    }
    return true;
}

/* A band is worth having if it lets a side forget, or at least has two ends. */
static int band_worth(const Timing *timing, size_t id, const JoinBand *band) {
    bool left_forgets =
        band->left_gap != NO_GAP && timing_input(timing, id, 1)->floors[band->columns[1]];
    bool right_forgets =
        band->right_gap != NO_GAP && timing_input(timing, id, 0)->floors[band->columns[0]];
    return 2 * (left_forgets + right_forgets) +
           (band->left_gap != NO_GAP && band->right_gap != NO_GAP);
}

/* The filter stays, so the band need only let through all that it would. */
static void choose_band(Timing *timing, size_t id, PlanNode *join, const MapPlan *map) {
    const PlanNode *left = &timing->plan->nodes.items[join->inputs.items[0]];
    int width = (int)left->types.len, best = 0;
    GapList known = gaps_of_pairs(timing, id, &join->join),
            gaps = gaps_of_pairs(timing, id, &join->join);
    gaps_add_filters(timing->formulas.arena, &gaps, &map->filters, timing->is_zoned);
    for (size_t i = 0; i < gaps.len; i++) {
        Gap gap = gaps.items[i];
        int l = MIN(gap.later, gap.earlier), r = MAX(gap.later, gap.earlier);
        if (l >= width || r < width || gap_between(&known, gap.later, gap.earlier) == gap.least)
            continue;
        JoinBand band = {true, {l, r - width}, gap_between(&gaps, l, r), gap_between(&gaps, r, l)};
        int worth = band_worth(timing, id, &band);
        if (worth > best) join->join.band = band;
        best = MAX(best, worth);
    }
}

void plan_add_bands(Plan *plan, const Env *env, Arena *arena) {
    Timing *timing = timing_begin(plan, env, arena);
    const int *consumers = sole_consumers(plan, arena);
    for (size_t id = 0; id < plan->nodes.len; id++) {
        if (can_have_band(timing, id, consumers[id]))
            choose_band(timing, id, &plan->nodes.items[id], &plan->nodes.items[consumers[id]].map);
        timing_derive(timing, id);
    }
}

static Expiry closing_column(const Timing *timing, int id) {
    Expiry finest = {0};
    for (size_t c = 0; timing && c < timing->plan->nodes.items[id].types.len; c++)
        if (!timing->nodes[id].may_be_null[c])
            expiry_consider(&finest, (int)c, timing->nodes[id].floors[c]);
    return finest;
}

/* Below the last maps, so that those see, and can fail on, only final rows. */
static int place_of_gate(const Timing *timing, const Plan *plan) {
    int id = (int)plan->nodes.len - 1;
    for (;;) {
        const PlanNode *node = &plan->nodes.items[id];
        if (node->kind != PLAN_MAP && node->kind != PLAN_EXPAND) return id;
        if (node->append_only && closing_column(timing, id).floor) return id;
        id = node->inputs.items[0];
    }
}

static void refuse_emit(const Timing *timing, Error *err) {
    error_fill(err, SQLSTATE_INVALID_OBJECT_DEFINITION,
               timing ? "EMIT ON WINDOW CLOSE needs a result that a watermark makes final"
                      : "EMIT ON WINDOW CLOSE needs a time column with a watermark");
    if (timing)
        error_hint(err, "Group by a window over the column that has the watermark. Join other "
                        "relations FOR SYSTEM_TIME AS OF PROCTIME(). Leave other joins, lead() and "
                        "comparisons with the clock to a view over this one.");
    else
        error_hint(err, "Add WATERMARK FOR c AS c - INTERVAL '5 seconds' to the columns of the "
                        "source or table, and take the window over c.");
}

/* One session that never ends would hold back all the others. */
static void refuse_endless(Error *err) {
    error_fill(err, SQLSTATE_INVALID_OBJECT_DEFINITION,
               "EMIT ON WINDOW CLOSE needs the end of each session");
    error_hint(err, "Select window_end, and group by it.");
}

static void refuse_emptied(Error *err) {
    error_fill(err, SQLSTATE_INVALID_OBJECT_DEFINITION,
               "EMIT ON WINDOW CLOSE cannot follow a filter that rows leave as time passes");
    error_detail(err, "A window would be final only when all its rows had left.");
    error_hint(err, "Put the comparison with the clock in a view over this one.");
}

const Plan *plan_emit_on_close(const Plan *plan, const Env *env, Arena *arena, Error *err) {
    const Timing *timing = timing_of(plan, env, arena);
    int place = place_of_gate(timing, plan);
    Expiry closing = closing_column(timing, place);
    if (!closing.floor) return refuse_emit(timing, err), NULL;
    if (closing.floor->empties) return refuse_emptied(err), NULL;
    if (closing.floor->coarseness == HELD_BY_SESSIONS) return refuse_endless(err), NULL;
    Plan *gated = ARENA_NEW(arena, Plan);
    for (int id = 0; id <= place; id++) list_push(arena, &gated->nodes, plan->nodes.items[id]);
    PlanNode node = {PLAN_GATE, .types = plan->nodes.items[place].types, .gate = closing.column};
    for (int id = place; id < (int)plan->nodes.len; id++) {
        if (id > place) node = plan->nodes.items[id];
        node.inputs = (IntList){0};
        list_push(arena, &node.inputs, id);
        node.append_only = true;
        list_push(arena, &gated->nodes, node);
    }
    return gated;
}

const bool *plan_timed_columns(const Plan *plan, const Env *env, Arena *arena) {
    const Timing *timing = timing_of(plan, env, arena);
    const NodeTiming *root = timing ? &timing->nodes[plan->nodes.len - 1] : NULL;
    bool *timed = ARENA_ARRAY(arena, bool, plan_root(plan)->types.len + 1);
    for (size_t c = 0; root && c < plan_root(plan)->types.len; c++)
        timed[c] = root->floors[c] && !root->may_be_null[c];
    return timed;
}

static const NodeTiming *timing_of_view(const Object *view, Arena *arena) {
    Error unused; /* A plan that does not load has suspended its view. */
    const Plan *plan = view->plan.len ? plan_load(view->plan, arena, &unused) : NULL;
    const Timing *timing = plan ? timing_of(plan, NULL, arena) : NULL;
    return timing ? &timing->nodes[plan->nodes.len - 1] : NULL;
}

void scan_add_floors(ScanPlan *scan, const Object *object, Arena *arena) {
    for (size_t i = 0; i < scan->columns.len; i++)
        if (object->columns.items[scan->columns.items[i]].has_floor)
            list_push(arena, &scan->timed, (int)i);
    const NodeTiming *view = scan->timed.len ? timing_of_view(object, arena) : NULL;
    for (size_t i = 0; view && i < scan->timed.len; i++) {
        const Floor *floor = view->floors[scan->columns.items[scan->timed.items[i]]];
        list_push(arena, &scan->view_floors,
                  floor ? (ViewFloor){floor->coarseness, floor->empties} : (ViewFloor){0});
    }
}
