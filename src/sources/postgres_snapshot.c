/* sources/postgres_snapshot.c: copies every table in the slot's first snapshot, as one delivery. */
#include "arrangements/builder.h"
#include "base/log.h"
#include "formats/copy_text.h"
#include "sources/postgres_source.h"
#include "values/utf8.h"

enum { READ_WAIT_MS = 50 };
#define BATCH_BYTES (4 * MB)

typedef struct TableCopy {
    PostgresSession *session;
    const PostgresTable *table;
    Builder builder;
    Arena arena; /* For one batch. */
    Batch rows;
    size_t bytes;
    FieldList fields;
} TableCopy;

/* A snapshot does not see the rows of a table that was truncated or rewritten after it. The lock
 * that a query takes keeps that from happening later. */
static bool lock_table(PostgresClient *client, const PostgresTable *table,
                       const PostgresTable *wanted, Arena *arena, Error *err) {
    const char *name = arena_printf(arena, "%s.%s", postgres_identifier(arena, table->schema),
                                    postgres_identifier(arena, table->name));
    const char *sql = arena_printf(arena,
                                   "%s LIMIT 0; SELECT FROM pg_class WHERE oid = %u AND "
                                   "relfilenode = pg_relation_filenode(%s)",
                                   postgres_table_query(table, wanted, arena), table->oid,
                                   postgres_literal(arena, name));
    const PGresult *result = postgres_exec(client, sql, err);
    return result &&
           (PQntuples(result) ||
            error_set(err, SQLSTATE_SERIALIZATION_FAILURE,
                      "table \"%s\" was rewritten upstream as the snapshot began", table->display));
}

static void end_batch(TableCopy *copy) {
    const Layout *layout = &copy->table->subsource->layout;
    builder_add_batch(&copy->builder, layout, &copy->rows);
    copy->session->position.messages += copy->rows.len;
    arena_reset(&copy->arena);
    copy->rows = batch_new(&copy->arena, layout->types.items, layout->types.len, BATCH_ROWS);
    copy->fields = (FieldList){0};
    copy->bytes = 0;
}

static bool add_row(TableCopy *copy, Bytes line, Error *err) {
    const CsvDialect dialect = {'\t', .null = bytes_of_str("\\N")};
    line = arena_bytes(&copy->arena, bytes_of(line.ptr, line.len - 1));
    copy->fields.len = 0;
    if (!utf8_validate(line, err) ||
        !copy_text_split(&dialect, line, &copy->arena, &copy->fields, err))
        return false;
    if (copy->fields.len != copy->rows.width)
        return error_set(err, SQLSTATE_PROTOCOL_VIOLATION, "PostgreSQL sent a malformed row");
    for (size_t c = 0; c < copy->rows.width; c++) {
        const Field *field = &copy->fields.items[c];
        if (!postgres_table_parse(copy->table, c, field->is_null ? NULL : &field->bytes,
                                  &copy->rows, copy->rows.len, &copy->arena, err))
            return false;
    }
    copy->bytes += line.len;
    if (++copy->rows.len == BATCH_ROWS || copy->bytes > BATCH_BYTES) end_batch(copy);
    return true;
}

static bool read_rows(TableCopy *copy, Error *err) {
    PostgresSession *session = copy->session;
    end_batch(copy);
    for (;;) {
        Bytes line;
        PostgresRead read = postgres_copy_read(session->replication, READ_WAIT_MS, &line, err);
        if (read == POSTGRES_FAILED || !builder_check_spills(&copy->builder, err)) return false;
        if (read == POSTGRES_DONE) break;
        if (read == POSTGRES_IDLE || add_row(copy, line, err)) continue;
        session->is_final = true;
        return false;
    }
    end_batch(copy);
    return true;
}

/* `held` counts the bytes of the tables that were small enough to stay in memory. */
static bool copy_table(PostgresSession *session, const PostgresTable *table, const char *query,
                       Delivery *delivery, size_t *held, Error *err) {
    TableCopy copy = {session, table, {.spill = session->source->host.spill}};
    bool ok = postgres_exec(session->replication,
                            arena_printf(&copy.arena, "COPY (%s) TO STDOUT", query), err) &&
              read_rows(&copy, err);
    if (ok) {
        if (*held + copy.builder.arena.size > POSTGRES_MEMORY_BYTES) builder_spill(&copy.builder);
        *held += copy.builder.items.len ? copy.builder.arena.size : 0;
        list_push(&delivery->arena, &delivery->parts,
                  (DeliveryPart){table->subsource->id, .runs = builder_finish(&copy.builder)});
    }
    builder_release(&copy.builder);
    arena_release(&copy.arena);
    return ok;
}

static bool describe(PostgresSession *session, Arena *arena, PostgresTableList *current,
                     Error *err) {
    const PostgresSource *source = session->source;
    return postgres_tables_describe(session->replication, source->publication, arena, current,
                                    err) &&
           postgres_tables_check(&source->tables, current, err);
}

static bool copy_tables(PostgresSession *session, Delivery *delivery, Arena *arena, Error *err) {
    const PostgresTableList *tables = &session->source->tables;
    PostgresTableList current;
    if (!describe(session, arena, &current, err)) return false;
    for (size_t i = 0; i < tables->len; i++) {
        const PostgresTable *table = &tables->items[i];
        if (!lock_table(session->replication, postgres_tables_find(&current, table->oid), table,
                        arena, err))
            return false;
    }
    for (size_t i = 0, held = 0; i < tables->len; i++) {
        const PostgresTable *table = &tables->items[i];
        const char *query =
            postgres_table_query(postgres_tables_find(&current, table->oid), table, arena);
        if (!copy_table(session, table, query, delivery, &held, err)) return false;
    }
    return true;
}

bool postgres_snapshot(PostgresSession *session, Error *err) {
    const PostgresSource *source = session->source;
    PostgresClient *client = session->replication;
    Arena arena = {0};
    Delivery *delivery = delivery_new();
    bool ok = postgres_slot_drop(client, source->slot, source->host.is_inherited, err) &&
              postgres_slot_create(client, source->slot, &session->position.lsn, err);
    if (ok)
        log_event(LOG_LEVEL_INFO, LOG_FIELDS("snapshot", LOG_OBJECT(source->object)),
                  "source \"%s\" is taking its snapshot, with replication slot \"%s\"",
                  source->object->name, source->slot);
    ok = ok && copy_tables(session, delivery, &arena, err) && postgres_exec(client, "COMMIT", err);
    arena_release(&arena);
    if (ok) return postgres_deliver(session, delivery, err);
    delivery->release(delivery);
    return false;
}
