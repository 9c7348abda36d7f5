/* values/jsonb.h: jsonb values, as REPR_BYTES.
 * Stored format: a value's last byte is its kind. Before it comes a string's text, a number's
 * exact bytes, or a container's items, the offset at which each ends and the count of values. The
 * offsets and the count take 1, 2 or 4 bytes each, the fewest that hold the items' size; the last
 * byte's high half says which. An object's items are bare keys and values in turn, with the keys
 * unique, shorter ones first and then in byte order.
 * So a document has one form, is built by appending, and each value in it is a jsonb as it lies.
 * Ownership: what is read from a value borrows from it. */
#pragma once

#include "values/type.h"

/* In the order in which jsonb values compare. */
typedef enum JsonKind {
    JSON_KIND_NULL,
    JSON_KIND_STRING,
    JSON_KIND_NUMBER,
    JSON_KIND_FALSE,
    JSON_KIND_TRUE,
    JSON_KIND_ARRAY,
    JSON_KIND_OBJECT
} JsonKind;

static inline bool json_is_container(JsonKind kind) { return kind >= JSON_KIND_ARRAY; }
const char *json_kind_name(JsonKind kind); /* As jsonb_typeof gives it. */

static inline JsonKind jsonb_kind(Bytes value) { return value.ptr[value.len - 1] & 0x0f; }
static inline Bytes jsonb_string(Bytes value) { return bytes_of(value.ptr, value.len - 1); }
Numeric jsonb_number(Bytes value);
Bytes jsonb_literal(JsonKind kind); /* null, false or true. */

/* An array's elements or an object's members, each reached in O(1). A scalar has none. */
typedef struct JsonbItems {
    JsonKind kind;
    size_t count, width;
    const uint8_t *start, *ends;
} JsonbItems;

JsonbItems jsonb_items(Bytes value);
Bytes jsonb_value_at(const JsonbItems *items, size_t index);
Bytes jsonb_key_at(const JsonbItems *object, size_t index);
bool jsonb_find(const JsonbItems *object, Bytes key, size_t *index); /* In O(log count). */

/* Visits a value and all within it, in order and without recursion. */
typedef struct JsonbStep {
    bool closes; /* The container `value` ends; else `value` starts. */
    Bytes value;
    bool has_key;
    Bytes key;
    size_t index, depth; /* Its place in its container, and how many containers it is in. */
} JsonbStep;

void jsonb_walk(Bytes value, void (*visit)(const JsonbStep *step, void *context), void *context);

void jsonb_print(Bytes value, Buf *out);
void jsonb_print_pretty(Bytes value,
                        Buf *out); /* Stops early once `out` is too long for a value. */

typedef struct JsonbOpen {
    JsonKind kind;
    size_t start, first_end;
} JsonbOpen;

/* Takes one value, piece by piece. Keys may come in any order; of equal ones the last is kept. */
typedef struct JsonbBuilder {
    Buf buf;
    LIST(uint32_t) ends;
    LIST(JsonbOpen) open;
    bool is_bounded;                  /* As in a TextStyle. */
    size_t sorted_bytes, wide_digits; /* The work that the value's size does not show. */
} JsonbBuilder;

static inline JsonbBuilder jsonb_builder(Arena *arena) { return (JsonbBuilder){{.arena = arena}}; }
static inline JsonbBuilder jsonb_bounded_builder(Arena *arena) {
    return (JsonbBuilder){{.arena = arena}, .is_bounded = true};
}
void jsonb_open(JsonbBuilder *builder, JsonKind kind);
void jsonb_close(JsonbBuilder *builder);
void jsonb_add_key(JsonbBuilder *builder, Bytes key);
void jsonb_add(JsonbBuilder *builder, Bytes value);
void jsonb_add_string(JsonbBuilder *builder, Bytes text);
void jsonb_add_number(JsonbBuilder *builder, Numeric finite);
MUST_USE bool jsonb_add_json(JsonbBuilder *builder, Bytes json_text, Error *err);

/* Fails once the value has passed a limit on values or a bound. Loops that input controls call it.
 */
MUST_USE bool jsonb_check_size(const JsonbBuilder *builder, Error *err);
MUST_USE bool jsonb_finish(const JsonbBuilder *builder, Datum *out, Error *err);

static inline int jsonb_key_compare(Bytes a, Bytes b) {
    return a.len != b.len ? (a.len > b.len) - (a.len < b.len) : bytes_compare(a, b);
}
