/* catalog/catalog.c: the objects in sorted arrays: by id, by name and by parent.
 * A look-up is a binary search. A copy costs three memcpys and one increment per object. */
#include "catalog/catalog.h"

#include <stdatomic.h>
#include <stdio.h>

typedef LIST(const Object *) Objects;

struct Catalog {
    _Atomic int references;
    Objects by_id, by_name;
    Objects by_parent; /* Only those that have one. */
};

typedef enum Namespace { NAMES_COMMON, NAMES_FUNCTIONS, NAMES_ROLES } Namespace;

typedef struct NameKey {
    ObjectId schema;
    Namespace space;
    const char *name;
    ObjectId id; /* Orders a function's overloads. */
} NameKey;

static NameKey name_key(const Object *object) {
    Namespace space = object->kind == OBJECT_FUNCTION ? NAMES_FUNCTIONS
                      : object->kind == OBJECT_ROLE   ? NAMES_ROLES
                                                      : NAMES_COMMON;
    return (NameKey){object->schema, space, object->name, object->id};
}

static int compare_names(NameKey a, NameKey b) {
    if (a.schema != b.schema) return a.schema < b.schema ? -1 : 1;
    if (a.space != b.space) return a.space < b.space ? -1 : 1;
    return strcmp(a.name, b.name);
}

