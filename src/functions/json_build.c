/* functions/json_build.c: the functions and aggregates that make json and jsonb from SQL values. */
#include "functions/json.h"

static bool to_json(Call *call, const Datum *args, Datum *out) {
    JsonWriter writer = json_writer(call);
    bool pretty = call->arg_count == 2 && args[1].i;
    return json_put_datum(&writer, call->args[0].type, &args[0], pretty ? ",\n " : ",") &&
           json_finish(&writer, out);
}

static bool put_cell(JsonWriter *writer, const Vec *vec, size_t row) {
    return json_put_datum(writer, vec->type, vec->nulls[row] ? NULL : &vec->values[row], ",");
}

static bool put_member(JsonWriter *writer, const Vec *keys, size_t key_row, const Vec *values,
                       size_t value_row) {
    return json_put_datum_key(writer, keys->type, keys->values[key_row], " : ") &&
           put_cell(writer, values, value_row);
}

static bool close_and_finish(JsonWriter *writer, JsonKind kind, Datum *out) {
    json_close(writer, kind);
    return json_finish(writer, out);
}

static bool build_array(Call *call, const Datum *args, Datum *out) {
    JsonWriter writer = json_writer(call);
    json_open(&writer, JSON_KIND_ARRAY);
    for (size_t a = 0; a < call->arg_count; a++) {
        if (a) json_layout(&writer, ", ");
        if (!put_cell(&writer, &call->args[a], call->row)) return false;
    }
    return close_and_finish(&writer, JSON_KIND_ARRAY, out);
}

static bool build_object(Call *call, const Datum *args, Datum *out) {
    JsonWriter writer = json_writer(call);
    if (call->arg_count % 2) {
        error_fill(call->err, SQLSTATE_INVALID_PARAMETER_VALUE,
                   "argument list must have even number of elements");
        error_hint(
            call->err,
            "The arguments of %s_build_object() must consist of alternating keys and values.",
            type_info(call->out.type.id)->name);
        return false;
    }
    json_open(&writer, JSON_KIND_OBJECT);
    for (size_t a = 0; a < call->arg_count; a += 2) {
        if (call_arg_is_null(call, a))
            return bad_parameter(call,
                                 writer.is_binary ? "argument %zu: key must not be null"
                                                  : "argument %zu cannot be null",
                                 a + 1);
        if (a) json_layout(&writer, ", ");
        if (!put_member(&writer, &call->args[a], call->row, &call->args[a + 1], call->row))
            return false;
    }
    return close_and_finish(&writer, JSON_KIND_OBJECT, out);
}

/* What is wrong with the shapes of json_object's arguments, or NULL. */
static const char *object_shape_problem(const Call *call, const Datum *args) {
    ArrayShape keys = array_shape(args[0]), values = array_shape(args[call->arg_count - 1]);
    if (keys.dims > (call->arg_count == 1 ? 2 : 1) || keys.dims != values.dims)
        return "wrong number of array subscripts";
    if (call->arg_count == 2)
        return keys.lengths[0] == values.lengths[0] ? NULL : "mismatched array dimensions";
    if (keys.dims == 2) return keys.lengths[1] == 2 ? NULL : "array must have two columns";
    return keys.lengths[0] % 2 ? "array must have even number of elements" : NULL;
}

static bool object_of_arrays(Call *call, const Datum *args, Datum *out) {
    const char *problem = object_shape_problem(call, args);
    if (problem) return error_set(call->err, SQLSTATE_ARRAY_SUBSCRIPT_ERROR, "%s", problem);
    size_t count, gap = call->arg_count == 1; /* From a key to its value. */
    Vec keys = array_elements(call->arena, call->args[0].type, args[0], &count);
    Vec values = gap ? keys : array_elements(call->arena, call->args[1].type, args[1], &count);
    JsonWriter writer = json_writer(call);
    json_open(&writer, JSON_KIND_OBJECT);
    for (size_t i = 0; i < count; i += 1 + gap) {
        if (keys.nulls[i])
            return error_set(call->err, SQLSTATE_NULL_VALUE_NOT_ALLOWED,
                             "null value not allowed for object key");
        if (i) json_layout(&writer, ", ");
        if (!put_member(&writer, &keys, i, &values, i + gap)) return false;
    }
    return close_and_finish(&writer, JSON_KIND_OBJECT, out);
}

static bool aggregate_array(Call *call, const int64_t *weights, Datum *out) {
    const Vec *vec = &call->args[0];
    bool is_nested = vec->type.id == TYPE_RECORD || type_info(vec->type.id)->element, any = false;
    JsonWriter writer = json_writer(call);
    json_open(&writer, JSON_KIND_ARRAY);
    for (size_t i = 0; i < call->len; i++) {
        for (int64_t copy = 0; copy < weights[i]; copy++, any = true) {
            if (any) json_layout(&writer, is_nested && !vec->nulls[i] ? ", \n " : ", ");
            if (!put_cell(&writer, vec, i)) return false;
        }
    }
    return any ? close_and_finish(&writer, JSON_KIND_ARRAY, out) : call_return_null(call);
}

