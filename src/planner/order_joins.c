/* planner/order_joins.c: picks the order of each group of inner joins, greedily.
 * The tree is left-deep. Each step takes the input that adds the fewest rows, and one that no
 * condition connects only if there is no other. One try costs O(inputs * conditions). */
#include "planner/optimizer.h"

enum { MOST_INPUTS_TO_TRY_EVERY_START = 10 };

/* Rows matched through columns that are not a key, when nothing better is known. */
static const double UNKNOWN_FAN_OUT = 10;

/* Columns of one type that the conditions make equal. */
typedef struct Class {
    ColumnSet columns;
    const Expr *equality; /* One of those conditions, as a pattern. */
    double values;        /* An upper estimate of how many distinct ones it has. */
    int joined;           /* A member that the tree has so far, or NO_COLUMN. */
} Class;

typedef struct Condition {
    const Expr *expr;
    size_t inputs, missing; /* How many inputs it reads, and how many the tree still lacks. */
    double selectivity;
} Condition;

typedef struct Member {
    Class *class;
    int column;
} Member;

typedef struct Input {
    Rel *rel;
    const Facts *facts;
    LIST(Member) members;
    LIST(Condition *) conditions;
    bool joined;
} Input;

typedef struct Group {
    Optimizer *opt;
    LIST(Input) inputs;
    ExprList conditions; /* As found; later only those that go on top. */
    RelList computes;    /* To put back above the joins, outermost first. */
    LIST(Class *) classes;
    LIST(Condition *) links;
} Group;

static bool is_inner_join(const Rel *rel) {
    return rel->kind == REL_JOIN && rel->join == JOIN_INNER;
}

/* A projection is done after the joins if that merges two groups, or spares rows an error. */
static bool hoist(Group *group, Rel *rel) {
    Optimizer *opt = group->opt;
    const Rel *below = rel;
    while (below->kind == REL_COMPUTE) below = below->inputs.items[0];
    if (exprs_are_volatile(rel->exprs) || !(is_inner_join(below) || exprs_can_fail(rel->exprs)))
        return false;
    ColumnSet read = exprs_columns(opt, group->conditions);
    ColumnMap values = {0};
    for (size_t i = 0; i < rel->defines.len; i++) {
        if (!columns_has(read, rel->defines.items[i])) continue;
        if (rel->exprs.items[i]->kind != EXPR_COLUMN) return false;
        column_map_put(opt->arena, &values, rel->defines.items[i], rel->exprs.items[i]);
    }
    for (size_t i = 0; values.columns.len && i < group->conditions.len; i++)
        group->conditions.items[i] = substitute(opt, group->conditions.items[i], &values);
    list_push(opt->arena, &group->computes, rel);
    return true;
}

static void flatten(Group *group, Rel *rel) {
    Optimizer *opt = group->opt;
    if (!can_descend(opt)) return;
    if (is_inner_join(rel)) {
        for (size_t i = 0; i < rel->exprs.len; i++)
            list_push(opt->arena, &group->conditions, rel->exprs.items[i]);
        flatten(group, rel->inputs.items[0]);
        flatten(group, rel->inputs.items[1]);
    } else if (rel->kind == REL_COMPUTE && hoist(group, rel)) {
        flatten(group, rel->inputs.items[0]);
    } else {
        list_push(opt->arena, &group->inputs, (Input){.rel = order_joins(opt, rel)});
    }
}

static Class *class_of(const Group *group, int column) {
    for (size_t i = 0; i < group->classes.len; i++)
        if (columns_has(group->classes.items[i]->columns, column)) return group->classes.items[i];
    return NULL;
}

static bool add_to_classes(Group *group, const Expr *condition, ColumnSet columns) {
    Arena *arena = group->opt->arena;
    Comparison test;
    if (!as_comparison(condition, &test) || test.op != COMPARE_EQ ||
        test.left->kind != EXPR_COLUMN || test.right->kind != EXPR_COLUMN ||
        test.left->type.id != test.right->type.id || test.left->index == test.right->index ||
        !columns_has(columns, test.left->index) || !columns_has(columns, test.right->index))
        return false;
    Class *class = class_of(group, test.left->index), *other = class_of(group, test.right->index);
    if (!class) class = other;
    if (!class) {
        class = ARENA_NEW(arena, Class);
        class->equality = condition;
        list_push(arena, &group->classes, class);
    } else if (other && other != class) {
        for (size_t i = 0; i < other->columns.len; i++)
            columns_add(arena, &class->columns, other->columns.items[i]);
        other->columns = (ColumnSet){0};
    }
    columns_add(arena, &class->columns, test.left->index);
    columns_add(arena, &class->columns, test.right->index);
    return true;
}

