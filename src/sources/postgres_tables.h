/* sources/postgres_tables.h: a publication's tables as PostgreSQL describes them, as a subsource
 * remembers them, and whether the two still agree. Results live in the arena that is given. */
#pragma once

#include "connections/postgres.h"
#include "formats/pgoutput.h"

/* Stored options of the source. */
#define SOURCE_PUBLICATION "publication"
#define SOURCE_SLOT "slot"
#define SOURCE_SYSTEM "system identifier"

typedef struct PostgresColumn {
    const char *name;
    int number; /* Tells it from a dropped one of the same name. */
    uint32_t type;
    int32_t mod;
    Type local; /* A domain's base, and text for one that we do not have. Not remembered. */
} PostgresColumn;

typedef struct PostgresTable {
    uint32_t oid;
    const char *schema, *name;
    const char *display; /* For messages. A remembered table has only this name. */
    bool is_partitioned;
    const char *filter; /* The publication's condition; NULL for none. */
    /* The catalog rows that put it in the publication, oldest first and each after a comma. A table
     * that was taken out and put back has others, and has missed changes. */
    const char *membership;
    LIST(PostgresColumn) columns; /* Those that are published. */
    IntList key;                  /* Empty unless it has one, and all of it is published. */
    const Object *subsource;      /* Of a remembered table. */
} PostgresTable;

typedef LIST(PostgresTable) PostgresTableList; /* In order of OID. */

/* The error of a publication that is leaving out changes, which undoing the cause does not send. */
#define SQLSTATE_PUBLICATION_GAP SQLSTATE_INVALID_OBJECT_DEFINITION

/* Fails unless the publication exists and has every kind of change. */
MUST_USE bool postgres_tables_describe(PostgresClient *client, const char *publication,
                                       Arena *arena, PostgresTableList *out, Error *err);

const PostgresTable *postgres_tables_find(const PostgresTableList *tables, uint32_t oid);

/* A SELECT of the columns of `wanted` and the published rows of `table`. */
const char *postgres_table_query(const PostgresTable *table, const PostgresTable *wanted,
                                 Arena *arena);

void postgres_table_remember(const PostgresTable *table, Object *subsource);
PostgresTableList postgres_tables_recall(const Catalog *catalog, const Object *source,
                                         Arena *arena); /* The arena retains the subsources. */

/* Fails if the remembered tables can no longer follow the `current` ones. */
MUST_USE bool postgres_tables_check(const PostgresTableList *remembered,
                                    const PostgresTableList *current, Error *err);

/* The same for a relation in the stream. Gives each remembered column's place in its tuples. */
MUST_USE bool postgres_table_match(const PostgresTable *table, const PgoutputMessage *relation,
                                   size_t *places, Error *err);

/* Sets a column of `rows`, which has the subsource's. `text` is NULL for NULL, and is borrowed. */
MUST_USE bool postgres_table_parse(const PostgresTable *table, size_t column, const Bytes *text,
                                   Batch *rows, size_t row, Arena *arena, Error *err);

/* Says that the source cannot go on, and what to do. Returns false. */
PRINTF_LIKE(2) bool postgres_broken(Error *err, const char *format, ...);
