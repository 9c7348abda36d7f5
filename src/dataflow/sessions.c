/* dataflow/sessions.c: finds each key's sessions, the runs of times that are less than a gap apart.
 * It keeps the sessions, by their last time, and the times too if any can go. A key's changes are
 * swept in order: an old session that one comes near is retracted and cut where times have gone,
 * and its pieces and the new times are joined up again. So a change costs a few seeks, however long
 * its session is, and reads nothing that is a gap or more before it. */
#include "dataflow/outbox.h"
#include "dataflow/time/oldest_session.h"
#include "values/encoding_int.h"

enum { TIMES, SESSIONS, OLDEST_SLOT };

typedef struct Sessions {
    Op op;
    Layout layouts[2];
    Spine *spines[2];
    Builder times;
    Outbox outbox;
    OldestSession oldest;
    Cursor changes, old_times, new_times, old_sessions;
    Buf bytes; /* A seek's bound, or an entry in the making. */
} Sessions;

/* Times from `first` to `last` with no gap between them. */
typedef struct Span {
    bool exists;
    int64_t first, last;
    Bytes spelling; /* What follows the times in an entry. It changes only with `first`. */
} Span;

/* The sweep over one key's changes. */
typedef struct Sweep {
    Sessions *sessions;
    Bytes key;
    Span building; /* The new session so far. */
    Span held;     /* What the sweep has yet to pass of the last retracted session. */
    bool knows_next;
    Span next;        /* The first old session beyond the sweep, */
    Entry next_entry; /* where `old_sessions` is. */
} Sweep;

static bool sessions_open(Op *op, Error *err) {
    Sessions *self = (Sessions *)op;
    SortKeyList key = op->node->sessions.key;
    for (int s = TIMES; s <= SESSIONS; s++) {
        Layout *layout = &self->layouts[s];
        *layout = (Layout){s == TIMES ? op_input(op, 0)->types : op->node->types, key};
        for (size_t c = layout->types.len; c-- > key.len;)
            list_push(&op->flow->arena, &layout->order, (SortKey){(int)c});
        self->spines[s] = op_spine(op, (uint32_t)s);
        op_expire_at(op, op_expiry(op, 0).floor, layout->types.items[key.len], key.len,
                     self->spines[s]);
    }
    oldest_session_open(&self->oldest, op, OLDEST_SLOT);
    self->times = op_builder(op);
    self->outbox.builder = op_builder(op);
    return true;
}

static void sessions_push(Op *op, int input, const Batch *batch) {
    Sessions *self = (Sessions *)op;
    builder_add_batch(&self->times, &self->layouts[TIMES], batch);
}

static int64_t time_of_event(const Entry *entry) {
    int64_t time;
    int_read(entry_value(entry).ptr, true, &time);
    return time;
}

static Bytes spelling_of(const Layout *layout, const Entry *entry) {
    size_t at = layout_order_len(layout, entry);
    return bytes_of(entry->ptr + at, entry->len - at);
}

static Span span_of(const Sessions *self, const Entry *session) {
    Span span = {true, .spelling = spelling_of(&self->layouts[SESSIONS], session)};
    int_read(int_read(entry_value(session).ptr, true, &span.last), true, &span.first);
    return span;
}

static void put_time(Buf *out, int64_t time) {
    uint8_t bytes[INT_FORM_MAX];
    buf_add(out, bytes_of(bytes, (size_t)(int_write(bytes, time) - bytes)));
}

/* Valid until the next call. */
static Bytes key_and_time(const Sweep *sweep, int64_t time) {
    Buf *bytes = &sweep->sessions->bytes;
    bytes->len = 0;
    buf_add(bytes, sweep->key);
    put_time(bytes, time);
    return buf_bytes(bytes);
}

static bool find_from(const Sweep *sweep, Cursor *cursor, int64_t time, Entry *entry) {
    cursor_find_from(cursor, sweep->key, key_and_time(sweep, time));
    return cursor_next(cursor, entry) && !key_is_null(entry_value(entry).ptr);
}

static bool find_before(const Sweep *sweep, Cursor *cursor, int64_t time, Entry *entry) {
    cursor_find_back(cursor, sweep->key, key_and_time(sweep, time));
    return cursor_next(cursor, entry);
}

static bool reaches(const Sweep *sweep, int64_t last, int64_t time) {
    return (Int128)time - last < sweep->sessions->op.node->sessions.gap;
}

static void finish_session(Sweep *sweep) {
    Sessions *self = sweep->sessions;
    const Span *span = &sweep->building;
    if (!span->exists) return;
    key_and_time(sweep, span->last);
    put_time(&self->bytes, span->first);
    buf_add(&self->bytes, span->spelling);
    Entry entry = {buf_bytes(&self->bytes).ptr, (uint32_t)sweep->key.len,
                   (uint32_t)self->bytes.len};
    builder_add(&self->outbox.builder, &entry, 1);
    oldest_session_note(&self->oldest, span->first, span->last, 1);
}

/* Pieces come in order. */
static void add_piece(Sweep *sweep, Span piece) {
    if (!sweep->building.exists || !reaches(sweep, sweep->building.last, piece.first)) {
        finish_session(sweep);
        sweep->building = piece;
    }
    sweep->building.last = piece.last;
}

