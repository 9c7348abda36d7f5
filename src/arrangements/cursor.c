#include "arrangements/cursor.h"

struct RunCursor {
    uint64_t rank; /* The first bytes that order the entry; most comparisons need no more. */
    Entry entry;
    Run *run;
    const Block *block; /* NULL before the first seek. */
    uint32_t number, position;
};

void cursor_open(Cursor *cursor, const RunList *older, const RunList *newer, Error *damage) {
    size_t split = run_list_len(older), count = split + run_list_len(newer);
    if (count > cursor->capacity) {
        cursor->capacity = count + 4;
        cursor->parts =
            mem_resize(cursor->parts, cursor->capacity * (sizeof(RunCursor) + sizeof(RunCursor *)));
        cursor->queue = (RunCursor **)(cursor->parts + cursor->capacity);
    }
    for (size_t i = 0; i < count; i++)
        cursor->parts[i] = (RunCursor){.run = i < split ? older->runs[i] : newer->runs[i - split]};
    cursor->part_count = count;
    cursor->queued = 0;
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

static inline uint64_t rank_of(const Cursor *cursor, const Entry *entry) {
    uint32_t len = cursor->latest ? entry->key_len : entry->len;
    uint64_t word;
    memcpy(&word, entry->ptr, sizeof word);
    word = __builtin_bswap64(word) & (len < 8 ? ~(UINT64_MAX >> 8 * len) : UINT64_MAX);
    return cursor->backward ? ~word : word;
}

/* Moves to `position`, which may be one off either end of the block. */
static ALWAYS_INLINE bool move_to(const Cursor *cursor, RunCursor *part, uint32_t position) {
    if (UNLIKELY(position >= part->block->count)) {
        bool back = position == UINT32_MAX;
        if (!enter_block(cursor, part, back ? part->number - 1 : part->number + 1)) return false;
        position = back ? part->block->count - 1 : 0;
    }
    part->position = position;
    part->entry = block_entry(part->block, position);
    part->rank = rank_of(cursor, &part->entry);
    return !cursor->keyed || bytes_equal(entry_key(&part->entry), cursor->key);
}

/* The last block whose fence is not above `target`. */
static uint32_t find_block(const RunCursor *part, Bytes target) {
    const RunIndex *index = part->run->index;
    uint32_t low = 0, high = index->blocks;
    if (part->block && bytes_compare(run_fence(index, part->number), target) <= 0) {
        low = part->number;
        if (low + 1 == high || bytes_compare(run_fence(index, low + 1), target) > 0) return low;
    }
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        if (bytes_compare(run_fence(index, middle), target) <= 0)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static inline bool is_below(const Block *block, uint32_t position, Bytes target) {
    Entry entry = block_entry(block, position);
    return bytes_compare(entry_bytes(&entry), target) < 0;
}

/* Probes skip too irregularly for the processor to see that they walk forward. */
static inline void prefetch_ahead(const RunCursor *part) {
    const uint8_t *start = (const uint8_t *)part->block;
    size_t end = part->block->offsets_at, at = (size_t)(part->entry.ptr - start) + 1024;
    for (size_t line = 0; line < 4 && at < end; line++, at += 64) __builtin_prefetch(start + at);
}

/* The first position that is not below `target`. Probes come in order, so it gallops from the last.
 */
static uint32_t find_position(const RunCursor *part, Bytes target) {
    const Block *block = part->block;
    uint32_t low = 0, high = block->count;
    if (part->position && is_below(block, part->position - 1, target)) {
        low = part->position;
        prefetch_ahead(part);
        for (uint32_t step = 1; low + step <= high; step *= 4) {
            if (is_below(block, low + step - 1, target))
                low += step;
            else
                high = low + step - 1;
        }
    }
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (is_below(block, middle, target))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool seek_part(const Cursor *cursor, RunCursor *part, Bytes target) {
    bool at_end = cursor->backward && !target.ptr;
    uint32_t number = at_end ? part->run->index->blocks - 1 : find_block(part, target);
    if ((!part->block || number != part->number) && !enter_block(cursor, part, number))
        return false;
    uint32_t position = at_end ? part->block->count : find_position(part, target);
    return move_to(cursor, part, position - cursor->backward);
}

static bool tie_comes_after(const Cursor *cursor, const RunCursor *a, const RunCursor *b) {
    if (cursor->latest) {
        int order = bytes_compare(entry_key(&a->entry), entry_key(&b->entry));
        return order ? order > 0 : a < b;
    }
    int order = entry_compare(&a->entry, &b->entry);
    return cursor->backward ? order < 0 : order > 0;
}

static inline bool comes_after(const Cursor *cursor, const RunCursor *a, const RunCursor *b) {
    return UNLIKELY(a->rank == b->rank) ? tie_comes_after(cursor, a, b) : a->rank > b->rank;
}

/* The queue is a binary heap. */
static ALWAYS_INLINE void sink(Cursor *cursor, size_t at) {
    RunCursor **queue = cursor->queue, *part = queue[at];
    for (size_t child; (child = 2 * at + 1) < cursor->queued; at = child) {
        child += child + 1 < cursor->queued && comes_after(cursor, queue[child], queue[child + 1]);
        if (!comes_after(cursor, part, queue[child])) break;
        queue[at] = queue[child];
    }
    queue[at] = part;
}

static void seek(Cursor *cursor, const Bytes *key, Bytes target, bool backward) {
    /* Most probes of a lone run find their key, and then its filter is only one more cache miss. */
    bool filters = key && (cursor->part_count > 1 || cursor->missed);
    uint64_t hash = filters ? bytes_hash(*key) : 0;
    cursor->keyed = key;
    cursor->key = key ? *key : (Bytes){0};
    cursor->backward = backward;
    cursor->queued = 0;
    for (size_t i = 0; i < cursor->part_count; i++) {
        RunCursor *part = &cursor->parts[i];
        if (filters && !run_may_have(part->run, *key, hash)) continue;
        if (seek_part(cursor, part, target)) cursor->queue[cursor->queued++] = part;
    }
    cursor->missed = !cursor->queued;
    for (size_t i = cursor->queued / 2; i--;) sink(cursor, i);
}

void cursor_scan(Cursor *cursor, Bytes from) { seek(cursor, NULL, from, false); }

void cursor_scan_back(Cursor *cursor, Bytes below) { seek(cursor, NULL, below, true); }

void cursor_find(Cursor *cursor, Bytes key) { seek(cursor, &key, key, false); }

void cursor_find_from(Cursor *cursor, Bytes key, Bytes from) { seek(cursor, &key, from, false); }

void cursor_find_back(Cursor *cursor, Bytes key, Bytes below) { seek(cursor, &key, below, true); }

static ALWAYS_INLINE void advance(Cursor *cursor) {
    RunCursor *part = cursor->queue[0];
    if (!move_to(cursor, part, cursor->backward ? part->position - 1 : part->position + 1))
        cursor->queue[0] = cursor->queue[--cursor->queued];
    if (cursor->queued > 1) sink(cursor, 0);
}

static bool next_latest(Cursor *cursor, Entry *entry) {
    if (!cursor->queued) return false;
    *entry = cursor->queue[0]->entry;
    do advance(cursor);
    while (cursor->queued && bytes_equal(entry_key(&cursor->queue[0]->entry), entry_key(entry)));
    return true;
}

bool cursor_next(Cursor *cursor, Entry *entry) {
    if (UNLIKELY(cursor->latest)) return next_latest(cursor, entry);
    while (cursor->queued) {
        const RunCursor *first = cursor->queue[0];
        uint64_t rank = first->rank;
        *entry = first->entry;
        advance(cursor);
        while (cursor->queued && cursor->queue[0]->rank == rank && cursor->queue[0] != first &&
               !entry_compare(&cursor->queue[0]->entry, entry)) {
            entry->weight = weight_add(entry->weight, cursor->queue[0]->entry.weight);
            advance(cursor);
        }
        if (entry->weight) return true;
    }
    return false;
}

size_t cursor_take(Cursor *cursor, Entry *entries, size_t max) {
    size_t count = 0;
    while (count < max && cursor_next(cursor, &entries[count])) count++;
    return count;
}
