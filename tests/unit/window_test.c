/* The window operator against the definitions of its functions, and how few rows a change reads. */
#include "window_model.h"

const char *const unit_name = "window";

static FrameBound bound_of(Rig *rig, FrameEdge edge, int64_t offset) {
    bool has_offset = edge == EDGE_PRECEDING || edge == EDGE_FOLLOWING;
    return (FrameBound){edge, has_offset ? expr_int(&rig->arena, TYPE_INT8, offset) : NULL};
}

static Frame random_frame(Rig *rig) {
    FrameEdge start = (FrameEdge)below(rig, EDGE_UNBOUNDED_FOLLOWING);
    FrameEdge end = below(rig, 8) ? (FrameEdge)(1 + below(rig, 3)) : EDGE_UNBOUNDED_FOLLOWING;
    Frame frame = {rig->window->order.len ? (FrameUnit)below(rig, 3) : FRAME_ROWS};
    frame.start = bound_of(rig, start, below(rig, below(rig, 4) ? 4 : 30));
    frame.end = bound_of(rig, MAX(start, end), below(rig, below(rig, 4) ? 4 : 30));
    if (below(rig, 2)) frame.exclusion = (FrameExclusion)below(rig, 4);
    return frame;
}

static void add_random_call(Rig *rig) {
    static const struct {
        const char *name;
        size_t args;
    } funcs[] = {{"row_number", 0}, {"rank", 0},      {"dense_rank", 0},  {"percent_rank", 0},
                 {"cume_dist", 0},  {"ntile", 1},     {"lag", 1},         {"lag", 3},
                 {"lead", 1},       {"lead", 2},      {"first_value", 1}, {"last_value", 1},
                 {"nth_value", 2},  {"nth_value", 2}, {"count", 0},       {"count", 1},
                 {"sum", 1},        {"min", 1},       {"max", 1},         {"digest", 1}};
    size_t which = (size_t)below(rig, COUNT_OF(funcs));
    const Func *func = find_func(funcs[which].name, funcs[which].args);
    int offset = func->window == WINDOW_NTILE || below(rig, 4) ? CONSTANT : OFFSET;
    WindowCall *call = add_call(rig, func, offset, random_frame(rig));
    if (func->kind == FUNC_AGGREGATE && !below(rig, 3)) call->filter = PASSES;
}

static int64_t random_cell(Rig *rig, int64_t bound) {
    return below(rig, 12) ? below(rig, bound) : NIL;
}

/* With a small `spread` there are many peers, and with the smallest many copies. */
static void insert_random(Rig *rig, int64_t spread) {
    Row row = {.cells[CONSTANT] = rig->constant};
    int64_t bounds[STORED] = {2, spread, MIN(spread, 20), 2, MIN(spread, 6)};
    for (int c = 0; c < STORED; c++) row.cells[c] = random_cell(rig, bounds[c]);
    for (int64_t copies = below(rig, 20) ? 1 : 1 + below(rig, 20); copies--;) {
        rig->rows[rig->count++] = row;
        change_row(rig, &row, 1);
    }
}

static void delete_random(Rig *rig) {
    Row *row = &rig->rows[below(rig, (int64_t)rig->count)];
    change_row(rig, row, -1);
    *row = rig->rows[--rig->count];
}

static void update_random(Rig *rig) {
    Row *row = &rig->rows[below(rig, (int64_t)rig->count)];
    change_row(rig, row, -1);
    row->cells[VALUE] = random_cell(rig, 20);
    change_row(rig, row, 1);
}

static void change_randomly(Rig *rig, int64_t spread) {
    for (int64_t changes = 1 + below(rig, below(rig, 4) ? 3 : 15); changes--;) {
        int64_t kind = below(rig, 3);
        if (!rig->count || (!kind && rig->count < ROWS_MAX / 2))
            insert_random(rig, spread);
        else if (kind == 1)
            update_random(rig);
        else
            delete_random(rig);
    }
}

START_TEST(matches_the_definitions) {
    static const int64_t constants[] = {1, 2, 3, 2, 20, 0, -2}, spreads[] = {1, 8, 60, 200, 1000};
    Rig *rig = rig_new((uint64_t)_i, constants[(size_t)_i % COUNT_OF(constants)]);
    int64_t spread = spreads[(size_t)_i % COUNT_OF(spreads)];
    if (below(rig, 2)) list_push(&rig->arena, &rig->window->partition, (SortKey){PART});
    SortKey order = {ORDER, .descending = below(rig, 2)};
    order.nulls_first = below(rig, 2);
    if (below(rig, 10)) list_push(&rig->arena, &rig->window->order, order);
    for (int64_t calls = below(rig, 3) ? 1 : CALLS_MAX; calls--;) add_random_call(rig);
    for (int64_t rows = below(rig, 120); rows--;) insert_random(rig, spread);
    for (int round = 0; round < 16; round++) {
        if (round % 5 == 0) reopen(rig, true);
        step(rig);
        if (round % 3 == 0) check_against_model(rig);
        change_randomly(rig, spread);
    }
    while (rig->count) delete_random(rig);
    step(rig);
    check_against_model(rig);
    for (size_t s = 0; s < rig->state.spines.len; s++) {
        RunList *runs = spine_snapshot(rig->state.spines.items[s].spine);
        ck_assert(cancels(runs, NULL));
        run_list_release(runs);
    }
    rig_free(rig);
}
END_TEST

