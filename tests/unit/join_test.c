/* Every kind of join, against nested loops. */
#include "flow_rig.h"

const char *const unit_name = "join";

enum { JOIN_KINDS = JOIN_ANTI + 1 };

static bool rows_match(const JoinPlan *join, const Row *left, const Row *right) {
    for (size_t k = 0; k < join->keys.len; k++) {
        JoinKey key = join->keys.items[k];
        int64_t x = key.exact ? left->cells[key.left] : cell_value(left, key.left);
        int64_t y = key.exact ? right->cells[key.right] : cell_value(right, key.right);
        if (x != y || (x == NULL_CELL && !key.nulls_match)) return false;
    }
    return true;
}

static bool meets_threshold(const PlanNode *node, const Row *left, const Row *right) {
    if (node->kind == PLAN_JOIN) return true;
    const ThresholdPlan *plan = &node->threshold;
    int64_t x = cell_value(left, plan->left), y = cell_value(right, plan->right);
    return x != NULL_CELL && y != NULL_CELL && (x == y ? plan->or_equal : (x > y) == plan->greater);
}

static Row pair_of(const Row *left, const Row *right) {
    Row row = {.weight = (left ? left->weight : 1) * (right ? right->weight : 1)};
    for (size_t c = 0; c < WIDTH; c++) {
        row.cells[c] = left ? left->cells[c] : NULL_CELL;
        row.cells[WIDTH + c] = right ? right->cells[c] : NULL_CELL;
    }
    return row;
}

static const Bag *input_rows(const Rig *rig, int input) {
    const PlanNode *scan = &rig->plan.nodes.items[plan_root(&rig->plan)->inputs.items[input]];
    return &rig->relations[scan->scan.relation - 1].rows;
}

static void nested_loops(const Rig *rig, Bag *result) {
    const PlanNode *node = plan_root(&rig->plan);
    const JoinPlan *join = node->kind == PLAN_JOIN ? &node->join : &node->threshold.join;
    const Bag *lefts = input_rows(rig, 0), *rights = input_rows(rig, 1);
    JoinKind kind = join->kind;
    bool *matched = mem_zalloc(rights->len);
    for (size_t l = 0; l < lefts->len; l++) {
        const Row *left = &lefts->items[l];
        bool any = false;
        for (size_t r = 0; r < rights->len; r++) {
            if (!rows_match(join, left, &rights->items[r]) ||
                !meets_threshold(node, left, &rights->items[r]))
                continue;
            any = matched[r] = true;
            if (kind < JOIN_SEMI) list_push(NULL, result, pair_of(left, &rights->items[r]));
        }
        if (kind == (any ? JOIN_SEMI : JOIN_ANTI)) list_push(NULL, result, *left);
        if (!any && (kind == JOIN_LEFT || kind == JOIN_FULL))
            list_push(NULL, result, pair_of(left, NULL));
    }
    for (size_t r = 0; r < rights->len; r++)
        if (!matched[r] && (kind == JOIN_RIGHT || kind == JOIN_FULL))
            list_push(NULL, result, pair_of(NULL, &rights->items[r]));
    free(matched);
}

static void add_input(Rig *rig, uint32_t relation, const JoinKeyList *keys) {
    bool arranged = rig_below(rig, 2);
    rig_add_scan(rig, relation)->scan.arranged = arranged;
    for (size_t k = 0; arranged && k < keys->len; k++) {
        JoinKey key = keys->items[k];
        list_push(&rig->arena, &rig->relations[relation - 1].layout.key,
                  (SortKey){relation == 1 ? key.left : key.right, .exact = key.exact});
    }
}

static void add_join(Rig *rig, JoinPlan join, bool with_itself) {
    if (with_itself) {
        rig_add_scan(rig, 1);
    } else {
        add_input(rig, 1, &join.keys);
        add_input(rig, 2, &join.keys);
    }
    PlanNode *node = rig_add(rig, PLAN_JOIN);
    list_push(&rig->arena, &node->inputs, node->inputs.items[0]);
    node->inputs.items[0] = 0;
    node->join = join;
    for (size_t c = 0; join.kind < JOIN_SEMI && c < WIDTH; c++)
        list_push(&rig->arena, &node->types, column_types[c]);
    rig->expect = nested_loops;
}

