/* formats/protobuf/decoder.c: decodes a Protobuf message into the columns that name its fields.
 * A column of its field's own type, or an integer one for an integer, takes the value directly.
 * Any other reads the field's JSON form, as FORMAT JSON would. */
#include "formats/json_field.h"
#include "formats/protobuf/header.h"
#include "formats/protobuf/value.h"
#include "values/array.h"
#include "values/jsonb.h"
#include "values/number.h"

#include <strings.h>

typedef enum Conversion { CONVERT_NONE, CONVERT_INTEGER, CONVERT_THROUGH_JSON } Conversion;

typedef struct ProtoColumn {
    DecoderColumn column;
    const ProtoField *field;
    bool is_array;
    Type value_type; /* The column's, or its elements'. */
    Conversion conversion;
    JsonTarget target;
} ProtoColumn;

typedef struct ProtoDecoder {
    Decoder base;
    const ProtoMessage *message;
    bool whole;
    LIST(ProtoColumn) columns;
    ProtoHeaders headers;
    Arena scratch; /* For one record. */
} ProtoDecoder;

static bool read_value(ProtoRead *read, const ProtoColumn *column, const Datum *values,
                       size_t count, Arena *arena, Datum *out) {
    Type type = column->value_type;
    if (column->conversion == CONVERT_INTEGER) {
        bool overflows = values->i < 0 && proto_value_type(column->field) == TYPE_NUMERIC;
        out->i = values->i;
        return (!overflows && int_fits(type.id, out->i)) || int_range_error(type.id, read->err);
    }
    return proto_value(read, column->field, values, count, arena, out) &&
           (type.mod < 0 || datum_fit(type, false, arena, out, read->err));
}

static bool read_array(ProtoRead *read, const ProtoColumn *column, const ProtoValues *values,
                       Arena *arena, Datum *out) {
    ArrayBuilder array = array_builder(arena, column->value_type.id);
    for (size_t i = 0; i < values->len; i++) {
        Datum element;
        if (!read_value(read, column, &values->items[i], 1, read->scratch, &element)) return false;
        array_add(&array, &element);
    }
    return array_finish(&array, NULL, out, read->err);
}

static bool read_jsonb(ProtoRead *read, const ProtoColumn *column, const ProtoValues *values,
                       Arena *arena, Datum *out, bool *is_null) {
    if (!proto_field_jsonb(read, column->field, values->items, values->len, out)) return false;
    if (column->column.type.id == TYPE_JSONB) {
        out->bytes = arena_bytes(arena, out->bytes);
        return true;
    }
    Buf text = {.arena = arena};
    jsonb_print(out->bytes, &text);
    JsonScan scan = json_scan_of(buf_bytes(&text), arena, read->err);
    return json_target_read(&column->target, &scan, out, is_null);
}

static bool read_column(ProtoRead *read, const ProtoColumn *column, const ProtoValues *values,
                        Arena *arena, Datum *out, bool *is_null) {
    *is_null = !values->len && column->field->label != PROTO_REPEATED;
    if (*is_null) return true;
    if (column->conversion == CONVERT_THROUGH_JSON)
        return read_jsonb(read, column, values, arena, out, is_null);
    return column->is_array ? read_array(read, column, values, arena, out)
                            : read_value(read, column, values->items, values->len, arena, out);
}

static bool decode(Decoder *base, Bytes record, Vec *columns, size_t row, Arena *arena,
                   Error *err) {
    ProtoDecoder *decoder = (ProtoDecoder *)base;
    const ProtoMessage *message = decoder->message;
    arena_reset(&decoder->scratch);
    ProtoRead read = {&decoder->scratch, err};
    if (decoder->headers.writers &&
        !proto_header_take(&decoder->headers, &record, read.scratch, err))
        return false;
    ProtoValues whole = {&(Datum){.bytes = record}, 1};
    const ProtoValues *fields =
        decoder->whole ? &whole : proto_split(&read, message, whole.items, 1);
    if (!fields) return false;
    for (size_t i = 0; i < decoder->columns.len; i++) {
        const ProtoColumn *column = &decoder->columns.items[i];
        const ProtoValues *values =
            decoder->whole ? fields : &fields[column->field - message->fields.items];
        Vec *vec = &columns[column->column.position];
        if (!read_column(&read, column, values, arena, &vec->values[row], &vec->nulls[row]))
            return decoder_blame(bytes_of_str(column->field->name), err);
        if (vec->nulls[row] && column->column.not_null)
            return error_set(err, SQLSTATE_NOT_NULL_VIOLATION,
                             "field \"%s\" is not set, but its column is NOT NULL",
                             column->field->name);
    }
    return true;
}

