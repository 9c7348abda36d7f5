/* Runs a hand-built plan over random changes to two relations, and compares its result after every
 * step with a naive computation. Rows are small integers, so that they collide. */
#pragma once

#include "arrangements/builder.h"
#include "arrangements/cursor.h"
#include "dataflow/flow.h"
#include "unit.h"
#include "values/numeric.h"

/* Both relations have these columns. */
enum { COLUMN_KEY, COLUMN_NUMERIC, COLUMN_INT, COLUMN_TEXT, WIDTH };
static Type column_types[WIDTH] = {
    {TYPE_INT4, -1}, {TYPE_NUMERIC, -1}, {TYPE_INT4, -1}, {TYPE_TEXT, -1}};

/* A cell is an integer, a numeric's word, or the number that a text's digits spell, wrapped to 56
 * bits. In these tests cells are ordered as their exact bytes are. */
enum { NULL_CELL = -1, CELLS_MAX = 12 };

typedef struct Row {
    int64_t cells[CELLS_MAX];
    int64_t weight;
} Row;

typedef LIST(Row) Bag;

typedef struct Relation {
    Layout layout;
    size_t change_max; /* Rows inserted per step. */
    Bag rows;
    Spine *spine;
    FlowInput input;
} Relation;

typedef struct Rig Rig;
struct Rig {
    uint64_t seed;
    size_t keys, ints; /* How many values those columns take. */
    bool append_only;
    Arena arena;
    Relation relations[2];
    Plan plan;
    void (*expect)(const Rig *rig, Bag *result);
};

static inline int64_t append_digit(int64_t cell, int64_t digit) {
    return (cell * 10 + digit) & (INT64_MAX >> 7);
}

/* The same for all spellings of a value. */
static inline int64_t cell_value(const Row *row, int column) {
    int64_t cell = row->cells[column];
    if (column != COLUMN_NUMERIC || cell == NULL_CELL) return cell;
    return (cell >> 8) / (cell & 1 ? 10 : 1);
}

static inline int compare_cells(int64_t a, int64_t b) { return (a > b) - (a < b); }

static inline int compare_rows(const void *a, const void *b) {
    int order = 0;
    for (size_t c = 0; !order && c < CELLS_MAX; c++)
        order = compare_cells(((const Row *)a)->cells[c], ((const Row *)b)->cells[c]);
    return order;
}

static inline int compare_by(const SortKeyList *keys, const Row *a, const Row *b) {
    for (size_t k = 0; k < keys->len; k++) {
        SortKey key = keys->items[k];
        int64_t x = key.exact ? a->cells[key.column] : cell_value(a, key.column);
        int64_t y = key.exact ? b->cells[key.column] : cell_value(b, key.column);
        if (x == y) continue;
        if (x == NULL_CELL || y == NULL_CELL) return (x == NULL_CELL) == key.nulls_first ? -1 : 1;
        return (x < y) == key.descending ? 1 : -1;
    }
    return 0;
}

static inline int compare_sorted(const void *a, const void *b, void *keys) {
    int order = compare_by(keys, a, b);
    return order ? order : compare_rows(a, b);
}

/* A copy, sorted by `first`, `second` and then the whole row. */
static inline Bag bag_sorted(const Bag *bag, const SortKeyList *first, const SortKeyList *second) {
    Bag copy = {0};
    SortKeyList keys = {0};
    for (size_t i = 0; i < bag->len; i++) list_push(NULL, &copy, bag->items[i]);
    for (size_t k = 0; k < first->len; k++) list_push(NULL, &keys, first->items[k]);
    for (size_t k = 0; k < second->len; k++) list_push(NULL, &keys, second->items[k]);
    if (copy.len) qsort_r(copy.items, copy.len, sizeof(Row), compare_sorted, &keys);
    list_free(&keys);
    return copy;
}

static inline void bag_consolidate(Bag *bag) {
    size_t len = 0;
    if (bag->len) qsort(bag->items, bag->len, sizeof(Row), compare_rows);
    for (size_t i = 0; i < bag->len;) {
        Row row = bag->items[i];
        while (++i < bag->len && !compare_rows(&row, &bag->items[i]))
            row.weight += bag->items[i].weight;
        if (row.weight) bag->items[len++] = row;
    }
    bag->len = len;
}

static inline void bag_add_batch(Bag *bag, const Batch *batch) {
    for (size_t i = 0; i < batch->len; i++) {
        Row row = {.weight = batch->weights[i]};
        for (size_t c = 0; c < batch->width; c++) {
            const Vec *vec = &batch->columns[c];
            if (vec->nulls[i] || vec->type.id != TYPE_TEXT) {
                row.cells[c] = vec->nulls[i] ? NULL_CELL : vec->values[i].i;
                continue;
            }
            for (size_t at = 0; at < vec->values[i].bytes.len; at++)
                row.cells[c] = append_digit(row.cells[c], vec->values[i].bytes.ptr[at] - '0');
        }
        list_push(NULL, bag, row);
    }
}

