/* sources/event_time.h: what a WATERMARK clause means for one row of a source or a table.
 * Times are timestamps; a date counts as its midnight, and one without a zone as UTC. */
#pragma once

#include "catalog/catalog.h"
#include "values/datetime.h"

#define NO_EVENT_TIME TIMESTAMP_MINUS_INFINITY

typedef struct EventTime {
    int column; /* -1 if the relation has no watermark. */
    bool is_date;
    int64_t lateness_us, max_future_us, idle_timeout_us;
} EventTime;

EventTime event_time_of(const Object *relation);

static inline int64_t event_time_read(const EventTime *time, Datum value) {
    if (!time->is_date) return value.i;
    if (value.i >= TIMESTAMP_END / US_PER_DAY) return TIMESTAMP_INFINITY;
    return value.i < DATE_MIN ? TIMESTAMP_MINUS_INFINITY : value.i * US_PER_DAY;
}

/* The watermark that follows from having seen `greatest`, or NO_EVENT_TIME. */
int64_t event_time_watermark(const EventTime *time, int64_t greatest);

/* The times that are let in: those from `watermark` to `limit`. */
typedef struct TimeGate {
    int64_t watermark, limit;
} TimeGate;

TimeGate time_gate(const EventTime *time, int64_t watermark, int64_t now);

static inline bool time_gate_admits(TimeGate gate, int64_t at) {
    return at >= gate.watermark && at <= gate.limit;
}

/* For a time that it does not admit: the dead letter's reason, and its error. */
const char *time_gate_reason(TimeGate gate, int64_t at);
const char *time_gate_error(TimeGate gate, int64_t at, Arena *arena);
