/* dataflow/hot_keys.h: the commonest keys among the rows of the last 30 to 60 seconds, estimated
 * from a sample by Metwally, Agrawal and El Abbadi's Space-Saving sketch.
 * Contract: a share errs on the low side, apart from the sample's noise. A key with more than 1/32
 *           of the sample is always kept.
 * Threads:  one adds; any may list. */
#pragma once

#include "values/encoding.h"

typedef struct HotKeys HotKeys;

HotKeys *hot_keys_new(void);
void hot_keys_free(HotKeys *keys); /* Accepts NULL. */

/* Counts each row once, whatever its weight. `now_ms` never goes back. */
void hot_keys_add(HotKeys *keys, const Batch *rows, SortKeyList key, int64_t now_ms);

typedef struct HotKey {
    const char *text; /* As batch_print_row gives it, perhaps cut short. */
    double share;
} HotKey;

typedef LIST(HotKey) HotKeyList;

/* Up to ten with at least 1% of the rows, commonest first, in `arena`. Accepts NULL. */
HotKeyList hot_keys_list(HotKeys *keys, int64_t now_ms, Arena *arena);
