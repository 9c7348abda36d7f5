/* parser/lexer.h: SQL text to tokens. Private to the parser. */
#pragma once

#include "base/error.h"
#include "parser/ast.h"
#include "parser/grammar.h"

typedef struct Token {
    int kind; /* A TK_ constant; 0 at the end of the text. */
    int offset, end;
    const char *text; /* A name after folding, a string's value, or else the spelling. */
} Token;

typedef struct Lexer {
    Arena *arena;
    const char *text;
    const char *at;
    bool after_dot; /* Any word is a name there. */
    Error *err;
} Lexer;

MUST_USE bool lexer_next(Lexer *lexer, Token *token);

/* The first byte that is not white space or in a finished comment. */
const char *lexer_skip_space(const char *at);

/* Matches the text, in any case and spacing, against the first of `phrases` that fits. They are
 * separated by '|', and their words and symbols by ' '; '#' is any digit. The end of the match, or
 * NULL. */
const char *lexer_match(const char *at, const char *phrases);

/* Fails with 42601, quoting the text from `start` to `end`. */
bool lexer_fail(Lexer *lexer, const char *problem, const char *start, const char *end);

/* Scans a string, bit string or quoted name; sets no `kind` if none starts here. */
MUST_USE bool lexer_quoted(Lexer *lexer, Token *token);

/* Copies a name, cut to NAME_MAX_BYTES. */
char *lexer_name(Lexer *lexer, Bytes name);

/* The token for a folded word, given the text that follows it. */
int keyword_token(const char *word, const char *rest);

static inline bool lexer_is_digit(char c) { return c >= '0' && c <= '9'; }
static inline char lexer_lower(char c) { return c >= 'A' && c <= 'Z' ? (char)(c + 'a' - 'A') : c; }
static inline bool lexer_is_letter(char c) {
    return (lexer_lower(c) >= 'a' && lexer_lower(c) <= 'z') || c == '_' || (c & 0x80);
}
