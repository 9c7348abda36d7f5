/* dataflow/flow.c: the scheduler. It seals the operators in plan order and carries each batch depth
 * first to the result, so at most one batch per operator exists at a time. A loop has it go back
 * and seal the loop's body again. */
#include "dataflow/flow_meter.h"
#include "dataflow/loop/loop.h"
#include "dataflow/time/expire.h"
#include "dataflow/time/timing.h"

typedef struct Edge {
    uint32_t consumer;
    int input;
} Edge;

typedef struct Node {
    Op *op;
    Loop *loop;
    bool in_body;
    bool finished; /* Nothing more that it could emit is wanted. */
    LIST(Edge) edges;
    Batch batch;      /* Its latest output, */
    size_t next_edge; /* and the next consumer to get it. */
} Node;

/* One more pass over a loop's body, which ends by sealing the loop. */
typedef struct Round {
    uint32_t loop;
    size_t sealed;
} Round;

struct Flow {
    FlowContext context;
    Node *nodes;
    size_t count;
    size_t sealed;
    LIST(Round) rounds; /* The innermost last. */
    LIST(Loop *) loops;
    uint32_t *stack; /* Operators that are not drained; each feeds the one above it. */
    size_t depth;
};

static const OpClass *const classes[] = {
    [PLAN_SCAN] = &scan_class,
    [PLAN_VALUES] = &values_class,
    [PLAN_MAP] = &map_class,
    [PLAN_UNION] = &union_class,
    [PLAN_JOIN] = &join_class,
    [PLAN_AGGREGATE] = &aggregate_class,
    [PLAN_TOPK] = &topk_class,
    [PLAN_EXPAND] = &expand_class,
    [PLAN_SORT] = &sort_class,
    [PLAN_LIMIT] = &limit_class,
    [PLAN_WINDOW] = &window_class,
    [PLAN_RECURSIVE] = &recursive_class,
    [PLAN_MUTUAL] = &mutual_class,
    [PLAN_VARIABLE] = &variable_class,
    [PLAN_STAMP] = &stamp_class,
    [PLAN_DEFER] = &defer_class,
    [PLAN_GATE] = &gate_class,
    [PLAN_SETTLE] = &sort_class,
    [PLAN_THRESHOLD] = &threshold_class,
    [PLAN_SESSIONS] = &sessions_class,
    [PLAN_CLOCK] = &clock_class,
    [PLAN_ASOF] = &asof_class,
    [PLAN_LOOKUP] = &lookup_join_class,
};

static const OpClass *class_of(const PlanNode *node) {
    if (node->kind == PLAN_TOPK && node->topk.keeps_leaders) return &leaders_class;
    if (node->kind == PLAN_AGGREGATE && node->aggregate.keeps_keys) return &first_seen_class;
    return classes[node->kind];
}

/* An inner loop comes before the loops around it, and so claims its body first. */
static void find_loops(Flow *flow) {
    const Plan *plan = flow->context.plan;
    for (size_t id = 0; id < plan->nodes.len; id++) {
        const PlanNode *node = &plan->nodes.items[id];
        if (!plan_is_loop(node)) continue;
        Loop *loop = flow->nodes[id].loop = ARENA_NEW(&flow->context.arena, Loop);
        *loop = (Loop){.node = node, .wake = NO_ROUND};
        list_push(&flow->context.arena, &flow->loops, loop);
        for (size_t i = 0; i < node->loop.body.len; i++) {
            Node *member = &flow->nodes[node->loop.body.items[i]];
            member->in_body = true;
            if (!member->loop) member->loop = loop;
        }
    }
}

static bool open_node(Flow *flow, uint32_t id, Error *err) {
    Arena *arena = &flow->context.arena;
    const PlanNode *node = &flow->context.plan->nodes.items[id];
    Loop *loop = flow->nodes[id].loop;
    bool maintained = flow->context.host.maintained;
    bool is_mutual = loop && loop->node->kind == PLAN_MUTUAL;
    const OpClass *class =
        is_mutual && needs_replay(flow->context.plan, node) ? &replay_class : class_of(node);
    Op *op = arena_zalloc(arena, class->size);
    *op = (Op){.class = class, .flow = &flow->context, .node = node, .id = id, .loop = loop};
    op->wake_at = NO_WAKE;
    op->repeats = maintained || flow->nodes[id].in_body;
    op->faults = maintained ? &flow->context.faults : is_mutual ? &loop->faults : NULL;
    flow->nodes[flow->count++].op = op;
    for (size_t i = 0; i < node->inputs.len; i++)
        list_push(arena, &flow->nodes[node->inputs.items[i]].edges, (Edge){id, (int)i});
    return !class->open || class->open(op, err);
}

