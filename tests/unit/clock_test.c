/* The temporal filter, against a bound that is a made-up function of the clock. */
#include "flow_rig.h"

const char *const unit_name = "clock";

enum { PERIOD = 10, FALL = 7, SLACK = 2 * PERIOD };

static Env env;
static bool wobbles;

/* It stands still for some ticks at a time and, if it wobbles, falls at the end of each period. */
static int64_t bound_at(int64_t tick) {
    return (tick - SLACK + (wobbles ? tick % PERIOD * FALL / PERIOD : 0)) / 2;
}

static bool read_bound(Call *call, const Datum *args, Datum *out) {
    out->i = bound_at(call->env->tick);
    return true;
}

static const Func bound_func = {"bound", .result = TYPE_INT4, .volatility = FUNC_STABLE,
                                .scalar = read_bound};

static void test_rows(const Rig *rig, int64_t tick, Bag *result) {
    const ClockPlan *plan = &plan_root(&rig->plan)->clock;
    const Bag *rows = &rig->relations[0].rows;
    for (size_t i = 0; i < rows->len; i++) {
        Row row = rows->items[i];
        int order = compare_cells(row.cells[COLUMN_INT], bound_at(tick));
        bool holds = order ? (order > 0) == plan->greater : plan->or_equal;
        bool is_null = row.cells[COLUMN_INT] == NULL_CELL;
        if (plan->flags) row.cells[WIDTH] = is_null ? NULL_CELL : holds;
        if (plan->flags || (holds && !is_null)) list_push(NULL, result, row);
    }
}

static void expect_now(const Rig *rig, Bag *result) { test_rows(rig, env.tick, result); }

static Flow *open_flow(Rig *rig, State *state) {
    Error err;
    Flow *flow = flow_open(&rig->plan, (FlowHost){rig, rig_input, &env, state, true}, &err);
    ck_assert_msg(flow, "%s", err.message);
    return flow;
}

static void add_clock(Rig *rig, int variant) {
    static Type flagged[WIDTH + 1];
    memcpy(flagged, column_types, sizeof column_types);
    flagged[WIDTH] = type_of(TYPE_BOOL);
    wobbles = variant & 8;
    rig_add_scan(rig, 1);
    PlanNode *node = rig_add(rig, PLAN_CLOCK);
    node->clock = (ClockPlan){
        COLUMN_INT,          expr_call(&rig->arena, &bound_func, type_of(TYPE_INT4), NULL, 0),
        variant & 1,         variant & 2,
        variant & 4,         wobbles ? SLACK : 0,
        wobbles ? PERIOD : 0};
    node->types = (TypeList){flagged, WIDTH + node->clock.flags};
    rig->expect = expect_now;
}

/* It is stepped only when it has input or asks to be, and must be right in every tick. */
START_TEST(a_temporal_filter_follows_the_clock) {
    Rig rig = rig_new(_i);
    rig.ints = 100;
    add_clock(&rig, _i);
    Storage storage = {.cache_limit = rig_below(&rig, 2)};
    State state = {&storage};
    Bag result = {0};
    Flow *flow = open_flow(&rig, &state);
    for (env.tick = SLACK; env.tick < 300; env.tick += rig_below(&rig, 20) ? 1 : 15) {
        bool is_first = env.tick == SLACK;
        bool has_input = is_first || (env.tick < 240 && !rig_below(&rig, 8));
        rig.relations[0].input.layout = &rig.relations[0].layout;
        if (has_input) change_relation(&rig, &rig.relations[0], !is_first && !rig.append_only);
        if (has_input || flow_wake_at(flow) <= env.tick) rig_step(&rig, flow, is_first, &result);
        rig_check(&rig, &result);
        if (rig_below(&rig, 30)) continue;
        flow_flush(flow);
        flow_close(flow);
        flow = open_flow(&rig, &state);
    }
    ck_assert_int_eq(flow_wake_at(flow), NO_WAKE);
    flow_close(flow);
    state_release(&state);
    list_free(&result);
    rig_release(&rig);
}

void unit_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_temporal_filter_follows_the_clock, 0, 96);
}
