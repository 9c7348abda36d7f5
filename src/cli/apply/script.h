/* cli/apply/script.h: one file of SQL, parsed, with its :'NAME' and :NAME replaced.
 * Contract:  their values come from the environment. One that stands for a secret or a password is
 *            not read here, so no text or error holds it: the statement has its name instead.
 * Ownership: everything lives in the arena. */
#pragma once

#include "parser/parser.h"

/* From `offset` on, the text is `by` bytes ahead of the file. */
typedef struct Shift {
    int offset, by;
} Shift;

typedef struct Script {
    const char *path; /* NULL for SQL from a server. */
    const char *original;
    const char *text; /* What the statements' offsets are in. */
    StatementList statements;
    LIST(Shift) shifts;
} Script;

/* What becomes of a variable that is not set: an error, or else its own name, or 0 for a number. */
typedef enum Unset { UNSET_FAILS, UNSET_IS_NAME } Unset;

MUST_USE Script *script_parse(Arena *arena, const char *path, const char *original, Unset unset,
                              Error *err);

/* Starts the error's message with "file:line:column: ", for `offset` in the text. Returns false. */
bool script_blame(const Script *script, int offset, Error *err);

const char *script_place(Arena *arena, const Script *script, int offset); /* "file:line:column" */

static inline const char *script_copy(Arena *arena, const Script *script, TextRange range) {
    return text_range_copy(arena, script->text, range);
}
