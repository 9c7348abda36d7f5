/* cli/apply/project.h: the objects that a set of SQL files defines, in an order that they can be
 * created in. It needs no server.
 * Contract:  an error's message starts with file:line:column. A name with no schema is in `public`.
 * Ownership: everything lives in the arena. */
#pragma once

#include "catalog/catalog.h"
#include "cli/apply/script.h"

#define SQL_SUFFIX ".sql"

/* A statement, whose offsets are in `script->text`. */
typedef struct Written {
    const Script *script;
    const Statement *statement;
} Written;
typedef LIST(Written) WrittenList;

typedef struct Definition {
    const Script *script;
    const Statement *statement; /* Its CREATE. */
    WrittenList additions;      /* A source's ALTER SOURCE … ADD COLUMN, to run after that. */
    ObjectKind kind;
    const char *schema;    /* "" for a schema or a role. */
    const char *name;      /* "" for an index that the server is to name. */
    const char *arguments; /* A function's types, as "(integer, text)"; else "". */
    const char *variable;  /* Names the variable that holds its secret or password; or NULL. */
} Definition;
typedef LIST(Definition *) DefinitionList;

typedef struct Project {
    DefinitionList definitions; /* Each after those that it reads. */
    WrittenList properties;     /* COMMENT, GRANT, REVOKE and OWNER TO, as ordered in the files. */
} Project;

/* Each path is a file, or a folder that is searched for *.sql at any depth. */
MUST_USE bool project_read(Arena *arena, const StringList *paths, Unset unset, Project *out,
                           Error *err);

/* The same for one script, which is left in its own order. */
MUST_USE bool project_of_script(Arena *arena, const Script *script, Project *out, Error *err);

/* Sorts by dependency. Fails if there is a cycle. */
MUST_USE bool definitions_order(Arena *arena, DefinitionList *definitions, Error *err);

static inline bool definition_is_view(const Definition *definition) {
    return definition->kind == OBJECT_VIEW || definition->kind == OBJECT_MATERIALIZED_VIEW;
}

bool definition_same_name(const Definition *a, const Definition *b); /* Their kinds may differ. */
const char *definition_name(Arena *arena,
                            const Definition *definition); /* As SQL: s."V", f(text) */
const char *definition_title(Arena *arena, const Definition *definition); /* "view s.v" */

const char *qualified_name(Arena *arena, const char *schema, const char *name); /* Omits public. */
static inline const char *schema_of(const AstName *name) {
    return name->schema ? name->schema : "public";
}
