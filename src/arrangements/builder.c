/* A most-significant-first radix sort on a cached word of each entry's bytes. */
#include "arrangements/builder.h"

#include "arrangements/run_writer.h"

#define RUN_INPUT_BYTES (64 * MB)

enum {
    WORD_BYTES = 7,
    INSERTION_SORT_MAX = 20,
    RADIX_DEPTH_MAX = 16 * WORD_BYTES,
    PREFETCH_AHEAD = 8,
    ITEMS_KEPT = 32768
};

struct SortItem {
    uint64_t word; /* Seven bytes, then how many remain, up to eight. */
    const Entry *entry;
};

static inline uint64_t word_at(const Entry *entry, uint32_t depth) {
    uint32_t left = entry->len - depth;
    uint64_t word;
    memcpy(&word, entry->ptr + depth, sizeof word);
    word = __builtin_bswap64(word);
    if (left > WORD_BYTES) return (word & ~UINT64_C(0xff)) | (WORD_BYTES + 1);
    return (word & ~(UINT64_MAX >> 8 * left)) | left;
}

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

static bool write_items(const SortItem *items, size_t len, Store *store, Run **run) {
    Error err;
    RunWriter writer = run_writer_begin(len, store, &err);
    for (size_t i = 0; i < len;) {
        /* In sorted order the entries, and their bytes, are scattered. */
        if (i + 2 * PREFETCH_AHEAD < len) {
            __builtin_prefetch(items[i + 2 * PREFETCH_AHEAD].entry);
            __builtin_prefetch(items[i + PREFETCH_AHEAD].entry->ptr);
        }
        Entry entry = *items[i].entry;
        while (++i < len && items[i].word == items[i - 1].word &&
               !entry_compare(items[i].entry, &entry))
            entry.weight = weight_add(entry.weight, items[i].entry->weight);
        if (entry.weight) run_writer_add(&writer, &entry);
    }
    return run_writer_finish(&writer, run);
}

static void end_run(Builder *builder, Store *store) {
    SortItem *items = builder->items.items;
    size_t len = builder->items.len;
    Run *run = NULL;
    if (!len) return;
    sort_items(items, arena_alloc(&builder->arena, len * sizeof *items), len, 0);
    /* If the store refuses the run it stays in memory, and a checkpoint reports the trouble. */
    while (!write_items(items, len, store, &run)) store = NULL;
    if (run) run_list_append(&builder->runs, run_list_new(&run, 1));
    run_release(run);
    builder->items.len = 0;
    arena_reset(&builder->arena);
}

static void add_entries(Builder *builder, const Entry *entries, size_t len) {
    for (size_t i = 0; i < len; i++)
        list_push(NULL, &builder->items, (SortItem){word_at(&entries[i], 0), &entries[i]});
    if (builder->arena.size >= RUN_INPUT_BYTES) end_run(builder, builder->spill);
}

void builder_add(Builder *builder, const Entry *entry, int64_t weight) {
    Entry *copy = arena_alloc(&builder->arena, sizeof *copy + entry->len + ENCODING_SLACK);
    *copy = (Entry){(const uint8_t *)(copy + 1), entry->key_len, entry->len, weight};
    if (entry->len) memcpy(copy + 1, entry->ptr, entry->len); /* A row of NULLs has no bytes. */
    add_entries(builder, copy, 1);
}

void builder_add_batch(Builder *builder, const Layout *layout, const Batch *batch) {
    if (batch->len) add_entries(builder, layout_encode(layout, batch, &builder->arena), batch->len);
}

void builder_spill(Builder *builder) { end_run(builder, builder->spill); }

RunList *builder_finish(Builder *builder) {
    end_run(builder, NULL);
    if (builder->items.cap > ITEMS_KEPT) list_free(&builder->items);
    RunList *runs = builder->runs;
    builder->runs = NULL;
    return runs;
}

void builder_release(Builder *builder) {
    arena_release(&builder->arena);
    list_free(&builder->items);
    run_list_release(builder->runs);
    builder->runs = NULL;
}
