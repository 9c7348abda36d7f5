/* planner/explain.c: a physical plan as text. Positions are shown by names made up on the way:
 * a relation's column names, a call's text, or `#n` for a value that a map defines. */
#include "planner/explain.h"

#include "planner/columns.h"
#include "planner/explain_state.h"

enum { LONGEST_NAME = 40 };

typedef struct Described {
    const char *line;
    StringList names;
    int consumers;
    int label; /* For a shared node, once it has been shown. */
    int position, depth;
} Described;

typedef struct Explainer {
    const Plan *plan;
    const Catalog *catalog;
    Arena *arena;
    Described *nodes;
    int computed;
} Explainer;

static StringList input_names(const Explainer *ex, const PlanNode *node, size_t input) {
    StringList names = ex->nodes[node->inputs.items[input]].names;
    names.cap = names.len;
    return names;
}

static void separate(Buf *out, size_t position, const char *first, const char *later) {
    buf_str(out, position ? later : first);
}

static void print_keys(Buf *out, const char *title, SortKeyList keys, StringList names) {
    for (size_t i = 0; i < keys.len; i++) {
        SortKey key = keys.items[i];
        separate(out, i, title, ", ");
        buf_str(out, names.items[key.column]);
        if (key.descending) buf_str(out, " DESC");
        if (key.nulls_first != key.descending)
            buf_str(out, key.nulls_first ? " NULLS FIRST" : " NULLS LAST");
    }
}

static void print_optional(Buf *out, const char *title, const Expr *expr,
                           const char *const *names) {
    if (!expr) return;
    buf_str(out, title);
    expr_print(expr, names, out);
}

static const char *new_name(Explainer *ex) {
    return arena_printf(ex->arena, "#%d", ++ex->computed);
}

static const char *column_name(Explainer *ex, const Object *relation, int column) {
    if (!relation || (size_t)column >= relation->columns.len)
        return arena_printf(ex->arena, "column%d", column + 1);
    return arena_printf(ex->arena, "%s.%s", relation->name, relation->columns.items[column].name);
}

static void print_bounds(Explainer *ex, const ScanPlan *scan, const Object *object,
                         const Object *relation, Buf *out) {
    const Expr *ends[] = {scan->lower.value, scan->upper.value};
    const char *operators[] = {scan->lower.inclusive ? " >= " : " > ",
                               scan->upper.inclusive ? " <= " : " < "};
    for (size_t i = 0, shown = 0; i < scan->equal.len + 2; i++) {
        bool equal = i < scan->equal.len;
        const Expr *value = equal ? scan->equal.items[i] : ends[i - scan->equal.len];
        if (!value) continue;
        separate(out, shown++, " where ", " AND ");
        buf_str(out, column_name(ex, relation,
                                 object->layout.key.items[MIN(i, scan->equal.len)].column));
        print_optional(out, equal ? " = " : operators[i - scan->equal.len], value, NULL);
    }
}

static StringList describe_scan(Explainer *ex, const ScanPlan *scan, Buf *out) {
    const Object *object = ex->catalog ? catalog_get(ex->catalog, scan->relation) : NULL;
    const Object *relation =
        object && object->kind == OBJECT_INDEX ? catalog_get(ex->catalog, object->parent) : object;
    buf_str(out, scan->arranged ? "Look up " : scan->backward ? "Scan backward " : "Scan ");
    buf_str(out, relation                            ? relation->name
                 : scan->relation == PLAN_GIVEN_ROWS ? "changed rows"
                                                     : "built-in relation");
    if (relation != object) buf_printf(out, " using %s", object->name);
    StringList names = {0};
    for (size_t i = 0; i < scan->columns.len; i++) {
        list_push(ex->arena, &names, column_name(ex, relation, scan->columns.items[i]));
        separate(out, i, " (", ", ");
        buf_str(out, names.items[i] + (relation ? strlen(relation->name) + 1 : 0));
    }
    if (names.len) buf_byte(out, ')');
    if (object) print_bounds(ex, scan, object, relation, out);
    return names;
}

