/* bench/nexmark/produce.c: fills the topics `person`, `auction` and `bid`, and prints how many
 * records each has, as JSON. A record's timestamp is its event's time. */
#include "../ingest/shop.h"
#include "events.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct Topics {
    rd_kafka_t *producer;
    rd_kafka_topic_t *handles[KINDS];
    int64_t counts[KINDS];
} Topics;

static const char *const names[] = {[PERSON] = "person", [AUCTION] = "auction", [BID] = "bid"};

/* Partitions take turns, so each is in order of time. */
static void send_event(Topics *topics, Event *event) {
    int64_t number = topics->counts[event->kind]++;
    rd_kafka_resp_err_t code;
    while ((code = rd_kafka_producev(topics->producer, RD_KAFKA_V_RKT(topics->handles[event->kind]),
                                     RD_KAFKA_V_PARTITION((int32_t)(number % PARTITIONS)),
                                     RD_KAFKA_V_VALUE(event->json, event->len),
                                     RD_KAFKA_V_TIMESTAMP(event->time_ms),
                                     RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY), RD_KAFKA_V_END))) {
        if (code != RD_KAFKA_RESP_ERR__QUEUE_FULL) fail("produce", rd_kafka_err2str(code));
        rd_kafka_poll(topics->producer, 10);
    }
    if (number % 1024 == 0) rd_kafka_poll(topics->producer, 0);
}

static int64_t number(const char *text) { return strtoll(text, NULL, 10); }

int main(int argc, char **argv) {
    if (argc != 7) fail("usage", "nexmark-produce BROKER EVENTS RATE SEED START_MS CLOSING_MS");
    Workload workload = {
        .rate = number(argv[3]), .seed = (uint64_t)number(argv[4]), .start_ms = number(argv[5])};
    if (workload.rate <= 0) fail("usage", "the rate must be positive");
    Topics topics = {producer_open(argv[1], "50")};
    for (Kind kind = 0; kind < KINDS; kind++)
        topics.handles[kind] = rd_kafka_topic_new(topics.producer, names[kind], NULL);

    Event event;
    for (int64_t i = 0, count = number(argv[2]); i < count; i++) {
        event_make(&event, &workload, i);
        send_event(&topics, &event);
    }
    for (Kind kind = 0; kind < KINDS; kind++) {
        event_make_closing(&event, kind, number(argv[6]));
        for (int i = 0; i < PARTITIONS; i++) send_event(&topics, &event);
        rd_kafka_topic_destroy(topics.handles[kind]);
        printf("%s\"%s\": %" PRId64, kind ? ", " : "{", names[kind], topics.counts[kind]);
    }
    producer_close(topics.producer);
    printf("}\n");
    return 0;
}
