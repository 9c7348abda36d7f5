/* cli/slt_result.h: a query's rows as sqllogictest writes them, and whether a record expects them.
 */
#pragma once

#include "base/buf.h"
#include "cli/slt_script.h"
#include "cli/sql_client.h"

typedef struct SltResult {
    size_t width, count; /* Values in a row, and in all. With valuesort each value is a row. */
    const char **values;
} SltResult;

/* Writes and sorts the values. The reply has a column for each of `types`. */
SltResult slt_result_of(const Reply *reply, const char *types, SltSort sort, Arena *arena);

/* "N values hashing to MD5" */
const char *slt_result_digest(const SltResult *result, Arena *arena);
bool slt_is_digest(const StringList *lines);

bool slt_result_matches(const SltResult *result, const SltRecord *record, Arena *arena);

/* Whether a line of a file spells that row of the result. */
bool slt_result_has_line(const SltResult *result, size_t row, const char *line);

/* One row a line; or the digest, if that is what `expected` holds. */
StringList slt_result_lines(const SltResult *result, const StringList *expected, Arena *arena);
