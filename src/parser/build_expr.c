/* parser/build_expr.c: expression nodes, and the rewriting that ast.h describes. */
#include "parser/build.h"

#include <errno.h>
#include <stdlib.h>

enum { PARAM_MAX = 65535 }; /* The protocol counts them in 16 bits. */

void depth_raise(Parser *p, int *depth, int child_depth) {
    *depth = MAX(*depth, child_depth + 1);
    if (*depth > AST_MAX_DEPTH) parser_too_deep(p);
}

void depth_add_expr(Parser *p, int *depth, const Ast *expr) {
    if (expr) depth_raise(p, depth, expr->depth);
}

void depth_add_exprs(Parser *p, int *depth, AstList exprs) {
    for (size_t i = 0; i < exprs.len; i++) depth_add_expr(p, depth, exprs.items[i]);
}

void depth_add_order(Parser *p, int *depth, AstSortList order) {
    for (size_t i = 0; i < order.len; i++) depth_add_expr(p, depth, order.items[i].expr);
}

void depth_add_window(Parser *p, int *depth, const AstWindow *window) {
    depth_add_exprs(p, depth, window->partition);
    depth_add_order(p, depth, window->order);
    if (!window->frame) return;
    depth_add_expr(p, depth, window->frame->start.distance);
    depth_add_expr(p, depth, window->frame->end.distance);
}

Ast *ast_new(Parser *p, AstKind kind, int offset) {
    Ast *node = ARENA_NEW(p->arena, Ast);
    node->kind = kind, node->offset = offset, node->depth = 1;
    return node;
}

static Ast *add_arg(Parser *p, Ast *node, Ast *arg) {
    PUSH(node->args, arg);
    depth_add_expr(p, &node->depth, arg);
    return node;
}

Ast *ast_node(Parser *p, AstKind kind, int offset, bool negated, Ast *const *args) {
    Ast *node = ast_new(p, kind, offset);
    node->negated = negated;
    for (; *args; args++) add_arg(p, node, *args);
    return node;
}

Ast *ast_add_all(Parser *p, Ast *node, AstList args) {
    for (size_t i = 0; i < args.len; i++) add_arg(p, node, args.items[i]);
    return node;
}

Ast *ast_list(Parser *p, AstKind kind, int offset, AstList args) {
    Ast *node = ast_new(p, kind, offset);
    node->args = args;
    depth_add_exprs(p, &node->depth, args);
    return node;
}

Ast *ast_text(Parser *p, AstKind kind, Token token) {
    Ast *node = ast_new(p, kind, token.offset);
    node->text = token.text;
    return node;
}

Ast *ast_number(Parser *p, const char *text, int offset) {
    char *end;
    errno = 0;
    long long value = strtoll(text, &end, 10);
    bool integer = !*end && !errno;
    Ast *node = ast_new(p, integer ? AST_INTEGER : AST_NUMBER, offset);
    node->text = text;
    node->integer = integer ? value : 0;
    return node;
}

Ast *ast_param(Parser *p, Token token) {
    Ast *node = ast_new(p, AST_PARAM, token.offset);
    node->integer = strtoll(token.text + 1, NULL, 10);
    if (node->integer < 1 || node->integer > PARAM_MAX)
        parser_fail(p, SQLSTATE_UNDEFINED_PARAMETER, token.offset, "there is no parameter %s",
                    token.text);
    else
        p->param_count = MAX(p->param_count, (int)node->integer);
    return node;
}

Ast *ast_path(Parser *p, AstKind kind, Path path) {
    Ast *node = ast_new(p, kind, path.offset);
    node->names = path.parts;
    return node;
}

Ast *ast_cast(Parser *p, Ast *value, AstType *type, int offset) {
    Ast *node = add_arg(p, ast_new(p, AST_CAST, offset), value);
    node->type = type;
    return node;
}

Ast *ast_literal(Parser *p, AstType *type, Ast *string) {
    if (type == p->implied_length) type->modifiers.len = 0; /* char 'abc' is not cut. */
    return ast_cast(p, string, type, type->name.offset);
}

Ast *ast_operator(Parser *p, AstName name, Ast *left, Ast *right) {
    Ast *node = left ? NODE(AST_OPERATOR, name, left, right) : NODE(AST_OPERATOR, name, right);
    node->name = name;
    return node;
}

Ast *ast_signed(Parser *p, Token sign, Ast *value) {
    if (sign.kind != TK_MINUS || (value->kind != AST_INTEGER && value->kind != AST_NUMBER))
        return ast_operator(p, token_name(sign), NULL, value);
    const char *text = value->text;
    return ast_number(p, *text == '-' ? text + 1 : arena_printf(p->arena, "-%s", text),
                      sign.offset);
}

Ast *ast_chain(Parser *p, AstKind kind, int offset, Ast *left, Ast *right) {
    if (left->kind == kind) return add_arg(p, left, right);
    return ast_node(p, kind, offset, false, ARGS(left, right));
}

Ast *ast_not_if(Parser *p, bool negated, Ast *value) {
    return negated ? NODE(AST_NOT, *value, value) : value;
}

Ast *ast_like(Parser *p, AstName name, Ast *value, Ast *pattern, Ast *escape) {
    return ast_operator(p, name, value,
                        escape ? CALL("like_escape", name, pattern, escape) : pattern);
}

