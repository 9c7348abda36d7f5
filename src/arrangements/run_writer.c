#include "arrangements/run_writer.h"

#include <stdatomic.h>

#define COMMIT_BYTES (4 * MB)

enum { BLOOM_BITS_PER_KEY = 12 };

RunWriter run_writer_begin(size_t max_keys, Store *store, Error *err) {
    RunWriter writer = {.store = store, .stored_id = store ? store_new_run(store) : 0, .err = err};
    writer.index.bloom_words = (uint32_t)(max_keys * BLOOM_BITS_PER_KEY / 64 + 1);
    writer.bloom = mem_zalloc(writer.index.bloom_words * sizeof(uint64_t));
    return writer;
}

static void free_blocks(RunWriter *writer) {
    for (size_t i = 0; i < writer->blocks.len; i++) free((void *)writer->blocks.items[i].bytes.ptr);
    writer->blocks.len = writer->unstored_bytes = 0;
}

static void store_blocks(RunWriter *writer) {
    if (!writer->failed)
        writer->failed =
            !store_write(writer->store, writer->blocks.items, writer->blocks.len, writer->err);
    free_blocks(writer);
}

static void keep_block(RunWriter *writer, uint32_t number, Buf *block) {
    Bytes bytes = bytes_of(mem_resize(block->data, block->len), block->len);
    list_push(NULL, &writer->blocks, (StoreWrite){{writer->stored_id, number}, bytes});
    writer->unstored_bytes += bytes.len;
    *block = (Buf){0};
}

static void add_samples(Buf *block, uint32_t count) {
    uint8_t *samples = memset(buf_reserve(block, count * sizeof(uint64_t)), 0, sizeof(uint64_t));
    for (uint32_t i = 0; i < count; i++) {
        Entry entry = block_entry((const Block *)block->data, i * SAMPLE_STRIDE);
        uint64_t rank = entry_rank(&entry);
        memcpy(samples + i * sizeof rank, &rank, sizeof rank);
    }
    block->len += count * sizeof(uint64_t);
}

static void end_block(RunWriter *writer) {
    Block head = {(uint32_t)(writer->offsets.len / sizeof(uint16_t)), (uint32_t)writer->block.len};
    memcpy(writer->block.data, &head, sizeof head);
    buf_add(&writer->block, buf_bytes(&writer->offsets));
    add_samples(&writer->block, block_sample_count(&head));
    writer->offsets.len = 0;
    writer->index.bytes += writer->block.len;
    keep_block(writer, writer->index.blocks++, &writer->block);
    if (writer->store && writer->unstored_bytes >= COMMIT_BYTES) store_blocks(writer);
}

static void add_fence(RunWriter *writer, Bytes fence) {
    buf_add(&writer->fences, fence);
    list_push(NULL, &writer->fence_ranks, bytes_rank(fence));
    list_push(NULL, &writer->fence_ends, writer->fences.len);
}

/* The shortest prefix of `first` that is above the entry before it. */
static Bytes fence_before(const RunWriter *writer, const Entry *first) {
    size_t shared = 0;
    while (shared < writer->last.len && writer->last.ptr[shared] == first->ptr[shared]) shared++;
    return bytes_of(first->ptr, writer->index.entries ? shared + 1 : 0);
}

static void begin_block(RunWriter *writer, const Entry *first, size_t room) {
    add_fence(writer, fence_before(writer, first));
    if (!writer->index.entries) buf_add(&writer->first_key, entry_key(first));
    buf_reserve(&writer->block,
                MAX(writer->index.blocks ? STORE_BLOCK_BYTES : 512, sizeof(Block) + room));
    writer->block.len = sizeof(Block);
}

static inline void set_bloom_bits(RunWriter *writer, uint64_t hash) {
    writer->bloom[bloom_word(hash, writer->index.bloom_words)] |= bloom_bits(hash);
}

