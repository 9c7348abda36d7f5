#include "formats/debezium/message.h"

#include "formats/avro/input.h"

#include <strings.h>

typedef struct AvroWriter {
    uint32_t id;
    const AvroStep *step;
    const FieldEncoding *encodings;
} AvroWriter;

struct MessageReader {
    const DecoderSpec *spec;
    Arena arena;   /* Its own, since readers learn on different threads. */
    Decoder *json; /* NULL for Avro. */
    Buf schema;    /* The last JSON message's, which `encodings` are from. */
    FieldEncoding *encodings;
    LIST(AvroWriter) writers;
};

static bool equal_folded(Bytes text, const char *name) {
    return text.ptr && text.len == strlen(name) &&
           !strncasecmp((const char *)text.ptr, name, text.len);
}

Bytes debezium_field(Bytes row, const char *name) {
    Bytes exact = part_named(row, name);
    if (exact.ptr) return exact;
    JsonbItems items = jsonb_items(row);
    for (size_t i = 0; i < items.count; i++)
        if (equal_folded(jsonb_key_at(&items, i), name)) return jsonb_value_at(&items, i);
    return (Bytes){0};
}

static Bytes connect_field(Bytes schema, const char *name) {
    Bytes fields = part_named(schema, "fields"), loose = {0};
    if (!part_is(fields, JSON_KIND_ARRAY)) return loose;
    JsonbItems items = jsonb_items(fields);
    for (size_t i = 0; i < items.count; i++) {
        Bytes field = jsonb_value_at(&items, i), label = part_named(field, "field");
        if (part_says(label, name)) return field;
        if (!loose.ptr && equal_folded(part_text(label), name)) loose = field;
    }
    return loose;
}

static FieldEncoding connect_encoding(Bytes schema, Arena *arena) {
    if (part_says(part_named(schema, "type"), "array")) schema = part_named(schema, "items");
    Bytes name = part_named(schema, "name");
    Bytes scale = part_text(part_named(part_named(schema, "parameters"), "scale"));
    Datum parsed;
    Error ignored;
    bool has_scale =
        scale.ptr && decoder_parse(type_of(TYPE_INT4), scale, arena, &parsed, &ignored);
    return (FieldEncoding){.is_known = schema.ptr != NULL,
                           .is_binary = part_says(part_named(schema, "type"), "bytes"),
                           .is_decimal = part_says(name, "org.apache.kafka.connect.data.Decimal"),
                           .scale = has_scale ? (int)parsed.i : INT32_MAX,
                           .time = debezium_time_encoding(part_text(name))};
}

static bool read_json(MessageReader *reader, Bytes record, Arena *arena, DebeziumMessage *out,
                      Error *err) {
    const DecoderSpec *spec = reader->spec;
    Datum whole;
    bool is_null;
    Vec vec = {type_of(TYPE_JSONB), &whole, &is_null};
    if (!reader->json->decode(reader->json, record, &vec, 0, arena, err)) return false;
    Bytes schema = part_named(whole.bytes, "schema"), payload = part_named(whole.bytes, "payload");
    bool is_wrapped =
        payload.ptr && (part_is(schema, JSON_KIND_OBJECT) || part_is(schema, JSON_KIND_NULL));
    *out = (DebeziumMessage){is_wrapped ? payload : whole.bytes, reader->encodings};
    if (!is_wrapped) schema = (Bytes){0};
    if (bytes_equal(schema, buf_bytes(&reader->schema))) return true;
    reader->schema.len = 0;
    buf_add(&reader->schema, schema);
    Bytes row = spec->is_key ? schema : connect_field(schema, "after");
    for (size_t i = 0; i < spec->columns.len; i++)
        reader->encodings[i] =
            connect_encoding(connect_field(row, spec->columns.items[i].name), arena);
    return true;
}

static const AvroType *avro_field_type(const AvroType *record, const char *name) {
    const AvroField *field = record ? avro_find_field(avro_without_null(record), name) : NULL;
    return field ? avro_without_null(field->type) : NULL;
}

