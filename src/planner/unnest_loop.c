/* planner/unnest_loop.c: gives a loop's rows the columns that tell its evaluations apart.
 * A loop that is correlated carries the outer columns through all its rounds at once. The step of
 * WITH RECURSIVE is itself a subquery that is evaluated for each round, so the round is carried in
 * the same way, and becomes one more key of whatever groups, ranks or joins the working table. */
#include "planner/optimizer.h"

/* Makes the reads of the loop's variables correlated on `carried`. */
static Rel *correlate_reads(Optimizer *opt, Rel *rel, int loop, IntList carried) {
    if (!can_descend(opt) || !columns_has(facts_of(opt, rel)->loops, loop)) return rel;
    Rel *copy = rel_copy(opt, rel);
    if (rel->kind == REL_VARIABLE) copy->carried = carried;
    for (size_t i = 0; i < rel->inputs.len; i++)
        copy->inputs.items[i] = correlate_reads(opt, rel->inputs.items[i], loop, carried);
    return copy;
}

static Rel *read_variable(Optimizer *opt, const Rel *read, IntList carried) {
    Rel *rel = rel_copy(opt, read);
    rel->defines = ints_concat(opt->arena, read->defines, carried);
    rel->carried = (IntList){0};
    return rel;
}

Rel *unnest_variable(Optimizer *opt, Rel *read, Domain *domain) {
    if (domain->loop && domain->loop->loop == read->loop)
        return read_variable(opt, read, read->carried);
    IntList copies = columns_copy(opt, read->carried);
    Rel *join = make_join(opt, JOIN_INNER, read_domain(opt, domain),
                          read_variable(opt, read, copies), (ExprList){0});
    join->keys = identity_keys(opt, read->carried, copies);
    return join;
}

static void add_input(Optimizer *opt, Rel *loop, Rel *input, IntList branch, IntList carried) {
    list_push(opt->arena, &loop->inputs, input);
    list_push(opt->arena, &loop->branches, ints_concat(opt->arena, branch, carried));
}

static Rel *without_inputs(Optimizer *opt, const Rel *rel, IntList carried) {
    Rel *loop = rel_copy(opt, rel);
    loop->inputs = (__typeof__(loop->inputs)){0};
    loop->branches = (__typeof__(loop->branches)){0};
    loop->defines = ints_concat(opt->arena, rel->defines, carried);
    return loop;
}

static Rel *in_first_round(Optimizer *opt, Rel *rows, int round) {
    return make_define(opt, rows, round, expr_int(opt->arena, TYPE_INT8, 0));
}

/* Each round and outer row that the working table has. As in PostgreSQL, the step also runs after
 * an anchor that has no rows. */
static Rel *rounds_to_run(Optimizer *opt, const Rel *rel, Domain *domain, IntList carried) {
    Rel *table = rel_new(opt->space, REL_VARIABLE, NULL, NULL);
    table->loop = rel->loop;
    table->defines = ints_concat(opt->arena, columns_copy(opt, rel->defines), carried);
    Rel *first = domain ? read_domain(opt, domain) : make_empty(opt, (IntList){0});
    if (!domain) first->rows = 1;
    RelList parts = {0};
    list_push(opt->arena, &parts, in_first_round(opt, first, carried.items[carried.len - 1]));
    list_push(opt->arena, &parts, table);
    return make_padded_union(opt, parts, columns_of(opt->arena, carried));
}

static Rel *unnest_recursive(Optimizer *opt, Rel *rel, Domain *domain) {
    ColumnSet outer = domain ? domain->columns : (ColumnSet){0};
    int round = rel_new_column(opt->space, type_of(TYPE_INT8), "round");
    IntList carried = ints_concat(opt->arena, outer, ints_one(opt->arena, round));
    Rel *loop = without_inputs(opt, rel, carried), *anchor = rel->inputs.items[0];
    loop->exact = outer;

    anchor = domain ? unnest(opt, anchor, domain, true) : decorrelate(opt, anchor);
    add_input(opt, loop, in_first_round(opt, anchor, round), rel->branches.items[0], carried);

    Domain rounds = {columns_of(opt->arena, carried), rounds_to_run(opt, rel, domain, carried),
                     .loop = rel};
    Rel *step = correlate_reads(opt, rel->inputs.items[1], rel->loop, carried);
    step = unnest(opt, step, &rounds, true);
    const Expr *one = expr_int(opt->arena, TYPE_INT8, 1);
    int next = add_computed(opt, &step, make_int8_operator(opt, "+", column_ref(opt, round), one),
                            "round");
    add_input(opt, loop, step, rel->branches.items[1],
              ints_concat(opt->arena, outer, ints_one(opt->arena, next)));
    return loop;
}

static Rel *unnest_mutual(Optimizer *opt, Rel *rel, Domain *domain) {
    Rel *loop = without_inputs(opt, rel, domain->columns);
    const Rel *enclosing = domain->loop;
    for (size_t i = 0; i < rel->inputs.len; i++) {
        Rel *input = correlate_reads(opt, rel->inputs.items[i], rel->loop, domain->columns);
        domain->loop = rel;
        add_input(opt, loop, unnest(opt, input, domain, true), rel->branches.items[i],
                  domain->columns);
    }
    domain->loop = enclosing;
    return loop;
}

Rel *unnest_loop(Optimizer *opt, Rel *rel, Domain *domain) {
    if (rel->kind == REL_RECURSIVE) return unnest_recursive(opt, rel, domain);
    return domain ? unnest_mutual(opt, rel, domain) : rel_map_inputs(opt, rel, decorrelate);
}
