/* planner/lower_join.c: lowers an equi-join, reading existing arrangements in place if it can. */
#include "planner/clock_test.h"
#include "planner/lower.h"

typedef struct Side {
    Rel *rel;
    FilteredScan read;
    const Object *arrangement; /* NULL if the join arranges this side itself. */
    IntList columns;
} Side;

static int key_column(JoinKey key, size_t side) { return side ? key.right : key.left; }

/* Puts `keys` in the order of the object's key. False unless they are just that key. */
static bool match_layout(Optimizer *opt, const Rel *scan, const Object *object, size_t side,
                         JoinKeyList *keys) {
    SortKeyList layout = object->layout.key;
    if (!keys->len || layout.len != keys->len) return false;
    JoinKeyList ordered = {0};
    ColumnSet taken = {0};
    for (size_t i = 0; i < layout.len; i++) {
        SortKey part = layout.items[i];
        size_t at = 0;
        while (at < keys->len &&
               key_column(keys->items[at], side) != scan->defines.items[part.column])
            at++;
        if (at == keys->len || part.descending || part.nulls_first || part.exact ||
            keys->items[at].exact)
            return false;
        columns_add(opt->arena, &taken, (int)at);
        list_push(opt->arena, &ordered, keys->items[at]);
    }
    if (taken.len < keys->len) return false;
    *keys = ordered;
    return true;
}

static bool is_preserved(JoinKind kind, size_t side) {
    return kind == JOIN_FULL || (!side && kind != JOIN_INNER);
}

/* A join that keeps such rows itself can read them by time, and forget them. */
static bool is_stream(const Object *object) {
    for (size_t c = 0; object && object->append_only && c < object->columns.len; c++)
        if (object->columns.items[c].has_floor) return true;
    return false;
}

static bool may_arrange(Lowering *lowering, const Rel *join, Side sides[2], size_t side) {
    Optimizer *opt = lowering->opt;
    if (!as_filtered_scan(opt, sides[side].rel, &sides[side].read)) return false;
    FilteredScan read = sides[side].read;
    bool can_filter_later =
        join->join == JOIN_INNER || join->kind == REL_LOOKUP || (!side && join->join != JOIN_FULL);
    if (read.conditions.len && !can_filter_later) return false;
    /* Filtered first, rows that have expired cost the join nothing. */
    if (opt->input->maintained && exprs_read_clock(read.conditions)) return false;
    /* A mutual loop replays such a join from its own record of both inputs. */
    if (is_preserved(join->join, side) && facts_of(opt, sides[!side].rel)->loops.len) return false;
    if (opt->input->maintained) return join->kind != REL_JOIN || !is_stream(read.scan->object);
    /* Once only, look-ups pay if the other side is the smaller and this one has no better way. */
    return !is_preserved(join->join, side) && !sides[!side].arrangement &&
           !scan_has_bounds(lowering, read) &&
           facts_of(opt, sides[!side].rel)->rows <= facts_of(opt, read.scan)->rows;
}

static void choose_arrangement(Lowering *lowering, const Rel *join, Side sides[2], size_t side,
                               JoinKeyList *keys) {
    if (!may_arrange(lowering, join, sides, side)) return;
    const Rel *scan = sides[side].read.scan;
    ObjectList candidates = arrangements_of(lowering->opt, scan->object);
    for (size_t i = 0; i < candidates.len; i++) {
        JoinKeyList ordered = *keys;
        if (!match_layout(lowering->opt, scan, candidates.items[i], side, &ordered)) continue;
        bool same_order = true;
        for (size_t k = 0; k < keys->len; k++)
            same_order &= key_column(ordered.items[k], side) == key_column(keys->items[k], side);
        if (sides[!side].arrangement && !same_order) continue;
        *keys = ordered;
        sides[side].arrangement = candidates.items[i];
        return;
    }
}

