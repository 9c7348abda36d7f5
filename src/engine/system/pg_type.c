/* engine/system/pg_type.c: pg_catalog's lists of types, casts and functions. */
#include "engine/system/definitions.h"
#include "engine/system/relation.h"
#include "functions/cast.h"

static char alignment_of(const TypeInfo *type) {
    if (type->element) return alignment_of(type_info(type->element)) == 'd' ? 'd' : 'i';
    if (type->id == TYPE_NAME || type->id == TYPE_UUID) return 'c';
    switch (type->length) {
    case -2:
    case 1: return 'c';
    case 2: return 's';
    case 8:
    case 16: return 'd';
    default: return type->length < 0 && type->category == 'P' ? 'd' : 'i';
    }
}

TypeStorage storage_of(const TypeInfo *type) {
    bool is_vector = type->element && !type_is_array(type->id);
    char strategy = type->length != -1 || is_vector ? 'p' : type->id == TYPE_NUMERIC ? 'm' : 'x';
    return (TypeStorage){type->length > 0 && type->length <= 8, alignment_of(type), strategy};
}

static bool list_types(SystemScan *scan, Error *err) {
    for (const TypeInfo *type = type_table; type < type_table + type_count; type++) {
        TypeStorage storage = storage_of(type);
        bool is_pseudo = type->category == 'P' || type->id == TYPE_UNKNOWN;
        SYSTEM_CELLS(scan, {"oid", cell_int(type->id)}, {"typname", cell_text(type->name)},
                     {"typlen", cell_int(type->length)}, {"typbyval", cell_int(storage.by_value)},
                     {"typtype", cell_char(is_pseudo ? 'p' : 'b')},
                     {"typcategory", cell_char(type->category)},
                     {"typispreferred", cell_int(type->preferred)},
                     {"typelem", cell_int(type->element)}, {"typarray", cell_int(type->array)},
                     {"typinput", cell_int(form_routine_oid(type, FORM_INPUT))},
                     {"typoutput", cell_int(form_routine_oid(type, FORM_OUTPUT))},
                     {"typreceive", cell_int(form_routine_oid(type, FORM_RECEIVE))},
                     {"typsend", cell_int(form_routine_oid(type, FORM_SEND))},
                     {"typalign", cell_char(storage.alignment)},
                     {"typstorage", cell_char(storage.strategy)},
                     {"typcollation", cell_int(collation_of(type->id))});
    }
    return true;
}

static bool list_casts(SystemScan *scan, Error *err) {
    size_t count;
    const Cast *const *casts = cast_all(&count);
    for (size_t i = 0; i < count; i++) {
        const Cast *cast = casts[i];
        SYSTEM_ROW(scan, cell_int((int64_t)i + 1), cell_int(cast->from), cell_int(cast->to),
                   cell_int(0), cell_char("iae"[cast->context]),
                   cell_char(cast->scalar || cast->kernel ? 'f' : 'b'));
    }
    return true;
}

/* A routine's parameters and then its named results, as pg_proc's arrays hold them. */
typedef struct Arguments {
    IntList input_types, types;
    StringList modes, names;
    bool has_names;
    Buf defaults;
    int default_count;
} Arguments;

static void add_argument(Arena *arena, Arguments *all, const Column *column, const char *mode) {
    list_push(arena, &all->types, (int)column->type.id);
    list_push(arena, &all->modes, mode);
    list_push(arena, &all->names, column->name ? column->name : "");
    all->has_names |= column->name != NULL;
}

static Arguments arguments_of(SystemScan *scan, const Routine *routine) {
    Arguments all = {.defaults.arena = scan->arena};
    for (size_t i = 0; i < routine->params.len; i++) {
        const Column *param = &routine->params.items[i];
        add_argument(scan->arena, &all, param, "i");
        list_push(scan->arena, &all.input_types, (int)param->type.id);
        const char *initial = default_definition(&scan->viewer, routine->function, param);
        if (initial) buf_printf(&all.defaults, "%s%s", all.default_count++ ? ", " : "", initial);
    }
    for (size_t i = 0; i < routine->results.len && routine->results.items[i].name; i++)
        add_argument(scan->arena, &all, &routine->results.items[i],
                     routine->returns_set ? "t" : "o");
    return all;
}

static char kind_of(const Func *func) {
    return func && func->kind == FUNC_AGGREGATE ? 'a'
           : func && func->kind == FUNC_WINDOW  ? 'w'
                                                : 'f';
}

static char volatility_of(const Routine *routine) {
    return routine->function ? 'v' : routine->func ? "issv"[routine->func->volatility] : 'i';
}

