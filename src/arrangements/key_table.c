#include "arrangements/key_table.h"

#include "arrangements/builder.h"
#include "arrangements/cursor.h"

/* A flush pauses the tick for some 100 ns per changed key. */
enum { DIRTY_MAX = 1 << 18, PREFETCH_GROUP = 32, MALLOC_OVERHEAD = 16, GETS_PER_SWEPT = 4 };

#define SMALLEST_EVICTED (1 * MB)

/* Followed by the state and then the key. */
typedef struct Item {
    _Alignas(16) uint64_t hash;
    uint32_t key_len;
    bool dirty;
    bool in_spine;
    bool used; /* Since the last eviction. */
} Item;

/* Open addressing with linear probing. The hash is here too, so that a miss reads no item. */
typedef struct Slot {
    uint64_t hash;
    Item *item;
} Slot;

struct KeyTable {
    KeyStateClass class;
    Spine *spine;
    Storage *storage;
    Error *damage;
    Slot *slots;
    size_t mask, count, evictions;
    size_t item_bytes, reported_bytes;
    LIST(Item *) dirty;
    bool is_whole; /* It has every key that the spine has, so a miss need not read that. */
    Cursor cursor;
    Horizon horizon;
    Buf bound;
    bool has_moved; /* The horizon, since the last sweep; */
    size_t
        gets; /* the look-ups since then; and the items that it left. Either pays for the next. */
    size_t swept_count;
};

static uint8_t *state_of(Item *item) { return (uint8_t *)(item + 1); }

Bytes key_table_key(const KeyTable *table, const uint8_t *state) {
    return bytes_of(state + table->class.size, ((const Item *)state - 1)->key_len);
}

static size_t item_size(const KeyTable *table, size_t key_len) {
    return sizeof(Item) + table->class.size + key_len;
}

size_t key_table_bytes(const KeyTable *table) {
    return table->item_bytes + (table->mask + 1) * sizeof(Slot);
}

KeyTable *key_table_open(KeyStateClass class, Spine *spine, Storage *storage, Error *damage) {
    KeyTable *table = mem_alloc(sizeof *table);
    *table = (KeyTable){class,
                        spine,
                        storage,
                        damage,
                        mem_zalloc(8 * sizeof(Slot)),
                        .mask = 7,
                        .is_whole = !spine_totals(spine).entries,
                        .cursor.latest = true};
    return table;
}

static void free_item(KeyTable *table, Item *item) {
    table->class.release(table->class.context, state_of(item));
    table->item_bytes -= item_size(table, item->key_len) + MALLOC_OVERHEAD;
    table->count--;
    free(item);
}

void key_table_close(KeyTable *table) {
    if (!table) return;
    for (size_t i = 0; i <= table->mask; i++)
        if (table->slots[i].item) free_item(table, table->slots[i].item);
    table->storage->cache_bytes -= table->reported_bytes;
    cursor_close(&table->cursor);
    list_free(&table->dirty);
    buf_free(&table->bound);
    free(table->slots);
    free(table);
}

/* Makes the table at most half full with `count` items. */
static void resize(KeyTable *table, size_t count) {
    size_t size = 8;
    while (size < 2 * count) size *= 2;
    Slot *slots = mem_zalloc(size * sizeof *slots);
    for (size_t i = 0; i <= table->mask; i++) {
        if (!table->slots[i].item) continue;
        size_t at = table->slots[i].hash & (size - 1);
        while (slots[at].item) at = (at + 1) & (size - 1);
        slots[at] = table->slots[i];
    }
    free(table->slots);
    table->slots = slots;
    table->mask = size - 1;
}

static Item *new_item(KeyTable *table, Bytes key, uint64_t hash) {
    Item *item = mem_alloc(item_size(table, key.len));
    *item = (Item){.hash = hash, .key_len = (uint32_t)key.len};
    memset(state_of(item), 0, table->class.size);
    memcpy(state_of(item) + table->class.size, key.ptr, key.len);
    table->item_bytes += item_size(table, key.len) + MALLOC_OVERHEAD;
    table->count++;

    Entry stored;
    if (table->is_whole) return item;
    cursor_find(&table->cursor, key);
    item->in_spine = cursor_next(&table->cursor, &stored) && stored.weight > 0;
    if (item->in_spine) {
        Reader in = reader_of(entry_value(&stored));
        table->class.load(table->class.context, state_of(item), &in);
    }
    return item;
}

static uint8_t *get_state(KeyTable *table, Bytes key, uint64_t hash) {
    size_t at = hash & table->mask;
    Item *item;
    while (
        (item = table->slots[at].item) &&
        (table->slots[at].hash != hash || !bytes_equal(key, key_table_key(table, state_of(item)))))
        at = (at + 1) & table->mask;
    if (!item) {
        item = new_item(table, key, hash);
        table->slots[at] = (Slot){hash, item};
    }
    if (!item->dirty) list_push(NULL, &table->dirty, item);
    item->dirty = item->used = true;
    return state_of(item);
}

