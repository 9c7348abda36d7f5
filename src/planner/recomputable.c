/* planner/recomputable.c: which views follow from the rows that their inputs have now. */
#include "planner/recomputable.h"

#include "catalog/time_options.h"
#include "dataflow/plan.h"

static bool any_node(const Object *view, bool (*test)(const PlanNode *node, const void *arg),
                     const void *arg) {
    Arena arena = {0};
    Error ignored; /* Whoever runs the plan reports it. */
    const Plan *plan = view->plan.len ? plan_load(view->plan, &arena, &ignored) : NULL;
    bool found = false;
    for (size_t i = 0; plan && i < plan->nodes.len; i++) found |= test(&plan->nodes.items[i], arg);
    arena_release(&arena);
    return found;
}

/* RETAIN ROWS can be changed but not removed, so a source that ever had it still has it. */
static bool depends_on_the_past(const PlanNode *node, const void *catalog) {
    const Object *input =
        node->kind == PLAN_SCAN ? catalog_get(catalog, node->scan.relation) : NULL;
    return node->kind == PLAN_LOOKUP || (input && object_option(input, OPTION_RETAIN_ROWS));
}

static bool scans(const PlanNode *node, const void *relation) {
    return node->kind == PLAN_SCAN && node->scan.relation == *(const ObjectId *)relation;
}

static bool looks_up(const PlanNode *node, const void *unused) { return node->kind == PLAN_LOOKUP; }

bool view_looks_up(const Object *view) { return any_node(view, looks_up, NULL); }

bool view_scans(const Object *view, ObjectId relation) { return any_node(view, scans, &relation); }

bool view_is_recomputable(const Catalog *catalog, const Object *view) {
    return !any_node(view, depends_on_the_past, catalog);
}

bool view_require_recomputable(const Catalog *catalog, const Object *view, const char *action,
                               Error *err) {
    if (view_is_recomputable(catalog, view)) return true;
    error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "cannot %s: \"%s\" cannot be recomputed",
               action, view->name);
    error_detail(err, "Its rows depend on what its inputs held in the past.");
    return false;
}
