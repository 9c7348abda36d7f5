/* formats/fields.h: a row as a list of fields, which is how COPY's formats and DataRow see it. */
#pragma once

#include "values/batch.h"

/* One value as it was read, before it has a type. */
typedef struct Field {
    Bytes bytes; /* Without quotes or escapes. */
    bool is_null;
} Field;
typedef LIST(Field) FieldList;

typedef enum FieldForm { FIELD_RAW, FIELD_TEXT, FIELD_BINARY } FieldForm;

/* Writes one column's values. Its type is looked up once, not for each row. */
typedef struct FieldWriter {
    Vec vec;
    FieldForm form; /* FIELD_RAW where the stored bytes are already the wanted form. */
    const TypeForms *forms;
    const TextStyle *style;
} FieldWriter;

FieldWriter field_writer(const Vec *vec, bool binary, const TextStyle *style);

/* The value must not be NULL. */
static inline void field_write(const FieldWriter *writer, size_t row, Buf *out) {
    Datum value = writer->vec.values[row];
    if (writer->form == FIELD_RAW)
        buf_add(out, value.bytes);
    else if (writer->form == FIELD_TEXT)
        writer->forms->print(writer->vec.type, value, writer->style, out);
    else
        writer->forms->send(writer->vec.type, value, out);
}

/* A counted row is a 16-bit count and then each value after its 32-bit length, -1 for NULL: the
 * body of a DataRow message and a row of binary COPY. It stops early once `out` is longer than
 * `limit`. */
void counted_row_write(const FieldWriter *writers, size_t width, size_t row, size_t limit,
                       Buf *out);

/* Appends `count` values. False if the input ends first, or with a length below -1. */
MUST_USE bool counted_fields_read(Reader *reader, size_t count, Arena *arena, FieldList *fields);
