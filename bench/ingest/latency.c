/* bench/ingest/latency.c: times each order from its producer to a bare consumer and, in the same
 * run, to a subscriber of `revenue`. Every order is worth 1.00 and a region keeps to one partition,
 * so a region's total says exactly which of its orders have been counted. */
#include "shop.h"

#include <libpq-fe.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WARM_UP_SECONDS = 5, TIMEOUT_MS = 60000 };

/* Order `id` is in region `id % REGIONS`. */
typedef struct Run {
    int count;
    _Atomic int64_t *sent_at;
    int64_t *consumed, *subscribed; /* Delays. */
    rd_kafka_t *consumer;
    PGconn *subscriber;
} Run;

static void *consume(void *arg) {
    Run *run = arg;
    for (int seen = 0; seen < run->count; seen++) {
        rd_kafka_message_t *message = rd_kafka_consumer_poll(run->consumer, TIMEOUT_MS);
        if (!message || message->err) fail("consume", "an order did not arrive");
        long id = strtol((const char *)message->payload + strlen("{\"id\":"), NULL, 10);
        run->consumed[id] = now_ns() - run->sent_at[id];
        rd_kafka_message_destroy(message);
    }
    return NULL;
}

static void *subscribe(void *arg) {
    Run *run = arg;
    long counted[REGIONS] = {0};
    for (int seen = 0; seen < run->count;) {
        char *line, *at;
        if (PQgetCopyData(run->subscriber, &line, 0) <= 0)
            fail("subscribe", PQerrorMessage(run->subscriber));
        int64_t now = now_ns();
        long diff = strtol(strchr(line, '\t'), &at, 10);
        long region = strtol(at + strlen("\tregion-"), &at, 10);
        for (long total = strtol(at, NULL, 10); diff > 0 && counted[region] < total; seen++) {
            long id = counted[region]++ * REGIONS + region;
            run->subscribed[id] = now - run->sent_at[id];
        }
        PQfreemem(line);
    }
    return NULL;
}

static void produce(Run *run, rd_kafka_t *producer, const char *topic, int rate) {
    int64_t start = now_ns();
    for (int id = 0; id < run->count; id++) {
        int64_t due = start + (int64_t)id * NS_PER_SECOND / rate;
        sleep_until(due);
        int region = id % REGIONS, customer = order_at(id).customer / REGIONS * REGIONS + region;
        run->sent_at[id] = due; /* A producer that is held up counts against both sides. */
        producer_send_order(producer, topic, (Order){id, customer, 100}, region % PARTITIONS);
    }
}

void measure_latency(const char *broker, const char *topic, const char *url, int rate, int count) {
    int skipped = WARM_UP_SECONDS * rate;
    size_t total = (size_t)count + (size_t)skipped;
    Run run = {(int)total,
               calloc(total, sizeof(_Atomic int64_t)),
               calloc(total, sizeof(int64_t)),
               calloc(total, sizeof(int64_t)),
               consumer_open(broker, topic, PARTITIONS),
               PQconnectdb(url)};
    PGresult *result = PQexec(run.subscriber, "COPY (SUBSCRIBE revenue) TO STDOUT");
    if (PQresultStatus(result) != PGRES_COPY_OUT) fail("subscribe", PQerrorMessage(run.subscriber));
    PQclear(result);

    pthread_t consumer, subscriber;
    rd_kafka_t *producer = producer_open(broker, "1");
    pthread_create(&consumer, NULL, consume, &run);
    pthread_create(&subscriber, NULL, subscribe, &run);
    produce(&run, producer, topic, rate);
    producer_close(producer);
    pthread_join(consumer, NULL);
    pthread_join(subscriber, NULL);

    printf("{\"consumer\": ");
    print_percentiles(run.consumed + skipped, (size_t)count);
    printf(", \"subscriber\": ");
    print_percentiles(run.subscribed + skipped, (size_t)count);
    printf("}\n");
    PQfinish(run.subscriber);
    consumer_close(run.consumer);
    free((void *)run.sent_at);
    free(run.consumed);
    free(run.subscribed);
}
