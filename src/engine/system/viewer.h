/* engine/system/viewer.h: the catalog as one session sees it, and in PostgreSQL's terms. */
#pragma once

#include "catalog/privileges.h"
#include "engine/command.h"

/* The OIDs of things that PostgreSQL has and that clients look for. */
enum {
    DATABASE_OID = 5,
    DEFAULT_TABLESPACE_OID = 1663,
    HEAP_METHOD_OID = 2,
    BTREE_METHOD_OID = 403,
    INTERNAL_LANGUAGE_OID = 12,
    SQL_LANGUAGE_OID = 14,
    DEFAULT_COLLATION_OID = 100,
    C_COLLATION_OID = 950,
};

/* A primary key and a view's rule are not objects. Each has its relation's id, plus this. */
enum { DERIVED_OID = 1 << 30 };

typedef struct Viewer {
    Session *session;
    const Catalog *catalog;
    IdList search_path;
    ObjectId role;
    Arena *arena; /* For every result. */
} Viewer;

Viewer viewer_of(Session *session, const Catalog *catalog, Arena *arena);

const char *viewer_schema_name(const Viewer *viewer, const Object *object);
const char *viewer_full_name(const Viewer *viewer, ObjectId schema, const char *name); /* Quoted. */

/* Whether its name alone finds it. */
bool viewer_finds(const Viewer *viewer, const Object *object);
const char *viewer_name(const Viewer *viewer, const Object *object); /* With its schema if not. */

/* Whether it owns the object or has a privilege on it. Only then is SQL of its definition shown. */
bool viewer_may_use(const Viewer *viewer, const Object *object);

char relation_kind(const Object *object); /* pg_class.relkind; 0 for an object that is not there. */
ObjectId class_of(const Object *object);  /* The catalog that lists it, or NO_OBJECT. */
ObjectId collation_of(TypeId type);       /* Or 0. */
bool column_has_default(const Column *column);
