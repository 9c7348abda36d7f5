/* parser/lexer.c: words, numbers, operators and the space between them. */
#include "parser/lexer.h"
#include "values/type.h"
#include "values/utf8.h"

#define OPERATOR_CHARS "+-*/<>=~!@#%^&|`?"

static bool is_word_char(char c) { return lexer_is_letter(c) || lexer_is_digit(c) || c == '$'; }
static bool starts_with(const char *at, const char pair[2]) {
    return at[0] == pair[0] && at[1] == pair[1];
}

/* Block comments nest. NULL if this one never ends. */
static const char *skip_block_comment(const char *at) {
    size_t depth = 0;
    do {
        if (!*at) return NULL;
        if (starts_with(at, "/*"))
            depth++, at += 2;
        else if (starts_with(at, "*/"))
            depth--, at += 2;
        else
            at++;
    } while (depth);
    return at;
}

const char *lexer_skip_space(const char *at) {
    for (;;) {
        at += strspn(at, " \t\n\r\f");
        const char *next = NULL;
        if (starts_with(at, "--")) next = at + strcspn(at, "\n\r");
        if (starts_with(at, "/*")) next = skip_block_comment(at);
        if (!next) return at;
        at = next;
    }
}

static const char *match_phrase(const char *at, const char *phrase) {
    at = lexer_skip_space(at);
    for (; *phrase && *phrase != '|'; phrase++) {
        if (*phrase == ' ') {
            at = lexer_skip_space(at);
            continue;
        }
        if (*phrase == ';' && !*at) continue; /* The last statement needs none. */
        if (*phrase == '#' ? !lexer_is_digit(*at) : lexer_lower(*at) != *phrase) return NULL;
        at++;
        if (lexer_is_letter(*phrase) && !is_word_char(phrase[1]) && is_word_char(*at)) return NULL;
    }
    return at;
}

const char *lexer_match(const char *at, const char *phrases) {
    for (;; phrases++) {
        const char *end = match_phrase(at, phrases);
        if (end) return end;
        phrases = strchr(phrases, '|');
        if (!phrases) return NULL;
    }
}

bool lexer_fail(Lexer *lexer, const char *problem, const char *start, const char *end) {
    if (*start)
        error_fill(lexer->err, SQLSTATE_SYNTAX_ERROR, "%s at or near \"%.*s\"", problem,
                   (int)(end - start), start);
    else
        error_fill(lexer->err, SQLSTATE_SYNTAX_ERROR, "%s at end of input", problem);
    error_position(lexer->err, (int)(start - lexer->text));
    return false;
}

char *lexer_name(Lexer *lexer, Bytes name) {
    return arena_str(lexer->arena, bytes_of(name.ptr, utf8_clip(name, NAME_MAX_BYTES)));
}

/* Takes the text up to `end` as the token. */
static bool take(Lexer *lexer, Token *token, int kind, const char *end) {
    token->kind = kind;
    token->text = arena_str(lexer->arena, bytes_of(lexer->at, (size_t)(end - lexer->at)));
    lexer->at = end;
    return true;
}

static const char *skip_word(const char *at) {
    while (is_word_char(*at)) at++;
    return at;
}

static const char *skip_digits(const char *at) {
    while (lexer_is_digit(*at)) at++;
    return at;
}

static bool scan_word(Lexer *lexer, Token *token) {
    const char *end = skip_word(lexer->at);
    char *word = lexer_name(lexer, bytes_of(lexer->at, (size_t)(end - lexer->at)));
    for (char *c = word; *c; c++) *c = lexer_lower(*c);
    token->kind = lexer->after_dot ? TK_ID : keyword_token(word, end);
    token->text = *end == '\'' && !strcmp(word, "n") ? "nchar" : word; /* N'text' */
    lexer->at = end;
    return true;
}

