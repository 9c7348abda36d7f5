/* planner/bind/scope.c: what a name in an expression refers to. */
#include "planner/bind/bind.h"

enum { NOT_FOUND = -1, AMBIGUOUS = -2 };

Item *bind_new_item(Binder *b, const char *name) {
    Item *item = ARENA_NEW(b->arena, Item);
    item->name = name;
    list_push(b->arena, &b->level->items, item);
    return item;
}

void bind_item_column(Binder *b, Item *item, const char *name, int id) {
    list_push(b->arena, &item->columns, (ItemColumn){name, id});
    ColumnInfo *info = bind_info(b, id);
    info->level = b->level;
    if (item->is_join && info->item) return;
    info->item = item;
    info->is_aggregate = false;
    b->space.columns.items[id].name = name;
}

/* Relations of one name in different schemas may stand side by side. */
static bool names_clash(const Item *x, const Item *y) {
    if (!x->name || !y->name || strcmp(x->name, y->name) != 0) return false;
    return x->aliased || y->aliased || !x->object || !y->object || x->object == y->object;
}

bool bind_merge_scopes(Binder *b, ItemList *into, ItemList added) {
    for (size_t i = 0; i < added.len; i++) {
        for (size_t k = 0; k < into->len; k++)
            if (names_clash(into->items[k], added.items[i]))
                return FAIL(b, -1, DUPLICATE_ALIAS, "table name \"%s\" specified more than once",
                            added.items[i]->name);
        list_push(b->arena, into, added.items[i]);
    }
    return true;
}

static int column_in(const Item *item, const char *name) {
    int found = NOT_FOUND;
    for (size_t i = 0; i < item->columns.len; i++) {
        if (strcmp(item->columns.items[i].name, name) != 0) continue;
        if (found != NOT_FOUND) return AMBIGUOUS;
        found = item->columns.items[i].id;
    }
    return found;
}

static int column_in_level(const Level *level, const char *name, const Item **item) {
    int found = NOT_FOUND;
    for (size_t i = 0; i < level->scope.len; i++) {
        const Item *next = level->scope.items[i];
        int id = next->qualified_only ? NOT_FOUND : column_in(next, name);
        if (id == NOT_FOUND) continue;
        if (found != NOT_FOUND) return AMBIGUOUS;
        found = id;
        *item = next;
    }
    return found;
}

bool bind_is_local_column(const Binder *b, const char *name) {
    const Item *item;
    return column_in_level(b->level, name, &item) != NOT_FOUND;
}

static bool use_item(Binder *b, const Level *level, const Item *item, int offset) {
    b->oldest_reference = MIN(b->oldest_reference, level->serial);
    if (!item->forbidden) return bind_may_read(b, item);
    bind_error(b, offset, SQLSTATE_INVALID_COLUMN_REFERENCE,
               "invalid reference to FROM-clause entry for table \"%s\"",
               item->name ? item->name : "unnamed_join");
    error_detail(b->err, "The combining JOIN type must be INNER or LEFT for a LATERAL reference.");
    return false;
}

static bool is_named(const Binder *b, const Item *item, const char *schema, const char *name) {
    if (!item->name || strcmp(item->name, name) != 0) return false;
    if (!schema) return true;
    if (!item->object || item->aliased) return false;
    const Object *home = catalog_get(b->planner->catalog, item->object->schema);
    return home && !strcmp(home->name, schema);
}

/* NULL with no error if there is none. */
static Item *find_item(Binder *b, const char *schema, const char *name, int offset) {
    for (const Level *level = b->level; level; level = level->parent) {
        Item *found = NULL;
        for (size_t i = 0; i < level->scope.len; i++) {
            if (!is_named(b, level->scope.items[i], schema, name)) continue;
            if (found)
                return FAIL(b, offset, AMBIGUOUS_ALIAS, "table reference \"%s\" is ambiguous",
                            name);
            found = level->scope.items[i];
        }
        if (found) return use_item(b, level, found, offset) ? found : NULL;
    }
    return NULL;
}

/* The item that the first `count` parts of a dotted name stand for. */
static Item *find_qualifier(Binder *b, const Ast *ast, size_t count) {
    const char *const *parts = ast->names.items;
    if (count > 3)
        return FAIL(b, ast->offset, SYNTAX_ERROR,
                    "improper qualified name (too many dotted names)");
    AstName name = {count > 2 ? parts[0] : NULL, count > 1 ? parts[count - 2] : NULL,
                    parts[count - 1], ast->offset};
    return bind_check_database(b, &name) ? find_item(b, name.schema, name.name, ast->offset) : NULL;
}

static void add_columns(Binder *b, const Item *item, const Ast *ast, OutputList *out) {
    for (size_t i = 0; i < item->columns.len; i++) {
        ItemColumn column = item->columns.items[i];
        const Expr *ref = bind_note_origin(b, bind_ref(b, column.id), ast);
        list_push(b->arena, out, (Output){column.name, ref});
    }
}

