/* engine/statements/lock.c: LOCK. Every mode but the weakest takes the lock that writers take. */
#include "engine/session_state.h"

static bool lock_run(Command *command, Error *err) {
    const Lock *lock = &command->statement->lock;
    if (!block_require_open(command->session, "LOCK TABLE", err)) return false;
    for (size_t i = 0; i < lock->tables.len; i++) {
        const AstName *name = &lock->tables.items[i];
        Planner planner = command_planner(command);
        if (lock->access_share
                ? !plan_find_relation(&planner, name, err)
                : !command_lock_named(command, name, PRIVILEGE_UPDATE, LOCK_EXCLUSIVE, err))
            return false;
    }
    return true;
}

const StatementClass lock_class = {"LOCK TABLE", ACCESS_SESSION, .run = lock_run};
