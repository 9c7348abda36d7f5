#include "connections/kafka.h"

#include "base/log.h"

#include <stdio.h>
#include <syslog.h>

enum {
    REQUEST_TIMEOUT_MS = 5000,
    FIRST_ATTEMPT_MS = 200,
    LONGEST_ATTEMPT_MS = 1600,
    RETRY_MS = 50
};
enum { VERSION_WITH_QUEUE_BACKOFF = 0x02020000, VERSION_WITH_KAFKA_4_SCRAM = 0x02060100 };

static const struct {
    const char *name, *property;
} kafka_options[] = {
    {KAFKA_OPTION_PROTOCOL, "security.protocol"},
    {KAFKA_OPTION_MECHANISM, "sasl.mechanisms"},
    {KAFKA_OPTION_USERNAME, "sasl.username"},
    {KAFKA_OPTION_PASSWORD, "sasl.password"},
    {CONNECTION_OPTION_AUTHORITY, "ssl.ca.pem"},
    {CONNECTION_OPTION_CERTIFICATE, "ssl.certificate.pem"},
    {CONNECTION_OPTION_KEY, "ssl.key.pem"},
};

static const KafkaSetting consumer_settings[] = {
    {"isolation.level", "read_committed"},
    {"check.crcs", "true"},
    {"enable.partition.eof", "true"},
    {"enable.auto.commit", "false"},
    {"enable.auto.offset.store", "false"},
    {"auto.offset.reset", "error"},
    {NULL, NULL},
};

static const KafkaSetting common_settings[] = {
    {"client.id", "freshet"},
    {"allow.auto.create.topics", "false"},
    {"socket.nagle.disable", "true"},
    {"socket.keepalive.enable", "true"},
    {"reconnect.backoff.max.ms", "1000"},
    {"log.connection.close", "false"},
    {"log.thread.name", "false"},
    {NULL, NULL},
};

struct KafkaClient {
    rd_kafka_t *handle;
    const KafkaConfig *config;
    const Cancel *stop;
    KafkaDelivered *delivered; /* NULL for a consumer. */
    void *context;
    bool fail_fast, uses_bin;
    _Atomic bool all_down;
    KafkaBin bin;
    Mutex mutex;
    char failure[384]; /* Why a connection last failed. */
};

const char *kafka_brokers(const Object *connection, Arena *arena) {
    Buf brokers = {.arena = arena};
    for (size_t i = 0; i < connection->options.len; i++) {
        const ObjectOption *option = &connection->options.items[i];
        if (!strcmp(option->name, KAFKA_OPTION_BROKER))
            buf_printf(&brokers, "%s%s", brokers.len ? "," : "", option->value);
    }
    return buf_cstr(&brokers);
}

KafkaConfig kafka_config(const Catalog *catalog, const Object *connection, Arena *arena) {
    KafkaConfig config = {0};
    list_push(arena, &config,
              (KafkaSetting){"bootstrap.servers", kafka_brokers(connection, arena)});
    for (size_t i = 0; i < COUNT_OF(kafka_options); i++) {
        const char *text = connection_text(catalog, connection, kafka_options[i].name, arena);
        if (text) list_push(arena, &config, (KafkaSetting){kafka_options[i].property, text});
    }
    return config;
}

static const char *config_value(const KafkaConfig *config, const char *property) {
    for (size_t i = 0; i < config->len; i++)
        if (!strcmp(config->items[i].property, property)) return config->items[i].value;
    return "";
}

/* A failed connection is reported once, by the request that it fails, and a producer's id often
 * takes a second try. The mock broker makes every request warn that it may create topics, which no
 * broker that we can read from does. */
static void on_log(const rd_kafka_t *handle, int level, const char *facility, const char *text) {
    if (level <= LOG_WARNING && strcmp(facility, "FAIL") != 0 && strcmp(facility, "GETPID") != 0 &&
        strcmp(facility, "AUTOCREATE") != 0)
        log_event(LOG_LEVEL_WARNING, LOG_FIELDS("kafka_client"), "kafka: %s", text);
}

static void on_error(rd_kafka_t *handle, int code, const char *reason, void *opaque) {
    KafkaClient *client = opaque;
    if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) {
        client->all_down = true;
        return;
    }
    mutex_lock(&client->mutex);
    size_t len = 0;
    /* Part of it may come from the peer, and our messages must be valid UTF-8. */
    for (; reason[len] && len < sizeof client->failure - 1; len++)
        client->failure[len] = reason[len] & 0x80 ? '?' : reason[len];
    client->failure[len] = '\0';
    mutex_unlock(&client->mutex);
}