static void release_held(Sweep *sweep) {
    if (sweep->held.exists) add_piece(sweep, sweep->held);
    sweep->held.exists = false;
}

static void read_next(Sweep *sweep) {
    bool exists = cursor_next(&sweep->sessions->old_sessions, &sweep->next_entry);
    sweep->next = exists ? span_of(sweep->sessions, &sweep->next_entry) : (Span){0};
    sweep->knows_next = true;
}

static void retract_next(Sweep *sweep) {
    builder_add(&sweep->sessions->outbox.builder, &sweep->next_entry, -1);
    oldest_session_note(&sweep->sessions->oldest, sweep->next.first, sweep->next.last, -1);
    sweep->held = sweep->next;
    read_next(sweep);
}

/* Deals with the old sessions that start no later than `time`. At most one of them reaches it. */
static void advance_to(Sweep *sweep, int64_t time) {
    Sessions *self = sweep->sessions;
    if (sweep->held.last < time) release_held(sweep);
    if (sweep->knows_next && (!sweep->next.exists || sweep->next.first > time)) return;
    int64_t least = (int64_t)MAX((Int128)time - self->op.node->sessions.gap + 1, (Int128)INT64_MIN);
    cursor_find_from(&self->old_sessions, sweep->key, key_and_time(sweep, least));
    read_next(sweep);
    if (sweep->next.exists && sweep->next.first <= time) retract_next(sweep);
    if (sweep->held.last < time) release_held(sweep);
}

static void add_time(Sweep *sweep, const Entry *event) {
    int64_t time = time_of_event(event);
    if (sweep->held.exists && sweep->held.first <= time) return;
    add_piece(sweep,
              (Span){true, time, time, spelling_of(&sweep->sessions->layouts[TIMES], event)});
    if (!sweep->held.exists && sweep->next.exists && reaches(sweep, time, sweep->next.first))
        retract_next(sweep);
}

static void remove_time(Sweep *sweep, const Entry *event) {
    int64_t time = time_of_event(event);
    Sessions *self = sweep->sessions;
    Span *held = &sweep->held;
    Entry other;
    if (!held->exists || held->first > time ||
        (find_from(sweep, &self->new_times, time, &other) && time_of_event(&other) == time))
        return;
    if (held->first < time && find_before(sweep, &self->new_times, time, &other))
        add_piece(sweep, (Span){true, held->first, time_of_event(&other), held->spelling});
    held->exists = time < held->last && find_from(sweep, &self->old_times, time + 1, &other);
    if (held->exists) held->first = time_of_event(&other);
}

/* Takes the changes with the key of `*change`, which becomes the next one. False at the end. */
static bool sweep_key(Sessions *self, Entry *change) {
    Sweep sweep = {self, entry_key(change)};
    bool has_more = true;
    for (; has_more && bytes_equal(entry_key(change), sweep.key);
         has_more = cursor_next(&self->changes, change)) {
        if (key_is_null(entry_value(change).ptr)) continue;
        advance_to(&sweep, time_of_event(change));
        (change->weight > 0 ? add_time : remove_time)(&sweep, change);
    }
    release_held(&sweep);
    finish_session(&sweep);
    return has_more;
}

static bool sessions_seal(Op *op, Error *err) {
    Sessions *self = (Sessions *)op;
    Error *damage = &op->flow->damage;
    RunList *change = builder_finish(&self->times);
    RunList *times = spine_snapshot(self->spines[TIMES]);
    RunList *sessions = spine_snapshot(self->spines[SESSIONS]);
    spine_count_probes(self->spines[SESSIONS], run_list_totals(change).keys);
    cursor_open(&self->changes, change, NULL, damage);
    cursor_open(&self->old_times, times, NULL, damage);
    cursor_open(&self->new_times, times, change, damage);
    cursor_open(&self->old_sessions, sessions, NULL, damage);
    cursor_scan(&self->changes, (Bytes){0});
    Entry next;
    for (bool has_more = cursor_next(&self->changes, &next); has_more;)
        has_more = sweep_key(self, &next);
    outbox_seal(&self->outbox, op);
    oldest_session_publish(&self->oldest);
    if (!op_input(op, 0)->append_only) op_keep(op, self->spines[TIMES], change);
    op_keep(op, self->spines[SESSIONS], self->outbox.runs);
    run_list_release(change);
    run_list_release(times);
    run_list_release(sessions);
    return true;
}

static OpStatus sessions_pull(Op *op, Batch *out, Error *err) {
    Sessions *self = (Sessions *)op;
    if (!self->outbox.runs) return OP_DRAINED;
    return outbox_pull(&self->outbox, op, &self->layouts[SESSIONS], out);
}

static void sessions_close(Op *op) {
    Sessions *self = (Sessions *)op;
    builder_release(&self->times);
    outbox_close(&self->outbox);
    oldest_session_close(&self->oldest);
    cursor_close(&self->changes);
    cursor_close(&self->old_times);
    cursor_close(&self->new_times);
    cursor_close(&self->old_sessions);
    buf_free(&self->bytes);
}

const OpClass sessions_class = {sizeof(Sessions), sessions_open, sessions_push,
                                sessions_seal,    sessions_pull, sessions_close};