static StringList name_new_columns(Explainer *ex, const PlanNode *node, Buf *out) {
    StringList names = {0};
    for (size_t i = 0; i < node->types.len; i++) {
        list_push(ex->arena, &names, new_name(ex));
        separate(out, i, ": ", ", ");
        buf_str(out, names.items[i]);
    }
    return names;
}

static StringList describe_values(Explainer *ex, const PlanNode *node, Buf *out) {
    buf_printf(out, "Values, %zu row%s", node->values.rows, node->values.rows == 1 ? "" : "s");
    return name_new_columns(ex, node, out);
}

static StringList describe_map(Explainer *ex, const MapPlan *map, StringList input, Buf *out) {
    StringList names = {0};
    buf_str(out, "Map");
    for (size_t i = 0; i < map->outputs.len; i++) {
        const Expr *value = map->outputs.items[i];
        list_push(ex->arena, &names,
                  value->kind == EXPR_COLUMN ? input.items[value->index] : new_name(ex));
        separate(out, i, " ", ", ");
        buf_str(out, names.items[i]);
        if (value->kind != EXPR_COLUMN) print_optional(out, " := ", value, input.items);
    }
    for (size_t i = 0; i < map->filters.len; i++) {
        bool enclosed = map->filters.len > 1 && map->filters.items[i]->kind == EXPR_OR;
        separate(out, i, " where ", " AND ");
        print_optional(out, enclosed ? "(" : "", map->filters.items[i], input.items);
        if (enclosed) buf_byte(out, ')');
    }
    print_optional(out, " repeated ", map->repeat, input.items);
    return names;
}

static StringList describe_join(Explainer *ex, const PlanNode *node, const JoinPlan *join,
                                Buf *out) {
    static const char *const kinds[] = {
        [JOIN_INNER] = "Join",     [JOIN_LEFT] = "Left join", [JOIN_RIGHT] = "Right join",
        [JOIN_FULL] = "Full join", [JOIN_SEMI] = "Semi join", [JOIN_ANTI] = "Anti join"};
    StringList names = input_names(ex, node, 0), right = input_names(ex, node, 1);
    buf_str(out, join->kind == JOIN_INNER && !join->keys.len ? "Cross join" : kinds[join->kind]);
    for (size_t i = 0; i < join->keys.len; i++) {
        JoinKey key = join->keys.items[i];
        separate(out, i, " on ", " AND ");
        buf_printf(out, "%s %s %s", names.items[key.left],
                   key.nulls_match ? "IS NOT DISTINCT FROM" : "=", right.items[key.right]);
    }
    if (join->band.is_set)
        buf_printf(out, ", %s near %s", right.items[join->band.columns[1]],
                   names.items[join->band.columns[0]]);
    for (size_t i = 0; names.len < node->types.len; i++)
        list_push(ex->arena, &names, right.items[i]);
    return names;
}

static StringList describe_threshold(Explainer *ex, const PlanNode *node, Buf *out) {
    const ThresholdPlan *plan = &node->threshold;
    StringList names = describe_join(ex, node, &plan->join, out);
    separate(out, plan->join.keys.len, " on ", " AND ");
    buf_printf(out, "%s %c%s %s", names.items[plan->left], plan->greater ? '>' : '<',
               plan->or_equal ? "=" : "", input_names(ex, node, 1).items[plan->right]);
    return names;
}

static StringList describe_asof(Explainer *ex, const PlanNode *node, Buf *out) {
    StringList names = describe_threshold(ex, node, out);
    buf_str(out, ", nearest only");
    return names;
}

