#include "engine/system/viewer.h"

#include "engine/session_state.h"
#include "engine/sql_text.h"
#include "parser/parser.h"

/* PostgreSQL's catalog tables have OIDs below this, and its views above. */
enum { FIRST_SYSTEM_VIEW_ID = 10000 };

Viewer viewer_of(Session *session, const Catalog *catalog, Arena *arena) {
    return (Viewer){session, catalog, session_search_path(session, catalog, arena),
                    session_role(session), arena};
}

const char *viewer_schema_name(const Viewer *viewer, const Object *object) {
    return catalog_get(viewer->catalog, object->schema)->name;
}

const char *viewer_full_name(const Viewer *viewer, ObjectId schema, const char *name) {
    return sql_full_name(viewer->arena, viewer->catalog, schema, name);
}

bool viewer_finds(const Viewer *viewer, const Object *object) {
    if (object->kind == OBJECT_FUNCTION) return id_list_has(&viewer->search_path, object->schema);
    return catalog_resolve(viewer->catalog, &viewer->search_path, NULL, object->name) == object;
}

const char *viewer_name(const Viewer *viewer, const Object *object) {
    return viewer_finds(viewer, object) ? quote_identifier(viewer->arena, object->name)
                                        : viewer_full_name(viewer, object->schema, object->name);
}

bool viewer_may_use(const Viewer *viewer, const Object *object) {
    return role_can_see(viewer->catalog, viewer->role, object);
}

char relation_kind(const Object *object) {
    switch (object->kind) {
    case OBJECT_TABLE: return 'r';
    case OBJECT_SOURCE: return object_has_subsources(object) ? 0 : 'r';
    case OBJECT_VIEW: return 'v';
    case OBJECT_MATERIALIZED_VIEW: return 'm';
    case OBJECT_INDEX: return 'i';
    case OBJECT_SEQUENCE: return 'S';
    case OBJECT_SYSTEM: return object->id < FIRST_SYSTEM_VIEW_ID ? 'r' : 'v';
    default: return 0;
    }
}

ObjectId class_of(const Object *object) {
    if (object->kind == OBJECT_SCHEMA) return PG_NAMESPACE_ID;
    if (object->kind == OBJECT_FUNCTION) return PG_PROC_ID;
    return relation_kind(object) ? PG_CLASS_ID : NO_OBJECT;
}

ObjectId collation_of(TypeId type) {
    const TypeInfo *info = type_info(type);
    if (info->element) return collation_of(info->element);
    if (type == TYPE_NAME) return C_COLLATION_OID;
    return info->category == 'S' || type == TYPE_NODE_TREE ? DEFAULT_COLLATION_OID : 0;
}

bool column_has_default(const Column *column) {
    return column->default_value.text || (column->sequence && !column->identity);
}
