/* planner/bind/insert.c: the rows that INSERT proposes, and the keys that ON CONFLICT watches. */
#include "planner/bind/bind.h"
#include "planner/columns.h"

typedef struct Insert {
    const Modify *ast;
    const Object *table;
    IntList targets; /* The position in the table of each column that is given. */
} Insert;

static bool find_targets(Binder *b, Insert *insert) {
    ColumnNameList names = insert->ast->columns;
    for (size_t i = 0; !names.len && i < insert->table->columns.len; i++)
        list_push(b->arena, &insert->targets, (int)i);
    for (size_t i = 0; i < names.len; i++) {
        int position = bind_target_column(b, insert->table, names.items[i]);
        if (position < 0) return false;
        if (ints_find(insert->targets, position) >= 0)
            return FAIL(b, names.items[i].offset, DUPLICATE_COLUMN,
                        "column \"%s\" specified more than once", names.items[i].name);
        list_push(b->arena, &insert->targets, position);
    }
    return true;
}

/* `row` may hold NULL pointers, for DEFAULT. */
static bool fit_targets(Binder *b, Insert *insert, const Expr *const *row, size_t width) {
    ColumnNameList names = insert->ast->columns;
    if (width > insert->targets.len) {
        const Expr *extra = row[insert->targets.len];
        return FAIL(b, extra ? bind_offset_of(b, extra) : -1, SYNTAX_ERROR,
                    "INSERT has more expressions than target columns");
    }
    if (width < names.len)
        return FAIL(b, names.items[width].offset, SYNTAX_ERROR,
                    "INSERT has more target columns than expressions");
    insert->targets.len = width;
    return true;
}

static const Column *target_at(const Insert *insert, size_t i) {
    return &insert->table->columns.items[insert->targets.items[i]];
}

static const Expr *assigned(Binder *b, const Insert *insert, size_t target, const Expr *value) {
    const Column *column = target_at(insert, target);
    Overriding overriding = insert->ast->overriding;
    if (value && !(value = bind_assign(b, value, column, "expression"))) return NULL;
    if (!value || (column->identity && overriding == OVERRIDING_USER))
        return bind_default(b, column);
    if (column->identity != IDENTITY_ALWAYS || overriding == OVERRIDING_SYSTEM) return value;
    bind_error(b, -1, SQLSTATE_GENERATED_ALWAYS,
               "cannot insert a non-DEFAULT value into column \"%s\"", column->name);
    error_detail(b->err, "Column \"%s\" is an identity column defined as GENERATED ALWAYS.",
                 column->name);
    return bind_hint(b, "Use OVERRIDING SYSTEM VALUE to override.");
}

/* Each cell is assigned to its column, where other VALUES lists look for a common type. */
static bool from_values(Binder *b, Insert *insert, BoundQuery *out) {
    const AstQuery *ast = insert->ast->query;
    b->level->clause = (Clause){"VALUES", .sets = ast->rows.len == 1};
    ExprList cells = {0};
    for (size_t row = 0; row < ast->rows.len; row++) {
        size_t start = cells.len;
        if (!bind_values_row(b, ast, row, true, &cells)) return false;
        if (!row && !fit_targets(b, insert, cells.items, cells.len)) return false;
        for (size_t i = start; i < cells.len; i++)
            if (!(cells.items[i] = assigned(b, insert, i - start, cells.items[i]))) return false;
    }
    Type *types = ARENA_ARRAY(b->arena, Type, insert->targets.len + 1);
    for (size_t i = 0; i < insert->targets.len; i++) types[i] = target_at(insert, i)->type;
    *out = bind_values_rel(b, cells, ast->rows.len, types);
    return true;
}

static bool from_query(Binder *b, Insert *insert, BoundQuery *out) {
    if (!bind_query(b, insert->ast->query, out)) return false;
    ExprList row = bind_output_exprs(b, out->outputs);
    if (!fit_targets(b, insert, row.items, row.len)) return false;
    for (size_t i = 0; i < row.len; i++)
        if (!(out->outputs.items[i].expr = assigned(b, insert, i, row.items[i]))) return false;
    return true;
}

static bool is_bare_values(const AstQuery *ast) {
    return ast->kind == AST_QUERY_VALUES && !ast->with && !ast->order.len && !ast->limit &&
           !ast->skip;
}

