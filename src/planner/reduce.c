/* planner/reduce.c: rewrites what has no operator of its own: joins on more than equal keys,
 * DISTINCT in accumulators, and set operations other than UNION ALL. */
#include "planner/optimizer.h"

static Rel *reduce_join(Optimizer *opt, Rel *original) {
    Rel *join = with_join_keys(opt, original);
    if (is_threshold(opt, join)) return join;
    join = equijoin(opt, join);
    if (join->kind != REL_JOIN || join->keys.len ||
        (join->join != JOIN_SEMI && join->join != JOIN_ANTI))
        return join;
    /* Every left row depends on this input, which then changes only when it fills or empties. */
    if (!at_most_one_row(opt, join->inputs.items[1]))
        join->inputs.items[1] = make_distinct(opt, join->inputs.items[1], (IntList){0}, false);
    return join;
}

static bool needs_distinct_input(const AggregateCall *call) {
    return call->distinct && call->func->accumulator;
}

static bool share_input(const AggregateCall *a, const AggregateCall *b) {
    if (!needs_distinct_input(a) || !needs_distinct_input(b))
        return needs_distinct_input(a) == needs_distinct_input(b);
    return a->filter == b->filter && a->args.len == b->args.len &&
           !memcmp(a->args.items, b->args.items, a->args.len * sizeof(int));
}

static Rel *distinct_input(Optimizer *opt, Rel *input, SortKeyList group,
                           const AggregateCall *call) {
    Rel *rel = rel_new(opt->space, REL_AGGREGATE, input, NULL);
    IntList read = call->args;
    if (call->filter != NO_COLUMN)
        read = ints_concat(opt->arena, read, ints_one(opt->arena, call->filter));
    SortKeyList keys = group_keys(opt, group, read, false);
    for (size_t i = 0; i < keys.len; i++) {
        int at = ints_find(rel->defines, keys.items[i].column);
        if (at >= 0) {
            rel->aggregate.group.items[at].exact |= keys.items[i].exact;
            continue;
        }
        list_push(opt->arena, &rel->aggregate.group, keys.items[i]);
        list_push(opt->arena, &rel->defines, keys.items[i].column);
    }
    return rel;
}

static bool takes_all_rows(const AggregateCall *call) {
    return !needs_distinct_input(call) || call->filter == NO_COLUMN;
}

/* Gives the call a filter column that only this branch has, so that it skips the other branches. */
static void confine_call(Optimizer *opt, Rel **branch, AggregateCall *call) {
    const Expr *filter =
        call->filter == NO_COLUMN ? expr_bool(opt->arena, true) : column_ref(opt, call->filter);
    call->filter = rel_new_column(opt->space, type_of(TYPE_BOOL), "counted");
    *branch = make_define(opt, *branch, call->filter, filter);
}

static Rel *reduce_aggregate(Optimizer *opt, Rel *original) {
    const AggregateCall *calls = original->aggregate.calls.items;
    Rel *rel = rel_copy(opt, original), *input = rel->inputs.items[0];
    rel->aggregate =
        (AggregatePlan){.group = rel->aggregate.group, .scalar = rel->aggregate.scalar};
    IntList leaders = {0}, branch_of = {0}; /* A branch's leader is its first call. */
    for (size_t i = 0; i < original->aggregate.calls.len; i++) {
        size_t branch = 0;
        while (branch < leaders.len && !share_input(&calls[leaders.items[branch]], &calls[i]))
            branch++;
        if (branch == leaders.len) list_push(opt->arena, &leaders, (int)i);
        list_push(opt->arena, &branch_of, (int)branch);
        AggregateCall call = calls[i];
        if (!call.func->fold) call = (AggregateCall){call.func, call.args, call.filter};
        list_push(opt->arena, &rel->aggregate.calls, call);
    }
    RelShared *shared = leaders.len > 1 ? make_shared(opt, input) : NULL;
    RelList branches = {0};
    bool has_all_groups =
        false; /* From some branch, so the others need only the rows that count. */
    for (size_t i = 0; i < leaders.len; i++)
        has_all_groups |= takes_all_rows(&calls[leaders.items[i]]);
    for (size_t i = 0; i < leaders.len; i++) {
        const AggregateCall *leader = &calls[leaders.items[i]];
        if (shared) input = make_use(opt, shared);
        if (has_all_groups && !takes_all_rows(leader))
            input = make_filter(opt, input, exprs_one(opt, column_ref(opt, leader->filter)));
        if (needs_distinct_input(leader))
            input = distinct_input(opt, input, rel->aggregate.group, leader);
        list_push(opt->arena, &branches, input);
    }
    for (size_t i = 0; shared && i < branch_of.len; i++)
        confine_call(opt, &branches.items[branch_of.items[i]], &rel->aggregate.calls.items[i]);
    rel->inputs.items[0] = shared ? make_padded_union(opt, branches, rel_uses(opt, rel)) : input;
    return rel;
}

