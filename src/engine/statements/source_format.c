#include "engine/statements/source_format.h"

#include "connections/registry.h"
#include "engine/statements/refusal.h"
#include "sources/webhook.h"

const Object *source_use_connection(Command *command, Object *source, const AstName *name,
                                    const char *type, const char *option, Error *err) {
    const Object *connection = ddl_find(command, name, OBJECT_CONNECTION, err);
    if (!connection) return NULL;
    const char *actual = object_option(connection, CONNECTION_OPTION_TYPE)->value;
    if (strcmp(actual, type) != 0) {
        error_fill(err, SQLSTATE_WRONG_OBJECT_TYPE, "connection \"%s\" is to %s, not to %s",
                   connection->name, actual, type);
        return NULL;
    }
    object_add_option(source, option, NULL, connection->id);
    id_list_add(&source->arena, &source->depends_on, connection->id);
    return connection;
}

static const Format *find_format(const FormatDef *definition, Error *err) {
    static const Format *const formats[] = {
        [FORMAT_TYPE_JSON] = &json_format,   [FORMAT_TYPE_TEXT] = &text_format,
        [FORMAT_TYPE_BYTES] = &bytes_format, [FORMAT_TYPE_CSV] = &csv_format,
        [FORMAT_TYPE_AVRO] = &avro_format,   [FORMAT_TYPE_PROTOBUF] = &protobuf_format,
    };
    if (formats[definition->type]) return formats[definition->type];
    error_fill(err, SQLSTATE_SYNTAX_ERROR, "a Kafka source needs a FORMAT");
    error_hint(err, "Use FORMAT JSON, AVRO, PROTOBUF, CSV, TEXT or BYTES.");
    return NULL;
}

static bool fetch_schema(Command *command, const Object *source, const Object *connection,
                         SourceFormat *out, Error *err) {
    bool is_key = out->shape.is_key;
    Arena *arena = command->arena;
    const char *subject = arena_printf(arena, "%s-%s", object_option(source, SOURCE_TOPIC)->value,
                                       is_key ? "key" : "value");
    Arena client = {0};
    SchemaRegistry *registry =
        registry_open(command->catalog, connection, command->env.cancel, &client);
    bool ok = registry_latest(registry, subject, out->format, arena, &out->shape.schema, err);
    arena_release(&client);
    if (ok)
        return !strcmp(out->shape.schema.type, out->format->registry_type) ||
               error_set(err, SQLSTATE_WRONG_OBJECT_TYPE,
                         "subject \"%s\" has a schema of type %s, not %s", subject,
                         out->shape.schema.type, out->format->registry_type);
    if (!error_is(err, SQLSTATE_UNDEFINED_OBJECT)) return false;
    error_fill(err, SQLSTATE_UNDEFINED_OBJECT, "the schema registry has no subject \"%s\"",
               subject);
    error_hint(err, "%s",
               is_key ? "If the keys are plain strings, write KEY FORMAT TEXT VALUE FORMAT ..."
                      : "Register the schema, or produce a record, before creating the source.");
    return false;
}

static bool use_registry(Command *command, Object *source, const AstName *name, SourceFormat *out,
                         Error *err) {
    const Object *connection =
        source_use_connection(command, source, name, REGISTRY_CONNECTION_TYPE,
                              out->shape.is_key ? SOURCE_KEY_REGISTRY : SOURCE_VALUE_REGISTRY, err);
    return connection && fetch_schema(command, source, connection, out, err);
}

static void store_schema(Object *source, const DecoderSpec *shape) {
    const char *option = shape->is_key ? SOURCE_KEY_SCHEMA : SOURCE_VALUE_SCHEMA;
    object_remove_option(source, option);
    for (size_t i = 0; i < shape->schema.texts.len; i++)
        object_add_option(source, option, shape->schema.texts.items[i], NO_OBJECT);
}

bool source_refresh_schema(Command *command, Object *source, Error *err) {
    SourceFormat value = {format_find(object_option(source, SOURCE_VALUE_FORMAT)->value)};
    const Object *connection =
        catalog_get(command->catalog, object_option(source, SOURCE_VALUE_REGISTRY)->object);
    if (!access_require(command, connection, PRIVILEGE_USAGE, err) ||
        !fetch_schema(command, source, connection, &value, err))
        return false;
    store_schema(source, &value.shape);
    return true;
}

static bool refuse(const FormatDef *definition, const char *message, const char *hint, Error *err) {
    return refuse_as(SQLSTATE_INVALID_OBJECT_DEFINITION, message, hint, definition->offset, err);
}