static bool aggregate_object(Call *call, const int64_t *weights, Datum *out) {
    JsonWriter writer = json_writer(call);
    json_open(&writer, JSON_KIND_OBJECT);
    bool any = false;
    for (size_t i = 0; i < call->len; i++) {
        for (int64_t copy = 0; copy < weights[i]; copy++, any = true) {
            if (call->args[0].nulls[i]) return bad_parameter(call, "field name must not be null");
            json_layout(&writer, any ? ", " : " ");
            if (!put_member(&writer, &call->args[0], i, &call->args[1], i)) return false;
        }
    }
    json_layout(&writer, " ");
    return any ? close_and_finish(&writer, JSON_KIND_OBJECT, out) : call_return_null(call);
}

#define PRINTS .volatility = FUNC_ZONED
#define OVER_ANY .variadic = true, .takes_nulls = true, PRINTS
#define AGGREGATE(function) .kind = FUNC_AGGREGATE, .fold = function, .takes_nulls = true, PRINTS

// clang-format off
#define BUILDERS(type, word)                                                                       \
    {SIG("to_" word, type, TYPE_ANYELEMENT), .scalar = to_json, PRINTS,                            \
     DOC("Any value as JSON: an array as an array, a row as an object.",                           \
         "to_" word "(timestamp '2024-02-29 12:00')", "\"2024-02-29T12:00:00\"")},                 \
    {SIG(word "_build_array", type, TYPE_NONE), .scalar = build_array,                             \
     DOC("An empty array.", word "_build_array()", "[]")},                                         \
    {SIG(word "_build_array", type, TYPE_ANY), .scalar = build_array, OVER_ANY,                    \
     DOC("An array of the arguments.", word "_build_array(1, 'a', NULL)", "[1, \"a\", null]")},    \
    {SIG(word "_build_object", type, TYPE_NONE), .scalar = build_object,                           \
     DOC("An empty object.", word "_build_object()", "{}")},                                       \
    {SIG(word "_build_object", type, TYPE_ANY), .scalar = build_object, OVER_ANY,                  \
     DOC("An object of keys and values, given in turn.",                                           \
         word "_build_object('a', 1, 'b', true) -> 'b'", "true")},                                 \
    {SIG(word "_object", type, TYPE_TEXT_ARRAY), .scalar = object_of_arrays,                       \
     DOC("An object of keys and values, in turn or in pairs.",                                     \
         word "_object('{a,1,b,2}') -> 'b'", "\"2\"")},                                            \
    {SIG(word "_object", type, TYPE_TEXT_ARRAY, TYPE_TEXT_ARRAY), .scalar = object_of_arrays,      \
     DOC("An object of an array of keys and one of values.",                                       \
         word "_object('{a,b}', '{1,2}') -> 'a'", "\"1\"")},                                       \
    {SIG(word "_agg", type, TYPE_ANYELEMENT), AGGREGATE(aggregate_array),                          \
     DOC("The values, NULLs included, as an array.",                                               \
         "(SELECT " word "_agg(x ORDER BY x) FROM (VALUES (2), (1)) t(x))", "[1, 2]")},            \
    {SIG(word "_object_agg", type, TYPE_ANY, TYPE_ANY), AGGREGATE(aggregate_object),               \
     DOC("The keys and values as an object.",                                                      \
         "(SELECT " word "_object_agg(k, v) -> 'b' FROM (VALUES ('a', 1), ('b', 2)) t(k, v))", "2")}
// clang-format on

static const Func rows[] = {
    FOR_BOTH(BUILDERS),
    {SIG("array_to_json", TYPE_JSON, ANY_ARRAY), .scalar = to_json, PRINTS,
     DOC("An array as a JSON array.", "array_to_json(ARRAY[[1, 2], [3, 4]])", "[[1,2],[3,4]]")},
    {SIG("array_to_json", TYPE_JSON, ANY_ARRAY, TYPE_BOOL), .scalar = to_json, PRINTS,
     DOC("An array as a JSON array, a line for each element if the flag is true.",
         "array_to_json(ARRAY[1, 2], true)", "[1,\n 2]")},
    {SIG("row_to_json", TYPE_JSON, TYPE_RECORD), .scalar = to_json, PRINTS,
     DOC("A row as an object.", "row_to_json(ROW(1, 'a'))", "{\"f1\":1,\"f2\":\"a\"}")},
    {SIG("row_to_json", TYPE_JSON, TYPE_RECORD, TYPE_BOOL), .scalar = to_json, PRINTS,
     DOC("A row as an object, a line for each field if the flag is true.",
         "row_to_json(ROW(1, 2), true)", "{\"f1\":1,\n \"f2\":2}")},
};

FUNC_TABLE(json_build_funcs, rows);
