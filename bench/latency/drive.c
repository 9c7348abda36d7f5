#include "drive.h"

#include "../ingest/shop.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* These are in the topic before the launch: a window, and the burst that closes it. */
enum { OPENING_ORDERS = WINDOW_ORDERS + BURST_ORDERS };
enum { LAUNCH_MS = 600000, PATIENCE_MS = 120000, AFTERMATH_MS = 300, RECEIPT_BYTES = 112 };
#define BURST_NS (NS_PER_SECOND / 1000)

/* Messages are decoded afterwards, so that the reader takes little from the engine's cores. */
typedef struct Receipt {
    int64_t at;
    size_t len;
    char message[RECEIPT_BYTES];
} Receipt;

typedef struct Run {
    Workload workload;
    const char *input;
    rd_kafka_t *producer, *consumer;
    Results expected;
    Receipt *receipts;
    size_t received;
    int64_t start; /* When the first order after the opening is due. */
} Run;

static int64_t due_at(const Run *run, int id) {
    return run->start + (id - OPENING_ORDERS) / BURST_ORDERS * BURST_NS;
}

static void send_order(const Run *run, int id) {
    char key[8], value[MESSAGE_BYTES];
    int key_len = snprintf(key, sizeof key, "%d", order_customer(id));
    producer_send(run->producer, run->input, 0, key, key_len, value,
                  order_encode(&run->workload, id, value));
}

/* All that is due leaves as one batch, so after a stall the producer catches up at once. */
static void *send_on_schedule(void *arg) {
    const Run *run = arg;
    for (int id = OPENING_ORDERS; id < run->workload.orders;) {
        sleep_until(due_at(run, id));
        for (int64_t now = now_ns(); id < run->workload.orders && due_at(run, id) <= now; id++)
            send_order(run, id);
        producer_flush(run->producer);
    }
    return NULL;
}

static rd_kafka_message_t *next_message(const Run *run, int timeout_ms) {
    rd_kafka_message_t *message = rd_kafka_consumer_poll(run->consumer, 0);
    if (!message) message = rd_kafka_consumer_poll(run->consumer, timeout_ms);
    if (message && message->err) fail("read", rd_kafka_message_errstr(message));
    return message;
}

static void receive(Run *run, int timeout_ms) {
    rd_kafka_message_t *message = next_message(run, timeout_ms);
    if (!message) {
        fprintf(stderr, "%zu of %zu results came\n", run->received, run->expected.len);
        fail("check", "a result is missing");
    }
    if (!message->len || message->len > RECEIPT_BYTES)
        fail("check", "a message is of the wrong size");
    Receipt *receipt = &run->receipts[run->received++];
    receipt->at = now_ns();
    receipt->len = message->len;
    memcpy(receipt->message, message->payload, message->len);
    rd_kafka_message_destroy(message);
}

static _Noreturn void reject(const Receipt *receipt, const char *reason) {
    for (size_t i = 0; i < receipt->len; i++) {
        uint8_t byte = (uint8_t)receipt->message[i];
        fprintf(stderr, byte >= ' ' && byte <= '~' ? "%c" : "\\x%02x", byte);
    }
    fail("\ncheck", reason);
}

/* As many have come as were expected, so if each is right and none is repeated, none is missing. */
static size_t check(const Run *run, int first_measured, int64_t *delays) {
    bool *seen = calloc(run->expected.len, sizeof *seen);
    size_t count = 0;
    for (const Receipt *receipt = run->receipts; receipt < run->receipts + run->received;
         receipt++) {
        const Result *result =
            results_find(&run->expected, &run->workload, receipt->message, receipt->len);
        if (!result) reject(receipt, "that result is wrong");
        if (seen[result - run->expected.items]) reject(receipt, "that result came twice");
        seen[result - run->expected.items] = true;
        if (result->cause < first_measured) continue;
        delays[count] = receipt->at - due_at(run, result->cause);
        if (delays[count++] < 0) reject(receipt, "that result came before its cause was due");
    }
    free(seen);
    return count;
}

static void report(const Run *run, int first_measured) {
    int64_t *delays = calloc(run->expected.len, sizeof *delays);
    size_t count = check(run, first_measured, delays);
    printf("{\"first_result_ns\": %" PRId64 ", \"checked\": %zu, \"timed\": %zu, \"ms\": ",
           run->receipts[0].at, run->received, count);
    print_percentiles(delays, count);
    printf("}\n");
    free(delays);
}

static void open_run(Run *run, const char *broker, const char *output) {
    run->producer = producer_open(broker, LINGER_MS);
    run->consumer = consumer_open(broker, output, 1);
    run->expected = results_expected(&run->workload);
    run->receipts = calloc(run->expected.len, sizeof(Receipt));
    rd_kafka_topic_t *input = client_find_topic(run->producer, run->input);
    for (int id = 0; id < OPENING_ORDERS; id++) send_order(run, id);
    producer_flush(run->producer);
    rd_kafka_topic_destroy(input);
    /* The high offset is known after a fetch, so the reader's own start is not put down to the
     * engine. */
    for (int64_t low, high = -1, deadline = now_ns() + 60 * NS_PER_SECOND; high < 0;) {
        if (next_message(run, 10)) fail("check", "the output topic is not empty");
        if (now_ns() > deadline) fail("read", "the broker is taking too long");
        rd_kafka_get_watermark_offsets(run->consumer, output, 0, &low, &high);
    }
}

void drive(const char *broker, const char *input, const char *output, Workload workload,
           int warm_up, int measured) {
    workload.orders = OPENING_ORDERS + warm_up + measured;
    Run run = {workload, input};
    open_run(&run, broker, output);
    puts("ready");
    fflush(stdout);

    receive(&run, LAUNCH_MS);
    pthread_t sender;
    run.start = now_ns();
    pthread_create(&sender, NULL, send_on_schedule, &run);
    while (run.received < run.expected.len) receive(&run, PATIENCE_MS);
    pthread_join(sender, NULL);
    bool has_more = next_message(&run, AFTERMATH_MS);

    report(&run, OPENING_ORDERS + warm_up);
    if (has_more) fail("check", "there are too many results");
    producer_close(run.producer);
    consumer_close(run.consumer);
    free(run.expected.items);
    free(run.receipts);
}
