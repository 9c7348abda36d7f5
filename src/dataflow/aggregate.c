/* dataflow/aggregate.c: GROUP BY and DISTINCT. A group's row is noted when a step first touches it,
 * and at the end of the step it is replaced if it has changed. */
#include "dataflow/reducer.h"
#include "dataflow/spellings.h"
#include "dataflow/time/expire.h"

enum { GROUPS_SLOT, FIRST_REDUCER_SLOT };

/* A backfill emits what it has whenever it has touched this many groups, to bound its memory. */
enum { BACKFILL_GROUPS = 1 << 20 };

/* The start of a group's state. Its spellings, if the key has any, and the reducers' parts follow.
 */
typedef struct Group {
    _Alignas(16) int64_t rows;
    bool touched;
} Group;

typedef struct Aggregate {
    Op op;
    IntList group_columns;
    Layout group_layout, row_layout;
    bool has_spellings;
    Reducer *reducers;
    size_t reducer_count;
    KeyTable *groups;
    /* For the step: */
    LIST(uint8_t *) touched;
    LIST(Entry) old_rows; /* Beside `touched`; weight 0 for a group that had none. */
    Arena old_bytes;
    size_t emitted;
    bool emitting;
    bool has_emitted; /* Ever, since the flow was opened. */
} Aggregate;

static Spellings *spellings_of(const uint8_t *state) {
    return (Spellings *)(state + sizeof(Group));
}

static bool save_group(void *context, const uint8_t *state, Buf *out) {
    const Aggregate *self = context;
    int64_t rows = ((const Group *)state)->rows;
    if (!rows) return false;
    buf_put_int(out, rows);
    if (self->has_spellings) spellings_save(spellings_of(state), out);
    for (size_t r = 0; r < self->reducer_count; r++) reducer_save(&self->reducers[r], state, out);
    return true;
}

static void load_group(void *context, uint8_t *state, Reader *in) {
    const Aggregate *self = context;
    ((Group *)state)->rows = reader_int(in);
    if (self->has_spellings) spellings_load(spellings_of(state), in);
    for (size_t r = 0; r < self->reducer_count; r++) reducer_load(&self->reducers[r], state, in);
}

static void release_group(void *context, uint8_t *state) {
    const Aggregate *self = context;
    if (self->has_spellings) spellings_release(spellings_of(state));
    for (size_t r = 0; r < self->reducer_count; r++) reducer_release(&self->reducers[r], state);
}

static bool aggregate_open(Op *op, Error *err) {
    Aggregate *self = (Aggregate *)op;
    const AggregatePlan *plan = &op->node->aggregate;
    Arena *arena = &op->flow->arena;
    self->row_layout.types = op->node->types;
    self->group_layout = op_group_layout(op, plan->group, &self->group_columns);
    for (size_t k = 0; k < plan->group.len; k++)
        self->has_spellings |= !type_has_one_spelling(op->node->types.items[k]);
    size_t size = sizeof(Group) + (self->has_spellings ? sizeof(Spellings) : 0);
    self->reducer_count = plan->calls.len;
    self->reducers = ARENA_ARRAY(arena, Reducer, plan->calls.len);
    for (size_t r = 0; r < plan->calls.len; r++)
        size += (reducer_open(&self->reducers[r], op, r, size, (uint32_t)(FIRST_REDUCER_SLOT + r)) +
                 15) &
                ~(size_t)15;
    self->groups = op_key_table(op, GROUPS_SLOT,
                                (KeyStateClass){size, self, save_group, load_group, release_group});
    op_expire(op, 0, plan->group, NULL, self->groups);
    return true;
}

/* The rows of the groups as they stand, weighted `sign`, or 0 for a group that is empty or fails.
 */
static bool render(Aggregate *self, uint8_t *const *states, size_t len, int64_t sign, Batch *out,
                   Error *err) {
    Op *op = &self->op;
    Arena *arena = &op->scratch;
    Entry *groups = arena_alloc(arena, len * sizeof *groups);
    for (size_t i = 0; i < len; i++) {
        Bytes spelling =
            self->has_spellings ? spellings_least(spellings_of(states[i])) : (Bytes){0};
        bool exists = ((const Group *)states[i])->rows || op->node->aggregate.scalar;
        groups[i] =
            entry_new(arena, key_table_key(self->groups, states[i]), spelling, exists ? sign : 0);
    }
    Batch keys =
        layout_decode(&self->group_layout, groups, len, NULL, self->group_columns.len, arena);
    Batch results = {len, self->reducer_count, ARENA_ARRAY(arena, Vec, self->reducer_count)};
    const Fault **faults = ARENA_ARRAY(arena, const Fault *, len);
    for (size_t r = 0; r < self->reducer_count; r++)
        results.columns[r] = reducer_results(&self->reducers[r], groups, states, len, faults);
    for (size_t i = 0; i < len; i++) {
        if (!faults[i] || !keys.weights[i]) continue;
        if (!op_fault(op, faults[i], &keys, i, err)) return false;
        keys.weights[i] = 0;
    }
    *out = keys;
    batch_add_columns(arena, out, &results);
    return true;
}

