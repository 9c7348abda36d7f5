/* catalog/object_codec.c: one table of fields per struct drives both directions. */
#include "catalog/object_codec.h"

enum { OBJECT_FORMAT_VERSION = 1 };

typedef enum FieldType { FIELD_BOOL, FIELD_INT32, FIELD_TEXT, FIELD_BYTES, FIELD_STRUCT } FieldType;

typedef struct Field {
    unsigned tag; /* Stored, and never reused. 0 ends a table. */
    FieldType type;
    size_t offset;
    const struct Field *fields; /* Of a FIELD_STRUCT. */
    size_t item_size;           /* Not 0 for a list. */
} Field;

/* What every LIST looks like. */
typedef LIST(uint8_t) AnyList;

#define ONE(T, member, type, fields) type, offsetof(T, member), fields, 0
#define MANY(T, member, type, fields)                                                              \
    type, offsetof(T, member), fields, sizeof(*((T *)NULL)->member.items)

_Static_assert(sizeof(TypeId) == 4 && sizeof(ObjectKind) == 4 && sizeof(Identity) == 4,
               "enums are stored as FIELD_INT32");

static const Field type_fields[] = {
    {1, ONE(Type, id, FIELD_INT32, NULL)},
    {2, ONE(Type, mod, FIELD_INT32, NULL)},
    {0},
};

static const Field binding_fields[] = {
    {1, ONE(NameBinding, offset, FIELD_INT32, NULL)},
    {2, ONE(NameBinding, object, FIELD_INT32, NULL)},
    {3, ONE(NameBinding, columns, FIELD_INT32, NULL)},
    {0},
};

static const Field sql_fields[] = {
    {1, ONE(BoundSql, text, FIELD_TEXT, NULL)},
    {2, MANY(BoundSql, names, FIELD_STRUCT, binding_fields)},
    {3, ONE(BoundSql, zone, FIELD_TEXT, NULL)},
    {0},
};

static const Field column_fields[] = {
    {1, ONE(Column, name, FIELD_TEXT, NULL)},
    {2, ONE(Column, type, FIELD_STRUCT, type_fields)},
    {3, ONE(Column, not_null, FIELD_BOOL, NULL)},
    {4, ONE(Column, default_value, FIELD_STRUCT, sql_fields)},
    {5, ONE(Column, sequence, FIELD_INT32, NULL)},
    {6, ONE(Column, identity, FIELD_INT32, NULL)},
    {7, ONE(Column, comment, FIELD_TEXT, NULL)},
    {8, ONE(Column, has_floor, FIELD_BOOL, NULL)},
    {0},
};

static const Field check_fields[] = {
    {1, ONE(Check, name, FIELD_TEXT, NULL)},
    {2, ONE(Check, condition, FIELD_STRUCT, sql_fields)},
    {3, ONE(Check, id, FIELD_INT32, NULL)},
    {0},
};

static const Field option_fields[] = {
    {1, ONE(ObjectOption, name, FIELD_TEXT, NULL)},
    {2, ONE(ObjectOption, value, FIELD_TEXT, NULL)},
    {3, ONE(ObjectOption, object, FIELD_INT32, NULL)},
    {0},
};

static const Field sort_key_fields[] = {
    {1, ONE(SortKey, column, FIELD_INT32, NULL)},
    {2, ONE(SortKey, descending, FIELD_BOOL, NULL)},
    {3, ONE(SortKey, nulls_first, FIELD_BOOL, NULL)},
    {4, ONE(SortKey, exact, FIELD_BOOL, NULL)},
    {0},
};

static const Field layout_fields[] = {
    {1, MANY(Layout, types, FIELD_STRUCT, type_fields)},
    {2, MANY(Layout, key, FIELD_STRUCT, sort_key_fields)},
    {3, MANY(Layout, order, FIELD_STRUCT, sort_key_fields)},
    {4, ONE(Layout, chunked, FIELD_BOOL, NULL)},
    {0},
};

static const Field grant_fields[] = {
    {1, ONE(Grant, grantee, FIELD_INT32, NULL)},
    {2, ONE(Grant, privileges, FIELD_INT32, NULL)},
    {0},
};

static const Field role_fields[] = {
    {1, ONE(Role, superuser, FIELD_BOOL, NULL)},   {2, ONE(Role, login, FIELD_BOOL, NULL)},
    {3, ONE(Role, inherit, FIELD_BOOL, NULL)},     {4, ONE(Role, verifier, FIELD_TEXT, NULL)},
    {5, MANY(Role, member_of, FIELD_INT32, NULL)}, {0},
};

