/* catalog/privileges.h: who may do what, by PostgreSQL's rules. A role that is not in the catalog
 * may do nothing. */
#pragma once

#include "catalog/catalog.h"

#define SUPERUSER_NAME "freshet"

enum { PUBLIC_ROLE = NO_OBJECT }; /* As a grantee: every role. */

/* The numbers are stored, and are PostgreSQL's. REFERENCES and TRIGGER allow nothing. */
typedef enum Privilege {
    PRIVILEGE_INSERT = 1 << 0,
    PRIVILEGE_SELECT = 1 << 1,
    PRIVILEGE_UPDATE = 1 << 2,
    PRIVILEGE_DELETE = 1 << 3,
    PRIVILEGE_TRUNCATE = 1 << 4,
    PRIVILEGE_REFERENCES = 1 << 5,
    PRIVILEGE_TRIGGER = 1 << 6,
    PRIVILEGE_EXECUTE = 1 << 7,
    PRIVILEGE_USAGE = 1 << 8,
    PRIVILEGE_CREATE = 1 << 9,
} Privilege;

enum { PRIVILEGE_COUNT = 10 };
#define PRIVILEGE_LETTERS "arwdDxtXUC" /* In an aclitem, by bit. */

const char *privilege_name(Privilege privilege); /* "SELECT" */
int privilege_find(const char *name);            /* In any case; 0 if there is none. */
int privileges_of_kind(ObjectKind kind);         /* What ALL means. */

/* Its grants or else its kind's defaults, with the owner's own. The owner is always the grantor. */
GrantList object_grants(const Object *object, Arena *arena);
void object_grant(Object *object, ObjectId grantee, int privileges);
void object_revoke(Object *object, ObjectId grantee, int privileges);
void object_set_owner(Object *object, ObjectId owner);       /* The old owner's grant moves too. */
void object_copy_access(Object *object, const Object *from); /* The owner and the grants. */

const char *role_name(const Catalog *catalog, ObjectId role); /* NULL if there is none. */
bool role_is_superuser(const Catalog *catalog, ObjectId role);

/* Whether `role` is `group` or a member of it, at any distance. A superuser is no exception. */
bool role_is_member(const Catalog *catalog, ObjectId role, ObjectId group);

/* Whether it is a superuser, or `group`, or a member by way of roles that all inherit. */
bool role_acts_as(const Catalog *catalog, ObjectId role, ObjectId group);
bool role_owns(const Catalog *catalog, ObjectId role, const Object *object);

/* All that `role`, which may be PUBLIC_ROLE, holds on `object`. */
int role_privileges(const Catalog *catalog, ObjectId role, const Object *object);

/* Whether it owns `object` or holds any privilege on it; for an index, on its relation. */
bool role_can_see(const Catalog *catalog, ObjectId role, const Object *object);

/* Each fails with 42501. The first needs all of `privileges`. */
MUST_USE bool role_require(const Catalog *catalog, ObjectId role, const Object *object,
                           int privileges, Error *err);
MUST_USE bool role_require_owner(const Catalog *catalog, ObjectId role, const Object *object,
                                 Error *err);
bool error_permission_denied(const Object *object, Error *err); /* Returns false. */