static const Expr *equate(Optimizer *opt, const Class *class, int left, int right) {
    Comparison test;
    as_comparison(class->equality, &test);
    ColumnMap map = {0};
    column_map_put(opt->arena, &map, test.left->index, column_ref(opt, left));
    column_map_put(opt->arena, &map, test.right->index, column_ref(opt, right));
    return substitute(opt, class->equality, &map);
}

static void add_condition(Group *group, const Expr *expr, ExprList *on_top) {
    Optimizer *opt = group->opt;
    Condition *link = ARENA_NEW(opt->arena, Condition);
    *link = (Condition){.expr = expr, .selectivity = estimate_selectivity(exprs_one(opt, expr))};
    for (size_t i = 0; i < group->inputs.len && !expr_is_volatile(expr); i++) {
        if (!expr_reads(expr, offered(opt, group->inputs.items[i].rel))) continue;
        list_push(opt->arena, &group->inputs.items[i].conditions, link);
        link->inputs++;
    }
    list_push(opt->arena, &group->links, link);
    if (!link->inputs) list_push(opt->arena, on_top, expr);
}

/* Comparisons of a class's members with constants, from the filters on the inputs. */
static ExprList find_bounds(const Group *group) {
    ExprList bounds = {0};
    for (size_t i = 0; i < group->inputs.len; i++) {
        const Rel *rel = group->inputs.items[i].rel;
        for (size_t c = 0; rel->kind == REL_FILTER && c < rel->exprs.len; c++) {
            const Expr *condition = rel->exprs.items[c];
            if (class_of(group, compared_column(condition)) && !expr_can_fail(condition))
                list_push(group->opt->arena, &bounds, condition);
        }
    }
    return bounds;
}

/* Records the input's members, and filters it by what their classes imply. */
static void attach_classes(Group *group, Input *input, ExprList bounds) {
    Optimizer *opt = group->opt;
    const Facts *facts = facts_of(opt, input->rel);
    ExprList implied = {0};
    for (size_t i = 0; i < group->classes.len; i++) {
        Class *class = group->classes.items[i];
        ColumnSet own = columns_common(opt->arena, class->columns, facts->columns);
        if (!own.len) continue;
        list_push(opt->arena, &input->members, (Member){class, own.items[0]});
        if (!class->values || facts->unfiltered_rows < class->values)
            class->values = facts->unfiltered_rows;
        for (size_t m = 1; m < own.len; m++)
            list_push(opt->arena, &implied, equate(opt, class, own.items[0], own.items[m]));
        for (size_t b = 0; b < bounds.len; b++) {
            int column = compared_column(bounds.items[b]);
            if (columns_has(own, column) || !columns_has(class->columns, column)) continue;
            ColumnMap map = column_renaming(opt, ints_one(opt->arena, column), own);
            const Expr *bound = substitute(opt, bounds.items[b], &map);
            if (!exprs_seen(implied, bound)) list_push(opt->arena, &implied, bound);
        }
    }
    input->rel = make_filter(opt, input->rel, implied);
    input->facts = facts_of(opt, input->rel);
}

static void analyse(Group *group, ColumnSet columns) {
    ExprList on_top = {0};
    for (size_t i = 0; i < group->conditions.len; i++)
        if (!add_to_classes(group, group->conditions.items[i], columns))
            add_condition(group, group->conditions.items[i], &on_top);
    group->conditions = on_top;
    ExprList bounds = find_bounds(group);
    for (size_t i = 0; i < group->inputs.len; i++)
        attach_classes(group, &group->inputs.items[i], bounds);
}

static bool is_bound(const Input *input, int column) {
    for (size_t i = 0; i < input->members.len; i++)
        if (input->members.items[i].column == column)
            return input->members.items[i].class->joined != NO_COLUMN;
    return false;
}

static bool has_bound_key(const Input *input) {
    for (size_t k = 0; k < input->facts->keys.len; k++) {
        ColumnSet key = input->facts->keys.items[k].columns;
        size_t bound = 0;
        while (bound < key.len && is_bound(input, key.items[bound])) bound++;
        if (bound == key.len) return true;
    }
    return false;
}

