/* planner/simplify.c: folds constants, and leaves one form of each node for the later passes. */
#include "planner/optimizer.h"

static bool has_conditions(const Rel *rel) {
    return rel->kind == REL_FILTER || rel->kind == REL_JOIN || rel->kind == REL_LOOKUP ||
           (rel->kind == REL_APPLY && rel->apply != APPLY_ANY);
}

static Rel *fold_node(Optimizer *opt, const Rel *original) {
    Rel *rel = rel_copy(opt, original);
    rel->exprs = (ExprList){0};
    for (size_t i = 0; i < original->exprs.len; i++) {
        const Expr *expr = fold(opt, original->exprs.items[i]);
        if (has_conditions(rel))
            add_conjuncts(opt, &rel->exprs, expr);
        else
            list_push(opt->arena, &rel->exprs, expr);
    }
    rel->guard = fold(opt, rel->guard);
    if (rel->guard && expr_is_bool(rel->guard, true)) rel->guard = NULL;
    rel->topk.limit = fold(opt, rel->topk.limit);
    rel->topk.offset = fold(opt, rel->topk.offset);
    return rel;
}

static Rel *simplify_topk(Optimizer *opt, Rel *rel) {
    const Expr *limit = rel->topk.limit, *offset = rel->topk.offset;
    if (offset && (offset->kind != EXPR_CONST || (!offset->is_null && offset->value.i))) return rel;
    rel->topk.offset = NULL;
    if (!limit || (limit->kind == EXPR_CONST && limit->is_null)) return rel->inputs.items[0];
    if (limit->kind == EXPR_CONST && !limit->value.i)
        return make_empty(opt, offered(opt, rel->inputs.items[0]));
    return rel;
}

static Rel *simplify_apply(Optimizer *opt, Rel *rel) {
    Rel *left = rel->inputs.items[0], *right = rel->inputs.items[1];
    const Facts *facts = facts_of(opt, right);
    bool reads_left = columns_common(opt->arena, facts->outer, offered(opt, left)).len;
    rel->per_row = facts->is_volatile && (rel->per_row || reads_left);
    bool is_lateral = rel->apply == APPLY_INNER || rel->apply == APPLY_LEFT;
    if (!is_lateral || reads_left || rel->guard || rel->per_row) return rel;
    return make_join(opt, rel->apply == APPLY_LEFT ? JOIN_LEFT : JOIN_INNER, left, right,
                     rel->exprs);
}

/* Takes over the inputs of a nested union, without recursing down a long chain of them. */
static void splice_unions(Optimizer *opt, Rel *rel) {
    IntList *branches =
        arena_memdup(opt->arena, rel->branches.items, rel->branches.len * sizeof(IntList));
    rel->branches.items = branches;
    rel->branches.cap = rel->branches.len;
    for (size_t i = 0; i < rel->inputs.len;) {
        Rel *inner = rel->inputs.items[i];
        IntList read = rel->branches.items[i];
        bool nested = inner->kind == REL_SET && inner->set == SET_UNION &&
                      (inner->all || !rel->all) && read.len == inner->defines.len;
        for (size_t c = 0; nested && c < read.len; c++)
            nested = read.items[c] == inner->defines.items[c];
        if (!nested) {
            i++;
            continue;
        }
        rel->inputs.items[i] = inner->inputs.items[0];
        rel->branches.items[i] = inner->branches.items[0];
        /* Keeps the written order, which people expect of a small UNION ALL. */
        for (size_t n = 1; n < inner->inputs.len; n++) {
            list_push(opt->arena, &rel->inputs, NULL);
            list_push(opt->arena, &rel->branches, (IntList){0});
            size_t at = i + n, after = rel->inputs.len - 1 - at;
            memmove(&rel->inputs.items[at + 1], &rel->inputs.items[at], after * sizeof(Rel *));
            memmove(&rel->branches.items[at + 1], &rel->branches.items[at],
                    after * sizeof(IntList));
            rel->inputs.items[at] = inner->inputs.items[n];
            rel->branches.items[at] = inner->branches.items[n];
        }
    }
}

/* `test` with `input` in place of its single row. */
static Rel *test_over(Optimizer *opt, const Rel *test, Rel *input) {
    if (!test->inputs.len || !can_descend(opt)) return input;
    Rel *copy = rel_copy(opt, test);
    copy->inputs.items[0] = test_over(opt, test->inputs.items[0], input);
    return copy;
}

/* A full join whose condition has a subquery over both sides searches each side from the other. */
static Rel *search_both_ways(Optimizer *opt, const Rel *join) {
    Rel *sides[2];
    ColumnSet columns = {0};
    for (size_t i = 0; i < 2; i++) {
        sides[i] = join->inputs.items[i];
        const Facts *facts = facts_of(opt, sides[i]);
        columns = columns_union(opt->arena, columns, facts->columns);
        if (!facts->outer.len && !facts->loops.len)
            sides[i] = make_use(opt, make_shared(opt, sides[i]));
    }
    RelList searches = {0};
    for (size_t i = 0; i < 2; i++) {
        Rel *matches = test_over(opt, join->inputs.items[2], sides[!i]);
        Rel *search = rel_new(opt->space, REL_APPLY, sides[i], matches);
        search->apply = i ? APPLY_ANTI : APPLY_LEFT;
        list_push(opt->arena, &searches, search);
    }
    return make_padded_union(opt, searches, columns);
}

Rel *simplify(Optimizer *opt, Rel *rel) {
    rel = fold_node(opt, rel);
    if (rel->kind == REL_SET && rel->set == SET_UNION) splice_unions(opt, rel);
    rel = rel_map_inputs(opt, rel, simplify);
    if (rel->kind == REL_TOPK) return simplify_topk(opt, rel);
    if (rel->kind == REL_JOIN && rel->inputs.len > 2) return search_both_ways(opt, rel);
    if (rel->kind == REL_JOIN && rel->join == JOIN_RIGHT)
        return make_join(opt, JOIN_LEFT, rel->inputs.items[1], rel->inputs.items[0], rel->exprs);
    return rel->kind == REL_APPLY ? simplify_apply(opt, rel) : rel;
}
