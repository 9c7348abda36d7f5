/* formats/protobuf/header.h: a registry's header, which names a schema and then a message in it.
 * Fields are known by number, so the reader's schema reads any version of its message, and the
 * writer's is needed only to tell that a record is that message. */
#pragma once

#include "formats/decoder.h"

typedef struct ProtoWriter ProtoWriter;

typedef struct ProtoHeaders {
    const FormatSchemaList *writers;
    const char *message;
    Arena arena; /* The owner releases it. */
    LIST(ProtoWriter *) seen;
} ProtoHeaders;

/* Takes the header off `record`. Fails unless it names `headers->message`. */
MUST_USE bool proto_header_take(ProtoHeaders *headers, Bytes *record, Arena *scratch, Error *err);
