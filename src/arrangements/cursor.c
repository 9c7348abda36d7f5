#include "arrangements/cursor.h"

struct RunCursor {
    Entry entry;
    Run *run;
    const Block *block; /* NULL before the first seek. */
    uint32_t number, position;
    uint32_t span; /* During a seek: its entry is at most this far beyond `position`. */
    size_t leaf;   /* Its place in the tournament. */
};

/* A part's entry in the tournament. One that has none has no `part`, and loses to all. */
struct Contender {
    uint64_t rank;
    RunCursor *part;
};

typedef struct Target {
    Bytes bytes;
    uint64_t rank;
} Target;

enum { USUAL_SAMPLE_BYTES = 640 };

static const Contender finished = {UINT64_MAX};

void cursor_open(Cursor *cursor, const RunList *older, const RunList *newer, Error *damage) {
    size_t split = run_list_len(older), count = split + run_list_len(newer);
    if (count > cursor->capacity) {
        cursor->capacity = count + 4;
        cursor->parts = mem_resize(cursor->parts,
                                   cursor->capacity * (sizeof(RunCursor) + 2 * sizeof(Contender)));
        cursor->tree = (Contender *)(cursor->parts + cursor->capacity);
    }
    for (size_t i = 0; i < count; i++)
        cursor->parts[i] = (RunCursor){.run = i < split ? older->runs[i] : newer->runs[i - split]};
    cursor->part_count = count;
    cursor->leaves = 0;
    cursor->damage = damage;
}

void cursor_close(Cursor *cursor) {
    free(cursor->parts);
    *cursor = (Cursor){0};
}

static bool enter_block(const Cursor *cursor, RunCursor *part, uint32_t number) {
    if (number >= part->run->index->blocks) return false; /* Past either end. */
    part->number = number;
    part->position = 0;
    part->block = run_block(part->run, number, cursor->damage);
    return part->block;
}

static ALWAYS_INLINE bool has_key(const Cursor *cursor, const Entry *entry) {
    Bytes key = cursor->key;
    if (key.len > 8) return bytes_equal(entry_key(entry), key);
    return (entry->key_len == key.len) & (rank_at(entry->ptr, key.len) == cursor->key_rank);
}

/* Moves to `position`, which may be one off either end of the block. */
static ALWAYS_INLINE Contender move_to(const Cursor *cursor, RunCursor *part, uint32_t position) {
    if (UNLIKELY(position >= part->block->count)) {
        bool back = position == UINT32_MAX;
        if (!enter_block(cursor, part, back ? part->number - 1 : part->number + 1)) return finished;
        position = back ? part->block->count - 1 : 0;
    }
    part->position = position;
    Entry entry = part->entry = block_entry(part->block, position);
    if (cursor->keyed && !has_key(cursor, &entry)) return finished;
    uint64_t rank = rank_at(entry.ptr, cursor->latest ? entry.key_len : entry.len);
    return (Contender){cursor->backward ? ~rank : rank, part};
}

static inline bool fence_is_above(const RunIndex *index, uint32_t number, const Target *target) {
    uint64_t rank = run_fence_ranks(index)[number];
    if (rank != target->rank) return rank > target->rank;
    return bytes_compare(run_fence(index, number), target->bytes) > 0;
}

/* The last block whose fence is not above `target`. Probes come in order, so it is often the same.
 */
static uint32_t find_block(const RunCursor *part, const Target *target) {
    const RunIndex *index = part->run->index;
    uint32_t high = index->blocks;
    if (high == 1) return 0;
    if (part->block && !fence_is_above(index, part->number, target) &&
        (part->number + 1 == high || fence_is_above(index, part->number + 1, target)))
        return part->number;
    const uint64_t *ranks = run_fence_ranks(index);
    uint32_t low = ranks_below((const uint8_t *)(ranks + 1), high - 1, target->rank);
    if (low + 1 == high || ranks[low + 1] != target->rank) return low;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        if (fence_is_above(index, middle, target))
            high = middle;
        else
            low = middle;
    }
    return low;
}

static ALWAYS_INLINE bool is_below(const Block *block, uint32_t position, const Target *target) {
    Entry entry = block_entry(block, position);
    uint64_t rank = entry_rank(&entry);
    if (UNLIKELY(rank == target->rank))
        return bytes_compare(entry_bytes(&entry), target->bytes) < 0;
    return rank < target->rank;
}