static JoinKeyList random_join_keys(Rig *rig) {
    JoinKeyList keys = {0};
    for (size_t left = rig_below(rig, 3); left; left--) {
        int column = (int)rig_below(rig, WIDTH);
        int other = column == COLUMN_KEY && rig_below(rig, 2) ? COLUMN_INT : column;
        list_push(&rig->arena, &keys,
                  (JoinKey){column, other, rig_below(rig, 2), !rig_below(rig, 4)});
    }
    return keys;
}

START_TEST(a_join_follows_its_inputs) {
    Rig rig = rig_new(_i);
    JoinPlan join = {(JoinKind)(_i % JOIN_KINDS), random_join_keys(&rig)};
    add_join(&rig, join, !rig_below(&rig, 5));
    rig_run(&rig, rig.append_only ? 12 : 30);
}

START_TEST(one_key_may_have_more_rows_than_a_batch) {
    Rig rig = rig_new(_i);
    JoinKey key = {COLUMN_KEY, COLUMN_KEY};
    rig.keys = 1;
    rig.ints = 100000;
    rig.append_only = false;
    rig.relations[_i / JOIN_KINDS].change_max = 3 * (size_t)BATCH_ROWS;
    rig.relations[!(_i / JOIN_KINDS)].change_max = 1;
    add_join(&rig, (JoinPlan){(JoinKind)(_i % JOIN_KINDS), {&key, 1}}, false);
    rig_run(&rig, 6);
}

/* Over the two nodes that the plan has. */
static PlanNode *add_pairing(Rig *rig, PlanKind kind) {
    PlanNode *node = rig_add(rig, kind);
    node->inputs.items[0] = 0;
    list_push(&rig->arena, &node->inputs, 1);
    for (size_t c = 0; kind != PLAN_THRESHOLD && c < WIDTH; c++)
        list_push(&rig->arena, &node->types, column_types[c]);
    return node;
}

/* The first few seeds have no keys, and changes of several batches. */
static void run_inequality(Rig *rig, PlanKind kind, JoinKind join, int column, int seed) {
    ThresholdPlan plan = {{join}, column, column, seed & 2, seed & 4};
    bool is_large = seed < 8;
    if (is_large) rig->relations[0].change_max = 3 * (size_t)BATCH_ROWS;
    if (is_large) rig->ints = 100000;
    if (!is_large) plan.join.keys = random_join_keys(rig);
    rig_add_scan(rig, 1);
    rig_add_scan(rig, 2);
    add_pairing(rig, kind)->threshold = plan;
    rig_run(rig, is_large ? 6 : 30);
}

START_TEST(a_threshold_follows_its_inputs) {
    Rig rig = rig_new(_i);
    rig.expect = nested_loops;
    run_inequality(&rig, PLAN_THRESHOLD, _i & 1 ? JOIN_SEMI : JOIN_ANTI,
                   (int)rig_below(&rig, WIDTH), _i);
}

/* Whether `a` is a better ASOF match than `b`. */
static bool is_nearer(const ThresholdPlan *plan, const Row *a, const Row *b) {
    int64_t x = cell_value(a, plan->right), y = cell_value(b, plan->right);
    return x == y ? compare_rows(a, b) > 0 : (x > y) == plan->greater;
}

static void nearest_rows(const Rig *rig, Bag *result) {
    const PlanNode *node = plan_root(&rig->plan);
    const ThresholdPlan *plan = &node->threshold;
    const Bag *lefts = input_rows(rig, 0), *rights = input_rows(rig, 1);
    for (size_t l = 0; l < lefts->len; l++) {
        const Row *left = &lefts->items[l], *best = NULL;
        for (size_t r = 0; r < rights->len; r++) {
            const Row *right = &rights->items[r];
            if (rows_match(&plan->join, left, right) && meets_threshold(node, left, right) &&
                (!best || is_nearer(plan, right, best)))
                best = right;
        }
        Row pair = pair_of(left, best);
        pair.weight = left->weight;
        if (best || plan->join.kind == JOIN_LEFT) list_push(NULL, result, pair);
    }
}

