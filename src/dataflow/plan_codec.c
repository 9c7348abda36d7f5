/* dataflow/plan_codec.c: the stored form of a plan.
 * It is a version byte, the number of nodes, and each node's fields behind their length. To add a
 * field, put it last in its node or call, with zero as its old meaning: a field past the end of
 * its record reads as zero. Any other change needs a new version.
 * One set of functions describes the format in both directions, so they cannot disagree. */
#include "dataflow/plan.h"

enum { PLAN_FORMAT = 1 };

/* Saves if `out` is set, and else loads. Saving changes nothing that it is given. */
typedef struct Codec {
    Buf *out;
    Reader in;
    Arena *arena;
    Error *err;
    bool reported; /* `err` already says why loading failed. */
} Codec;

static int64_t code_number(Codec *codec, int64_t value, int64_t least, int64_t most) {
    if (codec->out) {
        buf_put_int(codec->out, value);
        return value;
    }
    value = codec->in.left ? reader_int(&codec->in) : 0;
    if (value < least || value > most) codec->in.failed = true;
    return codec->in.failed ? least : value;
}

#define CODE(codec, field, least, most)                                                            \
    do {                                                                                           \
        int64_t coded = code_number(codec, (int64_t)(field), least, most);                         \
        if (!(codec)->out) (field) = (__typeof__(field))coded;                                     \
    } while (0)

/* Every item takes at least a byte, which bounds what a damaged count can allocate. */
#define CODE_LIST(codec, list, code_item)                                                          \
    do {                                                                                           \
        CODE(codec, (list).len, 0, (int64_t)(codec)->in.left);                                     \
        if (!(codec)->out && (list).len)                                                           \
            (list).items =                                                                         \
                arena_zalloc((codec)->arena, (list).len * sizeof(__typeof__(*(list).items)));      \
        for (size_t at = 0; at < (list).len; at++) code_item(codec, &(list).items[at]);            \
    } while (0)

static void code_flag(Codec *codec, bool *flag) { CODE(codec, *flag, 0, 1); }
static void code_position(Codec *codec, int *position) { CODE(codec, *position, 0, INT32_MAX); }

static void code_view_floor(Codec *codec, ViewFloor *floor) {
    CODE(codec, floor->coarseness, 0, INT64_MAX);
    code_flag(codec, &floor->empties);
}

static void code_record(Codec *codec, void (*code_fields)(Codec *, void *), void *record) {
    Buf fields = {0};
    Codec inner = *codec;
    if (codec->out)
        inner.out = &fields;
    else
        inner.in = reader_of(reader_bytes(&codec->in));
    if (!codec->in.failed) code_fields(&inner, record);
    if (codec->out) buf_put_bytes(codec->out, buf_bytes(&fields));
    buf_free(&fields);
    /* Bytes left over are fields of a later release, which this one would misread. */
    codec->in.failed |= inner.in.failed || inner.in.left;
    codec->reported = inner.reported;
}

static void code_expr(Codec *codec, const Expr **expr) {
    if (codec->out) {
        expr_save(*expr, codec->out);
    } else if (!codec->in.failed && !(*expr = expr_load(&codec->in, codec->arena, codec->err))) {
        codec->in.failed = codec->reported = true;
    }
}

static void code_optional_expr(Codec *codec, const Expr **expr) {
    bool present = *expr != NULL;
    code_flag(codec, &present);
    if (present) code_expr(codec, expr);
}

static void code_func(Codec *codec, const Func **func) {
    if (codec->out) {
        func_save(*func, codec->out);
    } else if (!codec->in.failed && !(*func = func_load(&codec->in, codec->err))) {
        codec->in.failed = codec->reported = true;
    }
}

static void code_type(Codec *codec, Type *type) {
    CODE(codec, type->id, 0, INT32_MAX);
    CODE(codec, type->mod, -1, INT32_MAX);
    if (!type_info(type->id)) codec->in.failed = true;
}

static void code_sort_key(Codec *codec, SortKey *key) {
    code_position(codec, &key->column);
    code_flag(codec, &key->descending);
    code_flag(codec, &key->nulls_first);
    code_flag(codec, &key->exact);
}

static void code_sort_keys(Codec *codec, SortKeyList *keys) {
    CODE_LIST(codec, *keys, code_sort_key);
}
static void code_positions(Codec *codec, IntList *list) { CODE_LIST(codec, *list, code_position); }
static void code_exprs(Codec *codec, ExprList *list) { CODE_LIST(codec, *list, code_expr); }

static void code_scan(Codec *codec, ScanPlan *scan) {
    CODE(codec, scan->relation, 0, UINT32_MAX);
    code_positions(codec, &scan->columns);
    code_flag(codec, &scan->arranged);
    code_exprs(codec, &scan->equal);
    code_optional_expr(codec, &scan->lower.value);
    code_flag(codec, &scan->lower.inclusive);
    code_optional_expr(codec, &scan->upper.value);
    code_flag(codec, &scan->upper.inclusive);
    code_flag(codec, &scan->backward);
    code_positions(codec, &scan->timed);
    CODE_LIST(codec, scan->view_floors, code_view_floor);
}