/* Each gives the position of the first object that is not less than what it is given. */
static size_t name_position(const Catalog *catalog, NameKey key) {
    size_t low = 0, high = catalog->by_name.len;
    while (low < high) {
        size_t middle = (low + high) / 2;
        NameKey other = name_key(catalog->by_name.items[middle]);
        int order = compare_names(other, key);
        if (order < 0 || (order == 0 && other.id < key.id))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static size_t id_position(const Catalog *catalog, ObjectId id) {
    size_t low = 0, high = catalog->by_id.len;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (catalog->by_id.items[middle]->id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static size_t parent_position(const Catalog *catalog, ObjectId parent, ObjectId id) {
    size_t low = 0, high = catalog->by_parent.len;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const Object *other = catalog->by_parent.items[middle];
        if (other->parent != parent ? other->parent < parent : other->id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void insert_at(Objects *list, size_t at, const Object *object) {
    list_push(NULL, list, object);
    memmove(list->items + at + 1, list->items + at, (list->len - 1 - at) * sizeof *list->items);
    list->items[at] = object;
}

static void remove_at(Objects *list, size_t at) {
    memmove(list->items + at, list->items + at + 1, (--list->len - at) * sizeof *list->items);
}

static Objects copy_objects(const Objects *list) {
    Objects copy = {.len = list->len, .cap = list->len + 8};
    copy.items = mem_alloc(copy.cap * sizeof *copy.items);
    if (list->len) memcpy(copy.items, list->items, list->len * sizeof *copy.items);
    return copy;
}

Catalog *catalog_new(void) {
    Catalog *catalog = mem_zalloc(sizeof *catalog);
    atomic_init(&catalog->references, 1);
    return catalog;
}

Catalog *catalog_copy(const Catalog *catalog) {
    Catalog *copy = catalog_new();
    copy->by_id = copy_objects(&catalog->by_id);
    copy->by_name = copy_objects(&catalog->by_name);
    copy->by_parent = copy_objects(&catalog->by_parent);
    for (size_t i = 0; i < copy->by_id.len; i++) object_retain(copy->by_id.items[i]);
    return copy;
}

const Catalog *catalog_retain(const Catalog *catalog) {
    atomic_fetch_add(&((Catalog *)catalog)->references, 1);
    return catalog;
}

void catalog_release(const Catalog *catalog) {
    Catalog *owned = (Catalog *)catalog;
    if (!owned || atomic_fetch_sub(&owned->references, 1) > 1) return;
    for (size_t i = 0; i < owned->by_id.len; i++) object_release(owned->by_id.items[i]);
    list_free(&owned->by_id);
    list_free(&owned->by_name);
    list_free(&owned->by_parent);
    free(owned);
}

void catalog_put(Catalog *catalog, const Object *object) {
    catalog_remove(catalog, object->id);
    insert_at(&catalog->by_id, id_position(catalog, object->id), object);
    insert_at(&catalog->by_name, name_position(catalog, name_key(object)), object);
    if (object->parent)
        insert_at(&catalog->by_parent, parent_position(catalog, object->parent, object->id),
                  object);
}

void catalog_remove(Catalog *catalog, ObjectId id) {
    const Object *object = catalog_get(catalog, id);
    if (!object) return;
    if (object->parent)
        remove_at(&catalog->by_parent, parent_position(catalog, object->parent, id));
    remove_at(&catalog->by_name, name_position(catalog, name_key(object)));
    remove_at(&catalog->by_id, id_position(catalog, id));
    object_release(object);
}

size_t catalog_count(const Catalog *catalog) { return catalog->by_id.len; }

const Object *catalog_at(const Catalog *catalog, size_t position) {
    assert(position < catalog->by_id.len);
    return catalog->by_id.items[position];
}

const Object *catalog_get(const Catalog *catalog, ObjectId id) {
    size_t at = id_position(catalog, id);
    if (at == catalog->by_id.len || catalog->by_id.items[at]->id != id) return NULL;
    return catalog->by_id.items[at];
}

const Object *catalog_child(const Catalog *catalog, ObjectId parent, size_t index) {
    size_t at = parent_position(catalog, parent, NO_OBJECT) + index;
    if (at >= catalog->by_parent.len) return NULL;
    const Object *object = catalog->by_parent.items[at];
    return object->parent == parent ? object : NULL;
}

static const Object *find_name(const Catalog *catalog, NameKey key, size_t index) {
    size_t at = name_position(catalog, key) + index;
    if (at >= catalog->by_name.len) return NULL;
    const Object *object = catalog->by_name.items[at];
    return compare_names(name_key(object), key) == 0 ? object : NULL;
}

const Object *catalog_find(const Catalog *catalog, ObjectId schema, const char *name) {
    return find_name(catalog, (NameKey){schema, NAMES_COMMON, name, NO_OBJECT}, 0);
}

const Object *catalog_find_role(const Catalog *catalog, const char *name) {
    return find_name(catalog, (NameKey){NO_OBJECT, NAMES_ROLES, name, NO_OBJECT}, 0);
}

const Object *catalog_find_primary_key(const Catalog *catalog, ObjectId schema, const char *name) {
    for (size_t i = 0; i < catalog->by_id.len; i++) {
        const Object *table = catalog->by_id.items[i];
        const ObjectOption *key =
            table->schema == schema ? object_option(table, TABLE_OPTION_PRIMARY_KEY) : NULL;
        if (key && !strcmp(key->value, name)) return table;
    }
    return NULL;
}

const Object *catalog_find_function(const Catalog *catalog, ObjectId schema, const char *name,
                                    size_t index) {
    return find_name(catalog, (NameKey){schema, NAMES_FUNCTIONS, name, NO_OBJECT}, index);
}

bool catalog_is_temporary(const Catalog *catalog, const Object *object) {
    const Object *schema =
        object->kind == OBJECT_SCHEMA ? object : catalog_get(catalog, object->schema);
    return schema &&
           bytes_has_prefix(bytes_of_str(schema->name), bytes_of_str(TEMPORARY_SCHEMA_PREFIX));
}

const Object *catalog_find_schema(const Catalog *catalog, const IdList *search_path,
                                  const char *name) {
    if (strcmp(name, "pg_temp") != 0) return catalog_find(catalog, NO_OBJECT, name);
    for (size_t i = 0; i < search_path->len; i++) {
        const Object *schema = catalog_get(catalog, search_path->items[i]);
        if (schema && catalog_is_temporary(catalog, schema)) return schema;
    }
    return NULL;
}

const Object *catalog_resolve(const Catalog *catalog, const IdList *search_path, const char *schema,
                              const char *name) {
    if (schema) {
        const Object *found = catalog_find_schema(catalog, search_path, schema);
        return found ? catalog_find(catalog, found->id, name) : NULL;
    }
    for (size_t i = 0; i < search_path->len; i++) {
        const Object *object = catalog_find(catalog, search_path->items[i], name);
        if (object) return object;
    }
    return NULL;
}

bool catalog_has_version(const Catalog *catalog, const Object *object) {
    const Object *found = catalog_get(catalog, object->id);
    return found && found->version == object->version;
}

void catalog_upstream(const Catalog *catalog, ObjectId id, Arena *arena, IdList *out) {
    size_t next = out->len;
    id_list_add(arena, out, id);
    for (; next < out->len; next++) {
        const Object *object = catalog_get(catalog, out->items[next]);
        for (size_t i = 0; object && i < object->depends_on.len; i++)
            id_list_add(arena, out, object->depends_on.items[i]);
    }
}

void catalog_blame(const Catalog *catalog, ObjectId table, const char *column,
                   const char *constraint, Error *err) {
    ErrorSubject *subject = &err->subject;
    snprintf(subject->column, sizeof subject->column, "%s", column);
    snprintf(subject->constraint, sizeof subject->constraint, "%s", constraint);
    const Object *object = catalog_get(catalog, table);
    if (!object) return;
    snprintf(subject->table, sizeof subject->table, "%s", object->name);
    snprintf(subject->schema, sizeof subject->schema, "%s",
             catalog_get(catalog, object->schema)->name);
}
