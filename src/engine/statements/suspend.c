/* engine/statements/suspend.c: ALTER MATERIALIZED VIEW … SUSPEND. It takes no lock and edits no
 * catalog, since whoever holds those may be waiting for the tick that the view holds up. */
#include "engine/access.h"
#include "engine/ddl.h"
#include "engine/session_state.h"

static bool suspend_run(Command *command, Error *err) {
    const Statement *statement = command->statement;
    const char *what = "ALTER MATERIALIZED VIEW ... SUSPEND";
    const Object *view;
    if (block_is_open(command->session))
        return error_set(err, SQLSTATE_ACTIVE_SQL_TRANSACTION,
                         "%s cannot run inside a transaction block", what);
    if (!block_require_writable(command->session, what, err) ||
        !ddl_lookup(command, &statement->name, OBJECT_MATERIALIZED_VIEW, statement->if_exists,
                    &view, err))
        return false;
    return !view || (access_require_owner(command, view, err) &&
                     engine_suspend(txn_engine(command->txn), view, err));
}

const StatementClass suspend_class = {"ALTER MATERIALIZED VIEW", ACCESS_READS, .run = suspend_run};
