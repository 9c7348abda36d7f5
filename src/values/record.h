/* values/record.h: row values, as REPR_BYTES. The type says nothing of its fields; the value does.
 * Stored format: a byte that counts how deep records and arrays nest in it, then for each field
 * its type's OID and modifier as varints, its name with its length, and its exact bytes. */
#pragma once

#include "values/encoding.h"

typedef struct RecordField {
    Bytes name;
    Type type;
    Datum value;
    bool is_null;
} RecordField;

/* Reads fields in order. They borrow from the record. */
Reader record_iter(Datum record);
bool record_next(Reader *iter, RecordField *field); /* False after the last. */

Buf record_builder(Arena *arena);
void record_add(Buf *builder, const RecordField *field); /* Copies it. */
MUST_USE bool record_finish(const Buf *builder, Datum *out, Error *err);