static void code_values(Codec *codec, ValuesPlan *values) {
    CODE(codec, values->rows, 0, INT32_MAX);
    code_exprs(codec, &values->cells);
}

static void code_map(Codec *codec, MapPlan *map) {
    code_exprs(codec, &map->filters);
    code_exprs(codec, &map->outputs);
    code_optional_expr(codec, &map->repeat);
}

static void code_join_key(Codec *codec, JoinKey *key) {
    code_position(codec, &key->left);
    code_position(codec, &key->right);
    code_flag(codec, &key->nulls_match);
    code_flag(codec, &key->exact);
}

static void code_join(Codec *codec, JoinPlan *join) {
    CODE(codec, join->kind, JOIN_INNER, JOIN_ANTI);
    CODE_LIST(codec, join->keys, code_join_key);
}

static void code_banded_join(Codec *codec, JoinPlan *join) {
    code_join(codec, join);
    code_flag(codec, &join->band.is_set);
    code_position(codec, &join->band.columns[0]);
    code_position(codec, &join->band.columns[1]);
    CODE(codec, join->band.left_gap, INT64_MIN, INT64_MAX);
    CODE(codec, join->band.right_gap, INT64_MIN, INT64_MAX);
}

static void code_threshold(Codec *codec, ThresholdPlan *threshold) {
    code_join(codec, &threshold->join);
    code_position(codec, &threshold->left);
    code_position(codec, &threshold->right);
    code_flag(codec, &threshold->greater);
    code_flag(codec, &threshold->or_equal);
}

static void code_lookup(Codec *codec, LookupPlan *lookup) {
    code_join(codec, &lookup->join);
    code_optional_expr(codec, &lookup->condition);
}

static void code_sessions(Codec *codec, SessionsPlan *sessions) {
    code_sort_keys(codec, &sessions->key);
    CODE(codec, sessions->gap, 1, INT64_MAX);
}

static void code_clock(Codec *codec, ClockPlan *clock) {
    code_position(codec, &clock->column);
    code_expr(codec, &clock->bound);
    code_flag(codec, &clock->greater);
    code_flag(codec, &clock->or_equal);
    code_flag(codec, &clock->flags);
    CODE(codec, clock->slack_ms, 0, INT64_MAX);
    CODE(codec, clock->period_ms, 0, INT64_MAX);
}

static void code_aggregate_call_fields(Codec *codec, void *record) {
    AggregateCall *call = record;
    code_func(codec, &call->func);
    code_positions(codec, &call->args);
    CODE(codec, call->filter, NO_COLUMN, INT32_MAX);
    code_sort_keys(codec, &call->order);
    code_flag(codec, &call->distinct);
}

static void code_aggregate_call(Codec *codec, AggregateCall *call) {
    code_record(codec, code_aggregate_call_fields, call);
}

static void code_aggregate(Codec *codec, AggregatePlan *aggregate) {
    code_sort_keys(codec, &aggregate->group);
    CODE_LIST(codec, aggregate->calls, code_aggregate_call);
    code_flag(codec, &aggregate->scalar);
    code_flag(codec, &aggregate->keeps_keys);
}

static void code_topk(Codec *codec, TopKPlan *topk) {
    code_sort_keys(codec, &topk->group);
    code_sort_keys(codec, &topk->order);
    code_optional_expr(codec, &topk->limit);
    code_optional_expr(codec, &topk->offset);
    code_flag(codec, &topk->with_ties);
    code_flag(codec, &topk->keeps_leaders);
    code_flag(codec, &topk->is_numbered);
}

static void code_expand(Codec *codec, ExpandPlan *expand) {
    code_exprs(codec, &expand->calls);
    code_flag(codec, &expand->ordinality);
}

static void code_frame_bound(Codec *codec, FrameBound *bound) {
    CODE(codec, bound->edge, EDGE_UNBOUNDED_PRECEDING, EDGE_UNBOUNDED_FOLLOWING);
    code_optional_expr(codec, &bound->offset);
}

static void code_window_call_fields(Codec *codec, void *record) {
    WindowCall *call = record;
    code_func(codec, &call->func);
    code_positions(codec, &call->args);
    CODE(codec, call->filter, NO_COLUMN, INT32_MAX);
    CODE(codec, call->frame.unit, FRAME_ROWS, FRAME_GROUPS);
    code_frame_bound(codec, &call->frame.start);
    code_frame_bound(codec, &call->frame.end);
    CODE(codec, call->frame.exclusion, EXCLUDE_NONE, EXCLUDE_TIES);
}

static void code_window_call(Codec *codec, WindowCall *call) {
    code_record(codec, code_window_call_fields, call);
}

static void code_window(Codec *codec, WindowPlan *window) {
    code_sort_keys(codec, &window->partition);
    code_sort_keys(codec, &window->order);
    CODE_LIST(codec, window->calls, code_window_call);
}

