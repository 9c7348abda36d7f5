/* catalog/catalog.h: one version of every object's definition.
 * Contract:  a shared Catalog and its Objects never change; DDL edits a private copy. Ids are never
 *            reused, and an object refers to others by id.
 * Ownership: both are reference-counted. An Object's pointers are into its own arena.
 * Threads:   any thread may read, retain and release. */
#pragma once

#include "values/layout.h"

typedef uint32_t ObjectId;
typedef LIST(ObjectId) IdList;

/* Ids below FIRST_USER_ID are built in, and stored only if they are changed. */
enum {
    NO_OBJECT = 0,
    SUPERUSER_ID = 10,
    PG_CATALOG_ID = 11,
    PG_PROC_ID = 1255,
    PG_CLASS_ID = 1259,
    PUBLIC_SCHEMA_ID = 2200,
    PG_NAMESPACE_ID = 2615,
    PG_REWRITE_ID = 2618,
    PG_MATVIEWS_ID = 12038,
    INFORMATION_SCHEMA_ID = 13207,
    FRESHET_CATALOG_ID = 14999,
    DEAD_LETTERS_ID = 15000,
    FIRST_USER_ID = 16384
};

/* A session's schema for temporary objects is called this, followed by its id. */
#define TEMPORARY_SCHEMA_PREFIX "pg_temp_"

bool id_list_has(const IdList *list, ObjectId id);
void id_list_add(Arena *arena, IdList *list, ObjectId id); /* Unless it is there. */

/* The numbers are stored. */
typedef enum ObjectKind {
    OBJECT_SCHEMA = 1,
    OBJECT_TABLE = 2,
    OBJECT_SOURCE = 3,
    OBJECT_VIEW = 4,
    OBJECT_MATERIALIZED_VIEW = 5,
    OBJECT_INDEX = 6,
    OBJECT_CONNECTION = 7,
    OBJECT_SECRET = 8,
    OBJECT_FUNCTION = 9,
    OBJECT_SEQUENCE = 10,
    OBJECT_SYSTEM = 11, /* A built-in relation. */
    OBJECT_SINK = 12,
    OBJECT_ROLE = 20,
} ObjectKind;

/* What the name at `offset` in some SQL meant when that SQL was first bound. */
typedef struct NameBinding {
    int offset;
    ObjectId object;
    int columns; /* How many the relation had, so that `*` stays what it was. */
} NameBinding;

/* SQL that means the same whatever is later renamed, added or put on the search path. */
typedef struct BoundSql {
    const char *text; /* NULL for none. */
    LIST(NameBinding) names;
    const char *zone; /* Its literals' time zone; NULL for that of whoever runs it. */
} BoundSql;

typedef enum Identity { IDENTITY_NONE, IDENTITY_BY_DEFAULT, IDENTITY_ALWAYS } Identity;

typedef struct Column {
    const char *name;
    Type type;
    bool not_null;
    BoundSql default_value;
    ObjectId sequence; /* For serial and identity columns, the default's source. */
    Identity identity;
    bool has_floor; /* Its watermark, or one that it is computed from, bounds its later changes. */
    const char *comment;
} Column;

typedef LIST(Column) ColumnList;

typedef struct Check {
    const char *name;
    BoundSql condition;
    ObjectId id; /* Its OID in pg_constraint. */
} Check;

/* A setting of a connection, source or view. Names are lower case; one may repeat, for a list. */
typedef struct ObjectOption {
    const char *name;
    const char *value;
    ObjectId object; /* For a secret or a connection. */
} ObjectOption;

typedef struct Grant {
    ObjectId grantee; /* A role, or PUBLIC_ROLE. */
    int privileges;   /* Bits of Privilege: see catalog/privileges.h. */
} Grant;

typedef LIST(Grant) GrantList;

typedef struct Role {
    bool superuser, login;
    bool inherit;         /* It has the privileges of `member_of` without SET ROLE. */
    const char *verifier; /* Of its password, for SCRAM; NULL for none. */
    IdList member_of;
} Role;

typedef struct Object {
    _Atomic int references;
    Arena arena;

    ObjectId id;
    ObjectKind kind;
    ObjectId schema;
    const char *name;
    const char *create_sql; /* For SHOW CREATE. */
    IdList depends_on;      /* Including the indexes that its plan reads. */
    ObjectId parent; /* An index's relation, a sequence's table, a subsource's source: it is dropped
                        with that. */
    LIST(ObjectOption) options;
    const char *comment;

    ObjectId owner;  /* A role. It starts as SUPERUSER_ID. */
    bool has_grants; /* Until then its kind's defaults apply: read them with object_grants. */
    GrantList grants;
    Role role; /* Of an OBJECT_ROLE. */

    ColumnList columns; /* An index has all its parent's. A function has its parameters. */
    LIST(Check) checks;
    BoundSql body; /* A view's query, a function's body. */

    /* A function's result: one column without a name, or those of RETURNS TABLE. */
    ColumnList results;
    bool returns_set;
    bool strict;

    /* Tables, sources, materialized views, indexes and dead letters have an arrangement. It is fed
     * by `plan` if there is one; else an index re-arranges its parent's rows. */
    bool stored;
    Layout layout;
    bool unique;      /* No two rows share `layout.key`, unless it has a NULL. */
    bool append_only; /* Rows are never retracted. */
    bool upsert;      /* A source whose input replaces or deletes by `layout.key`. */
    Bytes plan;
    ObjectId version; /* 0 at first; then, each time that it is filled again, a new id. */
    int semantics; /* The version of the functions' results that the plan's state was made with. */
    bool skip_errors;      /* ON ERROR = SKIP */
    const char *time_zone; /* What the plan computes in; NULL for UTC. */
    bool zoned;            /* The plan might give other rows in another zone. */
} Object;

