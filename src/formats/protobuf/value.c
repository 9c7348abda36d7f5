/* formats/protobuf/value.c: a field's SQL type and value. What SQL has no type for is a jsonb,
 * which follows Protobuf's JSON mapping but keeps declared names and writes integers as numbers. */
#include "formats/protobuf/value.h"

#include "base/base64.h"
#include "values/datetime.h"
#include "values/jsonb.h"
#include "values/number.h"
#include "values/numeric.h"
#include "values/utf8.h"

#include <inttypes.h>

static const TextStyle utc;

TypeId proto_value_type(const ProtoField *field) {
    switch (field->type) {
    case PROTO_TYPE_DOUBLE: return TYPE_FLOAT8;
    case PROTO_TYPE_FLOAT: return TYPE_FLOAT4;
    case PROTO_TYPE_INT32:
    case PROTO_TYPE_SINT32:
    case PROTO_TYPE_SFIXED32: return TYPE_INT4;
    case PROTO_TYPE_UINT64:
    case PROTO_TYPE_FIXED64: return TYPE_NUMERIC;
    case PROTO_TYPE_BOOL: return TYPE_BOOL;
    case PROTO_TYPE_STRING:
    case PROTO_TYPE_ENUM: return TYPE_TEXT;
    case PROTO_TYPE_BYTES: return TYPE_BYTEA;
    case PROTO_TYPE_MESSAGE: break;
    default: return TYPE_INT8;
    }
    const ProtoMessage *message = field->message;
    if (message->kind == PROTO_KIND_TIMESTAMP) return TYPE_TIMESTAMPTZ;
    if (message->kind == PROTO_KIND_DURATION) return TYPE_INTERVAL;
    bool wraps_scalar = message->kind == PROTO_KIND_WRAPPER && !message->fields.items->message;
    return wraps_scalar ? proto_value_type(message->fields.items) : TYPE_JSONB;
}

TypeId proto_field_type(const ProtoField *field) {
    TypeId type = proto_value_type(field);
    return field->label == PROTO_REPEATED && !proto_is_map(field) ? type_info(type)->array : type;
}

/* A number that the schema does not name is written in digits. */
static Bytes enum_name(const ProtoEnum *values, int64_t number, Arena *arena) {
    for (size_t i = 0; i < values->len; i++)
        if (values->items[i].number == number) return arena_bytes(arena, values->items[i].name);
    return bytes_of_str(arena_printf(arena, "%" PRId64, number));
}

static bool scalar_value(const ProtoField *field, Datum value, Arena *arena, Datum *out,
                         Error *err) {
    *out = value;
    switch (field->type) {
    case PROTO_TYPE_DOUBLE:
    case PROTO_TYPE_FLOAT: out->f = float_canonical(value.f); break;
    case PROTO_TYPE_UINT64:
    case PROTO_TYPE_FIXED64: out->numeric = numeric_small((uint64_t)value.i, 0); break;
    case PROTO_TYPE_ENUM: out->bytes = enum_name(field->enumeration, value.i, arena); break;
    case PROTO_TYPE_STRING:
    case PROTO_TYPE_BYTES:
        if (!value.bytes.len)
            out->bytes = bytes_of_str("");
        else if (value.bytes.ptr == field->default_value.bytes.ptr)
            out->bytes = arena_bytes(arena, value.bytes); /* A row may outlive its schema. */
        return field->type == PROTO_TYPE_BYTES || utf8_validate(out->bytes, err);
    default: break;
    }
    return true;
}

static bool add_scalar(ProtoRead *read, JsonbBuilder *json, const ProtoField *field, Datum value) {
    if (!scalar_value(field, value, read->scratch, &value, read->err)) return false;
    Type type = type_of(proto_value_type(field));
    Buf text = {.arena = read->scratch};
    switch (type.id) {
    case TYPE_BOOL:
        jsonb_add(json, jsonb_literal(value.i ? JSON_KIND_TRUE : JSON_KIND_FALSE));
        break;
    case TYPE_TEXT: jsonb_add_string(json, value.bytes); break;
    case TYPE_BYTEA:
        jsonb_add_string(json, bytes_of_str(base64_print(value.bytes, read->scratch)));
        break;
    case TYPE_NUMERIC: jsonb_add_number(json, value.numeric); break;
    case TYPE_FLOAT4:
    case TYPE_FLOAT8:
        datum_print(type, value, &utc, &text);
        if (isfinite(value.f)) return jsonb_add_json(json, buf_bytes(&text), read->err);
        jsonb_add_string(json, buf_bytes(&text));
        break;
    default: jsonb_add_number(json, numeric_from_int64(value.i));
    }
    return true;
}

static bool add_time(ProtoRead *read, JsonbBuilder *json, const ProtoMessage *message,
                     const ProtoValues *fields) {
    ProtoTime time;
    if (!proto_time(message, fields, &time, read->err)) return false;
    Buf text = {.arena = read->scratch};
    bool is_instant = message->kind == PROTO_KIND_TIMESTAMP;
    if (is_instant)
        datetime_print_iso(TYPE_TIMESTAMP, timestamp_from_unix_us(time.seconds * US_PER_SECOND),
                           NULL, &text);
    else
        buf_printf(&text, "%s%lld", time.seconds < 0 || time.nanos < 0 ? "-" : "",
                   llabs(time.seconds));
    if (time.nanos) {
        buf_printf(&text, ".%09lld", llabs(time.nanos));
        text.len -= time.nanos % 1000 ? 0 : time.nanos % 1000000 ? 3 : 6;
    }
    buf_byte(&text, is_instant ? 'Z' : 's');
    jsonb_add_string(json, buf_bytes(&text));
    return true;
}

