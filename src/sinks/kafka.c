/* sinks/kafka.c: the Kafka connector. For exactly once, each commit is a Kafka transaction that
 * also holds the sink's progress. */
#include "connections/kafka_topic.h"
#include "sinks/kafka_envelope.h"
#include "sinks/kafka_ledger.h"
#include "sinks/kafka_options.h"

#include <inttypes.h>

/* A larger tick takes several transactions, so that none comes near its time-out of a minute. */
#define TRANSACTION_BYTES ((int64_t)(32 * MB))

/* librdkafka's least limit on a message, and the most that a broker takes in one request. */
enum { LEAST_MESSAGE_LIMIT = 1000, GREATEST_MESSAGE_LIMIT = 100000000 };

typedef struct KafkaSink {
    Sink base;
    Arena arena;
    SinkHost host;
    KafkaConfig config;
    KafkaEnvelope *envelope;
    KafkaProducer *producer;
    bool is_exactly_once;
    KafkaLedger ledger;
    KafkaTally tally;    /* Its bytes are those since the last commit, */
    int64_t ended_bytes; /* of which these are of ticks that have ended. */
} KafkaSink;

static KafkaTopicSpec topic_spec(const Object *sink) {
    static const KafkaSetting compacted[] = {{"cleanup.policy", "compact"}, {NULL, NULL}};
    static const KafkaSetting kept[] = {{"cleanup.policy", "delete"},
                                        {"retention.ms", "-1"},
                                        {"retention.bytes", "-1"},
                                        {NULL, NULL}};
    int replicas = (int)object_option_int(sink, KAFKA_SINK_REPLICAS, -1);
    if (object_option(sink, KAFKA_SINK_CHANGES)) return (KafkaTopicSpec){1, replicas, kept};
    return (KafkaTopicSpec){(int)object_option_int(sink, KAFKA_SINK_PARTITIONS, -1), replicas,
                            object_option(sink, KAFKA_SINK_UPSERT) ? compacted : NULL};
}

/* A topic that goes missing later is not made again, since it would lack what was written. */
static bool prepare_topic(KafkaSink *sink, bool is_new, const char **max_bytes, Error *err) {
    const Object *object = sink->host.object;
    KafkaTopicSpec spec = topic_spec(object);
    KafkaTopic *topic = kafka_topic_open(
        &sink->config, object_option(object, KAFKA_SINK_TOPIC)->value, sink->host.stop, err);
    bool ok = topic && kafka_topic_require(topic, is_new ? &spec : NULL, err);
    const char *text = ok ? kafka_topic_setting(topic, "max.message.bytes", &sink->arena) : NULL;
    kafka_topic_close(topic);
    int64_t limit = text ? strtoll(text, NULL, 10) : GREATEST_MESSAGE_LIMIT;
    limit = MIN(limit, (int64_t)GREATEST_MESSAGE_LIMIT);
    *max_bytes = arena_printf(&sink->arena, "%" PRId64, MAX(limit, (int64_t)LEAST_MESSAGE_LIMIT));
    return ok;
}

static bool take_over(KafkaSink *sink, const char *max_bytes, SinkProgress *progress, Error *err) {
    static const KafkaSetting settings[] = {{"fetch.wait.max.ms", "20"}, {NULL, NULL}};
    const SinkHost *host = &sink->host;
    KafkaTopic *topic = kafka_topic_open_with(
        &sink->config, settings, object_option(host->object, KAFKA_SINK_PROGRESS_TOPIC)->value,
        host->stop, err);
    bool ok = topic && kafka_ledger_check(topic, host, *progress, err) &&
              (sink->producer = kafka_producer_open(&sink->config, host, max_bytes, err)) &&
              kafka_ledger_claim(topic, &sink->config, host, *progress, sink->producer,
                                 &sink->ledger, err);
    kafka_topic_close(topic);
    if (ok) *progress = sink->ledger.progress;
    sink->tally.messages = sink->ledger.messages;
    return ok;
}

static bool connect_sink(KafkaSink *sink, SinkProgress *progress, Error *err) {
    const char *max_bytes;
    if (!sink->is_exactly_once && !sink_require_own(&sink->host, err)) return false;
    if (!prepare_topic(sink, !progress->timestamp, &max_bytes, err) ||
        !(sink->envelope = kafka_envelope_open(&sink->host, &sink->arena, err)))
        return false;
    if (sink->is_exactly_once) return take_over(sink, max_bytes, progress, err);
    sink->producer = kafka_producer_open(&sink->config, &sink->host, max_bytes, err);
    return sink->producer;
}

static void close_sink(Sink *base) {
    KafkaSink *sink = (KafkaSink *)base;
    kafka_producer_close(sink->producer);
    arena_release(&sink->arena);
    free(sink);
}

static Sink *open_sink(SinkHost host, SinkProgress *progress, Error *err) {
    KafkaSink *sink = mem_zalloc(sizeof *sink);
    const Object *connection =
        catalog_get(host.catalog, object_option(host.object, SINK_CONNECTION)->object);
    sink->host = host;
    sink->config = kafka_config(host.catalog, connection, &sink->arena);
    sink->is_exactly_once = !object_option(host.object, SINK_AT_LEAST_ONCE);
    if (connect_sink(sink, progress, err)) return &sink->base;
    close_sink(&sink->base);
    return NULL;
}

static bool write_batch(Sink *base, const SinkBatch *batch, Error *err) {
    KafkaSink *sink = (KafkaSink *)base;
    KafkaTally *tally = &sink->tally;
    int64_t before = tally->messages;
    if (!kafka_envelope_write(sink->envelope, batch, sink->producer, tally, err)) return false;
    base->messages += tally->messages - before;
    if (tally->bytes - (batch->ends_tick ? 0 : sink->ended_bytes) >= TRANSACTION_BYTES)
        base->commit_rows = 1;
    if (batch->ends_tick) sink->ended_bytes = tally->bytes;
    return true;
}

static bool commit(Sink *base, SinkProgress progress, Error *err) {
    KafkaSink *sink = (KafkaSink *)base;
    base->commit_rows = 0;
    sink->tally.bytes = sink->ended_bytes = 0;
    if (!sink->is_exactly_once) return kafka_producer_commit(sink->producer, err);
    sink->ledger.progress = progress;
    sink->ledger.messages = sink->tally.messages;
    return kafka_ledger_commit(&sink->ledger, sink->host.object, sink->producer, err);
}

const SinkConnector kafka_sink_connector = {"kafka", open_sink, write_batch, commit, close_sink};
