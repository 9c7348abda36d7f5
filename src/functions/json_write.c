/* functions/json_write.c: SQL values as json or jsonb. */
#include "functions/json.h"
#include "values/datetime.h"
#include "values/number.h"
#include "values/numeric.h"
#include "values/record.h"

#include <math.h>

JsonWriter json_writer(Call *call) {
    Buf empty = {.arena = call->arena};
    return (JsonWriter){call, call->out.type.id == TYPE_JSONB, empty, jsonb_builder(call->arena),
                        empty};
}

void json_layout(JsonWriter *writer, const char *text) {
    if (!writer->is_binary) buf_str(&writer->text, text);
}

void json_open(JsonWriter *writer, JsonKind kind) {
    if (writer->is_binary) jsonb_open(&writer->builder, kind);
    json_layout(writer, kind == JSON_KIND_OBJECT ? "{" : "[");
}

void json_close(JsonWriter *writer, JsonKind kind) {
    if (writer->is_binary) jsonb_close(&writer->builder);
    json_layout(writer, kind == JSON_KIND_OBJECT ? "}" : "]");
}

void json_put_key(JsonWriter *writer, Bytes key, const char *colon) {
    if (writer->is_binary)
        jsonb_add_key(&writer->builder, key);
    else
        json_quote(key, &writer->text);
    json_layout(writer, colon);
}

static bool check_size(JsonWriter *writer) {
    return writer->is_binary ? jsonb_check_size(&writer->builder, writer->call->err)
                             : check_length(writer->call, writer->text.len);
}

bool json_finish(JsonWriter *writer, Datum *out) {
    return writer->is_binary ? jsonb_finish(&writer->builder, out, writer->call->err)
                             : return_buf(writer->call, &writer->text, out);
}

/* Valid until the next call. */
static Bytes scalar_text(JsonWriter *writer, Type type, Datum value) {
    const TextStyle *style = &writer->call->env->style;
    if (type.id == TYPE_BOOL) return bytes_of_str(value.i ? "true" : "false");
    if (type_info(type.id)->category == 'S') return value.bytes;
    writer->scratch.len = 0;
    if (type_info(type.id)->category == 'D')
        datetime_print_iso(type.id, value.i, style->zone, &writer->scratch);
    else
        datum_print(type, value, style, &writer->scratch);
    return buf_bytes(&writer->scratch);
}

/* Whether it is written without quotes. JSON has no NaN or infinity. */
static bool is_bare(TypeId id, Datum value) {
    if (id == TYPE_NUMERIC) return numeric_is_finite(value.numeric);
    if (type_info(id)->repr == REPR_FLOAT) return isfinite(value.f);
    return type_is_integer(id) || id == TYPE_BOOL || id == TYPE_JSON || id == TYPE_JSONB;
}

static void put_text_scalar(JsonWriter *writer, Type type, Datum value) {
    Bytes text = scalar_text(writer, type, value);
    if (is_bare(type.id, value))
        buf_add(&writer->text, text);
    else
        json_quote(text, &writer->text);
}

static bool put_binary_scalar(JsonWriter *writer, Type type, Datum value) {
    JsonbBuilder *builder = &writer->builder;
    if (!is_bare(type.id, value))
        jsonb_add_string(builder, scalar_text(writer, type, value));
    else if (type.id == TYPE_JSONB)
        jsonb_add(builder, value.bytes);
    else if (type.id == TYPE_NUMERIC)
        jsonb_add_number(builder, value.numeric);
    else if (type_is_integer(type.id))
        jsonb_add_number(builder, numeric_from_int64(value.i));
    else
        return jsonb_add_json(builder, scalar_text(writer, type, value), writer->call->err);
    return true;
}

static bool put_dimension(JsonWriter *writer, const ArrayShape *shape, int dim, ArrayIter *iter,
                          const char *comma) {
    json_open(writer, JSON_KIND_ARRAY);
    for (int32_t i = 0; i < shape->lengths[dim]; i++) {
        if (i) json_layout(writer, comma);
        if (dim + 1 < shape->dims) {
            if (!put_dimension(writer, shape, dim + 1, iter, ",")) return false;
            continue;
        }
        Datum value;
        bool is_null = true;
        array_next(iter, &value, &is_null);
        if (!json_put_datum(writer, iter->element, is_null ? NULL : &value, ",")) return false;
    }
    json_close(writer, JSON_KIND_ARRAY);
    return true;
}

static bool put_record(JsonWriter *writer, Datum record, const char *comma) {
    json_open(writer, JSON_KIND_OBJECT);
    RecordField field;
    for (Reader iter = record_iter(record); record_next(&iter, &field);) {
        json_put_key(writer, field.name, ":");
        if (!json_put_datum(writer, field.type, field.is_null ? NULL : &field.value, ","))
            return false;
        if (iter.left) json_layout(writer, comma);
    }
    json_close(writer, JSON_KIND_OBJECT);
    return true;
}

bool json_put_datum(JsonWriter *writer, Type type, const Datum *value, const char *comma) {
    if (!check_size(writer)) return false;
    if (!value) {
        if (writer->is_binary) jsonb_add(&writer->builder, jsonb_literal(JSON_KIND_NULL));
        json_layout(writer, "null");
        return true;
    }
    if (type.id == TYPE_RECORD) return put_record(writer, *value, comma);
    if (type_info(type.id)->element) {
        ArrayShape shape = array_shape(*value);
        ArrayIter iter = array_iter(type, *value);
        return put_dimension(writer, &shape, 0, &iter, comma);
    }
    if (writer->is_binary) return put_binary_scalar(writer, type, *value);
    put_text_scalar(writer, type, *value);
    return true;
}

bool json_put_datum_key(JsonWriter *writer, Type type, Datum key, const char *colon) {
    if (type_info(type.id)->element || type.id == TYPE_RECORD || type.id == TYPE_JSON ||
        type.id == TYPE_JSONB)
        return error_set(writer->call->err, SQLSTATE_INVALID_PARAMETER_VALUE,
                         "key value must be scalar, not array, composite, or json");
    json_put_key(writer, scalar_text(writer, type, key), colon);
    return true;
}
