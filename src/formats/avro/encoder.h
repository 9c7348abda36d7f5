/* formats/avro/encoder.h: rows as Avro records, through avro-c. docs/kafka-sink.md has the types.
 * Ownership: an encoder lives in the arena that opened it.
 * Threads:   one user at a time. */
#pragma once

#include "formats/decoder.h"

typedef enum AvroShape {
    AVRO_SHAPE_KEY,
    AVRO_SHAPE_VALUE,
    AVRO_SHAPE_CHANGE /* Debezium's envelope around two values. */
} AvroShape;

/* One key's change in a batch. A row of -1 is none. */
typedef struct RowChange {
    ptrdiff_t before, after;
    const char *op;
    int64_t timestamp_ms;
} RowChange;

typedef struct AvroEncoder AvroEncoder;

/* The columns must outlive it. */
MUST_USE AvroEncoder *avro_encoder_open(const DecoderColumn *columns, size_t count, AvroShape shape,
                                        Arena *arena, Error *err);
const char *avro_encoder_schema(const AvroEncoder *encoder);

/* Each appends to `out`, and fails on a value that its Avro type cannot hold. The second is for
 * AVRO_SHAPE_CHANGE and the first for the others. */
MUST_USE bool avro_encode_row(AvroEncoder *encoder, const Batch *batch, size_t row, Buf *out,
                              Error *err);
MUST_USE bool avro_encode_change(AvroEncoder *encoder, const Batch *batch, const RowChange *change,
                                 Buf *out, Error *err);
