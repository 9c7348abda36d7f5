/* arrangements/rank.h: the first eight bytes of an entry, as a number. Where two ranks differ they
 * order the entries, so most comparisons read nothing else and do not branch. */
#pragma once

#include "values/layout.h"

static inline uint64_t rank_mask(size_t len) {
    static const uint64_t masks[] = {0,
                                     UINT64_MAX << 56,
                                     UINT64_MAX << 48,
                                     UINT64_MAX << 40,
                                     UINT64_MAX << 32,
                                     UINT64_MAX << 24,
                                     UINT64_MAX << 16,
                                     UINT64_MAX << 8,
                                     UINT64_MAX};
    return masks[MIN(len, sizeof(uint64_t))];
}

/* Reads into the slack. */
static inline uint64_t rank_at(const uint8_t *ptr, size_t len) {
    uint64_t word;
    memcpy(&word, ptr, sizeof word);
    return __builtin_bswap64(word) & rank_mask(len);
}

static inline uint64_t entry_rank(const Entry *entry) { return rank_at(entry->ptr, entry->len); }

/* For bytes without slack. */
static inline uint64_t bytes_rank(Bytes bytes) {
    const uint8_t *ptr = bytes.ptr;
    size_t len = bytes.len;
    if (len >= 8) return rank_at(ptr, 8);
    if (len >= 4) {
        uint32_t first, last;
        memcpy(&first, ptr, 4);
        memcpy(&last, ptr + len - 4, 4);
        return (uint64_t)__builtin_bswap32(first) << 32 | (uint64_t)__builtin_bswap32(last)
                                                              << (64 - 8 * len);
    }
    if (!len) return 0;
    return (uint64_t)ptr[0] << 56 | (uint64_t)ptr[len / 2] << (56 - len / 2 * 8) |
           (uint64_t)ptr[len - 1] << (64 - 8 * len);
}

static inline uint64_t fold_product(uint64_t a, uint64_t b) {
    Uint128 product = (Uint128)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Stable across releases: stored Bloom filters depend on it. `rank` is the key's. */
static inline uint64_t key_hash(Bytes key, uint64_t rank) {
    if (key.len > 16) return bytes_hash(key);
    uint64_t rest = key.len > 8 ? rank_at(key.ptr + key.len - 8, 8) : 0;
    uint64_t mixed = fold_product(rank ^ 0x243f6a8885a308d3, 0x9e3779b97f4a7c15);
    return fold_product(mixed ^ rest, 0xd6e8feb86659fd93 + 2 * key.len);
}

static inline uint64_t entry_key_hash(const Entry *entry) {
    return key_hash(entry_key(entry), rank_at(entry->ptr, entry->key_len));
}

static ALWAYS_INLINE bool entries_share_key(const Entry *a, const Entry *b) {
    if (a->key_len > 8) return bytes_equal(entry_key(a), entry_key(b));
    return (a->key_len == b->key_len) &
           (rank_at(a->ptr, a->key_len) == rank_at(b->ptr, a->key_len));
}

/* How many of `len` ascending ranks, which need not be aligned, are below `rank`. */
static inline uint32_t ranks_below(const uint8_t *ranks, uint32_t len, uint64_t rank) {
    uint32_t low = 0;
    uint64_t word;
    if (!len) return 0;
    for (uint32_t half; (half = len / 2); len -= half) {
        memcpy(&word, ranks + (size_t)(low + half - 1) * 8, 8);
        low += -(uint32_t)(word < rank) & half;
    }
    memcpy(&word, ranks + (size_t)low * 8, 8);
    return low + (word < rank);
}
