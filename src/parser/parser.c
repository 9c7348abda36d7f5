/* parser/parser.c: feeds the lexer's tokens to the grammar. */
#include "parser/build.h"

#include <stdlib.h>

/* A level of nesting holds a few symbols on the grammar's stack. */
enum {
    GRAMMAR_MAX_DEPTH = 5 * AST_MAX_DEPTH,
    TEXT_MAX_BYTES = 1 << 30,
    TOKENS_PER_CANCEL_CHECK = 1024
};

static void feed(Parser *p, void *state) {
    size_t tokens = 0;
    do {
        if (p->token.kind == TK_SEMI) p->statement_start = p->token.end;
        p->previous[1] = p->previous[0];
        p->previous[0] = p->token;
        p->failed = !lexer_next(&p->lexer, &p->token) ||
                    (++tokens % TOKENS_PER_CANCEL_CHECK == 0 && !cancel_check(p->cancel, p->err));
        if (p->failed) return;
        grammar(state, p->token.kind, p->token, p);
        if (grammar_depth(state) > GRAMMAR_MAX_DEPTH) parser_too_deep(p);
    } while (p->token.kind && !p->failed);
}

/* The position still shows where the error is. */
static void hide_secret(const char *text, Error *err) {
    char *quotation = strstr(err->message, " at or near ");
    const char *secret = quotation ? find_secret_text(text) : NULL;
    if (secret && err->position > secret - text) *quotation = '\0';
}

/* `start` is the token that tells the grammar what to expect. No result is set on failure. */
static Parser parse(Arena *arena, const char *text, int start, const Cancel *cancel, Error *err) {
    Parser p = {
        .arena = arena, .err = err, .cancel = cancel, .lexer = {arena, text, text, .err = err}};
    if (strlen(text) > TEXT_MAX_BYTES) {
        error_fill(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "SQL text is longer than 1 GB");
        return (Parser){.failed = true};
    }
    void *state = grammarAlloc(mem_alloc);
    grammar(state, start, p.token, &p);
    feed(&p, state);
    grammarFree(state, free);
    if (p.failed) hide_secret(text, err);
    return p.failed ? (Parser){.failed = true} : p;
}

bool parse_script(Arena *arena, const char *text, const Cancel *cancel, StatementList *out,
                  Error *err) {
    Parser p = parse(arena, text, TK_START_STATEMENTS, cancel, err);
    *out = p.statements;
    return !p.failed;
}

bool parse_statements(Arena *arena, const char *text, StatementList *out, Error *err) {
    return parse_script(arena, text, NULL, out, err);
}

RelationUseList parse_relation_uses(Arena *arena, const char *statements) {
    Error unused;
    return parse(arena, statements, TK_START_STATEMENTS, NULL, &unused).relations;
}

NamingCallList parse_naming_calls(Arena *arena, const char *statements) {
    Error unused;
    return parse(arena, statements, TK_START_STATEMENTS, NULL, &unused).naming_calls;
}

AstQuery *parse_query(Arena *arena, const char *text, Error *err) {
    return parse(arena, text, TK_START_QUERY, NULL, err).query;
}

Ast *parse_expression(Arena *arena, const char *text, Error *err) {
    return parse(arena, text, TK_START_EXPRESSION, NULL, err).expr;
}
