/* web/json.h: results and errors as JSON, on one line. A reader that takes every number for a
 * double, as JavaScript does, still loses no digit of a SQL number. */
#pragma once

#include "planner/planner.h"

#define JSON_CONTENT_TYPE "application/json"

/* The members "columns" and "types", for the columns from `first` on. */
void json_write_columns(const ResultColumnList *columns, size_t first, Arena *arena, Buf *out);

/* An array of the row's values, from column `first` on. */
void json_write_row(const Batch *rows, size_t row, size_t first, TextStyle style, Buf *out);

void json_write_error(const Error *err, const char *sql, Buf *out); /* `sql` may be NULL. */
