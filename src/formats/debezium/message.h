/* formats/debezium/message.h: a key or value in JSON or Avro, as jsonb and its fields' encodings.
 * Each message is read with its own writer's schema, since a unit or a scale may change with it.
 * Ownership and threads: as for a Decoder. */
#pragma once

#include "formats/debezium/value.h"
#include "formats/decoder.h"

typedef struct MessageReader MessageReader;

typedef struct DebeziumMessage {
    Bytes payload;
    const FieldEncoding *encodings; /* By the spec's columns. They last until the next read. */
} DebeziumMessage;

/* `spec` must outlive the reader. */
MUST_USE MessageReader *debezium_reader_open(const Format *format, const DecoderSpec *spec,
                                             Arena *arena, Error *err);
MUST_USE bool debezium_message_read(MessageReader *reader, Bytes record, Arena *arena,
                                    DebeziumMessage *out, Error *err);

/* A row's field, by its exact name or else ignoring case. */
Bytes debezium_field(Bytes row, const char *name);
