/* sinks/postgres.c: the table driver for PostgreSQL. A statement takes each column as one bound
 * array of text. It needs no temporary table, prepared statement or session lock. */
#include "connections/postgres.h"
#include "sinks/table.h"
#include "values/number.h"

#include <inttypes.h>

typedef struct PostgresSink {
    TableSink table;
    PostgresClient *client;
    const char *target, *progress; /* Qualified and quoted. */
} PostgresSink;

/* The time-outs make a wait visible, and free the lock of a server that has vanished. What the
 * target confirms must not be lost in its crash, since the history is then gone. */
static const char begin_sql[] =
    "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '10s'; "
    "SET LOCAL idle_in_transaction_session_timeout = '5min'; "
    "SELECT pg_catalog.set_config('synchronous_commit', 'local', true) "
    "WHERE pg_catalog.current_setting('synchronous_commit') = 'off'; "
    "SELECT pg_catalog.pg_advisory_xact_lock('%" PRId64 "'::bigint)";

#define QUERY(sink, sql, err, ...)                                                                 \
    postgres_query((sink)->client, sql, (const char *[]){__VA_ARGS__},                             \
                   COUNT_OF(((const char *[]){__VA_ARGS__})), err)
#define SQL(sink, ...) arena_printf(&(sink)->table.scratch, __VA_ARGS__)

static int64_t integer_at(const PGresult *result, int row, int column) {
    return strtoll(PQgetvalue(result, row, column), NULL, 10);
}

static bool begin_locked(PostgresSink *sink, const char *name, Error *err) {
    return postgres_exec(sink->client,
                         SQL(sink, begin_sql, (int64_t)bytes_hash(bytes_of_str(name))), err);
}

static bool find_table(PostgresSink *sink, const char *name, bool *exists, Error *err) {
    const PGresult *result = QUERY(sink, "SELECT pg_catalog.to_regclass($1)", err, name);
    *exists = result && !PQgetisnull(result, 0, 0);
    return result;
}

/* IF NOT EXISTS would need the right to create, even with nothing to do. */
static bool create_progress_table(PostgresSink *sink, Error *err) {
    bool exists;
    if (!begin_locked(sink, sink->progress, err) || !find_table(sink, sink->progress, &exists, err))
        return false;
    const char *create = SQL(sink,
                             "CREATE TABLE %s (sink uuid PRIMARY KEY, target text NOT NULL UNIQUE, "
                             "frontier bigint NOT NULL, checksum bigint NOT NULL, "
                             "row_count bigint NOT NULL); COMMIT",
                             sink->progress);
    return postgres_exec(sink->client, exists ? "COMMIT" : create, err);
}

static bool pg_connect(TableSink *table, bool is_new, Error *err) {
    PostgresSink *sink = (PostgresSink *)table;
    const SinkHost *host = &table->host;
    Arena *arena = &table->arena;
    const char *schema =
        postgres_identifier(arena, object_option(host->object, SINK_SCHEMA)->value);
    sink->target = arena_printf(arena, "%s.%s", schema, postgres_identifier(arena, table->table));
    sink->progress = arena_printf(arena, "%s." PROGRESS_TABLE, schema);
    const Object *connection =
        catalog_get(host->catalog, object_option(host->object, SINK_CONNECTION)->object);
    PostgresConfig config = postgres_config(host->catalog, connection, &table->scratch);
    sink->client = postgres_open(&config, POSTGRES_SQL, host->stop, err);
    return sink->client && create_progress_table(sink, err);
}

static bool pg_begin(TableSink *table, TableFacts *facts, Error *err) {
    PostgresSink *sink = (PostgresSink *)table;
    if (!begin_locked(sink, sink->target, err)) return false;
    const PGresult *result =
        QUERY(sink,
              SQL(sink,
                  "SELECT " PROGRESS_STATE_COLUMNS ", pg_catalog.to_regclass($2) "
                  "FROM (SELECT) one LEFT JOIN %s ON sink = $1",
                  sink->progress),
              err, table->uuid, sink->target);
    if (!result) return false;
    facts->has_state = !PQgetisnull(result, 0, 0);
    facts->state =
        (TableState){integer_at(result, 0, 0), integer_at(result, 0, 1), integer_at(result, 0, 2)};
    facts->exists = !PQgetisnull(result, 0, 3);
    if (!facts->exists) return true;
    result = postgres_exec(sink->client, SQL(sink, "SELECT FROM %s LIMIT 1", sink->target), err);
    facts->has_rows = result && PQntuples(result);
    return result;
}

/* With no modifier: "character" alone would mean one of length 1. */
static const char *bare_type(PostgresSink *sink, Type type) {
    return SQL(sink, "pg_catalog.\"%s\"", type_info(type.id)->name);
}

