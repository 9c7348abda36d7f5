/* formats/debezium/value.h: one field of a change event, held as jsonb, to a column's type. */
#pragma once

#include "formats/json_field.h"
#include "values/jsonb.h"

typedef struct TimeEncoding TimeEncoding;

/* What a schema says of a field, or of its elements. A zeroed one stands for no schema. */
typedef struct FieldEncoding {
    bool is_known, is_binary, is_decimal;
    int scale;
    const TimeEncoding *time;
} FieldEncoding;

const TimeEncoding *debezium_time_encoding(Bytes connect_name); /* NULL if it names none. */

/* True for what Debezium sends in place of a TOAST value that did not change. */
bool debezium_is_placeholder(Bytes value);

/* For a value other than null. `scan` gives the arena and the error. */
MUST_USE bool debezium_convert(const JsonTarget *target, const FieldEncoding *encoding, Bytes value,
                               JsonScan *scan, Datum *out);

/* Parts of jsonb values. What is missing or of another kind has a NULL `ptr`, and may be passed on.
 */
static inline bool part_is(Bytes value, JsonKind kind) {
    return value.ptr && jsonb_kind(value) == kind;
}

static inline Bytes part_named(Bytes object, const char *name) {
    size_t index;
    if (!part_is(object, JSON_KIND_OBJECT)) return (Bytes){0};
    JsonbItems items = jsonb_items(object);
    return jsonb_find(&items, bytes_of_str(name), &index) ? jsonb_value_at(&items, index)
                                                          : (Bytes){0};
}

static inline Bytes part_text(Bytes value) {
    return part_is(value, JSON_KIND_STRING) ? jsonb_string(value) : (Bytes){0};
}

static inline bool part_says(Bytes value, const char *text) {
    return bytes_equal(part_text(value), bytes_of_str(text));
}

MUST_USE bool part_integer(Bytes value, int64_t *out);
