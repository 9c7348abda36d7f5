/* parser/written.c: where names stand in SQL that has parsed before, for those who respell it. */
#include "parser/lexer.h"
#include "parser/parser.h"

WrittenName parse_name_at(Arena *arena, const char *text, int offset) {
    Error unused;
    Lexer lexer = {arena, text, text + offset, .err = &unused};
    WrittenName name = {.range = {offset, offset}};
    Token token;
    while (lexer_next(&lexer, &token) && token.kind) {
        list_push(arena, &name.starts, token.offset);
        list_push(arena, &name.parts, token.text);
        name.range.end = token.end;
        if (!lexer_next(&lexer, &token) || token.kind != TK_DOT) break;
    }
    return name;
}

WrittenNameList parse_dotted_names(Arena *arena, const char *text) {
    Error unused;
    Lexer lexer = {arena, text, text, .err = &unused};
    WrittenNameList names = {0};
    for (Token token, last = {0}; lexer_next(&lexer, &token) && token.kind; last = token) {
        if (token.kind != TK_DOT || last.kind == TK_RP) continue;
        if (names.len && token.offset < names.items[names.len - 1].range.end) continue;
        list_push(arena, &names, parse_name_at(arena, text, last.offset));
    }
    return names;
}

const RelationUse *relation_use_at(const RelationUseList *uses, int offset) {
    for (size_t i = 0; i < uses->len; i++)
        if (uses->items[i].from->relation.offset == offset) return &uses->items[i];
    return NULL;
}

void ast_find_columns(Arena *arena, Ast *ast, AstList *out) {
    if (!ast) return;
    if (ast->kind == AST_COLUMN) list_push(arena, out, ast);
    if (ast->kind == AST_CASE) ast_find_columns(arena, ast->operand, out);
    for (size_t i = 0; i < ast->args.len; i++) ast_find_columns(arena, ast->args.items[i], out);
    if (ast->kind == AST_CASE) ast_find_columns(arena, ast->otherwise, out);
    for (size_t i = 0; ast->kind == AST_SUBSCRIPT && i < ast->subscripts.len; i++) {
        ast_find_columns(arena, ast->subscripts.items[i].lower, out);
        ast_find_columns(arena, ast->subscripts.items[i].upper, out);
    }
}
