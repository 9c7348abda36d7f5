/* engine/statements/source_postgres.c: CREATE SOURCE … FROM POSTGRES. It only reads upstream's
 * catalog. The connector makes the slot, so a transaction that rolls back leaves none. */
#include "catalog/time_options.h"
#include "engine/statements/source_format.h"
#include "engine/statements/source_kinds.h"
#include "engine/statements/subsource.h"
#include "sources/postgres_slot.h"

#include <inttypes.h>
#include <openssl/rand.h>

#define TEXT_COLUMNS "text columns"
#define EXCLUDE_COLUMNS "exclude columns"

/* These are applied by choose_columns, once the tables are known. */
static bool check_column_list(Command *command, Object *source, const char *name,
                              const OptionValue *value, Error *err) {
    bool ok = value->kind == OPTION_LIST;
    for (size_t i = 0; ok && i < value->items.len; i++)
        ok = value->items.items[i].kind == OPTION_NAME && value->items.items[i].name.schema;
    return ok || option_invalid(name, "a list of [schema.]table.column", err);
}

static const OptionRule postgres_rules[] = {
    {SOURCE_PUBLICATION, option_store_string},
    {TEXT_COLUMNS, check_column_list},
    {EXCLUDE_COLUMNS, check_column_list},
};

/* Unique among all the servers that may read one database. */
static bool name_slot(Object *source, Arena *arena, Error *err) {
    uint64_t random;
    if (RAND_bytes((uint8_t *)&random, sizeof random) != 1)
        return error_set(err, SQLSTATE_INTERNAL_ERROR, "could not generate random bytes");
    size_t len = strspn(source->name, "abcdefghijklmnopqrstuvwxyz0123456789_");
    object_add_option(
        source, SOURCE_SLOT,
        arena_printf(arena, "freshet_%.*s_%016" PRIx64, (int)MIN(len, 32), source->name, random),
        NO_OBJECT);
    return true;
}

static bool check_table(const PostgresTable *table, Error *err) {
    if (!table->columns.len)
        return error_set(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "table \"%s\" has no columns",
                         table->display);
    if (!table->is_partitioned) return true;
    error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "cannot follow partitioned table \"%s\"",
               table->display);
    error_detail(err, "PostgreSQL does not report the rows that it gains or loses when a partition "
                      "is attached, detached or truncated.");
    error_hint(err, "Turn the publication's publish_via_partition_root off, and combine the "
                    "partitions in a view.");
    return false;
}

/* Only the key is NOT NULL: upstream may drop that constraint without a word. */
static bool add_table(Command *command, const Object *source, PostgresClient *client,
                      const PostgresTable *table, const char *alias, Error *err) {
    Arena *arena = command->arena;
    if (!check_table(table, err) ||
        !postgres_exec(client,
                       arena_printf(arena, "%s LIMIT 0", postgres_table_query(table, table, arena)),
                       err))
        return false;
    Object *subsource =
        subsource_new(command, source, alias ? alias : table->name, table->display, err);
    if (!subsource) return false;
    for (size_t c = 0; c < table->columns.len; c++) {
        const PostgresColumn *column = &table->columns.items[c];
        if (!ddl_add_column(subsource, column->name, column->local, err)) return false;
    }
    for (size_t k = 0; k < table->key.len; k++) {
        int column = table->key.items[k];
        list_push(&subsource->arena, &subsource->layout.key, (SortKey){.column = column});
        subsource->columns.items[column].not_null = true;
    }
    subsource->unique = subsource->upsert = table->key.len;
    object_add_option(subsource, SOURCE_REPLICA, "true", NO_OBJECT);
    postgres_table_remember(table, subsource);
    ddl_put(command, subsource);
    return true;
}

static PostgresTable *find_table(const PostgresTableList *tables, const AstName *name, Error *err) {
    PostgresTable *found = NULL;
    for (size_t i = 0; i < tables->len; i++) {
        PostgresTable *table = &tables->items[i];
        if (strcmp(table->name, name->name) != 0 ||
            (name->schema && strcmp(table->schema, name->schema) != 0))
            continue;
        if (found) {
            error_fill(err, SQLSTATE_AMBIGUOUS_ALIAS, "table name \"%s\" is ambiguous", name->name);
            error_hint(err, "Write %s or %s.", found->display, table->display);
            return NULL;
        }
        found = table;
    }
    if (found) return found;
    error_fill(err, SQLSTATE_UNDEFINED_TABLE, "table \"%s\" is not in the publication", name->name);
    error_hint(err, "Add it with ALTER PUBLICATION upstream. For a partitioned table, name its "
                    "partitions.");
    return NULL;
}

