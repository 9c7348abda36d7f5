/* Events apply to their key in order of arrival, unless they repeat what it has had or precede the
 * newest truncation. For that, `positions` holds each key's KeyState and `truncation` one Upstream.
 * A row that lacks a value waits in `held`, and is an error of the relation's until it is whole. */
#include "engine/core/capture.h"

#include "arrangements/cursor.h"
#include "formats/debezium/event.h"
#include "values/chunk.h"

enum { CLOCK_SLACK_MS = 60 * 1000 };

/* The numbers are stored. */
typedef enum Presence { ROW_ABSENT = 0, ROW_WHOLE = 1, ROW_INCOMPLETE = 2 } Presence;

typedef struct KeyState {
    Upstream at; /* Of the last event applied. */
    Presence presence;
    bool skips_tombstone; /* It belongs to a delete that was dropped. */
} KeyState;

typedef struct Arrival {
    ChangeEvent event;
    Entry row;
    size_t order;
} Arrival;

typedef struct Capture {
    Relation *relation;
    const Layout *layout;
    Arena *arena;
    Arena scratch; /* For one key. */
    LIST(Arrival) arrivals;
    Upstream truncation;
    Cursor rows, held_rows;
    Builder states, held, faults;
    Error trouble;
} Capture;

Batch capture_decode(const Relation *relation, Bytes chunk, Arena *arena) {
    const TypeList *own = &relation->object->layout.types;
    TypeList types = {0};
    list_push(arena, &types, type_of(TYPE_BYTEA));
    for (size_t i = 0; i < own->len; i++) list_push(arena, &types, own->items[i]);
    return chunk_decode(chunk, types.items, NULL, types.len, arena);
}

/* Positions decide. Times stand in for a missing one, and expose a log that has started again. */
static bool is_truncated(Capture *capture, Upstream at) {
    Upstream cut = capture->truncation;
    if (!cut.position) return false;
    int order = 0;
    if (at.position)
        order =
            at.position < cut.position || (at.is_snapshot && at.position == cut.position) ? -1 : 1;
    if (at.time_ms && cut.time_ms)
        order += (at.time_ms - cut.time_ms > CLOCK_SLACK_MS) -
                 (cut.time_ms - at.time_ms > CLOCK_SLACK_MS);
    if (!order)
        error_fill(&capture->trouble, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                   "a change cannot be placed before or after an upstream truncation, because %s",
                   at.position ? "its log position and its time disagree"
                               : "it has no log position");
    return order < 0;
}

/* A repeat that is let through is undone by the repeats after it, but a new event that is dropped
 * is lost. So both the position and the time must be old, and snapshots are never compared: a
 * transaction that commits after one may have earlier positions. */
static bool is_repeat(Upstream at, Upstream last) {
    return !at.is_snapshot && !last.is_snapshot && at.position && at.position < last.position &&
           at.time_ms <= last.time_ms;
}

static KeyState state_of(const Entry *entry) {
    Reader in = reader_of(entry_value(entry));
    KeyState state = {upstream_read(&in)};
    state.presence = (Presence)reader_uint(&in);
    state.skips_tombstone = reader_uint(&in);
    return state;
}

static void add_state(Capture *capture, Bytes key, KeyState state) {
    if (!state.presence && !state.at.position) return;
    Buf value = {.arena = &capture->scratch};
    upstream_put(&value, state.at);
    buf_put_uint(&value, state.presence);
    buf_put_uint(&value, state.skips_tombstone);
    Entry entry = entry_new(&capture->scratch, key, buf_bytes(&value), 1);
    builder_add(&capture->states, &entry, 1);
}

static Batch decode_row(Capture *capture, const Entry *row) {
    const Layout *layout = capture->layout;
    return layout_decode(layout, row, 1, NULL, layout->types.len, &capture->scratch);
}

