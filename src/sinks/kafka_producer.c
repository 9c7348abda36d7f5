#include "sinks/kafka_producer.h"

#include "sinks/kafka_options.h"

#define TIMESTAMP_HEADER "freshet-timestamp"

/* librdkafka's calls are given short time-outs and repeated, so that stopping is prompt. */
enum { ATTEMPT_MS = 100, ABORT_MS = 1000 };
enum { POLL_INTERVAL = 1024 };

/* With no answer for the first of these a wait is reported, and after the second it fails. */
#define QUIET_NS (5 * NS_PER_SECOND)
#define PATIENCE_NS (70 * NS_PER_SECOND)

/* A broker finishes a commit after it has answered. A transaction that begins before then is
 * refused, and librdkafka takes 20 ms to try again. */
#define BETWEEN_TRANSACTIONS_NS (2 * NS_PER_MS)

struct KafkaProducer {
    Arena arena;
    KafkaClient *client;
    rd_kafka_t *handle;
    const SinkHost *host;
    const char *purpose;
    rd_kafka_topic_t *topic; /* The last that was written to. */
    const char *topic_name;
    bool is_transactional, in_transaction;
    int64_t committed_ns;
    uint64_t sent;
    bool is_reported;
    int64_t heard_ns; /* When a wait began, or a broker last answered in it. */
    bool has_heard;
    bool has_failed; /* A message did, for this reason: */
    Error failure;
};

static bool message_error(const char *topic, size_t len, rd_kafka_resp_err_t code, Error *err) {
    if (code != RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE)
        return error_set(err, SQLSTATE_CONNECTION_EXCEPTION,
                         "could not write to Kafka topic \"%s\": %s", topic,
                         rd_kafka_err2str(code));
    error_fill(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
               "a message of %zu bytes is too large for Kafka topic \"%s\"", len, topic);
    error_hint(err, "The sink goes on when the topic's max.message.bytes is raised.");
    return false;
}

static void on_delivery(void *context, const rd_kafka_message_t *message) {
    KafkaProducer *producer = context;
    producer->has_heard = true;
    if (!message->err || producer->has_failed) return;
    producer->has_failed = true;
    message_error(rd_kafka_topic_name(message->rkt), message->key_len + message->len, message->err,
                  &producer->failure);
}

static bool check_deliveries(const KafkaProducer *producer, Error *err) {
    if (producer->has_failed) *err = producer->failure;
    return !producer->has_failed;
}

static void begin_wait(KafkaProducer *producer) { producer->heard_ns = clock_monotonic_ns(); }

static bool end_wait(KafkaProducer *producer, Error *err) {
    if (producer->is_reported) producer->host->report(producer->host->context, NULL);
    producer->is_reported = false;
    return check_deliveries(producer, err);
}

static bool keep_waiting(KafkaProducer *producer, Error *err) {
    if (!cancel_check(producer->host->stop, err) || !check_deliveries(producer, err)) return false;
    if (producer->has_heard) begin_wait(producer);
    producer->has_heard = false;
    int64_t quiet = clock_monotonic_ns() - producer->heard_ns;
    if (quiet < QUIET_NS) return true;
    kafka_error(producer->client, producer->purpose, RD_KAFKA_RESP_ERR__TIMED_OUT, err);
    if (!producer->is_reported) producer->host->report(producer->host->context, err);
    producer->is_reported = true;
    return quiet < PATIENCE_NS;
}

/* Takes `error`. */
static bool transaction_error(KafkaProducer *producer, rd_kafka_error_t *error, Error *err) {
    error_fill(err, SQLSTATE_CONNECTION_EXCEPTION, "could not %s: %s", producer->purpose,
               rd_kafka_error_string(error));
    rd_kafka_error_destroy(error);
    return false;
}

static bool transact(KafkaProducer *producer, rd_kafka_error_t *(*step)(rd_kafka_t *, int),
                     Error *err) {
    begin_wait(producer);
    for (rd_kafka_error_t *error; (error = step(producer->handle, ATTEMPT_MS));) {
        if (!rd_kafka_error_is_retriable(error)) return transaction_error(producer, error, err);
        rd_kafka_error_destroy(error);
        rd_kafka_poll(producer->handle, 1);
        if (!keep_waiting(producer, err)) return false;
    }
    return end_wait(producer, err);
}

static void use_topic(KafkaProducer *producer, const char *name) {
    if (name == producer->topic_name) return;
    if (producer->topic) rd_kafka_topic_destroy(producer->topic);
    producer->topic = rd_kafka_topic_new(producer->handle, name, NULL);
    producer->topic_name = name;
}

/* Left to itself, librdkafka finds its topics and its coordinator on timers of up to a second. */
static bool connect_now(KafkaProducer *producer, Error *err) {
    const Object *sink = producer->host->object;
    const ObjectOption *progress = object_option(sink, KAFKA_SINK_PROGRESS_TOPIC);
    if (progress) use_topic(producer, progress->value);
    use_topic(producer, object_option(sink, KAFKA_SINK_TOPIC)->value);
    return kafka_connect(producer->client, producer->purpose, NULL, err) &&
           (!producer->is_transactional || transact(producer, rd_kafka_init_transactions, err));
}

