#include "arrangements/key_table.h"

#include "arrangements/cursor.h"
#include "arrangements/key_cache.h"
#include "arrangements/run_writer.h"
#include "arrangements/sort.h"

/* A flush pauses the tick for some 100 ns per changed key. */
enum { DIRTY_MAX = 1 << 18, PREFETCH_GROUP = 32, GETS_PER_SWEPT = 4 };
#define DIRTY_BYTES_MAX (32 * MB)
#define SMALLEST_EVICTED (1 * MB)

/* An epoch lasts from one flush to the next, and a key is idle if a whole one has passed it by.
 * In a stream most keys are busy for a while and then never come again. Caching those gains
 * nothing, so they are shed, unless more than one look-up in so many is of an idle key. */
enum { IDLE_EPOCHS = 2, GETS_PER_REVIVAL = 32 };
#define SMALLEST_SHED (4 * MB)

typedef struct Epoch {
    size_t number;
    size_t gets, revivals;
    size_t probes; /* Of the spine. */
} Epoch;

struct KeyTable {
    KeyStateClass class;
    Spine *spine;
    Storage *storage;
    Error *damage;
    KeyCache cache;
    bool is_whole; /* The cache has every key that the spine has, so a miss need not read that. */
    Cursor cursor;
    size_t heap_bytes, reported_bytes;
    LIST(Item *) dirty;
    size_t dirty_bytes;
    Epoch epoch;
    bool wants_shedding;
    size_t evictions;
    Horizon horizon;
    Buf bound;
    /* Since the last sweep, and what pays for the next: */
    size_t swept_count, gets, deletions;
    bool has_moved; /* The horizon. */
};

Bytes key_table_key(const KeyTable *table, const uint8_t *state) {
    return item_key(&table->cache, item_of_state(state));
}

size_t key_table_bytes(const KeyTable *table) {
    return key_cache_bytes(&table->cache) + table->heap_bytes;
}

KeyTable *key_table_open(KeyStateClass class, Spine *spine, Storage *storage, Error *damage) {
    KeyTable *table = mem_alloc(sizeof *table);
    *table = (KeyTable){class,
                        spine,
                        storage,
                        damage,
                        {class.size},
                        .is_whole = !spine_totals(spine).entries,
                        .cursor.latest = true};
    return table;
}

static bool has_state(const Item *item) { return item->is_dirty || item->is_stored; }

static void release_state(KeyTable *table, Item *item) {
    if (table->class.release) table->class.release(table->class.context, item_state(item));
    table->heap_bytes -= item->heap_bytes;
    item->heap_bytes = 0;
}

static bool is_idle(const KeyTable *table, const Item *item) {
    return (uint8_t)(table->epoch.number - item->epoch) >= IDLE_EPOCHS;
}

static bool is_passed(const KeyTable *table, const Item *item) {
    return horizon_covers(&table->horizon, item_key(&table->cache, item).ptr);
}

static void load(KeyTable *table, Item *item) {
    Entry stored;
    cursor_find(&table->cursor, item_key(&table->cache, item));
    item->is_stored = cursor_next(&table->cursor, &stored) && stored.weight > 0;
    if (!item->is_stored) return;
    Reader in = reader_of(entry_value(&stored));
    table->class.load(table->class.context, item_state(item), &in);
    table->epoch.revivals++;
}

static Item *add_missing(KeyTable *table, const RunList *runs, Bytes key, uint64_t hash) {
    bool is_new;
    Item *item = key_cache_add(&table->cache, key, hash, &is_new);
    if (!is_new) return item;
    item->epoch = (uint8_t)table->epoch.number;
    table->epoch.probes += runs != NULL;
    if (run_list_may_have(runs, hash)) load(table, item);
    return item;
}

static void find_group(KeyTable *table, const RunList *runs, const Entry *keys, size_t len,
                       uint8_t **states) {
    uint64_t hashes[PREFETCH_GROUP];
    Item *items[PREFETCH_GROUP];
    for (size_t i = 0; i < len; i++) hashes[i] = entry_key_hash(&keys[i]);
    key_cache_find(&table->cache, keys, hashes, len, items);
    for (size_t i = 0; runs && i < len; i++)
        if (!items[i]) run_list_prefetch(runs, hashes[i]);
    for (size_t i = 0; i < len; i++) {
        Item *item = items[i] ?: add_missing(table, runs, entry_key(&keys[i]), hashes[i]);
        table->epoch.revivals += is_idle(table, item);
        item->epoch = (uint8_t)table->epoch.number;
        item->is_used = true;
        states[i] = item_state(item);
    }
}

