#include "catalog/cascade.h"

static void doom_dependants(Cascade *cascade, const Object *cause) {
    for (size_t i = 0; i < catalog_count(cascade->catalog); i++) {
        const Object *object = catalog_at(cascade->catalog, i);
        bool owned = object->parent == cause->id;
        bool contained = object->schema == cause->id && !object->parent;
        bool depends = id_list_has(&object->depends_on, cause->id);
        if (!(owned || contained || depends) || id_list_has(&cascade->doomed, object->id)) continue;
        bool survives = object->kind == OBJECT_TABLE && !contained;
        if (!survives) list_push(cascade->arena, &cascade->doomed, object->id);
        if (!owned)
            list_push(cascade->arena, &cascade->casualties, (Casualty){object, cause, survives});
    }
}

void cascade_extend(Cascade *cascade) {
    for (size_t i = 0; i < cascade->doomed.len; i++)
        doom_dependants(cascade, catalog_get(cascade->catalog, cascade->doomed.items[i]));
}

static bool names_any(const BoundSql *sql, const IdList *ids) {
    for (size_t i = 0; i < sql->names.len; i++)
        if (id_list_has(ids, sql->names.items[i].object)) return true;
    return false;
}

static void strip_expressions(Cascade *cascade, ObjectId id) {
    const IdList *doomed = &cascade->doomed;
    Object *table = object_clone(catalog_get(cascade->catalog, id));
    for (size_t i = 0; i < table->columns.len; i++)
        if (names_any(&table->columns.items[i].default_value, doomed))
            table->columns.items[i].default_value = (BoundSql){0};
    size_t checks = 0, dependencies = 0;
    for (size_t i = 0; i < table->checks.len; i++)
        if (!names_any(&table->checks.items[i].condition, doomed))
            table->checks.items[checks++] = table->checks.items[i];
    for (size_t i = 0; i < table->depends_on.len; i++)
        if (!id_list_has(doomed, table->depends_on.items[i]))
            table->depends_on.items[dependencies++] = table->depends_on.items[i];
    table->checks.len = checks;
    table->depends_on.len = dependencies;
    catalog_put(cascade->catalog, table);
}

void cascade_apply(Cascade *cascade) {
    IdList stripped = {0};
    for (size_t i = 0; i < cascade->casualties.len; i++)
        if (cascade->casualties.items[i].only_expressions)
            id_list_add(cascade->arena, &stripped, cascade->casualties.items[i].object->id);
    for (size_t i = 0; i < stripped.len; i++) strip_expressions(cascade, stripped.items[i]);
    for (size_t i = 0; i < cascade->doomed.len; i++)
        catalog_remove(cascade->catalog, cascade->doomed.items[i]);
}

void cascade_drop_schema(Catalog *catalog, ObjectId schema) {
    Arena arena = {0};
    Cascade cascade = {&arena, catalog};
    list_push(&arena, &cascade.doomed, schema);
    cascade_extend(&cascade);
    cascade_apply(&cascade);
    arena_release(&arena);
}

void cascade_empty_schema(Catalog *catalog, ObjectId schema) {
    const Object *kept = object_retain(catalog_get(catalog, schema));
    cascade_drop_schema(catalog, schema);
    catalog_put(catalog, kept);
}