/* The range need not lie within the block. */
static inline void prefetch_range(const Block *block, size_t from, size_t bytes) {
    for (size_t line = 0; line < bytes; line += 64)
        __builtin_prefetch((const void *)((uintptr_t)block + from + line)); // NOLINT(*-int-to-ptr)
}

/* A seek has three steps, each of which asks for the memory that the next will read. Every part
 * takes one step before any takes the next, so their cache misses overlap. */
static bool seek_block(const Cursor *cursor, RunCursor *part, const Target *target) {
    bool at_end = cursor->backward && !target->bytes.ptr;
    uint32_t number = at_end ? part->run->index->blocks - 1 : find_block(part, target);
    if (part->block && number == part->number) return true;
    if (!enter_block(cursor, part, number)) return false;
    __builtin_prefetch(part->block);
    if (number + 1 < part->run->index->blocks) /* It is full, so its samples are about here. */
        prefetch_range(part->block, STORE_BLOCK_BYTES - USUAL_SAMPLE_BYTES, USUAL_SAMPLE_BYTES);
    return true;
}

static void seek_samples(const Cursor *cursor, RunCursor *part, const Target *target) {
    const Block *block = part->block;
    part->span = 0;
    if (cursor->backward && !target->bytes.ptr) {
        part->position = block->count;
        return;
    }
    if (part->position && part->position < block->count &&
        !is_below(block, part->position, target) && is_below(block, part->position - 1, target))
        return;
    const uint8_t *samples = block_samples(block);
    uint32_t count = block_sample_count(block);
    uint32_t below = ranks_below(samples, count, target->rank), above = below;
    if (below < count && !memcmp(samples + (size_t)below * 8, &target->rank, 8))
        above = target->rank == UINT64_MAX ? count : ranks_below(samples, count, target->rank + 1);
    part->position = below ? (below - 1) * SAMPLE_STRIDE + 1 : 0;
    part->span = MIN(above * SAMPLE_STRIDE, block->count) - part->position;
    prefetch_range(block, block->offsets_at + part->position * sizeof(uint16_t), 1);
    /* Entries are mostly of one size. */
    prefetch_range(block, block->offsets_at * part->position / block->count, 320);
}

/* To the first entry that is not below `target`, or backward to the one before that. */
static Contender seek_entry(const Cursor *cursor, RunCursor *part, const Target *target) {
    uint32_t low = part->position, len = part->span;
    for (uint32_t half; (half = len / 2); len -= half)
        low += -(uint32_t)is_below(part->block, low + half - 1, target) & half;
    if (len) low += is_below(part->block, low, target);
    return move_to(cursor, part, low - cursor->backward);
}

static bool wins_tie(const Cursor *cursor, const RunCursor *a, const RunCursor *b) {
    if (!a || !b) return a;
    if (cursor->latest) {
        int order = bytes_compare(entry_key(&a->entry), entry_key(&b->entry));
        return order ? order < 0 : a > b;
    }
    int order = entry_compare(&a->entry, &b->entry);
    return cursor->backward ? order > 0 : order < 0;
}

/* Leaves the loser in `*stays`, and returns the winner. Which that is cannot be predicted, so it
 * swaps with a mask. */
static ALWAYS_INLINE Contender play(const Cursor *cursor, Contender *stays, Contender climbs) {
    Contender other = *stays;
    bool swaps = UNLIKELY(other.rank == climbs.rank) ? wins_tie(cursor, other.part, climbs.part)
                                                     : other.rank < climbs.rank;
    uint64_t ranks = (other.rank ^ climbs.rank) & -(uint64_t)swaps;
    ptrdiff_t parts = ((uintptr_t)other.part ^ (uintptr_t)climbs.part) & -(uintptr_t)swaps;
    // NOLINTBEGIN(*-int-to-ptr)
    *stays = (Contender){other.rank ^ ranks, (RunCursor *)((uintptr_t)other.part ^ parts)};
    return (Contender){climbs.rank ^ ranks, (RunCursor *)((uintptr_t)climbs.part ^ parts)};
    // NOLINTEND(*-int-to-ptr)
}

/* The tree is a tournament: node n has the loser of 2n and 2n + 1, and node 0 the winner of all.
 * The leaves only wait after the nodes until it is built. */
static Contender play_under(Cursor *cursor, size_t node) {
    if (node >= cursor->leaves) {
        Contender leaf = cursor->tree[cursor->capacity + node - cursor->leaves];
        leaf.part->leaf = node;
        return leaf;
    }
    cursor->tree[node] = play_under(cursor, 2 * node);
    return play(cursor, &cursor->tree[node], play_under(cursor, 2 * node + 1));
}

