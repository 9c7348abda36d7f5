/* dataflow/window/window.c: the window operator. It sweeps a changed partition twice, side by side:
 * as it was, to retract, and as it is, to insert. Both sweeps start from the last bookmark that had
 * not seen the change. Once they are past it and in the same state, the rows that follow keep their
 * output, so they skip to the next change. */
#include "dataflow/outbox.h"
#include "dataflow/time/expire.h"
#include "dataflow/window/trim.h"

enum { ROWS_SLOT, BOOKMARKS_SLOT, TRIM_SLOT };
enum { OLD, NEW, SIDES };

/* A batch ends early at this size: a value can be as large as its frame. */
#define BATCH_BYTES (8 * MB)

typedef struct Window {
    Op op;
    Layout layout, output_layout;
    Spine *rows;
    Bookmarks bookmarks;
    Trim trim;
    Builder incoming;
    Sweep sweeps[SIDES];
    SweepState states[SIDES];
    Outbox outbox;
    /* For the step: */
    RunList *before, *change;
    Cursor changes, lookup;
    Entry pending;   /* The first change that the sweeps are not past; `ptr` is NULL for none. */
    bool has_sought; /* A bookmark for `pending`. */
    Bytes partition;
    bool is_sweeping;
} Window;

/* The rows swept for one batch. */
typedef struct Swept {
    Entry *rows; /* Weighted 1 or -1. */
    Results *results;
    size_t len;
} Swept;

static bool window_open(Op *op, Error *err) {
    Window *window = (Window *)op;
    const WindowPlan *plan = &op->node->window;
    window->layout = (Layout){op_input(op, 0)->types, plan->partition, plan->order};
    window->output_layout.types = op->node->types;
    window->rows = op_spine(op, ROWS_SLOT);
    window->incoming = op_builder(op);
    bookmarks_open(&window->bookmarks, op, BOOKMARKS_SLOT);
    op_expire(op, 0, plan->partition, window->rows, NULL);
    op_expire(op, 0, plan->partition, op_spine(op, BOOKMARKS_SLOT), NULL);
    for (int side = 0; side < SIDES; side++)
        if (!sweep_open(&window->sweeps[side], op, &window->layout, err)) return false;
    trim_open(&window->trim, &window->sweeps[NEW], window->rows, window->bookmarks.spine,
              TRIM_SLOT);
    return true;
}

static void window_push(Op *op, int input, const Batch *batch) {
    Window *window = (Window *)op;
    builder_add_batch(&window->incoming, &window->layout, batch);
}

static void next_change(Window *window) {
    if (!cursor_next(&window->changes, &window->pending)) window->pending.ptr = NULL;
    window->has_sought = false;
}

static bool has_pending(const Window *window) {
    return window->pending.ptr && bytes_equal(entry_key(&window->pending), window->partition);
}

static bool window_seal(Op *op, Error *err) {
    Window *window = (Window *)op;
    window->change = builder_finish(&window->incoming);
    if (!window->change) {
        trim_step(&window->trim, NULL);
        return true;
    }
    window->before = spine_snapshot(window->rows);
    sweep_read(&window->sweeps[OLD], window->before, NULL);
    sweep_read(&window->sweeps[NEW], window->before, window->change);
    bookmarks_begin_step(&window->bookmarks);
    cursor_open(&window->lookup, window->before, NULL, &op->flow->damage);
    cursor_open(&window->changes, window->change, NULL, &op->flow->damage);
    cursor_scan(&window->changes, (Bytes){0});
    next_change(window);
    return true;
}

static void end_step(Window *window) {
    RunList *marks = bookmarks_end_step(&window->bookmarks);
    op_keep(&window->op, window->rows, window->change);
    trim_step(&window->trim, marks);
    run_list_release(marks);
    run_list_release(window->before);
    run_list_release(window->change);
    window->before = window->change = NULL;
}

/* An entry gains and loses its last copies. */
static Place first_changed_row(Window *window) {
    const Entry *change = &window->pending;
    Entry old;
    cursor_find_from(&window->lookup, window->partition, entry_bytes(change));
    bool existed = cursor_next(&window->lookup, &old) && !entry_compare(&old, change);
    return (Place){*change, existed ? old.weight + MIN(change->weight, 0) : 0};
}

/* Moves both sweeps towards the pending change, if a bookmark lies between `after` and it. */
static bool skip_to_change(Window *window, const Place *after) {
    Bookmark mark;
    window->has_sought = true;
    if (!window->bookmarks.stored) return false;
    Place change = first_changed_row(window);
    if (!bookmarks_find(&window->bookmarks, after, &change, &mark)) return false;
    for (int side = 0; side < SIDES; side++)
        sweep_load(&window->sweeps[side], window->partition, mark.identity, mark.derived);
    return true;
}

static void begin_partition(Window *window) {
    window->partition = entry_key(&window->pending);
    window->is_sweeping = true;
    if (skip_to_change(window, NULL)) return;
    for (int side = 0; side < SIDES; side++) sweep_start(&window->sweeps[side], window->partition);
}

static void end_partition(Window *window) {
    while (has_pending(window)) next_change(window);
    window->is_sweeping = false;
}

/* The sweeps agree, so only a change that they are not yet past can part them. True if they moved.
 */
static bool skip_unchanged(Window *window) {
    const Sweep *sweep = &window->sweeps[NEW];
    while (has_pending(window) && sweep_is_past(sweep, &window->pending)) next_change(window);
    if (has_pending(window))
        return !window->has_sought && skip_to_change(window, &sweep->current->row);
    end_partition(window);
    return true;
}

