/* dataflow/loop/defer.c: holds each row until the loop reaches the greatest of its stamps, which is
 * when both rows of a joined pair exist, and then emits it without them. */
#include "dataflow/loop/agenda.h"
#include "dataflow/outbox.h"

typedef struct Defer {
    Op op;
    IntList kept;
    Layout layout;
    Agenda agenda;
    Outbox outbox;
} Defer;

static bool defer_open(Op *op, Error *err) {
    Defer *self = (Defer *)op;
    IntList stamps = op->node->stamps;
    self->layout.types = op->node->types;
    for (size_t column = 0, next = 0; column < op_input(op, 0)->types.len; column++) {
        if (next < stamps.len && (size_t)stamps.items[next] == column)
            next++;
        else
            list_push(&op->flow->arena, &self->kept, (int)column);
    }
    return true;
}

static void defer_push(Op *op, int input, const Batch *batch) {
    Defer *self = (Defer *)op;
    IntList stamps = op->node->stamps;
    Batch rows = batch_project(&op->scratch, batch, self->kept.items, self->kept.len);
    const Entry *entries = layout_encode(&self->layout, &rows, &op->scratch);
    for (size_t i = 0; i < batch->len; i++) {
        int64_t round = op->loop->round;
        for (size_t s = 0; s < stamps.len; s++)
            round = MAX(round, batch->columns[stamps.items[s]].values[i].i);
        agenda_add(&self->agenda, op, round, &entries[i]);
    }
}

static bool defer_seal(Op *op, Error *err) {
    Defer *self = (Defer *)op;
    outbox_start(&self->outbox, op, agenda_take(&self->agenda, op->loop->round));
    loop_wake_at(op->loop, agenda_next(&self->agenda));
    return true;
}

static OpStatus defer_pull(Op *op, Batch *out, Error *err) {
    Defer *self = (Defer *)op;
    return outbox_pull(&self->outbox, op, &self->layout, out);
}

static void defer_close(Op *op) {
    agenda_release(&((Defer *)op)->agenda);
    outbox_close(&((Defer *)op)->outbox);
}

const OpClass defer_class = {sizeof(Defer), defer_open, defer_push,
                             defer_seal,    defer_pull, defer_close};
