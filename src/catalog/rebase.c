#include "catalog/rebase.h"

/* One catalog, and how it differs from the base. */
typedef struct Side {
    const Catalog *catalog;
    IdList touched; /* Added, replaced or removed. */
} Side;

static Side side_of(const Catalog *base, const Catalog *catalog, Arena *arena) {
    Side side = {catalog};
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        const Object *object = catalog_at(catalog, i);
        if (catalog_get(base, object->id) != object) list_push(arena, &side.touched, object->id);
    }
    for (size_t i = 0; i < catalog_count(base); i++) {
        ObjectId id = catalog_at(base, i)->id;
        if (!catalog_get(catalog, id)) list_push(arena, &side.touched, id);
    }
    return side;
}

static IdList foundations(const Catalog *catalog, const Object *object, Arena *arena) {
    IdList ids = {0};
    catalog_upstream(catalog, object->id, arena, &ids);
    id_list_add(arena, &ids, object->schema);
    id_list_add(arena, &ids, object->parent);
    id_list_add(arena, &ids, object->owner);
    for (size_t i = 0; i < object->grants.len; i++)
        id_list_add(arena, &ids, object->grants.items[i].grantee);
    for (size_t i = 0; i < object->role.member_of.len; i++)
        id_list_add(arena, &ids, object->role.member_of.items[i]);
    return ids;
}

/* An object that `builder`'s changes rest on and that `other` has redefined or dropped, or NULL. */
static const Object *undermined(const Catalog *base, const Side *builder, const Side *other,
                                Arena *arena) {
    for (size_t t = 0; t < builder->touched.len; t++) {
        const Object *object = catalog_get(builder->catalog, builder->touched.items[t]);
        IdList ids = object ? foundations(builder->catalog, object, arena) : (IdList){0};
        for (size_t i = 0; i < ids.len; i++) {
            const Object *was = catalog_get(base, ids.items[i]);
            const Object *is = catalog_get(other->catalog, ids.items[i]);
            if (was && (!is || !object_same_definition(was, is))) return was;
        }
    }
    return NULL;
}

static bool share_a_name(const Object *a, const Object *b) {
    return a && b && a->schema == b->schema && !strcmp(a->name, b->name) &&
           (a->kind == OBJECT_ROLE) == (b->kind == OBJECT_ROLE);
}

static const Object *contested(const Catalog *base, const Side *mine, const Side *theirs) {
    for (size_t m = 0; m < mine->touched.len; m++) {
        ObjectId id = mine->touched.items[m];
        if (id_list_has(&theirs->touched, id)) return catalog_get(base, id);
        const Object *object = catalog_get(mine->catalog, id);
        for (size_t t = 0; t < theirs->touched.len; t++)
            if (share_a_name(object, catalog_get(theirs->catalog, theirs->touched.items[t])))
                return object;
    }
    return NULL;
}

static Catalog *apply(const Side *mine, const Catalog *theirs) {
    Catalog *both = catalog_copy(theirs);
    for (size_t i = 0; i < mine->touched.len; i++) {
        const Object *object = catalog_get(mine->catalog, mine->touched.items[i]);
        if (object)
            catalog_put(both, object_retain(object));
        else
            catalog_remove(both, mine->touched.items[i]);
    }
    return both;
}

Catalog *catalog_rebase(const Catalog *base, const Catalog *mine, const Catalog *theirs,
                        Error *err) {
    Arena arena = {0};
    Side my = side_of(base, mine, &arena), their = side_of(base, theirs, &arena);
    const Object *conflict = contested(base, &my, &their);
    if (!conflict) conflict = undermined(base, &my, &their, &arena);
    if (!conflict) conflict = undermined(base, &their, &my, &arena);
    Catalog *both = conflict ? NULL : apply(&my, theirs);
    arena_release(&arena);
    if (both) return both;
    error_set(err, SQLSTATE_SERIALIZATION_FAILURE,
              "could not serialize access due to concurrent DDL on %s \"%s\"",
              object_kind_name(conflict->kind), conflict->name);
    error_hint(err, "The transaction might succeed if retried.");
    return NULL;
}
