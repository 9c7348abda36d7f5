/* planner/bind/write.c: plans INSERT, UPDATE and DELETE, with RETURNING.
 * A write has up to three plans. Compiling one consumes its nodes, so each binds WITH for itself.
 */
#include "planner/bind/bind.h"
#include "planner/columns.h"

typedef struct Write {
    const Statement *statement;
    const Object *table;
    Level *level; /* Has the table first in its scope. */
    BoundRows rows, conflict, returning;
} Write;

int bind_target_column(Binder *b, const Object *table, ColumnName name) {
    int position = object_find_column(table, name.name);
    if (position < 0)
        bind_error(b, name.offset, SQLSTATE_UNDEFINED_COLUMN,
                   "column \"%s\" of relation \"%s\" does not exist", name.name, table->name);
    return position;
}

static const Object *find_table(Binder *b, const AstName *name) {
    size_t width;
    const Object *table = bind_find_relation(b, name, &width);
    if (!table || table->kind == OBJECT_TABLE) return table;
    if (table->kind == OBJECT_VIEW)
        return FAIL_HINT(b, -1, FEATURE_NOT_SUPPORTED, "Change the tables that it reads.",
                         "cannot change view \"%s\"", table->name);
    return FAIL(b, -1, WRONG_OBJECT_TYPE, "cannot change %s \"%s\"", object_kind_name(table->kind),
                table->name);
}

/* SELECT is needed too wherever the statement reads one of the table's columns. */
static int privileges_to_write(const Statement *statement) {
    const OnConflict *conflict = statement->modify.on_conflict;
    if (statement->kind == STATEMENT_UPDATE) return PRIVILEGE_UPDATE;
    if (statement->kind == STATEMENT_DELETE) return PRIVILEGE_DELETE;
    if (!conflict) return PRIVILEGE_INSERT;
    return PRIVILEGE_INSERT | (conflict->assignments.len ? PRIVILEGE_UPDATE : 0) |
           (conflict->keys.len || conflict->constraint ? PRIVILEGE_SELECT : 0);
}

bool check_rows_may_change(const Object *table, Error *err) {
    if (!table->append_only) return true;
    error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
               "cannot change or remove rows of append-only table \"%s\"", table->name);
    error_hint(err,
               "A table that has a WATERMARK, or stands in for an append-only source, takes only "
               "INSERT and COPY. Insert a correcting row.");
    return false;
}

static bool bind_rows(Binder *b, Write *write) {
    const Modify *ast = &write->statement->modify;
    if (!bind_with_begin(b, ast->with)) return false;
    bool inserts = write->statement->kind == STATEMENT_INSERT;
    if (inserts && !bind_insert(b, ast, write->table, &write->rows)) return false;
    write->level = bind_open_level(b);
    Rel *scan;
    if (inserts)
        bind_scan(b, write->table, ast->alias, &scan);
    else if (!bind_change(b, write->statement, write->table, &write->rows))
        return false;
    b->level = NULL;
    bind_with_end(b, ast->with);
    return true;
}

static bool bind_conflict(Binder *b, Write *write, WritePlan *out) {
    const Modify *ast = &write->statement->modify;
    out->on_conflict = true;
    if (!bind_arbiters(b, ast, write->table, &out->arbiters)) return false;
    if (!ast->on_conflict->assignments.len) return true;
    if (!bind_with_begin(b, ast->with)) return false;
    bind_open_level(b);
    if (!bind_conflict_update(b, ast, write->table, &write->conflict)) return false;
    bind_close_level(b);
    bind_with_end(b, ast->with);
    return true;
}

static const Expr *note_column(Walk *walk, const Expr *expr) {
    Binder *b = walk->b;
    IntList *given = walk->context;
    if (expr->kind == EXPR_COLUMN && bind_is_input_column(b, bind_info(b, expr->index)) &&
        ints_find(*given, expr->index) < 0)
        list_push(b->arena, given, expr->index);
    return NULL;
}

static bool bind_returning(Binder *b, Write *write, WritePlan *out) {
    const Modify *ast = &write->statement->modify;
    if (!bind_with_begin(b, ast->with)) return false;
    b->level = write->level;
    Targets targets;
    if (!bind_targets(b, ast->returning, (Clause){"RETURNING"}, &targets)) return false;
    ExprList values = bind_output_exprs(b, targets.outputs);
    for (size_t i = 0; i < values.len; i++)
        if (!(values.items[i] = bind_typed(b, values.items[i]))) return false;

    Rel *given = rel_new(&b->space, REL_SCAN, NULL, NULL);
    const Item *table = write->level->scope.items[0];
    for (size_t i = 0; i < table->columns.len; i++)
        list_push(b->arena, &given->defines, table->columns.items[i].id);
    Walk walk = bind_walk(b, note_column, &given->defines);
    bind_walk_list(&walk, &values);
    out->extra_columns = given->defines.len - table->columns.len;
    IntList extra = {given->defines.items + table->columns.len, out->extra_columns};
    write->rows.columns = ints_concat(b->arena, write->rows.columns, extra);

    write->returning.rel = given;
    write->returning.columns = bind_compute(b, &write->returning.rel, values);
    for (size_t i = 0; i < values.len; i++)
        targets.outputs.items[i].expr = bind_ref(b, write->returning.columns.items[i]);
    out->columns = bind_result_columns(b, targets.outputs);
    bind_close_level(b);
    bind_with_end(b, ast->with);
    return !b->failed;
}

static bool compile_rows(Binder *b, const BoundRows *rows, const Plan **out) {
    Compiled compiled = {0};
    if (rows->rel && !bind_compile(b, rows->rel, rows->columns, rows->order, &compiled))
        return false;
    *out = compiled.plan;
    return true;
}

bool plan_write(const Planner *planner, const Statement *statement, PlanUse use, WritePlan *out,
                Error *err) {
    Binder *b = binder_new(planner, use, err);
    const Modify *ast = &statement->modify;
    Write write = {statement, find_table(b, &statement->name)};
    *out = (WritePlan){write.table};
    b->target = write.table;
    if (!write.table || !bind_require(b, write.table, privileges_to_write(statement)) ||
        !bind_rows(b, &write))
        return false;
    if ((privileges_to_write(statement) & (PRIVILEGE_UPDATE | PRIVILEGE_DELETE)) &&
        !check_rows_may_change(write.table, err))
        return false;
    if (ast->on_conflict && !bind_conflict(b, &write, out)) return false;
    if (ast->returning.len && !bind_returning(b, &write, out)) return false;
    out->locks = b->locks;
    out->reads_relations = b->reads_relations;
    Rel *const plans[] = {write.rows.rel, write.conflict.rel, write.returning.rel};
    if (!bind_check_ctes_run_once(b, plans, COUNT_OF(plans)) || !bind_check_params(b)) return false;
    if (!bind_makes_plan(b)) return true;
    return plan_checks(planner, write.table, &out->checks, err) &&
           compile_rows(b, &write.rows, &out->rows) &&
           compile_rows(b, &write.conflict, &out->conflict_update) &&
           compile_rows(b, &write.returning, &out->returning);
}
