/* planner/bind/query.c: queries by kind, and set operations. */
#include "planner/bind/bind.h"

bool bind_settle(Binder *b, BoundQuery *query, const Type *types, IntList *out) {
    Rel *compute = rel_new(&b->space, REL_COMPUTE, query->rel, NULL);
    *out = (IntList){0};
    for (size_t i = 0; i < query->outputs.len; i++) {
        Output *output = &query->outputs.items[i];
        const Expr *expr =
            types ? bind_coerce(b, output->expr, types[i]) : bind_typed(b, output->expr);
        if (!expr) return false;
        if (expr->kind != EXPR_COLUMN) {
            int id = bind_unowned(b, bind_column_for(b, expr, output->name));
            list_push(b->arena, &compute->exprs, expr);
            list_push(b->arena, &compute->defines, id);
            output->expr = bind_ref(b, id);
        }
        list_push(b->arena, out, output->expr->index);
    }
    if (compute->exprs.len) query->rel = compute;
    return true;
}

static const char *set_name(const AstQuery *ast) {
    return ast->kind == AST_QUERY_UNION    ? "UNION"
           : ast->kind == AST_QUERY_EXCEPT ? "EXCEPT"
                                           : "INTERSECT";
}

static Type *common_types(Binder *b, const AstQuery *ast, OutputList left, OutputList right) {
    if (left.len != right.len)
        return FAIL(b, right.len ? bind_offset_of(b, right.items[0].expr) : -1, SYNTAX_ERROR,
                    "each %s query must have the same number of columns", set_name(ast));
    Type *types = ARENA_ARRAY(b->arena, Type, left.len + 1);
    for (size_t i = 0; i < left.len; i++) {
        const Expr *pair[] = {left.items[i].expr, right.items[i].expr};
        if (!bind_unify(b, pair, 2, set_name(ast), &types[i])) return NULL;
        bool compares = ast->kind != AST_QUERY_UNION || !ast->all;
        if (compares && !bind_check_comparable(b, pair[0], false)) return NULL;
    }
    return types;
}

bool bind_set_operation(Binder *b, const AstQuery *ast, BoundQuery *left, BoundQuery *right,
                        BoundQuery *out) {
    const Type *types = common_types(b, ast, left->outputs, right->outputs);
    IntList left_columns, right_columns;
    if (!types || !bind_settle(b, left, types, &left_columns) ||
        !bind_settle(b, right, types, &right_columns))
        return false;
    Rel *rel = rel_new(&b->space, REL_SET, left->rel, right->rel);
    rel->set = ast->kind == AST_QUERY_UNION    ? SET_UNION
               : ast->kind == AST_QUERY_EXCEPT ? SET_EXCEPT
                                               : SET_INTERSECT;
    rel->all = ast->all;
    if (rel->set == SET_UNION) bind_list_views_once(b, left->rel, right->rel);
    list_push(b->arena, &rel->branches, left_columns);
    list_push(b->arena, &rel->branches, right_columns);
    *out = (BoundQuery){rel};
    for (size_t i = 0; i < left_columns.len; i++) {
        Output first = left->outputs.items[i];
        int id = bind_unowned(b, bind_new_column(b, types[i], first.name));
        const Expr *either[] = {first.expr, right->outputs.items[i].expr};
        bind_info(b, id)->record =
            bind_record_shape(b, bind_node(b, EXPR_COALESCE, types[i], either, 2));
        list_push(b->arena, &rel->defines, id);
        list_push(b->arena, &out->outputs, (Output){first.name, bind_ref(b, id)});
    }
    return true;
}

static bool bind_operand(Binder *b, const AstQuery *ast, bool is_right, BoundQuery *out) {
    const Barrier *outer = b->barrier, barrier = {set_name(ast)};
    if (ast->kind != AST_QUERY_UNION && (ast->all || (is_right && ast->kind == AST_QUERY_EXCEPT)))
        b->barrier = &barrier;
    bool ok = bind_query(b, is_right ? ast->right : ast->left, out);
    b->barrier = outer;
    return ok;
}

static bool check_set_order(Binder *b, const AstQuery *ast, const Targets *targets) {
    if (ast->kind == AST_QUERY_VALUES || targets->outputs.len == targets->visible) return true;
    bind_error(b, bind_offset_of(b, targets->outputs.items[targets->visible].expr),
               SQLSTATE_FEATURE_NOT_SUPPORTED, "invalid UNION/INTERSECT/EXCEPT ORDER BY clause");
    error_detail(b->err, "Only result column names can be used, not expressions or functions.");
    return bind_hint(b, "Add the expression/function to every SELECT, or move the UNION into a "
                        "FROM clause.");
}

bool bind_query_tail(Binder *b, const AstQuery *ast, BoundQuery *query) {
    if (!ast->order.len && !ast->limit && !ast->skip) return true;
    Level *level = bind_open_level(b);
    Item *item = bind_query_item(b, ast->kind == AST_QUERY_VALUES ? "*VALUES*" : NULL, query);
    list_push(b->arena, &level->scope, item);
    level->order = query->order;
    Targets targets = {query->outputs, query->outputs.len};
    if (!bind_order_by(b, ast, &targets) || !check_set_order(b, ast, &targets)) return false;
    if (!bind_finish(b, ast, query->rel, &targets, query)) return false;
    bind_close_level(b);
    return true;
}

bool bind_query_body(Binder *b, const AstQuery *ast, BoundQuery *out) {
    if (ast->locking && ast->kind != AST_QUERY_SELECT)
        return FAIL(b, -1, FEATURE_NOT_SUPPORTED, "FOR UPDATE is not allowed with %s",
                    ast->kind == AST_QUERY_VALUES ? "VALUES" : "UNION/INTERSECT/EXCEPT");
    if (ast->kind == AST_QUERY_SELECT) return bind_select(b, ast, out);
    if (ast->kind == AST_QUERY_VALUES)
        return bind_values(b, ast, out) && bind_query_tail(b, ast, out);
    BoundQuery left, right;
    return bind_operand(b, ast, false, &left) && bind_operand(b, ast, true, &right) &&
           bind_set_operation(b, ast, &left, &right, out) && bind_query_tail(b, ast, out);
}

bool bind_query(Binder *b, const AstQuery *ast, BoundQuery *out) {
    if (!bind_may_descend(b)) return false;
    if (ast->with && ast->with->mutually_recursive) return bind_mutual(b, ast, out);
    if (!bind_with_begin(b, ast->with) || !bind_query_body(b, ast, out)) return false;
    bind_with_end(b, ast->with);
    return !b->failed;
}
