#include "arrangements/spill_quota.h"

#include <inttypes.h>

#define RESERVE_MAX ((size_t)4 << 30)

enum { RESERVES_PER_DISK = 10 };

static bool is_in_force(const SpillQuota *quota) { return quota && !quota->is_lifted; }

static bool is_exceeded(const SpillQuota *quota) {
    return quota->limit >= 0 && quota->spilled > quota->limit;
}

/* The store's free pages may be too scattered to use, so they excuse only half of the reserve. */
static bool leaves_reserve(Store *store, size_t bytes) {
    StoreRoom room = store_room(store);
    size_t reserve = MIN(room.disk / RESERVES_PER_DISK, RESERVE_MAX);
    return room.disk_free >= bytes + (room.reusable >= bytes ? reserve / 2 : reserve);
}

bool spill_quota_admits(SpillQuota *quota, Store *store, size_t bytes) {
    if (!is_in_force(quota) || !store) return true;
    if (!leaves_reserve(store, bytes)) quota->lacks_room = true;
    return !quota->lacks_room && !is_exceeded(quota);
}

void spill_quota_charge(SpillQuota *quota, size_t bytes) {
    if (quota) quota->spilled += (int64_t)bytes;
}

bool spill_quota_check(const SpillQuota *quota, Error *err) {
    if (!is_in_force(quota) || (!quota->lacks_room && !is_exceeded(quota))) return true;
    if (quota->lacks_room) {
        error_fill(err, SQLSTATE_DISK_FULL,
                   "could not spill to the block store: the disk is nearly full");
        error_hint(err, "What is left is kept for the log. Check for a missing condition, or make "
                        "room in the data directory's file system.");
    } else {
        error_fill(err, SQLSTATE_CONFIGURATION_LIMIT_EXCEEDED,
                   "temporary file size exceeds temp_file_limit (%" PRId64 "kB)",
                   quota->limit / (int64_t)KB);
        error_hint(err,
                   "Check for a missing condition, or have a superuser raise temp_file_limit.");
    }
    return false;
}