static void code_limit(Codec *codec, LimitPlan *limit) {
    code_optional_expr(codec, &limit->limit);
    code_optional_expr(codec, &limit->offset);
}

static void code_loop(Codec *codec, LoopPlan *loop) {
    code_positions(codec, &loop->body);
    CODE(codec, loop->round_limit, 1, INT64_MAX);
    CODE(codec, loop->byte_limit, 1, INT64_MAX);
    code_flag(codec, &loop->return_at_limit);
    code_flag(codec, &loop->distinct);
    code_sort_keys(codec, &loop->key);
}

static void code_node_fields(Codec *codec, void *record) {
    PlanNode *node = record;
    CODE(codec, node->kind, PLAN_SCAN, INT32_MAX);
    code_positions(codec, &node->inputs);
    CODE_LIST(codec, node->types, code_type);
    code_flag(codec, &node->append_only);
    switch (node->kind) {
    case PLAN_SCAN: code_scan(codec, &node->scan); return;
    case PLAN_VALUES: code_values(codec, &node->values); return;
    case PLAN_MAP: code_map(codec, &node->map); return;
    case PLAN_UNION: return;
    case PLAN_JOIN: code_banded_join(codec, &node->join); return;
    case PLAN_LOOKUP: code_lookup(codec, &node->lookup); return;
    case PLAN_SESSIONS: code_sessions(codec, &node->sessions); return;
    case PLAN_CLOCK: code_clock(codec, &node->clock); return;
    case PLAN_ASOF:
    case PLAN_THRESHOLD: code_threshold(codec, &node->threshold); return;
    case PLAN_AGGREGATE: code_aggregate(codec, &node->aggregate); return;
    case PLAN_TOPK: code_topk(codec, &node->topk); return;
    case PLAN_EXPAND: code_expand(codec, &node->expand); return;
    case PLAN_WINDOW: code_window(codec, &node->window); return;
    case PLAN_SORT: code_sort_keys(codec, &node->sort.order); return;
    case PLAN_LIMIT: code_limit(codec, &node->limit); return;
    case PLAN_RECURSIVE:
    case PLAN_MUTUAL: code_loop(codec, &node->loop); return;
    case PLAN_VARIABLE: code_position(codec, &node->variable); return;
    case PLAN_GATE: code_position(codec, &node->gate); return;
    case PLAN_DEFER: code_positions(codec, &node->stamps); return;
    case PLAN_STAMP:
    case PLAN_SETTLE: return;
    }
    codec->in.failed = true;
}

static void code_node(Codec *codec, PlanNode *node) { code_record(codec, code_node_fields, node); }

void plan_save_node(const PlanNode *node, Buf *out) {
    code_node_fields(&(Codec){.out = out}, (PlanNode *)node);
}

static void code_plan(Codec *codec, Plan *plan) {
    CODE_LIST(codec, plan->nodes, code_node);
    code_flag(codec, &plan->keeps_state);
}

void plan_save(const Plan *plan, Buf *out) {
    buf_byte(out, PLAN_FORMAT);
    code_plan(&(Codec){.out = out}, (Plan *)plan);
}

static bool has_sound_inputs(const PlanNode *node, size_t position) {
    for (size_t i = 0; i < node->inputs.len; i++)
        if ((size_t)node->inputs.items[i] >= position) return false;
    for (size_t i = 0; plan_is_loop(node) && i < node->loop.body.len; i++)
        if ((size_t)node->loop.body.items[i] >= position) return false;
    switch (node->kind) {
    case PLAN_UNION:
    case PLAN_MUTUAL: return true;
    case PLAN_SCAN:
    case PLAN_VALUES:
    case PLAN_VARIABLE: return !node->inputs.len;
    case PLAN_JOIN:
    case PLAN_ASOF:
    case PLAN_LOOKUP:
    case PLAN_THRESHOLD:
    case PLAN_RECURSIVE:
    case PLAN_SETTLE: return node->inputs.len == 2;
    default: return node->inputs.len == 1;
    }
}

const Plan *plan_load(Bytes bytes, Arena *arena, Error *err) {
    Codec codec = {.in = reader_of(arena_bytes(arena, bytes)), .arena = arena, .err = err};
    uint64_t format = reader_be(&codec.in, 1);
    if (format > PLAN_FORMAT) {
        error_fill(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "stored plan has unknown format %d",
                   (int)format);
        error_hint(err, "It was written by a later release of Freshet.");
        return NULL;
    }
    Plan *plan = ARENA_NEW(arena, Plan);
    code_plan(&codec, plan);
    bool sound = format && !codec.in.failed && !codec.in.left && plan->nodes.len;
    for (size_t i = 0; sound && i < plan->nodes.len; i++)
        sound = has_sound_inputs(&plan->nodes.items[i], i);
    if (sound) return plan;
    if (!codec.reported) error_fill(err, SQLSTATE_DATA_CORRUPTED, "stored plan is malformed");
    return NULL;
}
