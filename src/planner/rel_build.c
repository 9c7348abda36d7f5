/* planner/rel_build.c: making and walking the nodes of a logical plan. */
#include "planner/optimizer.h"

Rel *rel_copy(Optimizer *opt, const Rel *rel) {
    Rel *copy = arena_memdup(opt->arena, rel, sizeof *rel);
    if (rel->inputs.len)
        copy->inputs.items =
            arena_memdup(opt->arena, rel->inputs.items, rel->inputs.len * sizeof(Rel *));
    copy->inputs.cap = rel->inputs.len;
    copy->facts = NULL;
    return copy;
}

Rel *rel_map_inputs(Optimizer *opt, Rel *rel, Pass *pass) {
    Rel *result = rel;
    for (size_t i = 0; i < rel->inputs.len && can_descend(opt); i++) {
        Rel *input = pass(opt, rel->inputs.items[i]);
        if (input == rel->inputs.items[i]) continue;
        if (result == rel) result = rel_copy(opt, rel);
        result->inputs.items[i] = input;
    }
    return result;
}

static void add_key_columns(Optimizer *opt, ColumnSet *set, SortKeyList keys) {
    for (size_t i = 0; i < keys.len; i++) columns_add(opt->arena, set, keys.items[i].column);
}

static void add_arguments(Optimizer *opt, ColumnSet *set, IntList args, int filter) {
    for (size_t i = 0; i < args.len; i++) columns_add(opt->arena, set, args.items[i]);
    if (filter != NO_COLUMN) columns_add(opt->arena, set, filter);
}

ColumnSet rel_uses(Optimizer *opt, const Rel *rel) {
    ColumnSet set = exprs_columns(opt, rel->exprs);
    add_expr_columns(opt, &set, rel->guard);
    add_arguments(opt, &set, rel->carried, NO_COLUMN);
    for (size_t i = 0; i < rel->keys.len; i++) {
        columns_add(opt->arena, &set, rel->keys.items[i].left);
        columns_add(opt->arena, &set, rel->keys.items[i].right);
    }
    if (rel->kind == REL_ASOF) {
        columns_add(opt->arena, &set, rel->asof.left);
        columns_add(opt->arena, &set, rel->asof.right);
    }
    for (size_t i = 0; i < rel->branches.len; i++)
        add_arguments(opt, &set, rel->branches.items[i], NO_COLUMN);
    add_key_columns(opt, &set, rel->aggregate.group);
    for (size_t i = 0; i < rel->aggregate.calls.len; i++) {
        const AggregateCall *call = &rel->aggregate.calls.items[i];
        add_arguments(opt, &set, call->args, call->filter);
        add_key_columns(opt, &set, call->order);
    }
    add_key_columns(opt, &set, rel->topk.group);
    add_key_columns(opt, &set, rel->topk.order);
    add_expr_columns(opt, &set, rel->topk.limit);
    add_expr_columns(opt, &set, rel->topk.offset);
    add_key_columns(opt, &set, rel->window.partition);
    add_key_columns(opt, &set, rel->window.order);
    for (size_t i = 0; i < rel->window.calls.len; i++) {
        const WindowCall *call = &rel->window.calls.items[i];
        add_arguments(opt, &set, call->args, call->filter);
        add_expr_columns(opt, &set, call->frame.start.offset);
        add_expr_columns(opt, &set, call->frame.end.offset);
    }
    return set;
}

bool rel_is_loop(const Rel *rel) { return rel->kind == REL_RECURSIVE || rel->kind == REL_MUTUAL; }

static void collect_shared(Optimizer *opt, Rel *rel, SharedList *list) {
    if (!can_descend(opt)) return;
    for (size_t i = 0; i < rel->inputs.len; i++) collect_shared(opt, rel->inputs.items[i], list);
    if (rel->kind != REL_SHARED) return;
    size_t slot = (size_t)rel->shared->slot;
    if (slot && slot <= list->len && list->items[slot - 1] == rel->shared) return;
    collect_shared(opt, rel->shared->rel, list);
    list_push(opt->arena, list, rel->shared);
    rel->shared->slot = (int)list->len;
}

SharedList shared_bodies(Optimizer *opt, Rel *root) {
    SharedList list = {0};
    collect_shared(opt, root, &list);
    return list;
}

Type column_type(const Optimizer *opt, int column) {
    return opt->space->columns.items[column].type;
}

const Expr *column_ref(Optimizer *opt, int column) {
    return expr_column(opt->arena, column_type(opt, column), column);
}

int column_copy(Optimizer *opt, int column) {
    RelColumn original = opt->space->columns.items[column];
    return rel_new_column(opt->space, original.type, original.name);
}

IntList columns_copy(Optimizer *opt, IntList columns) {
    IntList copies = {0};
    for (size_t i = 0; i < columns.len; i++)
        list_push(opt->arena, &copies, column_copy(opt, columns.items[i]));
    return copies;
}

ColumnMap column_renaming(Optimizer *opt, IntList from, IntList to) {
    ColumnMap map = {0};
    for (size_t i = 0; i < from.len; i++)
        column_map_put(opt->arena, &map, from.items[i], column_ref(opt, to.items[i]));
    return map;
}

