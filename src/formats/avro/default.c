/* formats/avro/default.c: encodes a field's default as a writer would have, so that it is read,
 * logical type and all, by the same steps as any other value. */
#include "formats/avro/schema.h"
#include "values/utf8.h"

#include <math.h>

/* Defaults can refer to each other, and a union's branches are tried in turn. */
enum { ATTEMPTS_MAX = 100000 };

typedef struct Encoder {
    Buf out;
    size_t attempts;
} Encoder;

static Bytes string_of(const json_t *json) {
    return bytes_of(json_string_value(json), json_string_length(json));
}

/* Each character stands for one byte. */
static bool put_binary(Buf *out, const AvroType *type, const json_t *json) {
    if (!json_is_string(json)) return false;
    Bytes text = string_of(json);
    size_t len = utf8_length(text);
    if (type->kind == AVRO_BYTES) buf_put_int(out, (int64_t)len);
    for (const uint8_t *at = text.ptr; at < text.ptr + text.len;) {
        uint32_t code = utf8_next(&at);
        if (code > UINT8_MAX) return false;
        buf_byte(out, (uint8_t)code);
    }
    return type->kind == AVRO_BYTES || len == type->size;
}

static void put_string(Buf *out, Bytes text) {
    buf_put_int(out, (int64_t)text.len);
    buf_add(out, text);
}

static bool put_real(Buf *out, AvroKind kind, const json_t *json) {
    double value = json_number_value(json);
    Bytes word = string_of(json);
    if (bytes_equal(word, bytes_of_str("NaN")))
        value = NAN;
    else if (bytes_equal(word, bytes_of_str("Infinity")))
        value = INFINITY;
    else if (bytes_equal(word, bytes_of_str("-Infinity")))
        value = -INFINITY;
    else if (!json_is_number(json))
        return false;
    if (kind == AVRO_FLOAT)
        buf_append(out, &(float){(float)value}, sizeof(float));
    else
        buf_append(out, &value, sizeof value);
    return true;
}

static bool put_value(Encoder *encoder, const AvroType *type, const json_t *json, int depth);

static bool put_record(Encoder *encoder, const AvroType *type, const json_t *json, int depth) {
    if (!json_is_object(json)) return false;
    for (size_t i = 0; i < type->fields.len; i++) {
        const AvroField *field = &type->fields.items[i];
        const json_t *value = json_object_get(json, field->name);
        if (!put_value(encoder, field->type, value ? value : field->default_value, depth))
            return false;
    }
    return true;
}

static bool put_array(Encoder *encoder, const AvroType *type, const json_t *json, int depth) {
    size_t count = json_array_size(json);
    if (count) buf_put_int(&encoder->out, (int64_t)count);
    for (size_t i = 0; i < count; i++)
        if (!put_value(encoder, type->items, json_array_get(json, i), depth)) return false;
    buf_put_int(&encoder->out, 0);
    return json_is_array(json);
}

static bool put_map(Encoder *encoder, const AvroType *type, const json_t *json, int depth) {
    const char *key;
    const json_t *value;
    if (json_object_size(json)) buf_put_int(&encoder->out, (int64_t)json_object_size(json));
    json_object_foreach((json_t *)json, key, value) {
        put_string(&encoder->out, bytes_of_str(key));
        if (!put_value(encoder, type->items, value, depth)) return false;
    }
    buf_put_int(&encoder->out, 0);
    return json_is_object(json);
}

static bool put_union(Encoder *encoder, const AvroType *type, const json_t *json, int depth) {
    size_t start = encoder->out.len;
    for (size_t i = 0; i < type->branches.len; i++) {
        encoder->out.len = start;
        buf_put_int(&encoder->out, (int64_t)i);
        if (put_value(encoder, type->branches.items[i], json, depth)) return true;
    }
    return false;
}

static bool put_value(Encoder *encoder, const AvroType *type, const json_t *json, int depth) {
    if (!json || depth > AVRO_DEPTH_MAX || ++encoder->attempts > ATTEMPTS_MAX) return false;
    Buf *out = &encoder->out;
    int64_t integer = json_integer_value(json);
    switch (type->kind) {
    case AVRO_NULL: return json_is_null(json);
    case AVRO_BOOLEAN: buf_byte(out, json_is_true(json)); return json_is_boolean(json);
    case AVRO_INT:
    case AVRO_LONG:
        buf_put_int(out, integer);
        return json_is_integer(json) && (type->kind == AVRO_LONG || integer == (int32_t)integer);
    case AVRO_FLOAT:
    case AVRO_DOUBLE: return put_real(out, type->kind, json);
    case AVRO_BYTES:
    case AVRO_FIXED: return put_binary(out, type, json);
    case AVRO_STRING: put_string(out, string_of(json)); return json_is_string(json);
    case AVRO_ENUM:
        integer =
            json_is_string(json) ? avro_find_name(&type->symbols, json_string_value(json)) : -1;
        buf_put_int(out, integer);
        return integer >= 0;
    case AVRO_RECORD: return put_record(encoder, type, json, depth + 1);
    case AVRO_ARRAY: return put_array(encoder, type, json, depth + 1);
    case AVRO_MAP: return put_map(encoder, type, json, depth + 1);
    case AVRO_UNION: return put_union(encoder, type, json, depth);
    }
    return false;
}

bool avro_encode_default(const AvroField *field, Arena *arena, Bytes *out) {
    Encoder encoder = {{.arena = arena}};
    buf_reserve(&encoder.out, 1); /* So that even an empty encoding has an address. */
    bool ok = put_value(&encoder, field->type, field->default_value, 0);
    *out = buf_bytes(&encoder.out);
    return ok;
}
