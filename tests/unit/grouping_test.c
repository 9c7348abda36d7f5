/* The aggregate and top-k operators, against sorting and going through each group. */
#include "flow_rig.h"

const char *const unit_name = "grouping";

/* Those of `add_aggregate`, in order. */
enum { COUNT_ROWS, SUM_INT, MIN_INT, MAX_NUMERIC, ORDERED_TEXT, DISTINCT_TEXT, CALL_COUNT };

static SortKey text_order[] = {{COLUMN_INT, .descending = true}, {COLUMN_TEXT}};

static size_t group_end(const Bag *sorted, const SortKeyList *group, size_t start) {
    size_t end = start;
    while (end < sorted->len && !compare_by(group, &sorted->items[start], &sorted->items[end]))
        end++;
    return end;
}

/* string_agg(text, text): every value but the first comes twice. */
static int64_t concatenate(int64_t so_far, int64_t digit) {
    return so_far == NULL_CELL ? digit : append_digit(append_digit(so_far, digit), digit);
}

static void add_to_calls(int64_t *calls, const Row *row) {
    int64_t number = row->cells[COLUMN_INT], digit = row->cells[COLUMN_TEXT];
    calls[COUNT_ROWS] += row->weight;
    if (number != NULL_CELL) {
        calls[SUM_INT] = MAX(calls[SUM_INT], 0) + number * row->weight;
        calls[MIN_INT] = number; /* The rows come in `text_order`. */
    }
    Row best = {.cells[COLUMN_NUMERIC] = calls[MAX_NUMERIC]};
    int order = compare_cells(cell_value(row, COLUMN_NUMERIC), cell_value(&best, COLUMN_NUMERIC));
    if (order > 0 || (!order && row->cells[COLUMN_NUMERIC] < calls[MAX_NUMERIC]))
        calls[MAX_NUMERIC] = row->cells[COLUMN_NUMERIC];
    for (int64_t copy = 0; digit != NULL_CELL && copy < row->weight; copy++)
        calls[ORDERED_TEXT] = concatenate(calls[ORDERED_TEXT], digit);
}

static Row aggregate_of(const AggregatePlan *plan, const Row *rows, size_t start, size_t end) {
    Row out = {.weight = 1};
    int64_t calls[CALL_COUNT] = {0, NULL_CELL, NULL_CELL, NULL_CELL, NULL_CELL, NULL_CELL};
    bool has_digit[10] = {0};
    for (size_t i = start; i < end; i++) {
        for (size_t k = 0; k < plan->group.len; k++) {
            int64_t spelling = rows[i].cells[plan->group.items[k].column];
            if (i == start || spelling < out.cells[k]) out.cells[k] = spelling;
        }
        add_to_calls(calls, &rows[i]);
        if (rows[i].cells[COLUMN_TEXT] != NULL_CELL) has_digit[rows[i].cells[COLUMN_TEXT]] = true;
    }
    for (int digit = 0; digit < 10; digit++)
        if (has_digit[digit]) calls[DISTINCT_TEXT] = concatenate(calls[DISTINCT_TEXT], digit);
    memcpy(out.cells + plan->group.len, calls, plan->calls.len * sizeof *calls);
    return out;
}

static void aggregate_each_group(const Rig *rig, Bag *result) {
    const AggregatePlan *plan = &plan_root(&rig->plan)->aggregate;
    Bag rows = bag_sorted(&rig->relations[0].rows, &plan->group, &(SortKeyList){text_order, 2});
    for (size_t start = 0, end; start < rows.len; start = end) {
        end = group_end(&rows, &plan->group, start);
        list_push(NULL, result, aggregate_of(plan, rows.items, start, end));
    }
    if (!rows.len && plan->scalar) list_push(NULL, result, aggregate_of(plan, NULL, 0, 0));
    list_free(&rows);
}

static AggregateCall *add_call(Rig *rig, PlanNode *node, const char *name, int column,
                               size_t arg_count) {
    TypeId args[] = {column_types[column].id, column_types[column].id};
    AggregateCall call = {func_find(name, args, arg_count), .filter = NO_COLUMN};
    ck_assert_ptr_nonnull(call.func);
    for (size_t a = 0; a < arg_count; a++) list_push(&rig->arena, &call.args, column);
    list_push(&rig->arena, &node->types, type_of(call.func->result));
    list_push(&rig->arena, &node->aggregate.calls, call);
    return &node->aggregate.calls.items[node->aggregate.calls.len - 1];
}

