#include "dataflow/time/oldest_session.h"

#include "values/encoding_int.h"

void oldest_session_open(OldestSession *self, Op *op, uint32_t slot) {
    size_t first = op->node->sessions.key.len;
    const Floor *const *floors = op->flow->timing ? op->flow->timing->nodes[op->id].floors : NULL;
    if (!floors || !floors[first]) return;
    *self = (OldestSession){op,
                            floors[first],
                            floors[first + 1],
                            op->node->types.items[first],
                            op_spine(op, slot),
                            op_register(op, slot + 1),
                            op_builder(op)};
    op_expire_at(op, self->firsts, self->type, 0, self->spans);
}

void oldest_session_close(OldestSession *self) {
    builder_release(&self->changes);
    buf_free(&self->bytes);
}

/* Valid until the next call. */
static Entry span_entry(OldestSession *self, int64_t first, int64_t last) {
    self->bytes.len = 0;
    key_put(&self->bytes, self->type, (SortKey){0}, &(Datum){.i = first});
    uint32_t key_len = (uint32_t)self->bytes.len;
    key_put(&self->bytes, self->type, (SortKey){0}, &(Datum){.i = last});
    buf_reserve(&self->bytes, ENCODING_SLACK);
    return (Entry){self->bytes.data, key_len, (uint32_t)self->bytes.len};
}

void oldest_session_note(OldestSession *self, int64_t first, int64_t last, int64_t weight) {
    if (!self->op) return;
    Entry entry = span_entry(self, first, last);
    builder_add(&self->changes, &entry, weight);
}

/* The closed sessions that it passes over are before what it finds, and so are not read again. */
static int64_t find_oldest(OldestSession *self, int64_t from, int64_t limit) {
    int64_t open = time_ceiling(self->type, self->lasts->value).i, found = limit;
    Entry entry = span_entry(self, time_ceiling(self->type, from).i, open);
    RunList *spans = spine_snapshot(self->spans);
    Cursor cursor = {0};
    cursor_open(&cursor, spans, NULL, &self->op->flow->damage);
    cursor_scan(&cursor, entry_bytes(&entry));
    while (cursor_next(&cursor, &entry)) {
        Datum first, last;
        int_read(int_read(entry.ptr, true, &first.i), true, &last.i);
        if (last.i < open) continue;
        found = MIN(time_of(self->type, first), limit);
        break;
    }
    cursor_close(&cursor);
    run_list_release(spans);
    return found;
}

void oldest_session_publish(OldestSession *self) {
    Op *op = self->op;
    if (!op) return;
    RunList *change = builder_finish(&self->changes);
    spine_push(self->spans, change);
    if (change && op->repeats) spine_tidy(self->spans);
    run_list_release(change);
    int64_t *start = register_value(self->start);
    int64_t times = op_floor(op, 0, (int)op->node->sessions.key.len);
    if (op->flow->is_first_step) *start = NO_FLOOR;
    if (times > *start) *start = find_oldest(self, *start, times);
    formulas_publish(&op->flow->timing->formulas, &op->flow->host, self->firsts, *start);
}
