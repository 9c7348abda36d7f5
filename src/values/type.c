#include "values/forms.h"

/* OID, array's OID, name, SQL name, representation, length, category, preferred, unordered, forms
 */
#define ELEMENT_TYPES(X)                                                                           \
    X(TYPE_BOOL, 1000, "bool", "boolean", REPR_INT, 1, 'B', true, false, bool_forms)               \
    X(TYPE_BYTEA, 1001, "bytea", "bytea", REPR_BYTES, -1, 'U', false, false, bytea_forms)          \
    X(TYPE_CHAR, 1002, "char", "\"char\"", REPR_BYTES, 1, 'Z', false, false, char_forms)           \
    X(TYPE_NAME, 1003, "name", "name", REPR_BYTES, 64, 'S', false, false, text_forms)              \
    X(TYPE_INT8, 1016, "int8", "bigint", REPR_INT, 8, 'N', false, false, int_forms)                \
    X(TYPE_INT2, 1005, "int2", "smallint", REPR_INT, 2, 'N', false, false, int_forms)              \
    X(TYPE_INT4, 1007, "int4", "integer", REPR_INT, 4, 'N', false, false, int_forms)               \
    X(TYPE_TEXT, 1009, "text", "text", REPR_BYTES, -1, 'S', true, false, text_forms)               \
    X(TYPE_OID, 1028, "oid", "oid", REPR_INT, 4, 'N', true, false, oid_forms)                      \
    X(TYPE_JSON, 199, "json", "json", REPR_BYTES, -1, 'U', false, true, json_forms)                \
    X(TYPE_FLOAT4, 1021, "float4", "real", REPR_FLOAT, 4, 'N', false, false, float_forms)          \
    X(TYPE_FLOAT8, 1022, "float8", "double precision", REPR_FLOAT, 8, 'N', true, false,            \
      float_forms)                                                                                 \
    X(TYPE_BPCHAR, 1014, "bpchar", "character", REPR_BYTES, -1, 'S', false, false, bpchar_forms)   \
    X(TYPE_VARCHAR, 1015, "varchar", "character varying", REPR_BYTES, -1, 'S', false, false,       \
      text_forms)                                                                                  \
    X(TYPE_DATE, 1182, "date", "date", REPR_INT, 4, 'D', false, false, date_forms)                 \
    X(TYPE_TIME, 1183, "time", "time without time zone", REPR_INT, 8, 'D', false, false,           \
      time_forms)                                                                                  \
    X(TYPE_TIMESTAMP, 1115, "timestamp", "timestamp without time zone", REPR_INT, 8, 'D', false,   \
      false, timestamp_forms)                                                                      \
    X(TYPE_TIMESTAMPTZ, 1185, "timestamptz", "timestamp with time zone", REPR_INT, 8, 'D', true,   \
      false, timestamptz_forms)                                                                    \
    X(TYPE_INTERVAL, 1187, "interval", "interval", REPR_INTERVAL, 16, 'T', true, false,            \
      interval_forms)                                                                              \
    X(TYPE_NUMERIC, 1231, "numeric", "numeric", REPR_NUMERIC, -1, 'N', false, false,               \
      numeric_forms)                                                                               \
    X(TYPE_REGTYPE, 2211, "regtype", "regtype", REPR_INT, 4, 'N', false, false, regtype_forms)     \
    X(TYPE_REGCLASS, 2210, "regclass", "regclass", REPR_INT, 4, 'N', false, false,                 \
      object_name_forms)                                                                           \
    X(TYPE_REGNAMESPACE, 4090, "regnamespace", "regnamespace", REPR_INT, 4, 'N', false, false,     \
      object_name_forms)                                                                           \
    X(TYPE_REGPROC, 1008, "regproc", "regproc", REPR_INT, 4, 'N', false, false, object_name_forms) \
    X(TYPE_REGPROCEDURE, 2207, "regprocedure", "regprocedure", REPR_INT, 4, 'N', false, false,     \
      object_name_forms)                                                                           \
    X(TYPE_REGROLE, 4097, "regrole", "regrole", REPR_INT, 4, 'N', false, false, object_name_forms) \
    X(TYPE_XID, 1011, "xid", "xid", REPR_INT, 4, 'U', false, false, oid_forms)                     \
    X(TYPE_ACLITEM, 1034, "aclitem", "aclitem", REPR_BYTES, 12, 'U', false, false, text_forms)     \
    X(TYPE_RECORD, 2287, "record", "record", REPR_BYTES, -1, 'P', false, false, record_forms)      \
    X(TYPE_UUID, 2951, "uuid", "uuid", REPR_BYTES, 16, 'U', false, false, uuid_forms)              \
    X(TYPE_JSONB, 3807, "jsonb", "jsonb", REPR_BYTES, -1, 'U', false, false, jsonb_forms)

/* Types that have no arrays: OID, name, SQL name, representation, length, category, unordered,
 * forms */
