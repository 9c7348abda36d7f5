/* sinks/table.h: a sink whose target is a table in another database. This part decides what each
 * transaction holds and whether it is safe; a TableDriver speaks to the database.
 * Threads: the sink's. */
#pragma once

#include "sinks/sink.h"

/* Stored options. */
#define SINK_TABLE "table"
#define SINK_SCHEMA "schema" /* PostgreSQL's. */
#define SINK_PATH "path"     /* SQLite's. */

/* It stands beside the target, with a row for each sink: its uuid, its table's name, a TableState.
 */
#define PROGRESS_TABLE "freshet_sink_progress"
#define PROGRESS_STATE_COLUMNS "frontier, checksum, row_count"

typedef struct TableState {
    int64_t frontier, checksum; /* A SinkProgress, which is never within a tick. */
    int64_t row_count;
} TableState;

typedef struct TableFacts {
    bool exists, has_rows;
    bool has_state; /* The progress table has this sink's row. */
    TableState state;
} TableFacts;

typedef enum TableAction { TABLE_DELETE, TABLE_UPDATE, TABLE_INSERT } TableAction;

/* No two rows share a key. `before` is unset for an insert, and `after` for a delete. */
typedef struct TableEdit {
    TableAction action;
    size_t len;
    Batch before, after;
} TableEdit;

typedef struct TableSink TableSink;

/* After a failure only `close` is called. */
typedef struct TableDriver {
    size_t size; /* Of the driver's struct, which starts with a TableSink. */
    /* Also creates the progress table if it is missing. `is_new`: nothing is known to be written.
     */
    bool (*connect)(TableSink *sink, bool is_new, Error *err);
    /* Starts a transaction that shuts out every other sink that writes the table. */
    bool (*begin)(TableSink *sink, TableFacts *facts, Error *err);
    /* Fails unless the table would hold every value unchanged. */
    bool (*check_columns)(TableSink *sink, Error *err);
    bool (*create)(TableSink *sink, Error *err);
    /* Adds the sink's row to the progress table, in place of any that names the same table. */
    bool (*claim)(TableSink *sink, Error *err);
    /* Counts the rows that it changed. Under `unproved_key` it inserts no key that is there. */
    bool (*apply)(TableSink *sink, const TableEdit *edit, size_t *changed, Error *err);
    bool (*commit)(TableSink *sink, const TableState *state, Error *err); /* NULL stores nothing. */
    void (*close)(TableSink *sink);
} TableDriver;

struct TableSink {
    Sink sink;
    const TableDriver *driver;
    SinkHost host;
    const char *uuid, *table;
    const char **names; /* Of the columns, quoted. */
    bool unproved_key;
    Arena arena;   /* Lasts until the sink is closed. */
    Arena scratch; /* Lasts for a call of the driver. */

    /* The rest is not for drivers. */
    TableFacts committed;
    TableState state; /* With what was written since. */
    bool in_transaction;
    Arena pending_arena;
    LIST(Entry) pending;
    size_t pending_bytes;
};

/* The parts of a SinkConnector. */
Sink *table_sink_open(const TableDriver *driver, SinkHost host, SinkProgress *progress, Error *err);
bool table_sink_write(Sink *sink, const SinkBatch *batch, Error *err);
bool table_sink_commit(Sink *sink, SinkProgress progress, Error *err);
void table_sink_close(Sink *sink);

/* For drivers. Appends the quoted names of all columns, or of the key's, between commas. */
void table_put_columns(const TableSink *sink, bool key_only, Buf *sql);

/* For `check_columns`. `found` is the column's type there, or NULL if it is missing. False. */
bool table_column_error(const TableSink *sink, const Column *column, const char *found,
                        const char *wanted, Error *err);
