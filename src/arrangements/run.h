/* arrangements/run.h: an immutable sorted run of entries, in memory or in the store.
 * Ownership: runs and lists of runs are reference-counted. An entry's bytes are valid while its run
 *            is. A stored run's blocks are discarded when its last reference goes.
 * Threads:   any thread may read, retain and release. */
#pragma once

#include "arrangements/rank.h"
#include "arrangements/store.h"

/* A block is this, then the entries (key length, length, weight, bytes), then a 16-bit offset for
 * each, then samples: the rank of every sixteenth, which also serve as slack. An entry too large
 * for a block has one of its own. */
typedef struct Block {
    uint32_t count;
    uint32_t offsets_at;
} Block;

/* A run's index is this, then the Bloom filter, then the ranks of `blocks + 2` fences, their ends
 * and their bytes. Fence i separates block i from those before; the last two are the least and
 * greatest key.
 */
typedef struct RunIndex {
    uint64_t entries, keys;
    uint64_t negatives; /* Entries with a negative weight. */
    uint64_t bytes;
    int64_t weight;
    uint32_t blocks, bloom_words;
} RunIndex;

enum { INDEX_BLOCK = INT32_MAX, SAMPLE_STRIDE = 16 };

typedef struct Run {
    _Atomic int references;
    uint64_t identity; /* Shared by a run in memory and its stored twin. */
    Store *store;      /* NULL if it is in memory. */
    uint64_t stored_id;
    const RunIndex *index;
    uint64_t least_rank, rank_span; /* Of its keys. */
    const Block *_Atomic blocks[];  /* A stored one is NULL until it is first read. */
} Run;

Run *run_new(const RunIndex *index, Store *store, uint64_t stored_id); /* Takes `index`. */
MUST_USE Run *run_load(Store *store, uint64_t stored_id, Error *err);
Run *run_retain(Run *run);
void run_release(Run *run); /* Accepts NULL. */

/* Bytes held by runs in memory, in the whole process. */
size_t run_memory_bytes(void);

MUST_USE const Block *run_read_block(Run *run, uint32_t number, Error *err);
MUST_USE static inline const Block *run_block(Run *run, uint32_t number, Error *err) {
    return run->blocks[number] ?: run_read_block(run, number, err);
}

/* What a stored run has in the store, for `part` from 0 to `index->blocks`. */
static inline BlockId run_block_id(const Run *run, uint32_t part) {
    return (BlockId){run->stored_id, part < run->index->blocks ? part : INDEX_BLOCK};
}

size_t block_size(const Block *block);
void run_index_add(RunIndex *totals, const RunIndex *index); /* All but its last two fields. */
size_t run_index_size(const RunIndex *index);
Bytes run_fence(const RunIndex *index, uint32_t number);

static inline const uint64_t *run_bloom(const RunIndex *index) {
    return (const uint64_t *)(index + 1);
}

static inline const uint64_t *run_fence_ranks(const RunIndex *index) {
    return run_bloom(index) + index->bloom_words;
}

static inline uint32_t block_sample_count(const Block *block) {
    return (block->count + SAMPLE_STRIDE - 1) / SAMPLE_STRIDE;
}

static inline const uint8_t *block_samples(const Block *block) {
    return (const uint8_t *)block + block->offsets_at + block->count * sizeof(uint16_t);
}

static inline const uint8_t *block_entry_start(const Block *block, uint32_t position) {
    uint16_t offset;
    memcpy(&offset, (const uint8_t *)block + block->offsets_at + position * sizeof offset,
           sizeof offset);
    return (const uint8_t *)block + offset;
}

static ALWAYS_INLINE Entry block_entry(const Block *block, uint32_t position) {
    const uint8_t *at = block_entry_start(block, position);
    if (!((at[0] | at[1] | at[2]) & 0x80)) return (Entry){at + 3, at[0], at[1], unzigzag(at[2])};
    uint64_t key_len, len, weight;
    at = varint_read(varint_read(varint_read(at, &key_len), &len), &weight);
    return (Entry){at, (uint32_t)key_len, (uint32_t)len, unzigzag(weight)};
}

/* A key sets five bits of one word, so that a probe touches one cache line. */
static inline size_t bloom_word(uint64_t hash, uint32_t words) {
    return (hash >> 32) * words >> 32;
}
static inline uint64_t bloom_bits(uint64_t hash) {
    const uint64_t one = 1;
    return one << (hash & 63) | one << (hash >> 6 & 63) | one << (hash >> 12 & 63) |
           one << (hash >> 18 & 63) | one << (hash >> 24 & 63);
}

/* False only if the run has no entry with the key that has this rank, key_hash and bloom_bits.
 * The filter may cost a cache miss, which recent keys often avoid by their range. */
static inline bool run_may_have(const Run *run, uint64_t rank, uint64_t hash, uint64_t bits) {
    const RunIndex *index = run->index;
    bool in_range = rank - run->least_rank <= run->rank_span;
    size_t word = bloom_word(hash, index->bloom_words) & -(size_t)in_range;
    return in_range & ((run_bloom(index)[word] & bits) == bits);
}

/* Oldest first. NULL is the empty list, and every function accepts it. */
typedef struct RunList {
    _Atomic int references;
    size_t len;
    Run *runs[];
} RunList;

RunList *run_list_new(Run *const *runs, size_t len); /* Retains each. */
RunList *run_list_concat(RunList *older, RunList *newer);
RunList *run_list_retain(RunList *list);
void run_list_release(RunList *list);
void run_list_append(RunList **list, RunList *newer); /* Replaces `*list`, and takes `newer`. */
/* By the filters alone, for a caller that has prefetched their words. */
void run_list_prefetch(const RunList *list, uint64_t hash);
bool run_list_may_have(const RunList *list, uint64_t hash);

RunIndex run_list_totals(const RunList *list);
static inline size_t run_list_len(const RunList *list) { return list ? list->len : 0; }
