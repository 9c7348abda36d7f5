#include "formats/pgoutput.h"

#include "values/datetime.h"
#include "values/utf8.h"

static Bytes read_text(Reader *in, size_t len) {
    Bytes text = reader_take(in, len);
    if (text.len && !utf8_is_valid(text)) in->failed = true;
    return text;
}

static const char *read_name(Reader *in) {
    const uint8_t *end = in->left ? memchr(in->at, 0, in->left) : NULL;
    if (!end) {
        in->failed = true;
        return "";
    }
    const uint8_t *name = in->at;
    read_text(in, (size_t)(end - name));
    reader_take(in, 1);
    return (const char *)name;
}

static void read_relation(Reader *in, Arena *arena, PgoutputMessage *out) {
    out->relation = (uint32_t)reader_be(in, 4);
    read_name(in); /* Its schema's, */
    read_name(in); /* and its own. */
    out->identity = (char)reader_be(in, 1);
    for (uint64_t left = reader_be(in, 2); left && !in->failed; left--) {
        PgoutputColumn column = {.identifies = reader_be(in, 1) & 1};
        column.name = read_name(in);
        column.type = (uint32_t)reader_be(in, 4);
        column.mod = (int32_t)reader_be(in, 4);
        list_push(arena, &out->columns, column);
    }
}

static void read_tuple(Reader *in, Arena *arena, PgoutputTuple *out) {
    for (uint64_t left = reader_be(in, 2); left && !in->failed; left--) {
        PgoutputValue value = {(PgoutputValueKind)reader_be(in, 1)};
        if (value.kind == PGOUTPUT_TEXT)
            value.text = read_text(in, reader_be(in, 4));
        else if (value.kind != PGOUTPUT_NULL && value.kind != PGOUTPUT_UNCHANGED)
            in->failed = true;
        list_push(arena, out, value);
    }
}

static void read_change(Reader *in, Arena *arena, PgoutputMessage *out) {
    out->relation = (uint32_t)reader_be(in, 4);
    uint64_t tag = reader_be(in, 1);
    if (out->kind != PGOUTPUT_INSERT && (tag == OLD_KEY || tag == OLD_ROW)) {
        out->old_kind = (PgoutputOld)tag;
        read_tuple(in, arena, &out->old);
        if (out->kind == PGOUTPUT_DELETE) return;
        tag = reader_be(in, 1);
    }
    if (tag != 'N' || out->kind == PGOUTPUT_DELETE) in->failed = true;
    read_tuple(in, arena, &out->new);
}

static void read_truncate(Reader *in, Arena *arena, PgoutputMessage *out) {
    uint64_t left = reader_be(in, 4);
    reader_take(in, 1); /* CASCADE and RESTART IDENTITY. */
    for (; left && !in->failed; left--)
        list_push(arena, &out->truncated, (uint32_t)reader_be(in, 4));
}

static void read_payload(Reader *in, Arena *arena, PgoutputMessage *out) {
    out->kind = (PgoutputKind)reader_be(in, 1);
    switch (out->kind) {
    case PGOUTPUT_BEGIN: reader_take(in, 8 + 8 + 4); break; /* Its commit, time and id. */
    case PGOUTPUT_COMMIT:
        reader_take(in, 1 + 8); /* Flags, and where the record starts. */
        out->end = reader_be(in, 8);
        out->committed_at_us = (int64_t)(reader_be(in, 8) + EPOCH_UNIX_US);
        break;
    case PGOUTPUT_ORIGIN:
    case PGOUTPUT_TYPE: reader_take(in, in->left); break;
    case PGOUTPUT_RELATION: read_relation(in, arena, out); break;
    case PGOUTPUT_INSERT:
    case PGOUTPUT_UPDATE:
    case PGOUTPUT_DELETE: read_change(in, arena, out); break;
    case PGOUTPUT_TRUNCATE: read_truncate(in, arena, out); break;
    default: in->failed = true;
    }
}

bool pgoutput_decode(Bytes data, Arena *arena, PgoutputMessage *out, Error *err) {
    Reader in = reader_of(data);
    *out = (PgoutputMessage){0};
    uint64_t tag = reader_be(&in, 1);
    if (tag == PGOUTPUT_KEEPALIVE) {
        out->kind = PGOUTPUT_KEEPALIVE;
        out->end = reader_be(&in, 8);
        reader_take(&in, 8); /* The time. */
        out->wants_reply = reader_be(&in, 1);
    } else if (tag == 'w') {
        reader_take(&in, 8 + 8 + 8); /* Two positions and the time. */
        read_payload(&in, arena, out);
    }
    return (out->kind && !in.failed && !in.left) ||
           error_set(err, SQLSTATE_PROTOCOL_VIOLATION,
                     "PostgreSQL sent a malformed replication message");
}

void pgoutput_put_status(Buf *out, Lsn durable, int64_t wall_us, bool wants_reply) {
    buf_byte(out, 'r');
    for (int i = 0; i < 3; i++) buf_put_be(out, durable, 8); /* Written, flushed and applied. */
    buf_put_be(out, (uint64_t)(wall_us - EPOCH_UNIX_US), 8);
    buf_byte(out, wants_reply);
}
