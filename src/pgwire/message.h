/* pgwire/message.h: the framing of messages, and the fields that many of them share. */
#pragma once

#include "base/error.h"
#include "pgwire/stream.h"

typedef enum ClientMessage {
    CLIENT_BIND = 'B',
    CLIENT_CLOSE = 'C',
    CLIENT_COPY_DATA = 'd',
    CLIENT_COPY_DONE = 'c',
    CLIENT_COPY_FAIL = 'f',
    CLIENT_DESCRIBE = 'D',
    CLIENT_EXECUTE = 'E',
    CLIENT_FLUSH = 'H',
    CLIENT_FUNCTION_CALL = 'F',
    CLIENT_PARSE = 'P',
    CLIENT_QUERY = 'Q',
    CLIENT_SYNC = 'S',
    CLIENT_TERMINATE = 'X',
} ClientMessage;

typedef enum ServerMessage {
    SERVER_AUTHENTICATION = 'R',
    SERVER_BACKEND_KEY = 'K',
    SERVER_BIND_COMPLETE = '2',
    SERVER_CLOSE_COMPLETE = '3',
    SERVER_COMMAND_COMPLETE = 'C',
    SERVER_COPY_DATA = 'd',
    SERVER_COPY_DONE = 'c',
    SERVER_COPY_IN = 'G',
    SERVER_COPY_OUT = 'H',
    SERVER_DATA_ROW = 'D',
    SERVER_EMPTY_QUERY = 'I',
    SERVER_ERROR = 'E',
    SERVER_NEGOTIATE_VERSION = 'v',
    SERVER_NO_DATA = 'n',
    SERVER_NOTICE = 'N',
    SERVER_PARAMETER_DESCRIPTION = 't',
    SERVER_PARAMETER_STATUS = 'S',
    SERVER_PARSE_COMPLETE = '1',
    SERVER_PORTAL_SUSPENDED = 's',
    SERVER_READY = 'Z',
    SERVER_ROW_DESCRIPTION = 'T',
} ServerMessage;

typedef struct Message {
    ClientMessage type;
    Reader body; /* Valid until the stream's next read. */
} Message;

/* After a failure, which the end of the input is too, nothing more can be read. */
MUST_USE bool message_read(Stream *stream, Message *out, Error *err);
MUST_USE bool message_read_startup(Stream *stream, Reader *body, Error *err); /* It has no type. */
MUST_USE bool message_read_sasl(Stream *stream, Reader *body,
                                Error *err); /* No other type will do. */

/* Whether message_read would not have to wait. */
bool message_has_arrived(const Stream *stream);

/* A string that ends with NUL and is valid UTF-8. */
MUST_USE bool message_string(Reader *body, const char **out, Error *err);

/* Fails unless the body has been read exactly to its end. */
MUST_USE bool message_finish(const Reader *body, Error *err);

/* Returns what message_end needs to fill in the length. */
static inline size_t message_begin(Buf *out, ServerMessage type) {
    *buf_reserve(out, 5) = (uint8_t)type;
    out->len += 5;
    return out->len - 4;
}

static inline void message_end(Buf *out, size_t start) {
    uint32_t len = __builtin_bswap32((uint32_t)(out->len - start));
    memcpy(out->data + start, &len, sizeof len);
}

/* PostgreSQL's limit. Writers of a row stop at it, since its columns may share one large value. */
#define ROW_MESSAGE_MAX (1024 * MB)

/* Takes a row that is too long out again. Returns false. */
bool message_refuse_row(Buf *out, size_t start, Error *err);

MUST_USE static inline bool message_end_row(Buf *out, size_t start, Error *err) {
    if (out->len - start > ROW_MESSAGE_MAX) return message_refuse_row(out, start, err);
    message_end(out, start);
    return true;
}

static inline void message_put_empty(Buf *out, ServerMessage type) {
    message_end(out, message_begin(out, type));
}

static inline void message_put_string(Buf *out, const char *text) {
    buf_append(out, text, strlen(text) + 1);
}

typedef struct Report {
    const char *severity;
    const Error *error;
    const char *statement; /* The text that the error's position is in, or NULL. */
    const char *context;   /* May be NULL. */
} Report;

/* `type` is SERVER_ERROR or SERVER_NOTICE. */
void message_put_report(Buf *out, ServerMessage type, Report report);
