#include "dataflow/outbox.h"

void outbox_seal(Outbox *outbox, Op *op) {
    outbox_start(outbox, op, builder_finish(&outbox->builder));
}

void outbox_start(Outbox *outbox, Op *op, RunList *runs) {
    outbox->runs = runs;
    cursor_open(&outbox->cursor, outbox->runs, NULL, &op->flow->damage);
    cursor_scan(&outbox->cursor, (Bytes){0});
}

OpStatus outbox_pull(Outbox *outbox, Op *op, const Layout *layout, Batch *out) {
    Entry entries[BATCH_ROWS];
    size_t len = cursor_take(&outbox->cursor, entries, BATCH_ROWS);
    if (len) {
        *out = layout_decode(layout, entries, len, NULL, layout->types.len, &op->scratch);
        return OP_BATCH;
    }
    run_list_release(outbox->runs);
    outbox->runs = NULL;
    return OP_DRAINED;
}

void outbox_close(Outbox *outbox) {
    builder_release(&outbox->builder);
    run_list_release(outbox->runs);
    cursor_close(&outbox->cursor);
}