Flow *flow_open(const Plan *plan, FlowHost host, Error *err) {
    Flow *flow = mem_zalloc(sizeof *flow);
    flow->context.plan = plan;
    flow->context.host = host;
    flow->nodes = ARENA_ARRAY(&flow->context.arena, Node, plan->nodes.len);
    flow->stack = ARENA_ARRAY(&flow->context.arena, uint32_t, plan->nodes.len);
    flow->context.timing = timing_of(plan, host.env, &flow->context.arena);
    find_loops(flow);
    for (uint32_t id = 0; id < plan->nodes.len; id++) {
        if (open_node(flow, id, err)) continue;
        flow_close(flow);
        return NULL;
    }
    flow->sealed = flow->count;
    return flow;
}

void flow_close(Flow *flow) {
    if (!flow) return;
    FlowContext *context = &flow->context;
    for (size_t i = 0; i < flow->loops.len; i++) loop_close(flow->loops.items[i]);
    for (size_t i = 0; i < context->tables.len; i++) key_table_close(context->tables.items[i]);
    for (size_t i = 0; i < flow->count; i++) {
        Op *op = flow->nodes[i].op;
        if (op->class->close) op->class->close(op);
        arena_release(&op->scratch);
    }
    builder_release(&context->faults);
    arena_release(&context->arena);
    free(flow);
}

void flow_begin_step(Flow *flow, bool is_first) {
    assert(flow->sealed == flow->count && !flow->depth);
    flow->context.is_first_step = is_first;
    flow->sealed = 0;
    const FlowHost *host = &flow->context.host;
    if (host->meter) flow_meter_begin_step(host->meter, host->env->tick, is_first);
    if (flow->context.timing) formulas_update(&flow->context.timing->formulas, &flow->context.host);
}

static void activate(Flow *flow, uint32_t id) {
    flow->nodes[id].next_edge = flow->nodes[id].edges.len;
    flow->stack[flow->depth++] = id;
}

static size_t next_to_seal(Flow *flow) {
    flow->context.is_resealing = flow->rounds.len > 0;
    if (!flow->rounds.len) return flow->sealed++;
    Round *round = &flow->rounds.items[flow->rounds.len - 1];
    IntList body = flow->context.plan->nodes.items[round->loop].loop.body;
    if (round->sealed < body.len) return (size_t)body.items[round->sealed++];
    flow->rounds.len--;
    return round->loop;
}

static bool seal_next(Flow *flow, Error *err) {
    Node *node = &flow->nodes[next_to_seal(flow)];
    Op *op = node->op;
    if (node->finished) return true;
    activate(flow, op->id);
    flow_meter_enter(flow->context.host.meter, op->id);
    return !op->class->seal || op->class->seal(op, err);
}

/* Also finishes the nodes that feed only finished ones, which is what stops a scan or a loop. */
static void finish(Flow *flow, uint32_t id) {
    flow->nodes[id].finished = true;
    while (id-- > 0) {
        Node *node = &flow->nodes[id];
        size_t done = 0;
        while (done < node->edges.len && flow->nodes[node->edges.items[done].consumer].finished)
            done++;
        node->finished |= done == node->edges.len;
    }
    while (flow->depth && flow->nodes[flow->stack[flow->depth - 1]].finished) flow->depth--;
}

/* Rows can share one large value, so a copy of a batch can be far larger than the batch. */
static bool has_room_to_copy(const Flow *flow, const Batch *batch, Error *err) {
    const Cancel *cancel = flow->context.host.env->cancel;
    return !cancel || !cancel->budget ||
           budget_check_room(cancel->budget, batch_string_bytes(batch), err);
}

static bool copies_input(const Op *op) {
    PlanKind kind = op->node->kind;
    return kind != PLAN_MAP && kind != PLAN_UNION && kind != PLAN_LIMIT && kind != PLAN_EXPAND;
}

/* Moves the top operator on by one push or pull. OP_BATCH means that the result has a batch. */
static OpStatus run_top(Flow *flow, Error *err) {
    Node *node = &flow->nodes[flow->stack[flow->depth - 1]];
    FlowMeter *meter = flow->context.host.meter;
    if (node->next_edge < node->edges.len) {
        Edge edge = node->edges.items[node->next_edge++];
        if (flow->nodes[edge.consumer].finished) return OP_DRAINED;
        Op *consumer = flow->nodes[edge.consumer].op;
        if (copies_input(consumer) && !has_room_to_copy(flow, &node->batch, err)) return OP_FAILED;
        flow_meter_push(meter, edge.consumer, edge.input, &node->batch);
        consumer->class->push(consumer, edge.input, &node->batch);
        activate(flow, edge.consumer);
        return OP_DRAINED;
    }
    flow_meter_enter(meter, node->op->id);
    arena_reset(&node->op->scratch);
    OpStatus status = node->op->class->pull(node->op, &node->batch, err);
    if (status == OP_FAILED) return status;
    if (status == OP_DRAINED) {
        flow->depth--;
    } else if (status == OP_FINISHED) {
        finish(flow, node->op->id);
    } else if (!cancel_check(flow->context.host.env->cancel, err)) {
        return OP_FAILED;
    } else if (status == OP_AGAIN) {
        flow->depth--;
        list_push(&flow->context.arena, &flow->rounds, (Round){node->op->id});
    } else if (node->batch.len) {
        node->next_edge = 0;
        flow_meter_emit(meter, node->op->id, &node->batch);
        if (node == &flow->nodes[flow->count - 1])
            return has_room_to_copy(flow, &node->batch, err) ? OP_BATCH : OP_FAILED;
    }
    return OP_DRAINED;
}