/* Lists the parts that may have the key, in a loop whose cache misses overlap. */
static size_t find_candidates(const Cursor *cursor, bool filters, Contender *candidates) {
    uint64_t hash = filters ? key_hash(cursor->key, cursor->key_rank) : 0, bits = bloom_bits(hash);
    size_t count = 0;
    for (RunCursor *part = cursor->parts; part < cursor->parts + cursor->part_count; part++) {
        candidates[count].part = part;
        count += !filters || run_may_have(part->run, cursor->key_rank, hash, bits);
    }
    return count;
}

static void seek(Cursor *cursor, const Bytes *key, Bytes bytes, bool backward) {
    cursor->keyed = key;
    cursor->key = key ? *key : (Bytes){0};
    cursor->backward = backward;
    cursor->leaves = 0;
    if (!cursor->part_count) return;
    Target target = {bytes, bytes_rank(bytes)};
    cursor->key_rank =
        key && key->ptr != bytes.ptr ? bytes_rank(*key) : target.rank & rank_mask(cursor->key.len);
    Contender *leaves = cursor->tree + cursor->capacity;
    /* Most probes of a lone run find their key, and then its filter is only one more cache miss. */
    size_t count =
        find_candidates(cursor, key && (cursor->part_count > 1 || cursor->missed), leaves);
    size_t readable = 0;
    for (size_t i = 0; i < count; i++)
        if (seek_block(cursor, leaves[i].part, &target)) leaves[readable++] = leaves[i];
    for (size_t i = 0; i < readable; i++) seek_samples(cursor, leaves[i].part, &target);
    for (size_t i = 0; i < readable; i++) {
        leaves[cursor->leaves] = seek_entry(cursor, leaves[i].part, &target);
        cursor->leaves += leaves[cursor->leaves].part != NULL;
    }
    cursor->missed = !cursor->leaves;
    if (cursor->leaves) cursor->tree[0] = play_under(cursor, 1);
}

void cursor_scan(Cursor *cursor, Bytes from) { seek(cursor, NULL, from, false); }

void cursor_scan_back(Cursor *cursor, Bytes below) { seek(cursor, NULL, below, true); }

void cursor_find(Cursor *cursor, Bytes key) { seek(cursor, &key, key, false); }

void cursor_find_from(Cursor *cursor, Bytes key, Bytes from) { seek(cursor, &key, from, false); }

void cursor_find_back(Cursor *cursor, Bytes key, Bytes below) { seek(cursor, &key, below, true); }

/* Moves the winner's part on, and returns the next winner. */
static ALWAYS_INLINE Contender advance(Cursor *cursor, RunCursor *part) {
    Contender next =
        move_to(cursor, part, cursor->backward ? part->position - 1 : part->position + 1);
    for (size_t node = part->leaf / 2; node; node /= 2)
        next = play(cursor, &cursor->tree[node], next);
    return cursor->tree[0] = next;
}

static bool next_latest(Cursor *cursor, Entry *entry) {
    Contender next = cursor->tree[0];
    if (!next.part) return false;
    *entry = next.part->entry;
    do next = advance(cursor, next.part);
    while (next.part && entries_share_key(&next.part->entry, entry));
    return true;
}

static ALWAYS_INLINE bool next_sum(Cursor *cursor, Entry *entry) {
    for (Contender next = cursor->tree[0], first; (first = next).part;) {
        Entry sum = first.part->entry;
        next = advance(cursor, first.part);
        while (next.rank == first.rank && next.part && next.part != first.part &&
               !entry_compare(&next.part->entry, &sum)) {
            sum.weight = weight_add(sum.weight, next.part->entry.weight);
            next = advance(cursor, next.part);
        }
        *entry = sum;
        if (sum.weight) return true;
    }
    return false;
}

bool cursor_next(Cursor *cursor, Entry *entry) {
    if (!cursor->leaves) return false;
    return UNLIKELY(cursor->latest) ? next_latest(cursor, entry) : next_sum(cursor, entry);
}

size_t cursor_take(Cursor *cursor, Entry *entries, size_t max) {
    size_t count = 0;
    if (!cursor->leaves) return 0;
    if (cursor->latest)
        while (count < max && next_latest(cursor, &entries[count])) count++;
    else
        while (count < max && next_sum(cursor, &entries[count])) count++;
    return count;
}
