#include "formats/avro/schema.h"

#include "base/thread.h"
#include "values/datetime.h"
#include "values/numeric.h"

#include <strings.h>

static const struct {
    const char *name;
    TypeId type;
} kinds[] = {
    [AVRO_NULL] = {"null", TYPE_TEXT},      [AVRO_BOOLEAN] = {"boolean", TYPE_BOOL},
    [AVRO_INT] = {"int", TYPE_INT4},        [AVRO_LONG] = {"long", TYPE_INT8},
    [AVRO_FLOAT] = {"float", TYPE_FLOAT4},  [AVRO_DOUBLE] = {"double", TYPE_FLOAT8},
    [AVRO_BYTES] = {"bytes", TYPE_BYTEA},   [AVRO_STRING] = {"string", TYPE_TEXT},
    [AVRO_RECORD] = {"record", TYPE_JSONB}, [AVRO_ENUM] = {"enum", TYPE_TEXT},
    [AVRO_FIXED] = {"fixed", TYPE_BYTEA},   [AVRO_ARRAY] = {"array", TYPE_JSONB},
    [AVRO_MAP] = {"map", TYPE_JSONB},       [AVRO_UNION] = {"union", TYPE_JSONB},
};

static const AvroLogical logicals[] = {
    {"decimal", AVRO_BYTES, TYPE_NUMERIC},
    {"decimal", AVRO_FIXED, TYPE_NUMERIC},
    {"big-decimal", AVRO_BYTES, TYPE_NUMERIC},
    {"uuid", AVRO_STRING, TYPE_UUID},
    {"uuid", AVRO_FIXED, TYPE_UUID, .size = 16},
    {"date", AVRO_INT, TYPE_DATE},
    {"time-millis", AVRO_INT, TYPE_TIME, US_PER_MS},
    {"time-micros", AVRO_LONG, TYPE_TIME, 1},
    {"timestamp-millis", AVRO_LONG, TYPE_TIMESTAMPTZ, US_PER_MS},
    {"timestamp-micros", AVRO_LONG, TYPE_TIMESTAMPTZ, 1},
    {"timestamp-nanos", AVRO_LONG, TYPE_TIMESTAMPTZ, 0},
    {"local-timestamp-millis", AVRO_LONG, TYPE_TIMESTAMP, US_PER_MS},
    {"local-timestamp-micros", AVRO_LONG, TYPE_TIMESTAMP, 1},
    {"local-timestamp-nanos", AVRO_LONG, TYPE_TIMESTAMP, 0},
    {"duration", AVRO_FIXED, TYPE_INTERVAL, .size = 12},
};

typedef struct SchemaParser {
    Arena *arena;
    LIST(const AvroType *) named;
    json_t *places; /* A hash table from a full name to its place in `named`. */
    Error *err;
} SchemaParser;

static void release_json(void *json) { json_decref(json); }

static json_t *new_table(Arena *arena) {
    json_t *table = json_object();
    arena_defer(arena, release_json, table);
    return table;
}

static AvroType *invalid(SchemaParser *parser, const char *problem, const char *name) {
    error_fill(parser->err, SQLSTATE_INVALID_PARAMETER_VALUE, "invalid Avro schema: %s \"%s\"",
               problem, name);
    return NULL;
}

