/* cli/slt_script.h: a sqllogictest file as a list of records. docs/testing-sql.md has the format.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#define SLT_RESULTS_MARK "----"

typedef enum SltKind {
    SLT_STATEMENT,
    SLT_QUERY,
    SLT_ERROR,
    SLT_RESTART,
    SLT_CONNECTION,
    SLT_CLOCK,
    SLT_LOAD,
} SltKind;

typedef enum SltSort { SLT_NOSORT, SLT_ROWSORT, SLT_VALUESORT } SltSort;

/* Bytes of the file. */
typedef struct SltSpan {
    size_t start, end;
} SltSpan;

typedef struct SltRecord {
    SltKind kind;
    int line;
    const char *sql;
    StringList results; /* The lines after `----`: a query's rows, or data for COPY. */
    bool has_results;
    SltSpan word; /* Its `types` or `count`. */
    SltSpan rows; /* From the end of `----`, or else of the SQL, to the end of its last line. */

    const char *count;           /* SLT_STATEMENT; NULL for any. */
    const char *types, *label;   /* SLT_QUERY; `label` may be NULL. */
    SltSort sort;                /* SLT_QUERY */
    const char *sqlstate, *text; /* SLT_ERROR; "" for any. */
    bool crash, checkpoint;      /* SLT_RESTART */
    const char *connection;      /* SLT_CONNECTION */
    const char *time;            /* SLT_CLOCK; for SLT_RESTART, how long it is down, or NULL. */
    StringList paths;            /* SLT_LOAD */
} SltRecord;

typedef LIST(SltRecord) SltScript;

/* Keeps the records that apply to `engine`. On failure, `*line` is where. */
MUST_USE bool slt_script_parse(const char *text, const char *engine, Arena *arena, SltScript *out,
                               int *line, Error *err);
