/* dataflow/loop/replay.c: runs an operator that is not linear in the body of a mutual loop.
 * Its only state is each key's input, round by round. A run replays the keys that it changes
 * through two throwaway copies of the ordinary operator, one given the input as it was and one as
 * it now is, and emits the difference. So a change costs as much as its key's whole input. */
#include "dataflow/loop/agenda.h"
#include "dataflow/outbox.h"

enum { OLD, NEW, MOST_INPUTS = 2 };

typedef struct Input {
    Layout layout;
    Spine *history;
    RunList *before; /* The history before this run. */
    Builder change;
    Agenda recalled; /* From `before`, for the keys that this run has changed. */
    RunList *given;  /* To the copy that is being stepped. */
} Input;

typedef struct Copy {
    State state;
    Flow *flow;
} Copy;

typedef struct Replay {
    Op op;
    Plan plan;
    Input inputs[MOST_INPUTS];
    size_t input_count;
    Layout layout;
    Outbox outbox;
    Cursor changes, history;
    bool has_run;
    /* For the run: */
    Copy copies[2];
    State seen_state;
    KeyTable *seen; /* A bool per key. */
} Replay;

bool needs_replay(const Plan *plan, const PlanNode *node) {
    if (node->kind != PLAN_JOIN)
        return node->kind == PLAN_AGGREGATE || node->kind == PLAN_TOPK || node->kind == PLAN_WINDOW;
    return plan->nodes.items[node->inputs.items[0]].kind != PLAN_STAMP &&
           plan->nodes.items[node->inputs.items[1]].kind != PLAN_STAMP;
}

static bool replay_open(Op *op, Error *err) {
    Replay *self = (Replay *)op;
    Arena *arena = &op->flow->arena;
    PlanNode node = *op->node;
    node.inputs = (IntList){0};
    self->input_count = op->node->inputs.len;
    for (uint32_t i = 0; i < self->input_count; i++) {
        PlanNode scan = {PLAN_SCAN, .types = op_input(op, (int)i)->types, .scan.relation = i};
        for (size_t c = 0; c < scan.types.len; c++) list_push(arena, &scan.scan.columns, (int)c);
        list_push(arena, &self->plan.nodes, scan);
        list_push(arena, &node.inputs, (int)i);
        self->inputs[i] = (Input){history_layout(arena, types_stamped(arena, scan.types),
                                                 operator_key(op->node, (int)i, arena)),
                                  op_spine(op, i), .change = op_builder(op)};
    }
    list_push(arena, &self->plan.nodes, node);
    self->layout.types = node.types;
    self->outbox.builder = op_builder(op);
    return true;
}

static void replay_push(Op *op, int input, const Batch *batch) {
    Input *side = &((Replay *)op)->inputs[input];
    Batch rows = batch_stamped(&op->scratch, batch, op->loop->round);
    builder_add_batch(&side->change, &side->layout, &rows);
}

static FlowInput given_input(void *context, uint32_t relation) {
    const Input *input = &((Replay *)context)->inputs[relation];
    return (FlowInput){.layout = &input->layout, .change = input->given};
}

static void add_faults(Replay *self, Flow *flow, int64_t sign) {
    RunList *faults = flow_take_faults(flow);
    cursor_open(&self->changes, faults, NULL, &self->op.flow->damage);
    cursor_scan(&self->changes, (Bytes){0});
    for (Entry fault; sign && cursor_next(&self->changes, &fault);)
        builder_add(self->op.faults, &fault, sign * fault.weight);
    run_list_release(faults);
}

/* Adds the copy's output and faults to the operator's, times `sign`. */
static bool step_copy(Replay *self, Flow *flow, bool is_first, int64_t sign, Error *err) {
    Batch batch;
    OpStatus status;
    flow_begin_step(flow, is_first);
    while ((status = flow_pull(flow, &batch, err)) == OP_BATCH) {
        int64_t *weights = arena_alloc(&self->op.scratch, batch.len * sizeof *weights);
        for (size_t i = 0; i < batch.len; i++) weights[i] = sign * batch.weights[i];
        batch.weights = weights;
        builder_add_batch(&self->outbox.builder, &self->layout, &batch);
        arena_reset(&self->op.scratch);
    }
    add_faults(self, flow, sign);
    return status != OP_FAILED;
}

static void end_run(void *context) {
    Replay *self = context;
    for (int version = OLD; version <= NEW; version++) {
        flow_close(self->copies[version].flow);
        state_release(&self->copies[version].state);
        self->copies[version].flow = NULL;
    }
    for (size_t i = 0; i < self->input_count; i++) {
        run_list_release(self->inputs[i].before);
        self->inputs[i].before = NULL;
    }
    key_table_close(self->seen);
    state_release(&self->seen_state);
    self->seen = NULL;
}

