/* bench/ingest/shop.h: the benchmark's messages, and the plain Kafka clients that carry them. */
#pragma once

#include <librdkafka/rdkafka.h>
#include <stdint.h>

enum { CUSTOMERS = 100000, REGIONS = 20, PARTITIONS = 4 };

typedef struct Order {
    int64_t id;
    int customer; /* Lives in region `customer % REGIONS`. */
    int cents;
} Order;

Order order_at(int64_t id); /* The same every time. */

/* `settings` are names and values in turn, and then NULL. */
rd_kafka_t *client_open(rd_kafka_type_t type, const char *const *settings);
/* Left to itself, librdkafka takes up to a second over this. The caller owns the handle. */
rd_kafka_topic_t *client_find_topic(rd_kafka_t *client, const char *topic);

rd_kafka_t *producer_open(const char *broker, const char *linger_ms);
void producer_send(rd_kafka_t *producer, const char *topic, int partition, const char *key,
                   int key_len, char *value, int len);
void producer_send_customer(rd_kafka_t *producer, const char *topic, int id);
void producer_send_order(rd_kafka_t *producer, const char *topic, Order order, int partition);
void producer_flush(rd_kafka_t *producer);
void producer_close(rd_kafka_t *producer); /* Stops the program if a message was not delivered. */

/* From the beginning. As is librdkafka's default, it sees only what has been committed. */
rd_kafka_t *consumer_open(const char *broker, const char *topic, int partitions);
void consumer_close(rd_kafka_t *consumer);

/* Sends `count` messages like a sink's, with its settings but no transactions. Returns the seconds.
 */
double measure_upserts(const char *broker, const char *topic, int count);

/* Prints the percentiles of `count` orders, sent at `rate` a second, as JSON. */
void measure_latency(const char *broker, const char *topic, const char *url, int rate, int count);

#define NS_PER_SECOND INT64_C(1000000000)

int64_t now_ns(void);
void sleep_until(int64_t ns);
void print_percentiles(int64_t *delays, size_t count); /* Sorts them. In milliseconds, as JSON. */
_Noreturn void fail(const char *what, const char *reason);
