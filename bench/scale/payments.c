/* bench/scale/payments.c: sends seeded payments to random accounts, and works out their totals. */
#include "../engine/mix.h"
#include "../ingest/shop.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SAMPLED_ACCOUNTS = 100000, MODULUS = 1000003 };

#define FIRST_PAYMENT_AT INT64_C(1700000000000)

typedef struct Payment {
    int64_t account;
    int cents;
} Payment;

typedef struct Total {
    int64_t payments, cents;
} Total;

static Payment payment_at(int64_t number, int64_t accounts) {
    uint64_t hash = mix((uint64_t)(number + 1) * MIX_STEP);
    return (Payment){(int64_t)((hash >> 16) % (uint64_t)accounts), (int)(hash % 50000) + 1};
}

/* An account keeps to one partition, so its payments arrive in order. */
static void send_payments(const char *broker, const char *topic, int64_t accounts, int64_t from,
                          int64_t to) {
    rd_kafka_t *producer = producer_open(broker, "50");
    rd_kafka_topic_t *handle = client_find_topic(producer, topic);
    for (int64_t number = from; number < to; number++) {
        char json[96];
        Payment payment = payment_at(number, accounts);
        int len =
            snprintf(json, sizeof json, "{\"account\":%" PRId64 ",\"cents\":%d,\"at\":%" PRId64 "}",
                     payment.account, payment.cents, FIRST_PAYMENT_AT + number / 100);
        producer_send(producer, topic, (int)(payment.account % PARTITIONS), NULL, 0, json, len);
        if (number % 1024 == 0) rd_kafka_poll(producer, 0);
    }
    rd_kafka_topic_destroy(handle);
    producer_close(producer);
}

/* The row that DIGEST in payments.py must give. */
static void print_digest(int64_t accounts, int64_t count) {
    Total *totals = calloc((size_t)accounts, sizeof *totals), all = {0};
    if (!totals) fail("digest", "out of memory");
    for (int64_t number = 0; number < count; number++) {
        Payment payment = payment_at(number, accounts);
        totals[payment.account].payments++;
        totals[payment.account].cents += payment.cents;
    }
    int64_t rows = 0, mixed = 0;
    for (int64_t account = 0; account < accounts; account++) {
        Total total = totals[account];
        rows += total.payments > 0;
        all.payments += total.payments;
        all.cents += total.cents;
        mixed += (account + total.payments) * total.cents % MODULUS;
    }
    printf("%" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 "\n", rows, all.payments, all.cents,
           mixed);
    free(totals);
}

/* A line for each payment to some evenly spread accounts: its account and cents. */
static void print_sample(int64_t accounts, int64_t count) {
    int64_t stride = accounts / SAMPLED_ACCOUNTS | 1;
    for (int64_t number = 0; number < count; number++) {
        Payment payment = payment_at(number, accounts);
        if (payment.account % stride == 0)
            printf("%" PRId64 " %d\n", payment.account, payment.cents);
    }
}

static int64_t integer(const char *text) { return strtoll(text, NULL, 10); }

int main(int argc, char **argv) {
    int64_t accounts = argc > 3 ? integer(argv[2]) : 0;
    if (accounts > 0 && argc == 7 && !strcmp(argv[1], "send"))
        send_payments(argv[5], argv[6], accounts, integer(argv[3]), integer(argv[4]));
    else if (accounts > 0 && argc == 4 && !strcmp(argv[1], "digest"))
        print_digest(accounts, integer(argv[3]));
    else if (accounts > 0 && argc == 4 && !strcmp(argv[1], "sample"))
        print_sample(accounts, integer(argv[3]));
    else
        fail("usage", "payments {send ACCOUNTS FROM TO BROKER TOPIC | {digest | sample} ACCOUNTS "
                      "COUNT}");
    return 0;
}
