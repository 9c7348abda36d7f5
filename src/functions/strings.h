/* functions/strings.h: what the files of string functions share. */
#pragma once

#include "functions/tables.h"
#include "values/text.h"
#include "values/utf8.h"

static inline Bytes bytes_between(Bytes bytes, size_t start, size_t end) {
    return start < end ? bytes_of(bytes.ptr + start, end - start) : bytes_of("", 0);
}

static inline Bytes bytes_from(Bytes bytes, size_t start) {
    return bytes_between(bytes, start, bytes.len);
}

#define NOT_FOUND SIZE_MAX

/* Where `needle` first occurs, at or after `start`. */
static inline size_t bytes_find(Bytes bytes, size_t start, Bytes needle) {
    if (start > bytes.len || needle.len > bytes.len - start) return NOT_FOUND;
    if (!needle.len) return start;
    const uint8_t *from = bytes.ptr + start;
    const uint8_t *found = needle.len == 1
                               ? memchr(from, *needle.ptr, bytes.len - start)
                               : memmem(from, bytes.len - start, needle.ptr, needle.len);
    return found ? (size_t)(found - bytes.ptr) : NOT_FOUND;
}

/* The character at `at`, which is inside `text`. */
static inline Bytes char_at(Bytes text, size_t at) {
    return bytes_of(text.ptr + at, utf8_char_len(text.ptr[at]));
}

static inline bool check_length(Call *call, size_t len) {
    return len <= VALUE_MAX_BYTES ||
           error_set(call->err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "requested length too large");
}

static inline bool return_bytes(Bytes bytes, Datum *out) {
    out->bytes = bytes;
    return true;
}

/* `buf` is in the call's arena. Loops that fill one stop once it has passed the limit. */
static inline bool return_buf(Call *call, const Buf *buf, Datum *out) {
    return check_length(call, buf->len) && return_bytes(buf_bytes(buf), out);
}

static inline bool buf_within_limit(const Buf *buf) { return buf->len <= VALUE_MAX_BYTES; }

Bytes text_lower(Arena *arena, Bytes text);

/* The regular expression for a SIMILAR TO pattern. `escape` is one character or none. */
MUST_USE bool similar_to_regex(Call *call, Bytes pattern, Bytes escape, Datum *out);
