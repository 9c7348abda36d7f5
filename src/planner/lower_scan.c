/* planner/lower_scan.c: picks the arrangement that a one-off scan reads, and how much of it. */
#include "planner/event_time.h"
#include "planner/lower.h"

/* One way to read a relation. */
typedef struct Access {
    const Object *object;
    ScanPlan plan;
    ExprList remaining; /* The conditions that are still to be tested. */
    bool ordered;
    size_t score;
} Access;

bool as_filtered_scan(Optimizer *opt, Rel *rel, FilteredScan *out) {
    if (rel->kind == REL_FILTER && !exprs_are_volatile(rel->exprs)) {
        *out = (FilteredScan){rel->inputs.items[0], rel->exprs};
    } else {
        *out = (FilteredScan){rel};
    }
    return out->scan->kind == REL_SCAN;
}

static bool as_bound(Optimizer *opt, const Expr *condition, int column, Comparison *test) {
    return compared_column(condition) == column &&
           as_comparison_on(condition, ints_one(opt->arena, column), test);
}

static bool take_equality(Optimizer *opt, Access *access, int column) {
    for (size_t i = 0; i < access->remaining.len; i++) {
        Comparison test;
        if (!as_bound(opt, access->remaining.items[i], column, &test) || test.op != COMPARE_EQ)
            continue;
        list_push(opt->arena, &access->plan.equal, test.right);
        access->remaining.items[i] = access->remaining.items[--access->remaining.len];
        return true;
    }
    return false;
}

/* The conditions stay, as they also reject the NULLs at the open end of a range. */
static void take_range(Optimizer *opt, Access *access, int column) {
    for (size_t i = 0; i < access->remaining.len; i++) {
        Comparison test;
        if (!as_bound(opt, access->remaining.items[i], column, &test)) continue;
        ScanBound bound = {test.right, test.op == COMPARE_LE || test.op == COMPARE_GE};
        if (test.op == COMPARE_LT || test.op == COMPARE_LE) access->plan.upper = bound;
        if (test.op == COMPARE_GT || test.op == COMPARE_GE) access->plan.lower = bound;
    }
}

static bool serves_order(Optimizer *opt, Rel *scan, const Access *access, SortKeyList order,
                         bool backward) {
    SortKeyList key = access->object->layout.key;
    ColumnSet not_null = facts_of(opt, scan)->not_null;
    size_t fixed = access->plan.equal.len, next = fixed;
    for (size_t i = 0; i < order.len; i++) {
        SortKey wanted = order.items[i];
        size_t at = 0;
        while (at < key.len && scan->defines.items[key.items[at].column] != wanted.column) at++;
        if (at < next) continue;
        if (at != next || at == key.len || key.items[at].exact) return false;
        if ((key.items[at].descending != backward) != wanted.descending) return false;
        if ((key.items[at].nulls_first != backward) != wanted.nulls_first &&
            !columns_has(not_null, wanted.column))
            return false;
        next++;
    }
    return order.len > 0;
}

static Access access_through(Optimizer *opt, FilteredScan read, const Object *object,
                             SortKeyList order) {
    Access access = {.object = object,
                     .remaining = exprs_concat(opt, read.conditions, (ExprList){0})};
    SortKeyList key = object->layout.key;
    for (size_t i = 0; i < key.len && !key.items[i].exact; i++) {
        int column = read.scan->defines.items[key.items[i].column];
        if (take_equality(opt, &access, column)) continue;
        take_range(opt, &access, column);
        break;
    }
    access.ordered = serves_order(opt, read.scan, &access, order, false);
    if (!access.ordered)
        access.ordered = access.plan.backward = serves_order(opt, read.scan, &access, order, true);
    bool one_row = object->unique && key.len && access.plan.equal.len == key.len;
    size_t ends = !!access.plan.lower.value + !!access.plan.upper.value;
    access.ordered |= one_row;
    access.score = one_row ? SIZE_MAX : 8 * access.plan.equal.len + 2 * ends + access.ordered;
    return access;
}

static Access best_access(Optimizer *opt, FilteredScan read, SortKeyList order) {
    Access best = {.object = read.scan->object, .remaining = read.conditions};
    if (opt->input->maintained || (!read.conditions.len && !order.len)) return best;
    ObjectList candidates = arrangements_of(opt, read.scan->object);
    for (size_t i = 0; i < candidates.len; i++) {
        Access access = access_through(opt, read, candidates.items[i], order);
        if (access.score > best.score) best = access;
    }
    return best;
}

bool scan_has_bounds(Lowering *lowering, FilteredScan read) {
    return best_access(lowering->opt, read, (SortKeyList){0}).score > 0;
}

int add_scan(Lowering *lowering, const Rel *scan, const Object *object, ScanPlan plan,
             IntList columns) {
    PlanNode node = {.kind = PLAN_SCAN, .scan = plan};
    node.scan.relation = object ? object->id : PLAN_GIVEN_ROWS;
    const CompileInput *input = lowering->opt->input;
    bool is_trusted = scan->object && (!input->is_subscription || !scan->object->plan.len);
    node.append_only = is_trusted && scan->object->append_only;
    for (size_t i = 0; i < columns.len; i++) {
        list_push(lowering->arena, &node.scan.columns, ints_find(scan->defines, columns.items[i]));
        list_push(lowering->arena, &node.types, column_type(lowering->opt, columns.items[i]));
    }
    if (object && is_trusted && input->maintained)
        scan_add_floors(&node.scan, object, lowering->arena);
    return add_node(lowering, node);
}

Stream lower_scan(Lowering *lowering, FilteredScan read, Request request) {
    Optimizer *opt = lowering->opt;
    Access access = best_access(opt, read, request.order);
    ColumnSet columns =
        columns_union(opt->arena, request.needed, exprs_columns(opt, access.remaining));
    Stream stream = stream_of(
        lowering, add_scan(lowering, read.scan, access.object, access.plan, columns), columns);
    stream.ordered = access.ordered;
    stream_filter(lowering, &stream, access.remaining);
    return stream;
}
