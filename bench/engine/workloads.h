/* bench/engine/workloads.h: the queries, and the seeded changes that every engine is given. */
#pragma once

#include "base/arena.h"

enum { MAX_TABLES = 2, MAX_COLUMNS = 3 };

typedef struct RowChange {
    int32_t table; /* Its place in the workload's `tables`. */
    int32_t values[MAX_COLUMNS];
    int32_t weight;
} RowChange;

typedef LIST(RowChange) Step;
typedef LIST(Step) Steps; /* The first fills the tables, and is not timed. */

typedef struct Table {
    const char *name;
    int32_t rows;
    int percent;   /* Of the changes. */
    bool keeps_id; /* A changed row is updated, and not replaced by one with a new id. */
    void (*make_row)(int32_t id, uint64_t *seed, int32_t *values);
} Table;

typedef struct Workload {
    const char *name;
    const char *sql; /* Creates the tables, and the materialized view `result`. */
    Table tables[MAX_TABLES];
    size_t changes;
} Workload;

const Workload *workload_find(const char *name); /* NULL if there is none. */

/* `batch` is even, since each deletion comes with an insertion. */
Steps workload_steps(const Workload *workload, size_t changes, size_t batch, Arena *arena);
