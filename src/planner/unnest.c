/* planner/unnest.c: pushes a domain down through a correlated subquery until nothing below refers
 * to it (Neumann and Kemper, "Unnesting Arbitrary Queries"). The domain's columns keep the outer
 * columns' ids, so the subquery's expressions need no change. */
#include "planner/optimizer.h"

/* A one-off query keeps a domain that is this many times smaller than what it would look up. */
static const double SELECTIVE_DOMAIN = 100;

Rel *read_domain(Optimizer *opt, Domain *domain) {
    if (!domain->values) {
        RelShared *outer = make_shared(opt, domain->outer);
        domain->outer = make_use(opt, outer);
        Rel *rows = make_use(opt, outer);
        if (domain->guard) rows = make_filter(opt, rows, exprs_one(opt, domain->guard));
        domain->values = make_shared(opt, make_distinct(opt, rows, domain->columns, true));
    }
    return make_use(opt, domain->values);
}

static bool is_correlated(Optimizer *opt, Rel *rel) { return facts_of(opt, rel)->outer.len > 0; }

static Rel *unnest_node(Optimizer *opt, Rel *rel, Domain *domain, bool fragile);

/* `rel`'s rows if the domain has any, and else none. */
static Rel *gated(Optimizer *opt, Rel *rel, Domain *domain) {
    Rel *any = make_distinct(opt, read_domain(opt, domain), (IntList){0}, false);
    return make_join(opt, JOIN_SEMI, rel, any, (ExprList){0});
}

static bool needs_gate(Optimizer *opt, Rel *rel, const Domain *domain) {
    return domain->guarded && facts_of(opt, rel)->can_fail && !rel_is_loop(rel) &&
           rel->kind != REL_LOOKUP;
}

/* An uncorrelated part is computed once. Under a guard, only if there is a row to compute it for.
 */
static Rel *independent(Optimizer *opt, Rel *rel, Domain *domain) {
    if (!needs_gate(opt, rel, domain)) return decorrelate(opt, rel);
    Domain any = {.outer = read_domain(opt, domain), .guarded = true};
    return unnest_node(opt, rel, domain->columns.len ? &any : domain, true);
}

static Rel *with_domain(Optimizer *opt, Rel *rel, Domain *domain, ExprList conditions) {
    if (!domain->columns.len) return make_filter(opt, gated(opt, rel, domain), conditions);
    Rel *join = make_join(opt, JOIN_INNER, read_domain(opt, domain), rel, conditions);
    join->lazy = true;
    return join;
}

/* If the filter sets each of the domain's columns equal to one of the input's, those can stand in
 * for the domain. NULL if not. */
static Rel *without_domain(Optimizer *opt, Rel *input, ExprList conditions, const Domain *domain) {
    ColumnMap stand_ins = {0};
    ExprList before = {0}, after = {0};
    for (size_t i = 0; i < conditions.len; i++) {
        Comparison test;
        if (as_comparison_on(conditions.items[i], domain->columns, &test) &&
            test.op == COMPARE_EQ && test.left->kind == EXPR_COLUMN &&
            test.left->type.id == test.right->type.id &&
            type_has_one_spelling(type_of(test.left->type.id)) &&
            !column_map_get(&stand_ins, test.left->index)) {
            column_map_put(opt->arena, &stand_ins, test.left->index, test.right);
            if (test.right->kind != EXPR_COLUMN ||
                !columns_has(facts_of(opt, input)->not_null, test.right->index))
                list_push(opt->arena, &before, make_not_null(opt, test.right));
        } else {
            list_push(opt->arena, &after, conditions.items[i]);
        }
    }
    if (stand_ins.columns.len < domain->columns.len) return NULL;
    input = make_filter(opt, input, before);
    return make_filter(opt, make_compute(opt, input, stand_ins.columns, stand_ins.values), after);
}