static bool same_bytes(const Buf *a, const Buf *b) {
    return bytes_equal(buf_bytes(a), buf_bytes(b));
}

static bool same_horizon(const Window *window) {
    Place old = sweep_horizon(&window->sweeps[OLD]), new = sweep_horizon(&window->sweeps[NEW]);
    return !place_compare(&old, &new);
}

/* Keeps the bookmark of a marked row true. Returns whether the sweeps skipped away from the row. */
static bool visit_mark(Window *window, const Place *place, bool in_old, bool in_new) {
    SweepState *old = &window->states[OLD], *new = &window->states[NEW];
    if (in_old) sweep_save(&window->sweeps[OLD], old);
    if (in_new) sweep_save(&window->sweeps[NEW], new);
    bool agree = in_old && in_new && same_bytes(&old->identity, &new->identity);
    if (!agree || !same_bytes(&old->derived, &new->derived) || !same_horizon(window)) {
        if (in_old) bookmarks_remove(&window->bookmarks, place);
        if (in_new) bookmarks_add(&window->bookmarks, &window->sweeps[NEW], new);
    }
    return agree && skip_unchanged(window);
}

static bool sweep_row(Window *window, int side, Swept *swept, Error *err) {
    Op *op = &window->op;
    Entry *row = &swept->rows[swept->len];
    *row = window->sweeps[side].current->row.entry;
    row->weight = side == NEW ? 1 : -1;
    const Fault *fault = sweep_next(&window->sweeps[side], swept->results, swept->len);
    swept->len += !fault;
    if (!fault) return true;
    Batch input =
        layout_decode(&window->layout, row, 1, NULL, window->layout.types.len, &op->scratch);
    return op_fault(op, fault, &input, 0, err);
}

/* Takes the partition's next row on whichever sides have it. */
static bool advance(Window *window, Swept *swept, Error *err) {
    const Place *old = &window->sweeps[OLD].current->row, *new = &window->sweeps[NEW].current->row;
    int order = place_compare(old, new);
    bool in_old = order <= 0, in_new = order >= 0;
    const Place *place = in_old ? old : new;
    if (!place->entry.ptr) {
        end_partition(window);
        return true;
    }
    if (window->op.repeats && place_is_marked(place) && visit_mark(window, place, in_old, in_new))
        return true;
    return (!in_old || sweep_row(window, OLD, swept, err)) &&
           (!in_new || sweep_row(window, NEW, swept, err));
}

static Swept swept_new(Window *window) {
    const Sweep *sweep = &window->sweeps[NEW];
    Arena *arena = &window->op.scratch;
    Swept swept = {arena_alloc(arena, BATCH_ROWS * sizeof(Entry)),
                   ARENA_ARRAY(arena, Results, sweep->followers.len)};
    for (size_t f = 0; f < sweep->followers.len; f++)
        swept.results[f] =
            (Results){arena, vec_new(arena, sweep->followers.items[f]->result, BATCH_ROWS),
                      arena_alloc(arena, BATCH_ROWS * sizeof(Entry))};
    return swept;
}

static bool has_work(const Window *window) {
    return (window->is_sweeping || window->pending.ptr) && !is_damaged(&window->op.flow->damage);
}

static bool sweep_batch(Window *window, Batch *out, Error *err) {
    Arena *arena = &window->op.scratch;
    size_t calls = window->op.node->window.calls.len;
    Swept swept = swept_new(window);
    for (size_t full = arena->size + BATCH_BYTES;
         has_work(window) && swept.len + SIDES <= BATCH_ROWS && arena->size < full;) {
        if (!window->is_sweeping) begin_partition(window);
        if (!advance(window, &swept, err)) return false;
    }
    if (is_damaged(&window->op.flow->damage)) swept.len = 0;
    sweep_finish_results(&window->sweeps[NEW], swept.results, swept.len);
    Batch values = {swept.len, calls, ARENA_ARRAY(arena, Vec, calls)};
    for (size_t c = 0; c < calls; c++) values.columns[c] = swept.results[c].vec;
    *out = layout_decode(&window->layout, swept.rows, swept.len, NULL, window->layout.types.len,
                         arena);
    batch_add_columns(arena, out, &values);
    return true;
}

static OpStatus window_pull(Op *op, Batch *out, Error *err) {
    Window *window = (Window *)op;
    if (window->outbox.runs &&
        outbox_pull(&window->outbox, op, &window->output_layout, out) == OP_BATCH)
        return OP_BATCH;
    if (!window->change) return OP_DRAINED;
    if (!has_work(window)) {
        end_step(window);
        return OP_DRAINED;
    }
    if (!sweep_batch(window, out, err)) return OP_FAILED;
    if (!window->before) return OP_BATCH;
    /* A row's old and new output are in the same batch, and cancel if they are equal. */
    builder_add_batch(&window->outbox.builder, &window->output_layout, out);
    outbox_seal(&window->outbox, op);
    out->len = 0;
    return OP_BATCH;
}

static void window_close(Op *op) {
    Window *window = (Window *)op;
    for (int side = 0; side < SIDES; side++) {
        sweep_close(&window->sweeps[side]);
        buf_free(&window->states[side].identity);
        buf_free(&window->states[side].derived);
    }
    bookmarks_close(&window->bookmarks);
    trim_close(&window->trim);
    builder_release(&window->incoming);
    outbox_close(&window->outbox);
    cursor_close(&window->changes);
    cursor_close(&window->lookup);
    run_list_release(window->before);
    run_list_release(window->change);
}

const OpClass window_class = {sizeof(Window), window_open, window_push,
                              window_seal,    window_pull, window_close};
