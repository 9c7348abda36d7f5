/* values/utf8.c: ASCII is checked and characters are counted eight bytes at a time. */
#include "values/utf8.h"

#include <stdio.h>

#define LOW_BITS UINT64_C(0x0101010101010101)
#define HIGH_BITS UINT64_C(0x8080808080808080)

static inline uint64_t load_word(const uint8_t *at) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

/* The length of the character at `at`, or 0 if it is malformed, cut short or NUL. */
static size_t valid_char_len(const uint8_t *at, size_t left) {
    uint8_t first = at[0];
    if (first < 0x80) return first != 0;
    size_t len = utf8_char_len(first);
    if (first < 0xc2 || first > 0xf4 || len > left) return 0;
    /* The second byte's range rules out overlong forms, surrogates and codes past 0x10ffff. */
    uint8_t low = first == 0xe0 ? 0xa0 : first == 0xf0 ? 0x90 : 0x80;
    uint8_t high = first == 0xed ? 0x9f : first == 0xf4 ? 0x8f : 0xbf;
    if (at[1] < low || at[1] > high) return 0;
    for (size_t i = 2; i < len; i++)
        if (!utf8_is_continuation(at[i])) return 0;
    return len;
}

size_t utf8_valid_prefix(Bytes bytes) {
    size_t at = 0;
    while (at < bytes.len) {
        if (bytes.len - at >= 8) {
            uint64_t word = load_word(bytes.ptr + at);
            if (!((word | (word - LOW_BITS)) & HIGH_BITS)) { /* A zero byte borrows. */
                at += 8;
                continue;
            }
        }
        size_t len = valid_char_len(bytes.ptr + at, bytes.len - at);
        if (!len) break;
        at += len;
    }
    return at;
}

bool utf8_validate(Bytes bytes, Error *err) {
    size_t at = utf8_valid_prefix(bytes);
    if (at == bytes.len) return true;
    size_t len = bytes.ptr[at] >= 0xf8 ? 1 : MIN(utf8_char_len(bytes.ptr[at]), bytes.len - at);
    char shown[24];
    for (size_t i = 0; i < len; i++) snprintf(shown + 5 * i, 6, " 0x%02x", bytes.ptr[at + i]);
    return error_set(err, SQLSTATE_CHARACTER_NOT_IN_REPERTOIRE,
                     "invalid byte sequence for encoding \"UTF8\":%s", shown);
}

bool utf8_is_ascii(Bytes bytes) {
    uint64_t seen = 0;
    size_t at = 0;
    for (; at + 8 <= bytes.len; at += 8) seen |= load_word(bytes.ptr + at);
    for (; at < bytes.len; at++) seen |= bytes.ptr[at];
    return !(seen & HIGH_BITS);
}

size_t utf8_length(Bytes text) {
    size_t continuations = 0, at = 0;
    for (; at + 8 <= text.len; at += 8) {
        uint64_t word = load_word(text.ptr + at);
        continuations += ((word & ~(word << 1) & HIGH_BITS) >> 7) * LOW_BITS >> 56;
    }
    for (; at < text.len; at++) continuations += utf8_is_continuation(text.ptr[at]);
    return text.len - continuations;
}

size_t utf8_offset(Bytes text, size_t chars) {
    if (chars >= text.len) return text.len;
    size_t at = 0;
    for (; chars && at < text.len; chars--) at += utf8_char_len(text.ptr[at]);
    return MIN(at, text.len);
}

size_t utf8_clip(Bytes text, size_t max_len) {
    if (text.len <= max_len) return text.len;
    while (max_len && utf8_is_continuation(text.ptr[max_len])) max_len--;
    return max_len;
}

void utf8_put(Buf *out, uint32_t code) {
    if (code < 0x80) {
        buf_byte(out, (uint8_t)code);
        return;
    }
    size_t len = code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    uint8_t *at = buf_reserve(out, len);
    for (size_t i = len - 1; i > 0; i--, code >>= 6) at[i] = 0x80 | (code & 0x3f);
    at[0] = (uint8_t)(0xff00U >> len | code);
    out->len += len;
}
