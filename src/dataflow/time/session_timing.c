/* dataflow/time/session_timing.c: the floors of sessions, and of the two joins that the planner
 * puts over them. A session is open while its last time is less than a gap before the floor of the
 * times, and only open ones change. In those joins each left row belongs to the session that it is
 * paired with, so only open sessions are ever paired. */
#include "dataflow/join_sides.h"
#include "dataflow/time/timing.h"
#include "values/datetime.h"

void derive_sessions(Timing *timing, size_t id, const SessionsPlan *sessions) {
    NodeTiming *out = &timing->nodes[id];
    int time = (int)sessions->key.len, first = time, last = time + 1;
    const Floor *times = timing_input(timing, id, 0)->floors[time];
    if (!times) return;
    bool is_date = timing->plan->nodes.items[id].types.items[first].id == TYPE_DATE;
    int64_t gap = sessions->gap * (is_date ? US_PER_DAY : 1);
    out->floors[first] =
        floor_new(&timing->formulas, (Floor){FLOOR_PUBLISHED, .coarseness = HELD_BY_SESSIONS});
    out->floors[last] = floor_shift(&timing->formulas, times, 1 - gap, 0);
    out->expiries[0] = (Expiry){time, out->floors[last]};
}

/* The node that a join's right column is copied from, whose column `*column` becomes. */
static const PlanNode *origin_of(const Plan *plan, const PlanNode *join, int *column) {
    const PlanNode *node = &plan->nodes.items[join->inputs.items[RIGHT]];
    while (node->kind == PLAN_MAP && !node->map.filters.len &&
           node->map.outputs.items[*column]->kind == EXPR_COLUMN) {
        *column = node->map.outputs.items[*column]->index;
        node = &plan->nodes.items[node->inputs.items[0]];
    }
    return node;
}

/* False unless the right input is nothing but columns of sessions that have floors. */
static bool pairs_with_sessions(const Timing *timing, size_t id, bool *reads_last) {
    const PlanNode *nodes = timing->plan->nodes.items;
    size_t width = nodes[nodes[id].inputs.items[RIGHT]].types.len;
    for (size_t c = 0; c < width; c++) {
        int column = (int)c;
        const PlanNode *origin = origin_of(timing->plan, &nodes[id], &column);
        if (origin->kind != PLAN_SESSIONS || !timing->nodes[origin - nodes].expiries[0].floor)
            return false;
        *reads_last |= (size_t)column == origin->types.len - 1;
    }
    return width;
}

static void keep_right_floors(Timing *timing, size_t id) {
    const PlanNode *nodes = timing->plan->nodes.items;
    size_t offset = nodes[nodes[id].inputs.items[LEFT]].types.len;
    for (size_t c = offset; c < nodes[id].types.len; c++)
        timing->nodes[id].floors[c] = timing_input(timing, id, RIGHT)->floors[c - offset];
}

/* A start comes or goes only at or after a changed time. An end changes its whole session. */
bool derive_session_labels(Timing *timing, size_t id) {
    const ThresholdPlan *asof = &timing->plan->nodes.items[id].threshold;
    NodeTiming *out = &timing->nodes[id];
    bool reads_last = false;
    if (!pairs_with_sessions(timing, id, &reads_last)) return false;
    const Floor *starts = timing_input(timing, id, RIGHT)->floors[asof->right];
    timing_inherit(timing, id, false);
    keep_right_floors(timing, id);
    out->floors[asof->left] =
        reads_last ? starts : timing_input(timing, id, LEFT)->floors[asof->left];
    out->expiries[LEFT] = (Expiry){asof->left, out->floors[asof->left]};
    out->expiries[RIGHT] = (Expiry){asof->right, starts};
    return true;
}

/* Whether an input's column is a session's start, in rows that change only while that is open. */
static bool is_start(const Timing *timing, size_t consumer, int side, int column) {
    const PlanNode *nodes = timing->plan->nodes.items;
    size_t id = (size_t)nodes[consumer].inputs.items[side];
    const PlanNode *node = &nodes[id];
    bool reads_last = false;
    switch (node->kind) {
    case PLAN_SESSIONS: return (size_t)column == node->sessions.key.len;
    case PLAN_MAP: {
        const Expr *output = node->map.outputs.items[column];
        return output->kind == EXPR_COLUMN && is_start(timing, id, 0, output->index);
    }
    case PLAN_UNION:
        for (size_t i = 0; i < node->inputs.len; i++)
            if (!is_start(timing, id, (int)i, column)) return false;
        return true;
    case PLAN_AGGREGATE:
        return (size_t)column < node->aggregate.group.len &&
               is_start(timing, id, 0, node->aggregate.group.items[column].column);
    case PLAN_ASOF:
        column -= (int)nodes[node->inputs.items[LEFT]].types.len;
        return column >= 0 && pairs_with_sessions(timing, id, &reads_last) &&
               is_start(timing, id, RIGHT, column);
    default: return false;
    }
}

/* Whether a side's column is equated with the other side's start of the same sessions. */
static bool joins_starts(const Timing *timing, size_t id, int side, int column) {
    const JoinKeyList *keys = &timing->plan->nodes.items[id].join.keys;
    for (size_t k = 0; k < keys->len; k++) {
        int columns[] = {keys->items[k].left, keys->items[k].right};
        if (columns[side] == column && is_start(timing, id, !side, columns[!side]) &&
            timing_input(timing, id, !side)->floors[columns[!side]] ==
                timing_input(timing, id, side)->floors[column])
            return true;
    }
    return false;
}

/* A filter by the clock below the groups changes closed sessions too, and then nothing is known. */
void derive_session_ends(Timing *timing, size_t id) {
    const JoinKeyList *keys = &timing->plan->nodes.items[id].join.keys;
    bool reads_last = false;
    if (!pairs_with_sessions(timing, id, &reads_last)) return;
    for (size_t k = 0; k < keys->len; k++)
        if (joins_starts(timing, id, RIGHT, keys->items[k].right)) keep_right_floors(timing, id);
}

void mark_session_expiries(Timing *timing, size_t id) {
    PlanKind kind = timing->plan->nodes.items[id].kind;
    for (int side = LEFT; side <= RIGHT; side++) {
        Expiry *expiry = &timing->nodes[id].expiries[side];
        bool reads_last = false;
        expiry->by_session =
            expiry->floor && expiry->floor->kind == FLOOR_PUBLISHED &&
            expiry->floor == timing_input(timing, id, side)->floors[expiry->column] &&
            is_start(timing, id, side, expiry->column) &&
            (kind == PLAN_AGGREGATE ||
             (kind == PLAN_JOIN && joins_starts(timing, id, side, expiry->column)) ||
             (kind == PLAN_ASOF && side == RIGHT && pairs_with_sessions(timing, id, &reads_last)));
    }
}
