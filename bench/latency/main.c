/* bench/latency/main.c: the load of bench/latency.py, and the bare relay that is its yardstick. */
#include "../ingest/shop.h"
#include "drive.h"

#include <stdlib.h>
#include <string.h>

enum { POLL_MS = 1000 };

/* Decodes nothing. An order's offset is its id, so that tells which orders close a window. */
static _Noreturn void relay(const char *broker, const char *input, const char *output,
                            bool is_windowed) {
    rd_kafka_t *consumer = consumer_open(broker, input, 1),
               *producer = producer_open(broker, LINGER_MS);
    (void)client_find_topic(producer, output);
    for (;;) {
        int sent = 0;
        for (rd_kafka_message_t *message = rd_kafka_consumer_poll(consumer, POLL_MS); message;
             message = rd_kafka_consumer_poll(consumer, 0)) {
            if (message->err) fail("consume", rd_kafka_message_errstr(message));
            if (!is_windowed || (message->offset && message->offset % WINDOW_ORDERS == 0)) {
                producer_send(producer, output, 0, NULL, 0, message->payload, (int)message->len);
                sent++;
            }
            rd_kafka_message_destroy(message);
        }
        if (sent) producer_flush(producer);
    }
}

static int number(const char *text) { return (int)strtol(text, NULL, 10); }

int main(int argc, char **argv) {
    if (argc == 6 && !strcmp(argv[1], "relay"))
        relay(argv[2], argv[3], argv[4], !strcmp(argv[5], "windowed"));
    if (argc != 10 || strcmp(argv[1], "drive") != 0)
        fail("usage", "latency {relay | drive} BROKER INPUT OUTPUT {stateless | windowed} "
                      "[{json | avro} {computed | relayed} WARM_UP MEASURED]");
    Workload workload = {.is_windowed = !strcmp(argv[5], "windowed"),
                         .is_avro = !strcmp(argv[6], "avro"),
                         .is_relayed = !strcmp(argv[7], "relayed")};
    drive(argv[2], argv[3], argv[4], workload, number(argv[8]), number(argv[9]));
    return 0;
}