static const char *text_of(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static const char *short_name(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

static const char *qualify(SchemaParser *parser, const char *space, const char *name) {
    if (*name == '.') return name + 1;
    return *space && !strchr(name, '.') ? arena_printf(parser->arena, "%s.%s", space, name) : name;
}

static const AvroType *find_named(const SchemaParser *parser, const char *full_name) {
    const json_t *place = json_object_get(parser->places, full_name);
    return place ? parser->named.items[json_integer_value(place)] : NULL;
}

static AvroType *new_type(SchemaParser *parser, AvroKind kind) {
    AvroType *type = ARENA_NEW(parser->arena, AvroType);
    *type = (AvroType){kind, kinds[kind].name, kinds[kind].name};
    return type;
}

static StringList aliases_of(SchemaParser *parser, const json_t *json) {
    StringList names = {0};
    const json_t *aliases = json_object_get(json, "aliases");
    for (size_t i = 0; i < json_array_size(aliases); i++) {
        const char *alias = json_string_value(json_array_get(aliases, i));
        if (alias) list_push(parser->arena, &names, short_name(alias));
    }
    return names;
}

/* The specification has a logical type that is unknown or invalid ignored. */
static void set_logical(AvroType *type, const json_t *json) {
    const char *name = text_of(json, "logicalType");
    if (!name) return;
    if (!strcmp(name, "decimal")) {
        json_int_t precision = json_integer_value(json_object_get(json, "precision"));
        json_int_t scale = json_integer_value(json_object_get(json, "scale"));
        if (precision < 1 || scale < 0 || scale > MIN(precision, NUMERIC_SCALE_MAX)) return;
        type->precision = (int)MIN(precision, INT32_MAX);
        type->scale = (int)scale;
    }
    for (const AvroLogical *logical = logicals; logical < logicals + COUNT_OF(logicals); logical++)
        if (logical->kind == type->kind && !strcmp(logical->name, name) &&
            (!logical->size || logical->size == type->size))
            type->logical = logical;
}

static const AvroType *parse_type(SchemaParser *parser, const json_t *json, const char *space);

static bool parse_fields(SchemaParser *parser, AvroType *record, const json_t *fields) {
    if (!json_is_array(fields)) return invalid(parser, "no fields in record", record->name);
    size_t space_len = (size_t)(record->name - record->full_name);
    const char *space =
        arena_str(parser->arena, bytes_of(record->full_name, space_len ? space_len - 1 : 0));
    json_t *seen = new_table(parser->arena);
    for (size_t i = 0; i < json_array_size(fields); i++) {
        const json_t *json = json_array_get(fields, i);
        AvroField field = {text_of(json, "name"), aliases_of(parser, json),
                           .default_value = json_object_get(json, "default")};
        if (!field.name || !*field.name)
            return invalid(parser, "a field has no name in record", record->name);
        if (json_object_get(seen, field.name))
            return invalid(parser, "two fields are named", field.name);
        json_object_set_new(seen, field.name, json_null());
        field.type = parse_type(parser, json_object_get(json, "type"), space);
        if (!field.type) return false;
        list_push(parser->arena, &record->fields, field);
    }
    return true;
}

static bool parse_symbols(SchemaParser *parser, AvroType *type, const json_t *json) {
    const json_t *symbols = json_object_get(json, "symbols");
    for (size_t i = 0; i < json_array_size(symbols); i++) {
        const char *symbol = json_string_value(json_array_get(symbols, i));
        if (!symbol) return invalid(parser, "a symbol is not a string in enum", type->name);
        list_push(parser->arena, &type->symbols, symbol);
    }
    const char *fallback = text_of(json, "default");
    if (fallback && avro_find_name(&type->symbols, fallback) >= 0) type->default_symbol = fallback;
    return json_is_array(symbols) || invalid(parser, "no symbols in enum", type->name);
}

static bool parse_named(SchemaParser *parser, AvroType *type, const json_t *json,
                        const char *space) {
    const char *name = text_of(json, "name"), *own_space = text_of(json, "namespace");
    if (!name) return invalid(parser, "no name in a type", type->name);
    type->full_name = qualify(parser, own_space ? own_space : space, name);
    type->name = short_name(type->full_name);
    type->aliases = aliases_of(parser, json);
    if (find_named(parser, type->full_name))
        return invalid(parser, "two types are named", type->full_name);
    json_object_set_new(parser->places, type->full_name,
                        json_integer((json_int_t)parser->named.len));
    list_push(parser->arena, &parser->named, type);
    if (type->kind == AVRO_RECORD)
        return parse_fields(parser, type, json_object_get(json, "fields"));
    if (type->kind == AVRO_ENUM) return parse_symbols(parser, type, json);
    const json_t *size = json_object_get(json, "size");
    type->size = (size_t)json_integer_value(size);
    return (json_is_integer(size) && type->size <= VALUE_MAX_BYTES) ||
           invalid(parser, "no valid size in fixed", type->name);
}

static const AvroType *parse_union(SchemaParser *parser, const json_t *json, const char *space) {
    AvroType *type = new_type(parser, AVRO_UNION);
    for (size_t i = 0; i < json_array_size(json); i++) {
        const AvroType *branch = parse_type(parser, json_array_get(json, i), space);
        if (!branch) return NULL;
        if (branch->kind == AVRO_UNION) return invalid(parser, "a union holds a", "union");
        list_push(parser->arena, &type->branches, branch);
    }
    return type;
}

static const AvroType *parse_type(SchemaParser *parser, const json_t *json, const char *space) {
    if (!stack_check(parser->err)) return NULL;
    if (json_is_array(json)) return parse_union(parser, json, space);
    bool is_object = json_is_object(json);
    const char *name = is_object ? text_of(json, "type") : json_string_value(json);
    if (!name) return invalid(parser, "expected a name, a union or an object with a", "type");
    AvroKind kind = AVRO_NULL, end = is_object ? AVRO_UNION : AVRO_RECORD;
    while (kind < end && strcmp(kinds[kind].name, name) != 0) kind++;
    if (is_object && !strcmp(name, "error")) kind = AVRO_RECORD;
    if (kind == end) {
        const AvroType *named = find_named(parser, qualify(parser, space, name));
        if (!named) named = find_named(parser, name);
        return named ? named : invalid(parser, "unknown type", name);
    }
    AvroType *type = new_type(parser, kind);
    if (kind == AVRO_ARRAY || kind == AVRO_MAP) {
        const json_t *items = json_object_get(json, kind == AVRO_MAP ? "values" : "items");
        type->items = parse_type(parser, items, space);
        return type->items ? type : NULL;
    }
    if (kind >= AVRO_RECORD && !parse_named(parser, type, json, space)) return NULL;
    set_logical(type, json);
    type->connect_name = text_of(json, "connect.name");
    return type;
}

const AvroType *avro_schema_parse(const FormatSchema *schema, Arena *arena, Error *err) {
    SchemaParser parser = {arena, .places = new_table(arena), .err = err};
    const AvroType *type = NULL;
    for (size_t i = 0; i < schema->texts.len; i++) {
        json_error_t problem;
        json_t *json =
            json_loads(schema->texts.items[i], JSON_DECODE_ANY | JSON_ALLOW_NUL, &problem);
        if (!json) {
            error_fill(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                       "invalid Avro schema: bad JSON at line %d, column %d", problem.line,
                       problem.column);
            return NULL;
        }
        arena_defer(arena, release_json, json);
        type = parse_type(&parser, json, "");
        if (!type) return NULL;
    }
    return type;
}

int avro_find_name(const StringList *names, const char *name) {
    for (size_t i = 0; i < names->len; i++)
        if (!strcmp(names->items[i], name)) return (int)i;
    return -1;
}

const AvroType *avro_without_null(const AvroType *type) {
    const AvroType *only = type;
    for (size_t i = 0; i < type->branches.len; i++) {
        if (type->branches.items[i]->kind == AVRO_NULL) continue;
        if (only != type) return type;
        only = type->branches.items[i];
    }
    return only;
}

bool avro_is_nullable(const AvroType *type) {
    for (size_t i = 0; i < type->branches.len; i++)
        if (type->branches.items[i]->kind == AVRO_NULL) return true;
    return type->kind == AVRO_NULL;
}

static Type element_type(const AvroType *type) {
    Type sql = type_of(type->logical ? type->logical->type : kinds[type->kind].type);
    Error err;
    if (sql.id == TYPE_NUMERIC && type->precision &&
        !type_modifier(sql.id, (int[]){type->precision, type->scale}, 2, &sql.mod, &err))
        sql.mod = -1;
    return sql;
}

Type avro_sql_type(const AvroType *type) {
    type = avro_without_null(type);
    if (type->kind != AVRO_ARRAY) return element_type(type);
    Type element = element_type(avro_without_null(type->items));
    return (Type){type_info(element.id)->array, element.mod};
}

const AvroField *avro_find_field(const AvroType *record, const char *name) {
    const AvroField *loose = NULL;
    for (size_t i = 0; i < record->fields.len; i++) {
        const AvroField *field = &record->fields.items[i];
        if (!strcmp(field->name, name)) return field;
        if (!loose && !strcasecmp(field->name, name)) loose = field;
    }
    return loose;
}
