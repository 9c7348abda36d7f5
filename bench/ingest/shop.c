#include "shop.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { FIRST_ORDER_AT = 1700000000, FLUSH_MS = 120000 };

int64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

void sleep_until(int64_t ns) {
    struct timespec until = {ns / NS_PER_SECOND, ns % NS_PER_SECOND};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

static int compare_delays(const void *a, const void *b) {
    int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
    return (x > y) - (x < y);
}

void print_percentiles(int64_t *delays, size_t count) {
    size_t p50 = count / 2, p95 = count * 95 / 100, p99 = count * 99 / 100;
    qsort(delays, count, sizeof *delays, compare_delays);
    printf("{\"p50\": %f, \"p95\": %f, \"p99\": %f, \"max\": %f}", (double)delays[p50] / 1e6,
           (double)delays[p95] / 1e6, (double)delays[p99] / 1e6, (double)delays[count - 1] / 1e6);
}

_Noreturn void fail(const char *what, const char *reason) {
    fprintf(stderr, "%s: %s\n", what, reason);
    exit(1);
}

Order order_at(int64_t id) {
    uint64_t hash = (uint64_t)(id + 1) * UINT64_C(0x9e3779b97f4a7c15);
    hash = (hash ^ hash >> 31) * UINT64_C(0xbf58476d1ce4e5b9);
    return (Order){id, (int)((hash >> 32) % CUSTOMERS), (int)((hash >> 8 & 0xffffff) % 50000) + 1};
}

static void on_delivery(rd_kafka_t *producer, const rd_kafka_message_t *message, void *context) {
    if (message->err) fail("produce", rd_kafka_err2str(message->err));
}

rd_kafka_t *client_open(rd_kafka_type_t type, const char *const *settings) {
    char reason[256];
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    for (; *settings; settings += 2)
        if (rd_kafka_conf_set(conf, settings[0], settings[1], reason, sizeof reason))
            fail(settings[0], reason);
    if (type == RD_KAFKA_PRODUCER) rd_kafka_conf_set_dr_msg_cb(conf, on_delivery);
    rd_kafka_t *client = rd_kafka_new(type, conf, reason, sizeof reason);
    if (!client) fail("connect", reason);
    return client;
}

rd_kafka_topic_t *client_find_topic(rd_kafka_t *client, const char *topic) {
    rd_kafka_topic_t *handle = rd_kafka_topic_new(client, topic, NULL);
    const rd_kafka_metadata_t *metadata;
    if (rd_kafka_metadata(client, 0, handle, &metadata, FLUSH_MS)) fail("connect", "no metadata");
    rd_kafka_metadata_destroy(metadata);
    return handle;
}

rd_kafka_t *producer_open(const char *broker, const char *linger_ms) {
    const char *const settings[] = {
        "bootstrap.servers",  broker, "linger.ms", linger_ms, "socket.nagle.disable", "true",
        "enable.idempotence", "true", NULL};
    return client_open(RD_KAFKA_PRODUCER, settings);
}

void producer_send(rd_kafka_t *producer, const char *topic, int partition, const char *key,
                   int key_len, char *value, int len) {
    rd_kafka_resp_err_t code;
    while ((code = rd_kafka_producev(producer, RD_KAFKA_V_TOPIC(topic),
                                     RD_KAFKA_V_PARTITION(partition), RD_KAFKA_V_KEY(key, key_len),
                                     RD_KAFKA_V_VALUE(value, len),
                                     RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY), RD_KAFKA_V_END))) {
        if (code != RD_KAFKA_RESP_ERR__QUEUE_FULL) fail("produce", rd_kafka_err2str(code));
        rd_kafka_poll(producer, 10);
    }
}

void producer_send_customer(rd_kafka_t *producer, const char *topic, int id) {
    char key[16], value[64];
    int key_len = snprintf(key, sizeof key, "%d", id);
    int len =
        snprintf(value, sizeof value, "{\"id\":%d,\"region\":\"region-%d\"}", id, id % REGIONS);
    producer_send(producer, topic, id % PARTITIONS, key, key_len, value, len);
}

