/* arrangements/run.h: an immutable sorted run of entries, in memory or in the store.
 * Ownership: runs and lists of runs are reference-counted. An entry's bytes are valid while its run
 *            is. A stored run's blocks are discarded when its last reference goes.
 * Threads:   any thread may read, retain and release. */
#pragma once

#include "arrangements/store.h"
#include "values/layout.h"

/* A block is this, then the entries (key length, length, weight, bytes), then a 16-bit offset for
 * each, then slack. An entry too large for a block has one of its own. */
typedef struct Block {
    uint32_t count;
    uint32_t offsets_at;
} Block;

/* A run's index is this, then the Bloom filter, then the ends of `blocks + 2` fences, then their
 * bytes. Fence i separates block i from those before; the last two are the least and greatest key.
 */
typedef struct RunIndex {
    uint64_t entries, keys;
    uint64_t negatives; /* Entries with a negative weight. */
    uint64_t bytes;
    int64_t weight;
    uint32_t blocks, bloom_words;
} RunIndex;

enum { INDEX_BLOCK = INT32_MAX };

typedef struct Run {
    _Atomic int references;
    uint64_t identity; /* Shared by a run in memory and its stored twin. */
    Store *store;      /* NULL if it is in memory. */
    uint64_t stored_id;
    const RunIndex *index;
    const Block *_Atomic blocks[]; /* A stored one is NULL until it is first read. */
} Run;

Run *run_new(const RunIndex *index, Store *store, uint64_t stored_id); /* Takes `index`. */
MUST_USE Run *run_load(Store *store, uint64_t stored_id, Error *err);
Run *run_retain(Run *run);
void run_release(Run *run); /* Accepts NULL. */

/* Bytes held by runs in memory, in the whole process. */
size_t run_memory_bytes(void);

MUST_USE const Block *run_block(Run *run, uint32_t number, Error *err);

/* What a stored run has in the store, for `part` from 0 to `index->blocks`. */
static inline BlockId run_block_id(const Run *run, uint32_t part) {
    return (BlockId){run->stored_id, part < run->index->blocks ? part : INDEX_BLOCK};
}

size_t block_size(const Block *block);
size_t run_index_size(const RunIndex *index);
Bytes run_fence(const RunIndex *index, uint32_t number);

static inline Entry block_entry(const Block *block, uint32_t position) {
    const uint8_t *start = (const uint8_t *)block;
    uint16_t offset;
    uint64_t key_len, len, weight;
    memcpy(&offset, start + block->offsets_at + position * sizeof offset, sizeof offset);
    const uint8_t *at =
        varint_read(varint_read(varint_read(start + offset, &key_len), &len), &weight);
    return (Entry){at, (uint32_t)key_len, (uint32_t)len, unzigzag(weight)};
}

/* A key sets five bits of one word, so that a probe touches one cache line. */
static inline size_t bloom_word(uint64_t hash, uint32_t words) {
    return (hash >> 32) * words >> 32;
}
static inline uint64_t bloom_bits(uint64_t hash) {
    uint64_t bits = 0;
    for (int i = 0; i < 5; i++) bits |= UINT64_C(1) << (hash >> 6 * i & 63);
    return bits;
}

/* False only if the run has no entry with this key. `hash` is its bytes_hash. */
bool run_may_have(const Run *run, Bytes key, uint64_t hash);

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
