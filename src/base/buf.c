#include "base/buf.h"

#include <stdarg.h>
#include <stdio.h>

void buf_grow(Buf *buf, size_t extra) {
    buf->cap = MAX(MAX(buf->cap * 2, 32), buf->len + extra);
    if (!buf->arena) {
        buf->data = mem_resize(buf->data, buf->cap);
        return;
    }
    uint8_t *data = arena_alloc(buf->arena, buf->cap);
    if (buf->data) memcpy(data, buf->data, buf->len);
    buf->data = data;
}

void buf_free(Buf *buf) {
    if (!buf->arena) free(buf->data);
    *buf = (Buf){.arena = buf->arena};
}

void buf_printf(Buf *buf, const char *format, ...) {
    for (size_t needed = 1;;) {
        char *at = (char *)buf_reserve(buf, needed);
        va_list args;
        va_start(args, format);
        needed = (size_t)vsnprintf(at, buf->cap - buf->len, format, args) + 1;
        va_end(args);
        if (needed > buf->cap - buf->len) continue;
        buf->len += needed - 1;
        return;
    }
}

const char *buf_cstr(Buf *buf) {
    *buf_reserve(buf, 1) = '\0';
    return (const char *)buf->data;
}

void buf_put_be(Buf *buf, uint64_t value, int width) {
    uint64_t swapped = __builtin_bswap64(value);
    buf_append(buf, (const uint8_t *)&swapped + 8 - width, (size_t)width);
}

void buf_put_uint(Buf *buf, uint64_t value) {
    const uint8_t *end = varint_write(buf_reserve(buf, VARINT_MAX), value);
    buf->len = (size_t)(end - buf->data);
}

void buf_put_int(Buf *buf, int64_t value) { buf_put_uint(buf, zigzag(value)); }

void buf_put_bytes(Buf *buf, Bytes bytes) {
    buf_put_uint(buf, bytes.len);
    buf_add(buf, bytes);
}

void buf_put_str(Buf *buf, const char *text) {
    buf_put_uint(buf, text ? strlen(text) + 1 : 0);
    if (text) buf_str(buf, text);
}

static void reader_fail(Reader *reader) { *reader = (Reader){.failed = true}; }

Bytes reader_take(Reader *reader, size_t len) {
    if (len > reader->left) reader_fail(reader);
    if (reader->failed || !len) return (Bytes){0};
    Bytes bytes = {reader->at, len};
    reader->at += len;
    reader->left -= len;
    return bytes;
}

uint64_t reader_be(Reader *reader, int width) {
    Bytes bytes = reader_take(reader, (size_t)width);
    uint64_t value = 0;
    for (size_t i = 0; i < bytes.len; i++) value = value << 8 | bytes.ptr[i];
    return value;
}

uint64_t reader_uint(Reader *reader) {
    uint64_t value = 0;
    for (int shift = 0; shift < 64 && reader->left; shift += 7) {
        uint8_t byte = *reader->at++;
        reader->left--;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) return value;
    }
    reader_fail(reader);
    return 0;
}

int64_t reader_int(Reader *reader) { return unzigzag(reader_uint(reader)); }

size_t reader_count(Reader *reader) {
    uint64_t count = reader_uint(reader);
    if (count > reader->left) reader_fail(reader);
    return reader->failed ? 0 : count;
}

Bytes reader_bytes(Reader *reader) { return reader_take(reader, reader_uint(reader)); }

const char *reader_str(Reader *reader, Arena *arena) {
    uint64_t size = reader_uint(reader);
    return size ? arena_str(arena, reader_take(reader, size - 1)) : NULL;
}