static bool exclude_column(PostgresTable *table, size_t at, Error *err) {
    PostgresColumn *column = &table->columns.items[at];
    for (size_t k = 0; k < table->key.len; k++) {
        int *key = &table->key.items[k];
        if ((size_t)*key == at)
            return error_set(err, SQLSTATE_INVALID_OBJECT_DEFINITION,
                             "cannot exclude \"%s\", which is in the key of table \"%s\"",
                             column->name, table->display);
        *key -= (size_t)*key > at;
    }
    memmove(column, column + 1, (--table->columns.len - at) * sizeof *column);
    return true;
}

static bool choose_column(PostgresTableList *tables, const AstName *name, bool as_text,
                          Error *err) {
    PostgresTable *table =
        find_table(tables, &(AstName){.schema = name->database, .name = name->schema}, err);
    if (!table) return false;
    for (size_t c = 0; c < table->columns.len; c++) {
        if (strcmp(table->columns.items[c].name, name->name) != 0) continue;
        if (!as_text) return exclude_column(table, c, err);
        table->columns.items[c].local = type_of(TYPE_TEXT);
        return true;
    }
    return error_set(err, SQLSTATE_UNDEFINED_COLUMN,
                     "column \"%s\" of table \"%s\" is not in the publication, or is excluded",
                     name->name, table->display);
}

static bool choose_columns(const OptionList *options, PostgresTableList *tables, Error *err) {
    for (size_t i = 0; i < options->len; i++) {
        OptionValue list;
        bool as_text = option_named(&options->items[i], TEXT_COLUMNS, &list);
        if (!as_text && !option_named(&options->items[i], EXCLUDE_COLUMNS, &list)) continue;
        for (size_t c = 0; c < list.items.len; c++)
            if (!choose_column(tables, &list.items.items[c].name, as_text, err)) return false;
    }
    return true;
}

static bool add_tables(Command *command, const Object *source, PostgresClient *client,
                       const PostgresTableList *tables, Error *err) {
    const SourceTables *wanted = &command->statement->source.tables;
    if (!tables->len)
        return error_set(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                         "the publication has no tables");
    for (size_t i = 0; wanted->all && i < tables->len; i++)
        if (!add_table(command, source, client, &tables->items[i], NULL, err)) return false;
    IdList taken = {0};
    for (size_t i = 0; i < wanted->named.len; i++) {
        const SourceTable *named = &wanted->named.items[i];
        const PostgresTable *table = find_table(tables, &named->upstream, err);
        if (!table) return false;
        if (id_list_has(&taken, table->oid))
            return error_set(err, SQLSTATE_DUPLICATE_TABLE, "table \"%s\" is named twice",
                             table->display);
        id_list_add(command->arena, &taken, table->oid);
        if (!add_table(command, source, client, table, named->alias, err)) return false;
    }
    return true;
}

static bool read_upstream(Command *command, Object *source, PostgresClient *client, Error *err) {
    PostgresSystem system;
    PostgresTableList tables;
    if (!postgres_check_server(client, err) || !postgres_identify(client, &system, err) ||
        !postgres_tables_describe(client, object_option(source, SOURCE_PUBLICATION)->value,
                                  command->arena, &tables, err))
        return false;
    object_add_option(source, SOURCE_SYSTEM, system.identifier, NO_OBJECT);
    return choose_columns(&command->statement->source.options, &tables, err) &&
           add_tables(command, source, client, &tables, err);
}

static bool define(Command *command, Object *source, Error *err) {
    const CreateSource *definition = &command->statement->source;
    const Object *connection = source_use_connection(command, source, &definition->connection,
                                                     definition->connector, SOURCE_CONNECTION, err);
    if (!connection || !options_apply(command, source, &definition->options, postgres_rules,
                                      COUNT_OF(postgres_rules), "PostgreSQL source", err))
        return false;
    if (!object_option(source, SOURCE_PUBLICATION) ||
        !(definition->tables.all || definition->tables.named.len))
        return error_set(
            err, SQLSTATE_INVALID_OBJECT_DEFINITION,
            "a PostgreSQL source needs a PUBLICATION, and FOR ALL TABLES or FOR TABLES");
    if (definition->with.len > (object_option(source, OPTION_RETAIN_HISTORY) ? 1 : 0))
        return error_set(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                         "a PostgreSQL source's only WITH option is RETAIN HISTORY");
    PostgresConfig config = postgres_config(command->catalog, connection, command->arena);
    PostgresClient *client =
        postgres_source_connect(&config, POSTGRES_REPLICATION, command->env.cancel, err);
    bool ok = client && read_upstream(command, source, client, err) &&
              name_slot(source, command->arena, err);
    postgres_close(client);
    return ok;
}

const SourceKind postgres_source_kind = {POSTGRES_CONNECTION_TYPE, CLAUSE_TABLES, define};
