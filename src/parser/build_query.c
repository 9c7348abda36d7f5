/* parser/build_query.c: queries, their FROM items and window frames. */
#include "parser/build.h"

void query_measure(Parser *p, AstQuery *query) {
    int *depth = &query->depth;
    depth_raise(p, depth, 0);
    depth_add_exprs(p, depth, query->distinct_on);
    for (size_t i = 0; i < query->targets.len; i++)
        depth_add_expr(p, depth, query->targets.items[i].expr);
    for (size_t i = 0; i < query->from.len; i++) depth_raise(p, depth, query->from.items[i]->depth);
    depth_add_expr(p, depth, query->where);
    depth_add_exprs(p, depth, query->group_by);
    depth_add_expr(p, depth, query->having);
    for (size_t i = 0; i < query->windows.len; i++)
        depth_add_window(p, depth, query->windows.items[i]);
    for (size_t i = 0; i < query->rows.len; i++) depth_add_exprs(p, depth, query->rows.items[i]);
}

static void set_bound(Parser *p, AstQuery *query, Ast **slot, Ast *value, const char *clause) {
    if (!value) return;
    if (*slot) parser_reject(p, value->offset, "multiple %s clauses not allowed", clause);
    *slot = value;
    depth_add_expr(p, &query->depth, value);
}

/* Clauses outside a query's parentheses belong to that query, as if written inside. */
AstQuery *query_finish(Parser *p, AstQuery *query, AstWith *with, const QueryTail *tail) {
    if (tail->order.len) {
        if (query->order.len)
            parser_reject(p, tail->order.items[0].expr->offset,
                          "multiple ORDER BY clauses not allowed");
        query->order = tail->order;
        depth_add_order(p, &query->depth, tail->order);
    }
    set_bound(p, query, &query->skip, tail->skip, "OFFSET");
    set_bound(p, query, &query->limit, tail->limit, "LIMIT");
    query->with_ties |= tail->with_ties;
    query->locking |= tail->locking;
    for (size_t i = 0; i < tail->locked.len; i++)
        list_push(p->arena, &query->locked, tail->locked.items[i]);
    if (query->with_ties && !query->order.len)
        parser_reject(p, -1, "WITH TIES cannot be specified without ORDER BY clause");
    if (!with) return query;
    if (query->with) parser_reject(p, with->offset, "multiple WITH clauses not allowed");
    query->with = with;
    for (size_t i = 0; i < with->ctes.len; i++)
        depth_raise(p, &query->depth, with->ctes.items[i].query->depth);
    return query;
}

static AstFrom *from_relation(Parser *p, AstName name) {
    return NEW(AstFrom, AST_FROM_RELATION, name.offset, .depth = 1, .relation = name);
}

AstQuery *query_table(Parser *p, int offset, AstName relation) {
    AstQuery *query = NEW(AstQuery, .offset = offset);
    PUSH(query->targets, {.expr = ast_new(p, AST_STAR, offset)});
    PUSH(query->from, from_relation(p, relation));
    query_measure(p, query);
    return query;
}

AstQuery *query_combine(Parser *p, Token word, bool all, AstQuery *left, AstQuery *right) {
    AstQueryKind kind = word.kind == TK_UNION    ? AST_QUERY_UNION
                        : word.kind == TK_EXCEPT ? AST_QUERY_EXCEPT
                                                 : AST_QUERY_INTERSECT;
    AstQuery *query = NEW(AstQuery, kind, word.offset, .left = left, .right = right, .all = all);
    depth_raise(p, &query->depth, MAX(left->depth, right->depth));
    return query;
}

bool sort_descends(Parser *p, AstName ordering) {
    bool descends = !strcmp(ordering.name, ">");
    if (!descends && strcmp(ordering.name, "<"))
        parser_fail(p, SQLSTATE_WRONG_OBJECT_TYPE, ordering.offset,
                    "operator %s is not a valid ordering operator", ordering.name);
    return descends;
}

void with_add(Parser *p, AstWith *with, AstCte cte) {
    const AstType *type = cte.columns.len ? cte.columns.items[0].type : NULL;
    if (type && !with->mutually_recursive) parser_syntax_error_at(p, type->name.offset);
    if (!type && with->mutually_recursive)
        parser_reject(p, cte.offset,
                      "WITH MUTUALLY RECURSIVE query \"%s\" must list its columns with their types",
                      cte.name);
    PUSH(with->ctes, cte);
}

void with_limit(Parser *p, AstWith *with, Option option) {
    with->return_at_limit = !strcmp(option.name, "return at recursion limit");
    if (!with->return_at_limit && strcmp(option.name, "error at recursion limit") &&
        strcmp(option.name, "recursion limit"))
        parser_reject(p, option.offset, "unrecognized option \"%s\"", option.name);
    if (option.value.kind == OPTION_NUMBER)
        with->recursion_limit = ast_number(p, option.value.text, option.value.offset)->integer;
    if (with->recursion_limit < 1)
        parser_fail(p, SQLSTATE_INVALID_PARAMETER_VALUE, option.value.offset,
                    "recursion limit must be a positive integer");
}

AstFrom *from_query(Parser *p, AstQuery *query) {
    AstFrom *from = NEW(AstFrom, AST_FROM_QUERY, p->query_paren, .query = query);
    depth_raise(p, &from->depth, query->depth);
    return from;
}

