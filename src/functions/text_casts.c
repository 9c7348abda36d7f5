/* functions/text_casts.c: conversions among text, varchar, char(n), name and "char". */
#include "functions/cast.h"
#include "values/forms.h"
#include "values/text.h"
#include "values/utf8.h"

static bool trim_padding(Call *call, const Datum *args, Datum *out) {
    out->bytes = bpchar_trim(args[0].bytes);
    return true;
}

static bool parse_as_result(Call *call, const Datum *args, Datum *out) {
    return datum_parse(type_of(call->out.type.id), args[0].bytes, &call->env->style, call->arena,
                       out, call->err);
}

static bool bpchar_to_name(Call *call, const Datum *args, Datum *out) {
    Bytes text = args[0].bytes;
    out->bytes = bpchar_trim(bytes_of(text.ptr, utf8_clip(text, NAME_MAX_BYTES)));
    return true;
}

static bool char_to_text(Call *call, const Datum *args, Datum *out) {
    *out = args[0];
    if (utf8_is_ascii(out->bytes)) return true;
    Buf text = {.arena = call->arena};
    datum_print(type_of(TYPE_CHAR), args[0], &call->env->style, &text);
    out->bytes = buf_bytes(&text);
    return true;
}

static bool char_to_int(Call *call, const Datum *args, Datum *out) {
    out->i = args[0].bytes.len ? (int8_t)args[0].bytes.ptr[0] : 0;
    return true;
}

static bool int_to_char(Call *call, const Datum *args, Datum *out) {
    if (args[0].i < INT8_MIN || args[0].i > INT8_MAX)
        return error_set(call->err, SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE, "\"char\" out of range");
    out->bytes = char_of_byte((uint8_t)args[0].i);
    return true;
}

/* A bool prints as one letter, but is cast to a word. */
static bool bool_to_text(Call *call, const Datum *args, Datum *out) {
    out->bytes = bytes_of_str(args[0].i ? "true" : "false");
    return true;
}

static const Cast rows[] = {
    {TYPE_TEXT, TYPE_BPCHAR, CAST_IMPLICIT},
    {TYPE_TEXT, TYPE_VARCHAR, CAST_IMPLICIT},
    {TYPE_TEXT, TYPE_NAME, CAST_IMPLICIT, parse_as_result, .never_fails = true},
    {TYPE_TEXT, TYPE_CHAR, CAST_ASSIGNMENT, parse_as_result, .never_fails = true},
    {TYPE_VARCHAR, TYPE_TEXT, CAST_IMPLICIT},
    {TYPE_VARCHAR, TYPE_BPCHAR, CAST_IMPLICIT},
    {TYPE_VARCHAR, TYPE_NAME, CAST_IMPLICIT, parse_as_result, .never_fails = true},
    {TYPE_VARCHAR, TYPE_CHAR, CAST_ASSIGNMENT, parse_as_result, .never_fails = true},
    {TYPE_BPCHAR, TYPE_TEXT, CAST_IMPLICIT, trim_padding, .never_fails = true},
    {TYPE_BPCHAR, TYPE_VARCHAR, CAST_IMPLICIT, trim_padding, .never_fails = true},
    {TYPE_BPCHAR, TYPE_NAME, CAST_IMPLICIT, bpchar_to_name, .never_fails = true},
    {TYPE_BPCHAR, TYPE_CHAR, CAST_ASSIGNMENT, parse_as_result, .never_fails = true},
    {TYPE_NAME, TYPE_TEXT, CAST_IMPLICIT},
    {TYPE_NAME, TYPE_BPCHAR, CAST_ASSIGNMENT},
    {TYPE_NAME, TYPE_VARCHAR, CAST_ASSIGNMENT},
    {TYPE_CHAR, TYPE_TEXT, CAST_IMPLICIT, char_to_text, .never_fails = true},
    {TYPE_CHAR, TYPE_BPCHAR, CAST_ASSIGNMENT, char_to_text, .never_fails = true},
    {TYPE_CHAR, TYPE_VARCHAR, CAST_ASSIGNMENT, char_to_text, .never_fails = true},
    {TYPE_CHAR, TYPE_INT4, CAST_EXPLICIT, char_to_int, .never_fails = true},
    {TYPE_INT4, TYPE_CHAR, CAST_EXPLICIT, int_to_char},
    {TYPE_TEXT, TYPE_REGCLASS, CAST_IMPLICIT, parse_as_result, .volatility = FUNC_STABLE},
    {TYPE_VARCHAR, TYPE_REGCLASS, CAST_IMPLICIT, parse_as_result, .volatility = FUNC_STABLE},
    {TYPE_NODE_TREE, TYPE_TEXT, CAST_IMPLICIT},
    {TYPE_BOOL, TYPE_TEXT, CAST_ASSIGNMENT, bool_to_text, .never_fails = true},
    {TYPE_BOOL, TYPE_VARCHAR, CAST_ASSIGNMENT, bool_to_text, .never_fails = true},
    {TYPE_BOOL, TYPE_BPCHAR, CAST_ASSIGNMENT, bool_to_text, .never_fails = true},
};

CAST_TABLE(text_casts, rows);
