/* catalog/object.c: one object's definition. */
#include "catalog/object_codec.h"
#include "catalog/time_options.h"

#include <stdatomic.h>

bool id_list_has(const IdList *list, ObjectId id) {
    for (size_t i = 0; i < list->len; i++)
        if (list->items[i] == id) return true;
    return false;
}

void id_list_add(Arena *arena, IdList *list, ObjectId id) {
    if (!id_list_has(list, id)) list_push(arena, list, id);
}

Object *object_new(ObjectId id, ObjectKind kind, ObjectId schema, const char *name) {
    Object *object = mem_zalloc(sizeof *object);
    atomic_init(&object->references, 1);
    object->id = id;
    object->kind = kind;
    object->schema = schema;
    object->owner = SUPERUSER_ID;
    object->name = arena_strdup(&object->arena, name);
    return object;
}

/* Through the stored form, so that only one place lists the fields. */
Object *object_clone(const Object *object) {
    Buf bytes = {0};
    Error err;
    object_encode(object, &bytes);
    Object *clone = object_decode(buf_bytes(&bytes), &err);
    assert(clone);
    buf_free(&bytes);
    return clone;
}

static void encode_definition(const Object *object, Buf *out) {
    Object *bare = object_clone(object);
    bare->name = bare->create_sql = bare->comment = NULL;
    for (size_t i = 0; i < bare->columns.len; i++) bare->columns.items[i].comment = NULL;
    bare->owner = NO_OBJECT;
    bare->has_grants = false;
    bare->grants = (GrantList){0};
    object_remove_option(bare, OPTION_LATENCY_BUDGET);
    object_encode(bare, out);
    object_release(bare);
}

bool object_same_definition(const Object *a, const Object *b) {
    if (a == b) return true;
    Buf first = {0}, second = {0};
    encode_definition(a, &first);
    encode_definition(b, &second);
    bool same = bytes_equal(buf_bytes(&first), buf_bytes(&second));
    buf_free(&first);
    buf_free(&second);
    return same;
}

const Object *object_retain(const Object *object) {
    atomic_fetch_add(&((Object *)object)->references, 1);
    return object;
}

void object_release(const Object *object) {
    Object *owned = (Object *)object;
    if (!owned || atomic_fetch_sub(&owned->references, 1) > 1) return;
    arena_release(&owned->arena);
    free(owned);
}

static void release_kept(void *object) { object_release(object); }

void object_keep(const Object *object, Arena *arena) {
    arena_defer(arena, release_kept, (void *)object);
}

void object_remove_option(Object *object, const char *name) {
    size_t kept = 0;
    for (size_t i = 0; i < object->options.len; i++)
        if (strcmp(object->options.items[i].name, name) != 0)
            object->options.items[kept++] = object->options.items[i];
    object->options.len = kept;
}

const ObjectOption *object_option(const Object *object, const char *name) {
    for (size_t i = 0; i < object->options.len; i++)
        if (!strcmp(object->options.items[i].name, name)) return &object->options.items[i];
    return NULL;
}

const char *object_option_text(const Object *object, const char *name, const char *otherwise) {
    const ObjectOption *option = object_option(object, name);
    return option ? option->value : otherwise;
}

int64_t object_option_int(const Object *object, const char *name, int64_t otherwise) {
    const ObjectOption *option = object_option(object, name);
    return option ? strtoll(option->value, NULL, 10) : otherwise;
}

const char *object_kind_name(ObjectKind kind) {
    switch (kind) {
    case OBJECT_SCHEMA: return "schema";
    case OBJECT_TABLE: return "table";
    case OBJECT_SOURCE: return "source";
    case OBJECT_VIEW: return "view";
    case OBJECT_MATERIALIZED_VIEW: return "materialized view";
    case OBJECT_INDEX: return "index";
    case OBJECT_CONNECTION: return "connection";
    case OBJECT_SECRET: return "secret";
    case OBJECT_FUNCTION: return "function";
    case OBJECT_SEQUENCE: return "sequence";
    case OBJECT_SINK: return "sink";
    case OBJECT_ROLE: return "role";
    case OBJECT_SYSTEM: return "system relation";
    }
    return "object";
}

int object_find_column(const Object *object, const char *name) {
    for (size_t i = 0; i < object->columns.len; i++) {
        const char *column = object->columns.items[i].name;
        if (column && !strcmp(column, name)) return (int)i;
    }
    return -1;
}

bool object_is_subsource(const Object *object) {
    return object->kind == OBJECT_SOURCE && object->parent;
}

bool object_has_subsources(const Object *object) {
    return object->kind == OBJECT_SOURCE && !object->parent && !object->columns.len;
}

bool object_is_relation(const Object *object) {
    ObjectKind kind = object->kind;
    return kind == OBJECT_TABLE || kind == OBJECT_SOURCE || kind == OBJECT_VIEW ||
           kind == OBJECT_MATERIALIZED_VIEW || kind == OBJECT_SYSTEM;
}

void object_add_option(Object *object, const char *name, const char *value, ObjectId refers_to) {
    Arena *arena = &object->arena;
    ObjectOption option = {arena_strdup(arena, name), value ? arena_strdup(arena, value) : NULL,
                           refers_to};
    list_push(arena, &object->options, option);
}

void object_add_dependencies(Object *object, const IdList *ids) {
    for (size_t i = 0; i < ids->len; i++)
        id_list_add(&object->arena, &object->depends_on, ids->items[i]);
}

void object_reset_dependencies(Object *object) {
    IdList *ids = &object->depends_on;
    ids->len = 0;
    if (object->parent) id_list_add(&object->arena, ids, object->parent);
    for (size_t i = 0; i < object->body.names.len; i++)
        if (object->body.names.items[i].object)
            id_list_add(&object->arena, ids, object->body.names.items[i].object);
    for (size_t i = 0; i < object->options.len; i++)
        if (object->options.items[i].object)
            id_list_add(&object->arena, ids, object->options.items[i].object);
}

void object_copy_comments(Object *object, const Object *from) {
    if (from->comment) object->comment = arena_strdup(&object->arena, from->comment);
    for (size_t i = 0; i < from->columns.len; i++) {
        const Column *column = &from->columns.items[i];
        int at = column->comment ? object_find_column(object, column->name) : -1;
        if (at >= 0)
            object->columns.items[at].comment = arena_strdup(&object->arena, column->comment);
    }
}

BoundSql object_copy_sql(Object *object, const BoundSql *sql) {
    BoundSql copy = {.text = sql->text ? arena_strdup(&object->arena, sql->text) : NULL};
    if (sql->zone) copy.zone = arena_strdup(&object->arena, sql->zone);
    for (size_t i = 0; i < sql->names.len; i++)
        list_push(&object->arena, &copy.names, sql->names.items[i]);
    return copy;
}
