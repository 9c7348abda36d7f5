/* functions/expr_print.c: an expression as SQL, with parentheses around nested operators. */
#include "functions/expr.h"
#include "values/quote.h"

#include <ctype.h>

static bool is_operator(const Func *func) {
    return !isalpha((unsigned char)func->name[0]) && func->name[0] != '_';
}

static bool needs_parentheses(const Expr *expr) {
    switch (expr->kind) {
    case EXPR_CALL: return is_operator(expr->func);
    case EXPR_AND:
    case EXPR_OR:
    case EXPR_NOT:
    case EXPR_IS_NULL:
    case EXPR_ANY:
    case EXPR_ALL: return true;
    default: return false;
    }
}

static void print_operand(const Expr *expr, const char *const *names, Buf *out) {
    if (needs_parentheses(expr)) buf_byte(out, '(');
    expr_print(expr, names, out);
    if (needs_parentheses(expr)) buf_byte(out, ')');
}

static void print_cast(Type type, Buf *out) {
    Arena scratch = {0};
    buf_printf(out, "::%s", type_display(&scratch, type));
    arena_release(&scratch);
}

static void print_const(const Expr *expr, Buf *out) {
    if (expr->is_null || expr->type.id == TYPE_BOOL) {
        buf_str(out, expr->is_null ? "NULL" : expr->value.i ? "true" : "false");
        return;
    }
    Buf text = {0};
    datum_print(expr->type, expr->value, &(TextStyle){0}, &text);
    if (type_info(expr->type.id)->category == 'N' && isdigit(text.data[text.len - 1])) {
        buf_add(out, buf_bytes(&text));
    } else {
        quote_literal(buf_bytes(&text), out);
        if (expr->type.id != TYPE_TEXT && expr->type.id != TYPE_UNKNOWN)
            print_cast(expr->type, out);
    }
    buf_free(&text);
}

static void print_function(const char *name, const Expr *expr, const char *const *names, Buf *out) {
    buf_printf(out, "%s(", name);
    for (size_t i = 0; i < expr->args.len; i++) {
        if (i) buf_str(out, ", ");
        expr_print(expr->args.items[i], names, out);
    }
    buf_byte(out, ')');
}

static void print_operator(const char *symbol, const Expr *expr, const char *const *names,
                           Buf *out) {
    for (size_t i = 0; i < expr->args.len; i++) {
        if (i) buf_printf(out, " %s ", symbol);
        print_operand(expr->args.items[i], names, out);
    }
}

static void print_call(const Expr *expr, const char *const *names, Buf *out) {
    if (!is_operator(expr->func)) {
        print_function(expr->func->name, expr, names, out);
        return;
    }
    if (expr->args.len == 1) buf_printf(out, "%s ", expr->func->name);
    print_operator(expr->func->name, expr, names, out);
}

static void print_case(const Expr *expr, const char *const *names, Buf *out) {
    buf_str(out, "CASE");
    for (size_t i = 0; i < expr->args.len; i++) {
        buf_str(out, i % 2 ? " THEN " : i + 1 < expr->args.len ? " WHEN " : " ELSE ");
        expr_print(expr->args.items[i], names, out);
    }
    buf_str(out, " END");
}

static void print_quantified(const Expr *expr, const char *const *names, Buf *out) {
    print_operand(expr->args.items[0], names, out);
    buf_printf(out, " %s %s (", expr->func->name, expr->kind == EXPR_ANY ? "ANY" : "ALL");
    expr_print(expr->args.items[1], names, out);
    buf_byte(out, ')');
}

void expr_print(const Expr *expr, const char *const *names, Buf *out) {
    switch (expr->kind) {
    case EXPR_CONST: print_const(expr, out); break;
    case EXPR_COLUMN:
        if (names && names[expr->index])
            buf_str(out, names[expr->index]);
        else
            buf_printf(out, "#%d", expr->index);
        break;
    case EXPR_PARAM: buf_printf(out, "$%d", expr->index + 1); break;
    case EXPR_CALL: print_call(expr, names, out); break;
    case EXPR_CAST:
        print_operand(expr->args.items[0], names, out);
        print_cast(expr->type, out);
        break;
    case EXPR_AND:
    case EXPR_OR:
        if (!expr->args.len) buf_str(out, expr->kind == EXPR_AND ? "true" : "false");
        print_operator(expr->kind == EXPR_AND ? "AND" : "OR", expr, names, out);
        break;
    case EXPR_NOT:
        buf_str(out, "NOT ");
        print_operand(expr->args.items[0], names, out);
        break;
    case EXPR_IS_NULL:
        print_operand(expr->args.items[0], names, out);
        buf_str(out, " IS NULL");
        break;
    case EXPR_CASE: print_case(expr, names, out); break;
    case EXPR_COALESCE: print_function("COALESCE", expr, names, out); break;
    case EXPR_ANY:
    case EXPR_ALL: print_quantified(expr, names, out); break;
    case EXPR_FAULT:
        buf_str(out, "error(");
        quote_literal(bytes_of_str(expr->fault->message), out);
        buf_byte(out, ')');
        break;
    }
}
