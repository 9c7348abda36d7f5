/* engine/statements/respell_state.h: what the respell*.c files share. */
#pragma once

#include "engine/sql_edit.h"
#include "engine/statements/respell.h"
#include "engine/system/definitions.h"
#include "parser/parser.h"

typedef struct Spelling {
    const char *before, *after;
} Spelling;

typedef struct Respelling {
    Command *command;
    Arena *arena;
    Viewer viewer; /* Sees everything, and has no search path. */
    const Object *old;
    const char *name;
    int column;
    bool moved; /* To another schema. */

    /* For the object in hand. */
    bool changed;
    LIST(Spelling) calls; /* What respell_calls has replaced. */
} Respelling;

static inline bool same(const char *a, const char *b) { return !strcmp(a, b); }

const char *respell_full_name(const Respelling *r, ObjectId id);

/* Edits the names of functions, and those of sequences, which stand in strings. */
void respell_calls(Respelling *r, const BoundSql *sql, SqlEdits *edits);

/* Makes the same edits to a table's statements, whose names are not bound. */
void respell_table_calls(const Respelling *r, const Statement *statement, const char *text,
                         SqlEdits *edits);

/* Gives aliases to what is called after the renamed function in `user`'s body. */
MUST_USE bool respell_keep_call_names(const Respelling *r, const Object *user, SqlEdits *edits,
                                      Error *err);

/* Edits the names of connections and secrets in a source's or a sink's statement. */
void respell_connections(const Respelling *r, const Object *user, const Statement *statement,
                         SqlEdits *edits);
