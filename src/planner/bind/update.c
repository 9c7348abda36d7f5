/* planner/bind/update.c: the rows that UPDATE, DELETE and ON CONFLICT DO UPDATE change. */
#include "planner/bind/bind.h"
#include "planner/columns.h"

static const Clause in_where = {"WHERE"};

static const Expr *assigned(Binder *b, const Column *column, const Expr *value) {
    if (!value) return bind_default(b, column);
    if (column->identity != IDENTITY_ALWAYS) return bind_assign(b, value, column, "expression");
    bind_error(b, -1, SQLSTATE_GENERATED_ALWAYS, "column \"%s\" can only be updated to DEFAULT",
               column->name);
    error_detail(b->err, "Column \"%s\" is an identity column defined as GENERATED ALWAYS.",
                 column->name);
    return NULL;
}

/* One per column, with a NULL pointer for DEFAULT. */
static bool assignment_values(Binder *b, const Assignment *ast, ExprList *out) {
    if (!ast->from_query) {
        list_push(b->arena, out, ast->value->kind == AST_DEFAULT ? NULL : bind_expr(b, ast->value));
        return !b->failed;
    }
    if (!bind_row_subquery(b, ast->value, out)) return false;
    if (out->len == ast->columns.len) return true;
    return FAIL(b, ast->value->offset, SYNTAX_ERROR,
                "number of columns does not match number of values");
}

/* Follows the old row in `rows` with the new one. */
static bool add_new_row(Binder *b, AssignmentList assignments, const Object *table,
                        BoundRows *rows) {
    b->level->clause = (Clause){"UPDATE"};
    ExprList row = bind_refs(b, rows->columns);
    IntList changed = {0};
    for (size_t i = 0; i < assignments.len; i++) {
        ExprList values = {0};
        if (!assignment_values(b, &assignments.items[i], &values)) return false;
        for (size_t v = 0; v < values.len; v++) {
            ColumnName name = assignments.items[i].columns.items[v];
            int position = bind_target_column(b, table, name);
            if (position < 0) return false;
            if (ints_find(changed, position) >= 0)
                return FAIL(b, -1, SYNTAX_ERROR, "multiple assignments to same column \"%s\"",
                            name.name);
            list_push(b->arena, &changed, position);
            row.items[position] = assigned(b, &table->columns.items[position], values.items[v]);
            if (!row.items[position]) return false;
        }
    }
    rows->columns = ints_concat(b->arena, rows->columns, bind_compute(b, &rows->rel, row));
    return !b->failed;
}

/* Each row of the table that has matches in `others`, with one of them. Equal rows of a table
 * without a key cannot be told apart after a join, so there each looks for its own match. */
static Rel *with_one_match(Binder *b, Rel *scan, Rel *others, const Expr *where) {
    const Object *table = scan->object;
    if (table->unique && table->layout.key.len) {
        Rel *rel = rel_new(&b->space, REL_JOIN, scan, others);
        bind_filter(b, &rel, where);
        return bind_first_row(b, rel, bind_keys_at(b, table->layout.key, scan->defines),
                              (SortKeyList){0});
    }
    bind_filter(b, &others, where);
    Rel *match = bind_first_row(b, others, (SortKeyList){0}, (SortKeyList){0});
    Rel *rel = rel_new(&b->space, REL_APPLY, scan, match);
    rel->apply = APPLY_INNER;
    return rel;
}

bool bind_change(Binder *b, const Statement *statement, const Object *table, BoundRows *out) {
    const Modify *ast = &statement->modify;
    Level *level = b->level;
    b->reads_relations = true;
    *out = (BoundRows){0};
    bind_scan(b, table, ast->alias, &out->rel);
    out->columns = out->rel->defines;
    ItemList scope = level->scope;
    Rel *others = bind_from(b, ast->from);
    if (!others || !bind_merge_scopes(b, &scope, level->scope)) return false;
    level->scope = scope;
    const Expr *where = bind_condition(b, ast->where, in_where, "WHERE");
    if (b->failed) return false;
    if (ast->from.len)
        out->rel = with_one_match(b, out->rel, others, where);
    else
        bind_filter(b, &out->rel, where);
    return statement->kind == STATEMENT_DELETE || add_new_row(b, ast->assignments, table, out);
}

bool bind_conflict_update(Binder *b, const Modify *ast, const Object *table, BoundRows *out) {
    Rel *existing, *proposed;
    bind_scan(b, table, ast->alias, &existing);
    bind_scan(b, table, "excluded", &proposed)->object = NULL;
    *out = (BoundRows){rel_new(&b->space, REL_SCAN, NULL, NULL), existing->defines};
    out->rel->defines = ints_concat(b->arena, existing->defines, proposed->defines);
    bind_filter(b, &out->rel, bind_condition(b, ast->on_conflict->where, in_where, "WHERE"));
    return !b->failed && add_new_row(b, ast->on_conflict->assignments, table, out);
}
