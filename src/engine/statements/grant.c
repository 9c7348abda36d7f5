/* engine/statements/grant.c: GRANT and REVOKE of privileges, and ALTER ... OWNER TO. */
#include "engine/statements/role.h"
#include "engine/statements/subsource.h"
#include "engine/statements/target.h"

static bool find_objects(Command *command, ObjectKind kind, IdList *out, Error *err) {
    const GrantDef *grant = &command->statement->grant;
    for (size_t t = 0; t < grant->targets.len; t++) {
        const Object *named;
        if (!target_lookup(command, grant->in_schemas ? OBJECT_SCHEMA : kind,
                           &grant->targets.items[t], &named, err))
            return false;
        if (!grant->in_schemas) id_list_add(command->arena, out, named->id);
        for (size_t i = 0; grant->in_schemas && i < catalog_count(command->catalog); i++) {
            const Object *object = catalog_at(command->catalog, i);
            if (object->schema == named->id && target_is_of_kind(object, kind))
                id_list_add(command->arena, out, object->id);
        }
    }
    return true;
}

static bool find_grantees(Command *command, IdList *out, Error *err) {
    const RoleNameList *names = &command->statement->grant.grantees;
    for (size_t i = 0; i < names->len; i++) {
        bool is_public = !strcmp(names->items[i].name, "public");
        const Object *role = is_public ? NULL : role_lookup(command, &names->items[i], err);
        if (!role && !is_public) return false;
        id_list_add(command->arena, out, role ? role->id : PUBLIC_ROLE);
    }
    return true;
}

static bool read_privileges(const StringList *words, ObjectKind kind, int *out, Error *err) {
    *out = words->len ? 0 : privileges_of_kind(kind);
    for (size_t i = 0; i < words->len; i++) {
        int privilege = privilege_find(words->items[i]);
        if (!privilege)
            return error_set(err, SQLSTATE_SYNTAX_ERROR, "unrecognized privilege type \"%s\"",
                             words->items[i]);
        if (!(privilege & privileges_of_kind(kind)))
            return error_set(err, SQLSTATE_INVALID_GRANT_OPERATION,
                             "invalid privilege type %s for %s", privilege_name(privilege),
                             object_kind_name(kind));
        *out |= privilege;
    }
    return *out ||
           error_set(err, SQLSTATE_WRONG_OBJECT_TYPE, "this kind of object has no privileges");
}

/* Stored copies of these would keep a later release from adding to them. */
static bool check_not_built_in(Command *command, const Object *object, Error *err) {
    if (object->id >= FIRST_USER_ID || object->id == PUBLIC_SCHEMA_ID) return true;
    error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "cannot change the access to %s",
               ddl_describe(command, object));
    error_hint(err, "To let a role read a system relation, grant it a view of that relation.");
    return false;
}

/* A role that holds some privilege is only warned, as in PostgreSQL. */
static bool report_not_owner(Command *command, const Object *object, Error *err) {
    if (!role_can_see(command->catalog, command->role, object))
        return error_permission_denied(object, err);
    bool revoke = command->statement->grant.revoke;
    session_warn(
        command->session, revoke ? SQLSTATE_PRIVILEGE_NOT_REVOKED : SQLSTATE_PRIVILEGE_NOT_GRANTED,
        "no privileges %s for \"%s\"", revoke ? "could be revoked" : "were granted", object->name);
    return true;
}

static bool change_grants(Command *command, const Object *old, const IdList *grantees,
                          int privileges, Error *err) {
    if (!role_owns(command->catalog, command->role, old))
        return report_not_owner(command, old, err);
    if (!check_not_built_in(command, old, err)) return false;
    Object *object = ddl_edit(command, old);
    for (size_t i = 0; i < grantees->len; i++)
        (command->statement->grant.revoke ? object_revoke
                                          : object_grant)(object, grantees->items[i], privileges);
    ddl_put(command, object);
    return true;
}

static bool grant_run(Command *command, Error *err) {
    const GrantDef *grant = &command->statement->grant;
    ObjectKind kind = ddl_object_kind(grant->type);
    IdList objects = {0}, grantees = {0};
    int privileges;
    if (grant->revoke) command->tag = "REVOKE";
    if (!read_privileges(&grant->words, kind, &privileges, err) ||
        !find_objects(command, kind, &objects, err) || !find_grantees(command, &grantees, err))
        return false;
    for (size_t i = 0; i < objects.len; i++)
        if (!change_grants(command, catalog_get(command->catalog, objects.items[i]), &grantees,
                           privileges, err))
            return false;
    return true;
}

/* A view reads with its owner's rights, so a role can give one only to a role that it could be. */
static bool check_new_owner(Command *command, const Object *object, const Object *owner,
                            Error *err) {
    const Catalog *catalog = command->catalog;
    if (role_is_superuser(catalog, command->role) || object->owner == owner->id) return true;
    if (!role_is_member(catalog, command->role, owner->id))
        return error_set(err, SQLSTATE_INSUFFICIENT_PRIVILEGE, "must be member of role \"%s\"",
                         owner->name);
    if (object->kind == OBJECT_SCHEMA)
        return error_set(err, SQLSTATE_INSUFFICIENT_PRIVILEGE,
                         "permission denied for database " DATABASE_NAME);
    return role_require(catalog, owner->id, catalog_get(catalog, object->schema), PRIVILEGE_CREATE,
                        err);
}

static void give(Command *command, const Object *old, ObjectId owner) {
    Object *object = ddl_edit(command, old);
    object_set_owner(object, owner);
    ddl_put(command, object);
}

static bool alter_owner(Command *command, Error *err) {
    const OwnerChange *change = &command->statement->owner;
    ObjectKind kind = ddl_object_kind(change->type);
    const Object *target;
    command->tag = ddl_tag(command->arena, "ALTER", kind);
    if (!target_lookup(command, kind, &change->target, &target, err)) return false;
    if (!target) return true;
    const Object *owner = role_lookup(command, &change->owner, err);
    if (!owner || !access_require_owner(command, target, err) ||
        !subsource_refuse(command, target, "change the owner of", err) ||
        !check_not_built_in(command, target, err) || !check_new_owner(command, target, owner, err))
        return false;
    give(command, target, owner->id);
    const Object *child;
    for (size_t i = 0; (child = catalog_child(command->before, target->id, i)); i++)
        give(command, child, owner->id);
    return true;
}

const StatementClass grant_class = {"GRANT", ACCESS_DDL, .run = grant_run};
const StatementClass alter_owner_class = {"ALTER", ACCESS_DDL, .run = alter_owner};
