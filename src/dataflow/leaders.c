/* dataflow/leaders.c: a small top-k over input that is never retracted. A row that has lost can
 * never return, so a group's state is just its leading rows, side by side. A new row costs one
 * look-up and a binary search, and the input is not sorted. */
#include "dataflow/op.h"
#include "dataflow/time/expire.h"

/* A backfill emits what it has whenever the rows that it has let in take this much. */
#define STEP_BYTES (16 * MB)

typedef LIST(Entry) EntryList;

typedef struct Group {
    uint8_t *packed; /* Each row's length and entry bytes, in order. A copy counts as a row. */
    size_t size, last_at;
    size_t count;
    EntryList *next; /* The rows as the step has them, if it has changed any. */
} Group;

typedef struct Leaders {
    Op op;
    Layout layout;
    size_t limit;
    KeyTable *groups;
    /* For the step: */
    Arena arena;
    LIST(Group *) changed;
    size_t emitted;
    bool emitting;
} Leaders;

/* Changes to emit, and their rows' numbers. */
typedef struct Output {
    Entry *entries;
    Vec numbers;
    size_t len;
} Output;

static Entry unpack(const Group *group, size_t *at, uint32_t key_len) {
    uint64_t len;
    const uint8_t *ptr = varint_read(group->packed + *at, &len);
    *at = (size_t)(ptr + len - group->packed);
    return (Entry){ptr, key_len, (uint32_t)len, 1};
}

static bool save_group(void *context, const uint8_t *state, Buf *out) {
    const Group *group = (const Group *)state;
    buf_append(out, group->packed, group->size);
    return group->count;
}

static void load_group(void *context, uint8_t *state, Reader *in) {
    Group *group = (Group *)state;
    group->size = in->left;
    group->packed = memcpy(mem_alloc(in->left + ENCODING_SLACK), in->at, in->left);
    for (size_t at = 0; at < group->size; group->count++) {
        group->last_at = at;
        unpack(group, &at, 0);
    }
    key_table_note_heap(((Leaders *)context)->groups, state, group->size);
}

static void release_group(void *context, uint8_t *state) { free(((Group *)state)->packed); }

static bool leaders_open(Op *op, Error *err) {
    Leaders *self = (Leaders *)op;
    const TopKPlan *plan = &op->node->topk;
    int64_t limit = 0;
    if (!op_row_count(op, plan->limit, "LIMIT", &limit, err)) return false;
    self->limit = (size_t)limit;
    self->layout = (Layout){op_input(op, 0)->types, plan->group, plan->order};
    self->groups = op_key_table(
        op, 0, (KeyStateClass){sizeof(Group), self, save_group, load_group, release_group});
    op_expire(op, 0, plan->group, NULL, self->groups);
    return true;
}

static bool loses(const Leaders *self, const Group *group, const Entry *row) {
    if ((group->next ? group->next->len : group->count) < self->limit) return false;
    size_t at = group->last_at;
    Entry last = group->next ? group->next->items[self->limit - 1] : unpack(group, &at, 0);
    return entry_compare(row, &last) >= 0;
}

static void begin_change(Leaders *self, Group *group, uint32_t key_len) {
    EntryList *rows = group->next = ARENA_NEW(&self->arena, EntryList);
    rows->cap = MIN(self->limit, group->count + 8);
    rows->items = arena_alloc(&self->arena, rows->cap * sizeof(Entry));
    for (size_t at = 0; at < group->size;) rows->items[rows->len++] = unpack(group, &at, key_len);
    list_push(NULL, &self->changed, group);
    key_table_change(self->groups, (uint8_t *)group);
}

