#include "sources/postgres_tables.h"

#include "sources/options.h"

#include <stdarg.h>
#include <stdio.h>

/* Stored options of a subsource. The column's repeats, and holds its number, type and modifier. */
#define TABLE_OID "oid"
#define TABLE_MEMBERSHIP "membership"
#define TABLE_COLUMN "upstream column"

static const char publication_query[] =
    "SELECT pubinsert AND pubupdate AND pubdelete AND pubtruncate FROM pg_catalog.pg_publication "
    "WHERE pubname = %s";

enum {
    AT_OID,
    AT_SCHEMA,
    AT_NAME,
    AT_PARTITIONED,
    AT_FILTER,
    AT_MEMBERSHIP,
    AT_KEY_WIDTH,
    AT_COLUMN,
    AT_NUMBER,
    AT_TYPE,
    AT_MOD,
    AT_KEY_PLACE,
    AT_BASE_TYPE,
    AT_BASE_MOD
};

/* A row for each column. A key that may be checked late is none: changes pass through states that
 * break it. */
static const char tables_query[] =
    "WITH RECURSIVE domains (domain, base, basemod) AS ("
    "  SELECT oid, typbasetype, typtypmod FROM pg_type WHERE typtype = 'd' UNION ALL "
    "  SELECT domain, typbasetype, typtypmod FROM domains JOIN pg_type ON oid = base AND typtype = "
    "'d'), "
    "t AS MATERIALIZED (SELECT c.oid, t.schemaname, t.tablename, c.relkind = 'p' AS parted, "
    "  t.rowfilter, t.attnames, i.indnkeyatts, (i.indkey::int2[])[0:i.indnkeyatts - 1] AS key, "
    "  (SELECT string_agg(',' || m.oid, '' ORDER BY m.oid) || ',' FROM ("
    "    SELECT p.oid WHERE p.puballtables UNION ALL "
    "    SELECT r.oid FROM pg_publication_rel r WHERE r.prpubid = p.oid AND r.prrelid = ANY "
    "(a.oids)"
    "    UNION ALL SELECT s.oid FROM pg_publication_namespace s JOIN pg_class k "
    "      ON k.relnamespace = s.pnnspid WHERE s.pnpubid = p.oid AND k.oid = ANY (a.oids)) m"
    "  ) AS membership "
    "  FROM pg_publication p JOIN pg_publication_tables t USING (pubname) "
    "  JOIN pg_namespace n ON n.nspname = t.schemaname "
    "  JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = t.tablename "
    "  CROSS JOIN LATERAL (SELECT c.oid || ARRAY(SELECT relid::oid FROM "
    "    pg_partition_ancestors(c.oid) WHERE c.relispartition) AS oids) a "
    "  LEFT JOIN pg_index i ON i.indrelid = c.oid AND i.indimmediate AND i.indisvalid AND "
    "    CASE c.relreplident WHEN 'i' THEN i.indisreplident ELSE i.indisprimary END "
    "  WHERE p.pubname = %s) "
    "SELECT t.oid, schemaname, tablename, parted, rowfilter, membership, indnkeyatts, "
    "  attname, attnum, atttypid, atttypmod, array_position(key, attnum), base, basemod "
    "FROM t LEFT JOIN pg_attribute ON attrelid = t.oid AND attnum > 0 AND NOT attisdropped AND "
    "  attgenerated = '' AND attname = ANY (attnames) "
    "LEFT JOIN domains ON domain = atttypid AND base NOT IN (SELECT domain FROM domains) "
    "ORDER BY t.oid, attnum";

bool postgres_broken(Error *err, const char *format, ...) {
    char message[sizeof err->message * 2];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    error_fill(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE, "%s", message);
    error_hint(err, "Drop the source and create it again, which takes a new snapshot.");
    return false;
}

static long long number_at(const PGresult *result, int row, int column) {
    return strtoll(PQgetvalue(result, row, column), NULL, 10);
}

static const char *text_at(const PGresult *result, int row, int column, Arena *arena) {
    return arena_strdup(arena, PQgetvalue(result, row, column));
}

