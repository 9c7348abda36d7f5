/* formats/protobuf/known.c: Google's well-known types. They are built in because descriptor sets
 * and registries often leave them out, and so that their readers can count on their fields. */
#include "formats/protobuf/schema.h"

#define PACKAGE "google.protobuf."
#define MESSAGE(name, kind, ...)                                                                   \
    {                                                                                              \
        PACKAGE name, PROTO_KIND_##kind,                                                           \
            {(ProtoField[]){__VA_ARGS__}, COUNT_OF(((ProtoField[]){__VA_ARGS__}))}, 1              \
    }
#define WRAPPER(name, type) MESSAGE(name, WRAPPER, {"value", 1, PROTO_TYPE_##type})

enum { VALUE, STRUCT, STRUCT_ENTRY, LIST_VALUE, MESSAGE_COUNT = 18 };

static const ProtoEnum null_value = {(ProtoEnumValue[]){{{(const uint8_t *)"NULL_VALUE", 10}}}, 1};

static const ProtoMessage messages[MESSAGE_COUNT] = {
    [VALUE] = MESSAGE(
        "Value", VALUE, {"null_value", 1, PROTO_TYPE_ENUM, PROTO_OPTIONAL, NULL, &null_value, 1},
        {"number_value", 2, PROTO_TYPE_DOUBLE, PROTO_OPTIONAL, .oneof = 1},
        {"string_value", 3, PROTO_TYPE_STRING, PROTO_OPTIONAL, .oneof = 1},
        {"bool_value", 4, PROTO_TYPE_BOOL, PROTO_OPTIONAL, .oneof = 1},
        {"struct_value", 5, PROTO_TYPE_MESSAGE, PROTO_OPTIONAL, &messages[STRUCT], .oneof = 1},
        {"list_value", 6, PROTO_TYPE_MESSAGE, PROTO_OPTIONAL, &messages[LIST_VALUE], .oneof = 1}),
    [STRUCT] = MESSAGE("Struct", WRAPPER,
                       {"fields", 1, PROTO_TYPE_MESSAGE, PROTO_REPEATED, &messages[STRUCT_ENTRY]}),
    [STRUCT_ENTRY] = MESSAGE("Struct.FieldsEntry", MAP_ENTRY, {"key", 1, PROTO_TYPE_STRING},
                             {"value", 2, PROTO_TYPE_MESSAGE, PROTO_OPTIONAL, &messages[VALUE]}),
    [LIST_VALUE] = MESSAGE("ListValue", WRAPPER,
                           {"values", 1, PROTO_TYPE_MESSAGE, PROTO_REPEATED, &messages[VALUE]}),
    MESSAGE("Timestamp", TIMESTAMP, {"seconds", 1, PROTO_TYPE_INT64},
            {"nanos", 2, PROTO_TYPE_INT32}),
    MESSAGE("Duration", DURATION, {"seconds", 1, PROTO_TYPE_INT64}, {"nanos", 2, PROTO_TYPE_INT32}),
    MESSAGE("Any", PLAIN, {"type_url", 1, PROTO_TYPE_STRING}, {"value", 2, PROTO_TYPE_BYTES}),
    MESSAGE("FieldMask", PLAIN, {"paths", 1, PROTO_TYPE_STRING, PROTO_REPEATED}),
    {PACKAGE "Empty"},
    WRAPPER("DoubleValue", DOUBLE),
    WRAPPER("FloatValue", FLOAT),
    WRAPPER("Int64Value", INT64),
    WRAPPER("UInt64Value", UINT64),
    WRAPPER("Int32Value", INT32),
    WRAPPER("UInt32Value", UINT32),
    WRAPPER("BoolValue", BOOL),
    WRAPPER("StringValue", STRING),
    WRAPPER("BytesValue", BYTES),
};

const ProtoMessage *proto_known_message(const char *name) {
    for (size_t i = 0; i < MESSAGE_COUNT; i++)
        if (!strcmp(messages[i].name, name)) return &messages[i];
    return NULL;
}

const ProtoEnum *proto_known_enum(const char *name) {
    return strcmp(name, PACKAGE "NullValue") ? NULL : &null_value;
}
