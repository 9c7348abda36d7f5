/* dataflow/loop/mutual.c: WITH MUTUALLY RECURSIVE. What a definition gains or loses in one round,
 * its variable does in the next. Rounds in which no operator has work are skipped. */
#include "dataflow/loop/brake.h"

typedef struct Mutual {
    Op op;
    Brake brake;
    Layout *layouts; /* By variable. */
    Builder change;
    bool again;
} Mutual;

static bool mutual_open(Op *op, Error *err) {
    Mutual *self = (Mutual *)op;
    Arena *arena = &op->flow->arena;
    brake_open(&self->brake, op);
    self->layouts = ARENA_ARRAY(arena, Layout, op->node->inputs.len);
    for (size_t i = 0; i < op->node->inputs.len; i++)
        self->layouts[i] = feed_layout(arena, op_input(op, (int)i)->types);
    self->change = op_builder(op);
    return true;
}

static void mutual_push(Op *op, int input, const Batch *batch) {
    Mutual *self = (Mutual *)op;
    Batch rows = batch_stamped(&op->scratch, batch, op->loop->round + 1);
    rows = batch_stamped(&op->scratch, &rows, input);
    builder_add_batch(&self->change, &self->layouts[input], &rows);
}

/* A one-off query fails only for a row that is still there when the loop ends, as a view does. */
static bool raise_remaining_fault(Op *op, Error *err) {
    RunList *faults = builder_finish(&op->loop->faults);
    bool failed = faults_describe(faults, err);
    run_list_release(faults);
    return !failed;
}

static bool mutual_seal(Op *op, Error *err) {
    Mutual *self = (Mutual *)op;
    Loop *loop = op->loop;
    RunList *change = builder_finish(&self->change);
    int64_t round = change ? loop->round + 1 : loop->wake;
    if (round != NO_ROUND) brake_begin(&self->brake);
    if (self->brake.running) round = MIN(round, brake_next(&self->brake, loop->round));
    self->again = round != NO_ROUND;
    if (self->again) {
        loop->wake = NO_ROUND;
        brake_admit(&self->brake, round, change);
        return true;
    }
    loop_end_run(loop);
    if (self->brake.running && !brake_end(&self->brake, err)) return false;
    return op->flow->host.maintained || raise_remaining_fault(op, err);
}

static OpStatus mutual_pull(Op *op, Batch *out, Error *err) {
    Mutual *self = (Mutual *)op;
    if (!self->again) return OP_DRAINED;
    self->again = false;
    return OP_AGAIN;
}

static void mutual_close(Op *op) {
    brake_close(&((Mutual *)op)->brake);
    builder_release(&((Mutual *)op)->change);
}

const OpClass mutual_class = {sizeof(Mutual), mutual_open, mutual_push,
                              mutual_seal,    mutual_pull, mutual_close};
