#include "formats/protobuf/message.h"

#include "formats/decoder.h"

static ProtoWire wire_of(ProtoType type) {
    switch (type) {
    case PROTO_TYPE_DOUBLE:
    case PROTO_TYPE_FIXED64:
    case PROTO_TYPE_SFIXED64: return PROTO_FIXED64;
    case PROTO_TYPE_FLOAT:
    case PROTO_TYPE_FIXED32:
    case PROTO_TYPE_SFIXED32: return PROTO_FIXED32;
    case PROTO_TYPE_STRING:
    case PROTO_TYPE_BYTES:
    case PROTO_TYPE_MESSAGE: return PROTO_SIZED;
    default: return PROTO_VARINT;
    }
}

static bool narrow_error(Error *err) {
    return error_set(err, SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE, "the value does not fit in 32 bits");
}

/* Protobuf's own readers cut a 64-bit value to fit a 32-bit field, which gives a wrong number. */
static bool from_bits(ProtoType type, uint64_t bits, Datum *out, Error *err) {
    float single;
    switch (type) {
    case PROTO_TYPE_FLOAT:
        memcpy(&single, &(uint32_t){(uint32_t)bits}, sizeof single);
        out->f = single;
        return true;
    case PROTO_TYPE_DOUBLE: memcpy(&out->f, &bits, sizeof bits); return true;
    case PROTO_TYPE_BOOL: out->i = bits != 0; return true;
    case PROTO_TYPE_SINT64: out->i = unzigzag(bits); return true;
    case PROTO_TYPE_SINT32: out->i = unzigzag(bits); return bits <= UINT32_MAX || narrow_error(err);
    case PROTO_TYPE_UINT32: out->i = (int64_t)bits; return bits <= UINT32_MAX || narrow_error(err);
    case PROTO_TYPE_INT32:
    case PROTO_TYPE_SFIXED32:
    case PROTO_TYPE_ENUM:
        out->i = (int32_t)bits; /* Some writers do not extend the sign. */
        return bits <= UINT32_MAX || out->i == (int64_t)bits || narrow_error(err);
    default: out->i = (int64_t)bits; return true;
    }
}

static bool count_values(ProtoRead *read, size_t count) {
    return (read->values += count) <= PROTO_VALUES_MAX ||
           error_set(read->err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                     "the record has more than %d values", PROTO_VALUES_MAX);
}

static bool add_value(ProtoRead *read, const ProtoField *field, ProtoValues *values, Datum value) {
    if (field->label != PROTO_REPEATED && !field->message) values->len = 0;
    list_push(read->scratch, values, value);
    return count_values(read, 1);
}

static bool add_bits(ProtoRead *read, const ProtoField *field, ProtoValues *values, uint64_t bits) {
    Datum value = {0};
    return from_bits(field->type, bits, &value, read->err) && add_value(read, field, values, value);
}

/* Protobuf's own readers skip a value of the wrong wire type, which would hide a wrong schema. */
static bool add_item(ProtoRead *read, const ProtoField *field, ProtoValues *values,
                     const ProtoItem *item) {
    ProtoWire wire = wire_of(field->type);
    if (item->wire == wire || (item->wire == PROTO_GROUP && field->message))
        return wire == PROTO_SIZED ? add_value(read, field, values, (Datum){.bytes = item->bytes})
                                   : add_bits(read, field, values, item->bits);
    if (item->wire != PROTO_SIZED || field->label != PROTO_REPEATED)
        return error_set(read->err, SQLSTATE_INVALID_BINARY_REPRESENTATION,
                         "it was written with another type than the schema's");
    for (Reader packed = reader_of(item->bytes); packed.left;) {
        uint64_t bits = proto_read_bits(&packed, wire);
        if (packed.failed) return proto_malformed("a packed value is cut short", read->err);
        if (!add_bits(read, field, values, bits)) return false;
    }
    return true;
}

/* Most messages number their fields from 1 without gaps, so that place is tried first. */
static const ProtoField *find_field(const ProtoMessage *message, uint32_t number) {
    size_t low = 0, high = MIN(message->fields.len, number);
    for (size_t at = high - 1; low < high; at = (low + high) / 2) {
        const ProtoField *field = &message->fields.items[at];
        if (field->number == number) return field;
        if (field->number < number)
            low = at + 1;
        else
            high = at;
    }
    return NULL;
}

static bool add_part(ProtoRead *read, const ProtoMessage *message, Bytes part, ProtoValues *fields,
                     ProtoValues **chosen) {
    for (Reader reader = reader_of(part); reader.left;) {
        ProtoItem item;
        if (!proto_read_item(&reader, &item, read->err)) return false;
        const ProtoField *field = find_field(message, item.number);
        if (!field) continue;
        ProtoValues *values = &fields[field - message->fields.items];
        if (field->oneof) {
            ProtoValues **member = &chosen[field->oneof - 1];
            if (*member && *member != values) (*member)->len = 0;
            *member = values;
        }
        if (!add_item(read, field, values, &item))
            return decoder_blame(bytes_of_str(field->name), read->err);
    }
    return true;
}

const ProtoValues *proto_split(ProtoRead *read, const ProtoMessage *message, const Datum *parts,
                               size_t part_count) {
    size_t count = message->fields.len;
    if (!count_values(read, count)) return NULL;
    ProtoValues *fields = arena_alloc(read->scratch, (count + 1) * sizeof *fields);
    ProtoValues **chosen = message->oneof_count
                               ? ARENA_ARRAY(read->scratch, ProtoValues *, message->oneof_count)
                               : NULL;
    for (size_t i = 0; i < count; i++) {
        const ProtoField *field = &message->fields.items[i];
        fields[i] = (ProtoValues){&fields[i].first, field->label == PROTO_DEFAULTED, 1,
                                  field->default_value};
    }
    for (size_t i = 0; i < part_count; i++)
        if (!add_part(read, message, parts[i].bytes, fields, chosen)) return NULL;
    for (size_t i = 0; i < count; i++) {
        if (fields[i].len || message->fields.items[i].label != PROTO_REQUIRED) continue;
        error_fill(read->err, SQLSTATE_NOT_NULL_VIOLATION, "required field \"%s\" is missing",
                   message->fields.items[i].name);
        return NULL;
    }
    return fields;
}

bool proto_time(const ProtoMessage *message, const ProtoValues *fields, ProtoTime *out,
                Error *err) {
    const int64_t year_1 = -62135596800, year_10000 = 253402300800, longest = 315576000000;
    int64_t seconds = fields[0].items->i, nanos = fields[1].items->i;
    *out = (ProtoTime){seconds, nanos};
    bool fits = message->kind == PROTO_KIND_TIMESTAMP
                    ? seconds >= year_1 && seconds < year_10000 && nanos >= 0
                    : seconds >= -longest && seconds <= longest &&
                          (seconds > 0 ? nanos >= 0 : !seconds || nanos <= 0);
    return (fits && llabs(nanos) < 1000000000) ||
           error_set(err, SQLSTATE_DATETIME_FIELD_OVERFLOW, "%s out of range", message->name);
}
