#include "dataflow/time/gaps.h"

#include "values/datetime.h"
#include "values/time_unit.h"

/* Far beyond any useful gap, and small enough that sums of a few do not overflow. */
#define SHIFT_MAX (INT64_C(1) << 56)
#define ZONE_SLACK US_PER_DAY

enum { GAPS_MAX = 256 };

bool type_is_time(Type type) {
    return type.id == TYPE_TIMESTAMP || type.id == TYPE_TIMESTAMPTZ || type.id == TYPE_DATE;
}

int64_t time_of(Type type, Datum value) {
    if (type.id != TYPE_DATE) return value.i;
    if (value.i >= TIMESTAMP_END / US_PER_DAY) return TIMESTAMP_INFINITY;
    return value.i == DATE_MINUS_INFINITY ? TIMESTAMP_MINUS_INFINITY : value.i * US_PER_DAY;
}

Datum time_ceiling(Type type, int64_t time) {
    if (type.id != TYPE_DATE) return (Datum){.i = time};
    if (time == TIMESTAMP_MINUS_INFINITY) return (Datum){.i = DATE_MINUS_INFINITY};
    return (Datum){.i = -floor_div(-MIN(time, TIMESTAMP_END), US_PER_DAY)};
}

int64_t time_shift(int64_t time, int64_t shift) {
    int64_t sum;
    if (!timestamp_is_finite(time)) return time;
    if (!__builtin_add_overflow(time, shift, &sum)) return sum;
    return shift > 0 ? TIMESTAMP_INFINITY : TIMESTAMP_MINUS_INFINITY;
}

static bool set_step(TimeStep *out, const Expr *arg, Int128 least, Int128 most, bool rounds) {
    *out = (TimeStep){arg, (int64_t)least, (int64_t)most, rounds};
    return type_is_time(arg->type) && least >= -SHIFT_MAX && most <= SHIFT_MAX;
}

static bool is_constant(const Expr *expr) { return expr->kind == EXPR_CONST && !expr->is_null; }

static bool as_shift(const Expr *arg, const Expr *amount, int sign, bool is_zoned, TimeStep *out) {
    if (!is_constant(amount) || (amount->type.id != TYPE_INTERVAL && amount->type.id != TYPE_INT4))
        return false;
    Interval by = amount->type.id == TYPE_INT4 ? (Interval){.days = (int32_t)amount->value.i}
                                               : amount->value.interval;
    Int128 fixed = sign * ((Int128)by.days * US_PER_DAY + by.micros);
    Int128 months = (Int128)sign * by.months * US_PER_DAY;
    bool is_local = is_zoned && arg->type.id == TYPE_TIMESTAMPTZ && (by.days || by.months);
    int64_t slack = is_local ? ZONE_SLACK : 0;
    return set_step(out, arg, fixed + MIN(28 * months, 31 * months) - slack,
                    fixed + MAX(28 * months, 31 * months) + slack, false);
}

/* The longest that a unit can be; 0 for those that nobody groups a stream by. */
static int64_t unit_length(Bytes name) {
    static const int64_t lengths[] = {
        [UNIT_MICROSECOND] = 1,           [UNIT_MILLISECOND] = US_PER_MS,
        [UNIT_SECOND] = US_PER_SECOND,    [UNIT_MINUTE] = US_PER_MINUTE,
        [UNIT_HOUR] = US_PER_HOUR,        [UNIT_DAY] = US_PER_DAY,
        [UNIT_WEEK] = 7 * US_PER_DAY,     [UNIT_MONTH] = 31 * US_PER_DAY,
        [UNIT_QUARTER] = 92 * US_PER_DAY, [UNIT_YEAR] = 366 * US_PER_DAY};
    TimeUnit unit = time_unit_find(name);
    return unit < COUNT_OF(lengths) ? lengths[unit] : 0;
}

static bool as_rounding(const Expr *call, bool is_zoned, TimeStep *out) {
    const Expr *const *args = call->args.items;
    if (!is_constant(args[0]) || (call->args.len > 2 && !is_constant(args[2]))) return false;
    if (!strcmp(call->func->name, "date_bin"))
        return set_step(out, args[1], 1 - interval_span(args[0]->value.interval), 0, true) &&
               out->least <= 0;
    int64_t length = unit_length(args[0]->value.bytes);
    bool is_local = call->type.id == TYPE_TIMESTAMPTZ && (is_zoned || call->args.len > 2);
    int64_t slack = is_local && length >= US_PER_DAY ? ZONE_SLACK : 0;
    return length && set_step(out, args[1], 1 - length - slack, slack, true);
}

