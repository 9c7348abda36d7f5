/* engine/system/pg_roles.c: the relations that list roles, their grants and their sessions. */
#include "engine/session_state.h"
#include "engine/system/relation.h"

#define MASKED "********"

#define ROLE_CELLS(object)                                                                         \
    {"rolname", cell_text((object)->name)}, {"rolsuper", cell_int((object)->role.superuser)},      \
        {"rolinherit", cell_int((object)->role.inherit)},                                          \
        {"rolcreaterole", cell_int((object)->role.superuser)},                                     \
        {"rolcanlogin", cell_int((object)->role.login)}, {                                         \
        "oid", cell_int((object)->id)                                                              \
    }

static bool describe_role(SystemScan *scan, const Object *role, Error *err) {
    SYSTEM_CELLS(scan, ROLE_CELLS(role));
    return true;
}

static bool describe_authid(SystemScan *scan, const Object *role, Error *err) {
    SYSTEM_CELLS(scan, ROLE_CELLS(role), {"rolpassword", cell_text(role->role.verifier)});
    return true;
}

static bool describe_user(SystemScan *scan, const Object *role, Error *err) {
    if (role->role.login)
        SYSTEM_CELLS(scan, {"usename", cell_text(role->name)}, {"usesysid", cell_int(role->id)},
                     {"usesuper", cell_int(role->role.superuser)});
    return true;
}

static bool describe_memberships(SystemScan *scan, const Object *role, Error *err) {
    for (size_t i = 0; i < role->role.member_of.len; i++)
        SYSTEM_ROW(scan, cell_int(role->role.member_of.items[i]), cell_int(role->id),
                   cell_int(SUPERUSER_ID), cell_int(false));
    return true;
}

static Param cell_time(int64_t time) { return time ? cell_int(time) : cell_null(); }

#define SESSION_CELLS(scan, activity)                                                              \
    {"datid", cell_int(DATABASE_OID)}, {"pid", cell_int((activity)->pid)},                         \
        {"usesysid", cell_int((activity)->role)},                                                  \
        {"usename", cell_text(role_name((scan)->catalog, (activity)->role))}, {                    \
        "application_name", cell_text((activity)->application)                                     \
    }

static void add_session(SystemScan *scan, const Catalog *newest, const Activity *activity) {
    if (!role_acts_as(newest, scan->viewer.role, activity->role)) {
        SYSTEM_CELLS(scan, SESSION_CELLS(scan, activity),
                     {"query", cell_text("<insufficient privilege>")});
        return;
    }
    SYSTEM_CELLS(scan, SESSION_CELLS(scan, activity),
                 {"client_addr", cell_text(*activity->client_host ? activity->client_host : NULL)},
                 {"client_port", cell_int(activity->client_port)},
                 {"backend_start", cell_time(activity->opened)},
                 {"xact_start", cell_time(activity->transaction_start)},
                 {"query_start", cell_time(activity->query_start)},
                 {"state_change", cell_time(activity->state_change)},
                 {"state", cell_text(activity->state)}, {"query", cell_text(activity->query)},
                 {"backend_type", cell_text("client backend")});
}

/* The sessions are not those of the snapshot, so the right to see them is not either. */
static bool list_sessions(SystemScan *scan, Error *err) {
    ActivityList sessions = activity_list(txn_engine(scan->txn), scan->arena);
    const Catalog *newest = session_newest_catalog(scan->viewer.session);
    for (size_t i = 0; i < sessions.len; i++) add_session(scan, newest, &sessions.items[i]);
    catalog_release(newest);
    return true;
}

static void add_grant(SystemScan *scan, const Object *relation, Grant grant) {
    const char *grantee =
        grant.grantee == PUBLIC_ROLE ? "PUBLIC" : role_name(scan->catalog, grant.grantee);
    bool grantable = role_owns(scan->catalog, grant.grantee, relation);
    for (int privilege = 1; privilege <= grant.privileges; privilege <<= 1)
        if (grant.privileges & privilege)
            SYSTEM_ROW(scan, cell_owner(scan, relation), cell_text(grantee),
                       cell_text(DATABASE_NAME), cell_schema(scan, relation),
                       cell_text(relation->name), cell_text(privilege_name((Privilege)privilege)),
                       cell_text(grantable ? "YES" : "NO"),
                       cell_text(privilege == PRIVILEGE_SELECT ? "YES" : "NO"));
}

/* Those that the viewer has given or been given. */
static void add_grants(SystemScan *scan, const Object *object, bool public_too) {
    if (!object_is_relation(object) || !relation_kind(object)) return;
    ObjectId viewer = scan->viewer.role;
    bool is_grantor = role_owns(scan->catalog, viewer, object);
    GrantList grants = object_grants(object, scan->arena);
    for (size_t i = 0; i < grants.len; i++) {
        ObjectId grantee = grants.items[i].grantee;
        if (is_grantor ||
            (grantee == PUBLIC_ROLE ? public_too : role_acts_as(scan->catalog, viewer, grantee)))
            add_grant(scan, object, grants.items[i]);
    }
}

