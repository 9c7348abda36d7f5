/* functions/session.c: functions that ask about the session and the server. */
#include "base/version.h"
#include "functions/strings.h"

/* The setting, read as the result's type; NULL if it is missing and that is allowed. */
static bool read_setting(Call *call, const char *name, bool missing_ok, Datum *out) {
    if (!need_session(call)) return false;
    const SessionCalls *calls = call->env->calls;
    const char *value = calls->setting(calls->session, name, call->arena);
    if (value)
        return datum_parse(call->out.type, arena_bytes(call->arena, bytes_of_str(value)),
                           &call->env->style, call->arena, out, call->err);
    if (missing_ok) return call_return_null(call);
    return error_set(call->err, SQLSTATE_UNDEFINED_OBJECT,
                     "unrecognized configuration parameter \"%s\"", name);
}

static bool current_setting(Call *call, const Datum *args, Datum *out) {
    return read_setting(call, arena_str(call->arena, args[0].bytes),
                        call->arg_count == 2 && args[1].i, out);
}

static bool set_config(Call *call, const Datum *args, Datum *out) {
    const SessionCalls *calls = call->env->calls;
    if (call_arg_is_null(call, 0))
        return error_set(call->err, SQLSTATE_NULL_VALUE_NOT_ALLOWED, "SET requires parameter name");
    const char *name = arena_str(call->arena, args[0].bytes);
    const char *value = call_arg_is_null(call, 1) ? NULL : arena_str(call->arena, args[1].bytes);
    bool local = !call_arg_is_null(call, 2) && args[2].i;
    return need_session(call) && calls->set(calls->session, name, value, local, call->err) &&
           read_setting(call, name, false, out);
}

static bool always_zero(Call *call, const Datum *args, Datum *out) {
    out->i = 0;
    return true;
}

static bool current_schema(Call *call, const Datum *args, Datum *out) {
    return read_setting(call, "current_schema", true, out);
}

static bool current_database(Call *call, const Datum *args, Datum *out) {
    return read_setting(call, "current_database", false, out);
}

static bool current_user(Call *call, const Datum *args, Datum *out) {
    return read_setting(call, "current_user", true, out);
}

static bool session_user(Call *call, const Datum *args, Datum *out) {
    return read_setting(call, "session_authorization", false, out);
}

static bool pg_backend_pid(Call *call, const Datum *args, Datum *out) {
    return read_setting(call, "backend_pid", false, out);
}

#define READS_ADDRESS(function)                                                                    \
    static bool function(Call *call, const Datum *args, Datum *out) {                              \
        return read_setting(call, #function, true, out);                                           \
    }

READS_ADDRESS(inet_client_addr)
READS_ADDRESS(inet_client_port)
READS_ADDRESS(inet_server_addr)
READS_ADDRESS(inet_server_port)

static bool pg_client_encoding(Call *call, const Datum *args, Datum *out) {
    return return_bytes(bytes_of_str("UTF8"), out);
}

static bool version(Call *call, const Datum *args, Datum *out) {
    return return_bytes(
        bytes_of_str("PostgreSQL " POSTGRES_VERSION " (Freshet " FRESHET_VERSION ")"), out);
}

#define STABLE .volatility = FUNC_STABLE
#define ASKS(name, result, function) SIG(name, result, TYPE_NONE), .scalar = function, STABLE

static const Func rows[] = {
    {SIG("current_setting", TYPE_TEXT, TYPE_TEXT), .scalar = current_setting, STABLE,
     DOC("The value of a setting.", "current_setting('server_encoding')", "UTF8")},
    {SIG("current_setting", TYPE_TEXT, TYPE_TEXT, TYPE_BOOL), .scalar = current_setting, STABLE,
     DOC("The value of a setting. If the second argument is true, a missing one is NULL.",
         "current_setting('no.such', true) IS NULL", "t")},
    {SIG("set_config", TYPE_TEXT, TYPE_TEXT, TYPE_TEXT, TYPE_BOOL), .scalar = set_config,
     .takes_nulls = true, .volatility = FUNC_VOLATILE,
     DOC("Changes a setting; if the flag is true, only for this transaction.",
         "set_config('app.tenant', 'north', true)", "north")},
    {ASKS("pg_advisory_unlock_all", TYPE_VOID, always_zero),
     DOC("Releases the session's advisory locks. It never has any.",
         "pg_advisory_unlock_all()::text = ''", "t")},
    {ASKS("pg_is_in_recovery", TYPE_BOOL, always_zero),
     DOC("Whether the server is a standby. It never is.", "pg_is_in_recovery()", "f")},
    {ASKS("current_schema", TYPE_NAME, current_schema),
     DOC("The first schema of the search path that exists.", "current_schema()", "public")},
    {ASKS("current_database", TYPE_NAME, current_database),
     DOC("The name of the database.", "current_database() = current_catalog", "t")},
    {ASKS("current_user", TYPE_NAME, current_user),
     DOC("The role whose privileges apply.", "current_user = session_user", "t")},
    {ASKS("session_user", TYPE_NAME, session_user),
     DOC("The name of the user who connected.", "session_user = current_user", "t")},
    {ASKS("pg_backend_pid", TYPE_INT4, pg_backend_pid),
     DOC("The number of this connection.", "pg_backend_pid() > 0", "t")},
    {ASKS("inet_client_addr", TYPE_TEXT, inet_client_addr),
     DOC("The client's address, as text.", "inet_client_addr()", "127.0.0.1")},
    {ASKS("inet_client_port", TYPE_INT4, inet_client_port),
     DOC("The client's port.", "inet_client_port() > 0", "t")},
    {ASKS("inet_server_addr", TYPE_TEXT, inet_server_addr),
     DOC("The address at which the client reached the server, as text.", "inet_server_addr()",
         "127.0.0.1")},
    {ASKS("inet_server_port", TYPE_INT4, inet_server_port),
     DOC("The server's port.", "inet_server_port() > 0", "t")},
    {ASKS("pg_client_encoding", TYPE_NAME, pg_client_encoding),
     DOC("The client's encoding.", "pg_client_encoding()", "UTF8")},
    {ASKS("version", TYPE_TEXT, version),
     DOC("The version of PostgreSQL whose SQL the server speaks, and its own.",
         "left(version(), 13)", "PostgreSQL 15")},
};

FUNC_TABLE(session_funcs, rows);
