/* pgwire/stream.h: a client's socket, buffered both ways. Nothing else reads or writes it.
 * Contract: once a read or write has failed the stream is `broken`, and output is discarded.
 * Threads:  one user at a time. Another thread may wake it with shutdown(2) on `fd`. */
#pragma once

#include "pgwire/tls.h"

typedef struct Stream {
    int fd;
    SSL *ssl;            /* NULL without TLS. */
    int64_t deadline_ns; /* For reads and for TLS; 0 for none. */
    bool broken, timed_out;
    Buf in;
    size_t in_at; /* What comes before it in `in` has been read. */
    Buf out;      /* Append to it, then flush. */
} Stream;

Stream stream_open(int fd);
void stream_close(Stream *stream);

/* Takes the client through the handshake. A failure breaks the stream. */
void stream_start_tls(Stream *stream, const Tls *tls);

/* The next `len` bytes, valid until the next read. Memory grows only as they arrive. False at the
 * end of the input, after which the stream can still be written. */
MUST_USE bool stream_read(Stream *stream, size_t len, Bytes *out);

void stream_flush(Stream *stream);

/* Bounds the memory that a long reply takes. */
static inline void stream_flush_if_full(Stream *stream) {
    if (stream->out.len >= 64 * KB) stream_flush(stream);
}

/* Frees large buffers that are empty, so that an idle connection holds little. */
void stream_shrink(Stream *stream);