static inline Batch batch_of(Arena *arena, const Row *rows, size_t len) {
    Batch batch = batch_new(arena, column_types, WIDTH, len);
    for (; batch.len < len; batch.len++) {
        const Row *row = &rows[batch.len];
        batch.weights[batch.len] = row->weight;
        for (size_t c = 0; c < WIDTH; c++) {
            Datum *value = &batch.columns[c].values[batch.len];
            batch.columns[c].nulls[batch.len] = row->cells[c] == NULL_CELL;
            value->numeric = (Numeric){.low = (uint64_t)row->cells[c]};
            if (c == COLUMN_TEXT && row->cells[c] != NULL_CELL)
                value->bytes = bytes_of(&"0123456789"[row->cells[c]], 1);
        }
    }
    return batch;
}

static inline size_t rig_below(Rig *rig, size_t limit) { return unit_below(&rig->seed, limit); }

static inline Row random_row(Rig *rig) {
    int scale = (int)rig_below(rig, 2);
    Numeric number = numeric_small((Int128)rig_below(rig, 3) * (scale ? 10 : 1), scale);
    Row row = {{(int64_t)rig_below(rig, rig->keys), (int64_t)number.low,
                (int64_t)rig_below(rig, rig->ints), 1 + (int64_t)rig_below(rig, 3)},
               rig_below(rig, 4) ? 1 : 3};
    for (size_t c = 0; c < WIDTH; c++)
        if (!rig_below(rig, 6)) row.cells[c] = NULL_CELL;
    return row;
}

/* Shuffled, so that a row may be retracted before it is inserted. Sometimes all rows go. */
static inline Bag random_change(Rig *rig, const Relation *relation, bool may_retract) {
    Bag change = {0};
    size_t odds = 1 + rig_below(rig, 8);
    for (size_t i = 0; may_retract && i < relation->rows.len; i++) {
        Row row = relation->rows.items[i];
        row.weight = rig_below(rig, 8) ? -row.weight : -1;
        if (!rig_below(rig, odds)) list_push(&rig->arena, &change, row);
    }
    for (size_t left = rig_below(rig, relation->change_max + 1); left; left--) {
        Row row = random_row(rig);
        list_push(&rig->arena, &change, row);
        row.weight = -1;
        if (may_retract && !rig_below(rig, 5)) list_push(&rig->arena, &change, row);
    }
    for (size_t i = change.len; i > 1; i--) {
        Row *other = &change.items[rig_below(rig, i)], row = *other;
        *other = change.items[i - 1];
        change.items[i - 1] = row;
    }
    return change;
}

static inline void change_relation(Rig *rig, Relation *relation, bool may_retract) {
    Bag change = rig_below(rig, 4) ? random_change(rig, relation, may_retract) : (Bag){0};
    BatchList *batches = ARENA_NEW(&rig->arena, BatchList);
    Builder builder = {0};
    for (size_t at = 0, len; at < change.len; at += len) {
        len = 1 + rig_below(rig, change.len - at);
        Batch batch = batch_of(&rig->arena, change.items + at, len);
        list_push(&rig->arena, batches, batch);
        builder_add_batch(&builder, &relation->layout, &batch);
        bag_add_batch(&relation->rows, &batch);
    }
    bag_consolidate(&relation->rows);
    relation->input = (FlowInput){&relation->layout, spine_snapshot(relation->spine),
                                  builder_finish(&builder), rig_below(rig, 2) ? batches : NULL};
    builder_release(&builder);
    spine_push(relation->spine, relation->input.change);
    spine_tidy(relation->spine);
}

static inline FlowInput rig_input(void *context, uint32_t relation) {
    return ((Rig *)context)->relations[relation - 1].input;
}

static inline Rig rig_new(int seed) {
    Rig rig = {.seed = (uint64_t)seed};
    rig.keys = 1 + rig_below(&rig, 6);
    rig.ints = rig_below(&rig, 2) ? 3 : 1000;
    rig.append_only = !rig_below(&rig, 4);
    for (int r = 0; r < 2; r++)
        rig.relations[r] = (Relation){.layout.types = {column_types, WIDTH},
                                      .change_max = rig_below(&rig, 2) ? 2 : 12,
                                      .spine = spine_new(SPINE_WEIGHTED, NULL)};
    return rig;
}