static bool as_cast(const Expr *cast, bool is_zoned, TimeStep *out) {
    const Expr *arg = cast->args.items[0];
    bool is_local =
        is_zoned && (arg->type.id == TYPE_TIMESTAMPTZ) != (cast->type.id == TYPE_TIMESTAMPTZ);
    int64_t slack = (is_local ? ZONE_SLACK : 0) + (cast->type.mod >= 0 ? US_PER_SECOND : 0);
    bool to_date = cast->type.id == TYPE_DATE && arg->type.id != TYPE_DATE;
    if (!set_step(out, arg, (to_date ? 1 - US_PER_DAY : 0) - slack, slack, to_date)) return false;
    out->adds_offset = is_local && !to_date && arg->type.id != TYPE_DATE && cast->type.mod < 0;
    return true;
}

static bool as_zone_change(const Expr *zone, const Expr *arg, TimeStep *out) {
    if (!is_constant(zone) || !set_step(out, arg, -7 * ZONE_SLACK, 7 * ZONE_SLACK, false))
        return false;
    out->adds_offset = true;
    return zone->type.id == TYPE_TEXT;
}

bool as_time_step(const Expr *expr, bool is_zoned, TimeStep *out) {
    if (!type_is_time(expr->type)) return false;
    if (expr->kind == EXPR_CAST) return as_cast(expr, is_zoned, out);
    if (expr->kind != EXPR_CALL || expr->args.len < 2) return false;
    const char *name = expr->func->name;
    const Expr *first = expr->args.items[0], *second = expr->args.items[1];
    if (!strcmp(name, "+"))
        return as_shift(first, second, 1, is_zoned, out) ||
               as_shift(second, first, 1, is_zoned, out);
    if (!strcmp(name, "-")) return as_shift(first, second, -1, is_zoned, out);
    if (!strcmp(name, "timezone")) return as_zone_change(first, second, out);
    return (!strcmp(name, "date_bin") || !strcmp(name, "date_trunc")) &&
           as_rounding(expr, is_zoned, out);
}

/* The gap from `expr` back to `base`, one of its parts. If `base` is NULL, to a column. */
static bool as_term(const Expr *expr, const Expr *base, bool is_zoned, TimeStep *out) {
    *out = (TimeStep){expr};
    for (TimeStep step; base ? !expr_equal(out->arg, base) : out->arg->kind != EXPR_COLUMN;)
        if (!as_time_step(out->arg, is_zoned, &step) ||
            !set_step(out, step.arg, out->least + step.least, out->most + step.most, false))
            return false;
    return type_is_time(expr->type);
}

int64_t gap_between(const GapList *gaps, int later, int earlier) {
    if (later == earlier) return 0;
    for (size_t i = 0; i < gaps->len; i++)
        if (gaps->items[i].later == later && gaps->items[i].earlier == earlier)
            return gaps->items[i].least;
    return NO_GAP;
}

static void tighten(Arena *arena, GapList *gaps, Gap gap) {
    if (gap.later == gap.earlier || gap.least < -SHIFT_MAX) return;
    gap.least = MIN(gap.least, SHIFT_MAX);
    for (size_t i = 0; i < gaps->len; i++) {
        Gap *known = &gaps->items[i];
        if (known->later != gap.later || known->earlier != gap.earlier) continue;
        known->least = MAX(known->least, gap.least);
        return;
    }
    if (gaps->len < GAPS_MAX) list_push(arena, gaps, gap);
}

void gaps_add(Arena *arena, GapList *gaps, Gap gap) {
    if (gap.least <= gap_between(gaps, gap.later, gap.earlier)) return;
    tighten(arena, gaps, gap);
    for (size_t i = 0, len = gaps->len; i < len; i++) {
        Gap above = gaps->items[i];
        if (above.earlier == gap.later)
            tighten(arena, gaps, (Gap){above.later, gap.earlier, above.least + gap.least});
    }
    for (size_t i = 0, len = gaps->len; i < len; i++) {
        Gap above = gaps->items[i];
        for (size_t j = 0; above.earlier == gap.earlier && j < len; j++)
            if (gaps->items[j].later == gap.earlier)
                tighten(
                    arena, gaps,
                    (Gap){above.later, gaps->items[j].earlier, above.least + gaps->items[j].least});
    }
}

