#include "arrangements/key_cache.h"

#include "arrangements/rank.h"

#define FIRST_PAGE_BYTES ((size_t)256)
#define PAGE_BYTES (256 * KB)

enum { ADDRESS_BITS = 48, SLOTS_MIN = 8, INDEX_DELAY = 16 };

struct ItemPage {
    size_t size, used;
    _Alignas(16) uint8_t bytes[]; /* Then slack. */
};

static size_t item_size(const KeyCache *cache, size_t key_len) {
    return (sizeof(Item) + cache->state_size + key_len + 15) & ~(size_t)15;
}

/* Mixed, since neighbours share the hash's low bits. */
static inline uint64_t tag_of(uint32_t hash) { return hash * 0x9e3779b1U >> 16; }

static inline Item *item_in(uint64_t slot) {
    return (Item *)(uintptr_t)(slot & ~(UINT64_MAX << ADDRESS_BITS)); // NOLINT(*-int-to-ptr)
}

static inline uint64_t slot_for(const Item *item) {
    assert(!((uint64_t)(uintptr_t)item >> ADDRESS_BITS));
    return tag_of(item->hash) << ADDRESS_BITS | (uintptr_t)item;
}

/* From `at` on, the first slot that is empty or has the hash's tag. */
static inline size_t next_candidate(const KeyCache *cache, size_t at, uint32_t hash) {
    size_t mask = cache->slot_count - 1;
    at &= mask;
    while (cache->slots[at] && cache->slots[at] >> ADDRESS_BITS != tag_of(hash))
        at = (at + 1) & mask;
    return at;
}

/* Likewise, the first that is empty or has the key. */
static inline size_t find_slot(const KeyCache *cache, size_t at, Bytes key, uint32_t hash) {
    for (;; at++) {
        at = next_candidate(cache, at, hash);
        if (!cache->slots[at] || bytes_equal(key, item_key(cache, item_in(cache->slots[at]))))
            return at;
    }
}

/* Three passes, so that the cache misses of each overlap. */
void key_cache_find(const KeyCache *cache, const Entry *keys, const uint64_t *hashes, size_t len,
                    Item **items) {
    if (!cache->count) {
        memset(items, 0, len * sizeof(Item *));
        return;
    }
    for (size_t i = 0; i < len; i++)
        __builtin_prefetch(&cache->slots[hashes[i] & (cache->slot_count - 1)]);
    for (size_t i = 0; i < len; i++) {
        items[i] = item_in(cache->slots[next_candidate(cache, hashes[i], (uint32_t)hashes[i])]);
        if (!items[i]) continue;
        __builtin_prefetch(items[i]);
        __builtin_prefetch(item_state(items[i]) + cache->state_size + keys[i].key_len - 1);
    }
    for (size_t i = 0; i < len; i++) {
        if (!items[i] ||
            entries_share_key(&keys[i], &(Entry){item_key(cache, items[i]).ptr, items[i]->key_len}))
            continue;
        size_t at = find_slot(cache, hashes[i], entry_key(&keys[i]), (uint32_t)hashes[i]);
        items[i] = item_in(cache->slots[at]);
    }
}

static void index_item(KeyCache *cache, const Item *item) {
    size_t mask = cache->slot_count - 1, at = item->hash & mask;
    while (cache->slots[at]) at = (at + 1) & mask;
    cache->slots[at] = slot_for(item);
}

/* Makes new slots, which are at most half full. */
static void index_all(KeyCache *cache) {
    free(cache->slots);
    for (cache->slot_count = SLOTS_MIN; cache->slot_count < 2 * cache->count;)
        cache->slot_count *= 2;
    cache->slots = mem_zalloc(cache->slot_count * sizeof *cache->slots);
    const Item *waiting[INDEX_DELAY]; /* While their slots come into the processor's cache. */
    size_t seen = 0;
    for (size_t p = 0; p < cache->pages.len; p++) {
        const ItemPage *page = cache->pages.items[p];
        for (size_t at = 0; at < page->used; seen++) {
            const Item *item = (const Item *)(page->bytes + at);
            __builtin_prefetch(&cache->slots[item->hash & (cache->slot_count - 1)], 1);
            if (seen >= INDEX_DELAY) index_item(cache, waiting[seen % INDEX_DELAY]);
            waiting[seen % INDEX_DELAY] = item;
            at += item_size(cache, item->key_len);
        }
    }
    for (size_t i = 0; i < MIN(seen, (size_t)INDEX_DELAY); i++) index_item(cache, waiting[i]);
}

static Item *allocate(KeyCache *cache, size_t size) {
    ItemPage *page = cache->pages.len ? cache->pages.items[cache->pages.len - 1] : NULL;
    if (!page || page->size - page->used < size) {
        size_t bytes = MAX(size, MIN(FIRST_PAGE_BYTES + cache->page_bytes / 4, PAGE_BYTES));
        page = mem_alloc(sizeof *page + bytes + ENCODING_SLACK);
        *page = (ItemPage){.size = bytes};
        list_push(NULL, &cache->pages, page);
        cache->page_bytes += bytes;
    }
    page->used += size;
    return (Item *)(page->bytes + page->used - size);
}

Item *key_cache_add(KeyCache *cache, Bytes key, uint64_t hash, bool *is_new) {
    if ((cache->count + 1) * 4 > cache->slot_count * 3) index_all(cache);
    uint64_t *slot = &cache->slots[find_slot(cache, hash, key, (uint32_t)hash)];
    *is_new = !*slot;
    if (*slot) return item_in(*slot);
    Item *item = allocate(cache, item_size(cache, key.len));
    *item = (Item){.hash = (uint32_t)hash, .key_len = (uint32_t)key.len};
    memset(item_state(item), 0, cache->state_size);
    if (key.len) memcpy(item_state(item) + cache->state_size, key.ptr, key.len);
    *slot = slot_for(item);
    cache->count++;
    return item;
}

static void free_empty_pages(KeyCache *cache) {
    size_t kept = 0;
    for (size_t p = 0; p < cache->pages.len; p++) {
        ItemPage *page = cache->pages.items[p];
        if (page->used) {
            cache->pages.items[kept++] = page;
            continue;
        }
        cache->page_bytes -= page->size;
        free(page);
    }
    cache->pages.len = kept;
}

/* Items slide towards the first page, so a sweep takes no more memory. */
void key_cache_sweep(KeyCache *cache, ItemFilter *keeps, void *context) {
    ItemPage **pages = cache->pages.items, **to = pages;
    cache->count = 0;
    for (size_t p = 0; p < cache->pages.len; p++) {
        size_t used = pages[p]->used;
        pages[p]->used = 0;
        for (size_t at = 0, size; at < used; at += size) {
            Item *item = (Item *)(pages[p]->bytes + at);
            size = item_size(cache, item->key_len);
            ItemPage **fit = to;
            while ((*fit)->size - (*fit)->used < size) fit++;
            Item *destination = (Item *)((*fit)->bytes + (*fit)->used);
            if (!keeps(context, item, destination)) continue;
            memmove(destination, item, size);
            to = fit;
            (*to)->used += size;
            cache->count++;
        }
    }
    free_empty_pages(cache);
    index_all(cache);
}

size_t key_cache_bytes(const KeyCache *cache) {
    return cache->page_bytes + cache->slot_count * sizeof *cache->slots;
}

void key_cache_release(KeyCache *cache) {
    for (size_t p = 0; p < cache->pages.len; p++) free(cache->pages.items[p]);
    list_free(&cache->pages);
    free(cache->slots);
}