static bool begin_run(Replay *self, Error *err) {
    FlowContext *context = self->op.flow;
    Storage *storage = context->host.state->storage;
    arena_defer(&self->op.loop->run, end_run, self);
    self->seen_state.storage = storage;
    self->seen = key_table_open((KeyStateClass){.size = sizeof(bool)},
                                state_spine(&self->seen_state, 0, 0, SPINE_LATEST), storage,
                                &context->damage);
    for (size_t i = 0; i < self->input_count; i++)
        self->inputs[i].before = spine_snapshot(self->inputs[i].history);
    /* What the operator emits for no input, it must emit only once. */
    bool is_new = context->is_first_step && !self->has_run;
    self->has_run = true;
    for (int version = OLD; version <= NEW; version++) {
        Copy *copy = &self->copies[version];
        copy->state.storage = storage;
        FlowHost host = {self, given_input, context->host.env, &copy->state, .maintained = true};
        copy->flow = flow_open(&self->plan, host, err);
        if (!copy->flow || !step_copy(self, copy->flow, true, version == NEW && is_new, err))
            return false;
    }
    return true;
}

/* Both copies get the key's earlier rounds now, and its later ones as the loop reaches them. */
static void recall_key(Replay *self, Bytes key) {
    Op *op = &self->op;
    for (size_t i = 0; i < self->input_count; i++) {
        if (!self->inputs[i].before) continue;
        cursor_open(&self->history, self->inputs[i].before, NULL, &op->flow->damage);
        cursor_find(&self->history, key);
        for (Entry entry; cursor_next(&self->history, &entry);) {
            int64_t round = history_round(&entry);
            agenda_add(&self->inputs[i].recalled, op, MAX(round, op->loop->round), &entry);
        }
    }
}

static void recall_changed_keys(Replay *self, const RunList *left, const RunList *right) {
    if (!self->inputs[0].before && !self->inputs[1].before) return;
    for (int i = 0; i < MOST_INPUTS; i++) {
        cursor_open(&self->changes, i ? right : left, NULL, &self->op.flow->damage);
        cursor_scan(&self->changes, (Bytes){0});
        for (Entry entry; cursor_next(&self->changes, &entry);) {
            uint8_t *seen;
            key_table_get(self->seen, &entry, 1, &seen);
            if (!*seen) recall_key(self, entry_key(&entry));
            *seen = true;
        }
    }
}

static bool step_version(Replay *self, int version, Error *err) {
    if (!self->inputs[0].given && !self->inputs[1].given) return true;
    return step_copy(self, self->copies[version].flow, false, version == NEW ? 1 : -1, err);
}

static bool replay_round(Replay *self, RunList *const changes[MOST_INPUTS], Error *err) {
    Input *inputs = self->inputs;
    recall_changed_keys(self, changes[0], changes[1]);
    for (size_t i = 0; i < self->input_count; i++) {
        inputs[i].given = agenda_take(&inputs[i].recalled, self->op.loop->round);
        loop_wake_at(self->op.loop, agenda_next(&inputs[i].recalled));
        op_keep(&self->op, inputs[i].history, changes[i]);
    }
    bool ok = step_version(self, OLD, err);
    for (size_t i = 0; i < self->input_count; i++)
        run_list_append(&inputs[i].given, run_list_retain(changes[i]));
    ok = ok && step_version(self, NEW, err);
    for (size_t i = 0; i < self->input_count; i++) {
        run_list_release(inputs[i].given);
        inputs[i].given = NULL;
    }
    return ok;
}

static bool replay_seal(Op *op, Error *err) {
    Replay *self = (Replay *)op;
    RunList *changes[MOST_INPUTS] = {builder_finish(&self->inputs[0].change),
                                     builder_finish(&self->inputs[1].change)};
    if (!self->seen && !changes[0] && !changes[1] && !op->flow->is_first_step) return true;
    bool ok = (self->seen || begin_run(self, err)) && replay_round(self, changes, err);
    run_list_release(changes[0]);
    run_list_release(changes[1]);
    outbox_seal(&self->outbox, op);
    return ok;
}

static OpStatus replay_pull(Op *op, Batch *out, Error *err) {
    Replay *self = (Replay *)op;
    return outbox_pull(&self->outbox, op, &self->layout, out);
}

static void replay_close(Op *op) {
    Replay *self = (Replay *)op;
    for (size_t i = 0; i < self->input_count; i++) {
        builder_release(&self->inputs[i].change);
        agenda_release(&self->inputs[i].recalled);
    }
    outbox_close(&self->outbox);
    cursor_close(&self->changes);
    cursor_close(&self->history);
}

const OpClass replay_class = {sizeof(Replay), replay_open, replay_push,
                              replay_seal,    replay_pull, replay_close};
