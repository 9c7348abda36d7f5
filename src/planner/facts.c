/* planner/facts.c: a node's columns, NULLs, failures and size, worked out once from its inputs'. */
#include "planner/optimizer.h"

/* Views are often made over empty tables, so no rows is taken to mean an unknown number. */
static const double UNKNOWN_ROWS = 1000, MOST_ROWS = 1e30;

static const Facts *input_facts(Optimizer *opt, Rel *rel, size_t input) {
    return facts_of(opt, rel->inputs.items[input]);
}

static bool offers_input(const Rel *rel, size_t input) {
    switch (rel->kind) {
    case REL_JOIN: return !input || (rel->join != JOIN_SEMI && rel->join != JOIN_ANTI);
    case REL_APPLY:
        return !input || rel->apply == APPLY_INNER || rel->apply == APPLY_LEFT ||
               rel->apply == APPLY_SCALAR;
    case REL_AGGREGATE:
    case REL_SESSIONS:
    case REL_SET:
    case REL_RECURSIVE:
    case REL_MUTUAL: return false;
    default: return true;
    }
}

static bool pads_input(const Rel *rel, size_t input) {
    if (rel->kind == REL_APPLY) return input && rel->apply != APPLY_INNER;
    if (rel->kind == REL_ASOF || rel->kind == REL_LOOKUP) return input && rel->join == JOIN_LEFT;
    return rel->kind == REL_JOIN &&
           (rel->join == JOIN_FULL || rel->join == (input ? JOIN_LEFT : JOIN_RIGHT));
}

/* Exact sums cannot overflow in practice, but one of floats can. */
static bool aggregate_can_fail(const Func *func) {
    if (func->never_fails || func->extreme) return false;
    return !func->accumulator || func->result == TYPE_FLOAT4 || func->result == TYPE_FLOAT8;
}

static bool count_can_fail(const Expr *count) {
    return count && (count->kind != EXPR_CONST || (!count->is_null && count->value.i < 0));
}

bool node_can_fail(const Rel *rel) {
    for (size_t i = 0; i < rel->aggregate.calls.len; i++)
        if (aggregate_can_fail(rel->aggregate.calls.items[i].func)) return true;
    return exprs_can_fail(rel->exprs) || (rel->guard && expr_can_fail(rel->guard)) ||
           count_can_fail(rel->topk.limit) || count_can_fail(rel->topk.offset) ||
           rel->kind == REL_WINDOW || rel_is_loop(rel);
}

static void inherit(Optimizer *opt, Rel *rel, Facts *facts) {
    ColumnSet unresolved = rel_uses(opt, rel);
    for (size_t i = 0; i < rel->inputs.len; i++) {
        const Facts *input = input_facts(opt, rel, i);
        ColumnSet outer = input->outer;
        if (rel->kind == REL_APPLY && i) outer = columns_minus(opt->arena, outer, facts->columns);
        facts->outer = columns_union(opt->arena, facts->outer, outer);
        facts->can_fail |= input->can_fail;
        facts->is_volatile |= input->is_volatile;
        if (rel->branches.len) {
            ColumnSet read = columns_of(opt->arena, rel->branches.items[i]);
            outer = columns_minus(opt->arena, read, input->columns);
            facts->outer = columns_union(opt->arena, facts->outer, outer);
            unresolved = (ColumnSet){0};
        }
        unresolved = columns_minus(opt->arena, unresolved, input->columns);
        if (!offers_input(rel, i)) continue;
        facts->columns = columns_union(opt->arena, facts->columns, input->columns);
        if (!pads_input(rel, i))
            facts->not_null = columns_union(opt->arena, facts->not_null, input->not_null);
    }
    facts->outer = columns_union(opt->arena, facts->outer, unresolved);
    facts->columns =
        columns_union(opt->arena, facts->columns, columns_of(opt->arena, rel->defines));
}

static ColumnSet loops_read(Optimizer *opt, Rel *rel) {
    if (rel->kind == REL_VARIABLE) return ints_one(opt->arena, rel->loop);
    if (rel->kind == REL_SHARED) return facts_of(opt, rel->shared->rel)->loops;
    ColumnSet loops = {0};
    for (size_t i = 0; i < rel->inputs.len; i++)
        loops = columns_union(opt->arena, loops, input_facts(opt, rel, i)->loops);
    return rel_is_loop(rel) ? columns_minus(opt->arena, loops, ints_one(opt->arena, rel->loop))
                            : loops;
}

static bool is_never_null(const Expr *expr, ColumnSet not_null) {
    if (expr->kind == EXPR_COLUMN) return columns_has(not_null, expr->index);
    return expr->kind == EXPR_CONST && !expr->is_null;
}