/* librdkafka's own message may quote the value, which may be secret. */
static bool apply(rd_kafka_conf_t *conf, KafkaSetting setting, Error *err) {
    return rd_kafka_conf_set(conf, setting.property, setting.value, NULL, 0) == RD_KAFKA_CONF_OK ||
           error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                     "librdkafka %s does not accept this value of %s", rd_kafka_version_str(),
                     setting.property);
}

static bool apply_all(rd_kafka_conf_t *conf, const KafkaSetting *settings, Error *err) {
    for (; settings && settings->property; settings++)
        if (!apply(conf, *settings, err)) return false;
    return true;
}

static bool configure(rd_kafka_conf_t *conf, const KafkaClient *client, const KafkaSetting *extra,
                      Error *err) {
    const KafkaConfig *config = client->config;
    if (!apply_all(conf, common_settings, err) ||
        (!client->delivered && !apply_all(conf, consumer_settings, err)))
        return false;
    for (size_t i = 0; i < config->len; i++)
        if (!apply(conf, config->items[i], err)) return false;
    if (!apply_all(conf, extra, err)) return false;
    return client->delivered || rd_kafka_version() < VERSION_WITH_QUEUE_BACKOFF ||
           apply(conf, (KafkaSetting){"fetch.queue.backoff.ms", "10"}, err);
}

static void on_delivery(rd_kafka_t *handle, const rd_kafka_message_t *message, void *opaque) {
    const KafkaClient *client = opaque;
    client->delivered(client->context, message);
}

static KafkaClient *open_client(const KafkaClient *model, const KafkaSetting *extra, Error *err) {
    KafkaClient *client = mem_alloc(sizeof *client);
    *client = *model;
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set_opaque(conf, client);
    rd_kafka_conf_set_log_cb(conf, on_log);
    rd_kafka_conf_set_error_cb(conf, on_error);
    if (client->delivered) rd_kafka_conf_set_dr_msg_cb(conf, on_delivery);
    if (configure(conf, client, extra, err)) {
        char reason[400];
        if (client->uses_bin) kafka_bin_attach(&client->bin, conf);
        client->handle = rd_kafka_new(client->delivered ? RD_KAFKA_PRODUCER : RD_KAFKA_CONSUMER,
                                      conf, reason, sizeof reason);
        if (client->handle) return client;
        error_fill(err, SQLSTATE_INVALID_PARAMETER_VALUE, "invalid Kafka connection: %s", reason);
        /* A failing rd_kafka_new frees the interceptors that `conf` still points to. */
        if (client->uses_bin) conf = NULL;
    }
    if (conf) rd_kafka_conf_destroy(conf);
    free(client);
    return NULL;
}

KafkaClient *kafka_open(const KafkaConfig *config, const KafkaSetting *extra, const Cancel *stop,
                        Error *err) {
    return open_client(&(KafkaClient){.config = config, .stop = stop}, extra, err);
}

KafkaClient *kafka_open_reader(const KafkaConfig *config, const KafkaSetting *extra,
                               const Cancel *stop, Error *err) {
    return open_client(&(KafkaClient){.config = config, .stop = stop, .uses_bin = true}, extra,
                       err);
}

KafkaClient *kafka_open_producer(const KafkaConfig *config, const KafkaSetting *extra,
                                 const Cancel *stop, KafkaDelivered *delivered, void *context,
                                 Error *err) {
    return open_client(&(KafkaClient){NULL, config, stop, delivered, context}, extra, err);
}

KafkaBin *kafka_bin(KafkaClient *client) { return &client->bin; }

void kafka_discard_partition_queue(KafkaClient *client, rd_kafka_queue_t *queue) {
    if (!queue) return;
    rd_kafka_queue_t *bin = rd_kafka_queue_new(client->handle);
    rd_kafka_queue_forward(queue, bin);
    rd_kafka_queue_destroy(bin);
    rd_kafka_queue_destroy(queue);
}