void key_table_get(KeyTable *table, const Entry *entries, size_t len, uint8_t **states) {
    RunList *runs = table->is_whole ? NULL : spine_snapshot(table->spine);
    table->gets += len;
    cursor_open(&table->cursor, runs, NULL, table->damage);
    for (size_t start = 0; start < len; start += PREFETCH_GROUP) {
        size_t count = MIN(len - start, (size_t)PREFETCH_GROUP);
        uint64_t hashes[PREFETCH_GROUP];
        if ((table->count + count) * 4 > table->mask * 3) resize(table, table->count + count);
        for (size_t i = 0; i < count; i++) {
            hashes[i] = bytes_hash(entry_key(&entries[start + i]));
            __builtin_prefetch(&table->slots[hashes[i] & table->mask]);
        }
        for (size_t i = 0; i < count; i++)
            __builtin_prefetch(table->slots[hashes[i] & table->mask].item);
        for (size_t i = 0; i < count; i++)
            states[start + i] = get_state(table, entry_key(&entries[start + i]), hashes[i]);
    }
    run_list_release(runs);
}

/* Closes the gap by moving back the items that probed past it. */
static void remove_item(KeyTable *table, Item *item) {
    size_t gap = item->hash & table->mask;
    while (table->slots[gap].item != item) gap = (gap + 1) & table->mask;
    for (size_t at = (gap + 1) & table->mask; table->slots[at].item; at = (at + 1) & table->mask) {
        if (((at - table->slots[at].hash) & table->mask) < ((at - gap) & table->mask)) continue;
        table->slots[gap] = table->slots[at];
        gap = at;
    }
    table->slots[gap] = (Slot){0};
    free_item(table, item);
}

static bool is_passed(const KeyTable *table, Item *item) {
    return horizon_covers(&table->horizon, key_table_key(table, state_of(item)).ptr);
}

void key_table_flush(KeyTable *table) {
    Builder builder = {0};
    Buf bytes = {0};
    for (size_t i = 0; i < table->dirty.len; i++) {
        Item *item = table->dirty.items[i];
        if (is_passed(table, item)) {
            remove_item(table, item);
            continue;
        }
        bytes.len = 0;
        buf_add(&bytes, key_table_key(table, state_of(item)));
        bool kept = table->class.save(table->class.context, state_of(item), &bytes);
        Entry entry = {buf_reserve(&bytes, 0) - bytes.len, item->key_len,
                       kept ? (uint32_t)bytes.len : item->key_len};
        if (kept || item->in_spine) builder_add(&builder, &entry, kept ? 1 : -1);
        item->dirty = false;
        item->in_spine = true;
        if (!kept) remove_item(table, item);
    }
    list_free(&table->dirty);
    RunList *runs = builder_finish(&builder);
    spine_push(table->spine, runs);
    if (runs) spine_tidy(table->spine);
    run_list_release(runs);
    builder_release(&builder);
    buf_free(&bytes);
}

/* Keeps only the items used since the last time, less a quarter of them so that it always gains. */
static void evict(KeyTable *table) {
    for (size_t i = 0; i <= table->mask; i++) {
        Item *item = table->slots[i].item;
        if (!item) continue;
        if (item->used && item->hash >> 62 != table->evictions % 4) {
            item->used = false;
            continue;
        }
        free_item(table, item);
        table->slots[i].item = NULL;
    }
    table->evictions++;
    table->is_whole = false;
    resize(table, table->count);
}

static size_t report_bytes(KeyTable *table) {
    size_t change = key_table_bytes(table) - table->reported_bytes;
    table->reported_bytes += change;
    if (change) table->storage->cache_bytes += change;
    return table->storage->cache_bytes;
}

Spine *key_table_unload(KeyTable *table) {
    key_table_flush(table);
    for (size_t i = 0; i <= table->mask; i++)
        if (table->slots[i].item) table->slots[i].item->used = false;
    evict(table);
    report_bytes(table);
    return table->spine;
}

static void sweep(KeyTable *table) {
    size_t dirty = 0;
    for (size_t i = 0; i < table->dirty.len; i++)
        if (!is_passed(table, table->dirty.items[i]))
            table->dirty.items[dirty++] = table->dirty.items[i];
    table->dirty.len = dirty;
    for (size_t i = 0; i <= table->mask; i++) {
        if (!table->slots[i].item || !is_passed(table, table->slots[i].item)) continue;
        free_item(table, table->slots[i].item);
        table->slots[i].item = NULL;
    }
    resize(table, table->count);
    report_bytes(table);
    table->gets = table->has_moved = 0;
    table->swept_count = table->count;
}

void key_table_forget(KeyTable *table, const Horizon *horizon) {
    table->has_moved |= horizon_move(&table->horizon, &table->bound, horizon);
    if (table->has_moved &&
        (table->count >= 2 * table->swept_count || table->gets >= GETS_PER_SWEPT * table->count))
        sweep(table);
    spine_forget(table->spine, horizon);
}

void key_table_trim(KeyTable *table) {
    size_t limit = table->storage->cache_limit;
    bool too_full = report_bytes(table) > limit && limit &&
                    table->reported_bytes >= MIN(SMALLEST_EVICTED, limit);
    if (too_full || table->dirty.len >= DIRTY_MAX) key_table_flush(table);
    if (!too_full) return;
    evict(table);
    report_bytes(table);
}
