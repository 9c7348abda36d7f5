/* main.c: times each decoder, and its peer, on the same orders. Exits with status 1 if a value is
 * wrong or a target is missed. */
#include "base/clock.h"
#include "orders.h"

#include <stdio.h>

enum { ORDERS = 200000, ROUNDS = 11 };
enum { JSON, JANSSON, AVRO, AVRO_C, PROTOBUF, CSV, SIDE_COUNT };

typedef struct Side {
    const char *name;
    WriteOrder *write;
    OrderReader *reader;
    Bytes *records;
    double rates[ROUNDS]; /* Records per CPU second. */
} Side;

static void require(bool holds, const Side *side, const char *problem) {
    if (holds) return;
    fprintf(stderr, "%s %s\n", side->name, problem);
    exit(1);
}

static void write_and_check(Side *side, const Order *orders, Arena *arena) {
    require(side->reader, side, "refuses the schema");
    side->records = ARENA_ARRAY(arena, Bytes, ORDERS);
    Buf record = {0};
    for (size_t i = 0; i < ORDERS; i++, record.len = 0) {
        side->write(&orders[i], &record);
        side->records[i] = arena_bytes(arena, buf_bytes(&record));
        Order read;
        require(side->reader->read(side->reader, side->records[i], &read) &&
                    order_equal(&read, &orders[i]),
                side, "reads an order wrongly");
    }
    buf_free(&record);
}

static double time_round(const Side *side) {
    int64_t start = clock_thread_cpu_ns();
    Order read;
    for (size_t i = 0; i < ORDERS; i++)
        require(side->reader->read(side->reader, side->records[i], &read), side, "fails");
    return (double)ORDERS * NS_PER_SECOND / (double)(clock_thread_cpu_ns() - start);
}

static int compare_rates(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double median_rate(Side *side) {
    qsort(side->rates, ROUNDS, sizeof *side->rates, compare_rates);
    return side->rates[ROUNDS / 2];
}

static bool report_ratio(Side *ours, Side *peer, double target) {
    double ratio = median_rate(ours) / median_rate(peer);
    printf("%s over %s: %.1f, at least %.0f: %s\n", ours->name, peer->name, ratio, target,
           ratio >= target ? "met" : "MISSED");
    return ratio >= target;
}

int main(void) {
    Arena arena = {0};
    Side sides[SIDE_COUNT] = {
        [JSON] = {"JSON", order_write_json, open_freshet(&json_format, NULL, &arena)},
        [JANSSON] = {"Jansson", order_write_json, open_jansson(&arena)},
        [AVRO] = {"Avro", order_write_avro, open_freshet(&avro_format, order_avro_schema, &arena)},
        [AVRO_C] = {"avro-c", order_write_avro, open_avro_c(&arena)},
        [PROTOBUF] = {"Protobuf", order_write_protobuf,
                      open_freshet(&protobuf_format, order_protobuf_schema(&arena), &arena)},
        [CSV] = {"CSV", order_write_csv, open_freshet(&csv_format, NULL, &arena)},
    };
    Order *orders = ARENA_ARRAY(&arena, Order, ORDERS);
    for (size_t i = 0; i < ORDERS; i++) orders[i] = order_make(i, &arena);
    for (size_t i = 0; i < SIDE_COUNT; i++) write_and_check(&sides[i], orders, &arena);
    for (size_t round = 0; round < ROUNDS; round++)
        for (size_t i = 0; i < SIDE_COUNT; i++) sides[i].rates[round] = time_round(&sides[i]);
    for (size_t i = 0; i < SIDE_COUNT; i++)
        printf("%-10s%6.2f million records per CPU second\n", sides[i].name,
               median_rate(&sides[i]) / 1e6);
    bool met = report_ratio(&sides[JSON], &sides[JANSSON], 10);
    met &= report_ratio(&sides[AVRO], &sides[AVRO_C], 3);
    arena_release(&arena);
    return !met;
}
