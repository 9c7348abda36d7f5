#include "formats/avro/encoder.h"

#include "values/array.h"
#include "values/datetime.h"
#include "values/numeric.h"

#include <avro.h>
#include <ctype.h>
#include <jansson.h>

/* How one SQL type is written. */
typedef struct Mapping {
    const char *type, *logical_type;
    bool (*set)(AvroEncoder *encoder, Type type, Datum value, avro_value_t *to, Error *err);
} Mapping;

struct AvroEncoder {
    const DecoderColumn *columns;
    const Mapping **mappings;
    size_t count;
    const char *schema;
    avro_value_iface_t *class;
    avro_value_t record;
    avro_writer_t writer;
    Buf scratch;
};

static const Mapping *mapping_of(Type type);

static bool succeeded(int code, Error *err) {
    return !code || error_set(err, SQLSTATE_INTERNAL_ERROR, "avro-c failed: %s", strerror(code));
}

static bool cannot_hold(AvroEncoder *encoder, Type type, Datum value, Error *err) {
    encoder->scratch.len = 0;
    datum_print(type, value, &(TextStyle){0}, &encoder->scratch);
    return error_set(err, SQLSTATE_DATA_EXCEPTION, "Avro's %s cannot hold %s",
                     mapping_of(type)->logical_type, buf_cstr(&encoder->scratch));
}

static bool set_boolean(AvroEncoder *encoder, Type type, Datum value, avro_value_t *to,
                        Error *err) {
    return succeeded(avro_value_set_boolean(to, (int)value.i), err);
}

static bool set_int(AvroEncoder *encoder, Type type, Datum value, avro_value_t *to, Error *err) {
    return succeeded(avro_value_set_int(to, (int32_t)value.i), err);
}

static bool set_long(AvroEncoder *encoder, Type type, Datum value, avro_value_t *to, Error *err) {
    return succeeded(avro_value_set_long(to, value.i), err);
}

static bool set_float(AvroEncoder *encoder, Type type, Datum value, avro_value_t *to, Error *err) {
    return succeeded(avro_value_set_float(to, (float)value.f), err);
}

static bool set_double(AvroEncoder *encoder, Type type, Datum value, avro_value_t *to, Error *err) {
    return succeeded(avro_value_set_double(to, value.f), err);
}

static bool set_bytes(AvroEncoder *encoder, Type type, Datum value, avro_value_t *to, Error *err) {
    void *bytes = value.bytes.len ? (void *)value.bytes.ptr : (char[]){0};
    return succeeded(avro_value_set_bytes(to, bytes, value.bytes.len), err);
}

static bool set_text_form(AvroEncoder *encoder, Type type, Datum value, avro_value_t *to,
                          Error *err) {
    Buf *text = &encoder->scratch;
    text->len = 0;
    datum_print(type, value, &(TextStyle){0}, text);
    return succeeded(avro_value_set_string_len(to, buf_cstr(text), text->len + 1), err);
}

static bool set_date(AvroEncoder *encoder, Type type, Datum value, avro_value_t *to, Error *err) {
    if (!date_is_finite(value.i)) return cannot_hold(encoder, type, value, err);
    return set_int(encoder, type, (Datum){.i = value.i + EPOCH_UNIX_DAYS}, to, err);
}

static bool set_time(AvroEncoder *encoder, Type type, Datum value, avro_value_t *to, Error *err) {
    return value.i < US_PER_DAY ? set_long(encoder, type, value, to, err)
                                : cannot_hold(encoder, type, value, err);
}

static bool set_timestamp(AvroEncoder *encoder, Type type, Datum value, avro_value_t *to,
                          Error *err) {
    if (!timestamp_is_finite(value.i) || value.i > INT64_MAX - EPOCH_UNIX_US)
        return cannot_hold(encoder, type, value, err);
    return set_long(encoder, type, (Datum){.i = value.i + EPOCH_UNIX_US}, to, err);
}

/* The value has its type's scale, so its digits are the unscaled integer. That is written in two's
 * complement, in the fewest bytes: keys that are equal must have equal bytes for every producer. */
static bool set_decimal(AvroEncoder *encoder, Type type, Datum value, avro_value_t *to,
                        Error *err) {
    if (!numeric_is_finite(value.numeric) ||
        numeric_scale(value.numeric) != numeric_mod_scale(type.mod))
        return cannot_hold(encoder, type, value, err);
    Buf *buf = &encoder->scratch;
    buf->len = 0;
    numeric_print(value.numeric, buf);
    size_t len = buf->len / 2 + 2;
    uint8_t *bytes = memset(buf_reserve(buf, len), 0, len);
    int sign = *buf->data == '-' ? -1 : 1;
    for (size_t i = 0; i < buf->len; i++) {
        if (!isdigit(buf->data[i])) continue;
        int carry = sign * (buf->data[i] - '0');
        for (size_t at = len; at--; carry >>= 8) bytes[at] = (uint8_t)(carry += bytes[at] * 10);
    }
    for (; len > 1 && bytes[0] == (bytes[1] & 0x80 ? 0xff : 0); len--) bytes++;
    return succeeded(avro_value_set_bytes(to, bytes, len), err);
}

