/* sources/kafka_reader.c: waits for one record, takes all that have come with it, and delivers.
 * After any error the consumer is thrown away and a new one starts from the delivered position, so
 * no offset that librdkafka chose, as it does past a damaged batch, is ever trusted. */
#include "sources/kafka_changes.h"
#include "sources/kafka_progress.h"
#include "sources/kafka_time.h"

enum { QUEUE_RECORDS = 50000, QUEUE_KB = 16384, QUEUES_AT_FULL_SIZE = 4, QUEUE_DIVISOR_MAX = 16 };
enum { DELIVERY_RECORDS = 16 * BATCH_ROWS, POLL_MS = 5000 };
enum { HAUL_RECORDS = 64, PREFETCH_AHEAD = 4, PREFETCH_BYTES = 512 };
#define DELIVERY_BYTES (2 * MB)

/* How long a check of the topic's identity lasts: less than fetch.error.backoff.ms (README.md). */
#define IDENTITY_LEASE_NS (400 * NS_PER_MS)

const char *kafka_fetch_wait_ms = "100";

typedef struct PartitionEnd {
    int32_t partition;
    int64_t offset;
} PartitionEnd;

typedef struct KafkaReader {
    KafkaSource *source;
    const char *topic;
    KafkaClient *client;
    size_t assigned; /* How many partitions. */
    int64_t lease_end;
    int64_t drained_at;     /* When the consumer's queue was last found empty. */
    int32_t last_partition; /* The one with the newest witness. */
    ChangeReader *changes;  /* Under ENVELOPE CHANGES, in place of the decoder. */
    Stall stall;
    Pacer pacer;

    /* What has been taken and not yet delivered. */
    Delivery *delivery;
    LIST(Record) records;
    LIST(PartitionEnd) ends;
} KafkaReader;

static bool is_stopping(const KafkaReader *reader) {
    return reader->source->stop.reason != CANCEL_NONE;
}

static void set_queue(KafkaSource *source, rd_kafka_queue_t *queue) {
    mutex_lock(&source->mutex);
    if (source->queue) rd_kafka_queue_destroy(source->queue);
    source->queue = queue;
    mutex_unlock(&source->mutex);
}

/* Each partition that is held back fills a queue of this size. */
static const char *queue_limit(KafkaReader *reader, size_t usual) {
    size_t divisor = MIN(reader->pacer.leads.len / QUEUES_AT_FULL_SIZE, (size_t)QUEUE_DIVISOR_MAX);
    return arena_printf(&reader->stall.arena, "%zu", usual / MAX(divisor, 1U));
}

static bool open_consumer(KafkaReader *reader) {
    KafkaSource *source = reader->source;
    const KafkaSetting settings[] = {
        {"group.id", kafka_group_id(source->object, &reader->stall.arena)},
        /* The end of a partition, past any transaction marker, is known after one empty fetch. */
        {"fetch.wait.max.ms", kafka_fetch_wait_ms},
        {"fetch.error.backoff.ms", "500"},
        {"queued.min.messages", queue_limit(reader, QUEUE_RECORDS)},
        {"queued.max.messages.kbytes", queue_limit(reader, QUEUE_KB)},
        {"fetch.max.bytes", "4194304"},
        {NULL, NULL}};
    reader->client =
        kafka_open_reader(&source->config, settings, &source->stop, &reader->stall.error);
    if (!reader->client) return false;
    rd_kafka_poll_set_consumer(kafka_handle(reader->client));
    set_queue(source, rd_kafka_queue_get_consumer(kafka_handle(reader->client)));
    return true;
}

static bool read_error(KafkaReader *reader, const char *reason) {
    return error_set(&reader->stall.error, SQLSTATE_CONNECTION_EXCEPTION,
                     "could not read Kafka topic \"%s\": %s", reader->topic, reason);
}

static bool assign_new_partitions(KafkaReader *reader) {
    const KafkaPosition *position = &reader->source->position;
    if (reader->assigned == position->partitions.len) return true;
    if (!reader->client && !open_consumer(reader)) return false;
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(0);
    for (; reader->assigned < position->partitions.len; reader->assigned++)
        if (position->partitions.items[reader->assigned].next >= 0)
            rd_kafka_topic_partition_list_add(list, reader->topic, (int32_t)reader->assigned)
                ->offset = position->partitions.items[reader->assigned].next;
    rd_kafka_error_t *error = rd_kafka_incremental_assign(kafka_handle(reader->client), list);
    rd_kafka_topic_partition_list_destroy(list);
    bool ok = !error || read_error(reader, rd_kafka_error_string(error));
    rd_kafka_error_destroy(error);
    return ok;
}

/* Hands over the delivery, which may hold nothing but the position. False if we are stopping. */
static bool deliver(KafkaReader *reader) {
    KafkaSource *source = reader->source;
    Delivery *delivery = reader->delivery;
    reader->delivery = delivery_new();
    tracker_announce(&source->position.tracker, &source->time, source->object->id, delivery);
    delivery->position = kafka_position_encode(&source->position, &delivery->arena);
    if (!source->host.deliver(source->host.context, delivery)) {
        source_interrupt(&source->base);
        return false;
    }
    kafka_source_publish(source);
    return true;
}

