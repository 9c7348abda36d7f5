#include "sources/kafka_position.h"

#include <inttypes.h>

enum { POSITION_VERSION = 1 };

/* The offsets that each partition holds right now. */
typedef struct Bounds {
    OffsetList starts, ends;
} Bounds;

bool kafka_reads_partition(const Object *source, size_t partition) {
    if (object_option(source, SOURCE_CHANGES)) return !partition;
    return (int64_t)partition % object_option_int(source, SOURCE_SHARD_COUNT, 1) ==
           object_option_int(source, SOURCE_SHARD, 0);
}

Bytes kafka_position_encode(const KafkaPosition *position, Arena *arena) {
    Buf buf = {.arena = arena};
    buf_put_uint(&buf, POSITION_VERSION);
    buf_put_uint(&buf, (uint64_t)position->messages);
    buf_put_uint(&buf, (uint64_t)position->dead_letters);
    buf_put_uint(&buf, position->partitions.len);
    for (size_t p = 0; p < position->partitions.len; p++) {
        buf_put_int(&buf, position->partitions.items[p].next);
        buf_put_int(&buf, position->partitions.items[p].witness);
        buf_put_be(&buf, position->partitions.items[p].hash, 8);
    }
    tracker_encode(&position->tracker, &buf);
    if (position->sequence) {
        buf_put_uint(&buf, position->writer);
        buf_put_uint(&buf, (uint64_t)position->sequence);
    }
    return buf_bytes(&buf);
}

bool kafka_position_decode(Bytes bytes, KafkaPosition *out, Error *err) {
    *out = (KafkaPosition){.tracker = TRACKER_EMPTY};
    if (!bytes.len) return true;
    Reader reader = reader_of(bytes);
    if (reader_uint(&reader) != POSITION_VERSION)
        return error_set(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                         "a Kafka source's position was stored by a newer version");
    out->messages = (int64_t)reader_uint(&reader);
    out->dead_letters = (int64_t)reader_uint(&reader);
    for (size_t left = reader_count(&reader); left; left--) {
        int64_t next = reader_int(&reader), witness = reader_int(&reader);
        list_push(NULL, &out->partitions,
                  (PartitionPosition){next, witness, reader_be(&reader, 8)});
    }
    out->tracker = tracker_decode(&reader);
    if (reader.left) {
        out->writer = reader_uint(&reader);
        out->sequence = (int64_t)reader_uint(&reader);
    }
    if (!reader.failed && !reader.left) return true;
    kafka_position_release(out);
    return error_set(err, SQLSTATE_DATA_CORRUPTED, "a Kafka source's position is damaged");
}

void kafka_position_release(KafkaPosition *position) {
    list_free(&position->partitions);
    list_free(&position->tracker.partitions);
}

static uint64_t record_hash(Bytes key, Bytes value, int64_t timestamp_ms) {
    uint64_t parts[] = {bytes_hash(key), bytes_hash(value), (uint64_t)timestamp_ms};
    return bytes_hash(bytes_of(parts, sizeof parts));
}

/* Backwards, so that only each partition's last record is hashed. */
void kafka_position_advance(KafkaPosition *position, const Record *records, size_t count) {
    position->messages += (int64_t)count;
    while (count) {
        const Record *record = &records[--count];
        PartitionPosition *partition = &position->partitions.items[record->partition];
        if (record->offset < partition->next) continue;
        *partition =
            (PartitionPosition){record->offset + 1, record->offset,
                                record_hash(record->key, record->value, record->timestamp_ms)};
    }
}

static const char *topic_name(const Object *source) {
    return object_option(source, SOURCE_TOPIC)->value;
}

static bool replaced(const Object *source, int32_t partition, const char *evidence, int64_t offset,
                     Stall *stall) {
    error_fill(&stall->error, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
               "Kafka topic \"%s\" has been recreated or truncated: partition %d %s %" PRId64,
               topic_name(source), partition, evidence, offset);
    error_hint(&stall->error,
               "Drop the source and create it again to read the topic as it is now.");
    return false;
}

bool kafka_position_witness(const KafkaPosition *position, const Object *source, KafkaTopic *topic,
                            int32_t partition, bool *is_same, Stall *stall) {
    const PartitionPosition *at = &position->partitions.items[partition];
    rd_kafka_message_t *message;
    *is_same = false;
    if (at->witness < 0) return true;
    if (!kafka_topic_peek(topic, partition, at->witness, &message, &stall->error)) return false;
    if (!message) return true;
    *is_same = at->hash == record_hash(bytes_of(message->key, message->key_len),
                                       bytes_of(message->payload, message->len),
                                       rd_kafka_message_timestamp(message, NULL));
    rd_kafka_message_destroy(message);
    if (*is_same) return true;
    stall->is_final = true;
    return replaced(source, partition, "has a different record at offset", at->witness, stall);
}