/* True if `theirs` either keeps a value as it is or rejects it. */
static bool can_hold(Type theirs, Type ours) {
    if (type_is_integer(ours.id)) return type_is_integer(theirs.id);
    bool is_text = ours.id == TYPE_TEXT || ours.id == TYPE_VARCHAR;
    if (is_text && theirs.mod < 0) return theirs.id == TYPE_TEXT || theirs.id == TYPE_VARCHAR;
    return theirs.id == ours.id && (theirs.mod < 0 || theirs.mod == ours.mod);
}

static bool pg_check_columns(TableSink *table, Error *err) {
    PostgresSink *sink = (PostgresSink *)table;
    const PGresult *result =
        QUERY(sink,
              "SELECT attname, atttypid, atttypmod, pg_catalog.format_type(atttypid, atttypmod) "
              "FROM pg_catalog.pg_attribute "
              "WHERE attrelid = pg_catalog.to_regclass($1) AND attnum > 0 AND NOT attisdropped",
              err, sink->target);
    const ColumnList *columns = &table->host.object->columns;
    for (size_t c = 0; result && c < columns->len; c++) {
        const Column *column = &columns->items[c];
        int row = PQntuples(result) - 1;
        while (row >= 0 && strcmp(PQgetvalue(result, row, 0), column->name) != 0) row--;
        if (row < 0) return table_column_error(table, column, NULL, NULL, err);
        Type theirs = {(TypeId)integer_at(result, row, 1), (int32_t)integer_at(result, row, 2)};
        if (!can_hold(theirs, column->type))
            return table_column_error(table, column, PQgetvalue(result, row, 3),
                                      type_display(&table->scratch, column->type), err);
    }
    return result;
}

static bool pg_create(TableSink *table, Error *err) {
    PostgresSink *sink = (PostgresSink *)table;
    const Object *object = table->host.object;
    Buf sql = {.arena = &table->scratch};
    buf_printf(&sql, "CREATE TABLE %s (", sink->target);
    for (size_t c = 0; c < object->columns.len; c++) {
        Type type = object->columns.items[c].type;
        buf_printf(&sql, "%s %s, ", table->names[c],
                   type.mod < 0 ? bare_type(sink, type) : type_display(sql.arena, type));
    }
    bool nullable = false;
    for (size_t k = 0; k < object->layout.key.len; k++)
        nullable |= !object->columns.items[object->layout.key.items[k].column].not_null;
    buf_str(&sql, nullable ? "UNIQUE (" : "PRIMARY KEY (");
    table_put_columns(table, true, &sql);
    buf_str(&sql, "))");
    /* With no primary key, a table that is published could not be updated otherwise. */
    if (nullable) buf_printf(&sql, "; ALTER TABLE %s REPLICA IDENTITY FULL", sink->target);
    return postgres_exec(sink->client, buf_cstr(&sql), err);
}

static bool pg_claim(TableSink *table, Error *err) {
    PostgresSink *sink = (PostgresSink *)table;
    const char *sql = SQL(sink,
                          "INSERT INTO %s (sink, target, " PROGRESS_STATE_COLUMNS ") "
                          "VALUES ($1, $2, 0, 0, 0) "
                          "ON CONFLICT (target) DO UPDATE SET sink = excluded.sink",
                          sink->progress);
    return QUERY(sink, sql, err, table->uuid, table->table);
}

static const char *text_array(const Vec *vec, const IntList *rows, Arena *arena) {
    Buf array = {.arena = arena}, text = {.arena = arena};
    for (size_t i = 0; i < rows->len; i++) {
        buf_byte(&array, i ? ',' : '{');
        if (vec->nulls[rows->items[i]]) {
            buf_str(&array, "NULL");
            continue;
        }
        text.len = 0;
        datum_print(vec->type, vec->values[rows->items[i]], &(TextStyle){0}, &text);
        buf_byte(&array, '"');
        for (size_t at = 0; at < text.len; at++) {
            if (text.data[at] == '"' || text.data[at] == '\\') buf_byte(&array, '\\');
            buf_byte(&array, text.data[at]);
        }
        buf_byte(&array, '"');
    }
    buf_byte(&array, '}');
    return buf_cstr(&array);
}

/* Rows of an edit whose keys have their NULLs in the same columns. */
typedef struct Part {
    const Batch *batch;
    IntList rows;
    StringList params;
} Part;

/* The subquery `s`, with the sink's column n as cn. */
static const char *bound_rows(PostgresSink *sink, Part *part, bool key_only) {
    const SortKeyList *key = &sink->table.host.object->layout.key;
    Arena *arena = &sink->table.scratch;
    Buf sql = {.arena = arena};
    for (size_t i = 0; i < (key_only ? key->len : part->batch->width); i++) {
        size_t column = key_only ? (size_t)key->items[i].column : i;
        const Vec *vec = &part->batch->columns[column];
        list_push(arena, &part->params, text_array(vec, &part->rows, arena));
        buf_printf(&sql, "%s pg_catalog.unnest($%zu::pg_catalog.text[])::%s AS c%zu",
                   i ? "," : "(SELECT", i + 1, bare_type(sink, vec->type), column);
    }
    buf_str(&sql, ") s");
    return buf_cstr(&sql);
}

