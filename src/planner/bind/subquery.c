/* planner/bind/subquery.c: subqueries in expressions, each of which becomes a pending REL_APPLY. */
#include "planner/bind/bind.h"

static bool bind_inner(Binder *b, const Ast *ast, BoundQuery *query, IntList *columns) {
    const char *standalone = b->level->clause.standalone;
    if (standalone)
        return FAIL(b, ast->offset, FEATURE_NOT_SUPPORTED, "cannot use subquery in %s", standalone);
    const Barrier *outer = b->barrier, barrier = {"a subquery"};
    b->barrier = &barrier;
    bool ok = bind_query(b, ast->query, query);
    b->barrier = outer;
    return ok && bind_settle(b, query, NULL, columns);
}

static const Expr *apply(Binder *b, Rel *rel, ApplyKind kind, ExprList args, const char *name) {
    Pending *pending = bind_new_pending(b, PENDING_SUBQUERY);
    pending->rel = rel;
    pending->apply = kind;
    pending->args = args;
    return bind_pending_column(b, pending, type_of(TYPE_BOOL), name);
}

ExprList bind_single_row(Binder *b, BoundQuery *query, const ExprList *args) {
    const Expr *many =
        apply(b, query->rel, APPLY_SCALAR, args ? *args : (ExprList){0}, "many_rows");
    bind_info(b, many->index)->pending->per_row = args != NULL;
    ExprList values = {0};
    for (size_t i = 0; i < query->outputs.len; i++) {
        const Expr *value = query->outputs.items[i].expr;
        const Expr *fault =
            expr_fault(b->arena, value->type, SQLSTATE_CARDINALITY_VIOLATION,
                       "more than one row returned by a subquery used as an expression");
        list_push(b->arena, &values, bind_if(b, many, fault, value));
    }
    return values;
}

bool bind_row_subquery(Binder *b, const Ast *ast, ExprList *out) {
    BoundQuery query;
    IntList columns;
    if (!bind_inner(b, ast, &query, &columns)) return false;
    *out = bind_single_row(b, &query, NULL);
    for (size_t i = 0; i < out->len; i++) bind_note_origin(b, out->items[i], ast);
    return true;
}

static const Expr *array_of_rows(Binder *b, BoundQuery *query, int column, int offset) {
    CallSite site = {.name.name = "array_agg", .internal = true, .offset = offset};
    list_push(b->arena, &site.args, bind_ref(b, column));
    Overload overload;
    if (!bind_resolve(b, &site, &overload)) return NULL;
    AggregateCall call = {.func = overload.func, .filter = NO_COLUMN};
    call.order = bind_natural_order(b, &query->order);
    list_push(b->arena, &call.args, column);
    Rel *rel = rel_new(&b->space, REL_AGGREGATE, query->rel, NULL);
    rel->aggregate.scalar = true;
    list_push(b->arena, &rel->aggregate.calls, call);
    int result = bind_new_column(b, overload.result, "array");
    bind_info(b, result)->level = NULL;
    list_push(b->arena, &rel->defines, result);
    query->rel = rel;
    query->outputs.items[0].expr = bind_ref(b, result);
    const Expr *args[] = {bind_single_row(b, query, NULL).items[0],
                          bind_coerce(b, bind_untyped(b, "{}"), overload.result)};
    return bind_node(b, EXPR_COALESCE, overload.result, args, 2);
}

static bool bind_left_side(Binder *b, const Ast *ast, ExprList *out) {
    OutputList fields = {0};
    if (ast->args.items[0]->kind != AST_ROW) return bind_exprs(b, ast->args, out);
    if (!bind_row_fields(b, ast->args.items[0], &fields)) return false;
    *out = bind_output_exprs(b, fields);
    return true;
}

/* x op ALL (q) is NOT (NOT (x op y) for ANY y of q). */
static const Expr *quantified(Binder *b, const Ast *ast, const BoundQuery *query) {
    ExprList left = {0}, right = bind_output_exprs(b, query->outputs), tests = {0};
    if (!bind_left_side(b, ast, &left)) return NULL;
    if (left.len != right.len)
        return FAIL(b, ast->offset, SYNTAX_ERROR, "subquery has too %s columns",
                    right.len > left.len ? "many" : "few");
    for (size_t i = 0; i < left.len; i++) {
        /* The left side is evaluated once, however many rows there are. */
        if (expr_is_volatile(left.items[i])) left.items[i] = bind_once(b, left.items[i]);
    }
    bool all = ast->kind == AST_ALL, not_in = all && !strcmp(ast->name.name, "<>");
    const AstName *name = not_in ? &(AstName){.name = "="} : &ast->name;
    const Expr *test = bind_compare_rows(b, name, left, right, ast->offset);
    if (!test) return NULL;
    list_push(b->arena, &tests, all && !not_in ? bind_not(b, test) : test);
    const Expr *any = apply(b, query->rel, APPLY_ANY, tests, "any");
    return all ? bind_not(b, any) : any;
}

const Expr *bind_subquery(Binder *b, const Ast *ast) {
    BoundQuery query;
    IntList columns;
    if (!bind_inner(b, ast, &query, &columns)) return NULL;
    if (ast->kind == AST_EXISTS) return apply(b, query.rel, APPLY_EXISTS, (ExprList){0}, "exists");
    if (ast->kind == AST_ANY || ast->kind == AST_ALL) return quantified(b, ast, &query);
    if (columns.len != 1)
        return FAIL(b, ast->offset, SYNTAX_ERROR, "subquery must return only one column");
    if (ast->kind == AST_ARRAY_QUERY)
        return array_of_rows(b, &query, columns.items[0], ast->offset);
    b->space.columns.items[columns.items[0]].name = query.outputs.items[0].name;
    return bind_single_row(b, &query, NULL).items[0];
}
