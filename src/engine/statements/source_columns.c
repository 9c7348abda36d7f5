#include "engine/statements/source_columns.h"

#include "engine/statements/refusal.h"
#include "engine/statements/source_format.h"
#include "planner/planner.h"
#include "sources/options.h"

static bool find_primary_key(const CreateSource *definition, const ConstraintDef **out,
                             Error *err) {
    *out = NULL;
    for (size_t i = 0; i < definition->table.constraints.len; i++) {
        const ConstraintDef *constraint = &definition->table.constraints.items[i];
        if (constraint->type != CONSTRAINT_TYPE_PRIMARY_KEY)
            return refuse_feature("a source cannot have UNIQUE or CHECK constraints",
                                  "Filter its rows in a view.", constraint->offset, err);
        if (*out)
            return refuse_as(
                SQLSTATE_INVALID_TABLE_DEFINITION, "multiple primary keys are not allowed",
                "For a key of several columns write PRIMARY KEY (a, b).", constraint->offset, err);
        if (definition->envelope == ENVELOPE_TYPE_NONE)
            return refuse_feature("nothing enforces a PRIMARY KEY on an append-only source",
                                  "Add ENVELOPE UPSERT, or remove the key.", constraint->offset,
                                  err);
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
        return refuse_feature("a source's column cannot have a default, an identity or a collation",
                              "A missing field is NULL; use coalesce() in a view.", column->offset,
                              err);
    Type type;
    bool is_key = names_column(key, column->name);
    return plan_type(column->type, &type, err) &&
           add_column(source, column->name, type, is_key ? COLUMN_KEY_FIELD : COLUMN_VALUE_FIELD,
                      is_key || column->not_null, err);
}

bool source_add_field(Object *source, const ColumnDef *column, Error *err) {
    return add_declared(source, column, NULL, err);
}

bool source_takes_whole_values(const Object *source) {
    for (size_t i = 0; i < source->options.len; i++) {
        const ObjectOption *option = &source->options.items[i];
        if (!strcmp(option->name, SOURCE_COLUMN) && !strcmp(option->value, COLUMN_VALUE))
            return true;
    }
    return false;
}

static bool add_included(Object *source, const IncludeDef *include, Error *err) {
    static const struct {
        const char *origin; /* Also the column's default name. */
        TypeId type;
    } kinds[] = {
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
    return add_column(source, include->alias ? include->alias : name,
                      type_of(kinds[include->type].type), origin, false, err);
}

/* A key with fields gives a column for each, unless it is given a name. */
static bool add_message_key(Object *source, const SourceFormat *key, const char *alias,
                            Error *err) {
    const DecoderSpec *shape = &key->shape;
    if (shape->whole || alias || !shape->columns.len)
        return add_column(source, alias ? alias : COLUMN_KEY,
                          shape->whole ? shape->columns.items[0].type
                                       : type_of(key->format->whole_type),
                          COLUMN_KEY, source->upsert, err);
    for (size_t i = 0; i < shape->columns.len; i++) {
        const DecoderColumn *field = &shape->columns.items[i];
        if (add_column(source, field->name, field->type, COLUMN_KEY_FIELD, source->upsert, err))
            continue;
        error_hint(err, "INCLUDE KEY AS name gives the whole key as one column.");
        return false;
    }
    return true;
}

/* Values often repeat their key's fields, which are then the first `key_fields` columns. */
static bool add_message_value(Object *source, const DecoderSpec *shape, size_t key_fields,
                              Error *err) {
    for (size_t i = 0; i < shape->columns.len; i++) {
        const DecoderColumn *field = &shape->columns.items[i];
        int twin = shape->whole ? -1 : object_find_column(source, field->name);
        if (twin >= 0 && (size_t)twin < key_fields) continue;
        if (!add_column(source, field->name, field->type,
                        shape->whole ? COLUMN_VALUE : COLUMN_VALUE_FIELD, field->not_null, err))
            return false;
    }
    return true;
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
            return refuse_as(SQLSTATE_INVALID_TABLE_DEFINITION,
                             "the key is already among the columns", "Remove this INCLUDE KEY.",
                             include->offset, err);
        *out = include;
    }
    return true;
}

static bool add_columns(Object *source, const CreateSource *definition,
                        const ConstraintDef *primary, const IncludeDef *included_key,
                        const SourceFormat *key, const SourceFormat *value, Error *err) {
    const char *key_alias = included_key ? included_key->alias : NULL;
    if (source->upsert && !primary && !add_message_key(source, key, key_alias, err)) return false;
    for (size_t i = 0; i < source->columns.len; i++)
        if (!add_key_column(source, source->columns.items[i].name, err)) return false;
    size_t key_fields = key->shape.whole || key_alias ? 0 : source->columns.len;
    for (size_t i = 0; i < definition->table.columns.len; i++)
        if (!add_declared(source, &definition->table.columns.items[i], primary, err)) return false;
    for (size_t i = 0; primary && i < primary->columns.len; i++)
        if (!add_key_column(source, primary->columns.items[i], err)) return false;
    if (!definition->table.columns.len &&
        !add_message_value(source, &value->shape, key_fields, err))
        return false;
    for (size_t i = 0; i < definition->includes.len; i++) {
        const IncludeDef *include = &definition->includes.items[i];
        if (include != included_key
                ? !add_included(source, include, err)
                : !source->upsert && !add_message_key(source, key, key_alias, err))
            return false;
    }
    return source->columns.len ||
           error_set(err, SQLSTATE_INVALID_TABLE_DEFINITION, "the schema has no fields");
}

static bool define_debezium(Object *source, const ConstraintDef *primary, Error *err) {
    object_add_option(source, SOURCE_DEBEZIUM, "true", NO_OBJECT);
    return primary || refuse_feature("ENVELOPE DEBEZIUM needs declared columns and a PRIMARY KEY",
                                     "Declare them as they are in the upstream table.", -1, err);
}

static bool define_changes(Object *source, const CreateSource *definition, Error *err) {
    const TableDef *table = &definition->table;
    if (!table->columns.len || definition->value_format.type != FORMAT_TYPE_JSON ||
        definition->key_format.type)
        return refuse_feature("ENVELOPE CHANGES needs declared columns and FORMAT JSON",
                              "Declare them as they are in the relation that the sink reads.", -1,
                              err);
    if (table->constraints.len || definition->includes.len)
        return refuse_feature("ENVELOPE CHANGES takes no constraints and no INCLUDE",
                              "Its rows are those of the relation that the sink reads.", -1, err);
    if (object_option(source, SOURCE_SHARD) || object_option(source, SOURCE_START_OFFSET) ||
        object_option(source, SOURCE_START_TIMESTAMP))
        return refuse_feature("ENVELOPE CHANGES must read its whole topic",
                              "Remove SHARD, START OFFSET and START TIMESTAMP.", -1, err);
    object_add_option(source, SOURCE_CHANGES, "true", NO_OBJECT);
    for (size_t i = 0; i < table->columns.len; i++)
        if (!add_declared(source, &table->columns.items[i], NULL, err)) return false;
    return true;
}

bool source_define_columns(Command *command, Object *source, Error *err) {
    const CreateSource *definition = &command->statement->source;
    if (definition->envelope == ENVELOPE_TYPE_CHANGES)
        return define_changes(source, definition, err);
    source->upsert = source->unique = definition->envelope != ENVELOPE_TYPE_NONE;
    source->append_only = source->layout.chunked = !source->upsert;

    const ConstraintDef *primary;
    const IncludeDef *included_key;
    SourceFormat key = {0}, value;
    if (!find_primary_key(definition, &primary, err) ||
        (definition->envelope == ENVELOPE_TYPE_DEBEZIUM &&
         !define_debezium(source, primary, err)) ||
        !find_included_key(definition, primary, &included_key, err) ||
        !source_value_format(command, source, &value, err))
        return false;
    bool has_key = source->upsert || included_key || definition->key_format.type;
    return (!has_key || source_key_format(command, source, primary, &key, err)) &&
           add_columns(source, definition, primary, included_key, &key, &value, err);
}