static StringList describe_lookup(Explainer *ex, const PlanNode *node, Buf *out) {
    StringList names = describe_join(ex, node, &node->lookup.join, out);
    print_optional(out, node->lookup.join.keys.len ? " AND " : " on ", node->lookup.condition,
                   names.items);
    buf_str(out, ", as each left row arrives");
    return names;
}

static StringList describe_sessions(Explainer *ex, const PlanNode *node, StringList input,
                                    Buf *out) {
    const SessionsPlan *plan = &node->sessions;
    const char *time = input.items[plan->key.len];
    StringList names = {input.items, plan->key.len, plan->key.len};
    list_push(ex->arena, &names, arena_printf(ex->arena, "first(%s)", time));
    list_push(ex->arena, &names, arena_printf(ex->arena, "last(%s)", time));
    Datum gap = {.interval.micros = plan->gap};
    if (node->types.items[plan->key.len].id == TYPE_DATE)
        gap.interval = (Interval){.days = (int32_t)plan->gap};
    buf_printf(out, "Sessions of %s", time);
    print_optional(out, " with gap ", expr_const(ex->arena, type_of(TYPE_INTERVAL), &gap), NULL);
    print_keys(out, " per ", plan->key, input);
    return names;
}

static StringList describe_clock(Explainer *ex, const ClockPlan *plan, StringList names, Buf *out) {
    buf_str(out, plan->flags ? "Temporal test " : "Temporal filter ");
    if (plan->flags) {
        list_push(ex->arena, &names, new_name(ex));
        buf_printf(out, "%s := ", names.items[names.len - 1]);
    }
    buf_printf(out, "%s %c%s", names.items[plan->column], plan->greater ? '>' : '<',
               plan->or_equal ? "=" : "");
    print_optional(out, " ", plan->bound, NULL);
    return names;
}

/* Appends the call to the line, and a name for its result to `names`. */
static void describe_call(Explainer *ex, const AggregateCall *call, StringList input,
                          StringList *names, Buf *out) {
    Buf text = {.arena = ex->arena};
    buf_printf(&text, "%s(%s", call->func->name, call->distinct ? "DISTINCT " : "");
    for (size_t i = 0; i < call->args.len; i++)
        buf_printf(&text, "%s%s", i ? ", " : "", input.items[call->args.items[i]]);
    if (!call->args.len && call->func->kind == FUNC_AGGREGATE) buf_byte(&text, '*');
    print_keys(&text, " ORDER BY ", call->order, input);
    buf_byte(&text, ')');
    if (call->filter != NO_COLUMN)
        buf_printf(&text, " FILTER (WHERE %s)", input.items[call->filter]);
    const char *name = text.len > LONGEST_NAME ? new_name(ex) : buf_cstr(&text);
    if (text.len > LONGEST_NAME) buf_printf(out, "%s := ", name);
    buf_add(out, buf_bytes(&text));
    list_push(ex->arena, names, name);
}

static StringList describe_aggregate(Explainer *ex, const AggregatePlan *plan, StringList input,
                                     Buf *out) {
    StringList names = {0};
    for (size_t i = 0; i < plan->group.len; i++)
        list_push(ex->arena, &names, input.items[plan->group.items[i].column]);
    buf_str(out, plan->calls.len || plan->scalar ? "Aggregate" : "Distinct");
    for (size_t i = 0; i < plan->calls.len; i++) {
        separate(out, i, " ", ", ");
        describe_call(ex, &plan->calls.items[i], input, &names, out);
    }
    print_keys(out, plan->calls.len ? " by " : " ", plan->group, input);
    return names;
}

static StringList describe_window(Explainer *ex, const WindowPlan *plan, StringList input,
                                  Buf *out) {
    StringList names = input;
    for (size_t i = 0; i < plan->calls.len; i++) {
        const WindowCall *call = &plan->calls.items[i];
        separate(out, i, "Window ", ", ");
        describe_call(ex, &(AggregateCall){call->func, call->args, call->filter}, input, &names,
                      out);
    }
    print_keys(out, " partition by ", plan->partition, input);
    print_keys(out, " order by ", plan->order, input);
    return names;
}

