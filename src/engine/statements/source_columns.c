#include "engine/statements/source_columns.h"

#include "formats/decoder.h"
#include "planner/planner.h"
#include "sources/options.h"

static bool refuse(const char *sqlstate, const char *message, const char *hint, int offset,
                   Error *err) {
    error_fill(err, sqlstate, "%s", message);
    error_hint(err, "%s", hint);
    error_position(err, offset);
    return false;
}

static const Format *find_format(const FormatDef *definition, Error *err) {
    if (definition->type == FORMAT_TYPE_JSON) return &json_format;
    if (definition->type == FORMAT_TYPE_TEXT) return &text_format;
    if (definition->type == FORMAT_TYPE_BYTES) return &bytes_format;
    bool is_missing = definition->type == FORMAT_TYPE_NONE;
    refuse(is_missing ? SQLSTATE_SYNTAX_ERROR : SQLSTATE_FEATURE_NOT_SUPPORTED,
           is_missing ? "a Kafka source needs a FORMAT" : "this format is not supported",
           "Use FORMAT JSON, TEXT or BYTES.", is_missing ? -1 : definition->offset, err);
    return NULL;
}

/* Keys beside JSON values are often not JSON, so a key with no declared columns is text. */
static const Format *find_key_format(const CreateSource *definition, const Format *value,
                                     bool has_fields, Error *err) {
    if (definition->key_format.type != FORMAT_TYPE_NONE)
        return find_format(&definition->key_format, err);
    return value == &json_format && !has_fields ? &text_format : value;
}

static bool find_primary_key(const CreateSource *definition, const ConstraintDef **out,
                             Error *err) {
    *out = NULL;
    for (size_t i = 0; i < definition->table.constraints.len; i++) {
        const ConstraintDef *constraint = &definition->table.constraints.items[i];
        if (constraint->type != CONSTRAINT_TYPE_PRIMARY_KEY)
            return refuse(SQLSTATE_FEATURE_NOT_SUPPORTED,
                          "a source cannot have UNIQUE or CHECK constraints",
                          "Filter its rows in a view.", constraint->offset, err);
        if (*out)
            return refuse(
                SQLSTATE_INVALID_TABLE_DEFINITION, "multiple primary keys are not allowed",
                "For a key of several columns write PRIMARY KEY (a, b).", constraint->offset, err);
        if (definition->envelope != ENVELOPE_TYPE_UPSERT)
            return refuse(SQLSTATE_FEATURE_NOT_SUPPORTED,
                          "nothing enforces a PRIMARY KEY on an append-only source",
                          "Add ENVELOPE UPSERT, or remove the key.", constraint->offset, err);
        *out = constraint;
    }
    return true;
}

static bool add_column(Object *source, const char *name, Type type, const char *origin,
                       bool not_null, Error *err) {
    if (!ddl_add_column(source, name, type, err)) return false;
    source->columns.items[source->columns.len - 1].not_null = not_null;
    object_add_option(source, SOURCE_COLUMN, origin, NO_OBJECT);
    return true;
}

static bool names_column(const ConstraintDef *key, const char *name) {
    for (size_t i = 0; key && i < key->columns.len; i++)
        if (!strcmp(key->columns.items[i], name)) return true;
    return false;
}

static bool add_declared(Object *source, const ColumnDef *column, const ConstraintDef *key,
                         Error *err) {
    if (column->default_value.expr || column->identity || column->collation.name)
        return refuse(SQLSTATE_FEATURE_NOT_SUPPORTED,
                      "a source's column cannot have a default, an identity or a collation",
                      "A missing field is NULL; use coalesce() in a view.", column->offset, err);
    Type type;
    bool is_key = names_column(key, column->name);
    return plan_type(column->type, &type, err) &&
           add_column(source, column->name, type, is_key ? COLUMN_KEY_FIELD : COLUMN_VALUE_FIELD,
                      is_key || column->not_null, err);
}

