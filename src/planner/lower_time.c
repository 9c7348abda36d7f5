/* planner/lower_time.c: lowers ASOF joins and sessions. */
#include "planner/lower.h"

Stream lower_asof(Lowering *lowering, const Rel *rel, ColumnSet needed) {
    PlanNode node = {.kind = PLAN_ASOF, .threshold = rel->asof};
    IntList columns[2];
    for (size_t side = 0; side < 2; side++) {
        Stream input = lower(lowering, rel->inputs.items[side], (Request){.needed = needed});
        columns[side] = input.columns.columns;
        list_push(lowering->arena, &node.inputs, stream_emit(lowering, input, columns[side], NULL));
    }
    node.threshold.join =
        (JoinPlan){rel->join, key_positions(lowering, rel->keys, columns[0], columns[1])};
    node.threshold.left = ints_find(columns[0], rel->asof.left);
    node.threshold.right = ints_find(columns[1], rel->asof.right);
    return add_operator(lowering, node, ints_concat(lowering->arena, columns[0], columns[1]));
}

Stream lower_sessions(Lowering *lowering, const Rel *rel) {
    PlanNode node = {.kind = PLAN_SESSIONS, .sessions.gap = rel->gap};
    IntList columns = {0};
    for (size_t i = 0; i < rel->window.partition.len; i++) {
        SortKey key = rel->window.partition.items[i];
        list_push(lowering->arena, &columns, key.column);
        list_push(lowering->arena, &node.sessions.key, (SortKey){(int)i, .exact = key.exact});
    }
    list_push(lowering->arena, &columns, rel->window.order.items[0].column);
    Request request = {.needed = columns_of(lowering->arena, columns)};
    Stream input = lower(lowering, rel->inputs.items[0], request);
    node.inputs = ints_one(lowering->arena, stream_emit(lowering, input, columns, NULL));
    return add_operator(lowering, node, rel->defines);
}
