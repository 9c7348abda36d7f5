#include "planner/clock_test.h"

#include "dataflow/time/gaps.h"
#include "functions/datetime.h"
#include "values/number.h"

/* The 28th to the 31st can all give one day of another month. A zone's clocks go back far less. */
#define MONTH_SLACK_US (4 * US_PER_DAY)
#define ZONE_SLACK_US US_PER_DAY
/* Every zone's days begin, and its clocks change, on a quarter of an hour. */
#define QUARTER_US (15 * US_PER_MINUTE)

bool expr_reads_clock(const Expr *expr) {
    return expr &&
           ((expr->kind == EXPR_CALL && func_is_clock(expr->func)) || exprs_read_clock(expr->args));
}

bool exprs_read_clock(ExprList list) {
    for (size_t i = 0; i < list.len; i++)
        if (expr_reads_clock(list.items[i])) return true;
    return false;
}

/* How an expression follows the clock, learnt from the inside out. */
typedef struct Course {
    const TimeZone *zone;
    int64_t slack_us, period_us;
    int64_t grain_us; /* Its value passes a quarter of an hour only at multiples of this. */
    bool stepped;     /* It has been rounded, and so may lag. */
    bool scaled;      /* It has been a number, and so may run at any speed. */
} Course;

static bool is_number(Type type) {
    TypeId id = type.id;
    return type_is_integer(id) || id == TYPE_NUMERIC || id == TYPE_FLOAT4 || id == TYPE_FLOAT8;
}

static bool is_named(const Expr *call, const char *name) { return !strcmp(call->func->name, name); }
static bool is_known(const Expr *expr) { return expr->kind == EXPR_CONST && !expr->is_null; }

static bool is_text(const Expr *expr, const char *text) {
    return is_known(expr) && bytes_equal(expr->value.bytes, bytes_of_str(text));
}

/* A parameter is taken to be whole seconds. */
static int64_t micros_of(const Expr *expr) {
    if (!is_known(expr)) return US_PER_SECOND;
    return expr->type.id == TYPE_INTERVAL ? expr->value.interval.micros : expr->value.i;
}

static void shift_grain(Course *course, int64_t offset_us) {
    uint64_t shift = (uint64_t)floor_mod(offset_us, course->grain_us);
    course->grain_us = (int64_t)common_divisor((uint64_t)course->grain_us, shift);
}

static bool may_fall(Course *course, int64_t slack_us) {
    course->slack_us += course->stepped ? 2 * slack_us : slack_us;
    course->period_us = course->grain_us;
    return !course->scaled;
}

static bool crosses_zone(Course *course, const TimeZone *zone) {
    return !zone || timezone_is_fixed(zone) || may_fall(course, ZONE_SLACK_US);
}

static bool crosses_named_zone(Course *course, const Expr *name, Arena *arena) {
    if (name->type.id == TYPE_INTERVAL) {
        shift_grain(course, micros_of(name));
        return true;
    }
    Error ignored;
    const TimeZone *zone =
        is_known(name) ? timezone_find(arena_str(arena, name->value.bytes), &ignored) : NULL;
    return zone ? crosses_zone(course, zone) : may_fall(course, ZONE_SLACK_US);
}

static bool adds_interval(Course *course, const Expr *addend, TypeId type) {
    bool months = !is_known(addend) || addend->value.interval.months;
    bool on_calendar = type == TYPE_TIMESTAMPTZ && (months || addend->value.interval.days);
    bool ok = (!months || may_fall(course, MONTH_SLACK_US)) &&
              (!on_calendar || crosses_zone(course, course->zone));
    shift_grain(course, micros_of(addend));
    return ok;
}

static bool follows_cast(Course *course, Type from, Type to) {
    if (is_number(from)) return is_number(to);
    if (!type_is_time(from) || !type_is_time(to)) return false;
    bool ok = (from.id == TYPE_TIMESTAMPTZ) == (to.id == TYPE_TIMESTAMPTZ) ||
              crosses_zone(course, course->zone);
    if (to.mod >= 0 && to.mod < 3) shift_grain(course, to.mod ? 5 * US_PER_MS : 500 * US_PER_MS);
    course->stepped |= to.id == TYPE_DATE || to.mod >= 0;
    return ok;
}

static const Expr *cast_now(Optimizer *opt, const Expr *expr, TypeId type) {
    return expr->type.id == type ? expr
                                 : fold(opt, expr_cast(opt->arena, expr, type_of(type), true));
}

static bool follows_arithmetic(Optimizer *opt, Course *course, const Expr *call, size_t at) {
    const Expr *other = call->args.items[!at];
    if (is_named(call, "*") || (is_named(call, "/") && !at)) {
        if (!is_number(call->type)) return false;
        other = cast_now(opt, other, TYPE_FLOAT8);
        return is_known(other) && other->value.f > 0;
    }
    if (!is_named(call, "+") && (!is_named(call, "-") || at)) return false;
    if (other->type.id == TYPE_INTERVAL)
        return type_is_time(call->type) && adds_interval(course, other, call->type.id);
    if (other->type.id == TYPE_TIME) shift_grain(course, micros_of(other));
    return type_is_time(call->type) || is_number(call->type);
}

