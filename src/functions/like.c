/* functions/like.c: LIKE and ILIKE, and SIMILAR TO patterns as regular expressions. */
#include "functions/strings.h"

typedef enum Outcome { NO_MATCH, MATCH, DANGLING_ESCAPE, CANCELLED } Outcome;

/* A pattern is runs of literals and `_` between `%`s. Taking each run's earliest match is never
 * wrong, so only the latest `%` needs another try. */
static Outcome like_match(Call *call, Bytes text, Bytes pattern, bool is_binary) {
    size_t t = 0, p = 0, retry_t = 0, retry_p = NOT_FOUND;
    while (t < text.len) {
        int c = p < pattern.len ? pattern.ptr[p] : -1;
        if (c == '%') {
            if (++p == pattern.len) return MATCH;
            retry_p = p;
            retry_t = t;
            continue;
        }
        if (c == '_') {
            t += is_binary ? 1 : utf8_char_len(text.ptr[t]);
            p++;
            continue;
        }
        bool starts_run = p == retry_p;
        if (c == '\\') {
            if (++p == pattern.len) return DANGLING_ESCAPE;
            c = pattern.ptr[p];
        }
        if (starts_run) {
            const uint8_t *found = memchr(text.ptr + t, c, text.len - t);
            if (!found) return NO_MATCH;
            retry_t = t = (size_t)(found - text.ptr);
        }
        if (c == text.ptr[t]) {
            t++;
            p++;
            continue;
        }
        if (retry_p == NOT_FOUND) return NO_MATCH;
        if (!call_spend(call, p - retry_p)) return CANCELLED;
        t = retry_t += is_binary ? 1 : utf8_char_len(text.ptr[retry_t]);
        p = retry_p;
    }
    while (p < pattern.len && pattern.ptr[p] == '%') p++;
    return p == pattern.len ? MATCH : NO_MATCH;
}

static bool test_like(Call *call, Bytes text, Bytes pattern, bool wanted, Datum *out) {
    Outcome outcome = like_match(call, text, pattern, call->args[0].type.id == TYPE_BYTEA);
    if (outcome == CANCELLED) return false;
    out->i = (outcome == MATCH) == wanted;
    return outcome != DANGLING_ESCAPE ||
           error_set(call->err, SQLSTATE_INVALID_ESCAPE_SEQUENCE,
                     "LIKE pattern must not end with escape character");
}

typedef struct Lowered {
    Bytes pattern, lower;
} Lowered;

static bool test_ilike(Call *call, const Datum *args, bool wanted, Datum *out) {
    if (!call->cache) call->cache = ARENA_NEW(call->arena, Lowered);
    Lowered *last = call->cache;
    if (!bytes_equal(last->pattern, args[1].bytes))
        *last = (Lowered){args[1].bytes, text_lower(call->arena, args[1].bytes)};
    return test_like(call, text_lower(call->arena, args[0].bytes), last->lower, wanted, out);
}

static bool like(Call *call, const Datum *args, Datum *out) {
    return test_like(call, args[0].bytes, args[1].bytes, true, out);
}

static bool not_like(Call *call, const Datum *args, Datum *out) {
    return test_like(call, args[0].bytes, args[1].bytes, false, out);
}

static bool ilike(Call *call, const Datum *args, Datum *out) {
    return test_ilike(call, args, true, out);
}

static bool not_ilike(Call *call, const Datum *args, Datum *out) {
    return test_ilike(call, args, false, out);
}

static bool check_escape(Call *call, size_t length) {
    if (length <= 1) return true;
    error_fill(call->err, SQLSTATE_INVALID_ESCAPE_SEQUENCE, "invalid escape string");
    error_hint(call->err, "Escape string must be empty or one character.");
    return false;
}

static bool like_escape(Call *call, const Datum *args, Datum *out) {
    Bytes pattern = args[0].bytes, escape = args[1].bytes;
    bool is_binary = call->args[0].type.id == TYPE_BYTEA, escaped = false;
    if (!check_escape(call, is_binary ? escape.len : utf8_length(escape))) return false;
    Buf buf = {.arena = call->arena};
    for (size_t at = 0; at < pattern.len;) {
        Bytes c = is_binary ? bytes_of(pattern.ptr + at, 1) : char_at(pattern, at);
        at += c.len;
        bool escapes = !escaped && bytes_equal(c, escape);
        if (escapes || (!escaped && c.ptr[0] == '\\')) buf_byte(&buf, '\\');
        if (!escapes) buf_add(&buf, c);
        escaped = escapes;
    }
    return return_buf(call, &buf, out);
}

/* How deep a SIMILAR TO pattern is in brackets, and how far into the outermost. */
typedef struct Brackets {
    int depth;
    bool at_start, after_caret;
} Brackets;

