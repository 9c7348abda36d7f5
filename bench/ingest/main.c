/* bench/ingest/main.c: the load and the peers for bench/ingest.py and bench/sink.py. */
#include "shop.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TIMEOUT_MS = 60000 };

static void send_customers(const char *broker, const char *topic) {
    rd_kafka_t *producer = producer_open(broker, "20");
    for (int id = 0; id < CUSTOMERS; id++) producer_send_customer(producer, topic, id);
    producer_close(producer);
}

/* Prints each region's revenue in cents, as JSON. */
static void send_orders(const char *broker, const char *topic, int count) {
    int64_t cents[REGIONS] = {0};
    rd_kafka_t *producer = producer_open(broker, "20");
    for (int id = 0; id < count; id++) {
        Order order = order_at(id);
        cents[order.customer % REGIONS] += order.cents;
        producer_send_order(producer, topic, order, id % PARTITIONS);
    }
    producer_close(producer);
    for (int r = 0; r < REGIONS; r++)
        printf("%s\"region-%d\": %" PRId64, r ? ", " : "{", r, cents[r]);
    printf("}\n");
}

/* Does nothing with the messages. A poll that may block costs more, so it tries without first. */
static void consume(const char *broker, const char *topic, int count) {
    rd_kafka_t *consumer = consumer_open(broker, topic, PARTITIONS);
    for (int seen = 0; seen < count; seen++) {
        rd_kafka_message_t *message = rd_kafka_consumer_poll(consumer, 0);
        if (!message) message = rd_kafka_consumer_poll(consumer, TIMEOUT_MS);
        if (!message || message->err) fail("consume", "an order did not arrive");
        rd_kafka_message_destroy(message);
    }
    consumer_close(consumer);
}

static int number(const char *text) { return (int)strtol(text, NULL, 10); }

int main(int argc, char **argv) {
    if (argc == 4 && !strcmp(argv[1], "customers"))
        send_customers(argv[2], argv[3]);
    else if (argc == 5 && !strcmp(argv[1], "orders"))
        send_orders(argv[2], argv[3], number(argv[4]));
    else if (argc == 5 && !strcmp(argv[1], "consume"))
        consume(argv[2], argv[3], number(argv[4]));
    else if (argc == 5 && !strcmp(argv[1], "upserts"))
        printf("%f\n", measure_upserts(argv[2], argv[3], number(argv[4])));
    else if (argc == 7 && !strcmp(argv[1], "latency"))
        measure_latency(argv[2], argv[3], argv[4], number(argv[5]), number(argv[6]));
    else
        fail("usage", "shop {customers | orders | consume | upserts | latency} BROKER TOPIC [URL "
                      "RATE] [COUNT]");
    return 0;
}