/* IS NOT DISTINCT FROM could use neither an index nor a hash join. */
static const char *keys_match(PostgresSink *sink, const Part *part) {
    const SortKeyList *key = &sink->table.host.object->layout.key;
    Buf sql = {.arena = &sink->table.scratch};
    for (size_t k = 0; k < key->len; k++) {
        int column = key->items[k].column;
        buf_printf(&sql, "%st.%s ", k ? " AND " : "", sink->table.names[column]);
        if (part->batch->columns[column].nulls[part->rows.items[0]])
            buf_str(&sql, "IS NULL");
        else
            buf_printf(&sql, "= s.c%d", column);
    }
    return buf_cstr(&sql);
}

static const char *statement(PostgresSink *sink, TableAction action, Part *part) {
    const char *rows = bound_rows(sink, part, action == TABLE_DELETE);
    const char *match = keys_match(sink, part);
    if (action == TABLE_DELETE)
        return SQL(sink, "DELETE FROM %s t USING %s WHERE %s", sink->target, rows, match);
    Buf sql = {.arena = &sink->table.scratch};
    if (action == TABLE_UPDATE) {
        buf_printf(&sql, "UPDATE %s t SET", sink->target);
        for (size_t c = 0; c < part->batch->width; c++)
            buf_printf(&sql, "%s %s = s.c%zu", c ? "," : "", sink->table.names[c], c);
        buf_printf(&sql, " FROM %s WHERE %s", rows, match);
        return buf_cstr(&sql);
    }
    buf_printf(&sql, "INSERT INTO %s (", sink->target);
    table_put_columns(&sink->table, false, &sql);
    buf_printf(&sql, ") SELECT * FROM %s", rows);
    if (sink->table.unproved_key)
        buf_printf(&sql, " WHERE NOT EXISTS (SELECT FROM %s t WHERE %s)", sink->target, match);
    return buf_cstr(&sql);
}

static bool same_nulls(const SortKeyList *key, const Batch *batch, int a, int b) {
    for (size_t k = 0; k < key->len; k++) {
        const bool *nulls = batch->columns[key->items[k].column].nulls;
        if (nulls[a] != nulls[b]) return false;
    }
    return true;
}

static bool pg_apply(TableSink *table, const TableEdit *edit, size_t *changed, Error *err) {
    PostgresSink *sink = (PostgresSink *)table;
    Arena *arena = &table->scratch;
    bool *sent = ARENA_ARRAY(arena, bool, edit->len);
    for (int first = 0, len = (int)edit->len; first < len; first++) {
        if (sent[first]) continue;
        Part part = {edit->action == TABLE_DELETE ? &edit->before : &edit->after};
        for (int row = first; row < len; row++) {
            if (!same_nulls(&table->host.object->layout.key, part.batch, first, row)) continue;
            sent[row] = true;
            list_push(arena, &part.rows, row);
        }
        const char *sql = statement(sink, edit->action, &part);
        const PGresult *result =
            postgres_query(sink->client, sql, part.params.items, (int)part.params.len, err);
        if (!result) return false;
        *changed += strtoull(PQcmdTuples((PGresult *)result), NULL, 10);
    }
    return true;
}

static bool store_state(PostgresSink *sink, const TableState *state, Error *err) {
    const char *sql =
        SQL(sink, "UPDATE %s SET (" PROGRESS_STATE_COLUMNS ") = ($2, $3, $4) WHERE sink = $1",
            sink->progress);
    return QUERY(sink, sql, err, sink->table.uuid, SQL(sink, "%" PRId64, state->frontier),
                 SQL(sink, "%" PRId64, state->checksum), SQL(sink, "%" PRId64, state->row_count));
}

static bool pg_commit(TableSink *table, const TableState *state, Error *err) {
    PostgresSink *sink = (PostgresSink *)table;
    return (!state || store_state(sink, state, err)) && postgres_exec(sink->client, "COMMIT", err);
}

static void pg_close(TableSink *table) { postgres_close(((PostgresSink *)table)->client); }

static Sink *pg_open(SinkHost host, SinkProgress *progress, Error *err) {
    static const TableDriver driver = {sizeof(PostgresSink),
                                       pg_connect,
                                       pg_begin,
                                       pg_check_columns,
                                       pg_create,
                                       pg_claim,
                                       pg_apply,
                                       pg_commit,
                                       pg_close};
    return table_sink_open(&driver, host, progress, err);
}

const SinkConnector postgres_sink_connector = {"postgres",       pg_open,
                                               table_sink_write, table_sink_commit,
                                               table_sink_close, .merges_ticks = true};
