/* planner/prune.c: removes the expressions, calls and subqueries whose results nothing reads.
 * Volatile ones stay, since a query may run them for their effects. */
#include "planner/optimizer.h"

/* What the uses of one shared body need of it. */
typedef struct Demand {
    ColumnSet positions;
    RelList uses;
} Demand;

typedef struct Pruner {
    Optimizer *opt;
    Demand *demands; /* By slot. */
} Pruner;

static IntList pick(Arena *arena, IntList list, IntList positions) {
    IntList picked = {0};
    for (size_t i = 0; i < positions.len; i++)
        list_push(arena, &picked, list.items[positions.items[i]]);
    return picked;
}

/* Replaces `list` by its items at `positions`, each less `shift`. */
#define KEEP_ITEMS(arena, list, positions, shift)                                                  \
    do {                                                                                           \
        __typeof__(list) kept = {0};                                                               \
        for (size_t at = (shift); at < (positions).len; at++)                                      \
            list_push(arena, &kept, (list).items[(size_t)(positions).items[at] - (shift)]);        \
        (list) = kept;                                                                             \
    } while (0)

static IntList needed_positions(Arena *arena, const Rel *rel, ColumnSet needed) {
    IntList positions = {0};
    for (size_t i = 0; i < rel->defines.len; i++)
        if (i < rel->aggregate.group.len || columns_has(needed, rel->defines.items[i]))
            list_push(arena, &positions, (int)i);
    return positions;
}

static void drop_definitions(Optimizer *opt, Rel *rel, IntList kept_at) {
    Arena *arena = opt->arena;
    if (rel->kind == REL_COMPUTE) {
        KEEP_ITEMS(arena, rel->exprs, kept_at, 0);
    } else if (rel->kind == REL_AGGREGATE) {
        KEEP_ITEMS(arena, rel->aggregate.calls, kept_at, rel->aggregate.group.len);
    } else if (rel->kind == REL_WINDOW) {
        KEEP_ITEMS(arena, rel->window.calls, kept_at, 0);
    } else if (rel->kind == REL_SET && rel->set == SET_UNION && rel->all) {
        __typeof__(rel->branches) branches = {0};
        for (size_t i = 0; i < rel->branches.len; i++)
            list_push(arena, &branches, pick(arena, rel->branches.items[i], kept_at));
        rel->branches = branches;
    } else {
        return;
    }
    rel->defines = pick(arena, rel->defines, kept_at);
}

/* True if the node gives each row of its first input once, and adds nothing that is needed. */
static bool is_needless(Optimizer *opt, Rel *rel, ColumnSet needed) {
    bool keeps_rows =
        rel->kind == REL_COMPUTE || rel->kind == REL_WINDOW || rel->kind == REL_SESSION ||
        (rel->kind == REL_APPLY &&
         (rel->apply == APPLY_SCALAR || rel->apply == APPLY_EXISTS || rel->apply == APPLY_ANY));
    return keeps_rows && columns_within(needed, offered(opt, rel->inputs.items[0]));
}

/* What the node must compute though nothing may read it. */
static ColumnSet run_for_effect(Optimizer *opt, const Rel *rel) {
    ColumnSet columns = {0};
    bool is_volatile_subquery = rel->kind == REL_APPLY && rel->apply == APPLY_SCALAR &&
                                facts_of(opt, rel->inputs.items[1])->is_volatile;
    for (size_t i = 0; i < rel->defines.len; i++)
        if (is_volatile_subquery ||
            (rel->kind == REL_COMPUTE && expr_is_volatile(rel->exprs.items[i])))
            columns_add(opt->arena, &columns, rel->defines.items[i]);
    return columns;
}

/* The select list of EXISTS does not run at all. */
static Rel *without_select_list(Rel *rel) {
    while (rel->kind == REL_COMPUTE) rel = rel->inputs.items[0];
    return rel;
}

static void record_use(Pruner *pruner, Rel *use, IntList positions) {
    Demand *demand = &pruner->demands[use->shared->slot];
    demand->positions = columns_union(pruner->opt->arena, demand->positions, positions);
    list_push(pruner->opt->arena, &demand->uses, use);
}

/* New nodes get no facts until the shared uses below them have been narrowed. */
static Rel *prune_node(Pruner *pruner, Rel *original, ColumnSet needed) {
    Optimizer *opt = pruner->opt;
    if (!can_descend(opt)) return original;
    needed = columns_common(opt->arena, needed, offered(opt, original));
    needed = columns_union(opt->arena, needed, run_for_effect(opt, original));
    if (is_needless(opt, original, needed))
        return prune_node(pruner, original->inputs.items[0], needed);
    Rel *rel = rel_copy(opt, original);
    if (rel->kind == REL_APPLY && rel->apply == APPLY_EXISTS)
        rel->inputs.items[1] = without_select_list(rel->inputs.items[1]);
    IntList positions = needed_positions(opt->arena, rel, needed);
    if (rel->kind == REL_SHARED) record_use(pruner, rel, positions);
    drop_definitions(opt, rel, positions);
    if (rel->branches.len) {
        for (size_t i = 0; i < rel->inputs.len; i++)
            rel->inputs.items[i] = prune_node(pruner, rel->inputs.items[i],
                                              columns_of(opt->arena, rel->branches.items[i]));
        return rel;
    }
    if (rel->kind == REL_AGGREGATE) needed = (ColumnSet){0};
    needed = columns_union(opt->arena, needed, rel_uses(opt, rel));
    if (rel->kind == REL_APPLY)
        needed = columns_union(opt->arena, needed, facts_of(opt, rel->inputs.items[1])->outer);
    for (size_t i = 0; i < rel->inputs.len; i++)
        rel->inputs.items[i] = prune_node(pruner, rel->inputs.items[i], needed);
    return rel;
}

Rel *prune(Optimizer *opt, Rel *root, ColumnSet needed) {
    SharedList bodies = shared_bodies(opt, root);
    if (opt->failed) return root;
    Pruner pruner = {opt, ARENA_ARRAY(opt->arena, Demand, bodies.len + 1)};
    root = prune_node(&pruner, root, needed);
    for (size_t slot = bodies.len; slot > 0; slot--) {
        RelShared *shared = bodies.items[slot - 1];
        Demand demand = pruner.demands[slot];
        if (!demand.uses.len) continue;
        shared->columns = pick(opt->arena, shared->columns, demand.positions);
        shared->rel = prune_node(&pruner, shared->rel, columns_of(opt->arena, shared->columns));
        for (size_t i = 0; i < demand.uses.len; i++) {
            Rel *use = demand.uses.items[i];
            use->defines = pick(opt->arena, use->defines, demand.positions);
        }
    }
    return root;
}
