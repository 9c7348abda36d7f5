/* formats/avro/schema.h: an Avro schema as a graph of types, which recursive records make cyclic.
 * Ownership: all of it lives in the arena that parsed it. */
#pragma once

#include "formats/decoder.h"

#include <jansson.h>

enum { AVRO_DEPTH_MAX = 100 };

typedef enum AvroKind {
    AVRO_NULL,
    AVRO_BOOLEAN,
    AVRO_INT,
    AVRO_LONG,
    AVRO_FLOAT,
    AVRO_DOUBLE,
    AVRO_BYTES,
    AVRO_STRING,
    AVRO_RECORD,
    AVRO_ENUM,
    AVRO_FIXED,
    AVRO_ARRAY,
    AVRO_MAP,
    AVRO_UNION,
} AvroKind;

typedef struct AvroLogical {
    const char *name;
    AvroKind kind;
    TypeId type;
    int64_t unit_us; /* Of a time or timestamp; 0 for nanoseconds. */
    size_t size;     /* What a fixed must have; 0 for any. */
} AvroLogical;

typedef struct AvroType AvroType;

typedef struct AvroField {
    const char *name;
    StringList aliases;
    const AvroType *type;
    const json_t *default_value; /* NULL for none. */
} AvroField;

struct AvroType {
    AvroKind kind;
    const char *name; /* Without its namespace; for a type with no name, its kind's. */
    const char *full_name;
    StringList aliases;         /* Without their namespaces. */
    const AvroLogical *logical; /* NULL for none, or for one that is unknown or invalid. */
    const char *connect_name;   /* Kafka Connect's logical type; NULL for none. */
    int precision, scale;       /* Of a decimal; 0 for a big-decimal. */
    size_t size;                /* Of a fixed. */
    LIST(AvroField) fields;
    StringList symbols;
    const char *default_symbol;
    const AvroType *items; /* An array's, or a map's values. */
    LIST(const AvroType *) branches;
};

MUST_USE const AvroType *avro_schema_parse(const FormatSchema *schema, Arena *arena, Error *err);

/* A union's only branch other than null, if it has just one; otherwise `type` itself. */
const AvroType *avro_without_null(const AvroType *type);
bool avro_is_nullable(const AvroType *type);
Type avro_sql_type(const AvroType *type);

/* By its exact name, or else ignoring case. NULL if there is none. */
const AvroField *avro_find_field(const AvroType *record, const char *name);
int avro_find_name(const StringList *names, const char *name); /* -1 if it is not there. */

/* The field's default in Avro's binary encoding. False if it has none that fits its type. */
MUST_USE bool avro_encode_default(const AvroField *field, Arena *arena, Bytes *out);