static Rel *unnest_filter(Optimizer *opt, Rel *rel, Domain *domain, bool fragile) {
    Rel *input = rel->inputs.items[0];
    if (is_correlated(opt, input) || !domain->columns.len)
        return make_filter(opt, unnest(opt, input, domain, fragile), rel->exprs);
    input = independent(opt, input, domain);
    bool selective =
        !opt->input->maintained &&
        facts_of(opt, domain->outer)->rows * SELECTIVE_DOMAIN < facts_of(opt, input)->rows;
    Rel *result = fragile || selective ? NULL : without_domain(opt, input, rel->exprs, domain);
    if (result) return result;
    /* The join may compute a key for every row of the input. */
    if (domain->guarded && exprs_can_fail(rel->exprs)) input = gated(opt, input, domain);
    return with_domain(opt, input, domain, rel->exprs);
}

static Rel *unnest_values(Optimizer *opt, Rel *rel, Domain *domain) {
    RelList rows = {0};
    size_t width = rel->defines.len;
    for (size_t row = 0; row < rel->rows; row++) {
        ExprList cells = {rel->exprs.items + row * width, width, width};
        list_push(opt->arena, &rows,
                  make_compute(opt, read_domain(opt, domain), rel->defines, cells));
    }
    return make_padded_union(opt, rows,
                             columns_union(opt->arena, domain->columns, offered(opt, rel)));
}

static Rel *unnest_both_sides(Optimizer *opt, Rel *join, Domain *domain, bool fragile) {
    IntList columns = domain->columns, left = columns, right = columns_copy(opt, columns);
    for (size_t side = 0; side < 2; side++)
        join->inputs.items[side] = unnest(opt, join->inputs.items[side], domain, fragile);
    join->inputs.items[1] = make_renamed(opt, join->inputs.items[1], columns, right);
    if (join->join != JOIN_FULL) {
        join->keys = identity_keys(opt, left, right);
        return join;
    }
    left = columns_copy(opt, columns);
    join->inputs.items[0] = make_renamed(opt, join->inputs.items[0], columns, left);
    join->keys = identity_keys(opt, left, right);
    ColumnMap on_left = column_renaming(opt, columns, left);
    ExprList conditions = {0}, either = {0};
    for (size_t i = 0; i < join->exprs.len; i++)
        list_push(opt->arena, &conditions, substitute(opt, join->exprs.items[i], &on_left));
    join->exprs = conditions;
    for (size_t i = 0; i < columns.len; i++)
        list_push(
            opt->arena, &either,
            make_coalesce(opt, column_ref(opt, left.items[i]), column_ref(opt, right.items[i])));
    return make_compute(opt, join, columns, either);
}

static Rel *unnest_join(Optimizer *opt, Rel *rel, Domain *domain, bool fragile) {
    Rel *join = rel_copy(opt, rel), **inputs = join->inputs.items;
    bool left = is_correlated(opt, inputs[0]), right = is_correlated(opt, inputs[1]);
    if (rel->join == JOIN_FULL || (right && (left || rel->join != JOIN_INNER)) ||
        (domain->guarded && exprs_can_fail(rel->exprs) && !domain->columns.len))
        return unnest_both_sides(opt, join, domain, fragile);
    inputs[right] = unnest(opt, inputs[right], domain, fragile);
    inputs[!right] = independent(opt, inputs[!right], domain);
    if (domain->guarded && exprs_can_fail(rel->exprs))
        inputs[!right] = gated(opt, inputs[!right], domain);
    return join;
}

static Rel *unnest_asof(Optimizer *opt, Rel *rel, Domain *domain, bool fragile) {
    Rel *join = rel_copy(opt, rel), **inputs = join->inputs.items;
    if (is_correlated(opt, inputs[1])) {
        unnest_both_sides(opt, join, domain, fragile);
        for (size_t i = 0; i < rel->keys.len; i++)
            list_push(opt->arena, &join->keys, rel->keys.items[i]);
        return join;
    }
    inputs[0] = unnest(opt, inputs[0], domain, fragile);
    inputs[1] = independent(opt, inputs[1], domain);
    return join;
}

/* A scalar aggregate has a row even for no input. So each of the domain's values is added to the
 * input once, as a row that the calls filter out. */
