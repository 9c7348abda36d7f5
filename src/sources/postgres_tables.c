#include "sources/postgres_tables.h"

#include "sources/options.h"

#include <stdarg.h>
#include <stdio.h>

/* Stored options of a subsource. The column's repeats, and holds its number, type and modifier. */
#define TABLE_OID "oid"
#define TABLE_MEMBERSHIP "membership"
#define TABLE_COLUMN "upstream column"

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

static PostgresTable recall(const Object *subsource, Arena *arena) {
    PostgresTable table = {
        .oid = (uint32_t)object_option_int(subsource, TABLE_OID, 0),
        .display = object_option(subsource, SUBSOURCE_TABLE)->value,
        .membership = object_option(subsource, TABLE_MEMBERSHIP)->value,
        .subsource = object_retain(subsource),
    };
    object_keep(subsource, arena);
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
