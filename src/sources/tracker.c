#include "sources/tracker.h"

#include "sources/connector.h"

void tracker_encode(const Tracker *tracker, Buf *out) {
    buf_put_uint(out, tracker->partitions.len);
    if (!tracker->partitions.len) return;
    buf_put_int(out, tracker->watermark);
    buf_put_int(out, tracker->late);
    buf_put_int(out, tracker->future);
    for (size_t p = 0; p < tracker->partitions.len; p++)
        buf_put_int(out, tracker->partitions.items[p].greatest);
}

Tracker tracker_decode(Reader *in) {
    Tracker tracker = TRACKER_EMPTY;
    tracker_grow(&tracker, reader_count(in));
    if (!tracker.partitions.len) return tracker;
    tracker.watermark = reader_int(in);
    tracker.late = reader_int(in);
    tracker.future = reader_int(in);
    for (size_t p = 0; p < tracker.partitions.len; p++)
        tracker.partitions.items[p].greatest = reader_int(in);
    return tracker;
}

void tracker_grow(Tracker *tracker, size_t partitions) {
    while (tracker->partitions.len < partitions)
        list_push(NULL, &tracker->partitions, (PartitionClock){NO_EVENT_TIME, wall_timestamp()});
}

int64_t tracker_greatest(const Tracker *tracker) {
    int64_t greatest = NO_EVENT_TIME;
    for (size_t p = 0; p < tracker->partitions.len; p++)
        greatest = MAX(greatest, tracker->partitions.items[p].greatest);
    return greatest;
}

static int64_t candidate(const Tracker *tracker, const EventTime *time) {
    int64_t least = tracker_greatest(tracker);
    for (size_t p = 0; p < tracker->partitions.len; p++) {
        const PartitionClock *clock = &tracker->partitions.items[p];
        if (!clock->is_foreign)
            least = MIN(least, clock->is_idle ? tracker->idle_up_to : clock->greatest);
    }
    return event_time_watermark(time, least);
}

bool tracker_would_rise(const Tracker *tracker, const EventTime *time) {
    return candidate(tracker, time) > tracker->watermark;
}

void tracker_announce(Tracker *tracker, const EventTime *time, ObjectId source,
                      Delivery *delivery) {
    int64_t watermark = candidate(tracker, time);
    if (watermark <= tracker->watermark) return;
    tracker->watermark = watermark;
    delivery_add_watermark(delivery, source, watermark);
}