static void add_fault(Capture *capture, const Entry *row, int64_t weight) {
    Arena *arena = &capture->scratch;
    Batch whole = decode_row(capture, row);
    IntList columns = {0};
    for (size_t i = 0; i < capture->layout->key.len; i++)
        list_push(arena, &columns, capture->layout->key.items[i].column);
    Batch key = batch_project(arena, &whole, columns.items, columns.len);
    Buf text = {.arena = arena};
    buf_str(&text, "key (");
    batch_print_row(&key, 0, &(TextStyle){0}, &text);
    buf_byte(&text, ')');
    Batch fault = batch_new(arena, fault_layout.types.items, FAULT_WIDTH, 1);
    fault.len = 1;
    fault.weights[0] = weight;
    fault.columns[FAULT_SQLSTATE].values->bytes =
        bytes_of_str(SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE);
    fault.columns[FAULT_MESSAGE].values->bytes =
        bytes_of_str("Debezium left out an unchanged value that the source has never seen");
    fault.columns[FAULT_INPUT].values->bytes = buf_bytes(&text);
    fault.columns[FAULT_OPERATOR].values->i = 0;
    builder_add_batch(&capture->faults, &fault_layout, &fault);
}

static void change_row(Capture *capture, Presence presence, const Entry *row, int64_t weight) {
    if (presence == ROW_WHOLE) builder_add(&capture->relation->builder, row, weight);
    if (presence != ROW_INCOMPLETE) return;
    builder_add(&capture->held, row, weight);
    add_fault(capture, row, weight);
}

/* Takes away a key's stored state and its row, which it returns. */
static Entry retract(Capture *capture, const Entry *stored) {
    Presence presence = state_of(stored).presence;
    Entry row = {0};
    builder_add(&capture->states, stored, -1);
    if (!presence) return row;
    Cursor *rows = presence == ROW_WHOLE ? &capture->rows : &capture->held_rows;
    cursor_find(rows, entry_key(stored));
    if (cursor_next(rows, &row)) change_row(capture, presence, &row, -1);
    return row;
}

static void push(Spine *spine, Builder *builder) {
    RunList *change = builder_finish(builder);
    spine_push(spine, change);
    if (change) spine_tidy(spine);
    run_list_release(change);
}

static void truncate_rows(Capture *capture) {
    Spine *positions = capture->relation->positions;
    RunList *before = spine_snapshot(positions);
    Cursor cursor = {0};
    cursor_open(&cursor, before, NULL, &capture->trouble);
    cursor_scan(&cursor, (Bytes){0});
    for (Entry stored; cursor_next(&cursor, &stored); arena_reset(&capture->scratch))
        if (is_truncated(capture, state_of(&stored).at)) retract(capture, &stored);
    cursor_close(&cursor);
    run_list_release(before);
    push(positions, &capture->states);
}

/* Only the newest truncation matters, and it can go first: it spares what follows it. */
static void apply_truncations(Capture *capture) {
    Spine *spine = capture->relation->truncation;
    RunList *before = spine_snapshot(spine);
    Cursor cursor = {0};
    Entry stored;
    cursor_open(&cursor, before, NULL, &capture->trouble);
    cursor_scan(&cursor, (Bytes){0});
    bool has_stored = cursor_next(&cursor, &stored);
    Reader in = reader_of(has_stored ? entry_value(&stored) : (Bytes){0});
    if (has_stored) capture->truncation = upstream_read(&in);
    int64_t old_position = capture->truncation.position;
    for (size_t i = 0; i < capture->arrivals.len; i++) {
        const ChangeEvent *event = &capture->arrivals.items[i].event;
        if (event->kind == EVENT_TRUNCATE && !is_truncated(capture, event->at))
            capture->truncation = event->at;
    }
    if (capture->truncation.position != old_position) {
        Buf value = {.arena = capture->arena};
        upstream_put(&value, capture->truncation);
        Entry entry = entry_new(capture->arena, (Bytes){0}, buf_bytes(&value), 1);
        builder_add(&capture->states, &entry, 1);
        if (has_stored) builder_add(&capture->states, &stored, -1);
        push(spine, &capture->states);
        truncate_rows(capture);
    }
    cursor_close(&cursor);
    run_list_release(before);
}

static Entry with_unchanged(Capture *capture, const Arrival *arrival, const Entry *old) {
    Batch row = decode_row(capture, &arrival->row), from = decode_row(capture, old);
    for (Reader in = reader_of(arrival->event.unchanged); in.left;) {
        size_t column = reader_uint(&in);
        row.columns[column] = from.columns[column];
    }
    return *layout_encode(capture->layout, &row, &capture->scratch);
}

