/* Loops over random graphs, against naive iteration. Relation 1 holds edges from its key to its
 * integer, and relation 2 roots. Limits are small, so that loops run into them and recover. */
#include "flow_rig.h"

const char *const unit_name = "loop";

enum { VERTICES = 7, STEPS = 25 };
enum { EDGES = 1, ROOTS = 2 };

/* Copies of each vertex. The last stands for NULL. */
typedef struct Counts {
    int64_t of[VERTICES + 1];
} Counts;

static size_t slot_of(int64_t cell) { return cell == NULL_CELL ? VERTICES : (size_t)cell; }

static Counts roots_of(const Rig *rig) {
    Counts counts = {0};
    const Bag *roots = &rig->relations[ROOTS - 1].rows;
    for (size_t i = 0; i < roots->len; i++)
        counts.of[slot_of(roots->items[i].cells[COLUMN_KEY])] += roots->items[i].weight;
    return counts;
}

/* Follows each edge as often as its start is in `from`; if `negated`, once if it is not. */
static Counts follow_edges(const Rig *rig, Counts from, bool negated) {
    Counts to = {0};
    const Bag *edges = &rig->relations[EDGES - 1].rows;
    for (const Row *edge = edges->items; edge != edges->items + edges->len; edge++) {
        int64_t start = edge->cells[COLUMN_KEY], copies = start == NULL_CELL ? 0 : from.of[start];
        to.of[slot_of(edge->cells[COLUMN_INT])] += edge->weight * (negated ? !copies : copies);
    }
    return to;
}

static void add_rows(Bag *result, Counts counts, int64_t round) {
    for (int v = 0; v <= VERTICES; v++)
        list_push(NULL, result, (Row){{v == VERTICES ? NULL_CELL : v, round}, counts.of[v]});
}

static const LoopPlan *loop_of(const Rig *rig) {
    const PlanNode *node = plan_root(&rig->plan);
    while (!plan_is_loop(node)) node--;
    return &node->loop;
}

static void iterate_recursive(const Rig *rig, Bag *result) {
    const LoopPlan *loop = loop_of(rig);
    Counts working = roots_of(rig), seen = {0};
    for (int64_t round = 0; round < loop->round_limit; round++) {
        for (int v = 0; loop->distinct && v <= VERTICES; v++) {
            working.of[v] = working.of[v] && !seen.of[v];
            seen.of[v] |= working.of[v];
        }
        add_rows(result, working, round);
        working = follow_edges(rig, working, false);
    }
}

static void iterate_mutual(const Rig *rig, Bag *result, bool negated) {
    Counts value = {0}, roots = roots_of(rig);
    for (int64_t round = 0; round < loop_of(rig)->round_limit; round++) {
        value = follow_edges(rig, value, negated);
        for (int v = 0; v <= VERTICES; v++) value.of[v] = value.of[v] || roots.of[v];
    }
    add_rows(result, value, 0);
}

static void iterate_reach(const Rig *rig, Bag *result) { iterate_mutual(rig, result, false); }
static void iterate_game(const Rig *rig, Bag *result) { iterate_mutual(rig, result, true); }

static IntList ints(Rig *rig, const int *values, size_t len) {
    return (IntList){arena_memdup(&rig->arena, values, len * sizeof *values), len, len};
}
#define INTS(...) ints(rig, (int[]){__VA_ARGS__}, COUNT_OF(((int[]){__VA_ARGS__})))

/* `shape` has a letter per column: v for a vertex, r for a round. */
static int add(Rig *rig, const char *shape, PlanNode node) {
    for (; *shape; shape++)
        list_push(&rig->arena, &node.types, type_of(*shape == 'v' ? TYPE_INT4 : TYPE_INT8));
    list_push(&rig->arena, &rig->plan.nodes, node);
    return (int)rig->plan.nodes.len - 1;
}

static int add_roots(Rig *rig) {
    return add(rig, "v", (PlanNode){PLAN_SCAN, .scan = {ROOTS, INTS(COLUMN_KEY)}});
}

static int add_edges(Rig *rig, bool arranged) {
    list_push(&rig->arena, &rig->relations[EDGES - 1].layout.key, (SortKey){COLUMN_KEY});
    return add(rig, "vv",
               (PlanNode){PLAN_SCAN, .scan = {EDGES, INTS(COLUMN_KEY, COLUMN_INT), arranged}});
}

static int add_join(Rig *rig, const char *shape, JoinKind kind, int edges, int vertices) {
    PlanNode node = {PLAN_JOIN, INTS(edges, vertices), .join.kind = kind};
    list_push(&rig->arena, &node.join.keys, (JoinKey){0, 0});
    return add(rig, shape, node);
}

static int add_map(Rig *rig, int input, int vertex, const Expr *round) {
    PlanNode node = {PLAN_MAP, INTS(input)};
    list_push(&rig->arena, &node.map.outputs, expr_column(&rig->arena, type_of(TYPE_INT4), vertex));
    if (round) list_push(&rig->arena, &node.map.outputs, round);
    return add(rig, round ? "vr" : "v", node);
}

/* A loop whose body is every node from `variable` on. */
static PlanNode loop_node(Rig *rig, PlanKind kind, IntList inputs, int variable) {
    PlanNode node = {kind, inputs, .loop.return_at_limit = true};
    node.loop.round_limit = 1 + (int64_t)rig_below(rig, 8);
    node.loop.byte_limit = rig_below(rig, 2) ? INT64_MAX : 10 + (int64_t)rig_below(rig, 40);
    for (int id = variable; id < (int)rig->plan.nodes.len; id++)
        list_push(&rig->arena, &node.loop.body, id);
    return node;
}

