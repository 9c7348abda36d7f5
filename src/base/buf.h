/* base/buf.h: a growing byte buffer, and the reader that undoes its `put` calls.
 * A zeroed Buf is empty and lives on the heap until buf_free. One made with `.arena` set grows in
 * that arena instead and needs no freeing. */
#pragma once

#include "base/arena.h"

typedef struct Buf {
    uint8_t *data;
    size_t len, cap;
    Arena *arena;
} Buf;

void buf_grow(Buf *buf, size_t extra);
void buf_free(Buf *buf);

/* Room for `extra` more bytes. The caller writes them and then advances `len`. */
static inline uint8_t *buf_reserve(Buf *buf, size_t extra) {
    if (UNLIKELY(buf->cap - buf->len < extra || !buf->data)) buf_grow(buf, extra);
    return buf->data + buf->len;
}

static inline void buf_append(Buf *buf, const void *data, size_t len) {
    if (len) memcpy(buf_reserve(buf, len), data, len);
    buf->len += len;
}

static inline void buf_byte(Buf *buf, uint8_t byte) { buf_append(buf, &byte, 1); }
static inline void buf_add(Buf *buf, Bytes bytes) { buf_append(buf, bytes.ptr, bytes.len); }
static inline void buf_str(Buf *buf, const char *text) { buf_append(buf, text, strlen(text)); }
static inline Bytes buf_bytes(const Buf *buf) { return bytes_of(buf->data, buf->len); }
PRINTF_LIKE(2) void buf_printf(Buf *buf, const char *format, ...);
const char *buf_cstr(Buf *buf); /* Terminates the contents without counting the NUL. */

void buf_put_be(Buf *buf, uint64_t value, int width); /* Network order, `width` bytes. */
void buf_put_uint(Buf *buf, uint64_t value);          /* LEB128. */
void buf_put_int(Buf *buf, int64_t value);            /* Zigzag LEB128. */
void buf_put_bytes(Buf *buf, Bytes bytes);            /* With its length. */
void buf_put_str(Buf *buf, const char *text);         /* Accepts NULL. */

/* Reading past the end gives zeroes and sets `failed`, so a decoder checks once, at its end. */
typedef struct Reader {
    const uint8_t *at;
    size_t left;
    bool failed;
} Reader;

static inline Reader reader_of(Bytes bytes) { return (Reader){bytes.ptr, bytes.len, false}; }
Bytes reader_take(Reader *reader, size_t len); /* Borrows from the input; empty on failure. */
uint64_t reader_be(Reader *reader, int width);
uint64_t reader_uint(Reader *reader);
int64_t reader_int(Reader *reader);
size_t reader_count(Reader *reader); /* A buf_put_uint that counts items of at least one byte. */
Bytes reader_bytes(Reader *reader);
const char *reader_str(Reader *reader, Arena *arena);

enum { VARINT_MAX = 10 };

static inline uint64_t zigzag(int64_t value) {
    return (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
}
static inline int64_t unzigzag(uint64_t value) { return (int64_t)(value >> 1 ^ -(value & 1)); }

static inline uint8_t *varint_write(uint8_t *at, uint64_t value) {
    for (; value >= 0x80; value >>= 7) *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

/* Unchecked: only for bytes that we wrote and a checksum has covered. */
static inline const uint8_t *varint_read(const uint8_t *at, uint64_t *value) {
    uint64_t result = *at & 0x7f;
    for (int shift = 7; UNLIKELY(*at++ & 0x80); shift += 7)
        result |= (uint64_t)(*at & 0x7f) << shift;
    *value = result;
    return at;
}
