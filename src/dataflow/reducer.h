/* dataflow/reducer.h: one aggregate call, kept up to date for many groups. There are three ways:
 * an accumulator updates in place; min and max keep their best value, and the group's values for
 * when it goes; a fold keeps the values and recomputes. */
#pragma once

#include "dataflow/op.h"

typedef struct Reducer {
    Op *op;
    const AggregateCall *call;
    Type result;
    size_t offset;   /* Of its part of a group's state. */
    IntList columns; /* What it keeps of an input row: arguments, order, then the group. */
    Layout layout;
    Spine *values; /* NULL if it needs none. */
    Builder incoming;
    Cursor cursor;
} Reducer;

/* Returns how much of a group's state it takes. */
size_t reducer_open(Reducer *reducer, Op *op, size_t call, size_t offset, uint32_t slot);
void reducer_close(Reducer *reducer);

/* Row i of `batch` belongs to the group with `states[i]`. */
void reducer_add(Reducer *reducer, const Batch *batch, uint8_t *const *states);

/* A group has a result before rows are added to it, and again after this. */
void reducer_settle(Reducer *reducer);

/* One result per group, in the operator's scratch. A group that fails gets its first fault. */
Vec reducer_results(Reducer *reducer, const Entry *groups, uint8_t *const *states, size_t len,
                    const Fault **faults);

void reducer_save(const Reducer *reducer, const uint8_t *state, Buf *out);
void reducer_load(const Reducer *reducer, uint8_t *state, Reader *in);
void reducer_release(const Reducer *reducer, uint8_t *state);
