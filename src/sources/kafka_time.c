#include "sources/kafka_time.h"

enum { LEAD_RECORDS = 8 * BATCH_ROWS };

void pacer_follow_partitions(Pacer *pacer) {
    KafkaPosition *position = &pacer->source->position;
    tracker_grow(&position->tracker, position->partitions.len);
    for (size_t p = pacer->leads.len; p < position->partitions.len; p++) {
        position->tracker.partitions.items[p].is_foreign = position->partitions.items[p].next < 0;
        list_push(NULL, &pacer->leads, (Lead){NO_EVENT_TIME});
    }
}

void pacer_count(Pacer *pacer, const Record *records, size_t count) {
    for (size_t i = 0; i < count; i++) pacer->leads.items[records[i].partition].records++;
}

/* An idle partition may have got records since the broker was asked. So it lets the watermark
 * follow only the records that were there by then, and for later ones the broker is asked again. */
int64_t pacer_survey(Pacer *pacer) {
    KafkaSource *source = pacer->source;
    const KafkaPosition *position = &source->position;
    Tracker *tracker = &source->position.tracker;
    mutex_lock(&source->mutex);
    bool knows_all = source->ends.len == position->partitions.len, has_idle = false;
    int64_t slowest = TIMESTAMP_INFINITY;
    tracker->idle_up_to = source->greatest_at_ends;
    for (size_t p = 0; p < position->partitions.len; p++) {
        PartitionClock *clock = &tracker->partitions.items[p];
        if (clock->is_foreign) continue;
        int64_t unread =
            p < source->ends.len ? source->ends.items[p] - position->partitions.items[p].next : 1;
        clock->is_idle = knows_all && unread <= 0 &&
                         source->ends_at - clock->heard_at >= source->time.idle_timeout_us;
        has_idle |= clock->is_idle;
        if (unread >= 0) tracker->idle_up_to = MAX(tracker->idle_up_to, clock->greatest);
        if (unread > 0) slowest = MIN(slowest, clock->greatest);
    }
    if (has_idle && !source->wants_survey && tracker->idle_up_to < tracker_greatest(tracker)) {
        source->wants_survey = true;
        cond_wake(&source->timer);
    }
    pacer->survey = source->surveys;
    mutex_unlock(&source->mutex);
    return slowest;
}

/* A held partition's records wait in a queue of its own, whose limit then stops its fetches. Unlike
 * pausing, this throws nothing away and moves no offset. */
static void set_held(Pacer *pacer, KafkaClient *client, size_t partition, bool is_held) {
    Lead *lead = &pacer->leads.items[partition];
    if (lead->is_held == is_held) return;
    const char *topic = object_option(pacer->source->object, SOURCE_TOPIC)->value;
    rd_kafka_queue_t *queue =
        rd_kafka_queue_get_partition(kafka_handle(client), topic, (int32_t)partition);
    if (!queue) return;
    rd_kafka_queue_forward(queue, is_held ? NULL : pacer->source->queue);
    rd_kafka_queue_destroy(queue);
    lead->is_held = is_held;
}

/* A mark is never above its partition's time, so the slowest is never held. */
bool pacer_update(Pacer *pacer, KafkaClient *client) {
    KafkaSource *source = pacer->source;
    int64_t slowest = pacer_survey(pacer);
    bool lets_go = false;
    for (size_t p = 0; p < pacer->leads.len; p++) {
        Lead *lead = &pacer->leads.items[p];
        int64_t greatest = source->position.tracker.partitions.items[p].greatest;
        if (lead->mark <= slowest) {
            lead->mark = greatest;
            if (greatest <= slowest || lead->records < LEAD_RECORDS) lead->records = 0;
        }
        bool holds = lead->records >= LEAD_RECORDS;
        lets_go |= lead->is_held && !holds;
        set_held(pacer, client, p, holds);
    }
    if (lets_go) kafka_wake_fetchers(client);
    return lets_go;
}

void pacer_publish(const Pacer *pacer) {
    KafkaSource *source = pacer->source;
    if (source->surveyed == pacer->survey) return;
    mutex_lock(&source->mutex);
    source->surveyed = pacer->survey;
    cond_wake(&source->progress);
    mutex_unlock(&source->mutex);
}

void pacer_release(Pacer *pacer, KafkaClient *client) {
    for (size_t p = 0; p < pacer->leads.len; p++) set_held(pacer, client, p, false);
    list_free(&pacer->leads);
}
