#include "dataflow/plan.h"

static SortKeyList join_key(const JoinPlan *join, int input, Arena *arena) {
    SortKeyList key = {0};
    for (size_t k = 0; k < join->keys.len; k++) {
        JoinKey part = join->keys.items[k];
        list_push(arena, &key, (SortKey){input ? part.right : part.left, .exact = part.exact});
    }
    return key;
}

static SortKeyList copy_key(SortKeyList key, Arena *arena) {
    SortKeyList copy = {0};
    for (size_t k = 0; k < key.len; k++) list_push(arena, &copy, key.items[k]);
    return copy;
}

SortKeyList operator_key(const PlanNode *node, int input, Arena *arena) {
    switch (node->kind) {
    case PLAN_AGGREGATE: return copy_key(node->aggregate.group, arena);
    case PLAN_TOPK: return copy_key(node->topk.group, arena);
    case PLAN_WINDOW: return copy_key(node->window.partition, arena);
    case PLAN_SESSIONS: return copy_key(node->sessions.key, arena);
    case PLAN_JOIN: return join_key(&node->join, input, arena);
    case PLAN_THRESHOLD:
    case PLAN_ASOF: return join_key(&node->threshold.join, input, arena);
    case PLAN_LOOKUP: return join_key(&node->lookup.join, input, arena);
    default: return (SortKeyList){0};
    }
}
