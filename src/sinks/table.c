/* sinks/table.c: the net change of the ticks that were waiting reaches the target as deletes,
 * updates and inserts by key. So a distant target gets larger transactions, not more. */
#include "sinks/table.h"

#include "connections/postgres.h"

#define PENDING_MAX_BYTES (4 * MB)
#define START_AGAIN "Drop the sink, drop or empty its table, and create the sink again."

typedef LIST(Entry) EntryList;

static bool refuse(const TableSink *sink, const char *problem, const char *hint, Error *err) {
    error_fill(err, SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE, "target table \"%s\" %s",
               sink->table, problem);
    error_hint(err, "%s", hint);
    return false;
}

static bool foreign_writer(const TableSink *sink, Error *err) {
    return refuse(sink, "was written by another server that runs this sink",
                  "Drop the sink on the server that is a copy. If that one is to take over, give "
                  "it a new sink and an empty table.",
                  err);
}

static bool check_facts(const TableSink *sink, const TableFacts *facts, bool has_written,
                        Error *err) {
    if (!facts->has_state && has_written)
        return refuse(sink, "has lost its row in " PROGRESS_TABLE, START_AGAIN, err);
    if (!facts->has_state)
        return !facts->has_rows ||
               refuse(sink, "holds rows that this sink did not write",
                      "Empty or drop the table, and the sink will fill it.", err);
    if (!facts->exists) return refuse(sink, "was dropped", START_AGAIN, err);
    return facts->has_rows == (facts->state.row_count > 0) ||
           refuse(sink, facts->has_rows ? "holds rows that this sink did not write" : "was emptied",
                  START_AGAIN, err);
}

static bool inspect(TableSink *sink, SinkProgress known, Error *err) {
    const TableDriver *driver = sink->driver;
    TableFacts *facts = &sink->committed;
    if (!driver->connect(sink, !known.timestamp, err) || !driver->begin(sink, facts, err) ||
        !check_facts(sink, facts, known.timestamp, err))
        return false;
    return (!facts->exists || driver->check_columns(sink, err)) && driver->commit(sink, NULL, err);
}

Sink *table_sink_open(const TableDriver *driver, SinkHost host, SinkProgress *progress,
                      Error *err) {
    TableSink *sink = mem_zalloc(driver->size);
    *sink = (TableSink){.driver = driver,
                        .host = host,
                        .uuid = object_option(host.object, SINK_UUID)->value,
                        .table = object_option(host.object, SINK_TABLE)->value,
                        .unproved_key = object_option(host.object, SINK_UNPROVED_KEY)};
    const ColumnList *columns = &host.object->columns;
    sink->names = ARENA_ARRAY(&sink->arena, const char *, columns->len);
    for (size_t i = 0; i < columns->len; i++) /* SQLite quotes as PostgreSQL does. */
        sink->names[i] = postgres_identifier(&sink->arena, columns->items[i].name);
    if (!inspect(sink, *progress, err)) {
        table_sink_close(&sink->sink);
        return NULL;
    }
    sink->state = sink->committed.state;
    *progress = (SinkProgress){sink->state.frontier, 0, sink->state.checksum};
    return &sink->sink;
}

static bool begin(TableSink *sink, Error *err) {
    if (sink->in_transaction) return true;
    const TableDriver *driver = sink->driver;
    TableFacts facts = {0};
    if (!driver->begin(sink, &facts, err) ||
        !check_facts(sink, &facts, sink->committed.has_state, err))
        return false;
    if (memcmp(&facts.state, &sink->committed.state, sizeof facts.state) != 0)
        return foreign_writer(sink, err);
    sink->in_transaction = true;
    if (facts.has_state) return true;
    return (facts.exists ? driver->check_columns(sink, err) : driver->create(sink, err)) &&
           driver->claim(sink, err);
}

static Batch decode(TableSink *sink, const Entry *entries, size_t len) {
    const Layout *layout = &sink->host.object->layout;
    return layout_decode(layout, entries, len, NULL, layout->types.len, &sink->scratch);
}

static bool duplicate_key(TableSink *sink, const Entry *example, Error *err) {
    error_fill(err, SQLSTATE_UNIQUE_VIOLATION, "two rows have the same KEY");
    error_hint(err, "Target table \"%s\" holds one row for each key.", sink->table);
    if (!example) return false;
    Batch row = decode(sink, example, 1);
    Buf text = {.arena = &sink->scratch};
    batch_print_row(&row, 0, &(TextStyle){0}, &text);
    error_detail(err, "One of them is (%s).", buf_cstr(&text));
    return false;
}

typedef struct Sorted {
    EntryList before[TABLE_INSERT + 1], after[TABLE_INSERT + 1];
} Sorted;

