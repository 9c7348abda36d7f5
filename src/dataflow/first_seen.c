/* dataflow/first_seen.c: DISTINCT over input that is never retracted. A row passes at once if its
 * key is new, and a key that comes again changes no state. */
#include "dataflow/op.h"
#include "dataflow/time/expire.h"

typedef struct FirstSeen {
    Op op;
    IntList columns;
    Layout layout;
    KeyTable *keys;
    const Batch *pending;
} FirstSeen;

static bool save_seen(void *context, const uint8_t *state, Buf *out) { return *state; }

static void load_seen(void *context, uint8_t *state, Reader *in) { *state = true; }

static bool first_seen_open(Op *op, Error *err) {
    FirstSeen *self = (FirstSeen *)op;
    self->layout = op_group_layout(op, op->node->aggregate.group, &self->columns);
    self->keys = op_key_table(op, 0, (KeyStateClass){1, NULL, save_seen, load_seen});
    op_expire(op, 0, op->node->aggregate.group, NULL, self->keys);
    return true;
}

static void first_seen_push(Op *op, int input, const Batch *batch) {
    ((FirstSeen *)op)->pending = batch;
}

static OpStatus first_seen_pull(Op *op, Batch *out, Error *err) {
    FirstSeen *self = (FirstSeen *)op;
    if (!self->pending) return OP_DRAINED;
    Arena *arena = &op->scratch;
    Batch rows = batch_project(arena, self->pending, self->columns.items, self->columns.len);
    self->pending = NULL;
    uint8_t **states = arena_alloc(arena, rows.len * sizeof *states);
    uint32_t *firsts = arena_alloc(arena, rows.len * sizeof *firsts);
    key_table_find(self->keys, layout_encode(&self->layout, &rows, arena), rows.len, states);
    size_t len = 0;
    for (uint32_t i = 0; i < rows.len; i++) {
        if (*states[i] || rows.weights[i] <= 0) continue;
        *states[i] = true;
        key_table_change(self->keys, states[i]);
        firsts[len++] = i;
    }
    key_table_trim(self->keys);
    *out = batch_gather(arena, &rows, firsts, len);
    for (size_t i = 0; i < len; i++) out->weights[i] = 1;
    return OP_BATCH;
}

const OpClass first_seen_class = {.size = sizeof(FirstSeen),
                                  .open = first_seen_open,
                                  .push = first_seen_push,
                                  .pull = first_seen_pull};
