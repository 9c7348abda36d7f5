/* The window operator against the definitions of its functions, and how few rows a change reads. */
#include "arrangements/builder.h"
#include "arrangements/cursor.h"
#include "dataflow/flow.h"
#include "unit.h"

const char *const unit_name = "window";

/* The table's columns, then the constant that the plan adds. */
enum { PART, ORDER, VALUE, PASSES, OFFSET, STORED, CONSTANT = STORED, WIDTH };
enum { CALLS_MAX = 3, ROWS_MAX = 2000, NIL = INT32_MIN };

typedef struct Row {
    int64_t cells[WIDTH];
} Row;

typedef struct Rig {
    Arena arena;
    uint64_t seed;
    PlanNode nodes[3];
    Plan plan;
    WindowPlan *window;
    int64_t constant;
    Layout input, output;
    Env env;
    Storage storage;
    State state;
    Flow *flow;
    bool has_stepped;
    Builder change;
    RunList *changed;
    RunList *emitted; /* Everything so far. */
    size_t last_emitted;
    int64_t faults;
    Row rows[ROWS_MAX];
    size_t count;
} Rig;

static int64_t below(Rig *rig, int64_t bound) {
    return (int64_t)(unit_random(&rig->seed) % (uint64_t)bound);
}

/* A fold whose result depends on every value and on their order. */
static int64_t mix(int64_t digest, int64_t value) { return (digest * 31 + value + 7) % 1000003; }

static bool digest(Call *call, const int64_t *weights, Datum *out) {
    out->i = 0;
    for (size_t i = 0; i < call->len; i++)
        for (int64_t w = 0; w < weights[i]; w++) out->i = mix(out->i, call->args[0].values[i].i);
    return true;
}

static const Func digest_func = {"digest", {TYPE_INT4}, TYPE_INT8, FUNC_AGGREGATE, .fold = digest};

static const Func *find_func(const char *name, size_t arg_count) {
    size_t count;
    const Func *const *funcs = func_overloads(name, &count), *found = &digest_func;
    for (size_t i = 0; i < count; i++)
        if (func_arg_count(funcs[i]) == arg_count &&
            (found == &digest_func || funcs[i]->args[0] == TYPE_INT4))
            found = funcs[i];
    ck_assert_str_eq(found->name, name);
    return found;
}

/* Driving the flow. */

static FlowInput read_input(void *context, uint32_t relation) {
    Rig *rig = context;
    return (FlowInput){&rig->input, .change = rig->changed};
}

static Rig *rig_new(uint64_t seed, int64_t constant) {
    Rig *rig = mem_zalloc(sizeof *rig);
    Arena *arena = &rig->arena;
    PlanNode *scan = &rig->nodes[0], *map = &rig->nodes[1], *window = &rig->nodes[2];
    rig->seed = seed;
    rig->constant = constant;
    rig->state.storage = &rig->storage;
    rig->plan = (Plan){{rig->nodes, 3}};
    rig->window = &window->window;
    scan->kind = PLAN_SCAN, map->kind = PLAN_MAP, window->kind = PLAN_WINDOW;
    list_push(arena, &map->inputs, 0);
    list_push(arena, &window->inputs, 1);
    for (int c = 0; c < WIDTH; c++) {
        Type type = type_of(c == PASSES ? TYPE_BOOL : TYPE_INT4);
        list_push(arena, &map->types, type);
        list_push(arena, &window->types, type);
        list_push(arena, &map->map.outputs,
                  c == CONSTANT ? expr_int(arena, TYPE_INT4, constant)
                                : expr_column(arena, type, c));
        if (c == CONSTANT) continue;
        list_push(arena, &scan->types, type);
        list_push(arena, &scan->scan.columns, c);
    }
    rig->input.types = scan->types;
    return rig;
}

static void rig_free(Rig *rig) {
    flow_close(rig->flow);
    state_release(&rig->state);
    builder_release(&rig->change);
    run_list_release(rig->emitted);
    arena_release(&rig->arena);
    free(rig);
}

static WindowCall *add_call(Rig *rig, const Func *func, int offset_column, Frame frame) {
    WindowCall call = {func, .filter = NO_COLUMN, .frame = frame};
    int args[] = {func->window == WINDOW_NTILE ? offset_column : VALUE, offset_column, ORDER};
    for (size_t a = 0; a < func_arg_count(func); a++) list_push(&rig->arena, &call.args, args[a]);
    bool is_concrete = func->result == TYPE_INT8 || func->result == TYPE_FLOAT8;
    list_push(&rig->arena, &rig->nodes[2].types, type_of(is_concrete ? func->result : TYPE_INT4));
    list_push(&rig->arena, &rig->window->calls, call);
    rig->output.types = rig->nodes[2].types;
    return &rig->window->calls.items[rig->window->calls.len - 1];
}

