/* Sessions, against a scan of the sorted times. */
#include "flow_rig.h"

const char *const unit_name = "sessions";

static void scan_sorted_times(const Rig *rig, Bag *result) {
    const SessionsPlan *plan = &plan_root(&rig->plan)->sessions;
    size_t width = plan->key.len;
    SortKeyList key = {&(SortKey){COLUMN_KEY}, width}, time = {&(SortKey){COLUMN_INT}, 1};
    Bag rows = bag_sorted(&rig->relations[0].rows, &key, &time);
    for (size_t i = 0; i < rows.len; i++) {
        int64_t of = rows.items[i].cells[COLUMN_KEY], at = rows.items[i].cells[COLUMN_INT];
        if (at == NULL_CELL) continue;
        Row *session = result->len ? &result->items[result->len - 1] : NULL;
        if (!session || (width && session->cells[0] != of) ||
            at - session->cells[width + 1] >= plan->gap) {
            list_push(NULL, result, (Row){{of}, 1});
            session = &result->items[result->len - 1];
            session->cells[width] = at;
        }
        session->cells[width + 1] = at;
    }
    list_free(&rows);
}

static void add_sessions(Rig *rig, bool has_key, int64_t gap) {
    static Type ints[] = {{TYPE_INT4, -1}, {TYPE_INT4, -1}, {TYPE_INT4, -1}};
    static int columns[] = {COLUMN_KEY, COLUMN_INT};
    static SortKey key;
    PlanNode *node = rig_add_scan(rig, 1);
    node->scan.columns = (IntList){columns + !has_key, 1 + has_key};
    node->types = (TypeList){ints, 1 + has_key};
    node = rig_add(rig, PLAN_SESSIONS);
    node->types = (TypeList){ints, 2 + has_key};
    node->sessions = (SessionsPlan){{&key, has_key}, gap};
    rig->expect = scan_sorted_times;
}

START_TEST(sessions_merge_and_split) {
    Rig rig = rig_new(_i);
    rig.ints = 10 + rig_below(&rig, 300);
    rig.relations[0].change_max = 2 + rig_below(&rig, 40);
    add_sessions(&rig, _i & 1, 1 + (int64_t)rig_below(&rig, 20));
    rig_run(&rig, 30);
}

START_TEST(there_may_be_more_sessions_than_a_batch) {
    Rig rig = rig_new(_i);
    rig.ints = 30000;
    rig.relations[0].change_max = 4 * (size_t)BATCH_ROWS;
    add_sessions(&rig, _i & 1, 5);
    rig_run(&rig, 5);
}

void unit_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, sessions_merge_and_split, 0, 200);
    tcase_add_loop_test(tests, there_may_be_more_sessions_than_a_batch, 0, 4);
}
