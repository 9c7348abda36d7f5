/* functions/json_access.c: one part of a json or jsonb value, by key, index or path. */
#include "functions/json.h"

static bool return_found(Call *call, RowStatus status, const Json *value, Datum *out) {
    if (status != ROW_READY) return status == ROW_DONE && call_return_null(call);
    return json_result(call, call->out.type.id, *value, out, &call->out.nulls[call->row]);
}

static bool member(Call *call, const Datum *args, Datum *out) {
    Json value;
    return return_found(call, json_member(call, json_arg(call, args, 0), args[1].bytes, &value),
                        &value, out);
}

static bool element(Call *call, const Datum *args, Datum *out) {
    Json value = json_arg(call, args, 0);
    /* To these operators alone, a jsonb scalar is an array of itself. */
    if (value.is_binary && !json_is_container(json_kind(value)))
        return return_found(call, args[1].i == 0 || args[1].i == -1 ? ROW_READY : ROW_DONE, &value,
                            out);
    return return_found(call, json_element(call, value, args[1].i, &value), &value, out);
}

/* Each step into json reads its text again. */
static bool spend_step(Call *call, Json value) {
    return value.is_binary || call_spend(call, value.bytes.len);
}

static RowStatus step_into(Call *call, Json *value, Bytes step) {
    if (!spend_step(call, *value)) return ROW_FAILED;
    if (json_kind(*value) == JSON_KIND_OBJECT) return json_member(call, *value, step, value);
    int64_t index;
    return json_path_index(step, &index) ? json_element(call, *value, index, value) : ROW_DONE;
}

/* A json object may repeat a key. The last value that has the rest of the path wins. */
static RowStatus follow(Call *call, Json value, const Datum *steps, size_t count, Json *out) {
    for (; count && (value.is_binary || json_kind(value) != JSON_KIND_OBJECT); steps++, count--) {
        RowStatus status = step_into(call, &value, steps->bytes);
        if (status != ROW_READY) return status;
    }
    if (!count) return *out = value, ROW_READY;
    if (!stack_check(call->err) || !spend_step(call, value)) return ROW_FAILED;
    JsonIter iter = json_iter(value);
    RowStatus status, found = ROW_DONE;
    for (Bytes key; (status = json_next(call, &iter, &key, &value)) == ROW_READY;) {
        if (!bytes_equal(key, steps->bytes)) continue;
        RowStatus inside = follow(call, value, steps + 1, count - 1, out);
        if (inside == ROW_FAILED) return inside;
        if (inside == ROW_READY) found = inside;
    }
    return status == ROW_FAILED ? status : found;
}

static bool at_path(Call *call, const Datum *args, Datum *out) {
    ArrayIter path = array_iter(call->args[1].type, args[1]);
    LIST(Datum) steps = {0};
    Datum step;
    for (bool is_null; array_next(&path, &step, &is_null);) {
        if (is_null) return call_return_null(call);
        list_push(call->arena, &steps, step);
    }
    Json value = json_arg(call, args, 0);
    return return_found(call, follow(call, value, steps.items, steps.len, &value), &value, out);
}

static bool at_steps(Call *call, const Datum *args, Datum *out) {
    Json value = json_arg(call, args, 0);
    return return_found(call, follow(call, value, args + 1, call->arg_count - 1, &value), &value,
                        out);
}

static bool kind_name(Call *call, const Datum *args, Datum *out) {
    return return_bytes(bytes_of_str(json_kind_name(json_kind(json_arg(call, args, 0)))), out);
}

static bool array_length(Call *call, const Datum *args, Datum *out) {
    Json value = json_arg(call, args, 0);
    if (json_kind(value) == JSON_KIND_ARRAY) return json_count(call, value, &out->i);
    return bad_parameter(call, "cannot get array length of a %s",
                         json_kind(value) == JSON_KIND_OBJECT ? "non-array" : "scalar");
}

#define TEXT TYPE_TEXT
#define SAMPLE(word) "'{\"a\": [1, \"x\"]}'::" word

/* Scanning json can meet an escape that text cannot hold; a part of a jsonb is always there. */
// clang-format off
#define ACCESSORS(type, word)                                                                      \
    {SIG("->", type, type, TEXT), .scalar = member, .never_fails = (type) == TYPE_JSONB,           \
     DOC("An object's value for a key.", SAMPLE(word) " -> 'a'", "[1, \"x\"]")},                   \
    {SIG("->", type, type, TYPE_INT4), .scalar = element, .never_fails = (type) == TYPE_JSONB,     \
     DOC("An array's element, from 0; a negative index counts from the end.",                      \
         "'[1, \"x\"]'::" word " -> -1", "\"x\"")},                                                \
    {SIG("->>", TEXT, type, TEXT), .scalar = member,                                               \
     DOC("An object's value for a key, as text.", "'{\"a\": \"x\"}'::" word " ->> 'a'", "x")},     \
    {SIG("->>", TEXT, type, TYPE_INT4), .scalar = element,                                         \
     DOC("An array's element, as text.", "'[1, \"x\"]'::" word " ->> 1", "x")},                    \
    {SIG("#>", type, type, TYPE_TEXT_ARRAY), .scalar = at_path,                                    \
     .never_fails = (type) == TYPE_JSONB,                                                          \
     DOC("The value at a path of keys and indexes.", SAMPLE(word) " #> '{a,1}'", "\"x\"")},        \
    {SIG("#>>", TEXT, type, TYPE_TEXT_ARRAY), .scalar = at_path,                                   \
     DOC("The value at a path, as text.", SAMPLE(word) " #>> '{a,1}'", "x")},                      \
    {SIG(word "_extract_path", type, type, TEXT), .scalar = at_steps, .variadic = true,            \
     DOC("The value at a path of keys and indexes.",                                               \
         word "_extract_path(" SAMPLE(word) ", 'a', '1')", "\"x\"")},                              \
    {SIG(word "_extract_path_text", TEXT, type, TEXT), .scalar = at_steps, .variadic = true,       \
     DOC("The value at a path, as text.",                                                          \
         word "_extract_path_text(" SAMPLE(word) ", 'a', '1')", "x")},                             \
    {SIG(word "_typeof", TEXT, type), .scalar = kind_name, .never_fails = true,                    \
     DOC("One of object, array, string, number, boolean and null.",                                \
         word "_typeof('-1.5')", "number")},                                                       \
    {SIG(word "_array_length", TYPE_INT4, type), .scalar = array_length,                           \
     DOC("The number of elements in an array.", word "_array_length('[1, [2, 3]]')", "2")}
// clang-format on

static const Func rows[] = {FOR_BOTH(ACCESSORS)};

FUNC_TABLE(json_access_funcs, rows);
