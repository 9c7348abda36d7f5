/* planner/bind/time_join.c: ASOF joins, and look-up joins with FOR SYSTEM_TIME AS OF PROCTIME(). */
#include "planner/bind/bind.h"
#include "planner/optimizer.h"

#define ASOF_HINT                                                                                  \
    "Write equalities and one inequality, each between values of one type, as in a.k = b.k AND "   \
    "b.ts <= a.ts."

bool bind_check_time_join(Binder *b, const AstFrom *ast, const FromPart *right, const Expr *on) {
    const char *name = ast->asof ? "an ASOF join" : "a look-up join";
    if (ast->asof && ast->right->at_proctime)
        return FAIL(b, ast->offset, FEATURE_NOT_SUPPORTED,
                    "an ASOF join cannot use FOR SYSTEM_TIME");
    if (ast->join != AST_JOIN_INNER && ast->join != AST_JOIN_LEFT)
        return FAIL(b, ast->offset, FEATURE_NOT_SUPPORTED, "%s must be an inner or a left join",
                    name);
    if (right->lateral)
        return FAIL(b, ast->offset, FEATURE_NOT_SUPPORTED, "the right side of %s cannot be LATERAL",
                    name);
    if (on && bind_find_column(b, (ExprList){&on, 1, 1}, bind_is_unattached_column))
        return FAIL_HINT(b, ast->offset, FEATURE_NOT_SUPPORTED,
                         "Move it into one of the sides, or into WHERE.",
                         "the condition of %s cannot contain a subquery", name);
    return true;
}

static ColumnSet ids_between(Binder *b, int start, int end) {
    ColumnSet set = {0};
    for (int id = start; id < end; id++) list_push(b->arena, &set, id);
    return set;
}

static JoinKey compute_pair(Binder *b, Rel *rel, const Expr *left, const Expr *right) {
    JoinKey pair = {bind_computed(b, &rel->inputs.items[0], left)->index};
    pair.right = bind_computed(b, &rel->inputs.items[1], right)->index;
    return pair;
}

/* Takes a condition that is not the inequality; false if it is no such thing. */
static bool take_restriction(Binder *b, Rel *rel, const Expr *condition, const ColumnSet sides[2]) {
    Comparison test = {COMPARE_EQ, condition, expr_bool(b->arena, true)};
    if (!expr_reads(condition, sides[0])) {
        bind_filter(b, &rel->inputs.items[1], condition);
        return true;
    }
    if (expr_reads(condition, sides[1]) &&
        (!as_comparison_on(condition, sides[0], &test) || test.op != COMPARE_EQ ||
         expr_reads(test.left, sides[1])))
        return false;
    JoinKey key = compute_pair(b, rel, test.left, test.right);
    list_push(b->arena, &rel->keys, key);
    return true;
}

static bool take_inequality(Binder *b, Rel *rel, const Expr *condition, const ColumnSet sides[2]) {
    Comparison test;
    if (!as_comparison_on(condition, sides[0], &test) || test.op == COMPARE_EQ ||
        test.op == COMPARE_NE || expr_reads(test.left, sides[1]))
        return false;
    JoinKey times = compute_pair(b, rel, test.left, test.right);
    rel->asof = (ThresholdPlan){.left = times.left,
                                .right = times.right,
                                .greater = test.op == COMPARE_GT || test.op == COMPARE_GE,
                                .or_equal = test.op == COMPARE_LE || test.op == COMPARE_GE};
    return true;
}

static bool add_asof_conditions(Binder *b, const AstFrom *ast, Rel *rel, ExprList conditions,
                                const ColumnSet sides[2]) {
    ExprList rest = {0};
    for (size_t i = 0; i < conditions.len; i++)
        if (!take_restriction(b, rel, conditions.items[i], sides))
            list_push(b->arena, &rest, conditions.items[i]);
    if (rest.len == 1 && take_inequality(b, rel, rest.items[0], sides)) return true;
    return FAIL_HINT(b, bind_start_of(ast->on), FEATURE_NOT_SUPPORTED, ASOF_HINT,
                     "an ASOF join needs exactly one inequality between its sides");
}

Rel *bind_time_join(Binder *b, const AstFrom *ast, const FromPart parts[2], const Expr *on) {
    Rel *rel = rel_new(&b->space, ast->asof ? REL_ASOF : REL_LOOKUP, parts[0].rel, parts[1].rel);
    rel->join = ast->join == AST_JOIN_LEFT ? JOIN_LEFT : JOIN_INNER;
    ExprList conditions = {0};
    if (on) bind_conjuncts(b, on, &conditions);
    if (!ast->asof) {
        rel->exprs = conditions;
        return rel;
    }
    const ColumnSet sides[2] = {ids_between(b, parts[0].start, parts[1].start),
                                ids_between(b, parts[1].start, (int)b->space.columns.len)};
    return add_asof_conditions(b, ast, rel, conditions, sides) ? rel : NULL;
}
