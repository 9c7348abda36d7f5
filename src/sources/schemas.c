#include "sources/schemas.h"

#include "sources/options.h"

static void read_settings(const Object *source, DecoderSpec *spec) {
    bool is_key = spec->is_key;
    spec->message =
        object_option_text(source, is_key ? SOURCE_KEY_MESSAGE : SOURCE_VALUE_MESSAGE, NULL);
    spec->delimiter =
        *object_option_text(source, is_key ? SOURCE_KEY_DELIMITER : SOURCE_VALUE_DELIMITER, "");
    spec->width =
        (size_t)object_option_int(source, is_key ? SOURCE_KEY_WIDTH : SOURCE_VALUE_WIDTH, 0);
}

Schemas *schemas_open(const Catalog *catalog, const Object *source, const Format *format,
                      const Cancel *stop, DecoderSpec *spec, Arena *arena) {
    Schemas *schemas = ARENA_NEW(arena, Schemas);
    *schemas = (Schemas){format, .arena = arena};
    read_settings(source, spec);
    const char *name = spec->is_key ? SOURCE_KEY_SCHEMA : SOURCE_VALUE_SCHEMA;
    for (size_t i = 0; i < source->options.len; i++)
        if (!strcmp(source->options.items[i].name, name))
            list_push(arena, &spec->schema.texts, source->options.items[i].value);
    const ObjectOption *registry =
        object_option(source, spec->is_key ? SOURCE_KEY_REGISTRY : SOURCE_VALUE_REGISTRY);
    if (registry) {
        schemas->registry =
            registry_open(catalog, catalog_get(catalog, registry->object), stop, arena);
        spec->writers = &schemas->writers;
    }
    return schemas;
}

static bool fetch(Schemas *schemas, uint32_t id, Error *err) {
    FormatSchema writer;
    schemas->wanted = id;
    schemas->is_waiting = false;
    if (registry_by_id(schemas->registry, id, schemas->format, schemas->arena, &writer, err))
        list_push(schemas->arena, &schemas->writers, writer);
    else if (error_is(err, SQLSTATE_UNDEFINED_OBJECT))
        list_push(schemas->arena, &schemas->unknown, id);
    else
        schemas->is_waiting = true;
    return !schemas->is_waiting;
}

bool schemas_prepare(Schemas *schemas, Bytes record, Error *err) {
    uint32_t id;
    if (!schemas->registry || !wire_header_take(&record, &id)) return true;
    for (size_t i = schemas->writers.len; i--;)
        if (schemas->writers.items[i].id == id) return true;
    for (size_t i = schemas->unknown.len; i--;)
        if (schemas->unknown.items[i] == id) return true;
    return fetch(schemas, id, err);
}

bool schemas_retry(Schemas *schemas, Error *err) {
    return !schemas->is_waiting || fetch(schemas, schemas->wanted, err);
}
