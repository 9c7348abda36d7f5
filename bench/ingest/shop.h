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

rd_kafka_t *producer_open(const char *broker, const char *linger_ms);
void producer_send_customer(rd_kafka_t *producer, const char *topic, int id);
void producer_send_order(rd_kafka_t *producer, const char *topic, Order order, int partition);
void producer_close(rd_kafka_t *producer); /* Stops the program if a message was not delivered. */

rd_kafka_t *consumer_open(const char *broker, const char *topic); /* From the beginning. */
void consumer_close(rd_kafka_t *consumer);

/* Sends `count` messages like a sink's, with its settings but no transactions. Returns the seconds.
 */
double measure_upserts(const char *broker, const char *topic, int count);

/* Prints the percentiles of `count` orders, sent at `rate` a second, as JSON. */
void measure_latency(const char *broker, const char *topic, const char *url, int rate, int count);

int64_t now_ns(void);
_Noreturn void fail(const char *what, const char *reason);
