/* arrangements/key_table.h: per-key operator state, as a write-back hash table over a spine.
 * Contract: a state starts zeroed, and stays where it is until the next trim, forget or unload,
 *           which may move it. No key is a prefix of another.
 * Threads:  one user at a time. */
#pragma once

#include "arrangements/state.h"

typedef struct KeyTable KeyTable;

/* How one key's state is stored. Each call gets `context`. */
typedef struct KeyStateClass {
    size_t size;
    void *context;
    bool (*save)(void *context, const uint8_t *state,
                 Buf *out); /* False if there is none to keep. */
    void (*load)(void *context, uint8_t *state, Reader *in);
    void (*release)(void *context, uint8_t *state); /* May be NULL. */
} KeyStateClass;

/* `spine` is a SPINE_LATEST that outlives the table. `damage` is as for a cursor. */
KeyTable *key_table_open(KeyStateClass class, Spine *spine, Storage *storage, Error *damage);
void key_table_close(KeyTable *table); /* Accepts NULL. */

/* The state, 16-byte aligned, of each entry's key, for writing. */
void key_table_get(KeyTable *table, const Entry *entries, size_t len, uint8_t **states);
/* Likewise for reading. A state may be written after key_table_change. */
void key_table_find(KeyTable *table, const Entry *entries, size_t len, uint8_t **states);
void key_table_change(KeyTable *table, const uint8_t *state);

/* Says how much of the heap a state now holds, so that the cache's size includes that. */
void key_table_note_heap(KeyTable *table, const uint8_t *state, size_t bytes);
Bytes key_table_key(const KeyTable *table, const uint8_t *state);

/* As spine_forget, for keys. Call it between steps. */
void key_table_forget(KeyTable *table, const Horizon *horizon);

void key_table_flush(KeyTable *table);    /* Moves all changes into the spine. */
Spine *key_table_unload(KeyTable *table); /* And caches nothing, so the spine may be edited. */

/* Call it between steps: flushes and evicts when the table, or the cache as a whole, is too full.
 * It also lets go of idle keys, if those seldom come back. */
void key_table_trim(KeyTable *table);
size_t key_table_bytes(const KeyTable *table);
