/* engine/statements/lock.c: LOCK. Every mode but the weakest takes the lock that writers take. */
#include "engine/session_state.h"
#include "engine/system/restate.h"

static bool may_create(const Command *command) {
    for (size_t i = 0; i < catalog_count(command->catalog); i++) {
        const Object *schema = catalog_at(command->catalog, i);
        if (schema->kind == OBJECT_SCHEMA && !catalog_is_temporary(command->catalog, schema) &&
            role_privileges(command->catalog, command->role, schema) & PRIVILEGE_CREATE)
            return true;
    }
    return false;
}

/* freshet_catalog.definitions has no writers. Its lock is how deployments take turns. */
static bool lock_exclusively(Command *command, const AstName *name, Error *err) {
    const Object *named =
        catalog_resolve(command->catalog, &command->search_path, name->schema, name->name);
    if (!named || named->id != DEFINITIONS_ID)
        return command_lock_named(command, name, PRIVILEGE_UPDATE, LOCK_EXCLUSIVE, err);
    if (may_create(command)) return txn_lock(command->txn, named->id, LOCK_EXCLUSIVE, err);
    error_permission_denied(named, err);
    error_hint(err, "Only a role that can create objects in some schema may lock it.");
    return false;
}

static bool lock_run(Command *command, Error *err) {
    const Lock *lock = &command->statement->lock;
    if (!block_require_open(command->session, "LOCK TABLE", err)) return false;
    for (size_t i = 0; i < lock->tables.len; i++) {
        const AstName *name = &lock->tables.items[i];
        Planner planner = command_planner(command);
        if (lock->access_share ? !plan_find_relation(&planner, name, err)
                               : !lock_exclusively(command, name, err))
            return false;
    }
    return true;
}

const StatementClass lock_class = {"LOCK TABLE", ACCESS_SESSION, .run = lock_run};