static bool defines_not_null(Optimizer *opt, Rel *rel, size_t at) {
    switch (rel->kind) {
    case REL_SCAN: return rel->object && rel->object->columns.items[at].not_null;
    case REL_COMPUTE:
        return is_never_null(rel->exprs.items[at], input_facts(opt, rel, 0)->not_null);
    case REL_SHARED:
        return columns_has(facts_of(opt, rel->shared->rel)->not_null,
                           rel->shared->columns.items[at]);
    case REL_AGGREGATE:
        return at < rel->aggregate.group.len && columns_has(input_facts(opt, rel, 0)->not_null,
                                                            rel->aggregate.group.items[at].column);
    case REL_SET:
        for (size_t i = 0; i < rel->inputs.len; i++)
            if (!columns_has(input_facts(opt, rel, i)->not_null, rel->branches.items[i].items[at]))
                return false;
        return true;
    default: return false;
    }
}

static void infer_not_null(Optimizer *opt, Rel *rel, Facts *facts) {
    ColumnSet found = {0};
    if (rel->kind == REL_FILTER ||
        (rel->kind == REL_JOIN && (rel->join == JOIN_INNER || rel->join == JOIN_SEMI)))
        found = columns_common(opt->arena, rejected_nulls(opt, rel->exprs), facts->columns);
    for (size_t i = 0; i < rel->defines.len; i++)
        if (defines_not_null(opt, rel, i)) columns_add(opt->arena, &found, rel->defines.items[i]);
    facts->not_null = columns_union(opt->arena, facts->not_null, found);
}

double estimate_selectivity(ExprList conditions) {
    double share = 1;
    for (size_t i = 0; i < conditions.len; i++) {
        Comparison test;
        if (!as_comparison(conditions.items[i], &test))
            share *= 0.5;
        else
            share *= test.op == COMPARE_EQ ? 0.1 : test.op == COMPARE_NE ? 0.9 : 0.4;
    }
    return share;
}

static double own_rows(Optimizer *opt, Rel *rel) {
    const PlanData *data = &opt->input->data;
    if (rel->kind == REL_VALUES) return (double)rel->rows;
    if (rel->kind == REL_SHARED) return facts_of(opt, rel->shared->rel)->rows;
    double rows = rel->object && data->rows ? data->rows(data->context, rel->object->id) : 0;
    return rows > 0 ? rows : UNKNOWN_ROWS;
}

static void estimate_rows(Optimizer *opt, Rel *rel, Facts *facts) {
    double rows = rel->inputs.len ? 0 : own_rows(opt, rel), unfiltered = rows;
    for (size_t i = 0; i < rel->inputs.len; i++) {
        const Facts *input = input_facts(opt, rel, i);
        if (rel->kind == REL_SET)
            rows += input->rows;
        else if (rel->kind == REL_JOIN && rel->join == JOIN_INNER && i && !rel->exprs.len &&
                 !rel->keys.len)
            rows *= input->rows;
        else if (!i || offers_input(rel, i))
            rows = MAX(rows, input->rows);
        unfiltered = MAX(unfiltered, input->unfiltered_rows);
    }
    if (rel->kind == REL_FILTER) rows *= estimate_selectivity(rel->exprs);
    if (rel->kind == REL_EXPAND) rows *= 10;
    if (rel->kind == REL_AGGREGATE) unfiltered = rows = rows / 4;
    const Expr *limit = rel->topk.limit;
    if (limit && !count_can_fail(limit) && !limit->is_null && !rel->topk.group.len)
        rows = MIN(rows, (double)limit->value.i);
    if (facts->keys.len && !facts->keys.items[0].columns.len) rows = 1;
    facts->rows = MAX(1, MIN(rows, MOST_ROWS));
    facts->unfiltered_rows = MAX(facts->rows, unfiltered);
}

const Facts *facts_of(Optimizer *opt, Rel *rel) {
    if (rel->facts) return rel->facts;
    Facts *facts = ARENA_NEW(opt->arena, Facts);
    rel->facts = facts;
    if (!can_descend(opt)) return facts;
    facts->can_fail = node_can_fail(rel);
    facts->is_volatile = exprs_are_volatile(rel->exprs);
    facts->loops = loops_read(opt, rel);
    inherit(opt, rel, facts);
    infer_not_null(opt, rel, facts);
    infer_keys(opt, rel, facts);
    estimate_rows(opt, rel, facts);
    return facts;
}

bool at_most_one_row(Optimizer *opt, Rel *rel) {
    const Facts *facts = facts_of(opt, rel);
    return facts->keys.len && !facts->keys.items[0].columns.len;
}