/* A short key is hashed again sooner than a branch could tell that it is the last one. */
static ALWAYS_INLINE void note_key(RunWriter *writer, const Entry *entry) {
    uint64_t count = writer->index.entries;
    bool is_new = !count || !entries_share_key(entry, &writer->last);
    uint64_t hash = entry->key_len <= 16 || is_new ? entry_key_hash(entry)
                                                   : writer->hashes[(count - 1) % BLOOM_DELAY];
    uint64_t *waiting = &writer->hashes[count % BLOOM_DELAY];
    __builtin_prefetch(&writer->bloom[bloom_word(hash, writer->index.bloom_words)], 1);
    if (count >= BLOOM_DELAY) set_bloom_bits(writer, *waiting);
    *waiting = hash;
    writer->index.keys += is_new;
}

/* A short one goes a word at a time, into and out of the slack. */
static inline void copy_entry(uint8_t *to, const Entry *entry) {
    if (entry->len > 16) {
        memcpy(to, entry->ptr, entry->len);
        return;
    }
    size_t second = entry->len > 8 ? 8 : 0;
    memcpy(to, entry->ptr, 8);
    memcpy(to + second, entry->ptr + second, 8);
}

/* Notes the entry, and returns where its bytes go. Only its key is read, unless it ties with the
 * last. */
static ALWAYS_INLINE uint8_t *add_header(RunWriter *writer, const Entry *entry) {
    size_t room = entry->len + 2 * VARINT_MAX + sizeof(uint16_t) + ENCODING_SLACK;
    size_t offsets_and_samples = writer->offsets.len + writer->offsets.len / 4;
    if (writer->block.len && writer->block.len + offsets_and_samples + room > STORE_BLOCK_BYTES)
        end_block(writer);
    if (!writer->block.len) begin_block(writer, entry, room);
    note_key(writer, entry);

    uint16_t offset = (uint16_t)writer->block.len;
    buf_append(&writer->offsets, &offset, sizeof offset);
    uint8_t *at = varint_write(buf_reserve(&writer->block, room), entry->key_len);
    at = varint_write(varint_write(at, entry->len), zigzag(entry->weight));
    writer->block.len = (size_t)(at + entry->len - writer->block.data);

    writer->last = *entry;
    writer->index.entries++;
    writer->index.negatives += entry->weight < 0;
    writer->index.weight = weight_add(writer->index.weight, entry->weight);
    return at;
}

void run_writer_add(RunWriter *writer, const Entry *entries, size_t len) {
    for (size_t i = 0; i < len; i++) copy_entry(add_header(writer, &entries[i]), &entries[i]);
}

void run_writer_add_pair(RunWriter *writer, Bytes key, Bytes value, int64_t weight) {
    Entry entry = {key.ptr, (uint32_t)key.len, (uint32_t)(key.len + value.len), weight};
    uint8_t *at = add_header(writer, &entry);
    if (key.len) memcpy(at, key.ptr, key.len);
    if (value.len) memcpy(at + key.len, value.ptr, value.len);
    writer->last.len = entry.key_len;
}

static void set_waiting_bits(RunWriter *writer) {
    for (size_t i = 0; i < MIN(writer->index.entries, (uint64_t)BLOOM_DELAY); i++)
        set_bloom_bits(writer, writer->hashes[i]);
}

static void take_blocks(RunWriter *writer, RunWriter *later) {
    for (size_t b = 0; b < later->blocks.len; b++) {
        Bytes block = later->blocks.items[b].bytes;
        Entry first = block_entry((const Block *)block.ptr, 0);
        const uint64_t *ends = later->fence_ends.items;
        add_fence(writer, b ? bytes_of(later->fences.data + ends[b - 1], ends[b] - ends[b - 1])
                            : fence_before(writer, &first));
        if (!b) writer->index.keys -= entries_share_key(&first, &writer->last);
        list_push(NULL, &writer->blocks, (StoreWrite){{0, writer->index.blocks++}, block});
    }
    later->blocks.len = 0;
}

void run_writer_append(RunWriter *writer, RunWriter *later) {
    if (!writer->index.entries) {
        RunWriter empty = *writer;
        *writer = *later;
        *later = empty;
    }
    if (later->index.entries) {
        if (writer->block.len) end_block(writer);
        end_block(later);
        set_waiting_bits(writer);
        set_waiting_bits(later);
        take_blocks(writer, later);
        for (uint32_t i = 0; i < writer->index.bloom_words; i++)
            writer->bloom[i] |= later->bloom[i];
        run_index_add(&writer->index, &later->index);
        writer->last = later->last;
    }
    later->failed = true;
    (void)run_writer_finish_in_memory(later);
}

