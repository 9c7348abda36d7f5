/* sinks/sqlite.c: the table driver for SQLite. */
#include "connections/postgres.h"
#include "sinks/table.h"

#include <math.h>
#include <sqlite3.h>

enum { BUSY_PAUSE_MS = 10, BUSY_TRIES = 1000, STEPS_BETWEEN_STOP_CHECKS = 10000 };

typedef struct SqliteSink {
    TableSink table;
    sqlite3 *db;
    const char *path;
    const char *target; /* Quoted. */
    int rowid_column;   /* An INTEGER PRIMARY KEY, where NULL would become a number; or -1. */
    sqlite3_stmt *edits[TABLE_INSERT + 1];
} SqliteSink;

/* With the log, readers and the sink never wait for each other. */
static const char setup_sql[] =
    "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
    "CREATE TABLE IF NOT EXISTS " PROGRESS_TABLE " (sink TEXT PRIMARY KEY,"
    " target TEXT NOT NULL UNIQUE COLLATE NOCASE, frontier INTEGER NOT NULL,"
    " checksum INTEGER NOT NULL, row_count INTEGER NOT NULL)";

static bool failed(const SqliteSink *sink, Error *err) {
    int code = sqlite3_errcode(sink->db);
    const char *sqlstate = code == SQLITE_CONSTRAINT ? SQLSTATE_INTEGRITY_CONSTRAINT_VIOLATION
                           : code == SQLITE_BUSY     ? SQLSTATE_LOCK_NOT_AVAILABLE
                                                     : SQLSTATE_IO_ERROR;
    return error_set(err, sqlstate, "could not write to SQLite file \"%s\": %s", sink->path,
                     sqlite3_errmsg(sink->db));
}

static bool run_script(SqliteSink *sink, const char *sql, Error *err) {
    return sqlite3_exec(sink->db, sql, NULL, NULL, NULL) == SQLITE_OK || failed(sink, err);
}

static void finalize(void *statement) { sqlite3_finalize(statement); }

/* The statement lasts as long as `arena`. */
static sqlite3_stmt *prepare(SqliteSink *sink, const char *sql, Arena *arena, Error *err) {
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(sink->db, sql, -1, &statement, NULL) != SQLITE_OK) failed(sink, err);
    arena_defer(arena, finalize, statement);
    return statement;
}

/* Binds ?1 to the table's name and, if there is one, ?2 to the sink's uuid. */
static sqlite3_stmt *prepare_named(SqliteSink *sink, const char *sql, Error *err) {
    sqlite3_stmt *statement = prepare(sink, sql, &sink->table.scratch, err);
    if (!statement) return NULL;
    sqlite3_bind_text(statement, 1, sink->table.table, -1, SQLITE_STATIC);
    if (sqlite3_bind_parameter_count(statement) > 1)
        sqlite3_bind_text(statement, 2, sink->table.uuid, -1, SQLITE_STATIC);
    return statement;
}

/* Runs a statement to its end, and keeps its first row's integers. Accepts NULL, which fails. */
static bool run(SqliteSink *sink, sqlite3_stmt *statement, bool *found, int64_t *row, Error *err) {
    if (!statement) return false;
    int code = sqlite3_step(statement);
    if (found) *found = code == SQLITE_ROW;
    for (int i = 0; row && i < sqlite3_data_count(statement); i++)
        row[i] = sqlite3_column_int64(statement, i);
    bool ok = code == SQLITE_ROW || code == SQLITE_DONE || failed(sink, err);
    sqlite3_reset(statement);
    return ok;
}

static int should_stop(void *context) {
    Error unused;
    return !cancel_check(((SqliteSink *)context)->table.host.stop, &unused);
}

static int wait_for_lock(void *context, int tries) {
    if (tries >= BUSY_TRIES || should_stop(context)) return false;
    sqlite3_sleep(BUSY_PAUSE_MS);
    return true;
}

