/* planner/compile.c: runs the passes in order. */
#include "planner/optimizer.h"

static Rel *run_pass(Optimizer *opt, Rel *root, Pass *pass) {
    SharedList bodies = shared_bodies(opt, root);
    for (size_t i = 0; i < bodies.len && !opt->failed; i++)
        bodies.items[i]->rel = pass(opt, bodies.items[i]->rel);
    return opt->failed ? root : pass(opt, root);
}

/* The keys that the outputs cover. */
static void find_key(Optimizer *opt, Rel *root, Compiled *out) {
    UniqueKeyList keys = facts_of(opt, root)->keys;
    for (size_t i = 0; i < keys.len; i++) {
        ColumnSet columns = keys.items[i].columns;
        if (keys.items[i].weak) continue;
        ColumnSet positions = {0};
        for (size_t c = 0; c < columns.len; c++)
            columns_add(opt->arena, &positions, ints_find(opt->input->outputs, columns.items[c]));
        if (columns_has(positions, -1)) continue;
        list_push(opt->arena, &out->keys, positions);
        if (out->has_key && out->key.len <= columns.len) continue;
        out->has_key = true;
        out->key = positions;
    }
}

bool compile_query(const CompileInput *input, Compiled *out, Error *err) {
    Optimizer opt = {
        .input = input, .space = input->space, .arena = input->space->arena, .err = err};
    SortKeyList order = input->maintained ? (SortKeyList){0} : input->order;
    ColumnSet needed = columns_of(opt.arena, input->outputs);
    for (size_t i = 0; i < order.len; i++) columns_add(opt.arena, &needed, order.items[i].column);
    *out = (Compiled){0};

    Rel *root = run_pass(&opt, input->rel, simplify);
    root = prune(&opt, root, needed);
    root = run_pass(&opt, root, push_down);
    root = run_pass(&opt, root, order_joins);
    find_key(&opt, root, out);
    root = run_pass(&opt, root, decorrelate);
    opt.decorrelated = true;
    root = run_pass(&opt, root, push_down);
    root = run_pass(&opt, root, plan_time_windows);
    if (!input->maintained) root = run_pass(&opt, root, look_up);
    root = run_pass(&opt, root, reduce);
    root = prune(&opt, root, needed);
    if (at_most_one_row(&opt, root)) order = (SortKeyList){0};
    out->plan = lower_plan(&opt, root, order);
    return !opt.failed;
}
