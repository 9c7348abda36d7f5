/* functions/access.c: functions about roles, privileges and other sessions. */
#include "functions/catalog.h"
#include "values/quote.h"

static bool is_text(const Call *call, size_t position) {
    TypeId type = call->args[position].type.id;
    return type == TYPE_TEXT || type == TYPE_NAME;
}

/* Only the names of relations, types and functions are written as in SQL. */
static bool read_object(Call *call, Bytes name, Question *question) {
    Buf quoted = {.arena = call->arena};
    quote_ident(name, &quoted);
    switch (question->topic) {
    case TOPIC_SCHEMA_PRIVILEGE:
        return call_find_named(call, TYPE_REGNAMESPACE, buf_bytes(&quoted), &question->oid);
    case TOPIC_ROLE_PRIVILEGE:
        return call_find_named(call, TYPE_REGROLE, buf_bytes(&quoted), &question->oid);
    case TOPIC_FUNCTION_PRIVILEGE:
        return call_find_named(call, TYPE_REGPROCEDURE, name, &question->oid);
    case TOPIC_TYPE_PRIVILEGE: return call_find_named(call, TYPE_REGTYPE, name, &question->oid);
    case TOPIC_DATABASE_PRIVILEGE: return question->name = arena_str(call->arena, name), true;
    default: return call_find_named(call, TYPE_REGCLASS, name, &question->oid);
    }
}

/* The arguments are perhaps a role, then the object, perhaps a column, and the privileges. */
static bool ask_privilege(Call *call, Topic topic, bool has_column, const Datum *args, Datum *out) {
    size_t last = call->arg_count - 1, object = last - 1 - has_column, column = object + 1;
    Question question = {topic, .privileges = arena_str(call->arena, args[last].bytes),
                         .has_role = object > 0};
    if (object && is_text(call, 0)) question.role_name = arena_str(call->arena, args[0].bytes);
    if (object && !is_text(call, 0)) question.role = (uint32_t)args[0].i;
    question.flag = has_column;
    if (has_column && is_text(call, column))
        question.name = arena_str(call->arena, args[column].bytes);
    if (has_column && !is_text(call, column)) question.number = (int)args[column].i;
    if (!is_text(call, object)) question.oid = (uint32_t)args[object].i;
    return (!is_text(call, object) || read_object(call, args[object].bytes, &question)) &&
           call_ask(call, &question, out);
}

#define ASKS_PRIVILEGE(function, topic, has_column)                                                \
    static bool function(Call *call, const Datum *args, Datum *out) {                              \
        return ask_privilege(call, topic, has_column, args, out);                                  \
    }

ASKS_PRIVILEGE(on_table, TOPIC_TABLE_PRIVILEGE, false)
ASKS_PRIVILEGE(on_any_column, TOPIC_COLUMN_PRIVILEGE, false)
ASKS_PRIVILEGE(on_column, TOPIC_COLUMN_PRIVILEGE, true)
ASKS_PRIVILEGE(on_sequence, TOPIC_SEQUENCE_PRIVILEGE, false)
ASKS_PRIVILEGE(on_type, TOPIC_TYPE_PRIVILEGE, false)
ASKS_PRIVILEGE(on_schema, TOPIC_SCHEMA_PRIVILEGE, false)
ASKS_PRIVILEGE(on_function, TOPIC_FUNCTION_PRIVILEGE, false)
ASKS_PRIVILEGE(on_database, TOPIC_DATABASE_PRIVILEGE, false)
ASKS_PRIVILEGE(on_role, TOPIC_ROLE_PRIVILEGE, false)

static bool user_by_id(Call *call, const Datum *args, Datum *out) {
    return call_ask(call, &(Question){TOPIC_ROLE_NAME, (uint32_t)args[0].i}, out);
}

static bool cancel_backend(Call *call, const Datum *args, Datum *out) {
    return call_ask(call, &(Question){TOPIC_SIGNAL, .number = (int)args[0].i}, out);
}