static Type shared_type(uint32_t oid, int32_t mod) {
    static const TypeId shared[] = {
        TYPE_BOOL,    TYPE_BYTEA,  TYPE_NAME,   TYPE_INT2,      TYPE_INT4,        TYPE_INT8,
        TYPE_OID,     TYPE_FLOAT4, TYPE_FLOAT8, TYPE_NUMERIC,   TYPE_TEXT,        TYPE_BPCHAR,
        TYPE_VARCHAR, TYPE_DATE,   TYPE_TIME,   TYPE_TIMESTAMP, TYPE_TIMESTAMPTZ, TYPE_INTERVAL,
        TYPE_UUID,    TYPE_JSON,   TYPE_JSONB};
    for (size_t i = 0; i < COUNT_OF(shared); i++)
        if (oid == shared[i] || oid == type_info(shared[i])->array) return (Type){(TypeId)oid, mod};
    return type_of(TYPE_TEXT);
}

static PostgresColumn read_column(const PGresult *result, int row, Arena *arena) {
    PostgresColumn column = {
        text_at(result, row, AT_COLUMN, arena), (int)number_at(result, row, AT_NUMBER),
        (uint32_t)number_at(result, row, AT_TYPE), (int32_t)number_at(result, row, AT_MOD)};
    column.local = PQgetisnull(result, row, AT_BASE_TYPE)
                       ? shared_type(column.type, column.mod)
                       : shared_type((uint32_t)number_at(result, row, AT_BASE_TYPE),
                                     (int32_t)number_at(result, row, AT_BASE_MOD));
    return column;
}

/* Reads the table whose first row is `*row`, and moves on to the next one's. */
static PostgresTable read_table(const PGresult *result, int *row, Arena *arena) {
    int at = *row;
    PostgresTable table = {
        .oid = (uint32_t)number_at(result, at, AT_OID),
        .schema = text_at(result, at, AT_SCHEMA, arena),
        .name = text_at(result, at, AT_NAME, arena),
        .is_partitioned = *PQgetvalue(result, at, AT_PARTITIONED) == 't',
        .filter = PQgetisnull(result, at, AT_FILTER) ? NULL : text_at(result, at, AT_FILTER, arena),
        .membership = text_at(result, at, AT_MEMBERSHIP, arena),
    };
    table.display = arena_printf(arena, "%s.%s", table.schema, table.name);
    size_t key_width = (uint16_t)number_at(result, at, AT_KEY_WIDTH), key_found = 0;
    int *key = ARENA_ARRAY(arena, int, key_width);
    for (; at < PQntuples(result) && (uint32_t)number_at(result, at, AT_OID) == table.oid; at++) {
        if (PQgetisnull(result, at, AT_COLUMN)) continue;
        size_t place = (size_t)number_at(result, at, AT_KEY_PLACE);
        if (place && place <= key_width) {
            key[place - 1] = (int)table.columns.len;
            key_found++;
        }
        list_push(arena, &table.columns, read_column(result, at, arena));
    }
    if (key_found == key_width) table.key = (IntList){key, key_width, key_width};
    *row = at;
    return table;
}

static bool check_publication(PostgresClient *client, const char *publication, Arena *arena,
                              Error *err) {
    const PGresult *result = postgres_exec(
        client, arena_printf(arena, publication_query, postgres_literal(arena, publication)), err);
    if (!result) return false;
    if (!PQntuples(result)) {
        error_fill(err, SQLSTATE_UNDEFINED_OBJECT, "publication \"%s\" does not exist upstream",
                   publication);
        error_hint(err, "Run CREATE PUBLICATION there, and then create the source anew.");
        return false;
    }
    if (*PQgetvalue(result, 0, 0) == 't') return true;
    error_fill(err, SQLSTATE_PUBLICATION_GAP, "publication \"%s\" leaves out some kinds of change",
               publication);
    error_hint(err, "Set its publish option to 'insert, update, delete, truncate', and then create "
                    "the source anew.");
    return false;
}