/* By how much joining the input multiplies the rows; negative if nothing connects it. */
static double growth(const Input *input) {
    const Facts *facts = input->facts;
    double values = 0, share = 1;
    for (size_t i = 0; i < input->members.len; i++) {
        const Class *class = input->members.items[i].class;
        if (class->joined != NO_COLUMN) values = MAX(values, class->values);
    }
    bool connected = values > 0;
    for (size_t i = 0; i < input->conditions.len; i++) {
        const Condition *link = input->conditions.items[i];
        if (link->missing > 1) continue;
        share *= link->selectivity;
        connected |= link->inputs > 1;
    }
    if (!connected) return -1;
    if (!values) return share * facts->rows;
    share *= facts->rows / facts->unfiltered_rows;
    return has_bound_key(input) ? share
                                : share * MAX(UNKNOWN_FAN_OUT, facts->unfiltered_rows / values);
}

static size_t best_next(const Group *group, double *factor) {
    size_t best = 0;
    bool found = false, best_connected = false;
    for (size_t i = 0; i < group->inputs.len; i++) {
        const Input *input = &group->inputs.items[i];
        if (input->joined) continue;
        double grows = growth(input);
        bool connected = grows >= 0;
        if (!connected) grows = input->facts->rows;
        if (found && (connected == best_connected ? grows >= *factor : !connected)) continue;
        best = i;
        *factor = grows;
        best_connected = connected;
        found = true;
    }
    return best;
}

static void restart(Group *group) {
    for (size_t i = 0; i < group->inputs.len; i++) group->inputs.items[i].joined = false;
    for (size_t i = 0; i < group->classes.len; i++) group->classes.items[i]->joined = NO_COLUMN;
    for (size_t i = 0; i < group->links.len; i++)
        group->links.items[i]->missing = group->links.items[i]->inputs;
}

/* Adds to `conditions`, unless it is NULL, those that can be tested once the input is joined. */
static void take(Optimizer *opt, Input *input, ExprList *conditions) {
    input->joined = true;
    for (size_t i = 0; i < input->members.len; i++) {
        Member member = input->members.items[i];
        if (member.class->joined == NO_COLUMN)
            member.class->joined = member.column;
        else if (conditions)
            list_push(opt->arena, conditions,
                      equate(opt, member.class, member.class->joined, member.column));
    }
    for (size_t i = 0; i < input->conditions.len; i++)
        if (!--input->conditions.items[i]->missing && conditions)
            list_push(opt->arena, conditions, input->conditions.items[i]->expr);
}

/* The sum of the intermediate results' sizes. Builds the tree if `tree` is not NULL. */
static double join_from(Group *group, size_t start, Rel **tree) {
    double rows = 1, cost = 0, factor = group->inputs.items[start].facts->rows;
    restart(group);
    for (size_t step = 0; step < group->inputs.len; step++) {
        Input *input = &group->inputs.items[step ? best_next(group, &factor) : start];
        ExprList conditions = {0};
        take(group->opt, input, tree ? &conditions : NULL);
        rows = MAX(1, rows * factor);
        if (step) cost += rows;
        if (tree)
            *tree = step ? make_join(group->opt, JOIN_INNER, *tree, input->rel, conditions)
                         : make_filter(group->opt, input->rel, conditions);
    }
    return cost;
}

static size_t best_start(Group *group) {
    size_t best = 0;
    double least = 0;
    for (size_t i = 0; i < group->inputs.len; i++) {
        double cost = group->inputs.len <= MOST_INPUTS_TO_TRY_EVERY_START
                          ? join_from(group, i, NULL)
                          : group->inputs.items[i].facts->rows;
        if (i && cost >= least) continue;
        best = i;
        least = cost;
    }
    return best;
}

Rel *order_joins(Optimizer *opt, Rel *rel) {
    if (!is_inner_join(rel)) return rel_map_inputs(opt, rel, order_joins);
    Group group = {.opt = opt};
    flatten(&group, rel);
    if (opt->failed) return rel;
    analyse(&group, offered(opt, rel));
    Rel *tree = NULL;
    join_from(&group, best_start(&group), &tree);
    tree = make_filter(opt, tree, group.conditions);
    for (size_t i = group.computes.len; i-- > 0;)
        tree = make_compute(opt, tree, group.computes.items[i]->defines,
                            group.computes.items[i]->exprs);
    return tree;
}