static PlanNode *add_aggregate(Rig *rig, SortKeyList group) {
    PlanNode *node = rig_add(rig, PLAN_AGGREGATE);
    node->aggregate.group = group;
    node->types = (TypeList){0};
    for (size_t k = 0; k < group.len; k++)
        list_push(&rig->arena, &node->types, column_types[group.items[k].column]);
    return node;
}

START_TEST(aggregates_follow_their_input) {
    Rig rig = rig_new(_i);
    if (_i < 4) { /* More groups than a batch. */
        rig.keys = 5000;
        rig.relations[0].change_max = 2 * (size_t)BATCH_ROWS;
    }
    rig_add_scan(&rig, 1);
    SortKeyList group = _i < 4 ? (SortKeyList){&(SortKey){COLUMN_KEY}, 1} : random_keys(&rig, 2);
    for (size_t k = 0; k < group.len; k++) group.items[k].exact = !rig_below(&rig, 4);
    if (group.len == 2 && group.items[0].column == group.items[1].column) group.len = 1;
    PlanNode *node = add_aggregate(&rig, group);
    node->aggregate.scalar = !group.len && rig_below(&rig, 2);
    if (rig_below(&rig, 5)) {
        add_call(&rig, node, "count", COLUMN_INT, 0);
        add_call(&rig, node, "sum", COLUMN_INT, 1);
        add_call(&rig, node, "min", COLUMN_INT, 1);
        add_call(&rig, node, "max", COLUMN_NUMERIC, 1);
        add_call(&rig, node, "string_agg", COLUMN_TEXT, 2)->order = (SortKeyList){text_order, 2};
        add_call(&rig, node, "string_agg", COLUMN_TEXT, 2)->distinct = true;
    }
    rig.expect = aggregate_each_group;
    rig_run(&rig, _i < 4 ? 5 : 40);
}

static void first_of_each_group(const Rig *rig, Bag *result) {
    const TopKPlan *plan = &plan_root(&rig->plan)->topk;
    int64_t first = plan->offset ? plan->offset->value.i : 0;
    int64_t last = plan->limit ? first + plan->limit->value.i : INT64_MAX;
    Bag rows = bag_sorted(&rig->relations[0].rows, &plan->group, &plan->order);
    for (size_t start = 0, end; start < rows.len; start = end) {
        const Row *last_taken = NULL;
        int64_t position = 0;
        end = group_end(&rows, &plan->group, start);
        for (size_t i = start; i < end; i++) {
            Row copy = rows.items[i];
            copy.weight = 1;
            for (int64_t left = rows.items[i].weight; left; left--, position++) {
                bool ties =
                    plan->with_ties && last_taken && !compare_by(&plan->order, last_taken, &copy);
                if (position < first || (position >= last && !ties)) continue;
                if (plan->is_numbered) copy.cells[WIDTH] = position + 1;
                list_push(NULL, result, copy);
                last_taken = &rows.items[i];
            }
        }
    }
    list_free(&rows);
}

static void add_topk(Rig *rig) {
    rig_add_scan(rig, 1);
    TopKPlan *plan = &rig_add(rig, PLAN_TOPK)->topk;
    plan->group = random_keys(rig, 1);
    plan->order = random_keys(rig, 2);
    plan->with_ties = !rig_below(rig, 3);
    if (rig_below(rig, 10))
        plan->limit = expr_int(&rig->arena, TYPE_INT8, (int64_t)rig_below(rig, 8));
    if (rig_below(rig, 2))
        plan->offset = expr_int(&rig->arena, TYPE_INT8, (int64_t)rig_below(rig, 5));
    rig->expect = first_of_each_group;
}

START_TEST(top_k_follows_its_input) {
    Rig rig = rig_new(_i);
    add_topk(&rig);
    rig_run(&rig, 40);
}

START_TEST(leaders_follow_input_that_only_grows) {
    Rig rig = rig_new(_i);
    rig.append_only = true;
    add_topk(&rig);
    PlanNode *node = &rig.plan.nodes.items[1];
    int64_t limit = rig_below(&rig, 8) ? 1 + (int64_t)rig_below(&rig, 5) : LEADERS_MAX;
    node->topk =
        (TopKPlan){node->topk.group, node->topk.order, expr_int(&rig.arena, TYPE_INT8, limit),
                   .keeps_leaders = true, .is_numbered = _i % 2};
    if (node->topk.is_numbered) list_push(&rig.arena, &node->types, type_of(TYPE_INT8));
    if (_i < 4) { /* More groups than a batch. */
        rig.keys = 1500;
        rig.relations[0].change_max = 2 * (size_t)BATCH_ROWS;
        node->topk.group =
            (SortKeyList){arena_memdup(&rig.arena, &(SortKey){COLUMN_KEY}, sizeof(SortKey)), 1};
    }
    rig_run(&rig, _i < 4 ? 5 : 40);
}