static bool add_field(ProtoRead *read, JsonbBuilder *json, const ProtoField *field,
                      const Datum *values, size_t count);

static bool add_object(ProtoRead *read, JsonbBuilder *json, const ProtoMessage *message,
                       const ProtoValues *fields) {
    jsonb_open(json, JSON_KIND_OBJECT);
    for (size_t i = 0; i < message->fields.len; i++) {
        const ProtoField *field = &message->fields.items[i];
        if (!fields[i].len && field->label != PROTO_REPEATED) continue;
        jsonb_add_key(json, bytes_of_str(field->name));
        if (!add_field(read, json, field, fields[i].items, fields[i].len)) return false;
    }
    jsonb_close(json);
    return true;
}

static bool add_message(ProtoRead *read, JsonbBuilder *json, const ProtoMessage *message,
                        const ProtoValues *fields) {
    switch (message->kind) {
    case PROTO_KIND_TIMESTAMP:
    case PROTO_KIND_DURATION: return add_time(read, json, message, fields);
    case PROTO_KIND_WRAPPER:
        return add_field(read, json, message->fields.items, fields->items, fields->len);
    case PROTO_KIND_VALUE: /* Its first field is null. */
        for (size_t i = 1; i < message->fields.len; i++)
            if (fields[i].len)
                return add_field(read, json, &message->fields.items[i], fields[i].items,
                                 fields[i].len);
        jsonb_add(json, jsonb_literal(JSON_KIND_NULL));
        return true;
    default: return add_object(read, json, message, fields);
    }
}

/* An entry that lacks its key or its value has the zero one, which `items` then holds. */
static bool add_entry(ProtoRead *read, JsonbBuilder *json, const ProtoMessage *entry,
                      const ProtoValues *fields) {
    const ProtoField *key_field = &entry->fields.items[0];
    Type type = type_of(proto_value_type(key_field));
    Datum key;
    if (!scalar_value(key_field, *fields[0].items, read->scratch, &key, read->err)) return false;
    Buf text = {.arena = read->scratch};
    if (type.id == TYPE_BOOL)
        buf_str(&text, key.i ? "true" : "false");
    else
        datum_print(type, key, &utc, &text);
    jsonb_add_key(json, buf_bytes(&text));
    return add_field(read, json, &entry->fields.items[1], fields[1].items, fields[1].len);
}

static bool add_value(ProtoRead *read, JsonbBuilder *json, const ProtoField *field,
                      const Datum *values, size_t count) {
    if (!field->message) return add_scalar(read, json, field, *values);
    if (++read->depth > PROTO_DEPTH_MAX) return proto_depth_error(read->err);
    const ProtoValues *fields = proto_split(read, field->message, values, count);
    bool ok = fields &&
              (proto_is_map(field) ? add_entry : add_message)(read, json, field->message, fields);
    read->depth--;
    return ok && jsonb_check_size(json, read->err);
}

static bool add_field(ProtoRead *read, JsonbBuilder *json, const ProtoField *field,
                      const Datum *values, size_t count) {
    if (field->label != PROTO_REPEATED) return add_value(read, json, field, values, count);
    jsonb_open(json, proto_is_map(field) ? JSON_KIND_OBJECT : JSON_KIND_ARRAY);
    for (size_t i = 0; i < count; i++)
        if (!add_value(read, json, field, &values[i], 1)) return false;
    jsonb_close(json);
    return true;
}

bool proto_field_jsonb(ProtoRead *read, const ProtoField *field, const Datum *values, size_t count,
                       Datum *out) {
    JsonbBuilder json = jsonb_bounded_builder(read->scratch);
    return add_field(read, &json, field, values, count) && jsonb_finish(&json, out, read->err);
}

static int64_t time_micros(ProtoTime time) {
    return time.seconds * US_PER_SECOND + (time.nanos + (time.nanos < 0 ? -500 : 500)) / 1000;
}

bool proto_value(ProtoRead *read, const ProtoField *field, const Datum *values, size_t count,
                 Arena *arena, Datum *out) {
    const ProtoMessage *message = field->message;
    if (!message) return scalar_value(field, *values, arena, out, read->err);
    if (proto_value_type(field) == TYPE_JSONB) {
        ProtoField one = {.type = PROTO_TYPE_MESSAGE, .label = PROTO_OPTIONAL, .message = message};
        if (!proto_field_jsonb(read, &one, values, count, out)) return false;
        out->bytes = arena_bytes(arena, out->bytes);
        return true;
    }
    const ProtoValues *fields = proto_split(read, message, values, count);
    if (!fields) return false;
    if (message->kind == PROTO_KIND_WRAPPER)
        return scalar_value(message->fields.items, *fields->items, arena, out, read->err);
    ProtoTime time;
    if (!proto_time(message, fields, &time, read->err)) return false;
    if (message->kind == PROTO_KIND_TIMESTAMP)
        out->i = timestamp_from_unix_us(time_micros(time));
    else
        out->interval = (Interval){time_micros(time)};
    return true;
}
