#include "dataflow/join_sides.h"

static bool is_in_loop(const Plan *plan, size_t id) {
    for (size_t n = id; n < plan->nodes.len; n++) {
        const PlanNode *node = &plan->nodes.items[n];
        for (size_t i = 0; plan_is_loop(node) && i < node->loop.body.len; i++)
            if ((size_t)node->loop.body.items[i] == id) return true;
    }
    return false;
}

bool join_keeps_side(const Plan *plan, size_t join, int side) {
    const PlanNode *nodes = plan->nodes.items, *other = &nodes[nodes[join].inputs.items[!side]];
    while (other->kind == PLAN_MAP) other = &nodes[other->inputs.items[0]];
    /* Whether a preserved row has a partner is read from the partners' side. */
    JoinKind kind = nodes[join].join.kind;
    bool preserves_other =
        kind == JOIN_FULL || (kind != JOIN_INNER && (kind == JOIN_RIGHT) != side);
    return other->kind != PLAN_VALUES || preserves_other || is_in_loop(plan, join);
}

bool join_key_can_match(const JoinPlan *join, Bytes key) {
    const uint8_t *at = key.ptr;
    for (size_t k = 0; k < join->keys.len; k++) {
        if (k) at = key_skip(at);
        if (key_is_null(at) && !join->keys.items[k].nulls_match) return false;
    }
    return true;
}
