/* planner/bind/values.c: VALUES lists. */
#include "planner/bind/bind.h"

bool bind_values_row(Binder *b, const AstQuery *ast, size_t row, bool defaults, ExprList *cells) {
    AstList asts = ast->rows.items[row];
    size_t before = cells->len;
    for (size_t i = 0; i < asts.len && !b->failed; i++) {
        const Ast *cell = asts.items[i];
        OutputList fields = {0};
        if (cell->kind == AST_STAR)
            bind_star(b, cell, &fields);
        else
            list_push(b->arena, cells,
                      defaults && cell->kind == AST_DEFAULT ? NULL : bind_expr(b, cell));
        for (size_t f = 0; f < fields.len; f++) list_push(b->arena, cells, fields.items[f].expr);
    }
    if (b->failed) return false;
    if (cells->len - before > BIND_MAX_TARGETS)
        return FAIL(b, -1, TOO_MANY_COLUMNS, "target lists can have at most %d entries",
                    BIND_MAX_TARGETS);
    if (!row || cells->len - before == before / row) return true;
    return FAIL(b, bind_start_of(asts.items[0]), SYNTAX_ERROR,
                "VALUES lists must all be the same length");
}

/* A REL_VALUES holds no cell that reads a column, or that differs in the rows of a set-returning
 * call beside it. */
static bool is_stored(Binder *b, const Expr *cell) {
    if (b->level->set_calls && expr_is_volatile(cell)) return false;
    return !bind_find_column(b, (ExprList){&cell, 1, 1}, bind_is_any_column);
}

/* The other cells are picked above it, by row number. */
static const Expr *column_value(Binder *b, Rel *values, size_t column, const Ordering *order) {
    const Expr *stored = bind_ref(b, values->defines.items[column]);
    ExprList arms = {0};
    for (size_t row = 0; row < values->rows; row++) {
        size_t at = row * values->defines.len + column;
        const Expr *cell = values->exprs.items[at];
        if (is_stored(b, cell)) continue;
        values->exprs.items[at] = expr_const(b->arena, stored->type, NULL);
        if (values->rows == 1) return cell;
        const Expr *number = bind_ref(b, bind_natural_order(b, order).items[0].column);
        const Expr *wanted = expr_int(b->arena, TYPE_INT8, (int64_t)row + 1);
        list_push(b->arena, &arms, bind_compare(b, "=", number, wanted, -1));
        list_push(b->arena, &arms, cell);
    }
    if (!arms.len) return stored;
    list_push(b->arena, &arms, stored);
    return bind_node(b, EXPR_CASE, stored->type, arms.items, arms.len);
}

BoundQuery bind_values_rel(Binder *b, ExprList cells, size_t rows, const Type *types) {
    size_t width = cells.len / rows;
    Rel *values = rel_new(&b->space, REL_VALUES, NULL, NULL);
    values->rows = rows;
    values->exprs = cells;
    BoundQuery query = {values};
    for (size_t c = 0; c < width; c++) {
        const char *name = arena_printf(b->arena, "column%zu", c + 1);
        int id = bind_new_column(b, types[c], name);
        if (rows == 1) bind_info(b, id)->record = bind_record_shape(b, cells.items[c]);
        list_push(b->arena, &values->defines, id);
        list_push(b->arena, &query.outputs, (Output){name});
    }
    if (rows > 1) list_push(b->arena, &b->level->order.sources, values);
    ExprList results = {0};
    for (size_t c = 0; c < width; c++)
        list_push(b->arena, &results, column_value(b, values, c, &b->level->order));
    IntList columns = bind_compute(b, &query.rel, results);
    for (size_t c = 0; c < width; c++) query.outputs.items[c].expr = bind_ref(b, columns.items[c]);
    query.order = b->level->order;
    return query;
}

static Type *unify_columns(Binder *b, ExprList cells, size_t rows) {
    size_t width = cells.len / rows;
    Type *types = ARENA_ARRAY(b->arena, Type, width + 1);
    const Expr **column = ARENA_ARRAY(b->arena, const Expr *, rows);
    for (size_t c = 0; c < width; c++) {
        for (size_t row = 0; row < rows; row++) column[row] = cells.items[row * width + c];
        if (!bind_unify(b, column, rows, "VALUES", &types[c])) return NULL;
        for (size_t row = 0; row < rows; row++) cells.items[row * width + c] = column[row];
    }
    return types;
}

bool bind_values(Binder *b, const AstQuery *ast, BoundQuery *out) {
    bind_open_level(b)->clause = (Clause){"VALUES"};
    ExprList cells = {0};
    for (size_t row = 0; row < ast->rows.len; row++)
        if (!bind_values_row(b, ast, row, false, &cells)) return false;
    const Type *types = unify_columns(b, cells, ast->rows.len);
    if (!types) return false;
    *out = bind_values_rel(b, cells, ast->rows.len, types);
    bind_close_level(b);
    return !b->failed;
}
