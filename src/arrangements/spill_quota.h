/* arrangements/spill_quota.h: bounds what the builders of one statement put in the store.
 * Contract: adding to a builder cannot fail, so the statement is stopped at its next check.
 * Threads:  any. Each function accepts a NULL quota, which bounds nothing. */
#pragma once

#include "arrangements/store.h"

typedef struct SpillQuota {
    int64_t limit;  /* In bytes; negative for none. */
    bool is_lifted; /* It bounds nothing for now. */
    _Atomic int64_t spilled;
    _Atomic bool lacks_room;
} SpillQuota;

#define SPILL_QUOTA_OF_DISK ((SpillQuota){.limit = -1}) /* Keeps only the disk's reserve. */

/* False if about `bytes` must stay in memory instead, and then the next check fails. */
bool spill_quota_admits(SpillQuota *quota, Store *store, size_t bytes);
void spill_quota_charge(SpillQuota *quota, size_t bytes);
MUST_USE bool spill_quota_check(const SpillQuota *quota, Error *err);
