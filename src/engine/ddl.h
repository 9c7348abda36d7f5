/* engine/ddl.h: what the statements that create, change and drop objects share.
 * Ownership: an object from ddl_new or ddl_edit belongs to the command, so a failure leaks nothing.
 *            Allocate its parts in its own arena, and do not change it after ddl_put. */
#pragma once

#include "engine/access.h"

enum { COLUMNS_MAX = 1600 };

/* A new object with the statement's name, schema and text. If the name is taken it fails or, under
 * IF NOT EXISTS, sends the notice and sets `*out` to NULL. Also sends the notice for IN CLUSTER. */
MUST_USE bool ddl_create(Command *command, ObjectKind kind, Object **out, Error *err);

/* The steps of ddl_create. The schema that `name` would be created in; NULL on failure. */
MUST_USE const Object *ddl_target_schema(Command *command, const AstName *name, bool temporary,
                                         Error *err);
MUST_USE bool ddl_create_in(Command *command, ObjectKind kind, ObjectId schema, const char *name,
                            Object **out, Error *err);
Object *ddl_new(Command *command, ObjectKind kind, ObjectId schema, const char *name);

/* Fails if an object or a primary key has the name. */
MUST_USE bool ddl_check_name_is_free(Command *command, ObjectId schema, const char *name,
                                     Error *err);
/* Fails unless the role may give a schema this name. */
MUST_USE bool ddl_check_schema_name(Command *command, const char *name, Error *err);

Object *ddl_edit(Command *command, const Object *object); /* A copy to change and put. */
void ddl_put(Command *command, const Object *object);
void ddl_remove(Command *command, ObjectId id); /* The object stays readable to the command. */

/* The object called `name`, which must be of `kind`. A missing one fails or, with `missing_ok`,
 * sends the notice of IF EXISTS and sets `*out` to NULL. DDL must own what `statement->name`
 * names. */
MUST_USE bool ddl_lookup(Command *command, const AstName *name, ObjectKind kind, bool missing_ok,
                         const Object **out, Error *err);

/* The first step of a look-up: checks the database, and USAGE on the schema. */
MUST_USE bool ddl_check_qualifier(Command *command, const AstName *name, Error *err);

/* Like ddl_lookup with no IF EXISTS; NULL on failure. A connection or a secret needs USAGE. */
MUST_USE const Object *ddl_find(Command *command, const AstName *name, ObjectKind kind, Error *err);

ObjectKind ddl_object_kind(ObjectType type);

/* "owner_middle_suffix", shortened to fit; `middle` may be NULL. A chosen name is also numbered
 * until it is free. */
const char *ddl_join_name(Arena *arena, const char *owner, const char *middle, const char *suffix);
const char *ddl_choose_name(Command *command, const Object *owner, const char *middle,
                            const char *suffix);

bool ddl_has_constraint(const Object *table, const char *name); /* A check or its primary key. */
/* The index of the table's UNIQUE constraint of that name, or NULL. */
const Object *ddl_find_unique(Command *command, const Object *table, const char *name);
/* Fails if any kind of constraint on the table has the name. */
MUST_USE bool ddl_check_constraint_name(Command *command, const Object *table, const char *name,
                                        Error *err);

/* Appends a column, and its type to the layout. Fails on a repeated name or too many columns. */
MUST_USE bool ddl_add_column(Object *relation, const char *name, Type type, Error *err);

/* A query's columns, the first of them renamed by `names`. */
MUST_USE bool ddl_add_query_columns(Object *relation, const ResultColumnList *columns,
                                    const StringList *names, Error *err);

/* The statement as it was written, in `arena`. */
const char *ddl_statement_text(const Command *command, Arena *arena);

/* Adds an ALTER statement to what SHOW CREATE gives. */
void ddl_record_alter(const Command *command, Object *object);

/* "table t", with the schema if it is not on the search path. */
const char *ddl_describe(Command *command, const Object *object);

const char *ddl_tag(Arena *arena, const char *verb, ObjectKind kind); /* "DROP TABLE" */

/* Puts a plain view or function in place of `old`, with its id. Fails if it would refer to itself,
 * or become temporary. replace_users_of must follow. */
MUST_USE bool ddl_replace(Command *command, const Object *old, Object *object, Error *err);

/* The first fails if `object` is built in or another session's; the second also unless it is the
 * role's. */
MUST_USE bool ddl_check_reachable(Command *command, const Object *object, Error *err);
MUST_USE bool ddl_check_alterable(Command *command, const Object *object, Error *err);

/* Fails if `object`, in place of `old`, would depend on itself. */
MUST_USE bool ddl_check_not_circular(Command *command, const Object *old, const Object *object,
                                     Error *err);

/* True if any of `ids` is temporary. */
bool ddl_uses_temporary(Command *command, const IdList *ids);

/* Fails if a stored plan computes from `object`. `action` follows "cannot" in the message. */
MUST_USE bool ddl_check_unmaintained(Command *command, const Object *object, const char *action,
                                     Error *err);