static void reopen(Rig *rig, bool maintained) {
    Error err;
    flow_close(rig->flow);
    rig->flow = flow_open(&rig->plan,
                          (FlowHost){rig, read_input, &rig->env, &rig->state, maintained}, &err);
    ck_assert_msg(rig->flow, "%s", err.message);
}

static Batch batch_of_row(Arena *arena, const TypeList *types, const Row *row, int64_t weight) {
    Batch batch = batch_new(arena, types->items, types->len, 1);
    batch.len = 1;
    batch.weights[0] = weight;
    for (size_t c = 0; c < MIN(types->len, (size_t)WIDTH); c++) {
        batch.columns[c].values->i = row->cells[c];
        *batch.columns[c].nulls = row->cells[c] == NIL;
    }
    return batch;
}

static void change_row(Rig *rig, const Row *row, int64_t weight) {
    Arena arena = {0};
    Batch batch = batch_of_row(&arena, &rig->input.types, row, weight);
    builder_add_batch(&rig->change, &rig->input, &batch);
    arena_release(&arena);
}

static void step(Rig *rig) {
    Builder output = {0};
    Batch batch;
    Error err;
    OpStatus status;
    rig->changed = builder_finish(&rig->change);
    rig->last_emitted = 0;
    flow_begin_step(rig->flow, !rig->has_stepped);
    while ((status = flow_pull(rig->flow, &batch, &err)) == OP_BATCH) {
        ck_assert_uint_le(batch.len, BATCH_ROWS);
        builder_add_batch(&output, &rig->output, &batch);
        rig->last_emitted += batch.len;
    }
    ck_assert_msg(status == OP_DRAINED, "%s", err.message);
    RunList *faults = flow_take_faults(rig->flow);
    rig->faults += run_list_totals(faults).weight;
    rig->has_stepped = true;
    run_list_append(&rig->emitted, builder_finish(&output));
    run_list_release(faults);
    run_list_release(rig->changed);
    builder_release(&output);
}

static bool cancels(const RunList *a, const RunList *b) {
    Cursor cursor = {0};
    Error damage = {0};
    Entry entry;
    cursor_open(&cursor, a, b, &damage);
    cursor_scan(&cursor, (Bytes){0});
    bool is_empty = !cursor_next(&cursor, &entry);
    cursor_close(&cursor);
    return is_empty;
}

/* The model: each row's values straight from the definitions. */

typedef struct Sorted {
    Entry entry;
    Row row;
    int64_t group;
} Sorted;

typedef struct Partition {
    const Rig *rig;
    const Sorted *rows;
    int64_t len;
} Partition;

/* Where `other` lies from the place that `bound` names for row `at`. */
static int64_t past_bound(Partition p, FrameUnit unit, FrameBound bound, int64_t at,
                          int64_t other) {
    if (bound.edge == EDGE_UNBOUNDED_PRECEDING) return 1;
    if (bound.edge == EDGE_UNBOUNDED_FOLLOWING) return -1;
    int64_t offset = bound.offset ? bound.offset->value.i : 0;
    if (bound.edge == EDGE_PRECEDING) offset = -offset;
    if (unit == FRAME_ROWS) return other - at - offset;
    int64_t groups = p.rows[other].group - p.rows[at].group;
    int64_t base = p.rows[at].row.cells[ORDER], value = p.rows[other].row.cells[ORDER];
    if (unit == FRAME_GROUPS) return groups - offset;
    if (!offset || base == NIL || value == NIL) return groups;
    return (p.rig->window->order.items[0].descending ? base - value : value - base) - offset;
}

static bool in_frame(Partition p, const Frame *frame, int64_t at, int64_t other) {
    bool is_peer = p.rows[at].group == p.rows[other].group;
    bool excluded[] = {false, at == other, is_peer, is_peer && at != other};
    return !excluded[frame->exclusion] &&
           past_bound(p, frame->unit, frame->start, at, other) >= 0 &&
           past_bound(p, frame->unit, frame->end, at, other) <= 0;
}

static int64_t model_aggregate(Partition p, const WindowCall *call, int64_t at) {
    const char *name = call->func->name;
    int64_t count = 0, sum = 0, least = INT32_MAX, most = NIL, mixed = 0;
    for (int64_t i = 0; i < p.len; i++) {
        const int64_t *cells = p.rows[i].row.cells;
        if ((call->args.len && cells[VALUE] == NIL) ||
            (call->filter != NO_COLUMN && cells[PASSES] != 1) || !in_frame(p, &call->frame, at, i))
            continue;
        count++, sum += cells[VALUE], mixed = mix(mixed, cells[VALUE]);
        least = MIN(least, cells[VALUE]), most = MAX(most, cells[VALUE]);
    }
    if (!strcmp(name, "count")) return count;
    if (!strcmp(name, "digest")) return mixed;
    return !count ? NIL : !strcmp(name, "sum") ? sum : !strcmp(name, "min") ? least : most;
}

