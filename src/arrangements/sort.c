#include "arrangements/sort.h"

enum { INSERTION_SORT_MAX = 20, RADIX_DEPTH_MAX = 16 * WORD_BYTES };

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

/* Splits on the highest eight bits that vary. */
static void radix_pass(SortItem *items, SortItem *spare, size_t len, uint32_t depth,
                       uint64_t varying) {
    int shift = MAX(56 - __builtin_clzll(varying), 0);
    uint32_t ends[256] = {0}, start = 0;
    for (size_t i = 0; i < len; i++) ends[(uint8_t)(items[i].word >> shift)]++;
    for (int b = 0; b < 256; b++) {
        uint32_t count = ends[b];
        ends[b] = start;
        start += count;
    }
    for (size_t i = 0; i < len; i++) spare[ends[(uint8_t)(items[i].word >> shift)]++] = items[i];
    memcpy(items, spare, len * sizeof *items);
    start = 0;
    for (int b = 0; b < 256; start = ends[b++])
        if (ends[b] - start > 1) sort_items(items + start, spare, ends[b] - start, depth);
}

static void sort_items(SortItem *items, SortItem *spare, size_t len, uint32_t depth) {
    if (len <= INSERTION_SORT_MAX) {
        insertion_sort(items, len);
        return;
    }
    uint64_t varying = 0;
    for (size_t i = 1; i < len; i++) varying |= items[i].word ^ items[0].word;
    if (varying) {
        radix_pass(items, spare, len, depth, varying);
    } else if (depth >= RADIX_DEPTH_MAX) {
        qsort(items, len, sizeof *items, compare_items);
    } else if ((uint8_t)items[0].word > WORD_BYTES) {
        for (size_t i = 0; i < len; i++)
            items[i].word = word_at(items[i].entry, depth + WORD_BYTES);
        sort_items(items, spare, len, depth + WORD_BYTES);
    }
}

void sort_entries(SortItem *items, SortItem *spare, size_t len) {
    sort_items(items, spare, len, 0);
}
