/* values/layout.h: how the rows of a relation or an operator become an arrangement's entries.
 * An entry's bytes are the key bytes of `key`, then those of `order`, then the exact bytes of each
 * column that cannot be read back from those, without trailing NULLs. So entries sort by key, by
 * order and then by the whole row, and adding a column leaves every stored entry as it is. */
#pragma once

#include "values/encoding.h"

typedef struct Entry {
    const uint8_t *ptr;
    uint32_t key_len; /* The first `key_len` bytes are what look-ups and Bloom filters use. */
    uint32_t len;
    int64_t weight;
} Entry;

static inline Bytes entry_bytes(const Entry *entry) { return bytes_of(entry->ptr, entry->len); }
static inline Bytes entry_key(const Entry *entry) { return bytes_of(entry->ptr, entry->key_len); }
static inline Bytes entry_value(const Entry *entry) {
    return bytes_of(entry->ptr + entry->key_len, entry->len - entry->key_len);
}

typedef struct Layout {
    TypeList types;
    SortKeyList key;
    SortKeyList order;
    bool chunked; /* Entries are whole batches in arrival order (chunk.h), not rows. */
} Layout;

/* The order of entries' bytes. Like decoding, it may read ENCODING_SLACK bytes past their ends. */
static inline int entry_compare(const Entry *a, const Entry *b) {
    for (uint32_t at = 0, shared = MIN(a->len, b->len); at < shared; at += 8) {
        uint64_t x, y;
        memcpy(&x, a->ptr + at, 8);
        memcpy(&y, b->ptr + at, 8);
        if (x == y) continue;
        uint32_t first = at + (uint32_t)__builtin_ctzll(x ^ y) / 8;
        if (first >= shared) break;
        return a->ptr[first] - b->ptr[first];
    }
    return (a->len > b->len) - (a->len < b->len);
}

/* A copy of the two parts as one entry, with slack after it. */
Entry entry_new(Arena *arena, Bytes key, Bytes value, int64_t weight);

/* One entry per row, in `arena`. */
Entry *layout_encode(const Layout *layout, const Batch *batch, Arena *arena);

/* The given `columns` of `len` entries; the first `width` if `columns` is NULL. Values borrow from
 * the entries' bytes. */
Batch layout_decode(const Layout *layout, const Entry *entries, size_t len, const int *columns,
                    size_t width, Arena *arena);

/* The length of an entry's key and order together: rows that tie share those bytes. */
size_t layout_order_len(const Layout *layout, const Entry *entry);

/* The least bytes above all that start with `prefix`; `ptr` is NULL if there are none. */
Bytes bytes_after_prefix(Arena *arena, Bytes prefix);
