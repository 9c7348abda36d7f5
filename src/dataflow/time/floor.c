#include "dataflow/time/floor.h"

#include "dataflow/time/clock.h"
#include "values/datetime.h"

const Floor *floor_new(Formulas *formulas, Floor floor) {
    Floor *copy = arena_memdup(formulas->arena, &floor, sizeof floor);
    const Floor *a = floor.parts[0], *b = floor.parts[1] ?: a;
    copy->value = NO_FLOOR;
    if (a) copy->empties = a->empties || b->empties;
    list_push(formulas->arena, &formulas->floors, copy);
    return copy;
}

const Floor *floor_shift(Formulas *formulas, const Floor *floor, int64_t shift, int64_t blur) {
    if (!floor || (!shift && !blur)) return floor;
    return floor_new(formulas, (Floor){FLOOR_SHIFT,
                                       {floor},
                                       .shift = shift,
                                       .coarseness = time_shift(floor->coarseness, blur)});
}

const Floor *floor_least(Formulas *formulas, const Floor *a, const Floor *b) {
    if (!a || !b) return NULL;
    if (a == b || a->kind == FLOOR_END || b->kind == FLOOR_END) return a->kind == FLOOR_END ? b : a;
    return floor_new(formulas,
                     (Floor){FLOOR_LEAST, {a, b}, .coarseness = MAX(a->coarseness, b->coarseness)});
}

const Floor *floor_greatest(Formulas *formulas, const Floor *a, const Floor *b) {
    if (!a || !b || a == b) return a ? a : b;
    return floor_new(
        formulas, (Floor){FLOOR_GREATEST, {a, b}, .coarseness = MIN(a->coarseness, b->coarseness)});
}

static const Expr *over_one_column(Arena *arena, const Expr *expr, const Expr *arg) {
    Expr *copy = arena_memdup(arena, expr, sizeof *expr);
    copy->args = (ExprList){0};
    for (size_t i = 0; i < expr->args.len; i++)
        list_push(arena, &copy->args,
                  expr->args.items[i] == arg ? expr_column(arena, arg->type, 0)
                                             : expr->args.items[i]);
    return copy;
}

const Floor *floor_of_expr(Formulas *formulas, const Expr *expr, const Floor *const *floors,
                           bool is_zoned) {
    TimeStep step;
    if (expr->kind == EXPR_COLUMN) return floors[expr->index];
    if (expr->kind == EXPR_CONST && expr->is_null && type_is_time(expr->type))
        return floor_new(formulas, (Floor){FLOOR_END});
    if (!as_time_step(expr, is_zoned, &step)) return NULL;
    const Floor *floor = floor_of_expr(formulas, step.arg, floors, is_zoned);
    int64_t width = step.most - step.least;
    if (floor && step.adds_offset)
        return floor_new(formulas,
                         (Floor){FLOOR_OFFSET,
                                 {floor},
                                 .function = over_one_column(formulas->arena, expr, step.arg),
                                 .coarseness = floor->coarseness});
    if (!floor || !step.rounds) return floor_shift(formulas, floor, step.least, width);
    return floor_new(formulas, (Floor){FLOOR_ROUND,
                                       {floor},
                                       .function = over_one_column(formulas->arena, expr, step.arg),
                                       .coarseness = MAX(floor->coarseness, width)});
}

/* How far after a floor a function of it is tried. */
static const int64_t sample_minutes[] = {0, 1, 60, 120, 240, 480, 1440, 2880, 5760, 11520, 23040};
enum { SAMPLES = COUNT_OF(sample_minutes) };

/* False if it fails on any of the first `count` samples. */
static bool sample(const Expr *function, int64_t time, size_t count, const Env *env, int64_t *out) {
    Arena arena = {0};
    Datum times[SAMPLES];
    bool nulls[SAMPLES] = {false};
    int64_t weights[SAMPLES] = {0};
    for (size_t i = 0; i < count; i++)
        times[i] = (Datum){.i = time + sample_minutes[i] * US_PER_MINUTE};
    Type type = function->args.items[function->kind == EXPR_CALL]->type;
    Batch batch = {count, 1, &(Vec){type, times, nulls}, weights};
    Eval eval = eval_begin(env, &batch, &arena);
    const Datum *values = expr_eval(&eval, function, NULL).values;
    for (size_t i = 0; !eval.has_faults && i < count; i++)
        out[i] = time_of(function->type, values[i]);
    arena_release(&arena);
    return !eval.has_faults;
}

/* It also tries a minute later, because some zones have turned their clocks back at 00:01. */
static int64_t round_time(const Expr *rounding, int64_t time, const Env *env) {
    int64_t values[2];
    if (!timestamp_in_range(time)) return time < 0 ? NO_FLOOR : TIMESTAMP_END - 400 * US_PER_DAY;
    return sample(rounding, time, 2, env, values) ? MIN(values[0], values[1]) : NO_FLOOR;
}

/* Clocks may go back between two samples, so the later one's offset is tried at the earlier time.
 */
static int64_t offset_time(const Expr *conversion, int64_t time, const Env *env) {
    int64_t values[SAMPLES];
    if (!timestamp_in_range(time)) return time < 0 ? NO_FLOOR : TIMESTAMP_END - 400 * US_PER_DAY;
    if (!sample(conversion, time, SAMPLES, env, values)) return NO_FLOOR;
    int64_t least = values[0];
    for (size_t i = 1; i < SAMPLES; i++)
        least = MIN(least, values[i] - (sample_minutes[i] - sample_minutes[i - 1]) * US_PER_MINUTE);
    return least;
}

static int64_t lowest_bound(const ClockPlan *clock, const Env *env) {
    Arena arena = {0};
    Datum value;
    bool is_null;
    Error ignored; /* The operator reports it. */
    bool ok =
        clock_bound(clock, env, env->tick - clock->slack_ms, &arena, &value, &is_null, &ignored);
    arena_release(&arena);
    return ok && !is_null ? time_of(clock->bound->type, value) : NO_FLOOR;
}

static int64_t evaluate(const Floor *floor, const FlowHost *host) {
    int64_t a = floor_value(floor->parts[0]), b = floor_value(floor->parts[1]);
    switch (floor->kind) {
    case FLOOR_INPUT: {
        const int64_t *floors = host->input(host->context, floor->relation).floors;
        return floors ? floors[floor->column] : NO_FLOOR;
    }
    case FLOOR_CLOCK: return lowest_bound(floor->clock, host->env);
    case FLOOR_END: return TIMESTAMP_INFINITY;
    case FLOOR_PUBLISHED: return floor->value;
    case FLOOR_SHIFT: return time_shift(a, floor->shift);
    case FLOOR_ROUND: return round_time(floor->function, a, host->env);
    case FLOOR_OFFSET: return offset_time(floor->function, a, host->env);
    case FLOOR_LEAST: return MIN(a, b);
    case FLOOR_GREATEST: return MAX(a, b);
    }
    return NO_FLOOR;
}

void formulas_update(const Formulas *formulas, const FlowHost *host) {
    for (size_t i = 0; i < formulas->floors.len; i++) {
        Floor *floor = formulas->floors.items[i];
        int64_t value = evaluate(floor, host);
        floor->value = MAX(floor->value, value);
    }
}

void formulas_publish(const Formulas *formulas, const FlowHost *host, const Floor *floor,
                      int64_t value) {
    if (value <= floor->value) return;
    ((Floor *)floor)->value = value;
    formulas_update(formulas, host);
}
