/* formats/protobuf/message.h: sorts a message's bytes into the values of its fields.
 * A value is a Datum: `i` for integers, bools and enums, with the bits of an unsigned one; `f` for
 * floats; `bytes`, borrowed from the record, for strings and for messages, which are split in their
 * turn only if they are wanted. */
#pragma once

#include "formats/protobuf/schema.h"

enum { PROTO_VALUES_MAX = 2000000 };

/* The reading of one record. */
typedef struct ProtoRead {
    Arena *scratch;
    Error *err;
    int depth;
    size_t values; /* So far. Each field of each message split counts as one more. */
} ProtoRead;

/* A repeated field's elements, a scalar's one value, or the parts that merge into one message. */
typedef struct ProtoValues {
    Datum *items;
    size_t len, cap;
    Datum first; /* Where `items` points until it grows. */
} ProtoValues;

/* The values of each of `message->fields`, with defaults filled in; NULL on an error. Unknown
 * fields are skipped, and of a oneof only the last member is kept. */
MUST_USE const ProtoValues *proto_split(ProtoRead *read, const ProtoMessage *message,
                                        const Datum *parts, size_t part_count);

/* A Timestamp or a Duration. Fails outside the range that Protobuf gives it. */
typedef struct ProtoTime {
    int64_t seconds, nanos;
} ProtoTime;

MUST_USE bool proto_time(const ProtoMessage *message, const ProtoValues *fields, ProtoTime *out,
                         Error *err);