static bool define_csv(Command *command, Object *source, const FormatDef *definition,
                       DecoderSpec *shape, Error *err) {
    const char *delimiter = definition->delimiter ? definition->delimiter : ",";
    if (strlen(delimiter) != 1 || strchr("\"\r\n", *delimiter))
        return refuse(definition, "a delimiter is one ASCII character, not a quote or a line's end",
                      "For a tab, write E'\\t'.", err);
    size_t declared = shape->is_key ? 0 : command->statement->source.table.columns.len;
    shape->width = definition->csv_columns ? (size_t)definition->csv_columns : declared;
    if (!shape->width && !shape->is_key)
        return refuse(definition, "FORMAT CSV needs the number of columns",
                      "Declare the columns, or write CSV WITH n COLUMNS.", err);
    if (shape->width > COLUMNS_MAX)
        return error_set(err, SQLSTATE_TOO_MANY_COLUMNS, "a source can have at most %d columns",
                         COLUMNS_MAX);
    if (declared && shape->width != declared)
        return error_set(err, SQLSTATE_INVALID_TABLE_DEFINITION,
                         "CSV WITH %zu COLUMNS cannot fill %zu columns", shape->width, declared);
    object_add_option(source, shape->is_key ? SOURCE_KEY_DELIMITER : SOURCE_VALUE_DELIMITER,
                      delimiter, NO_OBJECT);
    object_add_option(source, shape->is_key ? SOURCE_KEY_WIDTH : SOURCE_VALUE_WIDTH,
                      arena_printf(command->arena, "%zu", shape->width), NO_OBJECT);
    return true;
}

static bool define_protobuf(Object *source, const FormatDef *definition, DecoderSpec *shape,
                            Error *err) {
    if (definition->schema && !definition->message)
        return refuse(definition, "PROTOBUF USING SCHEMA needs a MESSAGE",
                      "Write PROTOBUF MESSAGE 'package.Name' USING SCHEMA ...", err);
    if (definition->schema && strncmp(definition->schema, "\\x", 2) != 0)
        return refuse(definition, "a Protobuf schema is a FileDescriptorSet, as \\x and hex digits",
                      "Compile it with protoc --include_imports --descriptor_set_out=FILE.", err);
    shape->message = definition->message;
    if (shape->message)
        object_add_option(source, shape->is_key ? SOURCE_KEY_MESSAGE : SOURCE_VALUE_MESSAGE,
                          shape->message, NO_OBJECT);
    return true;
}

static bool define_format(Command *command, Object *source, const FormatDef *definition,
                          bool is_key, SourceFormat *out, Error *err) {
    const Format *format = find_format(definition, err);
    if (!format) return false;
    *out = (SourceFormat){format, {.is_key = is_key}};
    object_add_option(source, is_key ? SOURCE_KEY_FORMAT : SOURCE_VALUE_FORMAT, format->name,
                      NO_OBJECT);
    if (format == &csv_format && !define_csv(command, source, definition, &out->shape, err))
        return false;
    if (format == &protobuf_format && !define_protobuf(source, definition, &out->shape, err))
        return false;
    StringList *texts = &out->shape.schema.texts;
    if (definition->schema) list_push(command->arena, texts, definition->schema);
    if (definition->registry.name &&
        !use_registry(command, source, &definition->registry, out, err))
        return false;
    store_schema(source, &out->shape);
    if (format->describe) return format->describe(&out->shape, command->arena, err);
    out->shape.whole = true;
    const char *name = webhook_is(source) ? "body" : format->whole_name;
    list_push(command->arena, &out->shape.columns,
              (DecoderColumn){name, type_of(format->whole_type), true});
    return true;
}

bool source_value_format(Command *command, Object *source, SourceFormat *out, Error *err) {
    return define_format(command, source, &command->statement->source.value_format, false, out,
                         err);
}

bool source_key_format(Command *command, Object *source, bool has_fields, SourceFormat *out,
                       Error *err) {
    const CreateSource *definition = &command->statement->source;
    FormatDef key = definition->key_format;
    if (key.type == FORMAT_TYPE_NONE) {
        key = definition->value_format;
        key.csv_columns = 0;
        key.message = NULL;
        /* Keys beside JSON or CSV values are often neither, so one with no columns is text. */
        if ((key.type == FORMAT_TYPE_JSON || key.type == FORMAT_TYPE_CSV) && !has_fields)
            key.type = FORMAT_TYPE_TEXT;
        if (key.schema) {
            error_fill(err, SQLSTATE_INVALID_TABLE_DEFINITION, "the key needs a format of its own");
            error_hint(err, "Write KEY FORMAT ... VALUE FORMAT ...");
            error_position(err, key.offset);
            return false;
        }
    }
    return define_format(command, source, &key, true, out, err);
}
