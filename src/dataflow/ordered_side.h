/* dataflow/ordered_side.h: an input of a join with an inequality, kept by its keys and then in the
 * inequality's order. The input's number is its spine's slot. */
#pragma once

#include "dataflow/op.h"

typedef struct OrderedSide {
    Layout layout;
    Spine *spine;
    Builder builder;
    RunList *before, *change; /* For the step. */
    Cursor changes;
} OrderedSide;

void ordered_side_open(OrderedSide *side, Op *op, int input, SortKey order);
void ordered_side_seal(OrderedSide *side, Op *op); /* `changes` is then at its start. */
void ordered_side_end_step(OrderedSide *side, Op *op);
void ordered_side_close(OrderedSide *side);
