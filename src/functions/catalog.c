/* functions/catalog.c: functions that describe the catalog's objects. The session answers them. */
#include "functions/catalog.h"

#include "functions/strings.h"
#include "values/quote.h"

bool call_ask(Call *call, const Question *question, Datum *out) {
    const SessionCalls *calls = call->env->calls;
    const char *text;
    if (!need_session(call) || !calls->ask(calls->session, question, call->arena, &text, call->err))
        return false;
    if (!text) return call_return_null(call);
    return datum_parse(call->out.type, arena_bytes(call->arena, bytes_of_str(text)),
                       &call->env->style, call->arena, out, call->err);
}

bool call_find_named(Call *call, TypeId type, Bytes name, uint32_t *oid) {
    Datum found = {0};
    bool ok = datum_parse(type_of(type), name, &call->env->style, call->arena, &found, call->err);
    *oid = (uint32_t)found.i;
    return ok;
}

/* Each argument goes to the member of its type, but text in first place names a relation. */
static bool ask(Call *call, Topic topic, const Datum *args, Datum *out) {
    Question question = {topic};
    for (size_t i = 0; i < call->arg_count; i++) {
        switch (call->args[i].type.id) {
        case TYPE_BOOL: question.flag = args[i].i; break;
        case TYPE_INT4: question.number = (int)args[i].i; break;
        case TYPE_TEXT:
            if (!i && !call_find_named(call, TYPE_REGCLASS, args[i].bytes, &question.oid))
                return false;
            __attribute__((fallthrough));
        case TYPE_NAME: question.name = arena_str(call->arena, args[i].bytes); break;
        default: question.oid = (uint32_t)args[i].i;
        }
    }
    return call_ask(call, &question, out);
}

#define ASKS_ABOUT(function, topic)                                                                \
    static bool function(Call *call, const Datum *args, Datum *out) {                              \
        return ask(call, topic, args, out);                                                        \
    }

ASKS_ABOUT(view_definition, TOPIC_VIEW_DEFINITION)
ASKS_ABOUT(rule_definition, TOPIC_RULE_DEFINITION)
ASKS_ABOUT(index_definition, TOPIC_INDEX_DEFINITION)
ASKS_ABOUT(constraint_definition, TOPIC_CONSTRAINT_DEFINITION)
ASKS_ABOUT(function_definition, TOPIC_FUNCTION_DEFINITION)
ASKS_ABOUT(function_arguments, TOPIC_FUNCTION_ARGUMENTS)
ASKS_ABOUT(function_identity, TOPIC_FUNCTION_IDENTITY)
ASKS_ABOUT(function_result, TOPIC_FUNCTION_RESULT)
ASKS_ABOUT(function_visible, TOPIC_FUNCTION_VISIBLE)
ASKS_ABOUT(relation_visible, TOPIC_RELATION_VISIBLE)
ASKS_ABOUT(relation_size, TOPIC_RELATION_SIZE)
ASKS_ABOUT(indexes_size, TOPIC_INDEXES_SIZE)
ASKS_ABOUT(total_size, TOPIC_TOTAL_SIZE)
ASKS_ABOUT(database_size, TOPIC_DATABASE_SIZE)
ASKS_ABOUT(comment, TOPIC_COMMENT)
ASKS_ABOUT(serial_sequence, TOPIC_SERIAL_SEQUENCE)
ASKS_ABOUT(other_temporary_schema, TOPIC_OTHER_TEMPORARY_SCHEMA)
ASKS_ABOUT(temporary_schema, TOPIC_TEMPORARY_SCHEMA)
ASKS_ABOUT(search_path, TOPIC_SEARCH_PATH)

static bool is_materialized(Call *call, const Datum *args, Datum *out) {
    Question question = {TOPIC_IS_MATERIALIZED, .name = arena_str(call->arena, args[1].bytes)};
    Buf schema = {.arena = call->arena};
    quote_ident(args[0].bytes, &schema);
    return call_find_named(call, TYPE_REGNAMESPACE, buf_bytes(&schema), &question.oid) &&
           call_ask(call, &question, out);
}

static bool find_or_null(Call *call, const Datum *args, Datum *out) {
    if (datum_parse(call->out.type, args[0].bytes, &call->env->style, call->arena, out, call->err))
        return true;
    return strcmp(call->err->sqlstate, SQLSTATE_INVALID_NAME) != 0 && call_return_null(call);
}

