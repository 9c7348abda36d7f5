/* values/integer.c: the forms of the types that are plain integers in memory. */
#include "values/forms.h"
#include "values/number.h"

#include <ctype.h>

bool int_range_error(TypeId type, Error *err) {
    return error_set(err, SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE, "%s out of range",
                     type_info(type)->sql_name);
}

char *digits_before(char *end, uint64_t value) {
    for (; value >= 100; value /= 100) {
        unsigned pair = (unsigned)(value % 100);
        *--end = (char)('0' + pair % 10);
        *--end = (char)('0' + pair / 10);
    }
    *--end = (char)('0' + value % 10);
    if (value >= 10) *--end = (char)('0' + value / 10);
    return end;
}

void int_print(int64_t value, Buf *out) {
    char text[20], *end = text + sizeof text;
    char *start = digits_before(end, value < 0 ? -(uint64_t)value : (uint64_t)value);
    if (value < 0) *--start = '-';
    buf_append(out, start, (size_t)(end - start));
}

static bool parse_between(TypeId type, Bytes text, int64_t least, int64_t most, int64_t *out,
                          Error *err) {
    Bytes word = input_trim(text);
    bool negative = word.len && word.ptr[0] == '-';
    size_t first = negative || (word.len && word.ptr[0] == '+'), i = first;
    uint64_t magnitude = 0;
    for (; i < word.len && word.ptr[i] >= '0' && word.ptr[i] <= '9'; i++)
        magnitude = magnitude > INT64_MAX / 10 ? UINT64_MAX : magnitude * 10 + (word.ptr[i] - '0');
    if (magnitude > (negative ? -(uint64_t)least : (uint64_t)most))
        return error_set(err, SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE,
                         "value \"%.*s\" is out of range for type %s", BYTES_ARG(text),
                         type_info(type)->sql_name);
    if (i == first || i < word.len) return input_syntax_error(type, text, err);
    *out = (int64_t)(negative ? -magnitude : magnitude);
    return true;
}

static bool int_parse(Type type, Bytes text, const TextStyle *style, Arena *arena, Datum *out,
                      Error *err) {
    int64_t most = type.id == TYPE_INT8 ? INT64_MAX : type.id == TYPE_INT4 ? INT32_MAX : INT16_MAX;
    return parse_between(type.id, text, -most - 1, most, &out->i, err);
}

static void int_print_datum(Type type, Datum value, const TextStyle *style, Buf *out) {
    int_print(value.i, out);
}

static bool unsigned_receive(Type type, Bytes binary, Arena *arena, Datum *out, Error *err) {
    int width = type_info(type.id)->length;
    if (binary.len != (size_t)width) return input_binary_error(type.id, err);
    Reader in = reader_of(binary);
    out->i = (int64_t)reader_be(&in, width);
    return true;
}

static bool int_receive(Type type, Bytes binary, Arena *arena, Datum *out, Error *err) {
    if (!unsigned_receive(type, binary, arena, out, err)) return false;
    if (type.id == TYPE_INT2) out->i = (int16_t)out->i;
    if (type.id == TYPE_INT4) out->i = (int32_t)out->i;
    return true;
}

static void int_send(Type type, Datum value, Buf *out) {
    buf_put_be(out, (uint64_t)value.i, type_info(type.id)->length);
}

const TypeForms int_forms = {int_parse, int_print_datum, int_receive, int_send};

static bool oid_parse(Type type, Bytes text, const TextStyle *style, Arena *arena, Datum *out,
                      Error *err) {
    if (!parse_between(TYPE_OID, text, INT32_MIN, UINT32_MAX, &out->i, err)) return false;
    out->i = (uint32_t)out->i;
    return true;
}

const TypeForms oid_forms = {oid_parse, int_print_datum, unsigned_receive, int_send};

static bool bool_parse(Type type, Bytes text, const TextStyle *style, Arena *arena, Datum *out,
                       Error *err) {
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    Bytes word = input_trim(text);
    int matches = 0;
    for (size_t w = 0; w < COUNT_OF(words); w++) {
        size_t i = 0;
        while (i < word.len && words[w][i] && tolower(word.ptr[i]) == words[w][i]) i++;
        if (i < word.len) continue;
        matches++;
        out->i = (int64_t)(w & 1);
    }
    return matches == 1 || input_syntax_error(type.id, text, err);
}

static void bool_print(Type type, Datum value, const TextStyle *style, Buf *out) {
    buf_byte(out, value.i ? 't' : 'f');
}

static bool bool_receive(Type type, Bytes binary, Arena *arena, Datum *out, Error *err) {
    if (!unsigned_receive(type, binary, arena, out, err)) return false;
    out->i = out->i != 0;
    return true;
}

const TypeForms bool_forms = {bool_parse, bool_print, bool_receive, int_send};

static bool void_receive(Type type, Bytes binary, Arena *arena, Datum *out, Error *err) {
    out->i = 0;
    return true;
}

static bool void_parse(Type type, Bytes text, const TextStyle *style, Arena *arena, Datum *out,
                       Error *err) {
    return void_receive(type, text, arena, out, err);
}

static void void_print(Type type, Datum value, const TextStyle *style, Buf *out) {}
static void void_send(Type type, Datum value, Buf *out) {}

const TypeForms void_forms = {void_parse, void_print, void_receive, void_send};
