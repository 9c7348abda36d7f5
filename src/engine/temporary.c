/* engine/temporary.c: a session's schema of temporary objects. They are ordinary objects, dropped
 * when the session ends or, after a crash, by recovery. */
#include "engine/ddl.h"
#include "engine/session_state.h"

#include "base/log.h"
#include "catalog/cascade.h"

const Object *temporary_schema(Command *command) {
    Session *session = command->session;
    const Object *existing = catalog_get(command->catalog, session->temporary_schema);
    if (existing) return existing;
    Object *schema = ddl_new(command, OBJECT_SCHEMA, NO_OBJECT, "");
    schema->name = arena_printf(&schema->arena, TEMPORARY_SCHEMA_PREFIX "%u", schema->id);
    schema->owner = SUPERUSER_ID; /* It is the session's, whatever role that takes. */
    object_grant(schema, PUBLIC_ROLE, PRIVILEGE_USAGE | PRIVILEGE_CREATE);
    ddl_put(command, schema);
    session->temporary_schema = schema->id;
    command->search_path = session_search_path(session, command->catalog, command->arena);
    return schema;
}

bool temporary_discard(Command *command, Error *err) {
    ObjectId schema = command->session->temporary_schema;
    if (!catalog_get(command->catalog, schema)) return true;
    if (!command_edit_catalog(command, err)) return false;
    cascade_empty_schema(command->edit, schema);
    return true;
}

static bool drop_temporary_schema(Txn *txn, ObjectId schema, Error *err) {
    if (!catalog_get(txn_catalog(txn), schema)) return true;
    Catalog *catalog = txn_edit_catalog(txn, err);
    if (!catalog) return false;
    cascade_drop_schema(catalog, schema);
    return txn_commit(txn, err);
}

/* Not under the session's own Cancel, which may be what ended it. */
void temporary_close(Session *session) {
    if (!session->temporary_schema) return;
    Cancel never = {0};
    Error err;
    Txn *txn = txn_begin(session->engine, &never);
    if (!drop_temporary_schema(txn, session->temporary_schema, &err))
        log_event(LOG_LEVEL_WARNING, LOG_FIELDS("cleanup_failed", .error = &err),
                  "could not drop temporary objects: %s", err.message);
    txn_end(txn);
}