void key_table_find(KeyTable *table, const Entry *entries, size_t len, uint8_t **states) {
    RunList *runs = table->is_whole ? NULL : spine_snapshot(table->spine);
    table->gets += len;
    table->epoch.gets += len;
    cursor_open(&table->cursor, runs, NULL, table->damage);
    for (size_t at = 0; at < len; at += PREFETCH_GROUP)
        find_group(table, runs, entries + at, MIN(len - at, (size_t)PREFETCH_GROUP), states + at);
    run_list_release(runs);
}

void key_table_change(KeyTable *table, const uint8_t *state) {
    Item *item = item_of_state(state);
    if (item->is_dirty) return;
    item->is_dirty = true;
    list_push(NULL, &table->dirty, item);
    table->dirty_bytes += item->heap_bytes;
}

void key_table_get(KeyTable *table, const Entry *entries, size_t len, uint8_t **states) {
    key_table_find(table, entries, len, states);
    for (size_t i = 0; i < len; i++) key_table_change(table, states[i]);
}

void key_table_note_heap(KeyTable *table, const uint8_t *state, size_t bytes) {
    Item *item = item_of_state(state);
    uint32_t noted = (uint32_t)MIN(bytes, (size_t)UINT32_MAX);
    table->heap_bytes += (size_t)noted - item->heap_bytes;
    if (item->is_dirty) table->dirty_bytes += (size_t)noted - item->heap_bytes;
    item->heap_bytes = noted;
}

/* A key that has no state to keep stays in the cache as if it were new, until a sweep. */
static void write_change(KeyTable *table, Item *item, Buf *value, RunWriter *writer) {
    Bytes key = item_key(&table->cache, item);
    bool matters = !is_passed(table, item);
    value->len = 0;
    bool kept = matters && table->class.save(table->class.context, item_state(item), value);
    if (kept)
        run_writer_add_pair(writer, key, buf_bytes(value), 1);
    else if (matters && item->is_stored)
        run_writer_add_pair(writer, key, (Bytes){0}, -1);
    item->is_dirty = false;
    item->is_stored = kept;
    if (kept) return;
    release_state(table, item);
    memset(item_state(item), 0, table->class.size);
    table->deletions++;
}

static Item *item_at(const KeyTable *table, const SortItem *sorted) {
    return item_of_state(sorted->entry->ptr - table->class.size);
}

static Run *write_changes(KeyTable *table) {
    size_t len = table->dirty.len;
    Entry *keys = mem_alloc(len * sizeof *keys);
    SortItem *order = mem_alloc(2 * len * sizeof *order);
    for (size_t i = 0; i < len; i++) {
        if (i + PREFETCH_GROUP < len) __builtin_prefetch(table->dirty.items[i + PREFETCH_GROUP]);
        Bytes key = item_key(&table->cache, table->dirty.items[i]);
        keys[i] = (Entry){key.ptr, (uint32_t)key.len, (uint32_t)key.len};
        order[i] = sort_item(&keys[i]);
    }
    sort_entries(order, order + len, len);
    RunWriter writer = run_writer_begin(len, NULL, NULL);
    Buf value = {0};
    for (size_t i = 0; i < len; i++) {
        sort_prefetch(order, i, len);
        if (i + SORT_PREFETCH_AHEAD < len)
            __builtin_prefetch(item_at(table, &order[i + SORT_PREFETCH_AHEAD]));
        write_change(table, item_at(table, &order[i]), &value, &writer);
    }
    buf_free(&value);
    free(order);
    free(keys);
    return run_writer_finish_in_memory(&writer);
}

static void end_epoch(KeyTable *table) {
    const Epoch *epoch = &table->epoch;
    spine_count_probes(table->spine, epoch->probes);
    table->wants_shedding = epoch->number >= IDLE_EPOCHS &&
                            epoch->revivals * GETS_PER_REVIVAL < epoch->gets &&
                            key_table_bytes(table) >= SMALLEST_SHED &&
                            table->cache.count > table->swept_count + table->swept_count / 4;
    table->epoch = (Epoch){epoch->number + 1};
}