Ast *ast_similar(Parser *p, AstName name, Ast *value, Ast *pattern, Ast *escape) {
    return ast_operator(p, name, value, CALL("similar_to_escape", name, pattern, escape));
}

Ast *ast_overlaps(Parser *p, int offset, Ast *left, Ast *right) {
    Ast *node = ast_builtin(p, "overlaps", offset, ARGS(NULL));
    bool left_wrong = left->args.len != 2;
    if (left_wrong || right->args.len != 2)
        parser_reject(p, (left_wrong ? left : right)->offset,
                      "wrong number of parameters on %s side of OVERLAPS expression",
                      left_wrong ? "left" : "right");
    return ast_add_all(p, ast_add_all(p, node, left->args), right->args);
}

Ast *ast_subquery(Parser *p, AstKind kind, int offset, AstQuery *query) {
    Ast *node = ast_new(p, kind, offset);
    node->query = query;
    if (query) depth_raise(p, &node->depth, query->depth);
    return node;
}

Ast *ast_quantified(Parser *p, AstKind kind, AstName name, Ast *value, AstQuery *query,
                    Ast *array) {
    Ast *node = add_arg(p, ast_subquery(p, kind, name.offset, query), value);
    node->name = name;
    return array ? add_arg(p, node, array) : node;
}

Ast *ast_subscript(Parser *p, Ast *node, AstSubscript subscript) {
    PUSH(node->subscripts, subscript);
    depth_add_expr(p, &node->depth, subscript.lower);
    depth_add_expr(p, &node->depth, subscript.upper);
    return node;
}

Ast *ast_case(Parser *p, int offset, Ast *operand, AstList arms, Ast *otherwise) {
    Ast *node = ast_list(p, AST_CASE, offset, arms);
    node->operand = operand;
    node->otherwise = otherwise;
    depth_add_expr(p, &node->depth, operand);
    depth_add_expr(p, &node->depth, otherwise);
    return node;
}

Ast *ast_builtin(Parser *p, const char *name, int offset, Ast *const *args) {
    Ast *node = ast_node(p, AST_CALL, offset, false, args);
    node->name = (AstName){.schema = "pg_catalog", .name = name, .offset = offset};
    node->call = ARENA_NEW(p->arena, AstCall);
    return node;
}

/* Some constructs are written like calls without being functions. */
static AstKind call_kind(const Parser *p, AstName name) {
    if (!name_is_bare(p, name)) return AST_CALL;
    if (!strcmp(name.name, "coalesce")) return AST_COALESCE;
    if (!strcmp(name.name, "nullif")) return AST_NULLIF;
    if (!strcmp(name.name, "greatest")) return AST_GREATEST;
    if (!strcmp(name.name, "least")) return AST_LEAST;
    if (!strcmp(name.name, "grouping")) return AST_GROUPING;
    return AST_CALL;
}

Ast *ast_call(Parser *p, AstName name, Arguments args, AstCall call) {
    Ast *node = ast_list(p, call_kind(p, name), name.offset, args.list);
    node->name = name;
    call.variadic = args.variadic;
    if (node->kind == AST_CALL) {
        node->call = arena_memdup(p->arena, &call, sizeof call);
        depth_add_order(p, &node->depth, call.order);
        return node;
    }
    bool plain = args.list.len && !call.distinct && !call.variadic && !call.order.len;
    for (size_t i = 0; i < args.list.len; i++) plain &= args.list.items[i]->kind != AST_NAMED_ARG;
    if (!plain || (node->kind == AST_NULLIF && args.list.len != 2))
        parser_syntax_error(p, p->previous[0]);
    return node;
}

Ast *ast_call_clauses(Parser *p, Ast *node, AstSortList within, Ast *filter, AstWindow *over) {
    if (!within.len && !filter && !over) return node;
    if (node->kind != AST_CALL) {
        parser_reject(p, node->offset, "%s is not an aggregate or window function",
                      node->name.name);
        return node;
    }
    AstCall *call = node->call;
    if (within.len) {
        const char *clash = call->order.len  ? "multiple ORDER BY clauses"
                            : call->distinct ? "DISTINCT"
                            : call->variadic ? "VARIADIC"
                                             : NULL;
        if (clash) parser_reject(p, node->offset, "cannot use %s with WITHIN GROUP", clash);
        call->order = within;
        call->within_group = true;
    }
    call->filter = filter;
    call->over = over;
    depth_add_order(p, &node->depth, within);
    depth_add_expr(p, &node->depth, filter);
    if (over) depth_add_window(p, &node->depth, over);
    return node;
}

Ast *ast_normal_form(Parser *p, Token form) {
    static const char *const names[] = {"NFC", "NFD", "NFKC", "NFKD"};
    form.text = names[CHOOSE(form, "nfc", "nfd", "nfkc", "nfkd")];
    return ast_text(p, AST_STRING, form);
}

Ast *ast_sql_value(Parser *p, Token word, int precision) {
    if (precision >= 0 && !strstr(word.text, "time")) parser_syntax_error_at(p, word.end);
    Ast *node = ast_text(p, AST_SQL_VALUE, word);
    node->integer = precision;
    return node;
}

Ast *ast_sql_value_call(Parser *p, Token word, Token close) {
    if (strcmp(word.text, "current_schema"))
        parser_syntax_error_at(p, strstr(word.text, "time") ? close.offset : word.end);
    return CALL(word.text, word, NULL);
}