static Rel *group_set_rows(Optimizer *opt, const Rel *set, Rel *input) {
    Rel *groups = make_distinct(opt, input, set->defines, true);
    for (size_t i = 0; i < set->defines.len; i++)
        groups->aggregate.group.items[i].exact &= columns_has(set->exact, set->defines.items[i]);
    groups->defines = ints_concat(opt->arena, set->defines, (IntList){0});
    return groups;
}

/* Each distinct row of the two inputs, with how many copies each input has of it. */
static Rel *count_sides(Optimizer *opt, const Rel *set, const Expr *counts[2]) {
    Rel *both = rel_new(opt->space, REL_SET, NULL, NULL);
    IntList tags = {0};
    for (size_t side = 0; side < 2; side++)
        list_push(opt->arena, &tags,
                  rel_new_column(opt->space, type_of(TYPE_INT8), side ? "right" : "left"));
    both->all = true;
    both->defines = ints_concat(opt->arena, set->defines, tags);
    for (size_t side = 0; side < 2; side++) {
        ExprList values = exprs_one(opt, expr_int(opt->arena, TYPE_INT8, !side));
        list_push(opt->arena, &values, expr_int(opt->arena, TYPE_INT8, (int64_t)side));
        list_push(opt->arena, &both->inputs,
                  make_compute(opt, set->inputs.items[side], tags, values));
        list_push(opt->arena, &both->branches,
                  ints_concat(opt->arena, set->branches.items[side], tags));
    }
    Rel *groups = group_set_rows(opt, set, both);
    const Func *sum = func_find("sum_weights", (TypeId[]){TYPE_INT8}, 1);
    assert(sum);
    for (size_t side = 0; side < 2; side++) {
        int count = column_copy(opt, tags.items[side]);
        AggregateCall call = {sum, ints_one(opt->arena, tags.items[side]), NO_COLUMN};
        list_push(opt->arena, &groups->aggregate.calls, call);
        list_push(opt->arena, &groups->defines, count);
        counts[side] = column_ref(opt, count);
    }
    return groups;
}

static Rel *reduce_comparing_set(Optimizer *opt, const Rel *set) {
    assert(set->inputs.len == 2);
    const Expr *counts[2], *zero = expr_int(opt->arena, TYPE_INT8, 0);
    Rel *groups = count_sides(opt, set, counts);
    const Expr *left = counts[0], *right = counts[1];
    const Expr *more = make_int8_operator(opt, ">", left, right);
    ExprList kept = {0};
    if (set->set == SET_EXCEPT) {
        list_push(opt->arena, &kept, set->all ? more : make_int8_operator(opt, "=", right, zero));
    } else {
        list_push(opt->arena, &kept, make_int8_operator(opt, ">", left, zero));
        list_push(opt->arena, &kept, make_int8_operator(opt, ">", right, zero));
    }
    Rel *rows = make_filter(opt, groups, kept);
    if (!set->all) return rows;
    const Expr *least[] = {more, right, left};
    Rel *repeat = rel_new(opt->space, REL_REPEAT, rows, NULL);
    repeat->exprs =
        exprs_one(opt, set->set == SET_EXCEPT
                           ? make_int8_operator(opt, "-", left, right)
                           : expr_new(opt->arena, EXPR_CASE, left->type, least, COUNT_OF(least)));
    return repeat;
}

static Rel *reduce_set(Optimizer *opt, Rel *rel) {
    if (rel->set != SET_UNION) return reduce_comparing_set(opt, rel);
    if (rel->all) return rel;
    Rel *all = rel_copy(opt, rel);
    all->all = true;
    return group_set_rows(opt, rel, all);
}

Rel *reduce(Optimizer *opt, Rel *rel) {
    rel = rel_map_inputs(opt, rel, reduce);
    if (opt->failed) return rel;
    if (rel->kind == REL_JOIN) return reduce_join(opt, rel);
    if (rel->kind == REL_LOOKUP) return with_join_keys(opt, rel);
    if (rel->kind == REL_AGGREGATE) return reduce_aggregate(opt, rel);
    return rel->kind == REL_SET ? reduce_set(opt, rel) : rel;
}
