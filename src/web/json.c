#include "web/json.h"

#include "values/array.h"
#include "values/datetime.h"
#include "values/json_scan.h"
#include "values/number.h"
#include "values/utf8.h"

#include <math.h>

#define EXACT_INTEGER_MAX ((INT64_C(1) << 53) - 1)

typedef struct ValueWriter {
    TextStyle style;
    Buf *out;
    Buf text;
} ValueWriter;

static bool is_number(TypeId type, Datum value) {
    if (type == TYPE_FLOAT4 || type == TYPE_FLOAT8) return isfinite(value.f);
    return type_is_integer(type) && value.i >= -EXACT_INTEGER_MAX && value.i <= EXACT_INTEGER_MAX;
}

/* In JSON, a line break can only be white space. */
static void write_document(ValueWriter *writer, Type type, Datum value) {
    Buf *out = writer->out;
    size_t start = out->len;
    datum_print(type, value, &writer->style, out);
    for (size_t i = start; i < out->len; i++)
        if (out->data[i] == '\n' || out->data[i] == '\r') out->data[i] = ' ';
}

static void write_string(ValueWriter *writer, Type type, Datum value) {
    writer->text.len = 0;
    if (type_info(type.id)->category == 'D')
        datetime_print_iso(type.id, value.i, writer->style.zone, &writer->text);
    else
        datum_print(type, value, &writer->style, &writer->text);
    json_quote(buf_bytes(&writer->text), writer->out);
}

static void write_value(ValueWriter *writer, Type type, const Datum *value);

static void write_dimension(ValueWriter *writer, const ArrayShape *shape, int dim,
                            ArrayIter *iter) {
    buf_byte(writer->out, '[');
    for (int32_t i = 0; i < shape->lengths[dim]; i++) {
        if (i) buf_byte(writer->out, ',');
        if (dim + 1 < shape->dims) {
            write_dimension(writer, shape, dim + 1, iter);
            continue;
        }
        Datum element;
        bool is_null = true;
        array_next(iter, &element, &is_null);
        write_value(writer, iter->element, is_null ? NULL : &element);
    }
    buf_byte(writer->out, ']');
}

static void write_value(ValueWriter *writer, Type type, const Datum *value) {
    if (!value) {
        buf_str(writer->out, "null");
    } else if (type.id == TYPE_BOOL) {
        buf_str(writer->out, value->i ? "true" : "false");
    } else if (is_number(type.id, *value)) {
        datum_print(type, *value, &writer->style, writer->out);
    } else if (type.id == TYPE_JSON || type.id == TYPE_JSONB) {
        write_document(writer, type, *value);
    } else if (type_is_array(type.id)) {
        ArrayShape shape = array_shape(*value);
        ArrayIter iter = array_iter(type, *value);
        write_dimension(writer, &shape, 0, &iter);
    } else {
        write_string(writer, type, *value);
    }
}

void json_write_row(const Batch *rows, size_t row, size_t first, TextStyle style, Buf *out) {
    ValueWriter writer = {style, out};
    writer.style.short_floats = false;
    buf_byte(out, '[');
    for (size_t c = first; c < rows->width; c++) {
        const Vec *vec = &rows->columns[c];
        if (c > first) buf_byte(out, ',');
        write_value(&writer, vec->type, vec->nulls[row] ? NULL : &vec->values[row]);
    }
    buf_byte(out, ']');
    buf_free(&writer.text);
}

void json_write_columns(const ResultColumnList *columns, size_t first, Arena *arena, Buf *out) {
    buf_str(out, "\"columns\":[");
    for (size_t c = first; c < columns->len; c++) {
        if (c > first) buf_byte(out, ',');
        json_quote(bytes_of_str(columns->items[c].name), out);
    }
    buf_str(out, "],\"types\":[");
    for (size_t c = first; c < columns->len; c++) {
        if (c > first) buf_byte(out, ',');
        json_quote(bytes_of_str(type_display(arena, columns->items[c].type)), out);
    }
    buf_byte(out, ']');
}

/* A message may quote a header, which can hold any bytes. */
static void write_member(const char *name, const char *text, Buf *out) {
    if (!*text) return;
    buf_printf(out, ",\"%s\":", name);
    json_quote(bytes_of(text, utf8_valid_prefix(bytes_of_str(text))), out);
}

void json_write_error(const Error *err, const char *sql, Buf *out) {
    buf_printf(out, "{\"code\":\"%s\"", err->sqlstate);
    write_member("message", err->message, out);
    write_member("detail", err->detail, out);
    write_member("hint", err->hint, out);
    if (sql && err->position > 0 && (size_t)err->position <= strlen(sql) + 1)
        buf_printf(out, ",\"position\":%zu",
                   utf8_length(bytes_of(sql, (size_t)err->position - 1)) + 1);
    buf_byte(out, '}');
}
