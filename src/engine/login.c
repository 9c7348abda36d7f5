#include "engine/login.h"

#include "base/log.h"
#include "base/socket.h"
#include "catalog/privileges.h"
#include "engine/txn.h"

/* The superuser's verifier seeds the decoy, because it is secret and outlasts restarts. */
Login login_find(Engine *engine, const char *user) {
    const Catalog *catalog = engine_catalog(engine);
    const char *seed = catalog_get(catalog, SUPERUSER_ID)->role.verifier;
    const Object *role = catalog_find_role(catalog, user);
    const char *stored = role ? role->role.verifier : NULL;
    Login login = {seed || stored, scram_decoy(seed ? seed : "", user)};
    ScramVerifier real;
    if (stored && scram_parse(stored, &real)) login = (Login){true, real, role->id};
    catalog_release(catalog);
    return login;
}

int32_t login_new_pid(void) {
    static _Atomic uint64_t given;
    return (int32_t)(given++ % INT32_MAX) + 1;
}

bool login_set_password(Engine *engine, const char *password, Error *err) {
    Login current = login_find(engine, SUPERUSER_NAME);
    if (current.role && scram_has_password(&current.verifier, password)) return true;
    Txn *txn = txn_begin(engine, NULL);
    Catalog *catalog = txn_edit_catalog(txn, err);
    if (catalog) {
        Object *superuser = object_clone(catalog_get(catalog, SUPERUSER_ID));
        ScramVerifier verifier = scram_verifier(password);
        superuser->role.verifier = scram_print(&verifier, &superuser->arena);
        catalog_put(catalog, superuser);
    }
    bool ok = catalog && txn_commit(txn, err);
    txn_end(txn);
    return ok;
}

bool login_refuse(const char *user, int socket, Error *err) {
    SocketPeer peer = socket_peer(socket);
    error_fill(err, SQLSTATE_INVALID_PASSWORD, "password authentication failed for user \"%s\"",
               user);
    log_event(LOG_LEVEL_WARNING, LOG_FIELDS("login_failed", .error = err, .client = peer.host),
              "%s, from %s", err->message, peer.host);
    return false;
}
