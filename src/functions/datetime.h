/* functions/datetime.h: what the date and time functions share with each other and with windows
 * and aggregates. Failures are 22008 unless they are divisions by zero. */
#pragma once

#include "functions/func.h"
#include "values/datetime.h"
#include "values/time_unit.h"

/* Months, then days, on the calendar of `zone`; then the time. An infinity stays as it is. */
MUST_USE bool timestamp_add(int64_t at, Interval interval, const TimeZone *zone, int64_t *out,
                            Error *err);
MUST_USE bool date_to_timestamp(int64_t date, const TimeZone *zone, int64_t *out, Error *err);

MUST_USE bool interval_make(Int128 months, Int128 days, Int128 micros, Interval *out, Error *err);
MUST_USE bool interval_negate(Interval interval, Interval *out, Error *err);
MUST_USE bool interval_multiply(Interval interval, double factor, Interval *out, Error *err);
MUST_USE bool interval_divide(Interval interval, double divisor, Interval *out, Error *err);

/* The session's zone for a timestamptz argument, and NULL for any other. */
static inline const TimeZone *call_zone_of(const Call *call, size_t arg) {
    return call->args[arg].type.id == TYPE_TIMESTAMPTZ ? call->env->style.zone : NULL;
}

/* Both use `call->cache` to look a name up once for each run of rows that give it. */
TimeUnit call_unit(Call *call, Bytes name);
MUST_USE const TimeZone *call_zone(Call *call, Bytes name);

/* For a unit that is not one (22023), or that `type` lacks (0A000). Returns false. */
bool unit_error(Call *call, Bytes name, bool is_known, TypeId type);

MUST_USE bool call_now(Call *call, int64_t *now); /* The transaction's start. */
bool func_is_clock(const Func *func); /* now() or its like, which a view reads from its tick. */
