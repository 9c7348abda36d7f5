#include "engine/core/uses.h"

ObjectList uses_retain(const Catalog *catalog, const Object *object) {
    Arena arena = {0};
    IdList ids = {0};
    ObjectList uses = {0};
    for (size_t i = 0; i < object->depends_on.len; i++) {
        const Object *direct = catalog_get(catalog, object->depends_on.items[i]);
        if (direct && (direct->kind == OBJECT_CONNECTION || direct->kind == OBJECT_SECRET))
            catalog_upstream(catalog, direct->id, &arena, &ids);
    }
    for (size_t i = 0; i < ids.len; i++)
        list_push(NULL, &uses, object_retain(catalog_get(catalog, ids.items[i])));
    arena_release(&arena);
    return uses;
}

bool uses_are_current(const ObjectList *uses, const Catalog *catalog) {
    for (size_t i = 0; i < uses->len; i++) {
        const Object *now = catalog_get(catalog, uses->items[i]->id);
        if (!now || !object_same_definition(uses->items[i], now)) return false;
    }
    return true;
}

void uses_release(ObjectList *uses) {
    for (size_t i = 0; i < uses->len; i++) object_release(uses->items[i]);
    list_free(uses);
}
