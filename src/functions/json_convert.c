/* functions/json_convert.c: a whole json or jsonb value in another form: casts and reformatting. */
#include "functions/cast.h"
#include "functions/json.h"
#include "functions/numbers.h"
#include "values/numeric.h"

static bool json_to_jsonb(Call *call, const Datum *args, Datum *out) {
    return datum_parse(call->out.type, args[0].bytes, &call->env->style, call->arena, out,
                       call->err);
}

static bool jsonb_to_json(Call *call, const Datum *args, Datum *out) {
    Buf text = {.arena = call->arena};
    jsonb_print(args[0].bytes, &text);
    return return_buf(call, &text, out);
}

static bool refuse_cast(Call *call, JsonKind kind) {
    return bad_parameter(call, "cannot cast jsonb %s to type %s",
                         kind == JSON_KIND_NUMBER ? "numeric" : json_kind_name(kind),
                         type_info(call->out.type.id)->sql_name);
}

static bool jsonb_to_bool(Call *call, const Datum *args, Datum *out) {
    JsonKind kind = jsonb_kind(args[0].bytes);
    out->i = kind == JSON_KIND_TRUE;
    return out->i || kind == JSON_KIND_FALSE || refuse_cast(call, kind);
}

static bool jsonb_to_number(Call *call, const Datum *args, Datum *out) {
    if (jsonb_kind(args[0].bytes) != JSON_KIND_NUMBER)
        return refuse_cast(call, jsonb_kind(args[0].bytes));
    Datum number = {.numeric = jsonb_number(args[0].bytes)};
    TypeId type = call->out.type.id;
    if (type == TYPE_NUMERIC) return return_numeric(number.numeric, out);
    return type_is_integer(type) ? numeric_to_int(call, &number, out)
                                 : numeric_to_float(call, &number, out);
}

static const Cast casts[] = {
    {TYPE_JSON, TYPE_JSONB, CAST_ASSIGNMENT, json_to_jsonb},
    {TYPE_JSONB, TYPE_JSON, CAST_ASSIGNMENT, jsonb_to_json},
    {TYPE_JSONB, TYPE_BOOL, CAST_EXPLICIT, jsonb_to_bool},
    {TYPE_JSONB, TYPE_INT2, CAST_EXPLICIT, jsonb_to_number},
    {TYPE_JSONB, TYPE_INT4, CAST_EXPLICIT, jsonb_to_number},
    {TYPE_JSONB, TYPE_INT8, CAST_EXPLICIT, jsonb_to_number},
    {TYPE_JSONB, TYPE_FLOAT4, CAST_EXPLICIT, jsonb_to_number},
    {TYPE_JSONB, TYPE_FLOAT8, CAST_EXPLICIT, jsonb_to_number},
    {TYPE_JSONB, TYPE_NUMERIC, CAST_EXPLICIT, jsonb_to_number},
};

CAST_TABLE(json_casts, casts);

static bool pretty(Call *call, const Datum *args, Datum *out) {
    Buf text = {.arena = call->arena};
    jsonb_print_pretty(args[0].bytes, &text);
    return return_buf(call, &text, out);
}

/* A json string is written afresh, with the fewest escapes. */
static bool copy_scalar(JsonWriter *writer, Json value) {
    Datum copy = {.bytes = value.bytes};
    if (value.is_binary || json_kind(value) != JSON_KIND_STRING)
        return json_put_datum(writer, writer->call->out.type, &copy, ",");
    return json_text(writer->call, value, &copy.bytes) &&
           json_put_datum(writer, type_of(TYPE_TEXT), &copy, ",");
}

static bool copy_without_nulls(JsonWriter *writer, Json value) {
    JsonKind kind = json_kind(value);
    if (!json_is_container(kind)) return copy_scalar(writer, value);
    if (!stack_check(writer->call->err)) return false;
    json_open(writer, kind);
    JsonIter iter = json_iter(value);
    RowStatus status;
    Bytes key;
    for (bool any = false; (status = json_next(writer->call, &iter, &key, &value)) == ROW_READY;) {
        if (kind == JSON_KIND_OBJECT && json_kind(value) == JSON_KIND_NULL) continue;
        if (any) json_layout(writer, ",");
        any = true;
        if (kind == JSON_KIND_OBJECT) json_put_key(writer, key, ":");
        if (!copy_without_nulls(writer, value)) return false;
    }
    json_close(writer, kind);
    return status == ROW_DONE;
}

static bool strip_nulls(Call *call, const Datum *args, Datum *out) {
    JsonWriter writer = json_writer(call);
    return copy_without_nulls(&writer, json_arg(call, args, 0)) && json_finish(&writer, out);
}

#define STRIP_NULLS(type, word)                                                                    \
    {                                                                                              \
        SIG(word "_strip_nulls", type, type),                                                      \
            .scalar = strip_nulls,                                                                 \
            DOC("Without the object members, at any depth, whose value is null.",                  \
                word "_strip_nulls('[{\"a\": null}]')", "[{}]")                                    \
    }

static const Func rows[] = {
    FOR_BOTH(STRIP_NULLS),
    {SIG("jsonb_pretty", TYPE_TEXT, TYPE_JSONB), .scalar = pretty,
     DOC("The value as indented text.", "jsonb_pretty('[1]')", "[\n    1\n]")},
};

FUNC_TABLE(json_convert_funcs, rows);
