/* formats/debezium/envelope.h: a Debezium record to a row and the event that says what to do with
 * it. Ownership and threads: as for a Decoder. */
#pragma once

#include "formats/debezium/event.h"
#include "formats/decoder.h"

typedef struct Debezium Debezium;

/* The specs must outlive it. */
MUST_USE Debezium *debezium_open(const Format *key_format, const DecoderSpec *key,
                                 const Format *value_format, const DecoderSpec *value, Arena *arena,
                                 Error *err);

/* Sets both specs' columns at `row`, to NULL where the event has no value. */
MUST_USE bool debezium_decode(Debezium *debezium, Bytes key, Bytes value, Vec *columns, size_t row,
                              Arena *arena, ChangeEvent *event, Error *err);
