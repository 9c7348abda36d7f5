#include "dataflow/window/reach.h"

/* The constant that a column of `node` always holds, or NULL. */
static const Expr *constant_in(const Plan *plan, const PlanNode *node, int column) {
    while (node->kind == PLAN_MAP || node->kind == PLAN_WINDOW || node->kind == PLAN_TOPK) {
        const PlanNode *input = &plan->nodes.items[node->inputs.items[0]];
        if (node->kind == PLAN_MAP) {
            const Expr *output = node->map.outputs.items[column];
            if (output->kind != EXPR_COLUMN) return output->kind == EXPR_CONST ? output : NULL;
            column = output->index;
        }
        if ((size_t)column >= input->types.len) break;
        node = input;
    }
    return NULL;
}

bool window_offset(const Plan *plan, const PlanNode *window, const WindowCall *call,
                   int64_t *offset) {
    *offset = 1;
    if (call->args.len < 2) return true;
    const Expr *constant =
        constant_in(plan, &plan->nodes.items[window->inputs.items[0]], call->args.items[1]);
    if (!constant || constant->is_null) return false;
    *offset = constant->value.i;
    return true;
}

static WindowReach reach_of_call(const Plan *plan, const PlanNode *window, const WindowCall *call) {
    WindowKind kind = call->func->window;
    int64_t offset;
    bool queues;
    switch (kind) {
    case WINDOW_ROW_NUMBER:
    case WINDOW_RANK:
    case WINDOW_DENSE_RANK: return (WindowReach){0};
    case WINDOW_LAG:
    case WINDOW_LEAD:
        if (!window_offset(plan, window, call, &offset)) return (WindowReach){true, true};
        return (WindowReach){.looks_ahead = kind == WINDOW_LAG ? offset < 0 : offset > 0};
    case WINDOW_AGGREGATE: queues = !call->func->accumulator && !call->func->extreme; break;
    case WINDOW_FIRST_VALUE:
    case WINDOW_LAST_VALUE:
    case WINDOW_NTH_VALUE: queues = !window_offset(plan, window, call, &offset); break;
    default: return (WindowReach){true, true};
    }
    const Frame *frame = &call->frame;
    return (WindowReach){frame->end.edge > EDGE_CURRENT_ROW,
                         frame->end.edge == EDGE_UNBOUNDED_FOLLOWING ||
                             (queues && frame->start.edge == EDGE_UNBOUNDED_PRECEDING)};
}

WindowReach window_reach(const Plan *plan, const PlanNode *window) {
    WindowReach reach = {0};
    for (size_t i = 0; i < window->window.calls.len; i++) {
        WindowReach own = reach_of_call(plan, window, &window->window.calls.items[i]);
        reach.looks_ahead |= own.looks_ahead;
        reach.reads_all |= own.reads_all;
    }
    return reach;
}