SortKeyList group_keys(Optimizer *opt, SortKeyList keys, IntList columns, bool exact) {
    SortKeyList all = {0};
    for (size_t i = 0; i < keys.len; i++) list_push(opt->arena, &all, keys.items[i]);
    for (size_t i = 0; i < columns.len; i++) {
        SortKey key = {.column = columns.items[i]};
        key.exact = exact && !type_has_one_spelling(column_type(opt, key.column));
        list_push(opt->arena, &all, key);
    }
    return all;
}

JoinKeyList identity_keys(Optimizer *opt, IntList left, IntList right) {
    JoinKeyList keys = {0};
    for (size_t i = 0; i < left.len; i++) {
        bool exact = !type_has_one_spelling(column_type(opt, left.items[i]));
        list_push(opt->arena, &keys, (JoinKey){left.items[i], right.items[i], true, exact});
    }
    return keys;
}

JoinKeyList mirrored_keys(Optimizer *opt, JoinKeyList keys) {
    JoinKeyList mirrored = {0};
    for (size_t i = 0; i < keys.len; i++) {
        JoinKey key = keys.items[i];
        list_push(opt->arena, &mirrored,
                  (JoinKey){key.right, key.left, key.nulls_match, key.exact});
    }
    return mirrored;
}

Rel *make_empty(Optimizer *opt, IntList columns) {
    Rel *rel = rel_new(opt->space, REL_VALUES, NULL, NULL);
    rel->defines = columns;
    return rel;
}

Rel *make_filter(Optimizer *opt, Rel *input, ExprList conditions) {
    if (!conditions.len) return input;
    Rel *rel = rel_new(opt->space, REL_FILTER, input, NULL);
    rel->exprs = conditions;
    return rel;
}

Rel *make_compute(Optimizer *opt, Rel *input, IntList columns, ExprList values) {
    if (!columns.len) return input;
    Rel *rel = rel_new(opt->space, REL_COMPUTE, input, NULL);
    rel->defines = columns;
    rel->exprs = values;
    return rel;
}

Rel *make_define(Optimizer *opt, Rel *input, int column, const Expr *value) {
    return make_compute(opt, input, ints_one(opt->arena, column), exprs_one(opt, value));
}

int add_computed(Optimizer *opt, Rel **input, const Expr *value, const char *name) {
    if (value->kind == EXPR_COLUMN) return value->index;
    int column = rel_new_column(opt->space, value->type, name);
    *input = make_define(opt, *input, column, value);
    return column;
}

int add_row_identity(Optimizer *opt, Rel **input) {
    const Func *func = func_find("row_identity", NULL, 0);
    return add_computed(opt, input, expr_call(opt->arena, func, type_of(func->result), NULL, 0),
                        "row");
}

Rel *make_join(Optimizer *opt, JoinKind kind, Rel *left, Rel *right, ExprList conditions) {
    Rel *rel = rel_new(opt->space, REL_JOIN, left, right);
    rel->join = kind;
    rel->exprs = conditions;
    return rel;
}

Rel *make_projection(Optimizer *opt, Rel *input, IntList from, IntList to) {
    Rel *rel = rel_new(opt->space, REL_SET, input, NULL);
    rel->all = true;
    rel->defines = to;
    list_push(opt->arena, &rel->branches, from);
    return rel;
}

Rel *make_renamed(Optimizer *opt, Rel *input, ColumnSet from, IntList to) {
    if (!from.len) return input;
    ColumnSet rest = columns_minus(opt->arena, offered(opt, input), from);
    return make_projection(opt, input, ints_concat(opt->arena, rest, from),
                           ints_concat(opt->arena, rest, to));
}

Rel *make_distinct(Optimizer *opt, Rel *input, IntList columns, bool exact) {
    Rel *rel = rel_new(opt->space, REL_AGGREGATE, input, NULL);
    rel->defines = columns;
    rel->aggregate.group = group_keys(opt, (SortKeyList){0}, columns, exact);
    return rel;
}

Rel *make_padded_union(Optimizer *opt, RelList inputs, ColumnSet columns) {
    Rel *rel = rel_new(opt->space, REL_SET, NULL, NULL);
    rel->all = true;
    rel->defines = columns;
    for (size_t i = 0; i < inputs.len; i++) {
        ColumnSet lacking = columns_minus(opt->arena, columns, offered(opt, inputs.items[i]));
        ExprList nulls = {0};
        for (size_t c = 0; c < lacking.len; c++)
            list_push(opt->arena, &nulls,
                      expr_const(opt->arena, column_type(opt, lacking.items[c]), NULL));
        list_push(opt->arena, &rel->inputs, make_compute(opt, inputs.items[i], lacking, nulls));
        list_push(opt->arena, &rel->branches, columns);
    }
    return rel;
}

RelShared *make_shared(Optimizer *opt, Rel *rel) {
    RelShared *shared = ARENA_NEW(opt->arena, RelShared);
    shared->rel = rel;
    shared->columns = offered(opt, rel);
    return shared;
}

Rel *make_use(Optimizer *opt, RelShared *shared) {
    Rel *rel = rel_new(opt->space, REL_SHARED, NULL, NULL);
    rel->shared = shared;
    rel->defines = shared->columns;
    return rel;
}

AggregateCall count_rows_call(void) {
    AggregateCall call = {.func = func_find("count", NULL, 0), .filter = NO_COLUMN};
    assert(call.func);
    return call;
}