static StringList describe_expand(Explainer *ex, const PlanNode *node, StringList input, Buf *out) {
    StringList names = input;
    while (names.len < node->types.len) {
        separate(out, names.len - input.len, "Expand ", ", ");
        list_push(ex->arena, &names, new_name(ex));
        buf_str(out, names.items[names.len - 1]);
    }
    for (size_t i = 0; i < node->expand.calls.len; i++)
        print_optional(out, i ? ", " : " := ", node->expand.calls.items[i], input.items);
    if (node->expand.ordinality) buf_str(out, " with ordinality");
    return names;
}

static void describe_topk(const TopKPlan *topk, StringList input, Buf *out) {
    buf_str(out, "Top");
    print_optional(out, " ", topk->limit, NULL);
    if (topk->with_ties) buf_str(out, " with ties");
    print_optional(out, " offset ", topk->offset, NULL);
    print_keys(out, " per ", topk->group, input);
    print_keys(out, " order by ", topk->order, input);
    if (topk->is_numbered) buf_str(out, ", numbered");
}

static StringList describe_variable(Explainer *ex, const PlanNode *node, Buf *out) {
    buf_printf(out, "Previous round of query %d", node->variable + 1);
    return name_new_columns(ex, node, out);
}

static void describe_loop(const PlanNode *node, Buf *out) {
    buf_str(out, node->kind == PLAN_MUTUAL ? "Mutual recursion"
                 : node->loop.distinct     ? "Recursive union"
                                           : "Recursive union all");
    buf_printf(out, ", %s at %lld rounds", node->loop.return_at_limit ? "return" : "error",
               (long long)node->loop.round_limit);
}

static StringList describe_defer(Explainer *ex, IntList stamps, StringList input, Buf *out) {
    StringList names = {0};
    buf_str(out, "Defer to its round");
    for (size_t i = 0; i < input.len; i++)
        if (ints_find(stamps, (int)i) < 0) list_push(ex->arena, &names, input.items[i]);
    return names;
}

static StringList describe(Explainer *ex, const PlanNode *node, Buf *out) {
    StringList input = node->inputs.len ? input_names(ex, node, 0) : (StringList){0};
    switch (node->kind) {
    case PLAN_SCAN: return describe_scan(ex, &node->scan, out);
    case PLAN_VALUES: return describe_values(ex, node, out);
    case PLAN_MAP: return describe_map(ex, &node->map, input, out);
    case PLAN_JOIN: return describe_join(ex, node, &node->join, out);
    case PLAN_THRESHOLD: return describe_threshold(ex, node, out);
    case PLAN_ASOF: return describe_asof(ex, node, out);
    case PLAN_LOOKUP: return describe_lookup(ex, node, out);
    case PLAN_SESSIONS: return describe_sessions(ex, node, input, out);
    case PLAN_CLOCK: return describe_clock(ex, &node->clock, input, out);
    case PLAN_AGGREGATE: return describe_aggregate(ex, &node->aggregate, input, out);
    case PLAN_EXPAND: return describe_expand(ex, node, input, out);
    case PLAN_WINDOW: return describe_window(ex, &node->window, input, out);
    case PLAN_VARIABLE: return describe_variable(ex, node, out);
    case PLAN_DEFER: return describe_defer(ex, node->stamps, input, out);
    case PLAN_RECURSIVE:
    case PLAN_MUTUAL: describe_loop(node, out); break;
    case PLAN_SETTLE: buf_str(out, "After the last round"); break;
    case PLAN_STAMP:
        buf_str(out, "Stamp with the round");
        list_push(ex->arena, &input, "round");
        break;
    case PLAN_GATE: buf_printf(out, "Emit once %s is final", input.items[node->gate]); break;
    case PLAN_UNION: buf_str(out, "Union all"); break;
    case PLAN_TOPK:
        describe_topk(&node->topk, input, out);
        if (node->topk.is_numbered) list_push(ex->arena, &input, "row_number()");
        break;
    case PLAN_SORT: print_keys(out, "Sort by ", node->sort.order, input); break;
    case PLAN_LIMIT:
        buf_str(out, "Limit");
        print_optional(out, " ", node->limit.limit, NULL);
        print_optional(out, " offset ", node->limit.offset, NULL);
        break;
    }
    return input;
}

