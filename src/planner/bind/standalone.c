/* planner/bind/standalone.c: expressions outside queries: defaults, checks and lone values.
 * Those over a table's row use a new binder, where a column's id is its position. */
#include "parser/parser.h"
#include "planner/bind/bind.h"

static const Clause in_default = {"DEFAULT expressions", .standalone = "DEFAULT expression"};
static const Clause in_check = {"check constraints", .standalone = "check constraint"};

void bind_record_names(Binder *b, TextRange range, BoundSql *out) {
    *out =
        (BoundSql){text_range_copy(b->arena, b->planner->text, range), .zone = bind_zone_name(b)};
    b->text->recording = out;
    b->text->start = range.start;
}

static const Expr *default_value(Binder *b, const Ast *ast, const Column *column) {
    bind_open_level(b)->clause = in_default;
    const Expr *value = bind_assign(b, bind_expr(b, ast), column, "default expression");
    bind_close_level(b);
    return value;
}

const Expr *bind_default(Binder *b, const Column *column) {
    if (column->sequence) {
        const Expr *sequence = expr_int(b->arena, TYPE_OID, column->sequence);
        return bind_coerce(b, bind_internal(b, "next_value", type_of(TYPE_INT8), &sequence, 1),
                           column->type);
    }
    if (!column->default_value.text) return expr_const(b->arena, column->type, NULL);
    const Ast *ast = parse_expression(b->arena, column->default_value.text, b->err);
    if (!ast) return bind_failed(b, -1);
    Surroundings outer = bind_enter_text(b, NULL, &column->default_value, -1);
    const Expr *value = default_value(b, ast, column);
    bind_leave_text(b, outer);
    return value;
}

static bool add_dependencies(const Binder *b, IdList *depends_on) {
    for (size_t i = 0; i < b->depends_on.len; i++)
        id_list_add(b->arena, depends_on, b->depends_on.items[i]);
    return true;
}

bool plan_default(const Planner *planner, const SourceExpr *source, const Column *column,
                  BoundSql *out, IdList *depends_on, Error *err) {
    Binder *b = binder_new(planner, PLAN_USE_VIEW, err);
    bind_record_names(b, source->range, out);
    return default_value(b, source->expr, column) && add_dependencies(b, depends_on);
}

const Expr *plan_column_default(const Planner *planner, const Column *column, Error *err) {
    return bind_default(binder_new(planner, PLAN_USE_ONCE, err), column);
}

static const Expr *row_condition(Binder *b, const Ast *ast, const Object *table, Clause clause,
                                 const char *construct) {
    Rel *scan;
    bind_open_level(b);
    bind_scan(b, table, NULL, &scan);
    return bind_condition(b, ast, clause, construct);
}

bool plan_check(const Planner *planner, const SourceExpr *source, const Object *table,
                BoundSql *out, IdList *depends_on, Error *err) {
    Binder *b = binder_new(planner, PLAN_USE_VIEW, err);
    bind_record_names(b, source->range, out);
    return row_condition(b, source->expr, table, in_check, "CHECK") &&
           add_dependencies(b, depends_on);
}

bool plan_checks(const Planner *planner, const Object *table, ExprList *out, Error *err) {
    *out = (ExprList){0};
    for (size_t i = 0; i < table->checks.len; i++) {
        const BoundSql *sql = &table->checks.items[i].condition;
        const Ast *ast = parse_expression(planner->arena, sql->text, err);
        if (!ast) return false;
        Binder *b = binder_new(planner, PLAN_USE_ONCE, err);
        bind_enter_text(b, NULL, sql, -1);
        const Expr *condition = row_condition(b, ast, table, in_check, "CHECK");
        if (!condition) return false;
        list_push(planner->arena, out, condition);
    }
    return true;
}

const Expr *plan_row_filter(const Planner *planner, const Ast *ast, const Object *table,
                            Error *err) {
    Clause clause = {"COPY FROM WHERE conditions", .standalone = "COPY FROM WHERE condition"};
    return row_condition(binder_new(planner, PLAN_USE_ONCE, err), ast, table, clause, "WHERE");
}

const Expr *plan_value(const Planner *planner, const Ast *ast, Type type, const char *clause,
                       Error *err) {
    Binder *b = binder_new(planner, PLAN_USE_ONCE, err);
    bind_open_level(b)->clause = (Clause){clause, .standalone = clause};
    const Expr *value = bind_expr(b, ast);
    if (type.id == TYPE_UNKNOWN) return bind_typed(b, value);
    return bind_coerce(b, bind_argument(b, value, type.id, clause), type);
}