static int lower_side(Lowering *lowering, Side *side, ColumnSet needed, ExprList *later) {
    Optimizer *opt = lowering->opt;
    if (!side->arrangement) {
        Stream stream = lower(lowering, side->rel, (Request){.needed = needed});
        side->columns = stream.columns.columns;
        return stream_emit(lowering, stream, side->columns, NULL);
    }
    *later = exprs_concat(opt, *later, side->read.conditions);
    needed = columns_union(opt->arena, needed, exprs_columns(opt, side->read.conditions));
    side->columns = columns_common(opt->arena, needed, offered(opt, side->rel));
    return add_scan(lowering, side->read.scan, side->arrangement, (ScanPlan){.arranged = true},
                    side->columns);
}

JoinKeyList key_positions(Lowering *lowering, JoinKeyList keys, IntList left, IntList right) {
    JoinKeyList positions = {0};
    for (size_t i = 0; i < keys.len; i++) {
        JoinKey key = keys.items[i];
        key.left = ints_find(left, key.left);
        key.right = ints_find(right, key.right);
        list_push(lowering->arena, &positions, key);
    }
    return positions;
}

Stream lower_join(Lowering *lowering, Rel *rel, ColumnSet needed) {
    Optimizer *opt = lowering->opt;
    Side sides[2] = {{.rel = rel->inputs.items[0]}, {.rel = rel->inputs.items[1]}};
    JoinKeyList keys = rel->keys;
    choose_arrangement(lowering, rel, sides, 1, &keys);
    choose_arrangement(lowering, rel, sides, 0, &keys);
    needed = columns_union(opt->arena, needed, rel_uses(opt, rel));

    PlanNode node = {.kind = PLAN_JOIN, .join.kind = rel->join};
    ExprList later = {0};
    for (size_t side = 0; side < 2; side++)
        list_push(opt->arena, &node.inputs, lower_side(lowering, &sides[side], needed, &later));
    node.join.keys = key_positions(lowering, keys, sides[0].columns, sides[1].columns);
    IntList columns = sides[0].columns;
    if (rel->join != JOIN_SEMI && rel->join != JOIN_ANTI)
        columns = ints_concat(opt->arena, columns, sides[1].columns);
    Stream stream = add_join(lowering, node, columns);
    stream_filter(lowering, &stream, later);
    return stream;
}

/* The filters on a right side that is read in place become part of the join's condition. */
Stream lower_lookup(Lowering *lowering, Rel *rel, ColumnSet needed) {
    Optimizer *opt = lowering->opt;
    Side sides[2] = {{.rel = rel->inputs.items[0]}, {.rel = rel->inputs.items[1]}};
    JoinKeyList keys = rel->keys;
    choose_arrangement(lowering, rel, sides, 1, &keys);
    needed = columns_union(opt->arena, needed, rel_uses(opt, rel));

    PlanNode node = {.kind = PLAN_LOOKUP, .lookup.join.kind = rel->join};
    ExprList conditions = rel->exprs;
    for (size_t side = 0; side < 2; side++)
        list_push(opt->arena, &node.inputs,
                  lower_side(lowering, &sides[side], needed, &conditions));
    if (!node_at(lowering, node.inputs.items[0])->append_only)
        refuse_plan(opt, "the left side of a look-up join must be append-only",
                    "Read a source without an upsert envelope there, or leave out FOR SYSTEM_TIME "
                    "to follow the changes of both sides. Compare its rows with the clock in "
                    "WHERE, after the join.");
    node.lookup.join.keys = key_positions(lowering, keys, sides[0].columns, sides[1].columns);
    IntList columns = ints_concat(opt->arena, sides[0].columns, sides[1].columns);
    Stream positions = stream_of(lowering, 0, columns);
    if (conditions.len)
        node.lookup.condition =
            substitute(opt, make_connective(opt, EXPR_AND, conditions), &positions.columns);
    return add_operator(lowering, node, columns);
}
