/* Range scans, sorting, limits, unions and faults. */
#include "flow_rig.h"

const char *const unit_name = "flow";

static void fill(Rig *rig) {
    for (int step = 0; step < 12; step++) {
        Relation *relation = rig->relations;
        change_relation(rig, relation, !rig->append_only);
        run_list_release(relation->input.before);
        run_list_release(relation->input.change);
    }
}

static const Expr *random_bound(Rig *rig) {
    if (!rig_below(rig, 12)) return expr_const(&rig->arena, type_of(TYPE_INT8), NULL);
    return expr_int(&rig->arena, TYPE_INT8, (int64_t)rig_below(rig, 4));
}

/* Whether `cell` is on the `side` (1 or -1) of the bound that it keeps. */
static bool is_within(int64_t cell, ScanBound bound, int side) {
    if (!bound.value) return true;
    if (cell == NULL_CELL || bound.value->is_null) return false;
    int order = compare_cells(cell, bound.value->value.i);
    return order == side || (!order && bound.inclusive);
}

static bool is_in_range(const ScanPlan *scan, const SortKey *keys, const Row *row) {
    for (size_t k = 0; k < scan->equal.len; k++)
        if (!is_within(row->cells[keys[k].column], (ScanBound){scan->equal.items[k], true}, 0))
            return false;
    if (!scan->lower.value && !scan->upper.value) return true;
    int64_t cell = row->cells[keys[scan->equal.len].column];
    return is_within(cell, scan->lower, 1) && is_within(cell, scan->upper, -1);
}

START_TEST(a_scan_reads_its_range_in_order) {
    Rig rig = rig_new(_i);
    SortKey keys[] = {{COLUMN_KEY, rig_below(&rig, 2), rig_below(&rig, 2)},
                      {COLUMN_INT, rig_below(&rig, 2), rig_below(&rig, 2)}};
    rig.keys = rig.ints = 4;
    rig.relations[0].change_max = 40;
    rig.relations[0].layout.key = (SortKeyList){keys, 2};
    fill(&rig);
    Bag all = bag_sorted(&rig.relations[0].rows, &(SortKeyList){keys, 2}, &(SortKeyList){0});
    ScanPlan *scan = &rig_add_scan(&rig, 1)->scan;
    for (int round = 0; round < 40; round++) {
        *scan = (ScanPlan){1, scan->columns, .backward = rig_below(&rig, 2)};
        for (size_t left = rig_below(&rig, 3); left; left--)
            list_push(&rig.arena, &scan->equal, random_bound(&rig));
        if (scan->equal.len < 2 && rig_below(&rig, 2))
            scan->lower = (ScanBound){random_bound(&rig), rig_below(&rig, 2)};
        if (scan->equal.len < 2 && rig_below(&rig, 2))
            scan->upper = (ScanBound){random_bound(&rig), rig_below(&rig, 2)};
        Bag got = rig_query(&rig), expected = {0};
        for (size_t i = 0; i < all.len; i++) {
            const Row *row = &all.items[scan->backward ? all.len - 1 - i : i];
            if (is_in_range(scan, keys, row)) list_push(&rig.arena, &expected, *row);
        }
        check_bags(&got, &expected);
        list_free(&got);
    }
    list_free(&all);
    rig_release(&rig);
}

START_TEST(a_limit_counts_the_copies_of_sorted_rows) {
    Rig rig = rig_new(_i);
    rig.relations[0].change_max = _i % 4 ? 10 : 600;
    fill(&rig);
    SortKeyList order = random_keys(&rig, 3);
    int64_t skip = (int64_t)rig_below(&rig, rig.relations[0].rows.len + 2);
    int64_t left = (int64_t)rig_below(&rig, 2 * rig.relations[0].rows.len + 2);
    rig_add_scan(&rig, 1);
    rig_add(&rig, PLAN_SORT)->sort.order = order;
    rig_add(&rig, PLAN_LIMIT)->limit =
        (LimitPlan){expr_int(&rig.arena, TYPE_INT8, left), expr_int(&rig.arena, TYPE_INT8, skip)};
    Bag got = rig_query(&rig), expected = {0};
    Bag all = bag_sorted(&rig.relations[0].rows, &order, &(SortKeyList){0});
    for (size_t i = 0; i < all.len; i++) {
        Row row = all.items[i];
        int64_t skipped = MIN(skip, row.weight);
        row.weight = MIN(row.weight - skipped, left);
        skip -= skipped;
        left -= row.weight;
        if (row.weight) list_push(&rig.arena, &expected, row);
    }
    check_bags(&got, &expected);
    list_free(&got);
    list_free(&all);
    rig_release(&rig);
}