/* Counting work: an aggregate over the current row alone is given each row that is swept. */

static int64_t rows_swept;

static void count_swept(uint8_t *const *states, size_t offset, const Vec *args,
                        const int64_t *weights, size_t len) {
    rows_swept += *weights > 0;
}
static bool no_result(Call *call, const void *state, Datum *out) { return call_return_null(call); }
static void no_save(const void *state, Buf *out) {}
static void no_load(void *state, Reader *in) {}

static const Accumulator meter = {1, count_swept, no_result, no_save, no_load};
static const Func meter_func = {"meter", {0}, TYPE_INT8, FUNC_AGGREGATE, .accumulator = &meter};

enum { LARGE = 20000, MIDDLE = LARGE + 1, LAST = 2 * LARGE };

static const struct {
    const char *name;
    size_t args;
    FrameUnit unit;
    FrameEdge start, end; /* By three, if they have an offset. */
    int64_t order;        /* Of the row that is added and removed; the others' are even. */
    size_t changed;       /* How many other rows' results it alters. */
} local_cases[] = {
    {"lag", 1, .order = MIDDLE, .changed = 1},
    {"lead", 2, .order = MIDDLE, .changed = 2},
    {"row_number", 0, .order = LAST},
    {"rank", 0, .order = LAST},
    {"dense_rank", 0, .order = LARGE},
    {"sum", 1, FRAME_RANGE, EDGE_UNBOUNDED_PRECEDING, EDGE_CURRENT_ROW, LAST},
    {"max", 1, FRAME_ROWS, EDGE_UNBOUNDED_PRECEDING, EDGE_CURRENT_ROW, MIDDLE},
    {"first_value", 1, FRAME_RANGE, EDGE_UNBOUNDED_PRECEDING, EDGE_CURRENT_ROW, MIDDLE},
    {"last_value", 1, FRAME_RANGE, EDGE_UNBOUNDED_PRECEDING, EDGE_CURRENT_ROW, MIDDLE},
    {"sum", 1, FRAME_ROWS, EDGE_PRECEDING, EDGE_FOLLOWING, MIDDLE, 6},
    {"min", 1, FRAME_RANGE, EDGE_PRECEDING, EDGE_FOLLOWING, MIDDLE, 4},
    {"digest", 1, FRAME_GROUPS, EDGE_PRECEDING, EDGE_CURRENT_ROW, MIDDLE, 3},
};

START_TEST(a_change_sweeps_only_its_neighbours) {
    const __typeof__(*local_cases) *test = &local_cases[_i];
    Rig *rig = rig_new(0, 2);
    list_push(&rig->arena, &rig->window->order, (SortKey){ORDER});
    add_call(rig, find_func(test->name, test->args), CONSTANT,
             (Frame){test->unit, bound_of(rig, test->start, 3), bound_of(rig, test->end, 3)});
    add_call(rig, &meter_func, CONSTANT,
             (Frame){FRAME_ROWS, {EDGE_CURRENT_ROW}, {EDGE_CURRENT_ROW}});
    for (int64_t i = 0; i < LARGE; i++) change_row(rig, &(Row){{0, 2 * i, i}}, 1);
    reopen(rig, true);
    rows_swept = 0;
    step(rig);
    ck_assert_int_eq(rows_swept, LARGE);
    for (int64_t weight = 1; weight >= -1; weight -= 2) {
        reopen(rig, true);
        change_row(rig, &(Row){{0, test->order, -1}}, weight);
        rows_swept = 0;
        step(rig);
        ck_assert_int_lt(rows_swept, 300);
        ck_assert_uint_eq(rig->last_emitted, 1 + 2 * test->changed);
    }
    rig_free(rig);
}
END_TEST

START_TEST(skips_between_changes_and_among_copies) {
    Rig *rig = rig_new(0, 1);
    list_push(&rig->arena, &rig->window->order, (SortKey){ORDER});
    add_call(rig, &meter_func, CONSTANT,
             (Frame){FRAME_ROWS, {EDGE_CURRENT_ROW}, {EDGE_CURRENT_ROW}});
    for (int64_t i = 0; i < 4; i++) change_row(rig, &(Row){{0, i}}, LARGE / 4);
    reopen(rig, true);
    step(rig);
    for (int64_t i = 0; i < 4; i++) change_row(rig, &(Row){{0, i}}, i % 2 ? 1 : -1);
    rows_swept = 0;
    step(rig);
    ck_assert_int_lt(rows_swept, 400);
    ck_assert_uint_eq(rig->last_emitted, 4);
    rig_free(rig);
}
END_TEST

void unit_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, matches_the_definitions, 0, 600);
    tcase_add_loop_test(tests, a_change_sweeps_only_its_neighbours, 0, COUNT_OF(local_cases));
    tcase_add_test(tests, skips_between_changes_and_among_copies);
}
