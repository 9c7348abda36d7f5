#include "dataflow/ordered_side.h"
#include "dataflow/time/expire.h"

void ordered_side_open(OrderedSide *side, Op *op, int input, SortKey order) {
    side->layout = op_keyed_layout(op, input);
    list_push(&op->flow->arena, &side->layout.order, order);
    side->spine = op_spine(op, (uint32_t)input);
    side->builder = op_builder(op);
    SortKeyList start = operator_key(op->node, input, &op->flow->arena);
    list_push(&op->flow->arena, &start, order);
    op_expire(op, input, start, side->spine, NULL);
}

void ordered_side_seal(OrderedSide *side, Op *op) {
    side->before = spine_snapshot(side->spine);
    side->change = builder_finish(&side->builder);
    cursor_open(&side->changes, side->change, NULL, &op->flow->damage);
    cursor_scan(&side->changes, (Bytes){0});
}

static void release_step(OrderedSide *side) {
    run_list_release(side->before);
    run_list_release(side->change);
    side->before = side->change = NULL;
}

void ordered_side_end_step(OrderedSide *side, Op *op) {
    op_keep(op, side->spine, side->change);
    release_step(side);
}

void ordered_side_close(OrderedSide *side) {
    release_step(side);
    builder_release(&side->builder);
    cursor_close(&side->changes);
}
