/* engine/statements/source_stand_in.c: CREATE SOURCE under sources_as_tables, which makes tables
 * that views are planned over as they would be over the source. The real code works out the shape,
 * so the two cannot drift apart. Nothing outside the server is asked, and no connection looked up.
 */
#include "catalog/time_options.h"
#include "engine/sql_text.h"
#include "engine/statements/source_columns.h"
#include "engine/statements/source_kinds.h"
#include "engine/statements/table_definition.h"
#include "parser/parser.h"

#include <inttypes.h>

static const char *table_sql(Command *command, const Object *table, const StringList *key) {
    Arena *arena = command->arena;
    Buf sql = {.arena = arena};
    buf_printf(&sql, "CREATE TABLE %s (",
               sql_full_name(arena, command->catalog, table->schema, table->name));
    const char *timed = NULL;
    for (size_t c = 0; c < table->columns.len; c++) {
        const Column *column = &table->columns.items[c];
        const char *name = quote_identifier(arena, column->name);
        buf_printf(&sql, "%s%s %s%s", c ? ", " : "", name, type_display(arena, column->type),
                   column->not_null ? " NOT NULL" : "");
        if (column->has_floor) timed = name;
    }
    for (size_t i = 0; i < key->len; i++)
        buf_printf(&sql, "%s%s%s", i ? ", " : ", PRIMARY KEY (",
                   quote_identifier(arena, key->items[i]), i + 1 == key->len ? ")" : "");
    if (timed)
        buf_printf(&sql, ", WATERMARK FOR %s AS %s - INTERVAL '%" PRId64 " ms'", timed, timed,
                   object_duration_ms(table, OPTION_LATENESS, 0));
    buf_byte(&sql, ')');
    return buf_cstr(&sql);
}

static bool add_table_like(Command *command, const Object *source, Error *err) {
    static const char *const kept[] = {OPTION_LATENESS, OPTION_MAX_FUTURE};
    Object *table = ddl_new(command, OBJECT_TABLE, source->schema, source->name);
    table->append_only = source->append_only;
    for (size_t c = 0; c < source->columns.len; c++) {
        const Column *column = &source->columns.items[c];
        if (!ddl_add_column(table, column->name, column->type, err)) return false;
        table->columns.items[c].not_null = column->not_null;
        table->columns.items[c].has_floor = column->has_floor;
    }
    for (size_t i = 0; i < COUNT_OF(kept); i++) {
        const ObjectOption *option = object_option(source, kept[i]);
        if (option) object_add_option(table, option->name, option->value, NO_OBJECT);
    }
    ConstraintDef key = {CONSTRAINT_TYPE_PRIMARY_KEY};
    for (size_t i = 0; source->unique && i < source->layout.key.len; i++)
        list_push(command->arena, &key.columns,
                  source->columns.items[source->layout.key.items[i].column].name);
    table->create_sql = arena_strdup(&table->arena, table_sql(command, table, &key.columns));
    return table_define(command, table, &(TableDef){.constraints = {&key, key.columns.len > 0}},
                        err);
}

static bool turn_into_tables(Command *command, const Object *source, Error *err) {
    LIST(const Object *) relations = {0};
    for (size_t i = 0; i < catalog_count(command->catalog); i++) {
        const Object *object = catalog_at(command->catalog, i);
        if (object == source || object->parent == source->id)
            list_push(command->arena, &relations, object);
    }
    for (size_t i = 0; i < relations.len; i++) {
        const Object *relation = relations.items[i];
        ddl_remove(command, relation->id);
        if (relation->columns.len && !add_table_like(command, relation, err)) return false;
    }
    return true;
}

static bool needs_a_table(const char *name, const char *origin, int offset, Error *err) {
    error_fill(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
               "the columns of \"%s\" come from %s, which a test does not ask", name, origin);
    error_hint(err, "Create a table of that name first, before the load record, and it stands in.");
    error_position(err, offset);
    return false;
}

static bool check_replicas(Command *command, ObjectId schema, const SourceTables *tables,
                           Error *err) {
    for (size_t i = 0; i < tables->named.len; i++) {
        const SourceTable *named = &tables->named.items[i];
        const char *name = named->alias ? named->alias : named->upstream.name;
        const Object *table = catalog_find(command->catalog, schema, name);
        if (!table || table->kind != OBJECT_TABLE)
            return needs_a_table(name, "PostgreSQL", named->upstream.offset, err);
    }
    return true;
}

static bool lacks(const Object *table, const char *what, Error *err) {
    error_fill(err, SQLSTATE_INVALID_TABLE_DEFINITION,
               "table \"%s\" cannot stand in for the source without its %s", table->name, what);
    error_hint(err, "Add the %s to the CREATE TABLE.", what);
    return false;
}

static bool adopt(Command *command, const Object *old, const CreateSource *definition, Error *err) {
    if (!ddl_check_alterable(command, old, err)) return false;
    const WatermarkDef *watermark = definition->table.watermark;
    int timed = watermark ? object_find_column(old, watermark->column) : -1;
    if (watermark && (timed < 0 || !old->columns.items[timed].has_floor))
        return lacks(old, "WATERMARK", err);
    if (definition->envelope == ENVELOPE_TYPE_UPSERT ||
        definition->envelope == ENVELOPE_TYPE_DEBEZIUM)
        return old->unique || lacks(old, "PRIMARY KEY", err);
    if (definition->envelope != ENVELOPE_TYPE_NONE || definition->generator) return true;
    Object *table = ddl_edit(command, old);
    table->append_only = true;
    ddl_put(command, table);
    return true;
}

static bool takes_columns_from_key(const CreateSource *definition) {
    for (size_t i = 0; i < definition->includes.len; i++)
        if (definition->includes.items[i].type == INCLUDE_TYPE_KEY) return true;
    return definition->envelope == ENVELOPE_TYPE_UPSERT && !definition->table.constraints.len;
}

/* Declared columns are the same in every format, so JSON can take a registry's place. */
static bool leave_out_registries(Statement *statement, Error *err) {
    CreateSource *definition = &statement->source;
    FormatDef *value = &definition->value_format;
    FormatDef *key = definition->key_format.type ? &definition->key_format : value;
    if ((value->registry.name && !definition->table.columns.len) ||
        (key->registry.name && takes_columns_from_key(definition)))
        return needs_a_table(statement->name.name, "a schema registry", statement->name.offset,
                             err);
    if (value->registry.name) *value = (FormatDef){FORMAT_TYPE_JSON};
    if (key->registry.name) *key = (FormatDef){FORMAT_TYPE_JSON};
    return true;
}

bool source_stand_in(Command *command, const SourceKind *kind, Error *err) {
    Statement statement = *command->statement;
    const Object *schema = ddl_target_schema(command, &statement.name, false, err);
    if (!schema) return false;
    if (kind == &postgres_source_kind)
        return check_replicas(command, schema->id, &statement.source.tables, err);
    const Object *existing = catalog_find(command->catalog, schema->id, statement.name.name);
    if (existing && existing->kind == OBJECT_TABLE)
        return adopt(command, existing, &statement.source, err);

    SourceKind offline = *kind;
    if (kind != &generator_source_kind) offline.define = source_define_columns;
    Command shaping = *command;
    shaping.statement = &statement;
    if (!leave_out_registries(&statement, err) || !source_create(&shaping, &offline, err))
        return false;
    if (existing) return true; /* IF NOT EXISTS */
    return turn_into_tables(command,
                            catalog_find(command->catalog, schema->id, statement.name.name), err);
}