KafkaProducer *kafka_producer_open(const KafkaConfig *config, const SinkHost *host,
                                   const char *max_bytes, Error *err) {
    const Object *sink = host->object;
    KafkaProducer *producer = mem_zalloc(sizeof *producer);
    producer->host = host;
    producer->is_transactional = !object_option(sink, SINK_AT_LEAST_ONCE);
    producer->purpose = arena_printf(&producer->arena, "write to Kafka topic \"%s\"",
                                     object_option(sink, KAFKA_SINK_TOPIC)->value);
    const KafkaSetting settings[] = {
        {"enable.idempotence", "true"},
        {"partitioner", "murmur2_random"},
        {"compression.type", object_option_text(sink, KAFKA_SINK_COMPRESSION, "lz4")},
        {"message.max.bytes", max_bytes},
        {"message.timeout.ms", "60000"},
        {"linger.ms", "5"}, /* A flush does not wait for it. */
        {"retry.backoff.ms", "20"},
        {"queue.buffering.max.messages", "100000"},
        {"queue.buffering.max.kbytes", "131072"},
        {producer->is_transactional ? "transactional.id" : NULL,
         arena_printf(&producer->arena, "freshet-sink-%s", object_option(sink, SINK_UUID)->value)},
        {NULL, NULL}};
    producer->client =
        kafka_open_producer(config, settings, host->stop, on_delivery, producer, err);
    if (producer->client) {
        producer->handle = kafka_handle(producer->client);
        if (connect_now(producer, err)) return producer;
    }
    kafka_producer_close(producer);
    return NULL;
}

/* A transaction that is left open holds up the topic's readers until it times out. */
void kafka_producer_close(KafkaProducer *producer) {
    if (!producer) return;
    if (producer->client) {
        if (producer->in_transaction)
            rd_kafka_error_destroy(rd_kafka_abort_transaction(producer->handle, ABORT_MS));
        rd_kafka_purge(producer->handle, RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT |
                                             RD_KAFKA_PURGE_F_NON_BLOCKING);
        rd_kafka_poll(producer->handle, 0);
        if (producer->topic) rd_kafka_topic_destroy(producer->topic);
        kafka_close(producer->client);
    }
    arena_release(&producer->arena);
    free(producer);
}

static rd_kafka_resp_err_t try_send(KafkaProducer *producer, const KafkaMessage *message) {
    Bytes key = message->key, value = message->value, timestamp = message->timestamp;
    const rd_kafka_vu_t parts[] = {
        {RD_KAFKA_VTYPE_RKT, .u.rkt = producer->topic},
        {RD_KAFKA_VTYPE_PARTITION, .u.i32 = message->partition},
        {RD_KAFKA_VTYPE_MSGFLAGS, .u.i = RD_KAFKA_MSG_F_COPY},
        {RD_KAFKA_VTYPE_KEY, .u.mem = {(void *)key.ptr, key.len}},
        {RD_KAFKA_VTYPE_VALUE, .u.mem = {(void *)value.ptr, value.len}},
        {RD_KAFKA_VTYPE_HEADER,
         .u.header = {TIMESTAMP_HEADER, timestamp.ptr, (ssize_t)timestamp.len}}};
    rd_kafka_error_t *error =
        rd_kafka_produceva(producer->handle, parts, COUNT_OF(parts) - !timestamp.ptr);
    rd_kafka_resp_err_t code = rd_kafka_error_code(error);
    rd_kafka_error_destroy(error);
    return code;
}

/* librdkafka says only that its state is wrong. A message that failed, or the client, says why. */
static bool send_error(KafkaProducer *producer, const KafkaMessage *message,
                       rd_kafka_resp_err_t code, Error *err) {
    rd_kafka_poll(producer->handle, 0);
    if (!check_deliveries(producer, err)) return false;
    if (code == RD_KAFKA_RESP_ERR__STATE || code == RD_KAFKA_RESP_ERR__FATAL)
        return kafka_error(producer->client, producer->purpose, code, err);
    return message_error(message->topic, message->key.len + message->value.len, code, err);
}

static bool begin_transaction(KafkaProducer *producer, Error *err) {
    int64_t early_ns = producer->committed_ns + BETWEEN_TRANSACTIONS_NS - clock_monotonic_ns();
    if (early_ns > 0) rd_kafka_poll(producer->handle, (int)(early_ns / NS_PER_MS) + 1);
    rd_kafka_error_t *error = rd_kafka_begin_transaction(producer->handle);
    if (error) return transaction_error(producer, error, err);
    producer->in_transaction = true;
    return true;
}

bool kafka_producer_send(KafkaProducer *producer, const KafkaMessage *message, Error *err) {
    if (producer->is_transactional && !producer->in_transaction &&
        !begin_transaction(producer, err))
        return false;
    use_topic(producer, message->topic);
    rd_kafka_resp_err_t code = try_send(producer, message);
    /* Reports free their messages, and that is cheapest while those are in the cache. */
    if (++producer->sent % POLL_INTERVAL == 0) rd_kafka_poll(producer->handle, 0);
    if (!code) return check_deliveries(producer, err);
    for (begin_wait(producer); code == RD_KAFKA_RESP_ERR__QUEUE_FULL;
         code = try_send(producer, message)) {
        rd_kafka_poll(producer->handle, ATTEMPT_MS);
        if (!keep_waiting(producer, err)) return false;
    }
    return code ? send_error(producer, message, code, err) : end_wait(producer, err);
}

static bool flush(KafkaProducer *producer, Error *err) {
    begin_wait(producer);
    while (rd_kafka_flush(producer->handle, ATTEMPT_MS))
        if (!keep_waiting(producer, err)) return false;
    return end_wait(producer, err);
}

bool kafka_producer_commit(KafkaProducer *producer, Error *err) {
    if (!flush(producer, err) ||
        (producer->in_transaction && !transact(producer, rd_kafka_commit_transaction, err)))
        return false;
    if (producer->in_transaction) producer->committed_ns = clock_monotonic_ns();
    producer->in_transaction = false;
    return true;
}