static void similar_in_brackets(uint8_t c, Brackets *brackets, Buf *out) {
    if (c == '\\') buf_byte(out, c);
    buf_byte(out, c);
    if (c == '[') brackets->depth++;
    if (c == ']' && !brackets->at_start && !brackets->after_caret) brackets->depth--;
    brackets->after_caret = c == '^' && brackets->at_start;
    brackets->at_start = false;
}

static void similar_plain(uint8_t c, Brackets *brackets, Buf *out) {
    if (c == '[') *brackets = (Brackets){.depth = 1, .at_start = true};
    if (c == '\\' || c == '.' || c == '^' || c == '$') buf_byte(out, '\\');
    if (c == '%')
        buf_str(out, ".*");
    else if (c == '(')
        buf_str(out, "(?:");
    else
        buf_byte(out, c == '_' ? '.' : c);
}

bool similar_to_regex(Call *call, Bytes pattern, Bytes escape, Datum *out) {
    if (!check_escape(call, utf8_length(escape))) return false;
    /* Two escaped quotes mark what substring() returns; the part before it takes the least. */
    static const char *const quotes[] = {"){1,1}?(", "){1,1}(?:"};
    size_t quote_count = 0;
    Brackets brackets = {0};
    Buf buf = {.arena = call->arena};
    buf_str(&buf, "^(?:");
    bool escaped = false;
    for (size_t at = 0; at < pattern.len;) {
        Bytes c = char_at(pattern, at);
        at += c.len;
        bool escapes = !escaped && bytes_equal(c, escape);
        if (escaped && c.ptr[0] == '"' && !brackets.depth) {
            if (quote_count == COUNT_OF(quotes))
                return error_set(call->err, SQLSTATE_INVALID_USE_OF_ESCAPE_CHARACTER,
                                 "SQL regular expression may not contain more than two "
                                 "escape-double-quote separators");
            buf_str(&buf, quotes[quote_count++]);
        } else if (escaped) {
            buf_printf(&buf, "\\%.*s", BYTES_ARG(c));
            brackets.at_start = brackets.after_caret = false;
        } else if (!escapes) {
            for (size_t i = 0; i < c.len; i++)
                (brackets.depth ? similar_in_brackets : similar_plain)(c.ptr[i], &brackets, &buf);
        }
        escaped = escapes;
    }
    buf_str(&buf, ")$");
    return return_buf(call, &buf, out);
}

static bool similar_to_escape(Call *call, const Datum *args, Datum *out) {
    Bytes escape = call->arg_count == 2 ? args[1].bytes : bytes_of_str("\\");
    return similar_to_regex(call, args[0].bytes, escape, out);
}

#define TEXT TYPE_TEXT

#define LIKES(left, right, value)                                                                  \
    {SIG("~~", TYPE_BOOL, left, right), .scalar = like,                                            \
     DOC("LIKE: % matches any run of characters and _ any one.", value " LIKE 'r_v%'", "t")},      \
    {                                                                                              \
        SIG("!~~", TYPE_BOOL, left, right), .scalar = not_like,                                    \
                                            DOC("NOT LIKE.", value " NOT LIKE 'R%'", "t")          \
    }

#define ILIKES(left, value)                                                                        \
    {SIG("~~*", TYPE_BOOL, left, TEXT), .scalar = ilike,                                           \
     DOC("ILIKE: LIKE, ignoring case.", value " ILIKE 'R%'", "t")},                                \
    {                                                                                              \
        SIG("!~~*", TYPE_BOOL, left, TEXT), .scalar = not_ilike,                                   \
                                            DOC("NOT ILIKE.", value " NOT ILIKE 'R%'", "f")        \
    }

static const Func rows[] = {
    LIKES(TEXT, TEXT, "'river'"),
    LIKES(TYPE_BPCHAR, TEXT, "'river'::char(8)"),
    LIKES(TYPE_BYTEA, TYPE_BYTEA, "'river'::bytea"),
    ILIKES(TEXT, "'river'"),
    ILIKES(TYPE_BPCHAR, "'river'::char(8)"),
    {SIG("like_escape", TEXT, TEXT, TEXT), .scalar = like_escape,
     DOC("A LIKE pattern with its escape character changed to the backslash.",
         "like_escape('5!%', '!')", "5\\%")},
    {SIG("like_escape", TYPE_BYTEA, TYPE_BYTEA, TYPE_BYTEA), .scalar = like_escape,
     DOC("A LIKE pattern with its escape byte changed to the backslash.",
         "like_escape('!%'::bytea, '!')", "\\x5c25")},
    {SIG("similar_to_escape", TEXT, TEXT), .scalar = similar_to_escape,
     DOC("The regular expression for a SIMILAR TO pattern.", "similar_to_escape('a%')",
         "^(?:a.*)$")},
    {SIG("similar_to_escape", TEXT, TEXT, TEXT), .scalar = similar_to_escape,
     DOC("The regular expression for a SIMILAR TO pattern with an escape character.",
         "similar_to_escape('a!%', '!')", "^(?:a\\%)$")},
};

FUNC_TABLE(like_funcs, rows);