bool postgres_tables_describe(PostgresClient *client, const char *publication, Arena *arena,
                              PostgresTableList *out, Error *err) {
    *out = (PostgresTableList){0};
    if (!check_publication(client, publication, arena, err)) return false;
    const PGresult *result = postgres_exec(
        client, arena_printf(arena, tables_query, postgres_literal(arena, publication)), err);
    if (!result) return false;
    for (int row = 0; row < PQntuples(result);)
        list_push(arena, out, read_table(result, &row, arena));
    return true;
}

static int compare_oids(const void *left, const void *right) {
    const PostgresTable *a = left, *b = right;
    return (a->oid > b->oid) - (a->oid < b->oid);
}

const PostgresTable *postgres_tables_find(const PostgresTableList *tables, uint32_t oid) {
    PostgresTable wanted = {.oid = oid};
    if (!tables->len) return NULL;
    return bsearch(&wanted, tables->items, tables->len, sizeof wanted, compare_oids);
}

const char *postgres_table_query(const PostgresTable *table, const PostgresTable *wanted,
                                 Arena *arena) {
    Buf sql = {.arena = arena};
    for (size_t c = 0; c < wanted->columns.len; c++)
        buf_printf(&sql, "%s %s", c ? "," : "SELECT",
                   postgres_identifier(arena, wanted->columns.items[c].name));
    buf_printf(&sql, " FROM ONLY %s.%s", postgres_identifier(arena, table->schema),
               postgres_identifier(arena, table->name));
    if (table->filter) buf_printf(&sql, " WHERE %s", table->filter);
    return buf_cstr(&sql);
}

void postgres_table_remember(const PostgresTable *table, Object *subsource) {
    Arena arena = {0};
    size_t oldest = *table->membership ? strcspn(table->membership + 1, ",") + 2 : 0;
    object_add_option(subsource, TABLE_OID, arena_printf(&arena, "%u", table->oid), NO_OBJECT);
    object_add_option(subsource, TABLE_MEMBERSHIP,
                      arena_printf(&arena, "%.*s", (int)oldest, table->membership), NO_OBJECT);
    for (size_t c = 0; c < table->columns.len; c++) {
        const PostgresColumn *column = &table->columns.items[c];
        object_add_option(
            subsource, TABLE_COLUMN,
            arena_printf(&arena, "%d %u %d", column->number, column->type, column->mod), NO_OBJECT);
    }
    arena_release(&arena);
}

static void release_object(void *object) { object_release(object); }

static PostgresTable recall(const Object *subsource, Arena *arena) {
    PostgresTable table = {
        .oid = (uint32_t)object_option_int(subsource, TABLE_OID, 0),
        .display = object_option(subsource, SUBSOURCE_TABLE)->value,
        .membership = object_option(subsource, TABLE_MEMBERSHIP)->value,
        .subsource = object_retain(subsource),
    };
    arena_defer(arena, release_object, (void *)subsource);
    for (size_t i = 0; i < subsource->options.len; i++) {
        const ObjectOption *option = &subsource->options.items[i];
        if (strcmp(option->name, TABLE_COLUMN) != 0) continue;
        PostgresColumn column = {subsource->columns.items[table.columns.len].name};
        char *rest;
        column.number = (int)strtol(option->value, &rest, 10);
        column.type = (uint32_t)strtoul(rest, &rest, 10);
        column.mod = (int32_t)strtol(rest, NULL, 10);
        list_push(arena, &table.columns, column);
    }
    for (size_t k = 0; k < subsource->layout.key.len; k++)
        list_push(arena, &table.key, subsource->layout.key.items[k].column);
    return table;
}

PostgresTableList postgres_tables_recall(const Catalog *catalog, const Object *source,
                                         Arena *arena) {
    PostgresTableList tables = {0};
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        const Object *object = catalog_at(catalog, i);
        if (object_is_subsource(object) && object->parent == source->id)
            list_push(arena, &tables, recall(object, arena));
    }
    if (tables.len) qsort(tables.items, tables.len, sizeof *tables.items, compare_oids);
    return tables;
}

static bool column_gone(const PostgresTable *table, const PostgresColumn *column, Error *err) {
    return postgres_broken(err, "column \"%s\" of table \"%s\" was dropped or renamed upstream",
                           column->name, table->display);
}

