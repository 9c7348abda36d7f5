#include "engine/statements/source_format.h"

#include "connections/registry.h"
#include "sources/options.h"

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
    if (definition->type == FORMAT_TYPE_JSON) return &json_format;
    if (definition->type == FORMAT_TYPE_TEXT) return &text_format;
    if (definition->type == FORMAT_TYPE_BYTES) return &bytes_format;
    if (definition->type == FORMAT_TYPE_AVRO) return &avro_format;
    bool is_missing = definition->type == FORMAT_TYPE_NONE;
    error_fill(err, is_missing ? SQLSTATE_SYNTAX_ERROR : SQLSTATE_FEATURE_NOT_SUPPORTED, "%s",
               is_missing ? "a Kafka source needs a FORMAT" : "this format is not supported");
    error_hint(err, "Use FORMAT JSON, AVRO, TEXT or BYTES.");
    error_position(err, is_missing ? -1 : definition->offset);
    return NULL;
}

static bool fetch_schema(Command *command, Object *source, const FormatDef *definition,
                         SourceFormat *out, Error *err) {
    bool is_key = out->shape.is_key;
    const Object *connection =
        source_use_connection(command, source, &definition->registry, REGISTRY_CONNECTION_TYPE,
                              is_key ? SOURCE_KEY_REGISTRY : SOURCE_VALUE_REGISTRY, err);
    if (!connection) return false;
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

static bool define_format(Command *command, Object *source, const FormatDef *definition,
                          bool is_key, SourceFormat *out, Error *err) {
    const Format *format = find_format(definition, err);
    if (!format) return false;
    *out = (SourceFormat){format, {.is_key = is_key}};
    object_add_option(source, is_key ? SOURCE_KEY_FORMAT : SOURCE_VALUE_FORMAT, format->name,
                      NO_OBJECT);
    StringList *texts = &out->shape.schema.texts;
    if (definition->schema) list_push(command->arena, texts, definition->schema);
    if (definition->registry.name && !fetch_schema(command, source, definition, out, err))
        return false;
    for (size_t i = 0; i < texts->len; i++)
        object_add_option(source, is_key ? SOURCE_KEY_SCHEMA : SOURCE_VALUE_SCHEMA, texts->items[i],
                          NO_OBJECT);
    if (format->describe) return format->describe(&out->shape, command->arena, err);
    out->shape.whole = true;
    list_push(command->arena, &out->shape.columns,
              (DecoderColumn){format->whole_name, type_of(format->whole_type), true});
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
        /* Keys beside JSON values are often not JSON, so one with no declared columns is text. */
        if (key.type == FORMAT_TYPE_JSON && !has_fields) key.type = FORMAT_TYPE_TEXT;
        if (key.schema) {
            error_fill(err, SQLSTATE_INVALID_TABLE_DEFINITION, "the key needs a format of its own");
            error_hint(err, "Write KEY FORMAT ... VALUE FORMAT ...");
            error_position(err, key.offset);
            return false;
        }
    }
    return define_format(command, source, &key, true, out, err);
}
