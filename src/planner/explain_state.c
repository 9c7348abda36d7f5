#include "planner/explain_state.h"

#include "dataflow/join_sides.h"
#include "dataflow/time/timing.h"

typedef struct Bounds {
    const Plan *plan;
    const Timing *timing;
    const StringList *names;
    Arena *arena;
    const char **of_rows; /* By node: why the rows that it has emitted, on balance, stay few. */
} Bounds;

static const char *bound_of_rows(const Bounds *bounds, const PlanNode *node) {
    const char *any = NULL;
    bool all = node->inputs.len;
    for (size_t i = 0; i < node->inputs.len; i++) {
        const char *input = bounds->of_rows[node->inputs.items[i]];
        all &= input != NULL;
        if (!any) any = input;
    }
    if (node->kind == PLAN_VALUES) return "the query";
    if (node->kind == PLAN_AGGREGATE && !node->aggregate.group.len) return "a single group";
    if (node->kind == PLAN_TOPK && !node->topk.group.len && node->topk.limit) return "the limit";
    return all ? any : NULL;
}

/* True if the node keeps its input's rows, and not just something for each group. */
static bool keeps_rows(const Bounds *bounds, const PlanNode *node) {
    bool is_append_only = bounds->plan->nodes.items[node->inputs.items[0]].append_only;
    if (node->kind == PLAN_TOPK) return !is_append_only;
    if (node->kind != PLAN_AGGREGATE) return true;
    for (size_t i = 0; i < node->aggregate.calls.len; i++) {
        const Func *func = node->aggregate.calls.items[i].func;
        if (func->fold || (func->extreme && !is_append_only)) return true;
    }
    return false;
}

static const char *bound_of_expiry(const Bounds *bounds, Expiry expiry, const char *column) {
    if (expiry.floor->kind == FLOOR_END) return "bounded by the query";
    if (expiry.by_session) return "bounded by the open sessions";
    if (expiry.floor->coarseness == HELD_BY_SESSIONS) return "bounded by the oldest open session";
    return arena_printf(bounds->arena, "bounded by the watermark on %s%s", column,
                        expiry.spares_latest ? ", but for each key's latest rows" : "");
}

static const char *bound_of_input(const Bounds *bounds, size_t id, size_t side) {
    const PlanNode *node = &bounds->plan->nodes.items[id];
    int input = node->inputs.items[side];
    const PlanNode *source = &bounds->plan->nodes.items[input];
    Expiry expiry = bounds->timing ? bounds->timing->nodes[id].expiries[side] : (Expiry){0};
    if (source->kind == PLAN_SCAN && source->scan.arranged) return "none, read in place";
    if (node->kind == PLAN_LOOKUP && !side) return "none";
    if (node->kind == PLAN_JOIN && !join_keeps_side(bounds->plan, id, (int)side)) return "none";
    if (expiry.floor && !bounds->plan->keeps_state)
        return bound_of_expiry(bounds, expiry, bounds->names[input].items[expiry.column]);
    bool has_rows = keeps_rows(bounds, node);
    const char *bound = bounds->of_rows[has_rows ? (size_t)input : id];
    if (bound) return arena_printf(bounds->arena, "bounded by %s", bound);
    return has_rows ? "unbounded, grows with the rows" : "unbounded, grows with the groups";
}

static const char *bound_of_state(const Bounds *bounds, size_t id) {
    const PlanNode *node = &bounds->plan->nodes.items[id];
    switch (node->kind) {
    case PLAN_AGGREGATE:
    case PLAN_TOPK:
    case PLAN_WINDOW:
    case PLAN_SESSIONS:
    case PLAN_GATE: return bound_of_input(bounds, id, 0);
    case PLAN_JOIN:
    case PLAN_THRESHOLD:
    case PLAN_ASOF:
    case PLAN_LOOKUP:
        return arena_printf(bounds->arena, "left %s; right %s", bound_of_input(bounds, id, 0),
                            bound_of_input(bounds, id, 1));
    case PLAN_RECURSIVE:
    case PLAN_MUTUAL: return "unbounded, grows with the rows of every round";
    default: return NULL;
    }
}

const char **explain_state(const Plan *plan, const StringList *names, Arena *arena) {
    Bounds bounds = {plan, timing_of(plan, NULL, arena), names, arena,
                     ARENA_ARRAY(arena, const char *, plan->nodes.len)};
    const char **phrases = ARENA_ARRAY(arena, const char *, plan->nodes.len);
    for (size_t id = 0; id < plan->nodes.len; id++) {
        bounds.of_rows[id] = bound_of_rows(&bounds, &plan->nodes.items[id]);
        phrases[id] = bound_of_state(&bounds, id);
    }
    return phrases;
}
