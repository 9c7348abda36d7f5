/* sources/postgres_publication.c: asks PostgreSQL's catalog for a publication's tables. */
#include "sources/postgres_tables.h"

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
