#include "engine/statements/watermark.h"

#include "catalog/time_options.h"
#include "engine/statements/options.h"
#include "values/datetime.h"

#define LATENESS_MAX_US (36500 * US_PER_DAY)

static bool is_column(const Ast *ast, const char *name) {
    return ast->kind == AST_COLUMN && ast->names.len == 1 && !strcmp(ast->names.items[0], name);
}

/* The literal in `column - literal`, or NULL. */
static const Ast *subtracted_literal(const Ast *ast, const char *column) {
    if (ast->kind != AST_OPERATOR || ast->args.len != 2 || strcmp(ast->name.name, "-") != 0 ||
        !is_column(ast->args.items[0], column))
        return NULL;
    const Ast *right = ast->args.items[1];
    return (right->kind == AST_CAST ? right->args.items[0] : right)->kind == AST_STRING ? right
                                                                                        : NULL;
}

static bool evaluate_interval(Command *command, const Ast *literal, Interval *out, Error *err) {
    Planner planner = command_planner(command);
    const Expr *expr = plan_value(&planner, literal, type_of(TYPE_INTERVAL), "WATERMARK", err);
    Datum value;
    if (!expr || !expr_eval_one(expr, &command->env, command->arena, &value, &(bool){false}, err))
        return false;
    *out = value.interval;
    return true;
}

static bool set_lateness(Command *command, Object *relation, const WatermarkDef *definition,
                         Error *err) {
    if (is_column(definition->value.expr, definition->column)) return true;
    const Ast *literal = subtracted_literal(definition->value.expr, definition->column);
    if (!literal) {
        error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                   "a watermark must be its column, or that minus a constant interval");
        error_hint(err, "Write WATERMARK FOR c AS c - INTERVAL '5 seconds'.");
        return false;
    }
    Interval lateness;
    if (!evaluate_interval(command, literal, &lateness, err)) return false;
    Int128 micros = interval_span(lateness);
    if (lateness.months || micros < 0 || micros > LATENESS_MAX_US || micros % US_PER_MS) {
        error_fill(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                   "a watermark's interval must be whole milliseconds, from 0 to 36500 days");
        if (lateness.months) error_hint(err, "Months and years vary in length. Use days.");
        return false;
    }
    option_add_integer(relation, OPTION_LATENESS, (int64_t)(micros / US_PER_MS));
    return true;
}

static bool mark_column(Object *relation, const char *name, Error *err) {
    int at = object_find_column(relation, name);
    if (at < 0)
        return error_set(err, SQLSTATE_UNDEFINED_COLUMN,
                         "column \"%s\" named in WATERMARK does not exist", name);
    Column *column = &relation->columns.items[at];
    TypeId type = column->type.id;
    column->has_floor = column->not_null = true;
    if (type == TYPE_TIMESTAMP || type == TYPE_TIMESTAMPTZ || type == TYPE_DATE) return true;
    error_fill(err, SQLSTATE_DATATYPE_MISMATCH,
               "watermark column \"%s\" must be of type timestamp, timestamptz or date", name);
    if (relation->kind == OBJECT_SOURCE)
        error_hint(err, "Declare it as timestamptz, which also reads numbers since 1970.");
    return false;
}

static bool check_append_only(const Object *relation, Error *err) {
    if (relation->append_only) return true;
    error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "WATERMARK needs an append-only source");
    error_hint(err, "Read the events with ENVELOPE NONE, or leave the watermark out.");
    return false;
}

bool watermark_define(Command *command, Object *relation, const WatermarkDef *definition,
                      Error *err) {
    if (relation->kind == OBJECT_TABLE) relation->append_only = true;
    if (check_append_only(relation, err) && mark_column(relation, definition->column, err) &&
        set_lateness(command, relation, definition, err))
        return true;
    if (!err->position) error_position(err, definition->offset);
    return false;
}
