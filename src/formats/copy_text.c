#include "formats/copy_text.h"

#include "values/text.h"
#include "values/utf8.h"

/* The letters for the control characters from backspace to carriage return. */
static const char control_letters[] = {'b', 't', 'n', 'v', 'f', 'r'};

bool copy_text_find_line_end(Bytes input, LineScan *scan) {
    size_t at = scan->at;
    bool found = false;
    for (; at < input.len; at++) {
        uint8_t c = input.ptr[at];
        if ((found = c == '\n' || c == '\r')) break;
        if (c != '\\') continue;
        if (at + 1 == input.len) break;
        at++;
    }
    scan->at = at;
    return found;
}

/* Reads up to `limit` digits. False if there is none. */
static bool read_code(Bytes raw, size_t *at, int base, size_t limit, uint8_t *code) {
    size_t start = *at;
    int value = 0;
    for (; *at < raw.len && *at < start + limit; ++*at) {
        int digit = hex_digit_value(raw.ptr[*at]);
        if (digit < 0 || digit >= base) break;
        value = value * base + digit;
    }
    *code = (uint8_t)value;
    return *at > start;
}

/* `*at` is just after a backslash, and before the end. */
static uint8_t read_escape(Bytes raw, size_t *at) {
    uint8_t code;
    if (read_code(raw, at, 8, 3, &code)) return code;
    uint8_t c = raw.ptr[(*at)++];
    if (c == 'x' && read_code(raw, at, 16, 2, &code)) return code;
    const char *letter = memchr(control_letters, c, sizeof control_letters);
    return letter ? (uint8_t)('\b' + (letter - control_letters)) : c;
}

static bool unescape(Bytes *text, Arena *arena, Error *err) {
    Bytes raw = *text;
    uint8_t *out = arena_alloc(arena, raw.len);
    size_t len = 0;
    for (size_t at = 0; at < raw.len;) {
        uint8_t c = raw.ptr[at++];
        if (c != '\\')
            out[len++] = c;
        else if (at < raw.len && raw.ptr[at] == '.')
            return error_set(err, SQLSTATE_BAD_COPY_FILE_FORMAT, "end-of-copy marker corrupt");
        else if (at < raw.len)
            out[len++] = read_escape(raw, &at);
    }
    *text = bytes_of(out, len);
    return utf8_validate(*text, err);
}

bool copy_text_split(const CsvDialect *dialect, Bytes line, Arena *arena, FieldList *fields,
                     Error *err) {
    const char *at = line.len ? (const char *)line.ptr : "", *end = at + line.len;
    for (;; at++) {
        const char *start = at;
        bool escaped = false;
        for (; at < end && *at != dialect->delimiter; at++) {
            if (*at != '\\') continue;
            escaped = true;
            at += at + 1 < end;
        }
        Field field = {bytes_of(start, (size_t)(at - start))};
        field.is_null = bytes_equal(field.bytes, dialect->null);
        if (escaped && !field.is_null && !unescape(&field.bytes, arena, err)) return false;
        list_push(arena, fields, field);
        if (at == end) return true;
    }
}

void copy_text_write_field(const CsvDialect *dialect, Bytes text, Buf *out) {
    char *start = (char *)buf_reserve(out, 2 * text.len), *at = start;
    for (size_t i = 0; i < text.len; i++) {
        char c = (char)text.ptr[i];
        bool is_control = c >= '\b' && c <= '\r';
        if (is_control || c == '\\' || c == dialect->delimiter) *at++ = '\\';
        *at++ = is_control ? control_letters[c - '\b'] : c;
    }
    out->len += (size_t)(at - start);
}
