/* The Protobuf decoder, on a message with fields of every kind, or on a descriptor in the input. */
#include "base/base64.h"
#include "formats/protobuf/schema.h"
#include "fuzz.h"

enum { AS_DESCRIBED, ONE_COLUMN, WITH_HEADER, SCHEMA_FROM_INPUT, MODE_COUNT };

static const char *const named_types[] = {
    "M",
    "E",
    "M.Entry",
    ".google.protobuf.Timestamp",
    ".google.protobuf.Duration",
    ".google.protobuf.Value",
    ".google.protobuf.UInt64Value",
};

/* The scalar types under their own numbers, then the named ones, then all again as repeated. */
enum { KIND_COUNT = PROTO_TYPE_SINT64 + COUNT_OF(named_types), FIELD_COUNT = 2 * KIND_COUNT };

static void put_sized(Buf *out, int number, Bytes bytes) {
    buf_put_uint(out, (uint64_t)number << 3 | PROTO_SIZED);
    buf_put_bytes(out, bytes);
}

static void put_varint(Buf *out, int number, uint64_t value) {
    buf_put_uint(out, (uint64_t)number << 3);
    buf_put_uint(out, value);
}

static void put_field(Buf *message, int number, int kind, bool repeated) {
    bool is_scalar = kind <= PROTO_TYPE_SINT64;
    if (kind == PROTO_TYPE_GROUP || kind == PROTO_TYPE_MESSAGE || kind == PROTO_TYPE_ENUM) return;
    Buf field = {.arena = message->arena};
    put_sized(&field, 1, bytes_of_str(arena_printf(field.arena, "f%d", number)));
    put_varint(&field, 3, number);
    put_varint(&field, 4, repeated ? 3 : 1);
    if (is_scalar)
        put_varint(&field, 5, kind);
    else
        put_sized(&field, 6, bytes_of_str(named_types[kind - PROTO_TYPE_SINT64 - 1]));
    if (number == PROTO_TYPE_BYTES) put_sized(&field, 7, RAW("\\001\\n"));    /* A default. */
    if (number > 2 && number % 4 == 3 && !repeated) put_varint(&field, 9, 0); /* In the oneof. */
    put_sized(message, 2, buf_bytes(&field));
}

/* Reading a schema is most of a run, so it has only every few fields, and the one that nests it. */
enum { STRIDE = 8 };

static Bytes descriptor(int first, Arena *arena) {
    Buf entry = {.arena = arena}, message = entry, file = entry;
    put_sized(&entry, 1, RAW("Entry"));
    put_field(&entry, 1, PROTO_TYPE_SINT32, false);
    put_field(&entry, 2, PROTO_TYPE_SINT64 + 1, false);
    put_sized(&entry, 7, RAW("\x38\x01")); /* It is a map's entry. */
    put_sized(&message, 1, RAW("M"));
    put_sized(&message, 3, buf_bytes(&entry));
    put_sized(&message, 8, RAW("")); /* A oneof. */
    for (int i = 0; i < FIELD_COUNT; i++)
        if (i % STRIDE == first || i == PROTO_TYPE_SINT64)
            put_field(&message, i + 1, i % KIND_COUNT + 1, i >= KIND_COUNT);
    put_sized(&file, 4, buf_bytes(&message));
    put_sized(&file, 5, RAW("\x0a\x01\x45\x12\x05\x0a\x01\x41\x10\x00")); /* enum E { A = 0; } */
    put_sized(&file, 12, RAW("proto3"));
    return buf_bytes(&file);
}

void fuzz_make_seeds(Arena *arena) {
    for (int number = 1; number <= FIELD_COUNT; number++) {
        int first = (number - 1) % STRIDE;
        Buf varint = {.arena = arena}, sized = varint, both = varint;
        put_varint(&varint, number, 300);
        put_sized(&sized, number, RAW("\x08\x01\x10\x02\x08\x03\x10\x04"));
        buf_put_bytes(&both, descriptor(first, arena));
        buf_add(&both, buf_bytes(&sized));
        fuzz_add_seed(bytes_of((uint8_t[]){AS_DESCRIBED, first}, 2), buf_bytes(&varint));
        fuzz_add_seed(bytes_of((uint8_t[]){AS_DESCRIBED, first}, 2), buf_bytes(&sized));
        fuzz_add_seed(bytes_of((uint8_t[]){ONE_COLUMN, first, number / STRIDE, 0}, 4),
                      buf_bytes(&sized));
        fuzz_add_seed(bytes_of(&(uint8_t){SCHEMA_FROM_INPUT}, 1), buf_bytes(&both));
    }
    fuzz_add_seed(bytes_of((uint8_t[]){WITH_HEADER, 2}, 2), RAW("\0\0\0\0\0\2\0\x18\x01"));
}

void fuzz_one(Reader *input, Arena *arena) {
    size_t mode = fuzz_choose(input, MODE_COUNT);
    Bytes file = mode == SCHEMA_FROM_INPUT ? reader_bytes(input)
                                           : descriptor((int)fuzz_choose(input, STRIDE), arena);
    DecoderSpec spec = {.schema.type = "PROTOBUF"};
    list_push(arena, &spec.schema.texts, base64_print(file, arena));
    FormatSchemaList writers = {&spec.schema, 1};
    if (mode == WITH_HEADER) spec.writers = &writers;
    Error err;
    if (!protobuf_format.describe(&spec, arena, &err)) return;
    if (mode == ONE_COLUMN) {
        spec.columns.items += fuzz_choose(input, spec.columns.len);
        spec.columns.len = 1;
        spec.columns.items->type = fuzz_choose_type(input);
    }
    fuzz_decode(&protobuf_format, &spec, input, arena);
}