/* Each key may lose one row and gain one. */
static bool sort_by_action(TableSink *sink, const Entry *entries, size_t len, Sorted *out,
                           Error *err) {
    for (size_t i = 0; i < len;) {
        const Entry *before = NULL, *after = NULL;
        for (Bytes key = entry_key(&entries[i]);
             i < len && bytes_equal(key, entry_key(&entries[i])); i++) {
            const Entry **slot = entries[i].weight < 0 ? &before : &after;
            if (*slot || llabs(entries[i].weight) > 1) return duplicate_key(sink, &entries[i], err);
            *slot = &entries[i];
        }
        TableAction action = !after ? TABLE_DELETE : before ? TABLE_UPDATE : TABLE_INSERT;
        if (before) list_push(&sink->pending_arena, &out->before[action], *before);
        if (after) list_push(&sink->pending_arena, &out->after[action], *after);
    }
    return true;
}

static bool apply(TableSink *sink, TableAction action, EntryList before, EntryList after,
                  Error *err) {
    TableEdit edit = {action, MAX(before.len, after.len)};
    if (!edit.len) return true;
    arena_reset(&sink->scratch);
    if (before.len) edit.before = decode(sink, before.items, before.len);
    if (after.len) edit.after = decode(sink, after.items, after.len);
    size_t changed = 0;
    if (!begin(sink, err) || !sink->driver->apply(sink, &edit, &changed, err)) return false;
    if (changed < edit.len && action == TABLE_INSERT && sink->unproved_key)
        return duplicate_key(sink, edit.len == 1 ? after.items : NULL, err);
    if (changed != edit.len)
        return refuse(sink, "does not hold the rows that this sink wrote",
                      "Undo what else has changed it. " START_AGAIN, err);
    sink->state.row_count += (int64_t)after.len - (int64_t)before.len;
    sink->sink.messages += (int64_t)edit.len;
    return true;
}

static bool flush(TableSink *sink, Error *err) {
    if (!sink->pending.len) return true;
    Sorted sorted = {0};
    if (!sort_by_action(sink, sink->pending.items, sink->pending.len, &sorted, err)) return false;
    for (TableAction action = TABLE_DELETE; action <= TABLE_INSERT; action++)
        if (!apply(sink, action, sorted.before[action], sorted.after[action], err)) return false;
    sink->pending.len = sink->pending_bytes = 0;
    arena_reset(&sink->pending_arena);
    return true;
}

bool table_sink_write(Sink *base, const SinkBatch *batch, Error *err) {
    TableSink *sink = (TableSink *)base;
    Entry *entries = layout_encode(&sink->host.object->layout, &batch->rows, &sink->pending_arena);
    for (size_t i = 0; i < batch->rows.len; i++) {
        list_push(NULL, &sink->pending, entries[i]);
        sink->pending_bytes += sizeof(Entry) + entries[i].len;
    }
    return sink->pending_bytes < PENDING_MAX_BYTES || flush(sink, err);
}

bool table_sink_commit(Sink *base, SinkProgress progress, Error *err) {
    TableSink *sink = (TableSink *)base;
    sink->state.frontier = progress.timestamp;
    sink->state.checksum = progress.checksum;
    if (!flush(sink, err) || !begin(sink, err) || !sink->driver->commit(sink, &sink->state, err))
        return false;
    sink->in_transaction = false;
    sink->committed.has_state = true;
    sink->committed.state = sink->state;
    arena_reset(&sink->scratch);
    return true;
}

void table_sink_close(Sink *base) {
    TableSink *sink = (TableSink *)base;
    sink->driver->close(sink);
    list_free(&sink->pending);
    arena_release(&sink->pending_arena);
    arena_release(&sink->scratch);
    arena_release(&sink->arena);
    free(sink);
}

void table_put_columns(const TableSink *sink, bool key_only, Buf *sql) {
    const Object *object = sink->host.object;
    for (size_t i = 0; i < (key_only ? object->layout.key.len : object->columns.len); i++) {
        size_t column = key_only ? (size_t)object->layout.key.items[i].column : i;
        buf_printf(sql, "%s%s", i ? ", " : "", sink->names[column]);
    }
}

bool table_column_error(const TableSink *sink, const Column *column, const char *found,
                        const char *wanted, Error *err) {
    if (found)
        error_fill(err, SQLSTATE_DATATYPE_MISMATCH,
                   "column \"%s\" of target table \"%s\" is of type %s, not %s", column->name,
                   sink->table, found, wanted);
    else
        error_fill(err, SQLSTATE_UNDEFINED_COLUMN, "target table \"%s\" has no column \"%s\"",
                   sink->table, column->name);
    error_hint(err, "Change the table, and the sink will go on.");
    return false;
}
