/* values/json_forms.c: the text and binary forms of json and jsonb, and jsonb's order.
 * A json value is its own text, checked once. */
#include "values/encoding.h"
#include "values/forms.h"
#include "values/json_scan.h"
#include "values/jsonb.h"
#include "values/numeric.h"
#include "values/utf8.h"

enum { WIRE_VERSION = 1, INDENT = 4 };

static bool parse_json(Type type, Bytes text, const TextStyle *style, Arena *arena, Datum *out,
                       Error *err) {
    JsonScan scan = json_scan_of(text, arena, err);
    out->bytes = text;
    return (json_scan_skip(&scan) && json_scan_finish(&scan)) || json_input_error(err);
}

static void print_json(Type type, Datum value, const TextStyle *style, Buf *out) {
    buf_add(out, value.bytes);
}

static bool receive_json(Type type, Bytes binary, Arena *arena, Datum *out, Error *err) {
    return utf8_validate(binary, err) && parse_json(type, binary, NULL, arena, out, err);
}

static void send_json(Type type, Datum value, Buf *out) { buf_add(out, value.bytes); }

const TypeForms json_forms = {parse_json, print_json, receive_json, send_json};

static void print_token(const JsonbStep *step, Buf *out) {
    if (step->has_key) {
        json_quote(step->key, out);
        buf_str(out, ": ");
    }
    switch (jsonb_kind(step->value)) {
    case JSON_KIND_NULL: buf_str(out, "null"); break;
    case JSON_KIND_STRING: json_quote(jsonb_string(step->value), out); break;
    case JSON_KIND_NUMBER: numeric_print(jsonb_number(step->value), out); break;
    case JSON_KIND_FALSE: buf_str(out, "false"); break;
    case JSON_KIND_TRUE: buf_str(out, "true"); break;
    case JSON_KIND_ARRAY: buf_byte(out, step->closes ? ']' : '['); break;
    case JSON_KIND_OBJECT: buf_byte(out, step->closes ? '}' : '{'); break;
    }
}

static void print_step(const JsonbStep *step, void *out) {
    if (step->index) buf_str(out, ", ");
    print_token(step, out);
}

static void print_pretty_step(const JsonbStep *step, void *context) {
    Buf *out = context;
    if (out->len > VALUE_MAX_BYTES) return;
    if (step->index) buf_byte(out, ',');
    if (step->depth || step->closes) buf_printf(out, "\n%*s", (int)step->depth * INDENT, "");
    print_token(step, out);
}

void jsonb_print(Bytes value, Buf *out) { jsonb_walk(value, print_step, out); }
void jsonb_print_pretty(Bytes value, Buf *out) { jsonb_walk(value, print_pretty_step, out); }

static bool parse_jsonb(Type type, Bytes text, const TextStyle *style, Arena *arena, Datum *out,
                        Error *err) {
    JsonbBuilder builder = jsonb_builder(arena);
    builder.is_bounded = style && style->is_bounded;
    return jsonb_add_json(&builder, text, err) && jsonb_finish(&builder, out, err);
}

static void print_jsonb(Type type, Datum value, const TextStyle *style, Buf *out) {
    jsonb_print(value.bytes, out);
}

static bool receive_jsonb(Type type, Bytes binary, Arena *arena, Datum *out, Error *err) {
    if (!binary.len || binary.ptr[0] != WIRE_VERSION) return input_binary_error(type.id, err);
    Bytes text = bytes_of(binary.ptr + 1, binary.len - 1);
    return utf8_validate(text, err) && parse_jsonb(type, text, NULL, arena, out, err);
}

static void send_jsonb(Type type, Datum value, Buf *out) {
    buf_byte(out, WIRE_VERSION);
    jsonb_print(value.bytes, out);
}

/* Sort bytes, a stored format: each value's rank, then a string's text and a zero, a number's sort
 * bytes, or a container's count and its items. Ranks start above the bytes that keys escape. */
enum { RANK_LONE_EMPTY_ARRAY = 2, RANK_OF_KINDS };

static void put_sort_text(Buf *out, Bytes text) {
    buf_add(out, text);
    buf_byte(out, 0);
}

static void sort_step(const JsonbStep *step, void *out) {
    if (step->closes) return;
    if (step->has_key) put_sort_text(out, step->key);
    JsonbItems items = jsonb_items(step->value);
    /* PostgreSQL puts an empty array before the scalars, but only at the top. */
    bool is_least = !step->depth && items.kind == JSON_KIND_ARRAY && !items.count;
    buf_byte(out, (uint8_t)(is_least ? RANK_LONE_EMPTY_ARRAY : RANK_OF_KINDS + items.kind));
    if (items.kind == JSON_KIND_STRING)
        put_sort_text(out, jsonb_string(step->value));
    else if (items.kind == JSON_KIND_NUMBER)
        numeric_forms.sort_bytes(type_of(TYPE_NUMERIC),
                                 (Datum){.numeric = jsonb_number(step->value)}, out);
    else if (json_is_container(items.kind))
        key_put(out, type_of(TYPE_INT8), (SortKey){0}, &(Datum){.i = (int64_t)items.count});
}

static void jsonb_sort_bytes(Type type, Datum value, Buf *out) {
    jsonb_walk(value.bytes, sort_step, out);
}

const TypeForms jsonb_forms = {parse_jsonb, print_jsonb, receive_jsonb,
                               send_jsonb,  NULL,        jsonb_sort_bytes};