void key_table_flush(KeyTable *table) {
    if (!table->dirty.len) return;
    Run *run = write_changes(table);
    RunList *runs = run_list_new(&run, run != NULL);
    list_free(&table->dirty);
    table->dirty_bytes = 0;
    spine_push(table->spine, runs);
    end_epoch(table);
    if (runs) spine_tidy(table->spine);
    run_list_release(runs);
    run_release(run);
}

static size_t report_bytes(KeyTable *table) {
    size_t change = key_table_bytes(table) - table->reported_bytes;
    table->reported_bytes += change;
    if (change) table->storage->cache_bytes += change;
    return table->storage->cache_bytes;
}

/* Which of the states that are safe in the spine a sweep lets go of. */
typedef enum Eviction { EVICT_NONE, EVICT_IDLE, EVICT_UNUSED, EVICT_ALL } Eviction;

typedef struct Sweep {
    KeyTable *table;
    Eviction eviction;
} Sweep;

static bool is_evicted(const KeyTable *table, Eviction eviction, Item *item) {
    if (eviction != EVICT_UNUSED)
        return eviction == EVICT_ALL || (eviction == EVICT_IDLE && is_idle(table, item));
    /* A quarter of those that were used go too, so that it always gains. */
    bool goes = !item->is_used || item->hash >> 30 == table->evictions % 4;
    item->is_used = false;
    return goes;
}

static bool survives(void *context, Item *item, Item *destination) {
    const Sweep *sweep = context;
    KeyTable *table = sweep->table;
    if (!has_state(item)) return false;
    bool evicts = !item->is_dirty && is_evicted(table, sweep->eviction, item);
    table->is_whole &= !evicts;
    if (evicts || is_passed(table, item)) {
        release_state(table, item);
        return false;
    }
    if (item->is_dirty) {
        table->dirty.items[table->dirty.len++] = destination;
        table->dirty_bytes += item->heap_bytes;
    }
    return true;
}

/* Also drops the keys that were deleted, or that the horizon has passed. */
static void sweep(KeyTable *table, Eviction eviction) {
    table->dirty.len = table->dirty_bytes = 0;
    key_cache_sweep(&table->cache, survives, &(Sweep){table, eviction});
    table->evictions += eviction == EVICT_UNUSED;
    table->swept_count = table->cache.count;
    table->gets = table->deletions = 0;
    table->has_moved = false;
    table->wants_shedding &= eviction == EVICT_NONE;
    report_bytes(table);
}

static bool release_item(void *context, Item *item, Item *destination) {
    if (has_state(item)) release_state(context, item);
    return false;
}

void key_table_close(KeyTable *table) {
    if (!table) return;
    if (table->class.release) key_cache_sweep(&table->cache, release_item, table);
    key_cache_release(&table->cache);
    table->storage->cache_bytes -= table->reported_bytes;
    cursor_close(&table->cursor);
    list_free(&table->dirty);
    buf_free(&table->bound);
    free(table);
}

Spine *key_table_unload(KeyTable *table) {
    key_table_flush(table);
    sweep(table, EVICT_ALL);
    table->is_whole = false;
    return table->spine;
}

void key_table_forget(KeyTable *table, const Horizon *horizon) {
    size_t count = table->cache.count;
    table->has_moved |= horizon_move(&table->horizon, &table->bound, horizon);
    if (table->has_moved &&
        (count >= 2 * table->swept_count || table->gets >= GETS_PER_SWEPT * count))
        sweep(table, EVICT_NONE);
    spine_forget(table->spine, horizon);
}

void key_table_trim(KeyTable *table) {
    size_t limit = table->storage->cache_limit;
    bool too_full = report_bytes(table) > limit && limit &&
                    table->reported_bytes >= MIN(SMALLEST_EVICTED, limit);
    if (too_full || table->dirty.len >= DIRTY_MAX || table->dirty_bytes >= DIRTY_BYTES_MAX)
        key_table_flush(table);
    if (too_full || table->wants_shedding)
        sweep(table, too_full ? EVICT_UNUSED : EVICT_IDLE);
    else if (table->deletions * 4 > table->cache.count)
        sweep(table, EVICT_NONE);
}
