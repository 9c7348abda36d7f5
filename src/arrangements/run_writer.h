/* arrangements/run_writer.h: makes a run from entries in order, and stores runs.
 * Ownership: a writer that has begun must be finished. The caller releases the runs that it gets.
 * Threads:   one user at a time. */
#pragma once

#include "arrangements/run.h"

enum { BLOOM_DELAY = 8, WRITE_GROUP = 64 }; /* The second is how many are best added at once. */

typedef struct RunWriter {
    Store *store;
    uint64_t stored_id;
    Error *err;
    bool failed;
    RunIndex index;
    uint64_t *bloom;
    uint64_t
        hashes[BLOOM_DELAY]; /* The last entries' keys', while their words come into the cache. */
    Buf block, offsets;      /* Of the block being filled. */
    Entry last;
    Buf first_key, fences;
    LIST(uint64_t) fence_ranks;
    LIST(uint64_t) fence_ends;
    LIST(StoreWrite) blocks; /* Finished and not yet stored. */
    size_t unstored_bytes;
} RunWriter;

/* `max_keys` sizes the Bloom filter. With a `store`, blocks go there as they fill, so a run of any
 * size takes little memory; without one nothing can fail. */
RunWriter run_writer_begin(size_t max_keys, Store *store, Error *err);

/* The last entry's bytes must stay valid until the next call. */
void run_writer_add(RunWriter *writer, const Entry *entries, size_t len);

/* Likewise for an entry in two parts, which is the only one with its key. */
void run_writer_add_pair(RunWriter *writer, Bytes key, Bytes value, int64_t weight);

/* Moves the entries of `later` after the writer's, and ends `later`. Both began with the same
 * `max_keys` and no store. */
void run_writer_append(RunWriter *writer, RunWriter *later);

/* `*run` is NULL if nothing was added. Set `failed` first to abandon the run. */
MUST_USE bool run_writer_finish(RunWriter *writer, Run **run);
Run *run_writer_finish_in_memory(RunWriter *writer); /* For one without a store. */

/* Stores `count` runs that are in memory, sharing transactions, and gives their twins. */
MUST_USE bool runs_store(Store *store, Run *const *runs, size_t count, Run **twins, Error *err);
