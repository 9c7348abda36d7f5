/* arrangements/sort.h: puts entries in order, by a most-significant-first radix sort on a cached
 * word of each one's bytes. */
#pragma once

#include "values/layout.h"

enum { WORD_BYTES = 7, SORT_PREFETCH_AHEAD = 16 };

typedef struct SortItem {
    uint64_t word; /* Seven bytes, then how many remain, up to eight. */
    const Entry *entry;
} SortItem;

static inline uint64_t word_at(const Entry *entry, uint32_t depth) {
    uint32_t left = entry->len - depth;
    uint64_t word;
    memcpy(&word, entry->ptr + depth, sizeof word);
    word = __builtin_bswap64(word);
    if (left > WORD_BYTES) return (word & ~UINT64_C(0xff)) | (WORD_BYTES + 1);
    return (word & ~(UINT64_MAX >> 8 * left)) | left;
}

static inline SortItem sort_item(const Entry *entry) {
    return (SortItem){word_at(entry, 0), entry};
}

/* `spare` has room for as many. Afterwards, equal entries have equal words. */
void sort_entries(SortItem *items, SortItem *spare, size_t len);

/* The items from `start` to `end`, which come after those of the parts before it. */
typedef struct SortPart {
    SortItem *items, *spare;
    const uint32_t *ends;
    uint32_t bucket_count, start, end, depth;
} SortPart;

/* Or in two steps: into at most `most` parts that are not empty, and then each on any thread. */
size_t sort_split(SortItem *items, SortItem *spare, size_t len, size_t most, Arena *arena,
                  SortPart *parts);
void sort_part(const SortPart *part);

/* For a walk that is at item `at`: in sorted order the entries, and their bytes, are scattered. */
static inline void sort_prefetch(const SortItem *items, size_t at, size_t len) {
    if (at + 2 * SORT_PREFETCH_AHEAD >= len) return;
    __builtin_prefetch(items[at + 2 * SORT_PREFETCH_AHEAD].entry);
    __builtin_prefetch(items[at + SORT_PREFETCH_AHEAD].entry->ptr);
}
