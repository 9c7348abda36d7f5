/* dataflow/time/expire.c: lets operators' state forget what the plan's timing says it may. */
#include "dataflow/time/expire.h"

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

static bool forgets(const FlowContext *flow) {
    return flow->timing && flow->host.maintained && !flow->plan->keeps_state;
}

Expiry op_expiry(const Op *op, int input) {
    return forgets(op->flow) ? op->flow->timing->nodes[op->id].expiries[input] : (Expiry){0};
}

static void add_expiring(FlowContext *flow, Expiring expiring) {
    if (!expiring.floor || !forgets(flow)) return;
    expiring.applied = NO_FLOOR;
    list_push(&flow->arena, &flow->expiring,
              (Expiring *)arena_memdup(&flow->arena, &expiring, sizeof expiring));
}

void op_expire(Op *op, int input, SortKeyList start, Spine *spine, KeyTable *table) {
    Expiry expiry = op_expiry(op, input);
    size_t at = 0;
    while (at < start.len && start.items[at].column != expiry.column) at++;
    if (at == start.len || expiry.spares_latest) return;
    add_expiring(op->flow,
                 (Expiring){expiry.floor, .type = op_input(op, input)->types.items[expiry.column],
                            start.items[at], at, spine, table});
}

void op_expire_at(Op *op, const Floor *floor, Type type, size_t position, Spine *spine) {
    add_expiring(op->flow, (Expiring){floor, .type = type, .position = position, spine});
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