static bool scan_number(Lexer *lexer, Token *token) {
    static const char junk[] = "trailing junk after numeric literal";
    const char *digits_end = skip_digits(lexer->at), *end = digits_end;
    if (*end == '.' && end[1] != '.') end = skip_digits(end + 1);
    if (lexer_lower(*end) == 'e') {
        const char *exponent = end + 1 + (end[1] == '+' || end[1] == '-');
        if (lexer_is_digit(*exponent))
            end = skip_digits(exponent);
        else if (exponent > end + 1)
            return lexer_fail(lexer, junk, lexer->at, exponent);
    }
    if (lexer_is_letter(*end)) return lexer_fail(lexer, junk, lexer->at, skip_word(end));
    return take(lexer, token, end == digits_end ? TK_INTEGER : TK_NUMBER, end);
}

static bool scan_param(Lexer *lexer, Token *token) {
    const char *end = skip_digits(lexer->at + 1);
    if (lexer_is_letter(*end))
        return lexer_fail(lexer, "trailing junk after parameter", lexer->at, skip_word(end));
    return take(lexer, token, TK_PARAM, end);
}

/* An operator stops before a comment. One made only of the standard's characters cannot end in a
 * sign, so that a<-1 compares with a negative number. */
static const char *operator_end(const char *start) {
    const char *end = start;
    bool standard = true;
    for (; *end && strchr(OPERATOR_CHARS, *end); end++) {
        if (starts_with(end, "--") || starts_with(end, "/*")) break;
        if (end - start > NAME_MAX_BYTES) return end;
        if (!strchr("+-*/<>=", *end)) standard = false;
    }
    while (standard && end > start + 1 && (end[-1] == '+' || end[-1] == '-')) end--;
    return end;
}

static const struct {
    const char *spelling;
    int kind;
} symbols[] = {
    {",", TK_COMMA},    {"(", TK_LP},        {")", TK_RP},       {".", TK_DOT},
    {"=", TK_EQ},       {"*", TK_STAR},      {"+", TK_PLUS},     {"-", TK_MINUS},
    {"/", TK_SLASH},    {"%", TK_PERCENT},   {"^", TK_CARET},    {";", TK_SEMI},
    {"[", TK_LB},       {"]", TK_RB},        {":", TK_COLON},    {"<", TK_COMPARE},
    {">", TK_COMPARE},  {"::", TK_TYPECAST}, {":=", TK_ARROW},   {"=>", TK_ARROW},
    {"<=", TK_COMPARE}, {">=", TK_COMPARE},  {"<>", TK_COMPARE}, {"!=", TK_COMPARE},
};

static bool scan_symbol(Lexer *lexer, Token *token) {
    const char *start = lexer->at, *end = start + 1;
    if (starts_with(start, "/*"))
        return lexer_fail(lexer, "unterminated /* comment", start, start + strlen(start));
    bool is_operator = strchr(OPERATOR_CHARS, *start);
    if (is_operator) end = operator_end(start);
    if (starts_with(start, "::") || starts_with(start, ":=")) end++;
    size_t len = (size_t)(end - start);
    for (size_t i = 0; i < COUNT_OF(symbols); i++) {
        const char *spelling = symbols[i].spelling;
        if (*spelling != *start || strncmp(spelling, start, len) || spelling[len]) continue;
        token->kind = symbols[i].kind;
        token->text = *spelling == '!' ? "<>" : spelling;
        lexer->at = end;
        return true;
    }
    if (len > NAME_MAX_BYTES) return lexer_fail(lexer, "operator too long", start, end);
    if (is_operator) return take(lexer, token, TK_OP, end);
    lexer_fail(lexer, "syntax error", start, end);
    return false;
}

static bool scan(Lexer *lexer, Token *token) {
    const char *at = lexer->at;
    if (!*at) return true;
    if (!lexer_quoted(lexer, token)) return false;
    if (token->kind) return true;
    if (lexer_is_letter(*at)) return scan_word(lexer, token);
    if (lexer_is_digit(at[*at == '.'])) return scan_number(lexer, token);
    if (*at == '$' && lexer_is_digit(at[1])) return scan_param(lexer, token);
    return scan_symbol(lexer, token);
}

bool lexer_next(Lexer *lexer, Token *token) {
    lexer->at = lexer_skip_space(lexer->at);
    *token = (Token){.offset = (int)(lexer->at - lexer->text), .text = ""};
    if (!scan(lexer, token)) return false;
    token->end = (int)(lexer->at - lexer->text);
    lexer->after_dot = token->kind == TK_DOT;
    return true;
}
