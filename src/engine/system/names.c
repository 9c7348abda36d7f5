/* engine/system/names.c: the text forms of regclass and its kin. */
#include "engine/session_state.h"
#include "engine/system.h"
#include "engine/system/keys.h"
#include "engine/system/routines.h"
#include "parser/parser.h"

static bool invalid_name(Error *err) {
    return error_set(err, SQLSTATE_INVALID_NAME, "invalid name syntax");
}

/* The last part of a dotted name, and the schemas to look for it in. */
static bool read_name(const Viewer *viewer, const char *text, const char **name, IdList *schemas,
                      Error *err) {
    StringList parts;
    if (!setting_split_names(text, '.', viewer->arena, &parts) || !parts.len || parts.len > 3)
        return invalid_name(err);
    if (parts.len == 3 && strcmp(parts.items[0], DATABASE_NAME) != 0)
        return error_set(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                         "cross-database references are not implemented: \"%s\"", text);
    *name = parts.items[parts.len - 1];
    *schemas = parts.len == 1 ? viewer->search_path : (IdList){0};
    if (parts.len == 1) return true;
    const char *qualifier = parts.items[parts.len - 2];
    const Object *schema = catalog_find_schema(viewer->catalog, &viewer->search_path, qualifier);
    if (!schema)
        return error_set(err, SQLSTATE_INVALID_SCHEMA_NAME, "schema \"%s\" does not exist",
                         qualifier);
    list_push(viewer->arena, schemas, schema->id);
    return true;
}

static ObjectId find_in_schema(const Viewer *viewer, ObjectId schema, const char *name) {
    const Object *object = catalog_find(viewer->catalog, schema, name);
    if (object && relation_kind(object)) return object->id;
    IndexInfo index;
    for (size_t i = 0; i < catalog_count(viewer->catalog); i++) {
        object = catalog_at(viewer->catalog, i);
        if (object->schema == schema && index_of(viewer, object, &index) &&
            !strcmp(index.name, name))
            return index.oid;
    }
    return NO_OBJECT;
}

static bool find_relation(const Viewer *viewer, const char *text, ObjectId *oid, Error *err) {
    const char *name;
    IdList schemas;
    if (!read_name(viewer, text, &name, &schemas, err)) return false;
    for (size_t i = 0; i < schemas.len; i++)
        if ((*oid = find_in_schema(viewer, schemas.items[i], name))) return true;
    bool qualified = schemas.items != viewer->search_path.items;
    return error_set(err, SQLSTATE_UNDEFINED_TABLE, "relation \"%s%s%s\" does not exist",
                     qualified ? catalog_get(viewer->catalog, schemas.items[0])->name : "",
                     qualified ? "." : "", name);
}

static bool find_unqualified(const Viewer *viewer, bool is_role, const char *text, ObjectId *oid,
                             Error *err) {
    StringList parts;
    if (!setting_split_names(text, '.', viewer->arena, &parts) || parts.len != 1)
        return invalid_name(err);
    const char *name = parts.items[0];
    const Object *object = is_role ? catalog_find_role(viewer->catalog, name)
                                   : catalog_find(viewer->catalog, NO_OBJECT, name);
    if (object) return *oid = object->id, true;
    return error_set(err, is_role ? SQLSTATE_UNDEFINED_OBJECT : SQLSTATE_INVALID_SCHEMA_NAME,
                     "%s \"%s\" does not exist", is_role ? "role" : "schema", name);
}

static const char *parameter_types(Arena *arena, const Routine *routine) {
    Buf text = {.arena = arena};
    for (size_t i = 0; i < routine->params.len; i++)
        buf_printf(&text, "%s%s", i ? "," : "",
                   type_info(routine->params.items[i].type.id)->sql_name);
    return buf_cstr(&text);
}

/* Spells `(int, text)` as parameter_types does. */
static const char *read_types(Arena *arena, const char *list, Error *err) {
    Buf types = {.arena = arena};
    for (const char *at = list + 1 + strspn(list + 1, " "); *at != ')';) {
        size_t len = 0;
        for (int depth = 0; at[len] && (depth || !strchr(",)", at[len])); len++)
            depth += (at[len] == '(') - (at[len] == ')');
        if (!at[len]) return invalid_name(err), NULL;
        Datum type;
        if (!datum_parse(type_of(TYPE_REGTYPE), bytes_of(at, len), &(TextStyle){0}, arena, &type,
                         err))
            return NULL;
        buf_printf(&types, "%s%s", types.len ? "," : "",
                   type_display(arena, type_of((TypeId)type.i)));
        at += len + (at[len] == ',');
    }
    return buf_cstr(&types);
}

