/* values/record.c: reading and building records, their forms and their order. */
#include "values/record.h"

#include "values/array.h"
#include "values/forms.h"

Reader record_iter(Datum record) {
    return reader_of(bytes_of(record.bytes.ptr + 1, record.bytes.len - 1));
}

bool record_next(Reader *iter, RecordField *field) {
    if (!iter->left) return false;
    field->type.id = (TypeId)reader_uint(iter);
    field->type.mod = (int32_t)reader_int(iter);
    field->name = reader_bytes(iter);
    const uint8_t *end = exact_get(iter->at, field->type, &field->value, &field->is_null);
    reader_take(iter, (size_t)(end - iter->at));
    return true;
}

Buf record_builder(Arena *arena) {
    Buf builder = {.arena = arena};
    buf_byte(&builder, 0);
    return builder;
}

static int nesting_of(Type type, Datum value) {
    if (type.id == TYPE_RECORD) return 1 + value.bytes.ptr[0];
    if (type_info(type.id)->element != TYPE_RECORD) return 0;
    int deepest = 0;
    ArrayIter iter = array_iter(type, value);
    for (bool is_null; array_next(&iter, &value, &is_null);)
        if (!is_null) deepest = MAX(deepest, 1 + value.bytes.ptr[0]);
    return 1 + deepest;
}

void record_add(Buf *builder, const RecordField *field) {
    if (builder->len > VALUE_MAX_BYTES) return;
    int nesting = field->is_null ? 0 : nesting_of(field->type, field->value);
    builder->data[0] = (uint8_t)MAX(builder->data[0], nesting);
    buf_put_uint(builder, field->type.id);
    buf_put_int(builder, field->type.mod);
    buf_put_bytes(builder, field->name);
    exact_put(builder, field->type, field->is_null ? NULL : &field->value);
}

/* Each level of nesting can double the text, and printing cannot fail, so the limit halves. */
bool record_finish(const Buf *builder, Datum *out, Error *err) {
    int nesting = builder->data[0];
    out->bytes = buf_bytes(builder);
    if (builder->len <= VALUE_MAX_BYTES >> nesting) return true;
    if (nesting)
        return error_set(err, SQLSTATE_STATEMENT_TOO_COMPLEX,
                         "row is nested too deeply for its size");
    return error_set(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                     "row size exceeds the maximum allowed (%zu)", VALUE_MAX_BYTES);
}

static bool record_receive(Type type, Bytes binary, Arena *arena, Datum *out, Error *err) {
    return error_set(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                     "input of anonymous composite types is not implemented");
}

static bool record_parse(Type type, Bytes text, const TextStyle *style, Arena *arena, Datum *out,
                         Error *err) {
    return record_receive(type, text, arena, out, err);
}

static bool needs_quotes(Bytes text) {
    for (size_t i = 0; i < text.len; i++) {
        uint8_t c = text.ptr[i];
        if (c == '"' || c == '\\' || c == '(' || c == ')' || c == ',' || is_input_space(c))
            return true;
    }
    return !text.len;
}

static void put_field_text(Bytes text, Buf *out) {
    if (!needs_quotes(text)) {
        buf_add(out, text);
        return;
    }
    buf_byte(out, '"');
    for (size_t i = 0; i < text.len; i++) {
        if (text.ptr[i] == '"' || text.ptr[i] == '\\') buf_byte(out, text.ptr[i]);
        buf_byte(out, text.ptr[i]);
    }
    buf_byte(out, '"');
}

static void record_print(Type type, Datum record, const TextStyle *style, Buf *out) {
    Reader iter = record_iter(record);
    Buf text = {0};
    buf_byte(out, '(');
    for (RecordField field; record_next(&iter, &field); text.len = 0) {
        if (!field.is_null) {
            datum_print(field.type, field.value, style, &text);
            put_field_text(buf_bytes(&text), out);
        }
        if (iter.left) buf_byte(out, ',');
    }
    buf_byte(out, ')');
    buf_free(&text);
}

static void record_send(Type type, Datum record, Buf *out) {
    RecordField field;
    size_t count = 0;
    for (Reader iter = record_iter(record); record_next(&iter, &field);) count++;
    buf_put_be(out, count, 4);
    for (Reader iter = record_iter(record); record_next(&iter, &field);) {
        buf_put_be(out, field.type.id, 4);
        datum_send_sized(field.type, field.is_null ? NULL : &field.value, out);
    }
}

/* Field by field, with NULLs last. Names do not count. */
static void record_sort_bytes(Type type, Datum record, Buf *out) {
    RecordField field;
    for (Reader iter = record_iter(record); record_next(&iter, &field);)
        key_put(out, field.type, (SortKey){0}, field.is_null ? NULL : &field.value);
}

const TypeForms record_forms = {record_parse, record_print, record_receive,
                                record_send,  NULL,         record_sort_bytes};