static void add_index(RunWriter *writer) {
    set_waiting_bits(writer);
    add_fence(writer, buf_bytes(&writer->first_key));
    add_fence(writer, entry_key(&writer->last));
    Bytes bloom = bytes_of(writer->bloom, writer->index.bloom_words * sizeof(uint64_t));
    Bytes ends = bytes_of(writer->fence_ends.items, writer->fence_ends.len * sizeof(uint64_t));
    Buf index = {0};
    buf_reserve(&index, sizeof writer->index + bloom.len + 2 * ends.len + writer->fences.len);
    buf_append(&index, &writer->index, sizeof writer->index);
    buf_add(&index, bloom);
    free(writer->bloom); /* It can be large, and the store is about to make a third copy. */
    writer->bloom = NULL;
    buf_append(&index, writer->fence_ranks.items, ends.len);
    buf_add(&index, ends);
    buf_add(&index, buf_bytes(&writer->fences));
    keep_block(writer, INDEX_BLOCK, &index);
}

static Run *make_run(RunWriter *writer) {
    if (writer->block.len) end_block(writer);
    add_index(writer);
    if (writer->store) {
        store_blocks(writer);
        Run *run = writer->failed ? NULL : run_load(writer->store, writer->stored_id, writer->err);
        writer->failed = !run;
        return run;
    }
    const StoreWrite *parts = writer->blocks.items;
    Run *run = run_new((const RunIndex *)parts[writer->index.blocks].bytes.ptr, NULL, 0);
    for (uint32_t i = 0; i < writer->index.blocks; i++)
        atomic_init(&run->blocks[i], (const Block *)parts[i].bytes.ptr);
    writer->blocks.len = 0;
    return run;
}

bool run_writer_finish(RunWriter *writer, Run **run) {
    *run = writer->index.entries && !writer->failed ? make_run(writer) : NULL;
    if (writer->failed && writer->store) store_discard(writer->store, writer->stored_id);
    free_blocks(writer);
    free(writer->bloom);
    buf_free(&writer->block);
    buf_free(&writer->offsets);
    buf_free(&writer->first_key);
    buf_free(&writer->fences);
    list_free(&writer->fence_ranks);
    list_free(&writer->fence_ends);
    list_free(&writer->blocks);
    return !writer->failed;
}

Run *run_writer_finish_in_memory(RunWriter *writer) {
    Run *run;
    return run_writer_finish(writer, &run) ? run : NULL;
}

static bool write_runs(Store *store, Run *const *runs, const uint64_t *ids, size_t count,
                       Error *err) {
    LIST(StoreWrite) writes = {0};
    size_t pending = 0;
    bool ok = true;
    for (size_t r = 0; r < count; r++) {
        const RunIndex *index = runs[r]->index;
        for (uint32_t i = 0; ok && i <= index->blocks; i++) {
            const Block *block = i < index->blocks ? runs[r]->blocks[i] : NULL;
            Bytes bytes =
                block ? bytes_of(block, block_size(block)) : bytes_of(index, run_index_size(index));
            list_push(NULL, &writes, (StoreWrite){{ids[r], block ? i : INDEX_BLOCK}, bytes});
            pending += bytes.len;
            if (pending < COMMIT_BYTES && (block || r + 1 < count)) continue;
            ok = store_write(store, writes.items, writes.len, err);
            writes.len = pending = 0;
        }
    }
    list_free(&writes);
    return ok;
}

bool runs_store(Store *store, Run *const *runs, size_t count, Run **twins, Error *err) {
    uint64_t *ids = mem_alloc(count * sizeof *ids);
    for (size_t r = 0; r < count; r++) ids[r] = store_new_run(store);
    bool ok = write_runs(store, runs, ids, count, err);
    size_t loaded = 0;
    while (ok && loaded < count) {
        twins[loaded] = run_load(store, ids[loaded], err);
        ok = twins[loaded];
        if (!ok) break;
        twins[loaded]->identity = runs[loaded]->identity;
        loaded++;
    }
    for (size_t r = 0; !ok && r < count; r++) {
        if (r < loaded)
            run_release(twins[r]);
        else
            store_discard(store, ids[r]);
    }
    free(ids);
    return ok;
}
