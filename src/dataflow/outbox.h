/* dataflow/outbox.h: an operator's rows, sorted and consolidated before they are emitted.
 * Ownership: a zeroed one is empty, and must be closed. Batches are in the operator's scratch. */
#pragma once

#include "dataflow/op.h"

typedef struct Outbox {
    Builder builder;
    RunList *runs;
    Cursor cursor;
} Outbox;

void outbox_seal(Outbox *outbox, Op *op); /* Starts emitting what the builder has. */
void outbox_start(Outbox *outbox, Op *op, RunList *runs); /* Or these, which it takes. */
OpStatus outbox_pull(Outbox *outbox, Op *op, const Layout *layout, Batch *out);
void outbox_close(Outbox *outbox);
