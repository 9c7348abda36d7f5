/* arrangements/key_cache.h: the memory of a key table: a hash table of items that lie side by side
 * in order of arrival. Items are not freed one by one; a sweep closes the gaps.
 * Contract: an item stays where it is until the next sweep.
 * Threads:  one user at a time. */
#pragma once

#include "values/layout.h"

/* Followed by the state and then the key. All but the first two fields are the owner's. */
typedef struct Item {
    _Alignas(16) uint32_t hash;
    uint32_t key_len;
    uint32_t heap_bytes;
    uint8_t epoch; /* Of its last use. */
    bool is_dirty : 1;
    bool is_stored : 1; /* The spine has a state for its key. */
    bool is_used : 1;   /* Since the last eviction. */
} Item;

typedef struct ItemPage ItemPage;

/* Zeroed, but for `state_size`, it is empty. */
typedef struct KeyCache {
    size_t state_size, count;
    uint64_t *slots; /* Linear probing. An item's address and, so that a miss reads none, a tag. */
    size_t slot_count;
    LIST(ItemPage *) pages;
    size_t page_bytes;
} KeyCache;

static inline uint8_t *item_state(const Item *item) { return (uint8_t *)(item + 1); }
static inline Item *item_of_state(const uint8_t *state) { return (Item *)state - 1; }
static inline Bytes item_key(const KeyCache *cache, const Item *item) {
    return bytes_of(item_state(item) + cache->state_size, item->key_len);
}

/* Sets each key's item, or NULL for one that is missing. `hashes` are their key_hash. */
void key_cache_find(const KeyCache *cache, const Entry *keys, const uint64_t *hashes, size_t len,
                    Item **items);

/* The key's item. If it is new, its state and its owner's fields are zeroed. */
Item *key_cache_add(KeyCache *cache, Bytes key, uint64_t hash, bool *is_new);

/* Keeps the items for which `keeps` is true. That is told where the item will be. */
typedef bool ItemFilter(void *context, Item *item, Item *destination);
void key_cache_sweep(KeyCache *cache, ItemFilter *keeps, void *context);

size_t key_cache_bytes(const KeyCache *cache);
void key_cache_release(KeyCache *cache);