/* Where an outer join has padded the item, its row is NULL, and not a row of NULLs. */
static const Expr *presence(Binder *b, Item *item) {
    if (item->present) return item->present;
    Rel *marked = rel_new(&b->space, REL_COMPUTE, *item->padded, NULL);
    int id = bind_new_column(b, type_of(TYPE_BOOL), "*");
    bind_info(b, id)->level = bind_info(b, item->columns.items[0].id)->level;
    bind_info(b, id)->item = item;
    list_push(b->arena, &marked->exprs, expr_bool(b->arena, true));
    list_push(b->arena, &marked->defines, id);
    *item->padded = marked;
    return item->present = bind_ref(b, id);
}

static const Expr *whole_row(Binder *b, Item *item, const Ast *ast) {
    if (item->is_scalar) return bind_ref(b, item->columns.items[0].id);
    OutputList fields = {0};
    add_columns(b, item, ast, &fields);
    const Expr *record = bind_record(b, fields);
    return item->padded && fields.len ? bind_only_if(b, presence(b, item), record) : record;
}

static const Expr *column_ref(Binder *b, int id, const char *name, int offset) {
    if (id != AMBIGUOUS) return bind_ref(b, id);
    return FAIL(b, offset, AMBIGUOUS_COLUMN, "column reference \"%s\" is ambiguous", name);
}

static const Expr *function_argument(Binder *b, const char *name) {
    const SqlText *text = b->text;
    for (size_t i = 0; i < text->arguments.len; i++) {
        const char *declared = text->object->columns.items[i].name;
        if (!declared || strcmp(declared, name) != 0) continue;
        b->oldest_reference = 0;
        return bind_ref(b, text->arguments.items[i]->index);
    }
    return NULL;
}

static const Expr *bare_name(Binder *b, const Ast *ast) {
    const char *name = ast->names.items[0];
    for (const Level *level = b->level; level; level = level->parent) {
        const Item *item = NULL;
        int id = column_in_level(level, name, &item);
        if (id == NOT_FOUND) continue;
        if (id != AMBIGUOUS && !use_item(b, level, item, ast->offset)) return NULL;
        return column_ref(b, id, name, ast->offset);
    }
    Item *item = find_item(b, NULL, name, ast->offset);
    if (item) return whole_row(b, item, ast);
    const Expr *argument = function_argument(b, name);
    if (!argument) bind_missing_column(b, NULL, name, ast->offset);
    return argument;
}

const Expr *bind_name(Binder *b, const Ast *ast) {
    StringList names = ast->names;
    bool is_star = ast->kind == AST_STAR;
    if (!names.len) return FAIL(b, ast->offset, SYNTAX_ERROR, "syntax error at or near \"*\"");
    if (b->level->clause.standalone && !strcmp(b->level->clause.name, "DEFAULT expressions"))
        return FAIL(b, ast->offset, FEATURE_NOT_SUPPORTED,
                    "cannot use column reference in DEFAULT expression");
    if (names.len == 1 && !is_star) return bare_name(b, ast);
    size_t parts = is_star ? names.len : names.len - 1;
    const char *table = names.items[parts - 1], *name = names.items[names.len - 1];
    Item *item = find_qualifier(b, ast, parts);
    if (!item) {
        bool own =
            parts == 1 && !is_star && b->text->object && !strcmp(b->text->object->name, table);
        const Expr *argument = own ? function_argument(b, name) : NULL;
        if (!argument) bind_missing_item(b, table, ast->offset);
        return argument;
    }
    if (is_star) return whole_row(b, item, ast);
    int id = column_in(item, name);
    if (id != NOT_FOUND) return column_ref(b, id, name, ast->offset);
    bind_missing_column(b, table, name, ast->offset);
    return NULL;
}

bool bind_star(Binder *b, const Ast *ast, OutputList *out) {
    if (ast->args.len)
        return bind_record_fields(b, bind_expr(b, ast->args.items[0]), bind_start_of(ast), out);
    if (ast->names.len) {
        const Item *item = find_qualifier(b, ast, ast->names.len);
        if (item) add_columns(b, item, ast, out);
        if (!item) bind_missing_item(b, ast->names.items[ast->names.len - 1], ast->offset);
        return item;
    }
    ItemList scope = b->level->scope;
    if (!scope.len)
        return FAIL(b, ast->offset, SYNTAX_ERROR, "SELECT * with no tables specified is not valid");
    for (size_t i = 0; i < scope.len; i++) {
        if (!bind_may_read(b, scope.items[i])) return false;
        if (!scope.items[i]->qualified_only) add_columns(b, scope.items[i], ast, out);
    }
    return true;
}
