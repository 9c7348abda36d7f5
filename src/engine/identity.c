/* engine/identity.c: which role a session is. The settings hold names, so that SET ROLE is undone
 * with its transaction. Each stands for the id that it had when it was set, so a session gains
 * nothing when its role is dropped and another takes the name. */
#include "engine/session_state.h"

#define NO_ROLE "none"

static AssumedRole *find_assumed(const Session *session, const char *name) {
    for (size_t i = 0; i < session->roles.len; i++)
        if (!strcmp(session->roles.items[i].name, name)) return &session->roles.items[i];
    return NULL;
}

static void remember(Session *session, const Object *role) {
    AssumedRole *known = find_assumed(session, role->name);
    if (known)
        known->id = role->id;
    else
        list_push(NULL, &session->roles, (AssumedRole){mem_strdup(role->name), role->id});
}

ObjectId session_user(const Session *session) {
    return find_assumed(session, settings_get(&session->settings, SETTING_SESSION_AUTHORIZATION))
        ->id;
}

ObjectId session_role(const Session *session) {
    const char *name = settings_get(&session->settings, SETTING_ROLE);
    return strcmp(name, NO_ROLE) ? find_assumed(session, name)->id : session_user(session);
}

const Catalog *session_newest_catalog(const Session *session) {
    return session->block.txn ? txn_newest_catalog(session->block.txn)
                              : engine_catalog(session->engine);
}

static bool may_assume(const Session *session, const Catalog *catalog, size_t setting,
                       ObjectId role) {
    ObjectId login = session->roles.items[0].id;
    if (setting == SETTING_SESSION_AUTHORIZATION)
        return role == login || role_is_superuser(catalog, login);
    ObjectId user = session_user(session);
    return role_is_superuser(catalog, user) || role_is_member(catalog, user, role);
}

static bool assume_in(Session *session, const Catalog *catalog, size_t setting, const char *name,
                      Error *err) {
    const Object *role = catalog_find_role(catalog, name);
    if (!role)
        return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE, "role \"%s\" does not exist", name);
    if (!may_assume(session, catalog, setting, role->id))
        return error_set(err, SQLSTATE_INSUFFICIENT_PRIVILEGE, "permission denied to set %s \"%s\"",
                         setting == SETTING_ROLE ? "role" : "session authorization", name);
    remember(session, role);
    return true;
}

static bool assume(void *context, size_t setting, const char *name, bool *is_superuser,
                   Error *err) {
    Session *session = context;
    const Catalog *catalog = session_newest_catalog(session);
    bool resets = setting == SETTING_ROLE && !strcmp(name, NO_ROLE);
    bool ok = resets || assume_in(session, catalog, setting, name, err);
    if (ok)
        *is_superuser = role_is_superuser(catalog, resets ? session_user(session)
                                                          : find_assumed(session, name)->id);
    catalog_release(catalog);
    return ok;
}

static bool check_login(const Object *role, const char *user, Error *err) {
    return (role && role->role.login) ||
           error_set(err, SQLSTATE_INVALID_AUTHORIZATION_SPECIFICATION, "role \"%s\" %s", user,
                     role ? "is not permitted to log in" : "does not exist");
}

bool identity_open(Session *session, const char *user, Error *err) {
    settings_init(&session->settings, (RoleGuard){session, assume},
                  engine_disk_bytes(session->engine));
    const Catalog *catalog = engine_catalog(session->engine);
    const Object *role = catalog_find_role(catalog, user);
    bool ok = check_login(role, user, err);
    if (ok) remember(session, role);
    catalog_release(catalog);
    return ok && settings_set(&session->settings, SETTING_SESSION_AUTHORIZATION, user,
                              SCOPE_STARTUP, err);
}

void identity_close(Session *session) {
    for (size_t i = 0; i < session->roles.len; i++) free(session->roles.items[i].name);
    list_free(&session->roles);
}
