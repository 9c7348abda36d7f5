/* formats/avro/column.h: takes a value of the reader's schema to a column's type. */
#pragma once

#include "formats/avro/input.h"
#include "formats/json_field.h"

typedef struct AvroColumn {
    Bytes name;
    int position;
    bool not_null;
    const AvroField *field; /* NULL if the column takes the whole record. */
    Type decoded;           /* What the schema gives, before any conversion. */
    bool is_json, converts;
    JsonTarget target;
} AvroColumn;

/* Fails if no value of `type` could fill the column. */
MUST_USE bool avro_column_init(AvroColumn *out, const DecoderColumn *column, const AvroType *type,
                               int64_t epoch_unit_us, Arena *arena, Error *err);
MUST_USE bool avro_column_convert(const AvroColumn *column, AvroInput *in, Datum *value);

static ALWAYS_INLINE bool avro_column_read(const AvroColumn *column, AvroInput *in,
                                           const AvroStep *step, Datum *value, bool *is_null) {
    if (!avro_choose(in, &step)) return false;
    *is_null = step->op == AVRO_OP_NULL;
    if (*is_null)
        return !column->not_null || error_set(in->err, SQLSTATE_NOT_NULL_VIOLATION,
                                              "it is null, but its column is NOT NULL");
    bool ok = column->is_json ? avro_read_jsonb(in, step, value) : avro_read_value(in, step, value);
    return ok && (!column->converts || avro_column_convert(column, in, value));
}
