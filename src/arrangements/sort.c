#include "arrangements/sort.h"

enum { BUCKETS = 256, INSERTION_SORT_MAX = 20, RADIX_DEPTH_MAX = 16 * WORD_BYTES };

static int compare_items(const void *a, const void *b) {
    return entry_compare(((const SortItem *)a)->entry, ((const SortItem *)b)->entry);
}

static void insertion_sort(SortItem *items, size_t len) {
    for (size_t i = 1; i < len; i++) {
        SortItem item = items[i];
        size_t at = i;
        for (; at && item.word <= items[at - 1].word; at--) {
            if (item.word == items[at - 1].word && compare_items(&item, &items[at - 1]) >= 0) break;
            items[at] = items[at - 1];
        }
        items[at] = item;
    }
}

static void sort_items(SortItem *items, SortItem *spare, size_t len, uint32_t depth);

/* Splits on the highest eight bits that vary, and gives where each bucket ends. */
static void radix_pass(SortItem *items, SortItem *spare, size_t len, uint64_t varying,
                       uint32_t *ends) {
    int shift = MAX(56 - __builtin_clzll(varying), 0);
    memset(ends, 0, BUCKETS * sizeof *ends);
    for (size_t i = 0; i < len; i++) ends[(uint8_t)(items[i].word >> shift)]++;
    for (uint32_t b = 0, start = 0; b < BUCKETS; b++) {
        uint32_t count = ends[b];
        ends[b] = start;
        start += count;
    }
    for (size_t i = 0; i < len; i++) spare[ends[(uint8_t)(items[i].word >> shift)]++] = items[i];
    memcpy(items, spare, len * sizeof *items);
}

/* Moves `*depth` on to the first words that vary, and returns their bits that do. 0 if there are
 * none: the entries are equal, or `*depth` has reached its limit. */
static uint64_t find_varying(SortItem *items, size_t len, uint32_t *depth) {
    for (;;) {
        uint64_t varying = 0;
        for (size_t i = 1; i < len; i++) varying |= items[i].word ^ items[0].word;
        if (varying || (uint8_t)items[0].word <= WORD_BYTES || *depth >= RADIX_DEPTH_MAX)
            return varying;
        *depth += WORD_BYTES;
        for (size_t i = 0; i < len; i++) items[i].word = word_at(items[i].entry, *depth);
    }
}

void sort_part(const SortPart *part) {
    for (uint32_t b = 0, start = part->start; b < part->bucket_count; start = part->ends[b++])
        if (part->ends[b] - start > 1)
            sort_items(part->items + start, part->spare + start, part->ends[b] - start,
                       part->depth);
}

static void sort_items(SortItem *items, SortItem *spare, size_t len, uint32_t depth) {
    if (len <= INSERTION_SORT_MAX) {
        insertion_sort(items, len);
        return;
    }
    uint64_t varying = find_varying(items, len, &depth);
    if (varying) {
        uint32_t ends[BUCKETS];
        radix_pass(items, spare, len, varying, ends);
        sort_part(&(SortPart){items, spare, ends, BUCKETS, .depth = depth});
    } else if (depth >= RADIX_DEPTH_MAX) {
        qsort(items, len, sizeof *items, compare_items);
    }
}

size_t sort_split(SortItem *items, SortItem *spare, size_t len, size_t most, Arena *arena,
                  SortPart *parts) {
    uint32_t depth = 0, *ends = arena_alloc(arena, BUCKETS * sizeof *ends);
    uint64_t varying = find_varying(items, len, &depth);
    if (varying)
        radix_pass(items, spare, len, varying, ends);
    else
        ends[0] = (uint32_t)len;
    size_t count = 0;
    for (uint32_t b = 0, start = 0; start < len; count++) {
        uint32_t first = b;
        size_t goal = start + MAX((len - start) / (most - count), 1U);
        while (ends[b] < goal) b++;
        parts[count] = (SortPart){items, spare, ends + first, b + 1 - first, start, ends[b], depth};
        start = ends[b++];
    }
    return count;
}

void sort_entries(SortItem *items, SortItem *spare, size_t len) {
    sort_items(items, spare, len, 0);
}
