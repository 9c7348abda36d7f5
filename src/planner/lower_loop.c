/* planner/lower_loop.c: lowers loops, their variables, and the joins in a mutual loop's body. */
#include "planner/lower.h"

/* A view's runaway holds up every other view, while a query's can be cancelled. */
enum { VIEW_ROUND_LIMIT = 100000, QUERY_ROUND_LIMIT = 10000000 };
#define LOOP_BYTE_LIMIT (256 * MB)

enum { NO_NODE = -1 };

typedef struct Binding {
    int definition; /* Once it has been lowered. */
    int variable;   /* The PLAN_VARIABLE, if it is read before that. */
} Binding;

typedef enum LoopStage { LOOP_UNREAD, LOOP_OPEN, LOOP_CLOSED } LoopStage;

struct LoopScope {
    const Rel *rel;
    LoopScope *outer;
    LoopStage stage;
    Binding *bindings;
    IntList fed;    /* The bindings that have a PLAN_VARIABLE, by its number. */
    ColumnSet body; /* Of nodes. */
    int node;
};

static bool has_any(ColumnSet body, IntList nodes) {
    for (size_t i = 0; i < nodes.len; i++)
        if (columns_has(body, nodes.items[i])) return true;
    return false;
}

void add_to_loop_bodies(Lowering *lowering, int node) {
    PlanNode *added = &lowering->nodes.items[node].node;
    for (LoopScope *loop = lowering->loop; loop; loop = loop->outer) {
        if (loop->stage != LOOP_OPEN || !has_any(loop->body, added->inputs)) continue;
        columns_add(lowering->arena, &loop->body, node);
        added->append_only = false;
        if (added->kind == PLAN_SESSIONS || added->kind == PLAN_ASOF || added->kind == PLAN_LOOKUP)
            refuse_plan(lowering->opt,
                        "SESSION, ASOF joins and look-up joins cannot read a recursive reference",
                        "Apply it to the result of the recursive query.");
    }
}

static LoopScope *enter_loop(Lowering *lowering, const Rel *rel, size_t bindings) {
    LoopScope *loop = ARENA_NEW(lowering->arena, LoopScope);
    *loop = (LoopScope){rel, lowering->loop, .node = NO_NODE};
    loop->bindings = ARENA_ARRAY(lowering->arena, Binding, bindings);
    for (size_t i = 0; i < bindings; i++) loop->bindings[i] = (Binding){NO_NODE, NO_NODE};
    return lowering->loop = loop;
}

static void refuse_nesting(Optimizer *opt) {
    refuse_plan(opt,
                "a nested recursive query cannot read a query that an enclosing WITH MUTUALLY "
                "RECURSIVE is still computing",
                "Move it into the main query, or make it part of the enclosing one.");
}

/* A loop that has any node in another's body runs again, as a whole, in each round of that one. */
static void nest_in_open_loops(Lowering *lowering, const LoopScope *inner) {
    ColumnSet nodes =
        columns_union(lowering->arena, inner->body, ints_one(lowering->arena, inner->node));
    for (LoopScope *loop = lowering->loop; loop; loop = loop->outer) {
        if (loop->stage != LOOP_OPEN || !has_any(loop->body, nodes)) continue;
        if (loop->rel->kind == REL_MUTUAL) refuse_nesting(lowering->opt);
        loop->body = columns_union(lowering->arena, loop->body, nodes);
    }
}

static void close_loop(Lowering *lowering, LoopScope *loop, PlanNode node) {
    const CompileInput *input = lowering->opt->input;
    int64_t usual = input->maintained || input->repeatable ? VIEW_ROUND_LIMIT : QUERY_ROUND_LIMIT;
    node.loop.body = ints_concat(lowering->arena, loop->body, (IntList){0});
    node.loop.round_limit = loop->rel->round_limit ? loop->rel->round_limit : usual;
    node.loop.byte_limit = LOOP_BYTE_LIMIT;
    node.loop.return_at_limit = loop->rel->return_at_limit;
    loop->stage = LOOP_CLOSED;
    loop->node = add_node(lowering, node);
    nest_in_open_loops(lowering, loop);
}

static Stream lower_input(Lowering *lowering, const Rel *rel, size_t input, ColumnSet needed) {
    return lower(lowering, rel->inputs.items[input], (Request){.needed = needed});
}

static int lower_branch(Lowering *lowering, const Rel *rel, size_t input) {
    IntList branch = rel->branches.items[input];
    Stream stream = lower_input(lowering, rel, input, columns_of(lowering->arena, branch));
    return stream_emit(lowering, stream, branch, NULL);
}

static TypeList types_of(Lowering *lowering, IntList columns) {
    TypeList types = {0};
    for (size_t i = 0; i < columns.len; i++)
        list_push(lowering->arena, &types, column_type(lowering->opt, columns.items[i]));
    return types;
}

