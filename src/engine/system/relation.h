/* engine/system/relation.h: how a built-in relation is declared. Each file has one table of them,
 * and system.c lists the tables.
 * Contract: stored views refer to ids and column positions, so neither may change. */
#pragma once

#include "engine/row_builder.h"
#include "engine/system/viewer.h"
#include "values/array.h"

enum { SYSTEM_COLUMNS_MAX = 64 };

typedef struct SystemColumn {
    const char *name;
    TypeId type;
    const char *otherwise; /* For SYSTEM_CELLS: its value's text in rows that give it none. */
    const char *doc;       /* Its comment, and its metric's help. */
    /* For /metrics, a column may be a metric or a label of its row's metrics. A metric is in
     * seconds if the column is a time or ends in `_ms`. One whose name ends in `_total` counts. An
     * array is a histogram's buckets; the next two columns are their bounds and the sum. */
    const char *metric, *label;
    /* For a metric of text, its values, up to a NULL. Each is a series, which is 1 or 0. */
    const char *const *states;
} SystemColumn;

const char *system_metric_type(const SystemColumn *column); /* In Prometheus's words. */

/* One read of one relation. */
typedef struct SystemScan {
    Txn *txn;
    const Catalog *catalog;
    Arena *arena;
    RowBuilder rows;
    Viewer viewer;
    const SystemColumn *columns;
    const Param *blank; /* The row of `otherwise` values, once one is needed. */
    int64_t serial;     /* Starts at 0, for a relation that numbers its rows. */
} SystemScan;

#define ANY_KIND ((ObjectKind)0)

typedef struct SystemRelation {
    ObjectId id;
    const char *name;
    const SystemColumn *columns; /* Up to one with no name. */
    /* Its rows come from any of these: `describe` is called for each object of kind `each`. */
    ObjectKind each;
    bool (*describe)(SystemScan *scan, const Object *object, Error *err);
    bool (*fill)(SystemScan *scan, Error *err);
    bool stored; /* Or else it is stored, by the columns `key` and `order`; or else it is empty. */
    int key, order;
    bool restricted; /* Only superusers may read it. */
    /* Those of freshet_catalog are restricted unless they have this. `describe` is then given only
     * the objects that the reader may use, and `fill` must be as careful. */
    bool filtered;
    const char *doc;
} SystemRelation;

#define SYSTEM_COLUMNS(...) ((const SystemColumn[]){__VA_ARGS__, {NULL}})

/* Adds a row: one cell per column. */
#define SYSTEM_ROW(scan, ...)                                                                      \
    system_add_row(scan, (Param[]){__VA_ARGS__}, sizeof((Param[]){__VA_ARGS__}) / sizeof(Param))

static inline void system_add_row(SystemScan *scan, const Param *cells, size_t count) {
    assert(count == scan->rows.types.len);
    row_builder_add(&scan->rows, cells);
}

typedef struct NamedCell {
    const char *column;
    Param value;
} NamedCell;

/* Adds a row from some of its cells, which are found fastest in the columns' order. */
#define SYSTEM_CELLS(scan, ...)                                                                    \
    system_add_cells(scan, (NamedCell[]){__VA_ARGS__},                                             \
                     sizeof((NamedCell[]){__VA_ARGS__}) / sizeof(NamedCell))

void system_add_cells(SystemScan *scan, const NamedCell *cells, size_t count);

Param cell_parsed(SystemScan *scan, TypeId type, const char *text); /* Valid text, or NULL. */
Param cell_char(char c);
Param cell_array(ArrayBuilder *builder, int32_t lower);
Param cell_ints(SystemScan *scan, TypeId type, IntList values); /* An array or a vector. */
Param cell_texts(SystemScan *scan, StringList values);          /* NULL for none. */
Param cell_schema(SystemScan *scan, const Object *object);      /* Its schema's name. */
Param cell_owner(SystemScan *scan, const Object *object);       /* Its owner's name. */
Param cell_acl(SystemScan *scan, const Object *object);         /* Accepts NULL. */

ObjectId owner_of(const SystemScan *scan, const Object *object); /* An index's is its relation's. */

/* Whether information_schema shows the object to this session. */
bool information_schema_lists(const SystemScan *scan, const Object *object);

/* How PostgreSQL stores a type: pg_type's typbyval, typalign and typstorage. */
typedef struct TypeStorage {
    bool by_value;
    char alignment, strategy;
} TypeStorage;

TypeStorage storage_of(const TypeInfo *type);

/* Some or all of a schema's relations. */
typedef struct SystemSchema {
    ObjectId id;
    const char *name;
    const SystemRelation *relations;
    size_t relation_count;
} SystemSchema;

extern const SystemSchema freshet_catalog_schema, pg_class_relations, pg_index_relations,
    pg_type_relations, pg_server_relations, pg_empty_relations, information_schema_relations,
    information_key_relations, pg_role_relations, information_grant_relations;

MUST_USE bool system_list_functions(SystemScan *scan, Error *err);