static const ProtoField *find_field(const ProtoMessage *message, const char *name, Error *err) {
    const ProtoField *loose = NULL;
    for (size_t i = 0; i < message->fields.len; i++) {
        const ProtoField *field = &message->fields.items[i];
        if (!strcmp(field->name, name)) return field;
        if (!loose && !strcasecmp(field->name, name)) loose = field;
    }
    if (!loose)
        error_fill(err, SQLSTATE_UNDEFINED_COLUMN, "message \"%s\" has no field \"%s\"",
                   message->name, name);
    return loose;
}

static Conversion choose_conversion(const ProtoField *field, TypeId type) {
    TypeId own = proto_value_type(field);
    bool counts =
        !field->message && (type_is_integer(own) || own == TYPE_NUMERIC || field->enumeration);
    if (own == type) return CONVERT_NONE;
    return counts && type_is_integer(type) ? CONVERT_INTEGER : CONVERT_THROUGH_JSON;
}

static bool add_column(ProtoDecoder *decoder, const DecoderSpec *spec, const DecoderColumn *column,
                       const ProtoField *field, Arena *arena, Error *err) {
    Type type = column->type;
    bool is_array = type_is_array(type.id), is_repeated = field->label == PROTO_REPEATED;
    bool is_object =
        field->message && (field->message->kind == PROTO_KIND_PLAIN || proto_is_map(field));
    bool takes_any =
        type.id == TYPE_JSON || type.id == TYPE_JSONB || type_info(type.id)->category == 'S';
    if (!takes_any && (is_repeated && !proto_is_map(field) ? !is_array : is_object))
        return error_set(err, SQLSTATE_DATATYPE_MISMATCH,
                         "column \"%s\" is of type %s but its field is of type %s", column->name,
                         type_display(arena, type),
                         type_display(arena, type_of(proto_field_type(field))));
    Type value_type = is_array ? array_element_type(type) : type;
    list_push(arena, &decoder->columns,
              (ProtoColumn){*column, field, is_array, value_type,
                            is_array == is_repeated ? choose_conversion(field, value_type.id)
                                                    : CONVERT_THROUGH_JSON,
                            json_target(type, spec->epoch_unit_us, arena)});
    return true;
}

/* Without a name it is the first message of the schema's own file, as for a registry's clients. */
static const ProtoMessage *read_schema(const DecoderSpec *spec, Arena *arena, Error *err) {
    ProtoFiles files = {0};
    for (size_t i = 0; i < spec->schema.texts.len; i++)
        if (!proto_files_add(&files, spec->schema.texts.items[i], arena, err)) return NULL;
    const char *name = spec->message;
    if (!name && files.len)
        name = proto_message_name(files.items[files.len - 1], &(int64_t){0}, 1, arena);
    return proto_schema_read(&files, name ? name : "", arena, err);
}

static void release_decoder(void *arg) {
    ProtoDecoder *decoder = arg;
    arena_release(&decoder->scratch);
    arena_release(&decoder->headers.arena);
}

static Decoder *open_protobuf(const DecoderSpec *spec, Arena *arena, Error *err) {
    const ProtoMessage *message = read_schema(spec, arena, err);
    if (!message) return NULL;
    ProtoDecoder *decoder = ARENA_NEW(arena, ProtoDecoder);
    *decoder =
        (ProtoDecoder){{decode}, message, spec->whole, .headers = {spec->writers, message->name}};
    arena_defer(arena, release_decoder, decoder);
    ProtoField whole = {message->name, 1, PROTO_TYPE_MESSAGE, PROTO_REQUIRED, message};
    for (size_t i = 0; i < spec->columns.len; i++) {
        const DecoderColumn *column = &spec->columns.items[i];
        const ProtoField *field = spec->whole ? arena_memdup(arena, &whole, sizeof whole)
                                              : find_field(message, column->name, err);
        if (!field || !add_column(decoder, spec, column, field, arena, err)) return NULL;
    }
    return &decoder->base;
}

static bool describe_protobuf(DecoderSpec *spec, Arena *arena, Error *err) {
    const ProtoMessage *message = read_schema(spec, arena, err);
    if (!message) return false;
    spec->columns.len = spec->columns.cap = message->fields.len;
    spec->columns.items = ARENA_ARRAY(arena, DecoderColumn, message->fields.len);
    for (size_t i = 0; i < message->fields.len; i++) {
        const ProtoField *field = &message->fields.items[i];
        spec->columns.items[field->place] = (DecoderColumn){
            field->name, type_of(proto_field_type(field)), field->label != PROTO_OPTIONAL};
    }
    return true;
}

const Format protobuf_format = {"protobuf",        "data",     TYPE_JSONB,  open_protobuf,
                                describe_protobuf, "PROTOBUF", "serialized"};
