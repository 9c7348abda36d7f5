/* planner/recomputable.c: which views follow from the rows that their inputs have now. */
#include "planner/recomputable.h"

#include "dataflow/plan.h"

static bool has_lookup_join(const Object *view) {
    Arena arena = {0};
    Error ignored; /* Whoever runs the plan reports it. */
    const Plan *plan = view->plan.len ? plan_load(view->plan, &arena, &ignored) : NULL;
    bool found = false;
    for (size_t i = 0; plan && i < plan->nodes.len; i++)
        found |= plan->nodes.items[i].kind == PLAN_LOOKUP;
    arena_release(&arena);
    return found;
}

bool view_is_recomputable(const Catalog *catalog, const Object *view) {
    return !has_lookup_join(view);
}

bool view_require_recomputable(const Catalog *catalog, const Object *view, const char *action,
                               Error *err) {
    if (view_is_recomputable(catalog, view)) return true;
    error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "cannot %s: \"%s\" cannot be recomputed",
               action, view->name);
    error_detail(err, "Its rows depend on what its inputs held in the past.");
    return false;
}
