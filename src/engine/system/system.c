/* engine/system/system.c: the list of built-in schemas, as objects and as rows. */
#include "engine/system.h"

#include "catalog/privileges.h"
#include "engine/system/relation.h"
#include "engine/system/restate.h"

static const SystemSchema *const schemas[] = {
    &pg_class_relations,          &pg_index_relations,
    &pg_type_relations,           &pg_server_relations,
    &pg_empty_relations,          &information_schema_relations,
    &information_key_relations,   &(const SystemSchema){PUBLIC_SCHEMA_ID, "public"},
    &freshet_catalog_schema,      &pg_role_relations,
    &information_grant_relations,
};

static Object *relation_object(ObjectId schema, const SystemRelation *relation) {
    Object *object = object_new(relation->id, OBJECT_SYSTEM, schema, relation->name);
    size_t count = 0;
    while (relation->columns[count].name) count++;
    object->columns = (ColumnList){ARENA_ARRAY(&object->arena, Column, count), .cap = count};
    object->layout.types = (TypeList){ARENA_ARRAY(&object->arena, Type, count), .cap = count};
    for (const SystemColumn *column = relation->columns; column->name; column++) {
        list_push(&object->arena, &object->columns,
                  (Column){column->name, type_of(column->type), .comment = column->doc});
        list_push(&object->arena, &object->layout.types, type_of(column->type));
    }
    object->comment = relation->doc;
    object->stored = relation->stored;
    if (object->stored) {
        list_push(&object->arena, &object->layout.key, (SortKey){relation->key});
        list_push(&object->arena, &object->layout.order, (SortKey){relation->order});
    }
    if (schema == FRESHET_CATALOG_ID ? relation->filtered : !relation->restricted)
        object_grant(object, PUBLIC_ROLE, PRIVILEGE_SELECT);
    return object;
}

static Object *schema_object(const SystemSchema *schema) {
    Object *object = object_new(schema->id, OBJECT_SCHEMA, NO_OBJECT, schema->name);
    object_grant(object, PUBLIC_ROLE, PRIVILEGE_USAGE);
    if (schema->id == PUBLIC_SCHEMA_ID) object->comment = PUBLIC_SCHEMA_COMMENT;
    return object;
}

static Object *superuser_object(void) {
    Object *object = object_new(SUPERUSER_ID, OBJECT_ROLE, NO_OBJECT, SUPERUSER_NAME);
    object->role = (Role){.superuser = true, .login = true, .inherit = true};
    return object;
}

void system_add_objects(Catalog *catalog) {
    catalog_put(catalog, superuser_object());
    for (size_t s = 0; s < COUNT_OF(schemas); s++) {
        const SystemSchema *schema = schemas[s];
        if (!catalog_get(catalog, schema->id)) catalog_put(catalog, schema_object(schema));
        for (size_t i = 0; i < schema->relation_count; i++)
            catalog_put(catalog, relation_object(schema->id, &schema->relations[i]));
    }
}

static const SystemRelation *find_relation(ObjectId id) {
    for (size_t s = 0; s < COUNT_OF(schemas); s++)
        for (size_t i = 0; i < schemas[s]->relation_count; i++)
            if (schemas[s]->relations[i].id == id) return &schemas[s]->relations[i];
    return NULL;
}

bool system_rows(Txn *txn, const Catalog *catalog, const Env *env, ObjectId id, Arena *arena,
                 BatchList *out, Error *err) {
    const SystemRelation *relation = find_relation(id);
    assert(relation);
    SystemScan scan = {txn, catalog, arena, {arena, catalog_get(catalog, id)->layout.types}};
    scan.viewer = viewer_of(((const Command *)env->calls->session)->session, catalog, arena);
    scan.columns = relation->columns;
    if (relation->fill && !relation->fill(&scan, err)) return false;
    for (size_t i = 0; relation->describe && i < catalog_count(catalog); i++) {
        const Object *object = catalog_at(catalog, i);
        bool wanted = relation->each == ANY_KIND || object->kind == relation->each;
        if (wanted && relation->filtered) wanted = viewer_may_use(&scan.viewer, object);
        if (wanted && !relation->describe(&scan, object, err)) return false;
    }
    *out = scan.rows.batches;
    return true;
}