bool bind_insert(Binder *b, const Modify *ast, const Object *table, BoundRows *out) {
    Insert insert = {ast, table};
    if (!find_targets(b, &insert)) return false;
    bind_open_level(b)->clause = (Clause){"INSERT"};
    BoundQuery source = {bind_unit(b)};
    if (!ast->query)
        insert.targets.len = 0;
    else if (!(is_bare_values(ast->query) ? from_values : from_query)(b, &insert, &source))
        return false;
    ExprList row = {0};
    for (size_t i = 0; i < table->columns.len; i++) {
        int given = ints_find(insert.targets, (int)i);
        list_push(b->arena, &row,
                  given >= 0 ? source.outputs.items[given].expr
                             : bind_default(b, &table->columns.items[i]));
    }
    if (b->failed) return false;
    *out = (BoundRows){source.rel};
    if (source.order.keys.len) out->order = bind_natural_order(b, &source.order);
    out->columns = bind_compute(b, &out->rel, row);
    bind_close_level(b);
    return !b->failed;
}

static bool has_columns(Binder *b, const Object *key, ColumnSet columns) {
    ColumnSet own = {0};
    for (size_t i = 0; i < key->layout.key.len; i++)
        columns_add(b->arena, &own, key->layout.key.items[i].column);
    return own.len == columns.len && columns_within(own, columns);
}

static bool is_constraint(const Object *key, const char *name) {
    const ObjectOption *primary = object_option(key, TABLE_OPTION_PRIMARY_KEY);
    if (primary) return !strcmp(primary->value, name);
    return object_option(key, INDEX_OPTION_CONSTRAINT) && !strcmp(key->name, name);
}

/* An expression becomes NO_COLUMN, which no index has. */
static bool conflict_columns(Binder *b, const OnConflict *ast, const Object *table,
                             ColumnSet *out) {
    for (size_t i = 0; i < ast->keys.len; i++) {
        const Ast *key = ast->keys.items[i].key.expr;
        const char *name = key->kind == AST_COLUMN ? key->names.items[key->names.len - 1] : NULL;
        int position = name ? object_find_column(table, name) : NO_COLUMN;
        if (name && position < 0)
            return FAIL(b, key->offset, UNDEFINED_COLUMN, "column \"%s\" does not exist", name);
        columns_add(b->arena, out, position);
    }
    return true;
}

/* No index is partial, so the predicate chooses nothing, but it must make sense. */
static bool check_conflict_target(Binder *b, const Modify *insert, const Object *table) {
    static const Clause in_key = {"index expressions", .standalone = "index expression"};
    static const Clause in_predicate = {"index predicates", .standalone = "index predicate"};
    const OnConflict *ast = insert->on_conflict;
    Rel *scan;
    bind_open_level(b);
    bind_scan(b, table, insert->alias, &scan);
    for (size_t i = 0; i < ast->keys.len; i++) {
        const IndexKey *key = &ast->keys.items[i];
        if (key->descending || key->nulls)
            return FAIL(b, key->key.expr->offset, INVALID_COLUMN_REFERENCE,
                        "%s is not allowed in ON CONFLICT clause",
                        key->descending ? "ASC/DESC" : "NULLS FIRST/LAST");
        if (!bind_in_clause(b, key->key.expr, in_key)) return false;
    }
    if (ast->keys_where && !bind_in_clause(b, ast->keys_where, in_predicate)) return false;
    bind_close_level(b);
    return true;
}

bool bind_arbiters(Binder *b, const Modify *insert, const Object *table, IdList *out) {
    const OnConflict *ast = insert->on_conflict;
    if (ast->assignments.len && !ast->keys.len && !ast->constraint)
        return FAIL_HINT(
            b, ast->offset, SYNTAX_ERROR, "For example, ON CONFLICT (column_name).",
            "ON CONFLICT DO UPDATE requires inference specification or constraint name");
    ColumnSet columns = {0};
    if (!conflict_columns(b, ast, table, &columns) || !check_conflict_target(b, insert, table))
        return false;
    const Catalog *catalog = b->planner->catalog;
    /* The table, if it has a primary key, and its unique indexes. */
    size_t child = 0;
    for (const Object *key = table; key; key = catalog_child(catalog, table->id, child++)) {
        if (!key->unique || (columns.len && !has_columns(b, key, columns))) continue;
        if (!ast->constraint || is_constraint(key, ast->constraint))
            list_push(b->arena, out, key->id);
    }
    if (out->len || (!columns.len && !ast->constraint)) return true;
    if (ast->constraint)
        return FAIL(b, -1, UNDEFINED_OBJECT, "constraint \"%s\" for table \"%s\" does not exist",
                    ast->constraint, table->name);
    return FAIL(
        b, -1, INVALID_COLUMN_REFERENCE,
        "there is no unique or exclusion constraint matching the ON CONFLICT specification");
}
