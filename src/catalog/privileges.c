#include "catalog/privileges.h"

#include <strings.h>

static const char *const names[PRIVILEGE_COUNT] = {"INSERT",   "SELECT",     "UPDATE",  "DELETE",
                                                   "TRUNCATE", "REFERENCES", "TRIGGER", "EXECUTE",
                                                   "USAGE",    "CREATE"};

const char *privilege_name(Privilege privilege) { return names[__builtin_ctz(privilege)]; }

int privilege_find(const char *name) {
    for (int bit = 0; bit < PRIVILEGE_COUNT; bit++)
        if (!strcasecmp(names[bit], name)) return 1 << bit;
    return 0;
}

int privileges_of_kind(ObjectKind kind) {
    if (object_is_relation(&(Object){.kind = kind}))
        return PRIVILEGE_INSERT | PRIVILEGE_SELECT | PRIVILEGE_UPDATE | PRIVILEGE_DELETE |
               PRIVILEGE_TRUNCATE | PRIVILEGE_REFERENCES | PRIVILEGE_TRIGGER;
    switch (kind) {
    case OBJECT_SCHEMA: return PRIVILEGE_USAGE | PRIVILEGE_CREATE;
    case OBJECT_CONNECTION:
    case OBJECT_SECRET: return PRIVILEGE_USAGE;
    case OBJECT_SEQUENCE: return PRIVILEGE_USAGE | PRIVILEGE_SELECT | PRIVILEGE_UPDATE;
    case OBJECT_FUNCTION: return PRIVILEGE_EXECUTE;
    default: return 0;
    }
}

GrantList object_grants(const Object *object, Arena *arena) {
    if (object->has_grants) return object->grants;
    GrantList defaults = {0};
    if (object->kind == OBJECT_FUNCTION)
        list_push(arena, &defaults, (Grant){PUBLIC_ROLE, PRIVILEGE_EXECUTE});
    list_push(arena, &defaults, (Grant){object->owner, privileges_of_kind(object->kind)});
    return defaults;
}

static Grant *find_grant(Object *object, ObjectId grantee) {
    object->grants = object_grants(object, &object->arena);
    object->has_grants = true;
    for (size_t i = 0; i < object->grants.len; i++)
        if (object->grants.items[i].grantee == grantee) return &object->grants.items[i];
    return NULL;
}

void object_grant(Object *object, ObjectId grantee, int privileges) {
    Grant *grant = find_grant(object, grantee);
    if (grant)
        grant->privileges |= privileges;
    else if (privileges)
        list_push(&object->arena, &object->grants, (Grant){grantee, privileges});
}

void object_revoke(Object *object, ObjectId grantee, int privileges) {
    Grant *grant = find_grant(object, grantee);
    if (!grant || (grant->privileges &= ~privileges)) return;
    const Grant *last = &object->grants.items[--object->grants.len];
    memmove(grant, grant + 1, (size_t)(last - grant) * sizeof *grant);
}

void object_set_owner(Object *object, ObjectId owner) {
    Grant *own = object->has_grants ? find_grant(object, object->owner) : NULL;
    if (own && owner != object->owner) {
        const Grant *merged = find_grant(object, owner);
        if (merged) own->privileges |= merged->privileges;
        object_revoke(object, owner, ~0);
        find_grant(object, object->owner)->grantee = owner;
    }
    object->owner = owner;
}

void object_copy_access(Object *object, const Object *from) {
    object->owner = from->owner;
    object->has_grants = from->has_grants;
    object->grants = (GrantList){0};
    for (size_t i = 0; i < from->grants.len; i++)
        list_push(&object->arena, &object->grants, from->grants.items[i]);
}

static const Object *get_role(const Catalog *catalog, ObjectId id) {
    const Object *object = catalog_get(catalog, id);
    return object && object->kind == OBJECT_ROLE ? object : NULL;
}

const char *role_name(const Catalog *catalog, ObjectId role) {
    const Object *object = get_role(catalog, role);
    return object ? object->name : NULL;
}

bool role_is_superuser(const Catalog *catalog, ObjectId role) {
    const Object *object = get_role(catalog, role);
    return object && object->role.superuser;
}

/* `role` and all that it is a member of. */
static IdList groups_of(const Catalog *catalog, ObjectId role, bool only_inherited, Arena *arena) {
    IdList groups = {0};
    if (get_role(catalog, role)) list_push(arena, &groups, role);
    for (size_t next = 0; next < groups.len; next++) {
        const Role *member = &get_role(catalog, groups.items[next])->role;
        for (size_t i = 0; i < member->member_of.len && (member->inherit || !only_inherited); i++)
            id_list_add(arena, &groups, member->member_of.items[i]);
    }
    return groups;
}

static bool reaches(const Catalog *catalog, ObjectId role, ObjectId group, bool only_inherited) {
    Arena arena = {0};
    IdList groups = groups_of(catalog, role, only_inherited, &arena);
    bool found = id_list_has(&groups, group);
    arena_release(&arena);
    return found;
}

bool role_is_member(const Catalog *catalog, ObjectId role, ObjectId group) {
    return reaches(catalog, role, group, false);
}

bool role_acts_as(const Catalog *catalog, ObjectId role, ObjectId group) {
    return role_is_superuser(catalog, role) || reaches(catalog, role, group, true);
}

/* An index or a sequence goes with its relation. */
static const Object *governing(const Catalog *catalog, const Object *object) {
    bool is_part = object->kind == OBJECT_INDEX || object->kind == OBJECT_SEQUENCE;
    const Object *parent = is_part ? catalog_get(catalog, object->parent) : NULL;
    return parent ? parent : object;
}

bool role_owns(const Catalog *catalog, ObjectId role, const Object *object) {
    return role_acts_as(catalog, role, governing(catalog, object)->owner);
}

int role_privileges(const Catalog *catalog, ObjectId role, const Object *object) {
    if (role_is_superuser(catalog, role)) return privileges_of_kind(object->kind);
    if (role != PUBLIC_ROLE && !get_role(catalog, role)) return 0;
    Arena arena = {0};
    IdList groups = groups_of(catalog, role, true, &arena);
    GrantList grants = object_grants(object, &arena);
    int held = 0;
    for (size_t i = 0; i < grants.len; i++)
        if (grants.items[i].grantee == PUBLIC_ROLE || id_list_has(&groups, grants.items[i].grantee))
            held |= grants.items[i].privileges;
    arena_release(&arena);
    return held;
}

bool role_can_see(const Catalog *catalog, ObjectId role, const Object *object) {
    return role_owns(catalog, role, object) ||
           role_privileges(catalog, role, governing(catalog, object));
}

static const char *noun(const Object *object) {
    return object_kind_name(object->kind == OBJECT_SYSTEM ? OBJECT_TABLE : object->kind);
}

bool error_permission_denied(const Object *object, Error *err) {
    return error_set(err, SQLSTATE_INSUFFICIENT_PRIVILEGE, "permission denied for %s %s",
                     noun(object), object->name);
}

bool role_require(const Catalog *catalog, ObjectId role, const Object *object, int privileges,
                  Error *err) {
    return (role_privileges(catalog, role, object) & privileges) == privileges ||
           error_permission_denied(object, err);
}

bool role_require_owner(const Catalog *catalog, ObjectId role, const Object *object, Error *err) {
    return role_owns(catalog, role, object) ||
           error_set(err, SQLSTATE_INSUFFICIENT_PRIVILEGE, "must be owner of %s %s", noun(object),
                     object->name);
}