static bool lite_connect(TableSink *table, bool is_new, Error *err) {
    SqliteSink *sink = (SqliteSink *)table;
    sink->path = object_option(table->host.object, SINK_PATH)->value;
    sink->target = postgres_identifier(&table->arena, table->table);
    sink->rowid_column = -1;
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (is_new ? SQLITE_OPEN_CREATE : 0);
    if (sqlite3_open_v2(sink->path, &sink->db, flags, NULL) != SQLITE_OK) return failed(sink, err);
    /* Or the quoted name of a column that is gone would be read as a string. */
    sqlite3_db_config(sink->db, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    sqlite3_busy_handler(sink->db, wait_for_lock, sink);
    sqlite3_progress_handler(sink->db, STEPS_BETWEEN_STOP_CHECKS, should_stop, sink);
    return run_script(sink, setup_sql, err);
}

static bool lite_begin(TableSink *table, TableFacts *facts, Error *err) {
    static const char state_sql[] =
        "SELECT " PROGRESS_STATE_COLUMNS " FROM " PROGRESS_TABLE " WHERE sink = ?2";
    SqliteSink *sink = (SqliteSink *)table;
    int moved = false;
    sqlite3_file_control(sink->db, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    if (moved)
        return error_set(err, SQLSTATE_UNDEFINED_FILE, "SQLite file \"%s\" was moved or deleted",
                         sink->path);
    int64_t row[3] = {0};
    if (!run_script(sink, "BEGIN IMMEDIATE", err) ||
        !run(sink, prepare_named(sink, state_sql, err), &facts->has_state, row, err) ||
        !run(sink, prepare_named(sink, "SELECT 1 FROM pragma_table_info(?1)", err), &facts->exists,
             NULL, err))
        return false;
    facts->state = (TableState){row[0], row[1], row[2]};
    const char *any_row = arena_printf(&table->scratch, "SELECT 1 FROM %s LIMIT 1", sink->target);
    return !facts->exists ||
           run(sink, prepare(sink, any_row, &table->scratch, err), &facts->has_rows, NULL, err);
}

typedef enum Affinity { AS_INTEGER, AS_REAL, AS_TEXT, AS_BLOB, AS_NUMERIC } Affinity;

static const char *const affinity_names[] = {"INTEGER", "REAL", "TEXT", "BLOB"};

/* Numerics are text, since SQLite would round them to floats. */
static Affinity affinity_for(Type type) {
    switch (type.id) {
    case TYPE_BOOL:
    case TYPE_INT2:
    case TYPE_INT4:
    case TYPE_INT8:
    case TYPE_OID: return AS_INTEGER;
    case TYPE_FLOAT4:
    case TYPE_FLOAT8: return AS_REAL;
    case TYPE_BYTEA: return AS_BLOB;
    default: return AS_TEXT;
    }
}

/* By the rules of "Datatypes In SQLite", section 3.1. */
static Affinity affinity_of(const char *declared) {
    static const struct {
        const char *part;
        Affinity affinity;
    } rules[] = {{"INT", AS_INTEGER}, {"CHAR", AS_TEXT}, {"CLOB", AS_TEXT}, {"TEXT", AS_TEXT},
                 {"BLOB", AS_BLOB},   {"REAL", AS_REAL}, {"FLOA", AS_REAL}, {"DOUB", AS_REAL}};
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (strcasestr(declared, rules[i].part)) return rules[i].affinity;
    return *declared ? AS_NUMERIC : AS_BLOB;
}

/* True if a column of that declared type converts none of our values. */
static bool can_hold(const char *declared, Type type) {
    Affinity theirs = affinity_of(declared), ours = affinity_for(type);
    char category = type_info(type.id)->category;
    bool is_no_number = ours == AS_TEXT && (category == 'D' || category == 'A');
    return theirs == ours || theirs == AS_BLOB || ours == AS_BLOB ||
           (theirs == AS_NUMERIC && (ours == AS_INTEGER || is_no_number));
}

static bool lite_check_columns(TableSink *table, Error *err) {
    SqliteSink *sink = (SqliteSink *)table;
    sqlite3_stmt *statement = prepare(
        sink,
        "SELECT type, pk AND NOT EXISTS (SELECT 1 FROM pragma_index_list(?1) WHERE origin = 'pk') "
        "FROM pragma_table_info(?1) WHERE name = ?2 COLLATE NOCASE",
        &table->scratch, err);
    const ColumnList *columns = &table->host.object->columns;
    for (size_t c = 0; statement && c < columns->len; c++) {
        const Column *column = &columns->items[c];
        sqlite3_bind_text(statement, 1, table->table, -1, SQLITE_STATIC);
        sqlite3_bind_text(statement, 2, column->name, -1, SQLITE_STATIC);
        int code = sqlite3_step(statement);
        if (code != SQLITE_ROW && code != SQLITE_DONE) return failed(sink, err);
        const char *declared =
            code == SQLITE_ROW ? (const char *)sqlite3_column_text(statement, 0) : NULL;
        if (!declared || !can_hold(declared, column->type))
            return table_column_error(table, column, declared,
                                      affinity_names[affinity_for(column->type)], err);
        if (sqlite3_column_int(statement, 1)) sink->rowid_column = (int)c;
        sqlite3_reset(statement);
    }
    return statement;
}

static bool lite_create(TableSink *table, Error *err) {
    SqliteSink *sink = (SqliteSink *)table;
    const ColumnList *columns = &table->host.object->columns;
    Buf sql = {.arena = &table->scratch};
    buf_printf(&sql, "CREATE TABLE %s (", sink->target);
    for (size_t c = 0; c < columns->len; c++)
        buf_printf(&sql, "%s %s, ", table->names[c],
                   affinity_names[affinity_for(columns->items[c].type)]);
    buf_str(&sql, "UNIQUE (");
    table_put_columns(table, true, &sql);
    buf_str(&sql, "))");
    return run_script(sink, buf_cstr(&sql), err);
}

static bool lite_claim(TableSink *table, Error *err) {
    static const char sql[] =
        "REPLACE INTO " PROGRESS_TABLE " (target, sink, " PROGRESS_STATE_COLUMNS
        ") VALUES (?1, ?2, 0, 0, 0)";
    SqliteSink *sink = (SqliteSink *)table;
    return run(sink, prepare_named(sink, sql, err), NULL, NULL, err);
}

/* The parameters are the new row's columns, and then the key to look for. OR ABORT overrides a
 * table's ON CONFLICT, which could drop a row in silence. */
static const char *edit_sql(SqliteSink *sink, TableAction action) {
    TableSink *table = &sink->table;
    const Object *object = table->host.object;
    Arena *arena = &table->scratch;
    Buf names = {.arena = arena}, values = {.arena = arena}, match = {.arena = arena};
    table_put_columns(table, false, &names);
    for (size_t c = 0; c < object->columns.len; c++)
        buf_printf(&values, "%s?%zu", c ? ", " : "", c + 1);
    for (size_t k = 0; k < object->layout.key.len; k++)
        buf_printf(&match, "%s %s IS ?%zu", k ? " AND" : "WHERE",
                   table->names[object->layout.key.items[k].column], object->columns.len + k + 1);
    if (action == TABLE_DELETE)
        return arena_printf(arena, "DELETE FROM %s %s", sink->target, buf_cstr(&match));
    if (action == TABLE_UPDATE)
        return arena_printf(arena, "UPDATE OR ABORT %s SET (%s) = (%s) %s", sink->target,
                            buf_cstr(&names), buf_cstr(&values), buf_cstr(&match));
    const char *guard = arena_printf(arena, " WHERE NOT EXISTS (SELECT 1 FROM %s %s)", sink->target,
                                     buf_cstr(&match));
    return arena_printf(arena, "INSERT OR ABORT INTO %s (%s) SELECT %s%s", sink->target,
                        buf_cstr(&names), buf_cstr(&values), table->unproved_key ? guard : "");
}

static int bind(sqlite3_stmt *statement, size_t position, const Vec *vec, size_t row, Buf *text) {
    int at = (int)position + 1;
    if (vec->nulls[row]) return sqlite3_bind_null(statement, at);
    Datum value = vec->values[row];
    Affinity affinity = affinity_for(vec->type);
    if (affinity == AS_INTEGER) return sqlite3_bind_int64(statement, at, value.i);
    if (affinity == AS_REAL && !isnan(value.f)) /* SQLite would make NaN NULL. */
        return sqlite3_bind_double(statement, at, value.f);
    if (affinity == AS_BLOB)
        return sqlite3_bind_blob64(statement, at, value.bytes.len ? (void *)value.bytes.ptr : "",
                                   value.bytes.len, SQLITE_TRANSIENT);
    text->len = 0;
    datum_print(vec->type, value, &(TextStyle){0}, text);
    return sqlite3_bind_text64(statement, at, buf_cstr(text), text->len, SQLITE_TRANSIENT,
                               SQLITE_UTF8);
}

/* The key is the old row's: 1.0 and 1.00 are one key here, and two texts there. */
static bool bind_row(SqliteSink *sink, const TableEdit *edit, size_t row, Buf *text, Error *err) {
    const Object *object = sink->table.host.object;
    sqlite3_stmt *statement = sink->edits[edit->action];
    for (size_t c = 0; c < edit->after.width; c++) {
        if ((int)c == sink->rowid_column && edit->after.columns[c].nulls[row])
            return error_set(err, SQLSTATE_NOT_NULL_VIOLATION,
                             "column \"%s\" of target table \"%s\" cannot hold NULL",
                             object->columns.items[c].name, sink->table.table);
        if (bind(statement, c, &edit->after.columns[c], row, text)) return failed(sink, err);
    }
    if (edit->action == TABLE_INSERT && !sink->table.unproved_key) return true;
    const Batch *keyed = edit->action == TABLE_INSERT ? &edit->after : &edit->before;
    for (size_t k = 0; k < object->layout.key.len; k++)
        if (bind(statement, object->columns.len + k,
                 &keyed->columns[object->layout.key.items[k].column], row, text))
            return failed(sink, err);
    return true;
}

static bool lite_apply(TableSink *table, const TableEdit *edit, size_t *changed, Error *err) {
    SqliteSink *sink = (SqliteSink *)table;
    sqlite3_stmt **statement = &sink->edits[edit->action];
    if (!*statement) *statement = prepare(sink, edit_sql(sink, edit->action), &table->arena, err);
    if (!*statement) return false;
    Buf text = {.arena = &table->scratch};
    for (size_t row = 0; row < edit->len; row++) {
        if (!bind_row(sink, edit, row, &text, err) || !run(sink, *statement, NULL, NULL, err))
            return false;
        *changed += (size_t)sqlite3_changes(sink->db);
    }
    return true;
}

static bool store_state(SqliteSink *sink, const TableState *state, Error *err) {
    sqlite3_stmt *statement = prepare_named(sink,
                                            "UPDATE " PROGRESS_TABLE " SET (" PROGRESS_STATE_COLUMNS
                                            ") = (?3, ?4, ?5) WHERE sink = ?2",
                                            err);
    int64_t values[] = {state->frontier, state->checksum, state->row_count};
    for (size_t i = 0; statement && i < COUNT_OF(values); i++)
        sqlite3_bind_int64(statement, (int)i + 3, values[i]);
    return run(sink, statement, NULL, NULL, err);
}

static bool lite_commit(TableSink *table, const TableState *state, Error *err) {
    SqliteSink *sink = (SqliteSink *)table;
    return (!state || store_state(sink, state, err)) && run_script(sink, "COMMIT", err);
}

/* The file is closed, and rolled back, when the arenas finalize the last statement. */
static void lite_close(TableSink *table) { sqlite3_close_v2(((SqliteSink *)table)->db); }

static Sink *lite_open(SinkHost host, SinkProgress *progress, Error *err) {
    static const TableDriver driver = {sizeof(SqliteSink), lite_connect, lite_begin,
                                       lite_check_columns, lite_create,  lite_claim,
                                       lite_apply,         lite_commit,  lite_close};
    return table_sink_open(&driver, host, progress, err);
}

const SinkConnector sqlite_sink_connector = {"sqlite",         lite_open,
                                             table_sink_write, table_sink_commit,
                                             table_sink_close, .merges_ticks = true};
