#include "values/json_scan.h"

#include "base/thread.h"
#include "values/text.h"
#include "values/utf8.h"

#define SYNTAX_PREFIX "invalid JSON: "

bool json_scan_error(const JsonScan *scan, const char *expected) {
    if (scan->at == scan->end)
        return error_set(scan->err, SQLSTATE_INVALID_TEXT_REPRESENTATION,
                         SYNTAX_PREFIX "expected %s, but the input ended", expected);
    return error_set(scan->err, SQLSTATE_INVALID_TEXT_REPRESENTATION,
                     SYNTAX_PREFIX "expected %s at byte %td", expected, scan->at - scan->start + 1);
}

/* Reads \uXXXX, or stays put and returns -1. */
static int32_t read_code_unit(JsonScan *scan) {
    if (scan->end - scan->at < 6 || scan->at[0] != '\\' || scan->at[1] != 'u') return -1;
    int32_t unit = 0;
    for (int i = 2; i < 6; i++) {
        int digit = hex_digit_value(scan->at[i]);
        if (digit < 0) return -1;
        unit = unit << 4 | digit;
    }
    scan->at += 6;
    return unit;
}

static bool read_escape(JsonScan *scan, bool needs_pair, uint32_t *code) {
    static const uint8_t simple[256] = {['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
                                        ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t'};
    if (scan->end - scan->at > 1 && simple[scan->at[1]]) {
        *code = simple[scan->at[1]];
        scan->at += 2;
        return true;
    }
    int32_t unit = read_code_unit(scan);
    if (unit < 0) return json_scan_error(scan, "a valid escape");
    if (needs_pair && unit >= 0xd800 && unit < 0xe000) {
        int32_t low = unit < 0xdc00 ? read_code_unit(scan) : -1;
        if (low < 0xdc00 || low >= 0xe000) return json_scan_error(scan, "a whole surrogate pair");
        unit = 0x10000 + ((unit - 0xd800) << 10 | (low - 0xdc00));
    }
    *code = (uint32_t)unit;
    return true;
}

static bool skip_non_ascii(JsonScan *scan) {
    const uint8_t *end = scan->at;
    while (end < scan->end && *end >= 0x80) end++;
    scan->at += utf8_valid_prefix(bytes_of(scan->at, (size_t)(end - scan->at)));
    return scan->at == end || json_scan_error(scan, "valid UTF-8");
}

bool json_scan_string_rest(JsonScan *scan, const uint8_t *first, bool is_text, Bytes *out) {
    Buf unescaped = {.arena = scan->arena};
    for (; scan->at == scan->end || *scan->at != '"';
         scan->at = json_plain_end(scan->at, scan->end)) {
        if (scan->at == scan->end || *scan->at < ' ')
            return json_scan_error(scan, "a closing quote");
        if (*scan->at != '\\') {
            if (!skip_non_ascii(scan)) return false;
            continue;
        }
        uint32_t code = 0;
        if (out) buf_append(&unescaped, first, (size_t)(scan->at - first));
        if (!read_escape(scan, out != NULL, &code)) return false;
        if (is_text && !code)
            return error_set(scan->err, SQLSTATE_UNTRANSLATABLE_CHARACTER,
                             "\\u0000 cannot be converted to text");
        if (out) utf8_put(&unescaped, code);
        first = scan->at;
    }
    Bytes rest = bytes_of(first, (size_t)(scan->at++ - first));
    if (unescaped.len) buf_add(&unescaped, rest);
    if (out) *out = unescaped.len ? buf_bytes(&unescaped) : rest;
    return true;
}

static ALWAYS_INLINE bool scan_key(JsonScan *scan, bool is_text, Bytes *out) {
    if (json_scan_peek(scan) != '"') return json_scan_error(scan, "a field name");
    if (!json_scan_string(scan, is_text, out)) return false;
    return json_scan_take(scan, ':') || json_scan_error(scan, "\":\"");
}

bool json_scan_key(JsonScan *scan, Bytes *out) { return scan_key(scan, false, out); }
bool json_scan_text_key(JsonScan *scan, Bytes *out) { return scan_key(scan, true, out); }

/* The limit is fixed, so that a row gives the same result on every thread. */
bool json_scan_open(JsonScan *scan) {
    enum { SHALLOW = 32 };
    scan->at++;
    if (++scan->depth <= SHALLOW) return true;
    if (scan->depth <= JSON_SCAN_DEPTH_MAX) return stack_check(scan->err);
    return error_set(scan->err, SQLSTATE_STATEMENT_TOO_COMPLEX,
                     "stack depth limit exceeded: JSON is nested more than %d deep",
                     JSON_SCAN_DEPTH_MAX);
}

bool json_scan_close(JsonScan *scan, uint8_t closer) {
    scan->depth--;
    return json_scan_take(scan, closer) ||
           json_scan_error(scan, closer == '}' ? "\",\" or \"}\"" : "\",\" or \"]\"");
}

static bool skip_container(JsonScan *scan, uint8_t closer) {
    if (!json_scan_open(scan)) return false;
    if (json_scan_peek(scan) != closer) {
        do {
            if (closer == '}' && !json_scan_key(scan, NULL)) return false;
            if (!json_scan_skip(scan)) return false;
        } while (json_scan_take(scan, ','));
    }
    return json_scan_close(scan, closer);
}

/* Not inlined, to keep its variables out of the recursion's frames. */
__attribute__((noinline)) static bool skip_scalar(JsonScan *scan, uint8_t first) {
    JsonNumber number;
    switch (first) {
    case '"': return json_scan_string(scan, false, NULL);
    case 't': return json_scan_word(scan, "true");
    case 'f': return json_scan_word(scan, "false");
    case 'n': return json_scan_word(scan, "null");
    default: return json_scan_number(scan, &number);
    }
}

bool json_scan_skip(JsonScan *scan) {
    uint8_t first = json_scan_peek(scan);
    if (first != '{' && first != '[') return skip_scalar(scan, first);
    return skip_container(scan, first == '{' ? '}' : ']');
}

bool json_scan_finish(JsonScan *scan) {
    json_scan_peek(scan);
    return scan->at == scan->end || json_scan_error(scan, "the end of the input");
}

bool json_input_error(Error *err) {
    Error cause = *err;
    if (error_is(err, SQLSTATE_UNTRANSLATABLE_CHARACTER)) {
        error_fill(err, cause.sqlstate, "unsupported Unicode escape sequence");
        error_detail(err, "%s.", cause.message);
    } else if (error_is(err, SQLSTATE_INVALID_TEXT_REPRESENTATION)) {
        error_fill(err, cause.sqlstate, "invalid input syntax for type json");
        error_detail(err, "E%s.", cause.message + strlen(SYNTAX_PREFIX "e"));
    }
    return false;
}

void json_quote(Bytes text, Buf *out) {
    static const char letters[' '] = {
        ['\b'] = 'b', ['\f'] = 'f', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};
    buf_byte(out, '"');
    size_t copied = 0;
    for (size_t i = 0; i < text.len; i++) {
        uint8_t c = text.ptr[i];
        if (c >= ' ' && c != '"' && c != '\\') continue;
        buf_append(out, text.ptr + copied, i - copied);
        copied = i + 1;
        if (c < ' ' && !letters[c])
            buf_printf(out, "\\u%04x", c);
        else
            buf_append(out, (uint8_t[]){'\\', c < ' ' ? (uint8_t)letters[c] : c}, 2);
    }
    if (copied < text.len) buf_append(out, text.ptr + copied, text.len - copied);
    buf_byte(out, '"');
}