static bool terminate_backend(Call *call, const Datum *args, Datum *out) {
    return call_ask(call, &(Question){TOPIC_SIGNAL, .number = (int)args[0].i, .flag = true}, out);
}

#define TEXT TYPE_TEXT
#define OID TYPE_OID

#define HAS(name, function, doc, example, ...)                                                     \
    {                                                                                              \
        SIG(name, TYPE_BOOL, __VA_ARGS__, TEXT), .scalar = function, .volatility = FUNC_STABLE,    \
                                                 DOC(doc, name "(" example ")", "t")               \
    }

/* For the current role, and for one given by its name or its OID. */
#define FOR_ROLES(name, function, what, example, ...)                                              \
    HAS(name, function, "Whether the current role has " what ".", example, __VA_ARGS__),           \
        HAS(name, function, "Whether the role has " what ".", "current_user, " example, TYPE_NAME, \
            __VA_ARGS__),                                                                          \
        HAS(name, function, "Whether the role has " what ".", "10::oid, " example, OID,            \
            __VA_ARGS__)

#define FOR_OBJECTS(name, function, what, by_name, by_oid, privilege)                              \
    FOR_ROLES(name, function, "any of the privileges on " what, by_name ", " privilege, TEXT),     \
        FOR_ROLES(name, function, "any of the privileges on " what, by_oid "::oid, " privilege,    \
                  OID)

#define FOR_COLUMNS(example, ...)                                                                  \
    FOR_ROLES("has_column_privilege", on_column, "any of the privileges on the column",            \
              example ", 'SELECT'", __VA_ARGS__)

static const Func rows[] = {
    FOR_OBJECTS("has_table_privilege", on_table, "the relation", "'pg_class'", "1259", "'SELECT'"),
    FOR_OBJECTS("has_any_column_privilege", on_any_column, "any column", "'pg_class'", "1259",
                "'SELECT'"),
    FOR_OBJECTS("has_sequence_privilege", on_sequence, "the sequence", "'tickets'",
                "'tickets'::regclass", "'USAGE'"),
    FOR_OBJECTS("has_type_privilege", on_type, "the type", "'integer'", "23", "'USAGE'"),
    FOR_OBJECTS("has_schema_privilege", on_schema, "the schema", "'public'", "2200", "'USAGE'"),
    FOR_OBJECTS("has_function_privilege", on_function, "the function", "'pi()'", "'pi'::regproc",
                "'EXECUTE'"),
    FOR_OBJECTS("has_database_privilege", on_database, "the database", "current_database()", "5",
                "'CONNECT'"),
    FOR_COLUMNS("'pg_class', 'oid'", TEXT, TEXT),
    FOR_COLUMNS("'pg_class', 1::int2", TEXT, TYPE_INT2),
    FOR_COLUMNS("1259::oid, 'oid'", OID, TEXT),
    FOR_COLUMNS("1259::oid, 1::int2", OID, TYPE_INT2),
    FOR_ROLES("pg_has_role", on_role, "MEMBER or USAGE of that role", "current_user, 'USAGE'",
              TYPE_NAME),
    FOR_ROLES("pg_has_role", on_role, "MEMBER or USAGE of that role", "10::oid, 'USAGE'", OID),
    {SIG("pg_get_userbyid", TYPE_NAME, OID), .scalar = user_by_id, .volatility = FUNC_STABLE,
     DOC("A role's name.", "pg_get_userbyid(1)", "unknown (OID=1)")},
    {SIG("pg_cancel_backend", TYPE_BOOL, TYPE_INT4), .scalar = cancel_backend,
     .volatility = FUNC_VOLATILE,
     DOC("Cancels a session's statement. False if there is no such session.",
         "pg_cancel_backend(-1)", "f")},
    {SIG("pg_terminate_backend", TYPE_BOOL, TYPE_INT4), .scalar = terminate_backend,
     .volatility = FUNC_VOLATILE,
     DOC("Ends a session. False if there is no such session.", "pg_terminate_backend(-1)", "f")},
};

FUNC_TABLE(access_funcs, rows);
