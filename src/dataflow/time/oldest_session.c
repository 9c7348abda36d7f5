#include "dataflow/time/oldest_session.h"

#include "values/encoding_int.h"

/* A sweep pays when so many sessions have closed for each open one, and at least the second. */
enum { CLOSED_PER_OPEN = 2, CLOSED_MIN = 16 };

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
    op_expire_starts(op, self->firsts, self->type, self->spans);
}

void oldest_session_close(OldestSession *self) {
    builder_release(&self->changes);
    buf_free(&self->bytes);
    list_free(&self->starts.open);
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
    self->notes++;
}

/* The sessions from some start on, in order. */
typedef struct Walk {
    RunList *spans;
    Cursor cursor;
    int64_t least_open; /* Of the last times. */
    Datum first;
    bool is_open;
} Walk;

static void walk_begin(Walk *walk, OldestSession *self, int64_t from) {
    *walk = (Walk){spine_snapshot(self->spans),
                   .least_open = time_ceiling(self->type, self->lasts->value).i};
    Entry entry = span_entry(self, time_ceiling(self->type, from).i, walk->least_open);
    cursor_open(&walk->cursor, walk->spans, NULL, &self->op->flow->damage);
    cursor_scan(&walk->cursor, entry_bytes(&entry));
}

static bool walk_next(Walk *walk) {
    Entry entry;
    int64_t last;
    if (!cursor_next(&walk->cursor, &entry)) return false;
    int_read(int_read(entry.ptr, true, &walk->first.i), true, &last);
    walk->is_open = last >= walk->least_open;
    return true;
}

static void walk_end(Walk *walk) {
    cursor_close(&walk->cursor);
    run_list_release(walk->spans);
}

/* The closed sessions that it passes over are before what it finds, and so are not read again. */
static int64_t find_oldest(OldestSession *self, int64_t from, int64_t limit) {
    Walk walk;
    walk_begin(&walk, self, from);
    while (!walk.is_open && walk_next(&walk)) continue;
    walk_end(&walk);
    return walk.is_open ? MIN(time_of(self->type, walk.first), limit) : limit;
}

/* NULL unless a sweep would pay. The changes since the last survey pay for this one. */
static const OpenStarts *survey(OldestSession *self, int64_t oldest, int64_t limit) {
    if (oldest >= limit || self->notes < self->surveyed + CLOSED_MIN ||
        !op_expiry(self->op, 0).floor)
        return NULL;
    OpenStarts *starts = &self->starts;
    starts->limit = time_ceiling(self->type, limit).i;
    starts->open.len = self->notes = self->surveyed = 0;
    Walk walk;
    uint64_t open = 0;
    for (walk_begin(&walk, self, oldest); walk_next(&walk); self->surveyed++) {
        open += walk.is_open;
        if (walk.is_open && walk.first.i < starts->limit)
            list_push(NULL, &starts->open, walk.first.i);
    }
    walk_end(&walk);
    return self->surveyed - open >= CLOSED_PER_OPEN * open + CLOSED_MIN ? starts : NULL;
}

void oldest_session_publish(OldestSession *self) {
    Op *op = self->op;
    if (!op) return;
    op_add_built(op, self->spans, &self->changes);
    int64_t *start = register_value(self->start);
    int64_t times = op_floor(op, 0, (int)op->node->sessions.key.len);
    if (op->flow->is_first_step) *start = NO_FLOOR;
    if (times > *start) *start = find_oldest(self, *start, times);
    formulas_publish(&op->flow->timing->formulas, &op->flow->host, self->firsts, *start);
    ((Floor *)self->firsts)->starts = survey(self, *start, times);
}
