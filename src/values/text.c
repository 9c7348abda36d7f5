/* values/text.c: the forms of text, varchar, name, char(n) and "char". */
#include "values/text.h"

#include "values/forms.h"
#include "values/utf8.h"

static bool text_parse(Type type, Bytes text, const TextStyle *style, Arena *arena, Datum *out,
                       Error *err) {
    if (type.id == TYPE_NAME) text.len = utf8_clip(text, NAME_MAX_BYTES);
    out->bytes = text;
    return true;
}

static void text_send(Type type, Datum value, Buf *out) { buf_add(out, value.bytes); }

static void text_print(Type type, Datum value, const TextStyle *style, Buf *out) {
    buf_add(out, value.bytes);
}

static bool text_receive(Type type, Bytes binary, Arena *arena, Datum *out, Error *err) {
    if (type.id == TYPE_NAME && binary.len > NAME_MAX_BYTES)
        return error_set(err, SQLSTATE_NAME_TOO_LONG, "identifier too long");
    out->bytes = binary;
    return utf8_validate(binary, err);
}

/* An assignment may cut only spaces. */
static bool text_fit(Type type, bool is_explicit, Arena *arena, Datum *value, Error *err) {
    if (type.mod < MOD_BIAS) return true;
    size_t kept = utf8_offset(value->bytes, (size_t)type.mod - MOD_BIAS);
    if (!is_explicit && bpchar_trim(value->bytes).len > kept)
        return error_set(err, SQLSTATE_STRING_DATA_RIGHT_TRUNCATION, "value too long for type %s",
                         type_display(arena, type));
    value->bytes.len = kept;
    return true;
}

static bool bpchar_fit(Type type, bool is_explicit, Arena *arena, Datum *value, Error *err) {
    if (type.mod < MOD_BIAS) return true;
    Bytes text = value->bytes;
    size_t length = utf8_length(text), wanted = (size_t)type.mod - MOD_BIAS;
    if (length >= wanted) return text_fit(type, is_explicit, arena, value, err);
    size_t size = text.len + wanted - length;
    uint8_t *padded = memset(arena_alloc(arena, size), ' ', size);
    if (text.len) memcpy(padded, text.ptr, text.len);
    value->bytes = bytes_of(padded, size);
    return true;
}

static void bpchar_sort_bytes(Type type, Datum value, Buf *out) {
    buf_add(out, bpchar_trim(value.bytes));
}

#define FOUR(n) n, n + 1, n + 2, n + 3
#define SIXTEEN(n) FOUR(n), FOUR(n + 4), FOUR(n + 8), FOUR(n + 12)
#define SIXTY_FOUR(n) SIXTEEN(n), SIXTEEN(n + 16), SIXTEEN(n + 32), SIXTEEN(n + 48)

Bytes char_of_byte(uint8_t byte) {
    static const uint8_t all[] = {SIXTY_FOUR(0), SIXTY_FOUR(64), SIXTY_FOUR(128), SIXTY_FOUR(192)};
    return bytes_of(&all[byte], byte != 0);
}

static bool is_octal(uint8_t c) { return c >= '0' && c <= '7'; }

static bool char_parse(Type type, Bytes text, const TextStyle *style, Arena *arena, Datum *out,
                       Error *err) {
    const uint8_t *at = text.ptr;
    if (text.len == 4 && at[0] == '\\' && is_octal(at[1]) && is_octal(at[2]) && is_octal(at[3]))
        out->bytes = char_of_byte((uint8_t)((at[1] & 7) << 6 | (at[2] & 7) << 3 | (at[3] & 7)));
    else
        out->bytes = char_of_byte(text.len ? at[0] : 0);
    return true;
}

static void char_print(Type type, Datum value, const TextStyle *style, Buf *out) {
    if (value.bytes.len && value.bytes.ptr[0] >= 0x80)
        buf_printf(out, "\\%03o", value.bytes.ptr[0]);
    else
        buf_add(out, value.bytes);
}

static bool char_receive(Type type, Bytes binary, Arena *arena, Datum *out, Error *err) {
    if (binary.len != 1) return input_binary_error(type.id, err);
    out->bytes = char_of_byte(binary.ptr[0]);
    return true;
}

static void char_send(Type type, Datum value, Buf *out) {
    buf_byte(out, value.bytes.len ? value.bytes.ptr[0] : 0);
}

const TypeForms text_forms = {text_parse, text_print, text_receive, text_send, text_fit};
const TypeForms bpchar_forms = {text_parse, text_print, text_receive,
                                text_send,  bpchar_fit, bpchar_sort_bytes};
const TypeForms char_forms = {char_parse, char_print, char_receive, char_send};