static void first_twice_and_second(const Rig *rig, Bag *result) {
    for (int input = 0; input < 3; input++) {
        const Bag *rows = &rig->relations[input % 2].rows;
        for (size_t i = 0; i < rows->len; i++) list_push(NULL, result, rows->items[i]);
    }
}

START_TEST(a_union_adds_up_its_inputs) {
    Rig rig = rig_new(_i);
    rig_add_scan(&rig, 1);
    rig_add_scan(&rig, 2);
    rig_add(&rig, PLAN_UNION)->inputs = (IntList){(int[]){0, 1, 0}, 3};
    rig.expect = first_twice_and_second;
    rig_run(&rig, 10);
}

static void quotients(const Rig *rig, Bag *result) {
    const Bag *rows = &rig->relations[0].rows;
    for (size_t i = 0; i < rows->len; i++) {
        int64_t a = rows->items[i].cells[COLUMN_INT], b = rows->items[i].cells[COLUMN_KEY];
        if (a == NULL_CELL || b == NULL_CELL)
            list_push(NULL, result, (Row){{NULL_CELL}, rows->items[i].weight});
        else if (b)
            list_push(NULL, result, (Row){{a / b}, rows->items[i].weight});
    }
}

static void check_faults(const Rig *rig, const RunList *faults) {
    const Bag *rows = &rig->relations[0].rows;
    Cursor cursor = {0};
    size_t live = 0, expected = 0;
    for (size_t i = 0; i < rows->len; i++)
        expected += !rows->items[i].cells[COLUMN_KEY] && rows->items[i].cells[COLUMN_INT] >= 0;
    cursor_open(&cursor, faults, NULL, &(Error){0});
    cursor_scan(&cursor, (Bytes){0});
    for (Entry entry; cursor_next(&cursor, &entry); live++)
        unit_check(entry.weight > 0 && memmem(entry.ptr, entry.len, "22012", 5));
    cursor_close(&cursor);
    ck_assert_uint_eq(live, expected);
}

START_TEST(a_fault_lasts_as_long_as_its_row) {
    Rig rig = rig_new(_i);
    Type int4 = type_of(TYPE_INT4);
    const Expr *args[] = {expr_column(&rig.arena, int4, COLUMN_INT),
                          expr_column(&rig.arena, int4, COLUMN_KEY)};
    const Func *divide = func_find("/", (TypeId[]){TYPE_INT4, TYPE_INT4}, 2);
    rig_add_scan(&rig, 1);
    PlanNode *map = rig_add(&rig, PLAN_MAP);
    map->types.len = 1;
    list_push(&rig.arena, &map->map.outputs, expr_call(&rig.arena, divide, int4, args, 2));
    rig.expect = quotients;

    Storage storage = {0};
    State state = {&storage};
    Bag result = {0};
    RunList *faults = NULL;
    Flow *flow = rig_open(&rig, &state, true);
    for (int step = 0; step < 20; step++) {
        change_relation(&rig, rig.relations, true);
        rig_step(&rig, flow, !step, &result);
        rig_check(&rig, &result);
        run_list_append(&faults, flow_take_faults(flow));
        check_faults(&rig, faults);
    }
    flow_close(flow);
    run_list_release(faults);
    list_free(&result);
    rig_release(&rig);
}

void unit_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_scan_reads_its_range_in_order, 0, 30);
    tcase_add_loop_test(tests, a_limit_counts_the_copies_of_sorted_rows, 0, 24);
    tcase_add_loop_test(tests, a_union_adds_up_its_inputs, 0, 4);
    tcase_add_loop_test(tests, a_fault_lasts_as_long_as_its_row, 0, 8);
}