static Rel *with_every_group(Optimizer *opt, Rel *rel, Domain *domain) {
    Rel *input = rel->inputs.items[0];
    int real = add_computed(opt, &input, expr_bool(opt->arena, true), "real");
    AggregatePlan plan = {0};
    for (size_t i = 0; i < rel->aggregate.calls.len; i++) {
        AggregateCall call = rel->aggregate.calls.items[i];
        int filter = call.filter;
        call.filter = filter == NO_COLUMN ? real : column_copy(opt, filter);
        if (filter != NO_COLUMN)
            input = make_define(opt, input, call.filter, column_ref(opt, filter));
        list_push(opt->arena, &plan.calls, call);
    }
    rel->aggregate = plan;
    RelList branches = {0};
    list_push(opt->arena, &branches, input);
    list_push(opt->arena, &branches, read_domain(opt, domain));
    return make_padded_union(opt, branches,
                             columns_union(opt->arena, domain->columns, rel_uses(opt, rel)));
}

static void group_by_domain(Optimizer *opt, Rel *rel, Domain *domain) {
    if (rel->aggregate.scalar) rel->inputs.items[0] = with_every_group(opt, rel, domain);
    size_t groups = rel->aggregate.group.len;
    IntList copies = {rel->defines.items, groups, groups};
    IntList results = {0};
    for (size_t i = groups; i < rel->defines.len; i++)
        list_push(opt->arena, &results, rel->defines.items[i]);
    rel->aggregate.group = group_keys(opt, rel->aggregate.group, domain->columns, true);
    rel->defines =
        ints_concat(opt->arena, ints_concat(opt->arena, copies, domain->columns), results);
}

static void add_domain_to_set(Optimizer *opt, Rel *rel, const Domain *domain) {
    __typeof__(rel->branches) branches = {0};
    for (size_t i = 0; i < rel->branches.len; i++)
        list_push(opt->arena, &branches,
                  ints_concat(opt->arena, rel->branches.items[i], domain->columns));
    rel->branches = branches;
    rel->defines = ints_concat(opt->arena, rel->defines, domain->columns);
    rel->exact = domain->columns;
}

static Rel *unnest_node(Optimizer *opt, Rel *rel, Domain *domain, bool fragile) {
    if (!can_descend(opt)) return rel;
    fragile |= node_can_fail(rel);
    if (rel->kind == REL_FILTER) return unnest_filter(opt, rel, domain, fragile);
    if (rel->kind == REL_VALUES) return unnest_values(opt, rel, domain);
    if (rel->kind == REL_JOIN) return unnest_join(opt, rel, domain, fragile);
    if (rel->kind == REL_ASOF) return unnest_asof(opt, rel, domain, fragile);
    if (rel->kind == REL_LOOKUP) {
        refuse_plan(opt, "a look-up join cannot depend on an outer or recursive query",
                    "Give the join a view or WITH query of its own, and read that.");
        return rel;
    }
    if (rel->kind == REL_VARIABLE) return unnest_variable(opt, rel, domain);
    if (rel_is_loop(rel)) return unnest_loop(opt, rel, domain);
    if (rel->kind == REL_APPLY) {
        fragile |= facts_of(opt, rel->inputs.items[1])->can_fail;
        return unnest_apply(opt, rel, unnest(opt, rel->inputs.items[0], domain, fragile),
                            domain->guarded);
    }
    Rel *copy = rel_copy(opt, rel);
    for (size_t i = 0; i < rel->inputs.len; i++)
        copy->inputs.items[i] = unnest(opt, rel->inputs.items[i], domain, fragile);
    if (rel->kind == REL_AGGREGATE) group_by_domain(opt, copy, domain);
    if (rel->kind == REL_SET) add_domain_to_set(opt, copy, domain);
    if (rel->kind == REL_TOPK)
        copy->topk.group = group_keys(opt, rel->topk.group, domain->columns, true);
    if (rel->kind == REL_WINDOW || rel->kind == REL_SESSION)
        copy->window.partition = group_keys(opt, rel->window.partition, domain->columns, true);
    return copy;
}

Rel *unnest(Optimizer *opt, Rel *rel, Domain *domain, bool fragile) {
    if (is_correlated(opt, rel) || (!domain->columns.len && needs_gate(opt, rel, domain)))
        return unnest_node(opt, rel, domain, fragile);
    if (rel->kind == REL_VALUES && rel->rows == 1 && !rel->defines.len)
        return read_domain(opt, domain);
    return with_domain(opt, independent(opt, rel, domain), domain, (ExprList){0});
}