/* Every union has null as its first branch. */
static bool choose(avro_value_t *nullable, bool is_null, avro_value_t *branch, Error *err) {
    return succeeded(avro_value_set_branch(nullable, !is_null, branch), err);
}

static bool set_array(AvroEncoder *encoder, Type type, Datum value, avro_value_t *to, Error *err) {
    if (array_shape(value).dims > 1)
        return error_set(err, SQLSTATE_DATA_EXCEPTION, "an Avro array has only one dimension");
    if (!succeeded(avro_value_reset(to), err)) return false;
    ArrayIter iter = array_iter(type, value);
    const Mapping *mapping = mapping_of(iter.element);
    for (bool is_null; array_next(&iter, &value, &is_null);) {
        avro_value_t item, branch;
        if (!succeeded(avro_value_append(to, &item, NULL), err) ||
            !choose(&item, is_null, &branch, err) ||
            (!is_null && !mapping->set(encoder, iter.element, value, &branch, err)))
            return false;
    }
    return true;
}

static const Mapping as_array = {"array", NULL, set_array};
static const Mapping as_decimal = {"bytes", "decimal", set_decimal};

static const Mapping *mapping_of(Type type) {
    static const Mapping as_text_form = {"string", NULL, set_text_form};
    static const struct {
        TypeId id;
        Mapping mapping;
    } scalars[] = {
        {TYPE_BOOL, {"boolean", NULL, set_boolean}},
        {TYPE_INT2, {"int", NULL, set_int}},
        {TYPE_INT4, {"int", NULL, set_int}},
        {TYPE_INT8, {"long", NULL, set_long}},
        {TYPE_OID, {"long", NULL, set_long}},
        {TYPE_FLOAT4, {"float", NULL, set_float}},
        {TYPE_FLOAT8, {"double", NULL, set_double}},
        {TYPE_BYTEA, {"bytes", NULL, set_bytes}},
        {TYPE_UUID, {"string", "uuid", set_text_form}},
        {TYPE_DATE, {"int", "date", set_date}},
        {TYPE_TIME, {"long", "time-micros", set_time}},
        {TYPE_TIMESTAMP, {"long", "local-timestamp-micros", set_timestamp}},
        {TYPE_TIMESTAMPTZ, {"long", "timestamp-micros", set_timestamp}},
    };
    if (type_is_array(type.id)) return &as_array;
    if (type.id == TYPE_NUMERIC && type.mod >= 0 && numeric_mod_scale(type.mod) >= 0 &&
        numeric_mod_scale(type.mod) <= numeric_mod_precision(type.mod))
        return &as_decimal;
    for (size_t i = 0; i < COUNT_OF(scalars); i++)
        if (scalars[i].id == type.id) return &scalars[i].mapping;
    return &as_text_form;
}

static json_t *nullable(json_t *schema) { return json_pack("[so]", "null", schema); }

static json_t *type_schema(Type type) {
    const Mapping *mapping = mapping_of(type);
    if (mapping == &as_array)
        return json_pack("{ssso}", "type", "array", "items",
                         nullable(type_schema(array_element_type(type))));
    if (!mapping->logical_type) return json_string(mapping->type);
    json_t *schema =
        json_pack("{ssss}", "type", mapping->type, "logicalType", mapping->logical_type);
    if (mapping == &as_decimal) {
        json_object_set_new(schema, "precision", json_integer(numeric_mod_precision(type.mod)));
        json_object_set_new(schema, "scale", json_integer(numeric_mod_scale(type.mod)));
    }
    return schema;
}

static json_t *optional_field(const char *name, json_t *schema) {
    return json_pack("{sssosn}", "name", name, "type", nullable(schema), "default");
}

static json_t *record_schema(const char *name, json_t *fields) {
    return json_pack("{ssssssso}", "type", "record", "name", name, "namespace", "freshet", "fields",
                     fields);
}

static bool is_taken(const AvroEncoder *encoder, const StringList *fields, const char *name) {
    for (size_t i = 0; i < encoder->count; i++)
        if (!strcmp(encoder->columns[i].name, name) ||
            (i < fields->len && !strcmp(fields->items[i], name)))
            return true;
    return false;
}

/* A column whose name Avro allows always keeps it. */
static const char *field_name(const AvroEncoder *encoder, const StringList *fields, Arena *arena) {
    const char *column = encoder->columns[fields->len].name;
    Buf name = {.arena = arena};
    if (isdigit((uint8_t)*column)) buf_byte(&name, '_');
    for (const uint8_t *c = (const uint8_t *)column; *c; c++)
        if ((*c & 0xc0) != 0x80) buf_byte(&name, *c < 0x80 && isalnum(*c) ? *c : '_');
    if (!strcmp(buf_cstr(&name), column)) return column;
    while (is_taken(encoder, fields, buf_cstr(&name))) buf_byte(&name, '_');
    return buf_cstr(&name);
}