Stream lower_recursive(Lowering *lowering, const Rel *rel) {
    LoopScope *loop = enter_loop(lowering, rel, 1);
    PlanNode node = {PLAN_RECURSIVE, .types = types_of(lowering, rel->defines)};
    loop->stage = LOOP_OPEN;
    for (size_t i = 0; i < rel->inputs.len; i++)
        list_push(lowering->arena, &node.inputs, lower_branch(lowering, rel, i));
    node.loop.distinct = !rel->all;
    for (size_t i = 0; node.loop.distinct && i + 1 < rel->defines.len; i++) {
        bool exact = columns_has(rel->exact, rel->defines.items[i]) &&
                     !type_has_one_spelling(node.types.items[i]);
        list_push(lowering->arena, &node.loop.key, (SortKey){.column = (int)i, .exact = exact});
    }
    close_loop(lowering, loop, node);
    lowering->loop = loop->outer;
    return stream_of(lowering, loop->node, rel->defines);
}

/* The definitions are lowered when the main query first reads one. */
Stream lower_mutual(Lowering *lowering, const Rel *rel) {
    size_t main = rel->inputs.len - 1;
    LoopScope *loop = enter_loop(lowering, rel, main);
    IntList branch = rel->branches.items[main];
    Stream stream = lower_input(lowering, rel, main, columns_of(lowering->arena, branch));
    lowering->loop = loop->outer;
    return stream_select(lowering, &stream, branch, rel->defines);
}

static void lower_definitions(Lowering *lowering, LoopScope *loop) {
    loop->stage = LOOP_OPEN;
    for (size_t i = 0; i + 1 < loop->rel->inputs.len; i++)
        loop->bindings[i].definition = lower_branch(lowering, loop->rel, i);
    PlanNode node = {.kind = PLAN_MUTUAL};
    for (size_t i = 0; i < loop->fed.len; i++)
        list_push(lowering->arena, &node.inputs, loop->bindings[loop->fed.items[i]].definition);
    close_loop(lowering, loop, node);
}

static int add_variable(Lowering *lowering, LoopScope *loop, const Rel *read) {
    PlanNode node = {PLAN_VARIABLE, .types = types_of(lowering, read->defines),
                     .variable = (int)loop->fed.len};
    int added = add_node(lowering, node);
    lowering->nodes.items[added].node.append_only = false;
    list_push(lowering->arena, &loop->fed, read->variable);
    columns_add(lowering->arena, &loop->body, added);
    return added;
}

/* A definition sees this round's value of those before it, and the last round's of the rest. */
Stream lower_variable(Lowering *lowering, const Rel *read) {
    LoopScope *loop = lowering->loop;
    while (loop->rel->loop != read->loop) loop = loop->outer;
    Binding *binding = &loop->bindings[read->variable];
    if (loop->stage == LOOP_UNREAD) lower_definitions(lowering, loop);
    if (loop->stage == LOOP_CLOSED) {
        PlanNode settle = {PLAN_SETTLE, .inputs = ints_one(lowering->arena, binding->definition)};
        list_push(lowering->arena, &settle.inputs, loop->node);
        return add_operator(lowering, settle, read->defines);
    }
    if (binding->definition != NO_NODE)
        return stream_of(lowering, binding->definition, read->defines);
    if (binding->variable == NO_NODE) binding->variable = add_variable(lowering, loop, read);
    return stream_of(lowering, binding->variable, read->defines);
}

static bool changes_by_round(const Lowering *lowering, int node) {
    for (const LoopScope *loop = lowering->loop; loop; loop = loop->outer)
        if (loop->stage == LOOP_OPEN && loop->rel->kind == REL_MUTUAL &&
            columns_has(loop->body, node))
            return true;
    return false;
}

static int add_stamp(Lowering *lowering, int input) {
    PlanNode stamp = {PLAN_STAMP, ints_one(lowering->arena, input),
                      node_at(lowering, input)->types};
    stamp.types.cap = stamp.types.len;
    list_push(lowering->arena, &stamp.types, type_of(TYPE_INT8));
    return add_node(lowering, stamp);
}

Stream add_join(Lowering *lowering, PlanNode join, IntList columns) {
    JoinKind kind = join.join.kind;
    const bool varies[2] = {changes_by_round(lowering, join.inputs.items[0]),
                            changes_by_round(lowering, join.inputs.items[1])};
    bool is_linear = kind == JOIN_INNER || (kind != JOIN_FULL && kind != JOIN_RIGHT && !varies[1]);
    if (!is_linear || (!varies[0] && !varies[1])) return add_operator(lowering, join, columns);
    PlanNode defer = {.kind = PLAN_DEFER};
    for (size_t side = 0; side < (kind == JOIN_SEMI || kind == JOIN_ANTI ? 1 : 2); side++) {
        int *input = &join.inputs.items[side];
        if (varies[side]) *input = add_stamp(lowering, *input);
        TypeList types = node_at(lowering, *input)->types;
        for (size_t i = 0; i < types.len; i++)
            list_push(lowering->arena, &join.types, types.items[i]);
        if (varies[side]) list_push(lowering->arena, &defer.stamps, (int)join.types.len - 1);
    }
    defer.inputs = ints_one(lowering->arena, add_node(lowering, join));
    return add_operator(lowering, defer, columns);
}
