/* base/bytes.h: a borrowed span of bytes. It is not NUL-terminated; `ptr` may be NULL when empty.
 */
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

static inline int bytes_compare(Bytes a, Bytes b) {
    size_t shared = MIN(a.len, b.len);
    int order = shared ? memcmp(a.ptr, b.ptr, shared) : 0;
    return order ? order : (a.len > b.len) - (a.len < b.len);
}

static inline bool bytes_has_prefix(Bytes bytes, Bytes prefix) {
    return bytes.len >= prefix.len && (!prefix.len || !memcmp(bytes.ptr, prefix.ptr, prefix.len));
}

static inline bool bytes_equal(Bytes a, Bytes b) {
    return a.len == b.len && bytes_has_prefix(a, b);
}

/* Stable across releases: stored Bloom filters and checksums depend on it. */
uint64_t bytes_hash(Bytes bytes);