void producer_send_order(rd_kafka_t *producer, const char *topic, Order order, int partition) {
    char value[160], second[24];
    struct tm parts;
    time_t placed_at = FIRST_ORDER_AT + order.id / 1000;
    strftime(second, sizeof second, "%FT%T", gmtime_r(&placed_at, &parts));
    int len = snprintf(value, sizeof value,
                       "{\"id\":%" PRId64 ",\"customer_id\":%d,\"amount\":%d.%02d,"
                       "\"placed_at\":\"%s.%03dZ\"}",
                       order.id, order.customer, order.cents / 100, order.cents % 100, second,
                       (int)(order.id % 1000));
    producer_send(producer, topic, partition, NULL, 0, value, len);
    if (order.id % 1024 == 0) rd_kafka_poll(producer, 0);
}

void producer_flush(rd_kafka_t *producer) {
    if (rd_kafka_flush(producer, FLUSH_MS)) fail("produce", "the broker is taking too long");
}

void producer_close(rd_kafka_t *producer) {
    producer_flush(producer);
    rd_kafka_destroy(producer);
}

/* The texts are made before the clock starts, and then used in turn. */
double measure_upserts(const char *broker, const char *topic, int count) {
    enum { TEXTS = 65536 };
    static struct {
        char key[24], value[128];
        size_t key_len, len;
    } texts[TEXTS];
    for (int i = 0; i < TEXTS; i++) {
        Order order = order_at(count - i);
        texts[i].key_len =
            (size_t)snprintf(texts[i].key, sizeof texts[i].key, "{\"id\": %" PRId64 "}", order.id);
        texts[i].len =
            (size_t)snprintf(texts[i].value, sizeof texts[i].value,
                             "{\"id\": %" PRId64 ", \"amount\": %d.%02d, \"placed_at\": "
                             "\"2023-11-14T22:13:%02d.%03d+00:00\", \"customer_id\": %d}",
                             order.id, order.cents / 100, order.cents % 100, i / 1000 % 60,
                             i % 1000, order.customer);
    }
    const char *const settings[] = {"bootstrap.servers",
                                    broker,
                                    "socket.nagle.disable",
                                    "true",
                                    "enable.idempotence",
                                    "true",
                                    "compression.type",
                                    "lz4",
                                    "partitioner",
                                    "murmur2_random",
                                    NULL};
    rd_kafka_t *producer = client_open(RD_KAFKA_PRODUCER, settings);
    rd_kafka_topic_t *handle = client_find_topic(producer, topic);
    int64_t start = now_ns();
    for (int sent = 0; sent < count;) {
        int i = sent % TEXTS;
        if (!rd_kafka_producev(
                producer, RD_KAFKA_V_RKT(handle), RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
                RD_KAFKA_V_KEY(texts[i].key, texts[i].key_len),
                RD_KAFKA_V_VALUE(texts[i].value, texts[i].len),
                RD_KAFKA_V_HEADER("freshet-timestamp", "1700000000000", -1), RD_KAFKA_V_END)) {
            if (++sent % 1024 == 0) rd_kafka_poll(producer, 0);
        } else if (!rd_kafka_poll(producer, FLUSH_MS)) {
            fail("produce", "the broker is taking too long");
        }
    }
    producer_flush(producer);
    double seconds = (double)(now_ns() - start) / 1e9;
    rd_kafka_topic_destroy(handle);
    producer_close(producer);
    return seconds;
}

rd_kafka_t *consumer_open(const char *broker, const char *topic, int partitions) {
    const char *const settings[] = {
        "bootstrap.servers",    broker, "group.id", "bare", "enable.auto.commit", "false",
        "socket.nagle.disable", "true", NULL};
    rd_kafka_t *consumer = client_open(RD_KAFKA_CONSUMER, settings);
    rd_kafka_topic_t *handle = client_find_topic(consumer, topic);
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(partitions);
    for (int p = 0; p < partitions; p++)
        rd_kafka_topic_partition_list_add(list, topic, p)->offset = RD_KAFKA_OFFSET_BEGINNING;
    rd_kafka_poll_set_consumer(consumer);
    if (rd_kafka_assign(consumer, list)) fail("consume", "could not assign the partitions");
    rd_kafka_topic_partition_list_destroy(list);
    rd_kafka_topic_destroy(handle);
    return consumer;
}

void consumer_close(rd_kafka_t *consumer) {
    rd_kafka_consumer_close(consumer);
    rd_kafka_destroy(consumer);
}