AstFrom *from_functions(Parser *p, int offset, AstFromFunctionList functions, bool ordinality) {
    AstFrom *from =
        NEW(AstFrom, AST_FROM_FUNCTION, offset, .functions = functions, .ordinality = ordinality);
    for (size_t i = 0; i < functions.len; i++)
        depth_add_expr(p, &from->depth, functions.items[i].call);
    return from;
}

/* Flink writes a column as DESCRIPTOR(name). */
static Ast *without_descriptor(Ast *argument) {
    bool is_wrapped = argument->kind == AST_CALL && argument->args.len == 1 &&
                      !argument->name.schema && !strcmp(argument->name.name, "descriptor");
    return is_wrapped ? argument->args.items[0] : argument;
}

AstFrom *from_time_window(Parser *p, Token name, AstFrom *input, AstList arguments) {
    AstFrom *from = NEW(AstFrom, AST_FROM_TIME_WINDOW, name.offset, .left = input);
    from->window = !strcmp(name.text, "tumble") ? AST_TUMBLE
                   : !strcmp(name.text, "hop")  ? AST_HOP
                                                : AST_SESSION;
    depth_raise(p, &from->depth, input->depth);
    for (size_t i = 0; i < arguments.len; i++) {
        depth_add_expr(p, &from->depth, arguments.items[i]);
        PUSH(from->arguments, without_descriptor(arguments.items[i]));
    }
    return from;
}

AstFrom *from_join(Parser *p, AstJoinKind kind, AstFrom *left, AstFrom *right, Ast *on) {
    AstFrom *from = NEW(AstFrom, AST_FROM_JOIN, right->offset, .join = kind, .left = left,
                        .right = right, .on = on);
    depth_raise(p, &from->depth, MAX(left->depth, right->depth));
    depth_add_expr(p, &from->depth, on);
    return from;
}

AstFrom *from_alias(Parser *p, AstFrom *from, Alias alias) {
    from->alias = alias.name;
    const AstColumn *first = alias.columns.items;
    if (!alias.columns.len || !first->type) {
        for (size_t i = 0; i < alias.columns.len; i++) PUSH(from->column_aliases, first[i].name);
    } else if (from->kind != AST_FROM_FUNCTION) {
        parser_syntax_error_at(p, first->type->name.offset);
    } else if (from->functions.len > 1) {
        parser_reject(p, first->offset,
                      "ROWS FROM() with multiple functions cannot have a column definition list");
    } else if (from->functions.items[0].columns.len) {
        parser_reject(p, first->offset,
                      "multiple column definition lists are not allowed for the same function");
    } else if (from->ordinality) {
        parser_reject(p, first->offset,
                      "WITH ORDINALITY cannot be used with a column definition list");
    } else {
        from->functions.items[0].columns = alias.columns;
    }
    return from;
}

AstFrom *from_named(Parser *p, AstName name, Alias alias) {
    AstFrom *from = from_alias(p, from_relation(p, name), alias);
    PUSH(p->relations, (RelationUse){from, range_from(p, name.offset).end});
    return from;
}

AstTarget target_unnamed(Parser *p, Ast *expr) {
    const Ast *at = expr;
    while (at && (at->kind == AST_SUBSCRIPT || at->kind == AST_COLLATE || at->kind == AST_CAST ||
                  at->kind == AST_CASE))
        at = at->kind == AST_CASE ? at->otherwise : at->args.items[0];
    if (at && at->kind == AST_CALL)
        PUSH(p->naming_calls, (NamingCall){at->offset, range_from(p, at->offset).end});
    return (AstTarget){expr, NULL};
}

AstFrom *from_calls_named(Parser *p, AstFrom *functions, Alias alias) {
    AstFrom *from = from_alias(p, functions, alias);
    bool is_alone = from->functions.len == 1;
    for (size_t i = 0; i < from->functions.len && !(is_alone && from->alias); i++) {
        int offset = from->functions.items[i].call->offset;
        PUSH(p->naming_calls, (NamingCall){offset, is_alone ? range_from(p, offset).end : -1});
    }
    return from;
}

static const char *frame_problem(AstBoundKind start, const AstBound *end) {
    if (start == AST_BOUND_UNBOUNDED_FOLLOWING) return "frame start cannot be UNBOUNDED FOLLOWING";
    if (!end)
        return start == AST_BOUND_FOLLOWING
                   ? "frame starting from following row cannot end with current row"
                   : NULL;
    if (end->kind == AST_BOUND_UNBOUNDED_PRECEDING)
        return "frame end cannot be UNBOUNDED PRECEDING";
    if (end->kind >= start) return NULL;
    return start == AST_BOUND_CURRENT_ROW
               ? "frame starting from current row cannot have preceding rows"
               : "frame starting from following row cannot have preceding rows";
}

AstFrame *frame_new(Parser *p, AstFrameMode mode, AstBound start, const AstBound *end,
                    AstExclude exclude) {
    const char *problem = frame_problem(start.kind, end);
    bool blame_end = end && start.kind != AST_BOUND_UNBOUNDED_FOLLOWING;
    if (problem)
        parser_fail(p, SQLSTATE_WINDOWING_ERROR, blame_end ? end->offset : start.offset, "%s",
                    problem);
    AstBound current = {AST_BOUND_CURRENT_ROW, NULL, start.offset};
    return NEW(AstFrame, mode, start, end ? *end : current, exclude);
}