static void apply_event(Capture *capture, const Arrival *arrival, KeyState *state, Entry *row) {
    const ChangeEvent *event = &arrival->event;
    if (event->kind == EVENT_TOMBSTONE) {
        if (!state->skips_tombstone) state->presence = ROW_ABSENT;
        state->skips_tombstone = false;
    } else if (is_truncated(capture, event->at) || is_repeat(event->at, state->at)) {
        state->skips_tombstone = event->kind == EVENT_DELETE;
    } else if (event->kind == EVENT_DELETE) {
        *state = (KeyState){event->at, ROW_ABSENT};
    } else if (event->unchanged.len && state->presence == ROW_WHOLE && row->ptr) {
        *row = with_unchanged(capture, arrival, row);
        *state = (KeyState){event->at, ROW_WHOLE};
    } else {
        *row = arrival->row;
        *state = (KeyState){event->at, event->unchanged.len ? ROW_INCOMPLETE : ROW_WHOLE};
    }
}

/* Applies the arrivals that have the first one's key, and returns the next. */
static const Arrival *apply_key(Capture *capture, Cursor *states, const Arrival *arrival) {
    const Arrival *end = capture->arrivals.items + capture->arrivals.len;
    Bytes key = entry_key(&arrival->row);
    KeyState state = {0};
    Entry stored, row = {0};
    cursor_find(states, key);
    if (cursor_next(states, &stored)) {
        state = state_of(&stored);
        row = retract(capture, &stored);
    }
    for (; arrival < end && bytes_equal(entry_key(&arrival->row), key); arrival++)
        if (arrival->event.kind != EVENT_TRUNCATE) apply_event(capture, arrival, &state, &row);
    if (row.ptr) change_row(capture, state.presence, &row, 1);
    add_state(capture, key, state);
    arena_reset(&capture->scratch);
    return arrival;
}

static int compare_arrivals(const void *left, const void *right) {
    const Arrival *a = left, *b = right;
    int order = bytes_compare(entry_key(&a->row), entry_key(&b->row));
    return order ? order : (a->order > b->order) - (a->order < b->order);
}

static void apply_keys(Capture *capture) {
    Arrival *arrivals = capture->arrivals.items;
    RunList *before = spine_snapshot(capture->relation->positions);
    Cursor states = {0};
    qsort(arrivals, capture->arrivals.len, sizeof *arrivals, compare_arrivals);
    cursor_open(&states, before, NULL, &capture->trouble);
    for (const Arrival *next = arrivals; next < arrivals + capture->arrivals.len;)
        next = apply_key(capture, &states, next);
    cursor_close(&states);
    run_list_release(before);
    push(capture->relation->positions, &capture->states);
}

static void add_arrivals(Capture *capture, const Batch *batch) {
    Batch rows = {batch->len, batch->width - 1, batch->columns + 1, batch->weights};
    const Entry *entries = layout_encode(capture->layout, &rows, capture->arena);
    for (size_t i = 0; i < batch->len; i++) {
        Arrival arrival = {change_event_decode(batch->columns->values[i].bytes), entries[i],
                           capture->arrivals.len};
        list_push(capture->arena, &capture->arrivals, arrival);
    }
}

void capture_apply(Relation *relation, Arena *arena) {
    Capture capture = {relation, &relation->object->layout, arena};
    for (size_t i = 0; i < relation->batches.len; i++)
        add_arrivals(&capture, &relation->batches.items[i]);
    if (!capture.arrivals.len) return;
    capture.states.spill = relation->builder.spill;
    RunList *rows = spine_snapshot(relation->rows), *held = spine_snapshot(relation->held);
    cursor_open(&capture.rows, rows, NULL, &capture.trouble);
    cursor_open(&capture.held_rows, held, NULL, &capture.trouble);
    apply_truncations(&capture);
    apply_keys(&capture);
    cursor_close(&capture.rows);
    cursor_close(&capture.held_rows);
    run_list_release(rows);
    run_list_release(held);
    push(relation->held, &capture.held);
    relation->error_change = builder_finish(&capture.faults);
    builder_release(&capture.states);
    builder_release(&capture.held);
    builder_release(&capture.faults);
    arena_release(&capture.scratch);
    if (is_damaged(&capture.trouble)) relation_suspend(relation, &capture.trouble);
}
