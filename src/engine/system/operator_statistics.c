/* engine/system/operator_statistics.c: the rows of `operators` and `hot_keys`. */
#include "dataflow/flow_meter.h"
#include "engine/access.h"
#include "engine/statistics.h"
#include "engine/system/statistics.h"
#include "planner/explain.h"

typedef struct Operators {
    OperatorStatsList stats; /* Empty if the object runs no plan. */
    const Plan *plan;
    const ExplainedNode *nodes;
} Operators;

static bool read_operators(SystemScan *scan, const Object *object, Operators *out, Error *err) {
    *out = (Operators){0};
    if (object->plan.len)
        out->stats = engine_operator_stats(txn_engine(scan->txn), object, scan->arena);
    if (!out->stats.len) return true;
    if (!(out->plan = plan_load(object->plan, scan->arena, err))) return false;
    out->nodes = explain_nodes(out->plan, scan->catalog, scan->arena);
    return true;
}

static const char *kind_name(PlanKind kind) {
    switch (kind) {
    case PLAN_SCAN: return "scan";
    case PLAN_VALUES: return "values";
    case PLAN_MAP: return "map";
    case PLAN_UNION: return "union";
    case PLAN_JOIN: return "join";
    case PLAN_AGGREGATE: return "aggregate";
    case PLAN_TOPK: return "top";
    case PLAN_EXPAND: return "expand";
    case PLAN_WINDOW: return "window";
    case PLAN_SORT: return "sort";
    case PLAN_LIMIT: return "limit";
    case PLAN_THRESHOLD: return "threshold join";
    case PLAN_SESSIONS: return "sessions";
    case PLAN_ASOF: return "asof join";
    case PLAN_LOOKUP: return "lookup join";
    case PLAN_CLOCK: return "temporal filter";
    case PLAN_GATE: return "gate";
    case PLAN_RECURSIVE:
    case PLAN_MUTUAL:
    case PLAN_VARIABLE:
    case PLAN_STAMP:
    case PLAN_DEFER:
    case PLAN_SETTLE: return "recursion";
    }
    return NULL;
}

bool describe_operators(SystemScan *scan, const Object *object, Error *err) {
    Operators operators;
    if (!read_operators(scan, object, &operators, err)) return false;
    for (size_t i = 0; i < operators.stats.len; i++) {
        const PlanNode *node = &operators.plan->nodes.items[i];
        const OperatorStats *stats = &operators.stats.items[i];
        const ExplainedNode *shown = &operators.nodes[i];
        SYSTEM_ROW(scan, OBJECT_CELLS(scan, object), cell_int((int64_t)i),
                   cell_text(kind_name(node->kind)), cell_text(shown->text),
                   cell_ints(scan, TYPE_INT4_ARRAY, node->inputs), cell_int(shown->line + 1),
                   cell_int(shown->depth), cell_int(stats->rows_in), cell_int(stats->rows_out),
                   cell_float(stats->busy_seconds), cell_int(stats->state_bytes));
    }
    return true;
}

static void add_keys(SystemScan *scan, const Object *object, Param operator_id, StringList names,
                     SortKeyList key, HotKeyList keys) {
    Buf columns = {.arena = scan->arena};
    for (size_t k = 0; keys.len && k < key.len; k++)
        buf_printf(&columns, "%s%s", k ? ", " : "", names.items[key.items[k].column]);
    for (size_t i = 0; i < keys.len; i++)
        SYSTEM_ROW(scan, OBJECT_CELLS(scan, object), operator_id, cell_text(buf_cstr(&columns)),
                   cell_text(keys.items[i].text), cell_float(keys.items[i].share));
}

static void add_own_keys(SystemScan *scan, const Object *object) {
    HotKeyList keys = engine_hot_keys(txn_engine(scan->txn), object->id, scan->arena);
    StringList names = {0};
    for (size_t c = 0; keys.len && c < object->columns.len; c++)
        list_push(scan->arena, &names, object->columns.items[c].name);
    add_keys(scan, object, cell_null(), names, object->layout.key, keys);
}

/* An operator's keys come from its inputs, and the object's own rows may hide them. */
bool describe_hot_keys(SystemScan *scan, const Object *object, Error *err) {
    Operators operators;
    if (!object->stored || !access_reads_inputs(scan->catalog, scan->viewer.role, object->id))
        return true;
    if (!read_operators(scan, object, &operators, err)) return false;
    add_own_keys(scan, object);
    for (size_t i = 0; i < operators.stats.len; i++) {
        const PlanNode *node = &operators.plan->nodes.items[i];
        HotKeyList keys = operators.stats.items[i].hot_keys;
        if (keys.len)
            add_keys(scan, object, cell_int((int64_t)i),
                     operators.nodes[node->inputs.items[0]].columns,
                     operator_key(node, 0, scan->arena), keys);
    }
    return true;
}
