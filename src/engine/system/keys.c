#include "engine/system/keys.h"

#include "engine/ddl.h"
#include "parser/parser.h"

static const char *primary_key_name(const Viewer *viewer, const Object *object) {
    const ObjectOption *option = object_option(object, TABLE_OPTION_PRIMARY_KEY);
    if (option) return option->value;
    bool is_keyed_source = object->kind == OBJECT_SOURCE && object->upsert;
    return is_keyed_source ? ddl_join_name(viewer->arena, object->name, NULL, "pkey") : NULL;
}

bool index_of(const Viewer *viewer, const Object *object, IndexInfo *out) {
    if (object->kind == OBJECT_INDEX)
        *out = (IndexInfo){object->id, object->name, catalog_get(viewer->catalog, object->parent),
                           object};
    else
        *out = (IndexInfo){object->id + DERIVED_OID, primary_key_name(viewer, object), object,
                           object, true};
    return out->name;
}

bool index_by_oid(const Viewer *viewer, ObjectId oid, IndexInfo *out) {
    const Object *object = catalog_get(viewer->catalog, oid % DERIVED_OID);
    return object && index_of(viewer, object, out) && out->oid == oid;
}

bool index_equates_nulls(const IndexInfo *index) {
    return object_option(index->keyed, INDEX_OPTION_NULLS_NOT_DISTINCT);
}

bool relation_has_index(const Viewer *viewer, const Object *relation) {
    const Object *child;
    for (size_t i = 0; (child = catalog_child(viewer->catalog, relation->id, i)); i++)
        if (child->kind == OBJECT_INDEX) return true;
    return primary_key_name(viewer, relation);
}

const Column *index_column(const IndexInfo *index, size_t position) {
    return &index->relation->columns.items[index->keyed->layout.key.items[position].column];
}

ConstraintList constraints_of(const Viewer *viewer, const Object *object) {
    ConstraintList list = {0};
    IndexInfo index;
    if (index_of(viewer, object, &index) &&
        (index.is_primary || object_option(object, INDEX_OPTION_CONSTRAINT)))
        list_push(viewer->arena, &list,
                  (ConstraintInfo){index.oid, index.name, index.relation,
                                   index.is_primary ? 'p' : 'u', index});
    for (size_t i = 0; i < object->checks.len; i++) {
        const Check *check = &object->checks.items[i];
        list_push(viewer->arena, &list,
                  (ConstraintInfo){check->id, check->name, object, 'c', .check = check});
    }
    return list;
}

static bool has_check(const Object *object, ObjectId id) {
    for (size_t i = 0; i < object->checks.len; i++)
        if (object->checks.items[i].id == id) return true;
    return false;
}

bool constraint_by_oid(const Viewer *viewer, ObjectId oid, ConstraintInfo *out) {
    const Object *object = catalog_get(viewer->catalog, oid % DERIVED_OID);
    for (size_t i = 0; !object && i < catalog_count(viewer->catalog); i++)
        if (has_check(catalog_at(viewer->catalog, i), oid)) object = catalog_at(viewer->catalog, i);
    ConstraintList list = object ? constraints_of(viewer, object) : (ConstraintList){0};
    for (size_t i = 0; i < list.len; i++)
        if (list.items[i].oid == oid) return *out = list.items[i], true;
    return false;
}

static IntList checked_columns(Arena *arena, const Object *table, const Check *check) {
    AstList uses = {0};
    IntList columns = {0};
    Error unused;
    ast_find_columns(arena, parse_expression(arena, check->condition.text, &unused), &uses);
    bool *seen = ARENA_ARRAY(arena, bool, table->columns.len);
    for (size_t i = 0; i < uses.len; i++) {
        int column = object_find_column(table, ast_column_name(uses.items[i]));
        if (column < 0 || seen[column]) continue;
        seen[column] = true;
        list_push(arena, &columns, column);
    }
    return columns;
}

IntList constraint_columns(const Viewer *viewer, const ConstraintInfo *constraint) {
    if (constraint->check)
        return checked_columns(viewer->arena, constraint->relation, constraint->check);
    IntList columns = {0};
    const SortKeyList *key = &constraint->index.keyed->layout.key;
    for (size_t i = 0; i < key->len; i++) list_push(viewer->arena, &columns, key->items[i].column);
    return columns;
}