static void plan_recursive(Rig *rig, bool distinct) {
    Arena *arena = &rig->arena;
    int anchor = add_map(rig, add_roots(rig), 0, expr_int(arena, TYPE_INT8, 0));
    int edges = add_edges(rig, rig_below(rig, 2));
    int table = add(rig, "vr", (PlanNode){PLAN_VARIABLE});
    const Expr *terms[] = {expr_column(arena, type_of(TYPE_INT8), 3),
                           expr_int(arena, TYPE_INT8, 1)};
    const Expr *next = expr_call(arena, func_find("+", (TypeId[]){TYPE_INT8, TYPE_INT8}, 2),
                                 type_of(TYPE_INT8), terms, 2);
    int step = add_map(rig, add_join(rig, "vvvr", JOIN_INNER, edges, table), 1, next);
    PlanNode loop = loop_node(rig, PLAN_RECURSIVE, INTS(anchor, step), table);
    loop.loop.distinct = distinct;
    list_push(arena, &loop.loop.key, (SortKey){0});
    add(rig, "vr", loop);
    rig->expect = iterate_recursive;
}

static int add_edges_from(Rig *rig, int edges, int variable) {
    int stamp = add(rig, "vr", (PlanNode){PLAN_STAMP, INTS(variable)});
    int join = add_join(rig, "vvvr", JOIN_INNER, edges, stamp);
    return add(rig, "vvv", (PlanNode){PLAN_DEFER, INTS(join), .stamps = INTS(3)});
}

static void plan_mutual(Rig *rig, bool negated) {
    int roots = add_roots(rig), edges = add_edges(rig, !negated && rig_below(rig, 2));
    int variable = add(rig, "v", (PlanNode){PLAN_VARIABLE});
    int followed = negated ? add_join(rig, "vv", JOIN_ANTI, edges, variable)
                           : add_edges_from(rig, edges, variable);
    int ends = add_map(rig, followed, 1, NULL);
    int both = add(rig, "v", (PlanNode){PLAN_UNION, INTS(roots, ends)});
    PlanNode distinct = {PLAN_AGGREGATE, INTS(both)};
    list_push(&rig->arena, &distinct.aggregate.group, (SortKey){0});
    int definition = add(rig, "v", distinct);
    int loop = add(rig, "", loop_node(rig, PLAN_MUTUAL, INTS(definition), variable));
    add(rig, "v", (PlanNode){PLAN_SETTLE, INTS(definition, loop)});
    rig->expect = negated ? iterate_game : iterate_reach;
}

static bool query_fails(Rig *rig, Bag *result) {
    Storage storage = {0};
    State state = {&storage};
    for (Relation *relation = rig->relations; relation < rig->relations + 2; relation++)
        relation->input = (FlowInput){&relation->layout, .change = spine_snapshot(relation->spine)};
    Flow *flow = rig_open(rig, &state, false);
    Error err;
    Batch batch;
    OpStatus status;
    flow_begin_step(flow, true);
    while ((status = flow_pull(flow, &batch, &err)) == OP_BATCH) bag_add_batch(result, &batch);
    unit_check(status == OP_DRAINED || error_is(&err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED));
    flow_close(flow);
    state_release(&state);
    for (int r = 0; r < 2; r++) run_list_release(rig->relations[r].input.change);
    return status == OP_FAILED;
}

/* A view is right unless it has its one fault, and it has that only if a query fails too. */
static void check_step(Rig *rig, Bag *view, int64_t faults) {
    Bag queried = {0};
    bool fails = query_fails(rig, &queried);
    unit_check(!faults || (faults == 1 && fails));
    unit_check(!fails || loop_of(rig)->byte_limit < INT64_MAX);
    if (!fails) rig_check(rig, &queried);
    if (!faults) rig_check(rig, view);
    list_free(&queried);
}

static void run_loop(int seed, void (*plan)(Rig *, bool), bool variant) {
    Rig rig = rig_new(seed);
    rig.keys = rig.ints = VERTICES;
    rig.relations[EDGES - 1].change_max = 6;
    rig.relations[ROOTS - 1].change_max = 1;
    plan(&rig, variant);
    Storage storage = {0};
    State state = {&storage};
    Bag view = {0};
    Flow *flow = rig_open(&rig, &state, true);
    for (int64_t step = 0, faults = 0; step < STEPS; step++) {
        for (int r = 0; r < 2; r++) change_relation(&rig, &rig.relations[r], step > 0);
        rig_step(&rig, flow, !step, &view);
        RunList *change = flow_take_faults(flow);
        faults += run_list_totals(change).weight;
        run_list_release(change);
        check_step(&rig, &view, faults);
        if (rig_below(&rig, 6)) continue;
        flow_flush(flow);
        flow_close(flow);
        flow = rig_open(&rig, &state, true);
    }
    flow_close(flow);
    state_release(&state);
    list_free(&view);
    rig_release(&rig);
}

START_TEST(recursive_union) { run_loop(_i, plan_recursive, true); }
START_TEST(recursive_union_all) { run_loop(_i, plan_recursive, false); }
START_TEST(mutual_reachability) { run_loop(_i, plan_mutual, false); }
START_TEST(mutual_negation) { run_loop(_i, plan_mutual, true); }

void unit_add_tests(TCase *tests) {
    enum { SEEDS = 50 };
    tcase_add_loop_test(tests, recursive_union, 0, SEEDS);
    tcase_add_loop_test(tests, recursive_union_all, 0, SEEDS);
    tcase_add_loop_test(tests, mutual_reachability, 0, SEEDS);
    tcase_add_loop_test(tests, mutual_negation, 0, SEEDS);
}
