#include "arrangements/run.h"

#include <stdatomic.h>

static _Atomic uint64_t last_identity;
static _Atomic size_t memory_bytes;

Run *run_new(const RunIndex *index, Store *store, uint64_t stored_id) {
    Run *run = mem_zalloc(sizeof *run + index->blocks * sizeof run->blocks[0]);
    const uint64_t *ranks = run_fence_ranks(index) + index->blocks;
    *run = (Run){1, ++last_identity, store, stored_id, index, ranks[0], ranks[1] - ranks[0]};
    if (!store) memory_bytes += index->bytes;
    return run;
}

Run *run_load(Store *store, uint64_t stored_id, Error *err) {
    const uint8_t *index = store_read(store, (BlockId){stored_id, INDEX_BLOCK}, err);
    return index ? run_new((const RunIndex *)index, store, stored_id) : NULL;
}

Run *run_retain(Run *run) {
    atomic_fetch_add_explicit(&run->references, 1, memory_order_relaxed);
    return run;
}

static void free_part(const Run *run, const void *part) {
    if (run->store)
        store_forget(run->store, part);
    else
        free((void *)part);
}

void run_release(Run *run) {
    if (!run || --run->references) return;
    if (!run->store) memory_bytes -= run->index->bytes;
    for (uint32_t i = 0; i < run->index->blocks; i++) free_part(run, run->blocks[i]);
    free_part(run, run->index);
    if (run->store) store_discard(run->store, run->stored_id);
    free(run);
}

size_t run_memory_bytes(void) { return memory_bytes; }

const Block *run_read_block(Run *run, uint32_t number, Error *err) {
    const Block *cached = NULL;
    const uint8_t *read = store_read(run->store, (BlockId){run->stored_id, number}, err);
    if (!read || atomic_compare_exchange_strong(&run->blocks[number], &cached, (const Block *)read))
        return (const Block *)read;
    store_forget(run->store, read);
    return cached;
}

size_t block_size(const Block *block) {
    return (size_t)(block_samples(block) - (const uint8_t *)block) +
           block_sample_count(block) * sizeof(uint64_t);
}

Bytes run_fence(const RunIndex *index, uint32_t number) {
    const uint64_t *ends = run_fence_ranks(index) + index->blocks + 2;
    uint64_t start = number ? ends[number - 1] : 0;
    return bytes_of((const uint8_t *)(ends + index->blocks + 2) + start, ends[number] - start);
}

size_t run_index_size(const RunIndex *index) {
    Bytes last = run_fence(index, index->blocks + 1);
    return (size_t)(last.ptr + last.len - (const uint8_t *)index);
}

static const uint64_t *word_for(const Run *run, uint64_t hash) {
    return &run_bloom(run->index)[bloom_word(hash, run->index->bloom_words)];
}

void run_list_prefetch(const RunList *list, uint64_t hash) {
    for (size_t i = 0; i < run_list_len(list); i++)
        __builtin_prefetch(word_for(list->runs[i], hash));
}

bool run_list_may_have(const RunList *list, uint64_t hash) {
    uint64_t bits = list ? bloom_bits(hash) : 0;
    for (size_t i = 0; i < run_list_len(list); i++)
        if ((*word_for(list->runs[i], hash) & bits) == bits) return true;
    return false;
}

static RunList *list_with_room(size_t len) {
    RunList *list = mem_alloc(sizeof *list + len * sizeof(Run *));
    *list = (RunList){.references = 1};
    return list;
}

static void add_runs(RunList *list, Run *const *runs, size_t len) {
    for (size_t i = 0; i < len; i++) list->runs[list->len++] = run_retain(runs[i]);
}

RunList *run_list_new(Run *const *runs, size_t len) {
    if (!len) return NULL;
    RunList *list = list_with_room(len);
    add_runs(list, runs, len);
    return list;
}

RunList *run_list_concat(RunList *older, RunList *newer) {
    if (!older || !newer) return run_list_retain(older ? older : newer);
    RunList *list = list_with_room(older->len + newer->len);
    add_runs(list, older->runs, older->len);
    add_runs(list, newer->runs, newer->len);
    return list;
}

RunList *run_list_retain(RunList *list) {
    if (list) atomic_fetch_add_explicit(&list->references, 1, memory_order_relaxed);
    return list;
}

void run_list_release(RunList *list) {
    if (!list || --list->references) return;
    for (size_t i = 0; i < list->len; i++) run_release(list->runs[i]);
    free(list);
}

void run_list_append(RunList **list, RunList *newer) {
    RunList *both = run_list_concat(*list, newer);
    run_list_release(*list);
    run_list_release(newer);
    *list = both;
}

void run_index_add(RunIndex *totals, const RunIndex *index) {
    totals->entries += index->entries;
    totals->keys += index->keys;
    totals->negatives += index->negatives;
    totals->bytes += index->bytes;
    totals->weight = weight_add(totals->weight, index->weight);
}

RunIndex run_list_totals(const RunList *list) {
    RunIndex totals = {0};
    for (size_t i = 0; i < run_list_len(list); i++) run_index_add(&totals, list->runs[i]->index);
    return totals;
}
