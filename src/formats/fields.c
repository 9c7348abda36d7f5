#include "formats/fields.h"

#include "values/forms.h"

FieldWriter field_writer(const Vec *vec, bool binary, const TextStyle *style) {
    const TypeForms *forms = type_info(vec->type.id)->forms;
    FieldForm form = forms == &text_forms ? FIELD_RAW : binary ? FIELD_BINARY : FIELD_TEXT;
    return (FieldWriter){*vec, form, forms, style};
}

void counted_row_write(const FieldWriter *writers, size_t width, size_t row, size_t limit,
                       Buf *out) {
    uint16_t count = __builtin_bswap16((uint16_t)width);
    buf_append(out, &count, sizeof count);
    for (const FieldWriter *writer = writers; writer < writers + width; writer++) {
        uint32_t len = UINT32_MAX;
        buf_append(out, &len, sizeof len);
        if (writer->vec.nulls[row]) continue;
        size_t start = out->len;
        field_write(writer, row, out);
        len = __builtin_bswap32((uint32_t)(out->len - start));
        memcpy(out->data + start - sizeof len, &len, sizeof len);
        if (out->len > limit) return;
    }
}

bool counted_fields_read(Reader *reader, size_t count, Arena *arena, FieldList *fields) {
    for (size_t i = 0; i < count && !reader->failed; i++) {
        int32_t len = (int32_t)reader_be(reader, 4);
        if (len < -1) return false;
        list_push(arena, fields, {reader_take(reader, (size_t)MAX(len, 0)), len == -1});
    }
    return !reader->failed;
}
