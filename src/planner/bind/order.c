/* planner/bind/order.c: ORDER BY and DISTINCT, and how they and GROUP BY name the select list. */
#include "planner/bind/bind.h"
#include "planner/columns.h"

enum { NO_TARGET = -1 };

static int target_named(Binder *b, const Targets *targets, const Ast *ast, Clause clause) {
    const char *name = ast->names.items[0];
    const Output *outputs = targets->outputs.items;
    if (!strcmp(clause.name, "GROUP BY") && bind_is_local_column(b, name)) return NO_TARGET;
    int found = NO_TARGET;
    for (size_t i = 0; i < targets->visible; i++) {
        if (strcmp(outputs[i].name, name) != 0) continue;
        if (found == NO_TARGET) found = (int)i;
        if (expr_equal(outputs[found].expr, outputs[i].expr)) continue;
        bind_error(b, ast->offset, SQLSTATE_AMBIGUOUS_COLUMN, "%s \"%s\" is ambiguous", clause.name,
                   name);
    }
    return found;
}

static int target_numbered(Binder *b, const Targets *targets, const Ast *ast, Clause clause) {
    if (ast->kind != AST_INTEGER || ast->integer > INT32_MAX || ast->integer < INT32_MIN)
        bind_error(b, ast->offset, SQLSTATE_SYNTAX_ERROR, "non-integer constant in %s",
                   clause.name);
    else if (ast->integer < 1 || (size_t)ast->integer > targets->visible)
        bind_error(b, ast->offset, SQLSTATE_INVALID_COLUMN_REFERENCE,
                   "%s position %d is not in select list", clause.name, (int)ast->integer);
    return b->failed ? NO_TARGET : (int)ast->integer - 1;
}

static int target_equal(Binder *b, Targets *targets, const Ast *ast, Clause clause) {
    const Expr *expr = bind_in_clause(b, ast, clause);
    if (!expr) return NO_TARGET;
    for (size_t i = 0; i < targets->outputs.len; i++)
        if (bind_same(b, targets->outputs.items[i].expr, expr)) return (int)i;
    list_push(b->arena, &targets->outputs, (Output){"?column?", expr});
    return (int)targets->outputs.len - 1;
}

static bool is_literal(const Ast *ast) {
    return ast->kind == AST_NULL || ast->kind == AST_BOOL || ast->kind == AST_INTEGER ||
           ast->kind == AST_NUMBER || ast->kind == AST_STRING;
}

/* Also gives the target a type, and checks that it can be compared. */
int bind_find_target(Binder *b, Targets *targets, const Ast *ast, Clause clause) {
    int at = NO_TARGET;
    if (ast->kind == AST_COLUMN && ast->names.len == 1) at = target_named(b, targets, ast, clause);
    if (is_literal(ast)) at = target_numbered(b, targets, ast, clause);
    if (at == NO_TARGET) at = target_equal(b, targets, ast, clause);
    if (b->failed) return NO_TARGET;
    const Expr *expr = bind_typed(b, targets->outputs.items[at].expr);
    if (!expr) return NO_TARGET;
    targets->outputs.items[at].expr = expr;
    if (type_info(expr->type.id)->unordered) bind_note_origin(b, expr, ast);
    return bind_check_comparable(b, expr, !strcmp(clause.name, "ORDER BY")) ? at : NO_TARGET;
}

SortKey bind_sort_key(const AstSort *sort, int column) {
    bool nulls_first =
        sort->nulls == AST_NULLS_DEFAULT ? sort->descending : sort->nulls == AST_NULLS_FIRST;
    return (SortKey){column, sort->descending, nulls_first};
}

void bind_add_keys(Binder *b, SortKeyList *keys, SortKeyList more) {
    for (size_t i = 0; i < more.len; i++)
        if (!sort_keys_have(*keys, more.items[i].column)) list_push(b->arena, keys, more.items[i]);
}

SortKeyList bind_keys_at(Binder *b, SortKeyList keys, IntList columns) {
    SortKeyList result = {0};
    for (size_t i = 0; i < keys.len; i++) {
        SortKey key = keys.items[i];
        key.column = columns.items[key.column];
        bind_add_keys(b, &result, (SortKeyList){&key, 1, 1});
    }
    return result;
}

bool bind_order_by(Binder *b, const AstQuery *ast, Targets *targets) {
    bool is_select = ast->kind == AST_QUERY_SELECT;
    Clause clause = {"ORDER BY", .aggregates = is_select, .windows = true, .sets = true};
    for (size_t i = 0; i < ast->order.len; i++) {
        const AstSort *sort = &ast->order.items[i];
        SortKey key = bind_sort_key(sort, bind_find_target(b, targets, sort->expr, clause));
        if (key.column == NO_TARGET) return false;
        bind_add_keys(b, &targets->order, (SortKeyList){&key, 1, 1});
    }
    return true;
}

static bool bind_distinct_rows(Binder *b, Targets *targets) {
    for (size_t i = 0; i < targets->order.len; i++) {
        size_t at = (size_t)targets->order.items[i].column;
        if (at >= targets->visible)
            return FAIL(b, bind_offset_of(b, targets->outputs.items[at].expr),
                        INVALID_COLUMN_REFERENCE,
                        "for SELECT DISTINCT, ORDER BY expressions must appear in select list");
    }
    if (!targets->visible)
        return FAIL(b, -1, SYNTAX_ERROR, "SELECT DISTINCT must have at least one column");
    for (size_t i = 0; i < targets->visible; i++) {
        const Expr **expr = &targets->outputs.items[i].expr;
        *expr = bind_typed(b, *expr);
        if (!bind_check_comparable(b, *expr, false)) return false;
    }
    return true;
}

bool bind_distinct(Binder *b, const AstQuery *ast, Targets *targets) {
    static const Clause clause = {"DISTINCT ON", .aggregates = true, .windows = true, .sets = true};
    if (!ast->distinct_on.len) return !ast->distinct || bind_distinct_rows(b, targets);
    IntList found = {0};
    for (size_t i = 0; i < ast->distinct_on.len; i++) {
        SortKey key = {bind_find_target(b, targets, ast->distinct_on.items[i], clause)};
        if (key.column == NO_TARGET) return false;
        list_push(b->arena, &found, key.column);
        bind_add_keys(b, &targets->distinct_on, (SortKeyList){&key, 1, 1});
    }
    SortKeyList leading = {targets->order.items};
    while (leading.len < targets->order.len &&
           sort_keys_have(targets->distinct_on, leading.items[leading.len].column))
        leading.len++;
    for (size_t i = 0; i < found.len && leading.len < targets->order.len; i++)
        if (!sort_keys_have(leading, found.items[i]))
            return FAIL(b, bind_start_of(ast->distinct_on.items[i]), INVALID_COLUMN_REFERENCE,
                        "SELECT DISTINCT ON expressions must match initial ORDER BY expressions");
    return true;
}