/* How many of that name the schemas have, with those `types` unless that is NULL. */
static size_t count_routines(const Viewer *viewer, const char *name, const IdList *schemas,
                             const char *types, ObjectId *first) {
    RoutineList routines = routines_named(viewer, name);
    size_t count = 0;
    for (size_t s = 0; s < schemas->len; s++) {
        for (size_t i = 0; i < routines.len; i++) {
            const Routine *routine = &routines.items[i];
            if (routine->schema != schemas->items[s]) continue;
            if (types && strcmp(parameter_types(viewer->arena, routine), types) != 0) continue;
            if (!count++) *first = routine->oid;
        }
    }
    return count;
}

static bool find_routine(const Viewer *viewer, bool with_types, const char *text, ObjectId *oid,
                         Error *err) {
    const char *name = text, *types = NULL;
    if (with_types) {
        const char *list = strchr(text, '(');
        if (!list)
            return error_set(err, SQLSTATE_INVALID_TEXT_REPRESENTATION,
                             "expected a left parenthesis");
        name = arena_str(viewer->arena, bytes_of(text, (size_t)(list - text)));
        if (!(types = read_types(viewer->arena, list, err))) return false;
    }
    IdList schemas;
    if (!read_name(viewer, name, &name, &schemas, err)) return false;
    size_t count = count_routines(viewer, name, &schemas, types, oid);
    if (!count)
        return error_set(err, SQLSTATE_UNDEFINED_FUNCTION, "function \"%s\" does not exist", text);
    return count == 1 || types ||
           error_set(err, SQLSTATE_AMBIGUOUS_FUNCTION, "more than one function named \"%s\"", text);
}

static bool find(const Viewer *viewer, TypeId type, const char *text, ObjectId *oid, Error *err) {
    if (type == TYPE_REGCLASS) return find_relation(viewer, text, oid, err);
    if (type == TYPE_REGROLE || type == TYPE_REGNAMESPACE)
        return find_unqualified(viewer, type == TYPE_REGROLE, text, oid, err);
    return find_routine(viewer, type == TYPE_REGPROCEDURE, text, oid, err);
}

static const char *qualified_unless(const Viewer *viewer, bool found, ObjectId schema,
                                    const char *name) {
    return found ? quote_identifier(viewer->arena, name) : viewer_full_name(viewer, schema, name);
}

static const char *routine_name(const Viewer *viewer, bool with_types, ObjectId oid) {
    Routine routine;
    if (!routine_by_oid(viewer, oid, &routine)) return NULL;
    const char *types = with_types ? parameter_types(viewer->arena, &routine) : NULL;
    ObjectId first = NO_OBJECT;
    size_t count = count_routines(viewer, routine.name, &viewer->search_path, types, &first);
    const char *name = qualified_unless(viewer, first == oid && (types || count == 1),
                                        routine.schema, routine.name);
    return types ? arena_printf(viewer->arena, "%s(%s)", name, types) : name;
}

static const char *name_of(const Viewer *viewer, TypeId type, ObjectId oid) {
    if (type == TYPE_REGPROC || type == TYPE_REGPROCEDURE)
        return routine_name(viewer, type == TYPE_REGPROCEDURE, oid);
    const Object *object = catalog_get(viewer->catalog, oid);
    if (type != TYPE_REGCLASS)
        return object && object->kind == (type == TYPE_REGROLE ? OBJECT_ROLE : OBJECT_SCHEMA)
                   ? quote_identifier(viewer->arena, object->name)
                   : NULL;
    if (object) return relation_kind(object) ? viewer_name(viewer, object) : NULL;
    IndexInfo index;
    if (!index_by_oid(viewer, oid, &index)) return NULL;
    ObjectId schema = index.relation->schema;
    return qualified_unless(viewer, id_list_has(&viewer->search_path, schema), schema, index.name);
}

static void end_txn(void *txn) { txn_end(txn); }

/* A result may be written after its transaction has ended. */
static Viewer current_viewer(Session *session, Arena *scratch) {
    Txn *txn = session->block.txn;
    if (!txn) arena_defer(scratch, end_txn, txn = txn_begin(session->engine, &session->cancel));
    return viewer_of(session, txn_planned_catalog(txn), scratch);
}

static bool find_name(void *session, TypeId type, const char *text, uint32_t *oid, Error *err) {
    Arena scratch = {0};
    Viewer viewer = current_viewer(session, &scratch);
    bool found = find(&viewer, type, text, oid, err);
    arena_release(&scratch);
    return found;
}

static bool print_name(void *session, TypeId type, uint32_t oid, Buf *out) {
    Arena scratch = {0};
    Viewer viewer = current_viewer(session, &scratch);
    const char *name = name_of(&viewer, type, oid);
    bool found = name;
    if (found) buf_str(out, name);
    arena_release(&scratch);
    return found;
}

ObjectNames system_names(Session *session) { return (ObjectNames){session, find_name, print_name}; }
