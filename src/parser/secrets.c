/* parser/secrets.c: finds the part of a text that must not be repeated to anyone. It goes by words
 * and not by the grammar, because a mistyped statement holds the same secret. */
#include "parser/lexer.h"
#include "parser/parser.h"

#define HAS_PASSWORD "role|user|group|connection"

static const char *scan(Lexer *lexer) {
    const char *marker = NULL; /* The word after which this statement is secret. */
    for (Token token; lexer_next(lexer, &token) && token.kind;) {
        const char *start = lexer->text + token.offset;
        if (marker && lexer_match(start, marker)) return lexer->text + token.end;
        if (token.kind == TK_SEMI) marker = NULL;
        if (token.kind != TK_CREATE && token.kind != TK_ALTER) continue;
        if (lexer_match(lexer->at, HAS_PASSWORD)) marker = "password";
        const char *name = lexer_match(lexer->at, "secret|or replace secret");
        if (name) return name;
    }
    return NULL;
}

const char *find_secret_text(const char *text) {
    Arena arena = {0};
    Error ignored;
    const char *found = scan(&(Lexer){&arena, text, text, .err = &ignored});
    arena_release(&arena);
    return found;
}
