/* dataflow/time/expire.c: lets operators' state forget what the plan's timing says it may. */
#include "dataflow/op.h"
#include "dataflow/time/timing.h"

struct Expiring {
    const Floor *floor;
    int64_t applied;
    Type type;
    SortKey key;
    size_t position;
    Spine *spine;
    KeyTable *table;
};

int64_t op_floor(const Op *op, int input, int column) {
    const Timing *timing = op->flow->timing;
    return timing ? floor_value(timing_input(timing, op->id, input)->floors[column]) : NO_FLOOR;
}

void op_expire(Op *op, int input, SortKeyList start, Spine *spine, KeyTable *table) {
    FlowContext *flow = op->flow;
    if (!flow->timing || !flow->host.maintained || flow->plan->keeps_state) return;
    Expiry expiry = flow->timing->nodes[op->id].expiries[input];
    for (size_t at = 0; expiry.floor && at < start.len; at++) {
        if (start.items[at].column != expiry.column) continue;
        Expiring *expiring = ARENA_NEW(&flow->arena, Expiring);
        *expiring = (Expiring){expiry.floor,
                               NO_FLOOR,
                               op_input(op, input)->types.items[expiry.column],
                               start.items[at],
                               at,
                               spine,
                               table};
        list_push(&flow->arena, &flow->expiring, expiring);
        return;
    }
}

void flow_expire(FlowContext *flow) {
    Buf bound = {0};
    for (size_t i = 0; i < flow->expiring.len; i++) {
        Expiring *expiring = flow->expiring.items[i];
        if (expiring->floor->value == expiring->applied && !expiring->table) continue;
        if (expiring->floor->value == NO_FLOOR) continue;
        expiring->applied = expiring->floor->value;
        Datum value = time_ceiling(expiring->type, expiring->applied);
        bound.len = 0;
        key_put(&bound, expiring->type, expiring->key, &value);
        Horizon horizon = {expiring->position, expiring->key.descending, buf_bytes(&bound)};
        if (expiring->table)
            key_table_forget(expiring->table, &horizon);
        else
            spine_forget(expiring->spine, &horizon);
    }
    buf_free(&bound);
}
