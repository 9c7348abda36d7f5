/* Drives a window over one table of small integers, a change at a time. */
#pragma once

#include "arrangements/builder.h"
#include "arrangements/cursor.h"
#include "dataflow/flow.h"
#include "unit.h"

/* The table's columns, then the constant that the plan adds. */
enum { PART, ORDER, VALUE, PASSES, OFFSET, STORED, CONSTANT = STORED, WIDTH };
enum { CALLS_MAX = 3, ROWS_MAX = 2000, NIL = INT32_MIN };

typedef struct Row {
    int64_t cells[WIDTH];
} Row;

typedef struct Rig {
    Arena arena;
    uint64_t seed;
    PlanNode nodes[3];
    Plan plan;
    WindowPlan *window;
    int64_t constant;
    Layout input, output;
    Env env;
    Storage storage;
    State state;
    Flow *flow;
    bool has_stepped;
    Builder change;
    RunList *changed;
    RunList *emitted; /* Everything so far. */
    size_t last_emitted;
    int64_t faults;
    Row rows[ROWS_MAX];
    size_t count;
} Rig;

static int64_t below(Rig *rig, int64_t bound) {
    return (int64_t)unit_below(&rig->seed, (size_t)bound);
}

/* A fold whose result depends on every value and on their order. */
static int64_t mix(int64_t digest, int64_t value) { return (digest * 31 + value + 7) % 1000003; }

static bool digest(Call *call, const int64_t *weights, Datum *out) {
    out->i = 0;
    for (size_t i = 0; i < call->len; i++)
        for (int64_t w = 0; w < weights[i]; w++) out->i = mix(out->i, call->args[0].values[i].i);
    return true;
}

static const Func digest_func = {"digest", {TYPE_INT4}, TYPE_INT8, FUNC_AGGREGATE, .fold = digest};

static const Func *find_func(const char *name, size_t arg_count) {
    size_t count;
    const Func *const *funcs = func_overloads(name, &count), *found = &digest_func;
    for (size_t i = 0; i < count; i++)
        if (func_arg_count(funcs[i]) == arg_count &&
            (found == &digest_func || funcs[i]->args[0] == TYPE_INT4))
            found = funcs[i];
    ck_assert_str_eq(found->name, name);
    return found;
}

static FlowInput read_input(void *context, uint32_t relation) {
    Rig *rig = context;
    return (FlowInput){&rig->input, .change = rig->changed};
}

static Rig *rig_new(uint64_t seed, int64_t constant) {
    Rig *rig = mem_zalloc(sizeof *rig);
    Arena *arena = &rig->arena;
    PlanNode *scan = &rig->nodes[0], *map = &rig->nodes[1], *window = &rig->nodes[2];
    rig->seed = seed;
    rig->constant = constant;
    rig->state.storage = &rig->storage;
    rig->plan = (Plan){{rig->nodes, 3}};
    rig->window = &window->window;
    scan->kind = PLAN_SCAN, map->kind = PLAN_MAP, window->kind = PLAN_WINDOW;
    list_push(arena, &map->inputs, 0);
    list_push(arena, &window->inputs, 1);
    for (int c = 0; c < WIDTH; c++) {
        Type type = type_of(c == PASSES ? TYPE_BOOL : TYPE_INT4);
        list_push(arena, &map->types, type);
        list_push(arena, &window->types, type);
        list_push(arena, &map->map.outputs,
                  c == CONSTANT ? expr_int(arena, TYPE_INT4, constant)
                                : expr_column(arena, type, c));
        if (c == CONSTANT) continue;
        list_push(arena, &scan->types, type);
        list_push(arena, &scan->scan.columns, c);
    }
    rig->input.types = scan->types;
    return rig;
}

static void rig_free(Rig *rig) {
    flow_close(rig->flow);
    state_release(&rig->state);
    builder_release(&rig->change);
    run_list_release(rig->emitted);
    arena_release(&rig->arena);
    free(rig);
}

static WindowCall *add_call(Rig *rig, const Func *func, int offset_column, Frame frame) {
    WindowCall call = {func, .filter = NO_COLUMN, .frame = frame};
    int args[] = {func->window == WINDOW_NTILE ? offset_column : VALUE, offset_column, ORDER};
    for (size_t a = 0; a < func_arg_count(func); a++) list_push(&rig->arena, &call.args, args[a]);
    bool is_concrete = func->result == TYPE_INT8 || func->result == TYPE_FLOAT8;
    list_push(&rig->arena, &rig->nodes[2].types, type_of(is_concrete ? func->result : TYPE_INT4));
    list_push(&rig->arena, &rig->window->calls, call);
    rig->output.types = rig->nodes[2].types;
    return &rig->window->calls.items[rig->window->calls.len - 1];
}

static void reopen(Rig *rig, bool maintained) {
    Error err;
    flow_close(rig->flow);
    rig->flow = flow_open(&rig->plan,
                          (FlowHost){rig, read_input, &rig->env, &rig->state, maintained}, &err);
    ck_assert_msg(rig->flow, "%s", err.message);
}

static Batch batch_of_row(Arena *arena, const TypeList *types, const Row *row, int64_t weight) {
    Batch batch = batch_new(arena, types->items, types->len, 1);
    batch.len = 1;
    batch.weights[0] = weight;
    for (size_t c = 0; c < MIN(types->len, (size_t)WIDTH); c++) {
        batch.columns[c].values->i = row->cells[c];
        *batch.columns[c].nulls = row->cells[c] == NIL;
    }
    return batch;
}

static void change_row(Rig *rig, const Row *row, int64_t weight) {
    Arena arena = {0};
    Batch batch = batch_of_row(&arena, &rig->input.types, row, weight);
    builder_add_batch(&rig->change, &rig->input, &batch);
    arena_release(&arena);
}

static void step(Rig *rig) {
    Builder output = {0};
    Batch batch;
    Error err;
    OpStatus status;
    rig->changed = builder_finish(&rig->change);
    rig->last_emitted = 0;
    flow_begin_step(rig->flow, !rig->has_stepped);
    while ((status = flow_pull(rig->flow, &batch, &err)) == OP_BATCH) {
        unit_check(batch.len <= BATCH_ROWS);
        builder_add_batch(&output, &rig->output, &batch);
        rig->last_emitted += batch.len;
    }
    ck_assert_msg(status == OP_DRAINED, "%s", err.message);
    RunList *faults = flow_take_faults(rig->flow);
    rig->faults += run_list_totals(faults).weight;
    rig->has_stepped = true;
    run_list_append(&rig->emitted, builder_finish(&output));
    run_list_release(faults);
    run_list_release(rig->changed);
    builder_release(&output);
}

static bool cancels(const RunList *a, const RunList *b) {
    Cursor cursor = {0};
    Error damage = {0};
    Entry entry;
    cursor_open(&cursor, a, b, &damage);
    cursor_scan(&cursor, (Bytes){0});
    bool is_empty = !cursor_next(&cursor, &entry);
    cursor_close(&cursor);
    return is_empty;
}
