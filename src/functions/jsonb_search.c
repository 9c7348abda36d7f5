/* functions/jsonb_search.c: whether a jsonb value contains another, or has a key. */
#include "functions/json.h"
#include "values/numeric.h"

/* `b` is a scalar. */
static bool scalars_equal(Bytes a, Bytes b) {
    if (jsonb_kind(a) != JSON_KIND_NUMBER || jsonb_kind(b) != JSON_KIND_NUMBER)
        return bytes_equal(a, b);
    return !numeric_compare(jsonb_number(a), jsonb_number(b));
}

static bool holds(Bytes whole, Bytes part, bool *found, Call *call);

static bool some_element_holds(const JsonbItems *array, Bytes part, bool *found, Call *call) {
    *found = false;
    if (!call_spend(call, array->count)) return false;
    for (size_t i = 0; i < array->count && !*found; i++)
        if (!holds(jsonb_value_at(array, i), part, found, call)) return false;
    return true;
}

static bool holds(Bytes whole, Bytes part, bool *found, Call *call) {
    JsonbItems within = jsonb_items(whole), wanted = jsonb_items(part);
    *found =
        json_is_container(wanted.kind) ? within.kind == wanted.kind : scalars_equal(whole, part);
    if (wanted.count && !stack_check(call->err)) return false;
    for (size_t i = 0, index; i < wanted.count && *found; i++) {
        Bytes value = jsonb_value_at(&wanted, i);
        if (wanted.kind == JSON_KIND_ARRAY) {
            if (!some_element_holds(&within, value, found, call)) return false;
            continue;
        }
        *found = jsonb_find(&within, jsonb_key_at(&wanted, i), &index);
        if (*found && !holds(jsonb_value_at(&within, index), value, found, call)) return false;
    }
    return true;
}

/* Only at the top does an array contain a bare scalar. */
static bool containment(Bytes whole, Bytes part, Datum *out, Call *call) {
    JsonbItems within = jsonb_items(whole);
    bool found = false;
    bool ok = within.kind == JSON_KIND_ARRAY && !json_is_container(jsonb_kind(part))
                  ? some_element_holds(&within, part, &found, call)
                  : holds(whole, part, &found, call);
    out->i = found;
    return ok;
}

static bool contains(Call *call, const Datum *args, Datum *out) {
    return containment(args[0].bytes, args[1].bytes, out, call);
}

static bool contained(Call *call, const Datum *args, Datum *out) {
    return containment(args[1].bytes, args[0].bytes, out, call);
}

static bool is_string(Bytes value, Bytes text) {
    return jsonb_kind(value) == JSON_KIND_STRING && bytes_equal(jsonb_string(value), text);
}

static bool has_key(Bytes value, Bytes key) {
    JsonbItems items = jsonb_items(value);
    if (items.kind == JSON_KIND_OBJECT) return jsonb_find(&items, key, &(size_t){0});
    for (size_t i = 0; i < items.count; i++)
        if (is_string(jsonb_value_at(&items, i), key)) return true;
    return is_string(value, key);
}

static bool exists(Call *call, const Datum *args, Datum *out) {
    out->i = has_key(args[0].bytes, args[1].bytes);
    return true;
}

static bool has_keys(Call *call, const Datum *args, bool all, Datum *out) {
    ArrayIter keys = array_iter(type_of(TYPE_TEXT_ARRAY), args[1]);
    size_t count = jsonb_items(args[0].bytes).count;
    Datum key;
    out->i = all;
    for (bool is_null; out->i == all && array_next(&keys, &key, &is_null);) {
        if (!call_spend(call, count)) return false;
        if (!is_null) out->i = has_key(args[0].bytes, key.bytes);
    }
    return true;
}

static bool exists_any(Call *call, const Datum *args, Datum *out) {
    return has_keys(call, args, false, out);
}

static bool exists_all(Call *call, const Datum *args, Datum *out) {
    return has_keys(call, args, true, out);
}

/* An operator, and the function for drivers to which `?` is a placeholder. */
// clang-format off
#define TEST(symbol, name, right, function, safe, sentence, left_text, right_text, text)           \
    {SIG(symbol, TYPE_BOOL, TYPE_JSONB, right), .scalar = function, .never_fails = safe,           \
     DOC(sentence, left_text "::jsonb " symbol " " right_text, text)},                             \
    {SIG(name, TYPE_BOOL, TYPE_JSONB, right), .scalar = function, .never_fails = safe,             \
     DOC(sentence, name "(" left_text ", " right_text ")", text)}
// clang-format on

static const Func rows[] = {
    TEST("@>", "jsonb_contains", TYPE_JSONB, contains, false,
         "Whether the first value contains the second.", "'{\"a\": [1, 2]}'", "'{\"a\": [2]}'",
         "t"),
    TEST("<@", "jsonb_contained", TYPE_JSONB, contained, false,
         "Whether the second value contains the first.", "'[1, 3]'", "'[1, 2]'", "f"),
    TEST("?", "jsonb_exists", TYPE_TEXT, exists, true,
         "Whether the text is a top-level key or array element.", "'{\"a\": 1}'", "'a'", "t"),
    TEST("?|", "jsonb_exists_any", TYPE_TEXT_ARRAY, exists_any, true,
         "Whether any of the texts is a top-level key or array element.", "'{\"a\": 1}'",
         "ARRAY['a', 'b']", "t"),
    TEST("?&", "jsonb_exists_all", TYPE_TEXT_ARRAY, exists_all, true,
         "Whether all of the texts are top-level keys or array elements.", "'{\"a\": 1}'",
         "ARRAY['a', 'b']", "f"),
};

FUNC_TABLE(jsonb_search_funcs, rows);
