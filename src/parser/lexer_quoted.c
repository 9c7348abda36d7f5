/* parser/lexer_quoted.c: every kind of string, and quoted names. */
#include "base/buf.h"
#include "parser/lexer.h"
#include "values/utf8.h"

static bool fail_at(Lexer *lexer, const char *sqlstate, const char *message, const char *at) {
    error_fill(lexer->err, sqlstate, "%s", message);
    error_position(lexer->err, (int)(at - lexer->text));
    return false;
}

static bool unterminated(Lexer *lexer, const char *problem) {
    return lexer_fail(lexer, problem, lexer->at, lexer->at + strlen(lexer->at));
}

/* A string goes on if only white space and line comments, with a line break, separate it from
 * another. Returns that one's opening quote, or NULL. */
static const char *continuation(const char *at) {
    for (bool new_line = false;; at++) {
        if (at[0] == '-' && at[1] == '-') at += strcspn(at, "\n\r");
        if (*at == '\n' || *at == '\r')
            new_line = true;
        else if (*at != ' ' && *at != '\t' && *at != '\f')
            return new_line && *at == '\'' ? at : NULL;
    }
}

/* Appends what stands between the quote at `at` and its partner, leaving backslash escapes as they
 * are, and moves the lexer past it. False if there is no partner. */
static bool read_quoted(Lexer *lexer, const char *at, bool backslashes, Buf *out) {
    char quote = *at++;
    for (; *at; at++) {
        if (*at == quote && at[1] != quote) {
            const char *next = quote == '\'' ? continuation(at + 1) : NULL;
            if (!next) {
                lexer->at = at + 1;
                return true;
            }
            at = next;
            continue;
        }
        if (*at == quote)
            at++;
        else if (backslashes && *at == '\\' && at[1])
            buf_byte(out, (uint8_t)*at++);
        buf_byte(out, (uint8_t)*at);
    }
    return false;
}

/* Reads up to `most` digits and says how many. */
static int read_digits(const char **at, uint32_t base, int most, uint32_t *value) {
    int count = 0;
    for (*value = 0; count < most; count++, ++*at) {
        char c = lexer_lower(**at);
        uint32_t digit = (uint32_t)(lexer_is_digit(c) ? c - '0' : c >= 'a' ? c - 'a' + 10 : 99);
        if (digit >= base) break;
        *value = *value * base + digit;
    }
    return count;
}

typedef struct Unescape {
    Lexer *lexer;
    const char *start; /* Of the token. */
    const char *at;
    char escape;
    bool unicode; /* U&'…' rather than E'…' */
    Buf out;
} Unescape;

/* If a code point's escape comes next, moves to its digits and says how many it must have. */
static int code_point_digits(Unescape *u) {
    const char *at = u->at;
    if (at[0] != u->escape || at[1] == u->escape) return 0;
    int digits = u->unicode ? (at[1] == '+' ? 6 : 4) : at[1] == 'u' ? 4 : at[1] == 'U' ? 8 : 0;
    if (digits) u->at += u->unicode && digits == 4 ? 1 : 2;
    return digits;
}

static bool unescape_code_point(Unescape *u, int digits) {
    uint32_t code, low = 0;
    if (read_digits(&u->at, 16, digits, &code) != digits) {
        const char *state = u->unicode ? SQLSTATE_SYNTAX_ERROR : SQLSTATE_INVALID_ESCAPE_SEQUENCE;
        fail_at(u->lexer, state, "invalid Unicode escape", u->start);
        error_hint(u->lexer->err, "Unicode escapes must be %s.",
                   u->unicode ? "\\XXXX or \\+XXXXXX" : "\\uXXXX or \\UXXXXXXXX");
        return false;
    }
    if (code >= 0xd800 && code <= 0xdfff) {
        digits = code_point_digits(u);
        if (code >= 0xdc00 || read_digits(&u->at, 16, digits, &low) != digits || low < 0xdc00 ||
            low > 0xdfff)
            return fail_at(u->lexer, SQLSTATE_SYNTAX_ERROR, "invalid Unicode surrogate pair",
                           u->start);
        code = 0x10000 + ((code & 0x3ff) << 10) + (low & 0x3ff);
    }
    if (!code || code > 0x10ffff)
        return fail_at(u->lexer, SQLSTATE_SYNTAX_ERROR, "invalid Unicode escape value", u->start);
    utf8_put(&u->out, code);
    return true;
}

