/* planner/keys.c: the sets of columns on which a node's rows are provably unique. */
#include "catalog/time_options.h"
#include "planner/optimizer.h"

enum { MOST_KEYS = 8 };

ObjectList arrangements_of(Optimizer *opt, const Object *relation) {
    const CompileInput *input = opt->input;
    ObjectList list = {0};
    if (!relation || !relation->stored) return list;
    if (!relation->layout.chunked) list_push(opt->arena, &list, relation);
    /* Expiry retracts rows from an index, and must retract nothing from a view. */
    if (input->maintained && object_option(relation, OPTION_RETAIN_ROWS)) return list;
    const Object *index;
    for (size_t i = 0; input->catalog && (index = catalog_child(input->catalog, relation->id, i));
         i++) {
        if (index->kind != OBJECT_INDEX) continue;
        if (!index->stored || index->layout.chunked || input->data.is_past) continue;
        if (!input->maintained && input->data.is_stale &&
            input->data.is_stale(input->data.context, index->id))
            continue;
        list_push(opt->arena, &list, index);
    }
    return list;
}

/* An empty key implies every other, and so stands alone. */
static void add_key(Optimizer *opt, Facts *facts, UniqueKey key) {
    key.weak = key.weak && !columns_within(key.columns, facts->not_null);
    if (!key.columns.len) facts->keys = (UniqueKeyList){0};
    for (size_t i = 0; i < facts->keys.len; i++) {
        UniqueKey known = facts->keys.items[i];
        if (known.weak <= key.weak && columns_within(known.columns, key.columns)) return;
    }
    if (facts->keys.len < MOST_KEYS) list_push(opt->arena, &facts->keys, key);
}

static UniqueKeyList input_keys(Optimizer *opt, Rel *rel, size_t input) {
    return facts_of(opt, rel->inputs.items[input])->keys;
}

/* `fixed` columns have one value, which is not NULL. */
static void add_keys(Optimizer *opt, Facts *facts, UniqueKeyList keys, ColumnSet fixed) {
    for (size_t i = 0; i < keys.len; i++) {
        UniqueKey key = keys.items[i];
        add_key(opt, facts, (UniqueKey){columns_minus(opt->arena, key.columns, fixed), key.weak});
    }
}

/* Column `from[i]` is copied to `to[i]`. One that is not copied stays if it is still `kept`. */
static void add_copied_keys(Optimizer *opt, Facts *facts, UniqueKeyList keys, IntList from,
                            IntList to, bool kept) {
    for (size_t i = 0; i < keys.len; i++) {
        ColumnSet original = keys.items[i].columns, copy = {0};
        size_t done = 0;
        for (; done < original.len; done++) {
            int at = ints_find(from, original.items[done]);
            if (at < 0 && !kept) break;
            columns_add(opt->arena, &copy, at < 0 ? original.items[done] : to.items[at]);
        }
        if (done == original.len) add_key(opt, facts, (UniqueKey){copy, keys.items[i].weak});
    }
}

static void scan_keys(Optimizer *opt, Rel *rel, Facts *facts) {
    ObjectList stored = arrangements_of(opt, rel->object);
    for (size_t i = 0; i < stored.len; i++) {
        const Object *object = stored.items[i];
        /* An index can be dropped while a view that relied on it lives on. */
        if (!object->unique || (object != rel->object && opt->input->maintained)) continue;
        if (object->plan.len && opt->input->is_subscription) continue;
        UniqueKey key = {.weak = !object->plan.len}; /* One that a plan proves covers NULLs too. */
        size_t done = 0;
        for (; done < object->layout.key.len; done++) {
            SortKey part = object->layout.key.items[done];
            if (part.exact || (size_t)part.column >= rel->defines.len) break;
            columns_add(opt->arena, &key.columns, rel->defines.items[part.column]);
        }
        if (done == object->layout.key.len) add_key(opt, facts, key);
    }
}

/* Those of `columns` that the conditions set equal to something that reads none of them. */
static ColumnSet equated_columns(Optimizer *opt, ExprList conditions, ColumnSet columns) {
    ColumnSet set = {0};
    for (size_t i = 0; i < conditions.len; i++) {
        Comparison test;
        if (as_comparison_on(conditions.items[i], columns, &test) && test.op == COMPARE_EQ &&
            test.left->kind == EXPR_COLUMN)
            columns_add(opt->arena, &set, test.left->index);
    }
    return set;
}

/* True if a row of the other input matches at most one row of this one. */
static bool matches_once(Optimizer *opt, Rel *rel, size_t input) {
    const Facts *side = facts_of(opt, rel->inputs.items[input]);
    ColumnSet equated = equated_columns(opt, rel->exprs, side->columns), matched = {0};
    for (size_t i = 0; i < rel->keys.len; i++) {
        JoinKey key = rel->keys.items[i];
        columns_add(opt->arena, key.nulls_match ? &matched : &equated,
                    input ? key.right : key.left);
    }
    matched = columns_union(opt->arena, matched, equated);
    for (size_t i = 0; i < side->keys.len; i++) {
        UniqueKey key = side->keys.items[i];
        if (columns_within(key.columns, key.weak ? equated : matched)) return true;
    }
    return false;
}

