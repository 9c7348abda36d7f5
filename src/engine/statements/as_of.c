#include "engine/statements/as_of.h"

#include "dataflow/time/gaps.h"
#include "values/datetime.h"
#include "values/number.h"

static bool is_count(TypeId type) {
    return type_is_integer(type) || type == TYPE_NUMERIC || type == TYPE_FLOAT8;
}

static bool is_text(TypeId type) { return type == TYPE_TEXT || type == TYPE_VARCHAR; }

bool plan_timestamp(const Planner *planner, const Ast *ast, const char *clause, const Expr **out,
                    Error *err) {
    if (!ast) return true;
    /* A parameter without a type is what mz_timestamp gave. */
    const TypeList *params = planner->params;
    size_t index = (size_t)ast->integer - 1;
    bool is_untyped = ast->kind == AST_PARAM && params && index < params->len &&
                      params->items[index].id == TYPE_UNKNOWN;
    const Expr *value =
        plan_value(planner, ast, type_of(is_untyped ? TYPE_NUMERIC : TYPE_UNKNOWN), clause, err);
    if (!value) return false;
    *out = value;
    if (is_count(value->type.id) || is_text(value->type.id) || type_is_time(value->type))
        return true;
    error_fill(err, SQLSTATE_DATATYPE_MISMATCH,
               "argument of %s must be a timestamp or milliseconds since 1970, not type %s", clause,
               type_display(planner->arena, value->type));
    error_position(err, ast->offset);
    return false;
}

static bool is_digits(Bytes text) {
    for (size_t i = 0; i < text.len; i++)
        if (text.ptr[i] < '0' || text.ptr[i] > '9') return false;
    return true;
}

bool command_timestamp(Command *command, const Expr *expr, const char *clause, int64_t *out,
                       Error *err) {
    Arena *arena = command->arena;
    Datum value;
    bool is_null;
    *out = 0;
    if (!expr) return true;
    if (!expr_eval_one(expr, &command->env, arena, &value, &is_null, err)) return false;
    if (is_null)
        return error_set(err, SQLSTATE_NULL_VALUE_NOT_ALLOWED, "%s must not be null", clause);
    bool counts = is_count(expr->type.id) || (is_text(expr->type.id) && is_digits(value.bytes));
    Type type = type_of(counts ? TYPE_INT8 : TYPE_TIMESTAMPTZ);
    if (expr->type.id != type.id &&
        !expr_eval_one(expr_cast(arena, expr_const(arena, expr->type, &value), type, true),
                       &command->env, arena, &value, &is_null, err))
        return false;
    *out = counts ? value.i : timestamp_to_unix_ms(value.i);
    return *out > 0 || error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                                 "%s must be later than the start of 1970", clause);
}

Planner planner_as_of(const Planner *planner, const Ast *as_of) {
    Planner copy = *planner;
    if (!as_of) return copy;
    copy.data.is_stale = NULL;
    copy.data.is_past = true;
    return copy;
}