static bool read_bounds(KafkaTopic *topic, Bounds *out, Stall *stall) {
    return kafka_topic_ends(topic, NULL, &stall->arena, &out->ends, &stall->error) &&
           kafka_topic_offsets(topic, out->ends.len, RD_KAFKA_OFFSET_BEGINNING, &stall->arena,
                               &out->starts, &stall->error);
}

static bool check_ends(const KafkaPosition *position, const Object *source, const Bounds *bounds,
                       Stall *stall) {
    for (size_t p = 0; p < position->partitions.len; p++) {
        int64_t next = position->partitions.items[p].next;
        if (p >= bounds->ends.len || bounds->ends.items[p] < next)
            return replaced(source, (int32_t)p, "no longer reaches offset", MAX(next, 0), stall);
    }
    return true;
}

/* One witness that reads back is enough, since a topic is recreated whole. */
static bool check_witnesses(const KafkaPosition *position, const Object *source, KafkaTopic *topic,
                            const Bounds *bounds, Stall *stall) {
    int32_t absent = -1;
    for (int32_t p = 0; (size_t)p < position->partitions.len; p++) {
        if (position->partitions.items[p].witness < bounds->starts.items[p]) continue;
        bool is_same;
        if (!kafka_position_witness(position, source, topic, p, &is_same, stall)) return false;
        if (is_same) return true;
        absent = p;
    }
    return absent < 0 || kafka_topic_may_compact(topic) ||
           replaced(source, absent, "has lost the record at offset",
                    position->partitions.items[absent].witness, stall);
}

static bool verify(const KafkaPosition *position, const Object *source, KafkaTopic *topic,
                   Bounds *bounds, Stall *stall) {
    return read_bounds(topic, bounds, stall) && check_ends(position, source, bounds, stall) &&
           check_witnesses(position, source, topic, bounds, stall);
}

bool kafka_position_verify(const KafkaPosition *position, const Object *source, KafkaTopic *topic,
                           Stall *stall) {
    Bounds bounds;
    return verify(position, source, topic, &bounds, stall);
}

static int64_t start_offset(const Object *source, size_t partition) {
    for (size_t i = 0; i < source->options.len; i++) {
        const ObjectOption *option = &source->options.items[i];
        if (!strcmp(option->name, SOURCE_START_OFFSET) && !partition--)
            return strtoll(option->value, NULL, 10);
    }
    return 0;
}

/* Adds all of them or none. START TIMESTAMP is for those that exist when the source first starts.
 */
static bool add_partitions(KafkaPosition *position, const Object *source, KafkaTopic *topic,
                           const Bounds *bounds, Stall *stall) {
    const ObjectOption *timestamp = object_option(source, SOURCE_START_TIMESTAMP);
    size_t known = position->partitions.len, count = bounds->ends.len;
    OffsetList starts = bounds->starts;
    if (timestamp && !known &&
        !kafka_topic_offsets(topic, count, strtoll(timestamp->value, NULL, 10), &stall->arena,
                             &starts, &stall->error))
        return false;
    for (size_t p = known; p < count; p++) {
        if (!kafka_reads_partition(source, p)) {
            list_push(NULL, &position->partitions, (PartitionPosition){-1, -1});
            continue;
        }
        int64_t next = start_offset(source, p), end = bounds->ends.items[p];
        if (next > end) {
            position->partitions.len = known;
            return error_set(&stall->error, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                             "START OFFSET %" PRId64 " is past the end of partition %zu of Kafka "
                             "topic \"%s\"",
                             next, p, topic_name(source));
        }
        if (!next) next = starts.items[p] < 0 ? end : starts.items[p];
        list_push(NULL, &position->partitions, (PartitionPosition){next, .witness = -1});
    }
    return true;
}

static bool check_starts(KafkaPosition *position, const Object *source, const Bounds *bounds,
                         Stall *stall) {
    for (size_t p = 0; p < position->partitions.len; p++) {
        int64_t *next = &position->partitions.items[p].next, start = bounds->starts.items[p];
        if (*next < 0 || *next >= start) continue;
        const char *obstacle = arena_printf(&stall->arena, "gap %zu:%" PRId64, p, *next);
        if (source_may_skip(source, obstacle)) {
            *next = start;
            continue;
        }
        list_push(&stall->arena, &stall->obstacles, obstacle);
        error_fill(&stall->error, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                   "offsets %" PRId64 " to %" PRId64 " of partition %zu of Kafka topic \"%s\" were "
                   "deleted before they were read",
                   *next, start - 1, p, topic_name(source));
        error_hint(&stall->error, "ALTER SOURCE ... SKIP carries on without them.");
    }
    return !stall->obstacles.len;
}

bool kafka_position_update(KafkaPosition *position, const Object *source, KafkaTopic *topic,
                           Stall *stall) {
    Bounds bounds;
    return verify(position, source, topic, &bounds, stall) &&
           add_partitions(position, source, topic, &bounds, stall) &&
           check_starts(position, source, &bounds, stall);
}
