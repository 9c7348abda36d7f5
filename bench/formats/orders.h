/* orders.h: the benchmark's records, in each format, and the readers that decode them. */
#pragma once

#include "formats/decoder.h"

typedef struct Order {
    int64_t id, customer, placed_ms;
    double amount;
    bool paid;
    Bytes status, product;
    Bytes note; /* `ptr` is NULL for none. */
} Order;

enum { ID, CUSTOMER, PLACED, AMOUNT, PAID, STATUS, PRODUCT, NOTE, FIELD_COUNT };

extern const char *const field_names[FIELD_COUNT];
extern const char order_avro_schema[];
const char *order_protobuf_schema(Arena *arena);

Order order_make(uint64_t number, Arena *arena);
bool order_equal(const Order *a, const Order *b);

typedef void WriteOrder(const Order *order, Buf *out);
WriteOrder order_write_json, order_write_avro, order_write_protobuf, order_write_csv;

/* A reader lives in the arena that opened it. What it reads lasts until its next call. */
typedef struct OrderReader OrderReader;
struct OrderReader {
    bool (*read)(OrderReader *reader, Bytes record, Order *out);
};

OrderReader *open_freshet(const Format *format, const char *schema, Arena *arena);
OrderReader *open_jansson(Arena *arena);
OrderReader *open_avro_c(Arena *arena);
