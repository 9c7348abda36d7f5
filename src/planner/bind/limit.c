/* planner/bind/limit.c: LIMIT, OFFSET and WITH TIES.
 * A count that comes from a subquery or an outer row is compared with the rows' numbers instead. */
#include "planner/bind/bind.h"

const Expr *bind_row_count(Binder *b, const Ast *ast, TypeId type, const char *construct) {
    const Expr *count = bind_in_clause(b, ast, (Clause){construct});
    if (type) count = bind_argument(b, count, type, construct);
    if (!count) return NULL;
    const Expr *variable = bind_find_column(b, (ExprList){&count, 1, 1}, bind_is_input_column);
    if (!variable) return count;
    return FAIL(b, bind_offset_of(b, variable), INVALID_COLUMN_REFERENCE,
                "argument of %s must not contain variables", construct);
}

Rel *bind_first_row(Binder *b, Rel *input, SortKeyList group, SortKeyList order) {
    Rel *rel = rel_new(&b->space, REL_TOPK, input, NULL);
    rel->topk = (TopKPlan){group, order, expr_int(b->arena, TYPE_INT8, 1)};
    return rel;
}

const Expr *bind_numbering(Binder *b, Rel **rel, const char *function, SortKeyList order) {
    WindowCall call = {func_find(function, NULL, 0), .filter = NO_COLUMN};
    assert(call.func);
    call.frame = (Frame){FRAME_RANGE, {EDGE_UNBOUNDED_PRECEDING}, {EDGE_CURRENT_ROW}};
    *rel = rel_new(&b->space, REL_WINDOW, *rel, NULL);
    (*rel)->window.order = order;
    list_push(b->arena, &(*rel)->window.calls, call);
    int id = bind_new_column(b, type_of(TYPE_INT8), function);
    list_push(b->arena, &(*rel)->defines, id);
    return bind_ref(b, id);
}

static const Expr *checked_count(Binder *b, const Expr *count, int64_t if_null,
                                 const char *sqlstate, const char *message) {
    const Expr *otherwise = expr_int(b->arena, TYPE_INT8, if_null);
    if (!count) return otherwise;
    count = bind_shared(b, bind_node(b, EXPR_COALESCE, otherwise->type, EXPRS(count, otherwise)));
    const Expr *negative = bind_compare(b, "<", count, expr_int(b->arena, TYPE_INT8, 0), -1);
    return bind_if(b, negative, expr_fault(b->arena, otherwise->type, sqlstate, message), count);
}

static void filter_by_number(Binder *b, const TopKPlan *topk, Rel **rel) {
    const Expr *limit =
        checked_count(b, topk->limit, INT64_MAX, SQLSTATE_INVALID_ROW_COUNT_IN_LIMIT_CLAUSE,
                      "LIMIT must not be negative");
    const Expr *skip =
        checked_count(b, topk->offset, 0, SQLSTATE_INVALID_ROW_COUNT_IN_RESULT_OFFSET_CLAUSE,
                      "OFFSET must not be negative");
    const Expr *number = bind_numbering(b, rel, "row_number", topk->order);
    const Expr *rank = topk->with_ties ? bind_numbering(b, rel, "rank", topk->order) : number;
    const Expr *tests[] = {
        bind_compare(b, ">", limit, expr_int(b->arena, TYPE_INT8, 0), -1),
        bind_compare(b, ">", number, skip, -1),
        bind_compare(b, "<=", bind_compare(b, "-", rank, skip, -1), limit, -1),
    };
    bind_filter(b, rel, bind_logic(b, EXPR_AND, tests, COUNT_OF(tests)));
}

bool bind_limit(Binder *b, const AstQuery *ast, SortKeyList order, Rel **rel) {
    TopKPlan topk = {.order = order, .with_ties = ast->with_ties};
    topk.offset = bind_row_count(b, ast->skip, TYPE_INT8, "OFFSET");
    topk.limit = bind_row_count(b, ast->limit, TYPE_INT8, "LIMIT");
    if (b->failed) return false;
    if (ast->with_ties && ast->limit && ast->limit->kind == AST_NULL)
        return FAIL(b, -1, INVALID_ROW_COUNT_IN_LIMIT_CLAUSE,
                    "row count cannot be null in FETCH FIRST ... WITH TIES clause");
    const Expr *counts[] = {topk.limit, topk.offset};
    if (bind_find_column(b, (ExprList){counts, 2, 2}, bind_is_any_column)) {
        filter_by_number(b, &topk, rel);
    } else {
        *rel = rel_new(&b->space, REL_TOPK, *rel, NULL);
        (*rel)->topk = topk;
    }
    return !b->failed;
}