/* Reads what follows a backslash. */
static uint8_t unescape_byte(const char **at) {
    uint32_t value;
    if (read_digits(at, 8, 3, &value)) return (uint8_t)value;
    char c = *(*at)++;
    switch (c) {
    case 'b': return '\b';
    case 'f': return '\f';
    case 'n': return '\n';
    case 'r': return '\r';
    case 't': return '\t';
    case 'x': return read_digits(at, 16, 2, &value) ? (uint8_t)value : 'x';
    default: return (uint8_t)c;
    }
}

/* Replaces `value` with what its escapes stand for. */
static bool unescape(Unescape *u, Buf *value) {
    u->at = buf_cstr(value);
    u->out.arena = value->arena;
    while (*u->at) {
        int digits = code_point_digits(u);
        if (digits) {
            if (!unescape_code_point(u, digits)) return false;
            continue;
        }
        char c = *u->at++;
        if (c == u->escape) c = u->unicode ? *u->at++ : (char)unescape_byte(&u->at);
        buf_byte(&u->out, (uint8_t)c);
    }
    *value = u->out;
    return utf8_validate(buf_bytes(value), u->lexer->err);
}

static bool read_uescape(Lexer *lexer, char *escape) {
    const char *at = lexer_match(lexer->at, "uescape");
    if (!at) return true;
    at = lexer_skip_space(at);
    if (at[0] != '\'' || !at[1] || at[2] != '\'' ||
        strchr("0123456789abcdefABCDEF+'\" \t\n\r\f", at[1]))
        return fail_at(lexer, SQLSTATE_SYNTAX_ERROR, "invalid Unicode escape character", at);
    *escape = at[1];
    lexer->at = at + 3;
    return true;
}

/* `prefix` is the letter before the quote, in lower case, or 0. */
static bool scan_quoted(Lexer *lexer, Token *token, char prefix, const char *quote) {
    bool is_name = *quote == '"', is_bits = prefix == 'b' || prefix == 'x';
    Unescape u = {.lexer = lexer, .start = lexer->at, .escape = '\\', .unicode = prefix == 'u'};
    Buf value = {.arena = lexer->arena};
    if (is_bits) buf_byte(&value, (uint8_t)prefix);
    if (!read_quoted(lexer, quote, prefix == 'e', &value))
        return unterminated(lexer, is_name         ? "unterminated quoted identifier"
                                   : prefix == 'b' ? "unterminated bit string literal"
                                   : prefix == 'x' ? "unterminated hexadecimal string literal"
                                                   : "unterminated quoted string");
    if (is_name && !value.len)
        return lexer_fail(lexer, "zero-length delimited identifier", u.start, lexer->at);
    if (u.unicode && !read_uescape(lexer, &u.escape)) return false;
    if ((u.unicode || prefix == 'e') && !unescape(&u, &value)) return false;
    token->kind = is_name ? TK_ID : is_bits ? TK_BIT_STRING : TK_STRING;
    token->text = is_name ? lexer_name(lexer, buf_bytes(&value)) : buf_cstr(&value);
    return true;
}

static bool scan_dollar_quoted(Lexer *lexer, Token *token) {
    const char *body = lexer->at + 1;
    while (lexer_is_letter(*body) || lexer_is_digit(*body)) body++;
    if (*body++ != '$') return true;
    size_t tag_len = (size_t)(body - lexer->at);
    const char *end = strstr(body, arena_str(lexer->arena, bytes_of(lexer->at, tag_len)));
    if (!end) return unterminated(lexer, "unterminated dollar-quoted string");
    token->kind = TK_STRING;
    token->text = arena_str(lexer->arena, bytes_of(body, (size_t)(end - body)));
    lexer->at = end + tag_len;
    return true;
}

bool lexer_quoted(Lexer *lexer, Token *token) {
    const char *at = lexer->at;
    char first = lexer_lower(*at);
    if (first == '\'' || first == '"') return scan_quoted(lexer, token, 0, at);
    if ((first == 'e' || first == 'b' || first == 'x') && at[1] == '\'')
        return scan_quoted(lexer, token, first, at + 1);
    if (first == 'u' && at[1] == '&' && (at[2] == '\'' || at[2] == '"'))
        return scan_quoted(lexer, token, first, at + 2);
    if (first == '$' && !lexer_is_digit(at[1])) return scan_dollar_quoted(lexer, token);
    return true;
}
