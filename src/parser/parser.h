/* parser/parser.h: SQL text to syntax trees.
 * Contract:  the text is valid UTF-8. A failure is 42601 with PostgreSQL's wording and position,
 *            0A000 for SQL that is recognised but not supported, or 54001 for too deep a nesting.
 * Ownership: results live in `arena` and do not point into the text.
 * Threads:   any. */
#pragma once

#include "base/thread.h"
#include "parser/statement.h"

/* Empty statements are left out, so the list may be empty. */
MUST_USE bool parse_statements(Arena *arena, const char *text, StatementList *out, Error *err);

/* The same for a client's text, which can take long and much memory. */
MUST_USE bool parse_script(Arena *arena, const char *text, const Cancel *cancel, StatementList *out,
                           Error *err);

/* The whole text must be one of these. NULL on failure. */
MUST_USE AstQuery *parse_query(Arena *arena, const char *text, Error *err);
MUST_USE Ast *parse_expression(Arena *arena, const char *text, Error *err);

/* `name` itself if PostgreSQL's quote_ident would leave it bare, or else a quoted copy. Either
 * parses back to `name` as a column, relation or alias. */
const char *quote_identifier(Arena *arena, const char *name);

/* Where the text may start to hold a password or a secret's value, or NULL. It need not parse. */
const char *find_secret_text(const char *text);

/* A copy of `range` of the text that was parsed. */
static inline const char *text_range_copy(Arena *arena, const char *text, TextRange range) {
    return arena_str(arena, bytes_of(text + range.start, (size_t)(range.end - range.start)));
}

typedef struct WrittenName {
    StringList parts; /* The last may be "*". */
    IntList starts;   /* Of each part. */
    TextRange range;
} WrittenName;
typedef LIST(WrittenName) WrittenNameList;

/* The dotted name that starts at `offset` in text that has parsed before. */
WrittenName parse_name_at(Arena *arena, const char *text, int offset);
WrittenNameList parse_dotted_names(Arena *arena, const char *text); /* All with a dot in them. */

/* A relation in a FROM clause, and where it ends, alias and all. */
typedef struct RelationUse {
    const AstFrom *from;
    int end;
} RelationUse;
typedef LIST(RelationUse) RelationUseList;

RelationUseList parse_relation_uses(Arena *arena, const char *statements);
const RelationUse *relation_use_at(const RelationUseList *uses, int offset); /* Or NULL. */

/* A call whose function's name is also that of a column, or of an item in FROM. */
typedef struct NamingCall {
    int offset;
    int end; /* Where an alias would go; -1 among several in ROWS FROM. */
} NamingCall;
typedef LIST(NamingCall) NamingCallList;

NamingCallList parse_naming_calls(Arena *arena, const char *statements);

/* Appends the AST_COLUMN nodes of an expression, which may be NULL, but not of its subqueries. */
void ast_find_columns(Arena *arena, Ast *ast, AstList *out);

static inline const char *ast_column_name(const Ast *column) {
    return column->names.items[column->names.len - 1];
}
