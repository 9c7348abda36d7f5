/* values/type.h: the SQL types, one table row each, and their text and binary forms.
 * Threads: everything here is safe on any thread. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "values/datum.h"

/* PostgreSQL's OIDs. */
typedef enum TypeId {
    TYPE_NONE = 0,
    TYPE_BOOL = 16,
    TYPE_BYTEA = 17,
    TYPE_CHAR = 18,
    TYPE_NAME = 19,
    TYPE_INT8 = 20,
    TYPE_INT2 = 21,
    TYPE_INT2VECTOR = 22,
    TYPE_INT4 = 23,
    TYPE_REGPROC = 24,
    TYPE_TEXT = 25,
    TYPE_OID = 26,
    TYPE_XID = 28,
    TYPE_OIDVECTOR = 30,
    TYPE_JSON = 114,
    TYPE_NODE_TREE = 194,
    TYPE_FLOAT4 = 700,
    TYPE_FLOAT8 = 701,
    TYPE_UNKNOWN = 705,
    TYPE_ACLITEM = 1033,
    TYPE_BPCHAR = 1042,
    TYPE_VARCHAR = 1043,
    TYPE_DATE = 1082,
    TYPE_TIME = 1083,
    TYPE_TIMESTAMP = 1114,
    TYPE_TIMESTAMPTZ = 1184,
    TYPE_INTERVAL = 1186,
    TYPE_NUMERIC = 1700,
    TYPE_REGPROCEDURE = 2202,
    TYPE_REGCLASS = 2205,
    TYPE_REGTYPE = 2206,
    TYPE_RECORD = 2249,
    TYPE_VOID = 2278,
    TYPE_UUID = 2950,
    TYPE_JSONB = 3802,
    TYPE_REGNAMESPACE = 4089,
    TYPE_REGROLE = 4096,

    /* Arrays that code names. The rest are found through TypeInfo.array. */
    TYPE_CHAR_ARRAY = 1002,
    TYPE_NAME_ARRAY = 1003,
    TYPE_INT2_ARRAY = 1005,
    TYPE_INT4_ARRAY = 1007,
    TYPE_TEXT_ARRAY = 1009,
    TYPE_INT8_ARRAY = 1016,
    TYPE_FLOAT8_ARRAY = 1022,
    TYPE_OID_ARRAY = 1028,
    TYPE_ACLITEM_ARRAY = 1034,
    TYPE_INTERVAL_ARRAY = 1187,
    TYPE_REGTYPE_ARRAY = 2211,

    /* Only in function signatures. */
    TYPE_ANY = 2276,
    TYPE_ANYARRAY = 2277,
    TYPE_TRIGGER = 2279, /* Nothing has it, but tools name it to leave out trigger functions. */
    TYPE_ANYELEMENT = 2283,
    TYPE_ANYNONARRAY = 2776,
    TYPE_ANYCOMPATIBLE = 5077,
    TYPE_ANYCOMPATIBLEARRAY = 5078,
} TypeId;

typedef struct Type {
    TypeId id;
    int32_t mod; /* PostgreSQL's typmod: -1 for none. An array's applies to its elements. */
} Type;

enum { NAME_MAX_BYTES = 63 };
enum { MOD_BIAS = 4 }; /* Added to a length or precision in a modifier. */

static inline Type type_of(TypeId id) { return (Type){id, -1}; }

typedef LIST(Type) TypeList;

/* Which member of a Datum a type uses. */
typedef enum Repr { REPR_INT, REPR_FLOAT, REPR_NUMERIC, REPR_INTERVAL, REPR_BYTES } Repr;

typedef struct TimeZone TimeZone;

/* The names that a session knows objects by. `type` is regclass or one of its kin. */
typedef struct ObjectNames {
    void *session;
    bool (*find)(void *session, TypeId type, const char *name, uint32_t *oid, Error *err);
    bool (*print)(void *session, TypeId type, uint32_t oid, Buf *out); /* False if it has none. */
} ObjectNames;

/* The settings that text forms depend on. Zeroed means UTC, shortest floats and no clock. */
typedef struct TextStyle {
    const TimeZone *zone;
    bool short_floats; /* extra_float_digits <= 0, which is then in float_digits. */
    int float_digits;
    bool has_now;             /* Without it, input such as 'now' and 'today' is refused. */
    int64_t now;              /* The transaction's start, as a timestamptz. */
    const ObjectNames *names; /* NULL outside a session. */
    bool is_bounded;          /* Refuses input that would cost far more to read than its length. */
} TextStyle;

/* How one family of types is read, written and ordered. Results may borrow from the input bytes;
 * anything else is allocated in `arena`. `parse` and `receive` ignore the type's modifier. */
typedef struct TypeForms {
    bool (*parse)(Type type, Bytes text, const TextStyle *style, Arena *arena, Datum *out,
                  Error *err);
    void (*print)(Type type, Datum value, const TextStyle *style, Buf *out);
    bool (*receive)(Type type, Bytes binary, Arena *arena, Datum *out, Error *err);
    void (*send)(Type type, Datum value, Buf *out);
    /* Rounds, pads or rejects a value for `type.mod`. NULL if the type takes no modifier. */
    bool (*fit)(Type type, bool is_explicit, Arena *arena, Datum *value, Error *err);
    /* Appends bytes whose memcmp order, shorter first, is the type's order, and which are equal
     * exactly when the values are. NULL for REPR_INT, REPR_FLOAT and bytes that order themselves.
     */
    void (*sort_bytes)(Type type, Datum value, Buf *out);
} TypeForms;

typedef struct TypeInfo {
    TypeId id;
    const char *name;     /* As in pg_type: "int4", "_int4". */
    const char *sql_name; /* As in messages: "integer". */
    Repr repr;
    int16_t length; /* pg_type.typlen */
    char category;  /* pg_type.typcategory */
    bool preferred;
    bool unordered;        /* Has no equality or order in SQL, as json has none. */
    TypeId array, element; /* TYPE_NONE where there is none. */
    const TypeForms *forms;
} TypeInfo;

extern const TypeInfo type_table[];
extern const size_t type_count;

const TypeInfo *type_info(TypeId id);              /* O(1). NULL for an OID that we do not have. */
const TypeInfo *type_by_name(const char *name);    /* By pg_type name; NULL if there is none. */
const char *type_display(Arena *arena, Type type); /* As format_type: "numeric(12,2)[]". */

bool type_is_array(TypeId id);    /* A vector has elements too, but is not one. */
bool type_needs_names(TypeId id); /* Its text form goes through ObjectNames. */

/* Turns the numbers in `numeric(12,2)` or `varchar(5)` into a modifier. An interval's are
 * PostgreSQL's mask of fields (0x7fff for all) and then, if there is one, the precision. */
MUST_USE bool type_modifier(TypeId id, const int *args, size_t count, int32_t *mod, Error *err);

/* These two also fit the value to `type.mod`, as an assignment does. `text` is valid UTF-8. */
MUST_USE bool datum_parse(Type type, Bytes text, const TextStyle *style, Arena *arena, Datum *out,
                          Error *err);
MUST_USE bool datum_receive(Type type, Bytes binary, Arena *arena, Datum *out, Error *err);
MUST_USE bool datum_fit(Type type, bool is_explicit, Arena *arena, Datum *value, Error *err);
void datum_print(Type type, Datum value, const TextStyle *style, Buf *out);
void datum_send(Type type, Datum value, Buf *out);
/* After its length in 32 bits, as arrays and records hold it. NULL is SQL's NULL: a length of -1.
 */
void datum_send_sized(Type type, const Datum *value, Buf *out);
