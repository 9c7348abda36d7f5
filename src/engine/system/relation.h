/* engine/system/relation.h: how a built-in relation is declared. Each schema's file has one table
 * of them, and system.c lists the schemas. Contract: stored views refer to ids and column
 * positions, so neither may change. */
#pragma once

#include "engine/row_builder.h"
#include "engine/txn.h"

/* One read of one relation. */
typedef struct SystemScan {
    Txn *txn;
    const Catalog *catalog;
    Arena *arena;
    RowBuilder rows;
} SystemScan;

typedef struct SystemColumn {
    const char *name;
    TypeId type;
} SystemColumn;

typedef struct SystemRelation {
    ObjectId id;
    const char *name;
    const SystemColumn *columns; /* Up to one with no name. */
    /* Its rows come from any of these: `describe` is called for each object of kind `each`. */
    ObjectKind each;
    bool (*describe)(SystemScan *scan, const Object *object, Error *err);
    bool (*fill)(SystemScan *scan, Error *err);
    /* With neither, it is stored, under a key of this one column. */
    int key;
    bool restricted; /* Only superusers may read it. */
} SystemRelation;

#define SYSTEM_COLUMNS(...) ((const SystemColumn[]){__VA_ARGS__, {NULL}})

/* Adds a row: one cell per column. */
#define SYSTEM_ROW(scan, ...)                                                                      \
    system_add_row(scan, (Param[]){__VA_ARGS__}, sizeof((Param[]){__VA_ARGS__}) / sizeof(Param))

static inline void system_add_row(SystemScan *scan, const Param *cells, size_t count) {
    assert(count == scan->rows.types.len);
    row_builder_add(&scan->rows, cells);
}

typedef struct SystemSchema {
    ObjectId id;
    const char *name;
    const SystemRelation *relations;
    size_t relation_count;
} SystemSchema;

extern const SystemSchema freshet_catalog_schema;

MUST_USE bool system_list_functions(SystemScan *scan, Error *err);