/* The frame's nth value, or its last if `n` is 0. */
static int64_t model_nth(Partition p, const WindowCall *call, int64_t at, int64_t n) {
    int64_t last = NIL, seen = 0;
    for (int64_t i = 0; i < p.len; i++) {
        if (!in_frame(p, &call->frame, at, i)) continue;
        last = p.rows[i].row.cells[VALUE];
        if (++seen == n) return last;
    }
    return n ? NIL : last;
}

static int64_t model_tile(int64_t rows, int64_t tiles, int64_t at) {
    int64_t tile = 0;
    for (; at >= 0; tile++) at -= rows / tiles + (tile < rows % tiles);
    return tile;
}

/* False for a fault. */
static bool model_call(Partition p, const WindowCall *call, int64_t at, Datum *out) {
    const int64_t *cells = p.rows[at].row.cells;
    WindowKind kind = call->func->window;
    int64_t n = call->args.len > 1 ? cells[call->args.items[1]] : 1, before = at, through = at;
    while (before && p.rows[before - 1].group == p.rows[at].group) before--;
    while (through < p.len && p.rows[through].group == p.rows[at].group) through++;
    int64_t other = kind == WINDOW_LAG ? at - n : at + n;
    out->i = NIL;
    if (n == NIL) return true;
    switch (kind) {
    case WINDOW_AGGREGATE: out->i = model_aggregate(p, call, at); break;
    case WINDOW_ROW_NUMBER: out->i = at + 1; break;
    case WINDOW_RANK: out->i = before + 1; break;
    case WINDOW_DENSE_RANK: out->i = p.rows[at].group - p.rows[0].group + 1; break;
    case WINDOW_PERCENT_RANK: out->f = (double)before / (double)MAX(p.len - 1, 1); break;
    case WINDOW_CUME_DIST: out->f = (double)through / (double)p.len; break;
    case WINDOW_NTILE:
        if (p.rig->constant > 0) out->i = model_tile(p.len, p.rig->constant, at);
        return p.rig->constant > 0;
    case WINDOW_LAG:
    case WINDOW_LEAD:
        if (call->args.len > 2) out->i = cells[ORDER];
        if (other >= 0 && other < p.len) out->i = p.rows[other].row.cells[VALUE];
        break;
    case WINDOW_FIRST_VALUE:
    case WINDOW_NTH_VALUE: out->i = model_nth(p, call, at, n); return n > 0;
    case WINDOW_LAST_VALUE: out->i = model_nth(p, call, at, 0); break;
    }
    return true;
}

static int compare_sorted(const void *a, const void *b) { return entry_compare(a, b); }

static Sorted *sort_rows(const Rig *rig, Arena *arena) {
    Layout layout = {rig->nodes[1].types, rig->window->partition, rig->window->order};
    Sorted *rows = ARENA_ARRAY(arena, Sorted, rig->count);
    for (size_t i = 0; i < rig->count; i++) {
        Batch batch = batch_of_row(arena, &layout.types, &rig->rows[i], 1);
        rows[i] = (Sorted){*layout_encode(&layout, &batch, arena), rig->rows[i]};
    }
    qsort(rows, rig->count, sizeof *rows, compare_sorted);
    for (size_t i = 1; i < rig->count; i++)
        rows[i].group = rows[i - 1].group + (layout.order.len && rows[i].row.cells[ORDER] !=
                                                                     rows[i - 1].row.cells[ORDER]);
    return rows;
}

/* Subtracts the partition's output from `expected`, and returns how many of its rows fail. */
static int64_t model_partition(Partition p, Arena *arena, Builder *expected) {
    int64_t faults = 0;
    for (int64_t at = 0; at < p.len; at++) {
        Batch batch = batch_of_row(arena, &p.rig->output.types, &p.rows[at].row, -1);
        bool is_sound = true;
        for (size_t c = 0; c < p.rig->window->calls.len; c++) {
            Vec *vec = &batch.columns[WIDTH + c];
            is_sound &= model_call(p, &p.rig->window->calls.items[c], at, vec->values);
            *vec->nulls = vec->values->i == NIL;
        }
        if (is_sound) builder_add_batch(expected, &p.rig->output, &batch);
        faults += !is_sound;
    }
    return faults;
}

static void check_against_model(const Rig *rig) {
    Arena arena = {0};
    Builder builder = {0};
    const Sorted *rows = sort_rows(rig, &arena);
    int64_t faults = 0;
    for (size_t start = 0, end = 0; start < rig->count; start = end) {
        while (end < rig->count &&
               bytes_equal(entry_key(&rows[end].entry), entry_key(&rows[start].entry)))
            end++;
        faults += model_partition((Partition){rig, rows + start, (int64_t)(end - start)}, &arena,
                                  &builder);
    }
    RunList *expected = builder_finish(&builder);
    ck_assert(cancels(rig->emitted, expected));
    ck_assert_int_eq(rig->faults, faults);
    run_list_release(expected);
    builder_release(&builder);
    arena_release(&arena);
}

/* Random plans and changes. */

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
