/* values/utf8.h: UTF-8, the one encoding of text. Except for validation, input must be valid. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

/* How many leading bytes are whole characters other than NUL. */
size_t utf8_valid_prefix(Bytes bytes);
static inline bool utf8_is_valid(Bytes bytes) { return utf8_valid_prefix(bytes) == bytes.len; }

/* Fails with PostgreSQL's 22021, which shows the offending bytes. */
MUST_USE bool utf8_validate(Bytes bytes, Error *err);

bool utf8_is_ascii(Bytes bytes);
size_t utf8_length(Bytes text);               /* In characters. */
size_t utf8_offset(Bytes text, size_t chars); /* Bytes in that many characters, or in all. */
size_t utf8_clip(Bytes text, size_t max_len); /* The longest run of whole characters that fits. */

#define UTF8_BYTE_ORDER_MARK "\xef\xbb\xbf"
/* The length of the one that `bytes`, which need not be valid, start with; or 0. */
static inline size_t utf8_mark_len(Bytes bytes) {
    Bytes mark = bytes_of_str(UTF8_BYTE_ORDER_MARK);
    return bytes_has_prefix(bytes, mark) ? mark.len : 0;
}

static inline bool utf8_is_continuation(uint8_t byte) { return (byte & 0xc0) == 0x80; }

static inline size_t utf8_char_len(uint8_t first) {
    return first < 0xc0 ? 1 : first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
}

/* Reads the character at `*at` and steps over it. */
static inline uint32_t utf8_next(const uint8_t **at) {
    uint32_t code = *(*at)++;
    if (code < 0x80) return code;
    size_t len = utf8_char_len((uint8_t)code);
    code &= 0x7fU >> len;
    while (--len) code = code << 6 | (*(*at)++ & 0x3f);
    return code;
}

/* `code` is at most 0x10ffff and not a surrogate. */
void utf8_put(Buf *out, uint32_t code);
