/* functions/unicode.c: letter case, code points and normal forms. As in the C.UTF-8 locale, case
 * is changed one character for one. */
#include "functions/strings.h"
#include "values/forms.h"

#include <utf8proc.h>

enum { SHARP_S = 0xdf, CODE_MAX = 0x10ffff };

typedef enum Case { CASE_LOWER, CASE_UPPER, CASE_TITLE } Case;

static inline uint32_t to_case(uint32_t code, bool upper) {
    if (code < 0x80) return code - (upper ? 'a' : 'A') < 26 ? code ^ 0x20 : code;
    /* utf8proc gives it a capital, which Unicode's simple mapping does not. */
    if (code == SHARP_S) return code;
    return (uint32_t)(upper ? utf8proc_toupper((int32_t)code) : utf8proc_tolower((int32_t)code));
}

static bool is_alphanumeric(uint32_t code) {
    utf8proc_category_t category = utf8proc_category((int32_t)code);
    return (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO) ||
           category == UTF8PROC_CATEGORY_MC || category == UTF8PROC_CATEGORY_ND ||
           category == UTF8PROC_CATEGORY_NL || to_case(code, true) != to_case(code, false);
}

static ALWAYS_INLINE Bytes change_case(Arena *arena, Bytes text, Case wanted) {
    Buf buf = {arena_alloc(arena, text.len), 0, text.len, arena};
    bool upper = wanted != CASE_LOWER;
    if (wanted != CASE_TITLE && utf8_is_ascii(text)) {
        for (size_t i = 0; i < text.len; i++)
            buf.data[i] = (uint8_t)to_case(text.ptr[i] & 0x7f, upper);
        return bytes_of(buf.data, text.len);
    }
    for (const uint8_t *at = text.ptr; (size_t)(at - text.ptr) < text.len;) {
        uint32_t code = to_case(utf8_next(&at), upper);
        utf8_put(&buf, code);
        if (wanted == CASE_TITLE) upper = !is_alphanumeric(code);
    }
    return buf_bytes(&buf);
}

Bytes text_lower(Arena *arena, Bytes text) { return change_case(arena, text, CASE_LOWER); }

static bool lower(Call *call, const Datum *args, Datum *out) {
    return return_bytes(text_lower(call->arena, args[0].bytes), out);
}

static bool upper(Call *call, const Datum *args, Datum *out) {
    return return_bytes(change_case(call->arena, args[0].bytes, CASE_UPPER), out);
}

static bool initcap(Call *call, const Datum *args, Datum *out) {
    return return_bytes(change_case(call->arena, args[0].bytes, CASE_TITLE), out);
}

static bool ascii(Call *call, const Datum *args, Datum *out) {
    const uint8_t *at = args[0].bytes.ptr;
    out->i = args[0].bytes.len ? utf8_next(&at) : 0;
    return true;
}

static bool is_high_surrogate(int64_t code) { return code >= 0xd800 && code <= 0xdbff; }
static bool is_low_surrogate(int64_t code) { return code >= 0xdc00 && code <= 0xdfff; }

static bool chr(Call *call, const Datum *args, Datum *out) {
    int code = (int)args[0].i;
    if (code < 0) return bad_parameter(call, "character number must be positive");
    if (!code)
        return error_set(call->err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                         "null character not permitted");
    if (code > CODE_MAX || is_high_surrogate(code) || is_low_surrogate(code))
        return error_set(call->err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                         "requested character %s for encoding: %d",
                         code > CODE_MAX ? "too large" : "not valid", code);
    Buf buf = {.arena = call->arena};
    utf8_put(&buf, (uint32_t)code);
    return return_buf(call, &buf, out);
}

/* Reads the escape whose backslash is at `*at`. */
static bool read_escape(Bytes text, size_t *at, int64_t *code, Error *err) {
    uint8_t mark = ++*at < text.len ? text.ptr[*at] : 0;
    *at += mark == 'u' || mark == 'U' || mark == '+';
    *code = 0;
    for (int digits = mark == 'U' ? 8 : mark == '+' ? 6 : 4; digits; digits--) {
        int digit = *at < text.len ? hex_digit_value(text.ptr[(*at)++]) : -1;
        if (digit < 0) {
            error_fill(err, SQLSTATE_SYNTAX_ERROR, "invalid Unicode escape");
            error_hint(err, "Unicode escapes must be \\XXXX, \\+XXXXXX, \\uXXXX, or \\UXXXXXXXX.");
            return false;
        }
        *code = *code << 4 | digit;
    }
    return (*code && *code <= CODE_MAX) ||
           error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE, "invalid Unicode code point: %04X",
                     (unsigned)*code);
}

static bool broken_pair(Error *err) {
    return error_set(err, SQLSTATE_SYNTAX_ERROR, "invalid Unicode surrogate pair");
}