static void pair_keys(Optimizer *opt, Rel *rel, Facts *facts, bool inner) {
    UniqueKeyList left = input_keys(opt, rel, 0), right = input_keys(opt, rel, 1);
    if (matches_once(opt, rel, 1)) add_keys(opt, facts, left, (ColumnSet){0});
    if (inner && rel->kind == REL_JOIN && matches_once(opt, rel, 0))
        add_keys(opt, facts, right, (ColumnSet){0});
    if (facts->keys.len || !left.len || !right.len) return;
    UniqueKey a = left.items[0], b = right.items[0];
    add_key(opt, facts,
            (UniqueKey){columns_union(opt->arena, a.columns, b.columns), a.weak || b.weak});
}

static void compute_keys(Optimizer *opt, Rel *rel, Facts *facts) {
    IntList from = {0};
    for (size_t i = 0; i < rel->exprs.len; i++) {
        const Expr *value = rel->exprs.items[i];
        list_push(opt->arena, &from, value->kind == EXPR_COLUMN ? value->index : NO_COLUMN);
    }
    add_copied_keys(opt, facts, input_keys(opt, rel, 0), from, rel->defines, true);
    add_keys(opt, facts, input_keys(opt, rel, 0), (ColumnSet){0});
}

/* False if the groups tell spellings apart, so that equal values may repeat. */
static bool group_columns(Optimizer *opt, SortKeyList group, IntList *columns) {
    bool by_value = true;
    for (size_t i = 0; i < group.len; i++) {
        list_push(opt->arena, columns, group.items[i].column);
        by_value &= !group.items[i].exact;
    }
    return by_value;
}

/* Of a window's start and end, either will do in a key. */
static void add_window_keys(Optimizer *opt, Rel *rel, Facts *facts, IntList group) {
    ColumnSet all = columns_of(opt->arena, (IntList){rel->defines.items, group.len, group.len});
    for (size_t end = 0; end < group.len; end++) {
        int start = ints_find(group, shifted_column(rel->inputs.items[0], group.items[end]));
        const int pair[] = {(int)end, start};
        for (size_t i = 0; start >= 0 && i < COUNT_OF(pair); i++) {
            ColumnSet implied = ints_one(opt->arena, rel->defines.items[pair[i]]);
            add_key(opt, facts, (UniqueKey){columns_minus(opt->arena, all, implied), false});
        }
    }
}

static void aggregate_keys(Optimizer *opt, Rel *rel, Facts *facts) {
    IntList group = {0};
    bool by_value = group_columns(opt, rel->aggregate.group, &group);
    IntList copies = {rel->defines.items, group.len, group.len};
    add_copied_keys(opt, facts, input_keys(opt, rel, 0), group, copies, false);
    if (by_value) add_window_keys(opt, rel, facts, group);
    if (by_value) add_key(opt, facts, (UniqueKey){columns_of(opt->arena, copies), false});
}

static void topk_keys(Optimizer *opt, Rel *rel, Facts *facts) {
    const Expr *limit = rel->topk.limit;
    IntList group = {0};
    if (limit && limit->kind == EXPR_CONST && !limit->is_null && limit->value.i <= 1 &&
        !rel->topk.with_ties && group_columns(opt, rel->topk.group, &group)) {
        ColumnSet own = columns_common(opt->arena, columns_of(opt->arena, group), facts->columns);
        add_key(opt, facts, (UniqueKey){own, false});
    }
    add_keys(opt, facts, input_keys(opt, rel, 0), (ColumnSet){0});
}

static void set_keys(Optimizer *opt, Rel *rel, Facts *facts) {
    if (rel->set != SET_UNION || rel->inputs.len == 1)
        add_copied_keys(opt, facts, input_keys(opt, rel, 0), rel->branches.items[0], rel->defines,
                        false);
    if (!rel->all && !rel->exact.len) add_key(opt, facts, (UniqueKey){facts->columns, false});
}

void infer_keys(Optimizer *opt, Rel *rel, Facts *facts) {
    ColumnSet fixed = {0};
    switch (rel->kind) {
    case REL_SCAN: scan_keys(opt, rel, facts); return;
    case REL_COMPUTE: compute_keys(opt, rel, facts); return;
    case REL_AGGREGATE: aggregate_keys(opt, rel, facts); return;
    case REL_TOPK: topk_keys(opt, rel, facts); return;
    case REL_SET: set_keys(opt, rel, facts); return;
    case REL_VALUES:
        if (rel->rows <= 1) add_key(opt, facts, (UniqueKey){0});
        return;
    case REL_SHARED:
        add_copied_keys(opt, facts, facts_of(opt, rel->shared->rel)->keys, rel->shared->columns,
                        rel->defines, false);
        return;
    case REL_JOIN:
        if (rel->join == JOIN_SEMI || rel->join == JOIN_ANTI) break;
        if (rel->join == JOIN_INNER || rel->join == JOIN_LEFT)
            pair_keys(opt, rel, facts, rel->join == JOIN_INNER);
        return;
    case REL_APPLY:
        if (rel->apply != APPLY_INNER && rel->apply != APPLY_LEFT) break;
        pair_keys(opt, rel, facts, false);
        return;
    case REL_FILTER: fixed = equated_columns(opt, rel->exprs, facts->columns); break;
    case REL_LOOKUP: pair_keys(opt, rel, facts, false); return;
    case REL_ASOF:
    case REL_SESSION:
    case REL_WINDOW: break;
    default: return;
    }
    add_keys(opt, facts, input_keys(opt, rel, 0), fixed);
}