static void add_routine(SystemScan *scan, const Routine *routine) {
    const Object *function = routine->function;
    const Func *func = routine->func;
    Arguments all = arguments_of(scan, routine);
    bool has_outputs = all.types.len > all.input_types.len;
    SYSTEM_CELLS(
        scan, {"oid", cell_int(routine->oid)}, {"proname", cell_text(routine->name)},
        {"pronamespace", cell_int(routine->schema)},
        {"proowner", cell_int(function ? function->owner : SUPERUSER_ID)},
        {"prolang", cell_int(function ? SQL_LANGUAGE_OID : INTERNAL_LANGUAGE_OID)},
        {"procost", cell_float(function ? 100 : 1)},
        {"prorows", cell_float(routine->returns_set ? 1000 : 0)},
        {"provariadic", cell_int(func && func->variadic ? func->args[routine->params.len - 1] : 0)},
        {"prokind", cell_char(kind_of(func))},
        {"proisstrict", cell_int(function ? function->strict : !func || !func->takes_nulls)},
        {"proretset", cell_int(routine->returns_set)},
        {"provolatile", cell_char(volatility_of(routine))},
        {"pronargs", cell_int((int64_t)routine->params.len)},
        {"pronargdefaults", cell_int(all.default_count)},
        {"prorettype", cell_int(routine_result(routine))},
        {"proargtypes", cell_ints(scan, TYPE_OIDVECTOR, all.input_types)},
        {"proallargtypes", has_outputs ? cell_ints(scan, TYPE_OID_ARRAY, all.types) : cell_null()},
        {"proargmodes", has_outputs ? cell_texts(scan, all.modes) : cell_null()},
        {"proargnames", all.has_names ? cell_texts(scan, all.names) : cell_null()},
        {"proargdefaults", cell_text(all.default_count ? buf_cstr(&all.defaults) : NULL)},
        {"prosrc", cell_text(routine_source(&scan->viewer, routine))},
        {"proacl", cell_acl(scan, function)});
}

static bool list_routines(SystemScan *scan, Error *err) {
    RoutineList routines = routines_named(&scan->viewer, NULL);
    for (size_t i = 0; i < routines.len; i++) add_routine(scan, &routines.items[i]);
    return true;
}

static const SystemRelation relations[] = {
    {1247, "pg_type",
     SYSTEM_COLUMNS(
         {"oid", TYPE_OID}, {"typname", TYPE_NAME}, {"typnamespace", TYPE_OID, "11"},
         {"typowner", TYPE_OID, "10"}, {"typlen", TYPE_INT2}, {"typbyval", TYPE_BOOL},
         {"typtype", TYPE_CHAR}, {"typcategory", TYPE_CHAR}, {"typispreferred", TYPE_BOOL},
         {"typisdefined", TYPE_BOOL, "t"}, {"typdelim", TYPE_CHAR, ","},
         {"typrelid", TYPE_OID, "0"}, {"typsubscript", TYPE_REGPROC, "-"}, {"typelem", TYPE_OID},
         {"typarray", TYPE_OID}, {"typinput", TYPE_REGPROC}, {"typoutput", TYPE_REGPROC},
         {"typreceive", TYPE_REGPROC}, {"typsend", TYPE_REGPROC}, {"typmodin", TYPE_REGPROC, "-"},
         {"typmodout", TYPE_REGPROC, "-"}, {"typanalyze", TYPE_REGPROC, "-"},
         {"typalign", TYPE_CHAR}, {"typstorage", TYPE_CHAR}, {"typnotnull", TYPE_BOOL, "f"},
         {"typbasetype", TYPE_OID, "0"}, {"typtypmod", TYPE_INT4, "-1"},
         {"typndims", TYPE_INT4, "0"}, {"typcollation", TYPE_OID},
         {"typdefaultbin", TYPE_NODE_TREE}, {"typdefault", TYPE_TEXT},
         {"typacl", TYPE_ACLITEM_ARRAY}),
     .fill = list_types},
    {2605, "pg_cast",
     SYSTEM_COLUMNS({"oid", TYPE_OID}, {"castsource", TYPE_OID}, {"casttarget", TYPE_OID},
                    {"castfunc", TYPE_OID}, {"castcontext", TYPE_CHAR}, {"castmethod", TYPE_CHAR}),
     .fill = list_casts},
    {PG_PROC_ID, "pg_proc",
     SYSTEM_COLUMNS(
         {"oid", TYPE_OID}, {"proname", TYPE_NAME}, {"pronamespace", TYPE_OID},
         {"proowner", TYPE_OID}, {"prolang", TYPE_OID}, {"procost", TYPE_FLOAT4},
         {"prorows", TYPE_FLOAT4}, {"provariadic", TYPE_OID}, {"prosupport", TYPE_REGPROC, "-"},
         {"prokind", TYPE_CHAR}, {"prosecdef", TYPE_BOOL, "f"}, {"proleakproof", TYPE_BOOL, "f"},
         {"proisstrict", TYPE_BOOL}, {"proretset", TYPE_BOOL}, {"provolatile", TYPE_CHAR},
         {"proparallel", TYPE_CHAR, "u"}, {"pronargs", TYPE_INT2}, {"pronargdefaults", TYPE_INT2},
         {"prorettype", TYPE_OID}, {"proargtypes", TYPE_OIDVECTOR},
         {"proallargtypes", TYPE_OID_ARRAY}, {"proargmodes", TYPE_CHAR_ARRAY},
         {"proargnames", TYPE_TEXT_ARRAY}, {"proargdefaults", TYPE_NODE_TREE},
         {"protrftypes", TYPE_OID_ARRAY}, {"prosrc", TYPE_TEXT}, {"probin", TYPE_TEXT},
         {"prosqlbody", TYPE_NODE_TREE}, {"proconfig", TYPE_TEXT_ARRAY},
         {"proacl", TYPE_ACLITEM_ARRAY}),
     .fill = list_routines},
};

const SystemSchema pg_type_relations = {PG_CATALOG_ID, "pg_catalog", relations,
                                        COUNT_OF(relations)};