/* After its equals, so that the rows which were there keep their order and stay a prefix. */
static void let_in(Leaders *self, Group *group, const Entry *row) {
    if (!group->next) begin_change(self, group, row->key_len);
    EntryList *rows = group->next;
    if (rows->len < self->limit) list_push(&self->arena, rows, *row);
    size_t low = 0, high = rows->len - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (entry_compare(&rows->items[middle], row) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    memmove(&rows->items[low + 1], &rows->items[low], (rows->len - 1 - low) * sizeof(Entry));
    rows->items[low] = entry_new(&self->arena, entry_key(row), entry_value(row), 1);
}

static void leaders_push(Op *op, int input, const Batch *batch) {
    Leaders *self = (Leaders *)op;
    const Entry *rows = layout_encode(&self->layout, batch, &op->scratch);
    uint8_t **states = arena_alloc(&op->scratch, batch->len * sizeof *states);
    key_table_find(self->groups, rows, batch->len, states);
    for (size_t i = 0; i < batch->len; i++) {
        Group *group = (Group *)states[i];
        for (int64_t copy = 0; copy < rows[i].weight && !loses(self, group, &rows[i]); copy++)
            let_in(self, group, &rows[i]);
    }
    self->emitting = op->flow->is_first_step && self->arena.size >= STEP_BYTES;
}

static bool leaders_seal(Op *op, Error *err) {
    ((Leaders *)op)->emitting = true;
    return true;
}

static void emit(Output *out, Entry row, size_t place, int64_t weight) {
    row.weight = weight;
    out->numbers.values[out->len].i = (int64_t)place + 1;
    out->entries[out->len++] = row;
}

static void emit_by_place(const Group *group, Output *out) {
    const EntryList *rows = group->next;
    for (size_t i = 0, at = 0; i < rows->len; i++) {
        Entry old = i < group->count ? unpack(group, &at, rows->items->key_len) : (Entry){0};
        if (old.ptr && (old.ptr == rows->items[i].ptr || !entry_compare(&old, &rows->items[i])))
            continue;
        if (old.ptr) emit(out, old, i, -1);
        emit(out, rows->items[i], i, 1);
    }
}

static void emit_as_set(const Group *group, Output *out) {
    const EntryList *rows = group->next;
    size_t at = 0;
    for (size_t i = 0; i < rows->len; i++) {
        size_t after = at;
        if (at < group->size && unpack(group, &after, 0).ptr == rows->items[i].ptr)
            at = after;
        else
            emit(out, rows->items[i], 0, 1);
    }
    while (at < group->size) emit(out, unpack(group, &at, rows->items->key_len), 0, -1);
}

/* The old rows last until the next pull, since the output borrows from them. */
static void end_change(Leaders *self, Group *group) {
    const EntryList *rows = group->next;
    size_t room = ENCODING_SLACK;
    for (size_t i = 0; i < rows->len; i++) room += rows->items[i].len + 5;
    if (group->packed) arena_defer(&self->op.scratch, free, group->packed);
    uint8_t *at = mem_alloc(room);
    *group = (Group){at, .count = rows->len};
    for (const Entry *row = rows->items; row < rows->items + rows->len; row++) {
        group->last_at = (size_t)(at - group->packed);
        at = mempcpy(varint_write(at, row->len), row->ptr, row->len);
    }
    group->size = (size_t)(at - group->packed);
    key_table_note_heap(self->groups, (uint8_t *)group, group->size);
}

static void end_emitting(Leaders *self) {
    self->emitting = false;
    self->emitted = self->changed.len = 0;
    if (self->changed.cap > 16 * (size_t)BATCH_ROWS) list_free(&self->changed);
    arena_reset(&self->arena);
    key_table_trim(self->groups);
}

static OpStatus leaders_pull(Op *op, Batch *out, Error *err) {
    Leaders *self = (Leaders *)op;
    if (!self->emitting) return OP_DRAINED;
    if (self->emitted == self->changed.len) {
        end_emitting(self);
        return OP_DRAINED;
    }
    size_t most = MIN((self->changed.len - self->emitted) * 2 * self->limit, (size_t)BATCH_ROWS);
    Output output = {arena_alloc(&op->scratch, most * sizeof(Entry)),
                     vec_new(&op->scratch, type_of(TYPE_INT8), most)};
    bool is_numbered = op->node->topk.is_numbered;
    while (self->emitted < self->changed.len && output.len + 2 * self->limit <= most) {
        Group *group = self->changed.items[self->emitted++];
        (is_numbered ? emit_by_place : emit_as_set)(group, &output);
        end_change(self, group);
    }
    *out = layout_decode(&self->layout, output.entries, output.len, NULL, self->layout.types.len,
                         &op->scratch);
    if (is_numbered) batch_add_columns(&op->scratch, out, &(Batch){output.len, 1, &output.numbers});
    return OP_BATCH;
}

static void leaders_close(Op *op) {
    Leaders *self = (Leaders *)op;
    list_free(&self->changed);
    arena_release(&self->arena);
}

const OpClass leaders_class = {sizeof(Leaders), leaders_open, leaders_push,
                               leaders_seal,    leaders_pull, leaders_close};
