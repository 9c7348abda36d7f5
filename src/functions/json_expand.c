/* functions/json_expand.c: a row for each item of a json or jsonb container. */
#include "functions/json.h"

static bool start_as(JsonKind wanted, Call *call, const Datum *args, JsonIter *iter) {
    *iter = json_iter(json_arg(call, args, 0));
    return iter->items.kind == wanted;
}

static bool keys_start(Call *call, const Datum *args, void *state) {
    JsonIter *iter = state;
    return start_as(JSON_KIND_OBJECT, call, args, iter) ||
           bad_parameter(call, "cannot call %s_object_keys on %s",
                         type_info(call->args[0].type.id)->name,
                         iter->items.kind == JSON_KIND_ARRAY ? "an array" : "a scalar");
}

static bool start_members(Call *call, const Datum *args, JsonIter *iter, const char *suffix) {
    if (start_as(JSON_KIND_OBJECT, call, args, iter)) return true;
    if (iter->is_binary)
        return bad_parameter(call, "cannot call jsonb_each%s on a non-object", suffix);
    return bad_parameter(call, "cannot deconstruct %s",
                         iter->items.kind == JSON_KIND_ARRAY ? "an array as an object"
                                                             : "a scalar");
}

static bool start_elements(Call *call, const Datum *args, JsonIter *iter, const char *suffix) {
    if (start_as(JSON_KIND_ARRAY, call, args, iter)) return true;
    bool is_object = iter->items.kind == JSON_KIND_OBJECT;
    if (iter->is_binary)
        return bad_parameter(call, "cannot extract elements from %s",
                             is_object ? "an object" : "a scalar");
    return bad_parameter(call, "cannot call json_array_elements%s on a %s", suffix,
                         is_object ? "non-array" : "scalar");
}

static bool members_start(Call *call, const Datum *args, void *state) {
    return start_members(call, args, state, "");
}
static bool member_texts_start(Call *call, const Datum *args, void *state) {
    return start_members(call, args, state, "_text");
}
static bool elements_start(Call *call, const Datum *args, void *state) {
    return start_elements(call, args, state, "");
}
static bool element_texts_start(Call *call, const Datum *args, void *state) {
    return start_elements(call, args, state, "_text");
}

static RowStatus key_next(Call *call, void *state, Datum *values, bool *nulls) {
    nulls[0] = false;
    return json_next(call, state, &values[0].bytes, &(Json){0});
}

/* An object's rows have the key before the value. */
static RowStatus next_as(TypeId type, Call *call, JsonIter *iter, Datum *values, bool *nulls) {
    Json value;
    size_t column = iter->items.kind == JSON_KIND_OBJECT;
    nulls[0] = false;
    RowStatus status = json_next(call, iter, &values[0].bytes, &value);
    if (status != ROW_READY) return status;
    return json_result(call, type, value, &values[column], &nulls[column]) ? ROW_READY : ROW_FAILED;
}

static RowStatus value_next(Call *call, void *state, Datum *values, bool *nulls) {
    return next_as(call->args[0].type.id, call, state, values, nulls);
}

static RowStatus text_next(Call *call, void *state, Datum *values, bool *nulls) {
    return next_as(TYPE_TEXT, call, state, values, nulls);
}

#define YIELDS(...)                                                                                \
    .kind = FUNC_SET, .generator = &(const Generator) { sizeof(JsonIter), __VA_ARGS__ }

// clang-format off
#define EXPANDERS(type, word)                                                                      \
    {SIG(word "_object_keys", TYPE_TEXT, type), YIELDS(keys_start, key_next),                      \
     DOC("An object's keys.",                                                                      \
         "(SELECT max(k) FROM " word "_object_keys('{\"a\": 1, \"b\": 2}') k)", "b")},             \
    {SIG(word "_each", TYPE_RECORD, type),                                                         \
     YIELDS(members_start, value_next, {"key", "value"}, {TYPE_TEXT, type}),                       \
     DOC("An object's members, as the columns key and value.",                                     \
         "(SELECT value FROM " word "_each('{\"a\": \"x\"}'))", "\"x\"")},                         \
    {SIG(word "_each_text", TYPE_RECORD, type),                                                    \
     YIELDS(member_texts_start, text_next, {"key", "value"}, {TYPE_TEXT, TYPE_TEXT}),              \
     DOC("An object's members, as the text columns key and value.",                                \
         "(SELECT key || value FROM " word "_each_text('{\"a\": \"x\"}'))", "ax")},                \
    {SIG(word "_array_elements", type, type),                                                      \
     YIELDS(elements_start, value_next, {"value"}, {type}),                                        \
     DOC("An array's elements, as the column value.",                                              \
         "(SELECT count(value) FROM " word "_array_elements('[1, null]'))", "2")},                 \
    {SIG(word "_array_elements_text", TYPE_TEXT, type),                                            \
     YIELDS(element_texts_start, text_next, {"value"}, {TYPE_TEXT}),                               \
     DOC("An array's elements, as the text column value.",                                         \
         "(SELECT count(value) FROM " word "_array_elements_text('[1, null]'))", "1")}
// clang-format on

static const Func rows[] = {FOR_BOTH(EXPANDERS)};

FUNC_TABLE(json_expand_funcs, rows);
