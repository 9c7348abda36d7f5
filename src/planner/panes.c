/* planner/panes.c: lets the overlapping windows of a HOP share an aggregate's work.
 * Time is cut into panes whose length divides both the slide and the size, so that the rows of a
 * pane are all in the same windows. Rows are aggregated by pane, and only panes are expanded.
 * That takes calls whose partial results combine exactly. */
#include "planner/time_windows.h"
#include "values/datetime.h"
#include "values/number.h"

typedef struct Levels {
    Optimizer *opt;
    Rel *panes, *windows; /* The two aggregates. */
    ColumnMap results;    /* The original calls' columns, over `windows`. */
} Levels;

static bool is_named(const AggregateCall *call, const char *name) {
    return !strcmp(call->func->name, name);
}

static bool combines_with_itself(const AggregateCall *call) {
    static const char *const names[] = {"bool_and", "bool_or", "every",
                                        "bit_and",  "bit_or",  "bit_xor"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (is_named(call, names[i])) return true;
    return call->func->extreme;
}

/* A sum of intervals could overflow in a pane and not in its window. */
static bool adds_numbers(const AggregateCall *call) {
    return (is_named(call, "sum") || is_named(call, "avg")) && call->func->result != TYPE_INTERVAL;
}

static bool combines(const AggregateCall *call) {
    return !call->distinct &&
           (combines_with_itself(call) || is_named(call, "count") || adds_numbers(call));
}

static const Func *func_of(const char *name, TypeId type) { return func_find(name, &type, 1); }

/* Aggregates with `partial` by pane, and those results with `combine` by window. */
static const Expr *add_calls(Levels *levels, AggregateCall partial, const Func *combine,
                             Type type) {
    Optimizer *opt = levels->opt;
    int part = rel_new_column(
        opt->space, partial.func->result == TYPE_BYTEA ? type_of(TYPE_BYTEA) : type, "part");
    int whole = rel_new_column(opt->space, type, "whole");
    list_push(opt->arena, &levels->panes->aggregate.calls, partial);
    list_push(opt->arena, &levels->panes->defines, part);
    list_push(opt->arena, &levels->windows->aggregate.calls,
              (AggregateCall){combine, ints_one(opt->arena, part), NO_COLUMN});
    list_push(opt->arena, &levels->windows->defines, whole);
    return column_ref(opt, whole);
}

static const Expr *add_count(Levels *levels, AggregateCall call) {
    if (call.args.len) call.func = func_of("count", TYPE_ANY);
    return add_calls(levels, call, func_of("sum_weights", TYPE_INT8), type_of(TYPE_INT8));
}

/* A numeric, so that a pane's sum cannot overflow where the window's does not. */
static const Expr *add_sum(Levels *levels, AggregateCall call) {
    Optimizer *opt = levels->opt;
    const Expr *term = column_ref(opt, call.args.items[0]);
    if (term->type.id != TYPE_NUMERIC && term->type.id != TYPE_INT8)
        term = expr_cast(opt->arena, term, type_of(TYPE_INT8), false);
    call.func = func_of("sum", term->type.id);
    call.args =
        ints_one(opt->arena, add_computed(opt, &levels->panes->inputs.items[0], term, "term"));
    return add_calls(levels, call, func_of("sum", TYPE_NUMERIC), type_of(TYPE_NUMERIC));
}

static const Expr *add_float_sum(Levels *levels, AggregateCall call, Type type) {
    const char *combine = is_named(&call, "avg")   ? "avg_float_parts"
                          : type.id == TYPE_FLOAT4 ? "sum_float4_parts"
                                                   : "sum_float8_parts";
    call.func = func_of("float_part", call.func->args[0]);
    return add_calls(levels, call, func_of(combine, TYPE_BYTEA), type);
}

static const Expr *split_call(Levels *levels, AggregateCall call, Type type) {
    Arena *arena = levels->opt->arena;
    if (combines_with_itself(&call)) return add_calls(levels, call, call.func, type);
    if (is_named(&call, "count")) return add_count(levels, call);
    if (type.id == TYPE_FLOAT4 || type.id == TYPE_FLOAT8) return add_float_sum(levels, call, type);
    const Expr *sum = add_sum(levels, call);
    if (is_named(&call, "sum"))
        return type.id == TYPE_NUMERIC ? sum : expr_cast(arena, sum, type, false);
    const Expr *args[] = {sum, expr_cast(arena, add_count(levels, call), sum->type, false)};
    const Func *divide = func_find("/", (TypeId[]){TYPE_NUMERIC, TYPE_NUMERIC}, 2);
    return expr_call(arena, divide, type, args, COUNT_OF(args));
}

static const Expr *pane_of(Optimizer *opt, const Expr *time, int64_t length) {
    TypeId type = time->type.id;
    const Expr *args[] = {
        expr_const(opt->arena, type_of(TYPE_INTERVAL), &(Datum){.interval.micros = length}), time,
        expr_int(opt->arena, type, -EPOCH_UNIX_US)};
    const Func *bin = func_find("date_bin", (TypeId[]){TYPE_INTERVAL, type, type}, COUNT_OF(args));
    return expr_call(opt->arena, bin, type_of(type), args, COUNT_OF(args));
}

Rel *aggregate_by_panes(Optimizer *opt, const Rel *aggregate, const Rel *hop) {
    const Expr *starts = hop->exprs.items[0], *const *args = starts->args.items;
    int64_t slide = args[1]->value.interval.micros, size = args[2]->value.interval.micros;
    const AggregatePlan *plan = &aggregate->aggregate;
    Parted parted;
    for (size_t i = 0; i < plan->calls.len; i++)
        if (!combines(&plan->calls.items[i])) return NULL;
    /* A loop replays rounds in other orders, and a float part's bytes follow the order. */
    if (facts_of(opt, aggregate->inputs.items[0])->loops.len) return NULL;
    if (size <= slide || !part_steps(opt, aggregate, (ColumnSet){0}, &parted)) return NULL;

    Rel *rows = apply_steps(opt, plan_time_windows(opt, hop->inputs.items[0]), parted.early);
    int pane = add_computed(
        opt, &rows, pane_of(opt, args[0], (int64_t)common_divisor((uint64_t)size, (uint64_t)slide)),
        "pane");
    Levels levels = {opt, group_early(opt, aggregate, &parted, rows, pane)};
    Rel *expand = rel_new(opt->space, REL_EXPAND, levels.panes, NULL);
    const Expr *pane_args[] = {column_ref(opt, pane), args[1], args[2]};
    expand->exprs = exprs_one(opt, expr_call(opt->arena, starts->func, starts->type, pane_args, 3));
    expand->defines = hop->defines;

    levels.windows =
        rel_new(opt->space, REL_AGGREGATE, apply_steps(opt, expand, parted.late), NULL);
    levels.windows->aggregate = (AggregatePlan){.group = plan->group, .scalar = plan->scalar};
    for (size_t i = 0; i < plan->group.len; i++)
        list_push(opt->arena, &levels.windows->defines, aggregate->defines.items[i]);
    for (size_t i = 0; i < plan->calls.len; i++) {
        int result = aggregate->defines.items[plan->group.len + i];
        const Expr *value = split_call(&levels, plan->calls.items[i], column_type(opt, result));
        column_map_put(opt->arena, &levels.results, result, value);
    }
    return make_compute(opt, levels.windows, levels.results.columns, levels.results.values);
}