static bool describe_privileges(SystemScan *scan, const Object *object, Error *err) {
    add_grants(scan, object, true);
    return true;
}

static bool describe_role_grants(SystemScan *scan, const Object *object, Error *err) {
    add_grants(scan, object, false);
    return true;
}

#define ROLE_COLUMNS                                                                               \
    {"rolname", TYPE_NAME}, {"rolsuper", TYPE_BOOL}, {"rolinherit", TYPE_BOOL},                    \
        {"rolcreaterole", TYPE_BOOL}, {"rolcreatedb", TYPE_BOOL, "f"}, {"rolcanlogin", TYPE_BOOL}, \
    {                                                                                              \
        "rolreplication", TYPE_BOOL, "f"                                                           \
    }

static const SystemRelation roles[] = {
    {1260, "pg_authid",
     SYSTEM_COLUMNS({"oid", TYPE_OID}, ROLE_COLUMNS, {"rolbypassrls", TYPE_BOOL, "f"},
                    {"rolconnlimit", TYPE_INT4, "-1"}, {"rolpassword", TYPE_TEXT},
                    {"rolvaliduntil", TYPE_TIMESTAMPTZ}),
     OBJECT_ROLE, describe_authid, .restricted = true},
    {1261, "pg_auth_members",
     SYSTEM_COLUMNS({"roleid", TYPE_OID}, {"member", TYPE_OID}, {"grantor", TYPE_OID},
                    {"admin_option", TYPE_BOOL}),
     OBJECT_ROLE, describe_memberships},
    {12000, "pg_roles",
     SYSTEM_COLUMNS(ROLE_COLUMNS, {"rolconnlimit", TYPE_INT4, "-1"},
                    {"rolpassword", TYPE_TEXT, MASKED}, {"rolvaliduntil", TYPE_TIMESTAMPTZ},
                    {"rolbypassrls", TYPE_BOOL, "f"}, {"rolconfig", TYPE_TEXT_ARRAY},
                    {"oid", TYPE_OID}),
     OBJECT_ROLE, describe_role},
    {12014, "pg_user",
     SYSTEM_COLUMNS({"usename", TYPE_NAME}, {"usesysid", TYPE_OID}, {"usecreatedb", TYPE_BOOL, "f"},
                    {"usesuper", TYPE_BOOL}, {"userepl", TYPE_BOOL, "f"},
                    {"usebypassrls", TYPE_BOOL, "f"}, {"passwd", TYPE_TEXT, MASKED},
                    {"valuntil", TYPE_TIMESTAMPTZ}, {"useconfig", TYPE_TEXT_ARRAY}),
     OBJECT_ROLE, describe_user},
    {12222, "pg_stat_activity",
     SYSTEM_COLUMNS({"datid", TYPE_OID}, {"datname", TYPE_NAME, DATABASE_NAME}, {"pid", TYPE_INT4},
                    {"leader_pid", TYPE_INT4}, {"usesysid", TYPE_OID}, {"usename", TYPE_NAME},
                    {"application_name", TYPE_TEXT}, {"client_addr", TYPE_TEXT},
                    {"client_hostname", TYPE_TEXT}, {"client_port", TYPE_INT4},
                    {"backend_start", TYPE_TIMESTAMPTZ}, {"xact_start", TYPE_TIMESTAMPTZ},
                    {"query_start", TYPE_TIMESTAMPTZ}, {"state_change", TYPE_TIMESTAMPTZ},
                    {"wait_event_type", TYPE_TEXT}, {"wait_event", TYPE_TEXT}, {"state", TYPE_TEXT},
                    {"backend_xid", TYPE_XID}, {"backend_xmin", TYPE_XID}, {"query_id", TYPE_INT8},
                    {"query", TYPE_TEXT}, {"backend_type", TYPE_TEXT}),
     .fill = list_sessions},
};

static const SystemColumn grant_columns[] = {{"grantor", TYPE_NAME},
                                             {"grantee", TYPE_NAME},
                                             {"table_catalog", TYPE_NAME},
                                             {"table_schema", TYPE_NAME},
                                             {"table_name", TYPE_NAME},
                                             {"privilege_type", TYPE_VARCHAR},
                                             {"is_grantable", TYPE_VARCHAR},
                                             {"with_hierarchy", TYPE_VARCHAR},
                                             {NULL}};

static const SystemRelation grant_lists[] = {
    {13416, "table_privileges", grant_columns, ANY_KIND, describe_privileges},
    {13421, "role_table_grants", grant_columns, ANY_KIND, describe_role_grants},
};

const SystemSchema pg_role_relations = {PG_CATALOG_ID, "pg_catalog", roles, COUNT_OF(roles)};
const SystemSchema information_grant_relations = {INFORMATION_SCHEMA_ID, "information_schema",
                                                  grant_lists, COUNT_OF(grant_lists)};