static bool check_position(KafkaReader *reader) {
    KafkaSource *source = reader->source;
    Arena *arena = &reader->stall.arena;
    arena_reset(arena);
    Bytes before = kafka_position_encode(&source->position, arena);
    reader->lease_end = clock_monotonic_ns() + IDENTITY_LEASE_NS;
    bool ok =
        kafka_position_update(&source->position, source->object, source->topic, &reader->stall);
    if (has_watermark(source)) pacer_follow_partitions(&reader->pacer);
    bool moved = !bytes_equal(before, kafka_position_encode(&source->position, arena));
    return (!moved || deliver(reader)) && ok;
}

static bool check_identity(KafkaReader *reader) {
    KafkaSource *source = reader->source;
    int64_t now = clock_monotonic_ns();
    if (now < reader->lease_end) return true;
    reader->lease_end = now + IDENTITY_LEASE_NS;
    arena_reset(&reader->stall.arena);
    bool is_same;
    return kafka_position_witness(&source->position, source->object, source->topic,
                                  reader->last_partition, &is_same, &reader->stall) &&
           (is_same || kafka_position_verify(&source->position, source->object, source->topic,
                                             &reader->stall));
}

static void copy_headers(const rd_kafka_message_t *message, Arena *arena, Record *record) {
    rd_kafka_headers_t *headers;
    if (rd_kafka_message_headers(message, &headers)) return;
    RecordHeader *copies = ARENA_ARRAY(arena, RecordHeader, rd_kafka_header_cnt(headers));
    const char *name;
    const void *value;
    size_t len;
    while (!rd_kafka_header_get_all(headers, record->header_count, &name, &value, &len))
        copies[record->header_count++] = (RecordHeader){
            arena_bytes(arena, bytes_of_str(name)), record_part_copy(arena, bytes_of(value, len))};
    record->headers = copies;
}

/* Copies the message: keeping it would pin its whole fetch, and the client with it. */
static bool take(KafkaReader *reader, const rd_kafka_message_t *message) {
    if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
        list_push(NULL, &reader->ends, (PartitionEnd){message->partition, message->offset});
        return true;
    }
    /* Partitions are assigned, so we can read without the group. */
    if (message->err == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED) return true;
    if (message->err) return read_error(reader, rd_kafka_message_errstr(message));
    Arena *arena = &reader->delivery->arena;
    Record record = {record_part_copy(arena, bytes_of(message->key, message->key_len)),
                     record_part_copy(arena, bytes_of(message->payload, message->len)),
                     message->offset, rd_kafka_message_timestamp(message, NULL),
                     message->partition};
    if (!reader->changes &&
        (records_need_headers(reader->source->decoder) || reader->source->host.is_tracing))
        copy_headers(message, arena, &record);
    list_push(NULL, &reader->records, record);
    return true;
}

/* Another thread received it, long ago. */
static void prefetch_payload(const rd_kafka_message_t *message) {
    for (size_t at = 0; at < MIN(message->len, (size_t)PREFETCH_BYTES); at += 64)
        __builtin_prefetch((const char *)message->payload + at);
}

/* Those after an error are read again by the next consumer. */
static bool take_all(KafkaReader *reader, rd_kafka_message_t **messages, size_t count) {
    bool ok = true;
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_AHEAD < count) prefetch_payload(messages[i + PREFETCH_AHEAD]);
        ok = ok && take(reader, messages[i]);
    }
    kafka_bin_add(kafka_bin(reader->client), messages, count);
    return ok;
}

static bool gather(KafkaReader *reader) {
    reader->records.len = reader->ends.len = 0;
    for (bool is_first = true;
         reader->records.len < DELIVERY_RECORDS && reader->delivery->arena.size <= DELIVERY_BYTES;
         is_first = false) {
        rd_kafka_message_t *messages[HAUL_RECORDS];
        size_t wanted = is_first ? 1 : MIN(DELIVERY_RECORDS - reader->records.len, HAUL_RECORDS);
        ssize_t count = rd_kafka_consume_batch_queue(reader->source->queue, is_first ? POLL_MS : 0,
                                                     messages, wanted);
        if (count <= 0) {
            if (is_first) kafka_bin_empty(kafka_bin(reader->client));
            reader->drained_at = clock_monotonic_ns();
            break;
        }
        if (!take_all(reader, messages, (size_t)count)) return false;
    }
    /* A smaller haul cannot have come from a full queue. */
    if (reader->records.len >= BATCH_ROWS || reader->delivery->arena.size >= 64 * KB)
        kafka_wake_fetchers(reader->client);
    return true;
}

static bool has_news(const KafkaReader *reader) {
    const PartitionPosition *partitions = reader->source->position.partitions.items;
    for (size_t i = 0; i < reader->ends.len; i++)
        if (reader->ends.items[i].offset > partitions[reader->ends.items[i].partition].next)
            return true;
    return reader->records.len;
}