void gaps_add_equal(Arena *arena, GapList *gaps, int a, int b) {
    gaps_add(arena, gaps, (Gap){a, b});
    gaps_add(arena, gaps, (Gap){b, a});
}

/* `high` >= `low` + `least`. */
static void add_order(Arena *arena, GapList *gaps, const Expr *high, const Expr *low, int64_t least,
                      bool is_zoned) {
    TimeStep a, b;
    if (!as_term(high, NULL, is_zoned, &a) || !as_term(low, NULL, is_zoned, &b)) return;
    if (is_zoned && (high->type.id == TYPE_TIMESTAMPTZ) != (low->type.id == TYPE_TIMESTAMPTZ))
        least -= ZONE_SLACK;
    gaps_add(arena, gaps, (Gap){a.arg->index, b.arg->index, b.least + least - a.most});
}

/* The `a - b` and the constant of a comparison between those. */
static bool as_distance(const Expr *distance, const Expr *limit, int64_t *span) {
    if (distance->kind != EXPR_CALL || distance->args.len != 2 ||
        strcmp(distance->func->name, "-") != 0 || !is_constant(limit) ||
        limit->type.id != TYPE_INTERVAL)
        return false;
    Int128 length = interval_span(limit->value.interval);
    *span = (int64_t)length;
    return length >= -SHIFT_MAX && length <= SHIFT_MAX;
}

/* A strict comparison counts as the other kind: infinite times would break a gap of one. */
static void add_at_least(Arena *arena, GapList *gaps, const Expr *high, const Expr *low,
                         bool is_zoned) {
    int64_t span;
    if (as_distance(high, low, &span))
        add_order(arena, gaps, high->args.items[0], high->args.items[1], span, is_zoned);
    else if (as_distance(low, high, &span))
        add_order(arena, gaps, low->args.items[1], low->args.items[0], -span, is_zoned);
    else
        add_order(arena, gaps, high, low, 0, is_zoned);
}

void gaps_add_filters(Arena *arena, GapList *gaps, const ExprList *filters, bool is_zoned) {
    for (size_t i = 0; i < filters->len; i++) {
        const Expr *filter = filters->items[i];
        if (filter->kind != EXPR_CALL || filter->args.len != 2) continue;
        const char *name = filter->func->name;
        const Expr *left = filter->args.items[0], *right = filter->args.items[1];
        bool is_equal = !strcmp(name, "=");
        if (is_equal || !strcmp(name, ">") || !strcmp(name, ">="))
            add_at_least(arena, gaps, left, right, is_zoned);
        if (is_equal || !strcmp(name, "<") || !strcmp(name, "<="))
            add_at_least(arena, gaps, right, left, is_zoned);
    }
}

/* Through the nearest part that the two share, or else through their columns. */
static int64_t gap_of_pair(const GapList *gaps, const Expr *later, const Expr *earlier,
                           bool is_zoned) {
    TimeStep a, b, step = {earlier};
    do {
        if (as_term(later, step.arg, is_zoned, &a) && as_term(earlier, step.arg, is_zoned, &b))
            return a.least - b.most;
    } while (as_time_step(step.arg, is_zoned, &step));
    if (!as_term(later, NULL, is_zoned, &a) || !as_term(earlier, NULL, is_zoned, &b)) return NO_GAP;
    int64_t between = gap_between(gaps, a.arg->index, b.arg->index);
    return between == NO_GAP ? NO_GAP : a.least + between - b.most;
}

GapList gaps_of_outputs(Arena *arena, const GapList *gaps, const ExprList *outputs, bool is_zoned) {
    GapList result = {0};
    for (size_t a = 0; a < outputs->len; a++)
        for (size_t b = 0; type_is_time(outputs->items[a]->type) && b < outputs->len; b++)
            if (a != b && type_is_time(outputs->items[b]->type))
                tighten(arena, &result,
                        (Gap){(int)a, (int)b,
                              gap_of_pair(gaps, outputs->items[a], outputs->items[b], is_zoned)});
    return result;
}
