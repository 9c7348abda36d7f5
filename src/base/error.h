/* base/error.h: why something failed, in the shape of a PostgreSQL error.
 * The function that finds the problem fills the caller's Error; the rest pass up false or NULL.
 * The buffers are fixed, so reporting cannot fail; long text is cut at a character boundary. */
#pragma once

#include "base/common.h"
#include "base/sqlstate.h"

/* What a constraint violation is about, for clients that act on it. Each may be empty. */
typedef struct ErrorSubject {
    char schema[64], table[64], column[64], constraint[64];
} ErrorSubject;

typedef struct Error {
    char sqlstate[6];
    int position; /* One more than the byte offset in the statement's text; 0 for none. */
    char message[512];
    char detail[384];
    char hint[256];
    ErrorSubject subject;
    const char
        *routine; /* PostgreSQL's, where drivers tell errors apart by it; else NULL. Static. */
    /* Not 0 if the text quotes rows, which not every role may see: the id of the relation that they
     * are in or that is computed from them, or ERROR_ROWS_UNKNOWN. */
    uint32_t rows_of;
} Error;

#define ERROR_ROWS_UNKNOWN UINT32_MAX

/* Replaces everything in `err`. Each returns false, for `return error_set(...)`. */
PRINTF_LIKE(3) void error_fill(Error *err, const char *sqlstate, const char *format, ...);
#define error_set(...) (error_fill(__VA_ARGS__), error_false())
static inline bool error_false(void) { return false; }

/* Like error_set, with ": " and the text of errno appended and a SQLSTATE that fits it. */
PRINTF_LIKE(2) void error_fill_errno(Error *err, const char *format, ...);
#define error_errno(...) (error_fill_errno(__VA_ARGS__), error_false())

PRINTF_LIKE(2) void error_detail(Error *err, const char *format, ...);
PRINTF_LIKE(2) void error_hint(Error *err, const char *format, ...);
void error_position(Error *err, int offset); /* In bytes from 0; a negative one means none. */

Error *error_copy(const Error *err); /* On the heap. */

static inline bool error_is(const Error *err, const char *sqlstate) {
    return !strcmp(err->sqlstate, sqlstate);
}
