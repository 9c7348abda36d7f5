/* formats/debezium/event.h: what a change event says besides its row. It travels to the tick, and
 * through the log, as a bytea column before the source's own. The numbers are stored. */
#pragma once

#include "base/buf.h"

typedef enum EventKind {
    EVENT_ROW = 1,
    EVENT_DELETE = 2,
    EVENT_TOMBSTONE = 3,
    EVENT_TRUNCATE = 4,
} EventKind;

/* A place in the upstream log. */
typedef struct Upstream {
    int64_t position, time_ms; /* Each is 0 if it is not known. */
    bool is_snapshot;
} Upstream;

typedef struct ChangeEvent {
    EventKind kind;
    Upstream at;
    Bytes unchanged; /* Varints: the columns whose values were left out. */
} ChangeEvent;

static inline void upstream_put(Buf *out, Upstream at) {
    buf_put_int(out, at.position);
    buf_put_int(out, at.time_ms);
    buf_put_uint(out, at.is_snapshot);
}

static inline Upstream upstream_read(Reader *in) {
    Upstream at = {.position = reader_int(in)};
    at.time_ms = reader_int(in);
    at.is_snapshot = reader_uint(in);
    return at;
}

static inline Bytes change_event_encode(const ChangeEvent *event, Arena *arena) {
    Buf out = {.arena = arena};
    buf_put_uint(&out, event->kind);
    upstream_put(&out, event->at);
    buf_put_bytes(&out, event->unchanged);
    return buf_bytes(&out);
}

static inline ChangeEvent change_event_decode(Bytes bytes) {
    Reader in = reader_of(bytes);
    ChangeEvent event = {.kind = (EventKind)reader_uint(&in)};
    event.at = upstream_read(&in);
    event.unchanged = reader_bytes(&in);
    return event;
}