static void unassign(KafkaClient *client) {
    rd_kafka_t *handle = client->handle;
    rd_kafka_topic_partition_list_t *assigned, *none;
    if (rd_kafka_assignment(handle, &assigned)) return; /* It has no group. */
    LIST(rd_kafka_queue_t *) queues = {0};
    for (int i = 0; i < assigned->cnt; i++) {
        const rd_kafka_topic_partition_t *one = &assigned->elems[i];
        list_push(NULL, &queues, rd_kafka_queue_get_partition(handle, one->topic, one->partition));
    }
    rd_kafka_topic_partition_list_destroy(assigned);
    rd_kafka_assign(handle, NULL);
    /* Stopping a partition undoes its queue's forwarding, and this is answered after that. */
    if (!rd_kafka_assignment(handle, &none)) rd_kafka_topic_partition_list_destroy(none);
    for (size_t i = 0; i < queues.len; i++) kafka_discard_partition_queue(client, queues.items[i]);
    list_free(&queues);
}

void kafka_close(KafkaClient *client) {
    if (!client) return;
    kafka_bin_empty(&client->bin);
    unassign(client);
    rd_kafka_destroy_flags(client->handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
    free(client);
}

rd_kafka_t *kafka_handle(const KafkaClient *client) { return client->handle; }

void kafka_fail_fast(KafkaClient *client) { client->fail_fast = true; }

/* Before 2.2 such a fetcher sleeps for a second. Setting the credentials to what they are is the
 * one call that wakes it without sending or changing anything. */
void kafka_wake_fetchers(KafkaClient *client) {
    if (rd_kafka_version() >= VERSION_WITH_QUEUE_BACKOFF) return;
    rd_kafka_error_destroy(
        rd_kafka_sasl_set_credentials(client->handle, config_value(client->config, "sasl.username"),
                                      config_value(client->config, "sasl.password")));
}

bool kafka_error(KafkaClient *client, const char *purpose, rd_kafka_resp_err_t code, Error *err) {
    mutex_lock(&client->mutex);
    error_fill(err, SQLSTATE_CONNECTION_FAILURE, "could not %s at %s: %s", purpose,
               config_value(client->config, "bootstrap.servers"),
               client->failure[0] ? client->failure : rd_kafka_err2str(code));
    bool is_refusal = strstr(client->failure, "SASL authentication");
    mutex_unlock(&client->mutex);
    if (is_refusal && rd_kafka_version() < VERSION_WITH_KAFKA_4_SCRAM &&
        strstr(config_value(client->config, "sasl.mechanisms"), "SCRAM"))
        error_hint(err, "SCRAM with Kafka 4 needs librdkafka 2.6.1 or later, and this is %s.",
                   rd_kafka_version_str());
    return false;
}

/* Attempts are short so that cancelling is prompt. Connecting carries on between them. */
bool kafka_request(KafkaClient *client, const char *purpose, KafkaAttempt *attempt, void *arg,
                   const Cancel *cancel, Error *err) {
    int64_t deadline = clock_monotonic_ns() + REQUEST_TIMEOUT_MS * NS_PER_MS;
    for (int timeout = FIRST_ATTEMPT_MS;; timeout = MIN(timeout * 2, LONGEST_ATTEMPT_MS)) {
        if (!cancel_check(client->stop, err) || !cancel_check(cancel, err)) return false;
        rd_kafka_resp_err_t code = attempt(client->handle, arg, timeout);
        rd_kafka_poll(client->handle, code ? RETRY_MS : 0);
        if (!code) break;
        if ((client->fail_fast && client->all_down) || clock_monotonic_ns() >= deadline)
            return kafka_error(client, purpose, code, err);
    }
    mutex_lock(&client->mutex);
    client->failure[0] = '\0';
    mutex_unlock(&client->mutex);
    return true;
}

static rd_kafka_resp_err_t list_brokers(rd_kafka_t *handle, void *arg, int timeout_ms) {
    const rd_kafka_metadata_t *metadata;
    rd_kafka_resp_err_t code = rd_kafka_metadata(handle, false, NULL, &metadata, timeout_ms);
    if (!code) rd_kafka_metadata_destroy(metadata);
    return code;
}

bool kafka_connect(KafkaClient *client, const char *purpose, const Cancel *cancel, Error *err) {
    return kafka_request(client, purpose, list_brokers, NULL, cancel, err);
}

bool kafka_validate(const KafkaConfig *config, bool connect, const Cancel *cancel, Error *err) {
    /* A client with no address checks the rest, and connects to nothing. */
    static const KafkaSetting offline[] = {{"bootstrap.servers", ""}, {NULL, NULL}};
    KafkaClient *client = kafka_open(config, connect ? NULL : offline, NULL, err);
    if (!client) return false;
    kafka_fail_fast(client);
    bool ok = !connect || kafka_connect(client, "reach Kafka", cancel, err);
    kafka_close(client);
    return ok;
}
