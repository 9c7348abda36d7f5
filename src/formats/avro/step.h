/* formats/avro/step.h: how to read one value that was written with one type as another type.
 * Schema resolution is done here once, so reading compares no names and looks nothing up.
 * Ownership: steps live in the arena that compiled them, and borrow both schemas. */
#pragma once

#include "formats/avro/schema.h"

typedef enum AvroOp {
    AVRO_OP_MISMATCH, /* An error only when it is reached: it may be in a branch never taken. */
    AVRO_OP_NULL,
    AVRO_OP_BOOLEAN,
    AVRO_OP_INT,
    AVRO_OP_LONG,
    AVRO_OP_LONG_AS_FLOAT,
    AVRO_OP_LONG_AS_DOUBLE,
    AVRO_OP_FLOAT,
    AVRO_OP_DOUBLE,
    AVRO_OP_BYTES,
    AVRO_OP_STRING,
    AVRO_OP_ENUM,
    AVRO_OP_DECIMAL,
    AVRO_OP_BIG_DECIMAL,
    AVRO_OP_UUID_TEXT,
    AVRO_OP_DATE,
    AVRO_OP_TIME,
    AVRO_OP_TIMESTAMP,
    AVRO_OP_DURATION,
    AVRO_OP_RECORD,
    AVRO_OP_ARRAY,
    AVRO_OP_MAP,
    AVRO_OP_UNION, /* The writer's. */
} AvroOp;

typedef struct AvroStep AvroStep;

/* A field of the writer's, in its order, or after those a field that only the reader has. */
typedef struct AvroMember {
    const AvroField *field; /* The reader's; NULL if it has none, and the value is skipped. */
    Bytes name;
    const AvroType *written; /* NULL if the writer has none, and `fallback` is read instead. */
    Bytes fallback;
    const AvroStep *step;
} AvroMember;

struct AvroStep {
    AvroOp op;
    Type type; /* Of the result. */
    const AvroType *writer, *reader;
    int64_t unit_us;
    int scale;            /* Of a decimal as it was written. */
    const Bytes *symbols; /* By the writer's index; `ptr` is NULL if the reader has none. */
    const AvroStep *items;
    const AvroStep **branches;
    LIST(AvroMember) members;
    const char *problem;
};

const AvroStep *avro_resolve(const AvroType *writer, const AvroType *reader, Arena *arena);
