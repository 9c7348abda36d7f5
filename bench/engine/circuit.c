#include "circuit.h"

#include "define.h"
#include "engine/core/relation.h"
#include "mix.h"

#include <stdio.h>

typedef struct Input {
    const Object *table;
    Spine *spine; /* NULL unless a join reads the table in place. */
    Builder builder;
    /* For the step: */
    BatchList batches;
    RunList *before, *change;
} Input;

struct Circuit {
    Arena arena, scratch;
    const Catalog *catalog;
    Storage storage;
    State state;
    Env env;
    Flow *flow;
    LIST(Input) inputs;
    uint64_t steps;
};

static void require(bool holds, const Error *err) {
    if (holds) return;
    fprintf(stderr, "%s\n", err->message);
    exit(1);
}

static FlowInput flow_input(void *context, uint32_t id) {
    const Input *input = ((Circuit *)context)->inputs.items;
    while (input->table->id != id) input++;
    return (FlowInput){&input->table->layout, input->before, input->change,
                       input->batches.len ? &input->batches : NULL, input->spine};
}

static bool reads_in_place(const Plan *plan, const Object *table) {
    for (size_t i = 0; i < plan->nodes.len; i++) {
        const PlanNode *node = &plan->nodes.items[i];
        if (node->kind == PLAN_SCAN && node->scan.relation == table->id && node->scan.arranged)
            return true;
    }
    return false;
}

static void add_input(Circuit *circuit, const Plan *plan, const char *name) {
    Input input = {catalog_find(circuit->catalog, PUBLIC_SCHEMA_ID, name),
                   .builder.pool = circuit->storage.pool};
    if (reads_in_place(plan, input.table))
        input.spine = spine_new(SPINE_WEIGHTED, circuit->storage.merger);
    list_push(&circuit->arena, &circuit->inputs, input);
}

Circuit *circuit_open(const Workload *workload, int workers) {
    Error err;
    Circuit *circuit = mem_zalloc(sizeof *circuit);
    require((circuit->catalog = define(workload->sql, &err)), &err);
    require((circuit->storage.pool = pool_open(workers, &err)), &err);
    require((circuit->storage.merger = merger_open(NULL, SIZE_MAX, &err)), &err);
    circuit->state.storage = &circuit->storage;

    const Object *view = catalog_find(circuit->catalog, PUBLIC_SCHEMA_ID, "result");
    const Plan *plan = maintained_plan(view, &circuit->env, &circuit->arena, &err);
    require(plan, &err);
    for (size_t t = 0; t < MAX_TABLES && workload->tables[t].name; t++)
        add_input(circuit, plan, workload->tables[t].name);
    FlowHost host = {circuit, flow_input, &circuit->env, &circuit->state, .maintained = true};
    require((circuit->flow = flow_open(plan, host, &err)), &err);
    return circuit;
}

static void add_row(Input *input, const RowChange *row, size_t rows_left, Arena *arena) {
    const TypeList *types = &input->table->layout.types;
    BatchList *batches = &input->batches;
    if (!batches->len || batches->items[batches->len - 1].len == BATCH_ROWS)
        list_push(arena, batches,
                  batch_new(arena, types->items, types->len, MIN(rows_left, (size_t)BATCH_ROWS)));
    Batch *batch = &batches->items[batches->len - 1];
    for (size_t c = 0; c < types->len; c++) batch->columns[c].values[batch->len].i = row->values[c];
    batch->weights[batch->len++] = row->weight;
}

static void arrange(Input *input) {
    if (!input->spine) return;
    for (size_t i = 0; i < input->batches.len; i++)
        builder_add_batch(&input->builder, &input->table->layout, &input->batches.items[i]);
    input->before = spine_snapshot(input->spine);
    input->change = builder_finish(&input->builder);
}

static void end_step(Input *input) {
    if (input->change) {
        spine_push(input->spine, input->change);
        spine_tidy(input->spine);
    }
    run_list_release(input->before);
    run_list_release(input->change);
    input->before = input->change = NULL;
    input->batches = (BatchList){0};
}

static void add_to_digest(Digest *digest, const Batch *batch, uint64_t step) {
    for (size_t i = 0; i < batch->len; i++) {
        uint64_t hash = mix(step + 1);
        for (size_t c = 0; c < batch->width; c++)
            hash = mix(hash + (uint64_t)batch->columns[c].values[i].i);
        digest->hash += hash * (uint64_t)batch->weights[i];
        digest->rows += batch->weights[i];
    }
}

static void run_flow(Circuit *circuit, Digest *digest) {
    Error err;
    Batch batch;
    OpStatus status;
    circuit->env.tick = (int64_t)circuit->steps + 1;
    flow_begin_step(circuit->flow, !circuit->steps);
    while ((status = flow_pull(circuit->flow, &batch, &err)) == OP_BATCH)
        add_to_digest(digest, &batch, circuit->steps);
    require(status != OP_FAILED, &err);
    RunList *faults = flow_take_faults(circuit->flow);
    require(!faults_describe(faults, &err), &err);
    run_list_release(faults);
    circuit->steps++;
}

void circuit_step(Circuit *circuit, const Step *step, Digest *digest) {
    Input *inputs = circuit->inputs.items;
    for (size_t i = 0; i < step->len; i++)
        add_row(&inputs[step->items[i].table], &step->items[i], step->len - i, &circuit->scratch);
    for (size_t i = 0; i < circuit->inputs.len; i++) arrange(&inputs[i]);
    run_flow(circuit, digest);
    for (size_t i = 0; i < circuit->inputs.len; i++) end_step(&inputs[i]);
    arena_reset(&circuit->scratch);
}

void circuit_close(Circuit *circuit) {
    merger_close(circuit->storage.merger);
    flow_close(circuit->flow);
    state_release(&circuit->state);
    for (size_t i = 0; i < circuit->inputs.len; i++) {
        spine_release(circuit->inputs.items[i].spine);
        builder_release(&circuit->inputs.items[i].builder);
    }
    pool_close(circuit->storage.pool);
    catalog_release(circuit->catalog);
    arena_release(&circuit->scratch);
    arena_release(&circuit->arena);
    free(circuit);
}
