#include "pgwire/stream.h"

#include "base/clock.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#define READ_MIN (2 * KB)
#define IDLE_BUFFER_MAX (32 * KB)

enum { KEEPALIVE_IDLE_SECONDS = 60, KEEPALIVE_INTERVAL_SECONDS = 10 };

static void set_option(int fd, int level, int name, int value) {
    setsockopt(fd, level, name, &value, sizeof value);
}

Stream stream_open(int fd) {
    set_option(fd, IPPROTO_TCP, TCP_NODELAY, true);
    set_option(fd, SOL_SOCKET, SO_KEEPALIVE, true);
    set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, KEEPALIVE_IDLE_SECONDS);
    set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, KEEPALIVE_INTERVAL_SECONDS);
    return (Stream){.fd = fd};
}

void stream_close(Stream *stream) {
    close(stream->fd);
    buf_free(&stream->in);
    buf_free(&stream->out);
}

static bool input_arrives_in_time(const Stream *stream) {
    if (!stream->deadline_ns) return true;
    int64_t left_ms = (stream->deadline_ns - clock_monotonic_ns()) / NS_PER_MS;
    struct pollfd wanted = {stream->fd, POLLIN};
    return left_ms > 0 && poll(&wanted, 1, (int)left_ms) != 0;
}

static bool receive(Stream *stream) {
    Buf *in = &stream->in;
    if (stream->in_at) {
        in->len -= stream->in_at;
        memmove(in->data, in->data + stream->in_at, in->len);
        stream->in_at = 0;
    }
    if (!input_arrives_in_time(stream)) return false;
    uint8_t *at = buf_reserve(in, READ_MIN);
    ssize_t got = recv(stream->fd, at, in->cap - in->len, 0);
    if (got > 0) in->len += (size_t)got;
    if (got < 0 && errno != EINTR) stream->broken = true;
    return got != 0;
}

bool stream_read(Stream *stream, size_t len, Bytes *out) {
    while (!stream->broken && stream->in.len - stream->in_at < len)
        if (!receive(stream)) return false;
    if (stream->broken) return false;
    *out = bytes_of(stream->in.data + stream->in_at, len);
    stream->in_at += len;
    return true;
}

void stream_flush(Stream *stream) {
    Buf *out = &stream->out;
    for (size_t done = 0; done < out->len && !stream->broken;) {
        ssize_t sent = send(stream->fd, out->data + done, out->len - done, MSG_NOSIGNAL);
        if (sent > 0) done += (size_t)sent;
        if (sent < 0 && errno != EINTR) stream->broken = true;
    }
    out->len = 0;
}

void stream_shrink(Stream *stream) {
    if (!stream->out.len && stream->out.cap > IDLE_BUFFER_MAX) buf_free(&stream->out);
    if (stream->in_at < stream->in.len || stream->in.cap <= IDLE_BUFFER_MAX) return;
    buf_free(&stream->in);
    stream->in_at = 0;
}