static bool add_included(Object *source, const IncludeDef *include, const Format *key, Error *err) {
    static const struct {
        const char *origin; /* Also the column's default name. */
        TypeId type;
    } kinds[] = {
        [INCLUDE_TYPE_KEY] = {COLUMN_KEY},
        [INCLUDE_TYPE_PARTITION] = {COLUMN_PARTITION, TYPE_INT4},
        [INCLUDE_TYPE_OFFSET] = {COLUMN_OFFSET, TYPE_INT8},
        [INCLUDE_TYPE_TIMESTAMP] = {COLUMN_TIMESTAMP, TYPE_TIMESTAMPTZ},
        [INCLUDE_TYPE_HEADERS] = {COLUMN_HEADERS, TYPE_JSONB},
        [INCLUDE_TYPE_HEADER] = {COLUMN_HEADER, TYPE_TEXT},
    };
    const char *origin = kinds[include->type].origin, *name = origin;
    if (include->type == INCLUDE_TYPE_HEADER) {
        origin = arena_printf(&source->arena, "%s%s", origin, include->header);
        name = include->header;
    }
    bool is_key = include->type == INCLUDE_TYPE_KEY;
    return add_column(source, include->alias ? include->alias : name,
                      type_of(is_key ? key->whole_type : kinds[include->type].type), origin,
                      is_key && source->upsert, err);
}

static bool add_key_column(Object *source, const char *name, Error *err) {
    int column = object_find_column(source, name);
    if (column < 0)
        return error_set(err, SQLSTATE_UNDEFINED_COLUMN,
                         "column \"%s\" named in key does not exist", name);
    for (size_t i = 0; i < source->layout.key.len; i++)
        if (source->layout.key.items[i].column == column)
            return error_set(err, SQLSTATE_DUPLICATE_COLUMN,
                             "column \"%s\" appears twice in primary key constraint", name);
    const TypeInfo *type = type_info(source->columns.items[column].type.id);
    if (type->unordered)
        return error_set(err, SQLSTATE_UNDEFINED_OBJECT,
                         "type %s has no equality, so it cannot be in a key", type->sql_name);
    list_push(&source->arena, &source->layout.key, (SortKey){.column = column});
    return true;
}

static bool find_included_key(const CreateSource *definition, bool has_fields,
                              const IncludeDef **out, Error *err) {
    *out = NULL;
    for (size_t i = 0; i < definition->includes.len; i++) {
        const IncludeDef *include = &definition->includes.items[i];
        if (include->type != INCLUDE_TYPE_KEY) continue;
        if (has_fields || *out)
            return refuse(SQLSTATE_INVALID_TABLE_DEFINITION, "the key is already among the columns",
                          "Remove this INCLUDE KEY.", include->offset, err);
        *out = include;
    }
    return true;
}

static bool add_columns(Object *source, const CreateSource *definition,
                        const ConstraintDef *primary, const Format *key, const Format *value,
                        Error *err) {
    const IncludeDef *included_key, plain_key = {INCLUDE_TYPE_KEY};
    if (!find_included_key(definition, primary, &included_key, err)) return false;
    bool key_leads = source->upsert && !primary;
    if (key_leads && !(add_included(source, included_key ? included_key : &plain_key, key, err) &&
                       add_key_column(source, source->columns.items[0].name, err)))
        return false;
    for (size_t i = 0; i < definition->table.columns.len; i++)
        if (!add_declared(source, &definition->table.columns.items[i], primary, err)) return false;
    for (size_t i = 0; primary && i < primary->columns.len; i++)
        if (!add_key_column(source, primary->columns.items[i], err)) return false;
    if (!definition->table.columns.len &&
        !add_column(source, value->whole_name, type_of(value->whole_type), COLUMN_VALUE, true, err))
        return false;
    for (size_t i = 0; i < definition->includes.len; i++) {
        const IncludeDef *include = &definition->includes.items[i];
        if (key_leads && include == included_key) continue;
        if (!add_included(source, include, key, err)) return false;
    }
    return true;
}

bool source_define_columns(Object *source, const CreateSource *definition, Error *err) {
    if (definition->envelope != ENVELOPE_TYPE_NONE && definition->envelope != ENVELOPE_TYPE_UPSERT)
        return refuse(SQLSTATE_FEATURE_NOT_SUPPORTED, "this envelope is not supported",
                      "Use ENVELOPE NONE or UPSERT.", -1, err);
    source->stored = true;
    source->upsert = source->unique = definition->envelope == ENVELOPE_TYPE_UPSERT;
    source->append_only = source->layout.chunked = !source->upsert;

    const ConstraintDef *primary;
    if (!find_primary_key(definition, &primary, err)) return false;
    const Format *value = find_format(&definition->value_format, err);
    const Format *key = value ? find_key_format(definition, value, primary, err) : NULL;
    if (!key) return false;
    object_add_option(source, SOURCE_KEY_FORMAT, key->name, NO_OBJECT);
    object_add_option(source, SOURCE_VALUE_FORMAT, value->name, NO_OBJECT);
    return add_columns(source, definition, primary, key, value, err);
}