#define LONE_TYPES(X)                                                                              \
    X(TYPE_UNKNOWN, "unknown", "unknown", REPR_BYTES, -2, 'X', false, text_forms)                  \
    X(TYPE_NODE_TREE, "pg_node_tree", "pg_node_tree", REPR_BYTES, -1, 'Z', false, text_forms)      \
    X(TYPE_VOID, "void", "void", REPR_INT, 4, 'P', true, void_forms)                               \
    X(TYPE_ANY, "any", "\"any\"", REPR_INT, 4, 'P', true, pseudo_forms)                            \
    X(TYPE_ANYARRAY, "anyarray", "anyarray", REPR_BYTES, -1, 'P', true, pseudo_forms)              \
    X(TYPE_TRIGGER, "trigger", "trigger", REPR_INT, 4, 'P', true, pseudo_forms)                    \
    X(TYPE_ANYELEMENT, "anyelement", "anyelement", REPR_INT, 4, 'P', true, pseudo_forms)           \
    X(TYPE_ANYNONARRAY, "anynonarray", "anynonarray", REPR_INT, 4, 'P', true, pseudo_forms)        \
    X(TYPE_ANYCOMPATIBLE, "anycompatible", "anycompatible", REPR_INT, 4, 'P', true, pseudo_forms)  \
    X(TYPE_ANYCOMPATIBLEARRAY, "anycompatiblearray", "anycompatiblearray", REPR_BYTES, -1, 'P',    \
      true, pseudo_forms)

/* Arrays that count from 0, and are written without braces: OID, name, element */
#define VECTOR_TYPES(X)                                                                            \
    X(TYPE_INT2VECTOR, "int2vector", TYPE_INT2)                                                    \
    X(TYPE_OIDVECTOR, "oidvector", TYPE_OID)

static bool pseudo_receive(Type type, Bytes binary, Arena *arena, Datum *out, Error *err) {
    return error_set(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "cannot accept a value of type %s",
                     type_info(type.id)->name);
}

static bool pseudo_parse(Type type, Bytes text, const TextStyle *style, Arena *arena, Datum *out,
                         Error *err) {
    return pseudo_receive(type, text, arena, out, err);
}

/* No value of these types can be made, so none is ever written. */
static const TypeForms pseudo_forms = {.parse = pseudo_parse, .receive = pseudo_receive};

#define ELEMENT_ROWS(id, array, name, sql_name, repr, length, category, preferred, unordered,      \
                     forms)                                                                        \
    {                                                                                              \
        id,        name,      sql_name, repr,      length,  category,                              \
        preferred, unordered, array,    TYPE_NONE, &(forms)},                                      \
        {array, "_" name,  sql_name "[]", REPR_BYTES, -1,          (category) == 'P' ? 'P' : 'A',  \
         false, unordered, TYPE_NONE,     id,         &array_forms},
#define LONE_ROW(id, name, sql_name, repr, length, category, unordered, forms)                     \
    {id, name, sql_name, repr, length, category, false, unordered, TYPE_NONE, TYPE_NONE, &(forms)},
#define VECTOR_ROW(id, name, element)                                                              \
    {id, name, name, REPR_BYTES, -1, 'A', false, false, TYPE_NONE, element, &vector_forms},

const TypeInfo type_table[] = {ELEMENT_TYPES(ELEMENT_ROWS) LONE_TYPES(LONE_ROW)
                                   VECTOR_TYPES(VECTOR_ROW)};
const size_t type_count = COUNT_OF(type_table);

#define ELEMENT_PLACES(id, ...) PLACE_##id, PLACE_ARRAY_##id,
#define LONE_PLACE(id, ...) PLACE_##id,
enum { NO_PLACE, ELEMENT_TYPES(ELEMENT_PLACES) LONE_TYPES(LONE_PLACE) VECTOR_TYPES(LONE_PLACE) };

/* By OID: one more than the type's index in the table. */
#define ELEMENT_SLOTS(id, array, ...) [id] = PLACE_##id, [array] = PLACE_ARRAY_##id,
#define LONE_SLOT(id, ...) [id] = PLACE_##id,
static const uint8_t places[] = {ELEMENT_TYPES(ELEMENT_SLOTS) LONE_TYPES(LONE_SLOT)
                                     VECTOR_TYPES(LONE_SLOT)};

const TypeInfo *type_info(TypeId id) {
    return (size_t)id < COUNT_OF(places) && places[id] ? &type_table[places[id] - 1] : NULL;
}

const TypeInfo *type_by_name(const char *name) {
    for (size_t i = 0; i < type_count; i++)
        if (!strcmp(type_table[i].name, name)) return &type_table[i];
    return NULL;
}

bool type_is_array(TypeId id) { return type_info(id)->forms == &array_forms; }

bool type_needs_names(TypeId id) {
    const TypeInfo *info = type_info(id);
    return info && (info->element ? type_info(info->element) : info)->forms == &object_name_forms;
}

bool datum_fit(Type type, bool is_explicit, Arena *arena, Datum *value, Error *err) {
    if (type.mod < 0) return true;
    const TypeForms *forms = type_info(type.id)->forms;
    return !forms->fit || forms->fit(type, is_explicit, arena, value, err);
}

bool datum_parse(Type type, Bytes text, const TextStyle *style, Arena *arena, Datum *out,
                 Error *err) {
    return type_info(type.id)->forms->parse(type, text, style, arena, out, err) &&
           datum_fit(type, false, arena, out, err);
}

bool datum_receive(Type type, Bytes binary, Arena *arena, Datum *out, Error *err) {
    return type_info(type.id)->forms->receive(type, binary, arena, out, err) &&
           datum_fit(type, false, arena, out, err);
}

void datum_print(Type type, Datum value, const TextStyle *style, Buf *out) {
    type_info(type.id)->forms->print(type, value, style, out);
}

void datum_send(Type type, Datum value, Buf *out) {
    type_info(type.id)->forms->send(type, value, out);
}

void datum_send_sized(Type type, const Datum *value, Buf *out) {
    buf_put_be(out, UINT32_MAX, 4);
    if (!value) return;
    size_t start = out->len;
    datum_send(type, *value, out);
    uint32_t len = __builtin_bswap32((uint32_t)(out->len - start));
    memcpy(out->data + start - 4, &len, 4);
}
