/* formats/protobuf/wire.h: Protobuf's wire format, which can be walked without a schema. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

enum { PROTO_DEPTH_MAX = 100 };

typedef enum ProtoWire {
    PROTO_VARINT,
    PROTO_FIXED64,
    PROTO_SIZED,
    PROTO_GROUP,
    PROTO_GROUP_END,
    PROTO_FIXED32,
} ProtoWire;

typedef struct ProtoItem {
    uint32_t number;
    ProtoWire wire;
    uint64_t bits; /* Of a varint or a fixed value; else 0. */
    Bytes bytes;   /* Of a sized value or a group, borrowed from the input; else empty. */
} ProtoItem;

/* Reads a tag and its value. */
MUST_USE bool proto_read_item(Reader *reader, ProtoItem *item, Error *err);

/* Reads a varint or a fixed value that has no tag. Sets `reader->failed` if it is cut short. */
uint64_t proto_read_bits(Reader *reader, ProtoWire wire);

/* Each returns false. */
bool proto_malformed(const char *reason, Error *err);
bool proto_depth_error(Error *err);