static void advance_to_ends(KafkaReader *reader) {
    PartitionPosition *partitions = reader->source->position.partitions.items;
    for (size_t i = 0; i < reader->ends.len; i++) {
        int64_t *next = &partitions[reader->ends.items[i].partition].next;
        *next = MAX(*next, reader->ends.items[i].offset);
    }
}

static void note_arrival(KafkaReader *reader, size_t count) {
    Delivery *delivery = reader->delivery;
    arrival_add_records(&delivery->arrival, reader->records.items, count, &delivery->arena);
    if (reader->source->host.is_tracing)
        arrival_find_parents(&delivery->arrival, reader->records.items, count, &delivery->arena);
}

static bool decode_and_deliver(KafkaReader *reader) {
    KafkaPosition *position = &reader->source->position;
    Stall *stall = &reader->stall;
    const Record *records = reader->records.items;
    size_t ready =
        records_prepare(reader->source->decoder, records, reader->records.len, &stall->error);
    size_t done =
        records_decode(reader->source->decoder, records, ready, reader->delivery, &stall->error);
    note_arrival(reader, done);
    kafka_position_advance(position, records, done);
    if (has_watermark(reader->source)) pacer_count(&reader->pacer, records, done);
    if (done) reader->last_partition = records[done - 1].partition;
    for (size_t i = 0; i < reader->delivery->dead_letters.len; i++)
        position->dead_letters += (int64_t)reader->delivery->dead_letters.items[i].len;
    if (done < ready) {
        stall->is_final = true;
        list_push(&stall->arena, &stall->obstacles, record_obstacle(&records[done], &stall->arena));
    }
    if (done == reader->records.len) advance_to_ends(reader);
    if (has_watermark(reader->source)) (void)pacer_survey(&reader->pacer);
    return deliver(reader) && done == reader->records.len;
}

static bool deliver_ticks(KafkaReader *reader) {
    const PartitionPosition *only = reader->source->position.partitions.items;
    int64_t before = only->next;
    bool ok = change_reader_take(reader->changes, reader->records.items, reader->records.len,
                                 reader->delivery, &reader->stall);
    if (ok && !change_reader_is_mid_tick(reader->changes)) advance_to_ends(reader);
    if (only->next == before) {
        arena_reset(&reader->delivery->arena);
        return ok;
    }
    if (ok) note_arrival(reader, reader->records.len);
    return deliver(reader) && ok;
}

/* News that arrived after `since` and is the topic's own shows that the topic lived until then. */
static bool deliver_news(KafkaReader *reader, int64_t since) {
    if (!has_news(reader)) return true;
    reader->delivery->arrival = arrival_now();
    if (!check_identity(reader)) return false;
    reader->lease_end = MAX(reader->lease_end, since + IDENTITY_LEASE_NS);
    return reader->changes ? deliver_ticks(reader) : decode_and_deliver(reader);
}

static bool keep_time(KafkaReader *reader) {
    KafkaSource *source = reader->source;
    if (!has_watermark(source)) return true;
    /* What was held arrived long ago, and says nothing about the topic's identity now. */
    if (pacer_update(&reader->pacer, reader->client)) reader->drained_at = 0;
    if (tracker_would_rise(&source->position.tracker, &source->time) && !deliver(reader))
        return false;
    pacer_publish(&reader->pacer);
    return true;
}

/* Returns when the source stalls or stops. */
static void consume(KafkaReader *reader) {
    KafkaSource *source = reader->source;
    while (!is_stopping(reader)) {
        if (!reader->client || source->wants_check) {
            kafka_source_begin_check(source);
            if (!check_position(reader)) return;
            if (!reader->changes && !records_retry(source->decoder, &reader->stall.error)) return;
            if (!assign_new_partitions(reader)) return;
            kafka_source_running(source);
            continue;
        }
        if (!keep_time(reader)) return;
        int64_t since = reader->drained_at;
        bool ok = gather(reader);
        if (!deliver_news(reader, since)) return;
        if (ok) continue;
        /* The position's check can often say more than librdkafka did. */
        (void)check_position(reader);
        return;
    }
}

void *kafka_reader_run(void *arg) {
    KafkaSource *source = arg;
    while (source->stop.reason == CANCEL_NONE) {
        KafkaReader reader = {source, object_option(source->object, SOURCE_TOPIC)->value,
                              .pacer = {source}, .delivery = delivery_new()};
        if (!source->decoder)
            reader.changes =
                change_reader_open(source->object, &source->position, source->host.spill);
        consume(&reader);
        change_reader_close(reader.changes);
        pacer_release(&reader.pacer, reader.client);
        set_queue(source, NULL);
        kafka_close(reader.client);
        reader.delivery->release(reader.delivery);
        list_free(&reader.records);
        list_free(&reader.ends);
        kafka_source_stall(source, reader.stall);
    }
    return NULL;
}
