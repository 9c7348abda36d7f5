#include "cli/shop.h"

#include "base/clock.h"
#include "base/memory.h"

#include <inttypes.h>
#include <librdkafka/rdkafka.h>
#include <math.h>
#include <stdio.h>

/* It needs rdkafka.h first. */
#include <librdkafka/rdkafka_mock.h>

#define ORDERS_TOPIC "orders"
#define CUSTOMERS_TOPIC "customers"

enum { PARTITIONS = 2, CUSTOMERS = 200, QUANTITY_MAX = 3, ORDERS_PER_MOVE = 100, LOOKUP_MS = 5000 };
enum { ORDERS_PER_MISTAKE = 2000, FIRST_MISTAKE = 10, RUSH_MAX = 4, RUSH_SECONDS = 45 };

static const char *const regions[] = {"east", "north", "south", "west"};

static const struct {
    const char *name;
    int cents;
} products[] = {{"kettle", 3490}, {"teapot", 2450}, {"mug", 875},     {"grinder", 5900},
                {"filter", 320},  {"scale", 2199},  {"coffee", 1240}, {"tea", 685}};

struct Shop {
    rd_kafka_t *producer;
    rd_kafka_topic_t *orders_topic, *customers_topic;
    int64_t orders;
    unsigned seed;
};

static int pick(Shop *shop, size_t count) { return rand_r(&shop->seed) % (int)count; }

/* A full queue drops the message, which costs a made-up shop nothing. */
static void publish(Shop *shop, rd_kafka_topic_t *topic, int64_t id, char *value) {
    char key[24];
    snprintf(key, sizeof key, "%" PRId64, id);
    rd_kafka_producev(shop->producer, RD_KAFKA_V_RKT(topic), RD_KAFKA_V_KEY(key, strlen(key)),
                      RD_KAFKA_V_VALUE(value, strlen(value)),
                      RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY), RD_KAFKA_V_END);
}

static void settle_customer(Shop *shop, int id) {
    char value[64];
    snprintf(value, sizeof value, "{\"region\":\"%s\"}", regions[pick(shop, COUNT_OF(regions))]);
    publish(shop, shop->customers_topic, id, value);
}

/* These become dead letters. */
static void make_mistake(Shop *shop) {
    static const char *const mistakes[] = {
        "{\"customer_id\":17,\"product\":\"mug\",\"quantity\":\"two\",\"amount\":17.50}",
        "{\"customer_id\":42,\"product\":\"kettle\",\"quan",
        "{\"customer_id\":8,\"product\":\"tea\",\"quantity\":1,\"placed_at\":\"31/02/2024\"}"};
    size_t turn = (size_t)(shop->orders / ORDERS_PER_MISTAKE) % COUNT_OF(mistakes);
    char value[256];
    snprintf(value, sizeof value, "%s", mistakes[turn]);
    publish(shop, shop->orders_topic, shop->orders, value);
}

static void place_order(Shop *shop) {
    int customer = 1 + pick(shop, CUSTOMERS);
    int product = pick(shop, 1 + (size_t)pick(shop, COUNT_OF(products))); /* The first sell best. */
    int quantity = 1 + pick(shop, QUANTITY_MAX), cents = quantity * products[product].cents;
    char value[256];
    snprintf(value, sizeof value,
             "{\"id\":%" PRId64 ",\"customer_id\":%d,\"product\":\"%s\",\"quantity\":%d,"
             "\"amount\":%d.%02d,\"placed_at\":%" PRId64 "}",
             ++shop->orders, customer, products[product].name, quantity, cents / 100, cents % 100,
             clock_wall_us() / 1000);
    publish(shop, shop->orders_topic, shop->orders, value);
    if (shop->orders % ORDERS_PER_MOVE == 0) settle_customer(shop, 1 + pick(shop, CUSTOMERS));
    if (shop->orders % ORDERS_PER_MISTAKE == FIRST_MISTAKE) make_mistake(shop);
}

void shop_trade(Shop *shop) {
    for (int id = 1; !shop->orders && id <= CUSTOMERS; id++) settle_customer(shop, id);
    double seconds = (double)clock_monotonic_ns() / NS_PER_SECOND;
    double rush = (1 + sin(2 * M_PI * seconds / RUSH_SECONDS)) / 2;
    place_order(shop);
    for (int i = 1; i < RUSH_MAX; i++)
        if (pick(shop, 100) < 100 * rush) place_order(shop);
    rd_kafka_poll(shop->producer, 0);
}

/* Looks it up now, or else its first records would wait a second for that. */
static rd_kafka_topic_t *open_topic(rd_kafka_t *producer, const char *name) {
    rd_kafka_mock_topic_create(rd_kafka_handle_mock_cluster(producer), name, PARTITIONS, 1);
    rd_kafka_topic_t *topic = rd_kafka_topic_new(producer, name, NULL);
    const struct rd_kafka_metadata *metadata;
    if (!rd_kafka_metadata(producer, false, topic, &metadata, LOOKUP_MS))
        rd_kafka_metadata_destroy(metadata);
    return topic;
}

Shop *shop_open(Error *err) {
    char reason[256];
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set(conf, "test.mock.num.brokers", "1", NULL, 0);
    rd_kafka_conf_set(conf, "linger.ms", "0", NULL, 0);
    rd_kafka_conf_set(conf, "socket.nagle.disable", "true", NULL, 0);
    rd_kafka_conf_set(conf, "log_level", "3", NULL, 0); /* It would announce the mock. */
    rd_kafka_t *producer = rd_kafka_new(RD_KAFKA_PRODUCER, conf, reason, sizeof reason);
    if (!producer) {
        rd_kafka_conf_destroy(conf);
        error_fill(err, SQLSTATE_SYSTEM_ERROR, "could not start the demo's broker: %s", reason);
        return NULL;
    }
    Shop *shop = mem_alloc(sizeof *shop);
    *shop = (Shop){producer, .seed = (unsigned)clock_wall_us()};
    shop->orders_topic = open_topic(producer, ORDERS_TOPIC);
    shop->customers_topic = open_topic(producer, CUSTOMERS_TOPIC);
    return shop;
}

const char *shop_broker(const Shop *shop) {
    return rd_kafka_mock_cluster_bootstraps(rd_kafka_handle_mock_cluster(shop->producer));
}

void shop_close(Shop *shop) {
    rd_kafka_topic_destroy(shop->orders_topic);
    rd_kafka_topic_destroy(shop->customers_topic);
    rd_kafka_destroy(shop->producer);
    free(shop);
}
