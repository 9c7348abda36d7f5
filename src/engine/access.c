#include "engine/session_state.h"

bool access_require(const Command *command, const Object *object, int privileges, Error *err) {
    const Catalog *newest = session_newest_catalog(command->session);
    const Object *now = catalog_get(newest, object->id);
    bool ok = role_require(newest, command->role, now ? now : object, privileges, err);
    catalog_release(newest);
    return ok;
}

bool access_require_owner(const Command *command, const Object *object, Error *err) {
    return role_require_owner(command->catalog, command->role, object, err);
}

bool access_require_superuser(const Command *command, const char *action, Error *err) {
    return role_is_superuser(command->catalog, command->role) ||
           error_set(err, SQLSTATE_INSUFFICIENT_PRIVILEGE, "must be superuser to %s", action);
}

bool access_recheck(const Command *command, Error *err) {
    const Planned *planned = command->planned;
    if (!planned || !planned->needs.len) return true;
    const Catalog *newest = session_newest_catalog(command->session);
    bool ok = true;
    for (size_t i = 0; ok && newest != planned->catalog && i < planned->needs.len; i++) {
        const Need *need = &planned->needs.items[i];
        const Object *object = catalog_get(newest, need->object);
        ok = !object || role_require(newest, need->role, object, need->privileges, err);
    }
    catalog_release(newest);
    return ok;
}

static bool has_lost_rights(const Catalog *before, const Catalog *now, ObjectId role) {
    if (role_is_superuser(now, role)) return false;
    if (role_is_superuser(before, role) || !catalog_get(now, role)) return true;
    for (size_t i = 0; i < catalog_count(before); i++) {
        const Object *was = catalog_at(before, i), *is = catalog_get(now, was->id);
        if (is && (role_privileges(before, role, was) & ~role_privileges(now, role, is) ||
                   (role_owns(before, role, was) && !role_owns(now, role, is))))
            return true;
    }
    return false;
}

bool access_check_snapshot(const Command *command, Error *err) {
    const Catalog *newest = session_newest_catalog(command->session);
    bool lost = newest != command->edit && has_lost_rights(command->edit, newest, command->role);
    catalog_release(newest);
    return !lost || error_set(err, SQLSTATE_SERIALIZATION_FAILURE,
                              "could not serialize access due to a concurrent loss of privileges");
}

static bool is_changed(const Command *command, ObjectId id) {
    const Object *old = catalog_get(command->before, id);
    return old && old != catalog_get(command->edit, id);
}

/* As under CASCADE. The other change is audited in its turn. */
static bool follows_another_change(const Command *command, const Object *object) {
    for (size_t i = 0; i < object->depends_on.len; i++)
        if (is_changed(command, object->depends_on.items[i])) return true;
    return is_changed(command, object->parent) || is_changed(command, object->schema);
}

static bool audit_change(const Command *command, const Object *old, Error *err) {
    const Catalog *before = command->before;
    const Object *schema = catalog_get(before, old->schema);
    bool dropped = !catalog_get(command->edit, old->id);
    if (old->id == command->role || follows_another_change(command, old)) return true;
    if (dropped && schema &&
        (schema->id == command->session->temporary_schema ||
         role_owns(before, command->role, schema)))
        return true;
    return role_require_owner(before, command->role, old, err);
}

/* The kinds that reach nothing outside the server. */
static bool is_self_contained(const Object *object) {
    switch (object->kind) {
    case OBJECT_TABLE:
    case OBJECT_VIEW:
    case OBJECT_MATERIALIZED_VIEW:
    case OBJECT_INDEX:
    case OBJECT_SEQUENCE:
    case OBJECT_FUNCTION:
    case OBJECT_SECRET: return true;
    default: return false;
    }
}

/* Any other kind needs a superuser, or a connection that the role was granted. */
static bool audit_creation(const Command *command, const Object *object, Error *err) {
    if (object->id == command->session->temporary_schema) return true;
    bool allowed = is_self_contained(object) || object->parent;
    for (size_t i = 0; i < object->depends_on.len; i++) {
        const Object *used = catalog_get(command->edit, object->depends_on.items[i]);
        if (!used || (used->kind != OBJECT_CONNECTION && used->kind != OBJECT_SECRET)) continue;
        if (!role_require(command->edit, command->role, used, PRIVILEGE_USAGE, err)) return false;
        allowed |= used->kind == OBJECT_CONNECTION;
    }
    if (!allowed)
        return error_set(err, SQLSTATE_INSUFFICIENT_PRIVILEGE, "must be superuser to create %s %s",
                         object_kind_name(object->kind), object->name);
    return object->parent ||
           role_require(command->edit, command->role, catalog_get(command->edit, object->schema),
                        PRIVILEGE_CREATE, err);
}

bool access_audit(const Command *command, Error *err) {
    if (!command->edit || role_is_superuser(command->before, command->role)) return true;
    for (size_t i = 0; i < catalog_count(command->before); i++) {
        const Object *old = catalog_at(command->before, i);
        if (is_changed(command, old->id) && !audit_change(command, old, err)) return false;
    }
    for (size_t i = 0; i < catalog_count(command->edit); i++) {
        const Object *object = catalog_at(command->edit, i);
        if (!catalog_get(command->before, object->id) && !audit_creation(command, object, err))
            return false;
    }
    return true;
}

bool access_reads_inputs(const Catalog *catalog, ObjectId role, ObjectId relation) {
    if (role_is_superuser(catalog, role)) return true;
    Arena arena = {0};
    IdList upstream = {0};
    catalog_upstream(catalog, relation, &arena, &upstream);
    bool reads = true;
    for (size_t i = 0; reads && i < upstream.len; i++) {
        const Object *object = catalog_get(catalog, upstream.items[i]);
        reads = object && (!object_is_relation(object) ||
                           role_privileges(catalog, role, object) & PRIVILEGE_SELECT);
    }
    arena_release(&arena);
    return reads;
}

void access_redact(const Session *session, Error *err) {
    if (!err->rows_of) return;
    const Catalog *catalog = session_newest_catalog(session);
    const Object *relation = catalog_get(catalog, err->rows_of);
    if (!access_reads_inputs(catalog, session_role(session), err->rows_of)) {
        *err->detail = '\0';
        if (relation && relation->plan.len) { /* Its message may quote a value too. */
            Error original = *err;
            error_fill(err, original.sqlstate, "%s \"%s\" has a row that raises an error",
                       object_kind_name(relation->kind), relation->name);
            error_hint(err, "A role that may read its inputs is shown the error.");
        }
    }
    catalog_release(catalog);
}