static const Field object_fields[] = {
    {1, ONE(Object, id, FIELD_INT32, NULL)},
    {2, ONE(Object, kind, FIELD_INT32, NULL)},
    {3, ONE(Object, schema, FIELD_INT32, NULL)},
    {4, ONE(Object, name, FIELD_TEXT, NULL)},
    {5, ONE(Object, create_sql, FIELD_TEXT, NULL)},
    {6, MANY(Object, depends_on, FIELD_INT32, NULL)},
    {7, ONE(Object, parent, FIELD_INT32, NULL)},
    {8, MANY(Object, options, FIELD_STRUCT, option_fields)},
    {9, MANY(Object, columns, FIELD_STRUCT, column_fields)},
    {10, MANY(Object, checks, FIELD_STRUCT, check_fields)},
    {11, ONE(Object, body, FIELD_STRUCT, sql_fields)},
    {12, MANY(Object, results, FIELD_STRUCT, column_fields)},
    {13, ONE(Object, returns_set, FIELD_BOOL, NULL)},
    {14, ONE(Object, strict, FIELD_BOOL, NULL)},
    {15, ONE(Object, stored, FIELD_BOOL, NULL)},
    {16, ONE(Object, layout, FIELD_STRUCT, layout_fields)},
    {17, ONE(Object, unique, FIELD_BOOL, NULL)},
    {18, ONE(Object, append_only, FIELD_BOOL, NULL)},
    {19, ONE(Object, upsert, FIELD_BOOL, NULL)},
    {20, ONE(Object, plan, FIELD_BYTES, NULL)},
    {21, ONE(Object, semantics, FIELD_INT32, NULL)},
    {22, ONE(Object, skip_errors, FIELD_BOOL, NULL)},
    {23, ONE(Object, time_zone, FIELD_TEXT, NULL)},
    {24, ONE(Object, zoned, FIELD_BOOL, NULL)},
    {30, ONE(Object, version, FIELD_INT32, NULL)},
    {40, ONE(Object, owner, FIELD_INT32, NULL)},
    {41, ONE(Object, has_grants, FIELD_BOOL, NULL)},
    {42, MANY(Object, grants, FIELD_STRUCT, grant_fields)},
    {43, ONE(Object, role, FIELD_STRUCT, role_fields)},
    {50, ONE(Object, comment, FIELD_TEXT, NULL)},
    {0},
};

static void encode_struct(const Field *fields, const uint8_t *base, Buf *out);

/* Returns false if the value is zero, and so need not be stored. */
static bool encode_value(const Field *field, const void *at, Buf *out) {
    switch (field->type) {
    case FIELD_BOOL: buf_put_int(out, *(const bool *)at); return *(const bool *)at;
    case FIELD_INT32: buf_put_int(out, *(const int32_t *)at); return *(const int32_t *)at != 0;
    case FIELD_TEXT: {
        const char *text = *(const char *const *)at;
        if (text) buf_str(out, text);
        return text != NULL;
    }
    case FIELD_BYTES: buf_add(out, *(const Bytes *)at); break;
    case FIELD_STRUCT: encode_struct(field->fields, at, out); break;
    }
    return out->len > 0;
}

static void encode_struct(const Field *fields, const uint8_t *base, Buf *out) {
    Buf value = {0};
    for (const Field *field = fields; field->tag; field++) {
        AnyList list = {.items = (uint8_t *)base + field->offset, .len = 1};
        if (field->item_size) memcpy(&list, base + field->offset, sizeof list);
        for (size_t i = 0; i < list.len; i++) {
            value.len = 0;
            bool is_set = encode_value(field, list.items + i * field->item_size, &value);
            if (!is_set && !field->item_size) continue;
            buf_put_uint(out, field->tag);
            buf_put_bytes(out, buf_bytes(&value));
        }
    }
    buf_free(&value);
}

void object_encode(const Object *object, Buf *out) {
    buf_put_uint(out, OBJECT_FORMAT_VERSION);
    encode_struct(object_fields, (const uint8_t *)object, out);
}

static bool decode_struct(const Field *fields, Reader in, uint8_t *base, Arena *arena);

static bool decode_value(const Field *field, Bytes value, void *at, Arena *arena) {
    Reader in = reader_of(value);
    switch (field->type) {
    case FIELD_BOOL: *(bool *)at = reader_int(&in) != 0; break;
    case FIELD_INT32: *(int32_t *)at = (int32_t)reader_int(&in); break;
    case FIELD_TEXT: *(const char **)at = arena_str(arena, value); break;
    case FIELD_BYTES: *(Bytes *)at = arena_bytes(arena, value); break;
    case FIELD_STRUCT: return decode_struct(field->fields, in, at, arena);
    }
    return !in.failed;
}

static void *append_item(void *at, size_t item_size, Arena *arena) {
    AnyList list;
    memcpy(&list, at, sizeof list);
    if (list.len >= list.cap)
        list.items = list_grow(arena, list.items, list.len, &list.cap, item_size);
    void *item = memset(list.items + list.len++ * item_size, 0, item_size);
    memcpy(at, &list, sizeof list);
    return item;
}

static bool decode_struct(const Field *fields, Reader in, uint8_t *base, Arena *arena) {
    while (in.left) {
        uint64_t tag = reader_uint(&in);
        Bytes value = reader_bytes(&in);
        if (in.failed) return false;
        const Field *field = fields;
        while (field->tag && field->tag != tag) field++;
        if (!field->tag) continue;
        void *at = base + field->offset;
        if (field->item_size) at = append_item(at, field->item_size, arena);
        if (!decode_value(field, value, at, arena)) return false;
    }
    return true;
}

Object *object_decode(Bytes bytes, Error *err) {
    Reader in = reader_of(bytes);
    if (reader_uint(&in) > OBJECT_FORMAT_VERSION) {
        error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                   "the catalog was written by a later release of Freshet");
        return NULL;
    }
    Object *object = object_new(NO_OBJECT, 0, NO_OBJECT, "");
    if (decode_struct(object_fields, in, (uint8_t *)object, &object->arena) && object->id &&
        object->kind)
        return object;
    object_release(object);
    error_fill(err, SQLSTATE_DATA_CORRUPTED, "an object in the catalog is malformed");
    return NULL;
}
