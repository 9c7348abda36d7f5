/* orders.c: makes orders, and writes them in each format with no help from the decoders. */
#include "orders.h"

#include "base/base64.h"
#include "formats/protobuf/schema.h"

#include <inttypes.h>

const char *const field_names[FIELD_COUNT] = {"id",   "customer", "placed",  "amount",
                                              "paid", "status",   "product", "note"};

const char order_avro_schema[] =
    "{\"type\":\"record\",\"name\":\"Order\",\"fields\":["
    "{\"name\":\"id\",\"type\":\"long\"},"
    "{\"name\":\"customer\",\"type\":\"int\"},"
    "{\"name\":\"placed\",\"type\":{\"type\":\"long\",\"logicalType\":\"timestamp-millis\"}},"
    "{\"name\":\"amount\",\"type\":\"double\"},"
    "{\"name\":\"paid\",\"type\":\"boolean\"},"
    "{\"name\":\"status\",\"type\":\"string\"},"
    "{\"name\":\"product\",\"type\":\"string\"},"
    "{\"name\":\"note\",\"type\":[\"null\",\"string\"]}]}";

Order order_make(uint64_t number, Arena *arena) {
    static const char *const statuses[] = {"new", "packed", "shipped", "delivered"};
    uint64_t bits = number * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93 >> 16;
    return (Order){.id = 1000000000 + (int64_t)number,
                   .customer = (int64_t)(bits % 100003),
                   .placed_ms = 1700000000000 + 37 * (int64_t)number,
                   .amount = (double)(bits % 99991) / 100,
                   .paid = bits % 3,
                   .status = bytes_of_str(statuses[bits % COUNT_OF(statuses)]),
                   .product = bytes_of_str(arena_printf(arena, "SKU-%" PRIu64, bits % 9999991)),
                   .note =
                       bits % 5 ? (Bytes){0} : bytes_of_str("Leave it at the caf\u00e9 next door")};
}

bool order_equal(const Order *a, const Order *b) {
    return a->id == b->id && a->customer == b->customer && a->placed_ms == b->placed_ms &&
           a->amount == b->amount && a->paid == b->paid && bytes_equal(a->status, b->status) &&
           bytes_equal(a->product, b->product) && !a->note.ptr == !b->note.ptr &&
           bytes_equal(a->note, b->note);
}

void order_write_json(const Order *order, Buf *out) {
    buf_printf(out,
               "{\"id\":%" PRId64 ",\"customer\":%" PRId64 ",\"placed\":%" PRId64
               ",\"amount\":%.2f,\"paid\":%s,\"status\":\"%.*s\",\"product\":\"%.*s\",\"note\":",
               order->id, order->customer, order->placed_ms, order->amount,
               order->paid ? "true" : "false", BYTES_ARG(order->status), BYTES_ARG(order->product));
    if (order->note.ptr)
        buf_printf(out, "\"%.*s\"}", BYTES_ARG(order->note));
    else
        buf_str(out, "null}");
}

void order_write_csv(const Order *order, Buf *out) {
    buf_printf(out, "%" PRId64 ",%" PRId64 ",%" PRId64 ",%.2f,%s,%.*s,%.*s,", order->id,
               order->customer, order->placed_ms, order->amount, order->paid ? "true" : "false",
               BYTES_ARG(order->status), BYTES_ARG(order->product));
    buf_add(out, order->note);
}

static void put_avro_string(Buf *out, Bytes text) {
    buf_put_int(out, (int64_t)text.len);
    buf_add(out, text);
}

void order_write_avro(const Order *order, Buf *out) {
    buf_put_int(out, order->id);
    buf_put_int(out, order->customer);
    buf_put_int(out, order->placed_ms);
    buf_append(out, &order->amount, sizeof order->amount);
    buf_byte(out, order->paid);
    put_avro_string(out, order->status);
    put_avro_string(out, order->product);
    buf_put_int(out, order->note.ptr != NULL);
    if (order->note.ptr) put_avro_string(out, order->note);
}

static void put_sized(Buf *out, int number, Bytes bytes) {
    buf_put_uint(out, (uint64_t)number << 3 | PROTO_SIZED);
    buf_put_bytes(out, bytes);
}

static void put_varint(Buf *out, int number, uint64_t value) {
    buf_put_uint(out, (uint64_t)number << 3);
    buf_put_uint(out, value);
}

/* A FileDescriptorProto. A field's number is one more than its place. */
const char *order_protobuf_schema(Arena *arena) {
    enum { NAME = 1, MESSAGE_FIELD, FIELD_NUMBER, FILE_MESSAGE, FIELD_TYPE, FIELD_TYPE_NAME };
    static const ProtoType types[FIELD_COUNT] = {
        PROTO_TYPE_INT64, PROTO_TYPE_INT32,  PROTO_TYPE_MESSAGE, PROTO_TYPE_DOUBLE,
        PROTO_TYPE_BOOL,  PROTO_TYPE_STRING, PROTO_TYPE_STRING,  PROTO_TYPE_STRING};
    Buf message = {.arena = arena}, file = message;
    put_sized(&message, NAME, bytes_of_str("Order"));
    for (int i = 0; i < FIELD_COUNT; i++) {
        Buf field = {.arena = arena};
        put_sized(&field, NAME, bytes_of_str(field_names[i]));
        put_varint(&field, FIELD_NUMBER, i + 1);
        put_varint(&field, FIELD_TYPE, types[i]);
        if (i == PLACED)
            put_sized(&field, FIELD_TYPE_NAME, bytes_of_str(".google.protobuf.Timestamp"));
        put_sized(&message, MESSAGE_FIELD, buf_bytes(&field));
    }
    put_sized(&file, FILE_MESSAGE, buf_bytes(&message));
    return base64_print(buf_bytes(&file), arena);
}

void order_write_protobuf(const Order *order, Buf *out) {
    Buf placed = {0};
    put_varint(&placed, 1, order->placed_ms / 1000);
    put_varint(&placed, 2, order->placed_ms % 1000 * 1000000);
    put_varint(out, ID + 1, order->id);
    put_varint(out, CUSTOMER + 1, order->customer);
    put_sized(out, PLACED + 1, buf_bytes(&placed));
    buf_put_uint(out, (AMOUNT + 1) << 3 | PROTO_FIXED64);
    buf_append(out, &order->amount, sizeof order->amount);
    put_varint(out, PAID + 1, order->paid);
    put_sized(out, STATUS + 1, order->status);
    put_sized(out, PRODUCT + 1, order->product);
    if (order->note.ptr) put_sized(out, NOTE + 1, order->note);
    buf_free(&placed);
}
