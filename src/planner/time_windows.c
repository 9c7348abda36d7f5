/* planner/time_windows.c: finds aggregates over HOP and SESSION, and what lies between the two.
 * A hop's start multiplies the rows, and a session's last time changes with every new row, so the
 * rewrites add that column only after aggregating. */
#include "planner/time_windows.h"

static bool is_step(const Rel *rel) { return rel->kind == REL_FILTER || rel->kind == REL_COMPUTE; }

static bool is_hop(const Rel *rel) {
    return rel->kind == REL_EXPAND && rel->exprs.len == 1 && !rel->ordinality &&
           rel->exprs.items[0]->func && !strcmp(rel->exprs.items[0]->func->name, "hop_starts");
}

/* The HOP or SESSION below any filters and projections, or NULL. Lists those, outermost first. */
static Rel *find_window(Optimizer *opt, Rel *rel, RelList *steps) {
    for (; is_step(rel); rel = rel->inputs.items[0]) list_push(opt->arena, steps, rel);
    return is_hop(rel) || rel->kind == REL_SESSION ? rel : NULL;
}

ColumnSet late_window_columns(Optimizer *opt, Rel *rel) {
    RelList steps = {0};
    ColumnSet late = {0};
    const Rel *window = find_window(opt, rel, &steps);
    if (!window) return late;
    columns_add(opt->arena, &late, window->defines.items[window->defines.len - 1]);
    while (steps.len) {
        const Rel *step = steps.items[--steps.len];
        for (size_t i = 0; i < step->defines.len; i++)
            if (expr_reads(step->exprs.items[i], late))
                columns_add(opt->arena, &late, step->defines.items[i]);
    }
    return late;
}

int shifted_column(const Rel *rel, int column) {
    while (is_step(rel) && ints_find(rel->defines, column) < 0) rel = rel->inputs.items[0];
    if (rel->kind != REL_COMPUTE) return NO_COLUMN;
    const Expr *sum = rel->exprs.items[ints_find(rel->defines, column)];
    if (sum->kind != EXPR_CALL || sum->args.len != 2 || strcmp(sum->func->name, "+") != 0)
        return NO_COLUMN;
    const Expr *time = sum->args.items[0], *length = sum->args.items[1];
    if (time->kind != EXPR_COLUMN || length->kind != EXPR_CONST || length->is_null)
        return NO_COLUMN;
    bool is_exact = time->type.id == TYPE_DATE
                        ? length->type.id == TYPE_INT4
                        : (time->type.id == TYPE_TIMESTAMP || time->type.id == TYPE_TIMESTAMPTZ) &&
                              length->type.id == TYPE_INTERVAL && !length->value.interval.months &&
                              !length->value.interval.days;
    return is_exact ? time->index : NO_COLUMN;
}

/* The step with only its late, or only its early, expressions. */
static Rel *part_of(Optimizer *opt, const Rel *step, ColumnSet late_columns, bool late) {
    Rel *part = rel_new(opt->space, step->kind, NULL, NULL);
    for (size_t i = 0; i < step->exprs.len; i++) {
        if (expr_reads(step->exprs.items[i], late_columns) != late) continue;
        list_push(opt->arena, &part->exprs, step->exprs.items[i]);
        if (step->defines.len) list_push(opt->arena, &part->defines, step->defines.items[i]);
    }
    return part;
}

static bool calls_read(Optimizer *opt, const Rel *aggregate, ColumnSet columns) {
    Rel calls = {.aggregate.calls = aggregate->aggregate.calls};
    return columns_common(opt->arena, rel_uses(opt, &calls), columns).len;
}

bool part_steps(Optimizer *opt, const Rel *aggregate, ColumnSet kept, Parted *out) {
    RelList steps = {0};
    find_window(opt, aggregate->inputs.items[0], &steps);
    *out = (Parted){.late_columns = late_window_columns(opt, aggregate->inputs.items[0])};
    ColumnSet grouped = {0};
    for (size_t i = 0; i < aggregate->aggregate.group.len; i++) {
        int column = aggregate->aggregate.group.items[i].column;
        if (type_has_one_spelling(column_type(opt, column)))
            columns_add(opt->arena, &grouped, column);
    }
    kept = columns_union(opt->arena, columns_union(opt->arena, kept, grouped), out->late_columns);
    while (steps.len) {
        const Rel *step = steps.items[--steps.len];
        Rel *early = part_of(opt, step, out->late_columns, false);
        Rel *late = part_of(opt, step, out->late_columns, true);
        out->filters_late |= late->kind == REL_FILTER && late->exprs.len;
        if (exprs_are_volatile(step->exprs) ||
            (out->filters_late && exprs_can_fail(early->exprs)) ||
            !columns_within(exprs_columns(opt, late->exprs), kept))
            return false;
        if (early->exprs.len) list_push(opt->arena, &out->early, early);
        if (late->exprs.len) list_push(opt->arena, &out->late, late);
    }
    return !calls_read(opt, aggregate, out->late_columns);
}

Rel *apply_steps(Optimizer *opt, Rel *input, RelList steps) {
    for (size_t i = 0; i < steps.len; i++) {
        const Rel *step = steps.items[i];
        input = step->kind == REL_FILTER ? make_filter(opt, input, step->exprs)
                                         : make_compute(opt, input, step->defines, step->exprs);
    }
    return input;
}

Rel *group_early(Optimizer *opt, const Rel *aggregate, const Parted *parted, Rel *input,
                 int column) {
    Rel *groups = rel_new(opt->space, REL_AGGREGATE, input, NULL);
    SortKeyList keys =
        group_keys(opt, aggregate->aggregate.group, ints_one(opt->arena, column), false);
    for (size_t i = 0; i < keys.len; i++) {
        SortKey key = keys.items[i];
        if (columns_has(parted->late_columns, key.column)) continue;
        int at = ints_find(groups->defines, key.column);
        if (at >= 0) {
            groups->aggregate.group.items[at].exact |= key.exact;
            continue;
        }
        list_push(opt->arena, &groups->aggregate.group, key);
        list_push(opt->arena, &groups->defines, key.column);
    }
    return groups;
}

static Rel *rewrite_aggregate(Optimizer *opt, Rel *rel) {
    RelList steps = {0};
    const Rel *window = find_window(opt, rel->inputs.items[0], &steps);
    if (!window) return NULL;
    return is_hop(window) ? aggregate_by_panes(opt, rel, window)
                          : aggregate_by_sessions(opt, rel, window);
}

Rel *plan_time_windows(Optimizer *opt, Rel *rel) {
    if (!can_descend(opt)) return rel;
    if (rel->kind == REL_SESSION) return label_sessions(opt, rel);
    Rel *rewritten = rel->kind == REL_AGGREGATE ? rewrite_aggregate(opt, rel) : NULL;
    return rewritten ?: rel_map_inputs(opt, rel, plan_time_windows);
}