static json_t *build_schema(const AvroEncoder *encoder, AvroShape shape, Arena *arena) {
    json_t *fields = json_array();
    StringList names = {0};
    for (size_t i = 0; i < encoder->count; i++) {
        list_push(arena, &names, field_name(encoder, &names, arena));
        json_array_append_new(
            fields, optional_field(names.items[i], type_schema(encoder->columns[i].type)));
    }
    json_t *row = record_schema(shape == AVRO_SHAPE_KEY ? "Key" : "Value", fields);
    if (shape != AVRO_SHAPE_CHANGE) return row;
    return record_schema("Envelope",
                         json_pack("[oo{ssss}{ssss}]", optional_field("before", row),
                                   optional_field("after", json_string("Value")), "name", "op",
                                   "type", "string", "name", "ts_ms", "type", "long"));
}

static void close_encoder(void *arg) {
    AvroEncoder *encoder = arg;
    if (encoder->writer) {
        avro_writer_free(encoder->writer);
        avro_value_decref(&encoder->record);
    }
    if (encoder->class) avro_value_iface_decref(encoder->class);
    buf_free(&encoder->scratch);
}

AvroEncoder *avro_encoder_open(const DecoderColumn *columns, size_t count, AvroShape shape,
                               Arena *arena, Error *err) {
    AvroEncoder *encoder = ARENA_NEW(arena, AvroEncoder);
    *encoder = (AvroEncoder){columns, ARENA_ARRAY(arena, const Mapping *, count), count};
    arena_defer(arena, close_encoder, encoder);
    for (size_t i = 0; i < count; i++) encoder->mappings[i] = mapping_of(columns[i].type);
    json_t *json = build_schema(encoder, shape, arena);
    char *text = mem_adopt(json_dumps(json, JSON_COMPACT));
    json_decref(json);
    arena_defer(arena, free, text);
    encoder->schema = text;
    avro_schema_t schema;
    if (!succeeded(avro_schema_from_json_length(text, strlen(text), &schema), err)) return NULL;
    encoder->class = avro_generic_class_from_schema(schema);
    avro_schema_decref(schema);
    if (!succeeded(encoder->class ? avro_generic_value_new(encoder->class, &encoder->record)
                                  : EINVAL,
                   err))
        return NULL;
    encoder->writer = avro_writer_memory(NULL, 0);
    return encoder;
}

const char *avro_encoder_schema(const AvroEncoder *encoder) { return encoder->schema; }

static bool field_at(avro_value_t *record, size_t index, avro_value_t *out, Error *err) {
    return succeeded(avro_value_get_by_index(record, index, out, NULL), err);
}

static bool set_row(AvroEncoder *encoder, const Batch *batch, size_t row, avro_value_t *record,
                    Error *err) {
    for (size_t i = 0; i < encoder->count; i++) {
        const DecoderColumn *column = &encoder->columns[i];
        const Vec *vec = &batch->columns[column->position];
        avro_value_t field, branch;
        if (!field_at(record, i, &field, err) || !choose(&field, vec->nulls[row], &branch, err))
            return false;
        if (!vec->nulls[row] &&
            !encoder->mappings[i]->set(encoder, column->type, vec->values[row], &branch, err))
            return decoder_blame(bytes_of_str(column->name), err);
    }
    return true;
}

/* It is measured first: running out of room sets avro-c's error text, which all threads share. */
static bool write_record(AvroEncoder *encoder, Buf *out, Error *err) {
    size_t size = 0;
    if (!succeeded(avro_value_sizeof(&encoder->record, &size), err)) return false;
    avro_writer_memory_set_dest(encoder->writer, (char *)buf_reserve(out, size + 1), (int64_t)size);
    int code = avro_value_write(encoder->writer, &encoder->record);
    out->len += (size_t)avro_writer_tell(encoder->writer);
    return succeeded(code, err);
}

bool avro_encode_row(AvroEncoder *encoder, const Batch *batch, size_t row, Buf *out, Error *err) {
    return set_row(encoder, batch, row, &encoder->record, err) && write_record(encoder, out, err);
}

bool avro_encode_change(AvroEncoder *encoder, const Batch *batch, const RowChange *change, Buf *out,
                        Error *err) {
    const ptrdiff_t rows[] = {change->before, change->after};
    avro_value_t field, branch;
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (!field_at(&encoder->record, i, &field, err) ||
            !choose(&field, rows[i] < 0, &branch, err) ||
            (rows[i] >= 0 && !set_row(encoder, batch, (size_t)rows[i], &branch, err)))
            return false;
    return field_at(&encoder->record, 2, &field, err) &&
           succeeded(avro_value_set_string(&field, change->op), err) &&
           field_at(&encoder->record, 3, &field, err) &&
           succeeded(avro_value_set_long(&field, change->timestamp_ms), err) &&
           write_record(encoder, out, err);
}