START_TEST(an_asof_join_follows_its_inputs) {
    Rig rig = rig_new(_i);
    int column = rig_below(&rig, 2) ? COLUMN_INT : (int)rig_below(&rig, WIDTH);
    rig.expect = nearest_rows;
    run_inequality(&rig, PLAN_ASOF, _i & 1 ? JOIN_INNER : JOIN_LEFT, column, _i);
}

/* The condition, if there is one, is that the left int is less than the right one. */
static void look_up_new_rows(const Rig *rig, Bag *result) {
    const LookupPlan *plan = &plan_root(&rig->plan)->lookup;
    const Bag *lefts = input_rows(rig, 0), *rights = input_rows(rig, 1);
    for (size_t l = 0; l < lefts->len; l++) {
        const Row *left = &lefts->items[l];
        size_t before = result->len;
        for (size_t r = 0; r < rights->len; r++) {
            const Row *right = &rights->items[r];
            int64_t x = left->cells[COLUMN_INT], y = right->cells[COLUMN_INT];
            if (rows_match(&plan->join, left, right) &&
                (!plan->condition || (x != NULL_CELL && x < y)))
                list_push(NULL, result, pair_of(left, right));
        }
        if (result->len == before && plan->join.kind == JOIN_LEFT)
            list_push(NULL, result, pair_of(left, NULL));
    }
}

static const Expr *left_int_is_less(Arena *arena) {
    Type type = column_types[COLUMN_INT];
    const Expr *args[] = {expr_column(arena, type, COLUMN_INT),
                          expr_column(arena, type, WIDTH + COLUMN_INT)};
    const Func *less = func_find("<", (TypeId[]){type.id, type.id}, 2);
    return expr_call(arena, less, type_of(TYPE_BOOL), args, 2);
}

START_TEST(a_lookup_join_emits_only_for_new_left_rows) {
    Rig rig = rig_new(_i);
    LookupPlan plan = {{_i & 1 ? JOIN_INNER : JOIN_LEFT, random_join_keys(&rig)},
                       _i & 2 ? left_int_is_less(&rig.arena) : NULL};
    bool is_large = _i < 8;
    if (is_large) rig.relations[1].change_max = 2 * (size_t)BATCH_ROWS;
    if (is_large) rig.ints = 100000;
    rig_add_scan(&rig, 1);
    add_input(&rig, 2, &plan.join.keys);
    add_pairing(&rig, PLAN_LOOKUP)->lookup = plan;
    rig.expect = look_up_new_rows;
    Storage storage = {0};
    State state = {&storage};
    for (int step = 0; step < (is_large ? 5 : 30); step++) {
        Bag result = {0};
        Flow *flow = rig_open(&rig, &state, true);
        rig.relations[0].rows.len = 0;
        change_relation(&rig, &rig.relations[0], false);
        change_relation(&rig, &rig.relations[1], step && !rig.append_only);
        rig_step(&rig, flow, !step, &result);
        for (size_t i = 0; i < result.len; i++) unit_check(result.items[i].weight > 0);
        rig_check(&rig, &result);
        list_free(&result);
        flow_close(flow);
    }
    state_release(&state);
    rig_release(&rig);
}

void unit_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, an_asof_join_follows_its_inputs, 0, 160);
    tcase_add_loop_test(tests, a_lookup_join_emits_only_for_new_left_rows, 0, 80);
    tcase_add_loop_test(tests, a_threshold_follows_its_inputs, 0, 120);
    tcase_add_loop_test(tests, a_join_follows_its_inputs, 0, 30 * JOIN_KINDS);
    tcase_add_loop_test(tests, one_key_may_have_more_rows_than_a_batch, 0, 2 * JOIN_KINDS);
}