/* Argument `at` is the one that reads the clock. */
static bool follows_call(Optimizer *opt, Course *course, const Expr *call, size_t at) {
    const Expr **args = call->args.items;
    const TimeZone *zone = args[at]->type.id == TYPE_TIMESTAMPTZ ? course->zone : NULL;
    if (is_named(call, "date_trunc") && at == 1) {
        bool ok = call->args.len == 3 ? crosses_named_zone(course, args[2], opt->arena)
                                      : crosses_zone(course, zone);
        course->stepped = true;
        return ok;
    }
    if (is_named(call, "date_bin") && at == 1) {
        shift_grain(course, micros_of(args[0]));
        shift_grain(course, micros_of(args[2]));
        course->stepped = true;
        return true;
    }
    if (is_named(call, "timezone"))
        return at == 1 && crosses_named_zone(course, args[0], opt->arena);
    if (is_named(call, "extract") || is_named(call, "date_part"))
        return at == 1 && (is_text(args[0], "epoch") ||
                           (is_text(args[0], "year") && crosses_zone(course, zone)));
    if (is_named(call, "floor") || is_named(call, "ceil") || is_named(call, "round") ||
        is_named(call, "trunc") || is_named(call, "to_timestamp"))
        return !at && is_number(args[0]->type);
    return call->args.len == 2 && follows_arithmetic(opt, course, call, at);
}

/* False unless the expression, which reads the clock, rises with it. */
static bool trace(Optimizer *opt, const Expr *expr, Course *course) {
    if ((expr->kind != EXPR_CALL && expr->kind != EXPR_CAST) || !can_descend(opt)) return false;
    size_t readers = 0, at = 0;
    for (size_t i = 0; i < expr->args.len; i++)
        if (expr_reads_clock(expr->args.items[i])) readers++, at = i;
    bool ok = !readers || (readers == 1 && trace(opt, expr->args.items[at], course) &&
                           (expr->kind == EXPR_CAST
                                ? follows_cast(course, expr->args.items[0]->type, expr->type)
                                : follows_call(opt, course, expr, at)));
    course->scaled |= is_number(expr->type);
    return ok;
}

/* A difference of timestamps is exact, and compares with an interval by its span. NULL if the
 * limit has none that is known. */
static const Expr *as_exact_length(Optimizer *opt, const Expr *limit) {
    if (limit->type.id != TYPE_INTERVAL) return limit;
    Int128 span = is_known(limit) ? interval_span(limit->value.interval) : TIMESTAMP_END;
    if (span <= -TIMESTAMP_END || span >= TIMESTAMP_END) return NULL;
    return expr_const(opt->arena, limit->type, &(Datum){.interval.micros = (int64_t)span});
}

/* `extract(epoch FROM a - b) op seconds` is `a - b op interval`, for whole seconds. */
static void unwrap_seconds(Optimizer *opt, ClockTest *test) {
    const Expr *call = test->bound;
    if (call->kind != EXPR_CALL || !is_named(call, "extract") ||
        !is_text(call->args.items[0], "epoch") || call->args.items[1]->type.id != TYPE_INTERVAL)
        return;
    const Expr *whole = cast_now(opt, test->value, TYPE_INT4);
    const Expr *back = cast_now(opt, whole, test->value->type.id);
    if (!is_known(back) || datum_compare(back->type, back->value, test->value->value)) return;
    test->bound = call->args.items[1];
    test->value = expr_const(opt->arena, test->bound->type,
                             &(Datum){.interval.micros = whole->value.i * US_PER_SECOND});
}

/* `limit < now() - ts` is `ts < now() - limit`, and `limit < ts - now()` is `ts > now() + limit`.
 */
static bool solve_difference(Optimizer *opt, ClockTest *test) {
    unwrap_seconds(opt, test);
    const Expr *call = test->bound, *limit = as_exact_length(opt, test->value);
    if (call->kind != EXPR_CALL || call->args.len != 2 || !is_named(call, "-") || !limit ||
        expr_has_columns(limit) || call->type.id == TYPE_FLOAT4 || call->type.id == TYPE_FLOAT8)
        return false;
    bool clock_first = expr_reads_clock(call->args.items[0]);
    const Expr *clock = call->args.items[!clock_first], *row = call->args.items[clock_first];
    const Func *func =
        func_find(clock_first ? "-" : "+", (TypeId[]){clock->type.id, limit->type.id}, 2);
    if (!func || func->result != row->type.id || expr_reads_clock(row)) return false;
    test->op = clock_first ? test->op : comparator_mirrored(test->op);
    test->value = row;
    test->bound =
        expr_call(opt->arena, func, type_of(func->result), (const Expr *[]){clock, limit}, 2);
    return true;
}

bool as_clock_test(Optimizer *opt, const Expr *expr, ClockTest *out) {
    Comparison sides;
    if (!as_comparison(expr, &sides)) return false;
    bool on_left = expr_reads_clock(sides.left);
    if (on_left == expr_reads_clock(sides.right)) return false;
    *out = on_left ? (ClockTest){comparator_mirrored(sides.op), sides.right, sides.left}
                   : (ClockTest){sides.op, sides.left, sides.right};
    bool is_difference = expr_has_columns(out->bound) || out->bound->type.id == TYPE_INTERVAL;
    if (is_difference && !solve_difference(opt, out)) return false;
    const Env *env = opt->input->env;
    Course course = {env ? env->style.zone : NULL, .grain_us = QUARTER_US};
    if (expr_has_columns(out->bound) || !trace(opt, out->bound, &course)) return false;
    out->slack_ms = course.slack_us / US_PER_MS;
    out->period_ms = course.period_us % US_PER_MS ? 1 : course.period_us / US_PER_MS;
    return true;
}
