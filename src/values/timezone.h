/* values/timezone.h: time zones, from the system's tzdata and from POSIX-style specifications.
 * Contract:  a NULL zone is UTC everywhere. Offsets are in seconds east of Greenwich, and times in
 *            microseconds from 2000, finite and at most a few days out of range.
 * Ownership: a zone is loaded once and lasts, unchanged, as long as the process.
 * Threads:   any. Only loading a zone takes a lock. */
#pragma once

#include "values/type.h"

/* A tzdata name in any case, or a POSIX specification such as `EST5EDT` or `UTC+3` (which is west).
 * NULL, with 22023, only if there is no such zone: UTC too is found as a zone. */
MUST_USE const TimeZone *timezone_find(const char *name, Error *err);

/* As the TimeZone setting reads its value: a bare number is hours east, the rest timezone_find. */
MUST_USE const TimeZone *timezone_from_setting(const char *value, Error *err);

/* As AT TIME ZONE reads a name: an abbreviation such as `PST` first, then timezone_find. */
MUST_USE const TimeZone *timezone_resolve(Bytes name, Error *err);

/* The zone that an abbreviation, in any case, stands for; or NULL. */
const TimeZone *timezone_abbreviation(const char *name);

StringList timezone_names(Arena *arena); /* Of all that tzdata has. */

const char *timezone_name(const TimeZone *zone); /* In tzdata's spelling. */

typedef struct ZoneState {
    int32_t offset;
    bool is_dst;
    const char *abbreviation;
} ZoneState;

ZoneState timezone_at(const TimeZone *zone, int64_t instant);

/* The offset for a wall-clock time. A skipped time takes the offset from before the change, and a
 * repeated one the offset from after it. */
int32_t timezone_local_offset(const TimeZone *zone, int64_t local);

bool timezone_is_fixed(const TimeZone *zone); /* True if its offset has never changed. */