Object *object_new(ObjectId id, ObjectKind kind, ObjectId schema, const char *name);
Object *object_clone(const Object *object); /* A deep copy to edit. */
const Object *object_retain(const Object *object);
void object_release(const Object *object);            /* Accepts NULL. */
void object_keep(const Object *object, Arena *arena); /* Hands a reference to `arena`. */
const ObjectOption *object_option(const Object *object, const char *name); /* The first, or NULL. */
/* The first such option's value, or `otherwise`. */
const char *object_option_text(const Object *object, const char *name, const char *otherwise);
int64_t object_option_int(const Object *object, const char *name, int64_t otherwise);
const char *object_kind_name(ObjectKind kind); /* "materialized view" */
/* An object, among LOG_FIELDS (base/log.h). */
#define LOG_OBJECT(o)                                                                              \
    .object_type = object_kind_name((o)->kind), .object = (o)->name, .object_id = (o)->id

bool object_same_definition(const Object *a,
                            const Object *b); /* Bar name, comments, owner, grants and budget. */

int object_find_column(const Object *object, const char *name); /* Its position, or -1. */
bool object_is_relation(const Object *object); /* One that a query can read by name. */
bool object_is_subsource(const Object *object);
bool object_has_subsources(const Object *object); /* Such a source has no rows of its own. */

void object_remove_option(Object *object, const char *name); /* All of that name. */

/* These copy their arguments into the object's arena. `value` may be NULL. */
void object_add_option(Object *object, const char *name, const char *value, ObjectId refers_to);
void object_add_dependencies(Object *object, const IdList *ids);
void object_reset_dependencies(
    Object *object); /* To its parent, and what its body and options name. */
void object_copy_comments(Object *object, const Object *from); /* Its columns' too, by name. */
BoundSql object_copy_sql(Object *object, const BoundSql *sql);

typedef struct Catalog Catalog;

Catalog *catalog_new(void);
Catalog *catalog_copy(const Catalog *catalog); /* Shares the objects. */
const Catalog *catalog_retain(const Catalog *catalog);
void catalog_release(const Catalog *catalog); /* Accepts NULL. */

void catalog_put(Catalog *catalog,
                 const Object *object); /* Adds or replaces; takes the reference. */
void catalog_remove(Catalog *catalog, ObjectId id);

size_t catalog_count(const Catalog *catalog);
const Object *catalog_at(const Catalog *catalog, size_t position); /* In order of id. */
const Object *catalog_get(const Catalog *catalog, ObjectId id);    /* NULL if there is none. */

bool catalog_has_version(const Catalog *catalog, const Object *object); /* Its id and `version`. */

/* The objects with that `parent`, in order of id, for `index` from 0; NULL after the last. */
const Object *catalog_child(const Catalog *catalog, ObjectId parent, size_t index);

/* Schemas are in NO_OBJECT. Functions and roles have their own namespaces, not searched here. */
const Object *catalog_find(const Catalog *catalog, ObjectId schema, const char *name);
const Object *catalog_find_role(const Catalog *catalog, const char *name);

/* The table whose primary key has that name, or NULL. O(objects). */
const Object *catalog_find_primary_key(const Catalog *catalog, ObjectId schema, const char *name);

/* The functions called `name` in `schema`, for `index` from 0; NULL after the last. */
const Object *catalog_find_function(const Catalog *catalog, ObjectId schema, const char *name,
                                    size_t index);

/* The schema called `name`, where pg_temp means the temporary one on the path; or NULL. */
const Object *catalog_find_schema(const Catalog *catalog, const IdList *search_path,
                                  const char *name);

bool catalog_is_temporary(const Catalog *catalog, const Object *object);

/* Adds `id` and all that it depends on, at any distance, to `out`. */
void catalog_upstream(const Catalog *catalog, ObjectId id, Arena *arena, IdList *out);

/* Names what a constraint violation is about. `column` and `constraint` may be empty. */
void catalog_blame(const Catalog *catalog, ObjectId table, const char *column,
                   const char *constraint, Error *err);

/* Resolves a possibly qualified name (`schema` may be NULL); NULL if there is no such object. */
const Object *catalog_resolve(const Catalog *catalog, const IdList *search_path, const char *schema,
                              const char *name);

/* Options. A table with a primary key has that constraint's name in the first. An index that
 * stands for a UNIQUE constraint has the second. */
#define TABLE_OPTION_PRIMARY_KEY "primary key"
#define INDEX_OPTION_CONSTRAINT "constraint"
#define INDEX_OPTION_NULLS_NOT_DISTINCT "nulls not distinct" /* Its key must stay NOT NULL. */