static bool check_type(const PostgresTable *table, const PostgresColumn *column, uint32_t type,
                       int32_t mod, Error *err) {
    return (column->type == type && column->mod == mod) ||
           postgres_broken(err, "column \"%s\" of table \"%s\" changed its type upstream",
                           column->name, table->display);
}

static bool key_changed(const PostgresTable *table, Error *err) {
    return postgres_broken(err, "table \"%s\" changed its key upstream", table->display);
}

static bool is_in_key(const PostgresTable *table, size_t column) {
    for (size_t k = 0; k < table->key.len; k++)
        if ((size_t)table->key.items[k] == column) return true;
    return false;
}

static bool check_table(const PostgresTable *table, const PostgresTable *now, Error *err) {
    if (!now || now->is_partitioned) {
        postgres_broken(err, "table \"%s\" was dropped upstream, or left the publication",
                        table->display);
        memcpy(err->sqlstate, SQLSTATE_PUBLICATION_GAP, sizeof err->sqlstate);
        return false;
    }
    if (!strstr(now->membership, table->membership))
        return postgres_broken(err,
                               "table \"%s\" was added to the publication again, or its row filter "
                               "or column list was changed",
                               table->display);
    for (size_t c = 0, at = 0; c < table->columns.len; c++) {
        const PostgresColumn *column = &table->columns.items[c];
        while (at < now->columns.len && now->columns.items[at].number != column->number) at++;
        if (at == now->columns.len || strcmp(now->columns.items[at].name, column->name) != 0)
            return column_gone(table, column, err);
        if (!check_type(table, column, now->columns.items[at].type, now->columns.items[at].mod,
                        err))
            return false;
        if (table->key.len &&
            (table->key.len != now->key.len || is_in_key(table, c) != is_in_key(now, at)))
            return key_changed(table, err);
    }
    return true;
}

bool postgres_tables_check(const PostgresTableList *remembered, const PostgresTableList *current,
                           Error *err) {
    for (size_t i = 0; i < remembered->len; i++) {
        const PostgresTable *table = &remembered->items[i];
        if (!check_table(table, postgres_tables_find(current, table->oid), err)) return false;
    }
    return true;
}

bool postgres_table_match(const PostgresTable *table, const PgoutputMessage *relation,
                          size_t *places, Error *err) {
    const PgoutputColumn *sent = relation->columns.items;
    size_t identifying = 0, width = relation->columns.len;
    for (size_t at = 0; at < width; at++) identifying += sent[at].identifies;
    bool goes_by_key = table->key.len && relation->identity != IDENTITY_IS_FULL &&
                       relation->identity != IDENTITY_IS_NOTHING;
    for (size_t c = 0, at = 0; c < table->columns.len; c++) {
        const PostgresColumn *column = &table->columns.items[c];
        while (at < width && strcmp(sent[at].name, column->name) != 0) at++;
        if (at == width) return column_gone(table, column, err);
        if (!check_type(table, column, sent[at].type, sent[at].mod, err)) return false;
        if (goes_by_key &&
            (identifying != table->key.len || sent[at].identifies != is_in_key(table, c)))
            return key_changed(table, err);
        places[c] = at;
    }
    return true;
}

bool postgres_table_parse(const PostgresTable *table, size_t column, const Bytes *text, Batch *rows,
                          size_t row, Arena *arena, Error *err) {
    static const TextStyle utc;
    Vec *vec = &rows->columns[column];
    vec->nulls[row] = !text;
    if (!text) return !table->subsource->columns.items[column].not_null || key_changed(table, err);
    Error cause;
    if (datum_parse(vec->type, *text, &utc, arena, &vec->values[row], &cause)) return true;
    /* The cause may quote the value, which not everybody who sees the status may read. */
    error_fill(err, SQLSTATE_DATA_EXCEPTION,
               "column \"%s\" of table \"%s\" has a value that Freshet's %s cannot hold",
               table->columns.items[column].name, table->display, type_display(arena, vec->type));
    error_hint(err, "Drop the source, and create it again with that column in TEXT COLUMNS or "
                    "EXCLUDE COLUMNS.");
    return false;
}
