/* planner/bind/aggregation.c: builds the node that groups a level's rows.
 * Several grouping sets share one: each row is repeated per set, with the set's number and with
 * NULL for the keys that the set lacks. An empty set has a group even for no rows, so it gets one
 * more row, which every call's filter rejects. */
#include "planner/bind/bind.h"
#include "planner/columns.h"

/* The node in the making. Its keys and calls hold positions in `inputs` until the end. */
typedef struct Aggregation {
    Rel *input;
    ExprList inputs;
    AggregatePlan plan;
    IntList defines;
    const Expr *is_real; /* NULL in the extra rows of empty sets, if there are any. */
} Aggregation;

static void add_group(Binder *b, Aggregation *node, const Expr *key, int column) {
    list_push(b->arena, &node->plan.group, (SortKey){(int)node->inputs.len});
    list_push(b->arena, &node->inputs, key);
    list_push(b->arena, &node->defines, column);
}

static void add_call(Binder *b, Aggregation *node, const BoundAggregate *bound) {
    AggregateCall call = {bound->func, .filter = NO_COLUMN, .distinct = bound->distinct};
    const Expr *filter = bound->filter ? bind_computed(b, &node->input, bound->filter) : NULL;
    IntList at = {0};
    for (size_t i = 0; i < bound->inputs.len; i++) {
        const Expr *input = bind_filtered(b, filter, bound->inputs.items[i]);
        list_push(b->arena, &at, bind_intern(b, &node->inputs, input));
        if (i < bound->arg_count) list_push(b->arena, &call.args, at.items[i]);
    }
    if (!filter) filter = node->is_real;
    if (filter) call.filter = bind_intern(b, &node->inputs, filter);
    if (call.func->fold) call.order = bind_keys_at(b, bound->order, at);
    if (call.func->fold && !call.distinct && !call.func->within_group) {
        SortKeyList natural = bind_natural_order(b, &b->level->order);
        for (size_t i = 0; i < natural.len; i++)
            natural.items[i].column =
                bind_intern(b, &node->inputs, bind_ref(b, natural.items[i].column));
        bind_add_keys(b, &call.order, natural);
    }
    list_push(b->arena, &node->plan.calls, call);
    list_push(b->arena, &node->defines, bound->column);
}

static int64_t grouping_bits(Binder *b, const Grouping *grouping, ColumnSet set,
                             const BoundAggregate *call) {
    int64_t bits = 0;
    for (size_t a = 0; a < call->inputs.len; a++) {
        int key = 0;
        while (!bind_same(b, grouping->keys.items[key], call->inputs.items[a])) key++;
        bits = bits << 1 | !columns_has(set, key);
    }
    return bits;
}

/* What identifies a set's groups besides their keys: its number, then each GROUPING(). */
static ExprList set_labels(Binder *b, const Grouping *grouping, size_t set) {
    ExprList labels = {0};
    list_push(b->arena, &labels, expr_int(b->arena, TYPE_INT4, (int64_t)set));
    for (size_t i = 0; i < b->level->aggregates.len; i++) {
        const BoundAggregate *call = &b->level->aggregates.items[i];
        if (call->func) continue;
        int64_t bits = grouping_bits(b, grouping, grouping->sets.items[set], call);
        list_push(b->arena, &labels, expr_int(b->arena, TYPE_INT4, bits));
    }
    return labels;
}

/* A row per set: its labels, and then whether it has each key. */
static Rel *table_of_sets(Binder *b, const Grouping *grouping) {
    Rel *rel = rel_new(&b->space, REL_VALUES, NULL, NULL);
    rel->rows = grouping->sets.len;
    for (size_t set = 0; set < rel->rows; set++) {
        ExprList row = set_labels(b, grouping, set);
        for (size_t key = 0; key < grouping->keys.len; key++)
            list_push(b->arena, &row,
                      expr_bool(b->arena, columns_has(grouping->sets.items[set], (int)key)));
        for (size_t i = 0; i < row.len; i++) {
            list_push(b->arena, &rel->exprs, row.items[i]);
            if (!set)
                list_push(b->arena, &rel->defines, bind_new_column(b, row.items[i]->type, "set"));
        }
    }
    return rel;
}

static bool is_in_every_set(const Grouping *grouping, size_t key) {
    for (size_t i = 0; i < grouping->sets.len; i++)
        if (!columns_has(grouping->sets.items[i], (int)key)) return false;
    return true;
}

