/* dataflow/flow_meter.h: what each operator of a maintained plan has done. The scheduler calls it
 * per batch; nothing here is per row.
 * Ownership: it outlives its flow, and refers to nothing in the plan.
 * Threads:   the flow's user writes; any thread may read the atomic fields and list the keys. */
#pragma once

#include "base/thread.h"
#include "dataflow/hot_keys.h"
#include "dataflow/plan.h"

typedef struct OpMeter {
    _Atomic int64_t rows_in, rows_out, busy_ns, cache_bytes;
    HotKeys *keys; /* NULL if it has no key. */
    SortKeyList key_of_input[2];
} OpMeter;

typedef struct FlowMeter {
    Arena arena;
    OpMeter *ops;
    size_t count;

    int64_t steps;
    uint64_t random;
    /* The step in progress: */
    int64_t tick;
    bool samples_keys;
    size_t rows;      /* Emitted so far, by all operators. */
    int64_t weight;   /* What its time is multiplied by; 0 while it is not timed. */
    OpMeter *running; /* Who is charged for the time from `since_ns` on, if anyone. */
    int64_t since_ns;
} FlowMeter;

FlowMeter *flow_meter_new(const Plan *plan);
void flow_meter_free(FlowMeter *meter); /* Accepts NULL. */

void flow_meter_begin_step(FlowMeter *meter, int64_t tick, bool is_first);
void flow_meter_switch(FlowMeter *meter, OpMeter *op); /* For flow_meter_enter. */
void flow_meter_time_in_full(FlowMeter *meter);        /* For flow_meter_emit. */

/* There is one writer, so this needs no locked instruction. */
static inline void flow_meter_add(_Atomic int64_t *counter, int64_t amount) {
    atomic_store_explicit(counter, atomic_load_explicit(counter, memory_order_relaxed) + amount,
                          memory_order_relaxed);
}

/* These accept a NULL meter. Time is charged to an operator from when it is entered. */
static inline void flow_meter_enter(FlowMeter *meter, size_t op) {
    if (meter && meter->weight && meter->running != &meter->ops[op])
        flow_meter_switch(meter, &meter->ops[op]);
}

static inline void flow_meter_leave(FlowMeter *meter) {
    if (meter && meter->running) flow_meter_switch(meter, NULL);
}

static inline void flow_meter_push(FlowMeter *meter, size_t id, int input, const Batch *batch) {
    if (!meter) return;
    OpMeter *op = &meter->ops[id];
    flow_meter_add(&op->rows_in, (int64_t)batch->len);
    if (op->keys && meter->samples_keys)
        hot_keys_add(op->keys, batch, op->key_of_input[input], meter->tick);
    flow_meter_enter(meter, id);
}

enum { METER_LARGE_STEP_ROWS = 256 };

static inline void flow_meter_emit(FlowMeter *meter, size_t op, const Batch *batch) {
    if (!meter) return;
    flow_meter_add(&meter->ops[op].rows_out, (int64_t)batch->len);
    meter->rows += batch->len;
    if (meter->weight != 1 && meter->rows >= METER_LARGE_STEP_ROWS) flow_meter_time_in_full(meter);
}
