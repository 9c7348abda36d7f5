/* formats/protobuf/value.h: Protobuf values as SQL values.
 * Where `values` and `count` stand for one value, they are a scalar or the parts of a message. */
#pragma once

#include "formats/protobuf/message.h"
#include "values/type.h"

/* The type that holds one value of the field, and the type that holds the field. */
TypeId proto_value_type(const ProtoField *field);
TypeId proto_field_type(const ProtoField *field);

/* One value, of proto_value_type. It borrows from the record or is allocated in `arena`. */
MUST_USE bool proto_value(ProtoRead *read, const ProtoField *field, const Datum *values,
                          size_t count, Arena *arena, Datum *out);

/* A field that has a value or is repeated, as a jsonb in the scratch arena. */
MUST_USE bool proto_field_jsonb(ProtoRead *read, const ProtoField *field, const Datum *values,
                                size_t count, Datum *out);
