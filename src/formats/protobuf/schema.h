/* formats/protobuf/schema.h: message types, read from the descriptors that protoc compiles.
 * Ownership: they live in the arena given and borrow from the files' bytes.
 * Threads:   they never change, so any thread may share them. */
#pragma once

#include "formats/protobuf/wire.h"
#include "values/datum.h"

/* Numbered as in descriptor.proto. A group becomes a PROTO_TYPE_MESSAGE. */
typedef enum ProtoType {
    PROTO_TYPE_DOUBLE = 1,
    PROTO_TYPE_FLOAT,
    PROTO_TYPE_INT64,
    PROTO_TYPE_UINT64,
    PROTO_TYPE_INT32,
    PROTO_TYPE_FIXED64,
    PROTO_TYPE_FIXED32,
    PROTO_TYPE_BOOL,
    PROTO_TYPE_STRING,
    PROTO_TYPE_GROUP,
    PROTO_TYPE_MESSAGE,
    PROTO_TYPE_BYTES,
    PROTO_TYPE_UINT32,
    PROTO_TYPE_ENUM,
    PROTO_TYPE_SFIXED32,
    PROTO_TYPE_SFIXED64,
    PROTO_TYPE_SINT32,
    PROTO_TYPE_SINT64,
} ProtoType;

/* What it means that a record leaves a field out. */
typedef enum ProtoLabel {
    PROTO_DEFAULTED, /* It has its default. */
    PROTO_OPTIONAL,  /* It has no value. */
    PROTO_REQUIRED,
    PROTO_REPEATED,
} ProtoLabel;

typedef struct ProtoEnumValue {
    Bytes name;
    int32_t number;
} ProtoEnumValue;
typedef LIST(ProtoEnumValue) ProtoEnum;

typedef struct ProtoMessage ProtoMessage;

typedef struct ProtoField {
    const char *name;
    uint32_t number;
    ProtoType type;
    ProtoLabel label;
    const ProtoMessage *message;
    const ProtoEnum *enumeration;
    uint32_t oneof; /* From 1; 0 for none. */
    size_t place;   /* In the order of declaration. */
    Datum default_value;
} ProtoField;

typedef enum ProtoKind {
    PROTO_KIND_PLAIN,
    PROTO_KIND_MAP_ENTRY, /* Its two fields are the key and the value. */
    PROTO_KIND_TIMESTAMP,
    PROTO_KIND_DURATION,
    PROTO_KIND_WRAPPER, /* Stands for its one field, as Int32Value, Struct and ListValue do. */
    PROTO_KIND_VALUE,
} ProtoKind;

struct ProtoMessage {
    const char *name; /* With its package. */
    ProtoKind kind;
    LIST(ProtoField) fields; /* By number. */
    size_t oneof_count;
};

static inline bool proto_is_map(const ProtoField *field) {
    return field->label == PROTO_REPEATED && field->message &&
           field->message->kind == PROTO_KIND_MAP_ENTRY;
}

typedef LIST(Bytes) ProtoFiles; /* Each is a FileDescriptorProto. */

/* Adds the files in `text`: a FileDescriptorSet as `\x` and hexadecimal digits, or one file in
 * base64, as a registry gives it. */
MUST_USE bool proto_files_add(ProtoFiles *files, const char *text, Arena *arena, Error *err);

/* The full name of the message that `indexes` lead to in `file`: the first counts the file's
 * messages, and each further one the messages nested in the last. NULL if there is none. */
const char *proto_message_name(Bytes file, const int64_t *indexes, size_t count, Arena *arena);

/* The message called `name`, and through it all that it uses. Fails if a file is not valid or an
 * import is missing, other than Google's well-known types. */
MUST_USE const ProtoMessage *proto_schema_read(const ProtoFiles *files, const char *name,
                                               Arena *arena, Error *err);

/* A well-known type by its full name; NULL if there is none. */
const ProtoMessage *proto_known_message(const char *name);
const ProtoEnum *proto_known_enum(const char *name);
