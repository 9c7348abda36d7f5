/* planner/equijoin.c: rewrites a join with any conditions into joins on equal columns. */
#include "planner/optimizer.h"

static bool as_key(const Expr *condition, const ColumnSet columns[2], Comparison *test) {
    return as_comparison_on(condition, columns[0], test) && test->op == COMPARE_EQ &&
           !expr_reads(test->left, columns[1]) && expr_reads(test->right, columns[1]);
}

static void add_join_key(Optimizer *opt, Rel *join, const Expr *left, const Expr *right) {
    JoinKey key = {.left = add_computed(opt, &join->inputs.items[0], left, "key")};
    key.right = add_computed(opt, &join->inputs.items[1], right, "key");
    for (size_t i = 0; i < join->keys.len; i++) {
        JoinKey known = join->keys.items[i];
        if (known.left == key.left && known.right == key.right && !known.nulls_match) return;
    }
    join->keys.cap = join->keys.len; /* The original join shares the items. */
    list_push(opt->arena, &join->keys, key);
}

/* A condition on one side of an outer, semi or anti join: a filter if the side's other rows do not
 * matter, and else a key that is matched with true. False if it reads both sides. */
static bool take_one_sided(Optimizer *opt, Rel *join, const Expr *condition,
                           const ColumnSet columns[2]) {
    if (join->join == JOIN_INNER || join->kind == REL_LOOKUP || expr_can_fail(condition) ||
        expr_is_volatile(condition))
        return false;
    bool on_left = expr_reads(condition, columns[0]);
    if (on_left && expr_reads(condition, columns[1])) return false;
    const Expr *yes = expr_bool(opt->arena, true);
    if (on_left)
        add_join_key(opt, join, condition, yes);
    else if (join->join == JOIN_FULL)
        add_join_key(opt, join, yes, condition);
    else
        join->inputs.items[1] = make_filter(opt, join->inputs.items[1], exprs_one(opt, condition));
    return true;
}

Rel *with_join_keys(Optimizer *opt, Rel *original) {
    Rel *join = rel_copy(opt, original);
    const ColumnSet columns[2] = {offered(opt, join->inputs.items[0]),
                                  offered(opt, join->inputs.items[1])};
    ExprList conditions = join->exprs;
    Comparison test;
    bool has_safe_key = join->keys.len > 0;
    for (size_t i = 0; i < conditions.len; i++)
        has_safe_key |=
            as_key(conditions.items[i], columns, &test) && !expr_can_fail(conditions.items[i]);
    join->exprs = (ExprList){0};
    for (size_t i = 0; i < conditions.len; i++) {
        const Expr *condition = conditions.items[i];
        if (as_key(condition, columns, &test) &&
            !(join->lazy && has_safe_key && expr_can_fail(condition)))
            add_join_key(opt, join, test.left, test.right);
        else if (!take_one_sided(opt, join, condition, columns))
            list_push(opt->arena, &join->exprs, condition);
    }
    return join;
}

static Rel *inner_then_filter(Optimizer *opt, const Rel *join, Rel *left, Rel *right) {
    Rel *inner = make_join(opt, JOIN_INNER, left, right, (ExprList){0});
    inner->keys = join->keys;
    return make_filter(opt, inner, join->exprs);
}

/* Whether a left row matches depends only on the columns that the join reads. So find the matches
 * of each distinct value of those, and then join the left rows to them. */
static Rel *join_through_values(Optimizer *opt, const Rel *join) {
    Rel *rows = join->inputs.items[0];
    ColumnSet read = columns_common(opt->arena, rel_uses(opt, join), offered(opt, rows));
    if (exprs_are_volatile(join->exprs))
        columns_add(opt->arena, &read, add_row_identity(opt, &rows));
    RelShared *left = make_shared(opt, rows);
    Rel *values = make_distinct(opt, make_use(opt, left), read, true);
    Rel *matches = inner_then_filter(opt, join, values, join->inputs.items[1]);
    if (join->join != JOIN_LEFT) matches = make_distinct(opt, matches, read, true);
    IntList copies = columns_copy(opt, read);
    Rel *result = make_join(opt, join->join, make_use(opt, left),
                            make_renamed(opt, matches, read, copies), (ExprList){0});
    result->keys = identity_keys(opt, read, copies);
    return result;
}

/* The left join, and then the right rows that match nothing. */
static Rel *split_full_join(Optimizer *opt, Rel *join) {
    if (exprs_are_volatile(join->exprs))
        refuse_plan(opt, "the condition of a FULL JOIN cannot be volatile",
                    "Compute the volatile value in a subquery on one side.");
    RelShared *left = make_shared(opt, join->inputs.items[0]),
              *right = make_shared(opt, join->inputs.items[1]);
    Rel *kept = make_join(opt, JOIN_LEFT, make_use(opt, left), make_use(opt, right), join->exprs);
    Rel *rest = make_join(opt, JOIN_ANTI, make_use(opt, right), make_use(opt, left), join->exprs);
    kept->keys = join->keys;
    rest->keys = mirrored_keys(opt, join->keys);
    RelList parts = {0};
    list_push(opt->arena, &parts, join_through_values(opt, kept));
    list_push(opt->arena, &parts, join_through_values(opt, rest));
    return make_padded_union(opt, parts, offered(opt, join));
}

Rel *equijoin(Optimizer *opt, Rel *original) {
    Rel *join = with_join_keys(opt, original);
    if (!join->exprs.len) return join;
    if (join->join == JOIN_INNER)
        return inner_then_filter(opt, join, join->inputs.items[0], join->inputs.items[1]);
    return join->join == JOIN_FULL ? split_full_join(opt, join) : join_through_values(opt, join);
}
