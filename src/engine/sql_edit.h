/* engine/sql_edit.h: changes to stored SQL that keep its names bound. */
#pragma once

#include "catalog/catalog.h"
#include "parser/ast.h"

typedef struct SqlEdit {
    TextRange range;
    const char *text;
} SqlEdit;

typedef struct SqlEdits {
    Arena *arena;
    LIST(SqlEdit) list; /* In order of position. */
} SqlEdits;

/* Ranges do not overlap, except that one which is given again is ignored. */
void sql_replace(SqlEdits *edits, TextRange range, const char *text);

/* A name that a replacement starts at stays bound to the start of the new text. */
BoundSql sql_apply(const SqlEdits *edits, const BoundSql *sql);
