#include "pgwire/stream.h"

#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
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
    if (stream->ssl && !stream->broken) SSL_shutdown(stream->ssl);
    SSL_free(stream->ssl);
    close(stream->fd);
    buf_free(&stream->in);
    buf_free(&stream->out);
}

static bool is_ready_in_time(Stream *stream, short events) {
    struct pollfd wanted = {stream->fd, events};
    if (!stream->deadline_ns) return poll(&wanted, 1, -1) != 0;
    int64_t left_ms = (stream->deadline_ns - clock_monotonic_ns()) / NS_PER_MS;
    stream->timed_out = left_ms <= 0 || poll(&wanted, 1, (int)left_ms) == 0;
    return !stream->timed_out;
}

/* After a call of OpenSSL that did not succeed: waits, and says whether to make it again. */
static bool tls_may_retry(Stream *stream, int result) {
    int reason = SSL_get_error(stream->ssl, result);
    ERR_clear_error();
    if (reason == SSL_ERROR_WANT_READ) return is_ready_in_time(stream, POLLIN);
    if (reason == SSL_ERROR_WANT_WRITE) return is_ready_in_time(stream, POLLOUT);
    if (reason != SSL_ERROR_ZERO_RETURN) stream->broken = true;
    return false;
}

/* The socket stops blocking, or a client could outstay the deadline in the middle of a record. */
void stream_start_tls(Stream *stream, const Tls *tls) {
    stream->ssl = tls_new_connection(tls, stream->fd);
    if (!stream->ssl || fcntl(stream->fd, F_SETFL, O_NONBLOCK)) stream->broken = true;
    for (int result; !stream->broken && (result = SSL_accept(stream->ssl)) != 1;)
        if (!tls_may_retry(stream, result)) stream->broken = true;
}

/* Each adds to `in`, and is false at the end of the input. */
static bool receive_tls(Stream *stream, uint8_t *at, size_t room) {
    size_t got;
    ERR_clear_error(); /* Statements use OpenSSL on this thread too. */
    while (!SSL_read_ex(stream->ssl, at, room, &got))
        if (!tls_may_retry(stream, 0)) return false;
    stream->in.len += got;
    return true;
}

static bool receive_plain(Stream *stream, uint8_t *at, size_t room) {
    if (stream->deadline_ns && !is_ready_in_time(stream, POLLIN)) return false;
    ssize_t got = recv(stream->fd, at, room, 0);
    if (got > 0) stream->in.len += (size_t)got;
    if (got < 0 && errno != EINTR) stream->broken = true;
    return got != 0;
}

static bool receive(Stream *stream) {
    Buf *in = &stream->in;
    if (stream->in_at) {
        in->len -= stream->in_at;
        memmove(in->data, in->data + stream->in_at, in->len);
        stream->in_at = 0;
    }
    uint8_t *at = buf_reserve(in, READ_MIN);
    return (stream->ssl ? receive_tls : receive_plain)(stream, at, in->cap - in->len);
}

bool stream_read(Stream *stream, size_t len, Bytes *out) {
    while (!stream->broken && stream->in.len - stream->in_at < len)
        if (!receive(stream)) return false;
    if (stream->broken) return false;
    *out = bytes_of(stream->in.data + stream->in_at, len);
    stream->in_at += len;
    return true;
}

static void send_tls(Stream *stream, const Buf *out) {
    size_t sent;
    ERR_clear_error();
    while (!stream->broken && !SSL_write_ex(stream->ssl, out->data, out->len, &sent))
        if (!tls_may_retry(stream, 0)) stream->broken = true;
}

static void send_plain(Stream *stream, const Buf *out) {
    for (size_t done = 0; done < out->len && !stream->broken;) {
        ssize_t sent = send(stream->fd, out->data + done, out->len - done, MSG_NOSIGNAL);
        if (sent > 0) done += (size_t)sent;
        if (sent < 0 && errno != EINTR) stream->broken = true;
    }
}

void stream_flush(Stream *stream) {
    if (stream->out.len) (stream->ssl ? send_tls : send_plain)(stream, &stream->out);
    stream->out.len = 0;
}

void stream_shrink(Stream *stream) {
    if (!stream->out.len && stream->out.cap > IDLE_BUFFER_MAX) buf_free(&stream->out);
    if (stream->in_at < stream->in.len || stream->in.cap <= IDLE_BUFFER_MAX) return;
    buf_free(&stream->in);
    stream->in_at = 0;
}
