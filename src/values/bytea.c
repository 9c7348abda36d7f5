/* values/bytea.c: the forms of bytea and uuid, which are both written in hexadecimal. */
#include "values/forms.h"
#include "values/text.h"
#include "values/utf8.h"

int hex_digit_value(uint8_t c) {
    if (c >= '0' && c <= '9') return c - '0';
    c |= 0x20;
    return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

void hex_encode(Bytes bytes, Buf *out) {
    uint8_t *at = buf_reserve(out, 2 * bytes.len);
    for (size_t i = 0; i < bytes.len; i++) {
        *at++ = (uint8_t) "0123456789abcdef"[bytes.ptr[i] >> 4];
        *at++ = (uint8_t) "0123456789abcdef"[bytes.ptr[i] & 15];
    }
    out->len += 2 * bytes.len;
}

bool hex_decode(Bytes text, Buf *out, Error *err) {
    buf_reserve(out, text.len / 2);
    int high = -1;
    for (size_t i = 0; i < text.len; i++) {
        uint8_t c = text.ptr[i];
        if (high < 0 && (c == ' ' || c == '\n' || c == '\t' || c == '\r')) continue;
        int digit = hex_digit_value(c);
        if (digit < 0)
            return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                             "invalid hexadecimal digit: \"%.*s\"",
                             (int)MIN(utf8_char_len(c), text.len - i), (const char *)text.ptr + i);
        if (high >= 0) buf_byte(out, (uint8_t)(high << 4 | digit));
        high = high < 0 ? digit : -1;
    }
    return high < 0 || error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                                 "invalid hexadecimal data: odd number of digits");
}

bool bytea_unescape(Bytes text, Buf *out, Error *err) {
    buf_reserve(out, text.len);
    for (size_t i = 0; i < text.len; i++) {
        const uint8_t *at = text.ptr + i;
        size_t left = text.len - i;
        if (at[0] != '\\' || (left >= 2 && at[1] == '\\')) {
            buf_byte(out, at[0]);
            i += at[0] == '\\';
        } else if (left >= 4 && (at[1] & ~3) == '0' && (at[2] & ~7) == '0' && (at[3] & ~7) == '0') {
            buf_byte(out, (uint8_t)((at[1] & 3) << 6 | (at[2] & 7) << 3 | (at[3] & 7)));
            i += 3;
        } else {
            return error_set(err, SQLSTATE_INVALID_TEXT_REPRESENTATION,
                             "invalid input syntax for type bytea");
        }
    }
    return true;
}

static bool bytea_parse(Type type, Bytes text, const TextStyle *style, Arena *arena, Datum *out,
                        Error *err) {
    Buf bytes = {.arena = arena};
    bool ok = bytes_has_prefix(text, bytes_of_str("\\x"))
                  ? hex_decode(bytes_of(text.ptr + 2, text.len - 2), &bytes, err)
                  : bytea_unescape(text, &bytes, err);
    out->bytes = buf_bytes(&bytes);
    return ok;
}

static void bytea_print(Type type, Datum value, const TextStyle *style, Buf *out) {
    buf_str(out, "\\x");
    hex_encode(value.bytes, out);
}

static bool bytea_receive(Type type, Bytes binary, Arena *arena, Datum *out, Error *err) {
    out->bytes = binary;
    return type.id != TYPE_UUID || binary.len == UUID_BYTES || input_binary_error(type.id, err);
}

static void bytea_send(Type type, Datum value, Buf *out) { buf_add(out, value.bytes); }

/* Braces are optional, and a hyphen may follow any group of four digits. */
static bool uuid_parse(Type type, Bytes text, const TextStyle *style, Arena *arena, Datum *out,
                       Error *err) {
    uint8_t *uuid = arena_alloc(arena, UUID_BYTES);
    size_t at = 0, end = text.len;
    if (end >= 2 && text.ptr[0] == '{' && text.ptr[end - 1] == '}') at++, end--;
    for (size_t i = 0; i < UUID_BYTES; i++, at += 2) {
        if (i && i % 2 == 0 && at < end && text.ptr[at] == '-') at++;
        if (at + 2 > end) return input_syntax_error(type.id, text, err);
        int high = hex_digit_value(text.ptr[at]), low = hex_digit_value(text.ptr[at + 1]);
        if (high < 0 || low < 0) return input_syntax_error(type.id, text, err);
        uuid[i] = (uint8_t)(high << 4 | low);
    }
    out->bytes = bytes_of(uuid, UUID_BYTES);
    return at == end || input_syntax_error(type.id, text, err);
}

static void uuid_print(Type type, Datum value, const TextStyle *style, Buf *out) {
    static const uint8_t starts[] = {0, 4, 6, 8, 10, UUID_BYTES};
    for (size_t i = 0; i + 1 < COUNT_OF(starts); i++) {
        if (i) buf_byte(out, '-');
        hex_encode(bytes_of(value.bytes.ptr + starts[i], starts[i + 1] - starts[i]), out);
    }
}

const TypeForms bytea_forms = {bytea_parse, bytea_print, bytea_receive, bytea_send};
const TypeForms uuid_forms = {uuid_parse, uuid_print, bytea_receive, bytea_send};
