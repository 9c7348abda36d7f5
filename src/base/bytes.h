/* base/bytes.h: a borrowed span of bytes, with no NUL after it. `ptr` may be NULL when empty. */
#pragma once

#include "base/common.h"

typedef struct Bytes {
    const uint8_t *ptr;
    size_t len;
} Bytes;

/* For "%.*s". */
#define BYTES_ARG(bytes) (int)(bytes).len, (bytes).ptr ? (const char *)(bytes).ptr : ""

static inline Bytes bytes_of(const void *ptr, size_t len) { return (Bytes){ptr, len}; }

static inline Bytes bytes_of_str(const char *text) { return bytes_of(text, strlen(text)); }

static inline bool bytes_same_word(const uint8_t *a, const uint8_t *b) { return !memcmp(a, b, 8); }

/* Like memcmp. Most keys are so short that calling it would cost more than the comparison. */
static inline int bytes_compare_first(const uint8_t *a, const uint8_t *b, size_t len) {
    if (len > 16) return memcmp(a, b, len);
    uint64_t x = 0, y = 0;
    if (len > 8) {
        size_t at = bytes_same_word(a, b) ? len - 8 : 0;
        memcpy(&x, a + at, 8);
        memcpy(&y, b + at, 8);
        x = __builtin_bswap64(x);
        y = __builtin_bswap64(y);
    } else if (len >= 4) {
        uint32_t parts[4];
        memcpy(parts, a, 4);
        memcpy(parts + 1, a + len - 4, 4);
        memcpy(parts + 2, b, 4);
        memcpy(parts + 3, b + len - 4, 4);
        x = (uint64_t)__builtin_bswap32(parts[0]) << 32 | __builtin_bswap32(parts[1]);
        y = (uint64_t)__builtin_bswap32(parts[2]) << 32 | __builtin_bswap32(parts[3]);
    } else if (len) {
        x = (uint64_t)(a[0] << 16 | a[len / 2] << 8 | a[len - 1]);
        y = (uint64_t)(b[0] << 16 | b[len / 2] << 8 | b[len - 1]);
    }
    return (x > y) - (x < y);
}

static inline int bytes_compare(Bytes a, Bytes b) {
    int order = bytes_compare_first(a.ptr, b.ptr, MIN(a.len, b.len));
    return order ? order : (a.len > b.len) - (a.len < b.len);
}

static inline bool bytes_has_prefix(Bytes bytes, Bytes prefix) {
    size_t len = prefix.len;
    if (bytes.len < len) return false;
    if (len < 8 || len > 32) return !bytes_compare_first(bytes.ptr, prefix.ptr, len);
    for (size_t at = 0; at < len - 8; at += 8)
        if (!bytes_same_word(bytes.ptr + at, prefix.ptr + at)) return false;
    return bytes_same_word(bytes.ptr + len - 8, prefix.ptr + len - 8);
}

static inline bool bytes_equal(Bytes a, Bytes b) {
    return a.len == b.len && bytes_has_prefix(a, b);
}

/* Stable across releases: stored Bloom filters and checksums depend on it. */
uint64_t bytes_hash(Bytes bytes);
