/* engine/system/keys.h: indexes and constraints as PostgreSQL has them, where a primary key is
 * both. */
#pragma once

#include "engine/system/viewer.h"

typedef struct IndexInfo {
    ObjectId oid;
    const char *name;
    const Object *relation;
    const Object *keyed; /* Has the key: the index or, for a primary key, the relation. */
    bool is_primary;
} IndexInfo;

/* The index that `object` is or, as a primary key, has. Each is false if there is none. */
bool index_of(const Viewer *viewer, const Object *object, IndexInfo *out);
bool index_by_oid(const Viewer *viewer, ObjectId oid, IndexInfo *out);

bool index_equates_nulls(const IndexInfo *index); /* NULLS NOT DISTINCT */

bool relation_has_index(const Viewer *viewer, const Object *relation);

/* The relation's column that is at `position` in the key. */
const Column *index_column(const IndexInfo *index, size_t position);

typedef struct ConstraintInfo {
    ObjectId oid;
    const char *name;
    const Object *relation;
    char type;          /* 'p', 'u' or 'c' */
    IndexInfo index;    /* Zeroed for a check. */
    const Check *check; /* Otherwise NULL. */
} ConstraintInfo;

typedef LIST(ConstraintInfo) ConstraintList;

/* A relation's primary key and checks, or the UNIQUE constraint that an index stands for. */
ConstraintList constraints_of(const Viewer *viewer, const Object *object);
bool constraint_by_oid(const Viewer *viewer, ObjectId oid, ConstraintInfo *out);

/* The positions of the relation's columns that it is about. */
IntList constraint_columns(const Viewer *viewer, const ConstraintInfo *constraint);
