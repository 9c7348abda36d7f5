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
    bool by_session;
    uint64_t kept; /* By the last sweep. */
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
                            start.items[at], at, spine, table, expiry.by_session});
}

void op_expire_at(Op *op, const Floor *floor, Type type, size_t position, Spine *spine) {
    add_expiring(op->flow, (Expiring){floor, .type = type, .position = position, spine});
}

void op_expire_starts(Op *op, const Floor *floor, Type type, Spine *spine) {
    add_expiring(op->flow, (Expiring){floor, .type = type, .spine = spine, .by_session = true});
}

static int compare_starts(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static bool is_closed(const Expiring *expiring, const Entry *entry) {
    const OpenStarts *starts = expiring->floor->starts;
    const uint8_t *at = horizon_value(&(Horizon){expiring->position}, entry->ptr).ptr;
    Datum start;
    bool is_null;
    key_read(&at, 1, expiring->key, NULL, &(Vec){expiring->type, &start, &is_null});
    return !is_null && start.i < starts->limit &&
           !(starts->open.len && bsearch(&start.i, starts->open.items, starts->open.len,
                                         sizeof start.i, compare_starts));
}

/* Retracts what closed sessions have left above the floor. It waits for the state to double, so
 * that what it keeps is not read again and again. */
static void sweep(FlowContext *flow, Expiring *expiring) {
    Spine *spine = expiring->table ? key_table_unload(expiring->table) : expiring->spine;
    if (spine_totals(spine).entries <= 2 * expiring->kept) return;
    RunList *runs = spine_snapshot(spine);
    Builder closed = {merger_store(flow->host.state->storage->merger)};
    Cursor cursor = {.latest = expiring->table};
    cursor_open(&cursor, runs, NULL, &flow->damage);
    cursor_scan(&cursor, (Bytes){0});
    expiring->kept = 0;
    for (Entry entry; cursor_next(&cursor, &entry);) {
        if (expiring->table && entry.weight < 0) continue;
        if (!is_closed(expiring, &entry)) {
            expiring->kept++;
            continue;
        }
        if (expiring->table) entry.len = entry.key_len;
        builder_add(&closed, &entry, -entry.weight);
    }
    RunList *change = builder_finish(&closed);
    spine_push(spine, change);
    if (change) spine_tidy(spine);
    run_list_release(change);
    builder_release(&closed);
    cursor_close(&cursor);
    run_list_release(runs);
}

void flow_expire(FlowContext *flow) {
    Buf bound = {0};
    for (size_t i = 0; i < flow->expiring.len; i++) {
        Expiring *expiring = flow->expiring.items[i];
        if (expiring->by_session && expiring->floor->starts) sweep(flow, expiring);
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