typedef struct Visit {
    int node, depth;
} Visit;

/* A plan can be deeper than the stack allows, so the walk keeps its own. */
static StringList print_tree(Explainer *ex, const char *const *notes) {
    StringList lines = {0};
    LIST(Visit) pending = {0};
    list_push(ex->arena, &pending, (Visit){(int)ex->plan->nodes.len - 1, 0});
    for (int labels = 0; pending.len;) {
        Visit visit = pending.items[--pending.len];
        Described *node = &ex->nodes[visit.node];
        IntList inputs = ex->plan->nodes.items[visit.node].inputs;
        Buf line = {.arena = ex->arena};
        buf_printf(&line, "%*s", 2 * visit.depth, "");
        if (node->label) {
            buf_printf(&line, "Same as [%d]", node->label);
        } else {
            if (node->consumers > 1) buf_printf(&line, "[%d] ", node->label = ++labels);
            buf_printf(&line, "%s%s", node->line, notes ? notes[visit.node] : "");
            node->position = (int)lines.len;
            node->depth = visit.depth;
            for (size_t i = inputs.len; i-- > 0;)
                list_push(ex->arena, &pending, (Visit){inputs.items[i], visit.depth + 1});
        }
        list_push(ex->arena, &lines, buf_cstr(&line));
    }
    return lines;
}

static void add_state(Explainer *ex) {
    size_t count = ex->plan->nodes.len;
    StringList *names = ARENA_ARRAY(ex->arena, StringList, count);
    for (size_t i = 0; i < count; i++) names[i] = ex->nodes[i].names;
    const char **state = explain_state(ex->plan, names, ex->arena);
    for (size_t i = 0; i < count; i++)
        if (state[i])
            ex->nodes[i].line =
                arena_printf(ex->arena, "%s [state: %s]", ex->nodes[i].line, state[i]);
}

static Explainer describe_all(const Plan *plan, bool maintained, const Catalog *catalog,
                              Arena *arena) {
    Explainer ex = {plan, catalog, arena, ARENA_ARRAY(arena, Described, plan->nodes.len)};
    for (size_t i = 0; i < plan->nodes.len; i++) {
        const PlanNode *node = &plan->nodes.items[i];
        Buf line = {.arena = arena};
        ex.nodes[i].names = describe(&ex, node, &line);
        ex.nodes[i].line = buf_cstr(&line);
        for (size_t n = 0; n < node->inputs.len; n++) ex.nodes[node->inputs.items[n]].consumers++;
    }
    if (maintained) add_state(&ex);
    return ex;
}

StringList explain_plan(const Plan *plan, bool maintained, const char *const *notes,
                        const Catalog *catalog, Arena *arena) {
    Explainer ex = describe_all(plan, maintained, catalog, arena);
    return print_tree(&ex, notes);
}

const ExplainedNode *explain_nodes(const Plan *plan, const Catalog *catalog, Arena *arena) {
    Explainer ex = describe_all(plan, true, catalog, arena);
    print_tree(&ex, NULL);
    ExplainedNode *nodes = ARENA_ARRAY(arena, ExplainedNode, plan->nodes.len);
    for (size_t i = 0; i < plan->nodes.len; i++) {
        const Described *node = &ex.nodes[i];
        nodes[i] = (ExplainedNode){node->line, node->names, node->position, node->depth};
    }
    return nodes;
}