static bool no_such_object(Call *call, const Datum *args, Datum *out) {
    return call_return_null(call);
}

#define TEXT TYPE_TEXT
#define OID TYPE_OID
#define BOOL TYPE_BOOL
#define INT TYPE_INT4
#define SIZE TYPE_INT8
#define BY(function) .scalar = function, .volatility = FUNC_STABLE

#define FINDS(name, type, what, example)                                                           \
    {                                                                                              \
        SIG("to_" name, type, TEXT), BY(find_or_null),                                             \
            DOC("The " what " of that name, or NULL.", "to_" name "('" example "')", example)      \
    }
#define NEVER_ANY(name, result, what)                                                              \
    {                                                                                              \
        SIG(name, result, OID), BY(no_such_object),                                                \
            DOC("NULL, since there are no " what ".", name "(0) IS NULL", "t")                     \
    }

static const Func rows[] = {
    {SIG("pg_get_viewdef", TEXT, OID, BOOL), BY(view_definition), .defaults = "false",
     DOC("A view's query.", "pg_get_viewdef('pg_class'::regclass) IS NULL", "t")},
    {SIG("pg_get_viewdef", TEXT, OID, INT), BY(view_definition),
     DOC("A view's query. The width is ignored.", "pg_get_viewdef(0, 80) IS NULL", "t")},
    {SIG("pg_get_viewdef", TEXT, TEXT, BOOL), BY(view_definition), .defaults = "false",
     DOC("The query of the view of that name.", "pg_get_viewdef('pg_class') IS NULL", "t")},
    {SIG("pg_get_ruledef", TEXT, OID, BOOL), BY(rule_definition), .defaults = "false",
     DOC("A view's query, as the rule that pg_rewrite lists.", "pg_get_ruledef(0) IS NULL", "t")},
    {SIG("pg_get_indexdef", TEXT, OID), BY(index_definition),
     DOC("The statement that creates an index.", "pg_get_indexdef(0) IS NULL", "t")},
    {SIG("pg_get_indexdef", TEXT, OID, INT, BOOL), BY(index_definition),
     DOC("One column of an index's key; for 0, the whole statement.",
         "pg_get_indexdef(0, 1, true) IS NULL", "t")},
    {SIG("pg_get_constraintdef", TEXT, OID, BOOL), BY(constraint_definition), .defaults = "false",
     DOC("A constraint's definition.", "pg_get_constraintdef(0) IS NULL", "t")},
    {SIG("pg_get_functiondef", TEXT, OID), BY(function_definition),
     DOC("The statement that creates a SQL function.", "pg_get_functiondef(0) IS NULL", "t")},
    {SIG("pg_get_function_arguments", TEXT, OID), BY(function_arguments),
     DOC("A function's parameters, with their defaults.",
         "pg_get_function_arguments('initcap'::regproc)", "text")},
    {SIG("pg_get_function_identity_arguments", TEXT, OID), BY(function_identity),
     DOC("A function's parameters, without their defaults.",
         "pg_get_function_identity_arguments('chr'::regproc)", "integer")},
    {SIG("pg_get_function_result", TEXT, OID), BY(function_result),
     DOC("What a function returns.", "pg_get_function_result('pi'::regproc)", "double precision")},
    {SIG("pg_get_function_sqlbody", TEXT, OID), BY(no_such_object),
     DOC("NULL, since every function's body is in pg_proc.prosrc.",
         "pg_get_function_sqlbody(0) IS NULL", "t")},
    {SIG("pg_get_serial_sequence", TEXT, TEXT, TEXT), BY(serial_sequence),
     DOC("The sequence of a table's serial or identity column.",
         "pg_get_serial_sequence('pg_class', 'oid') IS NULL", "t")},
    {SIG("pg_table_is_visible", BOOL, OID), BY(relation_visible),
     DOC("Whether a relation's name alone finds it.", "pg_table_is_visible('pg_class'::regclass)",
         "t")},
    {SIG("pg_function_is_visible", BOOL, OID), BY(function_visible),
     DOC("Whether a function's name alone finds it.", "pg_function_is_visible('pi'::regproc)",
         "t")},
    {SIG("pg_relation_size", SIZE, TYPE_REGCLASS), BY(relation_size),
     DOC("The bytes that a relation's rows and state take.", "pg_relation_size('pg_views')", "0")},
    {SIG("pg_table_size", SIZE, TYPE_REGCLASS), BY(relation_size),
     DOC("The same as pg_relation_size.", "pg_table_size('pg_views')", "0")},
    {SIG("pg_indexes_size", SIZE, TYPE_REGCLASS), BY(indexes_size),
     DOC("The bytes that a relation's indexes take.", "pg_indexes_size('pg_views')", "0")},
    {SIG("pg_total_relation_size", SIZE, TYPE_REGCLASS), BY(total_size),
     DOC("The bytes that a relation and its indexes take.", "pg_total_relation_size('pg_views')",
         "0")},
    {SIG("pg_database_size", SIZE, TYPE_NAME), BY(database_size),
     DOC("The bytes that all relations take.", "pg_database_size(current_database()) >= 0", "t")},
    {SIG("pg_database_size", SIZE, OID), BY(database_size),
     DOC("The bytes that all relations take.",
         "(SELECT min(pg_database_size(oid)) >= 0 FROM pg_database)", "t")},
    {SIG("obj_description", TEXT, OID), BY(comment),
     DOC("An object's comment.", "obj_description(0) IS NULL", "t")},
    {SIG("obj_description", TEXT, OID, TYPE_NAME), BY(comment),
     DOC("The comment of an object of that catalog.", "obj_description(2200, 'pg_namespace')",
         "standard public schema")},
    {SIG("col_description", TEXT, OID, INT), BY(comment),
     DOC("The comment of a relation's column.", "col_description('pg_class'::regclass, 1) IS NULL",
         "t")},
    {SIG("shobj_description", TEXT, OID, TYPE_NAME), BY(no_such_object),
     DOC("NULL, since databases and roles have no comments.",
         "shobj_description(0, 'pg_database') IS NULL", "t")},
    {SIG("current_schemas", TYPE_NAME_ARRAY, BOOL), BY(search_path),
     DOC("The search path's schemas; if the flag is true, the implied ones too.",
         "current_schemas(true)", "{pg_catalog,public}")},
    {SIG("pg_my_temp_schema", OID, TYPE_NONE), BY(temporary_schema),
     DOC("The session's schema of temporary objects, or 0.", "pg_my_temp_schema()", "0")},
    {SIG("pg_is_other_temp_schema", BOOL, OID), BY(other_temporary_schema),
     DOC("Whether it is another session's schema of temporary objects.",
         "pg_is_other_temp_schema(2200)", "f")},
    {SIG("is_materialized", BOOL, TYPE_NAME, TYPE_NAME), BY(is_materialized)},
    FINDS("regclass", TYPE_REGCLASS, "relation", "pg_class"),
    FINDS("regnamespace", TYPE_REGNAMESPACE, "schema", "public"),
    FINDS("regproc", TYPE_REGPROC, "one function", "pi"),
    FINDS("regprocedure", TYPE_REGPROCEDURE, "function", "abs(integer)"),
    FINDS("regtype", TYPE_REGTYPE, "type", "integer"),
    {SIG("to_regrole", TYPE_REGROLE, TEXT), BY(find_or_null),
     DOC("The role of that name, or NULL.", "to_regrole('nobody') IS NULL", "t")},
    NEVER_ANY("pg_operator_is_visible", BOOL, "rows in pg_operator"),
    NEVER_ANY("pg_get_partkeydef", TEXT, "partitioned tables"),
    NEVER_ANY("pg_get_statisticsobjdef", TEXT, "statistics objects"),
    NEVER_ANY("pg_get_statisticsobjdef_columns", TEXT, "statistics objects"),
    NEVER_ANY("pg_relation_is_publishable", BOOL, "publications"),
    {SIG("pg_stat_get_numscans", TYPE_INT8, OID), BY(no_such_object),
     DOC("NULL, since scans are not counted.", "coalesce(pg_stat_get_numscans(0), 0)", "0")},
    {SIG("pg_get_triggerdef", TEXT, OID, BOOL), BY(no_such_object), .defaults = "false",
     DOC("NULL, since there are no triggers.", "pg_get_triggerdef(0) IS NULL", "t")},
};

FUNC_TABLE(catalog_funcs, rows);
