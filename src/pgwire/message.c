#include "pgwire/message.h"

#include "values/datum.h"
#include "values/utf8.h"

#include <stdio.h>

#define SASL_RESPONSE 'p'
#define SMALL_MESSAGE_MAX 10000
#define LARGE_MESSAGE_MAX (VALUE_MAX_BYTES + MB)

/* 0 for a type that clients do not send. */
static size_t size_limit(ClientMessage type) {
    switch (type) {
    case CLIENT_BIND:
    case CLIENT_COPY_DATA:
    case CLIENT_FUNCTION_CALL:
    case CLIENT_PARSE:
    case CLIENT_QUERY: return LARGE_MESSAGE_MAX;
    case CLIENT_CLOSE:
    case CLIENT_COPY_DONE:
    case CLIENT_COPY_FAIL:
    case CLIENT_DESCRIBE:
    case CLIENT_EXECUTE:
    case CLIENT_FLUSH:
    case CLIENT_SYNC:
    case CLIENT_TERMINATE: return SMALL_MESSAGE_MAX;
    }
    return 0;
}

static bool read_exactly(Stream *stream, size_t len, Bytes *out, Error *err) {
    return stream_read(stream, len, out) ||
           error_set(err, SQLSTATE_CONNECTION_FAILURE, "could not receive data from client");
}

static bool read_body(Stream *stream, size_t limit, Reader *body, Error *err) {
    Bytes bytes;
    if (!read_exactly(stream, 4, &bytes, err)) return false;
    Reader header = reader_of(bytes);
    size_t len = reader_be(&header, 4);
    if (len < 4 || len > limit) {
        error_fill(err, SQLSTATE_PROTOCOL_VIOLATION, "invalid message length");
        error_detail(err, "The length is %zu, and must be from 4 to %zu.", len, limit);
        return false;
    }
    if (!read_exactly(stream, len - 4, &bytes, err)) return false;
    *body = reader_of(bytes);
    return true;
}

bool message_read(Stream *stream, Message *out, Error *err) {
    Bytes type;
    if (!read_exactly(stream, 1, &type, err)) return false;
    out->type = type.ptr[0];
    size_t limit = size_limit(out->type);
    if (limit) return read_body(stream, limit, &out->body, err);
    return error_set(err, SQLSTATE_PROTOCOL_VIOLATION, "invalid frontend message type %d",
                     out->type);
}

bool message_has_arrived(const Stream *stream) {
    size_t unread = stream->in.len - stream->in_at;
    if (unread < 5) return false;
    Reader length = reader_of(bytes_of(stream->in.data + stream->in_at + 1, 4));
    return reader_be(&length, 4) < unread;
}

bool message_read_startup(Stream *stream, Reader *body, Error *err) {
    return read_body(stream, SMALL_MESSAGE_MAX, body, err);
}

bool message_read_sasl(Stream *stream, Reader *body, Error *err) {
    Bytes type;
    if (!read_exactly(stream, 1, &type, err)) return false;
    if (type.ptr[0] == SASL_RESPONSE) return read_body(stream, SMALL_MESSAGE_MAX, body, err);
    return error_set(err, SQLSTATE_PROTOCOL_VIOLATION,
                     "expected SASL response, got message type %d", type.ptr[0]);
}

bool message_string(Reader *body, const char **out, Error *err) {
    const uint8_t *end = body->left ? memchr(body->at, '\0', body->left) : NULL;
    if (!end) return error_set(err, SQLSTATE_PROTOCOL_VIOLATION, "invalid string in message");
    Bytes text = reader_take(body, (size_t)(end - body->at) + 1);
    *out = (const char *)text.ptr;
    return utf8_validate(bytes_of(text.ptr, text.len - 1), err);
}

bool message_finish(const Reader *body, Error *err) {
    if (body->failed)
        return error_set(err, SQLSTATE_PROTOCOL_VIOLATION, "insufficient data left in message");
    return !body->left || error_set(err, SQLSTATE_PROTOCOL_VIOLATION, "invalid message format");
}

bool message_refuse_row(Buf *out, size_t start, Error *err) {
    out->len = start - 1;
    return error_set(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "result row is longer than %zu MB",
                     ROW_MESSAGE_MAX / MB);
}

static void put_field(Buf *out, char code, const char *text) {
    if (!text || !*text) return;
    buf_byte(out, (uint8_t)code);
    message_put_string(out, text);
}

/* The protocol counts characters, from 1. */
static void put_position(Buf *out, const char *statement, int position) {
    if (!statement || position <= 0 || (size_t)position > strlen(statement) + 1) return;
    char digits[24];
    snprintf(digits, sizeof digits, "%zu",
             utf8_length(bytes_of(statement, (size_t)position - 1)) + 1);
    put_field(out, 'P', digits);
}

void message_put_report(Buf *out, ServerMessage type, Report report) {
    size_t start = message_begin(out, type);
    put_field(out, 'S', report.severity);
    put_field(out, 'V', report.severity);
    put_field(out, 'C', report.error->sqlstate);
    put_field(out, 'M', report.error->message);
    put_field(out, 'D', report.error->detail);
    put_field(out, 'H', report.error->hint);
    put_position(out, report.statement, report.error->position);
    put_field(out, 'W', report.context);
    put_field(out, 's', report.error->subject.schema);
    put_field(out, 't', report.error->subject.table);
    put_field(out, 'c', report.error->subject.column);
    put_field(out, 'n', report.error->subject.constraint);
    put_field(out, 'R', report.error->routine);
    buf_byte(out, '\0');
    message_end(out, start);
}