/* Notes the rows of the groups from `first` on in `touched`, before they change. */
static void note_old_rows(Aggregate *self, size_t first) {
    Op *op = &self->op;
    size_t len = self->touched.len - first;
    Batch rows;
    Error unused; /* Only a view has old rows, and its faults are data. */
    bool has_old = !op->flow->is_first_step || self->has_emitted;
    const Entry *entries = NULL;
    if (len && has_old && render(self, self->touched.items + first, len, -1, &rows, &unused))
        entries = layout_encode(&self->row_layout, &rows, &self->old_bytes);
    for (size_t i = 0; i < len; i++)
        list_push(NULL, &self->old_rows, entries ? entries[i] : (Entry){0});
}

static void touch(Aggregate *self, const Entry *keys, size_t len, uint8_t **states) {
    size_t first = self->touched.len;
    key_table_get(self->groups, keys, len, states);
    for (size_t i = 0; i < len; i++) {
        Group *group = (Group *)states[i];
        if (!group->touched) list_push(NULL, &self->touched, states[i]);
        group->touched = true;
    }
    note_old_rows(self, first);
}

static void begin_emitting(Aggregate *self) {
    for (size_t r = 0; r < self->reducer_count; r++) reducer_settle(&self->reducers[r]);
    self->emitting = self->has_emitted = true;
}

static void aggregate_push(Op *op, int input, const Batch *batch) {
    Aggregate *self = (Aggregate *)op;
    Batch group =
        batch_project(&op->scratch, batch, self->group_columns.items, self->group_columns.len);
    const Entry *keys = layout_encode(&self->group_layout, &group, &op->scratch);
    uint8_t **states = arena_alloc(&op->scratch, batch->len * sizeof *states);
    touch(self, keys, group.width ? batch->len : 1, states);
    for (size_t i = 0; i < batch->len; i++) {
        if (!group.width) states[i] = states[0];
        ((Group *)states[i])->rows = weight_add(((Group *)states[i])->rows, batch->weights[i]);
        if (self->has_spellings)
            spellings_add(spellings_of(states[i]), entry_value(&keys[i]), batch->weights[i]);
    }
    for (size_t r = 0; r < self->reducer_count; r++) reducer_add(&self->reducers[r], batch, states);
    if (op->flow->host.maintained && op->flow->is_first_step &&
        self->touched.len >= BACKFILL_GROUPS)
        begin_emitting(self);
}

static bool aggregate_seal(Op *op, Error *err) {
    Aggregate *self = (Aggregate *)op;
    uint8_t *state;
    Entry no_key = entry_new(&op->scratch, (Bytes){0}, (Bytes){0}, 1);
    if (op->node->aggregate.scalar && op->flow->is_first_step) touch(self, &no_key, 1, &state);
    if (self->touched.len) begin_emitting(self);
    return true;
}

/* Turns the groups' new rows into their change: old row out, new row in, unless they are equal. */
static Batch replace_rows(Aggregate *self, const Batch *rows, const Entry *old_rows) {
    Arena *arena = &self->op.scratch;
    bool is_all_new = true;
    for (size_t i = 0; i < rows->len; i++) is_all_new &= !old_rows[i].weight && rows->weights[i];
    if (is_all_new) return *rows;
    const Entry *new_rows = layout_encode(&self->row_layout, rows, arena);
    Entry *changes = arena_alloc(arena, 2 * rows->len * sizeof *changes);
    size_t len = 0;
    for (size_t i = 0; i < rows->len; i++) {
        if (old_rows[i].weight && new_rows[i].weight && !entry_compare(&old_rows[i], &new_rows[i]))
            continue;
        if (old_rows[i].weight) changes[len++] = old_rows[i];
        if (new_rows[i].weight) changes[len++] = new_rows[i];
    }
    return layout_decode(&self->row_layout, changes, len, NULL, rows->width, arena);
}

static void end_emitting(Aggregate *self) {
    self->emitting = false;
    self->emitted = self->touched.len = self->old_rows.len = 0;
    if (self->touched.cap > 16 * (size_t)BATCH_ROWS) {
        list_free(&self->touched);
        list_free(&self->old_rows);
    }
    arena_reset(&self->old_bytes);
    if (self->op.flow->host.maintained) key_table_trim(self->groups);
}

static OpStatus aggregate_pull(Op *op, Batch *out, Error *err) {
    Aggregate *self = (Aggregate *)op;
    if (!self->emitting) return OP_DRAINED;
    size_t len = MIN(self->touched.len - self->emitted, (size_t)BATCH_ROWS / 2);
    if (!len) {
        end_emitting(self);
        return OP_DRAINED;
    }
    uint8_t **states = self->touched.items + self->emitted;
    Batch rows;
    if (!render(self, states, len, 1, &rows, err)) return OP_FAILED;
    *out = replace_rows(self, &rows, self->old_rows.items + self->emitted);
    for (size_t i = 0; i < len; i++) ((Group *)states[i])->touched = false;
    self->emitted += len;
    return OP_BATCH;
}

static void aggregate_close(Op *op) {
    Aggregate *self = (Aggregate *)op;
    for (size_t r = 0; r < self->reducer_count; r++) reducer_close(&self->reducers[r]);
    list_free(&self->touched);
    list_free(&self->old_rows);
    arena_release(&self->old_bytes);
}

const OpClass aggregate_class = {sizeof(Aggregate), aggregate_open, aggregate_push,
                                 aggregate_seal,    aggregate_pull, aggregate_close};