static bool unistr(Call *call, const Datum *args, Datum *out) {
    Bytes text = args[0].bytes;
    Buf buf = {.arena = call->arena};
    int64_t high = 0, code;
    for (size_t at = 0; at < text.len;) {
        bool doubled = bytes_has_prefix(bytes_from(text, at), bytes_of_str("\\\\"));
        if (text.ptr[at] != '\\' || doubled) {
            if (high) return broken_pair(call->err);
            buf_byte(&buf, text.ptr[at]);
            at += 1 + doubled;
            continue;
        }
        if (!read_escape(text, &at, &code, call->err)) return false;
        if (is_low_surrogate(code) != (high != 0)) return broken_pair(call->err);
        if (high) code = 0x10000 + ((high & 0x3ff) << 10 | (code & 0x3ff));
        high = is_high_surrogate(code) ? code : 0;
        if (!high) utf8_put(&buf, (uint32_t)code);
    }
    return high ? broken_pair(call->err) : return_buf(call, &buf, out);
}

/* Whether it decomposes to a mark that is ordered among its neighbours. */
static bool is_ordered_mark(uint32_t code) {
    utf8proc_int32_t parts[32] = {0};
    utf8proc_decompose_char((int32_t)code, parts, COUNT_OF(parts),
                            UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT, NULL);
    return utf8proc_get_property(parts[0])->combining_class != 0;
}

/* utf8proc orders a run of marks by swapping neighbours, and cannot be stopped. */
static bool check_mark_runs(Bytes text, Error *err) {
    enum { SWAPS_MAX = 10000000, SWAPS_PER_BYTE = 8 };
    size_t run = 0, swaps = 0;
    for (const uint8_t *at = text.ptr; (size_t)(at - text.ptr) < text.len; swaps += run) {
        uint32_t code = utf8_next(&at);
        run = code >= 0x300 && is_ordered_mark(code) ? run + 1 : 0;
    }
    return swaps <= SWAPS_MAX + SWAPS_PER_BYTE * text.len ||
           error_set(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                     "text has too many combining marks in a row to normalize");
}

static bool normalize(Call *call, const Datum *args, Datum *out) {
    Bytes text = args[0].bytes, form = args[1].bytes;
    bool compatible = input_is_word(form, "nfkc") || input_is_word(form, "nfkd");
    bool composed = input_is_word(form, "nfc") || input_is_word(form, "nfkc");
    if (!compatible && !composed && !input_is_word(form, "nfd"))
        return bad_parameter(call, "invalid normalization form: %.*s", BYTES_ARG(form));
    if (utf8_is_ascii(text)) return return_bytes(text, out);
    if (!check_mark_runs(text, call->err)) return false;
    uint8_t *mapped;
    utf8proc_ssize_t len = utf8proc_map(text.ptr, (utf8proc_ssize_t)text.len, &mapped,
                                        UTF8PROC_STABLE | (compatible ? UTF8PROC_COMPAT : 0) |
                                            (composed ? UTF8PROC_COMPOSE : UTF8PROC_DECOMPOSE));
    if (len < 0) return error_set(call->err, SQLSTATE_OUT_OF_MEMORY, "%s", utf8proc_errmsg(len));
    arena_defer(call->arena, free, mem_adopt(mapped));
    return check_length(call, (size_t)len) && return_bytes(bytes_of(mapped, (size_t)len), out);
}

static bool is_normalized(Call *call, const Datum *args, Datum *out) {
    Datum normal;
    if (!normalize(call, args, &normal)) return false;
    out->i = bytes_equal(normal.bytes, args[0].bytes);
    return true;
}

static const Func rows[] = {
    {SIG("lower", TYPE_TEXT, TYPE_TEXT), .scalar = lower, .never_fails = true,
     DOC("In lower case.", "lower('ÉTÉ')", "été")},
    {SIG("upper", TYPE_TEXT, TYPE_TEXT), .scalar = upper, .never_fails = true,
     DOC("In upper case.", "upper('été')", "ÉTÉ")},
    {SIG("initcap", TYPE_TEXT, TYPE_TEXT), .scalar = initcap, .never_fails = true,
     DOC("With each word's first letter in upper case and the rest in lower.",
         "initcap('spring FLOOD')", "Spring Flood")},
    {SIG("ascii", TYPE_INT4, TYPE_TEXT), .scalar = ascii, .never_fails = true,
     DOC("The code point of the first character.", "ascii('é')", "233")},
    {SIG("chr", TYPE_TEXT, TYPE_INT4), .scalar = chr,
     DOC("The character with a code point.", "chr(233)", "é")},
    {SIG("unistr", TYPE_TEXT, TYPE_TEXT), .scalar = unistr,
     DOC("Replaces Unicode escapes with their characters.", "unistr('caf\\00e9')", "café")},
    {SIG("normalize", TYPE_TEXT, TYPE_TEXT, TYPE_TEXT), .scalar = normalize, .defaults = "NFC",
     DOC("In a Unicode normal form: NFC (the default), NFD, NFKC or NFKD.", "normalize('ﬁ', NFKC)",
         "fi")},
    {SIG("is_normalized", TYPE_BOOL, TYPE_TEXT, TYPE_TEXT), .scalar = is_normalized,
     .defaults = "NFC",
     DOC("Whether a string is in a Unicode normal form.", "'é' IS NFD NORMALIZED", "f")},
};

FUNC_TABLE(unicode_funcs, rows);