static void group_by_sets(Binder *b, Aggregation *node, const Grouping *grouping, IntList columns) {
    ExprList keys = bind_refs(b, bind_compute(b, &node->input, grouping->keys));
    Rel *sets = table_of_sets(b, grouping);
    node->input = rel_new(&b->space, REL_JOIN, node->input, sets);
    const int *next = sets->defines.items;
    add_group(b, node, bind_ref(b, *next++), bind_new_column(b, type_of(TYPE_INT4), "set"));
    for (size_t i = 0; i < b->level->aggregates.len; i++)
        if (!b->level->aggregates.items[i].func)
            add_group(b, node, bind_ref(b, *next++), b->level->aggregates.items[i].column);
    for (size_t i = 0; i < keys.len; i++) {
        const Expr *key = keys.items[i];
        if (!is_in_every_set(grouping, i)) key = bind_only_if(b, bind_ref(b, next[i]), key);
        add_group(b, node, key, columns.items[i]);
    }
    for (size_t i = 0; i < grouping->sets.len && !node->is_real; i++)
        if (!grouping->sets.items[i].len)
            node->is_real = bind_computed(b, &node->input, expr_bool(b->arena, true));
}

/* Returns the columns that replace `columns`, which begin with the labels. */
static IntList add_rows_of_empty_sets(Binder *b, Rel **rel, const Grouping *grouping,
                                      IntList columns) {
    Rel *extra = rel_new(&b->space, REL_VALUES, NULL, NULL);
    for (size_t set = 0; set < grouping->sets.len; set++) {
        if (grouping->sets.items[set].len) continue;
        ExprList labels = set_labels(b, grouping, set);
        for (size_t i = 0; i < columns.len; i++)
            list_push(b->arena, &extra->exprs,
                      i < labels.len
                          ? labels.items[i]
                          : expr_const(b->arena, bind_type_of(b, columns.items[i]), NULL));
        extra->rows++;
    }
    Rel *both = *rel = rel_new(&b->space, REL_SET, *rel, extra);
    both->all = true;
    for (size_t i = 0; i < columns.len; i++) {
        const Expr *original = bind_ref(b, columns.items[i]);
        list_push(b->arena, &extra->defines, bind_column_for(b, original, NULL));
        list_push(b->arena, &both->defines, bind_column_for(b, original, NULL));
    }
    list_push(b->arena, &both->branches, columns);
    list_push(b->arena, &both->branches, extra->defines);
    return both->defines;
}

static Rel *finish_node(Binder *b, Aggregation *node, const Grouping *grouping) {
    IntList columns = bind_compute(b, &node->input, node->inputs);
    if (node->is_real) columns = add_rows_of_empty_sets(b, &node->input, grouping, columns);
    Rel *rel = rel_new(&b->space, REL_AGGREGATE, node->input, NULL);
    rel->aggregate = node->plan;
    rel->aggregate.group = bind_keys_at(b, node->plan.group, columns);
    rel->aggregate.scalar = !node->plan.group.len;
    rel->defines = node->defines;
    for (size_t i = 0; i < node->plan.calls.len; i++) {
        AggregateCall *call = &node->plan.calls.items[i];
        for (size_t a = 0; a < call->args.len; a++)
            call->args.items[a] = columns.items[call->args.items[a]];
        if (call->filter != NO_COLUMN) call->filter = columns.items[call->filter];
        call->order = bind_keys_at(b, call->order, columns);
    }
    return rel;
}

Rel *bind_aggregation(Binder *b, Rel *input, const Grouping *grouping, IntList key_columns) {
    const BoundAggregate *calls = b->level->aggregates.items;
    size_t call_count = b->level->aggregates.len;
    Aggregation node = {input};
    if (grouping->sets.len > 1) {
        group_by_sets(b, &node, grouping, key_columns);
    } else {
        for (size_t i = 0; i < grouping->keys.len; i++)
            add_group(b, &node, grouping->keys.items[i], key_columns.items[i]);
        for (size_t i = 0; i < call_count; i++)
            if (!calls[i].func)
                add_group(b, &node, expr_int(b->arena, TYPE_INT4, 0), calls[i].column);
    }
    for (size_t i = 0; i < call_count; i++)
        if (calls[i].func) add_call(b, &node, &calls[i]);
    return finish_node(b, &node, grouping);
}
