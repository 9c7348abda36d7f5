/* dataflow/flow_meter.c: in a step of a few rows, reading the clock at each operator would be much
 * of the work. So only one such step in TIMED_ONE_IN is timed, and stands for the others. A step is
 * timed in full from when it turns out to be large, as are a flow's first steps. */
#include "dataflow/flow_meter.h"

#include "base/split_mix.h"

enum { TIMED_ONE_IN = 16, FIRST_STEPS_TIMED = 64 };

FlowMeter *flow_meter_new(const Plan *plan) {
    FlowMeter *meter = mem_zalloc(sizeof *meter);
    meter->count = plan->nodes.len;
    meter->ops = ARENA_ARRAY(&meter->arena, OpMeter, meter->count);
    for (size_t i = 0; i < meter->count; i++) {
        OpMeter *op = &meter->ops[i];
        for (int input = 0; input < (int)COUNT_OF(op->key_of_input); input++)
            op->key_of_input[input] = operator_key(&plan->nodes.items[i], input, &meter->arena);
        if (op->key_of_input[0].len) op->keys = hot_keys_new();
    }
    return meter;
}

void flow_meter_free(FlowMeter *meter) {
    if (!meter) return;
    for (size_t i = 0; i < meter->count; i++) hot_keys_free(meter->ops[i].keys);
    arena_release(&meter->arena);
    free(meter);
}

void flow_meter_begin_step(FlowMeter *meter, int64_t tick, bool is_first) {
    meter->tick = tick;
    meter->samples_keys = !is_first; /* A backfill is not recent traffic. */
    meter->weight = meter->steps++ < FIRST_STEPS_TIMED         ? 1
                    : split_mix(&meter->random) % TIMED_ONE_IN ? 0
                                                               : TIMED_ONE_IN;
    if (meter->rows >= METER_LARGE_STEP_ROWS) meter->weight = 1; /* Like the last, probably. */
    meter->rows = 0;
}

void flow_meter_switch(FlowMeter *meter, OpMeter *op) {
    int64_t now = clock_monotonic_ns();
    if (meter->running)
        flow_meter_add(&meter->running->busy_ns, (now - meter->since_ns) * meter->weight);
    meter->running = op;
    meter->since_ns = now;
}

void flow_meter_time_in_full(FlowMeter *meter) {
    flow_meter_leave(meter);
    meter->weight = 1;
}
