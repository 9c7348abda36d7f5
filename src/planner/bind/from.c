/* planner/bind/from.c: the FROM list, and the relations and subqueries in it. */
#include "planner/bind/bind.h"

enum { MAX_RELATIONS = 256 }; /* Ordering their joins takes more than quadratic time. */

#include <limits.h>

Item *bind_query_item(Binder *b, const char *name, const BoundQuery *query) {
    Item *item = bind_new_item(b, name);
    for (size_t i = 0; i < query->outputs.len; i++)
        bind_item_column(b, item, query->outputs.items[i].name,
                         query->outputs.items[i].expr->index);
    return item;
}

bool bind_aliases(Binder *b, Item *item, const AstFrom *ast) {
    if (!ast->alias) return true;
    item->name = ast->alias;
    item->aliased = true;
    StringList names = ast->column_aliases;
    if (names.len > item->columns.len)
        return FAIL(b, -1, INVALID_COLUMN_REFERENCE,
                    "%s \"%s\" has %zu columns available but %zu columns specified",
                    item->is_join ? "join expression" : "table", ast->alias, item->columns.len,
                    names.len);
    for (size_t i = 0; i < names.len; i++) {
        ItemColumn *column = &item->columns.items[i];
        column->name = names.items[i];
        if (!item->is_join) b->space.columns.items[column->id].name = column->name;
    }
    return true;
}

static Item *named_item(Binder *b, const AstName *name, BoundQuery *query) {
    Cte *cte = name->schema ? NULL : bind_find_cte(b, name->name);
    if (cte)
        return bind_cte_use(b, cte, name->offset, query) ? bind_query_item(b, name->name, query)
                                                         : NULL;
    size_t width;
    const Object *object = bind_find_relation(b, name, &width);
    if (!object || !bind_relation(b, object, width, name->offset, query)) return NULL;
    Item *item = bind_query_item(b, name->name, query);
    item->object = object;
    return item;
}

static Item *subquery_item(Binder *b, const AstFrom *ast, BoundQuery *query) {
    IntList columns;
    if (!bind_query(b, ast->query, query) || !bind_settle(b, query, NULL, &columns)) return NULL;
    return bind_query_item(b, NULL, query);
}

static Item *lateral_item(Binder *b, const AstFrom *ast, BoundQuery *query, bool *reads_left) {
    Level *level = b->level;
    int oldest = b->oldest_reference;
    b->oldest_reference = INT_MAX;
    level->scope = level->lateral;
    Item *item = ast->kind == AST_FROM_QUERY ? subquery_item(b, ast, query)
                                             : bind_from_functions(b, ast, query);
    level->scope = (ItemList){0};
    *reads_left = b->oldest_reference <= level->serial;
    b->oldest_reference = MIN(oldest, b->oldest_reference);
    return item;
}

bool bind_from_part(Binder *b, const AstFrom *ast, bool may_look_up, FromPart *out) {
    if (!bind_may_descend(b)) return false;
    if (ast->at_proctime && !may_look_up)
        return FAIL(b, ast->offset, FEATURE_NOT_SUPPORTED,
                    "FOR SYSTEM_TIME is only allowed on the right side of a JOIN");
    *out = (FromPart){.start = (int)b->space.columns.len};
    if (ast->kind == AST_FROM_JOIN) return bind_join(b, ast, out);
    if (++b->level->relations > MAX_RELATIONS)
        return FAIL(b, ast->offset, STATEMENT_TOO_COMPLEX, "FROM can have at most %d relations",
                    MAX_RELATIONS);
    BoundQuery query = {0};
    Item *item;
    if (ast->kind == AST_FROM_RELATION)
        item = named_item(b, &ast->relation, &query);
    else if (ast->kind == AST_FROM_TIME_WINDOW)
        item = bind_time_window(b, ast, &query);
    else if (ast->kind == AST_FROM_FUNCTION || ast->lateral)
        item = lateral_item(b, ast, &query, &out->lateral);
    else
        item = subquery_item(b, ast, &query);
    if (!item || !bind_aliases(b, item, ast)) return false;
    out->rel = query.rel;
    out->order = query.order;
    list_push(b->arena, &out->scope, item);
    return true;
}

Rel *bind_from(Binder *b, AstFromList from) {
    Level *level = b->level;
    level->clause = (Clause){"FROM clause of their own query level"};
    level->scope = (ItemList){0};
    FromPart all = {0};
    for (size_t i = 0; i < from.len; i++) {
        FromPart next;
        if (!bind_from_part(b, from.items[i], false, &next)) return NULL;
        if (!bind_merge_scopes(b, &level->lateral, next.scope)) return NULL;
        all.order = i ? bind_joined_order(b, &all, &next) : next.order;
        all.rel = i ? bind_cross(b, &all, &next) : next.rel;
    }
    level->scope = level->lateral;
    level->order = all.order;
    return from.len ? all.rel : bind_unit(b);
}