START_TEST(distinct_follows_input_that_only_grows) {
    Rig rig = rig_new(_i);
    rig.append_only = true;
    rig_add_scan(&rig, 1);
    SortKey group[] = {{COLUMN_INT}, {COLUMN_TEXT, .descending = true}};
    add_aggregate(&rig, (SortKeyList){group, rig_below(&rig, 3)})->aggregate.keeps_keys = true;
    rig.expect = aggregate_each_group;
    rig_run(&rig, 40);
}

enum { MANY_ROWS = (1 << 20) + 50000, TAIL_ROWS = 100 };

/* One step's input, in batches: the keys from 0 up, and at the end the first few again. */
static void give_many_rows(Rig *rig, size_t count) {
    BatchList *batches = ARENA_NEW(&rig->arena, BatchList);
    for (size_t start = 0; start < count; start += BATCH_ROWS) {
        Batch batch = batch_new(&rig->arena, column_types, 1, BATCH_ROWS);
        for (; batch.len < BATCH_ROWS && start + batch.len < count; batch.len++)
            batch.columns->values[batch.len].i =
                (int64_t)((start + batch.len) % (count - TAIL_ROWS));
        list_push(&rig->arena, batches, batch);
    }
    PlanNode *scan = rig_add_scan(rig, 1);
    scan->types.len = scan->scan.columns.len = 1;
    rig->relations[0].input.batches = batches;
}

START_TEST(a_backfill_that_emits_early_corrects_itself) {
    Rig rig = rig_new(0);
    Storage storage = {.cache_limit = 16 * MB};
    State state = {&storage};
    give_many_rows(&rig, MANY_ROWS);
    PlanNode *node = add_aggregate(&rig, (SortKeyList){&(SortKey){COLUMN_KEY}, 1});
    add_call(&rig, node, "count", COLUMN_KEY, 0);
    Flow *flow = rig_open(&rig, &state, true);
    int64_t groups_of_size[3] = {0};
    Error err;
    flow_begin_step(flow, true);
    for (Batch batch; flow_pull(flow, &batch, &err) == OP_BATCH;)
        for (size_t i = 0; i < batch.len; i++)
            groups_of_size[batch.columns[1].values[i].i] += batch.weights[i];
    ck_assert_int_eq(groups_of_size[1], MANY_ROWS - 2 * TAIL_ROWS);
    ck_assert_int_eq(groups_of_size[2], TAIL_ROWS);
    flow_close(flow);
    state_release(&state);
    rig_release(&rig);
}

START_TEST(top_k_of_a_long_query_keeps_little) {
    enum { ROWS = 200000, GREATEST = ROWS - TAIL_ROWS - 1 };
    Rig rig = rig_new(0);
    Storage storage = {0};
    State state = {&storage};
    Bag result = {0};
    give_many_rows(&rig, ROWS);
    PlanNode *node = rig_add(&rig, PLAN_TOPK);
    node->types.len = 1;
    node->topk = (TopKPlan){.order = {&(SortKey){COLUMN_KEY, .descending = true}, 1},
                            .limit = expr_int(&rig.arena, TYPE_INT8, 2),
                            .offset = expr_int(&rig.arena, TYPE_INT8, 1)};
    Flow *flow = rig_open(&rig, &state, false);
    rig_step(&rig, flow, true, &result);
    check_bags(&result, &(Bag){(Row[]){{{GREATEST - 1}, 1}, {{GREATEST - 2}, 1}}, 2});
    ck_assert_uint_lt(run_memory_bytes(), 4 * KB);
    list_free(&result);
    flow_close(flow);
    state_release(&state);
    rig_release(&rig);
}

void unit_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, aggregates_follow_their_input, 0, 120);
    tcase_add_loop_test(tests, top_k_follows_its_input, 0, 200);
    tcase_add_loop_test(tests, leaders_follow_input_that_only_grows, 0, 100);
    tcase_add_loop_test(tests, distinct_follows_input_that_only_grows, 0, 30);
    tcase_add_test(tests, a_backfill_that_emits_early_corrects_itself);
    tcase_add_test(tests, top_k_of_a_long_query_keeps_little);
}