/* Avro's own logical types are already numbers or ISO strings in the jsonb. */
static FieldEncoding avro_encoding(const AvroType *type) {
    if (!type) return (FieldEncoding){0};
    if (type->kind == AVRO_ARRAY) type = avro_without_null(type->items);
    const char *name = type->connect_name ? type->connect_name : "";
    return (FieldEncoding){.is_known = true,
                           .is_binary = avro_sql_type(type).id == TYPE_BYTEA,
                           .time = debezium_time_encoding(bytes_of_str(name))};
}

static bool add_writer(MessageReader *reader, const FormatSchema *schema, Error *err) {
    const DecoderSpec *spec = reader->spec;
    const AvroType *type = avro_schema_parse(schema, &reader->arena, err);
    if (!type) return false;
    const AvroType *row = spec->is_key ? type : avro_field_type(type, "after");
    FieldEncoding *encodings = ARENA_ARRAY(&reader->arena, FieldEncoding, spec->columns.len);
    for (size_t i = 0; i < spec->columns.len; i++)
        encodings[i] = avro_encoding(avro_field_type(row, spec->columns.items[i].name));
    list_push(&reader->arena, &reader->writers,
              (AvroWriter){schema->id, avro_resolve(type, type, &reader->arena), encodings});
    return true;
}

static const AvroWriter *find_writer(MessageReader *reader, uint32_t id, Error *err) {
    for (size_t i = reader->writers.len; i--;)
        if (reader->writers.items[i].id == id) return &reader->writers.items[i];
    const FormatSchema *schema = decoder_find_writer(reader->spec->writers, id, &avro_format, err);
    if (!schema || !add_writer(reader, schema, err)) return NULL;
    return &reader->writers.items[reader->writers.len - 1];
}

static bool read_avro(MessageReader *reader, Bytes record, Arena *arena, DebeziumMessage *out,
                      Error *err) {
    const AvroWriter *writer = reader->writers.items;
    if (reader->spec->writers) {
        uint32_t id;
        if (!wire_header_take(&record, &id)) return wire_header_error(err);
        writer = find_writer(reader, id, err);
    }
    Datum whole;
    AvroInput in = avro_input(record, arena, err);
    if (!writer || !avro_read_jsonb(&in, writer->step, &whole)) return false;
    *out = (DebeziumMessage){whole.bytes, writer->encodings};
    return in.at == in.end || avro_invalid(&in, "bytes are left after the value");
}

bool debezium_message_read(MessageReader *reader, Bytes record, Arena *arena, DebeziumMessage *out,
                           Error *err) {
    return (reader->json ? read_json : read_avro)(reader, record, arena, out, err);
}

/* The source's own schema must have every column. Without a registry it is the only writer. */
static bool open_avro(MessageReader *reader, Error *err) {
    const DecoderSpec *spec = reader->spec;
    if (!add_writer(reader, &spec->schema, err)) return false;
    for (size_t i = 0; i < spec->columns.len; i++)
        if (!reader->writers.items->encodings[i].is_known)
            return error_set(err, SQLSTATE_UNDEFINED_COLUMN, "the schema of %s has no field \"%s\"",
                             spec->is_key ? "the key" : "\"after\"", spec->columns.items[i].name);
    if (spec->writers) reader->writers.len = 0;
    return true;
}

static void release_reader(void *reader) { arena_release(&((MessageReader *)reader)->arena); }

MessageReader *debezium_reader_open(const Format *format, const DecoderSpec *spec, Arena *arena,
                                    Error *err) {
    MessageReader *reader = ARENA_NEW(arena, MessageReader);
    *reader = (MessageReader){spec, .schema.arena = &reader->arena};
    arena_defer(arena, release_reader, reader);
    if (format == &avro_format) return open_avro(reader, err) ? reader : NULL;
    if (format != &json_format) {
        error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                   "ENVELOPE DEBEZIUM reads only JSON and Avro, not %s", format->name);
        return NULL;
    }
    DecoderSpec whole = {.whole = true};
    list_push(arena, &whole.columns, (DecoderColumn){format->whole_name, type_of(TYPE_JSONB)});
    reader->encodings = ARENA_ARRAY(arena, FieldEncoding, spec->columns.len);
    reader->json = format->open(&whole, arena, err);
    return reader->json ? reader : NULL;
}