static OpStatus run_to_result(Flow *flow, Batch *out, Error *err) {
    FlowContext *context = &flow->context;
    while (flow->depth || flow->rounds.len || flow->sealed < flow->count) {
        OpStatus status = flow->depth            ? run_top(flow, err)
                          : seal_next(flow, err) ? OP_DRAINED
                                                 : OP_FAILED;
        if (UNLIKELY(!check_undamaged(&context->damage, err))) return OP_FAILED;
        if (status != OP_FAILED && !spill_quota_check(context->host.quota, err)) return OP_FAILED;
        if (status == OP_BATCH) *out = flow->nodes[flow->count - 1].batch;
        if (status != OP_DRAINED) return status;
    }
    flow_expire(context);
    /* Some of the step's faults may be no more than a cancelled evaluation. */
    return cancel_check(context->host.env->cancel, err) ? OP_DRAINED : OP_FAILED;
}

/* An operator's tables are next to each other. */
static void meter_caches(const FlowContext *context, FlowMeter *meter) {
    int64_t bytes = 0;
    for (size_t i = 0; i < context->tables.len; i++) {
        int owner = context->table_owners.items[i];
        if (i && owner != context->table_owners.items[i - 1]) bytes = 0;
        bytes += (int64_t)key_table_bytes(context->tables.items[i]);
        atomic_store_explicit(&meter->ops[owner].cache_bytes, bytes, memory_order_relaxed);
    }
}

OpStatus flow_pull(Flow *flow, Batch *out, Error *err) {
    FlowMeter *meter = flow->context.host.meter;
    OpStatus status = run_to_result(flow, out, err);
    flow_meter_leave(meter);
    if (meter && status == OP_DRAINED) meter_caches(&flow->context, meter);
    return status;
}

RunList *flow_take_faults(Flow *flow) { return builder_finish(&flow->context.faults); }

int64_t flow_wake_at(const Flow *flow) {
    int64_t wake_at = NO_WAKE;
    for (size_t i = 0; i < flow->count; i++) wake_at = MIN(wake_at, flow->nodes[i].op->wake_at);
    return wake_at;
}

int64_t flow_floor(const Flow *flow, size_t column) {
    const Timing *timing = flow->context.timing;
    return timing ? floor_value(timing->nodes[flow->count - 1].floors[column]) : NO_FLOOR;
}

void flow_watch_scans(Flow *flow, ScanGauge *gauge) { flow->context.gauge = gauge; }

void flow_flush(Flow *flow) {
    for (size_t i = 0; i < flow->context.tables.len; i++)
        key_table_flush(flow->context.tables.items[i]);
}

size_t flow_cache_bytes(const Flow *flow) {
    size_t bytes = 0;
    for (size_t i = 0; i < flow->context.tables.len; i++)
        bytes += key_table_bytes(flow->context.tables.items[i]);
    return bytes;
}

void flow_mark_read(const Flow *flow, uint32_t relation, bool *columns) {
    const Plan *plan = flow->context.plan;
    for (size_t n = 0; n < plan->nodes.len; n++) {
        const PlanNode *node = &plan->nodes.items[n];
        if (node->kind != PLAN_SCAN || node->scan.relation != relation) continue;
        for (size_t c = 0; c < node->scan.columns.len; c++)
            columns[node->scan.columns.items[c]] = true;
    }
}

RelationIds flow_inputs(const Plan *plan, Arena *arena) {
    RelationIds ids = {0};
    for (size_t n = 0; n < plan->nodes.len; n++) {
        const PlanNode *node = &plan->nodes.items[n];
        bool is_new = node->kind == PLAN_SCAN;
        for (size_t i = 0; is_new && i < ids.len; i++) is_new = ids.items[i] != node->scan.relation;
        if (is_new) list_push(arena, &ids, node->scan.relation);
    }
    return ids;
}