/* The node, for the caller to fill in before it adds another. Its input is the one before it. */
static inline PlanNode *rig_add(Rig *rig, PlanKind kind) {
    PlanNode node = {kind, .types = {column_types, WIDTH}};
    if (kind != PLAN_SCAN) list_push(&rig->arena, &node.inputs, (int)rig->plan.nodes.len - 1);
    list_push(&rig->arena, &rig->plan.nodes, node);
    return &rig->plan.nodes.items[rig->plan.nodes.len - 1];
}

static inline PlanNode *rig_add_scan(Rig *rig, uint32_t relation) {
    PlanNode *node = rig_add(rig, PLAN_SCAN);
    node->append_only = rig->append_only;
    node->scan.relation = relation;
    for (int c = 0; c < WIDTH; c++) list_push(&rig->arena, &node->scan.columns, c);
    return node;
}

static inline SortKeyList random_keys(Rig *rig, size_t most) {
    SortKeyList keys = {0};
    for (size_t left = rig_below(rig, most + 1); left; left--)
        list_push(&rig->arena, &keys,
                  (SortKey){(int)rig_below(rig, WIDTH), rig_below(rig, 2), rig_below(rig, 2)});
    return keys;
}

/* Opens the plan from its stored form, as a restart does. */
static inline Flow *rig_open(Rig *rig, State *state, bool maintained) {
    static const Env env;
    Error err;
    Buf saved = {.arena = &rig->arena};
    plan_save(&rig->plan, &saved);
    const Plan *plan = plan_load(buf_bytes(&saved), &rig->arena, &err);
    Flow *flow =
        plan ? flow_open(plan, (FlowHost){rig, rig_input, &env, state, maintained}, &err) : NULL;
    ck_assert_msg(flow, "%s", err.message);
    return flow;
}

/* Adds the step's output to `result`, in the order that it comes. */
static inline void rig_step(Rig *rig, Flow *flow, bool is_first, Bag *result) {
    Error err;
    Batch batch;
    flow_begin_step(flow, is_first);
    for (OpStatus status; (status = flow_pull(flow, &batch, &err)) != OP_DRAINED;) {
        if (status == OP_FAILED) ck_abort_msg("%s", err.message);
        bag_add_batch(result, &batch);
    }
    for (int r = 0; r < 2; r++) {
        FlowInput *input = &rig->relations[r].input;
        run_list_release(input->before);
        run_list_release(input->change);
        *input = (FlowInput){0};
    }
}

static inline void check_bags(const Bag *got, const Bag *expected) {
    unit_check(got->len == expected->len);
    unit_check(!got->len || !memcmp(got->items, expected->items, got->len * sizeof(Row)));
}

static inline void rig_check(const Rig *rig, Bag *result) {
    Bag expected = {0};
    rig->expect(rig, &expected);
    bag_consolidate(&expected);
    bag_consolidate(result);
    check_bags(result, &expected);
    list_free(&expected);
}

/* The plan as a one-off query over what the relations now hold. */
static inline Bag rig_query(Rig *rig) {
    Storage storage = {0};
    State state = {&storage};
    Bag result = {0};
    for (Relation *relation = rig->relations; relation < rig->relations + 2; relation++)
        relation->input = (FlowInput){&relation->layout, .change = spine_snapshot(relation->spine)};
    Flow *flow = rig_open(rig, &state, false);
    rig_step(rig, flow, true, &result);
    for (size_t i = 0; i < result.len; i++) unit_check(result.items[i].weight > 0);
    flow_close(flow);
    state_release(&state);
    return result;
}

static inline void rig_release(Rig *rig) {
    for (int r = 0; r < 2; r++) {
        list_free(&rig->relations[r].rows);
        spine_release(rig->relations[r].spine);
    }
    arena_release(&rig->arena);
    ck_assert_uint_eq(run_memory_bytes(), 0);
}

/* Maintains the plan with restarts, then runs it as a query, and releases the rig. */
static inline void rig_run(Rig *rig, int steps) {
    Storage storage = {.cache_limit = rig_below(rig, 2)};
    State state = {&storage};
    Bag result = {0};
    Flow *flow = rig_open(rig, &state, true);
    for (int step = 0; step < steps; step++) {
        for (int r = 0; r < 2; r++)
            change_relation(rig, &rig->relations[r], step && !rig->append_only);
        rig_step(rig, flow, !step, &result);
        rig_check(rig, &result);
        if (rig_below(rig, 6)) continue;
        flow_flush(flow);
        flow_close(flow);
        flow = rig_open(rig, &state, true);
    }
    flow_close(flow);
    state_release(&state);
    list_free(&result);
    result = rig_query(rig);
    rig_check(rig, &result);
    list_free(&result);
    rig_release(rig);
}
