/* planner/planner.c: the entry points for queries. */
#include "planner/bind/bind.h"

bool bind_check_params(Binder *b) {
    const TypeList *params = b->planner->params;
    for (size_t i = 0; params && i < params->len; i++)
        if (params->items[i].id == TYPE_UNKNOWN)
            return FAIL(b, -1, INDETERMINATE_DATATYPE,
                        "could not determine data type of parameter $%zu", i + 1);
    return !b->failed;
}

ResultColumnList bind_result_columns(Binder *b, OutputList outputs) {
    ResultColumnList columns = {0};
    for (size_t i = 0; i < outputs.len; i++) {
        Output output = outputs.items[i];
        const ColumnInfo *info = bind_info(b, output.expr->index);
        list_push(b->arena, &columns,
                  (ResultColumn){output.name, output.expr->type, info->relation, info->number});
    }
    return columns;
}

bool bind_compile(Binder *b, Rel *rel, IntList outputs, SortKeyList order, Compiled *out) {
    const Planner *planner = b->planner;
    CompileInput input = {
        .space = &b->space,
        .rel = rel,
        .outputs = outputs,
        .order = order,
        .maintained = bind_is_maintained(b),
        .is_subscription = b->use == PLAN_USE_SUBSCRIBE,
        .repeatable = b->repeatable,
        .catalog = planner->catalog,
        .data = planner->data,
        .env = planner->env,
    };
    return compile_query(&input, out, b->err);
}

static bool finish(Binder *b, BoundQuery *query, QueryPlan *out) {
    IntList columns;
    if (!bind_settle(b, query, NULL, &columns) || !bind_check_params(b)) return false;
    out->columns = bind_result_columns(b, query->outputs);
    out->depends_on = b->depends_on;
    out->locks = b->locks;
    out->zoned = b->zoned;
    if (!bind_makes_plan(b)) return true;
    SortKeyList order = query->order.keys;
    if (order.len) order = bind_natural_order(b, &query->order);
    if (!bind_compile(b, query->rel, columns, order, &out->compiled)) return false;
    const Plan *plan = out->compiled.plan;
    for (size_t i = 0; i < plan->nodes.len; i++)
        if (plan->nodes.items[i].kind == PLAN_SCAN)
            id_list_add(b->arena, &out->depends_on, plan->nodes.items[i].scan.relation);
    return true;
}

bool plan_query(const Planner *planner, const AstQuery *query, PlanUse use, QueryPlan *out,
                Error *err) {
    Binder *b = binder_new(planner, use, err);
    if (use == PLAN_USE_ONCE) b->streamed = query;
    *out = (QueryPlan){0};
    BoundQuery bound;
    return bind_query(b, query, &bound) && finish(b, &bound, out);
}

bool plan_view(const Planner *planner, const AstQuery *query, TextRange range, PlanUse use,
               QueryPlan *out, Error *err) {
    Binder *b = binder_new(planner, use, err);
    *out = (QueryPlan){0};
    bind_record_names(b, range, &out->sql);
    BoundQuery bound;
    return bind_query(b, query, &bound) && finish(b, &bound, out);
}

bool plan_definition(const Planner *planner, const Object *view, PlanUse use, QueryPlan *out,
                     Error *err) {
    Binder *b = binder_new(planner, use, err);
    b->repeatable = true;
    *out = (QueryPlan){0};
    BoundQuery bound;
    return bind_view_body(b, view, -1, &bound) && finish(b, &bound, out);
}

bool plan_relation(const Planner *planner, const Object *relation, PlanUse use, QueryPlan *out,
                   Error *err) {
    Binder *b = binder_new(planner, use, err);
    *out = (QueryPlan){0};
    bind_note_object(b, relation, -1);
    BoundQuery bound;
    return bind_relation(b, relation, relation->columns.len, -1, &bound) && finish(b, &bound, out);
}

static void require_unique(Binder *b, Rel **rel, SortKeyList key) {
    int count = bind_new_column(b, type_of(TYPE_INT8), "count");
    WindowCall call = {func_find("count", NULL, 0),
                       .filter = NO_COLUMN,
                       {FRAME_RANGE, {EDGE_UNBOUNDED_PRECEDING}, {EDGE_CURRENT_ROW}}};
    *rel = rel_new(&b->space, REL_WINDOW, *rel, NULL);
    (*rel)->window.partition = key;
    list_push(b->arena, &(*rel)->window.calls, call);
    list_push(b->arena, &(*rel)->defines, count);
    const Expr *is_alone = bind_operator(b, &(AstName){.name = "="}, bind_ref(b, count),
                                         expr_int(b->arena, TYPE_INT8, 1), -1);
    const Expr *fault = expr_fault(b->arena, type_of(TYPE_BOOL), SQLSTATE_UNIQUE_VIOLATION,
                                   "two rows have the same KEY");
    *rel = rel_new(&b->space, REL_FILTER, *rel, NULL);
    list_push(b->arena, &(*rel)->exprs, bind_if(b, is_alone, expr_bool(b->arena, true), fault));
}

bool plan_sink_input(const Planner *planner, const Object *relation, size_t width, SortKeyList key,
                     QueryPlan *out, Error *err) {
    Binder *b = binder_new(planner, PLAN_USE_MAINTAINED, err);
    *out = (QueryPlan){0};
    bind_note_object(b, relation, -1);
    BoundQuery bound;
    IntList columns;
    if (!bind_relation(b, relation, width, -1, &bound) || !bind_settle(b, &bound, NULL, &columns))
        return false;
    if (key.len) require_unique(b, &bound.rel, bind_keys_at(b, key, columns));
    return finish(b, &bound, out);
}

const Object *plan_find_relation(const Planner *planner, const AstName *name, Error *err) {
    size_t width;
    const Object *relation =
        bind_find_relation(binder_new(planner, PLAN_USE_DESCRIBE, err), name, &width);
    if (!relation || role_can_see(planner->catalog, planner->role, relation)) return relation;
    error_permission_denied(relation, err);
    return NULL;
}
