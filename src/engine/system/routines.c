#include "engine/system/routines.h"

#include <ctype.h>

/* A form's OID counts from the first by its type's place in the table; a function's likewise. */
enum { FIRST_FORM_OID = 6000, FIRST_FUNC_OID = 7000 };

/* All arrays share the routines that are listed under text[]. */
ObjectId form_routine_oid(const TypeInfo *type, Form form) {
    if (type_is_array(type->id)) type = type_info(TYPE_TEXT_ARRAY);
    return FIRST_FORM_OID + (ObjectId)(type - type_table) * FORM_COUNT + form;
}

/* PostgreSQL has int4in but date_in, and clients match these names. */
static const char *form_name(Arena *arena, const TypeInfo *type, Form form) {
    static const char *const suffixes[] = {"in", "out", "recv", "send"};
    if (type_is_array(type->id)) return arena_printf(arena, "array_%s", suffixes[form]);
    bool spaced = strchr("DTP", type->category) || type->id == TYPE_NUMERIC ||
                  type->id == TYPE_UUID || type->id == TYPE_JSON || type->id == TYPE_JSONB ||
                  type->id == TYPE_NODE_TREE;
    return arena_printf(arena, "%s%s%s", type->name, spaced ? "_" : "", suffixes[form]);
}

static void add_column(Arena *arena, ColumnList *list, const char *name, TypeId type) {
    list_push(arena, list, (Column){name, type_of(type)});
}

static bool form_routine(Arena *arena, size_t place, Routine *out) {
    const TypeInfo *type = &type_table[place / FORM_COUNT];
    Form form = place % FORM_COUNT;
    *out = (Routine){form_routine_oid(type, form), PG_CATALOG_ID, form_name(arena, type, form)};
    TypeId value = type_is_array(type->id) ? TYPE_ANYARRAY : type->id;
    TypeId bytes = form == FORM_INPUT || form == FORM_OUTPUT ? TYPE_TEXT : TYPE_BYTEA;
    bool reads = form == FORM_INPUT || form == FORM_RECEIVE;
    add_column(arena, &out->params, NULL, reads ? bytes : value);
    add_column(arena, &out->results, NULL, reads ? value : bytes);
    return out->oid == FIRST_FORM_OID + place;
}

static bool func_routine(Arena *arena, const Func *func, size_t place, Routine *out) {
    if (!func->doc || (!isalpha((uint8_t)func->name[0]) && func->name[0] != '_')) return false;
    *out = (Routine){FIRST_FUNC_OID + (ObjectId)place, PG_CATALOG_ID, func->name,
                     .returns_set = func->kind == FUNC_SET, .func = func};
    for (size_t i = 0; i < func_arg_count(func); i++)
        add_column(arena, &out->params, NULL, func->args[i]);
    add_column(arena, &out->results, NULL, func->result);
    return true;
}

Routine routine_of(const Object *function) {
    return (Routine){function->id,        function->schema,  function->name,
                     function->columns,   function->results, function->returns_set,
                     .function = function};
}

bool routine_by_oid(const Viewer *viewer, ObjectId oid, Routine *out) {
    size_t count;
    const Func *const *funcs = func_all(&count);
    if (oid >= FIRST_FORM_OID && oid - FIRST_FORM_OID < type_count * FORM_COUNT)
        return form_routine(viewer->arena, oid - FIRST_FORM_OID, out);
    if (oid >= FIRST_FUNC_OID && oid - FIRST_FUNC_OID < count)
        return func_routine(viewer->arena, funcs[oid - FIRST_FUNC_OID], oid - FIRST_FUNC_OID, out);
    const Object *object = catalog_get(viewer->catalog, oid);
    if (!object || object->kind != OBJECT_FUNCTION) return false;
    *out = routine_of(object);
    return true;
}

static bool is_wanted(const char *name, const char *wanted) {
    return !wanted || !strcmp(name, wanted);
}

RoutineList routines_named(const Viewer *viewer, const char *name) {
    Arena *arena = viewer->arena;
    RoutineList list = {0};
    Routine routine;
    for (size_t i = 0; i < type_count * FORM_COUNT; i++)
        if (is_wanted(form_name(arena, &type_table[i / FORM_COUNT], i % FORM_COUNT), name) &&
            form_routine(arena, i, &routine))
            list_push(arena, &list, routine);
    size_t count;
    const Func *const *funcs = func_all(&count);
    for (size_t i = 0; i < count; i++)
        if (is_wanted(funcs[i]->name, name) && func_routine(arena, funcs[i], i, &routine))
            list_push(arena, &list, routine);
    for (size_t i = 0; i < catalog_count(viewer->catalog); i++) {
        const Object *object = catalog_at(viewer->catalog, i);
        if (object->kind == OBJECT_FUNCTION && is_wanted(object->name, name))
            list_push(arena, &list, routine_of(object));
    }
    return list;
}

TypeId routine_result(const Routine *routine) {
    return routine->results.len == 1 ? routine->results.items[0].type.id : TYPE_RECORD;
}
