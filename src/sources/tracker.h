/* sources/tracker.h: a source's watermark, from the event times in each of its partitions.
 * Contract: it is stored in the position of the delivery that announces it, so after a restart
 *           rows are still judged by the last watermark that the engine knows.
 * Stored format: the number of partitions as a varint. Unless that is 0: the watermark, the two
 *           counts, and each partition's greatest time, as signed varints.
 * Threads:  one user at a time. */
#pragma once

#include "sources/event_time.h"
#include "sources/source.h"

typedef struct PartitionClock {
    int64_t greatest; /* Of the times that were admitted, or NO_EVENT_TIME. */
    int64_t heard_at; /* The wall clock at its last record, or when tracking began. */
    bool is_idle;     /* Its connector sets these two; a record clears the first. */
    bool is_foreign;  /* It is another shard's. */
} PartitionClock;

typedef struct Tracker {
    int64_t watermark; /* Or NO_EVENT_TIME. */
    int64_t late, future;
    LIST(PartitionClock) partitions; /* On the heap. A source without a watermark has none. */
    int64_t idle_up_to; /* The greatest time that came before the idle ones were last found so. */
} Tracker;

#define TRACKER_EMPTY ((Tracker){NO_EVENT_TIME})

static inline int64_t wall_timestamp(void) { return timestamp_from_unix_us(clock_wall_us()); }

void tracker_encode(const Tracker *tracker, Buf *out);
Tracker tracker_decode(Reader *in);
void tracker_grow(Tracker *tracker, size_t partitions); /* To at least so many. */

/* Notes a record. `at` is its time if that was admitted, and otherwise NO_EVENT_TIME. */
static inline void tracker_hear(Tracker *tracker, int32_t partition, int64_t at, int64_t now) {
    PartitionClock *clock = &tracker->partitions.items[partition];
    clock->greatest = MAX(clock->greatest, at);
    clock->heard_at = now;
    clock->is_idle = false;
}

int64_t tracker_greatest(const Tracker *tracker);
bool tracker_would_rise(const Tracker *tracker, const EventTime *time);

/* Raises the watermark if it can, and then adds it to the delivery, after the rows. */
void tracker_announce(Tracker *tracker, const EventTime *time, ObjectId source, Delivery *delivery);
